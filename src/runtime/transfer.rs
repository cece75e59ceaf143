//! Copies and fills of boxes of bytes. Large ones use all cores.

use super::machine;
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

pub fn ensure_apart(source: Place, target: Place, extent: Extent) -> Result<()> {
    let code = opencl_sys::CL_MEM_COPY_OVERLAP;
    ensure!(!overlap(source, target, extent), code, "the source and the destination overlap");
    Ok(())
}

/// Whether two boxes of this extent share a byte. In each, later rows must lie further on.
fn overlap(first: Place, second: Place, extent: Extent) -> bool {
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
    for_each_piece(extent, |stores, row, bytes| {
        let source = (from.row(row, extent) + bytes.start) as *const u8;
        let target = (to.row(row, extent) + bytes.start) as *mut u8;
        // A buffer may be read into the host memory that it lives in.
        if source != target {
            // SAFETY: the piece lies in both boxes.
            unsafe { stores.copy(source, target, bytes.len()) };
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
    for_each_piece(extent, |stores, row, bytes| {
        let start = to.row(row, extent);
        for offset in bytes.clone().step_by(block.len()) {
            let length = block.len().min(bytes.end - offset);
            // SAFETY: the piece lies in the box, and `block` is ours and at least as long.
            unsafe { stores.copy(block.as_ptr(), (start + offset) as *mut u8, length) };
        }
    });
}

fn merge_rows(extent: Extent, places: &[Place]) -> Extent {
    let packed = places.iter().all(|place| place.is_packed(extent));
    if packed { [volume(extent), 1, 1] } else { extent }
}

/// Covers the box with calls of `piece(stores, row, bytes of that row)`. Rows are cut between fill
/// blocks.
fn for_each_piece(extent: Extent, piece: impl Fn(&Stores, usize, Range<usize>) + Sync) {
    let (bytes, rows) = (extent[0], extent[1] * extent[2]);
    let pass_cache = bytes >= FILL_BLOCK
        && bytes * rows > BYTES_PER_THREAD
        && (bytes * rows) as u64 >= *machine::CACHE_BYTES;
    if rows == 1 {
        pool::parallel_for(bytes.div_ceil(FILL_BLOCK), BYTES_PER_THREAD / FILL_BLOCK, |blocks| {
            let range = blocks.start * FILL_BLOCK..bytes.min(blocks.end * FILL_BLOCK);
            piece(&Stores { pass_cache }, 0, range);
        });
    } else {
        pool::parallel_for(rows, BYTES_PER_THREAD.div_ceil(bytes), |rows| {
            let stores = Stores { pass_cache };
            rows.for_each(|row| piece(&stores, row, 0..bytes));
        });
    }
}

/// One thread's writes, which are complete once it is dropped.
struct Stores {
    /// What would not stay in the cache is written without reading its lines first. `memcpy` cannot
    /// tell, since it sees only one thread's share.
    pass_cache: bool,
}

impl Stores {
    /// # Safety
    /// As for [`std::ptr::copy`], and nothing else touches the target while `self` lives.
    unsafe fn copy(&self, from: *const u8, to: *mut u8, length: usize) {
        #[cfg(target_arch = "x86_64")]
        if self.pass_cache && from.addr().abs_diff(to.addr()) >= length {
            use std::arch::x86_64::{_mm_loadu_si128, _mm_stream_si128};
            let head = to.align_offset(64).min(length);
            let tail = length - (length - head) % 64;
            // SAFETY: the three parts lie in both ranges, the middle one is aligned in the target,
            // and `drop` fences it.
            return unsafe {
                from.copy_to(to, head);
                for at in (head..tail).step_by(16) {
                    _mm_stream_si128(to.add(at).cast(), _mm_loadu_si128(from.add(at).cast()));
                }
                from.add(tail).copy_to(to.add(tail), length - tail);
            };
        }
        // SAFETY: the caller vouches for both ranges.
        unsafe { from.copy_to(to, length) }
    }
}

impl Drop for Stores {
    fn drop(&mut self) {
        if self.pass_cache {
            // SAFETY: every x86-64 has SSE.
            #[cfg(target_arch = "x86_64")]
            unsafe {
                std::arch::x86_64::_mm_sfence();
            }
        }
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
    fn stores_past_the_cache_move_exactly_their_bytes() {
        let source: Vec<u8> = (1..=255).cycle().take(600).collect();
        for (start, length) in [(0, 0), (1, 5), (3, 64), (17, 191), (64, 512), (63, 500)] {
            let mut target = vec![0; 600];
            let stores = Stores { pass_cache: true };
            // SAFETY: both vectors hold the range.
            unsafe { stores.copy(source.as_ptr(), target[start..].as_mut_ptr(), length) };
            drop(stores);
            let mut expected = vec![0; 600];
            expected[start..][..length].copy_from_slice(&source[..length]);
            assert_eq!(target, expected);
        }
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
