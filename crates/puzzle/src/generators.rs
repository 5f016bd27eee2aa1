//! Expands base moves to a space's generators: their powers in a metric, in a hash set.

use std::hash::BuildHasher;

use num_bigint::BigUint;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::error::{Error, SyntaxError, SyntaxErrorKind};
use crate::generator::Generator;
use crate::limits::max_generator_count;
use crate::notation::{self, Term};
use crate::options::{Metric, SpaceOptions};
use crate::permutation::Permutation;
use crate::puzzle::{Puzzle, PuzzleKind};

/// A listed move, before a metric takes its powers.
#[derive(Clone, Debug)]
pub(crate) struct BaseMove {
    pub term: Term,
    pub permutation: Permutation,
    pub cost: u32,
}

impl Puzzle {
    /// Lists the base moves that `options` name, or else the puzzle's default ones.
    pub(crate) fn list_base_moves(&self, options: &SpaceOptions) -> Result<Vec<BaseMove>, Error> {
        let metric = options.metric;
        let is_cube_metric = !matches!(metric, Metric::Qtm | Metric::Ftm | Metric::Listed);
        let terms = match (&options.moves, &self.kind) {
            (None, PuzzleKind::Cube(cube)) => {
                cube.list_metric_moves(metric, self.resolve_frame(options))?
            }
            _ if is_cube_metric => return Err(Error::CubeMetric { metric }),
            (Some(list), _) => return self.parse_base_moves(list, metric),
            (None, PuzzleKind::Defined(definition)) => definition.default_generators.clone(),
        };
        if terms.is_empty() {
            return Err(Error::NoDefaultGenerators);
        }
        self.evaluate_base_moves(terms.into_iter().map(|term| (term, 1)), metric)
    }

    /// Parses the generator `list`, whose costs `metric` must allow.
    fn parse_base_moves(&self, list: &str, metric: Metric) -> Result<Vec<BaseMove>, Error> {
        let entries = notation::parse_generator_list(list, self.move_parser())?;
        if metric == Metric::Ftm
            && let Some(cost) = entries.iter().find_map(|entry| entry.cost)
        {
            let kind = SyntaxErrorKind::CostInFtm;
            return Err(SyntaxError::at_offset(list, cost.offset, kind).into());
        }
        let terms_with_costs = (entries.into_iter())
            .map(|entry| (entry.term, entry.cost.map_or(1, |cost| cost.value)));
        self.evaluate_base_moves(terms_with_costs, metric)
    }

    /// Evaluates `terms_with_costs`. `metric` is named in the error if they are too many.
    fn evaluate_base_moves(
        &self,
        terms_with_costs: impl ExactSizeIterator<Item = (Term, u32)>,
        metric: Metric,
    ) -> Result<Vec<BaseMove>, Error> {
        let max_count = max_generator_count(self.shape().sticker_count());
        if terms_with_costs.len() > max_count {
            return Err(Error::TooManyGenerators { metric, max_count });
        }
        let evaluate_move = |(term, cost)| BaseMove {
            permutation: self.evaluate_terms(std::slice::from_ref(&term)),
            term,
            cost,
        };
        Ok(terms_with_costs.map(evaluate_move).collect())
    }
}

/// Distinct non-identity generators. Of equal permutations, the first of minimum cost is retained.
#[derive(Default)]
pub(crate) struct GeneratorSet {
    pub generators: Vec<Generator>,
    /// Indices in `generators` by hash, so that each permutation is stored once.
    indices_by_hash: FxHashMap<u64, Vec<usize>>,
}

impl GeneratorSet {
    /// Adds `generator`, unless it is the identity or is present at no greater cost.
    pub fn insert(&mut self, generator: Generator) {
        if generator.permutation.is_identity() {
            return;
        }
        match self.find_index(&generator.permutation) {
            Some(index) if self.generators[index].cost > generator.cost => {
                self.generators[index] = generator;
            }
            Some(_) => {}
            None => {
                let hash = FxBuildHasher.hash_one(&generator.permutation);
                let indices = self.indices_by_hash.entry(hash).or_default();
                indices.push(self.generators.len());
                self.generators.push(generator);
            }
        }
    }

    /// Finds the index of the generator that has `permutation`.
    fn find_index(&self, permutation: &Permutation) -> Option<usize> {
        let indices = self
            .indices_by_hash
            .get(&FxBuildHasher.hash_one(permutation))?;
        (indices.iter().copied()).find(|&index| self.generators[index].permutation == *permutation)
    }
}

/// Returns the distinct powers of `base_moves` that are one move in `metric`.
pub(crate) fn expand_generators(
    base_moves: &[BaseMove],
    metric: Metric,
) -> Result<Vec<Generator>, Error> {
    let mut set = GeneratorSet::default();
    for base_move in base_moves {
        // A known generator was added with all the powers that this move would add.
        let known_index = set.find_index(&base_move.permutation);
        if known_index.is_some_and(|index| set.generators[index].cost <= base_move.cost) {
            continue;
        }
        let max_count = max_generator_count(base_move.permutation.sources().len());
        let overflow_error = || Error::TooManyGenerators { metric, max_count };
        let powers = list_powers(&base_move.permutation, metric, max_count);
        for (exponent, permutation) in powers.ok_or_else(overflow_error)? {
            set.insert(Generator {
                name: base_move.term.power(exponent).to_string(),
                permutation,
                cost: base_move.cost,
            });
        }
        if set.generators.len() > max_count {
            return Err(overflow_error());
        }
    }
    if set.generators.is_empty() {
        return Err(Error::TrivialGenerators);
    }
    Ok(set.generators)
}

/// Lists the powers of `base` that are one move in `metric`, each with its exponent.
///
/// Returns `None`, before computing any, if there are more than `max_count`.
fn list_powers(
    base: &Permutation,
    metric: Metric,
    max_count: usize,
) -> Option<Vec<(i64, Permutation)>> {
    match metric {
        Metric::Listed | Metric::Atm => Some(vec![(1, base.clone())]),
        Metric::Qtm | Metric::Qstm | Metric::Qbtm => {
            Some(vec![(1, base.clone()), (-1, base.inverse())])
        }
        Metric::Ftm | Metric::Stm | Metric::Btm => {
            let order =
                Some(base.order()).filter(|order| *order <= BigUint::from(max_count + 1))?;
            let order = i64::try_from(order).ok()?;
            let exponents = (1..order).map(|j| if 2 * j <= order { j } else { j - order });
            let powers = std::iter::successors(Some(base.clone()), |power| Some(power.then(base)));
            Some(exponents.zip(powers).collect())
        }
    }
}
