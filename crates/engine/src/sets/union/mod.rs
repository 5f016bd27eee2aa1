//! Counts the positions at each distance from a union of goal components, without storing them.
//!
//! The locations of some pieces are enumerated up to symmetry. For each, all *completions* are
//! counted together, by the faster of two methods:
//!
//! | Method | Enumerates | Completions |
//! |---|---|---|
//! | Twist masks | Every piece that some component distinguishes | The twists of those pieces |
//! | Convolution | The pieces that several components distinguish | The arrangements of the others |

mod convolution;
mod pattern_database;
mod pieces;
mod placements;
mod tables;
mod twist_masks;
mod variants;

use cubecensus_puzzle::{Permutation, Space};
use num_bigint::BigUint;
use serde::{Deserialize, Serialize};

use self::convolution::{Convolution, PieceRoles};
use self::pieces::find_relevant_slots;
use self::placements::PlacementTree;
use self::twist_masks::{MAX_TWIST_COUNT, TwistMasks};
use super::component_codecs::ComponentView;
use crate::checkpoint::{BlockSums, compute_block_size};
use crate::cosets::BurnsideSums;
use crate::error::Error;
use crate::hash::digest_numbers;
use crate::observer::{Observer, Progress};
use crate::request::Shard;
use crate::run_directory::RunDirectory;
use crate::system::task_rounds::TaskRounds;

pub use self::pattern_database::PatternIndex;
pub use self::tables::UnionTable;

const RECORD_FILE: &str = "patterns-sums";

/// The stored progress of an enumeration.
#[derive(Serialize, Deserialize)]
struct UnionRecord {
    /// A record of other tasks is not resumed.
    task_digest: u64,
    finished_task_count: usize,
    /// The weight that those tasks found at each depth.
    depths: Vec<BlockSums>,
}

/// A part of the enumeration.
#[derive(Clone, Copy)]
pub struct UnionTask {
    index: usize,
    /// The block whose sums include the task's.
    pub block_index: u32,
}

/// The method that counts the completions of one location of the enumerated pieces.
enum Completions {
    TwistMasks(TwistMasks),
    Convolution(Convolution),
}

/// The enumeration of the positions of a space that has several goal components.
pub struct UnionCounter {
    tree: PlacementTree,
    completions: Completions,
}

impl UnionCounter {
    /// Prepares the enumeration of `space`, whose goal components have `views`.
    pub fn new(space: &Space, views: &[ComponentView]) -> Result<Self, Error> {
        let by_masks = Self::with_twist_masks(space, views)?;
        Ok(Self::with_convolution(space, views)?
            .filter(|counter| counter.estimate_seconds() < by_masks.estimate_seconds())
            .unwrap_or(by_masks))
    }

    fn with_twist_masks(space: &Space, views: &[ComponentView]) -> Result<Self, Error> {
        let relevant_slots = find_relevant_slots(space, space.goal_components());
        let mut tree = PlacementTree::new(space, relevant_slots)?;
        let masks = TwistMasks::new(space, views, &tree.split_off_twists(MAX_TWIST_COUNT));
        let completions = Completions::TwistMasks(masks);
        Ok(Self { tree, completions })
    }

    /// Returns `None` unless the moves reach every arrangement of the private pieces.
    fn with_convolution(space: &Space, views: &[ComponentView]) -> Result<Option<Self>, Error> {
        let roles = PieceRoles::new(space);
        let Some(convolution) = Convolution::new(space, views, &roles) else {
            return Ok(None);
        };
        let whole_tree = PlacementTree::new(space, roles.list_relevant_slots())?;
        let tree = PlacementTree::new(space, roles.shared_slots)?;
        let is_unconstrained =
            whole_tree.count_locations() == tree.count_locations() * convolution.arrangement_count;
        let completions = Completions::Convolution(convolution);
        Ok(is_unconstrained.then_some(Self { tree, completions }))
    }

    /// Returns the number of completions of each enumerated location.
    fn completion_count(&self) -> u64 {
        match &self.completions {
            Completions::TwistMasks(masks) => masks.twist_count as u64,
            Completions::Convolution(convolution) => convolution.arrangement_count,
        }
    }

