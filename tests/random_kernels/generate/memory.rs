//! Arrays in every address space, and the accesses to them that cannot race.

use super::Generator;
use super::index::Index;
use super::types::{Class, FLOAT, INT, Ty, UINT, ULONG};
use crate::case::Argument;

/// What work-items may do to an array until the next barrier.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// All read anywhere.
    Read,
    /// Each reads and writes the elements that the array's [`Layout`] gives it.
    Own,
    /// All apply these atomic functions, which commute, anywhere.
    Atomic(&'static [&'static str]),
    /// One work-item has it to itself.
    Free,
}

pub const COMMUTING: [&[&str]; 7] =
    [&["add"], &["add", "sub", "inc", "dec"], &["min"], &["max"], &["and"], &["or"], &["xor"]];

#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    /// A buffer that grows to fit the accesses.
    Buffer,
    /// A buffer with a part for each group.
    GroupBuffer,
    LocalArgument,
    LocalVariable,
    Private,
    Table,
}

/// Each owner has a slot, and each slot `each` elements.
#[derive(Clone, Copy)]
pub struct Layout {
    pub order: SlotOrder,
    pub each: u64,
    /// A slot's elements are neighbours, and not a row of all slots apart.
    pub adjacent: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SlotOrder {
    Plain,
    Reversed,
    Rotated(u64),
    Swapped,
    Scattered,
}

#[derive(Clone)]
pub struct Array {
    pub name: String,
    /// `None` for the struct.
    pub element: Option<Ty>,
    pub home: Home,
    pub space: &'static str,
    pub mode: Mode,
    pub layout: Layout,
    pub length: u64,
    /// The argument `NAME_alias` is the same buffer from this element on.
    pub alias: Option<u64>,
}

impl Array {
    pub fn is_shared(&self) -> bool {
        matches!(self.home, Home::GroupBuffer | Home::LocalArgument | Home::LocalVariable)
    }

    pub fn is_writable(&self) -> bool {
        matches!(self.mode, Mode::Own | Mode::Free)
    }

    pub fn takes_atomics(&self) -> bool {
        let is_word = |ty: Ty| ty.width == 1 && ty.bytes >= 4 && !ty.is_float();
        self.element.is_some_and(is_word) && matches!(self.space, "global" | "local")
    }

    pub fn element_name(&self) -> String {
        self.element.map_or("S".into(), |ty| ty.to_string())
    }
}

impl Generator {
    /// The first is where the digests of variables go, and the second is an input.
    pub fn declare_arrays(&mut self) {
        self.declare("result", Home::Buffer, Mode::Own).element = Some(ULONG);
        for _ in 0..self.random.u8(1..4) {
            let space = self.pick(&["global const", "global const", "global", "constant"]);
            self.declare("in", Home::Buffer, Mode::Read).space = space;
        }
        for _ in 0..self.random.u8(1..3) {
            let alias = self.chance(20).then(|| self.pick(&[0, 0, 1, 3, 16]));
            self.declare("out", Home::Buffer, Mode::Own).alias = alias;
        }
        if self.chance(15) {
            self.declare("table", Home::Table, Mode::Read).element = Some(self.any_type());
        }
        while self.chance(25) {
            self.declare("own", Home::Private, Mode::Free);
        }
        if self.features.atomics {
            let (mode, ty) = (self.pick(&COMMUTING), self.pick(&[INT, UINT, UINT, ULONG]));
            self.declare("counts", Home::Buffer, Mode::Atomic(mode)).element = Some(ty);
        }
        for _ in 0..if self.features.barriers { self.random.u8(1..3) } else { 0 } {
            let homes = [Home::LocalVariable, Home::LocalArgument, Home::GroupBuffer];
            let home = if self.chance(40) { homes[0] } else { self.pick(&homes) };
            let word = (self.features.atomics && self.chance(60)).then(|| self.pick(&[INT, UINT]));
            let array = self.declare("shared", home, Mode::Own);
            array.element = word.or(array.element);
        }
    }

