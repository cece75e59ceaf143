//! The queries about a kernel's sub-groups.

use super::kernel::signature_for;
use super::prelude::*;
use crate::base::features::MAX_GROUP_SIZE;
use crate::ir::SUB_GROUP_SIZE;
use crate::runtime::device::Device;
use crate::runtime::kernel::Kernel;

const SIZE: u64 = SUB_GROUP_SIZE as u64;
pub const MAX_SUB_GROUPS: u64 = MAX_GROUP_SIZE / SIZE;

#[unsafe(no_mangle)]
pub extern "C" fn clGetKernelSubGroupInfo(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_kernel_sub_group_info,
    input_bytes: usize,
    input: In<u64>,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    entry("clGetKernelSubGroupInfo", kernel, || {
        let kernel = kernel.get()?;
        let required = signature_for(&kernel, device)?.required_size;
        let is_sizes = |bytes: usize, most: usize| {
            bytes.is_multiple_of(8) && (1..=most).contains(&(bytes / 8))
        };
        let product = |most: usize| {
            let given = !input.is_null() && is_sizes(input_bytes, most);
            ensure!(given, CL_INVALID_VALUE, "input_value is not up to {most} size_t");
            Ok(input.values(input_bytes / 8).fold(1, u64::saturating_mul))
        };
        let answer = Answer(room, value, size);
        match name {
            CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => product(3).and_then(|_| answer.value(SIZE)),
            CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => answer.value(product(3)?.div_ceil(SIZE)),
            CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
                ensure!(
                    is_sizes(room, 3),
                    CL_INVALID_VALUE,
                    "param_value_size is not 1 to 3 size_t"
                );
                let count = product(1)?;
                let local = required.unwrap_or([count.min(MAX_SUB_GROUPS) * SIZE, 1, 1]);
                let local = &local[..room / 8];
                let fits = count > 0 && local.iter().product::<u64>().div_ceil(SIZE) == count;
                answer.list(if fits { local } else { &[0; 3][..room / 8] })
            }
            CL_KERNEL_MAX_NUM_SUB_GROUPS => answer.value(MAX_SUB_GROUPS),
            CL_KERNEL_COMPILE_NUM_SUB_GROUPS => answer.value(0u64),
            _ => unknown_query(name),
        }
    })
}
