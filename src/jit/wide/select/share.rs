//! Loads a vector constant once for neighbouring instructions.
//!
//! The packs of a tile repeat each instruction, and a polynomial has a constant in every one. CPUs
//! load only two vectors in a cycle, so reading each from memory would limit math functions.

use crate::ir::{Block, Function, Op, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A register is held for at most this many instructions without a use.
const REACH: usize = 2;

/// Replaces each run of uses with a `Splat`, which unlike a constant has a register.
pub fn share_constants(func: &mut Function, block: Block) {
    let insts = std::mem::take(&mut func[block].insts);
    let mut held = FxHashMap::<Value, (Value, usize)>::default();
    for (index, &value) in insts.iter().enumerate() {
        for (place, constant, bits) in constants(func, value) {
            let uses = |&next: &Value| constants(func, next).iter().any(|own| own.1 == constant);
            let splat = match held.get(&constant) {
                Some(&(splat, last)) if index - last <= REACH => splat,
                _ if insts[index + 1..].iter().take(REACH).any(uses) => {
                    let ty = func[constant].ty;
                    let lane = func.constant(ty.lane(), bits);
                    let splat = func.create(Op::Splat, ty, &[lane], func[value].pos);
                    func[block].insts.push(splat);
                    splat
                }
                _ => continue,
            };
            held.insert(constant, (splat, index));
            func[value].args[place] = splat;
        }
        func[block].insts.push(value);
    }
}

/// The operands that would be loaded, each with its place and bits. Zeros and ones have patterns of
/// their own.
fn constants(func: &Function, value: Value) -> SmallVec<[(usize, Value, u64); 3]> {
    use Op::*;
    let inst = &func[value];
    let is_float = matches!(inst.op, FAdd | FSub | FMul | FDiv | Fma | FMin | FMax | FCmp(_));
    let is_plain = is_float || matches!(inst.op, Add | Sub | And | Or | Xor | MinS | MaxS);
    let loaded = |(place, &arg): (usize, &Value)| {
        let (ty, bits) = (func[arg].ty, func.as_const(arg)?);
        (is_plain && ty.is_vector() && ty.elem.bits() >= 32 && bits != 0 && bits != ty.elem.ones())
            .then_some((place, arg, bits))
    };
    inst.args.iter().enumerate().filter_map(loaded).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Builder;

    #[test]
    fn only_neighbours_share() {
        let mut func = crate::ir::text::parse("b0(v0: f32x16):\n return");
        let block = func.entry;
        let mut b = Builder::new(&mut func, block);
        let x = b.func[block].params[0];
        let sums = [3.0, 3.0, 5.0, 7.0, 3.0].map(|addend| {
            let addend = b.float(b.ty(x), addend);
            b.binary(Op::FAdd, x, addend)
        });
        share_constants(&mut func, block);
        let addends = sums.map(|sum| func[sum].args[1]);
        assert_eq!(addends[0], addends[1]);
        assert_eq!(addends.map(|x| func[x].op == Op::Splat), [true, true, false, false, false]);
    }
}
