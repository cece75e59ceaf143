//! Places the blocks, cold ones last, and joins them with the shortest jumps that reach.

use super::emit::Text;
use super::machine::{Condition, Flow, Program};
use crate::jit::MachineCode;
use smallvec::SmallVec;
use std::ops::Range;

const LOOP_ALIGNMENT: usize = 64;
const TRAP: u8 = 0xcc;

/// Instructions that do nothing, of each length from 1.
const NOPS: [&[u8]; 8] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0x00],
    &[0x0f, 0x1f, 0x40, 0x00],
    &[0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
    &[0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
];

/// In bytes: one comparison.
const LONGEST_TEST: usize = 8;

struct Jump {
    condition: Option<Condition>,
    to: usize,
    long: bool,
}

impl Jump {
    fn size(&self) -> usize {
        if self.long { 5 + usize::from(self.condition.is_some()) } else { 2 }
    }

    fn write(&self, target: usize, out: &mut Vec<u8>) {
        let distance = (target as i32 - (out.len() + self.size()) as i32).to_le_bytes();
        match (self.condition, self.long) {
            (None, false) => out.push(0xeb),
            (None, true) => out.push(0xe9),
            (Some(Condition(number)), false) => out.push(0x70 + number),
            (Some(Condition(number)), true) => out.extend([0x0f, 0x80 + number]),
        }
        out.extend(&distance[..if self.long { 4 } else { 1 }]);
    }
}

struct Placed {
    block: usize,
    aligned: bool,
    /// The bytes of a loop's test, which follow the body in place of a jump to that test.
    test: Range<usize>,
    jumps: SmallVec<[Jump; 2]>,
}

pub fn link(program: &Program, text: Text) -> MachineCode {
    let mut placed = place(program, &text);
    let starts = settle(&mut placed, &text);
    let mut code = MachineCode { frame_size: text.frame_size, ..MachineCode::default() };
    let mut references = Vec::with_capacity(text.pool_references.len());
    for Placed { block, test, jumps, .. } in &placed {
        let (body, start) = (&text.bodies[*block], starts[*block]);
        while code.bytes.len() < start {
            code.bytes.extend(NOPS[(start - code.bytes.len()).min(NOPS.len()) - 1]);
        }
        code.bytes.extend(&text.bytes[body.bytes.clone()]);
        code.bytes.extend(&text.bytes[test.clone()]);
        jumps.iter().for_each(|jump| jump.write(starts[jump.to], &mut code.bytes));
        let moved = |offset: usize| offset - body.bytes.start + start;
        let positions = text.positions[body.positions.clone()].iter();
        code.positions.extend(positions.map(|&(offset, pos)| (moved(offset) as u32, pos)));
        for (at, offset) in &text.pool_references[body.pool_references.clone()] {
            references.push((moved(at.displacement), moved(at.end), offset));
        }
    }
    code.text_size = code.bytes.len();
    let pool = code.text_size.next_multiple_of(64);
    code.bytes.resize(pool, TRAP);
    code.bytes.extend(&program.pool);
    for (displacement, end, offset) in references {
        let distance = (pool - end) as i32 + offset;
        code.bytes[displacement..][..4].copy_from_slice(&distance.to_le_bytes());
    }
    code
}

/// Where a jump to each block should go: past the empty blocks that jump on.
fn destinations(program: &Program, text: &Text) -> Vec<usize> {
    let mut next: Vec<usize> = (0..program.blocks.len()).collect();
    let end = |next: &[usize], mut block: usize| {
        while next[block] != block {
            block = next[block];
        }
        block
    };
    for block in (1..next.len()).rev() {
        if text.bodies[block].bytes.is_empty() && program.flow(block) == Flow::Jump {
            next[block] = end(&next, program.blocks[block].succs[0].index());
        }
    }
    for block in 0..next.len() {
        next[block] = end(&next, block);
    }
    next
}

/// Whether the block only decides if an inner loop goes on.
fn is_loop_test(program: &Program, text: &Text, block: usize) -> bool {
    let body = &text.bodies[block];
    program.blocks[block].heads_inner_loop
        && matches!(program.flow(block), Flow::Branch(_))
        && body.bytes.len() <= LONGEST_TEST
        && body.pool_references.is_empty()
}

fn place(program: &Program, text: &Text) -> Vec<Placed> {
    let destinations = destinations(program, text);
    let mut order: Vec<_> = (0..destinations.len()).filter(|&at| destinations[at] == at).collect();
    order.sort_by_key(|&block| program.blocks[block].cold);
    let place_one = |(rank, &block): (usize, &usize)| {
        let data = &program.blocks[block];
        let successor =
            |of: usize, index: usize| destinations[program.blocks[of].succs[index].index()];
        let test = (program.flow(block) == Flow::Jump)
            .then(|| successor(block, 0))
            .filter(|&to| to < block && is_loop_test(program, text, to));
        let exit = test.unwrap_or(block);
        let target = |index: usize| successor(exit, index);
        let jump = |condition, to| Jump { condition, to, long: false };
        let next = order.get(rank + 1).copied();
        let mut jumps = SmallVec::new();
        let last = match program.flow(exit) {
            Flow::Jump => Some(target(0)),
            Flow::Branch(condition) => {
                // A loop's back edge takes the conditional jump: it then needs no other.
                let swap = Some(target(0)) == next || target(1) <= block && Some(target(1)) != next;
                jumps.push(jump(Some(condition.inverted_if(swap)), target(swap.into())));
                Some(target((!swap).into()))
            }
            _ => None,
        };
        jumps.extend(last.filter(|&to| Some(to) != next).map(|to| jump(None, to)));
        let test = test.map_or(0..0, |test| text.bodies[test].bytes.clone());
        Placed { block, aligned: data.heads_inner_loop && !data.cold, test, jumps }
    };
    order.iter().enumerate().map(place_one).collect()
}

/// Lengthens jumps until all reach, and gives each block's offset.
fn settle(placed: &mut [Placed], text: &Text) -> Vec<usize> {
    let mut starts = vec![0; text.bodies.len()];
    loop {
        let mut end = 0_usize;
        for Placed { block, aligned, test, jumps } in &*placed {
            starts[*block] = end.next_multiple_of(if *aligned { LOOP_ALIGNMENT } else { 1 });
            end = starts[*block] + text.bodies[*block].bytes.len() + test.len();
            end += jumps.iter().map(Jump::size).sum::<usize>();
        }
        let mut settled = true;
        for Placed { block, test, jumps, .. } in &mut *placed {
            let mut end = starts[*block] + text.bodies[*block].bytes.len() + test.len();
            for jump in jumps {
                end += jump.size();
                if !jump.long && i8::try_from(starts[jump.to] as i64 - end as i64).is_err() {
                    (jump.long, settled) = (true, false);
                }
            }
        }
        if settled {
            return starts;
        }
    }
}
