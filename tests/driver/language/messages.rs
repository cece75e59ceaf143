//! Faulty programs, and what the log says of them.

use crate::support::*;

#[track_caller]
fn log_of(source: &str, options: &str) -> String {
    Queue::new().try_build(source, options).err().unwrap_or_else(|| panic!("accepted: {source}"))
}

/// Each source has exactly one error, which is shown with its line.
fn check_refusals(wrap: impl Fn(&str) -> String, cases: &[(&str, &str)]) {
    for (text, message) in cases {
        let log = log_of(&wrap(text), "-cl-std=CL1.2");
        let is_right = log.contains(message) && log.contains("^\n") && log.starts_with("<source>:");
        assert!(is_right && log.matches("error: ").count() == 1, "{text}\n{log}");
    }
}

fn in_kernel(statements: &str) -> String {
    format!(
        "kernel void k(global int *g, constant int *c, int i, int4 v, float4 f) {{\n{statements}\n}}"
    )
}

#[test]
fn a_message_has_the_place_the_line_and_a_caret() {
    let expected = "<source>:2:10: error: 'y' is not declared\n   int x = y;\n           ^\n";
    for end in ["\n", "\r\n", "\r"] {
        assert_eq!(log_of(&format!("void f(void) {{{end}\tint x = y;{end}}}"), ""), expected);
    }
}

#[test]
fn a_missing_semicolon_is_shown_where_it_belongs() {
    let log = log_of(&in_kernel("i = 12\n\nreturn;"), "");
    assert!(log.starts_with("<source>:2:5: error: expected ';' after '12'"), "{log}");
}

#[test]
fn the_linker_shows_the_line_too() {
    let log = log_of("int f(int);\nkernel void k(void) { f(1); }", "");
    let expected = "<source>:1:5: error: 'f' is called but never defined\n  int f(int);\n      ^\n";
    assert_eq!(log, expected);
}

#[test]
fn each_fault_is_reported_and_none_twice() {
    let log = log_of(&in_kernel("flaot x = 1;\nx++;\ni = j;\nj++;\nif (i) { i = ; }\nv = f;"), "");
    let lines = log.lines().filter_map(|line| line.strip_prefix("<source>:")?.split(':').next());
    assert_eq!(lines.collect::<Vec<_>>(), ["2", "4", "6", "7"], "{log}");
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    assert_eq!(log_of(&in_kernel(&"1 = i;\n".repeat(1000)), "").matches("error: ").count(), 50);
}

#[test]
fn warnings_obey_the_options() {
    let source = in_kernel("f *= 0.5;");
    assert!(Queue::new().build(&source, "").log().contains("2:3: warning: a 'double' is narrowed"));
    assert!(log_of(&source, "-Werror").contains("2:3: error: a 'double' is narrowed"));
    assert_eq!(Queue::new().build(&source, "-w").log(), "");
}

#[test]
fn faulty_expressions_are_refused() {
    let cases = [
        ("v = f;", "use a convert_ function"),
        ("v = (int4)f;", "cannot cast 'float4' to 'int4'"),
        ("v + v.xy;", "invalid operands of types 'int4' and 'int2'"),
        ("v * 1.5f;", "invalid operands"),
        ("1.f % 2;", "invalid operands"),
        ("~f;", "invalid operand"),
        ("i << v;", "invalid operands"),
        ("f++;", "cannot increment"),
        ("f ? v : v;", "cannot select"),
        ("if (v) {}", "use any() or all()"),
        ("(int4)(1, 2, 3);", "needs 4 components, not 3"),
        ("v.xx = 1;", "named twice"),
        ("v.s4;", "no components 's4'"),
        ("v.xg;", "no components"),
        ("&v.x;", "a vector's component"),
        ("i + 1 = 2;", "not an lvalue"),
        ("*c = 1;", "constant memory"),
        ("const int n = 1; n++;", "a const object"),
        ("int a[2], b[2]; a = b;", "an array"),
        ("int *p = g;", "the address spaces differ"),
        ("(local int *)g;", "the address spaces differ"),
        ("g == c;", "invalid operands"),
        ("g = 1;", "cannot convert 'int' to 'global int*'"),
        ("*i;", "not a pointer"),
        ("g[1.f];", "invalid operands"),
        ("struct { int a; } s, *p = &s; p.a;", "use '->'"),
        ("i(1);", "not a function"),
        ("sqrt;", "can only be called"),
        ("dot(v, v);", "no matching function for call to 'dot(int4, int4)'"),
        ("as_long(i);", "no matching function"),
        ("09;", "not a valid number"),
        ("18446744073709551616;", "too large"),
        ("1 + ({ nothing; });", "'nothing' is not declared"),
    ];
    check_refusals(in_kernel, &cases);
}

