//! Scalar IR to lane IR: barrier regions, work-item loops and SIMD lanes.

mod facts;

pub use facts::{ArgFact, Facts};
