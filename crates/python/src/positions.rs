//! Listing and sampling. Each position becomes a tuple.

use std::ops::ControlFlow;

use cubecensus::checks::CensusChecker;
use cubecensus::engine::{Error, Lister};
use cubecensus::{Ending, FaceletFormatter, ListedPosition, Observer, Request, SampleOptions};
use cubecensus_analysis::sampling;
use cubecensus_puzzle::Permutation;

use crate::errors::Result;
use crate::loaded_space::LoadedSpace;

/// The fields of the Python class `Position`, in its order.
pub type PositionResult = (
    u32,
    String,
    String,
    Option<String>,
    Option<Vec<u32>>,
    Option<usize>,
);

/// Describes the positions of one space.
struct PositionFormatter<'a> {
    loaded: &'a LoadedSpace,
    /// The permutation of the whole puzzle by each generator, unless it has facelets.
    permutations: Vec<Permutation>,
    facelet_formatter: Option<FaceletFormatter<'a>>,
    has_class_sizes: bool,
}

impl<'a> PositionFormatter<'a> {
    fn new(loaded: &'a LoadedSpace, has_class_sizes: bool) -> Result<Self> {
        let facelet_formatter = FaceletFormatter::new(&loaded.puzzle, &loaded.space)?;
        let permutations = (loaded.space.generators().iter())
            .filter(|_| facelet_formatter.is_none())
            .map(|generator| Ok(loaded.puzzle.position(&generator.name)?))
            .collect::<Result<Vec<_>>>()?;
        Ok(Self {
            loaded,
            facelet_formatter,
            permutations,
            has_class_sizes,
        })
    }

    fn compute_sources(&self, position: &ListedPosition) -> Vec<u32> {
        let LoadedSpace { puzzle, space, .. } = self.loaded;
        let letters = position.setup.iter().chain(&position.word);
        let start = space.goal_permutation(position.goal_index).clone();
        let state = letters.fold(start, |state, &letter| {
            state.then(&self.permutations[letter])
        });
        puzzle.permute_points(&state).sources().to_vec()
    }

    fn describe_position(&self, position: &ListedPosition) -> PositionResult {
        let space = &self.loaded.space;
        let ListedPosition {
            goal_index,
            setup,
            word,
            ..
        } = position;
        let formatter = self.facelet_formatter.as_ref();
        (
            space.word_cost(word),
            space.format_word(word),
            space.format_goal(*goal_index, setup),
            formatter.map(|formatter| formatter.format_facelets(*goal_index, setup, word)),
            formatter.is_none().then(|| self.compute_sources(position)),
            self.has_class_sizes.then_some(position.class_size),
        )
    }
}

/// Lists up to `max_count` positions of `loaded` at the depth of `request`, and reports to `observer`.
pub fn list_positions(
    loaded: &LoadedSpace,
    request: &Request,
    max_count: usize,
    observer: &dyn Observer,
) -> Result<Vec<PositionResult>> {
    let formatter = PositionFormatter::new(loaded, request.classes)?;
    let lister = Lister::new(&loaded.space, request)?;
    let checker = CensusChecker::new(&loaded.space, lister.plan().depth)?;
    let mut results = Vec::new();
    let (census, checkpoint) = lister.run(observer, |position| {
        if results.len() < max_count {
            results.push(formatter.describe_position(&position));
        }
        match results.len() < max_count {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        }
    })?;
    checkpoint.discard();
    checker.check_census(&census)?;
    match census.ending {
        Ending::Stopped(reason) => Err(Error::from(reason).into()),
        _ => Ok(results),
    }
}

/// Draws positions of `loaded` at the depth of `request` as `options` specify, and reports to `observer`.
pub fn sample_positions(
    loaded: &LoadedSpace,
    request: &Request,
    options: SampleOptions,
    observer: &dyn Observer,
) -> Result<Vec<PositionResult>> {
    let formatter = PositionFormatter::new(loaded, false)?;
    let mut results = Vec::new();
    sampling::sample_positions(&loaded.space, request, options, observer, |position| {
        results.push(formatter.describe_position(&position));
        ControlFlow::Continue(())
    })?;
    Ok(results)
}
