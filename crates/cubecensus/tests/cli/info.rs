//! `info`.

use crate::support::run_cli;

#[test]
fn large_cube_has_its_orbits_invariants_and_size() {
    let json = run_cli("info 5x5x5 --centers labelled --depth 3 --format json").expect_json();
    let orbits = json["orbits"].as_array().unwrap();
    let piece_counts: Vec<_> = orbits.iter().map(|orbit| &orbit["pieces"]).collect();
    assert_eq!(piece_counts, [8, 12, 24, 24, 24]);
    assert!(json["laws"].to_string().contains("cross centres"));

    let factorial = |n: u32| (1..=n).product::<num_bigint::BigUint>();
    let size = factorial(8) * 3u32.pow(7) * factorial(12) * 1024u32 * factorial(24).pow(3) / 4u32;
    assert_eq!(json["size"], size.to_string());
}

#[test]
fn plan_is_the_one_that_count_follows() {
    let arguments = "--metric ftm --moves U,R,F --depth 7 --memory 200MB --format json";
    let planned = run_cli(&format!("info {arguments}")).expect_json();
    let counted = run_cli(&format!("count {arguments}")).expect_json();
    assert_eq!(planned["plan"]["memory_limit"], 200_000_000);
    for (key, value) in planned["plan"].as_object().unwrap() {
        assert_eq!(&counted["run"][key], value, "{key}");
    }
}

#[test]
fn infeasible_count_is_explained_without_an_error() {
    let json = run_cli("info --depth 26 --format json").expect_json();
    let reason = json["refused"].as_str().unwrap();
    assert!(reason.starts_with("counting depth 26 would"), "{reason}");
    assert!(reason.contains("is within reach"), "{reason}");
    assert!(json["plan"].is_null());
}
