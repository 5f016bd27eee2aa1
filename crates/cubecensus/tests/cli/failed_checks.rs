//! A wrong row, injected through a stored result, fails in the command and in the library alike.

use std::path::Path;

use cubecensus::engine::{ErrorKind, NullObserver};
use cubecensus::{Depth, Engine, Metric, Plan, Request, Space};

use crate::records::rewrite_record;
use crate::support::run_cli_in;

const EXPECTED_FAILURES: [&str; 2] = [
    "at depth 4, the upper bound from Hoey's recurrence minus the row is 1 but must be 0",
    "at depth 4, positions is 10010 but 10011 was published (3x3x3-qtm)",
];

/// Counts `space` to depth 4 in `run_directory`, and stores a last row that is too small by 1.
/// Returns the request that reads that result.
fn store_wrong_result(space: &Space, run_directory: &Path) -> Request {
    let request = Request {
        depth: Depth::To(4),
        engine: Some(Engine::Cosets),
        run_dir: Some(run_directory.into()),
        ..Request::default()
    };
    let plan = Plan::new(space, &request).unwrap();
    drop(plan.run_keeping_checkpoint(space, &NullObserver).unwrap());
    rewrite_record(&run_directory.join("cubecensus-result"), |result| {
        result["rows"][4]["positions"] = 10_010.into();
    });
    request
}

#[test]
fn the_library_returns_an_error_and_then_counts_again() {
    let directory = tempfile::tempdir().unwrap();
    let space = Space::cube(Metric::Qtm);
    let request = store_wrong_result(&space, directory.path());

    let error = cubecensus::count(&space, &request).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::CheckFailed);
    for failure in EXPECTED_FAILURES {
        assert!(error.to_string().contains(failure), "{error}");
    }
    let census = cubecensus::count(&space, &request).unwrap();
    assert_eq!(census.rows[4].positions, 10_011);
}

#[test]
fn the_command_exits_1_and_then_counts_again() {
    let directory = tempfile::tempdir().unwrap();
    store_wrong_result(&Space::cube(Metric::Qtm), &directory.path().join("run"));

    let arguments = "count --depth 4 --engine cosets --run-dir run --format csv";
    let output = run_cli_in(directory.path(), arguments);
    assert_eq!(output.exit_code, 1, "{}", output.stderr);
    let last_row = "4,10010,10011,1,MISMATCH\n";
    assert!(output.stdout.ends_with(last_row), "{}", output.stdout);
    for failure in EXPECTED_FAILURES {
        assert!(output.stderr.contains(failure), "{}", output.stderr);
    }
    let positions = run_cli_in(directory.path(), arguments).expect_column("positions");
    assert_eq!(positions[4], 10_011);
}
