//! The operations. Arithmetic works lane by lane, on operands of the result's type unless noted.
//! It is total: nothing but a memory access can trap, so everything pure may be speculated.

use super::{Collective, Combine, FuncId, GlobalId, List, Slot, Var};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // Floating values: they stand in no block, are interned, and are available everywhere.
    /// These bits (zero-extended) in every lane.
    Const(u64),
    /// One entry of the list per lane; never all equal.
    Lanes(List),
    /// Any value; each use may see another.
    Undef,
    /// The address of a private object. Scalar IR only.
    SlotAddr(Slot),
    /// The address of a module's variable. Scalar IR only.
    GlobalAddr(GlobalId),

    /// A block's parameter; those of the entry block are the function's.
    Param,
    /// Reads a mutable variable. `ssa::resolve` turns these and `Set` into plain SSA.
    Get(Var),
    /// `[value]`
    Set(Var),

    Add,
    Sub,
    Mul,
    MulHiS,
    MulHiU,
    /// Division and remainder take a divisor of 0 as 1, and wrap on `MIN / -1`.
    DivS,
    DivU,
    RemS,
    RemU,
    /// `And`, `Or` and `Xor` take integers or `Bool`.
    And,
    Or,
    Xor,
    /// Shifts and rotations take their count modulo the width.
    Shl,
    ShrS,
    ShrU,
    Rotl,
    MinS,
    MinU,
    MaxS,
    MaxU,
    Abs,
    /// `Clz` and `Ctz` of 0 give the width.
    Clz,
    Ctz,
    Popcount,
    /// `[pointer, byte offset]`: an `Add` whose result points into the same object as its first
    /// operand. No pass may turn an `Add` into it, or swap its operands.
    PtrAdd,

    FAdd,
    FSub,
    FMul,
    FDiv,
    /// `a * b + c`, rounded once.
    Fma,
    /// `a < b ? a : b`
    FMin,
    /// `a > b ? a : b`
    FMax,
    Sqrt,
    FNeg,
    FAbs,
    Floor,
    Ceil,
    Trunc,
    /// To the nearest whole number, ties to even.
    Rint,

    /// Comparisons give one `Bool` per lane.
    ICmp(IntCmp),
    FCmp(FloatCmp),
    /// `[condition, if true, if false]`. The condition is one `Bool`, or one per lane.
    Select,

    /// Widens an integer or a `Bool`.
    ZExt,
    SExt,
    /// Keeps an integer's low bits. Never gives a `Bool`.
    Narrow,
    /// Between any two float types, rounded once to nearest even.
    FConvert,
    /// From `I32` or `I64` to `F32` or `F64`, rounded to nearest even.
    SToF,
    UToF,
    /// From `F32` or `F64` to `I32` or `I64`, towards zero, saturating; NaN gives 0.
    FToS,
    FToU,
    /// `FToS` for built-ins that never use the result of an operand out of range: it is then any.
    FToSInRange,
    /// To another type of the same size in bytes; the lane count may change.
    Bitcast,

    /// A scalar in every lane.
    Splat,
    /// A vector of its scalar operands, one per lane.
    Build,
    Extract(u8),
    /// `[a, b]`, vectors of one type. Lane `i` of the result is lane `list[i]` of `a` followed by
    /// `b`, or anything if that is [`Op::ANY_LANE`]. The result may have another lane count.
    Shuffle(List),
    /// Whether any, or every, lane of a mask is on.
    Any,
    All,
    /// A mask as an `I64`, lane 0 in bit 0.
    MaskBits,

    /// `[address]`. No access needs its address aligned.
    Load(Access),
    /// `[address, value]`
    Store(Access),
    /// `[address, mask]`. Lanes that are off touch no memory and give 0. Lane IR only, as are the
    /// next four.
    MaskedLoad(Access),
    /// `[address, value, mask]`
    MaskedStore(Access),
    /// `[base, indices, mask]`: lane `i` is at `base + indices[i] * scale`, with signed `I32` or
    /// `I64` indices and a scale of 1, 2, 4 or 8. Lanes that are off touch no memory and give 0.
    Gather(Access, u8),
    /// `[base, indices, value, mask]`. Of lanes with one address, the last wins.
    Scatter(Access, u8),
    /// `[address]`: a hint, which never faults.
    Prefetch,
    /// `[address]`: whether a generic address is private, local or global. Scalar IR only.
    IsIn(Space),
    /// `[to, from, bytes]` with a constant size, between the same or disjoint objects. Gone after
    /// `opt::flatten`, like `Zero` and `Call`.
    Copy {
        to: Access,
        from: Access,
    },
    /// `[address, bytes]` with a constant size.
    Zero(Access),
    /// `[address, operand]`, or `[address, expected, new]` for `CompareExchange`, on a scalar
    /// `I32` or `I64`. Gives the old value. Atomic loads and stores are volatile accesses.
    Atomic(AtomicOp, Space, Order, Scope),
    Fence(Order, Scope),

    /// All work-items of the group meet here. It fences all memory, but checked execution holds
    /// the source to `[fence flags]` if they are given. Scalar IR only, as are the next five.
    Barrier,
    Collective(Collective),
    /// An `I64`, for a dimension of 0, 1 or 2.
    WorkItem(Query, u8),
    /// `[image]`: a field of an [`ImageDescriptor`](super::abi::ImageDescriptor).
    Image(ImageField),
    Call(FuncId),
    /// Calls the driver with up to eight scalars, for one scalar or none.
    Host(HostFn),
    /// `[address, up to six I64]`: a C call that gives an `I64` or nothing. Lane IR only.
    CallAddress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntCmp {
    Eq,
    Ne,
    LtS,
    LeS,
    LtU,
    LeU,
}

