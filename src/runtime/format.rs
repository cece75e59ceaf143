//! Image formats: which exist, which the device has, and the bytes of a colour in each.

use crate::base::error::Result;
use crate::{ensure, fail};
use opencl_sys::*;
use rustc_apfloat::ieee::{Half, Single};
use rustc_apfloat::{Float, FloatConvert};

/// A format that the device supports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub order: cl_channel_order,
    pub data_type: cl_channel_type,
}

/// Each supported order, with the colour component (red is 0) that each channel stores.
const ORDERS: &[(cl_channel_order, &[usize])] = &[
    (CL_RGBA, &[0, 1, 2, 3]),
    (CL_BGRA, &[2, 1, 0, 3]),
    (CL_R, &[0]),
    (CL_RG, &[0, 1]),
    (CL_A, &[3]),
    (CL_INTENSITY, &[0]),
    (CL_LUMINANCE, &[0]),
];

/// Each supported type, with its size.
const TYPES: &[(cl_channel_type, usize)] = &[
    (CL_UNORM_INT8, 1),
    (CL_UNORM_INT16, 2),
    (CL_SNORM_INT8, 1),
    (CL_SNORM_INT16, 2),
    (CL_SIGNED_INT8, 1),
    (CL_SIGNED_INT16, 2),
    (CL_SIGNED_INT32, 4),
    (CL_UNSIGNED_INT8, 1),
    (CL_UNSIGNED_INT16, 2),
    (CL_UNSIGNED_INT32, 4),
    (CL_HALF_FLOAT, 2),
    (CL_FLOAT, 4),
];

fn look_up<T: Copy>(table: &[(u32, T)], key: u32) -> Option<T> {
    table.iter().find(|row| row.0 == key).map(|row| row.1)
}

/// Whether OpenCL defines this combination.
#[allow(non_upper_case_globals)]
fn is_defined(order: cl_channel_order, data_type: cl_channel_type) -> bool {
    let size = look_up(TYPES, data_type);
    let is_integer = (CL_SIGNED_INT8..=CL_UNSIGNED_INT32).contains(&data_type);
    match order {
        CL_RGBA if data_type == CL_UNORM_INT_101010_2 => true,
        CL_R | CL_A | CL_RG | CL_RA | CL_Rx | CL_RGx | CL_RGBA => size.is_some(),
        CL_INTENSITY | CL_LUMINANCE => size.is_some() && !is_integer,
        CL_BGRA | CL_ARGB | CL_ABGR => size == Some(1),
        CL_RGB | CL_RGBx => (CL_UNORM_SHORT_565..=CL_UNORM_INT_101010).contains(&data_type),
        CL_sRGB | CL_sRGBx | CL_sRGBA | CL_sBGRA => data_type == CL_UNORM_INT8,
        CL_DEPTH => matches!(data_type, CL_UNORM_INT16 | CL_FLOAT),
        _ => false,
    }
}

impl Format {
    pub fn new(order: cl_channel_order, data_type: cl_channel_type) -> Result<Self> {
        ensure!(
            is_defined(order, data_type),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "channel order {order:#x} and type {data_type:#x} do not make an image format"
        );
        if look_up(ORDERS, order).is_none() || look_up(TYPES, data_type).is_none() {
            fail!(
                CL_IMAGE_FORMAT_NOT_SUPPORTED,
                "the device has no images of channel order {order:#x} and type {data_type:#x}"
            );
        }
        Ok(Self { order, data_type })
    }

    pub fn supported() -> impl Iterator<Item = Self> {
        let with_types =
            |&(order, _): &(u32, _)| TYPES.iter().map(move |row| Self { order, data_type: row.0 });
        ORDERS.iter().flat_map(with_types).filter(|it| is_defined(it.order, it.data_type))
    }

    pub fn texel_bytes(self) -> usize {
        self.components().len() * self.channel_bytes()
    }

    /// One texel. `colour` holds floats, signed or unsigned integers, as the type demands.
    pub fn encode(self, colour: [u32; 4]) -> Vec<u8> {
        let channel = |&component: &usize| {
            self.encode_channel(colour[component])
                .to_le_bytes()
                .into_iter()
                .take(self.channel_bytes())
        };
        self.components().iter().flat_map(channel).collect()
    }

    fn encode_channel(self, bits: u32) -> u32 {
        let unsigned_max = u32::MAX >> (32 - 8 * self.channel_bytes());
        let signed_max = (unsigned_max >> 1) as i32;
        // The cast saturates, and takes NaN to 0.
        let scaled = |max: f32| (f32::from_bits(bits) * max).round_ties_even() as i32;
        let signed = |value: i32| value.clamp(-signed_max - 1, signed_max) as u32;
        match self.data_type {
            CL_UNORM_INT8 | CL_UNORM_INT16 => {
                scaled(unsigned_max as f32).clamp(0, unsigned_max as i32) as u32
            }
            CL_SNORM_INT8 | CL_SNORM_INT16 => signed(scaled(signed_max as f32)),
            CL_SIGNED_INT8 | CL_SIGNED_INT16 => signed(bits as i32),
            CL_HALF_FLOAT => {
                let half: Half = Single::from_bits(bits.into()).convert(&mut false).value;
                half.to_bits() as u32
            }
            _ => bits.min(unsigned_max),
        }
    }

    fn components(self) -> &'static [usize] {
        look_up(ORDERS, self.order).expect("the order is supported")
    }

    fn channel_bytes(self) -> usize {
        look_up(TYPES, self.data_type).expect("the type is supported")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn encode(order: u32, data_type: u32, colour: [u32; 4]) -> Vec<u8> {
        Format::new(order, data_type).unwrap().encode(colour)
    }

    #[test]
    fn colours_round_to_even_and_saturate() {
        let floats = [0.5, 2.0, -1.5, f32::NAN].map(f32::to_bits);
        assert_eq!(encode(CL_RGBA, CL_UNORM_INT8, floats), [128, 255, 0, 0]);
        assert_eq!(encode(CL_BGRA, CL_SNORM_INT8, floats), [128, 127, 64, 0]);
        assert_eq!(encode(CL_RG, CL_HALF_FLOAT, floats), [0, 0x38, 0, 0x40]);
        let integers = [300, -300i32 as u32, 7, 70_000];
        assert_eq!(encode(CL_RG, CL_SIGNED_INT8, integers), [127, 128]);
        assert_eq!(encode(CL_A, CL_UNSIGNED_INT16, integers), [255, 255]);
    }

    #[test]
    fn an_absent_format_differs_from_a_meaningless_one() {
        let code = |order, data_type| Format::new(order, data_type).unwrap_err().code;
        assert_eq!(code(CL_RGB, CL_UNORM_SHORT_565), CL_IMAGE_FORMAT_NOT_SUPPORTED);
        assert_eq!(code(CL_BGRA, CL_FLOAT), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    }
}
