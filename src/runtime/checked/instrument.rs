//! The passes that make a kernel call the observer.
//!
//! Accesses are marked before anything is optimised, since the optimiser drops and folds those
//! that it takes to be valid. After inlining, each mark gets its source line and, where the
//! address can be traced to one, its object.

use crate::builtins::host::observer_function;
use crate::ir::cfg::reverse_postorder;
use crate::ir::{
    Access, Builder, Exit, Function, Module, Op, Param, Pos, Query, Space, Type, Value,
};
use crate::opt::alias::{self, Root};

/// The bits of each dimension of a local id in the operand that names a work-item.
pub const ID_BITS: u32 = 16;

/// The bytes left free after a variable, so that an overrun does not pass for a use of the next.
pub const GAP: u64 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Read,
    /// A volatile or atomic read, which may meet atomic updates.
    Poll,
    Write,
    Atomic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Touch {
    pub action: Action,
    pub space: Space,
    pub size: u64,
    pub align: u64,
}

/// Every call passes its site's number, the local id, and two operands that depend on the event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// `[number of the group]`: the work-item begins.
    Start,
    /// `[address]` of this object, for the accesses that do not know theirs.
    Declare(usize),
    /// `[address, address of the object]`. Gives the address to use.
    Access(Touch, Option<usize>),
    /// `[fence flags]`
    Arrive,
    Depart,
    /// The work-item returns, so its last write has been made.
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub event: Event,
    pub pos: Pos,
}

/// A kernel's parameters, its variables and its private objects, numbered in that order.
pub struct Object {
    /// As reports call it.
    pub name: String,
    pub space: Space,
    /// `None` if the launch decides it.
    pub size: Option<u64>,
    /// Some access may change it.
    pub is_written: bool,
}

pub struct Plan {
    pub sites: Vec<Site>,
    pub objects: Vec<Object>,
    /// The work-items of each sub-group run in step.
    pub has_sub_groups: bool,
}

impl Object {
    /// Whether it is a variable of the program, which earlier launches may have written.
    pub fn outlives_launch(&self) -> bool {
        self.space == Space::Global && self.size.is_some()
    }
}

impl Touch {
    pub fn writes(self) -> bool {
        matches!(self.action, Action::Write | Action::Atomic)
    }
}

/// Passes the address of every access through a call whose operands are the access's place in
/// `marks` and the address.
pub fn mark_accesses(func: &mut Function, marks: &mut Vec<Touch>) {
    for block in reverse_postorder(func) {
        for inst in std::mem::take(&mut func[block].insts) {
            for (operand, touch) in touches(func, inst).into_iter().flatten() {
                let (address, pos) = (func[inst].args[operand], func[inst].pos);
                if !is_plainly_valid(func, address, touch) {
                    let out = &mut Builder { func, block, pos };
                    let mark = out.int(Type::I64, marks.len() as i64);
                    marks.push(touch);
                    func[inst].args[operand] = out.inst(observe(), Type::I64, &[mark, address]);
                }
            }
            func[block].insts.push(inst);
        }
    }
}

fn observe() -> Op {
    Op::Host(observer_function())
}

/// Which operands are addresses, and what happens there. A write comes last.
fn touches(func: &Function, inst: Value) -> [Option<(usize, Touch)>; 2] {
    let (op, ty, args) = (func[inst].op, func[inst].ty, &func[inst].args);
    let touch = |operand, action, Access { space, align, .. }, size| {
        Some((operand, Touch { action, space, size, align: align.max(1).into() }))
    };
    let length = || func.as_const(args[args.len() - 1]).expect("the size is a constant");
    let size = u64::from(ty.bytes());
    match op {
        Op::Load(access) => [
            touch(0, if access.volatile { Action::Poll } else { Action::Read }, access, size),
            None,
        ],
        Op::Store(access) => {
            let action = if access.atomic { Action::Atomic } else { Action::Write };
            [touch(0, action, access, func[args[1]].ty.bytes().into()), None]
        }
        Op::Atomic(_, space, ..) => {
            let access = Access { align: size as u8, ..Access::plain(space) };
            [touch(0, Action::Atomic, access, size), None]
        }
        Op::Zero(access) => [touch(0, Action::Write, access, length()), None],
        Op::Copy { to, from } => {
            [touch(1, Action::Read, from, length()), touch(0, Action::Write, to, length())]
        }
        _ => [None; 2],
    }
}

