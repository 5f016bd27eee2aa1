//! Operating system resources: limits, memory maps and worker threads.

pub mod limits;
pub(crate) mod memory_budget;
pub mod mmap;
pub(crate) mod resources;
pub(crate) mod task_rounds;
pub(crate) mod work_queue;
