//! Saving and restoring levels, after interrupted appends and with corrupt files.

use std::assert_matches;
use std::fs;
use std::path::Path;

use cubecensus_puzzle::{Metric, Space};
use cubecensus_simd::Backend;

use super::support::{
    AMPLE_BYTES, CosetChoice, assert_levels_equal, build_cube_space, build_dial_space,
    create_table, expand_to_depth, run_in_pool, search_naively,
};
use crate::planner::build_manifest;
use crate::run_directory::{LevelLog, LockFallback, RunDirectory};
use crate::system::memory_budget::MemoryBudget;
use crate::{Depth, Engine, Error, NullObserver, Plan, Request};

const LOG_FILE: &str = "levels-table";

/// One process of a count: its space, coset coordinate and last depth, and its run directory.
#[derive(Clone, Copy)]
struct Process<'a> {
    space: &'a Space,
    coset: CosetChoice,
    max_depth: u32,
    path: &'a Path,
}

impl Process<'_> {
    /// Restores the table on `backend`, expands it to `depth`, compares it with the naive search
    /// and saves it. Returns the number of restored levels.
    fn resume(self, backend: Backend, depth: u32) -> Result<u32, Error> {
        let request = Request {
            depth: Depth::To(0),
            engine: Some(Engine::Levels),
            ..Request::default()
        };
        let manifest = build_manifest(&Plan::new(self.space, &request)?, self.space);
        let directory = RunDirectory::open(
            self.path,
            self.space.fingerprint(),
            &manifest,
            LockFallback::Fail,
        )?;
        run_in_pool(2, || {
            let budget = MemoryBudget::new(AMPLE_BYTES);
            let mut table = create_table(self.space, self.coset, self.max_depth, backend, &budget);
            let mut checkpoint = LevelLog::restore(&directory, &mut table, &NullObserver)?;
            let restored_count = table.level_count();
            expand_to_depth(&mut table, depth);
            assert_levels_equal(&table, &search_naively(self.space, depth, usize::MAX));
            checkpoint.save(&table)?;
            Ok(restored_count)
        })
    }
}

#[test]
fn restored_levels_expand_to_the_same_table_on_any_back_end() {
    let cases = [
        (
            build_cube_space(Metric::Qtm, "", ""),
            CosetChoice::FirstOrbit,
            [1, 3, 4],
        ),
        (
            build_cube_space(Metric::Listed, "U=2,R=5", ""),
            CosetChoice::Empty,
            [1, 13, 24],
        ),
        (
            build_dial_space(&[30, 31], Metric::Listed),
            CosetChoice::WholePosition,
            [0, 35, 61],
        ),
    ];
    for (space, coset, depths) in cases {
        let directory = tempfile::tempdir().unwrap();
        let process = Process {
            space: &space,
            coset,
            max_depth: depths[2],
            path: directory.path(),
        };
        let backends: Vec<_> = Backend::available().collect();
        let mut expected_count = 0;
        for (depth, &backend) in depths
            .into_iter()
            .chain([depths[2]])
            .zip(backends.iter().cycle())
        {
            assert_eq!(process.resume(backend, depth).unwrap(), expected_count);
            expected_count = depth + 1;
        }
    }
}

#[test]
fn interrupted_append_is_discarded() {
    let space = build_cube_space(Metric::Qtm, "U,R", "");
    let directory = tempfile::tempdir().unwrap();
    let process = Process {
        space: &space,
        coset: CosetChoice::FirstOrbit,
        max_depth: 6,
        path: directory.path(),
    };
    process.resume(Backend::best(), 3).unwrap();
    let log_path = directory.path().join(LOG_FILE);
    fs::write(
        &log_path,
        [fs::read(&log_path).unwrap(), vec![0xff; 100_000]].concat(),
    )
    .unwrap();
    assert_eq!(process.resume(Backend::best(), 6).unwrap(), 4);
    assert_eq!(process.resume(Backend::best(), 6).unwrap(), 7);
    assert!(fs::metadata(&log_path).unwrap().len() < 100_000);
}

#[test]
fn every_truncation_and_changed_byte_of_the_log_is_detected() {
    let space = build_cube_space(Metric::Qtm, "U,R", "");
    let directory = tempfile::tempdir().unwrap();
    let process = Process {
        space: &space,
        coset: CosetChoice::FirstOrbit,
        max_depth: 2,
        path: directory.path(),
    };
    process.resume(Backend::best(), 2).unwrap();
    let log_path = directory.path().join(LOG_FILE);
    let log = fs::read(&log_path).unwrap();
    for index in 0..log.len() {
        let mut changed = log.clone();
        changed[index] ^= 0x40;
        for corrupt_log in [&changed[..], &log[..index]] {
            fs::write(&log_path, corrupt_log).unwrap();
            let error = process.resume(Backend::best(), 2).unwrap_err();
            assert!(error.to_string().contains("is corrupt"), "{error}");
        }
    }
}

#[test]
fn checkpoint_of_another_coset_coordinate_is_rejected() {
    let space = build_cube_space(Metric::Qtm, "U,R", "");
    let directory = tempfile::tempdir().unwrap();
    let process = Process {
        space: &space,
        coset: CosetChoice::FirstOrbit,
        max_depth: 3,
        path: directory.path(),
    };
    assert_matches!(process.resume(Backend::best(), 2), Ok(0));
    let other_process = Process {
        coset: CosetChoice::FirstOrbitPieces,
        ..process
    };
    let error = other_process.resume(Backend::best(), 3).unwrap_err();
    assert!(
        error.to_string().contains("indexes this space differently"),
        "{error}"
    );
}
