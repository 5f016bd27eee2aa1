//! `estimate`.

use crate::support::{count_positions, parse_column, run_cli};

/// Returns the lower bound, the estimate and the upper bound in the CSV `table`.
fn parse_interval(table: &str) -> [u128; 3] {
    ["low", "estimate", "high"].map(|name| parse_column(table, name)[0])
}

#[test]
fn seed_gives_the_same_interval_with_any_resources() {
    let run_estimate = |options: &str| {
        let command =
            format!("estimate --moves U,R,F --depth 11 --samples 200 --format csv {options}");
        run_cli(&command).expect_success()
    };
    let table = run_estimate("--seed 5");
    assert!(table.starts_with("depth,estimate,low,high\n11,"));
    let other_resources = "--threads 3 --memory 60MB --simd portable --table-depth 6";
    assert_eq!(table, run_estimate(&format!("--seed 5 {other_resources}")));
    assert_ne!(table, run_estimate("--seed 6"));

    let [low, estimate, high] = parse_interval(&table);
    let expected = count_positions("--moves U,R,F --depth 11")[11];
    assert!(low < estimate && estimate < high && high - low < expected / 2);
    assert!(estimate.abs_diff(expected) < high - low);
}

#[test]
fn sample_of_every_coset_is_exact() {
    for (space, depth) in [
        ("", 4),
        ("2x2x2", 3),
        ("--metric listed --moves U,R2=3", 14),
        ("--moves U2,R2", 6),
    ] {
        let command = format!("estimate {space} --depth {depth} --samples 1000000 --format csv");
        let table = run_cli(&command).expect_success();
        let expected = count_positions(&format!("{space} --depth {depth}"))[depth];
        assert_eq!(parse_interval(&table), [expected; 3], "{space}");
    }
    let beyond_diameter = run_cli("estimate --moves U2,R2 --depth 4000000000 --format csv");
    assert_eq!(beyond_diameter.expect_column("high"), [0]);
}

#[test]
fn reported_plan_and_memory_are_those_of_count() {
    // The cosets of a shard of the first count do not fit its memory.
    for arguments in [
        "--depth 10 --memory 40MB --threads 2",
        "--moves U,R,F --depth 12 --threads 2",
    ] {
        let estimate =
            run_cli(&format!("estimate {arguments} --samples 4 --format json")).expect_json();
        let info = run_cli(&format!("info {arguments} --format json")).expect_json();
        for key in ["engine", "table_depth", "estimated_memory"] {
            assert_eq!(
                estimate["run"][key], info["plan"][key],
                "{key} of {arguments}"
            );
        }
        let core_seconds = 3600.0 * estimate["core_hours"].as_f64().unwrap();
        let seconds = estimate["run"]["estimated_seconds"].as_f64().unwrap();
        assert!(
            (core_seconds / seconds - 2.0).abs() < 0.05,
            "{core_seconds} and {seconds}"
        );
        assert!(estimate["nanoseconds_per_key"].as_f64().unwrap() > 0.1);
    }
}

#[test]
fn sample_that_is_too_slow_or_too_small_is_rejected() {
    let message =
        run_cli("estimate --metric ftm --depth 18 --samples 1000000").expect_input_error();
    assert!(
        message.contains("counting 1000000 of these cosets would take"),
        "{message}"
    );
    assert!(message.contains("fewer --samples"), "{message}");
    let message = run_cli("estimate --depth 9 --samples 1").expect_input_error();
    assert!(
        message.contains("invalid value '1' for '--samples"),
        "{message}"
    );
}
