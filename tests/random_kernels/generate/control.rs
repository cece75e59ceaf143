//! Branches, loops and jumps. A construct that may hold barriers has uniform conditions.

use super::Generator;
use super::index::Index;
use super::memory::{Array, Home, Mode, SlotOrder};
use super::types::Ty;

/// The most times that a work-item runs any statement.
const MOST_TRIPS: u64 = 150;

/// Where a jump can go.
#[derive(Clone)]
pub struct Target {
    pub statement: String,
    /// The jump may skip barriers, so all work-items must take it together, with these modes.
    pub meets: Option<Vec<Mode>>,
}

impl Generator {
    /// A few statements in a scope of their own, which `prepare` sets up.
    pub fn block(&mut self, together: bool, prepare: impl FnOnce(&mut Self)) {
        let (outer, modes) = (self.scope.clone(), self.modes());
        self.scope.together = together;
        self.scope.depth += 1;
        prepare(self);
        self.statement();
        while self.budget > 0 && self.chance(60) {
            self.statement();
        }
        self.restore_modes(&modes);
        self.scope = outer;
    }

    /// Whether the next construct keeps the work-items together.
    pub fn stays_together(&mut self) -> bool {
        let usual = if self.features.barriers { 55 } else { 30 };
        self.scope.together && self.chance(if self.features.nested_barriers { 90 } else { usual })
    }

    fn test(&mut self, uniform: bool) -> String {
        let depth = self.random.u32(..2);
        let test = self.uniformly(uniform, |this| this.condition(depth));
        let is_disguised = self.features.nested_barriers && self.chance(25);
        if is_disguised { format!("({test} || g % 9973 == 9972)") } else { test }
    }

    pub fn add_target(&mut self, statement: &str, together: bool) {
        let meets = together.then(|| self.modes());
        self.scope.targets.retain(|target| target.statement != statement);
        self.scope.targets.push(Target { statement: statement.into(), meets });
    }

    pub fn jump(&mut self) {
        let (mut targets, modes) = (self.scope.targets.clone(), self.modes());
        targets.retain(|it| it.meets.as_ref().is_none_or(|m| self.scope.together && *m == modes));
        if let Some(Target { statement, meets }) = self.random.choice(targets) {
            let test = self.test(meets.is_some());
            self.line(format!("if ({test}) {{"));
            if self.chance(30) {
                self.removable(Self::assign);
            }
            self.line(statement);
            self.line("}");
        }
    }

    pub fn conditional(&mut self) {
        let together = self.stays_together();
        let test = self.test(together);
        self.line(format!("if ({test}) {{"));
        self.block(together, |_| {});
        if self.chance(45) {
            self.line("} else {");
            self.block(together, |_| {});
        }
        self.line("}");
    }

    /// Buffers end right after the last element that the guard lets through.
    pub fn guarded(&mut self) {
        let (test, _, narrowed) = self.guard();
        let second = Some(self.guard()).filter(|it| it.2.text != narrowed.text && self.chance(35));
        let also = second.as_ref().map_or(String::new(), |(test, ..)| format!(" && {test}"));
        self.line(format!("if ({test}{also}) {{"));
        self.block(false, |this| {
            second.into_iter().map(|it| it.2).chain([narrowed]).for_each(|it| this.narrow(it));
        });
        self.line("}");
    }

    pub fn switch(&mut self) {
        let together = self.stays_together();
        let chosen = self.uniformly(together, |this| this.data_index(6, 1));
        self.line(format!("switch ({}) {{", chosen.text));
        for label in ["case 0:", "case 3: case 4:", "default:", "case 1:"] {
            if label == "case 0:" || self.chance(60) {
                self.line(label);
                self.block(together, |this| this.add_target("break;", together));
                let end = self.pick(&["break;", "break;", ";"]);
                self.line(end);
            }
        }
        self.line("}");
    }

    pub fn repeat(&mut self) {
        let together = self.stays_together();
        let uniform = together || self.chance(40);
        let most = (MOST_TRIPS / self.scope.trips).clamp(1, self.pick(&[2, 4, 9, 20, 40]));
        let (name, ty) = (self.name("i"), self.pick(&["int", "int", "uint", "size_t", "long"]));
        let (mut pointee, mut end) = (None, "}".to_string());
        let counter = match self.random.u8(..10) {
            0..3 if !uniform && most >= 8 => self.open_own_walk(&name, ty),
            3 if !together => {
                let counter = self.open_counted(&name, ty, most, uniform);
                pointee = self.walk_pointer(&counter);
                counter
            }
            4 => {
                let test = self.test(uniform);
                self.line(format!("for ({ty} {name} = 0; {name} < {most} && {test}; {name}++) {{"));
                Index::new(&name, 0, most - 1)
            }
            5 => {
                end = format!("}} while (++{name} < {most} && {}); }}", self.test(uniform));
                self.line(format!("{{ {ty} {name} = 0; do {{"));
                Index::new(&name, 0, most - 1)
            }
            _ => self.open_counted(&name, ty, most, uniform),
        };
        self.block(together, |this| {
            this.scope.trips *= most;
            this.scope.indices.push(Index { uniform, ..counter });
            this.scope.pointees.extend(pointee);
            this.add_target("break;", together);
            this.add_target("continue;", together);
        });
        self.line(end);
    }

