//! Finds the values that wait through many blocks for a use.
//!
//! The single-pass register allocator visits every live value at every block. Keeping these in
//! stack slots, where it would put them anyway, keeps its time linear.

use crate::ir::{Block, Exit, Function, Value};
use cranelift_entity::{EntitySet, SecondaryMap};

/// In blocks.
const FAR: usize = 64;

pub fn distant_values(func: &Function, order: &[Block]) -> EntitySet<Value> {
    let mut homes = SecondaryMap::<Value, Option<usize>>::new();
    let mut distant = EntitySet::new();
    if order.len() <= FAR {
        return distant;
    }
    for (rank, &block) in order.iter().enumerate() {
        let data = &func[block];
        data.params.iter().chain(&data.insts).for_each(|&value| homes[value] = Some(rank));
        let condition = match &data.exit {
            Exit::Branch(condition, _) => Some(condition),
            _ => None,
        };
        let operands = data.insts.iter().flat_map(|&inst| &func[inst].args);
        let passed = data.exit.edges().iter().flat_map(|edge| &edge.args);
        let used = operands.chain(passed).chain(condition).copied();
        distant.extend(used.filter(|&value| homes[value].is_some_and(|home| rank - home > FAR)));
    }
    distant
}
