//! A table with one row for each position on standard input.

use std::io::IsTerminal;

use cubecensus::Observer;

use crate::error::{CliError, CliResult};
use crate::report::{Cell, Column, Report};
use crate::units::pluralise;
use crate::{input, terminal};

/// Writes a row of `columns` to `report` for each record of standard input, until `observer`
/// cancels, and finishes `report`.
///
/// `fill_row` receives the record and a row that has only that text, in its last cell. If it fails,
/// the row is still written, and the error determines the exit code. `participle` says what could
/// not be done with an unreachable position.
pub fn write_input_table(
    mut report: Report,
    columns: &[Column],
    participle: &str,
    observer: &dyn Observer,
    mut fill_row: impl FnMut(&str, &mut Vec<Cell>) -> CliResult,
) -> CliResult {
    if std::io::stdin().is_terminal() {
        terminal::print_diagnostic("Reading positions from standard input, one on each line.");
    }
    let records = input::read_records(observer)?;
    report.begin_table("positions", columns)?;
    let mut invalid_count = 0;
    let mut unreachable_count = 0;
    for record in records {
        let record = match record {
            Ok(record) => record,
            Err(error) => return report.finish().and(Err(error)),
        };
        let mut row = vec![Cell::Empty; columns.len() - 1];
        row.push(Cell::text(&record.text));
        if let Err(error) = fill_row(&record.text, &mut row) {
            match error {
                CliError::Input(_) => invalid_count += 1,
                CliError::Check(_) => unreachable_count += 1,
                _ => return report.finish().and(Err(error)),
            }
            terminal::print_error(&error.with_context(&format!("line {}", record.line_number)));
        }
        report.write_row(&row)?;
    }
    report.finish()?;
    if invalid_count > 0 {
        let lines = pluralise(invalid_count, "line");
        return Err(CliError::Input(format!("{lines} could not be read")));
    }
    if unreachable_count > 0 {
        let positions = pluralise(unreachable_count, "position");
        return Err(CliError::Check(format!(
            "{positions} could not be {participle}"
        )));
    }
    Ok(())
}
