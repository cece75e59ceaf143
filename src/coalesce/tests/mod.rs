//! The passes on IR text. These tests ask what kind of code comes out; `tests/random_kernels`
//! checks what it computes.

mod accesses;
mod barriers;
mod branches;
mod interior;
mod launches;
mod schedule;
mod shapes;
mod tallies;
mod walks;

use super::arena::region;
use super::rewrite::instructions;
use super::*;
use crate::ir::text::parse;
use crate::ir::{FuncId, Inst, Op, Space, Type, verify};

const TARGET: Target = Target { lanes: 16, register_bytes: 64, registers: 32, least_boxes: 4 };

/// `v0` and `v1` are buffers, `v2` is local memory and `v3` a number. `v10` is the global id, and
/// `v11` and `v12` are the addresses of its word in the buffers.
const KERNEL: &str = "b0(v0: i64, v1: i64, v2: i64, v3: i32):
    v10 = workitem.globalid.0; v9 = mul v10, 4; v11 = ptradd v0, v9; v12 = ptradd v1, v9";

/// A launch of which all is known but the arguments.
fn launch(global_size: [u64; 3], local_size: [u32; 3]) -> Facts {
    Facts {
        local_size: Some(local_size),
        global_size: Some(global_size),
        no_offset: true,
        small_ids: true,
        small_buffers: true,
        disjoint: true,
        ..Facts::default()
    }
}

fn row() -> Facts {
    launch([4096, 1, 1], [64, 1, 1])
}

/// The kernel that goes on with `body` after [`KERNEL`].
fn kernel(body: &str) -> (Function, Module) {
    let func = parse(&format!("{KERNEL}\n{body}"));
    assert_eq!(verify(&func), Ok(()));
    let (buffer, is_local) = (Param::Buffer(Space::Global), body.contains(".local "));
    let third = if is_local { Param::Local } else { Param::Value(Type::I64) };
    let params = [buffer, buffer, third, Param::Value(Type::I32)];
    let module = Module {
        functions: Default::default(),
        globals: Default::default(),
        kernel: FuncId::from_u32(0),
        params: params.map(|param| (String::new(), param)).into(),
        files: vec![],
    };
    (func, module)
}

fn coalesced(body: &str, facts: &Facts) -> Coalesced {
    let (mut func, module) = kernel(body);
    let fused = specialise(&mut func, &module, facts);
    let context = opt::Context {
        globals: &module.globals,
        params: &module.params,
        disjoint: facts.disjoint,
        query_max: &|query, dim| facts.query_max(query, dim),
    };
    opt::simplify(&mut func, &context);
    let constants = &Constants::new(&module.globals).unwrap();
    let kernel = Kernel { module: &module, constants, facts, fused };
    let result = coalesce(func, &kernel, TARGET).unwrap();
    assert_eq!(verify(&result.func), Ok(()), "{}", result.func);
    result
}

fn count(func: &Function, wanted: impl Fn(&Inst) -> bool) -> usize {
    instructions(func).filter(|inst| wanted(inst)).count()
}

/// The operation and the lanes of each access to the kernel's own memory, without repeats.
fn accesses(func: &Function) -> Vec<String> {
    let describe = |inst: &Inst| {
        inst.op.access().filter(|access| access.region >= region::FIRST_FREE)?;
        let (name, data) = match inst.op {
            Op::Load(_) => ("load", inst.ty),
            Op::MaskedLoad(_) => ("maskedload", inst.ty),
            Op::Gather(..) => ("gather", inst.ty),
            Op::Store(_) => ("store", func[inst.args[1]].ty),
            Op::MaskedStore(_) => ("maskedstore", func[inst.args[1]].ty),
            _ => ("scatter", func[inst.args[2]].ty),
        };
        Some(format!("{name} {data}"))
    };
    let mut all: Vec<_> = instructions(func).filter_map(describe).collect();
    all.sort();
    all.dedup();
    all
}

/// A kernel as `bind` leaves it. `v0` is the launch, `v10` the local id, and `v11` the address of
/// a word of the work-item's own.
fn bound(body: &str) -> Function {
    let mut func = parse(&format!(
        "b0(v0: i64, v1: i64, v2: i64, v3: i64, v4: i64):
           v10 = workitem.localid.0; v9 = mul v10, 4; v11 = ptradd v1, v9
           {body}"
    ));
    assert_eq!(verify(&func), Ok(()));
    opt::canonical_loops(&mut func);
    func
}
