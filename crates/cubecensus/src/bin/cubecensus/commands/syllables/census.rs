//! The default mode of `syllables`: the table of syllables by length, and the table of terms.

use cubecensus::{Depth, Ending};
use cubecensus_analysis::Means;
use cubecensus_analysis::hoey::Recurrence;
use cubecensus_analysis::syllables::{
    ReferenceSyllables, SyllableCensus, confirm_syllables, count_syllables,
};
use itertools::Either;

use super::shortfall::explain_first_shortfall;
use crate::args::PlotArgs;
use crate::count_report::write_coverage;
use crate::error::{CliError, CliResult};
use crate::loaded_space::LoadedSpace;
use crate::plot::{Chart, Series, YScale};
use crate::report::{Cell, Column, Report};
use crate::units::group_digits;

/// A deeper census lists only its non-zero terms: the others grow as the square of the depth.
const MAX_DEPTH_WITH_ZERO_TERMS: u32 = 2000;

/// The options of the default mode.
pub struct CensusOptions<'a> {
    pub depth: Depth,
    /// The last depth, if the six-step definition is to confirm the result.
    pub confirmed_depth: Option<u32>,
    /// Whether only the table of terms is written.
    pub has_terms_only: bool,
    pub plot: &'a PlotArgs,
}

/// Counts the syllables of `loaded` as `options` specify, using `means`, and writes them to `report`.
pub fn write_census(
    loaded: &LoadedSpace,
    options: &CensusOptions<'_>,
    means: Means,
    mut report: Report,
) -> CliResult {
    let space = &loaded.space;
    let census = match options.confirmed_depth {
        Some(depth) => {
            confirm_syllables(space, &ReferenceSyllables::new(space, depth, means)?, means)?
        }
        None => count_syllables(space, options.depth, means)?,
    };
    let is_stopped = matches!(census.ending, Ending::Stopped(_));
    let has_fixed_frame = space.rotation_group().len() == 1;
    let recurrence = has_fixed_frame
        .then(|| Recurrence::from_space(space))
        .flatten();

    loaded.write_heading(&mut report)?;
    if !options.has_terms_only {
        write_levels(&census, recurrence.as_ref(), &mut report)?;
    }
    write_terms(
        &census,
        recurrence.as_ref(),
        space.has_inversion(),
        &mut report,
    )?;
    if !space.has_inversion() {
        report.write_note(
            "Positions here have no inverses, so T[n,i] counts them by their first syllable.",
        )?;
    }
    if let Some(recurrence) = &recurrence
        && !options.has_terms_only
        && !is_stopped
    {
        explain_first_shortfall(space, &census, recurrence, means, &mut report)?;
    }
    write_coverage(
        &mut report,
        &census.ending,
        census.level_count().checked_sub(1),
    )?;
    if options.confirmed_depth.is_some() && !is_stopped {
        let verdict = "the six-step definition agrees on every position";
        report.write_field("confirmed", Cell::verdict(true, verdict))?;
    }
    options.plot.save_chart(|| build_chart(loaded, &census))?;
    report.finish()?;
    CliError::check_not_stopped(&census.ending)
}

/// Writes to `report` one row for each level of `census`, beside the bound from `recurrence`.
fn write_levels(
    census: &SyllableCensus,
    recurrence: Option<&Recurrence>,
    report: &mut Report,
) -> CliResult {
    let counts = census.position_counts();
    let max_count = Cell::count(counts.iter().max().unwrap_or(&0));
    let mut columns = vec![
        Column::numeric("depth").with_min_width(&Cell::number(counts.len())),
        Column::numeric("positions").with_min_width(&max_count),
        Column::numeric("syllables")
            .with_description("positions whose optimal words have no other position in common"),
    ];
    if recurrence.is_some() {
        columns.extend([
            Column::numeric("hoey").with_heading("Hoey's bound").with_description(
                "an upper bound from the rows above, if only moves that commute could be rearranged",
            ),
            Column::numeric("shortfall")
                .with_description("the bound minus the positions: what the bound counts more than once"),
        ]);
    }
    let create_row = |(depth, &position_count): (usize, &u128)| {
        let mut row = vec![
            Cell::number(depth),
            Cell::count(position_count),
            Cell::count(census.syllable_count(depth as u32)),
        ];
        if let Some(recurrence) = recurrence {
            let bound = (depth > 0).then(|| recurrence.predict_next_row(&counts[..depth]));
            let shortfall = bound.and_then(|bound| bound.checked_signed_diff(position_count));
            row.extend([
                bound.map(Cell::count).into(),
                shortfall.map(Cell::count).into(),
            ]);
        }
        Ok(row)
    };
    report.stream_table("rows", columns, counts.iter().enumerate().map(create_row))
}

