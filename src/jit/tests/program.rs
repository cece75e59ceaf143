//! Random functions over one block of memory, and their comparison with the interpreter.

use crate::ir::{
    Access, AtomicOp, Builder, Elem, FloatCmp, Function, IntCmp, Op, Order, Scope, Space, Type,
    Value, eval, interpret,
};
use crate::jit::Code;
use fastrand::Rng;

pub const DATA: [Elem; 7] =
    [Elem::I8, Elem::I16, Elem::I32, Elem::I64, Elem::F16, Elem::F32, Elem::F64];
pub const GLOBAL: Access = Access::plain(Space::Global);

/// The memory starts with this many bytes of inputs for each type in `DATA`. Results follow.
const INPUT_BYTES: u32 = 2048;

/// Back ends look at how an operand was made, so each way is a case.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Loaded,
    Constant,
    Lanes,
    Splat,
}

pub const OPERANDS: [Operand; 4] =
    [Operand::Loaded, Operand::Constant, Operand::Lanes, Operand::Splat];

pub struct Program<'f> {
    pub out: Builder<'f>,
    pub rng: Rng,
    /// Values that later instructions may use.
    pub pool: Vec<Value>,
    /// Each result's offset, type and description.
    results: Vec<(u32, Type, String)>,
    size: u32,
}

/// Has `write` make a function, and runs it on several inputs both compiled and interpreted.
pub fn check(compile: &dyn Fn(Function) -> Code, seed: u64, write: impl FnOnce(&mut Program)) {
    let mut func = Function::new("test", &[Type::I64], Type::VOID);
    let entry = func.entry;
    let mut program = Program {
        out: Builder::new(&mut func, entry),
        rng: Rng::with_seed(seed),
        pool: vec![],
        results: vec![],
        size: INPUT_BYTES * DATA.len() as u32,
    };
    write(&mut program);
    let Program { mut rng, results, size, .. } = program;
    crate::ir::verify(&func).unwrap_or_else(|fault| panic!("{fault} in\n{func}"));
    let code = compile(func.clone());
    for _ in 0..6 {
        let mut expected = inputs(&mut rng);
        expected.resize(size as usize + 64, 0xa5);
        let mut actual = expected.clone();
        // SAFETY: a `Program` accesses only the `size` bytes at its first parameter.
        unsafe {
            interpret::run(&func, &[expected.as_mut_ptr() as u64]);
            code.entry()(actual.as_mut_ptr() as _, std::ptr::null_mut());
        }
        for (offset, ty, what) in &results {
            let range = *offset as usize..(offset + ty.bytes()) as usize;
            let [wanted, found] = [&expected, &actual].map(|all| lanes(*ty, &all[range.clone()]));
            assert!(wanted == found, "seed {seed}, {what}:\nwanted {wanted:x?}\nfound  {found:x?}");
            actual[range.clone()].copy_from_slice(&expected[range]);
        }
        assert!(expected == actual, "seed {seed}: a store missed its place in\n{func}");
    }
}

/// `None` is any NaN.
fn lanes(ty: Type, bytes: &[u8]) -> Vec<Option<u64>> {
    let bits = bytes.chunks(ty.elem.bytes() as usize).map(eval::from_bytes);
    bits.map(|bits| Some(bits).filter(|&bits| !is_nan(ty.elem, bits))).collect()
}

fn is_nan(elem: Elem, bits: u64) -> bool {
    let unordered = Op::FCmp(FloatCmp::Unordered);
    elem.is_float() && eval::scalar(unordered, Elem::Bool, elem, [bits; 3]) == Some(1)
}

fn inputs(rng: &mut Rng) -> Vec<u8> {
    let mut bytes = vec![];
    for elem in DATA {
        for _ in 0..INPUT_BYTES / elem.bytes() {
            bytes.extend(&interesting(rng, elem).to_le_bytes()[..elem.bytes() as usize]);
        }
    }
    bytes
}

