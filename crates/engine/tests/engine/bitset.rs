//! The bitset engine on spaces too large for the reference search, and with a run directory.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use cubecensus_engine::internal::Executor;
use cubecensus_engine::{
    Backend, Census, CheckpointDefect, CheckpointError, CountDifference, Depth, Ending, Engine,
    Error, NullObserver, Observer, Plan, Progress, Request,
};
use cubecensus_puzzle::{Metric, Space};
use tempfile::tempdir;

use crate::support::{create_cube_space, create_whole_space_request, list_levels, run_count};

/// Cancels a run after a number of checks for cancellation.
struct CancelAfterChecks {
    remaining_checks: AtomicUsize,
}

impl Observer for CancelAfterChecks {
    fn should_stop(&self) -> bool {
        let decrement = |count: usize| count.checked_sub(1);
        self.remaining_checks
            .try_update(Ordering::Relaxed, Ordering::Relaxed, decrement)
            .is_err()
    }
}

/// Cancels a run when it has finished a depth.
struct CancelAfterDepth {
    depth: u32,
    is_cancelled: AtomicBool,
}

impl Observer for CancelAfterDepth {
    fn progress(&self, progress: Progress) {
        self.is_cancelled
            .fetch_or(progress.depth > self.depth, Ordering::Relaxed);
    }

    fn should_stop(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}

/// Runs `request` on `space` until it has saved a checkpoint at `depth`.
fn create_checkpoint(space: &Space, request: &Request, depth: u32) {
    let observer = CancelAfterDepth {
        depth,
        is_cancelled: false.into(),
    };
    let census = Plan::new(space, request)
        .unwrap()
        .run(space, &observer)
        .unwrap();
    assert_eq!(census.rows.len() as u32, depth + 1);
}

/// Returns a request for a whole space with classes and antipodes, in `run_directory` if given.
fn create_request(run_directory: Option<&Path>) -> Request {
    Request {
        classes: true,
        antipodes: 2,
        run_dir: run_directory.map(Path::to_path_buf),
        ..create_whole_space_request(Engine::Bitset)
    }
}

/// Counts `space` with classes and antipodes, without a run directory.
fn count_in_memory(space: &Space) -> Census {
    run_count(space, &create_request(None)).unwrap()
}

#[test]
fn whole_tables_with_classes_equal_those_of_the_levels_engine() {
    for (metric, moves, pieces) in [
        (Metric::Qtm, "", "corners"),
        (Metric::Ftm, "U2,D2,R2,L2,F2,B2", ""),
        (Metric::Ftm, "", "edges:orient,FR=FL=BR=BL"),
        (Metric::Listed, "U,R,F=2", "corners"),
    ] {
        let space = create_cube_space(metric, moves, pieces);
        let count_rows = |engine, backend| {
            let request = Request {
                classes: true,
                backend: Some(backend),
                ..create_whole_space_request(engine)
            };
            run_count(&space, &request).unwrap().rows
        };
        let expected = count_rows(Engine::Levels, Backend::best());
        for backend in Backend::available() {
            assert_eq!(
                count_rows(Engine::Bitset, backend),
                expected,
                "{moves} {pieces} {backend}"
            );
        }
    }
}

#[test]
fn cyclic_group_has_one_position_at_every_depth() {
    let space = create_cube_space(Metric::Listed, "R U2 D' B D'", "");
    let request = Request {
        antipodes: 1,
        ..create_whole_space_request(Engine::Bitset)
    };
    let census = run_count(&space, &request).unwrap();
    assert_eq!(census.rows.len(), 1260);
    assert!(census.rows.iter().all(|row| row.positions == 1));
    assert_eq!(census.antipodes.iter().next().unwrap().word, [0; 1259]);
}

#[test]
fn word_to_any_position_is_shortest() {
    for (metric, moves) in [(Metric::Qtm, "U,R=2,F=3"), (Metric::Listed, "U,R,F=2")] {
        let space = create_cube_space(metric, moves, "UF,UR,UFR");
        let request = Request {
            antipodes: 1,
            ..create_whole_space_request(Engine::Bitset)
        };
        let plan = Plan::new(&space, &request).unwrap();
        let search = Executor::new(&plan, &space)
            .unwrap()
            .run_bitset_search(&NullObserver)
            .unwrap();
        for (level, depth) in list_levels(&space, 40).iter().zip(0..) {
            for position in level.iter().take(20) {
                let word = search.find_shortest_word(position).unwrap();
                assert_eq!(space.word_cost(&word), depth);
                assert_eq!(&space.apply_word(&space.goals()[0], &word), position);
            }
        }
    }
}

#[test]
fn repeatedly_cancelled_run_ends_in_the_same_table() {
    for (metric, moves, pieces) in [
        (Metric::Ftm, "U,R,F", "corners"),
        (Metric::Listed, "U,R=3,F2=2", "DF,DR,UF,UFR"),
    ] {
        let space = create_cube_space(metric, moves, pieces);
        let directory = tempdir().unwrap();
        let expected = count_in_memory(&space);
        let run_attempt = |attempt: usize| {
            let request = Request {
                threads: Some(1 + attempt % 3),
                ..create_request(Some(directory.path()))
            };
            let observer = CancelAfterChecks {
                remaining_checks: (7 * attempt + attempt * attempt).into(),
            };
            Plan::new(&space, &request)
                .unwrap()
                .run(&space, &observer)
                .unwrap()
        };
        let mut row_counts = Vec::new();
        let census = (0..)
            .map(run_attempt)
            .inspect(|census| row_counts.push(census.rows.len()))
            .find(|census| census.ending == Ending::Complete)
            .unwrap();
        assert!(
            row_counts
                .iter()
                .any(|&count| 1 < count && count < expected.rows.len())
        );
        assert_eq!(census.rows, expected.rows);
        assert_eq!(census.antipodes, expected.antipodes);
    }
}

#[test]
fn corrupt_file_is_rejected_unless_it_is_overwritten_anyway() {
    let space = create_cube_space(Metric::Ftm, "", "DF,DR,DB,DL");
    let expected = count_in_memory(&space).rows;
    let corruptions: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes[60] ^= 4,
        Vec::clear,
    ];
    for (name, is_read) in [
        ("bitset-level", true),
        ("bitset-layer-0", true),
        ("bitset-layer-1", false),
        ("bitset-digit-0", true),
        ("bitset-digit-1", true),
    ] {
        for corrupt in corruptions {
            let directory = tempdir().unwrap();
            let request = create_request(Some(directory.path()));
            let path = directory.path().join(name);
            create_checkpoint(&space, &request, 6);
            let mut bytes = fs::read(&path).unwrap();
            corrupt(&mut bytes);
            fs::write(&path, bytes).unwrap();
            let result = run_count(&space, &request).map(|census| census.rows);
            if is_read {
                std::assert_matches!(
                    result,
                    Err(Error::Checkpoint(CheckpointError::InvalidCheckpoint {
                        defect: CheckpointDefect::Corrupt,
                        ..
                    })),
                    "{name}"
                );
            } else {
                assert_eq!(result.unwrap(), expected, "{name}");
            }
        }
    }
}

