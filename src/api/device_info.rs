//! `clGetDeviceInfo`.

use super::platform::{self, PLATFORM, name_version, with_versions};
use super::prelude::*;
use super::queue::HOST_QUEUE_FLAGS;
use crate::base::features::*;
use crate::frontend;
use crate::runtime::{binary, machine};

/// Outside the range of PCI vendors and of the identifiers that Khronos has given out.
const VENDOR_ID: cl_uint = 0x4c43_4c00;
/// Work-items in a group should be a multiple of the widest pack of lanes.
pub const GROUP_SIZE_MULTIPLE: usize = 16;
/// The query must look like a date. This one says that no version has been passed officially.
const NO_CONFORMANCE_VERSION: &str = "v0000-01-01-00";

const FLOATING_POINT: cl_device_fp_config = CL_FP_DENORM
    | CL_FP_INF_NAN
    | CL_FP_ROUND_TO_NEAREST
    | CL_FP_ROUND_TO_ZERO
    | CL_FP_ROUND_TO_INF
    | CL_FP_FMA;
const ATOMICS: cl_device_atomic_capabilities = CL_DEVICE_ATOMIC_ORDER_RELAXED
    | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
    | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | CL_DEVICE_ATOMIC_SCOPE_DEVICE
    | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
const DOT_PRODUCT_ACCELERATION_PACKED: cl_device_info =
    CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR;

// The queries of `cl_ext_float_atomics`, which `opencl-sys` lacks.
const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;
/// Load and store, add, and min and max: in global memory, and from bit 16 in local memory.
const FLOAT_ATOMICS: u64 = 0b111 << 16 | 0b111;

#[unsafe(no_mangle)]
pub extern "C" fn clGetDeviceInfo(
    device: Handle<Device>,
    name: cl_device_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    entry("clGetDeviceInfo", device, || {
        let device = device.get()?;
        let answer = Answer(room, value, size);
        if let Some(value) = number(&device, name) {
            answer.value(value)
        } else if let Some(value) = wide_number(name) {
            answer.value(value)
        } else if let Some(value) = flag(name) {
            answer.flag(value)
        } else if let Some(value) = text(name) {
            answer.text(value)
        } else {
            structured(&device, name, answer)
        }
    })
}

/// The answers of type `cl_uint`.
fn number(device: &Arc<Device>, name: cl_device_info) -> Option<cl_uint> {
    let lanes = |element_bytes: u32| machine::vector_bytes() / element_bytes;
    Some(match name {
        CL_DEVICE_VENDOR_ID => VENDOR_ID,
        CL_DEVICE_NUMERIC_VERSION => platform::NUMERIC_VERSION,
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => make_version(1, 2, 0),
        CL_DEVICE_REFERENCE_COUNT => handle::references(device),
        CL_DEVICE_MAX_COMPUTE_UNITS | CL_DEVICE_PARTITION_MAX_SUB_DEVICES => {
            device.compute_units as cl_uint
        }
        CL_DEVICE_MAX_CLOCK_FREQUENCY => *machine::MEGAHERTZ,
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => 3,
        CL_DEVICE_ADDRESS_BITS => 64,
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => 16,
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT | CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT => {
            lanes(2).min(16)
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_INT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => lanes(4),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => lanes(8),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => 8 * BUFFER_ALIGNMENT as cl_uint,
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => BUFFER_ALIGNMENT as cl_uint,
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => CL_READ_WRITE_CACHE,
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE
        | CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT => 64,
        CL_DEVICE_LOCAL_MEM_TYPE => CL_GLOBAL,
        CL_DEVICE_MAX_CONSTANT_ARGS => MAX_CONSTANT_ARGS,
        CL_DEVICE_MAX_READ_IMAGE_ARGS => MAX_READ_IMAGE_ARGS,
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => {
            MAX_WRITE_IMAGE_ARGS
        }
        CL_DEVICE_MAX_SAMPLERS => MAX_SAMPLERS,
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => 1,
        CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS
        | CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_NODE_MASK_KHR
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE => 0,
        CL_DEVICE_MAX_NUM_SUB_GROUPS => super::sub_group::MAX_SUB_GROUPS as u32,
        _ => return None,
    })
}

/// The answers of 64 bits: `cl_ulong`, `size_t` and bit fields.
fn wide_number(name: cl_device_info) -> Option<u64> {
    const { assert!(size_of::<usize>() == 8) };
    Some(match name {
        CL_DEVICE_TYPE => CL_DEVICE_TYPE_CPU,
        CL_DEVICE_MAX_WORK_GROUP_SIZE => MAX_GROUP_SIZE,
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => GROUP_SIZE_MULTIPLE as u64,
        CL_DEVICE_GLOBAL_MEM_SIZE => *machine::MEMORY_BYTES,
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => machine::max_allocation(),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => machine::max_allocation().min(16 << 20),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => *machine::CACHE_BYTES,
        CL_DEVICE_LOCAL_MEM_SIZE => LOCAL_MEMORY_BYTES,
        CL_DEVICE_MAX_PARAMETER_SIZE => MAX_PARAMETER_BYTES,
        CL_DEVICE_PRINTF_BUFFER_SIZE => PRINTF_BUFFER_BYTES,
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => MAX_IMAGE_2D_SIZE,
        CL_DEVICE_IMAGE3D_MAX_WIDTH
        | CL_DEVICE_IMAGE3D_MAX_HEIGHT
        | CL_DEVICE_IMAGE3D_MAX_DEPTH => MAX_IMAGE_3D_SIZE,
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => MAX_IMAGE_BUFFER_TEXELS,
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => MAX_IMAGE_LAYERS,
        CL_DEVICE_SINGLE_FP_CONFIG => FLOATING_POINT | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
        CL_DEVICE_DOUBLE_FP_CONFIG | CL_DEVICE_HALF_FP_CONFIG => FLOATING_POINT,
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => 1,
        CL_DEVICE_EXECUTION_CAPABILITIES => CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL,
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => HOST_QUEUE_FLAGS,
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => ATOMICS,
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM,
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT
        | CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => FLOAT_ATOMICS,
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR => {
            CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR
                | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR
        }
        CL_DEVICE_SVM_CAPABILITIES => super::shared::capabilities(),
        CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT
        | CL_DEVICE_PARTITION_AFFINITY_DOMAIN
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => 0,
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            frontend::MAX_VARIABLE_BYTES
        }
        _ => return None,
    })
}

