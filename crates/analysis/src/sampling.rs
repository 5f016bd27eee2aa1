//! Exactly uniform samples of the positions at one depth.
//!
//! Which method is used depends only on exact counts, and each method only on exact distances, so a
//! seed gives the same sample on every machine.
//!
//! | Method | Draws | Accepts |
//! |---|---|---|
//! | Words | A uniform word of that cost | The smallest shortest word of its position: each has one |
//! | Positions | A uniform position of the space | Those at that depth |
//! | Enumeration | An index into the sorted classes of the row | All |

use std::ops::ControlFlow;

use cubecensus_engine::internal::{
    CanonicalPairs, ClassExpander, ListedClass, Resources, normalise_word_rotation,
};
use cubecensus_engine::{
    CheckError, Depth, Ending, Error as EngineError, ListedPosition, Lister, Observer, Plan,
    Progress, Request,
};
use cubecensus_puzzle::{Permutation, Position, Space};
use fastrand::Rng;
use num_bigint::BigUint;

use crate::distance::{ExactSearch, SearchLimits, SearchResult};
use crate::error::Error;
use crate::means::Means;
use crate::word::Word;

/// The rows of a space whose size has at most this many bits are counted first.
const MAX_COUNTED_SIZE_BITS: u64 = 36;
/// A row is enumerated if one position would take more draws than this.
const MAX_DRAWS_PER_POSITION: u128 = 4096;
/// The same for a row of at most `MAX_SMALL_ROW_SIZE` positions.
const MAX_DRAWS_IN_SMALL_ROW: u128 = 16;
const MAX_SMALL_ROW_SIZE: u128 = 1 << 22;
/// Words are drawn only up to this cost.
const MAX_WORD_COST: u32 = 10_000;
/// The bytes of an enumerated class besides its stickers and letters, in a vector that doubles.
const CLASS_OVERHEAD_BYTES: usize = 256;

/// The size and the seed of a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SampleOptions {
    /// The number of independent draws.
    pub sample_count: usize,
    /// The seed, which determines the sample.
    pub seed: u64,
}

/// Draws positions of `space` at the depth of `request`, or else antipodes, independently and
/// uniformly, as `options` specify, and passes each to `visit` until it breaks. Returns the depth.
///
/// An empty row gives no positions. `observer` receives the progress, and can cancel.
///
/// # Errors
/// A count or a search is infeasible or is cancelled.
pub fn sample_positions(
    space: &Space,
    request: &Request,
    options: SampleOptions,
    observer: &dyn Observer,
    mut visit: impl FnMut(ListedPosition) -> ControlFlow<()> + Send,
) -> Result<u32, Error> {
    let mut request = Request {
        depth: request.depth.number().map_or(Depth::All, Depth::To),
        classes: false,
        no_checkpoint: true,
        run_dir: None,
        ..request.clone()
    };
    let is_small = (space.size()).is_none_or(|size| size.bits() <= MAX_COUNTED_SIZE_BITS);
    let mut row_size = None;
    if request.depth == Depth::All || (is_small && !space.has_sets()) {
        let census = Plan::new(space, &request)?.run(space, observer)?;
        check_finished(census.ending.clone())?;
        let depth = request.depth.number().unwrap_or_else(|| census.max_depth());
        request.depth = Depth::To(depth);
        row_size = Some(
            census
                .rows
                .get(depth as usize)
                .map_or(0, |row| row.positions),
        );
    }
    let depth = request.depth.number().expect("the depth was resolved");
    if row_size == Some(0) {
        return Ok(depth);
    }
    let method = Method::select(space, &request, depth, row_size, observer)?;
    if method.is_empty() {
        return Ok(depth);
    }
    let expander = ClassExpander::new(space);
    Means::run_in_pool(space, &request, observer, |means| {
        let mut oracle = DistanceOracle::new(space, means);
        let mut rng = Rng::with_seed(options.seed);
        for index in 0..options.sample_count {
            // A draw tests about half of the generators as the last letter.
            oracle.expected_search_count =
                (options.sample_count - index).saturating_mul(space.generators().len().div_ceil(2));
            let (class, image_index) = loop {
                means.check_cancelled()?;
                if let Some(drawn) = method.try_draw(depth, &mut oracle, &mut rng)? {
                    break drawn;
                }
            };
            let position = expander.expand_class(class)?.nth(image_index);
            if visit(position.ok_or(EngineError::from(CheckError::MissingPath { depth }))?)
                .is_break()
            {
                break;
            }
            observer.progress(Progress {
                depth,
                fraction: (index + 1) as f64 / options.sample_count as f64,
                positions: (index + 1) as f64,
            });
        }
        Ok(depth)
    })?
}

