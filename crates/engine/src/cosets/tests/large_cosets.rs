//! Radix partitioning, cosets that threads share, and multiple passes. Each test asserts that it
//! reaches them, by lowered thresholds or by a small memory limit.

use std::cell::RefCell;
use std::sync::Mutex;

use cubecensus_puzzle::{Metric, Puzzle, Space};
use cubecensus_simd::Backend;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;

use super::support::{
    CountParameters, add_sums, count_depth, count_reference_rows, list_coordinates, select_depth,
};
use crate::cosets::counter::CosetCounter;
use crate::cosets::task::{CosetTask, PassCounts};
use crate::cosets::worker_limits::CosetTuning;
use crate::error::{Error, StopReason};
use crate::observer::NullObserver;
use crate::planner::coordinates::bound_state_count;
use crate::test_support::random_spaces::{
    RandomSpace, create_config, create_options, random_spaces,
};
use crate::test_support::run_on_threads;

/// The sym-coordinate table ignores costs, so it can be far larger than the count.
const MAX_RANDOM_COSETS: f64 = 1e5;

fn random_tunings() -> impl Strategy<Value = CosetTuning> {
    (
        select(&[8, 100, 1000][..]),
        select(&[200, 600, 1 << 20][..]),
        select(&[0, 50, usize::MAX][..]),
    )
        .prop_map(
            |(max_cached_keys, max_buffer_keys, max_serial_entries)| CosetTuning {
                max_cached_keys,
                max_buffer_keys,
                max_serial_entries,
                ..CosetTuning::default()
            },
        )
}

#[test]
fn random_spaces_agree_at_low_thresholds() {
    let backends = select(Backend::available().collect::<Vec<_>>());
    let strategy = (
        random_spaces(),
        random_tunings(),
        backends,
        1..4usize,
        0..3u32,
        any::<Index>(),
        any::<bool>(),
    );
    let all_pass_counts = RefCell::new(Vec::new());
    let result = TestRunner::new(create_config(3, 2)).run(&strategy, |case| {
        let (
            RandomSpace { space, .. },
            tuning,
            backend,
            thread_count,
            suffix_length,
            index,
            is_coarsest,
        ) = case;
        let depth = select_depth(&space);
        // Classes cost the reference search an image under every symmetry.
        let counts_classes = space.symmetries().len() <= 16;
        let mut parameters = CountParameters {
            counts_classes,
            backend,
            thread_count,
            tuning,
            ..CountParameters::new(&space, depth, depth.saturating_sub(suffix_length))
        };
        // The coarsest coordinate has the largest cosets.
        let mut coordinates = list_coordinates(&space, counts_classes);
        coordinates.retain(|coordinate| bound_state_count(&space, coordinate) <= MAX_RANDOM_COSETS);
        if !is_coarsest && !coordinates.is_empty() {
            parameters.coordinate = index.get(&coordinates).clone();
        }
        let mut pass_counts = PassCounts::default();
        prop_assert_eq!(
            parameters.count_rows(&space, &mut pass_counts),
            count_reference_rows(&space, depth, counts_classes)
        );
        all_pass_counts.borrow_mut().push(pass_counts);
        Ok(())
    });
    result.unwrap();

    let all_pass_counts = all_pass_counts.into_inner();
    let assert_reached = |description: &str, is_reached: fn(&PassCounts) -> bool| {
        let case_count = all_pass_counts
            .iter()
            .filter(|counts| is_reached(counts))
            .count();
        println!(
            "{case_count} of {} cases reach {description}",
            all_pass_counts.len()
        );
        assert!(
            case_count >= all_pass_counts.len() / 20,
            "too few cases reach {description}"
        );
    };
    assert_reached("serial partitioning", |counts| {
        counts.partitioned > counts.parallel
    });
    assert_reached("parallel cosets", |counts| counts.parallel > 0);
    assert_reached("serial passes", |counts| {
        counts.partial > 0 && counts.parallel == 0
    });
    assert_reached("parallel passes", |counts| {
        counts.partial > 0 && counts.parallel > 0
    });
}

