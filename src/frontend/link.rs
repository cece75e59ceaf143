//! Joins units by name. Only what a kernel reaches must be defined, and must not recurse.

use super::diagnostic::Diagnostics;
use super::program::Program;
use super::token::Location;
use super::tree::{Body, Function, FunctionId, Linkage, Unit, Variable, VariableId};
use super::types::Ty;
use crate::ir::Space;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::hash_map::Entry;
use std::sync::Arc;

/// Something in one of a program's units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Item<Id> {
    pub unit: usize,
    pub id: Id,
}

/// Units, and the definition that each of their mere declarations stands for.
#[derive(Debug)]
pub struct Symbols {
    pub units: Vec<Arc<Unit>>,
    functions: FxHashMap<Item<FunctionId>, Item<FunctionId>>,
    variables: FxHashMap<Item<VariableId>, Item<VariableId>>,
}

/// Links an executable, or gives the text for the log. A library is just its list of units.
pub fn link(units: &[Arc<Unit>]) -> Result<Program, String> {
    let symbols = Symbols::new(units)?;
    let (mut kernels, mut entries) = (Vec::new(), Vec::new());
    let mut names = FxHashSet::default();
    for (index, unit) in units.iter().enumerate() {
        for (id, kernel) in unit.kernels.iter().filter(|(_, kernel)| names.insert(&kernel.name)) {
            let entry = Item { unit: index, id: *id };
            let (local_bytes, private_bytes) = symbols.measure(entry)?;
            kernels.push(super::Kernel { local_bytes, private_bytes, ..kernel.clone() });
            entries.push(entry);
        }
    }
    Ok(Program { symbols, kernels, entries })
}

/// Checks that units can form a library, which may leave names undefined but not define one twice.
pub fn check_library(units: &[Arc<Unit>]) -> Result<(), String> {
    Symbols::new(units).map(drop)
}

fn error(unit: &Unit, at: Location, message: String) -> String {
    let mut diagnostics = Diagnostics::of_files(&unit.files);
    diagnostics.error(at, message);
    diagnostics.into_log()
}

/// A function or a variable, as matching names sees it.
struct Declaration<'u, Id> {
    item: Item<Id>,
    name: &'u str,
    linkage: Linkage,
    is_defined: bool,
    at: Location,
}

/// Maps each declaration to its definition, if there is one.
fn match_names<'u, Id: Copy + Eq + std::hash::Hash>(
    units: &[Arc<Unit>],
    all: impl Iterator<Item = Declaration<'u, Id>>,
) -> Result<FxHashMap<Item<Id>, Item<Id>>, String> {
    let (mut exported, mut wanted) = (FxHashMap::<_, Declaration<Id>>::default(), Vec::new());
    for new in all.filter(|declaration| declaration.linkage != Linkage::Internal) {
        if !new.is_defined {
            wanted.push(new);
            continue;
        }
        match exported.entry(new.name) {
            Entry::Vacant(entry) => _ = entry.insert(new),
            Entry::Occupied(_) if new.linkage == Linkage::Weak => {}
            Entry::Occupied(mut entry) if entry.get().linkage == Linkage::Weak => {
                entry.insert(new);
            }
            Entry::Occupied(_) => {
                let message = format!("'{}' is defined in more than one unit", new.name);
                return Err(error(&units[new.item.unit], new.at, message));
            }
        }
    }
    Ok(wanted.iter().filter_map(|want| Some((want.item, exported.get(want.name)?.item))).collect())
}

impl Symbols {
    fn new(units: &[Arc<Unit>]) -> Result<Self, String> {
        // The names of a single unit have been matched by its parser.
        let several = if units.len() > 1 { units } else { &[] };
        let functions = several.iter().enumerate().flat_map(|(index, unit)| {
            unit.functions.iter().map(move |(id, function)| Declaration {
                item: Item { unit: index, id },
                name: &function.name,
                linkage: function.linkage,
                is_defined: function.body.is_some(),
                at: function.at,
            })
        });
        let variables = several.iter().enumerate().flat_map(|(index, unit)| {
            unit.variables.iter().map(move |(id, variable)| Declaration {
                item: Item { unit: index, id },
                name: &variable.name,
                linkage: variable.linkage,
                is_defined: variable.contents.is_some(),
                at: variable.at,
            })
        });
        let (functions, variables) =
            (match_names(units, functions)?, match_names(units, variables)?);
        Ok(Self { units: units.to_vec(), functions, variables })
    }

