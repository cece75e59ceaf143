//! The library as a guest in a C program that links it directly, with no loader or headers.

use std::process::Command;
use std::sync::LazyLock;

const PROGRAM: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/host");

static BUILT: LazyLock<bool> = LazyLock::new(|| {
    let library = std::env::current_exe().unwrap().with_file_name("liblanecl.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/driver/host/cases.c");
    let mut cc = Command::new("cc");
    cc.args(["-O1", "-Wall", "-pthread", "-o", PROGRAM, source]).arg(library).arg("-lm");
    cc.status().unwrap().success()
});

/// Gives what the case wrote to standard output.
fn run(case: &str, settings: &[(&str, &str)]) -> String {
    assert!(*BUILT);
    let output = Command::new(PROGRAM).arg(case).envs(settings.iter().copied()).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && errors.is_empty(), "{}: {errors}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

macro_rules! cases {
    ($($case:ident)*) => {$(
        #[test]
        fn $case() {
            run(stringify!($case), &[]);
        }
    )*};
}

cases! {
    a_kernel_runs
    a_child_sees_work_that_was_in_flight
    a_child_does_not_wait_for_an_endless_kernel
    exit_with_work_in_flight
    the_hosts_fault_handler_gets_only_its_own_faults
    a_thread_that_blocks_signals_survives_a_fault
    an_overrun_spares_the_hosts_heap
    workers_leave_signals_to_the_host
    a_small_stack_and_an_odd_float_mode_do_no_harm
    a_refused_allocation_is_an_error_code
    idle_threads_sleep
    memory_stays_flat
}

#[test]
fn any_number_of_threads_gives_the_same_result() {
    for threads in ["1", "3", "64"] {
        run("uneven_groups_all_run", &[("LANECL_THREADS", threads)]);
    }
}

#[test]
fn a_callback_that_blocks_the_only_worker_does_not_hang() {
    run("a_callback_may_block", &[("LANECL_THREADS", "1")]);
}

#[test]
fn a_meaningless_setting_is_ignored_and_logged() {
    run("a_kernel_runs", &[("LANECL_THREADS", "0"), ("LANECL_BACKEND", "avx")]);
    let settings = [("LANECL_THREADS", "many"), ("LANECL_LOG", "1")];
    let log = Command::new(PROGRAM).arg("a_kernel_runs").envs(settings).output().unwrap().stderr;
    assert!(log.starts_with(b"lanecl: LANECL_THREADS is ignored: 'many'"));
}

#[test]
fn only_the_lenient_mode_takes_the_habits_of_gpu_hosts() {
    assert_eq!(run("gpu_habits", &[("LANECL_LENIENT", "0")]), "-1 -37\n");
    assert_eq!(run("gpu_habits", &[("LANECL_LENIENT", "1")]), "0 0\n");
}
