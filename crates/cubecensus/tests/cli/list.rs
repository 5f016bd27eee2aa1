//! `list`: the positions at one depth.

use itertools::Itertools;

use crate::support::run_cli;

/// Runs `list` with `options`, and returns its CSV header and records.
fn list_positions(options: &str) -> (String, Vec<csv::StringRecord>) {
    let text = run_cli(&format!("list {options} --format csv")).expect_success();
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let header = reader.headers().unwrap().iter().join(",");
    (header, reader.records().try_collect().unwrap())
}

/// Returns the facelets that `position` prints for `sequence`.
fn compute_facelets(sequence: &str) -> serde_json::Value {
    run_cli(&format!("position \"{sequence}\" --format json")).expect_json()["facelets"].take()
}

#[test]
fn every_position_of_the_row_is_listed_once() {
    let (header, records) = list_positions("--depth 3");
    assert_eq!(header, "depth,sequence,facelets");
    assert_eq!(records.len(), 1068);
    assert!(records.iter().map(|record| &record[2]).all_unique());
    for record in &records {
        assert_eq!(&record[0], "3");
        assert_eq!(record[1].split(' ').count(), 3);
    }
    for record in records.iter().step_by(400) {
        assert_eq!(compute_facelets(&record[1]), record[2]);
    }
}

#[test]
fn facelets_start_from_the_goal_of_each_sequence() {
    let (header, records) = list_positions("--moves R2,U2 --goal F --goal \"D L\" --depth 1");
    assert_eq!(header, "depth,sequence,facelets,goal");
    let goals = records.iter().map(|record| &record[3]).sorted();
    assert_eq!(goals.collect_vec(), ["D L", "D L", "F", "F"]);
    for record in &records {
        let sequence = format!("{} {}", &record[3], &record[1]);
        assert_eq!(compute_facelets(&sequence), record[2]);
    }
}

#[test]
fn depth_max_lists_the_antipodes_up_to_the_limit() {
    let (header, records) = list_positions("pancakes-5 --depth max");
    assert_eq!(header, "depth,sequence");
    assert_eq!(records.len(), 20);
    assert!(records.iter().all(|record| &record[0] == "5"));

    let json = run_cli("list pancakes-5 --depth max --limit 3 --format json").expect_json();
    assert_eq!(json["positions"].as_array().unwrap().len(), 3);
    assert_eq!(json["listed"], "3");
    assert_eq!(json["total"], "20");
}

#[test]
fn an_empty_row_lists_no_positions() {
    for options in ["--moves U=2,R=2 --depth 3", "--moves R2,U2 --depth 7"] {
        assert_eq!(list_positions(options).1.len(), 0, "{options}");
    }
}

#[test]
fn count_names_the_command_that_saves_antipodes_as_csv() {
    let output = run_cli("count --moves R2,U2 --antipodes 9 --format csv");
    let command = "`cubecensus list --depth 6 --limit 1 --format csv`";
    assert!(output.stderr.contains(command), "{}", output.stderr);
    assert_eq!(
        list_positions("--moves R2,U2 --depth 6 --limit 1").1.len(),
        1
    );
}

#[test]
fn classes_are_listed_with_sizes_that_sum_to_the_row() {
    let (header, records) = list_positions("--depth 4 --classes");
    assert_eq!(header, "depth,sequence,facelets,class_size");
    assert_eq!(records.len(), 219);
    let sizes = records
        .iter()
        .map(|record| record[3].parse::<u32>().unwrap());
    assert_eq!(sizes.sum::<u32>(), 10_011);
}

#[test]
fn a_subset_is_listed_with_sequences_that_leave_it() {
    let (_, records) = list_positions("--metric ftm --solved f2l --depth 6");
    assert_eq!(records.len(), 16);
    for record in &records {
        assert_eq!(&record[2][27..36], "DDDDDDDDD");
        assert!(record[1].contains(['R', 'L', 'F', 'B']), "{record:?}");
    }
}

#[test]
fn the_goal_of_a_large_goal_set_is_a_sequence() {
    let (header, records) =
        list_positions("--moves U2,R2,F2 --goal-pieces UF,UR --depth max --limit 3");
    assert_eq!(header, "depth,sequence,facelets,goal");
    assert_eq!(records.len(), 3);
    for record in &records {
        let sequence = format!("{} {}", record[3].replace("solved", ""), &record[1]);
        assert_eq!(compute_facelets(&sequence), record[2]);
    }
}

#[test]
fn a_seed_determines_the_sample_whatever_the_method() {
    let spaces = [
        ("--metric ftm --depth 6", "--simd portable"),
        ("--moves U2,R2,F2 --depth max", "--engine bfs"),
        ("--metric ftm --solved f2l --depth 8", "--memory 100MB"),
    ];
    for (space, method) in spaces {
        let draw_sample =
            |options: &str| list_positions(&format!("{space} --sample 12 {options}")).1;
        let expected = draw_sample("--seed 5 --threads 2");
        assert_eq!(expected.len(), 12);
        assert_eq!(
            draw_sample(&format!("--seed 5 --threads 1 {method}")),
            expected
        );
        assert_ne!(draw_sample("--seed 6"), expected);
    }
}

#[test]
fn an_infeasible_row_is_rejected_with_a_hint() {
    let message = run_cli("list --depth 19").expect_input_error();
    assert!(message.contains("--depth"), "{message}");
}