/// Fails if `ending` is that of a count that stopped early.
fn check_finished(ending: Ending) -> Result<(), EngineError> {
    match ending {
        Ending::Stopped(reason) => Err(reason.into()),
        Ending::Complete | Ending::DepthReached => Ok(()),
    }
}

/// A source of candidates.
enum Method {
    Words(WordTable),
    /// The transversals of the space's stabiliser chain.
    Positions(Vec<(usize, Vec<Permutation>)>),
    /// The classes of the row in ascending order, each with the number of positions before it; and
    /// the size of the row.
    Enumeration(Vec<(u128, ListedClass)>, u128),
}

impl Method {
    /// Selects the method for the row of `space` at `depth`, which has `row_size` if that is known.
    /// An enumeration runs as `request` specifies, and reports to `observer`.
    fn select(
        space: &Space,
        request: &Request,
        depth: u32,
        row_size: Option<u128>,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let is_efficient = |candidate_count: &BigUint| {
            let max_draws = |size| match size <= MAX_SMALL_ROW_SIZE {
                true => MAX_DRAWS_IN_SMALL_ROW,
                false => MAX_DRAWS_PER_POSITION,
            };
            !space.has_sets()
                && row_size
                    .is_none_or(|size| *candidate_count <= BigUint::from(size) * max_draws(size))
        };
        let primary_goal_count = space.goals().len() / space.rotation_group().len();
        let words = WordTable::new(space, depth).map(|table| {
            (
                BigUint::from(table.count_words(depth)) * primary_goal_count,
                table,
            )
        });
        let position_count = (space.size())
            .filter(|_| primary_goal_count == 1 || space.has_one_orbit() == Some(true))
            .filter(|&size| {
                words
                    .as_ref()
                    .is_none_or(|(word_count, _)| size < word_count)
            });
        if position_count.is_some_and(is_efficient)
            && let Some(chain) = space.stabiliser_chain()
        {
            return Ok(Self::Positions(chain.transversals()));
        }
        match words.filter(|(word_count, _)| is_efficient(word_count)) {
            Some((_, table)) => Ok(Self::Words(table)),
            None => Self::enumerate_row(space, request, observer),
        }
    }

    /// Lists the classes of the last row of `request` on `space`, reporting to `observer`.
    fn enumerate_row(
        space: &Space,
        request: &Request,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let expander = ClassExpander::new(space);
        let lister = Lister::new(space, request)?;
        let limit_bytes = Resources::from_request(request)?.memory_limit_bytes;
        let mut free_bytes = limit_bytes.saturating_sub(lister.plan().expected_memory) as usize;
        let mut classes = Vec::new();
        let (census, checkpoint) = lister.run_classes(true, observer, |class| {
            let bytes = size_of_val(class.position.colours())
                + size_of::<usize>() * (class.setup.capacity() + class.word.capacity());
            free_bytes = (free_bytes.checked_sub(bytes + CLASS_OVERHEAD_BYTES))
                .ok_or_else(EngineError::out_of_memory)?;
            let class_size = expander.expand_class(class.clone())?.len();
            classes.push((class_size as u128, class));
            Ok((class_size, ControlFlow::Continue(())))
        })?;
        checkpoint.discard();
        check_finished(census.ending)?;
        classes.sort_unstable_by(|(_, left), (_, right)| left.position.cmp(&right.position));
        let mut row_size = 0;
        for (count, _) in &mut classes {
            row_size += std::mem::replace(count, row_size);
        }
        Ok(Self::Enumeration(classes, row_size))
    }

    /// Returns whether there is no candidate.
    fn is_empty(&self) -> bool {
        match self {
            Self::Words(table) => table.count_words(table.counts.len() as u32 - 1) == 0,
            Self::Positions(_) => false,
            Self::Enumeration(classes, _) => classes.is_empty(),
        }
    }

