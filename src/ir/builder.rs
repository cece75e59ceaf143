//! Appends instructions to a block.

use super::{
    Access, Block, Edge, Elem, Exit, FloatCmp, Function, IntCmp, Op, Pos, Type, Value, Var,
};

pub struct Builder<'f> {
    pub func: &'f mut Function,
    pub block: Block,
    /// The source position given to new instructions.
    pub pos: Pos,
}

impl<'f> Builder<'f> {
    pub fn new(func: &'f mut Function, block: Block) -> Self {
        Self { func, block, pos: Pos::default() }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.func[value].ty
    }

    pub fn inst(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if op.is_floating() {
            return self.func.floating(op, ty);
        }
        let value = self.func.create(op, ty, args, self.pos);
        self.func[self.block].insts.push(value);
        value
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.func.constant(ty, value as u64)
    }

    /// An `F32` or `F64` constant.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        debug_assert!(matches!(ty.elem, Elem::F32 | Elem::F64));
        let single = u64::from((value as f32).to_bits());
        self.func.constant(ty, if ty.elem == Elem::F32 { single } else { value.to_bits() })
    }

    pub fn unary(&mut self, op: Op, a: Value) -> Value {
        self.inst(op, self.ty(a), &[a])
    }

    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.inst(op, self.ty(a), &[a, b])
    }

    pub fn binary_const(&mut self, op: Op, a: Value, b: i64) -> Value {
        let b = self.int(self.ty(a), b);
        self.binary(op, a, b)
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.binary_const(Op::Xor, a, -1)
    }

    pub fn icmp(&mut self, cmp: IntCmp, a: Value, b: Value) -> Value {
        self.inst(Op::ICmp(cmp), self.ty(a).with_elem(Elem::Bool), &[a, b])
    }

    pub fn icmp_const(&mut self, cmp: IntCmp, a: Value, b: i64) -> Value {
        let b = self.int(self.ty(a), b);
        self.icmp(cmp, a, b)
    }

    pub fn fcmp(&mut self, cmp: FloatCmp, a: Value, b: Value) -> Value {
        self.inst(Op::FCmp(cmp), self.ty(a).with_elem(Elem::Bool), &[a, b])
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.inst(Op::Select, self.ty(a), &[condition, a, b])
    }

    /// Applies a conversion to each lane, unless `a` has that element type already.
    pub fn convert(&mut self, op: Op, to: Elem, a: Value) -> Value {
        let ty = self.ty(a);
        if ty.elem == to { a } else { self.inst(op, ty.with_elem(to), &[a]) }
    }

    /// Extends or narrows an integer.
    pub fn resize(&mut self, to: Elem, signed: bool, a: Value) -> Value {
        let extend = if signed { Op::SExt } else { Op::ZExt };
        self.convert(if to.bits() < self.ty(a).elem.bits() { Op::Narrow } else { extend }, to, a)
    }

    pub fn bitcast(&mut self, to: Type, a: Value) -> Value {
        if self.ty(a) == to { a } else { self.inst(Op::Bitcast, to, &[a]) }
    }

    pub fn splat(&mut self, lanes: u8, a: Value) -> Value {
        let ty = self.ty(a).with_lanes(lanes);
        match self.func[a].op {
            _ if lanes == 1 => a,
            op @ (Op::Const(_) | Op::Undef) => self.func.floating(op, ty),
            _ => self.inst(Op::Splat, ty, &[a]),
        }
    }

    /// One lane of a vector; a scalar is its own lane 0.
    pub fn extract(&mut self, a: Value, lane: u8) -> Value {
        let ty = self.ty(a);
        if ty.is_vector() { self.inst(Op::Extract(lane), ty.lane(), &[a]) } else { a }
    }

    /// A vector of these scalars, or the only one.
    pub fn build(&mut self, lanes: &[Value]) -> Value {
        match lanes {
            &[only] => only,
            _ => self.inst(Op::Build, self.ty(lanes[0]).with_lanes(lanes.len() as u8), lanes),
        }
    }

    pub fn shuffle(&mut self, a: Value, b: Value, lanes: &[u64]) -> Value {
        let list = self.func.intern_list(lanes);
        self.inst(Op::Shuffle(list), self.ty(a).with_lanes(lanes.len() as u8), &[a, b])
    }

    pub fn offset(&mut self, address: Value, bytes: i64) -> Value {
        if bytes == 0 { address } else { self.binary_const(Op::PtrAdd, address, bytes) }
    }

    pub fn load(&mut self, ty: Type, access: Access, address: Value) -> Value {
        self.inst(Op::Load(access), ty, &[address])
    }

    pub fn store(&mut self, access: Access, address: Value, value: Value) {
        self.inst(Op::Store(access), Type::VOID, &[address, value]);
    }

    pub fn get(&mut self, var: Var) -> Value {
        self.inst(Op::Get(var), self.func.vars[var], &[])
    }

    pub fn set(&mut self, var: Var, value: Value) {
        self.inst(Op::Set(var), Type::VOID, &[value]);
    }

    pub fn jump(&mut self, to: Block, args: &[Value]) {
        self.func[self.block].exit = Exit::Jump(Edge { to, args: args.into() });
    }

    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.func[self.block].exit = Exit::Branch(condition, [if_true.into(), if_false.into()]);
    }
}