/// Writes to `report` each term of `census` whose coefficient is defined, beside the term of
/// `recurrence`. `has_inversion` selects whether a term counts last or first syllables.
fn write_terms(
    census: &SyllableCensus,
    recurrence: Option<&Recurrence>,
    has_inversion: bool,
    report: &mut Report,
) -> CliResult {
    let level_count = Cell::number(census.level_count());
    let end = if has_inversion { "last" } else { "first" };
    let mut columns = vec![
        Column::numeric("depth")
            .with_heading("n")
            .with_min_width(&level_count),
        Column::numeric("length")
            .with_heading("i")
            .with_min_width(&level_count),
        Column::numeric("term")
            .with_heading("T[n,i]")
            .with_description(format!(
                "positions at depth n whose {end} syllable has length i"
            )),
        Column::numeric("coefficient")
            .with_heading("a[n,i]")
            .with_description(
                "T[n,i] / (P[n-i] S[i]), where P counts positions and S syllables by length",
            ),
    ];
    if recurrence.is_some() {
        let description = "the part of Hoey's bound for words that end in i moves on one axis";
        columns.push(
            Column::numeric("hoey")
                .with_heading("Hoey's term")
                .with_description(description),
        );
    }
    let has_zero_terms = census.level_count() <= MAX_DEPTH_WITH_ZERO_TERMS + 1;
    let create_rows = |depth: u32| {
        let earlier_counts = &census.position_counts()[..depth as usize];
        let hoey_terms = recurrence.map(|recurrence| recurrence.compute_terms(earlier_counts));
        let lengths = if has_zero_terms {
            Either::Left(1..=depth)
        } else {
            Either::Right(census.iter_term_lengths(depth))
        };
        lengths.filter_map(move |length| {
            let coefficient = census.compute_coefficient(depth, length)?;
            let mut row = vec![
                Cell::number(depth),
                Cell::number(length),
                Cell::count(census.term(depth, length)),
                Cell::text(coefficient),
            ];
            if let Some(terms) = &hoey_terms {
                row.push(Cell::count(terms.get(length as usize - 1).unwrap_or(&0)));
            }
            Some(Ok(row))
        })
    };
    report.stream_table(
        "terms",
        columns,
        (1..census.level_count()).flat_map(create_rows),
    )?;
    if !has_zero_terms {
        let max_depth = group_digits(MAX_DEPTH_WITH_ZERO_TERMS);
        report.write_note(&format!(
            "The table is deeper than {max_depth}, so terms of 0 are not listed."
        ))?;
    }
    Ok(())
}

/// Returns the chart of the positions and syllables in `census`, titled after `loaded`.
fn build_chart(loaded: &LoadedSpace, census: &SyllableCensus) -> Chart {
    let position_counts = census.position_counts().iter().map(|&count| count as f64);
    let syllable_counts =
        (0..census.level_count()).map(|length| census.syllable_count(length) as f64);
    Chart {
        title: loaded.format_title(),
        x_label: "length",
        y_label: "count",
        y_scale: YScale::Logarithmic,
        series: vec![
            Series::from_values("positions", position_counts),
            Series::from_values("syllables", syllable_counts),
        ],
    }
}
