//! Launches under `LANECL_CHECK`, and where their reports go.

use super::dispatch::{self, Argument, NdRange};
use crate::base::error::Result;
use crate::base::{pool, settings};
use crate::builtins::host;
use crate::runtime::checked::{Extent, GAP, Grid, Observer};
use crate::runtime::context::Context;
use crate::runtime::executable::Executable;
use crate::runtime::kernel::Value;
use opencl_sys::CL_MEM_READ_ONLY;
use std::fs::OpenOptions;
use std::io::Write;
use std::sync::Arc;

/// For each argument, whether the host has forbidden kernels to write to it.
pub fn read_only(values: &[Value]) -> Vec<bool> {
    let is_read_only = |value: &Value| match value {
        Value::Memory(memory) => {
            memory.upgrade().is_some_and(|it| it.flags & CL_MEM_READ_ONLY != 0)
        }
        _ => false,
    };
    values.iter().map(is_read_only).collect()
}

/// Writes each report out at once, since a faulty kernel may never end, and then tells the context.
pub fn launch(
    context: &Arc<Context>,
    executable: &Executable,
    range: NdRange,
    arguments: &[Argument],
    read_only: &[bool],
) -> Result<()> {
    let mut reports = vec![];
    let result = run(executable, range, arguments, read_only, &mut |report| {
        write_out(&report);
        reports.push(report);
    });
    reports.into_iter().for_each(|report| context.notify(report));
    result
}

/// Like [`dispatch::run`], with every access and barrier checked.
pub fn run(
    executable: &Executable,
    range: NdRange,
    arguments: &[Argument],
    read_only: &[bool],
    tell: &mut dyn FnMut(String),
) -> Result<()> {
    let NdRange { dimensions, offset, size, local } = range;
    let checked = pool::isolated(|| executable.checked())??;
    let local = local.map_or_else(|| dispatch::default_group(executable, size), Ok)?;
    let grid = Grid { dimensions: dimensions as usize, offset, size, local };
    let extents: Vec<_> = arguments.iter().zip(read_only).map(extent).collect();
    let is_open = arguments.iter().any(|it| matches!(it, Argument::Pointer { .. }));
    let spaced = |argument: &Argument| match argument {
        Argument::Local(size) => Argument::Local(size + GAP),
        other => other.clone(),
    };
    let arguments = &arguments.iter().map(spaced).collect::<Vec<_>>();
    let mut observer = Observer::new(checked, grid, &extents, is_open, tell)?;
    // SAFETY: the only code that runs here meanwhile is the observer's, on the caller's arguments.
    let mut observe = |operands| unsafe { observer.observe(operands) };
    let result = host::observing(&mut observe, || {
        dispatch::run_on(executable, range, arguments, 1 << 32, |_, _| Ok(&checked.variant))
    });
    result.and(observer.finish())
}

fn extent((argument, &read_only): (&Argument, &bool)) -> Extent {
    match *argument {
        Argument::Bytes(_) | Argument::Sampler(_) => Extent::Value,
        Argument::Buffer { address, size }
        | Argument::Pointer { span: Some((address, size)), .. } => {
            Extent::Buffer { address, size, read_only }
        }
        Argument::Pointer { .. } => Extent::Foreign,
        Argument::Local(size) => Extent::Local { size },
        Argument::Image { descriptor, size } => Extent::Image { address: descriptor.data, size },
    }
}

fn write_out(report: &str) {
    let line = format!("lanecl: {report}\n");
    let append = |path| OpenOptions::new().append(true).create(true).open(path);
    let file = settings::get().check_file.as_ref().and_then(|path| append(path).ok());
    if file.is_none_or(|mut file| file.write_all(line.as_bytes()).is_err()) {
        // A closed stderr must not fail the launch.
        let _ = std::io::stderr().write_all(line.as_bytes());
    }
}
