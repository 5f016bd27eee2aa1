//! Independent checks of a count's rows: Hoey's recurrence, and the published table of the space.
//!
//! [`count`](crate::count), [`verify`](crate::verify) and the command all use [`CensusChecker`].

use cubecensus_analysis::hoey::HoeyCheck;
pub use cubecensus_analysis::hoey::{BoundCheck, Expectation};
use cubecensus_engine::{Census, CheckError, Ending, Error, Row, RowStatistics};
use cubecensus_puzzle::Space;
use itertools::Itertools;
use num_bigint::BigUint;

use crate::published::{Mismatch, Table, Verdict};

/// One failed check.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CheckFailure {
    /// A value differs from the published table.
    #[error("{mismatch} ({table_name})")]
    PublishedValue {
        /// The name of the table in the catalogue.
        table_name: &'static str,
        /// The two values.
        mismatch: Mismatch,
    },
    /// The size of the space, from group theory, differs from the published size.
    #[error("the space has {computed} positions but {published} was published ({table_name})")]
    PublishedSize {
        /// The name of the table in the catalogue.
        table_name: &'static str,
        /// The size of the space.
        computed: BigUint,
        /// The size in the table.
        published: BigUint,
    },
    /// A row contradicts Hoey's recurrence.
    #[error(
        "at depth {depth}, the upper bound from Hoey's recurrence minus the row is {} but must be {}",
        bound_check.shortfall,
        format_expectation(bound_check.expectation)
    )]
    HoeyBound {
        /// The depth of the row.
        depth: u32,
        /// The bound, and the actual and the required difference from it.
        bound_check: BoundCheck,
    },
}

/// The failed checks of one count, in order of depth. There is at least one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.iter().format("\n"))]
pub struct FailedChecks(pub Vec<CheckFailure>);

impl From<FailedChecks> for Error {
    fn from(failures: FailedChecks) -> Self {
        CheckError::External(Box::new(failures)).into()
    }
}

/// The results of the checks of one row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RowChecks {
    /// The comparison with Hoey's bound. `None` at depth 0, and if the space has no recurrence.
    pub hoey: Option<BoundCheck>,
    /// The comparison with the published table.
    pub published: Verdict,
}

/// Checks the rows of one count, in order of depth, and collects the failures.
#[derive(Debug)]
pub struct CensusChecker<'a> {
    space: &'a Space,
    table: Option<&'static Table>,
    hoey_check: Option<HoeyCheck>,
    position_counts: Vec<u128>,
    failures: Vec<CheckFailure>,
}

impl<'a> CensusChecker<'a> {
    /// Creates a checker for the rows of `space` up to `max_depth`, or for all rows if that is
    /// `None`. The published table is [`Table::matching`].
    ///
    /// # Errors
    ///
    /// Fails if the small search that calibrates Hoey's recurrence cannot run.
    pub fn new(space: &'a Space, max_depth: Option<u32>) -> Result<Self, Error> {
        Self::with_table(space, max_depth, Table::matching(space))
    }

    /// Creates a checker as [`Self::new`] does for `space` and `max_depth`, with `table` as the
    /// published table.
    ///
    /// # Errors
    ///
    /// As for [`Self::new`].
    pub fn with_table(
        space: &'a Space,
        max_depth: Option<u32>,
        table: Option<&'static Table>,
    ) -> Result<Self, Error> {
        // The recurrence bounds neither the rows of a subset nor those from a large goal set.
        let hoey_check = match space.has_sets() {
            true => Ok(None),
            false => HoeyCheck::for_count(space, max_depth),
        };
        let hoey_check = hoey_check.map_err(|error| match error {
            cubecensus_analysis::Error::Engine(error) => error,
            error => CheckError::External(Box::new(error)).into(),
        })?;
        Ok(Self {
            space,
            table,
            hoey_check,
            position_counts: Vec::new(),
            failures: Vec::new(),
        })
    }

