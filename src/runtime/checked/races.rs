//! Finds data races, by remembering for each piece of memory who has touched it.
//!
//! Groups run one after another, and time goes in epochs, which end at each barrier and group.
//! Accesses of two work-items are ordered only if they are in one group, with a barrier between
//! them that fences that memory. Of all unordered accesses of one kind, one witness is enough; a
//! second reader is kept for when the first one goes on to write.

use super::instrument::Action;
use crate::base::error::Result;
use crate::base::features::MAX_GROUP_SIZE;
use crate::base::mapping::{Mapping, PAGE};
use std::ops::Range;

const SITE_BITS: u32 = 18;
const ITEM_BITS: u32 = MAX_GROUP_SIZE.ilog2();
const EPOCH_SHIFT: u32 = 1 + SITE_BITS + ITEM_BITS;
pub const MOST_SITES: usize = 1 << SITE_BITS;
pub const LAST_EPOCH: u64 = u64::MAX >> EPOCH_SHIFT;
/// A cell stands for at most this many bytes.
const WIDEST_CELL: u64 = 64;

/// When, by whom and where an access was made. Epochs start at 1, so 0 is none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp(u64);

impl Stamp {
    pub fn new(epoch: u64, item: usize, site: usize, action: Action) -> Self {
        let place = (item << SITE_BITS | site) << 1 | usize::from(action == Action::Poll);
        Self(epoch << EPOCH_SHIFT | place as u64)
    }

    pub fn epoch(self) -> u64 {
        self.0 >> EPOCH_SHIFT
    }

    pub fn item(self) -> usize {
        (self.0 >> (1 + SITE_BITS)) as usize % (1 << ITEM_BITS)
    }

    pub fn site(self) -> usize {
        (self.0 >> 1) as usize % MOST_SITES
    }

    fn polls(self) -> bool {
        self.0 & 1 == 1
    }
}

/// Which earlier epochs are unordered with the present, for one address space.
#[derive(Clone, Copy, Default)]
pub struct Horizon {
    /// Those before this one belong to other groups. It is 0 if groups share nothing.
    pub group: u64,
    /// No fence has come since the start of this one.
    pub fence: u64,
}

