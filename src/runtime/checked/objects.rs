//! Where a launch's objects are, and which of them an address belongs to.

use super::instrument::{Object, Touch};
use super::races::Shadow;
use crate::ir::Space;

/// What a launch binds to a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Nothing that the launch knows the size of.
    Value,
    Buffer {
        address: u64,
        size: u64,
        read_only: bool,
    },
    Local {
        size: u64,
    },
    /// The built-ins that reach its texels keep inside it by themselves.
    Image {
        address: u64,
        size: u64,
    },
    /// Memory of the host's, of which the driver knows nothing.
    Foreign,
}

pub struct Bound {
    /// `None` while only the code knows it.
    pub start: Option<u64>,
    /// For a private object: where each work-item has its own, if they have said.
    starts: Vec<u64>,
    pub space: Space,
    pub size: u64,
    pub read_only: bool,
    pub is_exempt: bool,
    /// Its shadow and its offset there, if accesses to it can race.
    pub shadow: Option<(usize, u64)>,
}

pub struct Objects {
    pub all: Vec<Bound>,
    pub shadows: Vec<Shadow>,
}

impl Objects {
    pub fn new(objects: &[Object], extents: &[Extent]) -> Self {
        let mut this = Self { all: vec![], shadows: vec![] };
        for (index, object) in objects.iter().enumerate() {
            let extent = extents.get(index).copied().unwrap_or(Extent::Value);
            let (start, size) = match extent {
                Extent::Buffer { address, size, .. } | Extent::Image { address, size } => {
                    (Some(address), size)
                }
                Extent::Local { size } => (None, size),
                Extent::Value | Extent::Foreign => (None, object.size.unwrap_or(0)),
            };
            let is_shared = object.outlives_launch() || object.space == Space::Local;
            this.all.push(Bound {
                start,
                starts: vec![],
                space: object.space,
                size,
                read_only: object.space == Space::Constant
                    || matches!(extent, Extent::Buffer { read_only: true, .. }),
                is_exempt: matches!(extent, Extent::Image { .. } | Extent::Foreign),
                shadow: is_shared.then_some((this.shadows.len(), 0)),
            });
            this.shadows.extend(is_shared.then(|| Shadow::new(size)));
        }
        this.shadow_buffers(objects, extents);
        this
    }

    /// Buffers that overlap share a shadow, and those that nothing writes need none.
    fn shadow_buffers(&mut self, objects: &[Object], extents: &[Extent]) {
        let span = |(index, extent): (usize, &Extent)| match *extent {
            Extent::Buffer { address, size, .. } => Some((address, address + size, index)),
            _ => None,
        };
        let mut spans: Vec<_> = extents.iter().enumerate().filter_map(span).collect();
        spans.sort_unstable();
        let mut rest = &spans[..];
        while let Some(&(start, mut end, _)) = rest.first() {
            let mut count = 1;
            while let Some(next) = rest.get(count).filter(|next| next.0 < end) {
                (end, count) = (end.max(next.1), count + 1);
            }
            let overlapping;
            (overlapping, rest) = rest.split_at(count);
            if overlapping.iter().any(|span| objects[span.2].is_written) {
                for &(address, _, index) in overlapping {
                    self.all[index].shadow = Some((self.shadows.len(), address - start));
                }
                self.shadows.push(Shadow::new(end - start));
            }
        }
    }

    pub fn declare(&mut self, object: usize, item: usize, address: u64) {
        let starts = &mut self.all[object].starts;
        starts.resize(starts.len().max(item + 1), 0);
        starts[item] = address;
    }

    /// The object that an access lies in or nearest to, and its start.
    pub fn nearest(&self, address: u64, touch: Touch, item: usize) -> Option<(usize, u64)> {
        let candidates = self.all.iter().enumerate().filter_map(|(index, object)| {
            // The compiler moves private data that never changes to constant memory.
            let spaces = [Space::Generic, object.space];
            (spaces.contains(&touch.space) || object.space == Space::Constant).then_some(())?;
            let start = object.start.or_else(|| object.starts.get(item).copied())?;
            let past = address.saturating_add(touch.size).saturating_sub(start + object.size);
            Some((past.max(start.saturating_sub(address)), object.read_only, index, start))
        });
        candidates.min().map(|(.., index, start)| (index, start))
    }
}
