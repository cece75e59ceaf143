//! Calls of the program's functions and of built-in ones.

use super::{Checked, Checker, Failed, refuse};
use crate::builtins::{self, Scalar};
use crate::frontend::token::Location;
use crate::frontend::tree::{ExprId, ExprKind, FunctionId, OverloadId};
use crate::frontend::types::{Qualifiers, Ty};
use cranelift_entity::EntityList;
use smallvec::SmallVec;
use std::borrow::Cow;

#[derive(Clone, Copy)]
pub enum Callee<'s> {
    Function(FunctionId),
    /// Functions declared `overloadable`, which add to any built-in of their name.
    Overloaded(&'s [FunctionId]),
    Builtin,
}

impl<'a> Checker<'a> {
    pub fn call(
        &mut self,
        name: Cow<'a, str>,
        callee: Callee,
        args: &mut [ExprId],
        at: Location,
    ) -> Checked<ExprId> {
        for arg in args.iter_mut() {
            *arg = self.rvalue(*arg)?;
        }
        let candidates = match callee {
            // A program's own function hides only the built-ins whose arguments it takes as well.
            Callee::Function(function) => {
                return match (!self.takes(function, args)).then(|| self.resolve(name.clone(), args))
                {
                    Some(Ok(overload)) => self.call_builtin(&name, overload, args, at),
                    _ => self.call_function(function, args, at),
                };
            }
            Callee::Overloaded(candidates) => candidates,
            Callee::Builtin => &[],
        };
        let cost = |&function: &FunctionId| {
            let cost = self.cost(args, self.unit.functions[function].params.iter().copied())?;
            Some((cost, function))
        };
        let own = candidates.iter().filter_map(cost).min_by_key(|&(cost, _)| cost);
        match (own, self.resolve(name.clone(), args)) {
            (Some((cost, function)), Ok(overload))
                if self.cost(args, self.builtin_params(overload, args).into_iter())
                    >= Some(cost) =>
            {
                self.call_function(function, args, at)
            }
            (_, Ok(overload)) => self.call_builtin(&name, overload, args, at),
            (Some((_, function)), Err(_)) => self.call_function(function, args, at),
            (None, Err(message)) => refuse!(self, at, "{message}"),
        }
    }

    /// Whether the arguments convert to a function's parameters, none from a scalar to a vector.
    fn takes(&self, function: FunctionId, args: &[ExprId]) -> bool {
        let params = &self.unit.functions[function].params;
        let fits = |(&arg, &to): (&ExprId, &Ty)| {
            self[arg].ty.width() == to.width() && self.can_coerce(arg, to)
        };
        params.len() == args.len() && args.iter().zip(params).all(fits)
    }

    /// How far the arguments are from these parameters, if they convert at all.
    fn cost(&self, args: &[ExprId], params: impl ExactSizeIterator<Item = Ty>) -> Option<u32> {
        let target = |ty| self.unit.types.pointee(ty).map(|(target, _)| target);
        let cost = |(&arg, to): (&ExprId, Ty)| match (self[arg].ty, to) {
            (from, _) if from == to => Some(0),
            _ if !self.can_coerce(arg, to) => None,
            (from, Ty::Pointer(_)) if target(from) == target(to) => Some(1),
            (_, Ty::Pointer(_)) if target(to) != Some(Ty::Void) => Some(1 << 16),
            (Ty::Number(from, 1), Ty::INT) if from < Scalar::Int => Some(1 << 4),
            (Ty::Number(Scalar::Float, 1), Ty::Number(Scalar::Double, 1)) => Some(1 << 4),
            _ => Some(if to.width() == 1 { 1 << 8 } else { 1 << 12 }),
        };
        (params.len() == args.len()).then(|| args.iter().zip(params).map(cost).sum())?
    }

    fn call_function(&mut self, id: FunctionId, args: &[ExprId], at: Location) -> Checked<ExprId> {
        let function = &self.unit.functions[id];
        let (expected, result) = (function.params.len(), function.result);
        if args.len() != expected {
            refuse!(self, at, "'{}' takes {expected} arguments, not {}", function.name, args.len());
        }
        if result != Ty::Void {
            self.layout(result, at)?;
        }
        let mut list = EntityList::new();
        for (index, &arg) in args.iter().enumerate() {
            let arg = self.coerce(arg, self.unit.functions[id].params[index])?;
            list.push(arg, &mut self.unit.lists);
        }
        self.body.calls.push(id);
        self.value(ExprKind::Call(id, list), result, at)
    }

    fn resolve(&mut self, name: Cow<'a, str>, args: &[ExprId]) -> Result<OverloadId, String> {
        let key =
            (name, args.iter().map(|&arg| self.unit.types.for_builtins(self[arg].ty)).collect());
        if let Some(&overload) = self.resolved.get(&key) {
            return Ok(overload);
        }
        let overload = self.unit.overloads.push(builtins::resolve(&key.0, &key.1)?);
        self.resolved.insert(key, overload);
        Ok(overload)
    }

    fn builtin_params(&self, overload: OverloadId, args: &[ExprId]) -> SmallVec<[Ty; 4]> {
        let params = self.unit.overloads[overload].params.iter().zip(args);
        params.map(|(&param, &arg)| plain_type(param).unwrap_or(self[arg].ty)).collect()
    }

    fn call_builtin(
        &mut self,
        name: &str,
        overload: OverloadId,
        args: &[ExprId],
        at: Location,
    ) -> Checked<ExprId> {
        let result = match self.unit.overloads[overload].result {
            // It points to what the first argument does.
            builtins::Ty::Pointer(pointer) => {
                let (to, qualifiers) = self.unit.types.pointee(self[args[0]].ty).ok_or(Failed)?;
                self.unit.types.pointer(to, Qualifiers { space: Some(pointer.space), ..qualifiers })
            }
            other => plain_type(other).unwrap_or(Ty::Void),
        };
        // Programs spell floats by their bits in the initialisers of tables.
        if let [arg] = *args
            && let Some(bits) = self[arg].as_const()
            && name.starts_with("as_")
            && result.width() == self[arg].ty.width()
        {
            return Ok(self.constant(result, bits, at));
        }
        let mut list = EntityList::new();
        for (&arg, param) in args.iter().zip(self.builtin_params(overload, args)) {
            let arg = self.convert(arg, param)?;
            list.push(arg, &mut self.unit.lists);
        }
        self.value(ExprKind::Builtin(overload, list), result, at)
    }
}

/// A built-in's parameter or result type, unless it is taken from an argument.
fn plain_type(ty: builtins::Ty) -> Option<Ty> {
    match ty {
        builtins::Ty::Number(scalar, width) => Some(Ty::Number(scalar, width)),
        builtins::Ty::Sampler => Some(Ty::Sampler),
        builtins::Ty::Event => Some(Ty::Event),
        _ => None,
    }
}
