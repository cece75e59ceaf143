//! Follows one launch, event by event.

use super::Checked;
use super::barriers::Meeting;
use super::instrument::{Action, Event, ID_BITS, Object, Touch};
use super::objects::{Extent, Objects};
use super::races::{Horizon, LAST_EPOCH, Stamp};
use super::report::{Finding, Problem, Reporter, Target, WorkItem};
use crate::base::error::{Error, Result};
use crate::base::mapping::{Mapping, PAGE};
use crate::ir::abi::fence_flags;
use crate::ir::{SUB_GROUP_SIZE, Space};

/// An untraced address that is farther than this from every object is blamed on none.
const NEAR: u64 = 1 << 16;

/// The shape of a launch. The last groups may be partial.
#[derive(Clone, Copy)]
pub struct Grid {
    pub dimensions: usize,
    pub offset: [u64; 3],
    pub size: [u64; 3],
    pub local: [u64; 3],
}

pub struct Observer<'a> {
    checked: &'a Checked,
    grid: Grid,
    objects: Objects,
    /// The kernel may hold valid pointers to memory that is none of its arguments.
    is_open: bool,
    meeting: Meeting,
    epoch: u64,
    /// The first epoch and the number of each group so far.
    groups: Vec<(u64, u64)>,
    local: Horizon,
    global: Horizon,
    /// The group has missed a barrier, so races within it are only to be expected.
    has_diverged: bool,
    /// A write that races only if it changes the bytes, which were these, at this address.
    overwrite: Option<(Finding, u64)>,
    old_bytes: Vec<u8>,
    /// Where bad reads go, and then where bad writes do.
    nowhere: Mapping,
    reporter: Reporter<'a>,
    error: Option<Error>,
}

impl<'a> Observer<'a> {
    /// `extents` has an entry for each argument. `tell` is given each report as soon as it is made.
    pub fn new(
        checked: &'a Checked,
        grid: Grid,
        extents: &[Extent],
        is_open: bool,
        tell: &'a mut dyn FnMut(String),
    ) -> Result<Self> {
        let size = |event| if let Event::Access(touch, _) = event { touch.size } else { 1 };
        let largest = checked.plan.sites.iter().map(|site| size(site.event)).max().unwrap_or(1);
        Ok(Self {
            checked,
            grid,
            objects: Objects::new(&checked.plan.objects, extents),
            is_open: is_open || checked.plan.objects.iter().any(Object::outlives_launch),
            meeting: Meeting::new(grid.local.iter().product::<u64>() as usize),
            epoch: 0,
            groups: vec![],
            local: Horizon::default(),
            global: Horizon::default(),
            has_diverged: false,
            overwrite: None,
            old_bytes: vec![],
            nowhere: Mapping::new(2 * (largest as usize).next_multiple_of(PAGE), "bad accesses")?,
            reporter: Reporter::new(checked, grid, tell),
            error: None,
        })
    }

    /// Answers a call from the code.
    ///
    /// # Safety
    /// The operands come from the code that this was made for, and the extents are valid memory.
    pub unsafe fn observe(&mut self, [site, id, first, second]: [u64; 4]) -> u64 {
        self.settle_overwrite();
        let [x, y, z] = [0, 1, 2].map(|axis| (id >> (axis * ID_BITS)) % (1 << ID_BITS));
        let (site, [width, height, _]) = (site as usize, self.grid.local);
        let item = ((z * height + y) * width + x) as usize;
        match self.checked.plan.sites[site].event {
            Event::Access(touch, object) => {
                return self.access(site, item, touch, first, object.map(|it| (it, second)));
            }
            Event::Start => self.start(item, first),
            Event::Declare(object) => self.objects.declare(object, item, first),
            Event::Arrive => self.meeting.arrive(item, site, first),
            Event::Depart => self.depart(item),
            Event::End => {}
        }
        0
    }

    /// An error means that races may have been missed.
    pub fn finish(self) -> Result<()> {
        self.reporter.finish();
        self.error.map_or(Ok(()), Err)
    }

    fn start(&mut self, item: usize, group: u64) {
        if self.groups.last().is_none_or(|last| last.1 != group) {
            self.next_epoch();
            self.groups.push((self.epoch, group));
            self.local = Horizon { group: 0, fence: self.epoch };
            self.global = Horizon { group: self.epoch, fence: self.epoch };
            self.has_diverged = false;
            self.meeting.start_group();
        }
        self.meeting.start(item);
    }

    fn next_epoch(&mut self) {
        if self.epoch == LAST_EPOCH {
            self.objects.shadows.iter_mut().for_each(|shadow| shadow.forget());
            self.groups = self.groups.pop().map(|(_, group)| (0, group)).into_iter().collect();
            (self.epoch, self.local, self.global) = Default::default();
        }
        self.epoch += 1;
    }

    fn depart(&mut self, item: usize) {
        let Some((flags, divergence)) = self.meeting.depart(item) else { return };
        self.next_epoch();
        if flags & fence_flags::LOCAL != 0 {
            self.local.fence = self.epoch;
        }
        if flags & fence_flags::GLOBAL != 0 {
            self.global.fence = self.epoch;
        }
        if let Some(found) = divergence
            && !std::mem::replace(&mut self.has_diverged, true)
        {
            let missing = self.work_item(self.epoch, found.missing);
            let problem = Problem::Divergence { missing, waits_at: found.missing_site };
            self.reporter.report(self.finding(found.site, found.waiting, problem));
        }
    }

    fn work_item(&self, epoch: u64, item: usize) -> WorkItem {
        let later = self.groups.partition_point(|&(first, _)| first <= epoch);
        WorkItem { group: self.groups[later - 1].1, item: item as u64 }
    }

