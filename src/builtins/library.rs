//! Built-in bodies in OpenCL C, cut from their files without parsing them.
//!
//! A file is a series of items: functions, `constant` tables, `typedef`s and `#define`s. An item
//! starts in the first column, and its other lines are indented or start with `}`. The source of a
//! function is its own item with the items that it names, directly or not, in their files' order.
//!
//! The body of `exp` is `exp_float` or `exp_double`, or `exp_any` for every type that has no body
//! of its own. These macros describe the type: `T`; `I` and `U`, the signed and unsigned integers
//! of its size; `BITS`; and `AS_T`, `AS_I` and `AS_U`, which reinterpret. Bodies may call any
//! built-in, and the `__lanecl_` rows of `raw.rs`. A second result is a `private` pointer.

use super::types::Scalar;
use once_cell::sync::OnceCell;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::fmt;
use std::hash::{Hash, Hasher};

/// Files that share one set of names; later ones may use the items of earlier ones.
pub struct Library {
    files: &'static [&'static str],
    index: OnceCell<Index>,
}

struct Index {
    items: Vec<&'static str>,
    by_name: FxHashMap<&'static str, usize>,
}

impl Library {
    pub const fn new(files: &'static [&'static str]) -> Self {
        Self { files, index: OnceCell::new() }
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let items: Vec<_> = self.files.iter().flat_map(|file| items(file)).collect();
            let by_name = items.iter().enumerate().map(|(i, item)| (item_name(item), i)).collect();
            Index { items, by_name }
        })
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Library")
    }
}

fn items(file: &str) -> Vec<&str> {
    let mut spans: Vec<(usize, usize)> = Vec::new();
    let mut end = 0;
    for line in file.split_inclusive('\n') {
        end += line.len();
        match (line.as_bytes()[0], spans.last_mut()) {
            (b'/' | b'\n', _) => {}
            (b' ' | b'}' | b'{' | b')', Some(span)) => span.1 = end,
            _ => spans.push((end - line.len(), end)),
        }
    }
    spans.into_iter().map(|(start, end)| &file[start..end]).collect()
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn item_name(item: &str) -> &str {
    let name = if let Some(rest) = item.strip_prefix("#define") {
        words(rest).next()
    } else if item.starts_with("typedef") {
        words(item).next_back()
    } else {
        item.split(['(', '[', '=']).next().and_then(|head| words(head).next_back())
    };
    name.unwrap_or(item)
}

/// A library function at one type: the key under which its compiled form may be kept.
#[derive(Clone, Copy, Debug)]
pub struct LibraryFn {
    library: &'static Library,
    item: usize,
    scalar: Scalar,
}

impl LibraryFn {
    pub(super) fn new(library: &'static Library, name: &str, scalar: Scalar) -> Self {
        let find = |suffix| library.index().by_name.get(&*format!("{name}_{suffix}"));
        let item = find(scalar.name()).or_else(|| find("any"));
        Self { library, scalar, item: *item.unwrap_or_else(|| panic!("no body for {name}")) }
    }

    /// The name of the function within [`Self::source`].
    pub fn name(&self) -> &'static str {
        item_name(self.library.index().items[self.item])
    }

    /// A whole OpenCL C 3.0 unit, to be compiled with no options and with contraction off.
    pub fn source(&self) -> String {
        let Index { items, by_name } = self.library.index();
        let mut reached = BTreeSet::from([self.item]);
        let mut pending = vec![self.item];
        while let Some(item) = pending.pop() {
            let code = items[item].lines().filter_map(|line| line.split("//").next());
            let named = code.flat_map(words).filter_map(|word| by_name.get(word).copied());
            pending.extend(named.filter(|&named| reached.insert(named)));
        }
        let bits = self.scalar.bits();
        let mut source = format!("#pragma OPENCL FP_CONTRACT OFF\n#define BITS {bits}\n");
        let (signed, unsigned) = (Scalar::int(bits, true), Scalar::int(bits, false));
        for (letter, scalar) in [('T', self.scalar), ('I', signed), ('U', unsigned)] {
            let name = scalar.name();
            source += &format!("#define {letter} {name}\n#define AS_{letter} as_{name}\n");
        }
        source.extend(reached.into_iter().map(|item| items[item]));
        source
    }

    fn key(&self) -> (*const Library, usize, Scalar) {
        (self.library, self.item, self.scalar)
    }
}

impl PartialEq for LibraryFn {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for LibraryFn {}

impl Hash for LibraryFn {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    static SAMPLE: Library = Library::new(&[
        "#define TWO 2\n\n// Not named by anything.\nconstant int unused[] = {\n    1,\n};\n",
        "T twice(T x) {\n\n    return TWO * x; // unused\n}\n\n\
         T f_any(T x) { return twice(x); }\nfloat f_float(float x) { return x; }\n",
    ]);

    #[test]
    fn a_source_holds_only_what_its_function_reaches() {
        let function = LibraryFn::new(&SAMPLE, "f", Scalar::Double);
        assert_eq!(function.name(), "f_any");
        let source = function.source();
        assert!(source.contains("#define T double\n") && source.contains("#define U ulong\n"));
        assert!(source.ends_with(
            "#define TWO 2\nT twice(T x) {\n\n    return TWO * x; // unused\n}\n\
             T f_any(T x) { return twice(x); }\n"
        ));
        assert!(!source.contains("unused[]"));
    }

    #[test]
    fn a_body_for_the_very_type_is_preferred() {
        assert_eq!(LibraryFn::new(&SAMPLE, "f", Scalar::Float).name(), "f_float");
    }
}
