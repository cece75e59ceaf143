//! Bitwise operations on vectors, and AVX2's masks, which are vectors of whole lanes.

use super::super::machine::{Arg, Condition, Reg};
use super::{Selector, by_lane, by_word, lane_size, size};
use crate::ir::{Inst, IntCmp, Op, Type, Value};
use iced_x86::Mnemonic::*;
use smallvec::SmallVec;

/// The most instructions that one `vpternlog` is tried for.
const MAX_MERGED: usize = 5;
/// The truth tables of `vpternlog`'s three operands.
const TABLES: [u8; 3] = [0xf0, 0xcc, 0xaa];

/// The inputs of a tree of bitwise operations, and how many operations it has.
#[derive(Clone)]
struct Tree {
    leaves: SmallVec<[Value; 6]>,
    merged: usize,
}

impl Selector<'_> {
    pub fn bitwise(&mut self, op: Op, ty: Type, a: Reg, b: Arg) -> Reg {
        let (plain, sized) = match op {
            Op::And => (Vpand, [Vpandd, Vpandq]),
            Op::Or => (Vpor, [Vpord, Vporq]),
            _ => (Vpxor, [Vpxord, Vpxorq]),
        };
        self.binary(if self.cpu.avx512 { by_word(ty, sized) } else { plain }, a, b)
    }

    pub fn bitwise_constant(&mut self, op: Op, ty: Type, a: Reg, bits: u64) -> Reg {
        let bits = self.repeated(ty, bits);
        self.bitwise(op, ty, a, bits.into())
    }

    pub fn logic(&mut self, value: Value) -> Reg {
        let inst = &self.func[value];
        let (a, b) = self.commuted(inst);
        if self.cpu.avx512 {
            let root = self.grow(&Tree { leaves: [value].into_iter().collect(), merged: 0 }, 0);
            let tree = self.largest(root.clone(), 0).unwrap_or(root);
            if tree.merged > 1 && !tree.leaves.is_empty() {
                return self.ternary(value, tree);
            }
        } else if let Some(inverse) = self.complemented(value).filter(|&of| self.inverts_free(of)) {
            return self.lanes_as(inverse, true);
        } else if inst.op == Op::And {
            for (not, other) in [(a, b), (b, a)] {
                if self.is_inverted(not) {
                    let (inverse, other) = (self.lanes_as(not, true), self.source(other));
                    return self.binary(Vpandn, inverse, other);
                }
            }
        }
        let (a, b) = (self.reg(a), self.source(b));
        self.bitwise(inst.op, inst.ty, a, b)
    }

    /// The tree with one leaf replaced by its operands.
    fn grow(&self, tree: &Tree, leaf: usize) -> Tree {
        let mut leaves = tree.leaves.clone();
        for &arg in &self.func[leaves.remove(leaf)].args {
            if !self.is_ones(arg) && !leaves.contains(&arg) {
                leaves.push(arg);
            }
        }
        Tree { leaves, merged: tree.merged + 1 }
    }

    /// The largest tree of three inputs that comes of growing the leaves from `first` on.
    fn largest(&self, tree: Tree, first: usize) -> Option<Tree> {
        let can_grow = |&leaf: &usize| {
            let value = tree.leaves[leaf];
            let alone = self.foldable(value).is_some();
            tree.merged < MAX_MERGED
                && tree.leaves.len() <= 4
                && matches!(self.func[value].op, Op::And | Op::Or | Op::Xor)
                && (alone || self.is_near(value) && self.complemented(value).is_some())
        };
        let grown = (first..tree.leaves.len()).filter(can_grow);
        let best = grown.filter_map(|leaf| self.largest(self.grow(&tree, leaf), leaf));
        best.max_by_key(|tree| tree.merged).or((tree.leaves.len() <= 3).then_some(tree))
    }

    fn ternary(&mut self, root: Value, Tree { mut leaves, .. }: Tree) -> Reg {
        // The first is overwritten, and the last may be in memory.
        leaves.sort_by_key(|&leaf| (self.folds(leaf), !self.dies_here(leaf)));
        if leaves.len() == 3 && self.folds(leaves[1]) && !self.dies_here(leaves[0]) {
            leaves.swap(0, 1);
        }
        while leaves.len() < 3 {
            leaves.insert(0, leaves[0]);
        }
        let table = self.truth_table(root, &leaves);
        let first = self.reg(leaves[0]);
        let second = if leaves[1] == leaves[0] { first } else { self.reg(leaves[1]) };
        let third = if leaves[2] == leaves[0] { first.into() } else { self.source(leaves[2]) };
        let mnemonic = by_word(self.ty(root), [Vpternlogd, Vpternlogq]);
        self.update(mnemonic, first, &[second.into(), third, Arg::Imm(table.into())])
    }

    fn truth_table(&self, value: Value, leaves: &[Value]) -> u8 {
        if let Some(place) = leaves.iter().position(|&leaf| leaf == value) {
            return TABLES[place];
        }
        let inst = &self.func[value];
        let table = |at: usize| self.truth_table(inst.args[at], leaves);
        match inst.op {
            Op::And => table(0) & table(1),
            Op::Or => table(0) | table(1),
            Op::Xor => table(0) ^ table(1),
            _ => u8::MAX,
        }
    }

    /// Whether the complement is cheaper to have than the value.
    fn is_inverted(&self, value: Value) -> bool {
        self.complemented(value).is_some() && self.is_near(value)
            || self.foldable(value).is_some_and(|inst| self.compares_inverted(inst))
    }

    fn inverts_free(&self, value: Value) -> bool {
        self.is_inverted(value)
            || self.foldable(value).is_some_and(|inst| matches!(inst.op, Op::FCmp(_)))
    }

    /// The value or, only if `inverts_free`, its complement.
    fn lanes_as(&mut self, value: Value, invert: bool) -> Reg {
        match self.func[value].op {
            _ if !invert => self.reg(value),
            Op::FCmp(_) => self.float_mask(value, true),
            Op::ICmp(cmp) => self.compare_lanes(cmp, &self.func[value]),
            _ => self.reg(self.complemented(value).expect("it inverts for free")),
        }
    }

    /// A comparison, as whole lanes.
    pub fn lane_mask(&mut self, value: Value) -> Reg {
        let inst = &self.func[value];
        let Op::ICmp(cmp) = inst.op else { return self.float_mask(value, false) };
        let mask = self.compare_lanes(cmp, inst);
        if !self.compares_inverted(inst) {
            return mask;
        }
        self.bitwise_constant(Op::Xor, inst.ty, mask, u64::MAX)
    }

    /// Whether `compare_lanes` gives the complement: AVX2 has only "equal" and "greater".
    fn compares_inverted(&self, inst: &Inst) -> bool {
        match inst.op {
            Op::ICmp(IntCmp::Ne | IntCmp::LeS) => true,
            Op::ICmp(IntCmp::LtU) => lane_size(inst.ty) < 8,
            Op::ICmp(IntCmp::LeU) => lane_size(inst.ty) == 8,
            _ => false,
        }
    }

    fn compare_lanes(&mut self, cmp: IntCmp, inst: &Inst) -> Reg {
        let (ty, a, b) = (inst.ty, inst.args[0], inst.args[1]);
        let equal = by_lane(ty, [Vpcmpeqb, Vpcmpeqw, Vpcmpeqd, Vpcmpeqq]);
        let greater = by_lane(ty, [Vpcmpgtb, Vpcmpgtw, Vpcmpgtd, Vpcmpgtq]);
        // `x > y` is the answer to a strict comparison, and the complement of the other's.
        let (x, y) = if matches!(cmp, IntCmp::LtS | IntCmp::LtU) { (b, a) } else { (a, b) };
        match cmp {
            IntCmp::Eq | IntCmp::Ne => self.apply(equal, self.commuted(inst)),
            IntCmp::LtS | IntCmp::LeS => self.apply(greater, (x, y)),
            _ if lane_size(ty) == 8 => {
                let [x, y] = [x, y].map(|value| {
                    let reg = self.reg(value);
                    self.bitwise_constant(Op::Xor, ty, reg, 1 << 63)
                });
                self.binary(greater, x, y)
            }
            _ => {
                let (forms, kept, other) = if self.folds(x) {
                    ([Vpmaxub, Vpmaxuw, Vpmaxud, INVALID], y, x)
                } else {
                    ([Vpminub, Vpminuw, Vpminud, INVALID], x, y)
                };
                let (kept, other) = (self.reg(kept), self.source(other));
                let extreme = self.binary(by_lane(ty, forms), kept, other);
                self.binary(equal, extreme, kept)
            }
        }
    }

    pub fn choose_by_lanes(&mut self, inst: &Inst) -> Reg {
        let invert = self.is_inverted(inst.args[0]);
        let mask = self.lanes_as(inst.args[0], invert);
        let (yes, no) =
            if invert { (inst.args[2], inst.args[1]) } else { (inst.args[1], inst.args[2]) };
        if self.is_zero(yes) || self.is_zero(no) {
            let (mnemonic, kept) = if self.is_zero(no) { (Vpand, yes) } else { (Vpandn, no) };
            let kept = self.source(kept);
            return self.binary(mnemonic, mask, kept);
        }
        let (no, yes) = (self.reg(no), self.source(yes));
        self.blend(inst.ty, mask, no, yes)
    }

    /// The top bit of each lane, or of each byte of a 16-bit lane, and which bits those are.
    fn signs(&mut self, ty: Type, mask: Reg) -> (Reg, u32) {
        let mnemonic = by_lane(ty, [Vpmovmskb, Vpmovmskb, Vmovmskps, Vmovmskpd]);
        let count = if lane_size(ty) == 2 { size(ty) } else { ty.lanes };
        let (signs, own) = (self.op(mnemonic, Type::I32, &[mask.into()]), u32::MAX >> (32 - count));
        (if size(ty) < 16 { self.update(And, signs, &[Arg::Imm(own.into())]) } else { signs }, own)
    }

    pub fn lane_bits(&mut self, mask: Value) -> Reg {
        let (ty, reg) = (self.ty(mask), self.reg(mask));
        let (signs, own) = self.signs(ty, reg);
        if lane_size(ty) != 2 {
            return signs;
        }
        let even = self.number((own & 0x5555_5555).into()).sized(4);
        self.binary(Pext, signs, even)
    }

    /// `Any` or `All`, in the flags.
    pub fn reduce_lanes(&mut self, mask: Value, all: bool) -> Condition {
        let invert = self.is_inverted(mask);
        let reg = self.lanes_as(mask, invert);
        let (signs, own) = self.signs(self.ty(mask), reg);
        if all == invert {
            self.effect(Test, &[signs.into(); 2]);
        } else {
            self.effect(Cmp, &[signs.into(), Arg::Imm((own as i32).into())]);
        }
        Condition::EQUAL.inverted_if(!all)
    }
}
