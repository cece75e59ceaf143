//! Gives a generic access the address space of the object that it is known to be in.

use super::alias::{Root, roots};
use crate::ir::{Function, Global, GlobalId, Op, Param, Space};
use cranelift_entity::PrimaryMap;
use smallvec::{SmallVec, smallvec};

pub fn infer_spaces(
    func: &mut Function,
    globals: &PrimaryMap<GlobalId, Global>,
    params: &[(String, Param)],
) {
    let is_generic = |mut op| spaces(&mut op).iter().any(|space| **space == Space::Generic);
    if !func.values.values().any(|inst| is_generic(inst.op)) {
        return;
    }
    let roots = roots(func);
    let space_of = |address| match roots.of(address) {
        Root::Slot(_) => Some(Space::Private),
        Root::Global(id) => Some(globals[id].space),
        Root::Param(index) => match params.get(index as usize)?.1 {
            Param::Buffer(space) => Some(space),
            Param::Local => Some(Space::Local),
            _ => None,
        },
        Root::Image(_) | Root::Unknown => None,
    };
    for inst in func.values.values_mut() {
        let reads_last = matches!(inst.op, Op::Load(_) | Op::Copy { .. });
        let spaces = spaces(&mut inst.op);
        let last = spaces.len().wrapping_sub(1);
        for (index, (space, &address)) in spaces.into_iter().zip(&inst.args).enumerate() {
            // A program may cast `const` away, but no later pass expects a constant to be written.
            let is_possible =
                |&found: &Space| found != Space::Constant || reads_last && index == last;
            if *space == Space::Generic {
                *space = space_of(address).filter(is_possible).unwrap_or(Space::Generic);
            }
        }
    }
}

/// The space of each of an operation's first operands that is an address.
fn spaces(op: &mut Op) -> SmallVec<[&mut Space; 2]> {
    match op {
        Op::Load(at) | Op::Store(at) | Op::Zero(at) => smallvec![&mut at.space],
        Op::Copy { to, from } => smallvec![&mut to.space, &mut from.space],
        Op::Atomic(_, space, ..) => smallvec![space],
        _ => SmallVec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::text::check;

    #[test]
    fn only_an_address_with_one_root_gets_a_space() {
        let params = [Param::Buffer(Space::Global), Param::Local].map(|it| (String::new(), it));
        let text = |[a, b, c]: [&str; 3]| {
            format!(
                "slot0: 4 align 4
                 b0(v0: i64, v1: i64, v2: bool):
                   v3 = ptradd v0, 4
                   v4: i32 = load.{a} v3
                   v5: i32 = atomic.add.{b}.relaxed.group v1, v4
                   copy.{a}.to.{c} slot0, v0, 4
                   v6 = select v2, v0, v1
                   store.generic v6, v5
                   return"
            )
        };
        let pass = |func: &mut Function| infer_spaces(func, &PrimaryMap::new(), &params);
        check(pass, &text(["generic"; 3]), &text(["global", "local", "private"]));
    }
}
