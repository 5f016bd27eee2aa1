//! The entry points for positions and goals, which dispatch on the form of the text.

use itertools::Itertools;

use crate::error::Error;
use crate::options::SpaceOptions;
use crate::permutation::Permutation;
use crate::puzzle::Puzzle;

impl Puzzle {
    /// Parses `text` as a position, and returns the permutation that makes it from solved.
    ///
    /// `text` is a sequence, a KPuzzle pattern or the path of one, or on a cube a facelet string or
    /// Reid's string. It need not be reachable: see [`Cube::broken_laws`](crate::Cube::broken_laws).
    ///
    /// # Errors
    /// [`Error::Syntax`] or [`Error::File`] if `text` is none of these, and [`Error::Facelets`] or
    /// [`Error::PatternMismatch`] if it does not have the puzzle's pieces.
    pub fn position(&self, text: &str) -> Result<Permutation, Error> {
        self.parse_position(text, &SpaceOptions::default())
    }

    /// Parses `text` as [`Self::position`] does, for the space of `options`.
    ///
    /// If a goal pattern relabels the pieces, a pattern may use its labels or the puzzle's own.
    ///
    /// # Errors
    /// As for [`Self::position`].
    pub fn parse_position(&self, text: &str, options: &SpaceOptions) -> Result<Permutation, Error> {
        if let Some(source) = self.load_pattern(text)? {
            return self.convert_pattern(&source, options);
        }
        if let Some(cube) = self.geometry()
            && let Some(colours) = cube.parse_facelets(text)?
        {
            return Ok(cube.from_facelets(&colours)?);
        }
        Ok(self.sequence(text)?.permutation)
    }

    /// Parses `text` as one goal of `options`. Unlike a position, it may not be a list.
    pub(crate) fn parse_goal(
        &self,
        text: &str,
        options: &SpaceOptions,
    ) -> Result<Permutation, Error> {
        self.check_single_goal(text)?;
        self.parse_position(text, options)
    }

    /// Returns `options` with the contents of each goal's pattern file in place of its path.
    ///
    /// # Errors
    /// [`Error::File`], if a file cannot be read.
    pub fn inline_goal_files(&self, options: &SpaceOptions) -> Result<SpaceOptions, Error> {
        let mut options = options.clone();
        for goal in &mut options.goals {
            if let Some(source) = self.load_pattern(goal)? {
                *goal = source.json.lines().map(str::trim).join(" ");
            }
        }
        Ok(options)
    }

    /// Returns the `options` of a version 1 run directory, in whose goals commas were whitespace.
    pub fn upgrade_version_1_goals(&self, options: &SpaceOptions) -> SpaceOptions {
        let mut options = options.clone();
        for goal in &mut options.goals {
            if self.check_single_goal(goal).is_err()
                && let Ok(sequence) = self.sequence(goal)
            {
                *goal = format!("({sequence})");
            }
        }
        options
    }
}
