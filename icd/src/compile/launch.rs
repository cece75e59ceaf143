//! The launch that `lanecl compile` specialises a kernel for: what the user names, and otherwise
//! the commonest, with separate buffers under 2 GB and no offset.

use super::Request;
use crate::Result;
use lanecl::base::features::MAX_GROUP_SIZE;
use lanecl::coalesce::{ArgFact, Facts};
use lanecl::frontend::{Kernel, KernelArgument};
use lanecl::ir::abi::sampler;
use lanecl::ir::{Op, Param, Type};
use lanecl::runtime::compile::FlatKernel;
use lanecl::runtime::format::Format;
use opencl_sys::*;

/// By the number of dimensions.
const USUAL_GROUPS: [[u64; 3]; 3] = [[256, 1, 1], [16, 16, 1], [8, 8, 4]];

macro_rules! by_name {
    ($($name:ident)*) => { &[$((stringify!($name), $name)),*] };
}

const CHANNELS: &[(&str, u32)] = by_name!(
    CL_RGBA CL_BGRA CL_R CL_RG CL_A CL_INTENSITY CL_LUMINANCE
    CL_UNORM_INT8 CL_UNORM_INT16 CL_SNORM_INT8 CL_SNORM_INT16 CL_HALF_FLOAT CL_FLOAT
    CL_SIGNED_INT8 CL_SIGNED_INT16 CL_SIGNED_INT32
    CL_UNSIGNED_INT8 CL_UNSIGNED_INT16 CL_UNSIGNED_INT32
);

pub fn facts(kernel: &Kernel, flat: &FlatKernel, request: &Request) -> Result<Facts> {
    let [local, global] = [&request.local_size, &request.global_size].map(Option::as_deref);
    let given = local.map(padded);
    if let (Some(given), Some(required)) = (given, kernel.required_size)
        && given != required
    {
        return Err(format!("it requires the local size {}", spelled(&required)).into());
    }
    let chosen = given.or(kernel.required_size).or(kernel.size_hint);
    let spanned = chosen.and_then(|size| size.iter().rposition(|&items| items > 1));
    let named = local.into_iter().chain(global).map(<[u64]>::len).max();
    let dimensions = named.unwrap_or(dimensions_asked(flat)).max(spanned.map_or(1, |it| it + 1));
    let (local, global) = (chosen.unwrap_or(USUAL_GROUPS[dimensions - 1]), global.map(padded));
    if local.into_iter().fold(1, u64::saturating_mul) > MAX_GROUP_SIZE {
        return Err(format!("a group has at most {MAX_GROUP_SIZE} work-items").into());
    }
    let has_groups = !flat.ignores_groups();
    let divides = |global: [u64; 3]| (0..3).all(|axis| global[axis].is_multiple_of(local[axis]));
    if has_groups && !global.is_none_or(divides) {
        let local = spelled(&local[..dimensions]);
        return Err(format!("the local size {local} does not divide the global size").into());
    }
    let fact = |argument: &KernelArgument| {
        let given = request.arguments.iter().rfind(|(name, _)| *name == argument.name);
        given.map_or(Ok(ArgFact::Unknown), |(_, value)| argument_fact(argument, value))
    };
    Ok(Facts {
        local_size: has_groups.then(|| local.map(|items| items as u32)),
        global_size: global,
        dimensions: Some(dimensions as u8),
        no_offset: true,
        small_ids: global.iter().flatten().all(|&size| size < Facts::SMALL),
        small_buffers: true,
        disjoint: true,
        args: kernel.arguments.iter().map(fact).collect::<Result<_>>()?,
    })
}

pub fn describe(facts: &Facts) -> String {
    let dimensions = facts.dimensions.map_or(3, usize::from);
    match facts.local_size {
        Some(size) => format!("groups of {}", spelled(&size.map(u64::from)[..dimensions])),
        None => format!("{dimensions}D, any groups"),
    }
}

fn dimensions_asked(flat: &FlatKernel) -> usize {
    let body = &flat.body;
    let instructions = body.blocks.values().flat_map(|block| &block.insts);
    let asked = instructions.filter_map(|&inst| match body[inst].op {
        Op::WorkItem(_, dimension) => Some(usize::from(dimension) + 1),
        _ => None,
    });
    asked.max().unwrap_or(1)
}

fn padded(size: &[u64]) -> [u64; 3] {
    [0, 1, 2].map(|axis| size.get(axis).copied().unwrap_or(1))
}

fn spelled(size: &[u64]) -> String {
    size.iter().map(u64::to_string).collect::<Vec<_>>().join("x")
}

fn argument_fact(argument: &KernelArgument, value: &str) -> Result<ArgFact> {
    let KernelArgument { name, type_name, .. } = argument;
    let words: Vec<_> = value.split(',').map(|word| word.trim().to_ascii_uppercase()).collect();
    let fact = match argument.param {
        Param::Value(ty) if ty.elem.is_int() && !ty.is_vector() => integer(value, ty),
        Param::Image => image_format(&words),
        Param::Sampler => sampler_bits(&words),
        _ => return Err(format!("code is never specialised for '{type_name} {name}'").into()),
    };
    Ok(fact.ok_or_else(|| format!("'{value}' is no value for '{type_name} {name}'"))?)
}

/// Signed or unsigned.
fn integer(text: &str, ty: Type) -> Option<ArgFact> {
    let (number, ones) = (text.parse::<i128>().ok()?, ty.elem.ones());
    let range = -i128::from(ones / 2) - 1..=i128::from(ones);
    range.contains(&number).then_some(ArgFact::Bits(number as u64 & ones))
}

fn image_format(words: &[String]) -> Option<ArgFact> {
    let code = |word: &str| {
        let name = format!("CL_{}", word.trim_start_matches("CL_"));
        CHANNELS.iter().find(|row| row.0 == name).map(|row| row.1)
    };
    let [order, data_type] = words else { return None };
    let format = Format::new(code(order)?, code(data_type)?).ok()?;
    Some(ArgFact::Image { channel_order: format.order, channel_type: format.data_type })
}

fn sampler_bits(words: &[String]) -> Option<ArgFact> {
    let (mut coordinates, mut address, mut filter) =
        (0, sampler::ADDRESS_NONE, sampler::FILTER_NEAREST);
    for word in words {
        match word.as_str() {
            "NORMALIZED" => coordinates = sampler::NORMALIZED_COORDS,
            "NONE" => address = sampler::ADDRESS_NONE,
            "CLAMP_TO_EDGE" => address = sampler::ADDRESS_CLAMP_TO_EDGE,
            "CLAMP" => address = sampler::ADDRESS_CLAMP,
            "REPEAT" => address = sampler::ADDRESS_REPEAT,
            "MIRRORED_REPEAT" => address = sampler::ADDRESS_MIRRORED_REPEAT,
            "NEAREST" => filter = sampler::FILTER_NEAREST,
            "LINEAR" => filter = sampler::FILTER_LINEAR,
            _ => return None,
        }
    }
    Some(ArgFact::Bits((coordinates | address | filter).into()))
}
