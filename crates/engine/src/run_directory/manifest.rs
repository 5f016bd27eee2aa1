//! The manifest: the record that identifies the count in a run directory.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::record::read_record;
use crate::error::{CheckpointError, CountDifference};
use crate::request::{Engine, Shard, Statistics};

/// The name of the manifest's file.
pub(crate) const MANIFEST_FILE: &str = "cubecensus-run";

/// The parameters that every process of a count must share.
///
/// The thread count, the memory limit, the back end and the table depth may change on resuming.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub(crate) engine: Engine,
    /// The last depth, or `None` for the whole space.
    pub(crate) depth: Option<u32>,
    #[serde(rename = "classes")]
    pub(crate) counts_classes: bool,
    /// Whether the bitset engine stores each position's depth, to list antipodes.
    #[serde(rename = "antipodes")]
    pub(crate) stores_depths: bool,
    /// The XXH3 digest of the coset coordinate, if the engine uses one.
    #[serde(rename = "outer")]
    pub(crate) coordinate_digest: Option<String>,
    /// The coset coordinate, as the value of each colour. Format version 1 has only the digest.
    #[serde(rename = "coset_coordinate", default)]
    pub(crate) coordinate_values: Option<Vec<u8>>,
    pub(crate) shard: Option<Shard>,
    #[serde(default)]
    pub(crate) statistics: Statistics,
}

impl Manifest {
    /// Reads the manifest in `directory`, if any. It must be of the space with `fingerprint`.
    pub(crate) fn read(
        directory: &Path,
        fingerprint: u128,
    ) -> Result<Option<Self>, CheckpointError> {
        match read_record(directory, MANIFEST_FILE)? {
            Some(record) if record.fingerprint != fingerprint => {
                Err(CheckpointError::CountMismatch {
                    directory: directory.into(),
                    difference: CountDifference::Space,
                })
            }
            record => Ok(record.map(|record| record.value)),
        }
    }

    /// Fails unless `requested` is the count that this manifest, read from `directory`, describes.
    pub(crate) fn check_compatible(
        &self,
        requested: &Self,
        directory: &Path,
    ) -> Result<(), CheckpointError> {
        match self.find_difference(requested) {
            Some(difference) => Err(CheckpointError::CountMismatch {
                directory: directory.into(),
                difference,
            }),
            None => Ok(()),
        }
    }

    /// Returns this manifest's value of the first parameter in which it differs from `other`.
    pub(crate) fn find_difference(&self, other: &Self) -> Option<CountDifference> {
        if self.depth != other.depth {
            Some(CountDifference::Depth(self.depth))
        } else if self.counts_classes != other.counts_classes {
            Some(CountDifference::Classes(self.counts_classes))
        } else if !self.statistics.has_same_sums(other.statistics) {
            Some(CountDifference::Statistics(self.statistics))
        } else if self.shard != other.shard {
            Some(CountDifference::Shard(self.shard))
        } else if self.engine != other.engine {
            Some(CountDifference::Engine(self.engine))
        } else if self.stores_depths != other.stores_depths {
            Some(CountDifference::Antipodes(self.stores_depths))
        } else if self.coordinate_digest != other.coordinate_digest {
            Some(CountDifference::Cosets)
        } else {
            None
        }
    }
}
