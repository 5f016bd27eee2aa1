//! Runs the `console` blocks of the README and of docs/, and checks their links and Rust examples.
//!
//! A line `$ cubecensus ...` is followed by its standard output, and by its standard error if it
//! fails. A line `...` there matches any lines. `$ cat FILE` writes the lines after it to FILE.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::support::run_cli_in;

/// Returns the path of `relative_path` in the repository.
fn resolve_path(relative_path: &str) -> PathBuf {
    let package_directory = Path::new(env!("CARGO_MANIFEST_DIR"));
    package_directory.join("../..").join(relative_path)
}

/// Lists the manual's pages.
fn list_pages() -> Vec<PathBuf> {
    let entries = resolve_path("docs").read_dir().unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let other_pages = ["README.md", "data/README.md", "data/results/README.md"];
    paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain(other_pages.map(resolve_path))
        .collect()
}

/// Finds the contents of the code blocks of `language` in `page`, each with a leading newline.
fn find_code_blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let opening_fence = format!("```{language}");
    let remainders = page.split(&opening_fence).skip(1);
    remainders
        .map(|remainder| remainder.split("\n```").next().unwrap())
        .collect()
}

/// Finds each command in `page`, with the lines under it.
fn find_examples(page: &str) -> impl Iterator<Item = (&str, Vec<&str>)> {
    let blocks = find_code_blocks(page, "console").into_iter();
    let examples = blocks.flat_map(|block| block.split("\n$ ").skip(1));
    examples.map(|example| {
        let mut lines = example.lines();
        (lines.next().unwrap(), lines.collect())
    })
}

/// Returns whether `actual_lines` match `pattern`, in which `...` matches any lines.
fn matches_pattern(pattern: &[&str], actual_lines: &[&str]) -> bool {
    match pattern.split_first() {
        None => actual_lines.is_empty(),
        Some((&"...", rest)) => {
            (0..=actual_lines.len()).any(|start| matches_pattern(rest, &actual_lines[start..]))
        }
        Some((line, rest)) => {
            actual_lines.first() == Some(line) && matches_pattern(rest, &actual_lines[1..])
        }
    }
}

#[test]
fn console_examples_print_the_documented_output() {
    let mut example_count = 0;
    let mut mismatches = Vec::new();
    for path in list_pages() {
        let page = fs::read_to_string(&path).unwrap();
        let directory = tempfile::tempdir().unwrap();
        for (command_line, expected_lines) in find_examples(&page) {
            if let Some(file_name) = command_line.strip_prefix("cat ") {
                let contents = expected_lines.join("\n") + "\n";
                fs::write(directory.path().join(file_name), contents).unwrap();
                continue;
            }
            let Some(arguments) = command_line.strip_prefix("cubecensus ") else {
                panic!("cannot run `{command_line}`");
            };
            let output = run_cli_in(directory.path(), arguments);
            let actual = match output.exit_code {
                0 => output.stdout,
                _ => output.stdout + &output.stderr,
            };
            let actual_lines = actual.lines().map(str::trim_end).collect_vec();
            if !matches_pattern(&expected_lines, &actual_lines) {
                mismatches.push(format!("{}\n$ {command_line}\n{actual}", path.display()));
            }
            example_count += 1;
        }
    }
    assert!(example_count > 0);
    let mismatches = mismatches.join("\n");
    assert!(
        mismatches.is_empty(),
        "these examples print:\n\n{mismatches}"
    );
}

/// The manual is outside the package, so its examples are doctests only through the package's README.
#[test]
fn rust_examples_are_doctests_of_the_package() {
    let readme = fs::read_to_string(resolve_path("crates/cubecensus/README.md")).unwrap();
    let doctests = find_code_blocks(&readme, "rust");
    let mut example_count = 0;
    for path in list_pages() {
        for example in find_code_blocks(&fs::read_to_string(&path).unwrap(), "rust") {
            assert!(
                doctests.contains(&example),
                "copy this example of {} to crates/cubecensus/README.md:{example}",
                path.display()
            );
            example_count += 1;
        }
    }
    assert!(example_count > 0);
}

#[test]
fn relative_links_point_to_existing_files() {
    for path in list_pages() {
        let page = fs::read_to_string(&path).unwrap();
        let remainders = page.split("](").skip(1);
        let targets = remainders.map(|remainder| remainder.split([')', '#']).next().unwrap());
        for target in targets.filter(|target| target.contains('.') && !target.contains("://")) {
            let target_path = path.with_file_name(target);
            assert!(target_path.exists(), "{}: {target}", path.display());
        }
    }
}
