//! What compiled code may take for granted about the launches that it serves.

/// The default assumes nothing, and so serves every launch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Facts {
    /// Every group that the code runs is whole and has this size.
    pub local_size: Option<[u32; 3]>,
    /// A multiple of the local size, unless the kernel ignores groups.
    pub global_size: Option<[u64; 3]>,
    pub dimensions: Option<u8>,
    /// The global offset is 0 in every dimension.
    pub no_offset: bool,
    /// Offset plus global size is below [`Facts::SMALL`] in every dimension.
    pub small_ids: bool,
    /// Every buffer and image argument spans fewer than [`Facts::SMALL`] bytes.
    pub small_buffers: bool,
    /// The memory of no buffer or image argument overlaps another's.
    pub disjoint: bool,
    /// One for each argument, or empty.
    pub args: Vec<ArgFact>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ArgFact {
    #[default]
    Unknown,
    /// The zero-extended bits of a scalar or a sampler.
    Bits(u64),
    /// One of the kernel's [`tallies`](super::tallies), of which each thread has its own copy.
    OwnTally,
    Image {
        channel_order: u32,
        channel_type: u32,
    },
}

impl Facts {
    /// Leaves room below 2^31 for the constant part of an address.
    pub const SMALL: u64 = (1 << 31) - (1 << 24);
}
