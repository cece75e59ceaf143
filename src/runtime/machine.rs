//! What the device reports about the computer. Each fact is looked up once, when first asked for.

use crate::base::error::Result;
use crate::ensure;
use once_cell::sync::Lazy;
use opencl_sys::CL_INVALID_BUFFER_SIZE;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

/// The physical memory, or a control group's limit if that is less.
pub static MEMORY_BYTES: Lazy<u64> = Lazy::new(|| {
    let physical = configured(libc::_SC_PHYS_PAGES) * configured(libc::_SC_PAGESIZE);
    let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    memory_limit_files(&groups).iter().filter_map(number_in).fold(physical, u64::min)
});

/// The size of the outermost cache.
pub static CACHE_BYTES: Lazy<u64> = Lazy::new(|| {
    let size = |index| number_in(format!("/sys/devices/system/cpu/cpu0/cache/index{index}/size"));
    (0..4).filter_map(size).max().map_or(1 << 20, |kilobytes| kilobytes << 10)
});

pub static PROCESSOR_NAME: Lazy<String> =
    Lazy::new(|| processor_field("model name").unwrap_or_else(|| std::env::consts::ARCH.into()));

/// Never 0, since clients divide by it.
pub static MEGAHERTZ: Lazy<u32> = Lazy::new(|| {
    let highest = number_in("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq");
    let current = || leading_number(&processor_field("cpu MHz")?);
    highest.map(|kilohertz| kilohertz / 1000).or_else(current).unwrap_or(1000).max(1) as u32
});

/// The largest buffer or image.
pub fn max_allocation() -> u64 {
    *MEMORY_BYTES / 2 / 4096 * 4096
}

pub fn check_buffer_size(size: usize) -> Result<()> {
    let most = max_allocation();
    ensure!(
        (1..=most).contains(&(size as u64)),
        CL_INVALID_BUFFER_SIZE,
        "a buffer has from 1 to {most} bytes, not {size}"
    );
    Ok(())
}

/// The width of the processor's vector registers.
pub fn vector_bytes() -> u32 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512bw") {
        return 64;
    } else if is_x86_feature_detected!("avx2") {
        return 32;
    }
    16
}

/// The clock of profiling and of the host timer.
pub fn nanoseconds() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place for the result.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

fn configured(name: i32) -> u64 {
    // SAFETY: `sysconf` takes any name and touches no memory of ours.
    unsafe { libc::sysconf(name) }.max(0) as u64
}

/// For each group that holds the process, its ancestors too: a batch system limits the whole job.
fn memory_limit_files(groups: &str) -> Vec<PathBuf> {
    let files_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (root, name) = match controllers {
            "" => ("/sys/fs/cgroup", "memory.max"),
            "memory" => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let file = |group| Path::new(root).join(group).join(name);
        Some(Path::new(group).ancestors().map(file).collect::<Vec<_>>())
    };
    groups.lines().filter_map(files_of).flatten().collect()
}

fn number_in(path: impl AsRef<Path>) -> Option<u64> {
    leading_number(&std::fs::read_to_string(path).ok()?)
}

fn leading_number(text: &str) -> Option<u64> {
    text.split(|char: char| !char.is_ascii_digit()).next()?.parse().ok()
}

fn processor_field(name: &str) -> Option<String> {
    let lines = BufReader::new(std::fs::File::open("/proc/cpuinfo").ok()?).lines();
    lines.map_while(std::io::Result::ok).find_map(|line| {
        let (key, value) = line.split_once(':')?;
        (key.trim() == name).then(|| value.trim().into())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_limited_by_each_enclosing_group() {
        let expected = [
            "/sys/fs/cgroup/memory/memory.limit_in_bytes",
            "/sys/fs/cgroup/job/step/memory.max",
            "/sys/fs/cgroup/job/memory.max",
            "/sys/fs/cgroup/memory.max",
        ];
        let groups = "5:cpu,cpuacct:/job\n4:memory:/\n0::/job/step\n";
        assert_eq!(memory_limit_files(groups), expected.map(PathBuf::from));
    }
}
