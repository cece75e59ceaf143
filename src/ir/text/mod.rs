//! The IR as text, for logs and tests.
//!
//! ```text
//! slot0: 16 align 4; var0: i32
//! b0(v0: i64, v1: i32):
//!   v2: f32x4 = load.global v0
//!   v3 = fmul v2, 0.5; v4 = shuffle.3.2._.0 v3, v3
//!   v5 = icmp.lts v1, 10
//!   branch v5, b1([1 2]:i32x2, undef:i8, slot0), b2
//! ```
//!
//! An operation is its name in lower case, and then its fields, each after a dot. A result's type
//! is left out where the operands imply it, and a constant's where it is the previous operand's.
//! A value is defined above its uses. `{:#}` numbers values and blocks afresh, in order.

mod parse;
mod print;

pub use parse::parse;

use super::{Elem, Op, Type};

/// The result type that needs no mention.
fn implied_type(op: Op, args: &[Type], listed: usize) -> Type {
    use Op::*;
    let first = args.first().copied().unwrap_or(Type::VOID);
    match op {
        ICmp(_) | FCmp(_) | IsIn(_) => first.with_elem(Elem::Bool),
        Select => args.last().copied().unwrap_or(first),
        Extract(_) | Any | All => first.lane(),
        Build => first.with_lanes(args.len() as u8),
        Shuffle(_) => first.with_lanes(listed as u8),
        WorkItem(..) | MaskBits => Type::I64,
        _ if !op.is_pure() => Type::VOID,
        _ => first,
    }
}

/// Asserts that `pass` turns `before` into valid IR that reads like `after`.
#[cfg(test)]
#[track_caller]
pub fn check(pass: impl FnOnce(&mut super::Function), before: &str, after: &str) {
    let mut func = parse(before);
    super::verify(&func).unwrap_or_else(|fault| panic!("the input is invalid: {fault}"));
    pass(&mut func);
    super::verify(&func).unwrap_or_else(|fault| panic!("{fault}\n{func}"));
    let (got, wanted) = (format!("{func:#}"), format!("{:#}", parse(after)));
    assert!(got == wanted, "got:\n{got}\nwanted:\n{wanted}");
}

#[cfg(test)]
mod tests {
    #[test]
    fn printed_text_parses_to_itself() {
        let text = "slot0: 16 align 4
b0(v0: i64, v1: i32):
  v2: f32x4 = load.global.align16.volatile.region2 v0
  v3 = fmul v2, 0.5
  v4 = shuffle.3.2._.0 v3, undef
  v5 = workitem.localid.1
  copy.constant.to.private slot0, g1, 16
  v6: i32 = atomic.compareexchange.local.relaxed.group v0, v1, -1
  v7 = host.3.pure 0x7fc00001:f32
  scatter.global.4 v0, [1 2 3 -4]:i32x4, v4, 1:boolx4
  v8 = icmp.lts v1, 10
  branch v8, b1(true), b1(v8)
b1(v9: bool):
  return v7
";
        assert_eq!(format!("{:#}", super::parse(text)), text);
    }
}
