//! Which object each address points into.

use crate::ir::cfg::reverse_postorder;
use crate::ir::{Function, GlobalId, ImageField, Op, Slot, Type, Value};
use cranelift_entity::SecondaryMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    Slot(Slot),
    Global(GlobalId),
    /// What the entry block's parameter of this index points to.
    Param(u32),
    /// The texels of the image that is the entry block's parameter of this index.
    Image(u32),
    Unknown,
}

/// The root of every value; `None` while nothing but `Undef` or a null pointer reaches it.
pub struct Roots(SecondaryMap<Value, Option<Root>>);

impl Roots {
    pub fn of(&self, address: Value) -> Root {
        self.0[address].unwrap_or(Root::Unknown)
    }

    pub fn slot(&self, address: Value) -> Option<Slot> {
        if let Root::Slot(slot) = self.of(address) { Some(slot) } else { None }
    }
}

/// Follows addresses through `PtrAdd`, `Select` and block parameters.
pub fn roots(func: &Function) -> Roots {
    let mut roots = SecondaryMap::with_capacity(func.values.len());
    for (value, inst) in &func.values {
        roots[value] = match inst.op {
            Op::SlotAddr(slot) => Some(Root::Slot(slot)),
            Op::GlobalAddr(global) => Some(Root::Global(global)),
            _ if inst.ty != Type::I64 => Some(Root::Unknown),
            Op::Param | Op::PtrAdd | Op::Select | Op::Image(ImageField::Data) | Op::Undef => None,
            _ => Some(Root::Unknown),
        };
    }
    for (index, &param) in func.params().iter().enumerate() {
        roots[param] = Some(Root::Param(index as u32));
    }
    // Nothing is accessed through a null pointer, so it may merge with any other.
    let merging = |roots: &SecondaryMap<Value, _>, value| {
        if func.as_const(value) == Some(0) { None } else { roots[value] }
    };
    let join = |a: Option<Root>, b: Option<Root>| match (a, b) {
        (Some(a), Some(b)) if a != b => Some(Root::Unknown),
        _ => a.or(b),
    };
    let order = reverse_postorder(func);
    let mut visited = SecondaryMap::<_, bool>::with_capacity(func.blocks.len());
    let mut stale = true;
    while std::mem::take(&mut stale) {
        visited.clear();
        for &block in &order {
            visited[block] = true;
            for &value in &func[block].insts {
                let args = &func[value].args;
                roots[value] = match func[value].op {
                    Op::PtrAdd => roots[args[0]],
                    Op::Select => join(merging(&roots, args[1]), merging(&roots, args[2])),
                    Op::Image(ImageField::Data) => roots[args[0]].map(|root| match root {
                        Root::Param(index) => Root::Image(index),
                        _ => Root::Unknown,
                    }),
                    _ => continue,
                };
            }
            for edge in func[block].exit.edges() {
                for (&param, &arg) in func[edge.to].params.iter().zip(&edge.args) {
                    let root = join(roots[param], merging(&roots, arg));
                    stale |= std::mem::replace(&mut roots[param], root) != root && visited[edge.to];
                }
            }
        }
    }
    Roots(roots)
}

/// An address as a base and a constant.
pub fn split_address(func: &Function, address: Value) -> (Value, i64) {
    let inst = &func[address];
    match inst.args[..] {
        [base, offset] if inst.op == Op::PtrAdd => {
            func.as_const(offset).map_or((address, 0), |offset| (base, offset as i64))
        }
        _ => (address, 0),
    }
}
