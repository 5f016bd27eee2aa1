//! A space, with the puzzle and the options that define it.

use cubecensus::{Puzzle, Space, SpaceOptions};

use crate::errors::Result;
use crate::request::{deserialise_options, parse_object};

/// The subject of every function of the package.
pub struct LoadedSpace {
    pub puzzle: Puzzle,
    pub options: SpaceOptions,
    pub space: Space,
}

impl LoadedSpace {
    /// Builds the space of `options_json` on the puzzle `name`, or on the text `definition`, which is
    /// then called `name`.
    pub fn new(name: &str, definition: Option<&str>, options_json: &str) -> Result<Self> {
        let puzzle = match definition {
            Some(text) => Puzzle::parse(name, text)?,
            None => cubecensus::load(name)?,
        };
        let mut options = parse_object(options_json)?;
        options
            .entry("metric")
            .or_insert(puzzle.default_metric().name().into());
        let options = deserialise_options(options)?;
        Ok(Self {
            space: puzzle.space(&options)?,
            puzzle,
            options,
        })
    }
}