/// `Ne` and `Unordered` are true when an operand is NaN; the others are false.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatCmp {
    Eq,
    Ne,
    Lt,
    Le,
    Unordered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Private,
    Local,
    Global,
    /// Nothing writes it while a kernel runs.
    Constant,
    /// Any of private, local and global.
    Generic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    /// The alignment in bytes that the source promises. Only checked execution reads it.
    pub align: u8,
    pub volatile: bool,
    /// An atomic load or store, which is volatile too. Only checked execution reads it.
    pub atomic: bool,
    /// In lane IR, accesses of two different regions never overlap; 0 may overlap any.
    pub region: u16,
}

impl Access {
    pub const fn plain(space: Space) -> Self {
        Self { space, align: 1, volatile: false, atomic: false, region: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Add,
    Sub,
    And,
    Or,
    Xor,
    MinS,
    MinU,
    MaxS,
    MaxU,
    Exchange,
    CompareExchange,
    /// On the floats whose bits the operands are. `FMin` and `FMax` prefer a number to NaN. Scalar
    /// IR only.
    FAdd,
    FMin,
    FMax,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    Sequential,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    Group,
    Device,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    /// The same in every dimension.
    Dimensions,
    GlobalSize,
    GlobalOffset,
    /// Of this group, which at the far edge of a range may be partial.
    LocalSize,
    EnqueuedLocalSize,
    GroupCount,
    GroupId,
    LocalId,
    GlobalId,
}

/// `Data` and the pitches are `I64`, the others `I32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageField {
    Data,
    RowPitch,
    SlicePitch,
    Width,
    Height,
    Depth,
    Layers,
    ChannelOrder,
    ChannelType,
}

/// A row of the table in `builtins::host`. A pure one reads and writes no memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HostFn {
    pub index: u16,
    pub pure: bool,
}

impl Op {
    /// In a shuffle's list: the lane may hold anything.
    pub const ANY_LANE: u64 = 255;

    pub fn is_floating(self) -> bool {
        use Op::*;
        matches!(self, Const(_) | Lanes(_) | Undef | SlotAddr(_) | GlobalAddr(_))
    }

    /// The access of a plain, masked or indexed load or store.
    pub fn access(self) -> Option<Access> {
        use Op::*;
        match self {
            Load(access) | Store(access) | MaskedLoad(access) | MaskedStore(access) => Some(access),
            Gather(access, _) | Scatter(access, _) => Some(access),
            _ => None,
        }
    }

    pub fn is_load(self) -> bool {
        matches!(self, Op::Load(_) | Op::MaskedLoad(_) | Op::Gather(..))
    }

    /// Whether it must run even if its result is unused.
    pub fn has_effect(self) -> bool {
        use Op::*;
        match self {
            Load(access) | MaskedLoad(access) | Gather(access, _) => access.volatile,
            Store(_) | MaskedStore(_) | Scatter(..) | Prefetch | Copy { .. } | Zero(_) => true,
            Set(_) | Atomic(..) | Fence(..) | Barrier | Call(_) | CallAddress => true,
            Collective(_) => true,
            Host(function) => !function.pure,
            _ => false,
        }
    }

    /// Whether the result depends on the operands alone, within one work-item.
    pub fn is_pure(self) -> bool {
        !self.has_effect() && !self.is_load() && !matches!(self, Op::Param | Op::Get(_))
    }
}

impl AtomicOp {
    pub fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FMin | Self::FMax)
    }

    /// What makes the new integer of the old one and the operand, unless it is an exchange.
    pub fn arithmetic(self) -> Option<Op> {
        Some(match self {
            Self::Add => Op::Add,
            Self::Sub => Op::Sub,
            Self::And => Op::And,
            Self::Or => Op::Or,
            Self::Xor => Op::Xor,
            Self::MinS => Op::MinS,
            Self::MinU => Op::MinU,
            Self::MaxS => Op::MaxS,
            Self::MaxU => Op::MaxU,
            _ => return None,
        })
    }

    /// What merges two operands into one, if anything does.
    pub fn merger(self) -> Option<Combine> {
        let op = if self == Self::Sub { Op::Add } else { self.arithmetic()? };
        Combine::ALL.into_iter().find(|combine| combine.op() == op)
    }
}
