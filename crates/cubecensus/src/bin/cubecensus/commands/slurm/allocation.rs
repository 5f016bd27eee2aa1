//! The CPUs and memory that each task requests from Slurm, and the limits that it then counts with.

use bytesize::ByteSize;
use cubecensus::{Request, Space};
use cubecensus_engine::{Error, ShardPlan};

use super::job_options::JobArgs;
use crate::error::{CliError, CliResult};
use crate::units;

const MEBIBYTE: u64 = 1 << 20;
/// The threads and memory assumed of a whole node, whose real size is unknown until a task starts.
const ASSUMED_NODE_THREAD_COUNT: usize = 64;
const ASSUMED_NODE_BYTES: u64 = 256_000_000_000;
/// A count uses this many eighths of its allocation. The rest is for the shell and the kernel.
const USABLE_EIGHTHS: u64 = 7;
/// A request derived from a plan exceeds the estimate by a quarter, and then by this.
const MEMORY_MARGIN_BYTES: u64 = 64 * MEBIBYTE;

/// The resources of a task that counts.
pub(super) struct Allocation {
    pub(super) cpus: CpuRequest,
    pub(super) memory: MemoryRequest,
    /// The count's thread count, unless it depends on the node.
    pub(super) thread_count: Option<usize>,
    /// The count's memory limit, unless it depends on the node.
    pub(super) memory_limit_bytes: Option<u64>,
    /// The first shard's plan under those limits.
    pub(super) shard_plan: ShardPlan,
}

/// The CPUs that a task requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CpuRequest {
    /// `--cpus-per-task`.
    Count(usize),
    /// `--exclusive`.
    WholeNode,
}

/// The memory that a task requests. Slurm allows only one of these options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum MemoryRequest {
    /// `--mem`, in bytes.
    PerNode(u64),
    /// `--mem-per-cpu`, in bytes.
    PerCpu(u64),
    /// `--mem=0`, or an option whose total is unknown until a task starts.
    NodeDependent,
}

impl Allocation {
    /// Sizes the tasks for `request`, the first shard of a count of `space`, under the options in
    /// `job`.
    ///
    /// Planning rejects here, before submission, a count that would fail in every task.
    pub(super) fn new(space: &Space, request: &Request, job: &JobArgs) -> CliResult<Self> {
        let cpu_count = parse_cpu_option(job)?.or(request.threads);
        let thread_count = cpu_count.into_iter().chain(request.threads).min();
        let plan_shard = |allocated_bytes| {
            let task_request = Request {
                threads: thread_count.or(Some(ASSUMED_NODE_THREAD_COUNT)),
                memory: Some(compute_usable_bytes(allocated_bytes)),
                // The nodes' processors may differ from this machine's.
                backend: None,
                ..request.clone()
            };
            ShardPlan::new(space, &task_request)
                .map_err(|error| explain_error(error, allocated_bytes))
        };
        let memory = match (parse_memory_option(job)?, request.memory, cpu_count) {
            (Some(memory), _, _) => memory,
            (None, Some(bytes), _) => MemoryRequest::PerNode((bytes / MEBIBYTE).max(1) * MEBIBYTE),
            (None, None, Some(_)) => {
                let expected_bytes = plan_shard(ASSUMED_NODE_BYTES)?.plan.expected_memory;
                MemoryRequest::PerNode(compute_required_bytes(expected_bytes))
            }
            (None, None, None) => MemoryRequest::NodeDependent,
        };
        let allocated_bytes = match memory {
            MemoryRequest::PerNode(bytes) => bytes,
            MemoryRequest::PerCpu(bytes) => {
                bytes.saturating_mul(cpu_count.unwrap_or(ASSUMED_NODE_THREAD_COUNT) as u64)
            }
            MemoryRequest::NodeDependent => ASSUMED_NODE_BYTES,
        };
        let allocated_bytes = allocated_bytes.min(request.memory.unwrap_or(u64::MAX));
        let is_memory_known = match memory {
            MemoryRequest::PerNode(_) => true,
            MemoryRequest::PerCpu(_) => cpu_count.is_some(),
            MemoryRequest::NodeDependent => request.memory.is_some(),
        };
        Ok(Self {
            cpus: cpu_count.map_or(CpuRequest::WholeNode, CpuRequest::Count),
            memory,
            thread_count,
            memory_limit_bytes: is_memory_known.then(|| compute_usable_bytes(allocated_bytes)),
            shard_plan: plan_shard(allocated_bytes)?,
        })
    }

    /// Lists the `sbatch` options that request this allocation, except those that `job` overrides.
    pub(super) fn list_sbatch_options(&self, job: &JobArgs) -> Vec<String> {
        let cpu_option = match self.cpus {
            _ if find_cpu_option(job).is_some() => None,
            CpuRequest::Count(count) => Some(format!("--cpus-per-task={count}")),
            // sbatch rejects these two options together.
            CpuRequest::WholeNode
                if job
                    .find_extra_option("--oversubscribe", "--overs")
                    .is_some() =>
            {
                None
            }
            CpuRequest::WholeNode => Some("--exclusive".into()),
        };
        let memory_option = match self.memory {
            _ if find_memory_option(job).is_some() => None,
            MemoryRequest::PerNode(bytes) => Some(format!("--mem={}M", bytes / MEBIBYTE)),
            MemoryRequest::PerCpu(_) | MemoryRequest::NodeDependent => Some("--mem=0".into()),
        };
        cpu_option.into_iter().chain(memory_option).collect()
    }

