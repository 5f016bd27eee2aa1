//! The columns that `--stats` adds to the table of a count.

use std::collections::BTreeSet;

use cubecensus_engine::{Row, RowStatistics};

use crate::report::{Cell, Column};

/// The statistics of a count, as columns.
pub struct StatisticsColumns {
    /// Whether there is a `branching_factor` column, which needs only the rows.
    has_branching: bool,
    /// The key of each other column, and its value at each depth.
    counts: Vec<(String, Vec<u128>)>,
}

impl StatisticsColumns {
    /// Creates the columns of `statistics`, with their classes if `has_classes`, and with branching
    /// factors if `has_branching`.
    pub fn new(statistics: &[RowStatistics], has_classes: bool, has_branching: bool) -> Self {
        let mut counts: Vec<(String, Vec<u128>)> = Vec::new();
        for row in statistics {
            for (index, (key, count)) in row.list_counts(has_classes).into_iter().enumerate() {
                if index == counts.len() {
                    counts.push((key, Vec::new()));
                }
                counts[index].1.push(count);
            }
        }
        let rows = statistics.iter();
        let type_names: BTreeSet<_> = rows.flat_map(|row| row.symmetry_types.keys()).collect();
        for name in type_names {
            let get_count =
                |row: &RowStatistics| row.symmetry_types.get(name).copied().unwrap_or(0);
            counts.push((name.clone(), statistics.iter().map(get_count).collect()));
        }
        Self {
            has_branching,
            counts,
        }
    }

    /// Lists the columns.
    pub fn list_columns(&self) -> impl Iterator<Item = Column> {
        let branching = Column::numeric("branching_factor")
            .with_description("the row divided by the row above");
        let create_column = |(key, counts): &(String, Vec<u128>)| {
            let widest = Cell::count(counts.iter().max().unwrap_or(&0));
            let column = Column::numeric(key).with_min_width(&widest);
            match key.as_str() {
                "local_maxima" => column.with_description("no move increases the distance"),
                "strong_maxima" => column.with_description("every move reduces the distance"),
                "reducing_1" => column.with_description("exactly one move reduces the distance"),
                "symmetric" => {
                    column.with_description("a symmetry other than the identity fixes them")
                }
                _ if key.starts_with(char::is_uppercase) => column.with_heading(key),
                _ => column,
            }
        };
        (self.has_branching.then_some(branching).into_iter())
            .chain(self.counts.iter().map(create_column))
    }

    /// Formats the cells of `row`, which follows `previous`.
    pub fn format_cells(&self, row: &Row, previous: Option<&Row>) -> impl Iterator<Item = Cell> {
        let factor = previous.and_then(|previous| row.compute_branching_factor(previous));
        let branching = Cell::from(factor.map(format_real));
        let counts =
            (self.counts.iter()).map(|(_, counts)| Cell::count(counts[row.depth as usize]));
        self.has_branching
            .then_some(branching)
            .into_iter()
            .chain(counts)
    }
}

/// Formats `value` with all its digits for programs, and with four decimals for people.
pub fn format_real(value: f64) -> Cell {
    Cell::number(value).with_display_text(format!("{value:.4}"))
}
