//! Estimates a work-item's work before any code exists, by following its path through the kernel
//! and computing only what its branches depend on.

use super::edit::{Flow, cost, evaluate};
use crate::ir::{Block, Exit, Function, Op, Query, Value};
use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

/// The most blocks that one estimate passes through, which keeps it far cheaper than compiling.
const MOST_VISITS: u32 = 8192;
/// When a path must be guessed, a loop on it counts as this many trips.
const TRIPS: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    Light,
    Heavy,
    /// It depends on data, or finding out would take too long.
    Unknown,
}

/// What an estimate needs to know of a function, whatever the launch.
pub struct Estimator {
    blocks: SecondaryMap<Block, Stretch>,
}

#[derive(Clone, Default)]
struct Stretch {
    steps: u64,
    /// The places of the parameters, and the instructions, that some branch depends on.
    params: Vec<usize>,
    insts: Vec<Value>,
    /// The edge that leads to more work, and whether the other leaves a loop.
    heavier: usize,
    stays: bool,
}

impl Estimator {
    pub fn new(func: &Function) -> Self {
        let flow = Flow::new(func);
        let steering = steering(func, &flow);
        let mut blocks = SecondaryMap::<Block, Stretch>::new();
        let mut ahead = SecondaryMap::<Block, u64>::new();
        for &block in flow.cfg.order.iter().rev() {
            let data = &func[block];
            let registers = |inst: Value| func[inst].ty.bytes().div_ceil(16).max(1);
            let costs = data.insts.iter().map(|&inst| cost(func, inst) * registers(inst));
            let steps = 1 + costs.map(u64::from).sum::<u64>();
            let this = flow.loops.innermost(block);
            let stays = |to| this.is_some_and(|this| flow.loops.contains(this, to));
            let ways = || data.exit.successors().map(|to| (stays(to), ahead[to]));
            let (heavier, (inside, most)) =
                ways().enumerate().max_by_key(|&(_, way)| way).unwrap_or_default();
            let steers = |value: Value| steering.contains(value);
            blocks[block] = Stretch {
                steps,
                params: (0..data.params.len()).filter(|&at| steers(data.params[at])).collect(),
                insts: data.insts.iter().copied().filter(|&inst| steers(inst)).collect(),
                heavier,
                stays: inside && ways().any(|(stays, _)| !stays),
            };
            let trips = TRIPS.saturating_pow(flow.loops.depth(block));
            ahead[block] = most.saturating_add(steps.saturating_mul(trips));
        }
        Self { blocks }
    }

    /// Whether the work-items in `samples` run over `limit` simple instructions on average. Each
    /// answers the work-item's queries. `args` has the known bits of the function's parameters.
    pub fn judge(
        &self,
        func: &Function,
        args: &[Option<u64>],
        samples: &[impl Fn(Query, u8) -> Option<u64>],
        limit: u64,
    ) -> Work {
        let mut known = SecondaryMap::<Value, Option<u64>>::new();
        for (&param, &bits) in func.params().iter().zip(args) {
            known[param] = bits;
        }
        let mut left = limit.saturating_mul(samples.len() as u64);
        let (mut visits, mut guessed_trips) = (0, false);
        for query in samples {
            let mut block = func.entry;
            loop {
                let stretch = &self.blocks[block];
                visits += 1;
                if stretch.steps > left && !guessed_trips {
                    return Work::Heavy;
                } else if stretch.steps > left || visits > MOST_VISITS {
                    return Work::Unknown;
                }
                left -= stretch.steps;
                for &inst in &stretch.insts {
                    known[inst] = match func[inst].op {
                        Op::WorkItem(asked, dim) => query(asked, dim),
                        _ => evaluate(func, inst, |arg| known[arg]),
                    };
                }
                let read = |value| func.as_const(value).or(known[value]);
                let edge = match &func[block].exit {
                    Exit::Return(_) => break,
                    Exit::Jump(edge) => edge,
                    Exit::Branch(on, edges) => {
                        guessed_trips |= stretch.stays && read(*on).is_none();
                        &edges[read(*on).map_or(stretch.heavier, |truth| usize::from(truth == 0))]
                    }
                };
                block = edge.to;
                let places = &self.blocks[block].params;
                let passed: SmallVec<[_; 8]> =
                    places.iter().map(|&at| read(edge.args[at])).collect();
                for (&at, bits) in places.iter().zip(passed) {
                    known[func[block].params[at]] = bits;
                }
            }
        }
        Work::Light
    }
}

