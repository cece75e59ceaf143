//! Compares what is true of launches with what compiled code takes for granted.

use crate::coalesce::{ArgFact, Facts};
use crate::ir::Param;

/// Whether code compiled for `assumed` serves a launch of which `actual` is true.
pub fn covers(assumed: &Facts, actual: &Facts) -> bool {
    fn open_or_same<T: PartialEq>(assumed: &Option<T>, actual: &Option<T>) -> bool {
        assumed.is_none() || assumed == actual
    }
    let mut args = assumed.args.iter().zip(&actual.args);
    open_or_same(&assumed.local_size, &actual.local_size)
        && open_or_same(&assumed.global_size, &actual.global_size)
        && open_or_same(&assumed.dimensions, &actual.dimensions)
        && flags(assumed).into_iter().zip(flags(actual)).all(|(assumed, actual)| assumed <= actual)
        && args.all(|(assumed, actual)| *assumed == ArgFact::Unknown || assumed == actual)
}

/// What quick code assumes of this launch: only what nearly every launch shares, and what code
/// cannot do without.
pub fn essential(actual: &Facts, params: &[Param]) -> Facts {
    let kept = |(&fact, &param)| if is_essential(param) { fact } else { ArgFact::Unknown };
    Facts {
        small_ids: actual.small_ids,
        small_buffers: actual.small_buffers,
        args: actual.args.iter().zip(params).map(kept).collect(),
        ..Facts::default()
    }
}

/// Narrows `steady` to what is also true of `latest`. What fast code cannot do without, which is
/// the local size, image formats and samplers, is taken from `latest`.
pub fn keep_steady(steady: &mut Facts, latest: &Facts, params: &[Param]) {
    steady.local_size = latest.local_size;
    steady.global_size.take_if(|size| Some(*size) != latest.global_size);
    steady.dimensions.take_if(|count| Some(*count) != latest.dimensions);
    steady.no_offset &= latest.no_offset;
    steady.small_ids &= latest.small_ids;
    steady.small_buffers &= latest.small_buffers;
    steady.disjoint &= latest.disjoint;
    for ((steady, &latest), &param) in steady.args.iter_mut().zip(&latest.args).zip(params) {
        if *steady != latest {
            *steady = if is_essential(param) { latest } else { ArgFact::Unknown };
        }
    }
}

/// How many things are taken for granted.
pub fn count(facts: &Facts) -> usize {
    let sizes =
        [facts.local_size.is_some(), facts.global_size.is_some(), facts.dimensions.is_some()];
    let args = facts.args.iter().map(|&fact| fact != ArgFact::Unknown);
    sizes.into_iter().chain(flags(facts)).chain(args).filter(|&known| known).count()
}

fn flags(facts: &Facts) -> [bool; 4] {
    [facts.no_offset, facts.small_ids, facts.small_buffers, facts.disjoint]
}

fn is_essential(param: Param) -> bool {
    matches!(param, Param::Image | Param::Sampler)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Type;

    const PARAMS: [Param; 3] = [Param::Value(Type::I32), Param::Value(Type::I32), Param::Sampler];

    fn launch(args: [u64; 3]) -> Facts {
        let args = args.map(ArgFact::Bits).into();
        Facts { global_size: Some([64, 1, 1]), disjoint: true, args, ..Facts::default() }
    }

    #[test]
    fn a_changing_argument_is_dropped_but_a_sampler_never() {
        let mut steady = launch([5, 0, 2]);
        keep_steady(&mut steady, &launch([5, 1, 4]), &PARAMS);
        assert_eq!(steady.args, [ArgFact::Bits(5), ArgFact::Unknown, ArgFact::Bits(4)]);
        assert!(covers(&steady, &launch([5, 9, 4])));
        assert!(!covers(&steady, &launch([6, 9, 4])));
        assert!(!covers(&steady, &Facts { disjoint: false, ..launch([5, 9, 4]) }));
        assert!(!covers(&steady, &Facts { global_size: Some([65, 1, 1]), ..launch([5, 9, 4]) }));
    }

    #[test]
    fn quick_code_serves_any_values() {
        let quick = essential(&launch([5, 0, 2]), &PARAMS);
        assert!(covers(&quick, &Facts { disjoint: false, global_size: None, ..launch([1, 1, 2]) }));
        assert!(!covers(&quick, &launch([5, 0, 4])));
    }
}
