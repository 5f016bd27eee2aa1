//! `syllables` and `distance`. Each result becomes a dictionary.

use cubecensus::{Observer, Request, Space};
use cubecensus_analysis::distance::{Solver, Spaces};
use cubecensus_analysis::{Means, syllables};
use cubecensus_puzzle::{Permutation, ReachabilityChecker, Unreachable};
use pyo3::{FromPyObject, IntoPyObject};

use crate::errors::{Exception, Result, describe_ending};
use crate::loaded_space::LoadedSpace;

/// A position as the user gave it.
#[derive(FromPyObject)]
pub enum InputPosition {
    Text(String),
    /// The source index of each point.
    Points(Vec<u32>),
}

#[derive(IntoPyObject)]
pub struct SyllableResult {
    positions: Vec<u128>,
    syllables: Vec<u128>,
    /// The depth, the length and the value of each non-zero term.
    terms: Vec<(u32, u32, u128)>,
    is_complete: bool,
    stop_reason: Option<String>,
}

#[derive(IntoPyObject)]
pub struct DistanceResult {
    lower: u32,
    upper: Option<u32>,
    solution: Option<String>,
}

/// Counts the syllables of `space` for `request`, and reports to `observer`.
pub fn count_syllables(
    space: &Space,
    request: &Request,
    observer: &dyn Observer,
) -> Result<SyllableResult> {
    let count = |means: Means| syllables::count_syllables(space, request.depth, means);
    let census = &Means::run_with_request(space, request, observer, count)??;
    let list_terms = |depth| {
        let terms = census
            .iter_term_lengths(depth)
            .map(move |length| (depth, length, census.term(depth, length)));
        terms.filter(|&(_, length, term)| length > 0 && term > 0)
    };
    let depths = 0..census.level_count();
    let (is_complete, stop_reason) = describe_ending(&census.ending);
    Ok(SyllableResult {
        positions: census.position_counts().to_vec(),
        syllables: depths
            .clone()
            .map(|depth| census.syllable_count(depth))
            .collect(),
        terms: depths.flat_map(list_terms).collect(),
        is_complete,
        stop_reason,
    })
}

/// Finds the distances of `inputs` in `loaded` with one solver, exactly up to the depth of `request`.
pub fn find_distances(
    loaded: &LoadedSpace,
    inputs: &[InputPosition],
    request: &Request,
    observer: &dyn Observer,
) -> Result<Vec<DistanceResult>> {
    let LoadedSpace {
        puzzle,
        options,
        space,
    } = loaded;
    let checker = ReachabilityChecker::new(puzzle, options, space);
    let locate_input = |input: &InputPosition| match input {
        InputPosition::Text(text) => {
            let located = checker.check_reachability(&puzzle.parse_position(text, options)?)?;
            Ok((checker.parse_scramble(text, &located), located))
        }
        InputPosition::Points(sources) => {
            let point_count = puzzle
                .permute_points(&Permutation::identity(puzzle.shape().sticker_count()))
                .sources()
                .len();
            let points =
                Permutation::from_sources(sources.clone()).filter(|_| sources.len() == point_count);
            let points = points.ok_or_else(|| {
                Exception::for_input(format!(
                    "a position must be a permutation of 0 to {}",
                    point_count - 1
                ))
            })?;
            let state = puzzle
                .permute_stickers(&points)
                .ok_or(Unreachable::NotGenerated)?;
            Ok((None, checker.check_reachability(&state)?))
        }
    };
    let positions = inputs
        .iter()
        .map(locate_input)
        .collect::<Result<Vec<_>>>()?;
    let depth = request.depth.number();
    Means::run_with_request(space, request, observer, |means| {
        let spaces = Spaces::of(space);
        let mut solver = Solver::new(&spaces, depth, means)?;
        let mut results = Vec::new();
        for (scramble, located) in &positions {
            observer.check_cancelled()?;
            let distance = solver.solve(&located.position, scramble.as_deref())?;
            let distance = distance.ok_or(Unreachable::NotGenerated)?;
            let solution = distance.solution.as_ref();
            results.push(DistanceResult {
                lower: distance.lower_bound,
                upper: solution.map(|solution| solution.cost),
                solution: solution.map(|solution| checker.format_solution(located, &solution.word)),
            });
        }
        Ok(results)
    })?
}
