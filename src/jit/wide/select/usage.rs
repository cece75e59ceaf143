//! What selection must know of a value's users before it folds the value into one.

use crate::ir::{Block, Function, Op, Value};
use cranelift_entity::{SecondaryMap, packed_option::PackedOption};

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub home: PackedOption<Block>,
    /// How many instructions with an effect come before it in its block.
    pub epoch: u32,
    pub uses: u32,
    /// How many of the uses are `Extract`.
    pub extracts: u32,
}

pub fn measure(func: &Function, blocks: &[Block]) -> SecondaryMap<Value, Usage> {
    let mut usage = SecondaryMap::<Value, Usage>::with_capacity(func.values.len());
    for &block in blocks {
        let mut epoch = 0;
        for &value in func[block].params.iter().chain(&func[block].insts) {
            (usage[value].home, usage[value].epoch) = (block.into(), epoch);
            epoch += u32::from(func[value].op.has_effect());
            if let Op::Extract(_) = func[value].op {
                usage[func[value].args[0]].extracts += 1;
            }
        }
        func.uses(block).for_each(|value| usage[value].uses += 1);
    }
    usage
}

/// Removes the casts between integer and float vectors, which share their registers. From here on
/// only the size of a vector operand's lanes can be relied on, not their kind.
pub fn skip_bitcasts(func: &mut Function, blocks: &[Block]) {
    let mut sources = SecondaryMap::<Value, PackedOption<Value>>::new();
    for &block in blocks {
        let mut insts = std::mem::take(&mut func[block].insts);
        insts.retain(|&value| {
            let inst = &func[value];
            let skip = inst.op == Op::Bitcast
                && inst.ty.is_vector()
                && inst.ty.lanes == func[inst.args[0]].ty.lanes;
            if skip {
                sources[value] = sources[inst.args[0]].expand().unwrap_or(inst.args[0]).into();
            }
            !skip
        });
        func[block].insts = insts;
        func.map_uses(block, |value| sources[value].expand().unwrap_or(value));
    }
}
