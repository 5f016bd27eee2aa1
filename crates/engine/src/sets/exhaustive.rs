//! The `bfs` engine for subsets, goal sets and statistics: it stores every position, and then
//! examines one of each symmetry class.

use std::cmp::Ordering;

use super::component_codecs::{ComponentCodecs, ComponentView};
use super::component_table::ComponentTable;
use super::row_sums::{RowSums, SymmetryMaps};
use crate::error::{EngineLimit, Error, PlanError};
use crate::observer::{ListedClass, Observer};
use crate::request::{Engine, Request};
use crate::row_collector::RowCollector;
use crate::states::{DistanceTable, StateCodec};
use crate::statistics::{Neighbours, StatisticsAccumulator};
use crate::system::memory_budget::MemoryBudget;

/// The number of positions that are examined between checks for cancellation.
const STATES_PER_CHECK: usize = 1 << 10;

/// Gives `collector` the rows of `space` for `request`, within `budget`, and appends the sums of
/// their statistics to `statistics`. `observer` can cancel, and receives any listed classes.
pub fn count_exhaustively(
    space: &cubecensus_puzzle::Space,
    request: &Request,
    budget: &MemoryBudget,
    collector: &mut RowCollector<'_>,
    statistics: &mut Vec<StatisticsAccumulator>,
    observer: &dyn Observer,
) -> Result<(), Error> {
    let codec = StateCodec::new(space, None, Engine::Bfs)?;
    let symmetries = SymmetryMaps::new(&codec, request);
    let mut table = DistanceTable::from_goals(&codec, budget)?;
    // The words from the listed goals to the others.
    let mut setups = None;
    if !space.goal_components().is_empty() {
        while !table.is_exhausted() {
            table.expand_level(|_| {}, observer)?;
        }
        let goal_table = select_goals(&table, budget, observer)?;
        let positions = std::mem::replace(&mut table, goal_table);
        setups = observer.class_sink().map(|_| positions);
    }
    while let Some(depth) = collector.next_depth() {
        collector.progress.report_positions(0.0);
        if depth > 0 {
            table.expand_level(|_| {}, observer)?;
        }
        let sink = observer
            .class_sink()
            .filter(|sink| sink.accepts_depth(depth));
        let mut sums = RowSums::default();
        for index in table.level(depth) {
            if index % STATES_PER_CHECK == 0 {
                observer.check_cancelled()?;
            }
            let state = table.get_state(index);
            if !symmetries.is_canonical(state) || !is_in_subset(&codec, state, Engine::Bfs)? {
                continue;
            }
            let neighbours = (request.statistics.needs_neighbours())
                .then(|| count_neighbours(&table, state, depth));
            sums.add_class(&symmetries, state, neighbours);
            if let Some(sink) = sink.filter(|sink| !sink.is_full()) {
                let (word, goal_index) = table.find_word(index);
                let find_setup = |setups: &DistanceTable<'_>| {
                    let index = setups.find_state(table.get_state(goal_index));
                    setups
                        .find_word(index.expect("every goal is in the space"))
                        .0
                };
                sink.push(ListedClass {
                    position: codec.decode(state),
                    setup: setups.as_ref().map(find_setup).unwrap_or_default(),
                    word,
                })?;
            }
        }
        collector.record_row(sums.to_row(&codec, depth, request)?)?;
        statistics.push(sums.statistics);
    }
    Ok(())
}

/// Returns whether the subset of the space of `codec`, if it has one, contains `state`. `engine` is
/// named in the error if the test exceeds its work limit.
pub(super) fn is_in_subset(
    codec: &StateCodec<'_>,
    state: &[u8],
    engine: Engine,
) -> Result<bool, Error> {
    let subset = codec.space.subset();
    let limit = EngineLimit::GroupTooLarge;
    let is_member = subset.map_or(Some(true), |subset| subset.contains(&codec.decode(state)));
    Ok(is_member.ok_or(PlanError::Unsupported { engine, limit })?)
}

/// Returns a table whose level 0 has those of `positions` that are in the goal set, within
/// `budget`. `observer` can cancel.
fn select_goals<'a>(
    positions: &DistanceTable<'a>,
    budget: &MemoryBudget,
    observer: &dyn Observer,
) -> Result<DistanceTable<'a>, Error> {
    let codec = positions.codec;
    let component_codecs = ComponentCodecs::new(codec.space, Engine::Bfs)?;
    let components = ComponentTable::create_all(&component_codecs, budget, observer)?;
    let mut goals = DistanceTable::new(codec, budget);
    for index in 0..positions.len() {
        if index % STATES_PER_CHECK == 0 {
            observer.check_cancelled()?;
        }
        let state = positions.get_state(index);
        let position = codec.decode(state);
        let is_goal = |view: &ComponentView| {
            let depth = components[view.table_index].find_depth(&mut view.encode(&position));
            depth.is_some()
        };
        if component_codecs.views.iter().any(is_goal) {
            goals.insert_root(state)?;
        }
    }
    Ok(goals)
}

/// Counts the neighbours of `state`, which is at `depth`, the last level of `table`.
fn count_neighbours(table: &DistanceTable<'_>, state: &[u8], depth: u32) -> Neighbours {
    let mut neighbours = Neighbours::default();
    let mut successor = vec![0; state.len()];
    for map in &table.codec.moves {
        map.apply(state, &mut successor);
        match (table.find_state(&successor)).map(|index| table.get_depth(index).cmp(&depth)) {
            Some(Ordering::Less) => neighbours.reducing_count += 1,
            Some(_) => neighbours.level_count += 1,
            None => {}
        }
    }
    neighbours
}
