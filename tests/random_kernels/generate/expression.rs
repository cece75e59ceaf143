//! Expressions. None has an effect, overflows a signed type, or shows the payload of a NaN.

use super::Generator;
use super::types::{Class, Ty, UINT, ULONG};

impl Generator {
    pub fn any_value(&mut self, ty: Ty) -> String {
        let depth = self.random.u32(..=self.features.expression_depth);
        self.value(ty, depth)
    }

    /// An expression of exactly this type, which can stand as an operand.
    pub fn value(&mut self, ty: Ty, depth: u32) -> String {
        if depth == 0 {
            let load = self.chance(40).then(|| self.load()).flatten();
            return match load {
                Some((text, from)) => self.convert(text, from, ty),
                None => self.plain_value(ty),
            };
        }
        let depth = depth - 1;
        match self.random.u8(..12) {
            0 => {
                let from = self.any_type();
                let text = self.value(from, depth);
                self.convert(text, from, ty)
            }
            1 => {
                let (test, [a, b]) = (self.condition(depth), self.operands(ty, depth));
                format!("({ty})({test} ? {a} : {b})")
            }
            2 if ty.width > 1 => self.vector_value(ty, depth),
            _ if ty.is_float() => self.float_value(ty, depth),
            _ => format!("({ty})({})", self.integer_value(ty, depth)),
        }
    }

    /// One that reads no array.
    pub fn plain_value(&mut self, ty: Ty) -> String {
        let mut variables = self.scope.variables.clone();
        variables.retain(|variable| variable.uniform || !self.uniform);
        match self.random.u8(..12) {
            0..7 if !variables.is_empty() => {
                let variable = self.pick(&variables);
                self.convert(variable.name, variable.ty, ty)
            }
            0..9 => format!("({ty})(({}){})", ty.scalar(), self.named_index().text),
            9 => {
                let mut bytes = vec![];
                ty.append_random(&mut self.random, &mut bytes);
                let name = self.argument(&ty.to_string(), &bytes);
                name.unwrap_or_else(|| ty.random_literal(&mut self.random))
            }
            _ => ty.random_literal(&mut self.random),
        }
    }

    fn operands<const N: usize>(&mut self, ty: Ty, depth: u32) -> [String; N] {
        std::array::from_fn(|_| {
            let depth = self.random.u32(..=depth);
            self.value(ty, depth)
        })
    }

    pub fn convert(&mut self, mut text: String, from: Ty, to: Ty) -> String {
        if from.width != to.width && from.width > 1 {
            let mut pick = |_| format!("{:x}", self.random.u64(..from.width));
            text = format!("({text}).s{}", (0..to.width).map(&mut pick).collect::<String>());
        }
        let target = if from.width == 1 { to.scalar() } else { to };
        if from.scalar() != to.scalar() {
            let saturates = !to.is_float() && (from.is_float() || self.chance(10));
            let rounds = (from.is_float() || to.is_float()) && self.chance(10);
            let rounding = if rounds { self.pick(&["_rte", "_rtz", "_rtp", "_rtn"]) } else { "" };
            let saturation = if saturates { "_sat" } else { "" };
            text = format!("convert_{target}{saturation}{rounding}({text})");
        }
        if target == to { text } else { format!("({to})({text})") }
    }

    /// `text` with every NaN made the same number.
    pub fn without_nan(text: &str, ty: Ty) -> String {
        if ty.is_float() { format!("fmax({text}, ({ty})(-INFINITY))") } else { text.into() }
    }

    /// All the bits of a value, mixed into a `ulong`.
    pub fn digest(text: &str, ty: Ty) -> String {
        let bits =
            format!("as_{}({})", ty.with_class(Class::Unsigned), Self::without_nan(text, ty));
        if ty.width == 1 {
            return bits;
        }
        let term = |lane| format!("{bits}.s{lane:x} * {}ul", 2 * lane + 1);
        format!("({})", (0..ty.width).map(term).collect::<Vec<_>>().join(" + "))
    }

    fn vector_value(&mut self, ty: Ty, depth: u32) -> String {
        let [a, b] = self.operands(ty, depth);
        match self.random.u8(..3) {
            0 if ty.width <= 4 => {
                let parts: Vec<_> = (0..ty.width).map(|_| self.value(ty.scalar(), 0)).collect();
                format!("({ty})({})", parts.join(", "))
            }
            1 if ty.width != 3 => {
                format!("shuffle2({a}, {b}, {})", self.value(ty.with_class(Class::Unsigned), 0))
            }
            _ => {
                let [c, d] = self.operands(ty, 0);
                format!("({c} {} {d} ? {a} : {b})", self.comparison())
            }
        }
    }

