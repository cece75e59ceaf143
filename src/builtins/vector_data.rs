//! `vloadn`, `vstoren` and their forms for half precision.

use super::convert::float_to_float;
use super::emit::Call;
use super::table::Body::Emit;
use super::table::{Builtin, builtin};
use super::types::{FIXED, FLOATS, NUMBERS};
use crate::ir::{Access, Elem, Op, Type, Value};

const LOAD_HALF: &str = "float#(ulong,&half)";
const STORE_HALF: &str = "void(S#,ulong,*half)";

pub(super) const ROWS: &[Builtin] = &[
    builtin("vload*", "S#(ulong,&S)", NUMBERS, Emit(|c| load(c, c.scalar.elem(), Packed)))
        .widths(&[1]),
    builtin("vstore*", "void(S#,ulong,*S)", NUMBERS, Emit(|c| store(c, c.args[0], Packed)))
        .widths(&[1]),
    builtin("vload_half*", LOAD_HALF, FIXED, Emit(|c| load_half(c, Packed))).widths(&[1]),
    builtin("vloada_half*", LOAD_HALF, FIXED, Emit(|c| load_half(c, Aligned))).widths(&[1]),
    builtin("vstore_half*", STORE_HALF, FLOATS, Emit(|c| store_half(c, Packed))).widths(&[1]),
    builtin("vstorea_half*", STORE_HALF, FLOATS, Emit(|c| store_half(c, Aligned))).widths(&[1]),
];

/// Aligned vectors of three are four elements apart.
#[derive(Clone, Copy)]
enum Layout {
    Packed,
    Aligned,
}

use Layout::{Aligned, Packed};

/// Where the last two arguments, an offset and a pointer, lead.
fn place(c: &mut Call, elem: Elem, layout: Layout) -> (Access, Value) {
    let (width, pointer) = (u32::from(c.suffix.width), c.args.len() - 1);
    let (stride, align) = match layout {
        Packed => (width, 1),
        Aligned => (width.next_power_of_two(), width.next_power_of_two()),
    };
    let offset = c.b.binary_const(Op::Mul, c.args[pointer - 1], (stride * elem.bytes()).into());
    let align = if width == 3 { 1 } else { align };
    (c.access(pointer, align * elem.bytes()), c.b.binary(Op::PtrAdd, c.args[pointer], offset))
}

fn load(c: &mut Call, elem: Elem, layout: Layout) -> Value {
    let (access, address) = place(c, elem, layout);
    if c.suffix.width != 3 {
        return c.b.load(Type { elem, lanes: c.suffix.width }, access, address);
    }
    let components = [0, 1, 2].map(|lane| {
        let address = c.b.offset(address, lane * i64::from(elem.bytes()));
        c.b.load(Type::scalar(elem), access, address)
    });
    c.vector(&components)
}

fn store(c: &mut Call, value: Value, layout: Layout) -> Value {
    let elem = c.b.ty(value).elem;
    let (access, address) = place(c, elem, layout);
    if c.suffix.width == 3 {
        for lane in 0..3 {
            let component = c.b.extract(value, lane);
            let address = c.b.offset(address, i64::from(lane) * i64::from(elem.bytes()));
            c.b.store(access, address, component);
        }
    } else {
        c.b.store(access, address, value);
    }
    c.void()
}

fn load_half(c: &mut Call, layout: Layout) -> Value {
    let halves = load(c, Elem::F16, layout);
    c.b.convert(Op::FConvert, Elem::F32, halves)
}

fn store_half(c: &mut Call, layout: Layout) -> Value {
    let halves = float_to_float(&mut c.b, c.args[0], Elem::F16, c.suffix.rounding);
    store(c, halves, layout)
}
