//! Streams the positions at one depth. An engine finds one position of each symmetry class, and
//! the words of the others are its conjugates.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cubecensus_puzzle::{Position, Space};
use itertools::Itertools;

use crate::census::Census;
use crate::checkpoint::Checkpoint;
use crate::error::{CheckError, Error};
use crate::frame::find_primary_goal;
use crate::observer::{ClassSink, ListedClass, Observer, Progress};
use crate::plan::Plan;
use crate::request::{Depth, Request};
use crate::row::{Ending, Row};
use crate::symmetry::tables::{SymmetryIndex, SymmetryTables};

/// A position, as a shortest word from a goal. Letters are indices into [`Space::generators`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ListedPosition {
    /// The index in [`Space::goals`] of the position that `setup` starts from.
    pub goal_index: usize,
    /// The word that leads to the goal of `word`. It is empty unless the goals are too many to list.
    pub setup: Vec<usize>,
    /// A shortest word from any goal to the position.
    pub word: Vec<usize>,
    /// The number of positions in its symmetry class.
    pub class_size: usize,
}

impl ListedPosition {
    /// Returns the position in `space`.
    pub fn to_position(&self, space: &Space) -> Position {
        let start = space.apply_word(&space.goals()[self.goal_index], &self.setup);
        space.apply_word(&start, &self.word)
    }
}

/// The plan of a count that streams the positions of its last row.
pub struct Lister<'a> {
    space: &'a Space,
    plan: Plan,
    expander: ClassExpander<'a>,
}

impl<'a> Lister<'a> {
    /// Plans to list the positions of `space` at the depth of `request`, or else its antipodes. With
    /// [`Request::classes`], one position of each symmetry class is listed.
    ///
    /// # Errors
    ///
    /// As for [`Plan::new`].
    pub fn new(space: &'a Space, request: &Request) -> Result<Self, Error> {
        let request = Request {
            depth: request.depth.number().map_or(Depth::All, Depth::To),
            // Engines then retain what they need to find words.
            antipodes: 1,
            ..request.clone()
        };
        Ok(Self {
            space,
            // A slow consumer must not look like a slow engine.
            plan: Plan {
                timeout: None,
                ..Plan::new(space, &request)?
            },
            expander: ClassExpander::new(space),
        })
    }

    /// Returns the plan of the count.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Counts the rows, reporting to `observer`, and passes each position to `visit` until it
    /// breaks. Returns the census and its checkpoint, as [`Plan::run_keeping_checkpoint`] does.
    ///
    /// # Errors
    ///
    /// The count cannot start, or a self-check fails: every class is replayed, and the positions
    /// must add up to their row.
    pub fn run(
        &self,
        observer: &dyn Observer,
        mut visit: impl FnMut(ListedPosition) -> ControlFlow<()> + Send,
    ) -> Result<(Census, Checkpoint), Error> {
        let max_count = if self.plan.request.classes {
            1
        } else {
            usize::MAX
        };
        self.run_classes(false, observer, |class| {
            let images = self.expander.expand_class(class)?;
            Ok((
                images.len(),
                images.take(max_count).try_for_each(&mut visit),
            ))
        })
    }

    /// Runs the count as [`Self::run`] does with `observer`, and passes each class to `visit`, which
    /// returns its size. If it `needs_reproducible_words`, a subset gives the same words on every
    /// machine.
    #[doc(hidden)]
    pub fn run_classes(
        &self,
        needs_reproducible_words: bool,
        observer: &dyn Observer,
        visit: impl FnMut(ListedClass) -> Result<(usize, ControlFlow<()>), Error> + Send,
    ) -> Result<(Census, Checkpoint), Error> {
        let mut plan = self.plan.clone();
        let mut depth = plan.request.depth.number();
        // The engines for sets cannot return to a row once they know that it is the last.
        if depth.is_none() && self.space.has_sets() {
            plan.request.antipodes = 0;
            let (census, checkpoint) = plan.run_keeping_checkpoint(self.space, observer)?;
            if census.ending != Ending::Complete {
                return Ok((census, checkpoint));
            }
            depth = Some(census.max_depth());
        }
        let sink = StreamingObserver {
            observer,
            depth,
            needs_reproducible_words,
            state: Mutex::new((visit, 0)),
            is_full: AtomicBool::new(false),
        };
        let (census, checkpoint) = plan.run_keeping_checkpoint(self.space, &sink)?;
        let depth = depth.unwrap_or_else(|| census.max_depth());
        let row_size = census
            .rows
            .get(depth as usize)
            .map_or(0, |row| row.positions);
        let listed_count = sink.state.lock().expect("no thread panicked").1;
        if listed_count != row_size
            && !sink.is_full()
            && !matches!(census.ending, Ending::Stopped(_))
        {
            return Err(CheckError::MissingPath { depth }.into());
        }
        Ok((census, checkpoint))
    }
}

/// Forwards to another observer, and passes the classes of one depth to a callback.
struct StreamingObserver<'a, F> {
    observer: &'a dyn Observer,
    /// The depth to list, or `None` for the last.
    depth: Option<u32>,
    needs_reproducible_words: bool,
    /// The callback, and the number of positions in the classes that it has received.
    state: Mutex<(F, u128)>,
    is_full: AtomicBool,
}