#[test]
fn faulty_statements_are_refused() {
    let cases = [
        ("break;", "not inside a loop"),
        ("switch (i) { case 1: continue; }", "not inside a loop"),
        ("case 1:;", "not inside a switch"),
        ("switch (i) { case 1: case 0 ... 2:; }", "two cases for 1"),
        ("switch (i) { default: default:; }", "already has a default"),
        ("switch (i) { case i:; }", "not an integer constant"),
        ("switch (1.f) {}", "needs an integer"),
        ("goto away;", "'away' is not defined"),
        ("a: a:;", "already defined"),
        ("goto in; ({ in: 1; });", "inside a statement expression"),
        ("return 1;", "cannot return a value"),
        ("__asm__(\"nop\");", "assembly is not supported"),
        ("int i;", "'i' is already defined"),
        ("int a[i];", "must be a constant"),
        ("int a[-1];", "negative"),
        ("int a[2] = {[2] = 1};", "no such element"),
        ("local int l = 1;", "cannot have an initialiser"),
        ("global int x;", "cannot declare a global variable"),
        ("static int x;", "constant address space"),
        ("void x;", "incomplete"),
        ("typeof(i) x;", "'typeof' is not declared"),
    ];
    check_refusals(in_kernel, &cases);
}

#[test]
fn faulty_declarations_are_refused() {
    let cases = [
        ("int x = 1;", "constant address space"),
        ("constant int x;", "needs an initialiser"),
        ("int f(void); constant int x = f();", "not a constant"),
        ("constant int x = 1; constant int x = 1;", "already defined"),
        ("extern constant int x; constant long x = 1;", "another type"),
        ("f(void) {}", "unknown type 'f'"),
        ("short long x;", "make no type"),
        ("int f(int); int f(long);", "other types"),
        ("void f(void) {} void f(void) {}", "already defined"),
        ("int f(void) { return; }", "must return a value"),
        ("int f(int); void g(void) { f(1, 2); }", "takes 1 arguments, not 2"),
        ("void f(int, ...);", "variadic"),
        ("void f(int (*p)(void));", "pointers to functions"),
        ("void f(global int x);", "a parameter is private"),
        ("void f(void) { local int l; }", "only a kernel"),
        ("struct s { int a : 3; };", "bit-field"),
        ("struct s { int a, a; };", "two members"),
        ("struct s { struct s inner; };", "incomplete"),
        ("enum e : char { A = 128 };", "too large"),
        ("typedef int t __attribute__((aligned(3)));", "power of two"),
        ("typedef int t __attribute__((mode(QI)));", "not supported"),
        ("[[gnu::aligned(8)]] constant int x = 1;", "must be written as"),
        ("_Static_assert(0, \"no\");", "static assertion failed: no"),
        ("kernel int k(void) {}", "must return void"),
        ("kernel void k(int *p) {}", "global, constant or local"),
        ("kernel void k(global int *global *p) {}", "pointer to a pointer"),
        ("kernel void k(half h) {}", "cl_khr_fp16 : enable"),
        ("kernel void k(size_t n) {}", "cannot take 'size_t'"),
        ("typedef struct { bool b; } s; kernel void k(s x) {}", "cannot take 's'"),
        ("kernel void k(image2d_t i) { write_imagef(i, (int2)0, 0.f); }", "no matching function"),
        (
            "void f(void); void g(void) { f(); } void f(void) { g(); } kernel void k(void) { f(); }",
            "recursive",
        ),
        ("extern constant int x; kernel void k(global int *o) { *o = x; }", "never defined"),
    ];
    check_refusals(str::to_owned, &cases);
}
