//! The `lanecl` command.

mod check;
mod compile;
mod demo;
mod driver;
mod info;
mod install;
mod loader;
mod run;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const USAGE: &str = "\
usage: lanecl demo [PICTURE]            run and check some kernels, and write lanecl-demo.bmp
       lanecl run [--] PROGRAM ...      start PROGRAM with LaneCL as its only OpenCL platform
       lanecl run --check PROGRAM ...   the same, and report bad accesses, barriers and races
       lanecl compile FILE.cl ...       check a source, and explain how it is vectorised
       lanecl install [--prefix DIR]    register the driver with the system, or under DIR
       lanecl uninstall [--prefix DIR]  undo that
       lanecl info                      show the device and settings, and check the loader
       lanecl compile --help | --help | --version";

fn main() -> ExitCode {
    // SAFETY: no other thread runs yet. Like any filter, we end quietly when our reader has.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let words: Vec<_> = arguments.iter().map(|word| word.to_string_lossy()).collect();
    let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
    let outcome = match words[..] {
        ["compile", "--help" | "-h"] => say(compile::USAGE),
        ["--help" | "-h" | "help"] | [_, "--help" | "-h"] => {
            say(format!("LaneCL, an OpenCL driver for the CPU\n\n{USAGE}"))
        }
        ["--version" | "-V"] => say(format!("lanecl {VERSION}")),
        ["demo"] => demo::run("lanecl-demo.bmp".as_ref()),
        ["demo", picture] if !picture.starts_with('-') => demo::run(arguments[1].as_ref()),
        ["run", "--check", "--", _, ..] => return check::program(&arguments[3], &arguments[4..]),
        ["run", "--check", program, ..] if !program.starts_with('-') => {
            return check::program(&arguments[2], &arguments[3..]);
        }
        ["run", "--", _, ..] => return run::program(&arguments[2], &arguments[3..]),
        ["run", program, ..] if !program.starts_with('-') => {
            return run::program(&arguments[1], &arguments[2..]);
        }
        ["compile", ..] => match compile::Request::parse(&arguments[1..]) {
            Ok(request) => compile::run(&request),
            Err(error) => return complain(format!("{error}; see `lanecl compile --help`"), 2),
        },
        ["install"] => install::install(None),
        ["install", "--prefix", _] => install::install(Some(Path::new(&arguments[2]))),
        ["uninstall"] => install::uninstall(None).and_then(|()| run::clear_cache()),
        ["uninstall", "--prefix", _] => install::uninstall(Some(Path::new(&arguments[2]))),
        ["info"] => info::show(),
        [] => return complain(format!("name a command\n\n{USAGE}"), 2),
        _ => return complain(format!("cannot understand '{}'\n\n{USAGE}", words.join(" ")), 2),
    };
    outcome.map_or_else(|error| complain(error, 1), |()| ExitCode::SUCCESS)
}

fn say(line: impl Display) -> Result<()> {
    Ok(writeln!(io::stdout(), "{line}")?)
}

fn complain(message: impl Display, status: u8) -> ExitCode {
    eprintln!("lanecl: {message}");
    ExitCode::from(status)
}

/// For `map_err`: says what could not be done to which file.
fn cannot(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot {verb} {}: {error}", path.display()))
}
