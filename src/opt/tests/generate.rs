//! Seeded random functions that always end and stay inside their memory.

use crate::ir::*;
use fastrand::Rng;

/// The size of each of the two buffers and of each slot, of which the last bytes are slack.
pub const BYTES: usize = 128;
const INDEXED: i64 = 64;

const INTS: [Type; 6] =
    [Type::I32, Type::I32, Type::I64, Type::I8, Type::I16, Type::I32.with_lanes(4)];
const OTHERS: [Type; 5] =
    [Type::F32, Type::F64, Type::BOOL, Type::I8.with_lanes(4), Type::F32.with_lanes(2)];

/// Takes two buffers and two `I32`, and leaves all its variables in the first buffer.
pub fn function(seed: u64) -> Function {
    let mut func =
        Function::new("random", &[Type::I64, Type::I64, Type::I32, Type::I32], Type::I64);
    let entry = func.entry;
    let mut generator = Generator {
        builder: Builder::new(&mut func, entry),
        rng: Rng::with_seed(seed),
        vars: Vec::new(),
        counters: Vec::new(),
        recent: Vec::new(),
        exits: Vec::new(),
    };
    generator.body();
    func
}

struct Generator<'f> {
    builder: Builder<'f>,
    rng: Rng,
    vars: Vec<Var>,
    counters: Vec<Var>,
    /// Values of the current block, which are used again so that patterns arise.
    recent: Vec<Value>,
    /// Where `break` and `continue` may go.
    exits: Vec<Block>,
}

