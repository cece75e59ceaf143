//! What the device offers. The API's answers and the language's macros both come from here.

/// Each is a macro in OpenCL C.
pub const EXTENSIONS: &[&str] = &[
    "cl_ext_float_atomics",
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_expect_assume",
    "cl_khr_extended_bit_ops",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_image2d_from_buffer",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_integer_dot_product",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
];

/// The platform's extensions, which the device lists too. They do not touch the language.
pub const PLATFORM_EXTENSIONS: &[&str] = &[
    "cl_khr_create_command_queue",
    "cl_khr_device_uuid",
    "cl_khr_extended_versioning",
    "cl_khr_gl_sharing",
    "cl_khr_icd",
    "cl_khr_il_program",
    "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_khr_spirv_queries",
    "cl_khr_suggested_local_work_size",
];

/// The major version of an extension.
pub fn extension_version(name: &str) -> u32 {
    if name == "cl_khr_integer_dot_product" { 2 } else { 1 }
}

/// The optional features of OpenCL C 3.0. Each has version 3.0.0 and is a macro from 3.0 on.
pub const FEATURES: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_ext_fp32_global_atomic_add",
    "__opencl_c_ext_fp32_global_atomic_min_max",
    "__opencl_c_ext_fp32_local_atomic_add",
    "__opencl_c_ext_fp32_local_atomic_min_max",
    "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max",
    "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_min_max",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

/// The device's OpenCL version, as in `__OPENCL_VERSION__`.
pub const OPENCL_VERSION: u32 = 310;
/// The versions of OpenCL C that the device lists, as in `__OPENCL_C_VERSION__`.
pub const LANGUAGE_VERSIONS: &[u32] = &[100, 110, 120, 300, 310];

/// Whether the device has this extension or optional feature.
pub fn has(name: &str) -> bool {
    EXTENSIONS.contains(&name) || FEATURES.contains(&name)
}

/// Work-items in a group, and in each dimension of one.
pub const MAX_GROUP_SIZE: u64 = 4096;
pub const LOCAL_MEMORY_BYTES: u64 = 256 << 10;
pub const MAX_CONSTANT_ARGS: u32 = 128;
pub const MAX_PARAMETER_BYTES: u64 = 4096;
pub const PRINTF_BUFFER_BYTES: u64 = 16 << 20;
/// The alignment of buffers, of local arguments and of the largest type.
pub const BUFFER_ALIGNMENT: u64 = 128;

pub const MAX_READ_IMAGE_ARGS: u32 = 128;
pub const MAX_WRITE_IMAGE_ARGS: u32 = 64;
pub const MAX_SAMPLERS: u32 = 16;
pub const MAX_IMAGE_2D_SIZE: u64 = 16384;
pub const MAX_IMAGE_3D_SIZE: u64 = 2048;
pub const MAX_IMAGE_LAYERS: u64 = 2048;
pub const MAX_IMAGE_BUFFER_TEXELS: u64 = 1 << 27;
