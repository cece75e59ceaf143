//! Checked execution through the C ABI. It has a process of its own, since settings are read once.

#[macro_use]
#[path = "../driver/support.rs"]
#[allow(unused)]
mod support;

mod bugs;

use std::ffi::{CStr, c_char, c_void};
use std::sync::{Mutex, Once};
use support::*;

const FILE: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/checked reports");

/// What every body can use. It starts on line `FIRST_LINE`.
const HEAD: &str = "typedef struct { int x, y[3]; } Quad;
constant int table[4] = { 1, 2, 3, 4 };
void put(global int *to, int at) { to[at] = at; }
void meet(void) { barrier(CLK_LOCAL_MEM_FENCE); }
kernel void k(global int *a, global int *b, global int *same_as_b, global int *fixed,
              constant int *c, local int *l, global int *absent, Quad quad, int n) {
  int g = get_global_id(0), i = get_local_id(0);
";
const FIRST_LINE: usize = 8;

/// A queue whose context keeps what it is told.
struct Listener {
    queue: Queue,
    heard: Box<Mutex<Vec<String>>>,
}

impl Listener {
    fn new() -> Self {
        static SETTINGS: Once = Once::new();
        // SAFETY: every test waits here before it does anything else.
        SETTINGS.call_once(|| unsafe {
            let _ = std::fs::remove_file(FILE);
            std::env::set_var("LANECL_CHECK", "1");
            std::env::set_var("LANECL_CHECK_FILE", FILE);
        });
        extern "C" fn hear(text: *const c_char, _: *const c_void, _: usize, heard: *mut c_void) {
            // SAFETY: the driver passes a string, and the list that outlives its context.
            let (text, heard) = unsafe { (CStr::from_ptr(text), &*heard.cast::<Mutex<Vec<_>>>()) };
            heard.lock().unwrap().push(text.to_string_lossy().into_owned());
        }
        let heard = Box::<Mutex<Vec<String>>>::default();
        let data = std::ptr::from_ref(&*heard).cast_mut().cast();
        let context =
            Context(cl!(clCreateContext(null(), 1, &device(), Some(hear), data)?).unwrap());
        Self { queue: Queue { queue: context.queue(0), context }, heard }
    }

    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.heard.lock().unwrap())
    }
}

/// Launches a body `times` times, with 64 work-items in groups of 16. Buffers hold 64 zeros, `l`
/// has room for 16 and `n` is 64. Gives the reports, and `a`.
fn launch(body: &str, times: usize) -> (Vec<String>, Vec<i32>) {
    let listener = Listener::new();
    let queue = &listener.queue;
    let [a, b, c] = [(); 3].map(|()| queue.buffer(&[0i32; 64]));
    let fixed = cl!(clCreateBuffer(queue.context.0, CL_MEM_READ_ONLY, 256, null_mut())?);
    let fixed = Memory(fixed.unwrap());
    let program = queue.build(format!("{HEAD}{body}\n}}"), "-cl-std=CL3.0");
    let arguments: [&dyn Argument; 9] =
        [&a, &b, &b, &fixed, &c, &Local(64), &0u64, &[1, 2, 3, 4], &64];
    let kernel = program.kernel("k", &arguments);
    (0..times).for_each(|_| queue.launch(&kernel, &[64], Some(&[16])));
    (listener.take(), queue.read(&a))
}

/// The line and kind of a report.
fn heading(report: &str) -> Option<(usize, &str)> {
    let (place, kind) = report.split_once(" in kernel 'k'")?.0.split_once(": ")?;
    Some((place.rsplit_once(':')?.1.parse().ok()?, kind))
}

