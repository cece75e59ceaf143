//! What every back end must agree with the interpreter on.

use super::program::{DATA, GLOBAL, OPERANDS, Operand, Program, check};
use crate::ir::{
    AtomicOp, Edge, Elem, Exit, FloatCmp, Function, IntCmp, List, Op, Order, Scope, Space, Type,
    Value,
};
use crate::jit::Code;

pub type Compiler<'a> = &'a dyn Fn(Function) -> Code;

/// Each operation with each operand type and result type that it has.
fn signatures() -> Vec<(Op, Elem, Elem)> {
    use Op::*;
    let (ints, floats) = DATA.split_at(4);
    let (words, native, truth) = (&ints[2..], &floats[1..], &[Elem::Bool][..]);
    let (logical, every) = ([truth, ints].concat(), [truth, &DATA].concat());
    let atomics = {
        use AtomicOp::*;
        [Add, Sub, And, Or, Xor, MinS, MinU, MaxS, MaxU, Exchange, CompareExchange]
            .map(|op| Atomic(op, Space::Global, Order::Sequential, Scope::Device))
    };
    let keeping: [(&[Op], &[Elem]); 9] = [
        (&[Add, Sub, Mul, MulHiS, MulHiU, DivS, DivU, RemS, RemU, Shl, ShrS, ShrU, Rotl], ints),
        (&[MinS, MinU, MaxS, MaxU, Abs, Clz, Ctz, Popcount], ints),
        (&[And, Or, Xor], &logical),
        (&[PtrAdd], &[Elem::I64]),
        (&[FAdd, FSub, FMul, FDiv, Fma, FMin, FMax, Sqrt, FNeg, FAbs], floats),
        (&[Floor, Ceil, Trunc, Rint], floats),
        (&[Select, Splat, Build, Extract(0), Shuffle(List::from_u32(0))], &every),
        (&[MaskedLoad(GLOBAL), MaskedStore(GLOBAL), Gather(GLOBAL, 1), Scatter(GLOBAL, 1)], &DATA),
        (&atomics, words),
    ];
    let int_compares = {
        use IntCmp::*;
        [Eq, Ne, LtS, LeS, LtU, LeU].map(ICmp)
    };
    let float_compares = {
        use FloatCmp::*;
        [Eq, Ne, Lt, Le, Unordered].map(FCmp)
    };
    let changing: [(&[Op], &[Elem], &[Elem]); 10] = [
        (&int_compares, &logical, truth),
        (&float_compares, floats, truth),
        (&[ZExt, SExt], &logical, ints),
        (&[Narrow], ints, ints),
        (&[FConvert], floats, floats),
        (&[SToF, UToF], words, native),
        (&[FToS, FToU, FToSInRange], native, words),
        (&[Bitcast], &DATA, &DATA),
        (&[Any, All], truth, truth),
        (&[MaskBits], truth, &[Elem::I64]),
    ];
    let mut all = vec![];
    for (ops, elems) in keeping {
        all.extend(ops.iter().flat_map(|&op| elems.iter().map(move |&elem| (op, elem, elem))));
    }
    for (ops, from, to) in changing {
        for (&op, &from) in ops.iter().flat_map(|op| from.iter().map(move |from| (op, from))) {
            all.extend(to.iter().map(|&to| (op, from, to)));
        }
    }
    all.retain(|&(op, from, to)| match op {
        ZExt | SExt => from < to,
        Narrow => from > to,
        FConvert | Bitcast => from != to,
        _ => true,
    });
    all
}

/// Moves every seed, for a longer search than the quick one.
pub fn seed(index: usize) -> u64 {
    let round = std::env::var("LANECL_TEST_ROUND").map_or(0, |text| text.parse::<u64>().unwrap());
    round << 32 | index as u64
}

/// Every operation at every type and lane count.
pub fn every_operation(compile: Compiler) {
    for (index, (op, from, to)) in signatures().into_iter().enumerate() {
        check(compile, seed(index), |program| {
            for lanes in [1, 2, 4, 8, 16, 32, 64] {
                let from = Type { elem: from, lanes };
                let some = [Operand::Loaded, program.pick(&OPERANDS[1..])];
                let kinds = match from.bytes().max(lanes.into()) {
                    _ if lanes <= 4 => &OPERANDS[..],
                    ..=64 => &some[..],
                    _ => &some[..1],
                };
                for &kind in kinds {
                    if let Some(result) = program.apply(op, from, to, kind) {
                        program.report(result, &format!("{op:?} of {kind:?} {from} to {to:?}"));
                    }
                }
            }
        });
    }
}

/// Operations on each other's results, in branches and loops, with many values alive.
pub fn random_functions(compile: Compiler) {
    let signatures = signatures();
    for index in 0..60 {
        check(compile, seed(index), |program| {
            let lanes = program.pick(&[1, 2, 4, 4, 8, 16]);
            let mut writer = Writer { program, signatures: &signatures, lanes };
            writer.statements(0);
        });
    }
}

struct Writer<'a, 'f> {
    program: &'a mut Program<'f>,
    signatures: &'a [(Op, Elem, Elem)],
    lanes: u8,
}

impl Writer<'_, '_> {
    fn statements(&mut self, depth: u32) {
        let outer = self.program.pool.len();
        for _ in 0..self.program.rng.u32(1..40 >> (depth * 2).min(3)) {
            match self.program.rng.u8(..24) {
                0 if depth < 3 => self.conditional(depth),
                1 if depth < 3 => self.repetition(depth),
                2 => self.call(),
                _ => self.operation(),
            }
        }
        for place in outer..self.program.pool.len() {
            let value = self.program.pool[place];
            let inst = &self.program.out.func[value];
            let what = format!("{value} = {:?} {}", inst.op, inst.ty);
            self.program.report(value, &what);
        }
    }

