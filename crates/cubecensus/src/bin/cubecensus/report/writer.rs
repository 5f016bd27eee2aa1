//! The report writer: passes items to a formatter, and flushes its buffers to the standard streams.

use itertools::Itertools;

use super::cell::Cell;
use super::column::Column;
use super::formatter::{Formatter, Item, OutputBuffers, format_label};
use super::json::JsonFormatter;
use super::markdown::MarkdownFormatter;
use super::tabular::TabularFormatter;
use super::text::TextFormatter;
use crate::error::{CliError, CliResult};
use crate::terminal;

/// The number of rows of a table that are rendered before each write to the standard streams.
const ROWS_PER_WRITE: usize = 1024;

/// An output format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Aligned columns, with explanations
    #[default]
    Table,
    /// One header line, then plain values
    Csv,
    /// One object, with counts as decimal strings
    Json,
    /// A list of fields and a table
    Markdown,
    /// An OEIS b-file of one column
    Bfile,
}

/// Creates the formatter for `format`. `column_key` selects a b-file's column, and text is wrapped
/// at `terminal_width`.
pub(super) fn create_formatter(
    format: Format,
    column_key: Option<&str>,
    terminal_width: Option<usize>,
) -> CliResult<Box<dyn Formatter>> {
    Ok(match format {
        Format::Bfile => Box::new(TabularFormatter::bfile(column_key)),
        _ if column_key.is_some() => {
            let message = "--column selects the column of a b-file; add --format bfile";
            return Err(CliError::Input(message.into()));
        }
        Format::Table => Box::new(TextFormatter::new(
            terminal_width,
            console::colors_enabled(),
        )),
        Format::Csv => Box::new(TabularFormatter::csv()),
        Format::Json => Box::new(JsonFormatter::new()),
        Format::Markdown => Box::<MarkdownFormatter>::default(),
    })
}

/// A report that is being written to the standard streams. End it with [`Report::finish`].
pub struct Report {
    formatter: Box<dyn Formatter>,
    has_file_output: bool,
    is_stdout_closed: bool,
}

impl Report {
    /// Starts a report in `format`. `column_key` selects a b-file's column, by default the second.
    pub fn new(format: Format, column_key: Option<&str>) -> CliResult<Self> {
        Ok(Self {
            formatter: create_formatter(format, column_key, terminal::detect_width())?,
            has_file_output: false,
            is_stdout_closed: false,
        })
    }

    /// If `has_file_output`, defers [`CliError::Closed`] to [`Self::finish`], so that the command
    /// continues after a closed pipe and still writes its file.
    pub fn with_file_output(self, has_file_output: bool) -> Self {
        Self {
            has_file_output,
            ..self
        }
    }

    /// Writes `value` under the snake-case `key`, from which its label is derived.
    pub fn write_field(&mut self, key: &str, value: Cell) -> CliResult {
        self.write_labelled_field(key, &format_label(key), value)
    }

    /// Writes `value` under `key` in JSON, and under `label` in the other formats.
    pub fn write_labelled_field(&mut self, key: &str, label: &str, value: Cell) -> CliResult {
        let value = &value;
        self.write_items([Item::Field { key, label, value }])
    }

    /// Writes `value` under `key` in JSON only.
    pub fn write_json_field(&mut self, key: &str, value: serde_json::Value) -> CliResult {
        self.write_items([Item::JsonField { key, value: &value }])
    }

    /// Writes `text` under `label` in every format but JSON.
    pub fn write_text_field(&mut self, label: &str, text: impl std::fmt::Display) -> CliResult {
        let value = &Cell::text(text);
        self.write_items([Item::TextField { label, value }])
    }

    /// Writes `rows`, with `columns` widened to fit them. `key` names the table in JSON, and is the
    /// title of every table but the first.
    pub fn write_table(
        &mut self,
        key: &str,
        columns: Vec<Column>,
        rows: &[Vec<Cell>],
    ) -> CliResult {
        let fit_column = |(index, column)| {
            let cells = rows.iter().map(|row| &row[index]);
            cells.fold(column, Column::with_min_width)
        };
        let columns = columns.into_iter().enumerate().map(fit_column);
        self.begin_table(key, &columns.collect_vec())?;
        rows.chunks(ROWS_PER_WRITE)
            .try_for_each(|batch| self.write_rows(batch))
    }

    /// Writes a table as [`Self::write_table`] does, in constant memory, up to the first error in
    /// `rows`. `columns` are widened to fit the first batch of rows.
    pub fn stream_table(
        &mut self,
        key: &str,
        columns: Vec<Column>,
        rows: impl IntoIterator<Item = CliResult<Vec<Cell>>>,
    ) -> CliResult {
        let mut rows = rows.into_iter();
        let mut batch: Vec<_> = rows.by_ref().take(ROWS_PER_WRITE).try_collect()?;
        self.write_table(key, columns, &batch)?;
        while batch.len() == ROWS_PER_WRITE && !self.is_stdout_closed {
            batch = rows.by_ref().take(ROWS_PER_WRITE).try_collect()?;
            self.write_rows(&batch)?;
        }
        Ok(())
    }

    /// Starts the table `key`, whose rows follow one at a time. `columns` keep their widths: see
    /// [`Column::with_min_width`].
    pub fn begin_table(&mut self, key: &str, columns: &[Column]) -> CliResult {
        self.write_items([Item::TableHeader { key, columns }])
    }

    /// Writes `cells` as the next row of the latest table.
    pub fn write_row(&mut self, cells: &[Cell]) -> CliResult {
        self.write_items([Item::Row(cells)])
    }

    /// Writes `text` as a paragraph, which JSON lists under `notes`.
    pub fn write_note(&mut self, text: &str) -> CliResult {
        self.write_items([Item::Note(text)])
    }

    /// Writes `text` as a line among the fields, which JSON lists under `notes`.
    pub fn write_inline_note(&mut self, text: &str) -> CliResult {
        self.write_items([Item::InlineNote(text)])
    }

    /// Writes `text` as a paragraph in every format but JSON.
    pub fn write_explanation(&mut self, text: &str) -> CliResult {
        self.write_items([Item::Explanation(text)])
    }

    /// Writes preformatted `lines`, such as a cube's net, in every format but JSON.
    pub fn write_drawing(&mut self, lines: &str) -> CliResult {
        self.write_items([Item::Drawing(lines)])
    }

    /// Writes what the formatter has buffered. Succeeds only if the whole report was written.
    pub fn finish(mut self) -> CliResult {
        self.write_items([Item::End])?;
        if self.is_stdout_closed {
            return Err(CliError::Closed);
        }
        Ok(())
    }

    /// Writes `rows` to the latest table, in one system call.
    fn write_rows(&mut self, rows: &[Vec<Cell>]) -> CliResult {
        self.write_items(rows.iter().map(|row| Item::Row(row)))
    }

    /// Renders `items` and flushes the result.
    fn write_items<'a>(&mut self, items: impl IntoIterator<Item = Item<'a>>) -> CliResult {
        let mut buffers = OutputBuffers::default();
        for item in items {
            self.formatter.format_item(item, &mut buffers)?;
        }
        if let Some(lines) = buffers.stderr.strip_suffix('\n') {
            terminal::print_diagnostic(lines);
        }
        if self.is_stdout_closed {
            return Ok(());
        }
        match terminal::write_stdout(buffers.stdout) {
            Err(CliError::Closed) if self.has_file_output => {
                self.is_stdout_closed = true;
                Ok(())
            }
            result => result,
        }
    }
}
