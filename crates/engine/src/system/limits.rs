//! Detection of the process's limits: CPU affinity, cgroups, resource limits and Slurm allocations.

use std::fs;
use std::path::Path;

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

const KIBIBYTE: u64 = 1 << 10;
const MEBIBYTE: u64 = 1 << 20;
/// The address space that a thread maps whether or not it uses it: its stack, a glibc malloc
/// arena, and the kernels' fixed-size windows.
const THREAD_ADDRESS_BYTES: u64 = 72 * MEBIBYTE;

/// Returns the number of threads that the affinity, the cgroup and the Slurm job allow.
pub fn detect_thread_limit() -> usize {
    let core_count = std::thread::available_parallelism().map_or(1, usize::from);
    let slurm_count = read_slurm_cpu_count(&read_environment_number);
    core_count.min(slurm_count.map_or(usize::MAX, |count| count as usize))
}

/// Returns seven eighths of the bytes that are free in the machine, the cgroup and the Slurm job.
pub fn detect_memory_limit() -> u64 {
    let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let available = System::new_with_specifics(ram).map_or(0, |system| system.available_memory());
    let limits = [
        find_min_cgroup_headroom(Path::new("/")),
        read_slurm_memory(&read_environment_number),
    ];
    limits.into_iter().flatten().fold(available, u64::min) / 8 * 7
}

/// Returns the bytes that `RLIMIT_AS` and `RLIMIT_DATA` leave for large allocations once
/// `thread_count` threads have started, or `None` if neither limit is set.
pub fn detect_address_space_limit(thread_count: usize) -> Option<u64> {
    let headroom = read_rlimit_headroom(Path::new("/"))?;
    // glibc shares arenas when it cannot map more, so threads never need more than half.
    let thread_bytes = THREAD_ADDRESS_BYTES.saturating_mul(thread_count as u64 + 2);
    // Growing arrays map up to twice what they use.
    Some((headroom - thread_bytes.min(headroom / 2)) / 2)
}

/// Returns the resident bytes that the process has allocated, without its code where the
/// operating system reports that separately.
pub fn measure_private_memory() -> u64 {
    cfg_select! {
        target_os = "linux" => {
            let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
            parse_field(&status, "RssAnon:").map_or(0, |size| size * KIBIBYTE)
        }
        _ => {
            let processes = sysinfo::ProcessRefreshKind::nothing().with_memory();
            let system = System::new_with_specifics(RefreshKind::nothing().with_processes(processes));
            let id = sysinfo::Pid::from_u32(std::process::id());
            system.ok().and_then(|system| Some(system.process(id)?.memory())).unwrap_or(0)
        }
    }
}

/// Returns the positive number in the environment variable `name`. Slurm writes 0 for no limit.
fn read_environment_number(name: &str) -> Option<u64> {
    let number = std::env::var(name).ok()?.parse().ok()?;
    (number > 0).then_some(number)
}

/// Returns the CPUs of the Slurm task, from the variables that `read_variable` gives.
///
/// Slurm need not enforce an allocation, so the affinity and the cgroup may not show it.
fn read_slurm_cpu_count(read_variable: &dyn Fn(&str) -> Option<u64>) -> Option<u64> {
    read_variable("SLURM_CPUS_PER_TASK").or_else(|| read_variable("SLURM_CPUS_ON_NODE"))
}

/// Returns the bytes of the Slurm allocation, from the variables that `read_variable` gives.
fn read_slurm_memory(read_variable: &dyn Fn(&str) -> Option<u64>) -> Option<u64> {
    let mebibytes = read_variable("SLURM_MEM_PER_NODE").or_else(|| {
        let cpu_count = read_slurm_cpu_count(read_variable).unwrap_or(1);
        Some(read_variable("SLURM_MEM_PER_CPU")?.saturating_mul(cpu_count))
    })?;
    Some(mebibytes.saturating_mul(MEBIBYTE))
}

/// Returns the number after `name` on the line of `text` that starts with `name` and white space.
fn parse_field(text: &str, name: &str) -> Option<u64> {
    let mut values = text.lines().filter_map(|line| line.strip_prefix(name));
    let value = values.find(|value| value.starts_with(char::is_whitespace))?;
    value.split_whitespace().next()?.parse().ok()
}

/// Returns the bytes that the soft resource limits still allow, in the file system at `root`.
fn read_rlimit_headroom(root: &Path) -> Option<u64> {
    let limits = fs::read_to_string(root.join("proc/self/limits")).ok()?;
    let compute_headroom = |(limit_name, usage_name)| {
        let limit = parse_field(&limits, limit_name)?;
        let status = fs::read_to_string(root.join("proc/self/status")).ok()?;
        Some(limit.saturating_sub(parse_field(&status, usage_name)? * KIBIBYTE))
    };
    let fields = [
        ("Max address space", "VmSize:"),
        ("Max data size", "VmData:"),
    ];
    fields.into_iter().filter_map(compute_headroom).min()
}

