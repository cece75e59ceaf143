//! Indices: integer expressions of any type whose values are small, not negative, and bounded.

use super::Generator;
use super::types::UINT;

/// A larger index is cut down, to keep buffers small.
const LARGEST: u64 = 12_000;

#[derive(Clone)]
pub struct Index {
    pub text: String,
    pub low: u64,
    pub high: u64,
    /// Of a variable: it is the same in all work-items of a group.
    pub uniform: bool,
    /// Of a variable: the array in which it names only elements of this work-item's own.
    pub owns: Option<usize>,
}

impl Index {
    pub fn new(text: impl Into<String>, low: u64, high: u64) -> Self {
        Self { text: text.into(), low, high, uniform: false, owns: None }
    }

    pub fn plus(&self, other: &Self) -> Self {
        let text = format!("({} + {})", self.text, other.text);
        Self::new(text, self.low + other.low, self.high + other.high)
    }

    pub fn times(&self, other: &Self) -> Self {
        let text = format!("({} * {})", self.text, other.text);
        Self::new(text, self.low * other.low, self.high * other.high)
    }

    /// `other` is never the greater.
    pub fn minus(&self, other: &Self) -> Self {
        let text = format!("({} - {})", self.text, other.text);
        Self::new(text, self.low - other.high, self.high - other.low)
    }
}

impl Generator {
    /// This number, as a literal or as an argument.
    pub fn number(&mut self, value: u64) -> Index {
        let ty = self.pick(&["int", "int", "uint"]);
        let name = self.chance(35).then(|| self.argument(ty, &(value as u32).to_le_bytes()));
        Index::new(name.flatten().unwrap_or_else(|| value.to_string()), value, value)
    }

    pub fn number_in(&mut self, range: impl std::ops::RangeBounds<u64>) -> Index {
        let value = self.random.u64(range);
        self.number(value)
    }

    /// Any 32 bits, as a `uint`.
    fn word(&mut self, value: u32) -> String {
        let name = self.chance(60).then(|| self.argument("uint", &value.to_le_bytes()));
        name.flatten().unwrap_or_else(|| format!("{value:#x}u"))
    }

    pub fn id(&self, name: &str) -> Index {
        self.scope.indices.iter().find(|index| index.text == name).unwrap().clone()
    }

    /// An id, a counter or a number. The latest counters are the likeliest.
    pub fn named_index(&mut self) -> Index {
        let mut usable = self.scope.indices.clone();
        usable.retain(|index| index.uniform || !self.uniform);
        if usable.is_empty() || self.chance(if self.uniform { 40 } else { 5 }) {
            return self.number_in(..9);
        }
        let first = if self.chance(35) { usable.len().saturating_sub(2) } else { 0 };
        self.pick(&usable[first..])
    }

    pub fn index(&mut self, depth: u32) -> Index {
        if depth == 0 {
            return self.named_index();
        }
        let a = self.index(depth - 1);
        let index = match self.random.u8(..if self.features.irregular { 14 } else { 8 }) {
            0 => a,
            1 => a.plus(&self.number_in(..20)),
            2 => a.plus(&self.named_index()),
            3 => a.times(&self.number_in(1..6)),
            4 | 5 => {
                let column = self.named_index();
                a.times(&self.number_in(column.high + 1..column.high + 3)).plus(&column)
            }
            6 => self.number(a.high).minus(&a),
            7 => a.minus(&self.number(a.low)),
            8 => self.clamped(&a),
            9 | 10 => self.bits_of(&a),
            11 => self.wrapped(&a),
            12 => a.times(&self.named_index()),
            _ => {
                let count = self.random.u64(1..300);
                self.data_index(count, depth - 1)
            }
        };
        self.below(index, LARGEST)
    }

    /// An index that depends on the data.
    pub fn data_index(&mut self, count: u64, depth: u32) -> Index {
        let any = Index::new(self.value(UINT, depth), 0, u32::MAX.into());
        self.below(any, count)
    }

    pub fn below(&mut self, index: Index, count: u64) -> Index {
        if index.high < count {
            return index;
        }
        let text = match self.chance(25) {
            true => format!("min((uint){}, (uint){})", index.text, self.number(count - 1).text),
            false => format!("({} % {})", index.text, self.number(count).text),
        };
        Index::new(text, 0, count - 1)
    }