#[test]
fn each_planted_bug_is_found_at_its_line_and_nothing_else() {
    let mut missed = vec![];
    for &(kind, bugs) in bugs::PLANTED {
        for body in bugs {
            let (reports, _) = launch(body, 1);
            let marked = body.lines().position(|line| line.ends_with("// here"));
            let in_head = || HEAD.lines().position(|line| line.contains(&body[..4])).unwrap() + 1;
            let line = marked.map_or_else(in_head, |index| FIRST_LINE + index);
            let found: Vec<_> = reports.iter().filter_map(|report| heading(report)).collect();
            if found != [(line, kind)] {
                missed.push(format!("no {kind} alone at line {line} of\n{body}\n{reports:#?}"));
            }
        }
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}

#[test]
fn sound_kernels_are_not_reported() {
    for body in bugs::SOUND {
        assert_eq!(launch(body, 2).0, [""; 0], "{body}");
    }
}

#[test]
fn a_report_names_the_place_and_repeats_are_folded() {
    let (reports, a) = launch("a[g + 4] = 5 + b[g + n];", 3);
    let tails: Vec<_> = reports.iter().map(|it| it.split_once("'k'").unwrap().1).collect();
    assert_eq!(
        tails,
        [
            ": work-item 0 (local 0, group 0) reads 4 bytes at offset 256 of argument 1 ('b'), \
             whose size is 256",
            ": work-item 60 (local 12, group 3) writes 4 bytes at offset 256 of argument 0 ('a'), \
             whose size is 256",
            " has 66 more of the same",
        ]
    );
    assert_eq!((&a[..4], &a[4..]), (&[0; 4][..], &[5; 60][..]));
    let written = std::fs::read_to_string(FILE).unwrap();
    assert!(reports.iter().all(|report| written.contains(&format!("lanecl: {report}\n"))));
}

#[test]
fn a_race_names_both_sides_and_a_missing_fence() {
    let (reports, _) = launch("l[i] = g;\nbarrier(CLK_GLOBAL_MEM_FENCE);\na[g] = l[15 - i];", 1);
    let sides = "work-item 0 (local 0, group 0) reads 4 bytes at offset 60 of argument 5 ('l'), \
                 which work-item 15 (local 15, group 0) writes at ";
    assert!(reports[0].contains(sides), "{reports:?}");
    assert!(reports[0].ends_with(":8; the barrier between them lacks CLK_LOCAL_MEM_FENCE"));
}

#[test]
fn ids_have_every_dimension_and_groups_may_be_partial() {
    let listener = Listener::new();
    let queue = &listener.queue;
    let source = "kernel void k(global int *o) {
        barrier(CLK_LOCAL_MEM_FENCE);
        o[get_global_id(1) * 5 + get_global_id(0)] = 1;
    }";
    let out = queue.buffer(&[0; 34]);
    let kernel = queue.build(source, "-cl-std=CL3.0").kernel("k", &[&out]);
    queue.launch(&kernel, &[5, 7], Some(&[2, 4]));
    let reports = listener.take();
    assert_eq!((reports.len(), queue.read(&out)), (1, vec![1; 34]), "{reports:?}");
    assert!(reports[0].contains("work-item [4, 6] (local [0, 2], group [2, 1])"), "{reports:?}");
}

#[test]
fn a_programs_variables_are_checked_like_buffers() {
    let listener = Listener::new();
    let queue = &listener.queue;
    let source = "global int total, counts[4];
        kernel void k(void) {
            global int *both[2] = { &total, counts };
            atomic_inc(both[get_group_id(0) & 1]);
            counts[get_global_id(0) + 1]++;
            if (get_global_id(0) == 3) total = 0;
        }";
    queue.launch(&queue.build(source, "-cl-std=CL3.0").kernel("k", &[]), &[4], Some(&[1]));
    let reports = listener.take();
    let found: Vec<_> = reports.iter().filter_map(|report| heading(report)).collect();
    assert_eq!(found, [(5, "out-of-bounds access"), (6, "data race")], "{reports:?}");
}

#[test]
fn shared_virtual_memory_may_hold_pointers() {
    let listener = Listener::new();
    let (queue, context) = (&listener.queue, listener.queue.context.0);
    let [link, target] = [8, 4].map(|size| cl!(clSVMAlloc(context, CL_MEM_READ_WRITE, size, 0)));
    let source = "kernel void k(global ulong *link, ulong target) {
        link[0] = target;
        *(global int *)((volatile global ulong *)link)[0] = 1;
        link[1] = 0;
    }";
    let kernel = queue.build(source, "-cl-std=CL3.0").kernel("k", &[]);
    ok!(clSetKernelArgSVMPointer(kernel.0, 0, link));
    kernel.set(1, &(target as u64));
    queue.launch(&kernel, &[1], None);
    let reports = listener.take();
    let found: Vec<_> = reports.iter().filter_map(|report| heading(report)).collect();
    assert_eq!(found, [(4, "out-of-bounds access")], "{reports:?}");
    for block in [link, target] {
        cl!(clSVMFree(context, block));
    }
}

#[test]
fn images_and_the_math_library_pass() {
    let listener = Listener::new();
    let queue = &listener.queue;
    let source = "kernel void k(read_only image2d_t from, global float *o) {
        const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        int g = get_global_id(0);
        float cosine, sine = sincos(1e30f * g, &cosine);
        double unit = pow(exp(g * 0.5), 0.0) * rint(sine * sine + cosine * cosine);
        o[g] = read_imageui(from, edge, (int2)(g, 9)).x * unit;
    }";
    let image =
        queue.image(CL_MEM_OBJECT_IMAGE2D, (CL_R, CL_UNSIGNED_INT8), [3, 1, 1], &[1u8, 2, 3]);
    let out = queue.buffer(&[0f32; 4]);
    queue.launch(&queue.build(source, "").kernel("k", &[&image, &out]), &[4], None);
    assert_eq!((listener.take(), queue.read(&out)), (vec![], vec![1.0, 2.0, 3.0, 3.0]));
}
