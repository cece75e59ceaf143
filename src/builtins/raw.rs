//! IR operations that library bodies may call, where the standard function would do more.

use super::table::{Body, Builtin, builtin};
use super::types::FLOATS;
use crate::ir::Op;

pub(super) const ROWS: &[Builtin] = &[
    builtin("__lanecl_min", "T(T,T)", FLOATS, Body::Op(Op::FMin)),
    builtin("__lanecl_max", "T(T,T)", FLOATS, Body::Op(Op::FMax)),
    builtin("__lanecl_int_in_range", "intN(T)", FLOATS, Body::Op(Op::FToSInRange)).in_float(),
];
