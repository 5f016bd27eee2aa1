//! The `csv` and `bfile` formats: the first table on standard output, and the other items as text on
//! standard error.

use itertools::Itertools;

use super::cell::Cell;
use super::column::Column;
use super::formatter::{Formatter, Item, OutputBuffers};
use super::text::TextFormatter;
use crate::error::{CliError, CliResult};

/// The first characters at which a spreadsheet may evaluate a CSV field as a formula.
const FORMULA_PREFIXES: [char; 4] = ['=', '+', '-', '@'];
/// A CSV writer is created for each record, so its buffer is small.
const CSV_BUFFER_BYTES: usize = 256;

pub struct TabularFormatter {
    encoding: Encoding,
    table_count: usize,
    stderr_formatter: TextFormatter,
}

enum Encoding {
    Csv,
    Bfile(BfileEncoder),
}

impl TabularFormatter {
    /// Creates a CSV formatter.
    pub fn csv() -> Self {
        Self::new(Encoding::Csv)
    }

    /// Creates a b-file formatter for the column `column_key`, by default the second.
    pub fn bfile(column_key: Option<&str>) -> Self {
        Self::new(Encoding::Bfile(BfileEncoder {
            requested_key: column_key.map(String::from),
            column_index: 0,
            next_term_index: None,
        }))
    }

    fn new(encoding: Encoding) -> Self {
        Self {
            encoding,
            table_count: 0,
            stderr_formatter: TextFormatter::new(None, false),
        }
    }
}

impl Formatter for TabularFormatter {
    fn format_item(&mut self, item: Item<'_>, buffers: &mut OutputBuffers) -> CliResult {
        self.table_count += usize::from(matches!(item, Item::TableHeader { .. }));
        match (&mut self.encoding, self.table_count, item) {
            (Encoding::Csv, 1, Item::TableHeader { columns, .. }) => {
                buffers.stdout += &format_record(columns.iter().map(|column| column.key.clone()));
            }
            (Encoding::Csv, 1, Item::Row(cells)) => {
                if append_plain_record(cells, &mut buffers.stdout).is_none() {
                    buffers.stdout += &format_record(cells.iter().map(format_csv_field));
                }
            }
            (Encoding::Bfile(encoder), 1, Item::TableHeader { columns, .. }) => {
                encoder.select_column(columns)?;
            }
            (Encoding::Bfile(encoder), 1, Item::Row(cells)) => {
                buffers.stdout += &encoder.format_term(cells)?;
            }
            (_, 0, Item::End) => {
                let message = "this result is not a table; use --format table, json or markdown";
                return Err(CliError::Input(message.into()));
            }
            (encoding, _, item) => {
                if let (Encoding::Bfile(encoder), Item::End) = (encoding, item) {
                    encoder.check_not_empty()?;
                }
                self.stderr_formatter.append_item(item, &mut buffers.stderr);
            }
        }
        Ok(())
    }
}

/// Writes one column as an OEIS b-file: a line `n a(n)` for each consecutive `n`.
struct BfileEncoder {
    /// The value of `--column`.
    requested_key: Option<String>,
    column_index: usize,
    /// `None` before the first term.
    next_term_index: Option<i64>,
}

impl BfileEncoder {
    /// Finds the requested column among `columns`, the first of which holds the term index.
    fn select_column(&mut self, columns: &[Column]) -> CliResult {
        let indexed_columns = columns.iter().enumerate().skip(1);
        let mut candidates = indexed_columns.filter(|(_, column)| column.is_numeric);
        let candidate_keys = candidates.clone().map(|(_, column)| &column.key).join(", ");
        if candidate_keys.is_empty() || !columns[0].is_numeric {
            return Err(not_a_sequence_error());
        }
        let requested_key = self.requested_key.as_deref();
        let Some((column_index, _)) =
            candidates.find(|(_, column)| requested_key.is_none_or(|key| key == column.key))
        else {
            return Err(CliError::Input(format!(
                "--column: this table has no `{}`; it has {candidate_keys}",
                requested_key.unwrap_or_default()
            )));
        };
        self.column_index = column_index;
        Ok(())
    }

    /// Formats the line for the row of `cells`, or nothing if the selected cell is empty.
    fn format_term(&mut self, cells: &[Cell]) -> CliResult<String> {
        let term = cells[self.column_index].to_plain_text();
        if term.is_empty() {
            return Ok(term);
        }
        let Ok(term_index) = cells[0].to_plain_text().parse::<i64>() else {
            return Err(not_a_sequence_error());
        };
        let expected_index = self.next_term_index.replace(term_index + 1);
        let is_consecutive = expected_index.is_none_or(|expected| expected == term_index);
        if !is_consecutive || term.parse::<num_bigint::BigInt>().is_err() {
            return Err(not_a_sequence_error());
        }
        Ok(format!("{term_index} {term}\n"))
    }

    /// Fails if a column was requested and none of its cells had a value.
    fn check_not_empty(&self) -> CliResult {
        match &self.requested_key {
            Some(key) if self.next_term_index.is_none() => Err(CliError::Input(format!(
                "--column: `{key}` is empty in this table"
            ))),
            _ => Ok(()),
        }
    }
}

/// Returns the error for a table that is not an integer sequence.
fn not_a_sequence_error() -> CliError {
    let message = "a b-file holds one integer for each consecutive n, and this result does not; \
                   use --format csv";
    CliError::Input(message.into())
}

/// Formats `cell`, with an apostrophe before text that a spreadsheet could evaluate as a formula.
fn format_csv_field(cell: &Cell) -> String {
    let text = cell.to_plain_text();
    if cell.is_textual() && text.trim_start().starts_with(FORMULA_PREFIXES) {
        format!("'{text}")
    } else {
        text
    }
}

/// Appends `cells` to `output` as one CSV record, if none needs quotes or an apostrophe. A long
/// list would otherwise spend most of its time creating CSV writers.
fn append_plain_record(cells: &[Cell], output: &mut String) -> Option<()> {
    fn get_plain_field(cell: &Cell) -> Option<&str> {
        let (Cell::Count(text) | Cell::Number(text) | Cell::Text(text)) = cell else {
            return None;
        };
        let is_special = |byte| matches!(byte, b',' | b'"' | b'\r' | b'\n');
        let is_plain = text.starts_with(|first: char| first.is_ascii_alphanumeric())
            && !text
                .bytes()
                .fold(false, |found, byte| found | is_special(byte));
        is_plain.then_some(text)
    }
    let start = output.len();
    for cell in cells {
        let Some(field) = get_plain_field(cell) else {
            output.truncate(start);
            return None;
        };
        output.push_str(field);
        output.push(',');
    }
    output.truncate(output.len() - cells.len().min(1));
    output.push('\n');
    Some(())
}

/// Formats `fields` as one CSV record.
fn format_record(fields: impl Iterator<Item = String>) -> String {
    let mut writer = csv::WriterBuilder::new()
        .buffer_capacity(CSV_BUFFER_BYTES)
        .from_writer(Vec::new());
    writer
        .write_record(fields)
        .expect("writing to memory succeeds");
    let bytes = writer.into_inner().expect("writing to memory succeeds");
    String::from_utf8(bytes).expect("quoting preserves UTF-8")
}
