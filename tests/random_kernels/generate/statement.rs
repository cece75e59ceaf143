//! Statements that do not branch: assignments, stores, atomics and barriers.

use super::Generator;
use super::index::Index;
use super::memory::{Array, COMMUTING, Home, Mode};
use super::types::{FLOAT, Ty, UINT, ULONG};

pub const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";

/// How likely a kind of statement is, whether it may stand here, and what writes it.
type Choice = (u8, bool, fn(&mut Generator));

impl Generator {
    pub fn statement(&mut self) {
        self.budget -= 1;
        let nests = self.scope.depth < 4 && self.budget > 0;
        let (features, meets) = (&self.features, self.features.barriers && self.scope.together);
        if meets && self.random.u8(..4) == 0 {
            return self.change_modes();
        }
        let choices: [Choice; 16] = [
            (6, true, Self::assign),
            (6, true, Self::store),
            (1, true, Self::name_index),
            (3, features.atomics, Self::atomic),
            (2, features.structs, Self::copy_struct),
            (8, features.idioms && self.scope.trips <= 20, Self::idiom),
            (8, features.collectives && self.scope.together, Self::collective),
            (4, features.branches && nests, Self::conditional),
            (2, nests, Self::guarded),
            (1, features.branches && nests, Self::switch),
            (if features.nested_barriers { 12 } else { 5 }, features.loops && nests, Self::repeat),
            (5, features.jumps && self.scope.depth > 0, Self::jump),
            (3, features.gotos && nests, Self::labelled),
            (3, features.helpers && nests, Self::call),
            (1, meets, Self::tree_reduction),
            (1, meets && nests, Self::solo),
        ];
        let weighted = |(weight, on, write)| vec![write; usize::from(weight * u8::from(on))];
        let choices: Vec<_> = choices.into_iter().flat_map(weighted).collect();
        let write = self.pick(&choices);
        self.removable(write);
    }

    pub fn assign(&mut self) {
        let mut variables = self.scope.variables.clone();
        variables.retain(|variable| !variable.uniform || self.scope.together);
        let variable = self.pick(&variables);
        let (mut place, mut ty) = (variable.name, variable.ty);
        if ty.width > 1 && self.chance(25) {
            let parts = [("s1", 1), ("s10", 2), ("odd", ty.width / 2)];
            let (part, width) = self.pick(&parts[..if ty.width == 3 { 2 } else { 3 }]);
            (place, ty) = (format!("{place}.{part}"), ty.with_width(width));
        }
        let value = self.uniformly(variable.uniform, |this| this.updated(&place, ty));
        self.line(format!("{place} = {value};"));
    }

    /// A new value for a place, which often builds on the old one.
    fn updated(&mut self, place: &str, ty: Ty) -> String {
        let value = self.any_value(ty);
        if self.chance(50) { Self::wrapping(place, "+", &value, ty) } else { value }
    }

    pub fn store(&mut self) {
        let array = self.choose_array(Array::is_writable).unwrap();
        let Array { element, layout, mode, space, .. } = self.arrays[array];
        let in_a_row = mode == Mode::Own && layout.adjacent && matches!(layout.each, 2 | 3 | 4 | 8);
        if let Some(ty) = element.filter(|ty| ty.width == 1 && in_a_row && self.chance(30)) {
            let ty = ty.with_width(layout.each);
            let first = self.own_index(array, &Index::new("0", 0, layout.each - 1));
            let (first, value) = (self.element_at(array, &first), self.any_value(ty));
            let value = Self::without_nan(&value, ty);
            return self.line(format!("vstore{}({value}, 0, &{first});", ty.width));
        }
        let (place, ty) = self.place(array);
        let value = self.updated(&place, ty);
        // A struct may be copied to a buffer whole.
        let is_seen = space == "global" || element.is_none();
        let value = if is_seen { Self::without_nan(&value, ty) } else { value };
        self.line(format!("{place} = {value};"));
    }

    fn copy_struct(&mut self) {
        let to = self.choose_array(|it| it.element.is_none() && it.is_writable());
        let from = self.choose_array(|it| it.element.is_none());
        if let (Some(to), Some(from)) = (to, from) {
            let (to, from) = (self.element(to), self.element(from));
            self.line(format!("{to} = {from};"));
        }
    }

    /// The variable is declared in a block of its own, which no `goto` enters.
    fn name_index(&mut self) {
        let (name, index) = (self.name("j"), self.index(2));
        let ty = self.pick(&["int", "uint", "size_t"]);
        self.line("{");
        self.line(format!("{ty} {name} = {};", index.text));
        self.block(self.scope.together, |this| {
            this.scope.indices.push(Index::new(name, index.low, index.high));
        });
        self.line("}");
    }

    fn atomic(&mut self) {
        let array = self.choose_array(|it| it.takes_atomics() && it.mode != Mode::Read).unwrap();
        let (ty, mode) = (self.arrays[array].element.unwrap(), self.arrays[array].mode);
        let name = match mode {
            Mode::Atomic(names) => self.pick(names),
            _ => self.pick(&["add", "sub", "inc", "min", "max", "or", "xchg", "cmpxchg"]),
        };
        let mut operands = vec![format!("&{}", self.element(array))];
        let count = usize::from(!matches!(name, "inc" | "dec")) + usize::from(name == "cmpxchg");
        operands.extend((0..count).map(|_| self.any_value(ty)));
        let call = format!("atom_{name}({})", operands.join(", "));
        match mode {
            Mode::Atomic(["add"]) if self.chance(15) => self.line(format!(
                "for ({ty} old = 0, seen; (seen = atom_cmpxchg({}, old, {})) != old;) old = seen;",
                operands[0],
                Self::wrapping("old", "+", &operands[1], ty)
            )),
            Mode::Atomic(_) => self.line(format!("{call};")),
            _ => self.line(format!("hash = hash * 31 + {call};")),
        }
    }

