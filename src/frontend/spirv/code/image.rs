//! Reading, writing and querying images.

use super::Translator;
use super::call::Sign::{self, Signed, Unsigned};
use super::call::Typed;
use crate::builtins::{ImageKind, Scalar, Ty};
use crate::frontend::spirv::types::{Kind, Type};
use crate::frontend::spirv::words::Instruction;
use crate::frontend::spirv::{Checked, Id};
use crate::ir::{IntCmp, Op, Value};
use opencl_sys::{CL_R, CL_SIGNED_INT32, CL_SNORM_INT8};
use rspirv::spirv::{ImageOperands, Op as Code};

/// What a texel's type adds to `read_image` and `write_image`.
fn suffix(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Float => "f",
        Scalar::Half => "h",
        Scalar::Int => "i",
        _ => "ui",
    }
}

impl Translator<'_, '_> {
    pub(super) fn image(&mut self, inst: &Instruction, ty: Type) -> Checked<Value> {
        let first = inst.word(0)?;
        let parts = self.sampled.get(&first).copied().ok_or("its operand is not an OpSampledImage");
        let result = match inst.code {
            Code::SampledImage => {
                require!(ty.kind == Kind::Abstract, "its result is not a sampled image");
                self.sampled.insert(inst.id, inst.first()?);
                return Ok(self.b.func.undef(ty.ir()));
            }
            Code::Image => return Ok(self.operand_of(parts?[0], ty)?.value),
            // The image's format says how integers are extended, whatever their sign.
            Code::ImageRead | Code::ImageSampleExplicitLod => {
                let source = if inst.code == Code::ImageRead { &[first][..] } else { &parts? };
                let mut args = self.all_typed(source, Signed)?;
                args.push(self.coordinates(inst.word(1)?)?);
                self.call(&format!("read_image{}", suffix(ty.number()?.0)), &args)?
            }
            // SPIR-V numbers these from 0.
            Code::ImageQueryFormat | Code::ImageQueryOrder => {
                let (name, origin) = match inst.code {
                    Code::ImageQueryFormat => ("get_image_channel_data_type", CL_SNORM_INT8),
                    _ => ("get_image_channel_order", CL_R),
                };
                let number = self.call_with(name, &[first], Signed)?;
                Typed { value: self.b.binary_const(Op::Sub, number.value, origin.into()), ..number }
            }
            _ => return self.sizes(first, ty),
        };
        self.result(result, ty)
    }

    /// Three coordinates already fill four lanes.
    fn coordinates(&mut self, id: Id) -> Checked<Typed> {
        let mut coordinates = self.typed(id, Signed)?;
        if let Ty::Number(_, width @ 3) = &mut coordinates.ty {
            *width = 4;
        }
        Ok(coordinates)
    }

    fn sizes(&mut self, image: Id, ty: Type) -> Checked<Value> {
        let (image, (scalar, width)) = (self.typed(image, Signed)?, ty.number()?);
        let names: &[_] = match image.ty {
            Ty::Image(ImageKind::D1 | ImageKind::D1Buffer, _) => &["width"],
            Ty::Image(ImageKind::D1Array, _) => &["width", "array_size"],
            Ty::Image(ImageKind::D2, _) => &["width", "height"],
            Ty::Image(ImageKind::D2Array, _) => &["width", "height", "array_size"],
            Ty::Image(ImageKind::D3, _) => &["width", "height", "depth"],
            _ => refuse!("its operand is not an image"),
        };
        require!(names.len() == width.into(), "the image has {} sizes", names.len());
        let mut sizes = Vec::new();
        for name in names {
            let size = self.call(&format!("get_image_{name}"), &[image])?;
            sizes.push(self.convert(size, Ty::Number(scalar, 1))?);
        }
        Ok(self.build(sizes))
    }

    pub(super) fn write_image(&mut self, inst: &Instruction) -> Checked<()> {
        let [image, coordinates, texel] = inst.first()?;
        let (image, coordinates) = (self.typed(image, Signed)?, self.coordinates(coordinates)?);
        let write = |this: &mut Self, sign: Sign| {
            let texel = this.typed(texel, sign)?;
            let Ty::Number(scalar, 4) = texel.ty else { refuse!("a texel has four components") };
            this.call(&format!("write_image{}", suffix(scalar)), &[image, coordinates, texel])
                .map(drop)
        };
        let operands = ImageOperands::from_bits_retain(inst.word(3).unwrap_or(0));
        if operands.contains(ImageOperands::ZERO_EXTEND) {
            return write(self, Unsigned);
        }
        let texel = self.number(texel)?;
        if operands.contains(ImageOperands::SIGN_EXTEND) || self.b.ty(texel).elem.is_float() {
            return write(self, Signed);
        }
        // The format decides how integers saturate. Its signed types come before its unsigned ones.
        let format = self.call("get_image_channel_data_type", &[image])?.value;
        let is_signed = self.b.icmp_const(IntCmp::LeU, format, CL_SIGNED_INT32.into());
        self.either(is_signed, |this, is_signed| {
            write(this, if is_signed { Signed } else { Unsigned })
        })
    }
}
