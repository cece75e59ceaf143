//! Survives a kernel's bad access to memory.
//!
//! Generated code is entered through a frame that saves every register the caller needs. The
//! handler of SIGSEGV and SIGBUS resumes at that frame's end if the fault is in the code that this
//! thread entered, and passes every other signal on to the handler that was there before.

use crate::base::signals::{FAULTS, Mask};
use crate::ir::abi::{Entry, Launch, Worker};
use libc::{c_int, c_void, sigaction, siginfo_t};
use std::arch::naked_asm;
use std::cell::Cell;
use std::ops::Range;
use std::sync::OnceLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub instruction: usize,
    /// 0 also if the CPU did not tell, as for an address outside the address space.
    pub address: usize,
}

/// One call of generated code. [`enter`] fills in the first two fields.
#[repr(C)]
struct Call {
    stack: usize,
    resume: usize,
    code: Range<usize>,
    fault: Option<Fault>,
}

struct Handling {
    /// Holds each thread's [`Call`]. Reading a library's `thread_local!` may allocate.
    key: libc::pthread_key_t,
    previous: [sigaction; 2],
}

static HANDLING: OnceLock<Handling> = OnceLock::new();

/// Lets this thread call the code that it was made for.
pub struct Guard(*mut Call);

impl Guard {
    /// # Safety
    /// The blocks are what `entry` expects. After a fault its work is left half done.
    #[inline]
    pub unsafe fn call(
        &self,
        entry: Entry,
        launch: *const Launch,
        worker: *mut Worker,
    ) -> Result<(), Fault> {
        // SAFETY: the caller vouches for the code, and the `Call` outlives the guard.
        unsafe {
            enter(launch, worker, entry, self.0);
            (*self.0).fault.take().map_or(Ok(()), Err)
        }
    }

    fn publish(call: *mut Call) {
        if let Some(handling) = installed() {
            // SAFETY: the key was created and is never deleted.
            unsafe { libc::pthread_setspecific(handling.key, call.cast()) };
        }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        Self::publish(std::ptr::null_mut());
    }
}

/// Gives `work` a guard for the instructions at `code`.
pub fn guarded<T>(code: Range<usize>, work: impl FnOnce(&Guard) -> T) -> T {
    let _host_mask = receive_faults();
    let mut call = Call { stack: 0, resume: 0, code, fault: None };
    let guard = Guard(&raw mut call);
    Guard::publish(guard.0);
    work(&guard)
}

/// A fault on a thread that blocks its signal ends the process, and servers often block them all.
/// A thread that is found not to is spared the system call from then on.
fn receive_faults() -> Option<Mask> {
    thread_local!(static MAY_BLOCK: Cell<bool> = const { Cell::new(true) });
    let earlier = MAY_BLOCK.get().then(|| Mask::unblocking(&FAULTS))?;
    MAY_BLOCK.set(FAULTS.into_iter().any(|signal| earlier.blocked(signal)));
    Some(earlier)
}

/// `None` if the process has used up its keys: then faults are the host's.
fn installed() -> Option<&'static Handling> {
    static INSTALLED: std::sync::Once = std::sync::Once::new();
    // SAFETY: zeros are a valid `sigaction`, and the handler finds what it needs in `HANDLING`,
    // which is set first.
    INSTALLED.call_once(|| unsafe {
        let mut key = 0;
        if libc::pthread_key_create(&mut key, None) != 0 {
            return;
        }
        let previous = FAULTS.map(|signal| {
            let mut action = std::mem::zeroed();
            sigaction(signal, std::ptr::null(), &mut action);
            action
        });
        HANDLING.get_or_init(|| Handling { key, previous });
        for (signal, previous) in FAULTS.into_iter().zip(previous) {
            // The previous handler must run with the signals blocked that it asked for.
            let kept = previous.sa_flags & (libc::SA_NODEFER | libc::SA_RESTART);
            let sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | kept;
            let action =
                sigaction { sa_sigaction: handle as *const () as usize, sa_flags, ..previous };
            sigaction(signal, &action, std::ptr::null_mut());
        }
    });
    HANDLING.get()
}

