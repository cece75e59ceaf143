//! Splits every vector into scalars, so that the lanes are free to hold work-items.
//!
//! Each component then takes a register. So where a block's components would not fit in the
//! registers together, it computes a few of them at a time.

use crate::ir::cfg::reverse_postorder;
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

/// The registers that components may fill, and the fewest components that hide their latency.
const REGISTERS: usize = 32;
const LEAST_BATCH: usize = 4;

/// A vector parameter of the entry block stays, and is extracted from. Returns whether there were
/// any vectors.
pub fn split_vectors(func: &mut Function) -> bool {
    if !func.values.values().any(|inst| inst.ty.is_vector()) {
        return false;
    }
    let (order, entry) = (reverse_postorder(func), func.entry);
    let mut splitter = Splitter {
        builder: Builder::new(func, entry),
        parts: SecondaryMap::new(),
        turns: SecondaryMap::new(),
    };
    for block in order {
        splitter.split_block(block);
    }
    true
}

struct Splitter<'f> {
    builder: Builder<'f>,
    /// The scalars that stand for a value; none if it stays.
    parts: SecondaryMap<Value, Args>,
    /// Orders the new instructions of the current block; 0 for all others.
    turns: SecondaryMap<Value, u8>,
}

/// How many components to compute at a time, going by the most vectors that `insts` hold at once.
fn batch_size(func: &Function, insts: &[Value]) -> usize {
    let own: FxHashSet<_> = insts.iter().filter(|&&inst| func[inst].ty.lanes > 4).collect();
    let (mut live, mut most) = (FxHashSet::<Value>::default(), 1);
    for inst in insts.iter().rev() {
        live.remove(inst);
        live.extend(func[*inst].args.iter().filter(|arg| own.contains(arg)));
        most = most.max(live.len());
    }
    1 << (REGISTERS / most).max(LEAST_BATCH).ilog2()
}

impl Splitter<'_> {
    fn split_block(&mut self, block: Block) {
        self.builder.block = block;
        let insts = std::mem::take(&mut self.builder.func[block].insts);
        for param in std::mem::take(&mut self.builder.func[block].params) {
            let ty = self.builder.ty(param);
            if ty.is_vector() && block != self.builder.func.entry {
                let add = |_| self.builder.func.add_param(block, ty.lane());
                self.parts[param] = (0..ty.lanes).map(add).collect();
            } else {
                self.builder.func[block].params.push(param);
                self.parts[param] =
                    (0..ty.lanes).map(|lane| self.builder.extract(param, lane)).collect();
            }
        }
        let batch = batch_size(self.builder.func, &insts);
        for value in insts {
            let first_new = self.builder.func.values.len();
            let inst = self.builder.func[value].clone();
            self.builder.pos = inst.pos;
            let moves = matches!(inst.op, Op::Extract(_) | Op::Any | Op::All | Op::Shuffle(_));
            if moves || inst.args.iter().chain([&value]).any(|&x| self.builder.ty(x).is_vector()) {
                self.parts[value] = self.split(&inst);
                for (lane, &part) in self.parts[value].iter().enumerate() {
                    let made = &self.builder.func[part];
                    if part.as_u32() as usize >= first_new
                        && made.op.is_pure()
                        && !made.args.is_empty()
                    {
                        self.turns[part] = (lane / batch) as u8;
                    }
                }
            } else {
                self.builder.func[value].args =
                    inst.args.iter().map(|&arg| self.lanes(arg)[0]).collect();
                self.builder.func[block].insts.push(value);
            }
        }
        let mut exit = self.builder.func[block].exit.clone();
        if let Exit::Branch(value, _) | Exit::Return(Some(value)) = &mut exit {
            let lanes = self.lanes(*value);
            *value = self.builder.build(&lanes);
        }
        for edge in exit.edges_mut() {
            edge.args = edge.args.iter().flat_map(|&arg| self.lanes(arg)).collect();
        }
        self.builder.func[block].exit = exit;
        self.take_turns(block);
    }

    /// Sorts a block by turn. Instructions stay behind their operands, and accesses in their order.
    fn take_turns(&mut self, block: Block) {
        let (func, turns) = (&mut *self.builder.func, &mut self.turns);
        let mut last_access = 0;
        for &inst in &func[block].insts {
            turns[inst] = func[inst].args.iter().map(|&arg| turns[arg]).fold(turns[inst], u8::max);
            if !func[inst].op.is_pure() {
                last_access = last_access.max(turns[inst]);
                turns[inst] = last_access;
            }
        }
        func[block].insts.sort_by_key(|&inst| turns[inst]);
        func[block].insts.iter().for_each(|&inst| turns[inst] = 0);
    }

    fn lanes(&mut self, value: Value) -> Args {
        let func = &mut *self.builder.func;
        let ty = func[value].ty;
        let floating = |lane| match func.lane_const(value, lane) {
            Some(bits) => func.constant(ty.lane(), bits),
            None => func.undef(ty.lane()),
        };
        match &self.parts[value] {
            parts if !parts.is_empty() => parts.clone(),
            _ if ty.is_vector() => (0..ty.lanes.into()).map(floating).collect(),
            _ => Args::from_slice(&[value]),
        }
    }

    fn split(&mut self, inst: &Inst) -> Args {
        let args: Vec<_> = inst.args.iter().map(|&arg| self.lanes(arg)).collect();
        let (ty, builder) = (inst.ty, &mut self.builder);
        let one = |value| Args::from_slice(&[value]);
        match inst.op {
            Op::Splat => Args::from_elem(args[0][0], ty.lanes.into()),
            Op::Build => args.iter().map(|lane| lane[0]).collect(),
            Op::Extract(lane) => one(args[0][usize::from(lane)]),
            Op::Shuffle(list) => {
                let (all, undefined) =
                    ([&args[0][..], &args[1]].concat(), builder.func.undef(ty.lane()));
                let pick = |&lane: &u64| all.get(lane as usize).copied().unwrap_or(undefined);
                builder.func.list(list).iter().map(pick).collect()
            }
            Op::Any | Op::All => {
                let op = if inst.op == Op::Any { Op::Or } else { Op::And };
                args[0]
                    .iter()
                    .copied()
                    .reduce(|a, b| builder.binary(op, a, b))
                    .into_iter()
                    .collect()
            }
            Op::MaskBits => one(pack(builder, &args[0], 1, Elem::I64)),
            Op::Bitcast => regroup(builder, &args[0], ty.elem),
            Op::Load(access) => {
                let unit = access_unit(ty, access);
                let load = |at| {
                    let address = builder.offset(args[0][0], at);
                    builder.load(unit, part_of(access, unit), address)
                };
                let units: Args =
                    (0..ty.bytes().into()).step_by(unit.bytes() as usize).map(load).collect();
                regroup(builder, &units, ty.elem)
            }
            Op::Store(access) => {
                let unit = access_unit(builder.ty(inst.args[1]), access);
                for (value, place) in regroup(builder, &args[1], unit.elem).into_iter().zip(0..) {
                    let address = builder.offset(args[0][0], place * i64::from(unit.bytes()));
                    builder.store(part_of(access, unit), address, value);
                }
                Args::new()
            }
            op => {
                let apply = |lane: usize| {
                    let operands: Args = args.iter().map(|arg| arg[lane % arg.len()]).collect();
                    builder.inst(op, ty.lane(), &operands)
                };
                (0..ty.lanes.into()).map(apply).collect()
            }
        }
    }
}

