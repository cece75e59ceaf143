//! Calls of the module's functions, and of the built-in ones by their names in OpenCL C.

use super::Translator;
use crate::builtins::{self, Mode, Pointee, Pointer, Scalar, Ty};
use crate::frontend::operations::conversion;
use crate::frontend::spirv::reader::Signature;
use crate::frontend::spirv::types::{Kind, Type, with_sign};
use crate::frontend::spirv::words::Instruction;
use crate::frontend::spirv::{Checked, Id};
use crate::frontend::tree::Callee;
use crate::frontend::types;
use crate::ir::{self, Args, IntCmp, Op, Space, Value};

/// SPIR-V's integers have no sign; the instruction says which overload is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
}

/// An argument or result of a built-in function.
#[derive(Clone, Copy)]
pub struct Typed {
    pub ty: Ty,
    pub value: Value,
}

impl Typed {
    /// The same pointer, as one to something else.
    pub fn pointing(self, to: Pointee) -> Checked<Self> {
        let Ty::Pointer(pointer) = self.ty else { refuse!("an operand is not a pointer") };
        Ok(Self { ty: Ty::Pointer(Pointer { to, ..pointer }), ..self })
    }

    pub fn width(self) -> u8 {
        if let Ty::Number(_, width) = self.ty { width } else { 1 }
    }
}

impl Translator<'_, '_> {
    pub(super) fn function_call(&mut self, inst: &Instruction, ty: Type) -> Checked<Value> {
        let callee = self.reader.signatures.get(&inst.word(0)?);
        let callee = callee.ok_or("what it calls is not a function")?.clone();
        require!(inst.rest(1).len() == callee.params.len(), "it has the wrong number of arguments");
        require!(ty.matches(callee.result), "its result is not of type %{}", ty.id);
        let mut args = Vec::new();
        for (&id, param) in inst.rest(1).iter().zip(&callee.params) {
            let arg = self.operand_of(id, param.ty)?;
            args.push((arg.value, arg.ty.space().unwrap_or(arg.home)));
        }
        Ok(self.call_function(&callee, &args))
    }

    /// Each argument comes with the space that it is copied from, if the callee takes a copy.
    pub(super) fn call_function(&mut self, callee: &Signature, args: &[(Value, Space)]) -> Value {
        let result = callee.result.is_aggregate().then(|| self.temporary(callee.result.layout));
        let mut values: Args = result.into_iter().collect();
        for (&arg, param) in args.iter().zip(&callee.params) {
            values.push(param.copied.map_or(arg.0, |ty| self.copy_of(arg, ty)));
        }
        self.body.calls.push(callee.function);
        let op = Op::Call(self.callees.push(Callee::Program(callee.function)));
        let value = self.b.inst(op, result.map_or(callee.result.ir(), |_| ir::Type::VOID), &values);
        result.unwrap_or(value)
    }

    pub(super) fn typed(&mut self, id: Id, sign: Sign) -> Checked<Typed> {
        let operand = self.operand(id)?;
        let signed = |scalar| with_sign(scalar, sign == Sign::Signed);
        let ty = match operand.ty.kind {
            Kind::Plain(types::Ty::Number(scalar, width)) => Ty::Number(signed(scalar), width),
            Kind::Plain(plain) => self.reader.unit.types.for_builtins(plain),
            Kind::Pointer(space, to) => {
                let to = match self.reader.ty(to)?.kind {
                    Kind::Plain(types::Ty::Number(scalar, width)) => {
                        Pointee::Number(signed(scalar), width)
                    }
                    _ => Pointee::Other,
                };
                Ty::Pointer(Pointer { to, space, is_const: false })
            }
            _ => Ty::Other,
        };
        Ok(Typed { ty, value: operand.value })
    }

    pub(super) fn all_typed(&mut self, ids: &[Id], sign: Sign) -> Checked<Vec<Typed>> {
        ids.iter().map(|&id| self.typed(id, sign)).collect()
    }

    pub(super) fn constant(&mut self, scalar: Scalar, value: i64) -> Typed {
        Typed { ty: Ty::Number(scalar, 1), value: self.b.int(scalar.ir(1), value) }
    }

    pub(super) fn call_with(&mut self, name: &str, ids: &[Id], sign: Sign) -> Checked<Typed> {
        let args = self.all_typed(ids, sign)?;
        self.call(name, &args)
    }

    /// Calls a built-in function as OpenCL C would, converting the arguments.
    pub(super) fn call(&mut self, name: &str, args: &[Typed]) -> Checked<Typed> {
        let types: Vec<_> = args.iter().map(|arg| arg.ty).collect();
        let overload = builtins::resolve(name, &types)?;
        let values = args.iter().zip(&overload.params).map(|(&arg, &ty)| self.convert(arg, ty));
        let values: Args = values.collect::<Checked<_>>()?;
        let mode = Mode::of_host(self.reader.unit.relaxed_math);
        let mut link = |function| self.callees.push(Callee::Library(function));
        let value = builtins::emit(&overload, &values, &mut self.b, mode, &mut link);
        Ok(Typed { ty: overload.result, value })
    }

    /// The conversion of a cast in OpenCL C.
    pub(super) fn convert(&mut self, from: Typed, to: Ty) -> Checked<Value> {
        if from.ty == to {
            return Ok(from.value);
        }
        let (Ty::Number(source, own_width), Ty::Number(target, width)) = (from.ty, to) else {
            refuse!("{} does not convert to {to}", from.ty);
        };
        require!(own_width == width || own_width == 1, "{} does not convert to {to}", from.ty);
        let value = if target == Scalar::Bool && source != Scalar::Bool {
            require!(!source.is_float(), "{} does not convert to {to}", from.ty);
            self.b.icmp_const(IntCmp::Ne, from.value, 0)
        } else {
            let [source, target] = [source, target].map(|it| types::Ty::Number(it, own_width));
            let steps = conversion(source, target).into_iter();
            steps.fold(from.value, |value, (op, elem)| self.b.convert(op, elem, value))
        };
        Ok(if own_width == width { value } else { self.b.splat(to.ir().lanes, value) })
    }

    /// A built-in's result as SPIR-V types it: a truth is a `bool`, and a size may be narrower.
    pub(super) fn result(&mut self, result: Typed, ty: Type) -> Checked<Value> {
        match ty.kind {
            Kind::Plain(types::Ty::Number(scalar, width)) => {
                self.convert(result, Ty::Number(scalar, width))
            }
            Kind::Plain(_) => Ok(result.value),
            _ => refuse!("its result is not of type %{}", ty.id),
        }
    }
}