impl Horizon {
    fn races(self, earlier: Stamp, now: Stamp) -> bool {
        let epoch = earlier.epoch();
        epoch != 0 && (epoch < self.group || (epoch >= self.fence && earlier.item() != now.item()))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Plane {
    Reader,
    SecondReader,
    Updater,
    Writer,
}

/// The stamps of one piece of memory. It takes memory only where the kernel goes, and its cells
/// are as wide as the narrowest access so far.
pub struct Shadow {
    size: u64,
    cell_shift: u32,
    planes: [Option<Mapping>; 4],
    /// The bytes outside this range have no stamps.
    touched: Range<u64>,
}

impl Shadow {
    pub fn new(size: u64) -> Self {
        Self { size, cell_shift: WIDEST_CELL.ilog2(), planes: Default::default(), touched: size..0 }
    }

    pub fn forget(&mut self) {
        *self = Self::new(self.size);
    }

    /// Notes an access, and gives an earlier one that it races with: a write only if no other.
    pub fn access(
        &mut self,
        bytes: Range<u64>,
        action: Action,
        now: Stamp,
        horizon: Horizon,
    ) -> Result<Option<Stamp>> {
        use Plane::*;
        let shift = (bytes.start | bytes.end).trailing_zeros();
        if shift < self.cell_shift {
            self.narrow_cells(shift)?;
        }
        self.touched = self.touched.start.min(bytes.start)..self.touched.end.max(bytes.end);
        let cells = self.cells(&bytes);
        let (own, rivals): (_, &[_]) = match action {
            Action::Read => (Reader, &[Updater, Writer]),
            Action::Poll => (Reader, &[Writer]),
            Action::Atomic => (Updater, &[Reader, SecondReader, Writer]),
            Action::Write => (Writer, &[Reader, SecondReader, Updater, Writer]),
        };
        let races = |earlier: &Stamp| {
            horizon.races(*earlier, now) && !(action == Action::Atomic && earlier.polls())
        };
        let rival = rivals.iter().find_map(|&plane| {
            let stamps = stamps(self.planes[plane as usize].as_mut()?);
            stamps[cells.clone()].iter().copied().find(races)
        });
        let mut is_second = false;
        for witness in &mut self.plane(own)?[cells.clone()] {
            if horizon.races(*witness, now) {
                // A witness from another group races with every later access of this one.
                is_second |= witness.epoch() >= horizon.group;
            } else {
                *witness = now;
            }
        }
        if is_second && own == Reader {
            let seconds = self.plane(SecondReader)?[cells].iter_mut();
            seconds.filter(|second| !horizon.races(**second, now)).for_each(|second| *second = now);
        }
        Ok(rival)
    }

    fn cells(&self, bytes: &Range<u64>) -> Range<usize> {
        (bytes.start >> self.cell_shift) as usize..(bytes.end >> self.cell_shift) as usize
    }

    fn plane(&mut self, plane: Plane) -> Result<&mut [Stamp]> {
        let cells = (self.size >> self.cell_shift) as usize + 1;
        Ok(stamps(match &mut self.planes[plane as usize] {
            Some(mapping) => mapping,
            absent => {
                let size = (cells * size_of::<Stamp>()).next_multiple_of(PAGE);
                absent.insert(Mapping::new(size, "the record of accesses")?)
            }
        }))
    }

    #[cold]
    fn narrow_cells(&mut self, shift: u32) -> Result<()> {
        let (cells, factor) = (self.cells(&self.touched), 1 << (self.cell_shift - shift));
        let old = std::mem::take(&mut self.planes);
        self.cell_shift = shift;
        let names = [Plane::Reader, Plane::SecondReader, Plane::Updater, Plane::Writer];
        for (name, mut old) in names.into_iter().zip(old).filter_map(|(n, old)| Some((n, old?))) {
            let (old, new) = (stamps(&mut old), self.plane(name)?);
            for cell in cells.clone().filter(|&cell| old[cell].epoch() != 0) {
                new[cell * factor..][..factor].fill(old[cell]);
            }
        }
        Ok(())
    }
}

fn stamps(mapping: &mut Mapping) -> &mut [Stamp] {
    let length = mapping.size() / size_of::<Stamp>();
    // SAFETY: the mapping is aligned, starts as zeros, and is reached only through this borrow.
    unsafe { std::slice::from_raw_parts_mut(mapping.start() as *mut Stamp, length) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Compares with a list of all accesses, up to the first race.
    #[test]
    fn few_witnesses_find_the_first_race() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..3000 {
            let (mut shadow, mut earlier) = (Shadow::new(64), Vec::<(Range<u64>, _, _)>::new());
            let (mut epoch, mut horizon) = (1, Horizon { group: 1, fence: 1 });
            for _ in 0..30 {
                if random.u8(..4) == 0 {
                    epoch += 1;
                    horizon.fence = epoch;
                    horizon.group = if random.u8(..4) == 0 { epoch } else { horizon.group };
                }
                let size = 1 << random.u8(..5);
                let start = random.u64(..64 / size) * size;
                let action = if random.u8(..4) == 0 { Action::Write } else { Action::Read };
                let (bytes, now) =
                    (start..start + size, Stamp::new(epoch, random.usize(..3), 0, action));
                let expected = earlier.iter().any(|(other, other_action, stamp)| {
                    (other.start < bytes.end && bytes.start < other.end)
                        && [action, *other_action].contains(&Action::Write)
                        && horizon.races(*stamp, now)
                });
                let found = shadow.access(bytes.clone(), action, now, horizon).unwrap();
                assert_eq!(found.is_some(), expected);
                if expected {
                    break;
                }
                earlier.push((bytes, action, now));
            }
        }
    }
}