    /// Draws one candidate with `rng`. If `oracle` accepts it for `depth`, returns its class and its
    /// index there.
    fn try_draw(
        &self,
        depth: u32,
        oracle: &mut DistanceOracle<'_>,
        rng: &mut Rng,
    ) -> Result<Option<(ListedClass, usize)>, Error> {
        let space = oracle.space;
        let (position, word) = match self {
            Self::Words(table) => {
                let goal = &space.goals()[rng.u64(..space.goals().len() as u64) as usize];
                let word = table.get_word(space, depth, rng.u128(..table.count_words(depth)));
                if !oracle.is_smallest_word(goal, &word)? {
                    return Ok(None);
                }
                (space.apply_word(goal, &word), word)
            }
            Self::Positions(transversals) => {
                let position = transversals.iter().fold(
                    space.goals()[0].clone(),
                    |position, (_, elements)| {
                        position
                            .apply_permutation(&elements[rng.u64(..elements.len() as u64) as usize])
                    },
                );
                if oracle.find_distance(&position, depth)? != Some(depth) {
                    return Ok(None);
                }
                let word = oracle.find_smallest_word(&position, depth)?;
                (position, word)
            }
            Self::Enumeration(classes, row_size) => {
                let index = rng.u128(..*row_size);
                let (start, class) =
                    &classes[classes.partition_point(|(start, _)| *start <= index) - 1];
                let mut class = class.clone();
                // The word that an engine finds depends on the plan, except for those of sets.
                if !space.has_sets() {
                    class.word = oracle.find_smallest_word(&class.position, depth)?;
                }
                return Ok(Some((class, (index - start) as usize)));
            }
        };
        // From a primary goal, the first image of a class is its own position.
        let start = space.apply_inverse_word(&position, &word);
        let rotations = space.rotation_group().iter();
        let copies = rotations
            .map(|rotation| start.apply_permutation(rotation))
            .collect::<Vec<_>>();
        let goal = space.goals().iter().find(|goal| copies.contains(goal));
        let goal = goal.ok_or(EngineError::from(CheckError::MissingPath { depth }))?;
        let word = normalise_word_rotation(space, &position, &word);
        Ok(Some((
            ListedClass::new(space.apply_word(goal, &word), word),
            0,
        )))
    }
}

/// Numbers the words whose adjacent letters are canonical pairs.
struct WordTable {
    pairs: CanonicalPairs,
    /// For each cost, the number of words that may precede each letter, and then of all words.
    counts: Vec<Vec<u128>>,
}

impl WordTable {
    /// Counts the words of `space` up to `max_cost`. Returns `None` if there are too many.
    fn new(space: &Space, max_cost: u32) -> Option<Self> {
        if max_cost > MAX_WORD_COST {
            return None;
        }
        let letter_count = space.generators().len();
        let mut table = Self {
            pairs: CanonicalPairs::new(space),
            counts: vec![vec![1; letter_count + 1]],
        };
        for cost in 1..=max_cost {
            let sum_words = |next| {
                (table.iter_last_letters(space, cost, next))
                    .try_fold(0u128, |sum, (_, count)| sum.checked_add(count))
            };
            let counts = (0..letter_count).map(Some).chain([None]).map(sum_words);
            table.counts.push(counts.collect::<Option<_>>()?);
        }
        Some(table)
    }

    /// Returns the number of words of `cost`.
    fn count_words(&self, cost: u32) -> u128 {
        *self.counts[cost as usize]
            .last()
            .expect("the total is last")
    }

    /// Yields each letter of `space` that may end a word of `cost` before `next`, with the number of
    /// such words.
    fn iter_last_letters(
        &self,
        space: &Space,
        cost: u32,
        next: Option<usize>,
    ) -> impl Iterator<Item = (usize, u128)> {
        self.pairs
            .predecessors(next)
            .iter()
            .filter_map(move |&letter| {
                let rest = cost.checked_sub(space.generators()[letter].cost)?;
                Some((letter, self.counts[rest as usize][letter]))
            })
    }

