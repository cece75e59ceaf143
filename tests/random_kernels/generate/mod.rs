//! Writes a random kernel that is free of races and of undefined behaviour, and its launch.
//!
//! The launch is chosen first, so the range of every index is known, and each buffer is exactly as
//! long as its accesses need. Every array has a [`Mode`](memory::Mode) that keeps work-items from
//! racing on it, and which changes only at a barrier. Each kernel draws on a few of the features
//! and types, so that simple shapes, which the compiler treats specially, are common too.

mod control;
mod expression;
mod function;
mod idioms;
mod index;
mod launch;
mod memory;
mod statement;
mod types;

use crate::case::{Argument, Case};
use control::Target;
use fastrand::Rng;
use function::Helper;
use index::Index;
use lanecl::queue::dispatch::NdRange;
use memory::Array;
use std::ops::Range;
use types::{Record, Ty};

const MOST_VALUE_ARGUMENTS: usize = 14;

pub fn case(seed: u64) -> Case {
    let mut generator = Generator::new(Rng::with_seed(seed));
    generator.declare_arrays();
    generator.kernel();
    generator.finish(seed)
}

struct Generator {
    random: Rng,
    features: Features,
    range: NdRange,
    /// The types that most values have.
    palette: Vec<Ty>,
    record: Record,
    /// The declarations of the ids, with which each function starts, and their ranges.
    ids: Vec<(String, Index)>,
    arrays: Vec<Array>,
    /// The declaration, name and bytes of each argument that is passed by value.
    values: Vec<(String, String, Vec<u8>)>,
    helpers: Vec<Helper>,
    /// The functions that are complete, and the one that is being written.
    finished: Text,
    text: Text,
    scope: Scope,
    /// The expression that is being written must be the same in all work-items of a group.
    uniform: bool,
    /// How many more statements to write.
    budget: i32,
    names: u32,
}

struct Features {
    /// The kernel may tell one group from another.
    groups: bool,
    barriers: bool,
    /// Sub-group and work-group functions.
    collectives: bool,
    /// Most loops and branches hold barriers, and some only seem to part the work-items.
    nested_barriers: bool,
    branches: bool,
    loops: bool,
    jumps: bool,
    gotos: bool,
    helpers: bool,
    atomics: bool,
    structs: bool,
    idioms: bool,
    /// Indices that are not sums of ids.
    irregular: bool,
    /// Built-in functions with long bodies.
    math: bool,
    expression_depth: u32,
}

/// What holds at the place where the next statement goes.
#[derive(Clone, Default)]
struct Scope {
    variables: Vec<Variable>,
    indices: Vec<Index>,
    /// Expressions that can be read through pointers, and their types.
    pointees: Vec<(String, Ty)>,
    targets: Vec<Target>,
    /// All work-items of the group are here, and no jump can part them before the next barrier.
    together: bool,
    /// How often a work-item gets here at most.
    trips: u64,
    depth: u32,
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Ty,
    uniform: bool,
}

#[derive(Default)]
struct Text {
    lines: Vec<String>,
    removable: Vec<Range<usize>>,
    indent: usize,
}

impl Text {
    fn append(&mut self, other: Self) {
        let shift = self.lines.len();
        self.removable.extend(other.removable.iter().map(|at| at.start + shift..at.end + shift));
        self.lines.extend(other.lines);
    }
}

impl Generator {
    fn new(mut random: Rng) -> Self {
        let mut chance = |percent| random.u8(..100) < percent;
        let (barriers, collectives) = (chance(40), chance(10));
        let features = Features {
            groups: barriers || collectives || chance(30),
            collectives,
            barriers,
            nested_barriers: barriers && chance(35),
            branches: chance(80),
            loops: chance(75),
            jumps: chance(55),
            gotos: chance(25),
            helpers: chance(25),
            atomics: chance(25),
            structs: chance(25),
            idioms: chance(35),
            irregular: chance(60),
            math: chance(8),
            expression_depth: random.u32(1..4),
        };
        let widths: &[u64] = match random.u8(..10) {
            0..6 => &[1],
            6..9 => &[1, 1, 2, 3, 4, 4],
            _ => &[1, 1, 4, 8, 16],
        };
        let palette: Vec<_> = (0..random.usize(1..5))
            .map(|_| Ty::random_scalar(&mut random).with_width(*random.choice(widths).unwrap()))
            .collect();
        let field = |_| {
            let ty = *random.choice(&palette).unwrap();
            if matches!(ty.width, 2 | 4) { ty } else { ty.scalar() }
        };
        let fields = (0..2 + palette.len() % 3).map(field).collect();
        let mut generator = Self {
            record: Record::new(fields, &mut random),
            range: launch::random_range(&mut random, &features),
            budget: random.choice([2, 4, 6, 9, 14, 22]).unwrap(),
            random,
            features,
            palette,
            ids: vec![],
            arrays: vec![],
            values: vec![],
            helpers: vec![],
            finished: Text::default(),
            text: Text::default(),
            scope: Scope::default(),
            uniform: false,
            names: 0,
        };
        generator.choose_ids();
        generator
    }

    fn finish(mut self, seed: u64) -> Case {
        let (mut params, mut arguments) = self.array_arguments();
        let is_new = self.features.collectives || self.chance(30);
        let options = if is_new { "-cl-std=CL3.0" } else { "" };
        for (declaration, name, bytes) in self.values {
            params.push(declaration);
            arguments.push((name, Argument::Value(bytes)));
        }
        let mut text = Text::default();
        text.lines.extend(self.features.structs.then(|| self.record.definition()));
        text.lines.push(format!("#define PARAMS {}", params.join(", ")));
        if !self.helpers.is_empty() {
            let names: Vec<_> = arguments.iter().map(|(name, _)| name.as_str()).collect();
            text.lines.push(format!("#define ARGS {}", names.join(", ")));
        }
        text.append(self.finished);
        Case {
            seed,
            options,
            lines: text.lines,
            removable: text.removable,
            range: self.range,
            arguments,
        }
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.random.u8(..100) < percent
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())].clone()
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn any_type(&mut self) -> Ty {
        self.palette[self.random.usize(..self.palette.len())]
    }

    /// A new argument with these bytes, if there is room for one.
    fn argument(&mut self, ty: &str, bytes: &[u8]) -> Option<String> {
        let name = (self.values.len() < MOST_VALUE_ARGUMENTS).then(|| self.name("n"))?;
        self.values.push((format!("{ty} {name}"), name.clone(), bytes.into()));
        Some(name)
    }

    /// What `write` makes, with the same value in all work-items of a group if `uniform`.
    fn uniformly<T>(&mut self, uniform: bool, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.uniform;
        self.uniform |= uniform;
        let result = write(self);
        self.uniform = outer;
        result
    }

    /// Braces at the line's ends set the indentation.
    fn line(&mut self, line: impl AsRef<str>) {
        let (line, text) = (line.as_ref(), &mut self.text);
        text.indent -= usize::from(line.starts_with('}'));
        text.lines.push(format!("{}{line}", "  ".repeat(text.indent)));
        text.indent += usize::from(line.ends_with('{'));
    }

    fn removable(&mut self, write: impl FnOnce(&mut Self)) {
        let start = self.text.lines.len();
        write(self);
        self.text.removable.push(start..self.text.lines.len());
    }
}