    /// Returns the sum of the weights of all depths.
    pub fn compute_total_weight(&self) -> BigUint {
        self.tree.compute_total_weight(self.completion_count())
    }

    /// Returns an estimate of the processor time of all tasks.
    pub fn estimate_seconds(&self) -> f64 {
        self.tree.estimate_seconds(match &self.completions {
            Completions::TwistMasks(masks) => masks.estimate_seconds(),
            Completions::Convolution(convolution) => convolution.estimate_seconds(),
        })
    }

    /// Returns the approximate memory of the counter.
    pub fn memory_bytes(&self) -> usize {
        match &self.completions {
            Completions::TwistMasks(masks) => masks.memory_bytes(),
            Completions::Convolution(convolution) => convolution.memory_bytes(),
        }
    }

    /// Returns the number of tasks in all shards together.
    pub fn task_count(&self) -> usize {
        self.tree.task_count()
    }

    /// Returns a digest of the placements and the weights of each task.
    pub fn digest_tasks(&self) -> u64 {
        digest_numbers((self.tree.iter_task_parameters()).chain([self.completion_count()]))
    }

    /// Returns the tasks of `shard`, or all.
    pub fn list_tasks(&self, shard: Option<Shard>) -> Vec<UnionTask> {
        let block_size = compute_block_size(self.task_count(), shard) as usize;
        let (first_index, step) = shard.map_or((0, 1), |shard| (shard.index, shard.shard_count));
        let create_task = |index| UnionTask {
            index,
            block_index: (index / block_size) as u32,
        };
        let indices = (first_index as usize..self.task_count()).step_by(step as usize);
        indices.map(create_task).collect()
    }

