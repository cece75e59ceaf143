//! Finds barriers that not all work-items of a group reach together.

/// Where a work-item of the running group is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// A partial group has no such work-item.
    Absent,
    /// It is running, or has returned.
    Away,
    /// At the barrier of this site, which the group has not yet passed.
    Waiting(usize),
}

/// A work-item that waits at the barrier of `site`, and one that has gone elsewhere.
pub struct Divergence {
    pub site: usize,
    pub waiting: usize,
    pub missing: usize,
    /// `None` if it has returned.
    pub missing_site: Option<usize>,
}

pub struct Meeting {
    places: Vec<Place>,
    /// The fences that all who wait have asked for.
    flags: u64,
}

impl Meeting {
    pub fn new(items: usize) -> Self {
        Self { places: vec![Place::Absent; items], flags: !0 }
    }

    pub fn start_group(&mut self) {
        self.places.fill(Place::Absent);
    }

    pub fn start(&mut self, item: usize) {
        self.places[item] = Place::Away;
    }

    pub fn arrive(&mut self, item: usize, site: usize, flags: u64) {
        self.places[item] = Place::Waiting(site);
        self.flags &= flags;
    }

    /// The first work-item to go on ends the meeting: this gives its fences, and who was missing.
    pub fn depart(&mut self, item: usize) -> Option<(u64, Option<Divergence>)> {
        let here @ Place::Waiting(site) = self.places[item] else { return None };
        let mut divergence = None;
        for (missing, place) in self.places.iter_mut().enumerate() {
            if *place == Place::Absent {
                continue;
            }
            if *place != here && divergence.is_none() {
                let missing_site =
                    if let Place::Waiting(other) = *place { Some(other) } else { None };
                divergence = Some(Divergence { site, waiting: item, missing, missing_site });
            }
            *place = Place::Away;
        }
        Some((std::mem::replace(&mut self.flags, !0), divergence))
    }
}
