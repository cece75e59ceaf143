//! Sources just within each limit work, and those past it get an error that names it.

use crate::support::*;

fn kernel(body: &str) -> String {
    format!("kernel void k(global uint *o) {{ uint x = *o; {body} }}")
}

#[track_caller]
fn check_refused(source: &str, limit: &str) {
    let log = Queue::new().try_build(source, "").expect_err("it was accepted");
    assert!(log.contains(&format!("limit of {limit}")) && log.len() < 2000, "{log}");
}

#[test]
fn nesting_is_limited() {
    let forms = [
        ("*o = ", "(", "x", ")", ";"),
        ("*o = ", "+ ", "x", "", ";"),
        ("*o = ", "(int)", "x", "", ";"),
        ("*o = ", "x = ", "x", "", ";"),
        ("*o = ", "min(9u, ", "x", ")", ";"),
        ("*o = ", "({", "x", ";})", ";"),
        ("*o = ", "x ? ", "x", " : 0", ";"),
        ("", "{", "*o = x;", "}", ""),
        ("", "if (x) ", "*o = x;", "", ""),
        ("uint y = ", "{", "x", "}", "; *o = y;"),
        ("uint ", "(", "y", ")", " = x; *o = y;"),
        ("uint ", "*", "y", "", "; *o = x;"),
        ("uint y", "[1]", "", "", "; *o = x;"),
        ("", "struct { ", "uint y;", "} s;", "*o = x;"),
    ];
    for (before, open, inside, close, after) in forms {
        let nest = |depth| {
            kernel(&format!(
                "{before}{}{inside}{}{after} ++*o;",
                open.repeat(depth),
                close.repeat(depth)
            ))
        };
        assert_eq!(run(&nest(1000), "", &[7u32], 1), [8], "{open}");
        check_refused(&nest(5000), "2048");
    }
}

#[test]
fn chains_do_not_count_as_nesting() {
    let chain = |link: fn(u32) -> String| (0..3000).map(link).collect::<String>();
    let choices = format!("*o = {} 1;", chain(|i| format!("x == {i} ? {} :", 2 * i)));
    let branches = format!("{} ;", chain(|i| format!("if (x == {i}) *o = {}; else ", 2 * i)));
    for body in [choices, branches] {
        assert_eq!(run(&kernel(&body), "", &[2999u32], 1), [5998]);
    }
}

#[test]
fn the_depth_of_an_expression_is_limited() {
    let sum = |terms| kernel(&format!("*o = 0{};", " + x".repeat(terms)));
    assert_eq!(run(&sum(32_000), "", &[2u32], 1), [64_000]);
    check_refused(&sum(33_000), "32768");
}

#[test]
fn initialisers_are_limited() {
    check_refused("constant char a[1 << 29] = {0};", "268435456");
    check_refused("constant char a[1] = {0}, b[] = {[(1 << 28) - 1] = 1};", "268435456");
    check_refused("constant char a[] = {[0 ... 1 << 23] = 1};", "4194304");
}