    /// Returns the published table that rows are compared with.
    pub fn table(&self) -> Option<&'static Table> {
        self.table
    }

    /// Returns whether the space is that of the published table of the whole 3x3x3 in quarter
    /// turns or face turns, where Hoey's bound is close to every known row.
    pub fn has_tight_hoey_bound(&self) -> bool {
        let hoey_check = self.hoey_check.as_ref();
        self.table.is_some() && hoey_check.is_some_and(HoeyCheck::is_whole_cube)
    }

    /// Checks `row`, which must follow the previous one, starting at depth 0.
    pub fn check_row(&mut self, row: &Row) -> RowChecks {
        self.position_counts.push(row.positions);
        let hoey =
            (self.hoey_check.as_ref()).and_then(|hoey| hoey.check_row(&self.position_counts));
        if let Some(bound_check) = hoey.filter(|bound_check| !bound_check.is_satisfied()) {
            self.failures.push(CheckFailure::HoeyBound {
                depth: row.depth,
                bound_check,
            });
        }
        let mut published = Verdict::Unpublished;
        if let Some(table) = self.table {
            published = table.judge(self.space, row);
            if let Verdict::Differs(mismatch) = &published {
                self.record_mismatch(table, mismatch.clone());
            }
        }
        RowChecks { hoey, published }
    }

    /// Compares `statistics` with the published statistics of the space. Returns the tables that
    /// have any of its values.
    pub fn check_statistics(&mut self, statistics: &[RowStatistics]) -> Vec<&'static Table> {
        let mut compared_tables = Vec::new();
        let table = self.table.filter(|_| !statistics.is_empty());
        for table in table.into_iter().flat_map(Table::iter_statistics_tables) {
            let mut is_compared = false;
            for row in statistics {
                let verdict = table.judge_statistics(self.space, row);
                is_compared |= verdict != Verdict::Unpublished;
                if let Verdict::Differs(mismatch) = verdict {
                    self.record_mismatch(table, mismatch);
                }
            }
            compared_tables.extend(is_compared.then_some(table));
        }
        compared_tables
    }

    /// Checks the size of the space and, if `ending` is complete, that no published row is deeper.
    pub fn check_ending(&mut self, ending: &Ending) {
        let Some(table) = self.table else {
            return;
        };
        if *ending == Ending::Complete
            && let Some(last_depth) = self.position_counts.len().checked_sub(1)
            && let Some(mismatch) = table.check_last_depth(last_depth as u32)
        {
            self.record_mismatch(table, mismatch);
        }
        let published = table.size();
        if let Some(computed) = self.space.size().filter(|&size| *size != published) {
            self.failures.push(CheckFailure::PublishedSize {
                table_name: &table.name,
                computed: computed.clone(),
                published,
            });
        }
    }

    /// Ends the checks.
    ///
    /// # Errors
    ///
    /// Returns every check that failed.
    pub fn finish(self) -> Result<(), FailedChecks> {
        if self.failures.is_empty() {
            Ok(())
        } else {
            Err(FailedChecks(self.failures))
        }
    }

    /// Checks all rows of `census`, and its ending.
    ///
    /// # Errors
    ///
    /// Returns every check that failed.
    pub fn check_census(mut self, census: &Census) -> Result<(), FailedChecks> {
        for row in &census.rows {
            self.check_row(row);
        }
        self.check_statistics(&census.statistics);
        self.check_ending(&census.ending);
        self.finish()
    }

    /// Returns Hoey's bound for each depth from 1: for the checked rows, and then from its own
    /// output until the sum reaches the size of the space. Empty unless the bound is tight.
    pub fn extrapolate_hoey_bounds(&self) -> Vec<u128> {
        let hoey_check = self.hoey_check.as_ref().filter(|hoey| hoey.is_whole_cube());
        let size = self.space.size().and_then(|size| size.try_into().ok());
        let Some((hoey_check, size)) = hoey_check.zip(size) else {
            return Vec::new();
        };
        let recurrence = hoey_check.recurrence();
        let mut counts = self.position_counts.clone();
        let mut bounds = (1..counts.len())
            .map(|depth| recurrence.predict_next_row(&counts[..depth]))
            .collect_vec();
        while (1..size).contains(&counts.iter().sum::<u128>()) {
            let bound = recurrence.predict_next_row(&counts);
            bounds.push(bound);
            counts.push(bound);
        }
        bounds
    }

    /// Records `mismatch` with `table` as a failure.
    fn record_mismatch(&mut self, table: &'static Table, mismatch: Mismatch) {
        self.failures.push(CheckFailure::PublishedValue {
            table_name: &table.name,
            mismatch,
        });
    }
}

/// Formats the difference from Hoey's bound that `expectation` requires.
fn format_expectation(expectation: Expectation) -> String {
    match expectation {
        Expectation::Equal => "0".into(),
        Expectation::ShortBy(difference) => difference.to_string(),
        Expectation::AtMost => "0 or more".into(),
    }
}
