//! The options that define a space.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use cubecensus::puzzle::{Centers, Family, Frame, Quotient};
use cubecensus::{Metric, Puzzle, SpaceOptions};
use itertools::Itertools;

use crate::error::CliResult;
use crate::loaded_space::LoadedSpace;
use crate::puzzle_source::load_puzzle;

/// The options that define a space of a puzzle.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Space")]
pub struct SpaceArgs {
    /// What counts as one move: a generator or its inverse (qtm), any power of one (ftm or htm),
    /// only the generators as written (listed), or a slice, axial or block turn of a cube
    /// [default: qtm; listed for lx-N]
    #[arg(long, value_name = "M", ignore_case = true)]
    #[arg(value_parser = build_keyword_parser(Metric::ALL, Metric::name, Metric::aliases))]
    pub metric: Option<Metric>,

    /// The generators, as moves or sequences: U,R or "U D', R L'". R2=2 sets a cost
    #[arg(long, value_name = "LIST")]
    pub moves: Option<String>,

    /// The pieces to track: corners, edges, centers, cross, first-layer, f2l, last-layer, a file's
    /// set, or DF,DR,DFR. :place ignores orientation, :orient makes the pieces identical, and
    /// FR=FL=BR=BL makes only those identical
    #[arg(long, value_name = "LIST")]
    pub pieces: Option<String>,

    /// The colours of the solved state, as 000111 or 0,0,0,1,1,1: one for each piece of a puzzle
    /// with one orbit, or for each point of a list of permutations
    #[arg(long, alias = "colours", value_name = "LIST")]
    pub colors: Option<String>,

    /// Whether a rotated cube is the same position (free) [default: free on even cubes only]
    #[arg(long, ignore_case = true)]
    #[arg(value_parser = build_keyword_parser(Frame::ALL, Frame::name, Frame::aliases))]
    pub frame: Option<Frame>,

    /// Whether centres of one colour are identical, distinct, or distinct and oriented
    #[arg(
        long,
        alias = "centres",
        value_name = "KIND",
        default_value_t,
        ignore_case = true
    )]
    #[arg(value_parser = build_keyword_parser(Centers::ALL, Centers::name, Centers::aliases))]
    pub centers: Centers,

    /// Replace the solved state by a sequence, a facelet string or a KPuzzle pattern file; repeat
    /// for several. `rotations` is solved in every orientation, which is not --neutral
    #[arg(long = "goal", value_name = "POSITION")]
    pub goals: Vec<String>,

    /// Every position in which these pieces are solved is a goal; repeat for a union
    #[arg(long, value_name = "LIST")]
    pub goal_pieces: Vec<String>,

    /// A goal followed by any sequence of these moves is a goal: U is a free final turn
    #[arg(long, value_name = "MOVES")]
    pub goal_moves: Option<String>,

    /// Every image of a goal under a rotation of the puzzle is a goal: colour neutrality
    #[arg(long)]
    pub neutral: bool,

    /// Count only the positions in which these pieces are solved; solutions may still move them
    #[arg(long, value_name = "LIST")]
    pub solved: Option<String>,

    /// Count only the positions that these moves reach; solutions may still use all the moves
    #[arg(long, value_name = "MOVES")]
    pub within: Option<String>,

    /// Take the subset of --solved or --within around this position instead of solved: a coset
    #[arg(long, value_name = "POSITION")]
    pub subset_from: Option<String>,

    /// Identify opposite stickers
    #[arg(long, value_name = "KIND", ignore_case = true)]
    #[arg(value_parser = build_keyword_parser(Quotient::ALL, Quotient::name, Quotient::aliases))]
    pub quotient: Option<Quotient>,
}

impl SpaceArgs {
    /// Converts the options to the library's type, with the defaults of `puzzle`.
    pub fn to_options(&self, puzzle: &Puzzle) -> SpaceOptions {
        SpaceOptions {
            metric: self.metric.unwrap_or(puzzle.default_metric()),
            moves: self.moves.clone(),
            pieces: self.pieces.clone(),
            colors: self.colors.clone(),
            frame: self.frame,
            centers: self.centers,
            goals: self.goals.clone(),
            quotient: self.quotient,
            solved: self.solved.clone(),
            within: self.within.clone(),
            subset_from: self.subset_from.clone(),
            goal_pieces: self.goal_pieces.clone(),
            goal_moves: self.goal_moves.clone(),
            neutral: self.neutral,
        }
    }

