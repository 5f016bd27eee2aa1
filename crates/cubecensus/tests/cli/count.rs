//! `count`: its rows, formats, errors and signals.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use cubecensus::Backend;
use cubecensus::published::Table;

use crate::support::{count_positions, parse_column, run_cli};

/// Returns the CSV header and the rows up to `depth` of the published table `table_name`.
fn read_published_lines(table_name: &str, depth: usize) -> Vec<&'static str> {
    let text = cubecensus_data::get_published_file(&format!("{table_name}.csv")).unwrap();
    text.lines().take(depth + 2).collect()
}

#[test]
fn both_metrics_give_the_published_rows_and_classes() {
    for (metric, table_name, depth) in [("qtm", "3x3x3-qtm", 8), ("ftm", "3x3x3-htm", 6)] {
        let arguments = format!("count --metric {metric} --depth {depth} --classes --format csv");
        let csv = run_cli(&arguments).expect_success();
        assert_eq!(csv.lines().count(), depth + 2);
        for (actual, expected) in csv.lines().zip(read_published_lines(table_name, depth)) {
            let prefix = format!("{expected},");
            assert!(actual.starts_with(&prefix), "{actual} against {expected}");
        }
        assert_eq!(csv.matches(",agrees").count(), depth + 1);
    }
}

#[test]
fn resources_and_engines_never_change_a_count() {
    let backend_options =
        Backend::available().map(|backend| format!("--engine cosets --simd {backend}"));
    let other_options = [
        "--threads 1",
        "--threads 3",
        "--memory 128MB",
        "--engine levels",
        "--engine cosets --table-depth 3",
    ];
    let expected = count_positions("--depth 5 --engine reference");
    for options in backend_options.chain(other_options.map(String::from)) {
        let actual = count_positions(&format!("--depth 5 {options}"));
        assert_eq!(actual, expected, "{options}");
    }
}

#[test]
fn json_has_the_space_the_rows_and_the_run() {
    let arguments = "count --metric htm --depth 3 --classes --threads 1 --engine levels";
    let json = run_cli(&format!("{arguments} --format json")).expect_json();
    let keys = itertools::join(json.as_object().unwrap().keys(), " ");
    let expected_keys = "format_version program puzzle metric moves size symmetries group \
                         inversion published rows counted complete run";
    assert_eq!(keys, expected_keys);
    assert_eq!(json["puzzle"], "3x3x3");
    assert_eq!(json["metric"], "ftm");
    assert_eq!(json["moves"].as_array().unwrap().len(), 18);
    assert_eq!(json["size"], "43252003274489856000");
    assert_eq!(json["symmetries"], 48);
    assert_eq!(json["inversion"], true);
    assert_eq!(
        json["published"],
        "3x3x3-htm: OEIS A080601 and A080638; forum.cubeman.org node 191"
    );
    assert_eq!(json["rows"][3]["positions"], "3240");
    assert_eq!(json["rows"][3]["published"], "agrees");
    assert_eq!(json["counted"], "3502");
    assert_eq!(json["complete"], false);
    assert_eq!(json["run"]["engine"], "levels");
    assert_eq!(json["run"]["threads"], 1);
}

#[test]
fn bfile_has_one_column() {
    let positions = run_cli("count --depth 2 --format bfile").expect_success();
    assert_eq!(positions, "0 1\n1 12\n2 114\n");
    let classes = run_cli("count --depth 2 --classes --format bfile --column classes_sym");
    assert_eq!(classes.expect_success(), "0 1\n1 1\n2 5\n");
}

#[test]
fn markdown_has_a_table() {
    let markdown = run_cli("count --depth 3 --format markdown").expect_success();
    let row = "\n| 3 | 1,068 | 1,068 | 0 | agrees |";
    assert!(markdown.contains(row), "{markdown}");
}

#[test]
fn only_the_whole_cube_has_hoey_columns() {
    let read_header = |options| {
        let csv = run_cli(&format!("count {options} --depth 1 --format csv")).expect_success();
        csv.lines().next().unwrap().to_owned()
    };
    let with_hoey = "depth,positions,hoey,shortfall,published";
    assert_eq!(read_header("--moves B,F,L,R,D,U"), with_hoey);
    assert_eq!(read_header("--moves U,R"), "depth,positions,published");
    assert_eq!(read_header("--metric stm"), "depth,positions,published");
}

