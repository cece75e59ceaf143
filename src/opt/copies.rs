//! Turns `Copy` and `Zero` into loads and stores, of the types with which the slots are used.

use super::alias::{Roots, roots, split_address};
use crate::ir::cfg::reverse_postorder;
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use std::collections::BTreeMap;

/// A copy of more pieces than this becomes a loop.
const MAX_PIECES: u64 = 64;
/// How many loads come before their stores.
const BATCH: usize = 16;

/// How a slot is used.
#[derive(Clone, Default)]
struct Layout {
    fields: BTreeMap<i64, Type>,
    /// The narrowest element accessed at a variable place.
    element: Option<Type>,
}

struct Expander {
    roots: Roots,
    layouts: SecondaryMap<Slot, Layout>,
}

/// Returns whether there were any.
pub fn expand_copies(func: &mut Function) -> bool {
    let order = reverse_postorder(func);
    let all: Vec<_> = order.iter().flat_map(|&block| func[block].insts.iter().copied()).collect();
    let copies: Vec<_> = all.iter().copied().filter(|&inst| is_copy(func[inst].op)).collect();
    if copies.is_empty() {
        return false;
    }
    let mut expander = Expander { roots: roots(func), layouts: SecondaryMap::new() };
    for &value in &all {
        let inst = &func[value];
        match inst.op {
            Op::Load(_) => expander.note(func, inst.args[0], 0, inst.ty),
            Op::Store(_) => expander.note(func, inst.args[0], 0, func[inst.args[1]].ty),
            _ => {}
        }
    }
    for &copy in copies.iter().rev().chain(&copies) {
        expander.share_fields(func, copy);
    }
    for block in order {
        let exit = std::mem::replace(&mut func[block].exit, Exit::Return(None));
        let insts = std::mem::take(&mut func[block].insts);
        let mut builder = Builder::new(func, block);
        for inst in insts {
            if is_copy(builder.func[inst].op) {
                expander.expand(&mut builder, inst);
            } else {
                builder.func[builder.block].insts.push(inst);
            }
        }
        builder.func[builder.block].exit = exit;
    }
    true
}

fn is_copy(op: Op) -> bool {
    matches!(op, Op::Copy { .. } | Op::Zero(_))
}

/// The addresses that a copy touches, and its size.
fn extent(func: &Function, copy: Value) -> (&[Value], i64) {
    let (&size, addresses) = func[copy].args.split_last().unwrap();
    (addresses, func.as_const(size).expect("a copy's size is constant") as i64)
}

fn fixed_place(func: &Function, address: Value) -> Option<(Slot, i64)> {
    let (base, offset) = split_address(func, address);
    if let Op::SlotAddr(slot) = func[base].op { Some((slot, offset)) } else { None }
}

impl Expander {
    fn note(&mut self, func: &Function, address: Value, offset: i64, ty: Type) {
        if let Some((slot, start)) = fixed_place(func, address) {
            self.layouts[slot].fields.entry(start.wrapping_add(offset)).or_insert(ty);
        } else if let Some(slot) = self.roots.slot(address) {
            let element = self.layouts[slot].element.get_or_insert(ty.lane());
            *element = std::cmp::min_by_key(*element, ty.lane(), |ty| ty.bytes());
        }
    }

    /// The fields known inside a short copy, by their offset in it.
    fn fields(&self, func: &Function, copy: Value) -> BTreeMap<i64, Type> {
        let (addresses, size) = extent(func, copy);
        let places = addresses.iter().filter_map(|&address| fixed_place(func, address));
        let within = |(slot, start): (Slot, i64)| {
            let fields = self.layouts[slot].fields.range(start..start.saturating_add(size));
            fields.take(MAX_PIECES as usize).map(move |(&at, &ty)| (at - start, ty))
        };
        places.flat_map(within).filter(|&(at, ty)| at + i64::from(ty.bytes()) <= size).collect()
    }

    fn share_fields(&mut self, func: &Function, copy: Value) {
        for (at, ty) in self.fields(func, copy) {
            for &address in extent(func, copy).0 {
                self.note(func, address, at, ty);
            }
        }
    }

    /// The type for bytes that no field covers.
    fn filler(&self, func: &Function, copy: Value) -> Type {
        let element = |&address: &Value| self.layouts[self.roots.slot(address)?].element;
        extent(func, copy).0.iter().find_map(element).unwrap_or(Type::I32)
    }

