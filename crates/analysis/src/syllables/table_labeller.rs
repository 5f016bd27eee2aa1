//! The bottleneck rule on the symmetry-reduced frontier table, with one label for each entry.
//!
//! Only the labels of the levels from which a move can still lead to a new level are stored.

use std::collections::VecDeque;

use cubecensus_engine::StopReason;
use cubecensus_engine::internal::frontier::{BucketReader, EntryValues, FrontierTable};
use cubecensus_engine::internal::symmetry::tables::SymmetryIndex;
use cubecensus_engine::internal::{MemoryBudget, Reservation};

use super::census::RecurrenceTerm;
use super::labeller::{LabelledBatch, Labeller, LevelTask};
use super::labels::{
    Label, LabelStabilisers, NO_SYLLABLE, get_length_index, map_label, pack_label,
};
use crate::error::Error;
use crate::means::Means;

/// A task reports its progress, and checks for cancellation, after this many entries.
const REPORT_INTERVAL_ENTRIES: usize = 1 << 13;

/// The labels of one non-empty level.
struct LevelLabels {
    depth: u32,
    labels: EntryValues,
    _reservation: Reservation,
}

/// The results and the scratch buffer of one parallel task.
#[derive(Default)]
struct TaskResult {
    /// The number of positions by the length index of their first syllable.
    position_counts: Vec<u64>,
    /// New syllables, each with a non-identity symmetry that fixes it.
    fixed_syllables: Vec<(Label, SymmetryIndex)>,
    unreported_entry_count: usize,
}

/// A frontier table with the labels of its last levels.
pub(super) struct TableLabeller<'a> {
    table: FrontierTable<'a>,
    means: Means<'a>,
    stabilisers: LabelStabilisers,
    stabiliser_reservation: Reservation,
    /// 0, and then each depth that has a syllable.
    syllable_lengths: Vec<u32>,
    /// The oldest level first.
    stored_levels: VecDeque<LevelLabels>,
}

impl<'a> TableLabeller<'a> {
    /// Returns a labeller of the empty `table` that allocates from `budget`. The observer of `means`
    /// can cancel it.
    pub fn new(table: FrontierTable<'a>, budget: &MemoryBudget, means: Means<'a>) -> Self {
        Self {
            stabilisers: LabelStabilisers::new(table.space(), table.symmetry_tables()),
            stabiliser_reservation: budget.reserve_nothing(),
            syllable_lengths: Vec::new(),
            stored_levels: VecDeque::new(),
            table,
            means,
        }
    }

    /// Allocates the labels of the level at `depth`.
    fn allocate_labels(&self, depth: u32) -> Result<LevelLabels, cubecensus_engine::Error> {
        let id_count = self.table.entry_id_count(depth);
        let budget = self.stabiliser_reservation.budget();
        Ok(LevelLabels {
            depth,
            _reservation: budget.reserve((id_count * size_of::<Label>()) as u64)?,
            labels: EntryValues::new(id_count)?,
        })
    }

    /// Returns, for each generator, the labels of the level from which it leads to `depth`.
    fn list_parent_labels(&self, depth: u32) -> Vec<&[Label]> {
        let find_labels = |cost: u32| {
            let parent_depth = depth.checked_sub(cost)?;
            let levels = &self.stored_levels;
            let index = levels
                .binary_search_by_key(&parent_depth, |level| level.depth)
                .ok()?;
            Some(levels[index].labels.as_slice())
        };
        (self.table.space().generators().iter())
            .map(|generator| find_labels(generator.cost).unwrap_or_default())
            .collect()
    }

    /// Sets `labels` to the label on which each entry's parents in `bucket` agree, or else to the
    /// entry's own, with `length_index`. `parent_labels` is from [`Self::list_parent_labels`].
    fn inherit_labels(
        &self,
        bucket: &mut BucketReader<'_>,
        parent_labels: &[&[Label]],
        length_index: u16,
        labels: &mut [Label],
    ) {
        let tables = self.table.symmetry_tables();
        let first_entry_id = bucket.first_entry_id();
        bucket.for_each_parent(|parent| {
            let stored = parent_labels[parent.generator_index][parent.entry_id];
            let inherited = map_label(tables, stored, tables.inverse(parent.symmetry));
            let label = &mut labels[parent.child_index];
            if stored != NO_SYLLABLE && *label == NO_SYLLABLE {
                *label = inherited;
            } else if stored == NO_SYLLABLE
                || !self.stabilisers.are_equivalent(tables, *label, inherited)
            {
                *label = pack_label(
                    length_index,
                    (first_entry_id + parent.child_index) as u32,
                    0,
                );
            }
        });
    }