/// Small elements travel a word at a time: a `uchar4` per work-item is then one contiguous load.
fn access_unit(ty: Type, access: Access) -> Type {
    if ty.elem.bytes() >= 4 || access.space == Space::Private {
        return ty.lane();
    }
    Type::scalar(Elem::int(ty.bytes().min(4) * 8))
}

fn part_of(access: Access, unit: Type) -> Access {
    Access { align: access.align.min(unit.bytes() as u8), ..access }
}

/// The same bits as scalars of type `to`.
fn regroup(builder: &mut Builder, parts: &[Value], to: Elem) -> Args {
    let (from, ty) = (builder.ty(parts[0]), Type::scalar(to));
    let (have, want) = (from.elem.bits(), to.bits());
    let mut result = Args::new();
    if have == want {
        result.extend(parts.iter().copied());
    } else {
        let ints: Args = parts.iter().map(|&part| builder.bitcast(from.as_int(), part)).collect();
        for group in ints.chunks((want / have).max(1) as usize) {
            if have < want {
                result.push(pack(builder, group, have, Elem::int(want)));
                continue;
            }
            for shift in (0..have).step_by(want as usize) {
                let low = builder.binary_const(Op::ShrU, group[0], shift.into());
                result.push(builder.convert(Op::Narrow, Elem::int(want), low));
            }
        }
    }
    result.into_iter().map(|value| builder.bitcast(ty, value)).collect()
}

/// Integers of `width` bits side by side, the first lowest.
fn pack(builder: &mut Builder, parts: &[Value], width: u32, to: Elem) -> Value {
    let mut whole = builder.convert(Op::ZExt, to, parts[0]);
    for (&part, place) in parts[1..].iter().zip(1..) {
        let wide = builder.convert(Op::ZExt, to, part);
        let shifted = builder.binary_const(Op::Shl, wide, place * i64::from(width));
        whole = builder.binary(Op::Or, whole, shifted);
    }
    whole
}