/// The parameters and pure instructions that conditions are made of.
fn steering(func: &Function, flow: &Flow) -> EntitySet<Value> {
    let mut places = SecondaryMap::<Value, Option<(Block, usize)>>::new();
    let mut work = Vec::new();
    for &block in &flow.cfg.order {
        for (place, &param) in func[block].params.iter().enumerate() {
            places[param] = Some((block, place));
        }
        if let Exit::Branch(on, _) = func[block].exit {
            work.push(on);
        }
    }
    let mut steering = EntitySet::new();
    while let Some(value) = work.pop() {
        if let Some((block, place)) = places[value].filter(|_| steering.insert(value)) {
            let edges = flow.cfg.preds[block].iter();
            work.extend(edges.map(|&(from, index)| func[from].exit.edges()[index].args[place]));
        } else if func[value].op.is_pure() && steering.insert(value) {
            work.extend(&func[value].args);
        }
    }
    steering
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::text::parse;

    fn judge(text: &str, count: Option<u64>, ids: &[u64], limit: u64) -> Work {
        let func = parse(text);
        let samples: Vec<_> = ids.iter().map(|&id| move |_, _| Some(id)).collect();
        Estimator::new(&func).judge(&func, &[count], &samples, limit)
    }

    /// Four steps for each number from the work-item's id up to the argument.
    const COUNTED: &str = "b0(v0: i64): v1 = workitem.globalid.0; jump b1(v1)
        b1(v2: i64): v3 = icmp.lts v2, v0; branch v3, b2, b3
        b2: v4 = add v2, 1; jump b1(v4)
        b3: return";

    #[test]
    fn trips_follow_from_arguments_and_ids() {
        assert_eq!(judge(COUNTED, Some(100), &[0], 410), Work::Light);
        assert_eq!(judge(COUNTED, Some(100), &[0], 390), Work::Heavy);
        assert_eq!(judge(COUNTED, Some(100), &[100, 0], 210), Work::Light);
        assert_eq!(judge(COUNTED, Some(100), &[100, 0], 190), Work::Heavy);
    }

    #[test]
    fn a_loop_that_data_ends_or_that_is_too_long_to_follow_is_unknown() {
        assert_eq!(judge(COUNTED, None, &[0], 1000), Work::Unknown);
        assert_eq!(judge(COUNTED, Some(1 << 40), &[0], u64::MAX), Work::Unknown);
    }

    #[test]
    fn a_bound_on_such_a_loop_can_still_prove_it_light() {
        let text = "b0(v0: i64): jump b1(0:i64)
            b1(v1: i64): v2 = icmp.lts v1, v0; branch v2, b2, b3
            b2: v3: i64 = load.global v1; v4 = icmp.eq v3, 0; v5 = add v1, 1; branch v4, b3, b1(v5)
            b3: return";
        assert_eq!(judge(text, Some(10), &[0], 100), Work::Light);
        assert_eq!(judge(text, Some(20), &[0], 100), Work::Unknown);
    }

    #[test]
    fn an_unknown_branch_takes_the_side_with_the_loop() {
        let text =
            "b0(v0: i64): v1: i64 = load.global v0; v2 = icmp.eq v1, 0; branch v2, b1, b2(0:i64)
            b1: v3 = mul v1, v1; store.global v0, v3; return
            b2(v4: i64): v5 = add v4, 1; v6 = icmp.lts v5, v0; branch v6, b2(v5), b3
            b3: return";
        assert_eq!(judge(text, Some(100), &[0], 200), Work::Heavy);
    }
}