    /// Labels the last level of the table, whose syllables get `length_index`, as `task` specifies.
    /// The labels are written to `output`, if any.
    fn label_buckets(
        &self,
        length_index: u16,
        task: LevelTask<'_>,
        output: Option<&mut EntryValues>,
    ) -> Result<Vec<TaskResult>, Error> {
        let depth = self.table.level_count() - 1;
        let parent_labels = self.list_parent_labels(depth);
        let writer = output.map(EntryValues::as_writer);
        let new_result = || TaskResult {
            position_counts: vec![0; self.syllable_lengths.len()],
            ..TaskResult::default()
        };
        self.table
            .fold_buckets(depth, new_result, |result, bucket, labels| {
                self.inherit_labels(bucket, &parent_labels, length_index, labels);
                if depth > 0 && bucket.has_symmetries() {
                    canonicalise_syllables(
                        bucket,
                        length_index,
                        labels,
                        &mut result.fixed_syllables,
                    );
                }
                let orbit_size = bucket.orbit_size() as u64;
                for &label in &*labels {
                    result.position_counts[usize::from(get_length_index(label))] += orbit_size;
                }
                if let Some(writer) = writer {
                    writer.store(bucket.first_entry_id(), labels);
                }
                if let Some(visitor) = task.visitor {
                    (visitor.visit)(&LabelledBatch {
                        depth,
                        position_count: labels.len(),
                        get_position: &bucket.unpack_positions(),
                        get_first_length: &|index| {
                            self.syllable_lengths[usize::from(get_length_index(labels[index]))]
                        },
                    })?;
                }
                result.unreported_entry_count += labels.len();
                if result.unreported_entry_count >= REPORT_INTERVAL_ENTRIES {
                    self.report_entries(task, std::mem::take(&mut result.unreported_entry_count));
                    self.means.check_cancelled()?;
                }
                Ok(())
            })
    }

    /// Reports to `task` that `entry_count` entries have been built, or labelled.
    fn report_entries(&self, task: LevelTask<'_>, entry_count: usize) {
        (task.report_positions)((entry_count * self.table.symmetry_tables().order()) as f64 / 2.0);
    }
}

impl Labeller for TableLabeller<'_> {
    fn label_next_level(&mut self, task: LevelTask<'_>) -> Result<Vec<RecurrenceTerm>, Error> {
        let depth = self.table.level_count();
        let min_parent_depth = depth.saturating_sub(self.table.space().max_move_cost());
        while (self
            .stored_levels
            .pop_front_if(|level| level.depth < min_parent_depth))
        .is_some()
        {}
        let positions_per_entry = self.table.symmetry_tables().order() as f64 / 2.0;
        self.table
            .expand_level(self.means.observer, &|entry_count| {
                (task.report_positions)(entry_count as f64 * positions_per_entry);
            })?;
        if self.table.entry_count(depth) == 0 {
            return Ok(Vec::new());
        }
        let max_entry_count = u32::MAX as usize;
        if self.table.entry_id_count(depth) > max_entry_count {
            return Err(Error::Engine(
                StopReason::LevelOverflow {
                    depth,
                    max_entry_count,
                }
                .into(),
            ));
        }
        let length_index = u16::try_from(self.syllable_lengths.len()).map_err(|_| {
            Error::Engine(
                StopReason::DepthLimit {
                    max_depth: depth - 1,
                }
                .into(),
            )
        })?;
        self.syllable_lengths.push(depth);

        let mut level = (!task.is_last)
            .then(|| self.allocate_labels(depth))
            .transpose()?;
        let output = level.as_mut().map(|level| &mut level.labels);
        let results = self.label_buckets(length_index, task, output)?;
        self.stored_levels.extend(level);
        let mut terms: Vec<_> = (self.syllable_lengths.iter())
            .map(|&length| RecurrenceTerm {
                length,
                position_count: 0,
            })
            .collect();
        for result in results {
            self.report_entries(task, result.unreported_entry_count);
            for (term, position_count) in terms.iter_mut().zip(result.position_counts) {
                term.position_count += position_count;
            }
            if !task.is_last {
                let bytes = result.fixed_syllables.len() * LabelStabilisers::BYTES_PER_INSERTION;
                self.stabiliser_reservation.grow(bytes as u64)?;
                for (label, symmetry) in result.fixed_syllables {
                    self.stabilisers.insert(label, symmetry);
                }
            }
        }
        if terms[usize::from(length_index)].position_count == 0 {
            self.syllable_lengths.pop();
        }
        terms.retain(|term| term.position_count > 0);
        Ok(terms)
    }
}

/// Relabels each new syllable in `labels`, which has `length_index`, as an image of the first entry
/// of `bucket` that is symmetric to it. Appends that entry's stabiliser to `fixed_syllables`.
fn canonicalise_syllables(
    bucket: &mut BucketReader<'_>,
    length_index: u16,
    labels: &mut [Label],
    fixed_syllables: &mut Vec<(Label, SymmetryIndex)>,
) {
    let is_syllable = |label: Label| get_length_index(label) == length_index;
    if !labels.iter().copied().any(is_syllable) {
        return;
    }
    let first_entry_id = bucket.first_entry_id();
    let label_image =
        |index, symmetry| pack_label(length_index, (first_entry_id + index) as u32, symmetry);
    let mut fixed_entries = Vec::new();
    bucket.for_each_preimage(|symmetry, entry_index, preimage_index| {
        let label = &mut labels[entry_index];
        if is_syllable(*label) {
            *label = label_image(preimage_index, symmetry).min(*label);
            if preimage_index == entry_index {
                fixed_entries.push((entry_index, symmetry));
            }
        }
    });
    let representatives =
        (fixed_entries.into_iter()).filter(|&(index, _)| labels[index] == label_image(index, 0));
    fixed_syllables.extend(representatives.map(|(index, symmetry)| (labels[index], symmetry)));
}
