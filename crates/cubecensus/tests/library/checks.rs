//! The checks of a census, on correct rows and on corrupted ones.

use cubecensus::checks::{CensusChecker, CheckFailure, FailedChecks};
use cubecensus::engine::{CheckError, Error};
use cubecensus::published::Table;
use cubecensus::{Census, Depth, Metric, Request, Row, Space, SpaceOptions};

/// Formats each failure in `result`.
fn format_failures(result: Result<(), FailedChecks>) -> Vec<String> {
    let failures = result.err().into_iter().flat_map(|failures| failures.0);
    failures.map(|failure| failure.to_string()).collect()
}

/// Checks the cube's published rows to 7q, after `corrupt` has changed them.
fn check_cube_rows(corrupt: fn(&mut [Row])) -> Vec<String> {
    let space = Space::cube(Metric::Qtm);
    let mut rows = Table::find_by_name("3x3x3-qtm").unwrap().rows()[..8].to_vec();
    corrupt(&mut rows);
    let mut checker = CensusChecker::new(&space, Some(7)).unwrap();
    for row in &rows {
        checker.check_row(row);
    }
    format_failures(checker.finish())
}

/// Counts the space of the published table `table_name`.
fn count_table(table_name: &str) -> (Space, Census) {
    let space = Table::find_by_name(table_name)
        .unwrap()
        .build_space()
        .unwrap();
    let census = cubecensus::count(&space, &Request::default()).unwrap();
    (space, census)
}

#[test]
fn a_value_that_differs_from_the_published_table_fails() {
    assert_eq!(check_cube_rows(|_| {}), [""; 0]);
    assert_eq!(
        check_cube_rows(|rows| rows[7].positions -= 1),
        ["at depth 7, positions is 8221631 but 8221632 was published (3x3x3-qtm)"]
    );
    assert_eq!(
        check_cube_rows(|rows| rows[3].classes_sym = Some(24)),
        ["at depth 3, classes_sym is 24 but 25 was published (3x3x3-qtm)"]
    );
}

#[test]
fn a_row_that_contradicts_hoeys_recurrence_fails() {
    let assert_first_failure = |corrupt, expected: &str| {
        let failures = check_cube_rows(corrupt);
        assert!(failures[0].ends_with(expected), "{failures:?}");
    };
    assert_first_failure(|rows| rows[4].positions -= 1, "is 1 but must be 0");
    assert_first_failure(|rows| rows[6].positions += 744, "is 0 but must be 744");
    assert_first_failure(
        |rows| rows[7].positions = 8_239_345,
        "is -1 but must be 0 or more",
    );
}

#[test]
fn hoeys_recurrence_is_checked_without_a_published_table() {
    let options = SpaceOptions {
        moves: Some("U,F".into()),
        ..SpaceOptions::default()
    };
    let space = cubecensus::load("3x3x3").unwrap().space(&options).unwrap();
    let request = Request {
        depth: Depth::To(4),
        ..Request::default()
    };
    let mut census = cubecensus::count(&space, &request).unwrap();
    census.rows[4].positions += 1;

    let checker = CensusChecker::new(&space, Some(4)).unwrap();
    assert!(checker.table().is_none());
    let failures = checker.check_census(&census).unwrap_err();
    assert!(
        matches!(failures.0[..], [CheckFailure::HoeyBound { depth: 4, .. }]),
        "{failures}"
    );
}

#[test]
fn a_complete_census_that_lacks_a_published_row_fails() {
    let (space, mut census) = count_table("u2-d2-f2");
    census.rows.pop();
    let checker = CensusChecker::new(&space, None).unwrap();
    assert_eq!(
        format_failures(checker.check_census(&census)),
        ["at depth 10, positions is 0 but 1 was published (u2-d2-f2)"]
    );
}

#[test]
fn the_table_of_another_space_fails_and_converts_to_an_engine_error() {
    let (space, census) = count_table("u2-d2-f2");
    let checker = CensusChecker::with_table(&space, None, Table::find_by_name("squares")).unwrap();
    let failures = checker.check_census(&census).unwrap_err();
    assert_eq!(
        failures.0[0].to_string(),
        "at depth 1, positions is 3 but 6 was published (squares)"
    );
    let last_failure = failures.0.last();
    assert!(matches!(
        last_failure,
        Some(CheckFailure::PublishedSize { .. })
    ));

    let Error::CheckFailed(CheckError::External(source)) = Error::from(failures.clone()) else {
        panic!("expected an external check failure");
    };
    assert_eq!(source.downcast_ref(), Some(&failures));
}
