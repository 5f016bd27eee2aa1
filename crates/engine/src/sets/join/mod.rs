//! The `join` engine: it finds every word of one cost that ends in a subset, by meeting in the
//! middle on the pieces that the subset's pattern distinguishes.
//!
//! Suffixes are enumerated backwards from the pattern, up to symmetry, and looked up among the
//! prefixes from the goals. Each match gives a position, and a set of the symmetry classes found so
//! far shows whether it is new. So the work follows the subset, and not the size of the level.
//!
//! No class is missed: of all words of all its positions, take the smallest. Its prefix is the
//! smallest word of its own position, its pairs are canonical, and no symmetry that fixes its last
//! letters makes the letter before them smaller. If it ends with an *inner* generator, one that
//! preserves the pattern, the class follows from an earlier one without any search.

mod class_set;
mod cost;
mod forecast;
mod index;
mod search;
mod tables;
mod worker;

use cubecensus_puzzle::Space;

use self::class_set::{ClassLog, RowState};
use self::forecast::Forecast;
use self::index::JoinIndex;
use self::search::RowSearch;
use self::tables::JoinTables;
use crate::error::Error;
use crate::observer::Observer;
use crate::request::{Engine, Request};
use crate::row_collector::RowCollector;
use crate::run_directory::{LevelLog, RunDirectory};
use crate::states::{DistanceTable, StateCodec};
use crate::statistics::StatisticsAccumulator;
use crate::system::memory_budget::MemoryBudget;
use crate::system::task_rounds::TaskRounds;

pub(super) use self::cost::{Cost, JoinCostModel, WordCounts, to_float};

/// Gives `collector` the rows of the subset of `space` for `request`, within `budget` and with
/// checkpoints in `directory`, and returns the sums of their statistics. It runs on the current
/// pool. `observer` can cancel, and receives any listed classes.
pub fn count_by_join(
    space: &Space,
    request: &Request,
    budget: &MemoryBudget,
    directory: Option<&RunDirectory>,
    collector: &mut RowCollector<'_>,
    observer: &dyn Observer,
) -> Result<Vec<StatisticsAccumulator>, Error> {
    let subset = space.subset().expect("the plan checked for a subset");
    let codec = StateCodec::new(space, None, Engine::Join)?;
    let tables = JoinTables::new(&codec, subset, request, budget);
    let (thread_count, limit_bytes) = (rayon::current_num_threads(), budget.limit_bytes());
    let model = JoinCostModel::new(space, subset, &tables.pairs, thread_count, limit_bytes);
    let mut log = ClassLog::new(&tables.classes);
    let restore_log = |directory| LevelLog::restore(directory, &mut log, observer);
    let mut log_file = directory.map(restore_log).transpose()?;
    tables.record_found(log.count_positions());

    let mut prefixes = DistanceTable::from_goals(&codec, budget)?;
    let mut index: Option<JoinIndex> = None;
    let mut split_depth = None;
    let mut statistics = Vec::new();
    let mut forecast = Forecast::new(&model, subset, collector.last_depth());
    while let Some(depth) = collector.next_depth() {
        (collector.progress).set_work_fractions(forecast.list_work_fractions());
        collector.progress.report_fraction(0.0, 0.0);
        let split_depth = *split_depth.insert(model.choose_split(depth, split_depth));
        let mut state = log
            .find_state(depth)
            .cloned()
            .unwrap_or(RowState::new(depth));
        let is_resumed = state.is_finished;
        if !is_resumed {
            // The old index is dropped before the new one is built.
            index.take_if(|index| index.depth != split_depth);
            while prefixes.level_count() < split_depth {
                prefixes.expand_level(|_| {}, observer)?;
            }
            let index = match index {
                Some(ref index) => index,
                None => index.insert(JoinIndex::new(
                    &prefixes,
                    &tables.pairs,
                    &tables.hasher,
                    split_depth,
                    budget,
                    observer,
                )?),
            };
            let search = RowSearch::new(&tables, &prefixes, index, &log, depth, budget, observer);
            // Another split has other tasks. Repeating a task finds no new class.
            let task_digest = search.digest_tasks();
            if std::mem::replace(&mut state.task_digest, task_digest) != task_digest {
                state.finished_task_count = 0;
            }
            let tasks = state.finished_task_count..search.task_count();
            let mut rounds = TaskRounds::new(tasks, log_file.is_some());
            while !state.is_finished {
                state
                    .sums
                    .merge(search.run_round(&mut rounds, &collector.progress)?);
                state.finished_task_count = rounds.next_index();
                state.is_finished = rounds.is_finished();
                log.end_round(state.clone());
                (log_file.as_mut().map(|file| file.save_if_due(&log))).transpose()?;
            }
            search.list_smallest_words()?;
        }
        let row = state.sums.to_row(&codec, depth, request)?;
        forecast.record_row(row.positions, is_resumed);
        collector.record_row(row)?;
        statistics.push(state.sums.statistics);
    }
    Ok(statistics)
}
