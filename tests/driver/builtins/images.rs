use super::sweep::{integer, saturated, to_bytes};
use crate::support::*;
use lanecl::builtins::Scalar;
use rustc_apfloat::ieee::{Double, Half};
use rustc_apfloat::{Float, FloatConvert};

/// An order, the channel that gives each colour component, and the component in each channel.
type Order = (u32, [Option<usize>; 4], &'static [usize]);

const ORDERS: [Order; 7] = [
    (CL_RGBA, [Some(0), Some(1), Some(2), Some(3)], &[0, 1, 2, 3]),
    (CL_BGRA, [Some(2), Some(1), Some(0), Some(3)], &[2, 1, 0, 3]),
    (CL_RG, [Some(0), Some(1), None, None], &[0, 1]),
    (CL_R, [Some(0), None, None, None], &[0]),
    (CL_A, [None, None, None, Some(0)], &[3]),
    (CL_INTENSITY, [Some(0); 4], &[0]),
    (CL_LUMINANCE, [Some(0), Some(0), Some(0), None], &[0]),
];

/// A channel type, how it is stored, and the scalar of its colours.
const TYPES: [(u32, Scalar, Scalar); 12] = [
    (CL_UNORM_INT8, Scalar::UChar, Scalar::Float),
    (CL_UNORM_INT16, Scalar::UShort, Scalar::Float),
    (CL_SNORM_INT8, Scalar::Char, Scalar::Float),
    (CL_SNORM_INT16, Scalar::Short, Scalar::Float),
    (CL_HALF_FLOAT, Scalar::Half, Scalar::Float),
    (CL_FLOAT, Scalar::Float, Scalar::Float),
    (CL_SIGNED_INT8, Scalar::Char, Scalar::Int),
    (CL_SIGNED_INT16, Scalar::Short, Scalar::Int),
    (CL_SIGNED_INT32, Scalar::Int, Scalar::Int),
    (CL_UNSIGNED_INT8, Scalar::UChar, Scalar::UInt),
    (CL_UNSIGNED_INT16, Scalar::UShort, Scalar::UInt),
    (CL_UNSIGNED_INT32, Scalar::UInt, Scalar::UInt),
];

fn greatest(stored: Scalar) -> f64 {
    saturated(stored, i128::MAX) as f64
}

fn encode(stored: Scalar, colour: Scalar, value: f64) -> u64 {
    let bits = match (stored, colour) {
        (Scalar::Float, _) => (value as f32).to_bits().into(),
        (Scalar::Half, _) => {
            let half: Half = Double::from_bits(value.to_bits().into()).convert(&mut false).value;
            half.to_bits() as u64
        }
        (_, Scalar::Float) => {
            saturated(stored, (value.max(-1.0) * greatest(stored)).round_ties_even() as i128)
        }
        _ => saturated(stored, value as i128),
    };
    bits & stored.elem().ones()
}

fn decode(stored: Scalar, colour: Scalar, bits: u64) -> f64 {
    match (stored, colour) {
        (Scalar::Float, _) => f32::from_bits(bits as u32).into(),
        (Scalar::Half, _) => {
            let double: Double = Half::from_bits(bits.into()).convert(&mut false).value;
            f64::from_bits(double.to_bits() as u64)
        }
        (_, Scalar::Float) => integer(stored, bits) as f64 / greatest(stored),
        _ => integer(stored, bits) as f64,
    }
}

#[test]
fn every_format_is_written_and_read() {
    // Work-items beyond the image must write nothing and read the border colour.
    let source = "kernel void store(write_only image2d_t image, global double4 *colours) {
        int x = get_global_id(0);
        WRITE(image, (int2)(x, 0), CONVERT(colours[x]));
    }
    kernel void load(read_only image2d_t image, global double4 *colours) {
        int x = get_global_id(0);
        const sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        colours[x] = convert_double4(READ(image, border, (int2)(x, 0)));
    }";
    const WIDTH: usize = 37;
    let (queue, mut rng) = (Queue::new(), fastrand::Rng::with_seed(1));
    for (data_type, stored, colour) in TYPES {
        let (letters, range) = match colour {
            Scalar::Float => ("f", -300..300),
            Scalar::Int => ("i", -40_000..40_000),
            _ => ("ui", 0..80_000),
        };
        let options = format!(
            "-DWRITE=write_image{letters} -DREAD=read_image{letters} -DCONVERT=convert_{}4",
            colour.name()
        );
        let program = queue.build(source, &options);
        let mut component = |_| match colour {
            Scalar::Float => f64::from(rng.i32(range.clone())) / 256.0,
            _ => f64::from(rng.i32(range.clone()) >> rng.u32(..10)),
        };
        let colours: Vec<_> = (0..WIDTH + 3).map(|_| [0; 4].map(&mut component)).collect();
        for (order, sources, components) in ORDERS {
            if order == CL_BGRA && stored.bits() > 8
                || matches!(order, CL_INTENSITY | CL_LUMINANCE) && colour != Scalar::Float
            {
                continue;
            }
            let channel =
                |x: usize, channel: usize| encode(stored, colour, colours[x][components[channel]]);
            let channels =
                (0..WIDTH).flat_map(|x| (0..components.len()).map(move |k| channel(x, k)));
            let mut texels = to_bytes(stored, channels);
            texels.resize(2 * texels.len(), 0);
            let (format, blank) = ((order, data_type), vec![0u8; texels.len()]);
            let image = queue.image(CL_MEM_OBJECT_IMAGE2D, format, [WIDTH, 2, 1], &blank);
            let buffer = queue.buffer(&colours);
            queue.launch(&program.kernel("store", &[&image, &buffer]), &[colours.len()], None);
            assert_eq!(queue.read_image::<u8>(&image), texels, "{format:x?}");

            queue.launch(&program.kernel("load", &[&image, &buffer]), &[colours.len()], None);
            for (x, actual) in queue.read(&buffer).into_iter().enumerate() {
                for (k, source) in sources.into_iter().enumerate() {
                    let expected = match source {
                        Some(source) if x < WIDTH => decode(stored, colour, channel(x, source)),
                        _ => f64::from(source.is_none() && k == 3),
                    };
                    let tolerance =
                        if expected.fract() == 0.0 { 0.0 } else { 2e-7 * expected.abs() };
                    assert!(
                        (actual[k] - expected).abs() <= tolerance,
                        "{format:x?} {x}: {actual:?}"
                    );
                }
            }
        }
    }
}

