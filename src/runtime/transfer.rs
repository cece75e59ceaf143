//! Copies and fills of boxes of bytes. Large ones use all cores.

use crate::base::error::Result;
use crate::base::pool;
use crate::ensure;
use std::ops::Range;

/// Bytes in a row, rows in a slice, and slices. Only a single row can be empty.
pub type Extent = [usize; 3];

/// Less than this is done sooner by one thread than by calling for help.
const BYTES_PER_THREAD: usize = 256 << 10;
/// A fill repeats its pattern over a block of this size, and copies that.
const FILL_BLOCK: usize = 4096;

/// Where a box starts, and how far apart its rows and slices are.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub address: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Place {
    /// For a box of one row.
    pub fn linear(address: usize) -> Self {
        Self { address, row_pitch: 0, slice_pitch: 0 }
    }

    /// For a box with no gaps.
    pub fn packed(address: usize, extent: Extent) -> Self {
        Self { address, row_pitch: extent[0], slice_pitch: extent[0] * extent[1] }
    }

    /// With the application's pitches, where 0 means packed. If they are too small, or the box
    /// would pass the end of memory, the error has this `code`.
    pub fn pitched(
        address: usize,
        extent: Extent,
        row_pitch: usize,
        slice_pitch: usize,
        code: i32,
    ) -> Result<Self> {
        let at_least = |name, pitch, least| {
            ensure!(
                pitch == 0 || pitch >= least,
                code,
                "the {name} pitch {pitch} is under {least}"
            );
            Ok(usize::max(pitch, least))
        };
        let row_pitch = at_least("row", row_pitch, extent[0])?;
        let slice_pitch = at_least("slice", slice_pitch, row_pitch.saturating_mul(extent[1]))?;
        let place = Self { address, row_pitch, slice_pitch };
        let end = place.span(extent).and_then(|span| span.checked_add(address));
        ensure!(end.is_some(), code, "the region passes the end of memory");
        Ok(place)
    }

    /// The distance from the start to this byte, row and slice, unless it overflows.
    pub fn distance_to(self, [byte, row, slice]: [usize; 3]) -> Option<usize> {
        let rows = row.checked_mul(self.row_pitch)?;
        slice.checked_mul(self.slice_pitch)?.checked_add(rows)?.checked_add(byte)
    }

    /// The bytes from the box's first to its last, unless that overflows.
    pub fn span(self, [bytes, rows, slices]: Extent) -> Option<usize> {
        self.distance_to([bytes, rows - 1, slices - 1])
    }

    /// The address of a row, counted through all slices.
    fn row(self, index: usize, extent: Extent) -> usize {
        self.address + index % extent[1] * self.row_pitch + index / extent[1] * self.slice_pitch
    }

    fn is_packed(self, [bytes, rows, slices]: Extent) -> bool {
        (rows == 1 || self.row_pitch == bytes) && (slices == 1 || self.slice_pitch == bytes * rows)
    }
}

pub fn volume(extent: Extent) -> usize {
    extent.iter().product()
}

/// Whether two boxes of this extent share a byte. In each, later rows must lie further on.
pub fn overlap(first: Place, second: Place, extent: Extent) -> bool {
    let rows = extent[1] * extent[2];
    let (mut i, mut j) = (0, 0);
    while i < rows && j < rows {
        let (a, b) = (first.row(i, extent), second.row(j, extent));
        if a.abs_diff(b) < extent[0] {
            return true;
        }
        *(if a < b { &mut i } else { &mut j }) += 1;
    }
    false
}

/// # Safety
/// `from` must be readable and `to` writable over `extent`.
pub unsafe fn copy(from: Place, to: Place, extent: Extent) {
    let extent = merge_rows(extent, &[from, to]);
    for_each_piece(extent, |row, bytes| {
        let source = (from.row(row, extent) + bytes.start) as *const u8;
        let target = (to.row(row, extent) + bytes.start) as *mut u8;
        // A buffer may be read into the host memory that it lives in.
        if source != target {
            // SAFETY: the piece lies in both boxes.
            unsafe { std::ptr::copy(source, target, bytes.len()) };
        }
    });
}

/// The pattern's length must be a power of two up to 128 that divides a row's.
///
/// # Safety
/// `to` must be writable over `extent`.
pub unsafe fn fill(to: Place, extent: Extent, pattern: &[u8]) {
    let extent = merge_rows(extent, &[to]);
    let block = pattern.repeat(extent[0].clamp(pattern.len(), FILL_BLOCK) / pattern.len());
    for_each_piece(extent, |row, bytes| {
        let start = to.row(row, extent);
        for offset in bytes.clone().step_by(block.len()) {
            let length = block.len().min(bytes.end - offset);
            // SAFETY: the piece lies in the box, and `block` is ours and at least as long.
            unsafe { block.as_ptr().copy_to_nonoverlapping((start + offset) as *mut u8, length) };
        }
    });
}

fn merge_rows(extent: Extent, places: &[Place]) -> Extent {
    let packed = places.iter().all(|place| place.is_packed(extent));
    if packed { [volume(extent), 1, 1] } else { extent }
}

/// Covers the box with calls of `piece(row, bytes of that row)`. Rows are cut between fill blocks.
fn for_each_piece(extent: Extent, piece: impl Fn(usize, Range<usize>) + Sync) {
    let (bytes, rows) = (extent[0], extent[1] * extent[2]);
    if rows == 1 {
        pool::parallel_for(bytes.div_ceil(FILL_BLOCK), BYTES_PER_THREAD / FILL_BLOCK, |blocks| {
            piece(0, blocks.start * FILL_BLOCK..bytes.min(blocks.end * FILL_BLOCK));
        });
    } else {
        pool::parallel_for(rows, BYTES_PER_THREAD.div_ceil(bytes), |rows| {
            rows.for_each(|row| piece(row, 0..bytes));
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    fn bytes_of(place: Place, extent: Extent) -> HashSet<usize> {
        let starts = (0..extent[1] * extent[2]).map(|row| place.row(row, extent));
        starts.flat_map(|start| start..start + extent[0]).collect()
    }

    #[test]
    fn overlap_is_exact() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let extent = [(); 3].map(|()| random.usize(1..4));
            let [a, b] = [(); 2].map(|()| {
                let row_pitch = extent[0] + random.usize(0..6);
                let slice_pitch = row_pitch * (extent[1] + random.usize(0..3));
                Place { address: random.usize(0..40), row_pitch, slice_pitch }
            });
            let shared = !bytes_of(a, extent).is_disjoint(&bytes_of(b, extent));
            assert_eq!(overlap(a, b, extent), shared, "{a:?} {b:?} {extent:?}");
        }
    }
}
