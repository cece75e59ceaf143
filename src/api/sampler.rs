//! Samplers.

use super::pointer::property;
use super::prelude::*;
use crate::runtime::context::{Sampler, SamplerMode};

#[unsafe(no_mangle)]
pub extern "C" fn clCreateSampler(
    context: Handle<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    error: Out<cl_int>,
) -> Handle<Sampler> {
    create("clCreateSampler", context, error, || {
        let mode = SamplerMode { normalized: normalized != CL_FALSE, addressing, filter };
        Sampler::new(context.share()?, mode, Vec::new())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateSamplerWithProperties(
    context: Handle<Context>,
    properties: In<cl_sampler_properties>,
    error: Out<cl_int>,
) -> Handle<Sampler> {
    create("clCreateSamplerWithProperties", context, error, || {
        let context = context.share()?;
        let names =
            [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];
        let list = properties.properties(&names.map(u64::from), CL_INVALID_VALUE)?;
        let [normalized, addressing, filter] =
            names.map(|name| property(&list, name.into()).map(|value| value as u32));
        let mode = SamplerMode {
            normalized: normalized != Some(CL_FALSE),
            addressing: addressing.unwrap_or(CL_ADDRESS_CLAMP),
            filter: filter.unwrap_or(CL_FILTER_NEAREST),
        };
        Sampler::new(context, mode, list)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainSampler(sampler: Handle<Sampler>) -> cl_int {
    entry("clRetainSampler", sampler, || sampler.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseSampler(sampler: Handle<Sampler>) -> cl_int {
    entry("clReleaseSampler", sampler, || sampler.release().map(drop))
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetSamplerInfo(
    sampler: Handle<Sampler>,
    name: cl_sampler_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    entry("clGetSamplerInfo", sampler, || {
        let sampler = sampler.get()?;
        let answer = Answer(room, value, size);
        match name {
            CL_SAMPLER_REFERENCE_COUNT => answer.value(handle::references(&sampler)),
            CL_SAMPLER_CONTEXT => answer.value(handle::of(&sampler.context)),
            CL_SAMPLER_NORMALIZED_COORDS => answer.flag(sampler.mode.normalized),
            CL_SAMPLER_ADDRESSING_MODE => answer.value(sampler.mode.addressing),
            CL_SAMPLER_FILTER_MODE => answer.value(sampler.mode.filter),
            CL_SAMPLER_PROPERTIES => answer.list(&sampler.properties),
            _ => unknown_query(name),
        }
    })
}