fn flag(name: cl_device_info) -> Option<bool> {
    Some(match name {
        CL_DEVICE_AVAILABLE
        | CL_DEVICE_COMPILER_AVAILABLE
        | CL_DEVICE_LINKER_AVAILABLE
        | CL_DEVICE_IMAGE_SUPPORT
        | CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT
        | CL_DEVICE_ENDIAN_LITTLE
        | CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT
        | CL_DEVICE_HOST_UNIFIED_MEMORY
        | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => true,
        CL_DEVICE_ERROR_CORRECTION_SUPPORT
        | CL_DEVICE_LUID_VALID_KHR
        | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS
        | CL_DEVICE_PIPE_SUPPORT => false,
        _ => return None,
    })
}

fn text(name: cl_device_info) -> Option<String> {
    Some(match name {
        CL_DEVICE_NAME => machine::PROCESSOR_NAME.clone(),
        CL_DEVICE_VENDOR => platform::NAME.into(),
        CL_DEVICE_PROFILE => platform::PROFILE.into(),
        CL_DEVICE_VERSION => platform::VERSION.into(),
        // Clients key their caches of binaries on it.
        CL_DRIVER_VERSION => format!("{}+binary.{}", env!("CARGO_PKG_VERSION"), binary::VERSION),
        CL_DEVICE_OPENCL_C_VERSION => "OpenCL C 1.2 LaneCL".into(),
        CL_DEVICE_EXTENSIONS => extensions().join(" "),
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => NO_CONFORMANCE_VERSION.into(),
        CL_DEVICE_BUILT_IN_KERNELS => String::new(),
        _ => return None,
    })
}

fn structured(device: &Device, name: cl_device_info, answer: Answer) -> Result<()> {
    match name {
        CL_DEVICE_PLATFORM => answer.value(handle::of(&PLATFORM)),
        CL_DEVICE_PARENT_DEVICE => {
            answer.value(device.parent.as_ref().map(handle::of).unwrap_or_default())
        }
        CL_DEVICE_UUID_KHR => answer.value(uuid(CL_DEVICE_NAME)),
        CL_DRIVER_UUID_KHR => answer.value(uuid(CL_DRIVER_VERSION)),
        CL_DEVICE_LUID_KHR => answer.value([0u8; 8]),
        // No form has an instruction of its own.
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR
        | DOT_PRODUCT_ACCELERATION_PACKED => answer.value([CL_FALSE; 6]),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => answer.list(&[MAX_GROUP_SIZE; 3]),
        CL_DEVICE_PARTITION_PROPERTIES if device.compute_units == 1 => answer.value(0isize),
        CL_DEVICE_PARTITION_PROPERTIES => {
            answer.list(&[CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS])
        }
        CL_DEVICE_PARTITION_TYPE if device.parent.is_none() => answer.value(0isize),
        CL_DEVICE_PARTITION_TYPE => answer.list(&device.partition),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => {
            let row = |name| name_version(name, make_version(extension_version(name), 0, 0));
            answer.list(&extensions().into_iter().map(row).collect::<Vec<_>>())
        }
        CL_DEVICE_OPENCL_C_FEATURES => answer.list(&with_versions(FEATURES, 3)),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            let row = |number: &u32| {
                name_version("OpenCL C", make_version(number / 100, number / 10 % 10, 0))
            };
            answer.list(&LANGUAGE_VERSIONS.iter().map(row).collect::<Vec<_>>())
        }
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => answer.list::<cl_name_version>(&[]),
        _ => super::intermediate::device_info(name, answer),
    }
}

/// Stands for the answer to another query, and so is the same in every process.
fn uuid(of: cl_device_info) -> [u8; 16] {
    let hash =
        blake3::hash(format!("{} {}", platform::NAME, text(of).unwrap_or_default()).as_bytes());
    std::array::from_fn(|index| hash.as_bytes()[index])
}

fn extensions() -> Vec<&'static str> {
    [EXTENSIONS, PLATFORM_EXTENSIONS].concat()
}