#[test]
fn cosets_larger_than_the_cache_or_the_memory_agree() {
    let space = Space::cube(Metric::Qtm);
    // With the coarsest coordinate, all positions are in one coset.
    let expected = [1, 12, 114, 1068, 10_011, 93_840, 878_880, 8_221_632];
    for (memory_limit_bytes, thread_count) in
        [(400 << 20, 1), (400 << 20, 5), (3 << 20, 1), (3 << 20, 2)]
    {
        let parameters = CountParameters {
            counts_classes: false,
            memory_limit_bytes,
            thread_count,
            ..CountParameters::new(&space, 7, 3)
        };
        let context = format!("{memory_limit_bytes} bytes, {thread_count} threads");
        let mut pass_counts = PassCounts::default();
        let rows = parameters.count_rows(&space, &mut pass_counts);
        let actual: Vec<_> = rows.iter().map(|row| row.positions).collect();
        assert_eq!(actual, expected, "{context}");
        assert!(pass_counts.partitioned > 0, "{context}");
        assert_eq!(pass_counts.parallel > 0, thread_count > 1, "{context}");
        assert_eq!(
            pass_counts.partial > 0,
            memory_limit_bytes < 400 << 20,
            "{context}"
        );
    }
}

#[test]
fn threads_without_memory_stay_idle() {
    let space = Space::cube(Metric::Qtm);
    let parameters = CountParameters {
        counts_classes: false,
        memory_limit_bytes: 3 << 20,
        thread_count: 16,
        ..CountParameters::new(&space, 6, 3)
    };
    run_on_threads(parameters.thread_count, || {
        let engine = parameters.create_engine(&space);
        let worker_count =
            engine.select_worker_count(6, engine.free_bytes(), parameters.thread_count);
        assert!((2..8).contains(&worker_count), "{worker_count} workers");
        assert_eq!(add_sums(&count_depth(&engine, 6)).position_count, 878_880);
    });
}

#[test]
fn partitions_of_long_keys_that_exceed_the_limit_are_an_error() {
    let options = create_options(Metric::Qtm, "", "");
    let space = Puzzle::cube(17).unwrap().space(&options).unwrap();
    let parameters = CountParameters {
        counts_classes: false,
        ..CountParameters::new(&space, 3, 0)
    };
    run_on_threads(1, || {
        let engine = parameters.create_engine(&space);
        let count_within = |memory_bytes| {
            let limits = engine.compute_worker_limits(3, memory_bytes, 1);
            let mut counter = CosetCounter::new(&engine, &NullObserver, limits).unwrap();
            counter.count_class(3, 0, |_| usize::MAX)
        };
        assert!(count_within(256 << 20).is_ok());
        let error = count_within(0).err().unwrap();
        assert!(matches!(error, Error::Aborted(StopReason::MemoryLimit)));
    });
}

#[test]
fn a_coset_resumes_after_each_of_its_passes() {
    let space = Space::cube(Metric::Qtm);
    let depth = 6;
    let mut parameters = CountParameters::new(&space, depth, 3);
    parameters.tuning.max_buffer_keys = 5000;
    let passes = run_on_threads(2, || count_depth(&parameters.create_engine(&space), depth));
    assert!(passes.len() > 2);
    assert_eq!(add_sums(&passes).position_count, 878_880);
    for (pass_index, pass) in passes[..passes.len() - 1].iter().enumerate() {
        let task = CosetTask::Count(Some((pass.classes.start, pass.remaining_hashes.unwrap())));
        let results = Mutex::new(Vec::new());
        // The resuming process has other resources, and so other passes.
        parameters.tuning.max_buffer_keys = 4000 << pass_index;
        run_on_threads(1 + pass_index % 3, || {
            let report = |result| results.lock().unwrap().push(result);
            parameters
                .create_engine(&space)
                .count_classes(depth, [], task, &NullObserver, &report)
                .unwrap();
        });
        assert_eq!(
            add_sums(&results.into_inner().unwrap()),
            add_sums(&passes[pass_index + 1..])
        );
    }
}