    /// `a operator b`, wrapping.
    pub fn wrapping(a: &str, operator: &str, b: &str, ty: Ty) -> String {
        let unsigned = ty.with_class(Class::Unsigned);
        match (ty.class, ty.width, ty.bytes) {
            (Class::Float, ..) | (Class::Unsigned, 2.., _) | (Class::Unsigned, _, 4..) => {
                format!("({a} {operator} {b})")
            }
            (_, 1, bytes) => {
                let wide = if bytes == 8 { ULONG } else { UINT };
                format!("({ty})(({wide}){a} {operator} ({wide}){b})")
            }
            _ => format!("as_{ty}(as_{unsigned}({a}) {operator} as_{unsigned}({b}))"),
        }
    }

    fn integer_value(&mut self, ty: Ty, depth: u32) -> String {
        let [a, b] = self.operands(ty, depth);
        let small = format!("({ty})({})", self.pick(&[1, 2, 3, 4, 5, 7, 8, 10, 16, 31, 100]));
        match self.random.u8(..16) {
            0..5 => Self::wrapping(&a, self.pick(&["+", "+", "-", "*"]), &b, ty),
            5 => Self::wrapping(&a, self.pick(&["+", "*", "<<"]), &small, ty),
            6 | 7 => format!("{a} {} {b}", self.pick(&["&", "|", "^", "^", ">>", "& ~"])),
            8 => Self::wrapping(&a, "<<", &b, ty),
            9 => format!("{a} {} {small}", self.pick(&["/", "%", ">>", "&"])),
            10 => format!("{a} {} max({b}, ({ty})(1))", self.pick(&["/", "%"])),
            11 => format!("as_{ty}({}({a}))", self.pick(&["abs", "clz", "popcount"])),
            12 => format!("convert_{ty}({a} {} {b})", self.comparison()),
            13 if ty.bytes >= 4 => {
                let float = ty.with_class(Class::Float);
                format!("as_{ty}({})", Self::without_nan(&self.value(float, depth), float))
            }
            _ => {
                let names = [
                    "min", "max", "min", "max", "add_sat", "sub_sat", "hadd", "rhadd", "mul_hi",
                    "rotate", "abs_diff",
                ];
                format!("as_{ty}({}({a}, {b}))", self.pick(&names))
            }
        }
    }

    fn float_value(&mut self, ty: Ty, depth: u32) -> String {
        let [a, b] = self.operands(ty, depth);
        match self.random.u8(..14) {
            0 => format!("({a} * {b} + {})", self.value(ty, 0)),
            1 => format!("{}({a}, {b}, {})", self.pick(&["fma", "mad"]), self.value(ty, 0)),
            2 => format!("{}({a}, {b})", self.pick(&["fmin", "fmax", "step"])),
            3 | 4 => {
                let names =
                    ["-", "fabs", "sqrt", "rsqrt", "floor", "ceil", "trunc", "rint", "round"];
                format!("({}({a}))", self.pick(&names))
            }
            5 if ty.width <= 4 => format!("({ty})(dot({a}, {b}))"),
            6..9 if self.features.math && ty.width <= 2 => match self.chance(70) {
                true => format!("{}({a})", self.pick(&["exp", "log", "sin", "atan", "tgamma"])),
                false => format!("{}({a}, {b})", self.pick(&["pow", "fmod", "hypot"])),
            },
            _ => format!("({a} {} {b})", self.pick(&["+", "+", "-", "*", "*", "/"])),
        }
    }

    pub fn comparison(&mut self) -> &'static str {
        self.pick(&["<", "<", "<=", ">", ">=", "==", "!="])
    }

    pub fn condition(&mut self, depth: u32) -> String {
        match self.random.u8(..12) {
            0 | 1 if depth > 0 => {
                let [a, b] = [(); 2].map(|()| self.condition(depth - 1));
                format!("({a} {} {b})", self.pick(&["&&", "&&", "||", "&& !"]))
            }
            2 if !self.uniform => self.uniformly(true, |this| this.condition(depth)),
            3 if !self.uniform => format!("({})", self.raw_id_test()),
            4 => format!("({})", self.guard().0),
            5 | 6 => {
                let (a, b) = (self.index(depth.min(1)), self.named_index());
                format!("({} {} {})", a.text, self.comparison(), b.text)
            }
            7 | 8 => format!("(({} & {}) != 0)", self.value(UINT, depth), self.pick(&[1, 2, 3, 5])),
            _ => {
                let ty = self.any_type();
                let ([a, b], operator) = (self.operands(ty, depth), self.comparison());
                let reduction = if ty.width > 1 { self.pick(&["any", "all"]) } else { "" };
                format!("{reduction}({a} {operator} {b})")
            }
        }
    }
}
