//! Atomic functions: the relaxed ones of OpenCL C 1.x, and those of 3.0 with orders and scopes.

use super::emit::Call;
use super::library::Library;
use super::table::Body::Emit;
use super::table::{Builtin, builtin};
use super::types::Scalar::{self, Double, Float, Int, Long, UInt, ULong};
use super::types::{FIXED, Pointee, Pointer, Ty};
use crate::ir::{Access, AtomicOp, IntCmp, Op, Order, Scope, Space, Type, Value};

static STORES: Library = Library::new(&[include_str!("library/store.cl")]);

const WORDS: &[Scalar] = &[Int, UInt, Long, ULong];
const REALS: &[Scalar] = &[Float, Double];
const VALUES: &[Scalar] = &[Int, UInt, Long, ULong, Float, Double];

const fn row(
    name: &'static str,
    signatures: &'static str,
    scalars: &'static [Scalar],
    body: fn(&mut Call) -> Value,
) -> Builtin {
    builtin(name, signatures, scalars, Emit(body)).widths(&[1])
}

const FETCH: &str = "S(*A,S)";
const FETCH_EXPLICIT: &str = "S(*A,S,int) S(*A,S,int,int)";
const COMPARE: &str = "bool(*A,*S,S)";
const COMPARE_EXPLICIT: &str = "bool(*A,*S,S,int,int) bool(*A,*S,S,int,int,int)";

/// The four spellings of each operation that combines memory with an operand.
macro_rules! updates {
    ($($name:literal $signed:ident $unsigned:ident,)*) => {
        &[$(
            row(concat!("atomic_", $name), "S(*S,S)", WORDS, updates!($signed $unsigned)),
            row(concat!("atom_", $name), "S(*S,S)", WORDS, updates!($signed $unsigned)),
            row(concat!("atomic_fetch_", $name), FETCH, WORDS, updates!($signed $unsigned)),
            row(
                concat!("atomic_fetch_", $name, "_explicit"),
                FETCH_EXPLICIT,
                WORDS,
                updates!($signed $unsigned),
            ),
        )*]
    };
    ($signed:ident $unsigned:ident) => {
        |c| combine(c, c.by_sign(AtomicOp::$signed, AtomicOp::$unsigned))
    };
}

pub(super) const UPDATES: &[Builtin] = updates![
    "add" Add Add,
    "sub" Sub Sub,
    "and" And And,
    "or" Or Or,
    "xor" Xor Xor,
    "min" MinS MinU,
    "max" MaxS MaxU,
];

pub(super) const ROWS: &[Builtin] = &[
    row("atomic_fetch_add", FETCH, REALS, |c| combine(c, AtomicOp::FAdd)),
    row("atomic_fetch_add_explicit", FETCH_EXPLICIT, REALS, |c| combine(c, AtomicOp::FAdd)),
    row("atomic_fetch_sub", FETCH, REALS, subtract_real),
    row("atomic_fetch_sub_explicit", FETCH_EXPLICIT, REALS, subtract_real),
    row("atomic_fetch_min", FETCH, REALS, |c| combine(c, AtomicOp::FMin)),
    row("atomic_fetch_min_explicit", FETCH_EXPLICIT, REALS, |c| combine(c, AtomicOp::FMin)),
    row("atomic_fetch_max", FETCH, REALS, |c| combine(c, AtomicOp::FMax)),
    row("atomic_fetch_max_explicit", FETCH_EXPLICIT, REALS, |c| combine(c, AtomicOp::FMax)),
    row("atomic_inc", "S(*S)", WORDS, |c| count(c, AtomicOp::Add)),
    row("atom_inc", "S(*S)", WORDS, |c| count(c, AtomicOp::Add)),
    row("atomic_dec", "S(*S)", WORDS, |c| count(c, AtomicOp::Sub)),
    row("atom_dec", "S(*S)", WORDS, |c| count(c, AtomicOp::Sub)),
    row("atomic_xchg", "S(*S,S)", VALUES, exchange),
    row("atom_xchg", "S(*S,S)", VALUES, exchange),
    row("atomic_cmpxchg", "S(*S,S,S)", WORDS, compare_with_value),
    row("atom_cmpxchg", "S(*S,S,S)", WORDS, compare_with_value),
    row("atomic_init", "void(*A,S)", VALUES, initialise),
    row("atomic_load", "S(&A)", VALUES, load),
    row("atomic_load_explicit", "S(&A,int) S(&A,int,int)", VALUES, load),
    row("atomic_store", "void(*A,S)", VALUES, |c| store(c, c.args[1], 2)),
    row("atomic_store_explicit", "void(*A,S,int) void(*A,S,int,int)", VALUES, |c| {
        store(c, c.args[1], 2)
    }),
    row("atomic_exchange", FETCH, VALUES, exchange),
    row("atomic_exchange_explicit", FETCH_EXPLICIT, VALUES, exchange),
    row("atomic_compare_exchange_strong", COMPARE, VALUES, compare_with_memory),
    row("atomic_compare_exchange_weak", COMPARE, VALUES, compare_with_memory),
    row("atomic_compare_exchange_strong_explicit", COMPARE_EXPLICIT, VALUES, compare_with_memory),
    row("atomic_compare_exchange_weak_explicit", COMPARE_EXPLICIT, VALUES, compare_with_memory),
    row("atomic_flag_test_and_set", "bool(*flag)", FIXED, set_flag),
    row(
        "atomic_flag_test_and_set_explicit",
        "bool(*flag,int) bool(*flag,int,int)",
        FIXED,
        set_flag,
    ),
    row("atomic_flag_clear", "void(*flag)", FIXED, clear_flag),
    row("atomic_flag_clear_explicit", "void(*flag,int) void(*flag,int,int)", FIXED, clear_flag),
    row("atomic_work_item_fence", "void(uint,int,int)", FIXED, work_item_fence),
];

