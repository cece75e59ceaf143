//! Rearranges lanes between any number of vectors with two-source shuffles.
//!
//! A result that draws on many sources is made from two vectors, one for each half of them. Results
//! with the same half share such a vector while it has room, which for a transposition gives the
//! `n log n` butterfly network.

use crate::ir::{Builder, Op, Value};
use rustc_hash::FxHashMap;

/// A source's number and one of its lanes, or anything.
pub type Pick = Option<(usize, usize)>;

/// The sources have one type. Gives one vector for each list of picks.
pub fn permute(out: &mut Builder, sources: &[Value], results: &[Vec<Pick>]) -> Vec<Value> {
    let room = results.iter().map(Vec::len).fold(out.ty(sources[0]).lanes.into(), usize::max);
    // Short vectors are put side by side first, which often costs nothing but their loads.
    let width = usize::from(out.ty(sources[0]).lanes);
    if width > 1 && width < room && sources.len() > 2 && sources.len().is_multiple_of(room / width)
    {
        let joined = concatenate(out, sources.to_vec(), room);
        let moved = |pick: &Pick| {
            pick.map(|(source, lane)| (source * width / room, source * width % room + lane))
        };
        let results: Vec<_> =
            results.iter().map(|picks| picks.iter().map(moved).collect()).collect();
        return permute(out, &joined, &results);
    }
    let mut halves = Vec::<Vec<Pick>>::new();
    let mut open = FxHashMap::<Vec<usize>, usize>::default();
    // The same picks, where a number past the sources' names a half.
    let mut results = results.to_vec();
    for picks in &mut results {
        let used = sources_of(picks);
        if used.len() <= 2 {
            continue;
        }
        for half in used.chunks(used.len().div_ceil(2)).filter(|half| half.len() > 1) {
            let belongs = |pick: &Pick| pick.is_some_and(|(source, _)| half.contains(&source));
            let count = picks.iter().filter(|pick| belongs(pick)).count();
            let fits = |index: &usize| halves[*index].len() + count <= room;
            let index = open.get(half).copied().filter(fits).unwrap_or_else(|| {
                open.insert(half.to_vec(), halves.len());
                halves.push(vec![]);
                halves.len() - 1
            });
            for pick in picks.iter_mut().filter(|pick| belongs(pick)) {
                halves[index].push(*pick);
                *pick = Some((sources.len() + index, halves[index].len() - 1));
            }
        }
    }
    let mut vectors = sources.to_vec();
    if !halves.is_empty() {
        halves.iter_mut().for_each(|picks| picks.resize(room, None));
        vectors.extend(permute(out, sources, &halves));
    }
    results.iter().map(|picks| shuffle(out, &vectors, picks)).collect()
}

/// Joins neighbours until they have `lanes` lanes.
pub fn concatenate(out: &mut Builder, mut vectors: Vec<Value>, lanes: usize) -> Vec<Value> {
    while let Some(width) = vectors
        .first()
        .map(|&first| out.ty(first).lanes)
        .filter(|&width| usize::from(width) < lanes)
    {
        let both: Vec<_> = (0..2 * u64::from(width)).collect();
        vectors = vectors.chunks(2).map(|pair| out.shuffle(pair[0], pair[1], &both)).collect();
    }
    vectors
}

fn sources_of(picks: &[Pick]) -> Vec<usize> {
    let mut used: Vec<_> = picks.iter().flatten().map(|pick| pick.0).collect();
    used.sort_unstable();
    used.dedup();
    used
}

fn shuffle(out: &mut Builder, vectors: &[Value], picks: &[Pick]) -> Value {
    let used = sources_of(picks);
    let pair = [vectors[used[0]], vectors[used[used.len() - 1]]];
    let width = u64::from(out.ty(pair[0]).lanes.max(out.ty(pair[1]).lanes));
    let [a, b] = pair.map(|vector| match u64::from(out.ty(vector).lanes) {
        own if own == width => vector,
        own => {
            let lanes: Vec<_> =
                (0..width).map(|lane| if lane < own { lane } else { Op::ANY_LANE }).collect();
            out.shuffle(vector, vector, &lanes)
        }
    });
    let lane = |(source, lane)| lane as u64 + if source == used[0] { 0 } else { width };
    let lanes: Vec<_> = picks.iter().map(|pick| pick.map_or(Op::ANY_LANE, lane)).collect();
    out.shuffle(a, b, &lanes)
}
