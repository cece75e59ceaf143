//! Addresses as `base + index * scale + offset`.

use super::super::machine::{Base, Mem};
use super::Selector;
use crate::ir::{Op, Value};

/// Leaves room to add a lane's offset, or a slot's.
const MAX_OFFSET: i64 = 1 << 30;
/// Bounds the time spent on a long chain of additions.
const MAX_TERMS: usize = 8;

impl Selector<'_> {
    /// The address of an access of `bytes`.
    pub fn address(&mut self, address: Value, bytes: u8) -> Mem {
        let mut offset = 0;
        let sum = self.without_constants(address, 1, &mut offset);
        let inst = &self.func[sum];
        // A sum made outside the loop takes one register there, and its terms would take two.
        if matches!(inst.op, Op::PtrAdd | Op::Add) && self.is_near(sum) {
            self.sum(inst.args[0], inst.args[1], offset, bytes)
        } else {
            self.based(sum, offset, bytes)
        }
    }

    /// An address without an index, so that a gather can add its own.
    pub fn base_address(&mut self, address: Value, bytes: u8) -> Mem {
        let mut offset = 0;
        let base = self.without_constants(address, 1, &mut offset);
        self.based(base, offset, bytes)
    }

    /// `a + b + offset`, of `I64` or, for `lea`, of any narrower type.
    pub fn sum(&mut self, a: Value, b: Value, mut offset: i64, bytes: u8) -> Mem {
        let a = self.without_constants(a, 1, &mut offset);
        if let Some(number) =
            self.immediate(b).filter(|number| (offset + number).abs() < MAX_OFFSET)
        {
            return self.based(a, offset + number, bytes);
        }
        let b = self.without_constants(b, 1, &mut offset);
        let (base, index) = if self.scaled(a).is_some() { (b, a) } else { (a, b) };
        let (index, scale) = self.scaled(index).unwrap_or((index, 1));
        let index = self.without_constants(index, scale.into(), &mut offset);
        Mem { index: Some(self.reg(index).sized(8)), scale, ..self.based(base, offset, bytes) }
    }

    fn based(&mut self, base: Value, offset: i64, bytes: u8) -> Mem {
        match self.func[base].op {
            Op::SlotAddr(slot) => {
                Mem::new(Base::Frame, self.slot_offsets[slot] + offset as i32, bytes)
            }
            _ => Mem::new(Base::Reg(self.reg(base).name), offset as i32, bytes),
        }
    }

    /// The value as a multiple of 2, 4 or 8 of another.
    pub fn scaled(&self, value: Value) -> Option<(Value, u8)> {
        let inst = &self.func[value];
        let scale = match (inst.op, self.func.as_const(*inst.args.get(1)?)?) {
            (Op::Shl, count @ 1..=3) => 1 << count,
            (Op::Mul, factor @ (2 | 4 | 8)) => factor as u8,
            _ => return None,
        };
        self.is_near(value).then_some((inst.args[0], scale))
    }

    /// Moves the constants that were added to `value`, times `scale`, into `offset`.
    fn without_constants(&self, mut value: Value, scale: i64, offset: &mut i64) -> Value {
        for _ in 0..MAX_TERMS {
            let inst = &self.func[value];
            let added = match inst.op {
                Op::PtrAdd | Op::Add => self.immediate(inst.args[1]),
                Op::Sub => self.immediate(inst.args[1]).map(|number| -number),
                _ => None,
            };
            match added.map(|number| *offset + number * scale) {
                Some(total) if total.abs() < MAX_OFFSET => (value, *offset) = (inst.args[0], total),
                _ => break,
            }
        }
        value
    }
}