#[test]
fn the_heading_describes_a_source_that_is_a_repository_file() {
    let text = run_cli("count skewb-diamond --metric ftm --depth 1").expect_success();
    assert!(text.contains("\nCredit:     Rokicki (2020)\n"), "{text}");
    assert!(
        text.contains("\nSource:     the logs of twsearch"),
        "{text}"
    );
    assert!(!text.contains(".log"), "{text}");
}

#[test]
fn the_published_table_is_found_for_any_notation_of_its_space() {
    let find_table = |options| {
        let json = run_cli(&format!("count {options} --depth 2 --format json")).expect_json();
        json["published"].to_string()
    };
    assert!(find_table("--moves B,F,L,R,D,U").contains("3x3x3-qtm"));
    assert!(find_table("--moves R,U --metric ftm").contains("u-r-htm"));
    // These have the size and the first rows of a published table, but other generators.
    assert_eq!(find_table("--metric qstm"), "null");
    assert_eq!(find_table("--moves \"U,D,R,L,F,B U\""), "null");
}

#[test]
fn invalid_requests_are_rejected_with_their_cause() {
    for (options, cause) in [
        ("--depth 26", "--depth"),
        ("--depth all", "--depth"),
        ("--depth twelve", "whole number"),
        ("--depth -1", "whole number"),
        ("skewbb", "skewb,"),
        (
            "--metric listed --depth 1 --classes --format bfile --column classes_sym_inv",
            "`classes_sym_inv` is empty",
        ),
        ("--threads 0", "--threads"),
        ("--memory 512", "unit"),
        ("--depth 12 --memory 1kB", "--memory"),
        ("--metric quarter", "qtm"),
        ("--moves U,Q", "U,Q"),
        ("missing.tws", "missing.tws"),
        ("--depth 2 --column positions", "--format bfile"),
        (
            "--depth 2 --format bfile --column classes_sym",
            "it has positions",
        ),
        ("--depth 2 --plot counts.png", "must end in .svg"),
        ("--depth 2 --plot missing/p.svg", "missing does not exist"),
    ] {
        let message = run_cli(&format!("count {options}")).expect_input_error();
        assert!(message.contains(cause), "{options}: {message}");
    }
}

#[test]
fn antipodes_are_at_the_last_depth() {
    let json = run_cli("count --moves R2,U2 --antipodes 5 --format json").expect_json();
    let sequence = json["antipodes"][0]["sequence"].as_str().unwrap();
    let expected = ["R2 U2 R2 U2 R2 U2", "U2 R2 U2 R2 U2 R2"];
    assert!(expected.contains(&sequence), "{sequence}");
    assert_eq!(json["antipodes"].as_array().unwrap().len(), 1);

    let json = run_cli("count 2x2x2 --metric ftm --antipodes 3 --format json").expect_json();
    assert_eq!(json["antipodes"].as_array().unwrap().len(), 3);
    let sequence = json["antipodes"][2]["sequence"].as_str().unwrap();
    assert_eq!(sequence.split(' ').count(), 11);
}

#[test]
fn antipodes_skip_an_empty_last_row() {
    let json = run_cli("count --moves U=2,R=2 --depth 5 --antipodes 3 --format json").expect_json();
    assert_eq!(json["rows"][5]["positions"], "0");
    assert_eq!(json["antipodes"][2]["depth"], 4);
}

#[cfg(target_os = "linux")]
#[test]
fn sigint_keeps_the_finished_rows_and_exits_3() {
    let arguments = "count --depth 13 --threads 1 --table-depth 8 --no-checkpoint --format csv";
    // Tests in a background job inherit an ignored SIGINT, which the count would go on ignoring.
    let mut child = Command::new("env")
        .args(["--default-signal=INT", env!("CARGO_BIN_EXE_cubecensus")])
        .args(arguments.split(' '))
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut stdout = BufReader::new(child.stdout.take().unwrap());
    let mut csv = String::new();
    while csv.lines().count() < 6 {
        let byte_count = stdout.read_line(&mut csv).unwrap();
        assert_ne!(byte_count, 0, "the count ended early");
    }
    let kill_script = format!("kill -INT {}", child.id());
    let kill_status = Command::new("sh").args(["-c", &kill_script]).status();
    assert!(kill_status.unwrap().success());
    stdout.read_to_string(&mut csv).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(3));

    let counted = parse_column(&csv, "positions");
    assert!(counted.len() < 14);
    let published_rows = Table::find_by_name("3x3x3-qtm").unwrap().rows();
    for (&positions, published_row) in counted.iter().zip(published_rows) {
        assert_eq!(positions, published_row.positions);
    }
}
