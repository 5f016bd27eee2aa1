//! The files of a bitset checkpoint: a record of checksums, and one memory-mapped file for each bitset.
//!
//! A level overwrites only the oldest visited set. The previous record, and the sets whose checksums
//! it holds, therefore stay valid until the next record replaces it atomically.

use cubecensus_puzzle::{Colour, Space};
use serde::{Deserialize, Serialize};

use super::coordinate::{ColourPartition, find_version1_coordinate};
use super::index::BitNumbering;
use super::indexed_space::IndexSpec;
use super::plan::BitsetPlan;
use super::segments::SlotSplit;
use crate::error::{CheckpointDefect, Error};
use crate::row::Row;
use crate::run_directory::RunDirectory;
use crate::statistics::StatisticsAccumulator;

const RECORD_FILE: &str = "bitset-level";
/// Rows leave the record in groups of this size, so that a level writes a bounded number of them.
const ROWS_PER_FILE: usize = 64;

/// The finished levels of a search.
#[derive(Default, Serialize, Deserialize)]
pub struct LevelRecord {
    /// The checksum of the position index.
    #[serde(rename = "index")]
    pub index_checksum: u64,
    /// The label of each colour. It is absent if the search began in format version 1, and the bits
    /// are then numbered as in that format.
    #[serde(default)]
    pub row_coordinate: Option<Vec<Colour>>,
    /// Whether the rows of that coordinate are in slot order.
    #[serde(default)]
    pub slot_order: bool,
    /// The division of the slots, if the index has segments instead of a row coordinate.
    #[serde(default)]
    pub slot_split: Option<SlotSplit>,
    /// The number of files that hold the earlier rows of the table, [`ROWS_PER_FILE`] in each.
    #[serde(default)]
    pub row_file_count: usize,
    /// The other finished rows; in a loaded record, all of them.
    pub rows: Vec<Row>,
    /// The sums of the statistics of every finished row, if those are computed.
    #[serde(default)]
    pub statistics: Vec<StatisticsAccumulator>,
    /// The checksums of the visited sets that the next level reads, latest first, and then those of
    /// the depth planes.
    #[serde(rename = "digests")]
    pub bitset_checksums: Vec<u64>,
}

/// A run directory, and the identity of the index that its bitsets follow.
pub struct CheckpointLocation<'a> {
    /// The directory of the files.
    pub directory: &'a RunDirectory,
    /// The latest record.
    record: LevelRecord,
}

impl LevelRecord {
    /// Returns the record in `directory`, if there is one.
    ///
    /// # Errors
    ///
    /// The record is corrupt or unreadable.
    pub fn load(directory: &RunDirectory) -> Result<Option<Self>, Error> {
        let Some(mut record): Option<Self> = directory.load_record(RECORD_FILE)? else {
            return Ok(None);
        };
        let mut rows = Vec::new();
        for file_index in 0..record.row_file_count {
            let file_rows: Option<Vec<Row>> =
                directory.load_record(&format_row_file_name(file_index))?;
            rows.extend(file_rows.into_iter().flatten());
        }
        rows.append(&mut record.rows);
        let has_every_depth = rows.iter().zip(0..).all(|(row, depth)| row.depth == depth);
        if !has_every_depth {
            return Err(directory.checkpoint_error(CheckpointDefect::Corrupt));
        }
        Ok(Some(Self { rows, ..record }))
    }

    /// Returns the index of the record's bitsets, in a search of `space` with `plan`, or `None` if the
    /// record does not describe a coordinate of `space`.
    pub fn restore_index_spec(&self, space: &Space, plan: &BitsetPlan) -> Option<IndexSpec> {
        let Some(labels) = &self.row_coordinate else {
            let (coordinate, stage_trial_count) =
                find_version1_coordinate(space, &plan.chain, &plan.options)?;
            return Some(IndexSpec {
                partition: coordinate.partition,
                numbering: BitNumbering::DiscoveryOrder,
                stage_trial_count,
            });
        };
        Some(IndexSpec {
            partition: ColourPartition::from_labels(space, labels)?,
            numbering: match self.slot_order {
                true => plan
                    .options
                    .has_slot_order
                    .then_some(BitNumbering::SlotOrder)?,
                false => BitNumbering::Lexicographic,
            },
            stage_trial_count: plan.stage_trial_count,
        })
    }

    /// Returns a record without rows, for the row index that has `spec` and `index_checksum`.
    pub fn for_rows(spec: &IndexSpec, index_checksum: u64) -> Self {
        Self {
            index_checksum,
            row_coordinate: (spec.numbering != BitNumbering::DiscoveryOrder)
                .then(|| spec.partition.labels().to_vec()),
            slot_order: spec.numbering == BitNumbering::SlotOrder,
            ..Self::default()
        }
    }
}

impl<'a> CheckpointLocation<'a> {
    /// Returns the location in `directory` for the index that `empty_record` describes.
    ///
    /// # Errors
    ///
    /// `record`, the directory's existing record, was written with another index.
    pub fn new(
        directory: &'a RunDirectory,
        empty_record: LevelRecord,
        record: Option<&LevelRecord>,
    ) -> Result<Self, Error> {
        if record.is_some_and(|record| record.index_checksum != empty_record.index_checksum) {
            return Err(directory.checkpoint_error(CheckpointDefect::OtherNumbering));
        }
        let row_file_count = record.map_or(0, |record| record.row_file_count);
        Ok(Self {
            directory,
            record: LevelRecord {
                row_file_count,
                ..empty_record
            },
        })
    }

    /// Replaces the record with one for `rows`, which extend the saved ones, their `statistics` and
    /// `bitset_checksums`.
    ///
    /// # Errors
    ///
    /// A file cannot be written.
    pub fn save_record(
        &mut self,
        rows: &[Row],
        statistics: &[StatisticsAccumulator],
        bitset_checksums: Vec<u64>,
    ) -> Result<(), Error> {
        let record = &mut self.record;
        let mut unfiled_rows = &rows[record.row_file_count * ROWS_PER_FILE..];
        // The record retains the last row, so that a missing file leaves a gap in the depths.
        while unfiled_rows.len() > ROWS_PER_FILE {
            let (file_rows, later_rows) = unfiled_rows.split_at(ROWS_PER_FILE);
            self.directory
                .save_record(&format_row_file_name(record.row_file_count), &file_rows)?;
            record.row_file_count += 1;
            unfiled_rows = later_rows;
        }
        record.rows = unfiled_rows.to_vec();
        record.statistics = statistics.to_vec();
        record.bitset_checksums = bitset_checksums;
        self.directory.save_record(RECORD_FILE, record)
    }
}

/// Returns the name of the file of rows at `file_index`.
fn format_row_file_name(file_index: usize) -> String {
    format!("bitset-rows-{file_index}")
}

/// Returns the file name of the visited set at `ring_index`.
pub fn format_visited_set_name(ring_index: usize) -> String {
    format!("bitset-layer-{ring_index}")
}

/// Returns the file name of the depth plane `plane_index`.
pub fn format_depth_plane_name(plane_index: usize) -> String {
    format!("bitset-digit-{plane_index}")
}
