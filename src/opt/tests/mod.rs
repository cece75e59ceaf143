mod arithmetic;
mod control;
mod exits;
mod generate;
mod loops;
mod memory;
mod random;
mod vectors;

use super::Context;
use crate::ir::{Function, Param, Space, text};
use cranelift_entity::PrimaryMap;

/// Checks a pass, followed by the removal of what it has left unused. The first two parameters are
/// buffers, which overlap unless `disjoint`.
#[track_caller]
fn check_with<T>(
    disjoint: bool,
    pass: impl FnOnce(&mut Function, &Context) -> T,
    before: &str,
    after: &str,
) {
    let (globals, params) =
        (PrimaryMap::new(), vec![(String::new(), Param::Buffer(Space::Global)); 2]);
    let context = Context { params: &params, disjoint, ..Context::general(&globals) };
    let run = |func: &mut Function| {
        pass(func, &context);
        super::clean::clean(func);
        super::inline::compact(func);
    };
    text::check(run, before, after);
}

#[track_caller]
fn check<T>(pass: impl FnOnce(&mut Function) -> T, before: &str, after: &str) {
    check_with(false, |func, _| pass(func), before, after);
}

#[track_caller]
fn check_unchanged<T>(pass: impl FnOnce(&mut Function) -> T, text: &str) {
    check(pass, text, text);
}

/// Checks what folding makes of straight code that has these parameters.
#[track_caller]
fn folds(params: &str, before: &str, after: &str) {
    let [before, after] = [before, after].map(|body| format!("b0({params}): {body}"));
    check_with(false, super::fold::fold, &before, &after);
}

#[track_caller]
fn stays(params: &str, body: &str) {
    folds(params, body, body);
}