    fn collective(&mut self) {
        let (scope, ty) = (self.pick(&["sub", "sub", "work"]), self.pick(&[UINT, ULONG, FLOAT]));
        let (name, lane) = self.pick(&[
            ("reduce_add", ""),
            ("reduce_max", ""),
            ("scan_inclusive_add", ""),
            ("scan_exclusive_min", ""),
            ("broadcast", ", 0"),
        ]);
        let call = format!("{scope}_group_{name}({}{lane})", self.any_value(ty));
        self.line(format!("hash = hash * 31 + {};", Self::digest(&call, ty)));
    }

    /// The order in which work-items draw tickets is open, but the set of tickets is not.
    pub fn draw_ticket(&mut self) {
        let mut tickets = self.arrays[0].clone();
        (tickets.name, tickets.length) = (self.name("tickets"), 2);
        (tickets.element, tickets.mode) = (Some(ULONG), Mode::Atomic(&["add"]));
        let (name, test) = (tickets.name.clone(), self.condition(1));
        self.line(format!("if ({test}) atom_xor({name}, atom_inc({name} + 1) * 0x9e3779b9ul);"));
        self.arrays.push(tickets);
    }

    pub fn modes(&self) -> Vec<Mode> {
        self.arrays.iter().map(|array| array.mode).collect()
    }

    fn change_modes(&mut self) {
        for array in 0..self.arrays.len() {
            let (mode, atomic) = (self.arrays[array].mode, Mode::Atomic(self.pick(&COMMUTING)));
            if self.arrays[array].is_shared() && self.chance(85) {
                let takes_atomics = self.features.atomics && self.arrays[array].takes_atomics();
                self.arrays[array].mode = match mode {
                    _ if takes_atomics && self.chance(35) => atomic,
                    Mode::Read => Mode::Own,
                    _ => Mode::Read,
                };
            }
        }
        self.line(BARRIER);
    }

    /// Paths that join must agree on the modes.
    pub fn restore_modes(&mut self, modes: &[Mode]) {
        if self.modes() != modes {
            self.arrays.iter_mut().zip(modes).for_each(|(array, &mode)| array.mode = mode);
            self.line(BARRIER);
        }
    }

    fn tree_reduction(&mut self) {
        let Some(array) = self.choose_array(|it| it.is_shared() && it.element.is_some()) else {
            return;
        };
        let (ty, last) = (self.arrays[array].element.unwrap(), self.group_items() - 1);
        let (count, step) = (self.number(last + 1).text, self.name("s"));
        let (steps, test, own) = match self.random.u8(..3) {
            0 => (
                format!("{count} / 2; {step} > 0; {step} >>= 1"),
                format!("l < {step}"),
                "l".into(),
            ),
            1 => (
                format!("1; {step} < {count}; {step} *= 2"),
                format!("l % (2 * {step}) == 0 && l + {step} < {count}"),
                "l".into(),
            ),
            _ => (
                format!("1; {step} < {count}; {step} <<= 1"),
                format!("2 * {step} * l + {step} < {count}"),
                format!("2 * {step} * l"),
            ),
        };
        let [own, other] = [own.clone(), format!("{own} + {step}")]
            .map(|text| self.element_at(array, &Index::new(text, 0, last)));
        let sum = Self::without_nan(&Self::wrapping(&own, "+", &other, ty), ty);
        self.line(BARRIER);
        self.line(format!("for (int {step} = {steps}) {{"));
        self.line(format!("if ({test}) {own} = {sum};"));
        self.line(BARRIER);
        self.line("}");
    }

    /// One work-item does as it likes with what the group shares.
    fn solo(&mut self) {
        let modes = self.modes();
        let chosen = if self.chance(60) { 0 } else { self.random.u64(..self.group_items()) };
        self.arrays.iter_mut().filter(|it| it.is_shared()).for_each(|it| it.mode = Mode::Free);
        self.line(BARRIER);
        let chosen = self.number(chosen).text;
        self.line(format!("if (l == {chosen}) {{"));
        self.block(false, |_| {});
        self.line("}");
        self.restore_modes(&modes);
    }

    /// Gives a first value to every element of an array that the host does not fill.
    pub fn initialise(&mut self, array: usize) {
        let Array { home, length, layout, element, .. } = self.arrays[array];
        let count = if home == Home::Private { length } else { layout.each };
        let counter = Index::new("e", 0, count - 1);
        self.scope.indices.push(counter.clone());
        let index = if home == Home::Private { counter } else { self.own_index(array, &counter) };
        let place = self.element_at(array, &index);
        let ty = element.unwrap_or(self.record.fields[0].0);
        let mut value = self.plain_value(ty);
        if element.is_none() {
            value = format!("(S){{ {} }}", Self::without_nan(&value, ty));
        }
        self.scope.indices.pop();
        self.line(format!("for (int e = 0; e < {count}; e++) {place} = {value};"));
    }
}