    pub fn function(&self, declared: Item<FunctionId>) -> Item<FunctionId> {
        self.functions.get(&declared).copied().unwrap_or(declared)
    }

    pub fn variable(&self, declared: Item<VariableId>) -> Item<VariableId> {
        self.variables.get(&declared).copied().unwrap_or(declared)
    }

    /// The definitions in the `global` address space.
    pub fn global_variables(&self) -> impl Iterator<Item = (Item<VariableId>, &Variable)> {
        let all = self.units.iter().enumerate().flat_map(|(index, unit)| {
            unit.variables.iter().map(move |(id, variable)| (Item { unit: index, id }, variable))
        });
        all.filter(|(_, it)| it.qualifiers.space() == Space::Global && it.contents.is_some())
    }

    /// The definition behind a declaration, which must take and give the same kinds of value.
    fn body(&self, declared: Item<FunctionId>) -> Result<(Item<FunctionId>, &Body), String> {
        let defined = self.function(declared);
        let [(unit, wanted), (home, found)] = [declared, defined]
            .map(|item| (&self.units[item.unit], &self.units[item.unit].functions[item.id]));
        let shape = |unit: &Unit, function: &Function| -> Vec<_> {
            let of = |&ty: &Ty| {
                let space = unit.types.pointee(ty).map(|(_, qualifiers)| qualifiers.space());
                (ty.ir(), ty.is_aggregate(), unit.types.stride(ty), space)
            };
            function.params.iter().chain([&function.result]).map(of).collect()
        };
        let fault = match &found.body {
            Some(body) if declared == defined || shape(unit, wanted) == shape(home, found) => {
                return Ok((defined, body));
            }
            Some(_) => "is defined with other types",
            None => "is called but never defined",
        };
        Err(error(unit, wanted.at, format!("'{}' {fault}", wanted.name)))
    }

    /// Walks all that a kernel reaches, and adds up its local and its private memory.
    fn measure(&self, kernel: Item<FunctionId>) -> Result<(u64, u64), String> {
        let mut is_running = FxHashMap::default();
        let mut stack: Vec<(Item<FunctionId>, std::slice::Iter<FunctionId>)> = Vec::new();
        let (mut variables, mut private_bytes) = (Vec::new(), 0u64);
        let mut next = Some(kernel);
        loop {
            if let Some(declared) = next {
                let (function, body) = self.body(declared)?;
                match *is_running.entry(function).or_insert(None) {
                    Some(true) => {
                        let unit = &self.units[function.unit];
                        let Function { name, at, .. } = &unit.functions[function.id];
                        return Err(error(
                            unit,
                            *at,
                            format!("'{name}' is recursive, which is not allowed"),
                        ));
                    }
                    Some(false) => {}
                    None => {
                        is_running.insert(function, Some(true));
                        stack.push((function, body.calls.iter()));
                        variables.extend(
                            body.variables.iter().map(|&id| Item { unit: function.unit, id }),
                        );
                        let in_memory = body.locals.values().filter(|local| local.in_memory);
                        private_bytes = in_memory.fold(private_bytes, |sum, local| {
                            sum.saturating_add(local.layout.size)
                        });
                    }
                }
            }
            let Some((caller, calls)) = stack.last_mut() else { break };
            next = calls.next().map(|&id| Item { unit: caller.unit, id });
            if next.is_none() {
                is_running.insert(*caller, Some(false));
                stack.pop();
            }
        }
        Ok((self.local_bytes(variables)?, private_bytes))
    }

    /// Checks that these variables and those that they point to exist, and lays out the local ones.
    fn local_bytes(&self, mut pending: Vec<Item<VariableId>>) -> Result<u64, String> {
        let (mut seen, mut local) = (FxHashSet::default(), Vec::new());
        while let Some(declared) = pending.pop() {
            let item = self.variable(declared);
            let unit = &self.units[item.unit];
            let variable = &unit.variables[item.id];
            let Some(contents) = &variable.contents else {
                return Err(error(
                    unit,
                    variable.at,
                    format!("'{}' is used but never defined", variable.name),
                ));
            };
            if seen.insert(item) {
                pending.extend(contents.pointers.values().map(|&id| Item { unit: item.unit, id }));
                if variable.qualifiers.space() == Space::Local {
                    local.push((variable.align, unit.types.stride(variable.ty)));
                }
            }
        }
        local.sort_unstable();
        let place =
            |end: u64, &(align, size): &(u32, u64)| end.next_multiple_of(align.into()) + size;
        Ok(local.iter().rev().fold(0, |end, variable| place(end, variable).min(1 << 62)))
    }
}
