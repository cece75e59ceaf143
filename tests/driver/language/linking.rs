//! Names across units that were compiled apart.

use crate::support::*;

/// What kernel `k` writes, or the linker's log.
fn linked(sources: &[&str]) -> Result<i32, String> {
    let queue = Queue::new();
    let objects: Vec<_> = sources.iter().map(|source| queue.context.program(source)).collect();
    for object in &objects {
        ok!(clCompileProgram(object.0, 0, null(), null(), 0, null(), null_mut(), None, null_mut()));
    }
    let (handles, mut code): (Vec<_>, _) = (objects.iter().map(|object| object.0).collect(), 0);
    let (context, count, list) = (queue.context.0, handles.len() as u32, handles.as_ptr());
    let program = Program(cl!(clLinkProgram(
        context,
        0,
        null(),
        null(),
        count,
        list,
        None,
        null_mut(),
        &mut code
    )));
    if code != CL_SUCCESS {
        return Err(program.log());
    }
    let out = queue.buffer(&[0i32]);
    queue.launch(&program.kernel("k", &[&out]), &[1], None);
    Ok(queue.read(&out)[0])
}

const CALLS_F: &str = "int f(int); kernel void k(global int *o) { *o = f(1); }";

#[test]
fn static_names_stay_in_their_unit() {
    let main = "static constant int c = 1; static int g(void) { return 10; } int f(void);
                kernel void k(global int *o) { *o = c + g() + f(); }";
    let other = "static constant int c = 100; static int g(void) { return 1000; }
                 int f(void) { return c + g(); }";
    assert_eq!(linked(&[main, other]), Ok(1111));
}

#[test]
fn structs_and_tables_cross_units() {
    let main = "typedef struct { char a; long b; } s; s make(s); extern constant int table[];
                constant int *constant last = table + 2;
                kernel void k(global int *o) { *o = make((s){1, 2}).b + *last; }";
    let other = "typedef struct { char a; long b; } s; constant int table[] = {0, 0, 40};
                 s make(s x) { x.b += x.a; return x; }";
    assert_eq!(linked(&[main, other]), Ok(43));
}

#[test]
fn a_plain_definition_beats_inline_ones() {
    let (inline, plain) = ("inline int f(int x) { return 5; }", "int f(int x) { return 6; }");
    assert_eq!(linked(&[CALLS_F, inline, inline]), Ok(5));
    assert_eq!(linked(&[inline, CALLS_F, plain, inline]), Ok(6));
}

#[test]
fn only_what_a_kernel_reaches_must_be_defined() {
    let other =
        "int absent(void); int unused(void) { return absent(); } int f(int x) { return 2; }";
    assert_eq!(linked(&[CALLS_F, other]), Ok(2));
}

#[test]
fn faulty_links_are_refused() {
    let defines = "int f(int x) { return x; }";
    for (others, message) in [
        (&[defines, defines][..], "defined in more than one unit"),
        (&["static int f(int x) { return x; }"], "never defined"),
        (&["int f(float x) { return x; }"], "defined with other types"),
        (
            &[
                "int g(int); int f(int x) { return g(x); }",
                "int f(int); int g(int x) { return f(x); }",
            ],
            "recursive",
        ),
    ] {
        let log = linked(&[&[CALLS_F], others].concat()).unwrap_err();
        assert!(log.contains(message) && log.contains("^\n"), "{log}");
    }
}
