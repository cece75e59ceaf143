//! IR operations that library bodies may call, where the standard function would do more.

use super::emit::Call;
use super::table::{Body, Builtin, builtin};
use super::types::FLOATS;
use crate::ir::{Elem, Op, Value};

pub(super) const ROWS: &[Builtin] = &[
    builtin("__lanecl_min", "T(T,T)", FLOATS, Body::Op(Op::FMin)),
    builtin("__lanecl_max", "T(T,T)", FLOATS, Body::Op(Op::FMax)),
    builtin("__lanecl_int_in_range", "intN(T)", FLOATS, Body::Op(Op::FToSInRange)),
    builtin("__lanecl_from_half", "T(ushortN)", FLOATS, Body::Emit(from_half)),
    builtin("__lanecl_to_half", "ushortN(T)", FLOATS, Body::Emit(to_half)),
];

fn from_half(c: &mut Call) -> Value {
    let half = c.b.bitcast(c.ty().with_elem(Elem::F16), c.args[0]);
    c.b.convert(Op::FConvert, c.scalar.elem(), half)
}

fn to_half(c: &mut Call) -> Value {
    let half = c.b.convert(Op::FConvert, Elem::F16, c.args[0]);
    c.b.bitcast(c.result.ir(), half)
}
