//! The account of the first depth at which Hoey's recurrence overcounts, and of its duplicates.

use std::collections::BTreeMap;

use cubecensus::Space;
use cubecensus_analysis::hoey::Recurrence;
use cubecensus_analysis::syllables::{
    DuplicateClass, Duplicates, ReferenceSyllables, SyllableCensus,
};
use cubecensus_analysis::{Graph, Means};
use itertools::Itertools;

use crate::error::CliResult;
use crate::report::{Cell, Column, Report};

/// Duplicates are classified only at a depth with at most this many positions.
const MAX_CLASSIFIED_POSITIONS: u128 = 2_000_000;
/// Duplicates are classified only if the six-step definition tests about this many subwords at most.
const MAX_TESTED_SUBWORDS: f64 = 2e8;

/// Writes to `report` where `recurrence` first exceeds `census` of `space`, and by how much. If
/// `means` suffice to classify the duplicates there, it writes their classes too.
pub fn explain_first_shortfall(
    space: &Space,
    census: &SyllableCensus,
    recurrence: &Recurrence,
    means: Means,
    report: &mut Report,
) -> CliResult {
    let counts = census.position_counts();
    let first_shortfall = (1..counts.len())
        .map(|depth| {
            (
                depth,
                recurrence
                    .predict_next_row(&counts[..depth])
                    .saturating_sub(counts[depth]),
            )
        })
        .find(|&(_, shortfall)| shortfall > 0);
    let Some((depth, shortfall)) = first_shortfall else {
        return Ok(());
    };
    report.write_note(&format!(
        "Hoey's recurrence is exact up to depth {}. At depth {depth}:",
        depth - 1
    ))?;
    let hoey_terms = recurrence.compute_terms(&counts[..depth]);
    report.write_field("predicted", Cell::text(format_sum(&hoey_terms)))?;
    report.write_field(
        "counted",
        Cell::text(format_sum(&census.level(depth as u32).terms)),
    )?;
    report.write_field("shortfall", Cell::count(shortfall))?;

    // The optimal words are about as many as the words in which no move follows its inverse.
    let max_word_count = (space.generators().len() as f64 - 1.0).powi(depth as i32);
    let position_count = counts[..=depth].iter().sum::<u128>() as f64;
    let subword_count = max_word_count.max(position_count) * (depth * depth) as f64
        / space.symmetries().len() as f64;
    if !Graph::is_supported(space)
        || counts[depth] > MAX_CLASSIFIED_POSITIONS
        || subword_count > MAX_TESTED_SUBWORDS
    {
        return Ok(());
    }
    let Ok(reference) = ReferenceSyllables::new(space, depth as u32, means) else {
        // The tables above are complete without the classes, so only cancellation is an error.
        return Ok(means.observer.check_cancelled()?);
    };
    let classes = Duplicates::group_by_class(space, &reference, depth as u32)?.unwrap_or_default();
    if Duplicates::from_union(classes.values()).surplus_count() as u128 == shortfall {
        write_duplicates(space, reference.graph(), &classes, report)?;
    }
    Ok(())
}

/// Writes to `report` the `classes` of the duplicates of `space` at the radius of `graph`.
fn write_duplicates(
    space: &Space,
    graph: &Graph,
    classes: &BTreeMap<DuplicateClass, Duplicates>,
    report: &mut Report,
) -> CliResult {
    let create_row = |name: Cell, duplicates: &Duplicates, example: Cell| {
        let [single_count, double_count] = duplicates.ending_counts;
        let negate = |count: usize| Cell::count(-(count as i64));
        vec![
            name,
            Cell::count(duplicates.positions.len()),
            Cell::count(duplicates.maneuver_count()),
            negate(single_count),
            negate(double_count),
            negate(duplicates.surplus_count()),
            example,
        ]
    };
    let mut rows = Vec::new();
    for (class, duplicates) in classes {
        let example = duplicates
            .positions
            .iter()
            .map(|&node| graph.find_normal_word(node))
            .min();
        let example = Cell::text(space.format_word(&example.unwrap_or_default()));
        rows.push(create_row(Cell::text(class), duplicates, example));
    }
    let total = Duplicates::from_union(classes.values());
    rows.push(create_row(Cell::text("total"), &total, Cell::Empty));
    let depth = graph.radius();
    let columns = vec![
        Column::text("class"),
        Column::numeric("positions"),
        Column::numeric("maneuvers")
            .with_description("the ways to write those positions as products of shorter syllables"),
        Column::numeric("change_1").with_heading(format!("T[{depth},1]")),
        Column::numeric("change_2").with_heading(format!("T[{depth},2]")),
        Column::numeric("change")
            .with_heading(format!("P[{depth}]"))
            .with_description(
                "the class's correction to Hoey's bound; the T columns correct its terms",
            ),
        Column::text("example"),
    ];
    report.write_table("duplicates", columns, &rows)?;
    let mut endings = classes
        .keys()
        .map(|class| format!("{} ({class})", class.describe_endings()));
    report.write_note(&format!(
        "Hoey's recurrence counts {} canonical maneuvers where there are {} positions. They end in {}.",
        total.maneuver_count(),
        total.positions.len(),
        endings.join("; "),
    ))
}

/// Formats the non-zero `terms` as a sum with its total.
fn format_sum(terms: &[u128]) -> String {
    let total: u128 = terms.iter().sum();
    let nonzero_terms = terms.iter().filter(|&&term| term > 0).collect_vec();
    if nonzero_terms.len() > 1 {
        format!("{} = {total}", nonzero_terms.iter().join(" + "))
    } else {
        total.to_string()
    }
}