/// The texels that one coordinate reads, each with its weight; the border is left out.
fn taps(s: f64, size: usize, normalized: bool, addressing: u32, filter: u32) -> Vec<(usize, f64)> {
    let (u, size) = (if normalized { s * size as f64 } else { s }, size as i64);
    let s = match addressing {
        CL_ADDRESS_MIRRORED_REPEAT => (s - 2.0 * (s / 2.0).round_ties_even()).abs() * size as f64,
        _ => u,
    };
    let weighted = match (filter, (s - 0.5).floor()) {
        (CL_FILTER_NEAREST, _) => vec![(s.floor(), 1.0)],
        (_, first) => vec![(first, first + 1.5 - s), (first + 1.0, s - 0.5 - first)],
    };
    let texel = |index: i64| match addressing {
        CL_ADDRESS_CLAMP => Some(index).filter(|index| (0..size).contains(index)),
        CL_ADDRESS_REPEAT => Some(index.rem_euclid(size)),
        _ => Some(index.clamp(0, size - 1)),
    };
    let tap = |(index, weight): (f64, f64)| Some((texel(index as i64)? as usize, weight));
    weighted.into_iter().filter_map(tap).collect()
}

#[test]
fn samplers_address_and_filter_every_kind_of_image() {
    let source = "kernel void k(IMAGE image, sampler_t sampler, global float4 *v) {
        v[get_global_id(0)] = read_imagef(image, sampler, v[get_global_id(0)].AT);
    }";
    let kinds = [
        (CL_MEM_OBJECT_IMAGE1D, "image1d_t -DAT=x", [5, 1, 1], false),
        (CL_MEM_OBJECT_IMAGE1D_ARRAY, "image1d_array_t -DAT=xz", [5, 1, 3], true),
        (CL_MEM_OBJECT_IMAGE2D, "image2d_t -DAT=xy", [5, 4, 1], false),
        (CL_MEM_OBJECT_IMAGE2D_ARRAY, "image2d_array_t -DAT=xyzw", [5, 4, 3], true),
        (CL_MEM_OBJECT_IMAGE3D, "image3d_t -DAT=xyzw", [5, 4, 3], false),
    ];
    let modes = [
        (false, CL_ADDRESS_CLAMP),
        (false, CL_ADDRESS_CLAMP_TO_EDGE),
        (true, CL_ADDRESS_CLAMP),
        (true, CL_ADDRESS_REPEAT),
        (true, CL_ADDRESS_MIRRORED_REPEAT),
    ];
    let (queue, mut rng) = (Queue::new(), fastrand::Rng::with_seed(2));
    let texels: Vec<_> = (0..60).map(|_| rng.f32()).collect();
    for (kind, options, size, layered) in kinds {
        let program = queue.build(source, &format!("-DIMAGE={options}"));
        let image = queue.image(kind, (CL_R, CL_FLOAT), size, &texels);
        for (normalized, addressing) in modes {
            for filter in [CL_FILTER_NEAREST, CL_FILTER_LINEAR] {
                let step = if normalized { 1.0 / 32.0 } else { 1.0 / 8.0 };
                let mut points: Vec<_> =
                    (0..500).map(|_| [0; 4].map(|_| rng.i16(-20..70) as f32 * step)).collect();
                points[0][0] = 1e12;
                let (buffer, sampler) =
                    (queue.buffer(&points), queue.sampler(normalized, addressing, filter));
                queue.launch(
                    &program.kernel("k", &[&image, &sampler, &buffer]),
                    &[points.len()],
                    None,
                );
                for (point, actual) in points.iter().zip(queue.read(&buffer)) {
                    let [xs, ys, zs] = [0, 1, 2].map(|axis| match f64::from(point[axis]) {
                        _ if size[axis] == 1 => vec![(0, 1.0)],
                        s if layered && axis == 2 => {
                            vec![((s.round_ties_even() as usize).min(2), 1.0)]
                        }
                        s => taps(s, size[axis], normalized, addressing, filter),
                    });
                    let sum = |taps: &[(usize, f64)], value: &dyn Fn(usize) -> f64| -> f64 {
                        taps.iter().map(|&(index, weight)| weight * value(index)).sum()
                    };
                    let texel = |x, y, z| f64::from(texels[(z * size[1] + y) * size[0] + x]);
                    let expected = sum(&zs, &|z| sum(&ys, &|y| sum(&xs, &|x| texel(x, y, z))));
                    assert!(
                        (f64::from(actual[0]) - expected).abs() < 1e-6
                            && actual[1..] == [0.0, 0.0, 1.0],
                        "{options} {addressing:x} {filter:x} {point:?}: {actual:?}, not {expected}"
                    );
                }
            }
        }
    }
}