    fn operation(&mut self) {
        let program = &mut *self.program;
        let (op, elem, to) = program.pick(self.signatures);
        let lanes = program.pick(&[1, self.lanes, self.lanes, self.lanes, self.lanes * 2]);
        let kind = if program.rng.bool() { Operand::Loaded } else { program.pick(&OPERANDS) };
        let result = program.apply(op, Type { elem, lanes }, to, kind);
        program.pool.extend(result);
    }

    fn call(&mut self) {
        extern "C" fn mix(a: u64, b: u64, c: u64, d: u64, e: u64, f: u64) -> u64 {
            [a, b, c, d, e, f].into_iter().fold(0, |sum, arg| sum.rotate_left(7) ^ arg)
        }
        let callee = self.program.out.int(Type::I64, mix as *const () as i64);
        let args = [vec![callee], self.operands(&[Type::I64; 6])].concat();
        let result = self.program.out.inst(Op::CallAddress, Type::I64, &args);
        self.program.pool.push(result);
    }

    fn carried_types(&mut self) -> Vec<Type> {
        let elems = [&DATA[..], &[Elem::Bool; 2]].concat();
        let program = &mut *self.program;
        let count = program.rng.u8(..8);
        let ty = |_| Type { elem: program.pick(&elems), lanes: program.pick(&[1, self.lanes]) };
        (0..count).map(ty).collect()
    }

    fn operands(&mut self, types: &[Type]) -> Vec<Value> {
        let operand = |&ty: &Type| {
            let kind = self.program.pick(&[Operand::Loaded, Operand::Loaded, Operand::Lanes]);
            self.program.operand(ty, kind)
        };
        types.iter().map(operand).collect()
    }

    fn conditional(&mut self, depth: u32) {
        let types = self.carried_types();
        let [arm, join] = [(); 2].map(|()| self.program.out.func.add_block());
        let (condition, skipped) = (self.operands(&[Type::BOOL])[0], self.operands(&types));
        let mut edges = [arm.into(), Edge { to: join, args: skipped.into() }];
        self.program.rng.shuffle(&mut edges);
        let (out, outer) = (&mut self.program.out, self.program.pool.len());
        out.func[out.block].exit = Exit::Branch(condition, edges);
        out.block = arm;
        self.statements(depth + 1);
        let results = self.operands(&types);
        let Program { out, pool, .. } = self.program;
        out.jump(join, &results);
        out.block = join;
        pool.truncate(outer);
        pool.extend(types.iter().map(|&ty| out.func.add_param(join, ty)));
    }

    fn repetition(&mut self, depth: u32) {
        let types = self.carried_types();
        let mut args = self.operands(&types);
        let Program { out, pool, rng, .. } = self.program;
        let [head, after] = [(); 2].map(|()| out.func.add_block());
        args.push(out.int(Type::I32, rng.i64(1..4)));
        out.jump(head, &args);
        out.block = head;
        pool.extend(types.iter().map(|&ty| out.func.add_param(head, ty)));
        let left = out.func.add_param(head, Type::I32);
        self.statements(depth + 1);
        let mut args = self.operands(&types);
        let out = &mut self.program.out;
        let left = out.binary_const(Op::Sub, left, 1);
        let goes_on = out.icmp_const(IntCmp::Ne, left, 0);
        args.push(left);
        let again = Edge { to: head, args: args.into() };
        out.func[out.block].exit = Exit::Branch(goes_on, [again, after.into()]);
        out.block = after;
    }
}

/// A masked access at the end of a mapping leaves the page after it alone.
pub fn lanes_that_are_off_touch_nothing(compile: Compiler) {
    const SIZE: usize = 1 << 16;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: a new mapping overlaps nothing, and only its own first half is opened.
    let memory = unsafe {
        let start = libc::mmap(std::ptr::null_mut(), SIZE * 2, libc::PROT_NONE, flags, -1, 0);
        assert_eq!(libc::mprotect(start, SIZE, libc::PROT_READ | libc::PROT_WRITE), 0);
        std::slice::from_raw_parts_mut(start.cast::<u8>(), SIZE)
    };
    for (elem, lanes) in DATA[..4].iter().flat_map(|&elem| [2, 4, 16].map(|lanes| (elem, lanes))) {
        let ty = Type { elem, lanes };
        let places: Vec<_> = (0..lanes).map(|lane| lane.to_string()).collect();
        let text = format!(
            "b0(v0: i64, v1: i64):
               v2: i64x{lanes} = splat v1; v3 = icmp.lts [{}]:i64x{lanes}, v2
               v4: {ty} = maskedload.global v0, v3; v5 = add v4, 1
               maskedstore.global v0, v5, v3",
            places.join(" ")
        );
        let code = compile(crate::ir::text::parse(&text));
        for on in 0..=usize::from(lanes) {
            let size = elem.bytes() as usize;
            let tail = &mut memory[SIZE - on * size..];
            tail.fill(0);
            // SAFETY: the lanes that are on are exactly `tail`.
            unsafe { code.entry()(tail.as_mut_ptr() as _, on as _) };
            assert!(tail.chunks(size).all(|lane| crate::ir::eval::from_bytes(lane) == 1));
        }
    }
    // SAFETY: the mapping is ours, and `memory` is not used again.
    unsafe { libc::munmap(memory.as_mut_ptr().cast(), SIZE * 2) };
}
