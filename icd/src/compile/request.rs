//! The arguments of `lanecl compile`.

use crate::Result;
use crate::driver::{BACKENDS, backend_name};
use lanecl::jit::Backend;
use std::ffi::OsString;
use std::path::PathBuf;

pub const USAGE: &str = "\
usage: lanecl compile FILE.cl [OPTION ...]

Checks a source. Says for each kernel how its work-items become SIMD lanes, and
for each line how they reach memory.

  --emit WHAT          report (the default), scalar (the IR of one work-item),
                       lane (the IR of a group) or asm
  --kernel NAME        only this kernel
  --backend NAME       cranelift, avx2 or avx512 (default: the best of this CPU)
  --local-size X,Y,Z   in one to three dimensions (default: the kernel's
                       attribute, or else 256, 16,16 or 8,8,4)
  --global-size X,Y,Z  (default: any)
  --arg NAME=VALUE     specialise for an integer (n=1024), an image format
                       (in=rgba,unorm_int8) or a sampler (s=normalized,repeat,linear)
  --options TEXT       build options, as a host gives them to clBuildProgram
  -D, -I, -cl-std=...  build options, one by one";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Output {
    #[default]
    Report,
    Scalar,
    Lane,
    Assembly,
}

#[derive(Default)]
pub struct Request {
    pub file: PathBuf,
    /// For `clBuildProgram`.
    pub options: String,
    pub output: Output,
    pub kernel: Option<String>,
    pub backend: Option<Backend>,
    pub local_size: Option<Vec<u64>>,
    pub global_size: Option<Vec<u64>>,
    /// Names and values.
    pub arguments: Vec<(String, String)>,
}

impl Request {
    pub fn parse(arguments: &[OsString]) -> Result<Self> {
        let (mut request, mut files) = (Self::default(), Vec::new());
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            let word = argument.to_string_lossy();
            let mut operand = || {
                let next = arguments.next().map(|it| it.to_string_lossy());
                next.ok_or_else(|| format!("{word} needs a value"))
            };
            match (&*word, word.split_once('=')) {
                (_, Some((flag, value))) if flag.starts_with("--") => request.set(flag, value)?,
                (flag, _) if flag.starts_with("--") => request.set(flag, &operand()?)?,
                (flag @ ("-D" | "-U" | "-I"), _) => {
                    request.add_option(&[flag, &operand()?].concat())
                }
                (option, _) if option.starts_with('-') => request.add_option(option),
                _ => files.push(argument),
            }
        }
        let [file] = files[..] else { return Err("name one source file".into()) };
        Ok(Self { file: file.into(), ..request })
    }

    fn set(&mut self, flag: &str, value: &str) -> Result<()> {
        let wrong = |expected: &str| format!("{flag} takes {expected}, not '{value}'");
        let size = || sizes(value).ok_or_else(|| wrong("one to three positive numbers"));
        match flag {
            "--emit" => {
                self.output = match value {
                    "report" => Output::Report,
                    "scalar" => Output::Scalar,
                    "lane" => Output::Lane,
                    "asm" => Output::Assembly,
                    _ => return Err(wrong("report, scalar, lane or asm").into()),
                }
            }
            "--kernel" => self.kernel = Some(value.into()),
            "--backend" => {
                let is_named = |&it: &Backend| backend_name(it).eq_ignore_ascii_case(value);
                let backend = BACKENDS.into_iter().find(is_named);
                self.backend = Some(backend.ok_or_else(|| wrong("cranelift, avx2 or avx512"))?);
            }
            "--local-size" => self.local_size = Some(size()?),
            "--global-size" => self.global_size = Some(size()?),
            "--arg" => {
                let (name, value) = value.split_once('=').ok_or_else(|| wrong("NAME=VALUE"))?;
                self.arguments.push((name.trim().into(), value.trim().into()));
            }
            "--options" => self.options += &format!(" {value}"),
            _ => return Err(format!("unknown option {flag}").into()),
        }
        Ok(())
    }

    /// It stays one word, as the shell gave it.
    fn add_option(&mut self, word: &str) {
        let escaped = word.replace('"', "\\\"").replace(' ', "\\ ");
        self.options += &format!(" \"{escaped}\"");
    }
}

/// Takes `16,16` and `16x16`.
fn sizes(text: &str) -> Option<Vec<u64>> {
    let number = |part: &str| part.trim().parse().ok().filter(|&size| size > 0);
    text.split([',', 'x']).map(number).collect::<Option<Vec<_>>>().filter(|it| it.len() <= 3)
}
