//! Converts a GAP script to a definition: evaluates it, selects its generators and infers pieces.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::interpreter::Interpreter;
use super::operators::pad_permutation;
use super::parser::ScriptParser;
use super::selection::SelectedGenerator;
use super::syntax::StatementKind;
use super::transcript::{extract_input, has_prompt};
use crate::definition::{BlockSystem, MoveEffect, MoveRole, find_solved_pieces};
use crate::files::builder::{
    DefinitionBuilder, ParseError, ReaderVersion, is_axis_rotation, is_kpuzzle_rotation,
};
use crate::limits::{MAX_GENERATORS, MAX_MOVE_STICKERS};

/// PuzzleGeometry names the move `U` as `M_U` or `M_M_U`.
const MOVE_PREFIX: &str = "M_";

/// Maximum number of other groups that a note names.
const MAX_NAMED_GROUPS: usize = 8;

/// Reads the script `text`, from a file called `stem`, by the rules of `version`.
pub(in crate::files) fn read_definition(
    text: &str,
    stem: &str,
    version: ReaderVersion,
) -> Result<DefinitionBuilder, ParseError> {
    let interpreter = run_script(&extract_input(text), version)?;
    let selection = interpreter.select_generators(version)?;
    let generators = &selection.generators;
    let sticker_count = count_stickers(generators)?;
    let moves = generators
        .iter()
        .map(|generator| pad_permutation(&generator.permutation, sticker_count))
        .collect_vec();
    let system = BlockSystem::new(&moves, sticker_count)?;
    if system.orbits.is_empty() {
        return Err(ParseError::for_file("no generator moves any sticker"));
    }

    let mut builder = system.create_builder(generators[0].line_number)?;
    let classes = interpreter.select_colour_classes(sticker_count)?;
    builder.definition.solved = find_solved_pieces(&system, &classes);
    let mut used_names = FxHashSet::default();
    for (index, placements) in system.iter_placements(&moves).enumerate() {
        let generator = &generators[index];
        let name = choose_name(generator, index, &mut used_names);
        let role = choose_role(generator, &name, version);
        let effect = MoveEffect::Placements(placements);
        builder.add_move(generator.line_number, &name, role, effect)?;
    }

    if let Some(description) = &selection.description {
        builder.definition.name = format!("{stem} ({description})");
        if let Some(other) = selection.other_groups.first() {
            builder.add_note(format!(
                "the generators are those of the {description}; the file also defines {}. To \
                 count another, end the file with a line such as \"Gen := {other};\"",
                selection
                    .other_groups
                    .iter()
                    .take(MAX_NAMED_GROUPS)
                    .join(", ")
            ));
        }
    }
    if let Some(line_number) = interpreter.include_line_number {
        builder.add_note(format!(
            "line {line_number} was skipped, so the definitions that it loads or creates are not used"
        ));
    }
    Ok(builder)
}

/// Returns whether `text`, whose file name does not determine its format, is GAP.
pub(in crate::files) fn is_gap_script(text: &str) -> bool {
    let lines = text.lines().map(str::trim);
    let mut code_lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
    let is_statement = |line: &str| {
        line.contains(":=")
            || line.ends_with(';')
            || line.starts_with(['[', '('])
            || line.starts_with("Group")
    };
    code_lines.next().is_some_and(is_statement) || text.lines().any(has_prompt)
}

/// Evaluates the statements of `text` up to `quit`, with the list syntax of `version`.
fn run_script(text: &str, version: ReaderVersion) -> Result<Interpreter, ParseError> {
    let mut parser = ScriptParser::new(text, version);
    let mut interpreter = Interpreter::default();
    while let Some(statement) = parser.parse_statement()?
        && !matches!(statement.kind, StatementKind::Quit)
    {
        interpreter.run_statement(&statement)?;
    }
    Ok(interpreter)
}

/// Returns the largest sticker number in `generators`, after checking the limits on their size.
fn count_stickers(generators: &[SelectedGenerator]) -> Result<usize, ParseError> {
    let degrees = generators
        .iter()
        .map(|generator| generator.permutation.sources().len());
    let sticker_count = degrees.max().ok_or_else(|| {
        ParseError::for_file("it has no generators; write them as in \"a := (1,2,3)(4,5);\"")
    })?;
    if let Some(excess) = generators.get(MAX_GENERATORS) {
        let message = format!("there may be at most {MAX_GENERATORS} generators");
        return Err(ParseError::at_line(excess.line_number, message));
    }
    if generators.len() * sticker_count > MAX_MOVE_STICKERS {
        let message = format!("moves times stickers may be at most {MAX_MOVE_STICKERS}");
        return Err(ParseError::for_file(message));
    }
    Ok(sticker_count)
}

/// Returns a name for `generator`, the one at `index`, and adds it to `used_names`.
fn choose_name(
    generator: &SelectedGenerator,
    index: usize,
    used_names: &mut FxHashSet<String>,
) -> String {
    let variable_names = generator
        .variable
        .iter()
        .flat_map(|name| [name.trim_start_matches(MOVE_PREFIX), name])
        .map(str::to_owned);
    let generated_names =
        (0..).map(|suffix_length| format!("g{}{}", index + 1, "_".repeat(suffix_length)));
    variable_names
        .chain(generated_names)
        .find(|name| !name.is_empty() && used_names.insert(name.clone()))
        .expect("the generated names are infinite")
}

/// Returns the role of `generator`, called `name`, by the rules of `version`.
fn choose_role(generator: &SelectedGenerator, name: &str, version: ReaderVersion) -> MoveRole {
    // `x` and `y` are common generator names in GAP, so only PuzzleGeometry's are rotations.
    let is_exported = generator
        .variable
        .as_ref()
        .is_some_and(|name| name.starts_with(MOVE_PREFIX));
    let is_exported_rotation =
        is_exported && version == ReaderVersion::Current && is_kpuzzle_rotation(name);
    if is_axis_rotation(name) || is_exported_rotation {
        MoveRole::Rotation
    } else {
        MoveRole::Generator
    }
}
