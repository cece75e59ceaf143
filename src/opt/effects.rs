//! What an instruction does to memory, and whether two accesses may meet.

use super::Context;
use super::alias::{Root, Roots, roots, split_address};
use crate::ir::{Access, AtomicOp, Function, Op, Order, Param, Space, Type, Value};

/// Some bytes of memory.
#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    root: Root,
    space: Space,
    region: u16,
    /// A base address, a constant offset from it, and the type there; if that much is known.
    pub exact: Option<(Value, i64, Type)>,
}

#[derive(Clone, Copy)]
pub enum Effect {
    None,
    Read(Place),
    Write(Place),
    /// Reads and writes the place.
    Update(Place),
    /// Other work-items may read and write whatever is not private.
    Synchronise,
    Unknown,
}

pub struct Memory<'a> {
    /// Lane IR has neither: there, only regions tell accesses apart.
    objects: Option<(Roots, &'a Context<'a>)>,
}

impl<'a> Memory<'a> {
    pub fn of_work_item(func: &Function, context: &'a Context<'a>) -> Self {
        Self { objects: Some((roots(func), context)) }
    }

    pub fn of_lanes() -> Self {
        Self { objects: None }
    }

    pub fn effect(&self, func: &Function, value: Value) -> Effect {
        let inst = &func[value];
        let place = |access, ty| self.place(func, inst.args[0], access, ty);
        let ordered = |space| match space {
            Space::Private | Space::Generic => Effect::Unknown,
            _ => Effect::Synchronise,
        };
        match inst.op {
            op if op.access().is_some_and(|at| at.volatile) => ordered(op.access().unwrap().space),
            Op::Load(at) | Op::MaskedLoad(at) => Effect::Read(place(at, Some(inst.ty))),
            Op::Store(at) | Op::MaskedStore(at) => {
                Effect::Write(place(at, Some(func[inst.args[1]].ty)))
            }
            Op::Gather(at, _) => Effect::Read(place(at, None)),
            Op::Scatter(at, _) => Effect::Write(place(at, None)),
            // Programs build locks from these, and expect them to order what the lock guards.
            Op::Atomic(AtomicOp::Exchange | AtomicOp::CompareExchange, space, ..) => ordered(space),
            Op::Atomic(_, space, Order::Relaxed, _) => {
                Effect::Update(place(Access::plain(space), Some(inst.ty)))
            }
            Op::Atomic(_, space, ..) => ordered(space),
            Op::Barrier | Op::Fence(..) | Op::Collective(crate::ir::Collective::Barrier) => {
                Effect::Synchronise
            }
            Op::Prefetch | Op::Set(_) | Op::Collective(_) => Effect::None,
            op if op.has_effect() => Effect::Unknown,
            _ => Effect::None,
        }
    }

    fn place(&self, func: &Function, address: Value, access: Access, ty: Option<Type>) -> Place {
        let (base, offset) = split_address(func, address);
        let (root, space) = match &self.objects {
            Some((roots, _)) if roots.slot(address).is_some() => {
                (roots.of(address), Space::Private)
            }
            Some((roots, _)) => (roots.of(address), access.space),
            None if access.space == Space::Constant => (Root::Unknown, Space::Constant),
            None => (Root::Unknown, Space::Generic),
        };
        Place { root, space, region: access.region, exact: ty.map(|ty| (base, offset, ty)) }
    }

    /// Whether a write to one may change the other.
    pub fn overlap(&self, a: &Place, b: &Place) -> bool {
        let spaces = [a.space, b.space];
        if spaces.contains(&Space::Constant)
            || a.space != b.space && !spaces.contains(&Space::Generic)
            || a.region != b.region && a.region != 0 && b.region != 0
        {
            return false;
        }
        if let (Some((base, first, of_a)), Some((other, second, of_b))) = (a.exact, b.exact)
            && base == other
        {
            let distance = second.wrapping_sub(first);
            return -i64::from(of_b.bytes()) < distance && distance < of_a.bytes().into();
        }
        a.root == b.root || !self.distinct(a.root, b.root)
    }

    /// Whether two different roots are different objects.
    fn distinct(&self, a: Root, b: Root) -> bool {
        let Some((_, context)) = self.objects else { return false };
        // Whether the host may have passed the same memory elsewhere too; `None` if it may be any.
        let shareable = |root| match root {
            Root::Slot(_) | Root::Global(_) => Some(false),
            Root::Image(_) => Some(true),
            Root::Param(index) => match context.params.get(index as usize)?.1 {
                Param::Buffer(_) => Some(true),
                Param::Value(_) => None,
                _ => Some(false),
            },
            Root::Unknown => None,
        };
        shareable(a).zip(shareable(b)).is_some_and(|(a, b)| context.disjoint || !(a && b))
    }

    /// Whether what was at `place` may have changed after `effect`.
    pub fn changes(&self, effect: &Effect, place: &Place) -> bool {
        match effect {
            Effect::None | Effect::Read(_) => false,
            Effect::Write(other) | Effect::Update(other) => self.overlap(other, place),
            Effect::Synchronise => !matches!(place.space, Space::Private | Space::Constant),
            Effect::Unknown => place.space != Space::Constant,
        }
    }

    /// Whether `effect` may depend on what is at `place`.
    pub fn observes(&self, effect: &Effect, place: &Place) -> bool {
        match effect {
            Effect::Read(other) => self.overlap(other, place),
            Effect::Write(_) => false,
            _ => self.changes(effect, place),
        }
    }
}

/// A bounded summary of what some code may write.
#[derive(Clone, Default)]
pub struct Writes {
    places: Vec<Place>,
    synchronises: bool,
    unknown: bool,
}

impl Writes {
    /// Past the first number of places only their objects are kept, and past the second nothing.
    const LIMITS: (usize, usize) = (16, 64);

    pub fn add(&mut self, effect: Effect) {
        match effect {
            Effect::None | Effect::Read(_) => {}
            Effect::Synchronise => self.synchronises = true,
            Effect::Write(mut place) | Effect::Update(mut place)
                if self.places.len() < Self::LIMITS.1 =>
            {
                if self.places.len() >= Self::LIMITS.0 {
                    place.exact = None;
                }
                if !self.places.contains(&place) {
                    self.places.push(place);
                }
            }
            _ => self.unknown = true,
        }
    }

    /// The base of `place` must be the same throughout the code.
    pub fn change(&self, memory: &Memory, place: &Place) -> bool {
        self.unknown && memory.changes(&Effect::Unknown, place)
            || self.synchronises && memory.changes(&Effect::Synchronise, place)
            || self.places.iter().any(|written| memory.overlap(written, place))
    }
}
