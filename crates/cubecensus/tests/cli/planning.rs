//! Spaces of unusual shapes: wide, deep, slowly growing, or of unknown size.

use itertools::Itertools;

use crate::support::{CommandOutput, parse_column, run_cli_with_files};

/// Returns a `.tws` file whose one move rotates cycles of `lengths`, followed by `extra_lines`.
fn define_cycles(lengths: &[usize], extra_lines: &str) -> String {
    let sets = lengths
        .iter()
        .map(|length| format!("Set P{length} {length} 1\n"));
    let rotations = (lengths.iter())
        .map(|&length| format!("P{length}\n{}\n", (2..=length).chain([1]).join(" ")));
    let sets: String = sets.collect();
    let rotations: String = rotations.collect();
    format!("{sets}Solved\nEnd\n{extra_lines}Move A\n{rotations}End\n")
}

/// Returns a `.tws` file of two dials of `orientation_count`: A twists them by `twists`, and B
/// exchanges them.
fn define_dials(orientation_count: usize, twists: &str) -> String {
    format!(
        "Set DIALS 2 {orientation_count}\nSolved\nEnd\n\
         Move A\nDIALS\n1 2\n{twists}\nEnd\nMove B\nDIALS\n2 1\nEnd\n"
    )
}

/// Runs `command` in CSV on the `.tws` file `definition`.
fn run_on(definition: &str, command: &str) -> CommandOutput {
    run_cli_with_files(
        &[("p.tws", definition)],
        &format!("{command} p.tws --format csv"),
    )
}

/// Returns the rows of the whole space of the `.tws` file `definition`, counted with `options`.
fn count_whole_space(definition: &str, options: &str) -> Vec<u128> {
    run_on(definition, &format!("count --depth all {options}")).expect_column("positions")
}

#[test]
fn long_cycle_is_counted_completely() {
    let expected = [vec![1], vec![2; 2499], vec![1]].concat();
    assert_eq!(count_whole_space(&define_cycles(&[5000], ""), ""), expected);
}

#[test]
fn dihedral_group_is_counted_completely() {
    let expected = [vec![1, 3], vec![4; 1023], vec![2]].concat();
    assert_eq!(
        count_whole_space(&define_dials(2049, "1 2048"), ""),
        expected
    );
}

#[test]
fn first_levels_of_large_dials_are_counted() {
    let rows = run_on(&define_dials(1000, "1 0"), "count --depth 2").expect_column("positions");
    assert_eq!(rows, [1, 3, 6]);
}

#[test]
fn deep_space_without_inverses_is_counted_completely() {
    let definition = define_cycles(&[2, 3, 5, 7, 11, 13], "");
    assert_eq!(
        count_whole_space(&definition, "--metric listed"),
        [1; 30_030]
    );
}

#[test]
fn wide_space_of_unknown_size_is_measured_before_it_is_rejected() {
    // The illegal position is two inverse moves away, and cuts the cycle into a path.
    let definition = define_cycles(&[3, 1000], "Illegal P1000 1 999\n");
    let rows = count_whole_space(&definition, "");
    assert_eq!(rows, [vec![1, 2], vec![1; 996]].concat());
}

#[test]
fn wide_space_is_estimated_exactly() {
    let table = run_on(&define_cycles(&[257], ""), "estimate --depth 100").expect_success();
    assert_eq!(
        ["low", "estimate", "high"].map(|name| parse_column(&table, name)[0]),
        [2; 3]
    );
}

#[test]
fn requested_engine_that_does_not_support_the_space_is_named() {
    let message = run_on(&define_cycles(&[257], ""), "count --engine levels").expect_input_error();
    assert!(
        message.contains("the levels engine supports at most 256"),
        "{message}"
    );
    assert!(message.contains("leave out --engine"), "{message}");
}

#[test]
fn coordinate_table_is_sized_for_inverses_and_unit_costs() {
    let space = "4x4x4 --pieces wings --metric listed --moves Rw,U=2 --depth 16";
    let count = |options| {
        let command = format!("count {space} {options} --format csv");
        run_cli_with_files(&[], &command).expect_column("positions")
    };
    assert_eq!(
        count("--engine levels --memory 40MB --threads 2"),
        count("--engine reference")
    );
}
