//! `lanecl run --check`: runs a program under checked execution, and fails if it is reported.
//!
//! Reports come through a pipe, so they are seen even from a program that redirects or captures
//! its standard error, as test runners do, and from the programs that it starts.

use crate::{complain, run};
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::ExitCode;

/// The program's own status if it fails, and otherwise 1 if there was a report.
pub fn program(name: &OsStr, arguments: &[OsString]) -> ExitCode {
    let mut command = match run::command(name, arguments) {
        Ok(command) => command,
        Err(status) => return status,
    };
    let (mut reports, inlet) = match io::pipe() {
        Ok(ends) => ends,
        Err(error) => return complain(format!("cannot make a pipe: {error}"), 125),
    };
    let path = format!("/proc/{}/fd/{}", std::process::id(), inlet.as_raw_fd());
    command.env("LANECL_CHECK", "1").env("LANECL_CHECK_FILE", path);
    // SAFETY: `prctl` is a plain system call, which is allowed after `fork`.
    unsafe {
        // Whoever stops this command means to stop the program.
        command.pre_exec(|| Ok(_ = libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM)));
    }
    let mut child = match command.spawn() {
        Ok(child) => child,
        Err(error) => return run::cannot_run(name, error),
    };
    // SAFETY: ignoring a signal runs no code. The terminal tells the program too, which decides.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) };
    let relay = std::thread::spawn(move || io::copy(&mut reports, &mut io::stderr()));
    let status = child.wait();
    drop(inlet);
    let is_clean = matches!(relay.join(), Ok(Ok(0)));
    match status.map(|status| status.code().or(status.signal().map(|signal| 128 + signal))) {
        Ok(Some(0)) => ExitCode::from(u8::from(!is_clean)),
        Ok(code) => ExitCode::from(code.unwrap_or(1) as u8),
        Err(error) => run::cannot_run(name, error),
    }
}
