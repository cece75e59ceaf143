//! The functions of the driver that generated code calls through `Op::Host`.

use super::printf::Output;
use crate::ir::HostFn;
use crate::ir::abi::{HOST_FRAME_LANES, HOST_FRAME_OPERANDS, Launch};
use std::cell::Cell;

/// Operands and results are zero-extended bits.
#[derive(Clone, Copy)]
pub struct HostFunction {
    pub name: &'static str,
    pub operands: usize,
    body: HostBody,
}

#[derive(Clone, Copy)]
enum HostBody {
    Pure(fn(&[u64]) -> u64),
    Printf,
    Observe,
}

/// A function that touches no memory.
pub const fn pure(name: &'static str, operands: usize, body: fn(&[u64]) -> u64) -> HostFunction {
    HostFunction { name, operands, body: HostBody::Pure(body) }
}

const OWN: &[HostFunction] = &[
    HostFunction { name: "printf", operands: 3, body: HostBody::Printf },
    HostFunction { name: "observe", operands: 4, body: HostBody::Observe },
];

type Observer<'a> = &'a mut dyn FnMut([u64; 4]) -> u64;

thread_local! {
    /// Points to the [`Observer`] that [`observing`] holds, while it does.
    static OBSERVER: Cell<*mut ()> = const { Cell::new(std::ptr::null_mut()) };
}

/// What code that is compiled for checked execution calls.
pub fn observer_function() -> HostFn {
    find("observe")
}

/// Has `observer` answer that function for the code that `work` runs on this thread.
pub fn observing<T>(mut observer: Observer, work: impl FnOnce() -> T) -> T {
    struct Restore(*mut ());
    impl Drop for Restore {
        fn drop(&mut self) {
            OBSERVER.set(self.0);
        }
    }
    let _restore = Restore(OBSERVER.replace((&raw mut observer).cast()));
    work()
}

fn table() -> impl Iterator<Item = &'static HostFunction> {
    OWN.iter().chain(super::math::HOST)
}

/// The row that `Op::Host` names.
pub fn get(index: u16) -> Option<&'static HostFunction> {
    table().nth(index.into())
}

pub(super) fn find(name: &str) -> HostFn {
    let found = table().enumerate().find(|(_, function)| function.name == name);
    let (index, function) = found.unwrap_or_else(|| panic!("no host function {name}"));
    HostFn { index: index as u16, pure: matches!(function.body, HostBody::Pure(_)) }
}

/// The result of a pure function, for folding and interpreting.
pub fn evaluate(function: HostFn, operands: &[u64]) -> Option<u64> {
    match get(function.index)?.body {
        HostBody::Pure(body) => Some(body(operands)),
        HostBody::Printf | HostBody::Observe => None,
    }
}

/// What `Launch::host_state` points to: one per launch, shared by its workers.
#[derive(Default)]
pub struct HostState {
    output: Output,
}

impl HostState {
    /// Writes what `printf` has gathered to standard output. Due before the launch completes.
    pub fn flush(&self) {
        self.output.flush();
    }
}

/// The [`HostCall`](crate::ir::abi::HostCall) of every launch.
///
/// # Safety
/// `launch` is live and its `host_state` is the address of a [`HostState`]. `frame` holds the
/// operands that a call emitted by this module passes, for each lane of `lanes`.
pub unsafe extern "C" fn call(launch: *const Launch, index: u64, frame: *mut u64, lanes: u64) {
    let Some(function) = get(index as u16) else { return };
    let used = (u64::BITS - lanes.leading_zeros()) as usize;
    for lane in (0..used).filter(|lane| lanes >> lane & 1 == 1) {
        let mut operands = [0; HOST_FRAME_OPERANDS];
        let operands = &mut operands[..function.operands];
        for (k, operand) in operands.iter_mut().enumerate() {
            // SAFETY: the frame holds each of this function's operands for each lane that is on.
            *operand = unsafe { frame.add(k * HOST_FRAME_LANES + lane).read() };
        }
        let result = match function.body {
            HostBody::Pure(body) => body(operands),
            // SAFETY: the caller vouches for the state, and the operands are those of `printf`.
            HostBody::Printf => unsafe {
                let state = &*((*launch).host_state as *const HostState);
                state.output.print(operands[0], operands[1], operands[2]) as u32 as u64
            },
            // SAFETY: the pointer is null unless `observing` is holding the observer for us.
            HostBody::Observe => unsafe { OBSERVER.get().cast::<Observer>().as_mut() }
                .map_or(0, |observe| observe([operands[0], operands[1], operands[2], operands[3]])),
        };
        // SAFETY: the frame's first row has a place for each lane.
        unsafe { frame.add(lane).write(result) };
    }
}