#[test]
fn checkpoint_of_another_space_is_rejected_and_preserved() {
    let directory = tempdir().unwrap();
    let request = create_request(Some(directory.path()));
    let space = create_cube_space(Metric::Ftm, "", "DF,DR,DB,DL");
    create_checkpoint(&space, &request, 4);
    std::assert_matches!(
        run_count(&create_cube_space(Metric::Qtm, "", "DF,DR,DB,DL"), &request),
        Err(Error::Checkpoint(CheckpointError::CountMismatch {
            difference: CountDifference::Space,
            ..
        }))
    );
    assert_eq!(
        run_count(&space, &request).unwrap().rows,
        count_in_memory(&space).rows
    );
}

#[test]
fn out_of_core_count_needs_less_memory_than_its_bitsets() {
    let space = create_cube_space(
        Metric::Qtm,
        "U,D,R=2,L=2,F,B",
        "corners:orient,edges:orient,FR=FL=BR=BL",
    );
    let directory = tempdir().unwrap();
    let unlimited = Request {
        depth: Depth::To(8),
        antipodes: 2,
        ..create_whole_space_request(Engine::Bitset)
    };
    let expected = run_count(&space, &unlimited).unwrap();
    let limited = Request {
        memory: Some(expected.plan.expected_memory / 2),
        ..unlimited
    };
    std::assert_matches!(
        run_count(&space, &limited),
        Err(Error::Plan(cubecensus_engine::PlanError::Infeasible(cause))) if cause.fits_with_run_directory
    );
    let out_of_core = Request {
        run_dir: Some(directory.path().into()),
        ..limited
    };
    let census = run_count(&space, &out_of_core).unwrap();
    assert_eq!(census.rows, expected.rows);
    assert_eq!(census.antipodes, expected.antipodes);
}
