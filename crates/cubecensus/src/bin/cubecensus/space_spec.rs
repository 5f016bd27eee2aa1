//! A space serialised as command-line arguments, which a Slurm script repeats and `merge` parses.

use std::path::Path;

use clap::Parser;
use cubecensus::puzzle::Family;
use cubecensus::{Puzzle, Request, SpaceOptions};
use cubecensus_engine::list_stored_fingerprints;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::args::{PuzzleArgs, SpaceArgs};
use crate::error::{CliError, CliResult};
use crate::loaded_space::LoadedSpace;
use crate::puzzle_source::{STDIN_ARGUMENT, STDIN_FILE_NAME, read_stdin_definition};
use crate::{files, terminal};

/// Everything that is needed to build a space again, on any machine.
#[derive(Debug, Serialize, Deserialize)]
pub struct SpaceSpec {
    /// The name of a built-in puzzle, or of a definition file without its directory.
    #[serde(rename = "puzzle")]
    pub puzzle_name: String,
    /// The text of the definition file.
    pub definition: Option<String>,
    /// The options, each as `--name=value`.
    pub options: Vec<String>,
}

/// The parser of [`SpaceSpec::options`].
#[derive(Parser)]
#[command(no_binary_name = true)]
struct StoredOptions {
    #[command(flatten)]
    space: SpaceArgs,
}

impl SpaceSpec {
    /// Serialises the space that `args` describe, with the text of every file that they name.
    pub fn from_args(args: &PuzzleArgs, puzzle: &Puzzle) -> CliResult<Self> {
        let options = puzzle.inline_goal_files(&args.space.to_options(puzzle))?;
        Self::new(&args.puzzle, options)
    }

    /// Serialises `options` and the puzzle that `puzzle_argument` names.
    fn new(puzzle_argument: &str, options: SpaceOptions) -> CliResult<Self> {
        let options = format_options(options);
        if puzzle_argument == STDIN_ARGUMENT {
            return Ok(Self {
                puzzle_name: STDIN_FILE_NAME.into(),
                definition: Some(read_stdin_definition()?.into()),
                options,
            });
        }
        let path = Path::new(puzzle_argument);
        let is_cube =
            || cubecensus::load(puzzle_argument).is_ok_and(|puzzle| puzzle.geometry().is_some());
        let is_file = path.is_file()
            && !cubecensus::bundled_puzzles().contains(puzzle_argument)
            && Family::parse_member_name(puzzle_argument).is_none()
            && !is_cube();
        let file_name = path.file_name().filter(|_| is_file);
        Ok(Self {
            puzzle_name: file_name
                .map_or(puzzle_argument.into(), |name| name.to_string_lossy().into()),
            definition: file_name.map(|_| files::read_text(path)).transpose()?,
            options,
        })
    }

    /// Builds the space, as the release that stored it with `fingerprint` did.
    pub fn load_space(&self, fingerprint: u128) -> CliResult<LoadedSpace> {
        let load_current = || {
            let puzzle = self.load_puzzle(Puzzle::parse)?;
            let options = self.parse_options(&puzzle)?;
            LoadedSpace::new(puzzle, options)
        };
        self.select_reading(load_current(), &[fingerprint])
    }

    /// Returns `current`, unless only release 0.1.0's reading has one of the `stored` fingerprints.
    fn select_reading(
        &self,
        current: CliResult<LoadedSpace>,
        stored: &[u128],
    ) -> CliResult<LoadedSpace> {
        let is_stored = |loaded: &LoadedSpace| stored.contains(&loaded.space.fingerprint());
        if current.as_ref().is_ok_and(is_stored) {
            return current;
        }
        let Some(original) = self.load_version_1_space().ok().filter(is_stored) else {
            return current;
        };
        terminal::print_diagnostic(&format!(
            "This count was started by cubecensus 0.1.0, which read {} or its options differently, \
             and is continued with that reading. For the current one, count in a new directory.",
            self.puzzle_name
        ));
        Ok(original)
    }

    /// Builds the space that release 0.1.0, which wrote format version 1, built from these
    /// arguments.
    fn load_version_1_space(&self) -> CliResult<LoadedSpace> {
        let puzzle = self.load_puzzle(Puzzle::parse_as_version_1)?;
        let options = puzzle.upgrade_version_1_goals(&self.parse_options(&puzzle)?);
        LoadedSpace::new(puzzle, options)
    }

    /// Loads the built-in puzzle, or reads the definition with `parse`.
    fn load_puzzle(
        &self,
        parse: fn(&str, &str) -> Result<Puzzle, cubecensus::puzzle::Error>,
    ) -> CliResult<Puzzle> {
        Ok(match &self.definition {
            Some(text) => parse(&self.puzzle_name, text)?,
            None => cubecensus::load(&self.puzzle_name)?,
        })
    }

    fn parse_options(&self, puzzle: &Puzzle) -> CliResult<SpaceOptions> {
        match StoredOptions::try_parse_from(&self.options) {
            Ok(options) => Ok(options.space.to_options(puzzle)),
            Err(error) => Err(CliError::Input(format!(
                "this release does not accept the stored options {}: {}",
                self.options.join(" "),
                error.kind()
            ))),
        }
    }
}

/// Builds the space of `args`, as the release that started the count in `request`'s run directory
/// did.
pub fn load_space_to_resume(args: &PuzzleArgs, request: &Request) -> CliResult<LoadedSpace> {
    let current = args.load_space_with_sets();
    let stored = list_stored_fingerprints(request);
    let needs_version_1 = match &current {
        Ok(loaded) => !stored.is_empty() && !stored.contains(&loaded.space.fingerprint()),
        Err(_) => !stored.is_empty(),
    };
    // No puzzle of release 0.1.0 has a default metric of its own, so the cube's defaults apply.
    if needs_version_1
        && let Ok(spec) = SpaceSpec::new(&args.puzzle, args.space.to_options(&Puzzle::cube(3)?))
    {
        return spec.select_reading(current, &stored);
    }
    current
}

/// Formats `options` as command-line arguments.
fn format_options(options: SpaceOptions) -> Vec<String> {
    let SpaceOptions {
        metric,
        moves,
        pieces,
        colors,
        frame,
        centers,
        goals,
        quotient,
        solved,
        within,
        subset_from,
        goal_pieces,
        goal_moves,
        neutral,
    } = options;
    let centers = Some(centers).filter(|&centers| centers != Default::default());
    let values = [
        ("metric", Some(metric.to_string())),
        ("moves", moves),
        ("pieces", pieces),
        ("colors", colors),
        ("frame", frame.map(|frame| frame.to_string())),
        ("centers", centers.map(|centers| centers.to_string())),
        ("quotient", quotient.map(|quotient| quotient.to_string())),
        ("solved", solved),
        ("within", within),
        ("subset-from", subset_from),
        ("goal-moves", goal_moves),
    ];
    values
        .into_iter()
        .chain(goals.into_iter().map(|goal| ("goal", Some(goal))))
        .chain(
            goal_pieces
                .into_iter()
                .map(|list| ("goal-pieces", Some(list))),
        )
        .filter_map(|(name, value)| Some(format!("--{name}={}", value?)))
        .chain(neutral.then(|| "--neutral".into()))
        .collect()
}