    fn open_counted(&mut self, name: &str, ty: &str, most: u64, uniform: bool) -> Index {
        let (start, step) = match self.chance(60) {
            true => (Index::new("0", 0, 0), 1),
            false => (self.uniformly(uniform, Self::named_index), self.pick(&[1, 1, 2, 3, 16])),
        };
        let length = self.uniformly(uniform, |this| match this.random.u8(..4) {
            0 => this.data_index(most * step + 1, 0),
            1 => {
                let index = this.index(1);
                this.below(index, most * step + 1)
            }
            _ => this.number_in(most * step / 2..=most * step),
        });
        let (first, end) = (&start.text, start.plus(&length));
        let header = match self.random.u8(..6) {
            0 => format!(
                "int {name} = (int){} - 1; {name} >= (int){first}; {name} -= {step}",
                end.text
            ),
            _ => format!("{ty} {name} = {first}; {name} < {}; {name} += {step}", end.text),
        };
        self.line(format!("for ({header}) {{"));
        Index::new(name, start.low, end.high.saturating_sub(1).max(start.low))
    }

    /// A loop over the work-item's own elements of an array: grid-stride, or a chunk each.
    fn open_own_walk(&mut self, name: &str, ty: &str) -> Index {
        let suits = |it: &Array| it.mode == Mode::Own && it.layout.order == SlotOrder::Plain;
        let Some(array) = self.choose_array(suits) else {
            return self.open_counted(name, ty, 8, false);
        };
        let ((id, count), layout) = (self.owner(array), self.arrays[array].layout);
        let end = self.number_in(count * (layout.each - 1) + 1..=count * layout.each);
        let (id, last, each) = (&id.text, &end.text, layout.each);
        let header = if layout.adjacent && each > 1 {
            let bound = format!("min((int)(({id} + 1) * {each}), (int){last})");
            format!("{id} * {each}; {name} < {bound}; {name}++")
        } else {
            let stride = match (self.range.dimensions, self.chance(60)) {
                (1, true) if id == "g" => "get_global_size(0)".into(),
                (1, true) => "get_local_size(0)".into(),
                _ => self.number(count).text,
            };
            format!("{id}; {name} < {last}; {name} += {stride}")
        };
        self.line(format!("for ({ty} {name} = {header}) {{"));
        Index { owns: Some(array), ..Index::new(name, 0, end.high - 1) }
    }

    /// Makes a pointer follow the counter of the loop that has just been opened.
    fn walk_pointer(&mut self, counter: &Index) -> Option<(String, Ty)> {
        let is_input = |it: &Array| it.home == Home::Buffer && it.mode == Mode::Read;
        let array = self.choose_array(|it| is_input(it) && it.element.is_some())?;
        let (start, stride) = (self.named_index(), self.random.u64(1..4));
        let Array { name, space, element, length, .. } = &mut self.arrays[array];
        let (pointer, ty) = (format!("p{}", counter.text), (*element)?);
        *length = (*length).max(start.high + stride * (counter.high - counter.low + 1) + 1);
        let declaration = format!("{space} {ty} *{pointer} = {name} + {};", start.text);
        let header = self.text.lines.pop()?;
        self.text.indent -= 1;
        self.line(format!("; {declaration}"));
        self.line(header.trim_start());
        self.line(format!("{pointer} += {stride};"));
        Some((format!("(*{pointer})"), ty))
    }

    /// A block that `goto` leaves early, or a loop of `goto`s with two ways in.
    pub fn labelled(&mut self) {
        let (together, label) = (self.stays_together(), self.name("label"));
        let forwards = format!("goto {label};");
        if self.chance(40) || self.scope.trips * 3 > MOST_TRIPS {
            self.block(together, |this| this.add_target(&forwards, together));
            return self.line(format!("{label}:;"));
        }
        let [enter, again] = [(); 2].map(|()| self.test(together));
        self.line("{");
        self.line(format!("int {label}_rounds = 0;"));
        self.line(format!("if ({enter}) {forwards}"));
        self.line(format!("{label}_top:;"));
        self.block(together, |this| {
            this.scope.trips *= 3;
            this.add_target(&forwards, together);
        });
        self.line(format!("{label}:;"));
        self.block(together, |this| this.scope.trips *= 3);
        self.line(format!("if (++{label}_rounds < 3 && {again}) goto {label}_top;"));
        self.line("}");
    }
}
