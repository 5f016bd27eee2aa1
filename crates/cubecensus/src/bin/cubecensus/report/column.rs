//! Column descriptors: key, heading, alignment and width.

use super::cell::Cell;

/// One column of a table.
#[derive(Clone, Debug)]
pub struct Column {
    /// The name in CSV and JSON, and for `--column`.
    pub(super) key: String,
    /// The heading in text and Markdown.
    pub(super) heading: String,
    /// The entry in the legend that follows the table in text and Markdown.
    pub(super) description: Option<String>,
    pub(super) is_numeric: bool,
    /// The minimum width in text, in terminal columns.
    pub(super) width: usize,
}

impl Column {
    /// Creates a right-aligned column named `key`.
    pub fn numeric(key: impl Into<String>) -> Self {
        let key = key.into();
        Self {
            heading: key.replace('_', " "),
            key,
            description: None,
            is_numeric: true,
            width: 0,
        }
    }

    /// Creates a left-aligned column named `key`.
    pub fn text(key: impl Into<String>) -> Self {
        Self {
            is_numeric: false,
            ..Self::numeric(key)
        }
    }

    /// Uses `heading` in place of the key in text and Markdown.
    pub fn with_heading(self, heading: impl Into<String>) -> Self {
        Self {
            heading: heading.into(),
            ..self
        }
    }

    /// Explains the column by `description`, in a legend after the table in text and Markdown.
    pub fn with_description(self, description: impl Into<String>) -> Self {
        Self {
            description: Some(description.into()),
            ..self
        }
    }

    /// Widens the column to fit `cell`, for a table whose rows are not known yet.
    pub fn with_min_width(self, cell: &Cell) -> Self {
        let cell_width = console::measure_text_width(&cell.to_display_text());
        Self {
            width: self.width.max(cell_width),
            ..self
        }
    }
}
