//! Overload resolution.
//!
//! An overload that needs no worse a conversion for any argument than the others wins, as in C++.
//! Where that leaves several, as in `clamp(x, 0, 1)`, the one that loses least is taken.

use super::table::{self, Builtin, Suffix};
use super::types::{ImageAccess, Pointee, Pointer, Scalar, Ty};
use crate::ir::Space;
use smallvec::SmallVec;

type Params = SmallVec<[Ty; 4]>;

#[derive(Clone, Debug)]
pub struct Overload {
    /// One per argument. The caller converts numbers to these types, widening a scalar to a vector
    /// if need be; a pointer or image parameter always has its argument's own type.
    pub params: SmallVec<[Ty; 4]>,
    pub result: Ty,
    pub(super) row: &'static Builtin,
    pub(super) scalar: Scalar,
    pub(super) width: u8,
    pub(super) suffix: Suffix,
}

/// Whether a built-in function has this name.
pub fn exists(name: &str) -> bool {
    table::rows(table::split_name(name).0).next().is_some()
}

/// The overload for these arguments, or a message for the build log.
pub fn resolve(name: &str, args: &[Ty]) -> Result<Overload, String> {
    let (family, suffix) = table::split_name(name);
    let mut viable = Vec::new();
    for row in table::rows(family) {
        for signature in row.signatures.split(' ') {
            for &width in row.widths.iter().filter(|&&width| could_have_width(args, width)) {
                for &scalar in row.scalars {
                    let instance = Instance { scalar, width, suffix, args };
                    let Some((params, result)) = instance.signature(signature) else { continue };
                    let overload = Overload { params, result, row, scalar, width, suffix };
                    if family == "as_*" && !reinterprets(&overload, args) {
                        continue;
                    }
                    if *overload.params == *args {
                        return Ok(overload);
                    }
                    viable.push(overload);
                }
            }
        }
    }
    let unbeaten =
        viable.iter().filter(|this| !viable.iter().any(|other| beats(other, this, args)));
    let total_loss = |overload: &&Overload| -> u32 {
        args.iter().zip(&overload.params).map(|(&from, &to)| loss(from, to)).sum()
    };
    unbeaten.min_by_key(total_loss).cloned().ok_or_else(|| {
        let args: Vec<_> = args.iter().map(Ty::to_string).collect();
        format!("no matching function for call to '{name}({})'", args.join(", "))
    })
}

fn could_have_width(args: &[Ty], width: u8) -> bool {
    let has_width = |arg: &Ty| match *arg {
        Ty::Number(_, own) | Ty::Pointer(Pointer { to: Pointee::Number(_, own), .. }) => {
            own == width
        }
        _ => false,
    };
    width == 1 || args.iter().any(has_width)
}

fn reinterprets(overload: &Overload, args: &[Ty]) -> bool {
    *overload.params == *args && args[0].ir().bytes() == overload.result.ir().bytes()
}

fn beats(this: &Overload, other: &Overload, args: &[Ty]) -> bool {
    let ranks =
        (0..args.len()).map(|i| (rank(args[i], this.params[i]), rank(args[i], other.params[i])));
    ranks.clone().all(|(this, other)| this <= other) && ranks.clone().any(|(a, b)| a < b)
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Rank {
    Exact,
    Promotion,
    Conversion,
    Widening,
}

fn rank(from: Ty, to: Ty) -> Option<Rank> {
    use Scalar::{Double, Float, Half, Int};
    match (from, to) {
        _ if from == to => Some(Rank::Exact),
        (Ty::Number(from, 1), Ty::Number(Int, 1)) if from < Int => Some(Rank::Promotion),
        (Ty::Number(Float, 1), Ty::Number(Double, 1)) => Some(Rank::Promotion),
        (Ty::Number(Half, 1), Ty::Number(Float, 1)) => Some(Rank::Promotion),
        (Ty::Number(_, 1), Ty::Number(_, 1)) => Some(Rank::Conversion),
        (Ty::Number(_, 1), Ty::Number(..)) => Some(Rank::Widening),
        (Ty::Number(from, 1), Ty::Sampler | Ty::Event) if !from.is_float() => {
            Some(Rank::Conversion)
        }
        _ => None,
    }
}

/// Least for the type that the usual arithmetic conversions would choose.
fn loss(from: Ty, to: Ty) -> u32 {
    let (Ty::Number(from, _), Ty::Number(to, _)) = (from, to) else { return 0 };
    let distance = (from as u32).abs_diff(to as u32);
    match (from.is_float(), to.is_float()) {
        (true, false) => 10_000 + distance,
        _ if to == Scalar::Half && from != to => 1000,
        _ if to < from => 100 + distance,
        _ => distance,
    }
}

/// One choice of a row's `T`, for one call.
struct Instance<'a> {
    scalar: Scalar,
    width: u8,
    suffix: Suffix,
    args: &'a [Ty],
}

