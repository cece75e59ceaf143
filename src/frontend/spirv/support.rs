//! What the device says of SPIR-V when it is asked.

use rspirv::spirv::Capability::{self, *};
use std::ffi::CStr;

pub const VERSIONS: &[(u32, u32)] = &[(1, 0), (1, 1), (1, 2), (1, 3), (1, 4), (1, 5), (1, 6)];

pub const INSTRUCTION_SETS: &[&CStr] = &[c"OpenCL.std", c"OpenCL.DebugInfo.100"];

pub const EXTENSIONS: &[&CStr] = &[
    c"SPV_EXT_shader_atomic_float_add",
    c"SPV_EXT_shader_atomic_float_min_max",
    c"SPV_KHR_bit_instructions",
    c"SPV_KHR_expect_assume",
    c"SPV_KHR_integer_dot_product",
    c"SPV_KHR_linkonce_odr",
    c"SPV_KHR_no_integer_wrap_decoration",
    c"SPV_KHR_non_semantic_info",
    c"SPV_KHR_subgroup_rotate",
];

pub const CAPABILITIES: &[Capability] = &[
    Addresses,
    AtomicFloat32AddEXT,
    AtomicFloat32MinMaxEXT,
    AtomicFloat64AddEXT,
    AtomicFloat64MinMaxEXT,
    BitInstructions,
    DotProduct,
    DotProductInput4x8Bit,
    DotProductInput4x8BitPacked,
    ExpectAssumeKHR,
    Float16,
    Float16Buffer,
    Float64,
    GenericPointer,
    GroupNonUniform,
    GroupNonUniformArithmetic,
    GroupNonUniformBallot,
    GroupNonUniformClustered,
    GroupNonUniformRotateKHR,
    GroupNonUniformShuffle,
    GroupNonUniformShuffleRelative,
    GroupNonUniformVote,
    Groups,
    Image1D,
    ImageBasic,
    ImageBuffer,
    ImageReadWrite,
    Int16,
    Int64,
    Int64Atomics,
    Int8,
    Kernel,
    Linkage,
    LiteralSampler,
    Sampled1D,
    SampledBuffer,
    SubgroupDispatch,
    UniformDecoration,
    Vector16,
];
