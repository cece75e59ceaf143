//! Functions on pointers to any type: their address spaces, and copies of their bytes.

use super::emit::Call;
use super::library::Library;
use super::table::Body::Emit;
use super::table::{Builtin, builtin};
use super::types::FIXED;
use crate::ir::{Op, Space, Type, Value};

static BYTES: Library = Library::new(&[include_str!("library/bytes.cl")]);

pub(super) const ROWS: &[Builtin] = &[
    builtin("to_global", "g*any(n&any)", FIXED, Emit(|c| narrow(c, Space::Global))),
    builtin("to_local", "l*any(n&any)", FIXED, Emit(|c| narrow(c, Space::Local))),
    builtin("to_private", "p*any(n&any)", FIXED, Emit(|c| narrow(c, Space::Private))),
    builtin("get_fence", "uint(n&any)", FIXED, Emit(fence_flags)),
    builtin("__builtin_memcpy", "*any(*any,&any,ulong)", FIXED, Emit(copy)),
    builtin("__builtin_memmove", "*any(*any,&any,ulong)", FIXED, Emit(|c| by_bytes(c, "move"))),
    builtin("__builtin_memset", "*any(*any,uchar,ulong)", FIXED, Emit(fill)),
];

fn is_in(c: &mut Call, space: Space) -> Value {
    match c.access(0, 1).space {
        Space::Generic => c.b.inst(Op::IsIn(space), Type::BOOL, c.args),
        known => c.b.int(Type::BOOL, (known == space).into()),
    }
}

fn narrow(c: &mut Call, space: Space) -> Value {
    let (is_in, null) = (is_in(c, space), c.b.int(Type::I64, 0));
    c.b.select(is_in, c.args[0], null)
}

fn fence_flags(c: &mut Call) -> Value {
    let [local, global] = [1, 2].map(|flag| c.b.int(Type::I32, flag));
    let is_local = is_in(c, Space::Local);
    c.b.select(is_local, local, global)
}

fn has_fixed_size(c: &Call) -> bool {
    c.b.func.as_const(c.args[2]).is_some_and(|size| (1..1 << 32).contains(&size))
}

fn copy(c: &mut Call) -> Value {
    if !has_fixed_size(c) {
        return by_bytes(c, "move");
    }
    c.b.inst(Op::Copy { to: c.access(0, 1), from: c.access(1, 1) }, Type::VOID, c.args);
    c.args[0]
}

fn fill(c: &mut Call) -> Value {
    if !has_fixed_size(c) || c.b.func.as_const(c.args[1]) != Some(0) {
        return by_bytes(c, "fill");
    }
    c.b.inst(Op::Zero(c.access(0, 1)), Type::VOID, &[c.args[0], c.args[2]]);
    c.args[0]
}

fn by_bytes(c: &mut Call, name: &'static str) -> Value {
    c.library(&BYTES, name, Type::VOID, c.args);
    c.args[0]
}
