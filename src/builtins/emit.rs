//! Turns a resolved call into IR.

use super::host;
use super::library::{Library, LibraryFn};
use super::resolve::Overload;
use super::table::{Body, Suffix};
use super::types::{Pointee, Pointer, Scalar, Ty};
use crate::ir::{Access, Builder, FuncId, Op, SlotData, Space, Type, Value, eval};
use smallvec::SmallVec;

/// What the program's options and the CPU allow.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mode {
    /// The CPU multiplies and adds in one instruction.
    pub fma: bool,
    /// `-cl-fast-relaxed-math` or `-cl-unsafe-math-optimizations`.
    pub relaxed_math: bool,
}

impl Mode {
    pub fn of_host(relaxed_math: bool) -> Self {
        #[cfg(target_arch = "x86_64")]
        let fma = std::arch::is_x86_feature_detected!("fma");
        #[cfg(not(target_arch = "x86_64"))]
        let fma = true;
        Self { fma, relaxed_math }
    }
}

/// Appends a call's IR to the builder's block, and adds no blocks. `args` have the overload's
/// parameter types. `link` gives the module's function for a library body. A call without a result
/// gives a value of type `VOID`.
pub fn emit(
    overload: &Overload,
    args: &[Value],
    builder: &mut Builder,
    mode: Mode,
    link: &mut dyn FnMut(LibraryFn) -> FuncId,
) -> Value {
    let Overload { row, scalar, width, suffix, result, .. } = *overload;
    let b = Builder { func: builder.func, block: builder.block, pos: builder.pos };
    let (name, params) = (row.name, &*overload.params);
    let call = &mut Call { b, name, scalar, width, suffix, params, result, args, mode, link };
    if scalar == Scalar::Half && row.in_float {
        call.in_float(row.body)
    } else {
        call.run(row.body)
    }
}

/// One call, as a row's body sees it.
pub struct Call<'a> {
    pub b: Builder<'a>,
    /// The row's name.
    pub name: &'static str,
    /// The scalar and width of the row's `T`.
    pub scalar: Scalar,
    pub width: u8,
    pub suffix: Suffix,
    pub params: &'a [Ty],
    pub result: Ty,
    pub args: &'a [Value],
    pub mode: Mode,
    link: &'a mut dyn FnMut(LibraryFn) -> FuncId,
}

