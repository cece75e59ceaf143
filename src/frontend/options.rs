//! The option strings of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

use crate::base::error::Result;
use crate::{ensure, fail};
use opencl_sys::{
    CL_INVALID_BUILD_OPTIONS, CL_INVALID_COMPILER_OPTIONS, CL_INVALID_LINKER_OPTIONS,
};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The call that the options were given to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    #[default]
    Build,
    Compile,
    Link,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Warnings {
    #[default]
    Show,
    Ignore,
    Fail,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Definition {
    /// `name` may have a parameter list.
    Define {
        name: String,
        value: String,
    },
    Undefine(String),
}

/// Serialised as its text, so that a field can be added without changing program binaries.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "(String, Stage)", try_from = "(String, Stage)")]
pub struct Options {
    /// As the host gave it.
    pub text: String,
    pub stage: Stage,
    /// `-cl-std`, as in `__OPENCL_C_VERSION__`. See [`Options::version`].
    standard: Option<u32>,
    pub definitions: Vec<Definition>,
    pub include_folders: Vec<PathBuf>,
    pub warnings: Warnings,
    pub single_precision_constant: bool,
    pub fast_relaxed_math: bool,
    /// Also set by `-cl-fast-relaxed-math`, as is the next.
    pub unsafe_math: bool,
    pub finite_math_only: bool,
    pub kernel_arg_info: bool,
    pub create_library: bool,
    pub uniform_groups: bool,
}

/// Permissions and hints that change nothing here: results are as exact with them as without.
const WITHOUT_EFFECT: &[&str] = &[
    "-cl-denorms-are-zero",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-mad-enable",
    "-cl-no-signed-zeroes",
    "-cl-no-signed-zeros",
    "-cl-no-subgroup-ifp",
    "-cl-opt-disable",
    "-cl-strict-aliasing",
    "-g",
    "-O0",
    "-O1",
    "-O2",
    "-O3",
];

impl Options {
    /// The error's code is the one that `stage`'s call must return.
    pub fn parse(text: &str, stage: Stage) -> Result<Self> {
        let code = match stage {
            Stage::Build => CL_INVALID_BUILD_OPTIONS,
            Stage::Compile => CL_INVALID_COMPILER_OPTIONS,
            Stage::Link => CL_INVALID_LINKER_OPTIONS,
        };
        let Some(words) = split(text) else { fail!(code, "the options have an unclosed quote") };
        let mut options = Self { text: text.into(), stage, ..Self::default() };
        let mut link_options = false;
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            match &*word {
                "-w" => options.warnings = Warnings::Ignore,
                "-Werror" if options.warnings == Warnings::Ignore => {}
                "-Werror" => options.warnings = Warnings::Fail,
                "-cl-single-precision-constant" => options.single_precision_constant = true,
                "-cl-finite-math-only" => options.finite_math_only = true,
                "-cl-unsafe-math-optimizations" => options.unsafe_math = true,
                "-cl-fast-relaxed-math" => {
                    options.unsafe_math = true;
                    options.fast_relaxed_math = true;
                    options.finite_math_only = true;
                }
                "-cl-kernel-arg-info" => options.kernel_arg_info = true,
                "-cl-uniform-work-group-size" => options.uniform_groups = true,
                "-create-library" if stage == Stage::Link => options.create_library = true,
                "-enable-link-options" if stage == Stage::Link => link_options = true,
                _ if WITHOUT_EFFECT.contains(&&*word) || word.starts_with("-W") => {}
                _ if word.starts_with("-cl-std=") => {
                    options.standard =
                        Some(match &*word["-cl-std=".len()..].to_ascii_uppercase() {
                            "CL1.0" | "CL" => 100,
                            "CL1.1" => 110,
                            "CL1.2" => 120,
                            "CL2.0" => 200,
                            "CL3.0" => 300,
                            "CL3.1" => 310,
                            _ => fail!(code, "'{word}' names no version that the device has"),
                        });
                }
                _ => {
                    let Some((flag @ ("-D" | "-U" | "-I"), rest)) = word.split_at_checked(2) else {
                        fail!(code, "unknown option '{word}'");
                    };
                    let operand = if rest.is_empty() { words.next() } else { Some(rest.into()) };
                    let Some(operand) = operand else { fail!(code, "'{flag}' needs an operand") };
                    options.add(flag, operand);
                }
            }
        }
        ensure!(
            options.create_library || !link_options,
            code,
            "'-enable-link-options' needs '-create-library'"
        );
        Ok(options)
    }

    /// The language, as in `__OPENCL_C_VERSION__`: 120 for OpenCL C 1.2.
    pub fn version(&self) -> u32 {
        self.standard.unwrap_or(120)
    }

    pub fn names_a_version(&self) -> bool {
        self.standard.is_some()
    }

    /// Whether the local size need not divide the global size.
    pub fn allows_partial_groups(&self) -> bool {
        self.version() >= 200 && !self.uniform_groups
    }

    fn add(&mut self, flag: &str, operand: String) {
        match flag {
            "-I" => self.include_folders.push(operand.into()),
            "-U" => self.definitions.push(Definition::Undefine(operand)),
            _ => {
                let (name, value) = operand.split_once('=').unwrap_or((&operand, "1"));
                self.definitions
                    .push(Definition::Define { name: name.into(), value: value.into() });
            }
        }
    }
}

