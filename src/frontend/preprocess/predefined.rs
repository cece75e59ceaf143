//! The macros that a program need not define. Each is looked up when its name is first met.

use crate::base::features;
use crate::frontend::options::Options;
use crate::frontend::parse::has_builtin;
use crate::ir::abi::sampler;
use opencl_sys as cl;
use std::f64::consts;

/// A macro whose meaning is not a list of tokens.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Computed {
    Line,
    File,
    Counter,
    Date,
    Time,
    Pragma,
    /// One of the `__has_` operators of conditions.
    Query,
}

impl Computed {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "__LINE__" => Self::Line,
            "__FILE__" => Self::File,
            "__COUNTER__" => Self::Counter,
            "__DATE__" => Self::Date,
            "__TIME__" => Self::Time,
            "_Pragma" => Self::Pragma,
            "__has_attribute" | "__has_builtin" | "__has_extension" | "__has_feature"
            | "__has_include" | "__has_c_attribute" => Self::Query,
            _ => return None,
        })
    }
}

/// Answers a `__has_` operator. A program that asks has another way, so no is always safe.
pub(super) fn query(operator: &str, name: &str) -> bool {
    const ATTRIBUTES: &str = "aligned always_inline ext_vector_type fallthrough noinline \
        opencl_unroll_hint overloadable packed reqd_work_group_size unused vec_type_hint \
        vector_size weak work_group_size_hint";
    match operator {
        "__has_attribute" => ATTRIBUTES.split(' ').any(|known| known == name.trim_matches('_')),
        "__has_builtin" => has_builtin(name),
        _ => false,
    }
}

/// The string literal for `__DATE__` or `__TIME__`.
pub(super) fn now(part: Computed) -> String {
    // In the form "Thu Jan  1 00:00:00 1970".
    let mut bytes = [b' '; 64];
    // SAFETY: `ctime_r` writes at most 26 bytes.
    unsafe { libc::ctime_r(&libc::time(std::ptr::null_mut()), bytes.as_mut_ptr().cast()) };
    let text = String::from_utf8_lossy(&bytes);
    match part {
        Computed::Date => format!("\"{}{}\"", &text[4..11], &text[20..24]),
        _ => format!("\"{}\"", &text[11..19]),
    }
}

/// What would follow the name in its `#define`.
pub(super) fn definition(name: &str, options: &Options) -> Option<String> {
    if let Some(value) = fixed(name) {
        return Some(format!(" {value}"));
    }
    let value = match name {
        "kernel_exec" | "__kernel_exec" => {
            let hints = "work_group_size_hint(X, 1, 1), vec_type_hint(T)";
            return Some(format!("(X, T) __kernel __attribute__(({hints}))"));
        }
        "ATOMIC_VAR_INIT" if options.version() >= 200 => return Some("(X) (X)".into()),
        "__OPENCL_VERSION__" => features::OPENCL_VERSION,
        "__OPENCL_C_VERSION__" => options.version(),
        "__FAST_RELAXED_MATH__" if options.fast_relaxed_math => 1,
        "__FINITE_MATH_ONLY__" => options.finite_math_only.into(),
        _ if name.starts_with("cl_") && features::has(name) => 1,
        _ if name.starts_with("__opencl_c_") && options.version() >= 200 && features::has(name) => {
            1
        }
        _ if name.starts_with("M_") => return mathematical(&name[2..]),
        _ => image_constant(name.strip_prefix("CLK_")?)?,
    };
    Some(format!(" {value}"))
}