    /// Returns the weights of `tasks` at each depth that `tables` store. It runs on the current pool
    /// with checkpoints in `directory`, and reports to `observer`.
    pub fn sum_tasks(
        &self,
        tasks: &[UnionTask],
        tables: &[UnionTable<'_>],
        directory: Option<&RunDirectory>,
        observer: &dyn Observer,
    ) -> Result<Vec<BlockSums>, Error> {
        let level_counts = tables.iter().map(UnionTable::level_count);
        let depth_count = level_counts.max().unwrap_or(0) as usize;
        let stored = directory.map(|directory| directory.load_record(RECORD_FILE));
        let task_digest = self.digest_tasks();
        let mut record = (stored.transpose()?.flatten())
            .filter(|record: &UnionRecord| record.task_digest == task_digest)
            .unwrap_or_else(|| UnionRecord {
                task_digest,
                finished_task_count: 0,
                depths: vec![BlockSums::default(); depth_count],
            });
        let remaining = record.finished_task_count..tasks.len();
        let mut rounds = TaskRounds::new(remaining.clone(), directory.is_some());
        while !rounds.is_finished() {
            let results = rounds.run_round(|round| {
                let mut results = Vec::new();
                while let Some(index) = round.take_next() {
                    let weights = self.sum_task(tasks[index], tables, depth_count, observer)?;
                    results.push((tasks[index].block_index, weights));
                    observer.progress(Progress {
                        depth: depth_count as u32 - 1,
                        fraction: (index - remaining.start) as f64 / remaining.len() as f64,
                        positions: 0.0,
                    });
                }
                Ok(results)
            })?;
            for (block_index, weights) in results.into_iter().flatten() {
                for (blocks, position_count) in record.depths.iter_mut().zip(weights) {
                    let sums = BurnsideSums {
                        position_count,
                        ..BurnsideSums::default()
                    };
                    blocks.add(block_index, sums);
                }
            }
            record.finished_task_count = rounds.next_index();
            (directory.map(|directory| directory.save_record(RECORD_FILE, &record))).transpose()?;
        }
        Ok(record.depths)
    }

    /// Returns the weights of `task` at the `depth_count` depths of `tables`. `observer` can cancel.
    fn sum_task(
        &self,
        task: UnionTask,
        tables: &[UnionTable<'_>],
        depth_count: usize,
        observer: &dyn Observer,
    ) -> Result<Vec<u128>, Error> {
        let mut weights = vec![0; depth_count];
        let (mut scratch, mut counts) = (Vec::new(), vec![0; depth_count]);
        let mut visit = |locations: &Permutation, location_count| {
            let permutation = &locations.inverse();
            match &self.completions {
                Completions::TwistMasks(masks) => {
                    masks.count_by_depth(tables, permutation, &mut scratch, &mut counts)
                }
                Completions::Convolution(convolution) => {
                    convolution.count_by_depth(tables, permutation, &mut scratch, &mut counts)
                }
            }
            for (weight, &count) in weights.iter_mut().zip(&counts) {
                *weight += u128::from(count) * location_count as u128;
            }
            observer.check_cancelled()
        };
        self.tree.run_task(task.index, &mut visit)?;
        Ok(weights)
    }
}

#[cfg(test)]
mod tests {
    use cubecensus_puzzle::{Metric, Puzzle, SpaceOptions};
    use itertools::Itertools;

    use super::*;
    use crate::observer::NullObserver;
    use crate::request::Engine;
    use crate::sets::UnionCount;
    use crate::sets::component_codecs::ComponentCodecs;
    use crate::system::memory_budget::MemoryBudget;

    /// Returns the cube in face turns with only `pieces`, and a goal component for each of `lists`.
    fn create_space(pieces: &str, lists: &[&str]) -> Space {
        let options = SpaceOptions {
            metric: Metric::Ftm,
            pieces: Some(pieces.into()),
            goal_pieces: lists.iter().map(|&list| list.into()).collect(),
            ..SpaceOptions::default()
        };
        Puzzle::cube(3).unwrap().space(&options).unwrap()
    }

    #[test]
    fn convolution_gives_the_rows_of_twist_masks() {
        let cases: [(_, &[_]); 5] = [
            ("DF,DR,DB,DL", &["DF,DR", "DB,DL"]),
            ("DF,FR,FL,DFR,DFL", &["DF,FR,DFR", "DF,FL,DFL"]),
            ("DF,DB,UR,UFR", &["DF,DB", "DF,UR", "DF,UFR:place", "DF"]),
            ("UF=UB,DF,DFR", &["UF=UB", "DF,DFR"]),
            ("UF=UB,DF,DFR", &["UF=UB,DF", "UF=UB,DFR"]),
        ];
        for ((pieces, lists), last_depth) in cases.into_iter().cartesian_product([Some(2), None]) {
            let space = create_space(pieces, lists);
            let codecs = ComponentCodecs::new(&space, Engine::Patterns).unwrap();
            let count = UnionCount::new(&space).unwrap();
            let budget = MemoryBudget::new(1 << 30);
            let tables = count
                .build_tables(last_depth, &budget, &NullObserver)
                .unwrap();
            let count_rows = |counter: UnionCounter| {
                let tasks = counter.list_tasks(None);
                let depths = counter.sum_tasks(&tasks, &tables, None, &NullObserver);
                let scale = |blocks: &BlockSums| {
                    space.size().unwrap() * blocks.compute_total().position_count
                        / counter.compute_total_weight()
                };
                depths.unwrap().iter().map(scale).collect_vec()
            };
            let by_masks = UnionCounter::with_twist_masks(&space, &codecs.views).unwrap();
            let by_convolution = UnionCounter::with_convolution(&space, &codecs.views).unwrap();
            assert_eq!(
                count_rows(by_convolution.unwrap()),
                count_rows(by_masks),
                "{lists:?} to {last_depth:?}"
            );
        }
    }

    #[test]
    fn convolution_is_not_used_where_an_invariant_links_the_components() {
        let space = create_space("corners", &["UFR,UFL,UBR,UBL", "DFR,DFL,DBR,DBL"]);
        let codecs = ComponentCodecs::new(&space, Engine::Patterns).unwrap();
        assert!(Convolution::new(&space, &codecs.views, &PieceRoles::new(&space)).is_some());
        let counter = UnionCounter::with_convolution(&space, &codecs.views).unwrap();
        assert!(counter.is_none());
    }
}
