//! Turns the slots that are only loaded and stored at constant places into values.
//!
//! Accesses that overlap form a cluster. One whose accesses all cover the same bytes is a single
//! variable; any other is cut into equal pieces, of which each access covers a whole number.

use super::alias::{roots, split_address};
use super::clean::Replacements;
use crate::ir::cfg::reverse_postorder;
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

/// A slot of more pieces stays in memory.
const MAX_PIECES: usize = 1024;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Usage {
    #[default]
    Fixed,
    /// It is also accessed at places that are not constant.
    Indexed,
    Escapes,
}

#[derive(Clone, Default)]
struct Uses {
    usage: Usage,
    read: bool,
    accesses: Vec<(i64, Type, Value)>,
}

/// The variables that an access covers: `count` of them from `first` on.
#[derive(Clone, Copy)]
struct Span {
    first: Var,
    count: u32,
}

/// Expects simplified addresses. Returns whether anything changed.
pub fn promote(func: &mut Function) -> bool {
    if func.slots.is_empty() {
        return false;
    }
    let order = reverse_postorder(func);
    // A store that nothing can read has no span.
    let mut spans = FxHashMap::<Value, Option<Span>>::default();
    for uses in survey(func, &order).values_mut() {
        if !uses.read && uses.usage != Usage::Escapes {
            spans.extend(uses.accesses.iter().map(|&(_, _, store)| (store, None)));
        } else if uses.usage == Usage::Fixed {
            let divided = divide(func, &mut uses.accesses).unwrap_or_default();
            spans.extend(divided.into_iter().map(|(access, span)| (access, Some(span))));
        }
    }
    let mut loaded = Replacements::default();
    for &block in &order {
        let insts = std::mem::take(&mut func[block].insts);
        let mut builder = Builder::new(func, block);
        for value in insts {
            builder.pos = builder.func[value].pos;
            match (spans.get(&value), builder.func[value].args.get(1)) {
                (None, _) => builder.func[block].insts.push(value),
                (Some(None), _) => {}
                (Some(&Some(span)), Some(&stored)) => write(&mut builder, span, stored),
                (Some(&Some(span)), None) => loaded.insert(value, read(&mut builder, span, value)),
            }
        }
    }
    loaded.apply(func, &order);
    ssa::resolve(func);
    !spans.is_empty()
}

fn survey(func: &Function, order: &[Block]) -> SecondaryMap<Slot, Uses> {
    let roots = roots(func);
    let slot_of = |value| roots.slot(value);
    let mut all = SecondaryMap::<Slot, Uses>::new();
    for &block in order {
        for slot in func[block].exit.uses().filter_map(slot_of) {
            all[slot].usage = Usage::Escapes;
        }
        for &value in &func[block].insts {
            let inst = &func[value];
            for (place, &arg) in inst.args.iter().enumerate() {
                let Some(slot) = slot_of(arg) else { continue };
                let uses = &mut all[slot];
                let ty = match (inst.op, place) {
                    (Op::PtrAdd, 0) => continue,
                    (Op::Load(_), 0) => inst.ty,
                    (Op::Store(_), 0) => func[inst.args[1]].ty,
                    _ => {
                        uses.usage = Usage::Escapes;
                        continue;
                    }
                };
                let (base, offset) = split_address(func, arg);
                if func[base].op != Op::SlotAddr(slot) || i32::try_from(offset).is_err() {
                    uses.usage = uses.usage.max(Usage::Indexed);
                }
                uses.read |= inst.op.is_load();
                uses.accesses.push((offset, ty, value));
            }
        }
    }
    all
}

/// Makes the variables of one slot, and says which of them each access covers.
fn divide(func: &mut Function, accesses: &mut [(i64, Type, Value)]) -> Option<Vec<(Value, Span)>> {
    accesses.sort_unstable();
    let first_var = func.vars.len();
    let mut spans = Vec::with_capacity(accesses.len());
    let mut rest = &accesses[..];
    while let Some(&(start, first_ty, _)) = rest.first() {
        let mut end = start + 1;
        let overlaps = |&&(at, ty, _): &&(i64, Type, Value)| {
            at < end && {
                end = end.max(at + i64::from(ty.bytes()));
                true
            }
        };
        let (cluster, after) = rest.split_at(rest.iter().take_while(overlaps).count());
        rest = after;
        let piece =
            if cluster.iter().all(|&(at, ty, _)| at == start && ty.bytes() == first_ty.bytes()) {
                first_ty
            } else {
                let edges = cluster
                    .iter()
                    .fold(8, |all, &(at, ty, _)| all | (at - start) as u32 | ty.bytes());
                let bytes = 1 << edges.trailing_zeros();
                let natural =
                    cluster.iter().map(|access| access.1.lane()).find(|ty| ty.bytes() == bytes);
                natural.unwrap_or(Type::scalar(Elem::int(bytes * 8)))
            };
        let base = func.vars.len() as u32;
        for _ in 0..(end - start) as u32 / piece.bytes() {
            func.vars.push(piece);
        }
        for &(at, ty, access) in cluster {
            let first = Var::from_u32(base + (at - start) as u32 / piece.bytes());
            spans.push((access, Span { first, count: ty.bytes() / piece.bytes() }));
        }
    }
    let representable = spans.iter().all(|(_, span)| span.count <= 64);
    (representable && func.vars.len() - first_var <= MAX_PIECES).then_some(spans)
}

impl Span {
    fn vars(self) -> impl Iterator<Item = Var> {
        (self.first.as_u32()..).take(self.count as usize).map(Var::from_u32)
    }
}

fn read(builder: &mut Builder, span: Span, load: Value) -> Value {
    let pieces: Args = span.vars().map(|var| builder.get(var)).collect();
    let whole = builder.build(&pieces);
    builder.bitcast(builder.ty(load), whole)
}

fn write(builder: &mut Builder, span: Span, value: Value) {
    let piece = builder.func.vars[span.first];
    let whole = builder.bitcast(piece.with_lanes(piece.lanes * span.count as u8), value);
    for (var, lane) in span.vars().zip(0..) {
        let part = if span.count == 1 { whole } else { builder.extract(whole, lane) };
        builder.set(var, part);
    }
}
