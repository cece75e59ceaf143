//! Replaces short branches with selections. Once work-items are lanes, both sides of a branch
//! usually run anyway, and its masks cost more than a few instructions.

use super::edit::cost;
use crate::ir::cfg::Cfg;
use crate::ir::{Args, Block, Builder, Edge, Exit, Function, Op, Value};
use cranelift_entity::SecondaryMap;

/// The most that one side of a branch may cost, and the most instructions that it may have.
const ARM_COST: u32 = 12;
const ARM_LENGTH: usize = 32;

struct Converter<'f> {
    func: &'f mut Function,
    entries: SecondaryMap<Block, usize>,
}

/// Returns whether anything changed.
pub fn convert_branches(func: &mut Function) -> bool {
    let cfg = Cfg::new(func);
    let mut converter = Converter { func, entries: SecondaryMap::new() };
    for &block in &cfg.order {
        converter.entries[block] = cfg.preds[block].len();
    }
    let mut changed = false;
    for &block in cfg.order.iter().rev() {
        while let Exit::Branch(on, edges) = converter.func[block].exit.clone()
            && (converter.merge_arms(block, on, &edges) || converter.merge_tests(block, on, &edges))
        {
            changed = true;
        }
    }
    changed
}

impl Converter<'_> {
    /// The exit of the block that only `edge` leads to, if that block is cheap and safe to run.
    fn arm(&self, edge: &Edge) -> Option<&Exit> {
        let data = &self.func[edge.to];
        let own =
            self.entries[edge.to] == 1 && data.params.is_empty() && data.insts.len() <= ARM_LENGTH;
        let cheap =
            || data.insts.iter().map(|&inst| cost(self.func, inst)).sum::<u32>() <= ARM_COST;
        (own && data.insts.iter().all(|&inst| self.func[inst].op.is_pure()) && cheap())
            .then_some(&data.exit)
    }

    /// Moves the instructions of `from` to the end of `block`, and returns its exit.
    fn absorb(&mut self, block: Block, from: Block) -> Exit {
        let insts = std::mem::take(&mut self.func[from].insts);
        self.func[block].insts.extend(insts);
        std::mem::replace(&mut self.func[from].exit, Exit::Return(None))
    }

    fn builder(&mut self, block: Block, on: Value) -> Builder<'_> {
        Builder { pos: self.func[on].pos, func: self.func, block }
    }

    /// One edge that does what `yes` does if `on` holds, and what `no` does otherwise.
    fn either(&mut self, block: Block, on: Value, yes: &Edge, no: &Edge) -> Edge {
        self.entries[yes.to] -= 1;
        let mut builder = self.builder(block, on);
        let choose = |(&a, &b): (&Value, &Value)| if a == b { a } else { builder.select(on, a, b) };
        Edge { to: yes.to, args: yes.args.iter().zip(&no.args).map(choose).collect() }
    }

    /// `if (on) { ... } else { ... }`, where either side may be missing.
    fn merge_arms(&mut self, block: Block, on: Value, edges: &[Edge; 2]) -> bool {
        let [yes, no] = edges.each_ref().map(|edge| match self.arm(edge) {
            Some(Exit::Jump(next)) => (Some(edge.to), next.clone()),
            _ => (None, edge.clone()),
        });
        if yes.1.to != no.1.to {
            return false;
        }
        for arm in yes.0.into_iter().chain(no.0) {
            self.absorb(block, arm);
        }
        let join = yes.1.to;
        // Taking in a short join lets this block be an arm in its turn.
        if self.entries[join] == 2 && self.func[join].insts.len() <= ARM_LENGTH {
            for (place, param) in
                std::mem::take(&mut self.func[join].params).into_iter().enumerate()
            {
                let args = Args::from_slice(&[on, yes.1.args[place], no.1.args[place]]);
                (self.func[param].op, self.func[param].args) = (Op::Select, args);
                self.func[block].insts.push(param);
            }
            self.func[block].exit = self.absorb(block, join);
        } else {
            self.func[block].exit = Exit::Jump(self.either(block, on, &yes.1, &no.1));
        }
        true
    }

    /// `on && next` and `on || next`: a second test, of which one outcome leads where the first's
    /// other outcome does.
    fn merge_tests(&mut self, block: Block, on: Value, edges: &[Edge; 2]) -> bool {
        for side in 0..2 {
            let Some(Exit::Branch(next, further)) = self.arm(&edges[side]).cloned() else {
                continue;
            };
            let skip = &edges[1 - side];
            let Some(shared) = further.iter().position(|edge| edge.to == skip.to) else { continue };
            self.absorb(block, edges[side].to);
            let mut builder = self.builder(block, on);
            let next = if shared == side { builder.not(next) } else { next };
            let both = builder.binary(if side == 0 { Op::And } else { Op::Or }, on, next);
            let onward = further[1 - shared].clone();
            self.func[block].exit = match side {
                0 => Exit::Branch(both, [onward, self.either(block, on, &further[shared], skip)]),
                _ => Exit::Branch(both, [self.either(block, on, skip, &further[shared]), onward]),
            };
            return true;
        }
        false
    }
}
