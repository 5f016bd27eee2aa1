//! `walk`.

use crate::support::run_cli;

#[test]
fn small_space_has_exact_distances() {
    let table =
        run_cli("walk 2x2x2 --moves U,R --metric ftm --steps 10 --format csv").expect_success();
    assert!(table.starts_with("step,total_variation\n0,"), "{table}");
    assert!(table.contains("\n10,0.86995"), "{table}");
}

#[test]
fn large_space_has_labelled_lower_bounds() {
    let table = run_cli("walk --steps 30 --format csv").expect_success();
    let expected_row = "30,0.500000000,0.500000000,0.000000000,lower bound\n";
    assert!(table.ends_with(expected_row), "{table}");
}

#[test]
fn laziness_of_1_is_rejected() {
    let message = run_cli("walk --lazy=1").expect_input_error();
    assert!(message.contains("less than 1, not 1"), "{message}");
    assert!(message.contains("--lazy"), "{message}");
}
