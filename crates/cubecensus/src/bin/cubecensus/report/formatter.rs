//! The interface between a report and its output formats: a stream of items, rendered into buffers.

use super::cell::Cell;
use super::column::Column;
use crate::error::CliResult;

/// One element of a report.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    /// A named value: `key` in JSON, `label` in text and Markdown.
    Field {
        key: &'a str,
        label: &'a str,
        value: &'a Cell,
    },
    /// A named value that only JSON includes.
    JsonField {
        key: &'a str,
        value: &'a serde_json::Value,
    },
    /// A named value that JSON omits.
    TextField { label: &'a str, value: &'a Cell },
    /// The start of a table.
    TableHeader { key: &'a str, columns: &'a [Column] },
    /// A row of the latest table.
    Row(&'a [Cell]),
    /// A paragraph, which JSON lists under `notes`.
    Note(&'a str),
    /// A line among the fields, which JSON lists under `notes`.
    InlineNote(&'a str),
    /// A paragraph that JSON omits.
    Explanation(&'a str),
    /// Preformatted lines, possibly with ANSI colours, which JSON omits.
    Drawing(&'a str),
    /// The end of the report.
    End,
}

/// Rendered text that has not been written to the standard streams yet.
#[derive(Debug, Default)]
pub struct OutputBuffers {
    pub stdout: String,
    pub stderr: String,
}

/// One output format.
pub trait Formatter: Send {
    /// Appends the rendering of `item` to `buffers`. Fails if the format cannot represent it.
    fn format_item(&mut self, item: Item<'_>, buffers: &mut OutputBuffers) -> CliResult;
}

/// Converts the snake-case `key` to a capitalised label.
pub fn format_label(key: &str) -> String {
    let mut label = key.replace('_', " ");
    if let Some(initial) = label.get_mut(..1) {
        initial.make_ascii_uppercase();
    }
    label
}
