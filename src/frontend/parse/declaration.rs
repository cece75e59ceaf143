//! Declarations of types and variables, at file scope and in blocks.

use super::Parser;
use super::declarator::Declarator;
use super::names::{Keyword, Meaning};
use super::specifiers::{Specifiers, Storage};
use crate::frontend::check::{Checked, Dialect, KernelAttributes, refuse};
use crate::frontend::token::{Location, Punct, Symbol};
use crate::frontend::tree::{Contents, FunctionId, Initializer, Linkage, LocalId};
use crate::frontend::tree::{Stmt, Variable, VariableId};
use crate::frontend::types::{Declared, Layout, Qualifiers, Ty, space_name};
use crate::ir::Space;
use rustc_hash::{FxHashMap, FxHashSet};

/// Functions and variables that keep their identity from one declaration to the next.
#[derive(Default)]
pub struct Linked {
    pub variables: FxHashMap<Symbol, VariableId>,
    pub functions: FxHashMap<Symbol, FunctionId>,
    pub overloads: FxHashMap<Symbol, Vec<FunctionId>>,
    pub initialised: FxHashSet<VariableId>,
    /// The functions that were declared as kernels.
    pub kernels: FxHashMap<FunctionId, KernelAttributes>,
}

impl Parser<'_> {
    pub(super) fn declaration(&mut self) -> Checked<()> {
        if self.keyword() == Some(Keyword::StaticAssert) {
            return self.static_assertion();
        }
        self.skip_lone_attributes()?;
        if self.eat(Punct::Semicolon) {
            return Ok(());
        }
        let specifiers = self.specifiers()?;
        if specifiers.is_inferred && self.function.is_some() {
            return self.inferred_variable(&specifiers);
        }
        let mut is_first = true;
        while !(is_first && self.is(Punct::Semicolon)) {
            let declarator = self.declarator(&specifiers)?;
            let Some(name) = declarator.name else { return self.expected("a name") };
            if declarator.params.is_some() {
                let function = self.declare_function(name, &specifiers, &declarator)?;
                if is_first && self.is(Punct::LBrace) {
                    return self.define_function(function, name, declarator);
                }
            } else if specifiers.is_kernel {
                refuse!(self.check, declarator.at, "only a function can be a kernel");
            } else if specifiers.storage == Storage::Typedef {
                self.define_type(name, &declarator)?;
            } else {
                self.declare_variable(name, &specifiers, &declarator)?;
            }
            if !self.eat(Punct::Comma) {
                break;
            }
            is_first = false;
        }
        self.expect(Punct::Semicolon)
    }

    pub(super) fn static_assertion(&mut self) -> Checked<()> {
        let at = self.advance().at;
        self.expect(Punct::LParen)?;
        let value = self.integer()?;
        let message = if self.eat(Punct::Comma) { self.string_bytes()? } else { Vec::new() };
        self.expect(Punct::RParen)?;
        if value == 0 {
            refuse!(
                self.check,
                at,
                "static assertion failed: {}",
                String::from_utf8_lossy(&message)
            );
        }
        self.expect(Punct::Semicolon)
    }

    /// Binds a name that the current scope may only have with the same meaning.
    pub(super) fn define(&mut self, name: Symbol, meaning: Meaning, at: Location) -> Checked<()> {
        match (self.names.ordinary.get_here(name), meaning) {
            (None | Some(Meaning::Faulty), _) => self.names.ordinary.bind(name, meaning),
            (Some(Meaning::Type(old)), Meaning::Type(new)) if old.ty == new.ty => {}
            (Some(Meaning::Variable(old)), Meaning::Variable(new)) if old == new => {}
            (Some(Meaning::Function(old)), Meaning::Function(new)) if old == new => {}
            (Some(Meaning::Overloaded), Meaning::Overloaded) => {}
            _ => refuse!(self.check, at, "'{}' is already defined", self.text(name)),
        }
        Ok(())
    }

    fn define_type(&mut self, name: Symbol, declarator: &Declarator) -> Checked<()> {
        let align = declarator.attributes.align.or(declarator.declared.align);
        self.define(name, Meaning::Type(Declared { align, ..declarator.declared }), declarator.at)
    }

    fn declare_variable(
        &mut self,
        name: Symbol,
        specifiers: &Specifiers,
        declarator: &Declarator,
    ) -> Checked<()> {
        let Declarator { declared, at, .. } = *declarator;
        let is_automatic = self.function.is_some() && specifiers.storage == Storage::Plain;
        if let Ty::Image(..) = declared.ty {
            refuse!(self.check, at, "only a parameter can be an image");
        }
        let in_kernel = self.function.as_ref().is_some_and(|function| function.is_kernel);
        let Dialect { global_variables, global_constants, .. } = self.check.dialect;
        let may_be_global = global_variables || global_constants && declared.qualifiers.is_const;
        let space = match declared.qualifiers.space {
            None | Some(Space::Private) if is_automatic => return self.private(name, declarator),
            Some(Space::Constant) => Space::Constant,
            Some(Space::Local) if in_kernel && specifiers.storage != Storage::Extern => {
                Space::Local
            }
            Some(Space::Local) => {
                refuse!(self.check, at, "only a kernel can declare a local variable")
            }
            None if declared.ty == Ty::Sampler => Space::Constant,
            None | Some(Space::Global) if may_be_global && !is_automatic => Space::Global,
            None | Some(Space::Global) if declared.qualifiers.is_const && !is_automatic => {
                let name = self.text(name);
                self.check
                    .diagnostics
                    .warning(at, format!("'{name}' is put in the constant address space"));
                Space::Constant
            }
            Some(space) if is_automatic => {
                refuse!(
                    self.check,
                    at,
                    "a function cannot declare a {} variable",
                    space_name(space)
                );
            }
            _ => refuse!(
                self.check,
                at,
                "a static or program-scope variable must be in the constant address space"
            ),
        };
        self.shared(name, specifiers.storage, space, declarator)
    }

    /// The alignment of an object whose length may still be unknown.
    fn object_alignment(&self, declarator: &Declarator) -> u32 {
        let types = &self.check.unit.types;
        let natural =
            types.layout(types.innermost(declarator.declared.ty)).map(|layout| layout.align);
        [natural, declarator.declared.align, declarator.attributes.align]
            .into_iter()
            .flatten()
            .fold(1, u32::max)
    }

    fn private(&mut self, name: Symbol, declarator: &Declarator) -> Checked<()> {
        let Declarator { declared: Declared { mut ty, qualifiers, .. }, at, .. } = *declarator;
        let align = self.object_alignment(declarator);
        let id = self.check.add_local(ty, qualifiers, Layout { size: 0, align });
        self.define(name, Meaning::Local(id), at)?;
        if self.eat(Punct::Assign) {
            let initializer = self.initializer(&mut ty)?;
            self.start_variable(id, initializer);
        }
        let size = self.check.layout(ty, at)?.size;
        let local = &mut self.check.body.locals[id];
        (local.ty, local.layout.size) = (ty, size);
        Ok(())
    }

    /// What follows `__auto_type`.
    fn inferred_variable(&mut self, specifiers: &Specifiers) -> Checked<()> {
        let (name, qualifiers) = (self.identifier()?, specifiers.base.qualifiers);
        if specifiers.storage != Storage::Plain || qualifiers.space() != Space::Private {
            refuse!(self.check, name.at, "__auto_type declares a private variable with a value");
        }
        self.expect(Punct::Assign)?;
        let value = self.assignment()?;
        let value = self.check.rvalue(value)?;
        let ty = self.check[value].ty;
        let layout = self.check.layout(ty, name.at)?;
        let id = self.check.add_local(ty, qualifiers, layout);
        self.define(name.text, Meaning::Local(id), name.at)?;
        self.start_variable(id, vec![(0, value)]);
        self.expect(Punct::Semicolon)
    }

    fn start_variable(&mut self, id: LocalId, initializer: Initializer) {
        let local = &mut self.check.body.locals[id];
        let is_fixed = local.qualifiers.is_const && !local.qualifiers.is_volatile;
        if let (&[(_, value)], true) = (&*initializer, is_fixed && !local.ty.is_aggregate()) {
            local.known = self.check.unit[value].as_const();
        }
        local.initializer = initializer;
        self.emit(Stmt::Initialize(id));
    }

    /// A variable that work-items share.
    fn shared(
        &mut self,
        name: Symbol,
        storage: Storage,
        space: Space,
        declarator: &Declarator,
    ) -> Checked<()> {
        let (at, text) = (declarator.at, self.text(name));
        let id = self.identify_variable(name, storage, space, declarator)?;
        let mut ty = self.check.unit.variables[id].ty;
        let contents = if self.eat(Punct::Assign) {
            if space == Space::Local {
                refuse!(self.check, at, "a local variable cannot have an initialiser");
            }
            // The zeros of a fixed variable may have been read by now.
            let variable = &self.check.unit.variables[id];
            if !self.linked.initialised.insert(id)
                || variable.is_fixed() && variable.contents.is_some()
            {
                refuse!(self.check, at, "'{text}' is already defined");
            }
            self.static_initializer(&mut ty)?
        } else if storage == Storage::Extern || self.check.unit.variables[id].contents.is_some() {
            return Ok(());
        } else if space == Space::Constant {
            refuse!(self.check, at, "the constant variable '{text}' needs an initialiser");
        } else {
            Contents::default()
        };
        if space != Space::Local {
            self.limit_static(ty, at)?;
        }
        self.check.layout(ty, at)?;
        let variable = &mut self.check.unit.variables[id];
        (variable.ty, variable.contents) = (ty, Some(contents));
        Ok(())
    }

    /// Binds a new variable, or the one that an earlier declaration made.
    fn identify_variable(
        &mut self,
        name: Symbol,
        storage: Storage,
        space: Space,
        declarator: &Declarator,
    ) -> Checked<VariableId> {
        let Declarator { declared: Declared { ty, qualifiers, .. }, at, .. } = *declarator;
        let is_linked = self.function.is_none() || storage == Storage::Extern;
        let align = self.object_alignment(declarator);
        let id = match self.linked.variables.get(&name).filter(|_| is_linked) {
            Some(&id) => {
                let unit = &mut self.check.unit;
                let earlier = &mut unit.variables[id];
                match unit.types.as_array(earlier.ty).zip(unit.types.as_array(ty)) {
                    _ if earlier.qualifiers.space() != space => {
                        let name = self.text(name);
                        refuse!(self.check, at, "'{name}' was declared in another address space");
                    }
                    _ if earlier.ty == ty => {}
                    Some((old, new)) if old.element == new.element && new.length.is_none() => {}
                    Some((old, new)) if old.element == new.element && old.length.is_none() => {
                        earlier.ty = ty;
                    }
                    _ => refuse!(
                        self.check,
                        at,
                        "'{}' was declared with another type",
                        self.text(name)
                    ),
                }
                earlier.align = earlier.align.max(align);
                id
            }
            None => {
                let linkage = match storage {
                    _ if !is_linked || storage == Storage::Static => Linkage::Internal,
                    // Headers define samplers, and several units include them.
                    _ if ty == Ty::Sampler || declarator.attributes.weak => Linkage::Weak,
                    _ => Linkage::External,
                };
                let qualifiers = Qualifiers { space: Some(space), ..qualifiers };
                let text = self.text(name).into();
                let variable =
                    Variable { name: text, linkage, ty, qualifiers, align, contents: None, at };
                self.check.unit.variables.push(variable)
            }
        };
        if is_linked {
            self.linked.variables.insert(name, id);
        }
        self.define(name, Meaning::Variable(id), at)?;
        Ok(id)
    }
}
