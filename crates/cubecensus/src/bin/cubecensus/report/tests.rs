//! The rendering of fixed item streams in each format.

use serde_json::{Value, json};

use super::formatter::{Item, OutputBuffers};
use super::writer::create_formatter;
use super::{Cell, Column, Format};
use crate::error::CliResult;

/// Renders `items`, and the end of the report, with the arguments of [`create_formatter`].
fn render_items(
    format: Format,
    column_key: Option<&str>,
    terminal_width: Option<usize>,
    items: &[Item<'_>],
) -> CliResult<OutputBuffers> {
    console::set_colors_enabled(false);
    let mut formatter = create_formatter(format, column_key, terminal_width)?;
    let mut buffers = OutputBuffers::default();
    for &item in items.iter().chain(&[Item::End]) {
        formatter.format_item(item, &mut buffers)?;
    }
    Ok(buffers)
}

/// Renders a field, a table whose one row ends with `name`, and a note.
fn render_sample(
    format: Format,
    column_key: Option<&str>,
    terminal_width: Option<usize>,
    name: &str,
) -> CliResult<OutputBuffers> {
    let large_count = Cell::count(u64::MAX);
    let columns = [
        Column::numeric("depth"),
        Column::numeric("positions").with_min_width(&large_count),
        Column::text("name").with_description("a sequence"),
    ];
    let items = [
        Item::Field {
            key: "metric",
            label: "Metric",
            value: &Cell::text("qtm").with_display_text("quarter turns"),
        },
        Item::TableHeader {
            key: "rows",
            columns: &columns,
        },
        Item::Row(&[Cell::number(7), large_count, Cell::text(name)]),
        Item::Note("A note."),
    ];
    render_items(format, column_key, terminal_width, &items)
}

/// Returns the standard output of [`render_sample`] for `format` and `name`.
fn render_stdout(format: Format, name: &str) -> String {
    render_sample(format, None, None, name).unwrap().stdout
}

#[test]
fn text_aligns_columns_and_appends_the_legend() {
    let expected = "\
Metric:     quarter turns

depth                   positions  name
    7  18,446,744,073,709,551,615  R U

name: a sequence

A note.
";
    assert_eq!(render_stdout(Format::Table, "R U"), expected);
}

#[test]
fn text_wraps_rows_between_columns_on_a_narrow_terminal() {
    let buffers = render_sample(Format::Table, None, Some(35), "R U").unwrap();
    let text = buffers.stdout;
    assert!(text.lines().all(|line| line.len() <= 35), "{text}");
    let wrapped_row = "    7  18,446,744,073,709,551,615\n       R U\n";
    assert!(text.contains(wrapped_row), "{text}");
}

#[test]
fn csv_writes_only_the_table_to_stdout() {
    let buffers = render_sample(Format::Csv, None, None, "a,\"b").unwrap();
    let expected = "depth,positions,name\n7,18446744073709551615,\"a,\"\"b\"\n";
    assert_eq!(buffers.stdout, expected);
    assert_eq!(buffers.stderr, "Metric:     quarter turns\n\nA note.\n");
}

#[test]
fn json_has_exact_counts_and_no_display_text() {
    let expected = json!({
        "format_version": 1,
        "program": concat!("cubecensus ", env!("CARGO_PKG_VERSION")),
        "metric": "qtm",
        "rows": [{"depth": 7, "positions": "18446744073709551615", "name": "R"}],
        "notes": ["A note."],
    });
    assert_eq!(render_stdout(Format::Json, "R"), format!("{expected:#}\n"));
}

#[test]
fn json_streams_long_tables_as_one_valid_object() {
    const ROW_COUNT: usize = 2500;
    let columns = &[Column::numeric("index")];
    let rows: Vec<_> = (0..ROW_COUNT).map(|index| [Cell::number(index)]).collect();
    let mut items = Vec::new();
    for key in ["first", "second"] {
        items.extend([Item::Note(key), Item::TableHeader { key, columns }]);
        items.extend(rows.iter().map(|row| Item::Row(row)));
    }

    let mut formatter = create_formatter(Format::Json, None, None).unwrap();
    let mut buffers = OutputBuffers::default();
    for &item in &items {
        formatter.format_item(item, &mut buffers).unwrap();
    }
    assert_eq!(buffers.stdout.matches("index").count(), 2 * ROW_COUNT);

    formatter.format_item(Item::End, &mut buffers).unwrap();
    let object: Value = buffers.stdout.parse().unwrap();
    assert_eq!(buffers.stdout, format!("{object:#}\n"));
    assert_eq!(object["notes"], json!(["first", "second"]));
    assert_eq!(object["second"][ROW_COUNT - 1]["index"], ROW_COUNT - 1);
}

#[test]
fn bfile_accepts_only_an_integer_column() {
    let expected = "7 18446744073709551615\n";
    assert_eq!(render_stdout(Format::Bfile, "R"), expected);
    let error = render_sample(Format::Bfile, Some("name"), None, "R").unwrap_err();
    assert!(error.to_string().ends_with("it has positions"), "{error}");
}

#[test]
fn user_text_is_escaped_in_cells() {
    assert!(render_stdout(Format::Markdown, "a|<b>\n*c*").contains(r"| a\|\<b\> \*c\* |"));
    assert!(render_stdout(Format::Csv, "=1+1").ends_with(",'=1+1\n"));
    assert!(render_stdout(Format::Csv, "\t@A1").ends_with(",'\t@A1\n"));
    assert!(!render_stdout(Format::Table, "\x1b[2J").contains('\x1b'));
}

#[test]
fn markdown_paragraphs_cannot_start_other_blocks() {
    for (note, expected) in [
        ("- item", "\\- item\n"),
        ("12. item", "12\\. item\n"),
        ("    # code", "\\# code\n"),
        ("1.5 times", "1.5 times\n"),
    ] {
        let buffers = render_items(Format::Markdown, None, None, &[Item::Note(note)]).unwrap();
        assert_eq!(buffers.stdout, expected);
    }
}