fn fixed(name: &str) -> Option<&'static str> {
    Some(match name {
        "__ENDIAN_LITTLE__" | "__LITTLE_ENDIAN__" | "__IMAGE_SUPPORT__" | "__STDC__"
        | "__LANECL__" => "1",
        "__STDC_VERSION__" => "199901L",
        "__ORDER_LITTLE_ENDIAN__" | "__BYTE_ORDER__" => "1234",
        "__ORDER_BIG_ENDIAN__" => "4321",
        "__SIZEOF_POINTER__" | "__SIZEOF_SIZE_T__" | "__SIZEOF_LONG__" => "8",
        "__SIZEOF_INT__" | "__SIZEOF_FLOAT__" => "4",
        "__SIZE_TYPE__" | "__UINTPTR_TYPE__" | "__UINT64_TYPE__" => "unsigned long",
        "__PTRDIFF_TYPE__" | "__INTPTR_TYPE__" | "__INT64_TYPE__" => "long",
        "__UINT32_TYPE__" => "unsigned int",
        "__INT32_TYPE__" => "int",
        "__UINT16_TYPE__" => "unsigned short",
        "__INT16_TYPE__" => "short",
        "__UINT8_TYPE__" => "unsigned char",
        "__INT8_TYPE__" => "signed char",
        "CL_VERSION_1_0" => "100",
        "CL_VERSION_1_1" => "110",
        "CL_VERSION_1_2" => "120",
        "CL_VERSION_2_0" => "200",
        "CL_VERSION_3_0" => "300",
        "CL_VERSION_3_1" => "310",
        "NULL" => "((void *)0)",
        "CLK_LOCAL_MEM_FENCE" => "1",
        "CLK_GLOBAL_MEM_FENCE" => "2",
        "CLK_IMAGE_MEM_FENCE" => "4",
        "ATOMIC_FLAG_INIT" => "0",

        "CHAR_BIT" | "__CHAR_BIT__" => "8",
        "CHAR_MAX" | "SCHAR_MAX" => "127",
        "CHAR_MIN" | "SCHAR_MIN" => "(-128)",
        "UCHAR_MAX" => "255",
        "SHRT_MAX" => "32767",
        "SHRT_MIN" => "(-32768)",
        "USHRT_MAX" => "65535",
        "INT_MAX" | "__INT_MAX__" | "FP_ILOGBNAN" => "2147483647",
        "INT_MIN" | "FP_ILOGB0" => "(-2147483647 - 1)",
        "UINT_MAX" => "0xffffffffU",
        "LONG_MAX" | "__LONG_MAX__" => "0x7fffffffffffffffL",
        "LONG_MIN" => "(-0x7fffffffffffffffL - 1)",
        "ULONG_MAX" => "0xffffffffffffffffUL",

        "HALF_RADIX" | "FLT_RADIX" | "DBL_RADIX" => "2",
        "HALF_DIG" => "3",
        "HALF_MANT_DIG" => "11",
        "HALF_MAX_10_EXP" => "4",
        "HALF_MAX_EXP" => "16",
        "HALF_MIN_10_EXP" => "(-4)",
        "HALF_MIN_EXP" => "(-13)",
        "HALF_MAX" => "0x1.ffcp15h",
        "HALF_MIN" => "0x1.0p-14h",
        "HALF_EPSILON" => "0x1.0p-10h",
        "FLT_DIG" => "6",
        "FLT_MANT_DIG" => "24",
        "FLT_MAX_10_EXP" => "38",
        "FLT_MAX_EXP" => "128",
        "FLT_MIN_10_EXP" => "(-37)",
        "FLT_MIN_EXP" => "(-125)",
        "FLT_MAX" | "__FLT_MAX__" | "MAXFLOAT" => "0x1.fffffep127f",
        "FLT_MIN" | "__FLT_MIN__" => "0x1.0p-126f",
        "FLT_EPSILON" | "__FLT_EPSILON__" => "0x1.0p-23f",
        "DBL_DIG" => "15",
        "DBL_MANT_DIG" => "53",
        "DBL_MAX_10_EXP" => "308",
        "DBL_MAX_EXP" => "1024",
        "DBL_MIN_10_EXP" => "(-307)",
        "DBL_MIN_EXP" => "(-1021)",
        "DBL_MAX" | "__DBL_MAX__" => "0x1.fffffffffffffp1023",
        "DBL_MIN" | "__DBL_MIN__" => "0x1.0p-1022",
        "DBL_EPSILON" | "__DBL_EPSILON__" => "0x1.0p-52",
        "INFINITY" | "HUGE_VALF" => "(__builtin_inff())",
        "HUGE_VAL" => "(__builtin_inf())",
        "NAN" => "(__builtin_nanf(\"\"))",
        _ => return None,
    })
}

