//! The depth loop of the `bfs` engine, which logs its search tree and resumes by replaying it.
//!
//! A level in the log is its numbers of nodes, of symmetry classes and of classes with inversion,
//! and then each node's parent index and generator index, all as little-endian `u32`.

use std::io::{self, Read, Write};

use cubecensus_puzzle::Space;

use crate::bfs::{BreadthFirstSearch, ParentEdge};
use crate::error::Error;
use crate::executor::Executor;
use crate::observer::Observer;
use crate::row::Row;
use crate::run_directory::{LevelLog, LogError, LoggedLevels, RunDirectory, read_u32};

/// A count by the `bfs` engine.
pub(crate) struct ResumableBfs<'a> {
    levels: CountedLevels<'a>,
    log: Option<LevelLog<'a>>,
    observer: &'a dyn Observer,
}

/// A search, and the rows of the levels whose classes have been counted too.
struct CountedLevels<'a> {
    space: &'a Space,
    counts_classes: bool,
    search: BreadthFirstSearch<'a>,
    /// The class counts of each finished level, without and with inversion; 0 where not counted.
    class_counts: Vec<[u32; 2]>,
}

impl<'a> ResumableBfs<'a> {
    /// Starts the search of `executor`, from the checkpoint in `directory`. `observer` can cancel
    /// it.
    pub(crate) fn new(
        executor: &Executor<'_, 'a>,
        directory: Option<&'a RunDirectory>,
        observer: &'a dyn Observer,
    ) -> Result<Self, Error> {
        let mut levels = CountedLevels {
            space: executor.space(),
            counts_classes: executor.plan().request.classes,
            search: BreadthFirstSearch::new(executor.space(), executor.memory_budget()),
            class_counts: Vec::new(),
        };
        let restore_log = |directory| LevelLog::restore(directory, &mut levels, observer);
        let log = directory.map(restore_log).transpose()?;
        Ok(Self {
            levels,
            log,
            observer,
        })
    }

    pub(crate) fn search(&self) -> &BreadthFirstSearch<'a> {
        &self.levels.search
    }

    /// Returns the row of `depth`. Depths must be consecutive from 0.
    pub(crate) fn count_depth(&mut self, depth: u32) -> Result<Row, Error> {
        if depth == self.levels.level_count() {
            let result = self.levels.count_next_level(self.observer);
            match &mut self.log {
                Some(log) if result.is_ok() => log.save_if_due(&self.levels)?,
                Some(log) => log.save(&self.levels)?,
                None => {}
            }
            result?;
        }
        Ok(self.levels.build_row(depth))
    }
}

impl CountedLevels<'_> {
    /// Expands the next level and counts its classes, unless `observer` cancels.
    fn count_next_level(&mut self, observer: &dyn Observer) -> Result<(), Error> {
        self.search.expand_level(observer)?;
        let row = self
            .search
            .count_row(self.level_count(), self.counts_classes, observer)?;
        let to_u32 = |count: Option<u128>| {
            u32::try_from(count.unwrap_or(0)).expect("nodes have 32-bit indices")
        };
        self.class_counts
            .push([row.classes_sym, row.classes_sym_inv].map(to_u32));
        Ok(())
    }

    /// Returns the row of the finished level at `depth`.
    fn build_row(&self, depth: u32) -> Row {
        let [class_count, inversion_class_count] =
            self.class_counts[depth as usize].map(u128::from);
        Row {
            depth,
            positions: (self.search.level(depth).len() / self.space.rotation_group().len()) as u128,
            classes_sym: self.counts_classes.then_some(class_count),
            classes_sym_inv: (self.counts_classes && self.space.has_inversion())
                .then_some(inversion_class_count),
        }
    }
}

impl LoggedLevels for CountedLevels<'_> {
    fn level_count(&self) -> u32 {
        self.class_counts.len() as u32
    }

    /// Edges refer only to the order of the goals and generators, which the fingerprint covers.
    fn compute_layout_digest(&self) -> u64 {
        0
    }

    fn write_level(&self, depth: u32, writer: &mut impl Write) -> io::Result<()> {
        let nodes = self.search.level(depth);
        let [class_count, inversion_class_count] = self.class_counts[depth as usize];
        let header = [nodes.len() as u32, class_count, inversion_class_count];
        let edges = nodes.flat_map(|index| {
            let (parent_index, generator_index) = self.search.find_parent(index);
            [parent_index, generator_index as u32]
        });
        let mut words = header.into_iter().chain(edges);
        words.try_for_each(|word| writer.write_all(&word.to_le_bytes()))
    }

    fn read_level(
        &mut self,
        reader: &mut impl Read,
        observer: &dyn Observer,
    ) -> Result<(), LogError> {
        let node_count = read_u32(reader)?;
        let class_counts = [read_u32(reader)?, read_u32(reader)?];
        let parent_count = match self.level_count() {
            0 => self.space.goals().len() as u32,
            _ => self.search.node_count(),
        };
        // A goal's generator index is 0, even in a space without generators.
        let generator_count = self.space.generators().len().max(1) as u32;
        let read_edge = |_| {
            observer.check_cancelled()?;
            let edge = ParentEdge {
                parent_index: read_u32(reader)?,
                generator_index: read_u32(reader)?,
            };
            let is_valid =
                edge.parent_index < parent_count && edge.generator_index < generator_count;
            if is_valid {
                Ok(edge)
            } else {
                Err(LogError::Corrupt)
            }
        };
        self.search.replay_level((0..node_count).map(read_edge))?;
        self.class_counts.push(class_counts);
        Ok(())
    }
}