    fn expand(&self, builder: &mut Builder, copy: Value) {
        let func = &*builder.func;
        let (size, filler, fields) =
            (extent(func, copy).1, self.filler(func, copy), self.fields(func, copy));
        let inst = func[copy].clone();
        builder.pos = inst.pos;
        let step = i64::from(filler.bytes());
        let covered: i64 = fields.values().map(|ty| i64::from(ty.bytes())).sum();
        let mut at = 0;
        if (size - covered) / step > MAX_PIECES as i64 {
            at = size - size % step;
            let (body, after) = (builder.func.add_block(), builder.func.add_block());
            let (zero, offset) =
                (builder.int(Type::I64, 0), builder.func.add_param(body, Type::I64));
            builder.jump(body, &[zero]);
            builder.block = body;
            transfer(builder, &inst, &[(offset, filler)]);
            let next = builder.binary_const(Op::Add, offset, step);
            let more = builder.icmp_const(IntCmp::LtS, next, at);
            let again = Edge { to: body, args: Args::from_slice(&[next]) };
            builder.func[body].exit = Exit::Branch(more, [again, after.into()]);
            builder.block = after;
        }
        let mut pieces = Vec::new();
        while at < size {
            let ty = match fields.range(at..).next() {
                Some((&start, &ty)) if start == at => ty,
                next => {
                    let room = next.map_or(size, |(&start, _)| start) - at;
                    let bytes = 1 << room.ilog2().min((at | step).trailing_zeros());
                    if bytes == step { filler } else { Type::scalar(Elem::int(bytes as u32 * 8)) }
                }
            };
            pieces.push((builder.int(Type::I64, at), ty));
            at += i64::from(ty.bytes());
        }
        for batch in pieces.chunks(BATCH) {
            transfer(builder, &inst, batch);
        }
    }
}

/// Copies or clears the pieces at these offsets.
fn transfer(builder: &mut Builder, copy: &Inst, pieces: &[(Value, Type)]) {
    let (to, from) = match copy.op {
        Op::Copy { to, from } => (to, Some(from)),
        Op::Zero(to) => (to, None),
        _ => unreachable!("only copies are expanded"),
    };
    let unaligned = |access| Access { align: 1, ..access };
    let read = |&(offset, ty): &(Value, Type)| match from {
        Some(from) => {
            let address = builder.binary(Op::PtrAdd, copy.args[1], offset);
            builder.load(ty, unaligned(from), address)
        }
        None => builder.int(ty, 0),
    };
    for (value, &(offset, _)) in pieces.iter().map(read).collect::<Vec<_>>().into_iter().zip(pieces)
    {
        let address = builder.binary(Op::PtrAdd, copy.args[0], offset);
        builder.store(unaligned(to), address, value);
    }
}

/// Reads a slot that is only ever a copy of constant memory, such as a private table or a struct
/// argument, from that memory, which all work-items share.
pub fn read_originals(func: &mut Function) {
    #[derive(Clone, Copy, Default, PartialEq)]
    enum Contents {
        #[default]
        Unwritten,
        CopyOf(Value),
        Other,
    }
    if func.slots.is_empty() {
        return;
    }
    let (order, roots) = (reverse_postorder(func), roots(func));
    let slot_of = |value| roots.slot(value);
    let mut contents = SecondaryMap::<Slot, Contents>::new();
    for &block in &order {
        for slot in func[block].exit.uses().filter_map(slot_of) {
            contents[slot] = Contents::Other;
        }
        for inst in func[block].insts.iter().map(|&inst| &func[inst]) {
            for (place, &arg) in inst.args.iter().enumerate() {
                let Some(slot) = slot_of(arg) else { continue };
                let fills = |source: Value| {
                    let steady = func[source].op.is_floating() || func.params().contains(&source);
                    let whole = func.as_const(inst.args[2]) == Some(func.slots[slot].size);
                    let first =
                        [Contents::Unwritten, Contents::CopyOf(source)].contains(&contents[slot]);
                    steady && whole && first && func[arg].op == Op::SlotAddr(slot)
                };
                contents[slot] = match (inst.op, place) {
                    (Op::PtrAdd | Op::Load(_), 0) | (Op::Copy { .. }, 1) => continue,
                    (Op::Copy { from, .. }, 0)
                        if from.space == Space::Constant && fills(inst.args[1]) =>
                    {
                        Contents::CopyOf(inst.args[1])
                    }
                    _ => Contents::Other,
                };
            }
        }
    }
    let original = |address| match contents[slot_of(address)?] {
        Contents::CopyOf(source) => Some(source),
        _ => None,
    };
    for block in order {
        let mut insts = std::mem::take(&mut func[block].insts);
        insts.retain(|&value| {
            let inst = &mut func[value];
            let moved = |place: usize| original(inst.args[place]).is_some();
            match &mut inst.op {
                Op::Copy { .. } if moved(0) => return false,
                Op::Copy { from, .. } if moved(1) => from.space = Space::Constant,
                Op::Load(from) if moved(0) => from.space = Space::Constant,
                _ => {}
            }
            for place in 0..inst.args.len() {
                let arg = func[value].args[place];
                if let Some(source) = original(arg).filter(|_| func[arg].op.is_floating()) {
                    func[value].args[place] = source;
                }
            }
            true
        });
        func[block].insts = insts;
    }
}
