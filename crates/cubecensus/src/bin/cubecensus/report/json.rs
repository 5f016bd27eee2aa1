//! The `json` format: one pretty-printed object.
//!
//! Members are buffered until the report ends, so a command that fails prints no partial object. A
//! table of more than [`MAX_BUFFERED_ROWS`] rows is streamed instead, in constant memory.

use serde_json::{Map, Value, json};

use super::cell::Cell;
use super::formatter::{Formatter, Item, OutputBuffers};
use crate::error::CliResult;

/// Incremented when a key is removed or changes its meaning.
const FORMAT_VERSION: u32 = 1;
const MAX_BUFFERED_ROWS: usize = 1000;
const NOTES_KEY: &str = "notes";
const MEMBER_INDENT: &str = "\n  ";
const ROW_INDENT: &str = "\n    ";

pub struct JsonFormatter {
    buffered_members: Map<String, Value>,
    table_key: String,
    column_keys: Vec<String>,
    /// Whether the opening brace has been written.
    is_object_open: bool,
    /// Whether the output ends inside the array of the current table.
    is_table_streaming: bool,
}

impl JsonFormatter {
    /// Creates a formatter whose object starts with the format's and the program's versions.
    pub fn new() -> Self {
        let program = concat!("cubecensus ", env!("CARGO_PKG_VERSION"));
        let mut buffered_members = Map::new();
        buffered_members.insert("format_version".into(), FORMAT_VERSION.into());
        buffered_members.insert("program".into(), program.into());
        Self {
            buffered_members,
            table_key: String::new(),
            column_keys: Vec::new(),
            is_object_open: false,
            is_table_streaming: false,
        }
    }

    /// Appends `element` to the buffered array under `key`, and returns the array's length.
    fn buffer_element(&mut self, key: String, element: Value) -> usize {
        let member = self.buffered_members.entry(key).or_insert(json!([]));
        let elements = member
            .as_array_mut()
            .expect("a table and a field have different keys");
        elements.push(element);
        elements.len()
    }

    /// Buffers the row of `cells`, or appends it to `output` if the table is streaming.
    fn add_row(&mut self, cells: &[Cell], output: &mut String) {
        let row: Value = (self.column_keys.iter())
            .zip(cells.iter().map(Cell::to_json))
            .collect();
        if self.is_table_streaming {
            *output += &format!(",{ROW_INDENT}{}", format_value(&row, ROW_INDENT));
        } else if self.buffer_element(self.table_key.clone(), row) > MAX_BUFFERED_ROWS {
            self.start_streaming(output);
        }
    }

    /// Appends the buffered members to `output`, with the current table last and unclosed.
    fn start_streaming(&mut self, output: &mut String) {
        // More notes may follow, and a key must occur only once.
        let notes = self.buffered_members.shift_remove_entry(NOTES_KEY);
        let table = self.buffered_members.shift_remove_entry(&self.table_key);
        self.buffered_members.extend(table);
        self.flush_members(output);
        output.truncate(output.len() - MEMBER_INDENT.len() - "]".len());
        self.buffered_members.extend(notes);
        self.is_table_streaming = true;
    }

    /// Appends the closing bracket of a streaming table to `output`.
    fn close_table(&mut self, output: &mut String) {
        if std::mem::take(&mut self.is_table_streaming) {
            *output += &format!("{MEMBER_INDENT}]");
        }
    }

    /// Moves the buffered members to `output`.
    fn flush_members(&mut self, output: &mut String) {
        for (key, value) in std::mem::take(&mut self.buffered_members) {
            output.push(if self.is_object_open { ',' } else { '{' });
            self.is_object_open = true;
            let value = format_value(&value, MEMBER_INDENT);
            *output += &format!("{MEMBER_INDENT}{}: {value}", Value::String(key));
        }
    }
}

impl Formatter for JsonFormatter {
    fn format_item(&mut self, item: Item<'_>, buffers: &mut OutputBuffers) -> CliResult {
        let output = &mut buffers.stdout;
        match item {
            Item::Field { key, value, .. } => {
                self.buffered_members.insert(key.into(), value.to_json());
            }
            Item::JsonField { key, value } => {
                self.buffered_members.insert(key.into(), value.clone());
            }
            Item::TableHeader { key, columns } => {
                self.close_table(output);
                self.buffered_members.insert(key.into(), json!([]));
                self.table_key = key.into();
                self.column_keys = columns.iter().map(|column| column.key.clone()).collect();
            }
            Item::Row(cells) => self.add_row(cells, output),
            Item::Note(text) | Item::InlineNote(text) => {
                self.buffer_element(NOTES_KEY.into(), text.into());
            }
            Item::TextField { .. } | Item::Explanation(_) | Item::Drawing(_) => {}
            Item::End => {
                self.close_table(output);
                self.flush_members(output);
                *output += "\n}\n";
            }
        }
        Ok(())
    }
}

/// Pretty-prints `value`, with `indent` in place of each newline. JSON strings contain none.
fn format_value(value: &Value, indent: &str) -> String {
    format!("{value:#}").replace('\n', indent)
}
