//! Lane IR to machine code.

mod code;
mod cranelift;
pub mod legalise;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod wide;

pub use crate::base::settings::Backend;
pub use code::Code;

use crate::base::error::{Error, Result};
use crate::base::settings;
use crate::ir::{Function, Pos};
use opencl_sys::CL_OUT_OF_RESOURCES;

/// What a back end makes of a lane IR function, whose parameters are up to six `I64` and which
/// returns nothing. It follows the C calling convention and may stand at any multiple of 64.
#[derive(Clone, Debug, Default)]
pub struct MachineCode {
    /// The entry point is the first byte. Constants follow the instructions.
    pub bytes: Vec<u8>,
    /// Where the instructions end.
    pub text_size: usize,
    /// The most stack that it uses, calls aside.
    pub frame_size: usize,
    /// The code from each offset on, in rising order, comes from that source line.
    pub positions: Vec<(u32, Pos)>,
}

/// Compiles with `backend`, which the CPU must support, or with Cranelift if that declines.
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub fn compile(func: Function, backend: Backend) -> Result<Code> {
    let name = func.name.clone();
    #[cfg(target_arch = "x86_64")]
    if backend != Backend::Cranelift {
        match wide::compile(func.clone(), backend) {
            Ok(machine) => return Code::load(&name, machine, backend),
            Err(reason) => crate::log!("{backend:?} declines {name}: {reason}"),
        }
    }
    let machine = cranelift::compile(func).map_err(|reason| {
        Error::new(CL_OUT_OF_RESOURCES, format!("cannot make code for {name}: {reason}"))
    })?;
    Code::load(&name, machine, Backend::Cranelift)
}

/// The back end that `LANECL_BACKEND` names if the CPU supports it, and otherwise the widest.
pub fn best_backend() -> Backend {
    let mut wanted = settings::get().backend.into_iter().chain([Backend::Avx512, Backend::Avx2]);
    wanted.find(|&backend| is_supported(backend)).unwrap_or(Backend::Cranelift)
}

/// Whether this CPU runs what `backend` makes: x86-64-v3 for AVX2, and x86-64-v4 for AVX-512.
pub fn is_supported(backend: Backend) -> bool {
    macro_rules! has {
        ($($feature:tt)*) => {{
            #[cfg(target_arch = "x86_64")]
            let found = $(std::arch::is_x86_feature_detected!($feature))&&*;
            #[cfg(not(target_arch = "x86_64"))]
            let found = false;
            found
        }};
    }
    match backend {
        Backend::Cranelift => true,
        Backend::Avx2 => has!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "popcnt"),
        Backend::Avx512 => {
            is_supported(Backend::Avx2)
                && has!("avx512f" "avx512vl" "avx512bw" "avx512dq" "avx512cd")
        }
    }
}