    /// Returns word number `index` of those of `space` that have `cost`.
    fn get_word(&self, space: &Space, mut cost: u32, mut index: u128) -> Word {
        let mut word = Word::new();
        while cost > 0 {
            let mut letters = self.iter_last_letters(space, cost, word.last().copied());
            let is_selected = |&(_, count): &(usize, u128)| {
                index.checked_sub(count).map(|rest| index = rest).is_none()
            };
            let (letter, _) = letters
                .find(is_selected)
                .expect("the index is below the total");
            cost -= space.generators()[letter].cost;
            word.push(letter);
        }
        word.reverse();
        word
    }
}

/// Answers exact questions about distances from the goals.
///
/// Words of equal cost are ordered lexicographically from the last letter back.
struct DistanceOracle<'a> {
    space: &'a Space,
    search: ExactSearch<'a>,
    inverse_generators: Vec<Permutation>,
    /// The number of further searches to the full depth, which decides the size of the tables.
    expected_search_count: usize,
}

impl<'a> DistanceOracle<'a> {
    fn new(space: &'a Space, means: Means<'a>) -> Self {
        let generators = space.generators().iter();
        Self {
            space,
            search: ExactSearch::new(space, means),
            inverse_generators: generators.map(|g| g.permutation.inverse()).collect(),
            expected_search_count: 1,
        }
    }

    /// Returns the distance of `position`, if it is at most `max_cost`.
    fn find_distance(&mut self, position: &Position, max_cost: u32) -> Result<Option<u32>, Error> {
        if !self.space.is_legal(position) {
            return Ok(None);
        }
        if let Some(table) = self.search.find_table(max_cost) {
            return Ok(table.find_depth_within(position, max_cost));
        }
        let mut limits = SearchLimits::up_to_depth(max_cost);
        limits.expected_search_count = self.expected_search_count;
        match self.search.find_shortest_word(position, limits)? {
            SearchResult::Shortest(_, cost) => Ok((cost <= max_cost).then_some(cost)),
            SearchResult::AtLeast(bound) if bound <= max_cost => {
                Err(EngineError::out_of_memory().into())
            }
            SearchResult::AtLeast(_) | SearchResult::Unreachable => Ok(None),
        }
    }

    /// Returns the first letter below `end_letter` that ends a word of at most `cost` for `position`.
    fn find_last_letter(
        &mut self,
        position: &Position,
        cost: u32,
        end_letter: usize,
    ) -> Result<Option<usize>, Error> {
        for (letter, generator) in self.space.generators()[..end_letter].iter().enumerate() {
            let predecessor = position.apply_permutation(&self.inverse_generators[letter]);
            if let Some(rest) = cost.checked_sub(generator.cost)
                && self.find_distance(&predecessor, rest)?.is_some()
            {
                return Ok(Some(letter));
            }
        }
        Ok(None)
    }

    /// Returns whether `word`, from `goal`, is the smallest word of its position from any goal.
    fn is_smallest_word(&mut self, goal: &Position, word: &[usize]) -> Result<bool, Error> {
        let space = self.space;
        if let Some(bitset) = self.search.find_bitset() {
            let smallest_word = bitset.find_shortest_word(&space.apply_word(goal, word));
            return Ok(smallest_word.is_some_and(|smallest| smallest == word));
        }
        let (mut position, mut cost) = (goal.clone(), 0);
        // Short prefixes are tested first, because their searches cost least.
        for &letter in word {
            position = space.apply_word(&position, &[letter]);
            cost += space.generators()[letter].cost;
            if !space.is_legal(&position)
                || self.find_last_letter(&position, cost, letter)?.is_some()
            {
                return Ok(false);
            }
        }
        Ok(cost == 0 || self.find_distance(&position, cost - 1)?.is_none())
    }

    /// Returns the smallest word of `end`, whose distance is `depth`.
    fn find_smallest_word(&mut self, end: &Position, depth: u32) -> Result<Word, Error> {
        if let Some(word) = (self.search.find_bitset()).and_then(|b| b.find_shortest_word(end)) {
            return Ok(word);
        }
        let generators = self.space.generators();
        let (mut position, mut cost, mut word) = (end.clone(), depth, Word::new());
        while cost > 0 {
            let letter = (self.find_last_letter(&position, cost, generators.len())?)
                .ok_or(EngineError::from(CheckError::MissingPath { depth }))?;
            position = position.apply_permutation(&self.inverse_generators[letter]);
            cost -= generators[letter].cost;
            word.push(letter);
        }
        word.reverse();
        Ok(word)
    }
}
