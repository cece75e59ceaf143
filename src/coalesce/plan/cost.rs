//! A rough count of the cycles that a tile takes: the greater of throughput and latency in each
//! loop, plus spills.

use crate::coalesce::addresses::split_constant;

use crate::coalesce::counters::counters;
use crate::coalesce::tile::{Across, X, Y};
use crate::coalesce::widen::{Place, Source, is_regular};
use crate::ir::loops::Loop;
use crate::ir::{Access, Block, Collective, Op, Space, Value};
use rustc_hash::FxHashMap;

/// How often code in this many loops is taken to run.
pub fn frequency(depth: u32) -> f64 {
    24f64.powi(depth.min(4) as i32)
}

/// How many more trips a pack takes through an uneven loop than its average lane.
const UNEVEN: f64 = 2.0;
/// The cycles that a prefetched line still takes to come.
const FAR_LATENCY: f64 = 60.0;

/// The cycles of an atomic that all cores want.
const CONTENDED: f64 = 200.0;

/// An amount for each set of directions in which packs have their own copy.
type ByAcross = [f64; 4];

/// One loop without its inner loops, or the code outside all loops.
#[derive(Default)]
struct Level {
    frequency: f64,
    work: ByAcross,
    /// The least time that a round takes, however many packs there are.
    latency: f64,
    /// The vector registers in use at each instruction.
    pressure: Vec<ByAcross>,
    /// Lanes leave it one by one, so a larger tile waits longer for its last.
    uneven: bool,
    /// The bytes that it loads from buffers.
    loaded: ByAcross,
}

pub struct Model {
    levels: Vec<Level>,
    registers: f64,
}

impl Model {
    pub fn new(source: Source) -> Self {
        let loops = source.order.loops.all.keys().map(Some).chain([None]);
        Self {
            levels: loops.map(|this| level(source, this)).collect(),
            registers: source.target.registers.into(),
        }
    }

    /// Whether tiles above one another share more of what their loops load than tiles side by side,
    /// as those of a matrix product do.
    pub fn rereads_columns(&self, packs: [u32; 2]) -> bool {
        let loops = || self.levels.iter().filter(|level| level.frequency > 1.0);
        let bytes = |across: Across, count: u32| {
            f64::from(count)
                * loops().map(|level| level.frequency * level.loaded[across as usize]).sum::<f64>()
        };
        bytes(X, packs[0]) > bytes(Y, packs[1]) + bytes(X | Y, packs[0] * packs[1])
    }

    pub fn cycles(&self, packs: [u32; 2]) -> f64 {
        let total = |amounts: &ByAcross| {
            let copies = |across: Across| {
                let along = |direction, count: u32| if across & direction != 0 { count } else { 1 };
                f64::from(along(X, packs[0]) * along(Y, packs[1]))
            };
            (0..4).map(|across| amounts[across as usize] * copies(across)).sum::<f64>()
        };
        let cycles = |level: &Level| {
            let spilt = |live| (1.0 - (self.registers - 2.0) / total(live)).max(0.0);
            let spills =
                level.pressure.iter().map(spilt).sum::<f64>() / level.pressure.len().max(1) as f64;
            // Rows are nearer to each other than the packs of a row, and so more alike.
            let [x, y] = packs.map(|count| f64::from(count).log2());
            let waiting = if level.uneven { UNEVEN * (1.0 + 0.12 * x + 0.08 * y) } else { 1.0 };
            level.frequency
                * waiting
                * (1.0 + (total(&level.work) * (1.0 + 3.0 * spills)).max(level.latency))
        };
        self.levels.iter().map(cycles).sum()
    }
}

