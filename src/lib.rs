//! LaneCL: an OpenCL driver that runs work-items as SIMD lanes on the CPU's cores.
//!
//! Modules import only those listed after them: `api`, `queue`, `runtime`, `jit`, `coalesce`,
//! `opt`, `frontend`, `builtins`, `ir`, `base`.

pub mod api;
pub mod base;
pub mod builtins;
pub mod coalesce;
pub mod frontend;
pub mod ir;
pub mod jit;
pub mod opt;
pub mod queue;
pub mod runtime;
