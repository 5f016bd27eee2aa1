//! `bench`: throughput and scaling on this machine.

mod command;
mod deep_cosets;
mod results;
mod table;
mod timing;
mod workloads;

pub use self::command::{Args, run};
