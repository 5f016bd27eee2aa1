//! Help texts, completions, man pages and colour.

use crate::support::{build_command, run_cli, run_cli_in};

/// Lists the subcommands that `-h` shows, except `help`.
fn list_subcommands() -> Vec<String> {
    let help = run_cli("-h").expect_success();
    let (_, command_list) = help.split_once("Commands:\n").unwrap();
    let lines = command_list.lines().take_while(|line| !line.is_empty());
    let names = lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names
        .filter(|name| !["", "help"].contains(name))
        .map(String::from)
        .collect()
}

#[test]
fn every_help_text_starts_with_examples() {
    let subcommands = list_subcommands();
    assert!(subcommands.contains(&"count".into()));
    for name in subcommands.iter().chain([&String::new()]) {
        let help = run_cli(&format!("{name} --help")).expect_success();
        let (introduction, _) = help.split_once("Usage:").unwrap();
        assert!(introduction.contains("Examples:"), "{help}");
        assert!(
            introduction.contains(&format!("cubecensus {name}")),
            "{help}"
        );
    }
}

#[test]
fn completions_and_man_pages_cover_every_subcommand() {
    let script = run_cli("completions bash").expect_success();
    let directory = tempfile::tempdir().unwrap();
    run_cli_in(directory.path(), "man pages").expect_success();
    let subcommands = list_subcommands();
    for name in &subcommands {
        assert!(script.contains(&format!("cubecensus,{name})")), "{name}");
        let page_path = directory.path().join(format!("pages/cubecensus-{name}.1"));
        assert!(page_path.exists(), "{name}");
    }
    let file_count = directory.path().join("pages").read_dir().unwrap().count();
    assert_eq!(file_count, subcommands.len() + 1);
    assert!(run_cli("man").expect_success().contains(".TH cubecensus 1"));
}

#[test]
fn piped_output_is_coloured_only_if_forced() {
    let is_coloured = |variable| {
        let output = build_command("count --depth 1").env(variable, "1").output();
        output.unwrap().stdout.contains(&0x1b)
    };
    assert!(is_coloured("CLICOLOR_FORCE"));
    assert!(!is_coloured("CLICOLOR"));
}