/// `M_` and this name. Rust prints the shortest digits that read back as the same number.
fn mathematical(name: &str) -> Option<String> {
    let (double, suffix) = match name.rsplit_once('_') {
        Some((double, "F")) => (double, "f"),
        Some((double, "H")) => (double, "h"),
        _ => (name, ""),
    };
    let value = match double {
        "E" => consts::E,
        "LOG2E" => consts::LOG2_E,
        "LOG10E" => consts::LOG10_E,
        "LN2" => consts::LN_2,
        "LN10" => consts::LN_10,
        "PI" => consts::PI,
        "PI_2" => consts::FRAC_PI_2,
        "PI_4" => consts::FRAC_PI_4,
        "1_PI" => consts::FRAC_1_PI,
        "2_PI" => consts::FRAC_2_PI,
        "2_SQRTPI" => consts::FRAC_2_SQRT_PI,
        "SQRT2" => consts::SQRT_2,
        "SQRT1_2" => consts::FRAC_1_SQRT_2,
        _ => return None,
    };
    Some(format!(" {value}{suffix}"))
}

/// `CLK_` and this name.
fn image_constant(name: &str) -> Option<u32> {
    Some(match name {
        "NORMALIZED_COORDS_FALSE" => 0,
        "NORMALIZED_COORDS_TRUE" => sampler::NORMALIZED_COORDS,
        "ADDRESS_NONE" => sampler::ADDRESS_NONE,
        "ADDRESS_CLAMP_TO_EDGE" => sampler::ADDRESS_CLAMP_TO_EDGE,
        "ADDRESS_CLAMP" => sampler::ADDRESS_CLAMP,
        "ADDRESS_REPEAT" => sampler::ADDRESS_REPEAT,
        "ADDRESS_MIRRORED_REPEAT" => sampler::ADDRESS_MIRRORED_REPEAT,
        "FILTER_NEAREST" => sampler::FILTER_NEAREST,
        "FILTER_LINEAR" => sampler::FILTER_LINEAR,
        "R" => cl::CL_R,
        "A" => cl::CL_A,
        "RG" => cl::CL_RG,
        "RA" => cl::CL_RA,
        "RGB" => cl::CL_RGB,
        "RGBA" => cl::CL_RGBA,
        "BGRA" => cl::CL_BGRA,
        "ARGB" => cl::CL_ARGB,
        "ABGR" => cl::CL_ABGR,
        "INTENSITY" => cl::CL_INTENSITY,
        "LUMINANCE" => cl::CL_LUMINANCE,
        "Rx" => cl::CL_Rx,
        "RGx" => cl::CL_RGx,
        "RGBx" => cl::CL_RGBx,
        "DEPTH" => cl::CL_DEPTH,
        "sRGB" => cl::CL_sRGB,
        "sRGBx" => cl::CL_sRGBx,
        "sRGBA" => cl::CL_sRGBA,
        "sBGRA" => cl::CL_sBGRA,
        "SNORM_INT8" => cl::CL_SNORM_INT8,
        "SNORM_INT16" => cl::CL_SNORM_INT16,
        "UNORM_INT8" => cl::CL_UNORM_INT8,
        "UNORM_INT16" => cl::CL_UNORM_INT16,
        "UNORM_SHORT_565" => cl::CL_UNORM_SHORT_565,
        "UNORM_SHORT_555" => cl::CL_UNORM_SHORT_555,
        "UNORM_INT_101010" => cl::CL_UNORM_INT_101010,
        "UNORM_INT_101010_2" => cl::CL_UNORM_INT_101010_2,
        "SIGNED_INT8" => cl::CL_SIGNED_INT8,
        "SIGNED_INT16" => cl::CL_SIGNED_INT16,
        "SIGNED_INT32" => cl::CL_SIGNED_INT32,
        "UNSIGNED_INT8" => cl::CL_UNSIGNED_INT8,
        "UNSIGNED_INT16" => cl::CL_UNSIGNED_INT16,
        "UNSIGNED_INT32" => cl::CL_UNSIGNED_INT32,
        "HALF_FLOAT" => cl::CL_HALF_FLOAT,
        "FLOAT" => cl::CL_FLOAT,
        _ => return None,
    })
}