impl Instance<'_> {
    /// The parameters and result, if the arguments convert to them.
    fn signature(&self, text: &str) -> Option<(Params, Ty)> {
        let (result, list) = text.strip_suffix(')')?.split_once('(')?;
        let mut params = Params::new();
        for written in list.split_terminator(',') {
            if written == "..." {
                for &arg in &self.args[params.len()..] {
                    params.push(variadic(arg)?);
                }
            } else {
                params.push(self.param(written, *self.args.get(params.len())?)?);
            }
        }
        (params.len() == self.args.len()).then_some((params, self.result(result)?))
    }

    fn result(&self, written: &str) -> Option<Ty> {
        let (Some(space), Some(&Ty::Pointer(first))) =
            (written.strip_suffix("*any"), self.args.first())
        else {
            return self.value_type(written);
        };
        let space = match space {
            "g" => Space::Global,
            "l" => Space::Local,
            "p" => Space::Private,
            _ => first.space,
        };
        Some(Ty::Pointer(Pointer { space, ..first }))
    }

    fn param(&self, written: &str, arg: Ty) -> Option<Ty> {
        match arg {
            Ty::Pointer(pointer) => self.takes_pointer(written, pointer).then_some(arg),
            Ty::Image(kind, access) => {
                let (usage, shape) = written.split_at(1);
                let allowed = match usage {
                    "r" => access != ImageAccess::Write,
                    "w" => access != ImageAccess::Read,
                    "s" => access == ImageAccess::Read,
                    _ => usage == "q",
                };
                let own = kind.name().strip_prefix("image")?.strip_suffix("_t")?;
                (allowed && own.bytes().filter(|&c| c != b'_').eq(shape.bytes())).then_some(arg)
            }
            _ => self.value_type(written).filter(|&ty| rank(arg, ty).is_some()),
        }
    }

    fn takes_pointer(&self, written: &str, pointer: Pointer) -> bool {
        let Some((space, pointee)) = written.split_once(['*', '&']) else { return false };
        let space_fits = match space {
            "g" => pointer.space == Space::Global,
            "l" => pointer.space == Space::Local,
            "n" => pointer.space != Space::Constant,
            _ => true,
        };
        let writable = !pointer.is_const && pointer.space != Space::Constant;
        let pointee_fits = match (pointee, pointer.to) {
            ("any", _) | ("event", Pointee::Event) | ("flag", Pointee::AtomicFlag) => true,
            ("A", Pointee::Atomic(scalar)) => scalar == self.scalar,
            (_, Pointee::Number(scalar, width)) => {
                self.value_type(pointee) == Some(Ty::Number(scalar, width))
            }
            // C converts a `void*` silently, which is safe where the row names the type.
            ("half", Pointee::Void) => true,
            _ => false,
        };
        space_fits && pointee_fits && (writable || written.contains('&'))
    }

    fn value_type(&self, written: &str) -> Option<Ty> {
        let Self { scalar, width, suffix, .. } = *self;
        let int = |signed| Scalar::int(scalar.bits(), signed);
        let (scalar, width, rest) = match written.split_at_checked(1)? {
            ("T", rest) => (scalar, width, rest),
            ("S", rest) => (scalar, 1, rest),
            ("I", rest) => (int(true), width, rest),
            ("U", rest) => (int(false), width, rest),
            ("W", rest) => (Scalar::int(2 * scalar.bits(), scalar.is_signed_int()), width, rest),
            ("B", rest) => (if width == 1 { Scalar::Int } else { int(true) }, width, rest),
            ("D", rest) => (suffix.scalar, suffix.width, rest),
            _ if written == "void" => return Some(Ty::Void),
            _ if written == "event" => return Some(Ty::Event),
            _ if written == "sampler" => return Some(Ty::Sampler),
            _ => Scalar::split(written).map(|(scalar, rest)| (scalar, 1, rest))?,
        };
        let width = match (rest, self.args.last()) {
            ("", _) => width,
            ("N", _) => self.width,
            ("#", _) => suffix.width,
            ("M", Some(&Ty::Number(_, width @ (2 | 4 | 8 | 16)))) => width,
            _ => rest.parse().ok()?,
        };
        Some(Ty::Number(scalar, width))
    }
}

/// C's default argument promotions, which leave vectors alone.
fn variadic(arg: Ty) -> Option<Ty> {
    match arg {
        Ty::Number(scalar, 1) if scalar < Scalar::Int => Some(Ty::Number(Scalar::Int, 1)),
        Ty::Number(scalar, 1) if scalar.is_float() => Some(Ty::Number(Scalar::Double, 1)),
        Ty::Number(..) | Ty::Pointer(_) => Some(arg),
        _ => None,
    }
}
