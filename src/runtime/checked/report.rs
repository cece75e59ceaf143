//! Puts findings into words, once for each line, kind and object.

use super::instrument::{Action, Event, Touch};
use super::{Checked, Grid};
use crate::ir::{Pos, Space};
use std::mem::{Discriminant, discriminant};

/// Numbers that count along dimension 0 first.
#[derive(Clone, Copy)]
pub struct WorkItem {
    pub group: u64,
    pub item: u64,
}

/// A place in, or near, an object of `size` bytes.
#[derive(Clone, Copy)]
pub struct Target {
    pub object: usize,
    pub offset: i64,
    pub size: u64,
}

#[derive(Clone, Copy)]
pub enum Problem {
    OutOfBounds(Target),
    NullArgument(Target),
    /// An address that belongs to no object.
    Stray {
        address: u64,
    },
    Misaligned(Target),
    ReadOnly(Target),
    Divergence {
        missing: WorkItem,
        waits_at: Option<usize>,
    },
    /// `lacks_fence` if there is a barrier between the two, but not for this memory.
    Race {
        target: Target,
        with: WorkItem,
        site: usize,
        lacks_fence: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Finding {
    pub site: usize,
    pub by: WorkItem,
    pub problem: Problem,
}

/// Findings with the same key are repeats.
pub type Key = (Discriminant<Problem>, [Pos; 2], Option<usize>);

pub struct Reporter<'a> {
    checked: &'a Checked,
    grid: Grid,
    tell: &'a mut dyn FnMut(String),
    has_reported: bool,
    repeats: u64,
}

impl<'a> Reporter<'a> {
    pub fn new(checked: &'a Checked, grid: Grid, tell: &'a mut dyn FnMut(String)) -> Self {
        Self { checked, grid, tell, has_reported: false, repeats: 0 }
    }

    #[cold]
    pub fn report(&mut self, finding: Finding) {
        if !self.checked.reported.lock().insert(self.key(finding)) {
            self.repeats += 1;
            return;
        }
        let (kind, what) = self.describe(finding);
        let (line, by) = (self.line(finding.site), self.work_item(finding.by));
        (self.tell)(format!("{line}: {kind} in kernel '{}': {by} {what}", self.checked.name));
        self.has_reported = true;
    }

    /// A launch that finds nothing new stays silent.
    pub fn finish(self) {
        if self.has_reported && self.repeats > 0 {
            let (name, repeats) = (&self.checked.name, self.repeats);
            (self.tell)(format!("this launch of '{name}' has {repeats} more of the same"));
        }
    }

    fn key(&self, Finding { site, problem, .. }: Finding) -> Key {
        use Problem::*;
        let (other, object) = match problem {
            OutOfBounds(at) | NullArgument(at) | Misaligned(at) | ReadOnly(at) => {
                (site, Some(at.object))
            }
            Stray { .. } => (site, None),
            Divergence { waits_at, .. } => (waits_at.unwrap_or(site), None),
            Race { target, site, .. } => (site, Some(target.object)),
        };
        let mut lines = [site, other].map(|site| self.checked.plan.sites[site].pos);
        lines.sort_unstable();
        // Each call of a function has private variables of its own, which reports cannot tell apart.
        let object = object.filter(|&it| self.checked.plan.objects[it].space != Space::Private);
        (discriminant(&problem), lines, object)
    }

    fn describe(&self, Finding { site, problem, .. }: Finding) -> (&'static str, String) {
        let name = |target: Target| &self.checked.plan.objects[target.object].name;
        let access = || {
            let touch = self.touch(site);
            let unit = if touch.size == 1 { "byte" } else { "bytes" };
            format!("{} {} {unit}", verb(touch), touch.size)
        };
        let access_to =
            |at: Target| format!("{} at offset {} of {}", access(), at.offset, name(at));
        match problem {
            Problem::OutOfBounds(at) => {
                ("out-of-bounds access", format!("{}, whose size is {}", access_to(at), at.size))
            }
            Problem::NullArgument(at) => {
                ("out-of-bounds access", format!("{}, which is null", access_to(at)))
            }
            Problem::Stray { address } => (
                "out-of-bounds access",
                format!("{} at address {address:#x}, which is in no buffer or variable", access()),
            ),
            Problem::Misaligned(at) => {
                let align = self.touch(site).align;
                (
                    "misaligned access",
                    format!("{}; it must be a multiple of {align}", access_to(at)),
                )
            }
            Problem::ReadOnly(at) => ("write to read-only memory", access_to(at)),
            Problem::Divergence { missing, waits_at } => {
                let instead = match waits_at.map(|other| self.line(other)) {
                    Some(line) if line == self.line(site) => "has come by another call".into(),
                    Some(line) => format!("waits at {line}"),
                    None => "has returned".into(),
                };
                (
                    "barrier divergence",
                    format!("waits here, but {} {instead}", self.work_item(missing)),
                )
            }
            Problem::Race { target, with, site: other, lacks_fence } => {
                let flag = match self.checked.plan.objects[target.object].space {
                    Space::Local => "LOCAL",
                    _ => "GLOBAL",
                };
                let hint = format!("; the barrier between them lacks CLK_{flag}_MEM_FENCE");
                let text = format!(
                    "{}, which {} {} at {}{}",
                    access_to(target),
                    self.work_item(with),
                    verb(self.touch(other)),
                    self.line(other),
                    if lacks_fence { &hint } else { "" }
                );
                ("data race", text)
            }
        }
    }

    fn touch(&self, site: usize) -> Touch {
        match self.checked.plan.sites[site].event {
            Event::Access(touch, _) => touch,
            _ => unreachable!("only an access has a target"),
        }
    }

    fn line(&self, site: usize) -> String {
        let Pos { file, line } = self.checked.plan.sites[site].pos;
        format!("{}:{line}", self.checked.files.get(file as usize).map_or("?", |name| name))
    }

    fn work_item(&self, WorkItem { mut group, mut item }: WorkItem) -> String {
        let Grid { dimensions, offset, size, local } = self.grid;
        let mut ids: [Vec<u64>; 3] = Default::default();
        for axis in 0..dimensions {
            let groups = size[axis].div_ceil(local[axis]);
            let (in_group, of_group) = (item % local[axis], group % groups);
            (item, group) = (item / local[axis], group / groups);
            let global = offset[axis].wrapping_add(of_group * local[axis] + in_group);
            ids.iter_mut().zip([global, in_group, of_group]).for_each(|(ids, id)| ids.push(id));
        }
        let [global, local, group] =
            ids.map(|id| if dimensions == 1 { id[0].to_string() } else { format!("{id:?}") });
        format!("work-item {global} (local {local}, group {group})")
    }
}

fn verb(touch: Touch) -> &'static str {
    match touch.action {
        Action::Read | Action::Poll => "reads",
        Action::Write => "writes",
        Action::Atomic => "atomically updates",
    }
}