/// Left alone, such accesses let a variable move to registers, where its pointers can be traced.
fn is_plainly_valid(func: &Function, mut address: Value, touch: Touch) -> bool {
    let mut offset = 0u64;
    while let (base, step @ 1..) = alias::split_address(func, address) {
        (address, offset) = (base, offset.saturating_add(step as u64));
    }
    matches!(func[address].op, Op::SlotAddr(slot)
        if offset.saturating_add(touch.size) <= func.slots[slot].size
            && offset.is_multiple_of(touch.align))
}

/// Turns the marks of the inlined kernel into [`Event`]s, and adds the other events.
pub fn complete(func: &mut Function, module: &Module, marks: &[Touch]) -> Plan {
    let (objects, addresses) = objects(func, module);
    let mut plan = Plan { sites: vec![], objects, has_sub_groups: false };
    let roots = alias::roots(func);
    let (params, globals) = (module.params.len(), module.globals.len());
    let object_of = |address| match roots.of(address) {
        Root::Param(index) if matches!(module.params[index as usize].1, Param::Value(_)) => None,
        Root::Param(index) | Root::Image(index) => Some(index as usize),
        Root::Global(id) => Some(params + id.as_u32() as usize),
        Root::Slot(slot) => Some(params + globals + slot.as_u32() as usize),
        Root::Unknown => None,
    };

    let (entry, order) = (func.entry, reverse_postorder(func));
    let body = func.split_block(entry, 0);
    let out = &mut Builder::new(func, entry);
    let (item, group) = identity(out);
    let zero = out.int(Type::I64, 0);
    let mut sites = vec![];
    let mut operands = |out: &mut Builder, event, [first, second]: [Value; 2]| {
        sites.push(Site { event, pos: out.pos });
        [out.int(Type::I64, sites.len() as i64 - 1), item, first, second]
    };
    let has_variables = plan.objects.iter().any(Object::outlives_launch);
    let mut has_strays = false;
    for block in order.into_iter().skip(1).chain([body]) {
        out.block = block;
        for inst in std::mem::take(&mut out.func[block].insts) {
            let (op, args) = (out.func[inst].op, out.func[inst].args.clone());
            out.pos = out.func[inst].pos;
            plan.has_sub_groups |= matches!(op, Op::Collective(_));
            if op == Op::Barrier {
                let flags = args.first().map(|&flags| out.resize(Type::I64.elem, false, flags));
                let flags = flags.unwrap_or_else(|| out.int(Type::I64, -1));
                let arrive = operands(out, Event::Arrive, [flags, zero]);
                out.inst(observe(), Type::VOID, &arrive);
                out.inst(Op::Barrier, Type::VOID, &[]);
                let depart = operands(out, Event::Depart, [zero; 2]);
                out.inst(observe(), Type::VOID, &depart);
                continue;
            }
            if op == observe() {
                let mark = out.func.as_const(args[0]).expect("a mark's number stays a constant");
                let (touch, object) = (marks[mark as usize], object_of(args[1]));
                has_strays |= object.is_none() && (touch.space != Space::Global || has_variables);
                let touched = object.map_or(0..plan.objects.len(), |object| object..object + 1);
                plan.objects[touched].iter_mut().for_each(|it| it.is_written |= touch.writes());
                let base = object.and_then(|object| addresses[object]).unwrap_or(zero);
                let access = operands(out, Event::Access(touch, object), [args[1], base]);
                out.func[inst].args = access.into();
            }
            out.func[block].insts.push(inst);
        }
        if matches!(out.func[block].exit, Exit::Return(_)) {
            let end = operands(out, Event::End, [zero; 2]);
            out.inst(observe(), Type::VOID, &end);
        }
    }

    (out.block, out.pos) = (entry, Pos::default());
    let known = addresses.into_iter().enumerate().filter(|_| has_strays);
    let declarations = known.filter_map(|(object, at)| Some((Event::Declare(object), at?)));
    for (event, operand) in [(Event::Start, group)].into_iter().chain(declarations) {
        let operands = operands(out, event, [operand, zero]);
        out.inst(observe(), Type::VOID, &operands);
    }
    Plan { sites, ..plan }
}

pub fn add_gaps(func: &mut Function, module: &mut Module) {
    func.slots.values_mut().for_each(|slot| slot.size += GAP);
    let locals = module.globals.values_mut().filter(|global| global.space == Space::Local);
    locals.for_each(|local| local.size += GAP);
}

