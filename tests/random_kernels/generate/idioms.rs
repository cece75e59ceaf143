//! Short loops of the kinds that people write, for which the compiler has special code.

use super::Generator;
use super::index::Index;
use super::memory::{Array, Home, Mode};
use super::types::{INT, Ty};

impl Generator {
    pub fn idiom(&mut self) {
        match self.random.u8(..3) {
            0 => self.walk_row(),
            1 => self.stencil(),
            _ => self.guarded_neighbours(),
        }
    }

    /// Adds an element of an input to the first variable.
    fn accumulate(&mut self, index: &Index) {
        let is_input = |it: &Array| it.home == Home::Buffer && it.mode == Mode::Read;
        let (array, sum) = (self.choose_array(is_input).unwrap(), self.scope.variables[0].clone());
        let element = self.element_at(array, index);
        let (place, ty) = self.part_of(array, element);
        let term = self.convert(place, ty, sum.ty);
        let factor = format!("({})({})", sum.ty, self.pick(&[1, 3]));
        let scaled = Self::wrapping(&sum.name, "*", &factor, sum.ty);
        self.line(format!("{} = {};", sum.name, Self::wrapping(&scaled, "+", &term, sum.ty)));
    }

    fn any_id(&mut self) -> Index {
        let axis = self.random.u32(..self.range.dimensions);
        let name = self.pick(&["g".into(), "x0".into(), format!("x{axis}")]);
        self.id(&name)
    }

    /// Each work-item reads along a row of its own, or down a column.
    fn walk_row(&mut self) {
        let (name, id) = (self.name("i"), self.any_id());
        let most = (40_000 / (id.high + 1)).min(400 / self.scope.trips).clamp(1, 70);
        let (start, length) = (self.pick(&[0, 0, 1, 5]), self.number_in(most / 2 + 1..=most));
        let (ty, step) = (self.pick(&["int", "uint", "size_t"]), self.pick(&[1, 1, 1, 2, 3]));
        let (test, past) = self.pick(&[("<", 0), ("<", 0), ("<=", 1), ("!=", 0)]);
        let (start, step) = if test == "!=" { (0, 1) } else { (start, step) };
        let counter = Index::new(&name, 0, length.high - 1 + past);
        let index = match self.random.u8(..4) {
            0 => counter.times(&self.number(id.high + 1)).plus(&id),
            1 => id.times(&self.number(counter.high + 1)).plus(&length.minus(&counter)),
            _ => id.times(&self.number_in(counter.high + 1..counter.high + 3)).plus(&counter),
        };
        let bound = length.text;
        self.line(format!(
            "for ({ty} {name} = {start}; {name} {test} {bound}; {name} += {step}) {{"
        ));
        self.accumulate(&index);
        if self.chance(25) {
            self.scope.indices.push(counter_of(&name, length.high));
            self.removable(Self::store);
            self.scope.indices.pop();
        }
        self.line("}");
    }

    /// Neighbours, with the edges repeated.
    fn stencil(&mut self) {
        let (name, id) = (self.name("i"), self.any_id());
        let (radius, last) = (self.number_in(1..4).text, self.number_in(id.high * 3 / 4..=id.high));
        let (moved, end) = (format!("(int){} + {name}", id.text), &last.text);
        let text = match self.random.u8(..3) {
            0 => format!("clamp({moved}, 0, (int){end})"),
            1 => format!("min(max({moved}, 0), (int){end})"),
            _ => format!("({moved} < 0 ? 0 : {moved} > (int){end} ? (int){end} : {moved})"),
        };
        let mut index = Index::new(text, 0, last.high);
        if id.text == "x0" && self.range.dimensions > 1 {
            index = self.id("x1").times(&self.number(last.high + 1)).plus(&index);
        }
        self.line(format!(
            "for (int {name} = -(int){radius}; {name} <= (int){radius}; {name}++) {{"
        ));
        self.accumulate(&index);
        self.line("}");
    }

    /// Neighbours at distances that come from memory, unless they are outside.
    fn guarded_neighbours(&mut self) {
        let (name, at, id) = (self.name("i"), self.name("j"), self.any_id());
        let (trips, count) =
            (self.number_in(1..6), self.number_in(id.high * 3 / 4 + 1..=id.high + 1));
        self.line(format!("for (int {name} = 0; {name} < {}; {name}++) {{", trips.text));
        self.scope.indices.push(counter_of(&name, trips.high - 1));
        let distance = self.uniformly(true, |this| this.value(Ty { bytes: 1, ..INT }, 0));
        self.scope.indices.pop();
        self.line(format!("int {at} = (int){} + {distance};", id.text));
        let test = match self.chance(50) {
            true => format!("{at} >= 0 && {at} < (int){}", count.text),
            false => format!("(uint){at} < (uint){}", count.text),
        };
        self.line(format!("if ({test}) {{"));
        self.accumulate(&Index::new(at, 0, count.high - 1));
        self.line("}");
        self.line("}");
    }
}

fn counter_of(name: &str, high: u64) -> Index {
    Index { uniform: true, ..Index::new(name, 0, high) }
}
