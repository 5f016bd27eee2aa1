//! `verify`: recounts, time budgets and the list of tables.

use cubecensus::published::Table;

use crate::support::run_cli;

#[test]
fn the_first_rows_of_every_table_agree() {
    // A union of goal sets costs as much for its first rows as for all of them.
    let is_quick = |table: &&Table| {
        let options = table.space_options();
        options.goal_pieces.len() <= 1 && !options.neutral
    };
    let tables: Vec<_> = Table::all().iter().filter(is_quick).collect();
    let names: Vec<_> = tables.iter().map(|table| table.name.as_str()).collect();
    let json = run_cli(&format!(
        "verify {} --depth 3 --format json",
        names.join(" ")
    ))
    .expect_json();
    let results = json["tables"].as_array().unwrap();
    assert_eq!(results.len(), tables.len());
    for (result, table) in results.iter().zip(tables) {
        let expected = match table.row(3) {
            Some(_) => "agrees",
            None => "no published row reached",
        };
        assert_eq!(result["depth"], 3, "{result}");
        assert_eq!(result["result"], expected, "{result}");
    }
}

#[test]
fn named_tables_are_checked_to_their_last_row_with_classes() {
    let names =
        "2x2x2-qtm 2x2x2-htm squares slice-qtm slice-htm antislice-htm corners-permutation-qtm";
    let json = run_cli(&format!("verify {names} --format json")).expect_json();
    let results = json["tables"].as_array().unwrap();
    assert_eq!(results.len(), 7);
    for result in results {
        assert_eq!(result["depth"], result["last_published"], "{result}");
        assert_eq!(result["classes"], true, "{result}");
        assert_eq!(result["result"], "agrees", "{result}");
    }
}

#[test]
fn the_time_budget_limits_the_depth() {
    let json = run_cli("verify 3x3x3-qtm --seconds 0 --format json").expect_json();
    assert!(json["tables"][0]["depth"].as_u64().unwrap() < 10);
}

#[test]
fn a_table_whose_first_row_exceeds_the_memory_does_not_stop_the_others() {
    let arguments = "verify slice-qtm edges-htm --engine reference --memory 24MB --threads 1";
    let json = run_cli(&format!("{arguments} --format json")).expect_json();
    assert_eq!(json["tables"][0]["result"], "agrees");
    assert_eq!(json["tables"][1]["result"], "no published row reached");
}

#[test]
fn an_infeasible_depth_is_rejected_before_any_count() {
    let message = run_cli("verify slice-qtm 3x3x3-qtm --depth all").expect_input_error();
    assert!(message.starts_with("error: 3x3x3-qtm: "), "{message}");
    assert!(message.contains("--depth"), "{message}");
}

#[test]
fn the_list_has_costs_and_sources() {
    let json = run_cli("verify --list 3x3x3-qtm dino --format json").expect_json();
    assert_eq!(json["tables"][0]["estimated_time"], "out of reach");
    assert!(json["tables"][1]["estimated_memory"].is_string());
    let source = "rokicki/twsearch-results, godsnumber/dino-g2.log";
    assert_eq!(json["sources"][1]["source"], source);
}

#[test]
fn an_unknown_name_is_rejected_with_suggestions() {
    let message = run_cli("verify phase2").expect_input_error();
    assert!(message.contains("kociemba-phase2-htm"), "{message}");
}
