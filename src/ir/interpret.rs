//! Runs IR on real memory, one instruction at a time: the oracle that passes and back ends are
//! tested against. `Undef` reads as 0.

use super::eval::{self, Lanes};
use super::{AtomicOp, Elem, Exit, Function, Op, Slot, Type, Value, Var};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use smallvec::{SmallVec, smallvec};

/// The lanes of the result, if there is one. `args` holds the lanes of each parameter in turn.
///
/// # Panics
/// On an operation that needs a module or a launch, such as `Call` or `WorkItem`.
///
/// # Safety
/// Every address that the function accesses or calls must be valid for that, and no other thread
/// may touch that memory meanwhile.
pub unsafe fn run(func: &Function, args: &[u64]) -> Lanes {
    let mut slots: Vec<_> = func.slots.values().map(|slot| vec![0u8; slot.size as usize]).collect();
    let mut machine = Machine {
        func,
        values: SecondaryMap::new(),
        vars: func.vars.values().map(|ty| smallvec![0; ty.lanes.into()]).collect(),
        slots: slots.iter_mut().map(|bytes| bytes.as_mut_ptr() as u64).collect(),
    };
    let mut args = args.iter();
    for &param in func.params() {
        let ty = func[param].ty;
        let lanes = args.by_ref().take(ty.lanes.into());
        machine.values[param] = lanes.map(|bits| bits & ty.elem.ones()).collect();
    }
    let mut block = func.entry;
    loop {
        for &inst in &func[block].insts {
            machine.values[inst] = machine.execute(inst);
        }
        let edge = match &func[block].exit {
            Exit::Return(result) => return result.map_or_else(Lanes::new, |v| machine.read(v)),
            Exit::Jump(edge) => edge,
            Exit::Branch(on, edges) => &edges[usize::from(machine.read(*on)[0] == 0)],
        };
        let passed: Vec<_> = edge.args.iter().map(|&arg| machine.read(arg)).collect();
        for (&param, lanes) in func[edge.to].params.iter().zip(passed) {
            machine.values[param] = lanes;
        }
        block = edge.to;
    }
}

/// Exists only inside [`run`], whose caller vouches for every address.
struct Machine<'f> {
    func: &'f Function,
    values: SecondaryMap<Value, Lanes>,
    vars: PrimaryMap<Var, Lanes>,
    slots: PrimaryMap<Slot, u64>,
}

