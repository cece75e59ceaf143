//! What a kernel's signature may hold, and its description for the runtime.

use super::{Checked, Checker, refuse};
use crate::frontend::program::{Kernel, KernelArgument};
use crate::frontend::token::{Location, Symbol};
use crate::frontend::types::{Declared, Ty};
use crate::ir::{Param, Space};

#[derive(Clone, Debug)]
pub struct Parameter<'a> {
    pub name: Option<(Symbol, &'a str)>,
    /// An array has become a pointer.
    pub declared: Declared,
    /// The keyword and name by which the source gives the type, or the one pointed to.
    pub written: Option<(&'static str, &'a str)>,
    pub at: Location,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct KernelAttributes {
    pub required_size: Option<[u64; 3]>,
    pub size_hint: Option<[u64; 3]>,
    pub type_hint: Option<Ty>,
}

impl KernelAttributes {
    pub fn inherit(&mut self, other: &Self) {
        self.required_size = self.required_size.or(other.required_size);
        self.size_hint = self.size_hint.or(other.size_hint);
        self.type_hint = self.type_hint.or(other.type_hint);
    }
}

impl Checker<'_> {
    pub fn kernel(
        &mut self,
        name: &str,
        params: &[Parameter],
        attributes: &KernelAttributes,
    ) -> Checked<Kernel> {
        let &KernelAttributes { required_size, size_hint, type_hint } = attributes;
        let hints = (required_size, size_hint, type_hint.map(|ty| self.spell(ty)));
        let arguments = params.iter().map(|param| self.argument(param)).collect::<Checked<_>>()?;
        Ok(Kernel::new(name.into(), hints, arguments, self.options.kernel_arg_info))
    }

    fn argument(&mut self, parameter: &Parameter) -> Checked<KernelArgument> {
        let &Parameter { name, declared, written, at } = parameter;
        let ty = declared.ty;
        let layout = self.layout(ty, at)?;
        let star = if ty.is_pointer() { "*" } else { "" };
        let type_name = match written {
            Some((keyword, name)) => format!("{keyword}{name}{star}"),
            None => self.unit.types.spell_bare(ty),
        };
        if self.unit.types.is_device_only(declared) {
            let reason = "bool, size_t, ptrdiff_t, intptr_t, uintptr_t or event_t";
            refuse!(
                self,
                at,
                "a kernel cannot take '{type_name}': no argument may be or hold a {reason}"
            );
        }
        let mut argument = KernelArgument {
            name: name.map_or("", |(_, text)| text).into(),
            type_name,
            param: Param::Value(ty.ir()),
            size: layout.size as usize,
            space: Space::Private,
            image: None,
            is_const: false,
            is_restrict: false,
            is_volatile: false,
        };
        if let Some((target, qualifiers)) = self.unit.types.pointee(ty) {
            if target.is_pointer() && self.dialect.version < 200 {
                refuse!(self, at, "a kernel cannot take a pointer to a pointer");
            }
            argument.space = qualifiers.space();
            argument.param = match argument.space {
                Space::Global | Space::Constant => Param::Buffer(argument.space),
                Space::Local => Param::Local,
                _ => refuse!(
                    self,
                    at,
                    "a kernel's pointer arguments must be global, constant or local"
                ),
            };
            argument.is_const = qualifiers.is_const || argument.space == Space::Constant;
            argument.is_volatile = qualifiers.is_volatile;
            argument.is_restrict = declared.qualifiers.is_restrict;
        }
        match ty {
            Ty::Record(_) => {
                let Ok(size) = layout.size.try_into() else {
                    refuse!(self, at, "the argument is too large");
                };
                argument.param = Param::Bytes { size, align: layout.align };
            }
            Ty::Sampler => argument.param = Param::Sampler,
            Ty::Image(kind, access) => {
                (argument.param, argument.space) = (Param::Image, Space::Global);
                argument.image = Some((kind.into(), access.into()));
            }
            _ => {}
        }
        Ok(argument)
    }
}
