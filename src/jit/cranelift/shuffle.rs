//! Shuffles. Cranelift's name every byte, and are cheap only in certain patterns, so the bytes that
//! may hold anything are filled in to make one.

use super::translate::{Translator, register_type};
use crate::ir::{Inst, Op};
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use std::array::from_fn;

/// For each byte of the result, a byte of the two operands, or `None` for any.
type Wanted = [Option<u8>; 16];

impl Translator<'_> {
    pub fn shuffle(&mut self, inst: &Inst, list: &[u64]) -> clif::Value {
        let size = inst.ty.elem.bytes() as usize;
        let lanes = usize::from(self.func[inst.args[0]].ty.lanes);
        let wanted: Wanted = from_fn(|byte| {
            let lane = *list.get(byte / size).filter(|&&lane| lane != Op::ANY_LANE)? as usize;
            Some((lane / lanes * 16 + lane % lanes * size + byte % size) as u8)
        });
        let (a, b) = (self.get(inst.args[0]), self.get(inst.args[1]));
        if fits(&wanted, &from_fn(|byte| byte as u8)) {
            return a;
        }
        self.shuffle_bytes(register_type(inst.ty), a, b, complete(&wanted))
    }

    pub fn shuffle_bytes(
        &mut self,
        ty: clif::Type,
        a: clif::Value,
        b: clif::Value,
        bytes: [u8; 16],
    ) -> clif::Value {
        // Cranelift sees a shuffle of one register only if both operands are the same value.
        let first = self.cast(types::I8X16, a);
        let second = if a == b { first } else { self.cast(types::I8X16, b) };
        let bytes = self.out.func.dfg.immediates.push(bytes[..].into());
        let shuffled = self.ins().shuffle(first, second, bytes);
        self.cast(ty, shuffled)
    }
}

fn fits(wanted: &Wanted, pattern: &[u8; 16]) -> bool {
    wanted.iter().zip(pattern).all(|(wanted, &byte)| wanted.is_none_or(|wanted| wanted == byte))
}

fn complete(wanted: &Wanted) -> [u8; 16] {
    let interleavings = [1, 2, 4, 8].into_iter().flat_map(|size| {
        [0, 8].map(|start| {
            from_fn(|byte| {
                (start + byte / size % 2 * 16 + byte / size / 2 * size + byte % size) as u8
            })
        })
    });
    let slides = (1..16).map(|start| from_fn(|byte| start + byte as u8));
    let mut patterns = interleavings.chain([whole_words(wanted)]).chain(slides);
    patterns.find(|pattern| fits(wanted, pattern)).unwrap_or(wanted.map(|byte| byte.unwrap_or(0)))
}

/// Moves 32-bit words. One that is free copies its neighbour, to keep each half from one operand.
fn whole_words(wanted: &Wanted) -> [u8; 16] {
    let word = |index: usize| wanted[index * 4..][..4].iter().flatten().next().map(|byte| byte / 4);
    let source = |index: usize| word(index).or(word(index ^ 1)).unwrap_or(0);
    from_fn(|byte| source(byte / 4) * 4 + byte as u8 % 4)
}
