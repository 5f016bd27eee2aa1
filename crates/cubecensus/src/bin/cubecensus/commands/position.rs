//! `position`: reports the other forms, the structure and the reachability of one position, which it
//! also draws, or of each record of standard input.

use cubecensus_puzzle::{
    Cube, Error, Face, Invariant, Permutation, PieceCycle, PositionSymmetry, Puzzle,
    ReachabilityChecker, Sequence,
};
use itertools::Itertools;

use crate::args::{OutputArgs, PlotArgs, PuzzleOption};
use crate::error::{CliError, CliResult};
use crate::input_table::write_input_table;
use crate::loaded_space::LoadedSpace;
use crate::net::Net;
use crate::progress::ProgressReporter;
use crate::report::{Cell, Column, Format, Report};
use crate::units::pluralise;
use crate::{files, terminal};

/// The fields that a table of many positions has, before the position as given.
const TABLE_KEYS: [&str; 11] = [
    "reachable",
    "length",
    "order",
    "symmetries",
    "group",
    "class_size",
    "antisymmetric",
    "facelets",
    "inverse",
    "cycles",
    "broken_laws",
];

/// Replay, draw and check one position. Exits 1 if it cannot be reached
///
/// Examples:
///   cubecensus position "R U R' U'"
///   cubecensus position UUFUUFUUFRRRRRRRRRFFDFFDFFDDDBDDBDDBLLLLLLLLLUBBUBBUBB
///   cubecensus position "r U" --puzzle 4x4x4 --plot net.svg
///   cubecensus position --format csv < scrambles.txt
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
pub struct Args {
    /// A move sequence, a facelet string, Reid's string or a KPuzzle pattern file. Without one, or
    /// with -, each line of standard input is a position
    #[arg(value_name = "POSITION")]
    words: Vec<String>,

    #[command(flatten)]
    puzzle: PuzzleOption,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    plot: PlotArgs,
}

/// One reported property of the position.
struct Field {
    /// The name in CSV and JSON.
    key: &'static str,
    /// The name in text and Markdown.
    label: &'static str,
    value: Cell,
}

/// The fields of the report, in order.
#[derive(Default)]
struct FieldList(Vec<Field>);

impl FieldList {
    /// Appends `value` under `key` and `label`.
    fn push(&mut self, key: &'static str, label: &'static str, value: impl Into<Cell>) {
        let value = value.into();
        self.0.push(Field { key, label, value });
    }
}

/// All that is reported about one position.
struct Description {
    fields: FieldList,
    /// The facelets, on a cube.
    colours: Option<Vec<Face>>,
    notes: Vec<&'static str>,
    /// The reason why the position is unreachable, if it is.
    verdict: CliResult,
}

/// Runs the command with `args`.
pub fn run(args: &Args) -> CliResult {
    let loaded = args.puzzle.load_space()?;
    loaded.print_notes();
    let puzzle = &loaded.puzzle;
    let mut report = args
        .output
        .create_report()?
        .with_file_output(args.plot.is_requested());
    if args.plot.is_requested() && puzzle.geometry().is_none() {
        let message = "--plot draws the net of a built-in cube; a definition has no geometry";
        return Err(CliError::Input(message.into()));
    }
    let text = args.words.join(" ");
    if args.words.is_empty() || text == "-" {
        if args.plot.is_requested() {
            let message = "--plot draws one position; give it as an argument";
            return Err(CliError::Input(message.into()));
        }
        return describe_standard_input(&loaded, report);
    }
    let checker = ReachabilityChecker::new(puzzle, &loaded.options, &loaded.space);
    let description = describe_position(&loaded, &checker, &text)?;
    if let Some((cube, colours)) = puzzle.geometry().zip(description.colours) {
        let is_sequence = description
            .fields
            .0
            .iter()
            .any(|field| field.key == "sequence");
        let title = if is_sequence { &text } else { puzzle.name() };
        draw_net(args, cube, &colours, title, &mut report)?;
    }
    write_fields(description.fields, args.output.format, &mut report)?;
    (description.notes.iter()).try_for_each(|note| report.write_note(note))?;
    report.finish().and(description.verdict)
}

/// Writes a row to `report` for each record of standard input, a position of `loaded`.
fn describe_standard_input(loaded: &LoadedSpace, report: Report) -> CliResult {
    let checker = ReachabilityChecker::new(&loaded.puzzle, &loaded.options, &loaded.space);
    let is_cube = loaded.puzzle.geometry().is_some();
    let keys = (TABLE_KEYS.into_iter())
        .filter(|&key| is_cube || !matches!(key, "facelets" | "group"))
        .collect_vec();
    let columns = keys
        .iter()
        .chain(&["position"])
        .map(|&key| Column::text(key))
        .collect_vec();
    let observer = ProgressReporter::start();
    write_input_table(report, &columns, "reached", &observer, |text, row| {
        let description = describe_position(loaded, &checker, text)?;
        for field in description.fields.0 {
            if let Some(index) = keys.iter().position(|&key| key == field.key) {
                row[index] = match field.value {
                    // The explanations suit one position, and not a column.
                    Cell::Annotated { value, .. } => *value,
                    value => value,
                };
            }
        }
        description.verdict
    })
}

