//! Cuts a box of work-items into numbered tiles.

use std::ops::Range;

/// A box of work-items. The origin leaves out the global offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    pub origin: [u64; 3],
    pub extent: [u64; 3],
}

impl Region {
    pub fn items(self) -> u64 {
        self.extent.iter().product()
    }

    /// Up to eight boxes: one of whole groups, and one for each size of partial group.
    pub fn split_by_group_size(self, local: [u64; 3]) -> impl Iterator<Item = Self> {
        let part = move |partial_axes: u8| {
            let mut part = self;
            for (axis, size) in local.into_iter().enumerate() {
                let rest = self.extent[axis] % size;
                part.extent[axis] -= rest;
                if partial_axes >> axis & 1 == 1 {
                    part.origin[axis] += std::mem::replace(&mut part.extent[axis], rest);
                }
            }
            part
        };
        (0..8).map(part).filter(|part| part.items() > 0)
    }

    /// Splits off the work-items before the first multiple of `granule` in each dimension. Gives
    /// those and the rest, none of them empty.
    pub fn align(mut self, granule: [u64; 3]) -> (Vec<Self>, Option<Self>) {
        let mut fringes = Vec::new();
        for axis in (0..3).rev() {
            let start = self.origin[axis];
            let width = (start.next_multiple_of(granule[axis]) - start).min(self.extent[axis]);
            if width > 0 {
                let mut fringe = self;
                fringe.extent[axis] = width;
                fringes.push(fringe);
                self.origin[axis] += width;
                self.extent[axis] -= width;
            }
            if self.extent[axis] == 0 {
                return (fringes, None);
            }
        }
        (fringes, Some(self))
    }
}

/// Tiles are numbered along dimension 0 first. Those at the far edges may be cut short.
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    region: Region,
    pub tile: [u64; 3],
    pub counts: [u64; 3],
}

impl Tiling {
    pub fn new(region: Region, tile: [u64; 3]) -> Self {
        let tile = [0, 1, 2].map(|axis| tile[axis].min(region.extent[axis]));
        Self {
            region,
            tile,
            counts: [0, 1, 2].map(|axis| region.extent[axis].div_ceil(tile[axis])),
        }
    }

    pub fn count(&self) -> u64 {
        self.counts.iter().product()
    }

    pub fn items_per_tile(&self) -> u64 {
        self.tile.iter().product()
    }

    /// Covers these tiles with at most five boxes, in their order.
    pub fn regions(&self, mut tiles: Range<u64>) -> impl Iterator<Item = Region> {
        let [row, rows, _] = self.counts;
        let plane = row * rows;
        std::iter::from_fn(move || {
            let left = Some(tiles.end.saturating_sub(tiles.start)).filter(|&left| left > 0)?;
            let first = [tiles.start % row, tiles.start / row % rows, tiles.start / plane];
            let span = match first {
                [0, 0, _] if left >= plane => [row, rows, left / plane],
                [0, y, _] if left >= row => [row, (left / row).min(rows - y), 1],
                [x, ..] => [left.min(row - x), 1, 1],
            };
            tiles.start += span.iter().product::<u64>();
            let skipped = [0, 1, 2].map(|axis| first[axis] * self.tile[axis]);
            let room = |axis: usize| self.region.extent[axis] - skipped[axis];
            Some(Region {
                origin: [0, 1, 2].map(|axis| self.region.origin[axis] + skipped[axis]),
                extent: [0, 1, 2]
                    .map(|axis| span[axis].saturating_mul(self.tile[axis]).min(room(axis))),
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn items(regions: &[Region]) -> Vec<[u64; 3]> {
        let mut items = Vec::new();
        for Region { origin, extent } in regions {
            assert!(!extent.contains(&0));
            let [xs, ys, zs] = [0, 1, 2].map(|axis| origin[axis]..origin[axis] + extent[axis]);
            for z in zs {
                ys.clone().for_each(|y| items.extend(xs.clone().map(|x| [x, y, z])));
            }
        }
        items.sort_unstable();
        items
    }

    #[test]
    fn changing_tiles_midway_visits_each_item_once() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..500 {
            let [extent, tile, granule] =
                [12, 5, 6].map(|most| [(); 3].map(|()| random.u64(1..most)));
            let whole = Region { origin: [0; 3], extent };
            let tiling = Tiling::new(whole, tile);
            let stop = random.u64(..=tiling.count());
            let mut visited: Vec<_> = tiling.regions(0..stop).collect();
            for region in tiling.regions(stop..tiling.count()) {
                let (fringes, core) = region.align(granule);
                visited.extend(fringes);
                let Some(core) = core.map(|core| Tiling::new(core, granule)) else { continue };
                let cut = random.u64(..=core.count());
                for part in core.regions(0..cut).chain(core.regions(cut..core.count())) {
                    assert!((0..3).all(|axis| part.origin[axis] % granule[axis] == 0));
                    visited.push(part);
                }
            }
            assert_eq!(items(&visited), items(&[whole]));
        }
    }
}