impl Generator<'_> {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn start(&mut self, block: Block) {
        self.builder.block = block;
        self.recent.clear();
    }

    fn body(&mut self) {
        let params = self.builder.func.params().to_vec();
        for _ in 0..2 {
            let slot = self.builder.func.slots.push(SlotData { size: BYTES as u64, align: 16 });
            let address = self.builder.inst(Op::SlotAddr(slot), Type::I64, &[]);
            let size = self.builder.int(Type::I64, BYTES as i64);
            self.builder.inst(
                Op::Zero(Access::plain(Space::Private)),
                Type::VOID,
                &[address, size],
            );
        }
        for (place, ty) in INTS.into_iter().chain(OTHERS).enumerate() {
            let var = self.builder.func.vars.push(ty);
            let first = match place {
                0 | 1 => params[2 + place],
                _ if ty == Type::BOOL || self.rng.u8(..4) == 0 => self.constant(ty),
                _ => {
                    let address = self.builder.offset(params[1], 8 * place as i64);
                    self.builder.load(ty, Access::plain(Space::Global), address)
                }
            };
            self.builder.set(var, first);
            self.vars.push(var);
        }
        self.statements(3);
        let mut sum = self.builder.int(Type::I64, 0);
        for var in self.vars.clone() {
            let value = self.builder.get(var);
            let value = self.as_bits(value);
            for lane in 0..self.builder.ty(value).lanes {
                let lane = self.builder.extract(value, lane);
                let wide = self.builder.resize(Elem::I64, false, lane);
                sum = self.builder.binary_const(Op::Mul, sum, 1_000_003);
                sum = self.builder.binary(Op::Xor, sum, wide);
            }
        }
        self.builder.func[self.builder.block].exit = Exit::Return(Some(sum));
    }

    /// An integer in place of a float, with all NaNs alike.
    fn as_bits(&mut self, value: Value) -> Value {
        let ty = self.builder.ty(value);
        if !ty.elem.is_float() {
            return value;
        }
        let nan = self.builder.fcmp(FloatCmp::Unordered, value, value);
        let (bits, mark) =
            (self.builder.bitcast(ty.as_int(), value), self.builder.int(ty.as_int(), 77));
        self.builder.select(nan, mark, bits)
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(1..=2 + depth) {
            match self.rng.u8(..if depth == 0 { 10 } else { 17 }) {
                0..=5 => {
                    let var = self.pick(&self.vars.clone());
                    let value = self.value(self.builder.func.vars[var], 3);
                    self.builder.set(var, value);
                }
                6..=8 => self.write(),
                9 if !self.exits.is_empty() => {
                    let (on, next) = (self.value(Type::BOOL, 2), self.builder.func.add_block());
                    let target = self.pick(&self.exits.clone());
                    self.builder.branch(on, target, next);
                    self.start(next);
                }
                9 => {}
                10..=12 => self.choice(depth - 1),
                13..=15 => self.counted_loop(depth - 1),
                _ => self.tangle(depth - 1),
            }
        }
    }

    fn write(&mut self) {
        let (to, address) = self.address();
        let size = self.builder.int(Type::I64, self.rng.i64(1..=24));
        match self.rng.u8(..12) {
            0 => drop(self.builder.inst(Op::Zero(to), Type::VOID, &[address, size])),
            1 | 2 => {
                let (from, source) = self.address();
                if from.space != to.space {
                    self.builder.inst(Op::Copy { to, from }, Type::VOID, &[address, source, size]);
                }
            }
            _ => {
                let var = self.pick(&self.vars.clone());
                let ty = Some(self.builder.func.vars[var]).filter(|&ty| ty != Type::BOOL);
                let value = self.value(ty.unwrap_or(Type::I32), 2);
                let value = self.as_bits(value);
                self.builder.store(to, address, value);
            }
        }
    }

    fn choice(&mut self, depth: u32) {
        let [yes, no, join] = [(); 3].map(|()| self.builder.func.add_block());
        for _ in 0..self.rng.u8(..3) {
            let (on, next) = (self.value(Type::BOOL, 2), self.builder.func.add_block());
            let decided = self.pick(&[yes, no]);
            let (a, b) = self.pick(&[(decided, next), (next, decided)]);
            self.builder.branch(on, a, b);
            self.start(next);
        }
        let on = self.value(Type::BOOL, 2);
        self.builder.branch(on, yes, no);
        for arm in [yes, no] {
            self.start(arm);
            if self.rng.bool() {
                let depth = self.rng.u32(..=depth);
                self.statements(depth);
            }
            if self.rng.bool() {
                let flag = self.constant(Type::I32);
                self.builder.set(self.vars[0], flag);
            }
            self.builder.jump(join, &[]);
        }
        self.start(join);
    }

    fn counted_loop(&mut self, depth: u32) {
        let [test, body, step, after] = [(); 4].map(|()| self.builder.func.add_block());
        let counter = self.builder.func.vars.push(Type::I32);
        let [low, high] = [-2..3, 0..7].map(|range| match self.rng.u8(..4) {
            0 => {
                let any = self.value(Type::I32, 1);
                self.builder.binary_const(Op::And, any, 3)
            }
            _ => self.builder.int(Type::I32, self.rng.i64(range)),
        });
        let (op, by) = self.pick(&[(Op::Add, 1), (Op::Add, 2), (Op::Sub, 1), (Op::ShrS, 1)]);
        let low = if op == Op::ShrS { self.builder.int(Type::I32, 0) } else { low };
        self.builder.set(counter, if op == Op::Add { low } else { high });
        let first = self.pick(&[test, test, body]);
        self.builder.jump(first, &[]);
        self.start(test);
        let now = self.builder.get(counter);
        let (a, b) = if op == Op::Add { (now, high) } else { (low, now) };
        let cmp = if op == Op::ShrS { IntCmp::LtS } else { self.pick(&[IntCmp::LtS, IntCmp::LeS]) };
        let more = self.builder.icmp(cmp, a, b);
        self.builder.branch(more, body, after);
        self.start(body);
        self.counters.push(counter);
        self.exits.extend([step, after]);
        self.statements(depth);
        self.exits.truncate(self.exits.len() - 2);
        self.counters.pop();
        self.builder.jump(step, &[]);
        self.start(step);
        let now = self.builder.get(counter);
        let next = self.builder.binary_const(op, now, by);
        self.builder.set(counter, next);
        self.builder.jump(test, &[]);
        self.start(after);
    }

    /// Blocks that jump to each other at random until their fuel runs out.
    fn tangle(&mut self, depth: u32) {
        let blocks = [(); 4].map(|()| self.builder.func.add_block());
        let (fuel, after) = (self.builder.func.vars.push(Type::I32), self.builder.func.add_block());
        let full = self.builder.int(Type::I32, 5);
        self.builder.set(fuel, full);
        for block in blocks.into_iter().chain([after]) {
            let (on, yes, no) = (self.value(Type::BOOL, 2), self.pick(&blocks), self.pick(&blocks));
            self.builder.branch(on, yes, no);
            self.start(block);
            if block != after {
                self.statements(depth / 2);
                let (left, next) = (self.builder.get(fuel), self.builder.func.add_block());
                let less = self.builder.binary_const(Op::Sub, left, 1);
                self.builder.set(fuel, less);
                let spent = self.builder.icmp_const(IntCmp::LeS, less, 0);
                self.builder.branch(spent, after, next);
                self.start(next);
            }
        }
    }

    fn address(&mut self) -> (Access, Value) {
        let object = self.rng.u32(..4);
        let (space, mut base) = match object {
            0 | 1 => (Space::Global, self.builder.func.params()[object as usize]),
            _ => (
                Space::Private,
                self.builder.inst(Op::SlotAddr(Slot::from_u32(object - 2)), Type::I64, &[]),
            ),
        };
        let index = match self.counters.last() {
            Some(&counter) if self.rng.u8(..3) == 0 => Some(self.builder.get(counter)),
            _ => (object != 2 && self.rng.u8(..4) == 0).then(|| self.value(Type::I32, 1)),
        };
        if let Some(index) = index {
            let index = self.builder.binary_const(Op::And, index, INDEXED / 8 - 1);
            let index = self.builder.binary_const(Op::Add, index, self.rng.i64(0..3));
            let index = self.builder.resize(Elem::I64, self.rng.bool(), index);
            let bytes = self.builder.binary_const(Op::Mul, index, 4);
            base = self.builder.binary(Op::PtrAdd, base, bytes);
        }
        let offset = self.pick(&[0, 0, 0, 4, 8, 16, 18, 32, 33, 48]);
        (Access::plain(space), self.builder.offset(base, offset))
    }

    fn constant(&mut self, ty: Type) -> Value {
        let (ones, width) = (ty.elem.ones(), u64::from(ty.elem.bits()));
        let mut bits = || match self.rng.u8(..10) {
            _ if ty.elem.is_float() => {
                eval::from_f64(ty.elem, self.pick(&[0.0, -0.0, 1.0, -1.0, 2.0, 0.25, 0.1, 3.0]))
            }
            0..=3 => self.rng.i64(-1..4) as u64,
            4 | 5 => self.rng.u64(..=width),
            6 => 1 << self.rng.u64(..width),
            7 => ones >> self.rng.u64(..width),
            8 => self.rng.i64(-300..300) as u64,
            _ => self.rng.u64(..) >> self.rng.u32(..64),
        };
        let lanes: Vec<_> = (0..ty.lanes).map(|_| bits()).collect();
        let count = if self.rng.bool() { 1 } else { lanes.len() };
        self.builder.func.constant_lanes(ty, &lanes[..count])
    }

    fn value(&mut self, ty: Type, depth: u32) -> Value {
        let func = &*self.builder.func;
        let vars = self.vars.iter().chain(&self.counters).chain(&self.counters);
        let vars: Vec<_> = vars.copied().filter(|&var| func.vars[var] == ty).collect();
        let recent = self.recent.iter().rev().copied().filter(|&value| func[value].ty == ty);
        let recent: Vec<_> = recent.take(4).collect();
        let value = match self.rng.u8(..if depth == 0 { 6 } else { 16 }) {
            0 | 1 if !recent.is_empty() => self.pick(&recent),
            0..=3 if !vars.is_empty() => {
                let var = self.pick(&vars);
                self.builder.get(var)
            }
            0..=5 => self.constant(ty),
            6 if ty.elem != Elem::Bool => {
                let (access, address) = self.address();
                self.builder.load(ty, access, address)
            }
            7 => {
                let lanes = self.pick(&[1, ty.lanes]);
                let on = self.value(Type::BOOL.with_lanes(lanes), depth - 1);
                let [a, b] = [0, depth - 1].map(|depth| self.value(ty, depth));
                self.builder.select(on, a, b)
            }
            8 => self.moved(ty, depth - 1),
            9 | 10 => self.converted(ty, depth - 1),
            _ => self.computed(ty, depth - 1),
        };
        self.recent.push(value);
        value
    }

    fn moved(&mut self, ty: Type, depth: u32) -> Value {
        let from = ty.with_lanes(self.pick(&[2, 4]));
        let (a, b) = (self.value(from, depth), self.value(from, 0));
        match self.rng.u8(..4) {
            0 if ty == Type::BOOL => {
                let op = self.pick(&[Op::Any, Op::All]);
                self.builder.inst(op, ty, &[a])
            }
            _ if !ty.is_vector() => self.builder.extract(a, self.rng.u8(..from.lanes)),
            0 => {
                let scalar = self.value(ty.lane(), depth);
                self.builder.splat(ty.lanes, scalar)
            }
            1 => {
                let lanes: Vec<_> =
                    (0..ty.lanes).map(|_| self.value(ty.lane(), depth.min(1))).collect();
                self.builder.build(&lanes)
            }
            _ => {
                let lanes: Vec<_> =
                    (0..ty.lanes).map(|_| self.rng.u64(..2 * u64::from(from.lanes))).collect();
                self.builder.shuffle(a, b, &lanes)
            }
        }
    }

    fn converted(&mut self, ty: Type, depth: u32) -> Value {
        use Elem::*;
        let from = self.pick(&[Bool, I8, I16, I32, I32, I64, I64, F32, F64]);
        let word = |elem| matches!(elem, I32 | I64);
        if ty.elem != Bool && from.is_int() && self.rng.u8(..5) == 0 && ty.bytes() >= from.bytes() {
            let a = self
                .value(Type { elem: from, lanes: (ty.bytes() / from.bytes()) as u8 }, depth.min(1));
            return self.builder.bitcast(ty, a);
        }
        let a = self.value(ty.with_elem(from), depth);
        let op = match (from.is_float(), ty.elem.is_float()) {
            (true, true) => Op::FConvert,
            (false, true) if word(from) => self.pick(&[Op::SToF, Op::UToF]),
            (true, false) if word(ty.elem) => self.pick(&[Op::FToS, Op::FToU]),
            (false, false) if ty.elem != Bool => {
                return self.builder.resize(ty.elem, self.rng.bool(), a);
            }
            _ => return self.computed(ty, depth),
        };
        self.builder.convert(op, ty.elem, a)
    }

    fn computed(&mut self, ty: Type, depth: u32) -> Value {
        use Op::*;
        let (ints, floats) = ([Elem::I8, Elem::I32, Elem::I32, Elem::I64], [Elem::F32, Elem::F64]);
        let (op, from) = match (ty.elem, self.rng.u8(..8)) {
            (Elem::Bool, 0..=4) => {
                use IntCmp::*;
                (ICmp(self.pick(&[Eq, Ne, LtS, LeS, LtU, LeU])), self.pick(&ints))
            }
            (Elem::Bool, 5) => {
                use FloatCmp::*;
                (FCmp(self.pick(&[Eq, Ne, Lt, Le])), self.pick(&floats))
            }
            (Elem::Bool, _) => (self.pick(&[And, Or, Xor]), ty.elem),
            (Elem::F32 | Elem::F64, _) => {
                (self.pick(&[FAdd, FSub, FMul, FDiv, Fma, FNeg, FAbs, FMin, Sqrt]), ty.elem)
            }
            (_, 0..=2) => (self.pick(&[Add, Add, Sub, Mul]), ty.elem),
            (_, 3..=5) => (self.pick(&[And, Or, Xor, Shl, ShrS, ShrU]), ty.elem),
            (_, 6) => (self.pick(&[DivS, DivU, RemS, RemU]), ty.elem),
            _ => (self.pick(&[MinS, MinU, MaxS, MaxU, Rotl, Abs, Clz, MulHiU, MulHiS]), ty.elem),
        };
        let count = match op {
            FNeg | FAbs | Sqrt | Abs | Clz => 1,
            Fma => 3,
            _ => 2,
        };
        let operand = |k| {
            let depth = if k > 0 && self.rng.bool() { 0 } else { depth };
            self.value(ty.with_elem(from), depth)
        };
        let args: Vec<_> = (0..count).map(operand).collect();
        self.builder.inst(op, ty, &args)
    }
}