#[test]
fn colours_may_be_halves() {
    let source = "kernel void k(read_write image1d_t image) {
        int x = get_global_id(0);
        write_imageh(image, x, read_imageh(image, x).wzyx * 2.0h);
    }";
    let queue = Queue::new();
    let texels: Vec<_> = (0x3c00..0x3c80u16).collect();
    let image = queue.image(CL_MEM_OBJECT_IMAGE1D, (CL_RGBA, CL_HALF_FLOAT), [32, 1, 1], &texels);
    queue.launch(&queue.build(source, "-cl-std=CL3.0").kernel("k", &[&image]), &[32], None);
    let expected: Vec<_> = texels.iter().map(|bits| (bits ^ 3) + 0x400).collect();
    assert_eq!(queue.read_image::<u16>(&image), expected);
}

#[test]
fn queries_describe_the_image() {
    let source = "kernel void k(image3d_t volume, write_only image2d_array_t stack, global int8 *v) {
        v[0] = (int8)(get_image_dim(volume), get_image_dim(stack), get_image_array_size(stack),
            get_image_depth(volume));
        v[1].lo = (int4)(get_image_width(stack), get_image_height(volume),
            get_image_channel_order(stack) == CLK_RG, get_image_channel_data_type(volume) == CLK_FLOAT);
    }";
    let queue = Queue::new();
    let volume = queue.image(CL_MEM_OBJECT_IMAGE3D, (CL_R, CL_FLOAT), [2, 3, 4], &[0f32; 24]);
    let stack =
        queue.image(CL_MEM_OBJECT_IMAGE2D_ARRAY, (CL_RG, CL_UNORM_INT8), [5, 6, 7], &[0u16; 210]);
    let out = queue.buffer(&[[0; 8]; 2]);
    queue.launch(&queue.build(source, "").kernel("k", &[&volume, &stack, &out]), &[1], None);
    assert_eq!(queue.read(&out), [[2, 3, 4, 0, 5, 6, 7, 4], [5, 3, 1, 1, 0, 0, 0, 0]]);
}
