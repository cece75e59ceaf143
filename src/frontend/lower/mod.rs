//! Lowers a kernel and all that it reaches, built-in bodies included, to IR.

mod expression;
mod function;
mod library;
mod place;
mod translated;

use super::link::{Item, Symbols};
use super::program::Kernel;
use super::tree::{Contents, FunctionId, Unit, VariableId};
use crate::base::error::Result;
use crate::builtins::LibraryFn;
use crate::ir::{FuncId, Global, GlobalId, Module, Space};
use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

/// The program's own variables, and where each is.
pub type Addresses = FxHashMap<Item<VariableId>, u64>;

pub fn lower(
    symbols: &Symbols,
    addresses: &Addresses,
    entry: Item<FunctionId>,
    kernel: &Kernel,
) -> Result<Module> {
    let (mut files, mut first_files) = (Vec::new(), Vec::new());
    for unit in &symbols.units {
        first_files.push(files.len() as u32);
        files.extend(unit.files.iter().map(|file| file.name.clone()));
    }
    let mut reach = Reach::new(symbols, addresses);
    let id = reach.function(Source::Program(entry));
    let may_contract =
        symbols.units[entry.unit].translated(entry.id).is_some_and(|it| it.allows_contraction);
    let mut functions = PrimaryMap::new();
    while let Some(&source) = reach.functions.get(FuncId::new(functions.len())) {
        let item = match source {
            Source::Program(item) => item,
            Source::Library(function) => {
                let (unit, id) = library::compiled(function)?;
                reach.units.push(unit);
                Item { unit: reach.units.len() - 1, id }
            }
        };
        let first_file = first_files.get(item.unit).copied();
        functions.push(match reach.units[item.unit].translated(item.id).zip(first_file) {
            Some((body, first)) => {
                translated::adopt(&mut reach, body, item.unit, first, may_contract)
            }
            None => function::lower(&mut reach, item, item == entry, first_file),
        });
    }
    reach.fill_pointers();
    let params = kernel.arguments.iter().map(|argument| (argument.name.clone(), argument.param));
    Ok(Module { functions, globals: reach.globals, kernel: id, params: params.collect(), files })
}

/// The variables that outlive a launch: those that kernels can change, and what they point to.
pub fn lasting_variables(
    symbols: &Symbols,
) -> (PrimaryMap<GlobalId, Global>, FxHashMap<Item<VariableId>, GlobalId>) {
    let addresses = Addresses::default();
    let mut reach = Reach::new(symbols, &addresses);
    for (item, _) in symbols.global_variables().filter(|(_, variable)| !variable.is_fixed()) {
        reach.variable(item);
    }
    reach.fill_pointers();
    (reach.globals, reach.known_globals)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Program(Item<FunctionId>),
    Library(LibraryFn),
}

/// Numbers the functions and variables of a module as they are first used.
struct Reach<'p> {
    symbols: &'p Symbols,
    addresses: &'p Addresses,
    /// The program's units, then those of built-in bodies.
    units: Vec<&'p Unit>,
    functions: PrimaryMap<FuncId, Source>,
    known_functions: FxHashMap<Source, FuncId>,
    globals: PrimaryMap<GlobalId, Global>,
    known_globals: FxHashMap<Item<VariableId>, GlobalId>,
    /// Pointers that are still to be entered in a global: its id, their offset and their target.
    unfilled: Vec<(GlobalId, u64, Item<VariableId>)>,
}

impl<'p> Reach<'p> {
    fn new(symbols: &'p Symbols, addresses: &'p Addresses) -> Self {
        Self {
            symbols,
            addresses,
            units: symbols.units.iter().map(|unit| &**unit).collect(),
            functions: PrimaryMap::new(),
            known_functions: FxHashMap::default(),
            globals: PrimaryMap::new(),
            known_globals: FxHashMap::default(),
            unfilled: Vec::new(),
        }
    }

    fn function(&mut self, source: Source) -> FuncId {
        *self.known_functions.entry(source).or_insert_with(|| self.functions.push(source))
    }

    fn variable(&mut self, declared: Item<VariableId>) -> GlobalId {
        let item = self.symbols.variable(declared);
        if let Some(&id) = self.known_globals.get(&item) {
            return id;
        }
        let unit = self.units[item.unit];
        let variable = &unit.variables[item.id];
        let space = if variable.is_fixed() { Space::Constant } else { variable.qualifiers.space() };
        let address = self.addresses.get(&item).copied();
        // Of what is already in memory, the contents are needed only to fold reads.
        let contents =
            variable.contents.as_ref().filter(|_| address.is_none() || variable.is_fixed());
        let shape = (space, unit.types.stride(variable.ty), variable.align);
        let id =
            self.global(&variable.name, shape, contents.cloned().unwrap_or_default(), item.unit);
        self.globals[id].address = address;
        self.known_globals.insert(item, id);
        id
    }

    /// A new global with this space, size and alignment, whose pointers name variables of `unit`.
    fn global(
        &mut self,
        name: &str,
        (space, size, align): (Space, u64, u32),
        contents: Contents,
        unit: usize,
    ) -> GlobalId {
        let global = Global {
            name: name.into(),
            space,
            size,
            align,
            init: contents.bytes,
            pointers: Vec::new(),
            address: None,
        };
        let global = self.globals.push(global);
        self.unfilled.extend(
            contents.pointers.iter().map(|(&offset, &id)| (global, offset, Item { unit, id })),
        );
        global
    }

    fn fill_pointers(&mut self) {
        while let Some((global, offset, target)) = self.unfilled.pop() {
            let target = self.variable(target);
            self.globals[global].pointers.push((offset, target));
        }
    }
}