/// The order in argument `first` and the scope in the last. One that is left out, or not a
/// constant, is the strongest. The numbers are those of `memory_order` and `memory_scope`.
fn ordering(c: &Call, first: usize) -> (Order, Scope) {
    let known = |index: usize| c.args.get(index).and_then(|&arg| c.b.func.as_const(arg));
    let order = match (c.params[0], known(first)) {
        (Ty::Pointer(Pointer { to: Pointee::Number(..), .. }), _) | (_, Some(0)) => Order::Relaxed,
        (_, Some(2)) => Order::Acquire,
        (_, Some(3)) => Order::Release,
        (_, Some(4)) => Order::AcquireRelease,
        _ => Order::Sequential,
    };
    // An exchange that compares has a second order, for failure, which is never the stronger.
    let orders = if matches!(c.params.get(1), Some(Ty::Pointer(_))) { 2 } else { 1 };
    let is_local = matches!(c.params[0], Ty::Pointer(Pointer { space: Space::Local, .. }));
    let within_group = is_local || matches!(known(first + orders), Some(0 | 1 | 4));
    (order, if within_group { Scope::Group } else { Scope::Device })
}

fn object(c: &Call) -> Access {
    Access { volatile: true, atomic: true, ..c.access(0, c.ty().bytes()) }
}

/// The old value. The order is argument `order_at`.
fn update(c: &mut Call, op: AtomicOp, operands: &[Value], order_at: usize) -> Value {
    let ((order, scope), int) = (ordering(c, order_at), c.ty().as_int());
    let mut args = vec![c.args[0]];
    args.extend(operands.iter().map(|&operand| c.b.bitcast(int, operand)));
    let old = c.b.inst(Op::Atomic(op, object(c).space, order, scope), int, &args);
    c.b.bitcast(c.ty(), old)
}

fn count(c: &mut Call, op: AtomicOp) -> Value {
    let one = c.b.int(c.ty(), 1);
    update(c, op, &[one], 1)
}

fn combine(c: &mut Call, op: AtomicOp) -> Value {
    update(c, op, &[c.args[1]], 2)
}

fn exchange(c: &mut Call) -> Value {
    combine(c, AtomicOp::Exchange)
}

fn subtract_real(c: &mut Call) -> Value {
    let negated = c.b.unary(Op::FNeg, c.args[1]);
    update(c, AtomicOp::FAdd, &[negated], 2)
}

fn compare_with_value(c: &mut Call) -> Value {
    update(c, AtomicOp::CompareExchange, &[c.args[1], c.args[2]], 3)
}

fn compare_with_memory(c: &mut Call) -> Value {
    let access = c.access(1, c.ty().bytes());
    let expected = c.b.load(c.ty(), access, c.args[1]);
    let old = update(c, AtomicOp::CompareExchange, &[expected, c.args[2]], 3);
    let [found, wanted] = [old, expected].map(|value| c.b.bitcast(c.ty().as_int(), value));
    let success = c.b.icmp(IntCmp::Eq, found, wanted);
    if access.space == Space::Private {
        c.b.store(access, c.args[1], old);
    } else {
        // Success may have handed the expected value's memory to another work-item.
        let name = if access.space == Space::Local { "unless_local" } else { "unless_global" };
        c.library(&STORES, name, Type::VOID, &[success, c.args[1], old]);
    }
    success
}

fn initialise(c: &mut Call) -> Value {
    c.b.store(c.access(0, c.ty().bytes()), c.args[0], c.args[1]);
    c.void()
}

fn fence(c: &mut Call, order: Order, scope: Scope) -> Value {
    if order == Order::Relaxed {
        c.void()
    } else {
        c.b.inst(Op::Fence(order, scope), Type::VOID, &[])
    }
}

fn load(c: &mut Call) -> Value {
    let value = c.b.load(c.ty(), object(c), c.args[0]);
    match ordering(c, 1) {
        (Order::Relaxed, _) => {}
        (_, scope) => _ = fence(c, Order::Acquire, scope),
    }
    value
}

fn store(c: &mut Call, value: Value, order_at: usize) -> Value {
    match ordering(c, order_at) {
        // A plain store could pass a later load.
        (Order::Sequential, _) => _ = update(c, AtomicOp::Exchange, &[value], order_at),
        (order, scope) => {
            fence(c, order, scope);
            c.b.store(object(c), c.args[0], value);
        }
    }
    c.void()
}

fn set_flag(c: &mut Call) -> Value {
    let set = c.b.int(Type::I32, 1);
    let old = update(c, AtomicOp::Exchange, &[set], 1);
    c.b.icmp_const(IntCmp::Ne, old, 0)
}

fn clear_flag(c: &mut Call) -> Value {
    let clear = c.b.int(Type::I32, 0);
    store(c, clear, 1)
}

fn work_item_fence(c: &mut Call) -> Value {
    let (order, scope) = ordering(c, 1);
    fence(c, order, scope)
}
