//! Column-by-column comparison of counted rows with a published table.

use cubecensus_engine::{Row, RowStatistics};
use cubecensus_puzzle::Space;

use super::catalogue::Table;

/// The result of comparing a counted row with a published table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every value that both have is equal.
    Agrees,
    /// A value differs.
    Differs(Mismatch),
    /// The table has no row at that depth.
    Unpublished,
}

/// A counted value that differs from the published one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at depth {depth}, {column} is {counted} but {published} was published")]
pub struct Mismatch {
    /// The depth of the row.
    pub depth: u32,
    /// The CSV key of the column.
    pub column: &'static str,
    /// The counted value.
    pub counted: u128,
    /// The value in the table.
    pub published: u128,
}

impl Table {
    /// Returns whether the table has class counts under a symmetry group of the same order as that
    /// of `space`.
    pub fn has_comparable_classes(&self, space: &Space) -> bool {
        let group_order = space.symmetries().len() / space.rotation_group().len();
        self.symmetry_group_order == Some(group_order)
    }

    /// Compares `row`, which was counted on `space`, with the table.
    pub fn judge(&self, space: &Space, row: &Row) -> Verdict {
        let published_row = match self.row(row.depth) {
            Some(published_row) => *published_row,
            // A complete table implies that every deeper row is empty.
            None if self.is_complete() => Row {
                depth: row.depth,
                positions: 0,
                classes_sym: None,
                classes_sym_inv: None,
            },
            None => {
                let classes = row
                    .classes_sym
                    .filter(|_| self.has_comparable_classes(space));
                return self.judge_cells(row.depth, |key| classes.filter(|_| key == "classes_sym"));
            }
        };
        let compare_column = |column, read_value: fn(&Row) -> Option<u128>| {
            let mismatch = Mismatch {
                depth: row.depth,
                column,
                counted: read_value(row)?,
                published: read_value(&published_row)?,
            };
            (mismatch.counted != mismatch.published).then_some(mismatch)
        };
        let mut mismatch = compare_column("positions", |row| Some(row.positions));
        if self.has_comparable_classes(space) {
            mismatch = mismatch
                .or_else(|| compare_column("classes_sym", |row| row.classes_sym))
                .or_else(|| compare_column("classes_sym_inv", |row| row.classes_sym_inv));
        }
        mismatch.map_or(Verdict::Agrees, Verdict::Differs)
    }

    /// Compares `statistics`, which were computed on `space`, with the table.
    pub fn judge_statistics(&self, space: &Space, statistics: &RowStatistics) -> Verdict {
        let counts = statistics.list_counts(self.has_comparable_classes(space));
        let types = &statistics.symmetry_types;
        self.judge_cells(statistics.depth, |key| {
            let is_type = !types.is_empty() && key.starts_with(char::is_uppercase);
            let count = counts.iter().find(|(name, _)| name == key);
            (count.map(|&(_, count)| count))
                .or(is_type.then(|| types.get(key).copied().unwrap_or(0)))
        })
    }

    /// Compares each cell at `depth` with the value that `find_counted` has for its key, if any.
    fn judge_cells(&self, depth: u32, find_counted: impl Fn(&str) -> Option<u128>) -> Verdict {
        let record = self.iter_records().find(|record| record.0 == depth);
        let mut verdict = Verdict::Unpublished;
        for (column, published) in record.map(|(_, cells)| cells).unwrap_or_default() {
            match find_counted(column) {
                Some(counted) if counted != published => {
                    return Verdict::Differs(Mismatch {
                        depth,
                        column,
                        counted,
                        published,
                    });
                }
                Some(_) => verdict = Verdict::Agrees,
                None => {}
            }
        }
        verdict
    }

    /// Returns the first published row that contradicts a complete count ending at `last_depth`.
    pub(crate) fn check_last_depth(&self, last_depth: u32) -> Option<Mismatch> {
        let is_missing = |row: &&Row| row.depth > last_depth && row.positions > 0;
        let missing_row = self.rows().iter().find(is_missing)?;
        Some(Mismatch {
            depth: missing_row.depth,
            column: "positions",
            counted: 0,
            published: missing_row.positions,
        })
    }
}
