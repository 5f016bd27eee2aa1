//! `distance`: bounds on the distance of one position, or of each record of standard input.

use cubecensus::Space;
use cubecensus_analysis::Means;
use cubecensus_analysis::distance::{Distance, LowerBoundSource, SolutionMethod, Solver, Spaces};

use crate::args::{MachineArgs, OutputArgs, PuzzleOption};
use crate::error::CliResult;
use crate::given::{InputPosition, PositionParser, create_unreachable_error};
use crate::input_table::write_input_table;
use crate::loaded_space::LoadedSpace;
use crate::report::{Cell, Column, Format, Report};

/// Find a position's distance from solved, or bounds on it, with a solution
///
/// Examples:
///   cubecensus distance "R U R' U' R' F R2 U' R' U' R U R' F'" --metric ftm
///   cubecensus distance "R U2 F' D" --puzzle 2x2x2
///   cubecensus distance --pieces DF,DR,DB,DL --metric ftm --format csv < scrambles.txt
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
pub struct Args {
    /// A move sequence, a facelet string, Reid's string or a KPuzzle pattern file. Without one, or
    /// with -, each line of standard input is a position
    position: Option<String>,

    /// Be exact up to this distance, however long that takes [default: any distance in a space that
    /// can be counted in full; otherwise about a second's search, 14q or 12f on the 3x3x3]
    #[arg(long, value_name = "N")]
    depth: Option<u32>,

    #[command(flatten)]
    puzzle: PuzzleOption,

    #[command(flatten)]
    machine: MachineArgs,

    #[command(flatten)]
    output: OutputArgs,
}

/// The distance of a position, with its solution formatted for the puzzle as it was given.
struct SolvedPosition {
    distance: Distance,
    solution_text: Option<String>,
}

/// Runs the command with `args`.
pub fn run(args: &Args) -> CliResult {
    let loaded = args.puzzle.load_space()?;
    let mut report = args.output.create_report()?;
    let parser = PositionParser::new(&loaded);
    let text = args.position.as_deref().filter(|&text| text != "-");
    let input = text.map(|text| parser.parse_position(text)).transpose()?;
    args.machine.run_with_context(&loaded.space, |means| {
        let spaces = Spaces::of(&loaded.space);
        let mut solver = Solver::new(&spaces, args.depth, means)?;
        let Some((text, input)) = text.zip(input) else {
            return solve_standard_input(&loaded, &parser, &mut solver, means, report);
        };
        let solved = solve_position(&parser, &mut solver, &input)?;
        loaded.write_heading(&mut report)?;
        if matches!(args.output.format, Format::Table | Format::Markdown) {
            write_fields(&loaded.space, text, &solved, &mut report)?;
        } else {
            let row = build_row(&loaded.space, text, &solved);
            report.write_table("positions", build_columns(), &[row])?;
        }
        report.finish()
    })
}

/// Solves `input`, which `parser` produced, with `solver`.
fn solve_position(
    parser: &PositionParser,
    solver: &mut Solver,
    input: &InputPosition,
) -> CliResult<SolvedPosition> {
    let distance = solver.solve(input.position(), input.scramble.as_deref())?;
    let distance = distance.ok_or_else(create_unreachable_error)?;
    let solution = distance.solution.as_ref();
    Ok(SolvedPosition {
        solution_text: solution.map(|solution| parser.format_solution(input, &solution.word)),
        distance,
    })
}

/// Writes a row to `report` for each record of standard input, a position of `loaded` that `parser`
/// reads and `solver` solves, until `means` cancels.
///
/// A record that fails gets a row with only its text, and determines the exit code.
fn solve_standard_input(
    loaded: &LoadedSpace,
    parser: &PositionParser,
    solver: &mut Solver,
    means: Means,
    mut report: Report,
) -> CliResult {
    loaded.write_heading(&mut report)?;
    write_input_table(
        report,
        &build_columns(),
        "solved",
        means.observer,
        |text, row| {
            let solved = solve_position(parser, solver, &parser.parse_position(text)?)?;
            *row = build_row(&loaded.space, text, &solved);
            Ok(())
        },
    )
}

/// Writes `solved`, the position `text` of `space`, to `report` as human-readable fields.
fn write_fields(
    space: &Space,
    text: &str,
    solved: &SolvedPosition,
    report: &mut Report,
) -> CliResult {
    let distance = &solved.distance;
    let lower_bound = distance.lower_bound;
    let summary = match &distance.solution {
        Some(_) if distance.is_exact() => format!("{lower_bound}, exactly"),
        Some(solution) => format!("from {lower_bound} to {}", solution.cost),
        None => format!("at least {lower_bound}, if it can be solved"),
    };
    report.write_text_field("Position", text)?;
    report.write_text_field("Distance", summary)?;
    let source = describe_lower_bound(space, distance);
    report.write_text_field("At least", format!("{lower_bound}, by {source}"))?;
    if let Some(solution) = &distance.solution
        && let Some(solution_text) = &solved.solution_text
    {
        let method = describe_method(solution.method);
        report.write_text_field("At most", format!("{}, by {method}", solution.cost))?;
        report.write_text_field("Solution", solution_text)?;
    }
    if !distance.is_exact() {
        report.write_explanation(&format!(
            "The search stopped before the bounds met. With --depth N it is exact up to distance N, \
             and N = {lower_bound} is the next to try."
        ))?;
    }
    Ok(())
}

/// Returns the columns of the table of positions.
fn build_columns() -> Vec<Column> {
    let build_wide_column =
        |key, width| Column::text(key).with_min_width(&Cell::text(" ".repeat(width)));
    vec![
        Column::numeric("lower").with_heading("at least"),
        Column::numeric("upper").with_heading("at most"),
        build_wide_column("solution", 60),
        Column::text("exact"),
        build_wide_column("lower_from", 29).with_heading("lower bound by"),
        build_wide_column("upper_from", 21).with_heading("solution by"),
        Column::text("position"),
    ]
}

/// Returns the row of `solved`, the position `text` of `space`.
fn build_row(space: &Space, text: &str, solved: &SolvedPosition) -> Vec<Cell> {
    let distance = &solved.distance;
    let solution = distance.solution.as_ref();
    vec![
        Cell::number(distance.lower_bound),
        solution.map(|solution| Cell::number(solution.cost)).into(),
        solved.solution_text.as_ref().map(Cell::text).into(),
        Cell::Flag(distance.is_exact()),
        Cell::text(describe_lower_bound(space, distance)),
        solution
            .map(|solution| Cell::text(describe_method(solution.method)))
            .into(),
        Cell::text(text),
    ]
}

/// Describes what proved the lower bound of `distance` in `space`.
fn describe_lower_bound(space: &Space, distance: &Distance) -> String {
    let mut description = match distance.lower_bound_source {
        LowerBoundSource::FullSearch => "a full search".into(),
        LowerBoundSource::Orbit(orbit) => {
            format!(
                "a search of the {} alone",
                space.shape().orbits()[orbit].name
            )
        }
    };
    if distance.is_raised_by_parity {
        description += ", and parity";
    }
    description
}

/// Describes the algorithm `method`.
fn describe_method(method: SolutionMethod) -> &'static str {
    match method {
        SolutionMethod::FullSearch => "the same search",
        SolutionMethod::InverseScramble => "undoing the sequence",
        SolutionMethod::TwoPhase => "Kociemba's two phases",
        SolutionMethod::StabiliserChain => "a stabiliser chain",
    }
}