impl From<Options> for (String, Stage) {
    fn from(options: Options) -> Self {
        (options.text, options.stage)
    }
}

impl TryFrom<(String, Stage)> for Options {
    type Error = crate::base::error::Error;

    fn try_from((text, stage): (String, Stage)) -> Result<Self> {
        Self::parse(&text, stage)
    }
}

/// Splits at white space outside double quotes, which are dropped. A backslash escapes a double
/// quote or a space, and is otherwise itself. Single quotes group only around a whole word, since
/// they also stand in names and character constants. `None` if a double quote is not closed.
fn split(text: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut chars = text.chars();
    while let Some(char) = chars.next() {
        let rest = chars.as_str();
        match char {
            '\\' if rest.starts_with(['"', ' ']) => {
                word.get_or_insert_default().extend(chars.next())
            }
            _ if quote == Some(char) => quote = None,
            '"' | '\''
                if quote.is_none() && (char == '"' || word.is_none() && rest.contains(char)) =>
            {
                quote = Some(char);
                word.get_or_insert_default();
            }
            _ if quote.is_none() && char.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(char),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_split_as_people_type_them() {
        let words =
            split("  -I\"my dir\"\t-I o'brien\n-DA=\"1 + 2\" -DS=\\\"s\\\" -DC='c' -I 'a b' ");
        let expected =
            ["-Imy dir", "-I", "o'brien", "-DA=1 + 2", "-DS=\"s\"", "-DC='c'", "-I", "a b"];
        assert_eq!(words.unwrap(), expected);
    }

    #[test]
    fn an_operand_is_never_read_as_an_option() {
        let options = Options::parse("-I -w -D F(x)=x=1 -DB -cl-std=CL3.0", Stage::Build).unwrap();
        let define =
            |name: &str, value: &str| Definition::Define { name: name.into(), value: value.into() };
        assert_eq!(options.include_folders, [PathBuf::from("-w")]);
        assert_eq!(options.definitions, [define("F(x)", "x=1"), define("B", "1")]);
        assert_eq!((options.warnings, options.version()), (Warnings::Show, 300));
    }

    #[test]
    fn bad_options_get_the_code_of_their_call() {
        let code = |text, stage| Options::parse(text, stage).unwrap_err().code;
        assert_eq!(code("-create-library", Stage::Build), CL_INVALID_BUILD_OPTIONS);
        assert_eq!(code("-cl-std=CL9.9", Stage::Build), CL_INVALID_BUILD_OPTIONS);
        assert_eq!(code("-I \"open", Stage::Build), CL_INVALID_BUILD_OPTIONS);
        assert_eq!(code("-D", Stage::Compile), CL_INVALID_COMPILER_OPTIONS);
        assert_eq!(code("é", Stage::Compile), CL_INVALID_COMPILER_OPTIONS);
        assert_eq!(code("-enable-link-options", Stage::Link), CL_INVALID_LINKER_OPTIONS);
    }
}