impl<F> Observer for StreamingObserver<'_, F>
where
    F: FnMut(ListedClass) -> Result<(usize, ControlFlow<()>), Error> + Send,
{
    fn row(&self, row: &Row) {
        self.observer.row(row);
    }

    fn progress(&self, progress: Progress) {
        self.observer.progress(progress);
    }

    fn should_stop(&self) -> bool {
        self.observer.should_stop()
    }

    fn class_sink(&self) -> Option<&dyn ClassSink> {
        Some(self)
    }
}

impl<F> ClassSink for StreamingObserver<'_, F>
where
    F: FnMut(ListedClass) -> Result<(usize, ControlFlow<()>), Error> + Send,
{
    fn accepts_depth(&self, depth: u32) -> bool {
        self.depth.is_none_or(|requested| requested == depth)
    }

    fn needs_reproducible_words(&self) -> bool {
        self.needs_reproducible_words
    }

    fn is_empty(&self) -> bool {
        self.state.lock().expect("no thread panicked").1 == 0
    }

    fn is_full(&self) -> bool {
        self.is_full.load(Relaxed)
    }

    fn push(&self, class: ListedClass) -> Result<(), Error> {
        let (visit, position_count) = &mut *self.state.lock().expect("no thread panicked");
        if !self.is_full() {
            let (class_size, flow) = visit(class)?;
            *position_count += class_size as u128;
            self.is_full.store(flow.is_break(), Relaxed);
        }
        Ok(())
    }
}

/// Expands one position into its symmetry class.
pub struct ClassExpander<'a> {
    space: &'a Space,
    tables: SymmetryTables,
    /// The symmetries that are rotations of a free frame.
    rotations: Vec<SymmetryIndex>,
    /// For each goal that a class has started from, the symmetries that take it to a goal as the
    /// user gave it, each with that goal's index.
    primary_images: Vec<std::sync::OnceLock<Vec<(SymmetryIndex, usize)>>>,
}

impl<'a> ClassExpander<'a> {
    /// Creates the expander for the symmetries of `space`.
    pub fn new(space: &'a Space) -> Self {
        let symmetries = space.symmetries();
        let rotations = symmetries.iter().positions(|symmetry| {
            symmetry.colour_map == symmetries[0].colour_map
                && space
                    .rotation_group()
                    .contains(&symmetry.sticker_permutation)
        });
        Self {
            space,
            tables: SymmetryTables::new(space, symmetries.to_vec()),
            rotations: rotations.map(|index| index as SymmetryIndex).collect(),
            primary_images: vec![Default::default(); space.goals().len()],
        }
    }

    /// Yields each position of `class` once, in an order that depends only on `class`. Rotated
    /// copies in a free frame are one position.
    ///
    /// # Errors
    ///
    /// The words of `class` do not lead from a goal to its position through legal positions.
    pub fn expand_class(
        &self,
        class: ListedClass,
    ) -> Result<impl ExactSizeIterator<Item = ListedPosition>, Error> {
        let (space, tables) = (self.space, &self.tables);
        let start = space.apply_inverse_word(&class.position, &class.word);
        let goal = space.apply_inverse_word(&start, &class.setup);
        let is_legal = space.constraints().is_empty()
            || (space.trace_word(&start, &class.word)).all(|position| space.is_legal(&position));
        let goal_index = (space.goals().iter().position(|other| *other == goal))
            .filter(|_| is_legal)
            .ok_or_else(|| CheckError::MissingPath {
                depth: space.word_cost(&class.word),
            })?;
        let stabiliser = (tables.symmetries().iter())
            .positions(|symmetry| {
                symmetry
                    .compare_image(&class.position, &class.position)
                    .is_eq()
            })
            .collect_vec();
        let mut is_covered = vec![false; tables.order()];
        let mut images = self.get_primary_images(goal_index).to_vec();
        images.retain(|&(symmetry, _)| {
            let is_new = !is_covered[usize::from(symmetry)];
            for (&element, &rotation) in stabiliser
                .iter()
                .filter(|_| is_new)
                .cartesian_product(&self.rotations)
            {
                let product =
                    tables.then(tables.then(element as SymmetryIndex, symmetry), rotation);
                is_covered[usize::from(product)] = true;
            }
            is_new
        });
        let class_size = images.len();
        Ok(images.into_iter().map(move |(symmetry, goal_index)| {
            let conjugate = |word: &[usize]| {
                word.iter()
                    .map(|&l| tables.conjugate_move(l, symmetry))
                    .collect()
            };
            ListedPosition {
                goal_index,
                setup: conjugate(&class.setup),
                word: conjugate(&class.word),
                class_size,
            }
        }))
    }

    fn get_primary_images(&self, goal_index: usize) -> &[(SymmetryIndex, usize)] {
        let goals = self.space.goals();
        self.primary_images[goal_index].get_or_init(|| {
            let find_image = |(symmetry, index): (&cubecensus_puzzle::Symmetry, _)| {
                let image = symmetry.map_position(&goals[goal_index]);
                let (primary_index, _) = find_primary_goal(self.space, &image)?;
                (goals[primary_index] == image).then_some((index, primary_index))
            };
            self.space
                .symmetries()
                .iter()
                .zip(0..)
                .filter_map(find_image)
                .collect()
        })
    }
}
