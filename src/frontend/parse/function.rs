//! Declarations and definitions of functions.

use super::Parser;
use super::declarator::Declarator;
use super::jump::Flow;
use super::names::Meaning;
use super::specifiers::{Specifiers, Storage};
use crate::builtins::Scalar;
use crate::frontend::check::{Checked, Parameter, refuse};
use crate::frontend::token::Symbol;
use crate::frontend::tree::{Body, Function, FunctionId, Linkage};
use crate::frontend::types::Ty;

/// The function whose body is being read.
pub struct Context<'a> {
    pub name: &'a str,
    pub result: Ty,
    pub is_kernel: bool,
}

impl<'a> Parser<'a> {
    pub(super) fn declare_function(
        &mut self,
        name: Symbol,
        specifiers: &Specifiers,
        declarator: &Declarator,
    ) -> Checked<FunctionId> {
        let (text, result, at) = (self.text(name), declarator.declared.ty, declarator.at);
        let fault = match result {
            _ if specifiers.storage == Storage::Typedef => {
                Some("a function type cannot have a name")
            }
            Ty::Array(_) | Ty::Image(..) => Some("a function cannot return an array or an image"),
            _ if !specifiers.is_kernel => None,
            _ if specifiers.storage == Storage::Static => Some("a kernel cannot be static"),
            Ty::Void => None,
            _ => Some("a kernel must return void"),
        };
        if let Some(fault) = fault {
            refuse!(self.check, at, "{fault}");
        }
        let params: Vec<_> =
            declarator.params.iter().flatten().map(|param| param.declared.ty).collect();
        let linkage = match specifiers.storage {
            Storage::Static => Linkage::Internal,
            _ if specifiers.is_inline || declarator.attributes.weak => Linkage::Weak,
            _ => Linkage::External,
        };
        let mut new = Function { name: text.into(), linkage, params, result, body: None, at };
        let functions = &mut self.check.unit.functions;
        let is_overloaded =
            declarator.attributes.overloadable || self.linked.overloads.contains_key(&name);
        let earlier = if is_overloaded {
            let types: Vec<_> =
                new.params.iter().map(|&ty| self.check.unit.types.spell(ty)).collect();
            new.name = format!("{text}({})", types.join(", "));
            let overloads = self.linked.overloads.entry(name).or_default();
            let same = overloads.iter().copied().find(|&id| functions[id].params == new.params);
            overloads.extend(same.is_none().then(|| functions.next_key()));
            same
        } else {
            let id = *self.linked.functions.entry(name).or_insert(functions.next_key());
            functions.is_valid(id).then_some(id)
        };
        let id = match earlier {
            None => functions.push(new),
            Some(id) if functions[id].params != new.params || functions[id].result != result => {
                let earlier = functions[id].at;
                self.check.diagnostics.error(at, format!("'{text}' was declared with other types"));
                self.check.diagnostics.note(earlier, "the earlier declaration is here");
                return Err(crate::frontend::check::Failed);
            }
            Some(id) => {
                if functions[id].linkage == Linkage::External {
                    functions[id].linkage = linkage;
                }
                id
            }
        };
        if specifiers.is_kernel {
            self.linked.kernels.entry(id).or_default();
        }
        if let Some((known, given)) =
            self.linked.kernels.get_mut(&id).zip(declarator.attributes.kernel.as_ref())
        {
            known.inherit(given);
        }
        self.define(
            name,
            if is_overloaded { Meaning::Overloaded } else { Meaning::Function(id) },
            at,
        )?;
        Ok(id)
    }

    pub(super) fn define_function(
        &mut self,
        id: FunctionId,
        name: Symbol,
        declarator: Declarator<'a>,
    ) -> Checked<()> {
        let (name, result, at) = (self.text(name), declarator.declared.ty, declarator.at);
        if self.function.is_some() {
            refuse!(self.check, at, "a function cannot be defined inside another");
        }
        if self.check.unit.functions[id].body.is_some() {
            refuse!(self.check, at, "'{name}' is already defined");
        }
        if result != Ty::Void {
            self.check.layout(result, at)?;
        }
        let params = declarator.params.unwrap_or_default();
        let attributes = self.linked.kernels.get(&id);
        if let Some(attributes) = attributes {
            let is_half = |param: &&Parameter| param.declared.ty == Ty::Number(Scalar::Half, 1);
            if let Some(param) = params.iter().find(is_half).filter(|_| !self.half_is_enabled) {
                let pragma = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable";
                refuse!(self.check, param.at, "a kernel takes a 'half' only after {pragma}");
            }
            let kernel = self.check.kernel(name, &params, attributes)?;
            self.check.unit.kernels.push((id, kernel));
        }
        self.function = Some(Context { name, result, is_kernel: attributes.is_some() });
        (self.check.body, self.check.tallest, self.flow) = (Body::default(), 0, Flow::default());
        let parsed = self.scoped(|this| this.body(&params));
        self.function = None;
        let function = &mut self.check.unit.functions[id];
        (function.body, function.at) = (Some(Box::new(std::mem::take(&mut self.check.body))), at);
        parsed
    }

    fn body(&mut self, params: &[Parameter]) -> Checked<()> {
        for &Parameter { name, declared, at, .. } in params {
            let layout = self.check.layout(declared.ty, at)?;
            let id = self.check.add_local(declared.ty, declared.qualifiers, layout);
            if let Some((name, _)) = name {
                self.define(name, Meaning::Local(id), at)?;
            }
        }
        self.block()?;
        self.check_gotos();
        Ok(())
    }
}