fn level(source: Source, this: Option<Loop>) -> Level {
    let Source { func, order, analysis, .. } = source;
    let range = match this.map(|this| &order.loops[this]) {
        Some(data) => {
            order.position[data.header] as usize..order.position[data.latches[0]] as usize + 1
        }
        None => 0..order.blocks.len(),
    };
    let blocks = &order.blocks[range];
    let is_own = |block: Block| order.loops.innermost(block) == this;
    let mut level = Level {
        frequency: frequency(order.loops.depth(blocks[0])),
        uneven: this.is_some_and(|this| analysis.flow.divergent[this]),
        ..Level::default()
    };

    let counters = this.map_or(vec![], |this| counters(func, order, this));
    let mut ready = FxHashMap::<Value, Ready>::default();
    for &block in blocks {
        for (index, &param) in func[block].params.iter().enumerate() {
            let args = order.cfg.preds[block]
                .iter()
                .map(|&(from, edge)| func[from].exit.edges()[edge].args[index]);
            let time = match block == blocks[0] {
                // A counter is never late.
                true if counters.iter().any(|counter| counter.value == param) => Ready::default(),
                true => Ready { time: 0.0, carried: Some(0.0) },
                false => Ready::latest(&ready, args),
            };
            if this.is_some() && Some(&block) == blocks.last() {
                level.latency = level.latency.max(time.carried.unwrap_or(0.0));
            }
            ready.insert(param, time);
        }
        if !is_own(block) {
            continue;
        }
        if analysis.flow.routes[block].splits {
            level.work[(X | Y) as usize] += 0.75;
        }
        for &value in &func[block].insts {
            let (across, work, latency) = instruction(source, value);
            level.work[across as usize] += work;
            if matches!(func[value].op, Op::Load(access) if is_buffer(access)) {
                let lanes = if analysis.shape(func, value).offsets.is_some() {
                    1
                } else {
                    analysis.shapes.tile.lanes()
                };
                level.loaded[across as usize] += f64::from(func[value].ty.bytes()) * lanes as f64;
            }
            if func[value].op == Op::Prefetch {
                level.latency = level.latency.max(FAR_LATENCY);
            }
            let Ready { time: start, carried } =
                Ready::latest(&ready, func[value].args.iter().copied());
            let carried = carried.map(|time| time + latency);
            ready.insert(value, Ready { time: start + latency, carried });
            // The processor overlaps a few rounds by itself, if they are short.
            level.latency = level.latency.max((start + latency) * (start / 300.0).clamp(0.15, 0.8));
        }
    }
    level.pressure = pressure(source, blocks, this.is_some(), is_own);
    level
}

fn is_buffer(access: Access) -> bool {
    matches!(access.space, Space::Global | Space::Constant)
}

/// When a value is ready: counted from its round's start, and from the values that a loop carries.
#[derive(Clone, Copy, Default)]
struct Ready {
    time: f64,
    carried: Option<f64>,
}

impl Ready {
    fn latest(ready: &FxHashMap<Value, Self>, values: impl Iterator<Item = Value>) -> Self {
        values.filter_map(|value| ready.get(&value)).fold(Self::default(), |latest, own| Self {
            time: latest.time.max(own.time),
            carried: if own.carried > latest.carried { own.carried } else { latest.carried },
        })
    }
}

/// The vector registers that a pack's part of `value` takes.
fn registers(source: Source, value: Value) -> f64 {
    let ty = source.func[value].ty;
    let bytes = match source.analysis.shape(source.func, value).offsets {
        None => ty.bytes() * source.analysis.shapes.tile.lanes() as u32,
        Some(_) if ty.is_vector() || ty.elem.is_float() => ty.bytes(),
        Some(_) => 0,
    };
    bytes.div_ceil(source.target.register_bytes).into()
}

