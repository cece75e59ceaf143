//! Every pass keeps what random functions compute.

use super::generate::{self, BYTES};
use crate::ir::*;
use crate::opt::{self, Context};
use cranelift_entity::PrimaryMap;
use fastrand::Rng;

/// The result and the buffers, for a few inputs. The last one passes one buffer twice if `aliased`.
fn outcomes(func: &Function, seed: u64, aliased: bool) -> Vec<(u64, Vec<u8>)> {
    let mut rng = Rng::with_seed(seed);
    let run = |round| {
        let mut memory: Vec<_> = (0..2 * BYTES).map(|_| rng.u8(..) >> (round % 2 * 7)).collect();
        let first = memory.as_mut_ptr() as u64;
        let second = if aliased && round == 3 { first } else { first + BYTES as u64 };
        let [a, b] = [(); 2].map(|()| (rng.i32(..) >> rng.u32(..32)) as u64);
        // SAFETY: generated functions stay within `BYTES` of each pointer.
        (unsafe { interpret::run(func, &[first, second, a, b]) }[0], memory)
    };
    (0..4).map(run).collect()
}

fn check_seed(seed: u64) {
    let original = generate::function(seed);
    verify(&original).unwrap();
    let disjoint = seed.is_multiple_of(2);
    let wanted = outcomes(&original, seed, !disjoint);
    let mut module = Module {
        functions: PrimaryMap::new(),
        globals: PrimaryMap::new(),
        kernel: FuncId::from_u32(1),
        params: vec![(String::new(), Param::Buffer(Space::Global)); 2],
        files: Vec::new(),
    };
    module.functions.push(original.clone());
    let caller =
        "b0(v0: i64, v1: i64, v2: i32, v3: i32): v4: i64 = call.0 v0, v1, v2, v3; return v4";
    module.functions.push(text::parse(caller));
    let (globals, params) = (&module.globals, &module.params[..]);
    let context = Context { globals, params, disjoint, query_max: &|_, _| u64::MAX };
    type Pass<'a> = (&'a str, &'a dyn Fn(&mut Function));
    let passes: [Pass; 7] = [
        ("tidy", &opt::tidy),
        ("flatten", &|func| *func = opt::flatten(&module).unwrap()),
        ("optimise", &|func| opt::optimise(func, &context)),
        ("scalarise", &opt::scalarise),
        ("optimise scalars", &|func| opt::optimise(func, &context)),
        ("canonical_loops", &|func| {
            opt::canonical_loops(func);
            assert_canonical(func);
        }),
        ("tidy again", &opt::tidy),
    ];
    let mut func = original;
    for (name, pass) in passes {
        let before = func.clone();
        pass(&mut func);
        verify(&func)
            .unwrap_or_else(|fault| panic!("seed {seed}, {name}: {fault}\n{before}\n{func}"));
        let same = outcomes(&func, seed, !disjoint) == wanted;
        assert!(same, "seed {seed}, {name}: the result changed\n{before}\n{func}");
    }
}

fn assert_canonical(func: &Function) {
    let opt::edit::Flow { cfg, dominators, loops } = opt::edit::Flow::new(func);
    let homes = func.homes(&cfg.order);
    for data in loops.all.values() {
        let latch = &func[data.latches[0]];
        assert!(latch.insts.is_empty() && latch.exit.uses().eq(latch.params.iter().copied()));
        let sources = &cfg.preds[data.header];
        assert!(
            sources.len() == 2 && sources.iter().all(|edge| func[edge.0].exit.edges().len() == 1)
        );
    }
    for &block in &cfg.order {
        let within =
            |inner, outer| loops.innermost(inner).is_none_or(|this| loops.contains(this, outer));
        assert!(
            func.uses(block)
                .filter_map(|value| homes[value].expand())
                .all(|home| within(home, block))
        );
        assert!(!matches!(&func[block].exit, Exit::Branch(_, [yes, no]) if yes.to == no.to));
        for to in func[block].exit.successors() {
            assert!(cfg.rank[to] > cfg.rank[block] || dominators.dominates(to, block));
            assert!(within(block, to) || cfg.preds[to].len() == 1);
        }
    }
    assert!(cfg.order.iter().filter(|&&block| func[block].exit.edges().is_empty()).count() <= 1);
}

#[test]
fn passes_keep_results() {
    (0..150).for_each(check_seed);
}

#[test]
#[ignore = "takes minutes"]
fn passes_keep_results_on_many_seeds() {
    (150..20_000).for_each(check_seed);
}