    fn declare(&mut self, prefix: &str, home: Home, mode: Mode) -> &mut Array {
        let (ty, is_struct) = (self.any_type(), self.features.structs && self.chance(50));
        // What a store leaves in the fourth component is not specified.
        let ty = if ty.width == 3 && home != Home::Private { ty.scalar() } else { ty };
        let owners = if home == Home::Buffer { self.items() } else { self.group_items() };
        let order = match self.random.u8(..if self.features.irregular { 9 } else { 6 }) {
            5 => SlotOrder::Reversed,
            6 => SlotOrder::Rotated(self.random.u64(..owners)),
            7 if owners % 2 == 0 => SlotOrder::Swapped,
            8 => SlotOrder::Scattered,
            _ => SlotOrder::Plain,
        };
        let large = ty.size() > 16 || is_struct;
        let each = if large { self.pick(&[1, 1, 2]) } else { self.pick(&[1, 1, 2, 3, 4, 5, 8]) };
        let (space, length) = match home {
            Home::Buffer => ("global", 1),
            Home::GroupBuffer => ("global", owners * each),
            Home::LocalArgument | Home::LocalVariable => ("local", owners * each),
            Home::Private => ("private", self.pick(&[1, 2, 3, 4, 7, 16, 20])),
            Home::Table => ("constant", self.pick(&[2, 5, 16, 32, 33])),
        };
        let layout = Layout { order, each, adjacent: self.chance(50) };
        let (name, element) = (self.name(prefix), (!is_struct).then_some(ty));
        self.arrays.push(Array { name, element, home, space, mode, layout, length, alias: None });
        self.arrays.last_mut().unwrap()
    }

    /// The parameters and arguments of the arrays that come from the host.
    pub fn array_arguments(&mut self) -> (Vec<String>, Vec<(String, Argument)>) {
        let (mut params, mut arguments) = (vec![], vec![]);
        let groups = self.items() / self.group_items();
        for array in &self.arrays {
            let components: Vec<_> =
                array.element.map_or_else(|| self.record.components().collect(), |ty| vec![ty]);
            let size: u64 = components.iter().map(|ty| ty.size()).sum();
            let mut contents = |length: u64| {
                let mut bytes = vec![];
                for ty in (0..length).flat_map(|_| &components) {
                    ty.append_random(&mut self.random, &mut bytes);
                }
                Argument::Buffer(bytes)
            };
            let argument = match array.home {
                Home::Buffer => contents(array.length + array.alias.unwrap_or(0)),
                Home::GroupBuffer => contents(array.length * groups),
                Home::LocalArgument => Argument::Local(array.length * size),
                _ => continue,
            };
            let alias = array.alias.map(|start| Argument::Alias((start * size) as usize));
            let alias = alias.map(|alias| (format!("{}_alias", array.name), alias));
            for (name, argument) in [(array.name.clone(), argument)].into_iter().chain(alias) {
                params.push(format!("{} {} *{name}", array.space, array.element_name()));
                arguments.push((name, argument));
            }
        }
        (params, arguments)
    }

    pub fn choose_array(&mut self, suits: impl Fn(&Array) -> bool) -> Option<usize> {
        let all: Vec<_> = (1..self.arrays.len()).filter(|&at| suits(&self.arrays[at])).collect();
        self.random.choice(all)
    }

    /// The id that says which elements of an array are a work-item's own, and how many ids there are.
    pub fn owner(&self, array: usize) -> (Index, u64) {
        match self.arrays[array].home {
            Home::Buffer => (self.id("g"), self.items()),
            _ => (self.id("l"), self.group_items()),
        }
    }

    /// The index of element `which` of this work-item's own.
    pub fn own_index(&mut self, array: usize, which: &Index) -> Index {
        let (Layout { order, each, adjacent }, (id, count)) =
            (self.arrays[array].layout, self.owner(array));
        let any = |text| Index::new(text, 0, count - 1);
        let slot = match order {
            SlotOrder::Plain => id,
            SlotOrder::Reversed => self.number(count - 1).minus(&id),
            SlotOrder::Rotated(by) => any(format!("(({} + {by}) % {count})", id.text)),
            SlotOrder::Swapped => any(format!("({} ^ 1)", id.text)),
            // The factor is a prime above any count.
            SlotOrder::Scattered => any(format!("({} * 7919 % {count})", id.text)),
        };
        match (each, adjacent) {
            (1, _) => slot,
            (_, true) => slot.times(&self.number(each)).plus(which),
            (_, false) => which.times(&self.number(count)).plus(&slot),
        }
    }

