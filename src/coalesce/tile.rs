//! The work-items that one pass through the code runs: a grid of packs, each a grid of lanes.

/// The directions in which something differs from pack to pack: a set of [`X`] and [`Y`].
pub type Across = u8;
pub const X: Across = 1;
pub const Y: Across = 2;

/// Its work-items are numbered pack by pack; packs, and lanes in a pack, row by row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile {
    /// The kernel's dimensions that the tile's x and y, and then the outermost loop, run along.
    pub dims: [u8; 3],
    /// The lanes of a pack along x and y. All four counts are powers of two.
    pub pack: [u32; 2],
    pub packs: [u32; 2],
}

impl Tile {
    pub const ONE: Self = Self { dims: [0, 1, 2], pack: [1, 1], packs: [1, 1] };

    pub fn lanes(self) -> usize {
        (self.pack[0] * self.pack[1]) as usize
    }

    pub fn pack_count(self) -> usize {
        (self.packs[0] * self.packs[1]) as usize
    }

    pub fn items(self) -> usize {
        self.lanes() * self.pack_count()
    }

    /// The work-items along x, y and the outermost loop.
    pub fn extent(self) -> [u32; 3] {
        [self.pack[0] * self.packs[0], self.pack[1] * self.packs[1], 1]
    }

    /// The same, by the kernel's dimension.
    pub fn granule(self) -> [u64; 3] {
        let mut granule = [1; 3];
        for (dim, size) in self.dims.into_iter().zip(self.extent()) {
            granule[dim as usize] = size.into();
        }
        granule
    }

    pub fn with_one_lane(self) -> Self {
        Self { dims: self.dims, ..Self::ONE }
    }

    pub fn with_packs(self, packs: [u32; 2]) -> Self {
        Self { packs, ..self }
    }

    /// The directions in which it has several packs.
    pub fn directions(self) -> Across {
        (u8::from(self.packs[0] > 1) * X) | (u8::from(self.packs[1] > 1) * Y)
    }

    pub fn pack_position(self, pack: usize) -> [u32; 2] {
        [pack as u32 % self.packs[0], pack as u32 / self.packs[0]]
    }

    pub fn position(self, item: usize) -> [u32; 3] {
        let [x, y] = self.pack_position(item / self.lanes());
        let lane = (item % self.lanes()) as u32;
        [x * self.pack[0] + lane % self.pack[0], y * self.pack[1] + lane / self.pack[0], 0]
    }

    /// The first pack that shares with `pack` whatever differs only in the directions `across`.
    pub fn leader(self, across: Across, pack: usize) -> usize {
        let [x, y] = self.pack_position(pack);
        let keep = |direction, position| if across & direction != 0 { position } else { 0 };
        (keep(X, x) + keep(Y, y) * self.packs[0]) as usize
    }

    pub fn leaders(self, across: Across) -> impl Iterator<Item = usize> + Clone {
        (0..self.pack_count()).filter(move |&pack| self.leader(across, pack) == pack)
    }

    /// The packs that `leader` leads, itself included.
    pub fn followers(self, across: Across, leader: usize) -> impl Iterator<Item = usize> {
        (leader..self.pack_count()).filter(move |&pack| self.leader(across, pack) == leader)
    }

    /// The directions in which a table with one entry per work-item differs between packs.
    pub fn spread<T: PartialEq>(self, table: &[T]) -> Across {
        let pack = |index: usize| &table[index * self.lanes()..][..self.lanes()];
        let differs =
            |other| (0..self.pack_count()).any(|at| pack(at) != pack(self.leader(other, at)));
        (u8::from(differs(Y)) * X) | (u8::from(differs(X)) * Y)
    }

    /// Whether such a table has the same entry in all lanes of each pack.
    pub fn is_flat<T: PartialEq>(self, table: &[T]) -> bool {
        table.chunks(self.lanes()).all(|pack| pack.iter().all(|entry| *entry == pack[0]))
    }
}
