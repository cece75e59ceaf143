//! Every environment variable that the driver reads. Each is read once per process.

use once_cell::sync::Lazy;
use std::path::PathBuf;

const MOST_THREADS: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Backend {
    Cranelift,
    Avx2,
    Avx512,
}

#[derive(Clone, Debug)]
pub struct Settings {
    /// `LANECL_THREADS`: the worker count. By default, what affinity and the cgroup allow.
    pub threads: usize,
    /// `LANECL_BACKEND`: use this back end, specialised from the first launch. `None` is `auto`.
    pub backend: Option<Backend>,
    /// `LANECL_LANES=1`: do not make work-items SIMD lanes, to measure what they gain.
    pub one_lane: bool,
    /// `LANECL_LENIENT`: accept the habits of hosts that were written for a GPU.
    pub lenient: bool,
    /// `LANECL_CHECK`: check every access and barrier of every kernel, and report the bad ones.
    pub check: bool,
    /// `LANECL_CHECK_FILE`: append those reports to this file, and not to standard error.
    pub check_file: Option<PathBuf>,
    /// `LANECL_LOG`: say on standard error why calls fail and how kernels are compiled.
    pub log: bool,
    /// `LANECL_PERF_MAP`: name generated code for `perf`, in `/tmp/perf-<pid>.map`.
    pub perf_map: bool,
}

pub fn get() -> &'static Settings {
    static SETTINGS: Lazy<Settings> = Lazy::new(|| Settings {
        threads: parsed("LANECL_THREADS", |text| {
            text.parse().ok().filter(|count| (1..=MOST_THREADS).contains(count))
        })
        .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from)),
        backend: parsed("LANECL_BACKEND", |text| match text {
            "auto" => Some(None),
            "cranelift" => Some(Some(Backend::Cranelift)),
            "avx2" => Some(Some(Backend::Avx2)),
            "avx512" => Some(Some(Backend::Avx512)),
            _ => None,
        })
        .flatten(),
        one_lane: variable("LANECL_LANES").as_deref() == Some("1"),
        lenient: switch("LANECL_LENIENT"),
        check: switch("LANECL_CHECK"),
        check_file: std::env::var_os("LANECL_CHECK_FILE").map(PathBuf::from),
        log: switch("LANECL_LOG"),
        perf_map: switch("LANECL_PERF_MAP"),
    });
    &SETTINGS
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|text| text.trim().to_ascii_lowercase())
}

fn parsed<T>(name: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    let text = variable(name).filter(|text| !text.is_empty())?;
    let value = parse(&text);
    // `log!` would ask for the settings that are being read.
    if value.is_none() && switch("LANECL_LOG") {
        super::write_log(format_args!("{name} is ignored: '{text}' is not one of its values"));
    }
    value
}

fn switch(name: &str) -> bool {
    variable(name).is_some_and(|text| !matches!(&*text, "" | "0" | "false" | "no" | "off"))
}
