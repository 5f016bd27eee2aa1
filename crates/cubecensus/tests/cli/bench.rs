//! `bench`.

use std::fs;

use cubecensus::Backend;
use itertools::{Itertools, iproduct};

use crate::support::{run_cli, run_cli_in, run_cli_with_files};

#[test]
fn every_engine_is_timed_on_every_back_end_with_doubling_threads() {
    let table =
        run_cli("bench --size small --threads 3 --repetitions 1 --format csv").expect_success();
    assert!(
        table.starts_with("workload,simd,threads,seconds,positions_per_second,keys_per_second,")
    );
    let workloads = ["cosets-7q-v1", "levels-7q-v1", "bitset-corners-11f-v1"];
    for (workload, backend) in iproduct!(workloads, Backend::available().collect_vec()) {
        let prefix = format!("{workload},{backend},");
        let thread_counts = table
            .lines()
            .filter_map(|line| line.strip_prefix(&prefix)?.split(',').next());
        assert_eq!(thread_counts.collect_vec(), ["1", "2", "3"]);
    }
    assert!(table.contains("\nreference-4q-v1,portable,1,"));
}

#[test]
fn a_saved_result_is_compared_with_a_new_one() {
    let directory = tempfile::tempdir().unwrap();
    let line = format!(
        "bench --size small --threads 1 --repetitions 2 --simd {} --format json",
        Backend::best()
    );
    let mut saved = run_cli(&line).expect_json();
    assert_eq!(saved["version"], env!("CARGO_PKG_VERSION"));
    for key in ["system", "compiler", "date"] {
        assert!(saved[key].as_str().unwrap().len() >= 5, "{key}");
    }
    assert!(saved["memory"].as_u64().unwrap() > 1 << 28);
    assert_eq!(saved["rows"][0]["repetitions"], 2);
    let get_rate = |row_index: usize| {
        saved["rows"][row_index]["keys_per_second"]
            .as_f64()
            .unwrap()
    };
    let expected_score = (get_rate(0) * get_rate(1) * get_rate(2)).cbrt() / 1e6;
    assert!(
        (saved["score"].as_f64().unwrap() - expected_score).abs() < 0.06 + expected_score / 500.0
    );
    saved["rows"][0]["simd"] = "another".into();
    saved["rows"][0]["positions_per_second"] = 1000.into();
    fs::write(
        directory.path().join("other.json"),
        format!("\u{feff}{saved}"),
    )
    .unwrap();

    let compare_line = format!("{line} --compare other.json --plot scaling.svg");
    let compared = run_cli_in(directory.path(), &compare_line).expect_json();
    let get_number = |key: &str| compared["rows"][0][key].as_f64().unwrap();
    assert!((compared["other_score"].as_f64().unwrap() / expected_score - 1.0).abs() < 0.1);
    assert_eq!(compared["other_processor"], saved["processor"]);
    assert_eq!(compared["rows"][0]["other_simd"], "another");
    assert!((get_number("ratio") * 1000.0 / get_number("positions_per_second") - 1.0).abs() < 0.01);
    assert!(
        fs::read_to_string(directory.path().join("scaling.svg"))
            .unwrap()
            .contains("(other)")
    );

    let message = run_cli_in(directory.path(), "bench --compare other.json").expect_input_error();
    assert!(message.contains("the same --size"), "{message}");
}

#[test]
fn an_invalid_result_file_is_rejected_before_any_work() {
    let files = [("a.csv", "workload,simd\n")];
    for (name, expected) in [
        ("absent.json", "cannot read absent.json"),
        ("a.csv", "line 1"),
    ] {
        let message =
            run_cli_with_files(&files, &format!("bench --compare {name}")).expect_input_error();
        assert!(message.contains(expected), "{message}");
    }
}
