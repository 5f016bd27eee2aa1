//! `info`: the description of a space, and the plan of its count.

use cubecensus::Plan;
use cubecensus_engine::ErrorKind;

use crate::args::{CountingArgs, OutputArgs, PuzzleArgs};
use crate::error::{CliError, CliResult};
use crate::loaded_space::LoadedSpace;
use crate::report::{Cell, Column, Report};
use crate::{method, units};

/// Describe a space, and the plan for counting it, without counting
///
/// Examples:
///   cubecensus info 7x7x7
///   cubecensus info --metric ftm --moves U,R
///   cubecensus info --depth 14 --memory 8GB
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
pub struct Args {
    #[command(flatten)]
    puzzle: PuzzleArgs,

    #[command(flatten)]
    counting: CountingArgs,

    #[command(flatten)]
    output: OutputArgs,
}

/// Runs the command with `args`.
pub fn run(args: &Args) -> CliResult {
    let loaded = args.puzzle.load_space_with_sets()?;
    let plan = match Plan::new(&loaded.space, &args.counting.to_request()) {
        Err(error) if error.kind() != ErrorKind::InvalidRequest => return Err(error.into()),
        result => result,
    };
    let mut report = args.output.create_report()?;
    loaded.write_heading(&mut report)?;
    loaded.write_symmetries(&mut report)?;
    if loaded.space.size().is_none() {
        report.write_note("The size of this space is not known without a search.")?;
    }
    write_orbits(&loaded, &mut report)?;
    write_invariants(&loaded, &mut report)?;
    match plan {
        Ok(plan) => write_plan(&plan, &mut report)?,
        Err(error) => {
            let reason = Cell::text(CliError::from(error));
            report.write_labelled_field("refused", "No plan", reason)?;
        }
    }
    report.finish()
}

/// Writes the table of the orbits of `loaded` to `report`.
fn write_orbits(loaded: &LoadedSpace, report: &mut Report) -> CliResult {
    let columns = vec![
        Column::text("orbit")
            .with_description("a set of pieces that the moves exchange with each other"),
        Column::numeric("pieces"),
        Column::numeric("orientations"),
    ];
    let orbits = loaded.space.shape().orbits().iter();
    let rows = orbits.map(|orbit| {
        vec![
            Cell::text(&orbit.name),
            Cell::number(orbit.pieces),
            Cell::number(orbit.orientations),
        ]
    });
    report.write_table("orbits", columns, &rows.collect::<Vec<_>>())
}

/// Writes the invariants of `loaded` to `report`, if it is a whole cube. A subgroup has more.
fn write_invariants(loaded: &LoadedSpace, report: &mut Report) -> CliResult {
    let options = &loaded.options;
    let is_whole = options.moves.is_none() && options.pieces.is_none() && options.goals.is_empty();
    let Some(cube) = loaded.puzzle.geometry().filter(|_| is_whole) else {
        return Ok(());
    };
    let invariants = cube.list_invariants(options.centers).into_iter();
    let rows: Vec<_> = invariants
        .map(|invariant| vec![Cell::text(invariant)])
        .collect();
    let column = Column::text("law").with_heading("in every position");
    report.write_table("laws", vec![column], &rows)
}

/// Writes `plan`, with its estimated cost, to `report`.
fn write_plan(plan: &Plan, report: &mut Report) -> CliResult {
    let extent = plan.depth.map_or("the whole space".into(), |depth| {
        format!("to depth {depth}")
    });
    report.write_note(&format!(
        "Plan: count {extent} ({}), in an estimated {} and {} of the {} allowed.",
        method::format_plan(plan),
        units::format_duration(plan.expected_seconds),
        units::format_bytes(plan.expected_memory),
        units::format_bytes(plan.memory_limit),
    ))?;
    report.write_json_field("plan", method::plan_to_json(plan))
}
