//! What became of a kernel, in terms of its source.

use super::tile::Tile;
use crate::ir::Pos;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

/// How the lanes of a pack reach memory, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AccessKind {
    Consecutive,
    Shuffled,
    /// Gathered, unless a test finds the lanes consecutive.
    Checked,
    Gathered,
    /// An atomic for each lane in turn.
    Serial,
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Why work-items are not SIMD lanes, if they are not.
    pub one_lane: Option<&'static str>,
    /// The tile of each barrier region that has work for every work-item.
    pub tiles: Vec<Tile>,
    /// The worst load (`false`) and store (`true`) of each line.
    pub accesses: BTreeMap<(Pos, bool), AccessKind>,
}

impl Report {
    pub(super) fn note(&mut self, pos: Pos, is_store: bool, kind: AccessKind) {
        let worst = self.accesses.entry((pos, is_store)).or_insert(kind);
        *worst = kind.max(*worst);
    }

    /// One line: the lanes, and each kind of tile.
    pub fn summary(&self) -> String {
        let mut sizes: Vec<_> = self.tiles.iter().map(|tile| tile.extent()).collect();
        sizes.sort_unstable();
        sizes.dedup();
        let sizes: Vec<_> = sizes.iter().map(|[x, y, _]| format!("{x}x{y}")).collect();
        let lanes = match (self.one_lane, self.tiles.first()) {
            (None, Some(tile)) => {
                format!("{} lanes along dimension {}", tile.lanes(), tile.dims[0])
            }
            (reason, _) => format!("one lane ({})", reason.unwrap_or("all work is uniform")),
        };
        format!(
            "{lanes}; {} work-item loop(s), {} work-items at a time",
            self.tiles.len(),
            sizes.join(" or ")
        )
    }

    /// The summary, then a line for each access that is not uniform.
    pub fn explain(&self, files: &[Arc<str>]) -> String {
        let mut text = self.summary();
        for (&(pos, is_store), kind) in self.accesses.iter().filter(|((pos, _), _)| pos.line != 0) {
            let indexed = if is_store { "scatter" } else { "gather" };
            let how = match kind {
                AccessKind::Consecutive => "one vector".into(),
                AccessKind::Shuffled => "vectors and shuffles".into(),
                AccessKind::Checked => {
                    format!("one vector when consecutive, otherwise a {indexed}")
                }
                AccessKind::Gathered => format!("a {indexed}"),
                AccessKind::Serial => "atomics, one lane at a time".into(),
            };
            let (file, what) = (&files[pos.file as usize], if is_store { "store" } else { "load" });
            write!(text, "\n  {file}:{}: {what}: {how}", pos.line).unwrap();
        }
        text
    }
}
