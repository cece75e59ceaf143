//! Masked and indexed accesses on a target that lacks them.
//!
//! A lane that is off goes to a slot in the frame instead of to its address. That costs a
//! conditional move where a branch per lane would be mispredicted in divergent code.

use super::Legaliser;
use crate::ir::{Args, Elem, Inst, Op, SlotData, Type, Value};

const SINK_BYTES: u32 = 64;

impl Legaliser<'_> {
    pub(super) fn masked_access(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let access = op.access().unwrap();
        let mask = *args.last().unwrap();
        let all_on = self.as_const(mask).is_some_and(|bits| bits != 0);
        let plain = match op {
            Op::MaskedLoad(_) => Some(Op::Load(access)),
            Op::MaskedStore(_) => Some(Op::Store(access)),
            _ => None,
        };
        let unmasked = &args[..args.len() - 1];
        if let Some(plain) = plain.filter(|_| all_on) {
            return self.emit(plain, ty, unmasked);
        }
        let operands: Vec<Type> = args.iter().map(|&arg| self.ty(arg)).collect();
        if self.ty(mask).is_vector() && self.has(op, ty, &operands) {
            return self.fit(op, ty, args);
        }
        if matches!(op, Op::Gather(_, 1))
            && self.ty(mask).is_vector()
            && ty.elem.bytes() < 4
            // An unaligned short may lie across two words.
            && u32::from(access.align) >= ty.elem.bytes()
            && operands[1].elem == Elem::I32
            && self.has(op, operands[1], &operands)
        {
            return self.gather_from_words(op, ty, args);
        }
        let Some(plain) = plain else { return self.access_lanes(op, ty, args, all_on) };

        let [fast, slow, join] = [(); 3].map(|()| self.out.func.add_block());
        let all =
            if self.ty(mask).is_vector() { self.emit(Op::All, Type::BOOL, &[mask]) } else { mask };
        self.out.branch(all, fast, slow);
        self.cold.insert(slow);
        for block in [fast, slow] {
            self.out.block = block;
            // What one path makes reaches neither the other nor the code after the join.
            let known = std::mem::take(&mut self.known);
            let result = match block == fast {
                true => self.emit(plain, ty, unmasked),
                false => self.access_lanes(op, ty, args, false),
            };
            let results = if op.is_load() { self.registers(result) } else { Args::new() };
            self.out.jump(join, &results);
            self.known = known;
        }
        self.out.block = join;
        if !op.is_load() {
            return mask;
        }
        let (count, part) = self.part_type(ty);
        let parts: Args = (0..count).map(|_| self.out.func.add_param(join, part)).collect();
        self.join(ty, &parts)
    }

    /// Gathers the aligned words that hold bytes or shorts, which are on the same pages.
    fn gather_from_words(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let within = 4 - i64::from(ty.elem.bytes());
        let past = self.binary_const(Op::And, args[0], 3);
        let base = self.binary(Op::Sub, args[0], past);
        let past = self.convert(Op::Narrow, Elem::I32, past);
        let past = self.splat(ty.lanes, past);
        let offsets = self.binary(Op::Add, args[1], past);
        let starts = self.binary_const(Op::And, offsets, !within);
        let mask = self.resize_mask(args[2], Elem::I32);
        let words = self.emit(op, self.ty(offsets), &[base, starts, mask]);
        let bytes = self.binary_const(Op::And, offsets, within);
        let bits = self.binary_const(Op::Shl, bytes, 3);
        let lowest = self.binary(Op::ShrU, words, bits);
        let narrow = self.convert(Op::Narrow, ty.as_int().elem, lowest);
        self.bitcast(ty, narrow)
    }

    fn access_lanes(&mut self, op: Op, ty: Type, args: &[Value], all_on: bool) -> Value {
        let access = op.access().unwrap();
        let (mask, stored) = (args[args.len() - 1], args[args.len() - 2]);
        let data = if op.is_load() { ty } else { self.ty(stored) };
        let lane = |lane: u8| {
            let (mut address, offset) = match op {
                Op::Gather(_, scale) | Op::Scatter(_, scale) => {
                    (self.indexed(args[0], args[1], lane, scale), 0)
                }
                _ => (args[0], u32::from(lane) * data.elem.bytes()),
            };
            // The offset is added last, to fold into the access, as far as the slot is long.
            address = self.offset(address, offset - offset % SINK_BYTES);
            if !all_on {
                let on = if data.is_vector() { self.lane_is_on(mask, lane) } else { mask };
                let sink = self.sink();
                address = self.select(on, address, sink);
            }
            address = self.offset(address, offset % SINK_BYTES);
            if op.is_load() {
                return self.emit(Op::Load(access), data.lane(), &[address]);
            }
            let value = self.extract(stored, lane);
            self.emit(Op::Store(access), ty, &[address, value])
        };
        let lanes: Args = (0..data.lanes).map(lane).collect();
        if !op.is_load() {
            return lanes[0];
        }
        let loaded = if ty.is_vector() { self.emit(Op::Build, ty, &lanes) } else { lanes[0] };
        if all_on { loaded } else { self.keep_if(mask, loaded) }
    }

    fn indexed(&mut self, base: Value, indices: Value, lane: u8, scale: u8) -> Value {
        let (extend, narrow) = match self.out.func[indices] {
            Inst { op: op @ (Op::ZExt | Op::SExt), ref args, .. }
                if self.ty(args[0]).elem.is_int() =>
            {
                (op, args[0])
            }
            _ => (Op::SExt, indices),
        };
        let index = self.extract(narrow, lane);
        let mut offset = self.convert(extend, Elem::I64, index);
        if scale > 1 {
            offset = self.binary_const(Op::Shl, offset, scale.ilog2().into());
        }
        if self.as_const(base) == Some(0) { offset } else { self.binary(Op::PtrAdd, base, offset) }
    }

    fn sink(&mut self) -> Value {
        let func = &mut self.out.func;
        let slot = func.slots.keys().next();
        let slot =
            slot.unwrap_or_else(|| func.slots.push(SlotData { size: SINK_BYTES.into(), align: 8 }));
        func.floating(Op::SlotAddr(slot), Type::I64)
    }
}
