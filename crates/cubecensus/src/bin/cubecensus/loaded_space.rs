//! A space with the puzzle and the options that define it, and the report heading that states them.

use cubecensus::published::Table;
use cubecensus::puzzle::{Centers, Frame};
use cubecensus::{Metric, Puzzle, Space, SpaceOptions};
use itertools::Itertools;

use crate::error::CliResult;
use crate::report::{Cell, Report, replace_control_characters};
use crate::{terminal, units};

/// The subject of a command.
pub struct LoadedSpace {
    /// The puzzle.
    pub puzzle: Puzzle,
    /// The options, as the user gave them.
    pub options: SpaceOptions,
    /// The space that `options` define on `puzzle`.
    pub space: Space,
}

impl LoadedSpace {
    /// Builds the space that `options` define on `puzzle`.
    pub fn new(puzzle: Puzzle, options: SpaceOptions) -> CliResult<Self> {
        let space = puzzle.space(&options)?;
        Ok(Self {
            puzzle,
            options,
            space,
        })
    }

    /// Finds the published table of the space.
    pub fn find_published_table(&self) -> Option<&'static Table> {
        Table::find_by_options(&self.puzzle, &self.options).or_else(|| Table::matching(&self.space))
    }

    /// Returns the number of goals, without rotated copies.
    pub fn count_goals(&self) -> usize {
        self.space.goals().len() / self.space.rotation_group().len()
    }

    /// Writes the puzzle, the metric, the moves, the other options, the size and the notes on the
    /// definition to `report`.
    pub fn write_heading(&self, report: &mut Report) -> CliResult {
        report.write_field("puzzle", Cell::text(self.puzzle.name()))?;
        let metric = self.options.metric;
        let metric_text = format!("{metric} ({})", self.describe_metric());
        report.write_field("metric", Cell::text(metric).with_display_text(metric_text))?;
        let generators = self.space.generators().iter();
        let move_names = generators.map(|generator| match generator.cost {
            1 => generator.name.clone(),
            cost => format!("{}={cost}", generator.name),
        });
        report.write_field("moves", Cell::List(move_names.collect()))?;
        for (key, value) in self.list_other_options() {
            let cell = match (key, value.parse()) {
                ("frame", Ok(frame)) => Cell::text(&value)
                    .with_display_text(format!("{value} ({})", describe_frame(frame))),
                ("goals", _) if value == "rotations" => Cell::text(&value).with_display_text(
                    "rotations (solved, with the whole puzzle rotated; not colour neutrality)",
                ),
                ("neutral", _) => {
                    Cell::Flag(true).with_display_text("yes (the goals on every face and colour)")
                }
                ("solved", _) => Cell::text(&value)
                    .with_display_text(format!("{value} (only such positions are counted)")),
                ("within", _) => Cell::text(&value).with_display_text(format!(
                    "{value} (only the positions that these reach are counted)"
                )),
                _ => Cell::Text(value),
            };
            report.write_field(key, cell)?;
        }
        if let Some(size) = self.space.size() {
            let size_text = units::pluralise(size, "position");
            report.write_field("size", Cell::count(size).with_display_text(size_text))?;
        }
        (self.puzzle.notes().iter()).try_for_each(|note| report.write_inline_note(note))
    }

    /// Prints the notes on the definition to standard error, for a command that has no heading.
    pub fn print_notes(&self) {
        for note in self.puzzle.notes() {
            terminal::print_diagnostic(&format!("note: {}", replace_control_characters(note)));
        }
    }

    /// Writes the symmetry group that defines the classes to `report`.
    pub fn write_symmetries(&self, report: &mut Report) -> CliResult {
        let group_order = self.space.symmetries().len() / self.space.rotation_group().len();
        report.write_json_field("symmetries", group_order.into())?;
        let description = Cell::text(self.space.symmetry_description());
        report.write_labelled_field("group", "Symmetries", description)?;
        let has_inversion = self.space.has_inversion();
        let inversion_text = if has_inversion {
            "applies: a position and its inverse have the same depth"
        } else {
            "does not apply: a position may have no inverse at the same depth"
        };
        let inversion = Cell::Flag(has_inversion).with_display_text(inversion_text);
        report.write_field("inversion", inversion)
    }

    /// Formats the puzzle and the options as one line, for the title of a plot.
    pub fn format_title(&self) -> String {
        let metric = self.options.metric.name().to_uppercase();
        let moves = self.options.moves.iter().map(|moves| format!("⟨{moves}⟩"));
        let other_options = self
            .list_other_options()
            .map(|(key, value)| format!("{key} {value}"));
        [self.puzzle.name().into(), metric]
            .into_iter()
            .chain(moves)
            .chain(other_options)
            .join(", ")
    }

    /// Describes what one move is in the metric.
    fn describe_metric(&self) -> &'static str {
        let has_face_turns = self.puzzle.geometry().is_some() && self.options.moves.is_none();
        match self.options.metric {
            Metric::Qtm if has_face_turns => "a quarter turn is one move",
            Metric::Ftm if has_face_turns => "a quarter or half turn is one move",
            Metric::Qtm => "a generator or its inverse is one move",
            Metric::Ftm => "any power of a generator is one move",
            Metric::Listed => "only the generators as written are moves",
            Metric::Stm => "any turn of one layer is one move",
            Metric::Qstm => "a quarter turn of one layer is one move",
            Metric::Atm => "any turns about one axis are one move",
            Metric::Btm => "any turn of a block of layers is one move",
            Metric::Qbtm => "a quarter turn of a block of layers is one move",
        }
    }

    /// Lists the key and value of each option, other than the metric and the moves, that was given
    /// or is implied.
    fn list_other_options(&self) -> impl Iterator<Item = (&'static str, String)> {
        let options = &self.options;
        let implied_frame = (self.space.rotation_group().len() > 1).then_some(Frame::Free);
        let frame = options.frame.or(implied_frame);
        let centers = Some(options.centers).filter(|&centers| centers != Centers::Plain);
        let goals = Some(&options.goals).filter(|goals| !goals.is_empty());
        let goal_pieces = Some(&options.goal_pieces).filter(|lists| !lists.is_empty());
        let values = [
            ("pieces", options.pieces.clone()),
            ("colors", options.colors.clone()),
            ("frame", frame.map(|frame| frame.to_string())),
            ("centers", centers.map(|centers| centers.to_string())),
            ("goals", goals.map(|goals| goals.join("; "))),
            ("goal_pieces", goal_pieces.map(|lists| lists.join("; "))),
            ("goal_moves", options.goal_moves.clone()),
            ("neutral", options.neutral.then(|| "yes".into())),
            ("solved", options.solved.clone()),
            ("within", options.within.clone()),
            ("subset_from", options.subset_from.clone()),
            ("quotient", options.quotient.map(|kind| kind.to_string())),
        ];
        values
            .into_iter()
            .filter_map(|(key, value)| Some((key, value?)))
    }
}

/// Describes how `frame` treats a rotation of the whole puzzle.
fn describe_frame(frame: Frame) -> &'static str {
    match frame {
        Frame::Free => "a rotated puzzle is the same position",
        Frame::Fixed => "a rotated puzzle is a different position",
    }
}