impl Machine<'_> {
    fn read(&self, value: Value) -> Lanes {
        let inst = &self.func[value];
        match inst.op {
            Op::Undef => smallvec![0; inst.ty.lanes.into()],
            Op::SlotAddr(slot) => smallvec![self.slots[slot]],
            op if op.is_floating() => self.compute(op, inst.ty, Type::VOID, &[]),
            _ => self.values[value].clone(),
        }
    }

    fn compute(&self, op: Op, ty: Type, from: Type, args: &[Lanes]) -> Lanes {
        eval::vector(self.func, op, ty, from, args)
            .unwrap_or_else(|| panic!("cannot interpret {op:?}"))
    }

    fn execute(&mut self, value: Value) -> Lanes {
        let inst = &self.func[value];
        let args: SmallVec<[Lanes; 4]> = inst.args.iter().map(|&arg| self.read(arg)).collect();
        let arg_ty = |k: usize| inst.args.get(k).map_or(Type::VOID, |&arg| self.func[arg].ty);
        let address = |lane: usize, elem: Elem| match inst.op {
            Op::Gather(_, scale) | Op::Scatter(_, scale) => {
                let index = arg_ty(1).elem.signed(args[1][lane]);
                args[0][0].wrapping_add_signed(index.wrapping_mul(scale.into()))
            }
            _ => args[0][0].wrapping_add(lane as u64 * u64::from(elem.bytes())),
        };
        let plain = matches!(inst.op, Op::Load(_) | Op::Store(_));
        let on = |lane: usize| plain || args[args.len() - 1][lane] != 0;
        match inst.op {
            Op::Load(_) | Op::MaskedLoad(_) | Op::Gather(..) => {
                let elem = inst.ty.elem;
                let read = |lane| if on(lane) { self.load(address(lane, elem), elem) } else { 0 };
                return (0..inst.ty.lanes.into()).map(read).collect();
            }
            Op::Store(_) | Op::MaskedStore(_) | Op::Scatter(..) => {
                let k = if matches!(inst.op, Op::Scatter(..)) { 2 } else { 1 };
                let elem = arg_ty(k).elem;
                for (lane, &bits) in args[k].iter().enumerate().filter(|&(lane, _)| on(lane)) {
                    self.store(address(lane, elem), elem, bits);
                }
            }
            Op::Copy { .. } => {
                let read = |at| self.load(args[1][0] + at, Elem::I8);
                for (at, byte) in (0..args[2][0]).map(read).collect::<Vec<_>>().iter().enumerate() {
                    self.store(address(at, Elem::I8), Elem::I8, *byte);
                }
            }
            Op::Zero(_) => (0..args[1][0]).for_each(|at| self.store(args[0][0] + at, Elem::I8, 0)),
            Op::Atomic(op, ..) => {
                let old = self.load(args[0][0], inst.ty.elem);
                self.store(args[0][0], inst.ty.elem, atomic_result(op, inst.ty.elem, old, &args));
                return smallvec![old];
            }
            Op::CallAddress => {
                type Callee = extern "C" fn(u64, u64, u64, u64, u64, u64) -> u64;
                let arg = |k: usize| args.get(k).map_or(0, |lanes| lanes[0]);
                // SAFETY: `run`'s caller vouches for the address. Six integers travel in registers,
                // so a callee that takes fewer ignores the rest.
                let callee = unsafe { std::mem::transmute::<usize, Callee>(arg(0) as usize) };
                return smallvec![callee(arg(1), arg(2), arg(3), arg(4), arg(5), arg(6))];
            }
            Op::Get(var) => return self.vars[var].clone(),
            Op::Set(var) => self.vars[var] = args[0].clone(),
            Op::Prefetch | Op::Fence(..) | Op::Barrier => {}
            op => return self.compute(op, inst.ty, arg_ty(0), &args),
        }
        Lanes::new()
    }

    fn load(&self, address: u64, elem: Elem) -> u64 {
        // SAFETY: `run`'s caller vouches for the address.
        eval::from_bytes(unsafe { std::slice::from_raw_parts(address as _, elem.bytes() as usize) })
    }

    fn store(&self, address: u64, elem: Elem, bits: u64) {
        let bytes = bits.to_le_bytes();
        // SAFETY: `run`'s caller vouches for the address, and no element is longer than `bytes`.
        unsafe { std::ptr::copy(bytes.as_ptr(), address as *mut u8, elem.bytes() as usize) }
    }
}

fn atomic_result(op: AtomicOp, elem: Elem, old: u64, args: &[Lanes]) -> u64 {
    let operand = args[1][0];
    let op = match op {
        AtomicOp::Exchange => return operand,
        AtomicOp::CompareExchange => return if old == operand { args[2][0] } else { old },
        _ => op.arithmetic().expect("atomics on floats need the coalescer"),
    };
    eval::scalar(op, elem, elem, [old, operand, 0]).unwrap()
}

#[cfg(test)]
mod tests {
    use crate::ir::text::parse;

    #[test]
    fn masks_indices_and_loops() {
        let func = parse(
            "b0(v0: i64): jump b1(0:i32)
             b1(v1: i32):
               v2: i32x4 = gather.global.4 v0, [3 2 99999999 0]:i32x4, [1 1 0 1]:boolx4
               v3 = add v2, 10; maskedstore.global v0, v3, [1 0 1 1]:boolx4
               v4 = add v1, 1; v5 = icmp.lts v4, 2; branch v5, b1(v4), b2
             b2: v6: i32 = atomic.add.global.relaxed.device v0, 5:i32; return v6",
        );
        let mut memory = [1u32, 2, 3, 4];
        // SAFETY: the lanes that are on stay inside `memory`.
        let result = unsafe { super::run(&func, &[memory.as_mut_ptr() as u64]) };
        assert_eq!((result[0], memory), (21, [26, 2, 10, 24]));
    }
}
