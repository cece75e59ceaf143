//! A kernel with its launch and its data.

use lanecl::queue::dispatch::NdRange;
use std::fmt::{self, Display, Formatter};
use std::ops::Range;

#[derive(Clone)]
pub struct Case {
    pub seed: u64,
    pub options: &'static str,
    pub lines: Vec<String>,
    /// The lines of each statement without which the kernel is still well defined.
    pub removable: Vec<Range<usize>>,
    pub range: NdRange,
    pub arguments: Vec<(String, Argument)>,
}

#[derive(Clone)]
pub enum Argument {
    Value(Vec<u8>),
    Buffer(Vec<u8>),
    /// The buffer of the previous argument, from this byte on.
    Alias(usize),
    Local(u64),
}

impl Case {
    pub fn source(&self) -> String {
        self.lines.iter().filter(|line| !line.is_empty()).map(|line| format!("{line}\n")).collect()
    }

    /// Drops every statement, the longest first, without which it still `fails`.
    pub fn reduce(mut self, fails: impl Fn(&Self) -> bool) -> Self {
        let mut statements = self.removable.clone();
        statements.sort_by_key(|lines| std::cmp::Reverse(lines.len()));
        for lines in statements.iter().chain(&statements) {
            if self.lines[lines.clone()].iter().any(|line| !line.is_empty()) {
                let mut smaller = self.clone();
                smaller.lines[lines.clone()].fill(String::new());
                if fails(&smaller) {
                    self = smaller;
                }
            }
        }
        self
    }
}

impl Display for Case {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let describe = |(name, argument): &(String, Argument)| match argument {
            Argument::Value(bytes) => {
                let digits: String = bytes.iter().rev().map(|byte| format!("{byte:02x}")).collect();
                format!("{name} = 0x{digits}")
            }
            Argument::Buffer(bytes) => format!("{name}: {} bytes", bytes.len()),
            Argument::Alias(start) => format!("{name}: the same from byte {start}"),
            Argument::Local(bytes) => format!("{name}: {bytes} local bytes"),
        };
        let arguments: Vec<_> = self.arguments.iter().map(describe).collect();
        writeln!(f, "// seed {}: {} {:?}", self.seed, self.options, self.range)?;
        write!(f, "// {}\n{}", arguments.join(", "), self.source())
    }
}