/// Bits that are often at or next to a boundary.
fn interesting(rng: &mut Rng, elem: Elem) -> u64 {
    let (nudge, sign) = (rng.i64(-1..=1) as u64, rng.u64(0..2));
    if !elem.is_float() {
        let power = 1u64 << rng.u32(..elem.bits());
        let magnitude = match rng.u8(..7) {
            0 => 0,
            1 => 1 << (elem.bits() - 1),
            2 => power,
            3 => power | power >> rng.choice([24, 53]).unwrap(),
            4 => rng.u64(..70),
            _ => rng.u64(..) >> rng.u32(..64),
        };
        let signed = if sign == 1 { magnitude.wrapping_neg() } else { magnitude };
        return signed.wrapping_add(nudge) & elem.ones();
    }
    let number = match rng.u8(..8) {
        0 => rng.choice([0.0, f64::INFINITY, f64::NAN, 65520.0]).unwrap(),
        1 => 2f64.powi(rng.choice([-25, -24, -14, 0, 23, 31, 32, 52, 63, 64]).unwrap()),
        2 => f64::from(rng.u8(..12)) / 2.0,
        3 => f64::from(rng.u16(2048..4096)) * 2f64.powi(rng.i32(-36..6)),
        4 => return rng.u64(..) & elem.ones(),
        _ => rng.f64() * 2f64.powi(rng.i32(-30..66)),
    };
    let bits = eval::scalar(Op::FConvert, elem, Elem::F64, [number.to_bits(); 3]).unwrap();
    (bits | sign << (elem.bits() - 1)).wrapping_add(nudge) & elem.ones()
}