    /// Of a work-item of the running group, which may be narrower or lower than a whole one.
    fn sub_group(&self, item: usize) -> u64 {
        let (Grid { size, local, .. }, item) = (self.grid, item as u64);
        let WorkItem { group, .. } = self.work_item(self.epoch, 0);
        let columns = size[0].div_ceil(local[0]);
        let place = [group % columns, group / columns % size[1].div_ceil(local[1])];
        let [width, height] =
            [0, 1].map(|axis| local[axis].min(size[axis] - place[axis] * local[axis]));
        let (x, row) = (item % local[0], item / local[0]);
        ((row / local[1] * height + row % local[1]) * width + x) / u64::from(SUB_GROUP_SIZE)
    }

    fn finding(&self, site: usize, item: usize, problem: Problem) -> Finding {
        Finding { site, by: self.work_item(self.epoch, item), problem }
    }

    /// `traced` is the object that the address was derived from, and where the code has it.
    fn access(
        &mut self,
        site: usize,
        item: usize,
        touch: Touch,
        address: u64,
        traced: Option<(usize, u64)>,
    ) -> u64 {
        let found = traced.or_else(|| self.objects.nearest(address, touch, item));
        let Some((object, base)) = found else { return self.stray(site, item, touch, address) };
        let bound = &self.objects.all[object];
        if bound.is_exempt && traced.is_some() {
            return address;
        }
        let start = bound.start.unwrap_or(base);
        let offset = address.wrapping_sub(start);
        let target = Target { object, offset: offset as i64, size: bound.size };
        if offset > bound.size || touch.size > bound.size - offset {
            let is_far = offset.wrapping_add(NEAR) > bound.size + 2 * NEAR;
            if (traced.is_none() && (is_far || self.is_open)) || (address < NEAR && start != 0) {
                return self.stray(site, item, touch, address);
            }
            let problem = if start == 0 { Problem::NullArgument } else { Problem::OutOfBounds };
            return self.refuse(self.finding(site, item, problem(target)), touch);
        }
        if bound.is_exempt {
            return address;
        }
        let (shadow, read_only) = (bound.shadow, bound.read_only);
        let (is_buffer, is_local) = (bound.start.is_some(), bound.space == Space::Local);
        if offset & (touch.align - 1) != 0 {
            self.reporter.report(self.finding(site, item, Problem::Misaligned(target)));
        }
        if read_only && touch.writes() {
            let finding = self.finding(site, item, Problem::ReadOnly(target));
            if !is_buffer {
                return self.refuse(finding, touch);
            }
            self.reporter.report(finding);
        }
        if let Some((shadow, skipped)) = shadow {
            let horizon = if is_local { self.local } else { self.global };
            let now = Stamp::new(self.epoch, item, site, touch.action);
            let bytes = skipped + offset..skipped + offset + touch.size;
            match self.objects.shadows[shadow].access(bytes, touch.action, now, horizon) {
                Ok(None) => {}
                Ok(Some(earlier)) => self.race(earlier, now, touch, target, address),
                Err(error) => {
                    self.objects.all.iter_mut().for_each(|object| object.shadow = None);
                    self.error = Some(error);
                }
            }
        }
        address
    }

    #[cold]
    fn stray(&mut self, site: usize, item: usize, touch: Touch, address: u64) -> u64 {
        if self.is_open && address >= NEAR && matches!(touch.space, Space::Global | Space::Generic)
        {
            return address;
        }
        self.refuse(self.finding(site, item, Problem::Stray { address }), touch)
    }

    /// Reports an access, and gives a harmless address for it, at which a read finds zeros.
    #[cold]
    fn refuse(&mut self, finding: Finding, touch: Touch) -> u64 {
        self.reporter.report(finding);
        (self.nowhere.start() + usize::from(touch.writes()) * self.nowhere.size() / 2) as u64
    }

    #[cold]
    fn race(&mut self, earlier: Stamp, now: Stamp, touch: Touch, target: Target, address: u64) {
        let in_group = earlier.epoch() >= self.global.group;
        let are_in_step = self.checked.plan.has_sub_groups
            && self.sub_group(now.item()) == self.sub_group(earlier.item());
        if in_group && (self.has_diverged || are_in_step) {
            return;
        }
        let problem = Problem::Race {
            target,
            with: self.work_item(earlier.epoch(), earlier.item()),
            site: earlier.site(),
            lacks_fence: in_group && earlier.epoch() != now.epoch(),
        };
        let finding = self.finding(now.site(), now.item(), problem);
        let writes = |event| matches!(event, Event::Access(it, _) if it.action == Action::Write);
        if touch.action == Action::Write && writes(self.checked.plan.sites[earlier.site()].event) {
            // SAFETY: the access has been found to lie inside its object.
            let old =
                unsafe { std::slice::from_raw_parts(address as *const u8, touch.size as usize) };
            old.clone_into(&mut self.old_bytes);
            self.overwrite = Some((finding, address));
        } else {
            self.reporter.report(finding);
        }
    }

    /// Work-items may all store the same value, as kernels do to raise a flag.
    fn settle_overwrite(&mut self) {
        if self.overwrite.is_some()
            && let Some((finding, address)) = self.overwrite.take()
        {
            // SAFETY: `race` has read the same bytes, and their object lasts as long as the launch.
            let new =
                unsafe { std::slice::from_raw_parts(address as *const u8, self.old_bytes.len()) };
            if self.old_bytes != *new {
                self.reporter.report(finding);
            }
        }
    }
}
