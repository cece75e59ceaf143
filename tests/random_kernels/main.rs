//! Random kernels must give the same bits unoptimised on one lane and on every back end.
//!
//! `SEEDS=0..20000 cargo test --release --test random_kernels` tries a range of seeds, and
//! `SEEDS=17` one. A failure prints the kernel, cut down to the statements that it needs, and its
//! launch. With `SHOW=1`, every kernel is printed before it runs.

mod case;
mod generate;
mod regressions;
mod run;

use case::Case;
use std::ops::Range;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

const QUICK_SEEDS: Range<u64> = 0..60;
/// These read unaligned pairs of bytes at the very end of a buffer.
const RARE_SEEDS: [u64; 3] = [1622, 3191, 5232];
/// Reducing takes as long as a hundred seeds, so later failures only get a line.
const MOST_REDUCED: usize = 3;
const TIME_FOR_A_KERNEL: Duration = Duration::from_secs(120);

#[test]
fn every_back_end_gives_the_same_bits() {
    let (progress, mut failed) = (watch_for_hangs(), vec![]);
    for seed in seeds() {
        let case = generate::case(seed);
        if std::env::var_os("SHOW").is_some() {
            println!("{case}");
        }
        progress.send(seed).unwrap();
        let Err(failure) = run::compare(&case, &run::ways(seed)) else { continue };
        println!("seed {seed}: {failure}");
        if let Some(way) = failure.way.filter(|_| failed.len() < MOST_REDUCED) {
            let failure_of = |case: &Case| {
                progress.send(seed).unwrap();
                run::compare(case, &[way]).err().filter(|failure| failure.way.is_some())
            };
            let reduced = case.reduce(|case| failure_of(case).is_some());
            println!("{reduced}{}\n", failure_of(&reduced).unwrap_or(failure));
        } else if failed.len() < MOST_REDUCED {
            println!("{case}");
        }
        failed.push(seed);
    }
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

fn seeds() -> Vec<u64> {
    let Ok(text) = std::env::var("SEEDS") else { return QUICK_SEEDS.chain(RARE_SEEDS).collect() };
    let number = |text: &str| text.parse().expect("SEEDS is a number, or FIRST..END");
    match text.split_once("..") {
        Some((first, end)) => (number(first)..number(end)).collect(),
        None => vec![number(&text)],
    }
}

/// Nothing can stop a miscompiled loop, so the process ends if the next seed is long in coming.
fn watch_for_hangs() -> Sender<u64> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut current = 0;
        loop {
            match receiver.recv_timeout(TIME_FOR_A_KERNEL) {
                Ok(seed) => current = seed,
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    let text = format!("seed {current} hangs\n{}", generate::case(current));
                    // Unlike `eprintln!`, this is not captured.
                    let _ = std::io::Write::write_all(&mut std::io::stderr(), text.as_bytes());
                    std::process::exit(1);
                }
            }
        }
    });
    sender
}