impl Program<'_> {
    fn address(&mut self, offset: u32) -> Value {
        let base = self.out.func.params()[0];
        self.out.offset(base, offset.into())
    }

    /// Somewhere among the inputs of this type, with at least 64 more on either side.
    fn input_address(&mut self, elem: Elem) -> Value {
        let start = DATA.iter().position(|&other| other == elem).unwrap() as u32 * INPUT_BYTES;
        let index = self.rng.u32(64..INPUT_BYTES / elem.bytes() - 64);
        self.address(start + index * elem.bytes())
    }

    pub fn result_address(&mut self, ty: Type, what: &str) -> Value {
        self.results.push((self.size, ty, what.into()));
        self.size += ty.bytes() + 1;
        self.address(self.size - ty.bytes() - 1)
    }

    pub fn report(&mut self, mut value: Value, what: &str) {
        if self.out.ty(value).elem == Elem::Bool {
            let (op, elem) = (self.pick(&[Op::ZExt, Op::SExt]), self.pick(&DATA[..4]));
            value = self.out.convert(op, elem, value);
        }
        let address = self.result_address(self.out.ty(value), what);
        self.out.store(GLOBAL, address, value);
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        *self.rng.choice(items).unwrap()
    }

    /// A loaded operand is more often one from the pool, if that has the type.
    pub fn operand(&mut self, ty: Type, kind: Operand) -> Value {
        let fitting = self.pool.iter().copied().filter(|&value| self.out.ty(value) == ty);
        let fitting: Vec<_> = fitting.collect();
        let mut bits = || match ty.elem {
            Elem::Bool => self.rng.u64(0..2),
            elem => interesting(&mut self.rng, elem),
        };
        match kind {
            Operand::Constant => self.out.func.constant(ty, bits()),
            Operand::Lanes => {
                let lanes: Vec<_> = (0..ty.lanes).map(|_| bits()).collect();
                self.out.func.constant_lanes(ty, &lanes)
            }
            Operand::Splat => {
                let scalar = self.operand(ty.lane(), Operand::Loaded);
                self.out.splat(ty.lanes, scalar)
            }
            Operand::Loaded if !fitting.is_empty() && self.rng.u8(..4) > 0 => self.pick(&fitting),
            Operand::Loaded if ty.elem == Elem::Bool => {
                let compared = ty.with_elem(self.pick(&DATA[..4]));
                let [a, b] = [(); 2].map(|()| self.operand(compared, kind));
                let cmp = self.pick(&[IntCmp::LtS, IntCmp::LtS, IntCmp::Ne, IntCmp::Eq]);
                self.out.icmp(cmp, a, b)
            }
            Operand::Loaded => {
                let address = self.input_address(ty.elem);
                self.out.load(ty, GLOBAL, address)
            }
        }
    }

    /// Applies `op` to operands of type `from`, the last of which is made as `kind` says. The
    /// fields of `op` that name lanes or scales are chosen here.
    pub fn apply(&mut self, op: Op, from: Type, to: Elem, kind: Operand) -> Option<Value> {
        use Op::*;
        let ty = from.with_elem(to);
        let count = match op {
            Fma => 3,
            Abs | Clz | Ctz | Popcount | Sqrt | FNeg | FAbs | Floor | Ceil | Trunc | Rint => 1,
            ZExt | SExt | Narrow | FConvert | SToF | UToF | FToS | FToU | FToSInRange => 1,
            Bitcast | Extract(_) | Any | All | MaskBits => 1,
            Splat | Build | Load(_) | MaskedLoad(_) | Gather(..) => 0,
            _ => 2,
        };
        let kinds = (1..=count).map(|place| if place == count { kind } else { Operand::Loaded });
        let mut args: Vec<_> = kinds.map(|kind| self.operand(from, kind)).collect();
        Some(match op {
            Select => {
                let lanes = if self.rng.u8(..4) == 0 { 1 } else { from.lanes };
                let kind = self.pick(&[Operand::Loaded, Operand::Loaded, kind]);
                let condition = self.operand(Type::BOOL.with_lanes(lanes), kind);
                self.rng.shuffle(&mut args);
                self.out.select(condition, args[0], args[1])
            }
            FToSInRange => {
                let bound = 2f64.powi(to.bits() as i32 - 1);
                let [low, high] = [-bound, bound * 0.9999].map(|end| self.out.float(from, end));
                let raised = self.out.binary(FMax, args[0], low);
                let clamped = self.out.binary(FMin, raised, high);
                self.out.inst(op, ty, &[clamped])
            }
            Bitcast => {
                let lanes = u8::try_from(from.bytes() / to.bytes()).ok();
                let lanes = lanes.filter(|lanes| (1..=64).contains(lanes))?;
                let number = self.without_nan(args[0]);
                self.out.inst(op, ty.with_lanes(lanes), &[number])
            }
            Splat => self.operand(ty, Operand::Splat),
            Build => {
                let kinds: Vec<_> =
                    (0..ty.lanes).map(|_| self.pick(&[Operand::Loaded, kind])).collect();
                let lanes: Vec<_> =
                    kinds.iter().map(|&kind| self.operand(ty.lane(), kind)).collect();
                self.out.inst(op, ty, &lanes)
            }
            Extract(_) => self.out.inst(Extract(self.rng.u8(..ty.lanes)), ty.lane(), &args),
            Shuffle(_) => self.shuffle(args[0], args[1]),
            Any | All | MaskBits => self.out.inst(op, ty.lane(), &args),
            Load(_) => self.operand(ty, kind),
            MaskedLoad(_) | MaskedStore(_) | Gather(..) | Scatter(..) => {
                return self.masked(op, ty, args.pop(), kind);
            }
            Atomic(op, ..) => return self.atomic(op, &args),
            _ => self.out.inst(op, ty, &args),
        })
    }

    /// The bits of a NaN are not defined, so none may become an integer.
    fn without_nan(&mut self, value: Value) -> Value {
        let ty = self.out.ty(value);
        if !ty.elem.is_float() {
            return value;
        }
        let (is_number, other) = (self.out.fcmp(FloatCmp::Eq, value, value), self.out.int(ty, 1));
        self.out.select(is_number, value, other)
    }

    fn shuffle(&mut self, a: Value, b: Value) -> Value {
        let from = u64::from(self.out.ty(a).lanes);
        let count = self.pick(&[from, from, from * 2, from / 2, from / 4, from * 4]).clamp(1, 64);
        let (style, start) = (self.rng.u8(..6), self.rng.u64(..from * 2));
        let lane = |lane: u64| match style {
            0 => lane + start - start % count,
            1 => lane + start,
            2 => lane * 2 + start % 2,
            3 => lane / 2 + lane % 2 * from + start % 2 * from / 2,
            4 => self.rng.u64(..from),
            _ => self.rng.u64(..from * 2),
        };
        let mut list: Vec<_> = (0..count).map(lane).map(|lane| lane % (from * 2)).collect();
        if self.rng.bool() {
            return self.out.shuffle(a, b, &list);
        }
        let defined: Vec<_> = list.iter().map(|_| u64::from(self.rng.u8(..3) > 0)).collect();
        for (lane, _) in list.iter_mut().zip(&defined).filter(|&(_, &defined)| defined == 0) {
            *lane = Op::ANY_LANE;
        }
        let shuffled = self.out.shuffle(a, b, &list);
        let ty = self.out.ty(shuffled);
        let defined = self.out.func.constant_lanes(ty.with_elem(Elem::Bool), &defined);
        let other = self.out.int(ty, 1);
        self.out.select(defined, shuffled, other)
    }

    fn masked(&mut self, op: Op, ty: Type, data: Option<Value>, kind: Operand) -> Option<Value> {
        let mask = self.operand(ty.with_elem(Elem::Bool), kind);
        let data = data.map(|data| self.without_nan(data));
        let mut args = vec![match data {
            Some(_) => self.result_address(ty.as_int(), &format!("{op:?} of {ty}")),
            None => self.input_address(ty.elem),
        }];
        let scale = 1 << self.rng.u32(..=ty.elem.bytes().ilog2());
        let op = match op {
            Op::Gather(access, _) => Op::Gather(access, scale),
            Op::Scatter(access, _) => Op::Scatter(access, scale),
            _ => op,
        };
        if matches!(op, Op::Gather(..) | Op::Scatter(..)) {
            let index_ty = ty.with_elem(self.pick(&[Elem::I32, Elem::I64]));
            let (size, lanes) = (i64::from(ty.elem.bytes()), i64::from(ty.lanes));
            let index = self.operand(index_ty, Operand::Loaded);
            let index = self.out.binary_const(Op::And, index, lanes - 1);
            let index = self.out.binary_const(Op::Sub, index, lanes / 2);
            let index = self.out.binary_const(Op::Mul, index, size / i64::from(scale));
            // Far from the block, so that a lane that is off would fault.
            let wild = self.out.int(index_ty, 1 << (index_ty.elem.bits() - 2));
            let mut index = self.out.select(mask, index, wild);
            if self.rng.bool() {
                index = self.out.convert(Op::SExt, Elem::I64, index);
            }
            args = vec![self.out.offset(args[0], lanes / 2 * size), index];
        }
        args.extend(data.into_iter().chain([mask]));
        let result = self.out.inst(op, if data.is_some() { Type::VOID } else { ty }, &args);
        data.is_none().then_some(result)
    }

    fn atomic(&mut self, op: AtomicOp, args: &[Value]) -> Option<Value> {
        let ty = Some(self.out.ty(args[0])).filter(|ty| !ty.is_vector())?;
        self.size = self.size.next_multiple_of(ty.bytes());
        let address = self.result_address(ty, &format!("the target of {op:?}"));
        self.out.store(GLOBAL, address, args[0]);
        let mut operands = vec![address, args[1]];
        if op == AtomicOp::CompareExchange {
            operands.insert(1, self.pick(args));
        }
        self.out.inst(Op::Fence(Order::Sequential, Scope::Device), Type::VOID, &[]);
        self.out.inst(Op::Prefetch, Type::VOID, &[address]);
        let atomic = Op::Atomic(op, Space::Global, Order::Sequential, Scope::Device);
        Some(self.out.inst(atomic, ty, &operands))
    }
}