    /// An element that the array's mode lets this work-item touch.
    pub fn element(&mut self, array: usize) -> String {
        let Array { mode, home, length, layout, .. } = self.arrays[array];
        let walker = self.scope.indices.iter().find(|index| index.owns == Some(array)).cloned();
        let index = match (mode, walker) {
            (Mode::Own, Some(walker)) => walker,
            (Mode::Own, None) => {
                let which = self.small_index(layout.each);
                self.own_index(array, &which)
            }
            _ if home == Home::Private => self.small_index(length),
            _ => {
                let depth = self.random.u32(..3);
                let index = self.index(depth);
                if home == Home::Buffer { index } else { self.below(index, length) }
            }
        };
        self.element_at(array, &index)
    }

    pub fn element_at(&mut self, array: usize, index: &Index) -> String {
        let through_alias = self.chance(50);
        let Array { name, home, length, alias, .. } = &mut self.arrays[array];
        *length = (*length).max(index.high + 1);
        match (*home, *alias) {
            (Home::GroupBuffer, _) => format!("{name}[b * {length} + {}]", index.text),
            (_, Some(_)) if through_alias => format!("{name}_alias[{}]", index.text),
            (_, Some(start)) => format!("{name}[{} + {start}]", index.text),
            _ => format!("{name}[{}]", index.text),
        }
    }

    /// An element, a field of it, or a component of either.
    pub fn place(&mut self, array: usize) -> (String, Ty) {
        let element = self.element(array);
        self.part_of(array, element)
    }

    pub fn part_of(&mut self, array: usize, mut text: String) -> (String, Ty) {
        let ty = self.arrays[array].element.unwrap_or_else(|| {
            let field = self.random.usize(..self.record.fields.len());
            let (ty, length) = self.record.fields[field];
            text += &format!(".f{field}");
            text.extend(length.map(|length| format!("[{}]", self.small_index(length).text)));
            ty
        });
        if ty.width > 1 && self.chance(25) {
            return (format!("{text}.s{:x}", self.random.u64(..ty.width)), ty.scalar());
        }
        (text, ty)
    }

    pub fn load(&mut self) -> Option<(String, Ty)> {
        if !self.uniform && !self.scope.pointees.is_empty() && self.chance(50) {
            return self.random.choice(&self.scope.pointees).cloned();
        }
        let uniform = self.uniform;
        let array =
            self.choose_array(|it| it.mode == Mode::Read || it.is_writable() && !uniform)?;
        let Array { element, home, mode, space, .. } = self.arrays[array];
        let is_input = home == Home::Buffer && mode == Mode::Read;
        let Some(ty) = element.filter(|_| is_input && self.chance(20)) else {
            return Some(self.place(array));
        };
        let (index, name) = (self.index(1), self.arrays[array].name.clone());
        let twin = |other: &Array| {
            (other.element, other.home, other.mode, other.space) == (element, home, mode, space)
        };
        let other = self.choose_array(twin).filter(|&other| other != array);
        let width = if other.is_some() || ty.width > 1 { 1 } else { self.pick(&[1, 2, 3, 4]) };
        for used in other.into_iter().chain([array]) {
            let length = &mut self.arrays[used].length;
            *length = (*length).max(index.high + width);
        }
        let index = index.text;
        Some(match other {
            Some(other) => {
                let (test, other) = (self.guard().0, &self.arrays[other].name);
                (format!("({test} ? {name} : {other})[{index}]"), ty)
            }
            None if width > 1 => {
                (format!("vload{width}(0, {name} + {index})"), ty.with_width(width))
            }
            None if ty.size() == 2 && ty.class == Class::Unsigned => {
                (format!("vload_half({index}, ({space} half *){name})"), FLOAT)
            }
            None => (format!("(*({name} + {index}))"), ty),
        })
    }
}