impl Call<'_> {
    fn run(&mut self, body: Body) -> Value {
        match body {
            Body::Op(op) => self.op(op),
            Body::BySign(signed, unsigned) => self.op(self.by_sign(signed, unsigned)),
            Body::Emit(body) => body(self),
            Body::Library(library) => self.per_component(library, self.name),
            Body::Host => {
                let function = host::find(&format!("{}_{}", self.name, self.scalar.name()));
                self.each_component(Op::Host(function))
            }
        }
    }

    /// Runs a body as if the call had been of another type and had these arguments.
    pub fn run_as(
        &mut self,
        body: Body,
        scalar: Scalar,
        args: &[(Ty, Value)],
        result: Ty,
    ) -> Value {
        let Self { name, width, suffix, mode, .. } = *self;
        let (params, args): (Vec<_>, Vec<_>) = args.iter().copied().unzip();
        let (params, args, link) = (&params[..], &args[..], &mut *self.link);
        let b = Builder { func: self.b.func, ..self.b };
        Call { b, name, scalar, width, suffix, params, result, args, mode, link }.run(body)
    }

    fn in_float(&mut self, body: Body) -> Value {
        let widened = |ty| match ty {
            Ty::Number(Scalar::Half, width) => Ty::Number(Scalar::Float, width),
            _ => ty,
        };
        let args = self.params.iter().map(|&ty| widened(ty)).zip(self.args);
        let args: Vec<_> =
            args.map(|(ty, &arg)| (ty, self.b.convert(Op::FConvert, ty.ir().elem, arg))).collect();
        let result = self.run_as(body, Scalar::Float, &args, widened(self.result));
        self.b.convert(Op::FConvert, self.result.ir().elem, result)
    }

    /// The IR type of `T`.
    pub fn ty(&self) -> Type {
        self.scalar.ir(self.width)
    }

    /// Constants of type `T`, which is a floating-point type.
    pub fn floats<const N: usize>(&mut self, values: [f64; N]) -> [Value; N] {
        let ty = self.ty();
        values.map(|value| self.b.func.constant(ty, eval::from_f64(ty.elem, value)))
    }

    pub fn void(&mut self) -> Value {
        self.b.func.undef(Type::VOID)
    }

    pub fn by_sign<T>(&self, signed: T, unsigned: T) -> T {
        if self.scalar.is_signed_int() { signed } else { unsigned }
    }

    /// The first `N` operands, with scalars widened to `T`'s width.
    pub fn operands<const N: usize>(&mut self) -> [Value; N] {
        std::array::from_fn(|index| self.operand(index))
    }

    fn operand(&mut self, index: usize) -> Value {
        match self.params[index] {
            Ty::Number(_, 1) => self.b.splat(self.ty().lanes, self.args[index]),
            _ => self.args[index],
        }
    }

    /// One operation on all the operands.
    pub fn op(&mut self, op: Op) -> Value {
        let args: SmallVec<[_; 4]> = (0..self.args.len()).map(|i| self.operand(i)).collect();
        self.b.inst(op, self.result.ir(), &args)
    }

    /// `a * b + c` in the fastest way.
    pub fn mad(&mut self, a: Value, b: Value, c: Value) -> Value {
        if self.mode.fma {
            return self.b.inst(Op::Fma, self.b.ty(a), &[a, b, c]);
        }
        let product = self.b.binary(Op::FMul, a, b);
        self.b.binary(Op::FAdd, product, c)
    }

    /// An access through pointer argument `index`, which promises this alignment.
    pub fn access(&self, index: usize, align: u32) -> Access {
        let Ty::Pointer(pointer) = self.params[index] else { unreachable!("not a pointer") };
        Access { align: align as u8, ..Access::plain(pointer.space) }
    }

    /// The address of a new private object.
    pub fn temporary(&mut self, size: u64, align: u32) -> Value {
        let slot = self.b.func.slots.push(SlotData { size, align });
        self.b.inst(Op::SlotAddr(slot), Type::I64, &[])
    }

    /// A scalar or vector of these components; the fourth lane of three is 0.
    pub fn vector(&mut self, components: &[Value]) -> Value {
        match *components {
            [x, y, z] => {
                let zero = self.b.func.constant(self.b.ty(x), 0);
                self.b.build(&[x, y, z, zero])
            }
            _ => self.b.build(components),
        }
    }

    /// Calls the library's `NAME_float` or `NAME_any` once, with exactly these operands.
    pub fn library(
        &mut self,
        library: &'static Library,
        name: &'static str,
        result: Type,
        args: &[Value],
    ) -> Value {
        let function = (self.link)(LibraryFn::new(library, name, self.scalar));
        self.b.inst(Op::Call(function), result, args)
    }

    /// What [`Body::Library`] does, under any name.
    pub fn per_component(&mut self, library: &'static Library, name: &'static str) -> Value {
        let function = (self.link)(LibraryFn::new(library, name, self.scalar));
        self.each_component(Op::Call(function))
    }

    /// Applies a scalar call to each component. If the last parameter points to a second result,
    /// the callee gets a private scalar to write to.
    fn each_component(&mut self, call: Op) -> Value {
        let second = match self.params.last() {
            Some(&Ty::Pointer(Pointer { to: Pointee::Number(scalar, _), .. })) => Some(scalar),
            _ => None,
        };
        let inputs = &self.args[..self.args.len() - usize::from(second.is_some())];
        let (mut firsts, mut seconds) = (Vec::new(), Vec::new());
        for lane in 0..self.width {
            let mut args: SmallVec<[_; 4]> =
                inputs.iter().map(|&arg| self.b.extract(arg, lane)).collect();
            let cell = second.map(|scalar| {
                let ty = if scalar.is_float() { self.scalar } else { scalar }.ir(1);
                (ty, self.temporary(ty.bytes().into(), ty.bytes()))
            });
            args.extend(cell.map(|(_, address)| address));
            firsts.push(self.b.inst(call, self.result.ir().lane(), &args));
            if let Some((ty, address)) = cell {
                seconds.push(self.b.load(ty, Access::plain(Space::Private), address));
            }
        }
        if let Some(scalar) = second {
            let value = self.vector(&seconds);
            let value = self.b.convert(Op::FConvert, scalar.elem(), value);
            let access = self.access(inputs.len(), self.b.ty(value).bytes());
            self.b.store(access, self.args[inputs.len()], value);
        }
        self.vector(&firsts)
    }
}
