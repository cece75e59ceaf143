//! The functions that Cranelift calls on an x86 CPU without FMA or SSE4.1.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::{ExternalName, LibCall};
use cranelift_codegen::{FinalizedMachReloc, FinalizedRelocTarget};

/// Writes each callee's address into the code, which can then stand anywhere.
pub fn link(code: &mut [u8], relocations: &[FinalizedMachReloc]) -> Result<(), String> {
    for relocation in relocations {
        let callee = match (&relocation.target, relocation.kind) {
            (FinalizedRelocTarget::ExternalName(ExternalName::LibCall(call)), Reloc::Abs8) => {
                address(*call)
            }
            _ => None,
        };
        let callee = callee.ok_or_else(|| format!("cannot link {relocation:?}"))?;
        let bytes = (callee as i64 + relocation.addend).to_ne_bytes();
        code[relocation.offset as usize..][..8].copy_from_slice(&bytes);
    }
    Ok(())
}

fn address(call: LibCall) -> Option<usize> {
    macro_rules! address_of {
        ($function:ident($($arg:ident),*): $float:ty) => {{
            extern "C" fn callee($($arg: $float),*) -> $float {
                libm::$function($($arg),*)
            }
            callee as *const () as usize
        }};
    }
    Some(match call {
        LibCall::CeilF32 => address_of!(ceilf(x): f32),
        LibCall::CeilF64 => address_of!(ceil(x): f64),
        LibCall::FloorF32 => address_of!(floorf(x): f32),
        LibCall::FloorF64 => address_of!(floor(x): f64),
        LibCall::TruncF32 => address_of!(truncf(x): f32),
        LibCall::TruncF64 => address_of!(trunc(x): f64),
        LibCall::NearestF32 => address_of!(roundevenf(x): f32),
        LibCall::NearestF64 => address_of!(roundeven(x): f64),
        LibCall::FmaF32 => address_of!(fmaf(x, y, z): f32),
        LibCall::FmaF64 => address_of!(fma(x, y, z): f64),
        _ => return None,
    })
}