    /// Lists the variables that Slurm does not set for this request. A task can only inherit them
    /// from the job that submitted it, whose limits they describe.
    pub(super) fn list_inherited_variables(&self) -> Vec<&'static str> {
        let variables = [
            (
                "SLURM_CPUS_PER_TASK",
                matches!(self.cpus, CpuRequest::Count(_)),
            ),
            (
                "SLURM_MEM_PER_NODE",
                matches!(self.memory, MemoryRequest::PerNode(_)),
            ),
            (
                "SLURM_MEM_PER_CPU",
                matches!(self.memory, MemoryRequest::PerCpu(_)),
            ),
        ];
        let inherited = variables.into_iter().filter(|(_, is_set)| !is_set);
        inherited.map(|(name, _)| name).collect()
    }
}

/// Returns the memory limit of a count in a task that has `allocated_bytes`.
fn compute_usable_bytes(allocated_bytes: u64) -> u64 {
    allocated_bytes / 8 * USABLE_EIGHTHS
}

/// Returns the allocation, in whole mebibytes, for a count that is expected to use
/// `expected_bytes`.
fn compute_required_bytes(expected_bytes: u64) -> u64 {
    let limit_bytes = expected_bytes + expected_bytes / 4 + MEMORY_MARGIN_BYTES;
    (limit_bytes.div_ceil(USABLE_EIGHTHS) * 8)
        .min(ASSUMED_NODE_BYTES)
        .next_multiple_of(MEBIBYTE)
}

/// Converts `error`, adding how a task's memory limit follows from `allocated_bytes` if planning
/// failed.
fn explain_error(error: Error, allocated_bytes: u64) -> CliError {
    let hint = matches!(error, Error::Plan(_)).then(|| {
        let allocation = units::format_bytes(allocated_bytes);
        format!("a task counts with seven eighths of its {allocation}")
    });
    CliError::from(error).with_hint(hint)
}

/// Returns the value of `--cpus-per-task` among the `--sbatch` options of `job`.
fn find_cpu_option(job: &JobArgs) -> Option<&str> {
    job.find_extra_option("--cpus-per-task", "--cpus-per-t")
}

/// Returns the name and value of the memory option among the `--sbatch` options of `job`.
fn find_memory_option(job: &JobArgs) -> Option<(&'static str, &str)> {
    let names = [
        ("--mem", "--mem"),
        ("--mem-per-cpu", "--mem-per-c"),
        ("--mem-per-gpu", "--mem-per-g"),
    ];
    names
        .into_iter()
        .find_map(|(name, shortest_name)| Some((name, job.find_extra_option(name, shortest_name)?)))
}

/// Parses the number of CPUs that the `--sbatch` options of `job` request, if any.
fn parse_cpu_option(job: &JobArgs) -> CliResult<Option<usize>> {
    let parse_count = |value: &str| match value.parse::<u16>() {
        Ok(count @ 1..) => Ok(count.into()),
        _ => Err(CliError::Input(format!(
            "--sbatch=--cpus-per-task={value} must give a positive number, such as 32"
        ))),
    };
    find_cpu_option(job).map(parse_count).transpose()
}

/// Parses the memory that the `--sbatch` options of `job` request, if any.
fn parse_memory_option(job: &JobArgs) -> CliResult<Option<MemoryRequest>> {
    let Some((name, value)) = find_memory_option(job) else {
        return Ok(None);
    };
    let Some(bytes) = parse_slurm_size(value) else {
        return Err(CliError::Input(format!(
            "--sbatch={name}={value} must give a size as Slurm writes it, such as 500M or 4G"
        )));
    };
    Ok(Some(match (name, bytes) {
        ("--mem", 1..) => MemoryRequest::PerNode(bytes),
        ("--mem-per-cpu", 1..) => MemoryRequest::PerCpu(bytes),
        _ => MemoryRequest::NodeDependent,
    }))
}

/// Converts `text` to bytes. Slurm's units K, M, G and T are binary, and the default is M.
fn parse_slurm_size(text: &str) -> Option<u64> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = match text[digits.len()..].to_ascii_uppercase().as_str() {
        "K" | "KB" => ByteSize::kib(1),
        "" | "M" | "MB" => ByteSize::mib(1),
        "G" | "GB" => ByteSize::gib(1),
        "T" | "TB" => ByteSize::tib(1),
        _ => return None,
    };
    digits.parse::<u64>().ok()?.checked_mul(unit.as_u64())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_parsed_as_sbatch_parses_them() {
        let valid = ["100", "100M", "2g", "1TB", "512K", "0"];
        let expected = [100 << 20, 100 << 20, 2 << 30, 1 << 40, 512 << 10, 0];
        assert_eq!(valid.map(parse_slurm_size), expected.map(Some));
        assert_eq!(["", "G", "1.5G", "4X"].map(parse_slurm_size), [None; 4]);
    }
}