/// The local id, packed, and the group's number.
fn identity(out: &mut Builder) -> (Value, Value) {
    let [mut item, mut group] = [out.int(Type::I64, 0); 2];
    for dim in [2, 1, 0] {
        let [id, count, place] = [Query::LocalId, Query::GroupCount, Query::GroupId]
            .map(|query| out.inst(Op::WorkItem(query, dim), Type::I64, &[]));
        let shifted = out.binary_const(Op::Shl, item, ID_BITS.into());
        let before = out.binary(Op::Mul, group, count);
        (item, group) = (out.binary(Op::Or, shifted, id), out.binary(Op::Add, before, place));
    }
    (item, group)
}

/// The objects, and the addresses of those that only the code can find.
fn objects(func: &mut Function, module: &Module) -> (Vec<Object>, Vec<Option<Value>>) {
    let object = |name, space, size| Object { name, space, size, is_written: false };
    let mut all = vec![];
    for (index, (name, param)) in module.params.iter().enumerate() {
        let (name, address) = (format!("argument {index} ('{name}')"), Some(func.params()[index]));
        all.push(match *param {
            Param::Bytes { size, .. } => {
                (object(name, Space::Constant, Some(size.into())), address)
            }
            Param::Local => (object(name, Space::Local, None), address),
            Param::Buffer(space) => (object(name, space, None), None),
            _ => (object(name, Space::Global, None), None),
        });
    }
    for (id, global) in &module.globals {
        let space = format!("{:?}", global.space).to_lowercase();
        let name = format!("the {space} variable '{}'", global.name);
        let address = func.floating(Op::GlobalAddr(id), Type::I64);
        all.push((object(name, global.space, Some(global.size)), Some(address)));
    }
    for (slot, data) in func.slots.clone() {
        let address = func.floating(Op::SlotAddr(slot), Type::I64);
        let name = "a private variable".into();
        all.push((object(name, Space::Private, Some(data.size)), Some(address)));
    }
    all.into_iter().unzip()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::text::{check, parse};

    #[test]
    fn accesses_go_through_marks_unless_plainly_valid() {
        let mut marks = vec![];
        check(
            |func| mark_accesses(func, &mut marks),
            "slot0: 8 align 4
             b0(v0: i64):
               v1: i32 = load.global.align4 v0
               v2 = ptradd slot0, 4; store.private.align4 v2, v1
               v3 = ptradd slot0, 8; store.private.align4 v3, v1
               return",
            "slot0: 8 align 4
             b0(v0: i64):
               v4: i64 = host.1 0:i64, v0; v1: i32 = load.global.align4 v4
               v2 = ptradd slot0, 4; store.private.align4 v2, v1
               v3 = ptradd slot0, 8; v5: i64 = host.1 1:i64, v3; store.private.align4 v5, v1
               return",
        );
        let actions: Vec<_> = marks.iter().map(|touch| (touch.action, touch.size)).collect();
        assert_eq!(actions, [(Action::Read, 4), (Action::Write, 4)]);
    }

    #[test]
    fn an_access_knows_its_object_unless_the_pointer_has_two_sources() {
        let mut func = parse(
            "b0(v0: i64, v1: i64, v2: i32):
               v3 = ptradd v1, 64; store.local v3, v2; barrier
               v4 = icmp.eq v2, 0; v5 = select v4, v0, v1; v6: i32 = load.local v5
               return",
        );
        let params = [Param::Local, Param::Local, Param::Value(Type::I32)];
        let module = Module {
            functions: Default::default(),
            globals: Default::default(),
            kernel: crate::ir::FuncId::from_u32(0),
            params: params.map(|param| (String::new(), param)).into(),
            files: vec![],
        };
        let mut marks = vec![];
        mark_accesses(&mut func, &mut marks);
        let plan = complete(&mut func, &module, &marks);
        assert_eq!(crate::ir::verify(&func), Ok(()));
        let events: Vec<_> = plan.sites.iter().map(|site| site.event).collect();
        let (store, load) = (Event::Access(marks[0], Some(1)), Event::Access(marks[1], None));
        assert_eq!(events[..5], [store, Event::Arrive, Event::Depart, load, Event::End]);
        assert_eq!(events[5..], [Event::Start, Event::Declare(0), Event::Declare(1)]);
        let written: Vec<_> = plan.objects.iter().map(|object| object.is_written).collect();
        assert_eq!(written, [false, true, false]);
    }
}
