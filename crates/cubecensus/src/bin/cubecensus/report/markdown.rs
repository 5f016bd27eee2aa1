//! The `markdown` format: GitHub Flavored Markdown, with all text backslash-escaped.

use itertools::Itertools;

use super::cell::replace_control_characters;
use super::column::Column;
use super::formatter::{Formatter, Item, OutputBuffers, format_label};
use super::sections::SectionTracker;
use crate::error::CliResult;

/// The characters that can start inline markup, HTML, an entity, mathematics or a table cell.
const INLINE_METACHARACTERS: &str = "\\`*_[]<>|&~#$";

#[derive(Default)]
pub struct MarkdownFormatter {
    sections: SectionTracker,
}

impl Formatter for MarkdownFormatter {
    fn format_item(&mut self, item: Item<'_>, buffers: &mut OutputBuffers) -> CliResult {
        let output = &mut buffers.stdout;
        for entry in self.sections.take_legend(item) {
            let heading = escape_inline(&entry.heading);
            *output += &format!("\n*{heading}*: {}\n", escape_inline(&entry.description));
        }
        self.sections.start_item(item, output);
        match item {
            Item::Field { label, value, .. } | Item::TextField { label, value } => {
                *output += &format_field(label, &value.to_display_text());
            }
            Item::InlineNote(text) => *output += &format_field("Note", text),
            Item::TableHeader { key, columns } => {
                if self.sections.has_table_title() {
                    *output += &format!("**{}**\n\n", format_label(key));
                }
                *output += &format_header(columns);
            }
            Item::Row(cells) => {
                let texts = cells.iter().map(|cell| cell.to_display_text());
                *output += &format_row(texts.map(|text| escape_inline(&text)));
            }
            Item::Note(text) | Item::Explanation(text) => *output += &format_paragraph(text),
            Item::Drawing(lines) => *output += &format_code_block(lines),
            Item::JsonField { .. } | Item::End => {}
        }
        Ok(())
    }
}

/// Formats a list item with a bold `label`, followed by `text`.
fn format_field(label: &str, text: &str) -> String {
    format!("- **{}:** {}\n", escape_inline(label), escape_inline(text))
}

/// Formats the headings of `columns`, and the delimiter row that sets their alignment.
fn format_header(columns: &[Column]) -> String {
    let headings = columns.iter().map(|column| escape_inline(&column.heading));
    let delimiters = columns
        .iter()
        .map(|column| if column.is_numeric { "---:" } else { "---" }.into());
    format_row(headings) + &format_row(delimiters)
}

/// Joins the escaped `cells` into a table row.
fn format_row(mut cells: impl Iterator<Item = String>) -> String {
    format!("| {} |\n", cells.join(" | "))
}

/// Formats `text` as a paragraph, escaping a prefix that would start a list or a code block.
fn format_paragraph(text: &str) -> String {
    let mut paragraph = escape_inline(text).trim_start().to_owned();
    let after_digits = paragraph.trim_start_matches(|character: char| character.is_ascii_digit());
    let digit_count = paragraph.len() - after_digits.len();
    let is_list_item = match digit_count {
        0 => after_digits.starts_with(['-', '+']),
        _ => after_digits.starts_with(". ") || after_digits.starts_with(") "),
    };
    if is_list_item {
        paragraph.insert(digit_count, '\\');
    }
    paragraph + "\n"
}

/// Formats `lines`, without their colours, in a fence that no run of backticks in them can close.
fn format_code_block(lines: &str) -> String {
    let lines = console::strip_ansi_codes(lines);
    let fence = "`".repeat(3 + lines.matches('`').count());
    format!("{fence}text\n{}\n{fence}\n", lines.trim_end())
}

/// Escapes `text` for use within one line.
fn escape_inline(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in replace_control_characters(text).chars() {
        if INLINE_METACHARACTERS.contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