unsafe extern "C" fn handle(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let Some(handling) = HANDLING.get() else { return };
    // SAFETY: the system passes valid pointers, and a published call is live on this thread.
    unsafe {
        let registers = &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext;
        #[cfg(target_arch = "x86_64")]
        let [counter, stack] = [libc::REG_RIP, libc::REG_RSP]
            .map(|index| (&raw mut registers.gregs).cast::<usize>().add(index as usize));
        #[cfg(target_arch = "aarch64")]
        let [counter, stack] =
            [&raw mut registers.pc, &raw mut registers.sp].map(|word| word.cast::<usize>());
        let from_cpu = (*info).si_code > 0;
        match libc::pthread_getspecific(handling.key).cast::<Call>().as_mut() {
            Some(call) if from_cpu && call.code.contains(&*counter) => {
                call.fault =
                    Some(Fault { instruction: *counter, address: (*info).si_addr() as usize });
                (*counter, *stack) = (call.resume, call.stack);
            }
            _ => {
                pass_on(&handling.previous[usize::from(signal != FAULTS[0])], signal, info, context)
            }
        }
    }
}

/// Does what the system would have done under `action`.
unsafe fn pass_on(action: &sigaction, signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    type Plain = unsafe extern "C" fn(c_int);
    type Detailed = unsafe extern "C" fn(c_int, *mut siginfo_t, *mut c_void);
    // SAFETY: the flags say which kind of function the host installed, and it gets what we got.
    unsafe {
        let was_sent = (*info).si_code <= 0;
        match action.sa_sigaction {
            libc::SIG_IGN if was_sent => {}
            libc::SIG_DFL | libc::SIG_IGN => {
                // A faulting instruction runs again, and then ends the process with a true core.
                libc::signal(signal, libc::SIG_DFL);
                if was_sent {
                    libc::raise(signal);
                }
            }
            handler => {
                if action.sa_flags & libc::SA_RESETHAND != 0 {
                    libc::signal(signal, libc::SIG_DFL);
                }
                if action.sa_flags & libc::SA_SIGINFO != 0 {
                    std::mem::transmute::<usize, Detailed>(handler)(signal, info, context);
                } else {
                    std::mem::transmute::<usize, Plain>(handler)(signal);
                }
            }
        }
    }
}

/// Calls `entry(launch, worker)`, having told `call` where to resume and with what stack.
#[unsafe(naked)]
unsafe extern "C" fn enter(
    launch: *const Launch,
    worker: *mut Worker,
    entry: Entry,
    call: *mut Call,
) {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        "push rbp; mov rbp, rsp",
        "push rbx; push r12; push r13; push r14; push r15; push rax",
        "lea rax, [rip + 2f]",
        "mov [rcx], rsp; mov [rcx + 8], rax",
        "call rdx",
        "2:",
        "pop rax; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
        "ret",
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        "stp x29, x30, [sp, #-160]!; mov x29, sp",
        "stp x19, x20, [sp, #16]; stp x21, x22, [sp, #32]; stp x23, x24, [sp, #48]",
        "stp x25, x26, [sp, #64]; stp x27, x28, [sp, #80]",
        "stp d8, d9, [sp, #96]; stp d10, d11, [sp, #112]",
        "stp d12, d13, [sp, #128]; stp d14, d15, [sp, #144]",
        "adr x9, 2f; stp x29, x9, [x3]",
        "blr x2",
        "2:",
        "ldp x19, x20, [sp, #16]; ldp x21, x22, [sp, #32]; ldp x23, x24, [sp, #48]",
        "ldp x25, x26, [sp, #64]; ldp x27, x28, [sp, #80]",
        "ldp d8, d9, [sp, #96]; ldp d10, d11, [sp, #112]",
        "ldp d12, d13, [sp, #128]; ldp d14, d15, [sp, #144]",
        "ldp x29, x30, [sp], #160",
        "ret",
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stores through `worker`, with a register spoiled that a call must preserve.
    #[unsafe(naked)]
    unsafe extern "C" fn store(_: *const Launch, _: *mut Worker) {
        #[cfg(target_arch = "x86_64")]
        naked_asm!("push rbx; mov ebx, 7; mov [rsi], rbx; pop rbx; ret");
        #[cfg(target_arch = "aarch64")]
        naked_asm!("mov x9, x19; mov x19, #7; str x19, [x1]; mov x19, x9; ret");
    }

    #[test]
    fn a_fault_is_returned_and_the_next_call_works() {
        let code = store as *const () as usize..store as *const () as usize + 20;
        // SAFETY: `store` writes one word at `worker`, or faults.
        let run = |worker| {
            guarded(code.clone(), |guard| unsafe { guard.call(store, std::ptr::null(), worker) })
        };
        let mut worker = Worker::default();
        for _ in 0..3 {
            assert_eq!(run(64 as *mut Worker).map_err(|fault| fault.address), Err(64));
            assert_eq!((run(&mut worker), worker.group[0]), (Ok(()), 7));
        }
    }
}
