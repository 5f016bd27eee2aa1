//! A position from the command line or standard input, parsed and located in a space.

use cubecensus_puzzle::{LocatedPosition, Permutation, Position, ReachabilityChecker, Unreachable};

use crate::error::{CliError, CliResult};
use crate::loaded_space::LoadedSpace;

/// Parses the positions of one space.
pub struct PositionParser<'a> {
    loaded: &'a LoadedSpace,
    checker: ReachabilityChecker<'a>,
}

/// A position that is reachable, or that only a search can reject.
pub struct InputPosition {
    located: LocatedPosition,
    /// The moves that make the position, if it was given as a sequence.
    pub scramble: Option<Vec<Permutation>>,
}

impl<'a> PositionParser<'a> {
    /// Creates the parser for the space of `loaded`.
    pub fn new(loaded: &'a LoadedSpace) -> Self {
        let checker = ReachabilityChecker::new(&loaded.puzzle, &loaded.options, &loaded.space);
        Self { loaded, checker }
    }

    /// Parses `text`, a position in any form. An unreachable position fails a check.
    pub fn parse_position(&self, text: &str) -> CliResult<InputPosition> {
        let LoadedSpace {
            puzzle, options, ..
        } = self.loaded;
        let located = self
            .checker
            .check_reachability(&puzzle.parse_position(text, options)?)?;
        let scramble = self.checker.parse_scramble(text, &located);
        Ok(InputPosition { located, scramble })
    }

    /// Formats `word`, a solution of `input`, for the puzzle in the rotation that it was given in.
    pub fn format_solution(&self, input: &InputPosition, word: &[usize]) -> String {
        self.checker.format_solution(&input.located, word)
    }
}

impl InputPosition {
    /// Returns the position of the space.
    pub fn position(&self) -> &Position {
        &self.located.position
    }
}

/// Returns the error for a position that a search has proved unreachable.
pub fn create_unreachable_error() -> CliError {
    Unreachable::NotGenerated.into()
}
