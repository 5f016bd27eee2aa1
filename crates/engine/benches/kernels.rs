//! Criterion benchmarks of each kernel on each back end.
//!
//! Run with `cargo bench --package cubecensus-engine --features benchmarks`.

use std::time::Duration;

use criterion::{Criterion, Throughput};
use cubecensus_engine::{Backend, for_each_kernel_workload};

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(250))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    for backend in Backend::available() {
        let mut group = criterion.benchmark_group(backend.to_string());
        for_each_kernel_workload(backend, &mut |name, element_count, run_once| {
            group.throughput(Throughput::Elements(element_count as u64));
            group.bench_function(name, |bencher| bencher.iter(&mut *run_once));
        })
        .expect("the table fits in memory");
    }
    criterion.final_summary();
}