/// The directions in which packs repeat an instruction, its share of a cycle, and its latency.
fn instruction(source: Source, value: Value) -> (Across, f64, f64) {
    let Source { func, analysis, .. } = source;
    let (inst, shape) = (&func[value], analysis.shape(func, value));
    let lanes = analysis.shapes.tile.lanes() as f64;
    let parts = registers(source, value);
    if let Some(access) = inst.op.access() {
        let dependence = |&arg: &Value| analysis.shapes.dependence(analysis.shape(func, arg));
        let (address, constant) = split_constant(func, inst.args[0]);
        let place = Place::of(source, address, access.space, constant);
        let size = inst.args.get(1).map_or(inst.ty, |&data| func[data].ty).bytes();
        let work = match place.offsets(source) {
            Some(offsets) => {
                let mut windows: Vec<_> = offsets[..lanes as usize]
                    .iter()
                    .map(|offset| offset.div_euclid(source.target.register_bytes.into()))
                    .collect();
                windows.dedup();
                let consecutive = lanes == 1.0 || offsets[1] == 0 || offsets[1] == i64::from(size);
                // A vector from a buffer often straddles lines, or comes from the second cache.
                let is_near = lanes == 1.0 || offsets[1] == 0 || !is_buffer(access);
                windows.len() as f64 * if consecutive && is_near { 0.5 } else { 1.0 }
            }
            None if place.values().all(|value| is_regular(source, value)) => 0.75 * lanes,
            None => 1.3 * lanes,
        };
        let work = if inst.op.is_load() { work } else { 2.0 * work };
        return (inst.args.iter().map(dependence).fold(0, |all, own| all | own), work, 6.0 + work);
    }
    let (work, latency) = match inst.op {
        Op::PtrAdd | Op::Prefetch => return (shape.across, 0.0, 0.0),
        Op::SExt if inst.ty == crate::ir::Type::I64 => return (shape.across, 0.15, 1.0),
        // The slow path of a math function, which hardly ever runs.
        Op::Host(function) if function.pure => return (shape.across, 0.0, 0.0),
        // Lanes that update one address take its line from another core once for all of them.
        Op::Atomic(_, Space::Global, ..)
            if analysis.shapes.is_flat(analysis.shape(func, inst.args[0])) =>
        {
            return (
                analysis.shapes.dependence(analysis.shape(func, inst.args[0])),
                CONTENDED,
                0.0,
            );
        }
        Op::Collective(Collective::Pool(_)) => (0.5, 20.0),
        Op::Collective(_) => (3.0, 20.0),
        Op::Atomic(..) | Op::Host(_) => return (shape.across, 2.0 * lanes, 0.0),
        Op::FDiv | Op::Sqrt => (4.0, 14.0),
        Op::DivS | Op::DivU | Op::RemS | Op::RemU => (10.0, 30.0),
        Op::Fma | Op::FMul => (0.5, 4.0),
        // Half the pipes multiply, while the others take the additions around it.
        Op::Mul if parts > 0.0 => (0.35, 4.0),
        _ if parts == 0.0 && shape.offsets.is_some() => (0.15, 1.0),
        _ => (0.3, 2.5),
    };
    (shape.across, work * parts.max(1.0), latency)
}

fn pressure(
    source: Source,
    blocks: &[Block],
    repeats: bool,
    is_own: impl Fn(Block) -> bool,
) -> Vec<ByAcross> {
    let func = source.func;
    // Each value's first and last step. One from outside a loop is needed in all of it.
    let mut spans = FxHashMap::<Value, (usize, usize)>::default();
    let mut own_steps = vec![];
    for &block in blocks {
        let data = &func[block];
        spans.extend(data.params.iter().map(|&param| (param, (own_steps.len(), own_steps.len()))));
        for inst in data.insts.iter().map(Some).chain([None]) {
            let step = own_steps.len();
            let uses: Vec<_> =
                inst.map_or_else(|| data.exit.uses().collect(), |&inst| func[inst].args.to_vec());
            for used in uses.into_iter().filter(|&used| !func[used].op.is_floating()) {
                let span = spans.entry(used).or_insert((0, if repeats { usize::MAX } else { 0 }));
                span.1 = span.1.max(step);
            }
            spans.extend(inst.map(|&inst| (inst, (step, step))));
            own_steps.push(is_own(block));
        }
    }
    let mut changes = vec![[0.0; 4]; own_steps.len() + 1];
    for (value, (first, last)) in spans {
        if !matches!(func[value].op, Op::PtrAdd | Op::SExt) {
            let across = source.analysis.shape(func, value).across as usize;
            changes[first][across] += registers(source, value);
            changes[last.min(own_steps.len())][across] -= registers(source, value);
        }
    }
    let mut live = [0.0; 4];
    let step = |(change, own): (ByAcross, bool)| {
        live = std::array::from_fn(|across| live[across] + change[across]);
        own.then_some(live)
    };
    changes.into_iter().zip(own_steps).filter_map(step).collect()
}
