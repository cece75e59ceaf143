//! The kernel and its helpers. A helper sees every array, and changes a variable of its caller's.

use super::memory::{Array, Home, Mode};
use super::types::{Ty, UINT};
use super::{Generator, Index, Scope, Variable};

#[derive(Clone)]
pub struct Helper {
    name: String,
    /// Of the variable that it changes.
    ty: Ty,
    /// It may hold barriers.
    together: bool,
    modes: Vec<Mode>,
    /// How often it may be called.
    trips: u64,
}

impl Generator {
    pub fn kernel(&mut self) {
        for table in self.arrays.clone().iter().filter(|array| array.home == Home::Table) {
            let ty = table.element.unwrap();
            let values: Vec<_> =
                (0..table.length).map(|_| ty.random_literal(&mut self.random)).collect();
            let line = format!("constant {ty} {}[] = {{ {} }};", table.name, values.join(", "));
            self.finished.lines.push(line);
        }
        self.line("kernel void k(PARAMS) {");
        self.scope = Scope { together: true, trips: 1, ..Scope::default() };
        self.prologue();
        for array in 0..self.arrays.len() {
            let it = &self.arrays[array];
            if is_variable(it) {
                self.line(format!(
                    "{} {} {}[{}];",
                    it.space,
                    it.element_name(),
                    it.name,
                    it.length
                ));
            }
            if matches!(self.arrays[array].space, "local" | "private") {
                self.initialise(array);
            }
        }
        let tail =
            if self.features.barriers { self.budget / 4 } else { self.random.i32(0..=self.budget) };
        self.add_target("return;", true);
        while self.budget > tail {
            self.statement();
        }
        self.tail();
        self.line("}");
        self.finished.append(std::mem::take(&mut self.text));
    }

    /// No barrier follows, so work-items may return on their own.
    fn tail(&mut self) {
        self.scope.together = false;
        self.add_target("return;", false);
        if self.chance(35) {
            let (_, opposite, narrowed) = self.guard();
            self.line(format!("if ({opposite}) return;"));
            self.narrow(narrowed);
        }
        while self.budget > 0 {
            self.statement();
        }
        self.removable(Self::store);
        if self.chance(75) {
            self.digest_some();
            let index = self.own_index(0, &Index::new("0", 0, 0));
            let place = self.element_at(0, &index);
            self.removable(|this| this.line(format!("{place} = hash;")));
        }
        if self.features.atomics && self.chance(40) {
            self.removable(Self::draw_ticket);
        }
    }

    fn prologue(&mut self) {
        let (declarations, ids): (Vec<_>, _) = self.ids.iter().cloned().unzip();
        self.line(declarations.join(" ") + " ulong hash = 0;");
        self.scope.indices = ids;
        for number in 0..self.random.u8(2..6) {
            let uniform = number == 1 || (number > 1 && self.chance(15));
            let ty = if uniform && self.chance(50) { UINT } else { self.any_type() };
            let name = self.name(if uniform { "u" } else { "v" });
            let value = self.uniformly(uniform, |this| this.plain_value(ty));
            self.line(format!("{ty} {name} = {value};"));
            self.scope.variables.push(Variable { name, ty, uniform });
        }
    }

    /// Variables and arrays that are left out are dead, which the compiler also makes use of.
    fn digest_some(&mut self) {
        let mut seen: Vec<_> =
            self.scope.variables.iter().map(|it| (it.name.clone(), it.ty)).collect();
        for array in 0..self.arrays.len() {
            let it = &self.arrays[array];
            if matches!(it.space, "local" | "private") && !matches!(it.mode, Mode::Atomic(_)) {
                seen.push(self.place(array));
            }
        }
        for (place, ty) in seen {
            if self.chance(80) {
                let line = format!("hash = hash * 31 + {};", Self::digest(&place, ty));
                self.removable(|this| this.line(line));
            }
        }
    }

    pub fn call(&mut self) {
        let variable = self.scope.variables[0].clone();
        let (modes, scope) = (self.modes(), &self.scope);
        let fits = |it: &&Helper| {
            (it.ty, &it.modes) == (variable.ty, &modes)
                && it.trips >= scope.trips
                && (scope.together || !it.together)
        };
        let known = self.helpers.iter().find(fits).cloned().filter(|_| self.chance(70));
        let helper = known.unwrap_or_else(|| self.helper(variable.ty));
        let arrays = self.arrays.iter().filter(|array| is_variable(array));
        let arrays: String = arrays.map(|array| format!(", {}", array.name)).collect();
        self.line(format!("hash = hash * 31 + {}(ARGS{arrays}, &{});", helper.name, variable.name));
    }

    fn helper(&mut self, ty: Ty) -> Helper {
        let (name, together, trips) =
            (self.name("helper"), self.stays_together(), self.scope.trips);
        let inner = Scope { together, trips, depth: self.scope.depth, ..Scope::default() };
        let outer = (std::mem::replace(&mut self.scope, inner), std::mem::take(&mut self.text));
        let param = |it: &Array| format!(", {} {} *{}", it.space, it.element_name(), it.name);
        let arrays: String = self.arrays.iter().filter(|it| is_variable(it)).map(param).collect();
        self.line(format!("ulong {name}(PARAMS{arrays}, {ty} *changed) {{"));
        self.prologue();
        self.scope.variables.push(Variable { name: "(*changed)".into(), ty, uniform: false });
        self.block(together, |this| this.add_target("return hash + 1;", together));
        self.digest_some();
        self.line("return hash;");
        self.line("}");
        self.scope = outer.0;
        self.finished.append(std::mem::replace(&mut self.text, outer.1));
        self.helpers.push(Helper { name, ty, together, modes: self.modes(), trips });
        self.helpers[self.helpers.len() - 1].clone()
    }
}

fn is_variable(array: &Array) -> bool {
    matches!(array.home, Home::Private | Home::LocalVariable)
}
