//! Counts a goal set that depends on only some pieces in the space of those pieces, by any engine.
//! Each position there represents equally many of the whole space.

use cubecensus_puzzle::Space;

use crate::observer::{Observer, Progress};
use crate::request::{Engine, Request};
use crate::row::Row;

/// The smaller space that has the distances of a goal set.
#[derive(Clone, Copy)]
pub struct GoalQuotient<'a> {
    pub space: &'a Space,
    /// The positions of the whole space that each of its positions represents.
    multiplier: u128,
}

impl<'a> GoalQuotient<'a> {
    /// Returns the quotient of `space`, if it has one that suffices for `request`.
    pub fn find(space: &'a Space, request: &Request) -> Option<Self> {
        let needs_whole_space = request.needs_all_symmetries()
            || request.antipodes > 0
            || request.shard.is_some()
            || matches!(request.engine, Some(Engine::Patterns | Engine::Join));
        let quotient = space.goal_quotient().filter(|_| !needs_whole_space)?;
        // Every row then fits too.
        let size = u128::try_from(space.size()?).ok()?;
        Some(Self {
            space: quotient,
            multiplier: size / u128::try_from(quotient.size()?).ok()?,
        })
    }

    /// Returns the row of the whole space for `row` of the quotient.
    pub fn scale_row(self, row: &Row) -> Row {
        Row {
            positions: row.positions * self.multiplier,
            ..*row
        }
    }

    /// Returns an observer of the quotient that reports the whole space to `observer`.
    pub fn wrap_observer(self, observer: &'a dyn Observer) -> impl Observer {
        ScalingObserver {
            quotient: self,
            observer,
        }
    }
}

struct ScalingObserver<'a> {
    quotient: GoalQuotient<'a>,
    observer: &'a dyn Observer,
}

impl Observer for ScalingObserver<'_> {
    fn row(&self, row: &Row) {
        self.observer.row(&self.quotient.scale_row(row));
    }

    fn progress(&self, progress: Progress) {
        self.observer.progress(Progress {
            positions: progress.positions * self.quotient.multiplier as f64,
            ..progress
        });
    }

    fn should_stop(&self) -> bool {
        self.observer.should_stop()
    }
}
