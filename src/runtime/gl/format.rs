//! The OpenCL format for each of OpenGL's internal formats.

use crate::base::error::Result;
use crate::fail;
use crate::runtime::format::Format;
use opencl_sys::*;

const RED: u32 = 0x1903;
const RG: u32 = 0x8227;
const RGB: u32 = 0x1907;
const RGBA: u32 = 0x1908;
const BGRA: u32 = 0x80E1;
const R8: u32 = 0x8229;
const RG8: u32 = 0x822B;
const RGB8: u32 = 0x8051;
const RGBA8: u32 = 0x8058;

/// Each channel type, OpenGL's name for it, and the internal formats with 1, 2 and 4 such channels.
const TYPES: [(cl_channel_type, u32, [u32; 3]); 12] = [
    (CL_UNORM_INT8, 0x1401, [R8, RG8, RGBA8]),
    (CL_UNORM_INT16, 0x1403, [0x822A, 0x822C, 0x805B]),
    (CL_SNORM_INT8, 0x1400, [0x8F94, 0x8F95, 0x8F97]),
    (CL_SNORM_INT16, 0x1402, [0x8F98, 0x8F99, 0x8F9B]),
    (CL_SIGNED_INT8, 0x1400, [0x8231, 0x8237, 0x8D8E]),
    (CL_SIGNED_INT16, 0x1402, [0x8233, 0x8239, 0x8D88]),
    (CL_SIGNED_INT32, 0x1404, [0x8235, 0x823B, 0x8D82]),
    (CL_UNSIGNED_INT8, 0x1401, [0x8232, 0x8238, 0x8D7C]),
    (CL_UNSIGNED_INT16, 0x1403, [0x8234, 0x823A, 0x8D76]),
    (CL_UNSIGNED_INT32, 0x1405, [0x8236, 0x823C, 0x8D70]),
    (CL_HALF_FLOAT, 0x140B, [0x822D, 0x822F, 0x881A]),
    (CL_FLOAT, 0x1406, [0x822E, 0x8230, 0x8814]),
];

/// For 1, 2 and 4 channels: the order, and OpenGL's pixel format for fractions and for integers.
const ORDERS: [(cl_channel_order, [u32; 2]); 3] =
    [(CL_R, [RED, 0x8D94]), (CL_RG, [RG, 0x8228]), (CL_RGBA, [RGBA, 0x8D99])];

/// A format, in the terms of both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Texel {
    pub format: Format,
    pub internal_format: u32,
    pub pixel_format: u32,
    pub pixel_type: u32,
}

impl Texel {
    pub fn of(reported: u32) -> Result<Self> {
        let internal_format = match reported {
            RED => R8,
            RG => RG8,
            // OpenGL 1.0 named a format by its number of channels.
            3 | 4 | RGB | RGB8 | RGBA | BGRA => RGBA8,
            sized => sized,
        };
        for (data_type, pixel_type, formats) in TYPES {
            if let Some(column) = formats.iter().position(|&it| it == internal_format) {
                let (order, pixel_formats) = ORDERS[column];
                let is_integer = (CL_SIGNED_INT8..=CL_UNSIGNED_INT32).contains(&data_type);
                let (format, pixel_format) =
                    (Format::new(order, data_type)?, pixel_formats[usize::from(is_integer)]);
                return Ok(Self { format, internal_format, pixel_format, pixel_type });
            }
        }
        let code = CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
        fail!(code, "the device has no images of OpenGL's internal format {reported:#x}")
    }

    /// The format in which OpenGL ES must be able to read a framebuffer of this one.
    pub fn widened(self) -> Self {
        let data_type = match self.format.data_type {
            CL_SIGNED_INT8 | CL_SIGNED_INT16 => CL_SIGNED_INT32,
            CL_UNSIGNED_INT8 | CL_UNSIGNED_INT16 => CL_UNSIGNED_INT32,
            CL_HALF_FLOAT => CL_FLOAT,
            same => same,
        };
        let row = TYPES.iter().find(|row| row.0 == data_type).expect("every type has a row");
        Self::of(row.2[2]).expect("the table lists it")
    }

    /// Makes a texel of this format from one of the widened format.
    pub fn narrow(self, wide: &[u8], texel: &mut [u8]) {
        if let (&[red, green, blue, alpha], []) = wide.as_chunks() {
            let colour = [red, green, blue, alpha].map(u32::from_ne_bytes);
            texel.copy_from_slice(&self.format.encode(colour));
        } else {
            texel.copy_from_slice(&wide[..texel.len()]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn narrowed(internal_format: u32, wide: &[u8]) -> Vec<u8> {
        let texel = Texel::of(internal_format).unwrap();
        assert_eq!(texel.widened().format.texel_bytes(), wide.len());
        let mut bytes = vec![0; texel.format.texel_bytes()];
        texel.narrow(wide, &mut bytes);
        bytes
    }

    #[test]
    fn narrowing_undoes_widening() {
        let (rg8i, r16f) = (0x8237, 0x822D);
        assert_eq!(narrowed(RG8, &[1, 2, 0, 255]), [1, 2]);
        assert_eq!(narrowed(rg8i, [-2, 3, 0, 1].map(i32::to_ne_bytes).as_flattened()), [254, 3]);
        assert_eq!(narrowed(r16f, [2.0f32; 4].map(f32::to_ne_bytes).as_flattened()), [0, 0x40]);
    }
}