    /// Any index below `count`; often a number.
    pub fn small_index(&mut self, count: u64) -> Index {
        let index = match self.random.u8(..6) {
            _ if count == 1 => return Index::new("0", 0, 0),
            0..3 => self.number_in(..count),
            3 if self.features.irregular => Index::new(self.plain_value(UINT), 0, u32::MAX.into()),
            _ => self.named_index(),
        };
        self.below(index, count)
    }

    fn clamped(&mut self, a: &Index) -> Index {
        let (back, last) = (self.number_in(..4).text, self.number_in(a.high / 2..=a.high));
        let text = format!("clamp((int){} - (int){back}, 0, (int){})", a.text, last.text);
        Index::new(text, 0, last.high)
    }

    fn bits_of(&mut self, a: &Index) -> Index {
        let constant = self.pick(&[1, 1, 2, 3, 4, 7, 8, 15, 16, 31, 48]);
        let all = (a.high | constant).max(1).ilog2() + 1;
        let (operator, low, high) = match self.random.u8(..7) {
            0 => ("/", a.low / constant, a.high / constant),
            1 => ("%", 0, a.high.min(constant - 1)),
            2 => ("&", 0, a.high.min(constant)),
            3 => ("& ~", 0, a.high),
            4 => ("^", 0, (1 << all) - 1),
            5 => ("|", a.low, (1 << all) - 1),
            _ => {
                let count = constant % 5;
                let text = format!("({} >> {})", a.text, self.number(count).text);
                return Index::new(text, a.low >> count, a.high >> count);
            }
        };
        Index::new(format!("({} {operator} {})", a.text, self.number(constant).text), low, high)
    }

    /// Sums that pass the end of their type somewhere among the work-items.
    fn wrapped(&mut self, a: &Index) -> Index {
        let (text, turn) = (&a.text, self.random.u64(a.low..=a.high) as u32);
        let edge = self.pick(&[0u32, 1 << 31]);
        let bias = self.word(edge.wrapping_sub(turn));
        let sum = format!("((uint){text} + {bias})");
        match self.random.u8(..5) {
            0 => Index::new(format!("(uchar){sum}"), 0, 255),
            1 => Index::new(format!("((char){sum} + 128)"), 0, 255),
            2 => Index::new(format!("((ulong){sum} % 251)"), 0, 250),
            3 => Index::new(format!("((ulong)(long)(int){sum} % 251)"), 0, 250),
            _ => {
                let back = self.word(turn.wrapping_sub(edge));
                Index::new(format!("({sum} + {back})"), a.low, a.high)
            }
        }
    }

    /// A test of an id or counter, its opposite, and the range that it leaves.
    pub fn guard(&mut self) -> (String, String, Index) {
        let mut index = self.named_index();
        let (name, cut) = (index.text.clone(), self.random.u64(index.low..=index.high));
        let cut = if self.chance(30) { index.high - (index.high - cut) / 8 } else { cut };
        let (left, operators, bound) = match self.random.u8(..8) {
            0..4 => (name, ["<", ">="], cut + 1),
            4 => (name, ["<=", ">"], cut),
            5 => (name, [">=", "<"], cut),
            6 => (name, ["==", "!="], cut),
            _ => {
                index.low = self.random.u64(index.low..=cut);
                let left = format!("(uint){name} - {}", self.number(index.low).text);
                (left, ["<=", ">"], cut - index.low)
            }
        };
        match operators[0] {
            ">=" => index.low = cut,
            "==" => (index.low, index.high) = (cut, cut),
            _ => index.high = cut,
        }
        let bound = self.number(bound).text;
        let [test, opposite] = operators.map(|operator| format!("{left} {operator} {bound}"));
        (test, opposite, index)
    }

    pub fn narrow(&mut self, narrowed: Index) {
        let known = self.scope.indices.iter_mut().find(|index| index.text == narrowed.text);
        known.into_iter().for_each(|index| *index = narrowed.clone());
    }

    /// A test of a global id, offset and all, in a type in which it may wrap.
    pub fn raw_id_test(&mut self) -> String {
        let axis = self.random.usize(..self.range.dimensions as usize);
        let bound = self.range.offset[axis] + self.random.u64(..=self.range.size[axis]);
        let bound = self.argument("ulong", &bound.to_le_bytes()).unwrap_or(format!("{bound}ul"));
        let ty = self.pick(&["int", "int", "uint", "uint", "long", "ulong", "uchar", "short"]);
        let (shift, operator) = (self.pick(&["", "", " + 5", " - 3"]), self.comparison());
        format!("({ty})(get_global_id({axis}){shift}) {operator} ({ty}){bound}")
    }
}
