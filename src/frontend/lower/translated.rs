//! Enters a body that is already IR into a kernel's module.

use super::{Reach, Source};
use crate::builtins::Mode;
use crate::frontend::link::Item;
use crate::frontend::tree::{Callee, Translated, VariableId};
use crate::ir::{Function, Op};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

/// Gives its functions, variables and files their numbers in the module.
pub fn adopt(
    reach: &mut Reach,
    body: &Translated,
    unit: usize,
    first_file: u32,
    may_contract: bool,
) -> Function {
    let mut func = body.function.clone();
    let mut addresses = FxHashMap::default();
    for (value, inst) in &body.function.values {
        func[value].pos.file += first_file;
        match inst.op {
            Op::Call(callee) => {
                let source = match body.callees[callee] {
                    Callee::Program(id) => {
                        Source::Program(reach.symbols.function(Item { unit, id }))
                    }
                    Callee::Library(function) => Source::Library(function),
                };
                func[value].op = Op::Call(reach.function(source));
            }
            Op::GlobalAddr(own) => {
                let global = reach.variable(Item { unit, id: VariableId::new(own.index()) });
                addresses.insert(value, func.floating(Op::GlobalAddr(global), inst.ty));
            }
            _ => {}
        }
    }
    if may_contract && Mode::of_host(false).fma {
        for contraction in &body.contractions {
            let sum = &mut func[contraction.sum];
            (sum.op, sum.args) = (Op::Fma, contraction.operands[..].into());
        }
    }
    for block in body.function.blocks.keys() {
        func.map_uses(block, |value| addresses.get(&value).copied().unwrap_or(value));
    }
    func
}