/// Describes the position `text` of `loaded`, whose `checker` decides its reachability.
fn describe_position(
    loaded: &LoadedSpace,
    checker: &ReachabilityChecker<'_>,
    text: &str,
) -> CliResult<Description> {
    let puzzle = &loaded.puzzle;
    // Facelets that are no set of pieces are still drawn, so that the wrong one can be found.
    let state = match puzzle.parse_position(text, &loaded.options) {
        Ok(state) => Ok(state),
        Err(Error::Facelets(error)) => Err(error),
        Err(error) => return Err(error.into()),
    };
    let given_colours = (puzzle.geometry()).and_then(|cube| cube.parse_facelets(text).ok()?);
    let sequence = puzzle
        .sequence(text)
        .ok()
        .filter(|_| given_colours.is_none());

    let mut fields = FieldList::default();
    fields.push("puzzle", "Puzzle", Cell::text(puzzle.name()));
    if let Some(sequence) = &sequence {
        fields.push("sequence", "Sequence", Cell::text(sequence));
        fields.push("length", "Length", Cell::count(sequence.move_count()));
    }
    let colours = given_colours.or_else(|| puzzle.geometry()?.facelets(state.as_ref().ok()?));
    if let Some((cube, colours)) = puzzle.geometry().zip(colours.as_ref()) {
        push_strings(cube, colours, state.as_ref().ok(), &mut fields);
    }
    let mut notes = Vec::new();
    let verdict = match state {
        Ok(state) => {
            notes.extend(find_ambiguity_note(puzzle, text, sequence.is_some()));
            push_inverse(puzzle, sequence.as_ref(), &state, &mut fields);
            examine_state(loaded, checker, &state, &mut fields, &mut notes)
        }
        Err(error) => {
            fields.push("reachable", "Reachable", Cell::Flag(false));
            fields.push(
                "broken_laws",
                "Broken laws",
                Cell::List(vec![error.to_string()]),
            );
            Err(Error::Facelets(error).into())
        }
    };
    Ok(Description {
        fields,
        colours,
        notes,
        verdict,
    })
}

/// Draws the `colours` of `cube` in `report`, and under `title` in the plot file of `args`.
fn draw_net(
    args: &Args,
    cube: &Cube,
    colours: &[Face],
    title: &str,
    report: &mut Report,
) -> CliResult {
    let net = Net {
        layer_count: cube.layer_count(),
        colours,
    };
    if let Some(path) = &args.plot.plot {
        files::write_atomically(path, net.render_svg(title))?;
    }
    if matches!(args.output.format, Format::Table | Format::Markdown) {
        report.write_drawing(&net.render_text(terminal::detect_width()))?;
    }
    Ok(())
}

/// Formats `colours` as a facelet string.
fn format_facelets(colours: &[Face]) -> Cell {
    Cell::Text(colours.iter().join(""))
}

/// Appends to `fields` the strings for the `colours` of `cube`. If those are a `state` of its
/// pieces, that includes the strings in which each colour is named after its centre's face.
fn push_strings(
    cube: &Cube,
    colours: &[Face],
    state: Option<&Permutation>,
    fields: &mut FieldList,
) {
    fields.push("facelets", "Facelets", format_facelets(colours));
    let normalised_state = state.and_then(|state| cube.normalise_by_centres(state));
    let Some(normalised_colours) = normalised_state.and_then(|state| cube.facelets(&state)) else {
        return;
    };
    if normalised_colours != colours {
        fields.push(
            "by_centers",
            "By centers",
            format_facelets(&normalised_colours),
        );
    }
    if let Some(reid_string) = cube.format_reid_string(&normalised_colours) {
        fields.push("reid", "Reid", Cell::Text(reid_string));
    }
}

/// Appends to `fields` the inverse of `state` on `puzzle`: that of its `sequence` if it has one,
/// and otherwise as facelets.
fn push_inverse(
    puzzle: &Puzzle,
    sequence: Option<&Sequence>,
    state: &Permutation,
    fields: &mut FieldList,
) {
    if let Some(sequence) = sequence {
        fields.push("inverse", "Inverse", Cell::text(sequence.inverse()));
    } else if let Some(colours) = puzzle
        .geometry()
        .and_then(|cube| cube.facelets(&state.inverse()))
    {
        fields.push("inverse", "Inverse", format_facelets(&colours));
    }
}

