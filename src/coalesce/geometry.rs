//! The box of work-items that one call of the generated code runs, and how tiles cover it.

use super::Facts;
use super::analysis::Start;
use super::tile::Tile;
use crate::ir::Query;

#[derive(Clone, Copy)]
pub struct Geometry<'a> {
    pub facts: &'a Facts,
    pub fused: bool,
    /// Every work-item of the box has its own place in the arrays, and not just those of a tile.
    pub has_barriers: bool,
    /// Each pack is a sub-group, and they run in order.
    pub has_sub_groups: bool,
}

impl Geometry<'_> {
    /// Whether all work-items of a group lie along dimension 0.
    pub fn is_one_row(self) -> bool {
        self.has_sub_groups && super::sub_groups::may_span_rows(self.facts)
    }

    /// What tiles have to cover along a dimension: the group, or all fused boxes together.
    pub fn span(self, dim: u8) -> Option<u64> {
        let size = |dim| {
            self.facts.query(if self.fused { Query::GlobalSize } else { Query::LocalSize }, dim)
        };
        match dim {
            _ if !self.is_one_row() => size(dim),
            0 => (0..3).map(size).product(),
            _ => Some(1),
        }
    }

    /// The extent of every box along a dimension, if it is constant.
    pub fn extent(self, dim: u8) -> Option<u64> {
        self.span(dim).filter(|&span| !self.fused || span == 1)
    }

    pub fn items(self) -> Option<u64> {
        (0..3).map(|dim| self.span(dim)).try_fold(1u64, |total, span| total.checked_mul(span?))
    }

    /// Whether such tiles cover every box exactly, along their x (0) or y (1).
    pub fn is_covered(self, tile: Tile, axis: usize) -> bool {
        let size = u64::from(tile.extent()[axis]);
        size == 1 || self.span(tile.dims[axis]).is_some_and(|span| span % size == 0)
    }

    pub fn covers(self, tile: Tile) -> bool {
        self.is_covered(tile, 0) && self.is_covered(tile, 1)
    }

    /// The length of the arrays, unless it is the number of work-items in the group.
    pub fn places(self, tile: Tile) -> Option<u64> {
        if !self.has_barriers {
            return Some(tile.items() as u64);
        }
        let padded = |axis: usize| {
            let pack = tile.pack.get(axis).copied().unwrap_or(1);
            Some(self.extent(tile.dims[axis])?.next_multiple_of(pack.into()))
        };
        (0..3).map(padded).product()
    }

    pub fn start(self, tile: Tile) -> Start {
        let mut start = Start::default();
        for (dim, size) in tile.dims.into_iter().zip(tile.extent()) {
            let only_tile = self.extent(dim).is_some_and(|extent| extent <= size.into());
            let local = if only_tile { 64 } else { size.ilog2() };
            let origin = match self.span(dim) {
                _ if !self.facts.no_offset => 0,
                _ if self.fused => size.ilog2(),
                _ if self.facts.query(Query::GroupCount, dim) == Some(1) => 64,
                span => span.map_or(0, u64::trailing_zeros),
            };
            start.local_zeros[dim as usize] = local;
            start.global_zeros[dim as usize] = local.min(origin);
        }
        let row = self.extent(tile.dims[0]).filter(|_| self.has_barriers);
        let packs = row.map_or(tile.packs[0], |row| (row as u32).div_ceil(tile.pack[0]));
        start.item_row = packs * tile.lanes() as u32;
        start
    }
}
