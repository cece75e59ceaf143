//! Reading, writing and querying images. The bodies are in `library/texel.cl` and `image.cl`.

use super::emit::Call;
use super::library::Library;
use super::table::Body::{self, Emit};
use super::table::{Builtin, builtin};
use super::types::{FIXED, FLOAT, HALF, ImageKind, Scalar, Ty};
use crate::ir::abi::sampler;
use crate::ir::{Elem, ImageField, Op, Type, Value};

static IMAGES: Library =
    Library::new(&[include_str!("library/texel.cl"), include_str!("library/image.cl")]);

const READ: &str = "S4(s2d,sampler,int2) S4(s2d,sampler,float2) S4(r2d,int2) \
    S4(s3d,sampler,int4) S4(s3d,sampler,float4) S4(r3d,int4) \
    S4(s1d,sampler,int) S4(s1d,sampler,float) S4(r1d,int) S4(r1dbuffer,int) \
    S4(s1darray,sampler,int2) S4(s1darray,sampler,float2) S4(r1darray,int2) \
    S4(s2darray,sampler,int4) S4(s2darray,sampler,float4) S4(r2darray,int4)";
const WRITE: &str = "void(w2d,int2,S4) void(w3d,int4,S4) void(w1d,int,S4) \
    void(w1dbuffer,int,S4) void(w1darray,int2,S4) void(w2darray,int4,S4)";
const QUERY: &str = "int(q2d) int(q3d) int(q1d) int(q1dbuffer) int(q1darray) int(q2darray)";

const fn field(name: &'static str, signatures: &'static str, field: ImageField) -> Builtin {
    builtin(name, signatures, FIXED, Body::Op(Op::Image(field))).widths(&[1])
}

pub(super) const ROWS: &[Builtin] = &[
    builtin("read_imagef", READ, FLOAT, Emit(read)).widths(&[1]),
    builtin("read_imagei", READ, &[Scalar::Int], Emit(read)).widths(&[1]),
    builtin("read_imageui", READ, &[Scalar::UInt], Emit(read)).widths(&[1]),
    builtin("read_imageh", READ, HALF, Emit(read)).widths(&[1]).in_float(),
    builtin("write_imageh", WRITE, HALF, Emit(write)).widths(&[1]).in_float(),
    builtin("write_imagef", WRITE, FLOAT, Emit(write)).widths(&[1]),
    builtin("write_imagei", WRITE, &[Scalar::Int], Emit(write)).widths(&[1]),
    builtin("write_imageui", WRITE, &[Scalar::UInt], Emit(write)).widths(&[1]),
    builtin("get_image_dim", "int2(q2d) int2(q2darray) int4(q3d)", FIXED, Emit(sizes)),
    builtin("get_image_array_size", "ulong(q1darray) ulong(q2darray)", FIXED, Emit(layers)),
    field("get_image_width", QUERY, ImageField::Width),
    field("get_image_height", "int(q2d) int(q3d) int(q2darray)", ImageField::Height),
    field("get_image_depth", "int(q3d)", ImageField::Depth),
    field("get_image_channel_order", QUERY, ImageField::ChannelOrder),
    field("get_image_channel_data_type", QUERY, ImageField::ChannelType),
    // The bodies hold an image of any kind as a `ulong`.
    field("__lanecl_image_data", "ulong(ulong)", ImageField::Data),
    field("__lanecl_image_row_pitch", "long(ulong)", ImageField::RowPitch),
    field("__lanecl_image_slice_pitch", "long(ulong)", ImageField::SlicePitch),
    field("__lanecl_image_order", "int(ulong)", ImageField::ChannelOrder),
    field("__lanecl_image_type", "int(ulong)", ImageField::ChannelType),
];

fn get(c: &mut Call, field: ImageField) -> Value {
    c.b.inst(Op::Image(field), Type::I32, &[c.args[0]])
}

/// The fields that hold the image's size along each coordinate, and whether a layer follows them.
fn shape(c: &Call) -> (&'static [ImageField], bool) {
    const SIZES: &[ImageField] = &[ImageField::Width, ImageField::Height, ImageField::Depth];
    let Ty::Image(kind, _) = c.params[0] else { unreachable!("not an image") };
    match kind {
        ImageKind::D1 | ImageKind::D1Buffer => (&SIZES[..1], false),
        ImageKind::D1Array => (&SIZES[..1], true),
        ImageKind::D2 => (&SIZES[..2], false),
        ImageKind::D2Array => (&SIZES[..2], true),
        ImageKind::D3 => (SIZES, false),
    }
}

fn sizes(c: &mut Call) -> Value {
    let sizes: Vec<_> = shape(c).0.iter().map(|&field| get(c, field)).collect();
    c.vector(&sizes)
}

fn layers(c: &mut Call) -> Value {
    let layers = get(c, ImageField::Layers);
    c.b.resize(Elem::I64, false, layers)
}

/// The operands that say where: the layer, then each of three coordinates with the image's size
/// along it. What the image lacks is a constant 0 of 1, which folds away.
fn location(c: &mut Call, coordinates: Value) -> Vec<Value> {
    let (sizes, layered) = shape(c);
    let layer =
        if layered { layer(c, coordinates, sizes.len() as u8) } else { c.b.int(Type::I32, 0) };
    let absent = [c.b.func.constant(c.b.ty(coordinates).lane(), 0), c.b.int(Type::I32, 1)];
    let axes = (0..3).flat_map(|axis| match sizes.get(axis) {
        Some(&size) => [c.b.extract(coordinates, axis as u8), get(c, size)],
        None => absent,
    });
    [layer].into_iter().chain(axes).collect()
}

fn layer(c: &mut Call, coordinates: Value, lane: u8) -> Value {
    let mut layer = c.b.extract(coordinates, lane);
    if c.b.ty(layer).elem.is_float() {
        let rounded = c.b.unary(Op::Rint, layer);
        layer = c.b.convert(Op::FToS, Elem::I32, rounded);
    }
    let count = get(c, ImageField::Layers);
    let (raised, last) =
        (c.b.binary_const(Op::MaxS, layer, 0), c.b.binary_const(Op::Add, count, -1));
    c.b.binary(Op::MinS, raised, last)
}

fn read(c: &mut Call) -> Value {
    let (sampler, coordinates) = match *c.args {
        [_, sampler, coordinates] => (sampler, coordinates),
        _ => (c.b.int(Type::I32, sampler::ADDRESS_NONE.into()), c.args[1]),
    };
    let never_filters = c.scalar != Scalar::Float
        || c.b.func.as_const(sampler).is_some_and(|bits| bits as u32 & sampler::FILTER_LINEAR == 0);
    let name = match shape(c).0.len() {
        _ if !c.b.ty(coordinates).elem.is_float() => "read_exact",
        _ if never_filters => "read_nearest",
        1 => "read_1d",
        2 => "read_2d",
        _ => "read_3d",
    };
    let mut args = vec![c.args[0], sampler];
    args.extend(location(c, coordinates));
    if name == "read_nearest" {
        // Spares the sampler's arithmetic on coordinates that the image lacks.
        args.push(c.b.int(Type::I32, shape(c).0.len() as i64));
    }
    c.library(&IMAGES, name, c.result.ir(), &args)
}

fn write(c: &mut Call) -> Value {
    let mut args = vec![c.args[0], c.args[2]];
    args.extend(location(c, c.args[1]));
    c.library(&IMAGES, "write", Type::VOID, &args)
}