    /// Loads the puzzle `puzzle_name`, and builds the space, which must have no subset and no large
    /// goal set.
    pub fn load_space(&self, puzzle_name: &str) -> CliResult<LoadedSpace> {
        let loaded_space = self.load_space_with_sets(puzzle_name)?;
        if loaded_space.space.has_sets() {
            return Err(cubecensus_analysis::Error::SetsUnsupported.into());
        }
        Ok(loaded_space)
    }

    /// Loads the puzzle `puzzle_name`, and builds the space, which may have a subset or a goal set.
    fn load_space_with_sets(&self, puzzle_name: &str) -> CliResult<LoadedSpace> {
        let puzzle = load_puzzle(puzzle_name)?;
        let options = self.to_options(&puzzle);
        LoadedSpace::new(puzzle, options)
    }
}

/// A puzzle as the command's positional argument, with the options of its space.
#[derive(Debug, clap::Args)]
pub struct PuzzleArgs {
    /// Any NxNxN, a built-in puzzle such as skewb or lrx-12, a definition file (.tws, .json, .gap),
    /// or - for a definition on standard input
    #[arg(default_value = "3x3x3", long_help = format_puzzle_help(), help_heading = "Arguments")]
    #[arg(value_hint = clap::ValueHint::FilePath)]
    pub puzzle: String,

    #[command(flatten)]
    pub space: SpaceArgs,
}

impl PuzzleArgs {
    /// Loads the puzzle, and builds the space.
    pub fn load_space(&self) -> CliResult<LoadedSpace> {
        self.space.load_space(&self.puzzle)
    }

    /// Loads the puzzle, and builds the space, for a command that supports subsets and goal sets.
    pub fn load_space_with_sets(&self) -> CliResult<LoadedSpace> {
        self.space.load_space_with_sets(&self.puzzle)
    }
}

/// A puzzle as `--puzzle`, with the options of its space, for a command that takes a position.
#[derive(Debug, clap::Args)]
pub struct PuzzleOption {
    /// Any NxNxN, a built-in puzzle such as skewb or lrx-12, a definition file (.tws, .json, .gap),
    /// or - for a definition on standard input
    #[arg(long, default_value = "3x3x3", long_help = format_puzzle_help(), help_heading = "Space")]
    #[arg(value_hint = clap::ValueHint::FilePath)]
    puzzle: String,

    #[command(flatten)]
    space: SpaceArgs,
}

impl PuzzleOption {
    /// Loads the puzzle, and builds the space.
    pub fn load_space(&self) -> CliResult<LoadedSpace> {
        self.space.load_space(&self.puzzle)
    }
}

/// Formats the long help of the puzzle argument, which lists the built-in puzzles.
fn format_puzzle_help() -> String {
    let bundled_names = cubecensus::bundled_puzzles().join(", ");
    let family_names = Family::ALL.iter().join(", ");
    format!(
        "Any NxNxN, a definition file (.tws, .gap, or .json: a KPuzzle or a list of permutations), \
         - for a definition on standard input, or one of {bundled_names}, {family_names}"
    )
}

/// Builds a parser for `values`, which help and completions list by `get_name`. It also accepts the
/// results of `get_aliases`.
fn build_keyword_parser<T>(
    values: &[T],
    get_name: fn(T) -> &'static str,
    get_aliases: fn(T) -> &'static [&'static str],
) -> impl TypedValueParser<Value = T> + use<T>
where
    T: std::str::FromStr<Err: std::error::Error + Send + Sync> + Copy + Send + Sync + 'static,
{
    let to_possible_value =
        |&value| PossibleValue::new(get_name(value)).aliases(get_aliases(value));
    PossibleValuesParser::new(values.iter().map(to_possible_value))
        .try_map(|keyword| keyword.parse::<T>())
}