/// Returns the minimum headroom of the process's cgroup and its ancestors, in the file system at
/// `root`. The `sysinfo` crate counts the page cache as used, and does not read `memory.high`.
fn find_min_cgroup_headroom(root: &Path) -> Option<u64> {
    let membership = fs::read_to_string(root.join("proc/self/cgroup")).ok()?;
    let find_in_hierarchy = |line: &str| {
        let (controllers, cgroup) = line.split_once(':')?.1.split_once(":/")?;
        let mount_point = if controllers.is_empty() {
            root.join("sys/fs/cgroup")
        } else if controllers.split(',').any(|name| name == "memory") {
            root.join("sys/fs/cgroup/memory")
        } else {
            return None;
        };
        (Path::new(cgroup).ancestors())
            .filter_map(|ancestor| read_cgroup_headroom(&mount_point.join(ancestor)))
            .min()
    };
    membership.lines().filter_map(find_in_hierarchy).min()
}

/// Returns the limit of the cgroup (version 1 or 2) in `directory`, less its anonymous and shared
/// memory. The kernel cannot reclaim either, unlike the page cache.
fn read_cgroup_headroom(directory: &Path) -> Option<u64> {
    let read_file = |name| fs::read_to_string(directory.join(name)).ok();
    let limit = ["memory.max", "memory.high", "memory.limit_in_bytes"]
        .into_iter()
        .filter_map(|name| read_file(name)?.trim().parse::<u64>().ok())
        .min()?;
    let statistics = read_file("memory.stat").unwrap_or_default();
    let read_usage = |version_1_name, version_2_name| {
        parse_field(&statistics, version_1_name)
            .or_else(|| parse_field(&statistics, version_2_name))
            .unwrap_or(0)
    };
    let used = read_usage("total_rss", "anon") + read_usage("total_shmem", "shmem");
    Some(limit.saturating_sub(used))
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    /// Creates a directory that holds `files`, which are pairs of a path and its contents.
    fn create_root(files: &[(&str, &str)]) -> TempDir {
        let root = tempfile::tempdir().unwrap();
        for (name, contents) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, contents).unwrap();
        }
        root
    }

    fn find_headroom(files: &[(&str, &str)]) -> Option<u64> {
        find_min_cgroup_headroom(create_root(files).path())
    }

    #[test]
    fn ancestor_cgroup_with_minimum_headroom_sets_the_limit() {
        let files = [
            ("proc/self/cgroup", "0::/slurm/job/step\n"),
            ("sys/fs/cgroup/slurm/memory.max", "9000\n"),
            ("sys/fs/cgroup/slurm/job/memory.max", "5000\n"),
            (
                "sys/fs/cgroup/slurm/job/memory.stat",
                "anon_thp 10\nanon 1000\nfile 3000\n",
            ),
            ("sys/fs/cgroup/slurm/job/step/memory.max", "max\n"),
            ("sys/fs/cgroup/other/memory.max", "10\n"),
        ];
        assert_eq!(find_headroom(&files), Some(4000));
        assert_eq!(find_headroom(&files[..1]), None);
    }

    #[test]
    fn shared_memory_counts_as_used() {
        let files = [
            ("proc/self/cgroup", "0::/\n"),
            ("sys/fs/cgroup/memory.max", "8000000000\n"),
            (
                "sys/fs/cgroup/memory.stat",
                "anon 0\nfile 7000000000\nshmem 6000000000\n",
            ),
        ];
        assert_eq!(find_headroom(&files), Some(2_000_000_000));
    }

    #[test]
    fn version_1_container_has_its_cgroup_at_the_mount_point() {
        let statistics = "rss 1\nshmem 2\ntotal_rss 500\ntotal_shmem 100\n";
        let files = [
            (
                "proc/self/cgroup",
                "5:cpu,cpuacct:/docker/1\n4:memory:/docker/1\n0::/\n",
            ),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n"),
            ("sys/fs/cgroup/memory/memory.stat", statistics),
        ];
        assert_eq!(find_headroom(&files), Some(6400));
    }

    #[test]
    fn soft_resource_limits_are_reduced_by_current_mappings() {
        let read_headroom = |limits| {
            let status = "VmSize:\t      20 kB\nVmData:\t       5 kB\n";
            let root = create_root(&[("proc/self/limits", limits), ("proc/self/status", status)]);
            read_rlimit_headroom(root.path())
        };
        let unlimited = "Max data size  unlimited  unlimited  bytes\n\
                         Max address space  unlimited  unlimited  bytes\n";
        assert_eq!(read_headroom(unlimited), None);
        assert_eq!(
            read_headroom("Max address space  102400  unlimited  bytes\n"),
            Some(81_920)
        );
        assert_eq!(
            read_headroom("Max data size  10240  20480  bytes\n"),
            Some(5120)
        );
    }

    #[test]
    fn slurm_memory_is_per_node_or_per_cpu() {
        let read_memory = |variables: &[(&str, u64)]| {
            read_slurm_memory(&|name| Some(variables.iter().find(|(key, _)| *key == name)?.1))
        };
        assert_eq!(
            read_memory(&[("SLURM_MEM_PER_NODE", 300)]),
            Some(300 * MEBIBYTE)
        );
        let per_cpu = [("SLURM_MEM_PER_CPU", 100), ("SLURM_CPUS_ON_NODE", 4)];
        assert_eq!(read_memory(&per_cpu), Some(400 * MEBIBYTE));
        assert_eq!(read_memory(&[("SLURM_CPUS_PER_TASK", 4)]), None);
    }
}