/// Appends the cycles, the order, the symmetry and the reachability of `state` in `loaded` to
/// `fields` and `notes`. Fails if `checker` finds the state unreachable.
fn examine_state(
    loaded: &LoadedSpace,
    checker: &ReachabilityChecker<'_>,
    state: &Permutation,
    fields: &mut FieldList,
    notes: &mut Vec<&'static str>,
) -> CliResult {
    let LoadedSpace { puzzle, space, .. } = loaded;
    let cycles = space.find_visible_cycles(puzzle, state);
    let cycles = cycles.iter().map(|cycle| format_cycle(puzzle, cycle));
    fields.push("cycles", "Cycles", Cell::List(cycles.collect()));
    let order = space.compute_visible_order(state);
    let order_text = format!("{} to return to solved", pluralise(&order, "repetition"));
    fields.push(
        "order",
        "Order",
        Cell::count(order).with_display_text(order_text),
    );

    let located = checker.check_reachability(state);
    let rotated_state = located.as_ref().map_or(state, |located| &located.state);
    if let Some(symmetry) = space.compute_position_symmetry(puzzle, rotated_state) {
        push_symmetry(&symmetry, fields);
    }
    let is_reachable = match &located {
        Ok(located) => located.is_proved_reachable.then_some(true),
        Err(_) => Some(false),
    };
    fields.push("reachable", "Reachable", is_reachable.map(Cell::Flag));
    if is_reachable.is_none() {
        notes.push("Only a search can decide whether it is reachable; run `cubecensus distance`.");
    }
    let invariants = checker.list_broken_invariants(state);
    let invariants = invariants.iter().map(Invariant::to_string);
    fields.push(
        "broken_laws",
        "Broken laws",
        Cell::List(invariants.collect()),
    );
    located?;
    Ok(())
}

/// Formats a `cycle` of `puzzle` in Singmaster's notation, with a sign for its net twist.
fn format_cycle(puzzle: &Puzzle, cycle: &PieceCycle) -> String {
    let format_sticker = |&sticker: &usize| match puzzle.geometry() {
        Some(cube) => cube.sticker_name(sticker),
        None => puzzle.slot_name(puzzle.shape().locate_sticker(sticker).0),
    };
    let twist = match cycle.twist {
        0 => String::new(),
        1 => "+".into(),
        twist if twist + 1 == cycle.orientations => "-".into(),
        twist => format!("+{twist}"),
    };
    format!(
        "({}){twist}",
        cycle.stickers.iter().map(format_sticker).join(",")
    )
}

/// Appends the `symmetry` of the position to `fields`.
fn push_symmetry(symmetry: &PositionSymmetry, fields: &mut FieldList) {
    let order = symmetry.stabiliser_order;
    let order_text = match order {
        1 => "1 (only the identity leaves it unchanged)".into(),
        _ => format!("{order} leave it unchanged"),
    };
    fields.push(
        "symmetries",
        "Symmetries",
        Cell::number(order).with_display_text(order_text),
    );
    let group = symmetry.schoenflies_symbol.map(|symbol| {
        Cell::text(symbol).with_display_text(format!("{symbol} (their Schoenflies symbol)"))
    });
    fields.push("group", "Point group", group);
    let class_size = symmetry.class_size;
    let class_text = format!(
        "{} equivalent under symmetry",
        pluralise(class_size, "position")
    );
    fields.push(
        "class_size",
        "Class size",
        Cell::number(class_size).with_display_text(class_text),
    );
    let antisymmetry = symmetry.class_contains_inverse.map(|contains_inverse| {
        Cell::Flag(contains_inverse).with_display_text(if contains_inverse {
            "yes (its inverse is in that class)"
        } else {
            "no (its inverse is not in that class)"
        })
    });
    fields.push("antisymmetric", "Antisymmetric", antisymmetry);
}

/// Returns a note on how `text` was read on `puzzle`, if it is ambiguous. `is_sequence`
/// distinguishes a sequence from a facelet string.
fn find_ambiguity_note(puzzle: &Puzzle, text: &str, is_sequence: bool) -> Option<&'static str> {
    puzzle.geometry().filter(|cube| cube.layer_count() > 3)?;
    if !is_sequence {
        return Some(
            "Facelets do not distinguish centres of one colour. The centres' cycles, the order and \
             the inverse are those of one assignment of them.",
        );
    }
    let mut move_texts = text.lines().filter_map(|line| line.split("//").next());
    let has_lower_case_face = move_texts.any(|line| line.contains(['u', 'r', 'f', 'd', 'l', 'b']));
    has_lower_case_face.then_some(
        "Lower-case faces are wide turns, as in SiGN: r is Rw. For the inner slice alone, write 2R.",
    )
}

/// Writes `fields` to `report`: as one row if `format` is tabular, and otherwise one by one. Text
/// and Markdown omit the empty ones.
fn write_fields(fields: FieldList, format: Format, report: &mut Report) -> CliResult {
    let fields = fields.0.into_iter();
    if matches!(format, Format::Csv | Format::Bfile) {
        let (columns, row) = fields
            .map(|field| (Column::text(field.key), field.value))
            .unzip();
        return report.write_table("position", columns, &[row]);
    }
    let is_empty = |cell: &Cell| match cell {
        Cell::Empty => true,
        Cell::List(items) => items.is_empty(),
        Cell::Text(text) => text.is_empty(),
        _ => false,
    };
    fields
        .filter(|field| format == Format::Json || !is_empty(&field.value))
        .try_for_each(|field| report.write_labelled_field(field.key, field.label, field.value))
}
