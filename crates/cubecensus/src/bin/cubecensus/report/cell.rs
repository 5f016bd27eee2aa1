//! Typed report values, with a machine-readable and a human-readable rendering of each.

use std::fmt::Display;

use serde_json::Value;

use crate::units;

/// The value of a field, or of one column in a row.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// No value: `null` in JSON.
    Empty,
    /// A decimal integer of any size: a string in JSON, with grouped digits in text.
    Count(String),
    /// Any other formatted number: a number in JSON if it parses as one, which `3/2` does not.
    Number(String),
    /// A string.
    Text(String),
    /// Names or move sequences: an array in JSON.
    List(Vec<String>),
    /// A Boolean: `yes` or `no` in text.
    Flag(bool),
    /// The result of a check, coloured on a terminal.
    Verdict {
        /// Whether the check passed.
        has_passed: bool,
        /// The description of the result.
        text: String,
    },
    /// A value with a separate human-readable rendering.
    Annotated {
        /// The value in CSV, JSON and b-files.
        value: Box<Cell>,
        /// The replacement for `value` in text and Markdown.
        display_text: String,
    },
}

impl Cell {
    /// Creates a cell for `integer`, which is exact and may exceed 2^53.
    pub fn count(integer: impl Display) -> Self {
        Self::Count(integer.to_string())
    }

    /// Creates a cell for `number`: a small integer, a fraction, or a real that the caller rounded.
    pub fn number(number: impl Display) -> Self {
        Self::Number(number.to_string())
    }

    /// Creates a cell for `text`.
    pub fn text(text: impl Display) -> Self {
        Self::Text(text.to_string())
    }

    /// Creates a cell for a check result that `text` describes, coloured by `has_passed`.
    pub fn verdict(has_passed: bool, text: impl Display) -> Self {
        Self::Verdict {
            has_passed,
            text: text.to_string(),
        }
    }

    /// Shows `display_text` in text and Markdown. CSV, JSON and b-files keep the value.
    pub fn with_display_text(self, display_text: impl Display) -> Self {
        Self::Annotated {
            value: Box::new(self),
            display_text: display_text.to_string(),
        }
    }

    /// Returns whether the value is a string that may come from the user.
    pub(super) fn is_textual(&self) -> bool {
        match self {
            Self::Text(_) | Self::List(_) | Self::Verdict { .. } => true,
            Self::Annotated { value, .. } => value.is_textual(),
            Self::Empty | Self::Count(_) | Self::Number(_) | Self::Flag(_) => false,
        }
    }

    /// Formats the value for CSV and b-files.
    pub(super) fn to_plain_text(&self) -> String {
        match self {
            Self::Empty => String::new(),
            Self::Count(text)
            | Self::Number(text)
            | Self::Text(text)
            | Self::Verdict { text, .. } => text.clone(),
            Self::List(items) if items.iter().any(|item| item.contains(' ')) => items.join(", "),
            Self::List(items) => items.join(" "),
            Self::Flag(flag) => flag.to_string(),
            Self::Annotated { value, .. } => value.to_plain_text(),
        }
    }

    /// Formats the value for text and Markdown, on one line.
    pub(super) fn to_display_text(&self) -> String {
        match self {
            Self::Count(digits) => units::group_digits(digits),
            Self::Flag(true) => "yes".into(),
            Self::Flag(false) => "no".into(),
            Self::Annotated { display_text, .. } => replace_control_characters(display_text),
            _ => replace_control_characters(&self.to_plain_text()),
        }
    }

    /// Converts the value to JSON.
    pub(super) fn to_json(&self) -> Value {
        match self {
            Self::Empty => Value::Null,
            Self::Number(text) => text
                .parse()
                .map_or_else(|_| text.as_str().into(), Value::Number),
            Self::List(items) => items.as_slice().into(),
            Self::Flag(flag) => (*flag).into(),
            Self::Annotated { value, .. } => value.to_json(),
            Self::Count(_) | Self::Text(_) | Self::Verdict { .. } => self.to_plain_text().into(),
        }
    }
}

impl From<Option<Cell>> for Cell {
    fn from(cell: Option<Cell>) -> Self {
        cell.unwrap_or(Self::Empty)
    }
}

/// Replaces by a space each character of `text` that could break a line, control a terminal or make
/// XML ill-formed. XML 1.0 excludes U+FFFE and U+FFFF as well as most control characters.
pub fn replace_control_characters(text: &str) -> String {
    let is_unsafe = |character: char| {
        character.is_control()
            || matches!(character, '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}')
    };
    text.replace(is_unsafe, " ")
}
