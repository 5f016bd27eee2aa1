//! The `table` format: aligned columns and labelled fields, wrapped to the terminal's width.

use console::{Alignment, Style, measure_text_width, pad_str};

use super::cell::{Cell, replace_control_characters};
use super::column::Column;
use super::formatter::{Formatter, Item, OutputBuffers, format_label};
use super::sections::{LegendEntry, SectionTracker};
use crate::error::CliResult;

/// The maximum width of wrapped prose, even on a wider terminal.
const MAX_PROSE_WIDTH: usize = 100;
/// The minimum width of a field's label, with its colon.
const LABEL_WIDTH: usize = 11;
const COLUMN_SEPARATOR: &str = "  ";

pub struct TextFormatter {
    /// `None` for a file or a pipe, where nothing is wrapped.
    terminal_width: Option<usize>,
    is_coloured: bool,
    sections: SectionTracker,
    columns: Vec<Column>,
}

impl TextFormatter {
    /// Creates a formatter that wraps at `terminal_width`, with ANSI styles if `is_coloured`.
    pub fn new(terminal_width: Option<usize>, is_coloured: bool) -> Self {
        Self {
            terminal_width,
            is_coloured,
            sections: SectionTracker::default(),
            columns: Vec::new(),
        }
    }

    /// Appends the rendering of `item` to `output`.
    pub fn append_item(&mut self, item: Item<'_>, output: &mut String) {
        let legend = self.sections.take_legend(item);
        self.append_legend(&legend, output);
        self.sections.start_item(item, output);
        match item {
            Item::Field { label, value, .. } | Item::TextField { label, value } => {
                *output += &self.format_labelled(label, LABEL_WIDTH, &self.format_cell(value));
            }
            Item::InlineNote(text) => {
                let text = replace_control_characters(text);
                *output += &self.format_labelled("Note", LABEL_WIDTH, &text);
            }
            Item::TableHeader { key, columns } => self.append_header(key, columns, output),
            Item::Row(cells) => {
                *output += &self.format_row(cells.iter().map(|cell| self.format_cell(cell)));
            }
            Item::Note(text) | Item::Explanation(text) => {
                *output += &self.wrap_text("", &replace_control_characters(text));
            }
            Item::Drawing(lines) => *output += &format!("{}\n", lines.trim_end_matches('\n')),
            Item::JsonField { .. } | Item::End => {}
        }
    }

    /// Appends the title for `key` and the headings of `columns` to `output`.
    fn append_header(&mut self, key: &str, columns: &[Column], output: &mut String) {
        if self.sections.has_table_title() {
            *output += &format!("{}:\n", format_label(key));
        }
        self.columns = columns.to_vec();
        for column in &mut self.columns {
            column.heading = replace_control_characters(&column.heading);
            column.width = column.width.max(measure_text_width(&column.heading));
        }
        let embolden = |column: &Column| self.apply_style(Style::new().bold(), &column.heading);
        *output += &self.format_row(self.columns.iter().map(embolden));
    }

    /// Appends a blank line and the entries of `legend` to `output`, unless there are none.
    fn append_legend(&self, legend: &[LegendEntry], output: &mut String) {
        let heading_widths = legend.iter().map(|entry| entry.heading.chars().count());
        let Some(max_heading_width) = heading_widths.max() else {
            return;
        };
        output.push('\n');
        for entry in legend {
            let description = replace_control_characters(&entry.description);
            *output += &self.format_labelled(&entry.heading, max_heading_width + 1, &description);
        }
    }

    /// Applies `style` to `text`, if colours are enabled.
    fn apply_style(&self, style: Style, text: &str) -> String {
        let style = style.force_styling(self.is_coloured);
        style.apply_to(text).to_string()
    }

    /// Formats `cell`, in green or red if it is a verdict.
    fn format_cell(&self, cell: &Cell) -> String {
        let text = cell.to_display_text();
        match *cell {
            Cell::Verdict { has_passed, .. } if has_passed => {
                self.apply_style(Style::new().green(), &text)
            }
            Cell::Verdict { .. } => self.apply_style(Style::new().red().bold(), &text),
            _ => text,
        }
    }

    /// Formats `text` after `label` and a colon, which are padded to `label_width`.
    fn format_labelled(&self, label: &str, label_width: usize, text: &str) -> String {
        self.wrap_text(&format!("{:label_width$} ", format!("{label}:")), text)
    }

    /// Wraps `text` after `prefix`, with a hanging indent.
    fn wrap_text(&self, prefix: &str, text: &str) -> String {
        let Some(terminal_width) = self.terminal_width else {
            return format!("{prefix}{text}\n");
        };
        let indent = " ".repeat(measure_text_width(prefix));
        let options = textwrap::Options::new(terminal_width.min(MAX_PROSE_WIDTH))
            .initial_indent(prefix)
            .subsequent_indent(&indent);
        textwrap::fill(text, options) + "\n"
    }

    /// Aligns `cells` under the headings. Columns beyond the terminal's width continue on further
    /// lines, at the same column in every row.
    fn format_row(&self, cells: impl Iterator<Item = String>) -> String {
        let mut lines = vec![String::new()];
        let mut used_width = 0;
        for (cell, column) in cells.zip(&self.columns) {
            let overflows = |terminal_width| used_width + column.width > terminal_width;
            if used_width > 0 && self.terminal_width.is_some_and(overflows) {
                used_width = self.columns[0].width.min(LABEL_WIDTH) + COLUMN_SEPARATOR.len();
                lines.push(" ".repeat(used_width));
            }
            let alignment = if column.is_numeric {
                Alignment::Right
            } else {
                Alignment::Left
            };
            let line = lines.last_mut().expect("lines is not empty");
            *line += &pad_str(&cell, column.width, alignment, None);
            *line += COLUMN_SEPARATOR;
            used_width += column.width + COLUMN_SEPARATOR.len();
        }
        lines
            .iter()
            .map(|line| line.trim_end())
            .filter(|line| !line.is_empty())
            .flat_map(|line| [line, "\n"])
            .collect()
    }
}

impl Formatter for TextFormatter {
    fn format_item(&mut self, item: Item<'_>, buffers: &mut OutputBuffers) -> CliResult {
        self.append_item(item, &mut buffers.stdout);
        Ok(())
    }
}
