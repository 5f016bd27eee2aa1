//! `syllables --show`: the list of the syllables of one length.

use cubecensus::Space;
use cubecensus_analysis::syllables::{
    DuplicateClass, Factoriser, ReferenceSyllables, list_syllable_representatives,
};
use cubecensus_analysis::{Error, Graph, Means, Node, Word};
use itertools::Itertools;

use super::format::format_syllables;
use crate::error::CliResult;
use crate::loaded_space::LoadedSpace;
use crate::report::{Cell, Column, Report};

/// A longer list is in the order of the symmetry classes, not in lexicographic order.
const MAX_SORTED_SYLLABLES: usize = 100_000;
/// The maximum number of optimal words that are listed for one syllable.
const MAX_LISTED_WORDS: usize = 1000;
/// The syllable column is wide enough for at most this many moves.
const MAX_COLUMN_MOVES: u32 = 30;

/// Writes to `report` the syllables of `loaded` that have `length`, using `means`.
pub fn write_syllable_list(
    loaded: &LoadedSpace,
    length: u32,
    means: Means,
    mut report: Report,
) -> CliResult {
    let row_count = if Graph::is_supported(&loaded.space) {
        write_maneuvers(loaded, length, means, &mut report)?
    } else {
        write_optimal_words(loaded, length, means, &mut report)?
    };
    report.write_field("listed", Cell::count(row_count))?;
    report.finish()
}

/// Returns the column for the syllables of `space` that have `length`.
fn create_syllable_column(space: &Space, length: u32) -> Column {
    let name_widths = space
        .generators()
        .iter()
        .map(|generator| generator.name.len() + 1);
    let width = name_widths.max().unwrap_or(0) * length.min(MAX_COLUMN_MOVES) as usize;
    Column::text("syllable").with_min_width(&Cell::text(" ".repeat(width.saturating_sub(1))))
}

/// Fails unless `word_count` optimal words of `reference` fit beside it in the memory of `means`.
fn check_sort_memory(
    reference: &ReferenceSyllables,
    word_count: usize,
    means: Means,
) -> Result<(), Error> {
    let word_bytes =
        2 * size_of::<(Word, Node)>() + reference.graph().radius() as usize * size_of::<usize>();
    let required_bytes = reference.used_bytes() + (word_count * word_bytes) as u64;
    if required_bytes > means.memory {
        return Err(Error::InsufficientMemory {
            task: format!("a sorted list of {word_count} syllables"),
            required_bytes,
            available_bytes: means.memory,
        });
    }
    Ok(())
}

/// Writes to `report` each syllable of the group `loaded` that has `length`, with its canonical
/// maneuvers, using `means`. Returns the number of syllables.
fn write_maneuvers(
    loaded: &LoadedSpace,
    length: u32,
    means: Means,
    report: &mut Report,
) -> CliResult<usize> {
    let space = &loaded.space;
    let reference = ReferenceSyllables::new(space, length, means)?;
    let graph = reference.graph();
    let syllable_count = reference
        .iter_syllables(length)
        .take(MAX_SORTED_SYLLABLES)
        .count();
    let sorted_count = if syllable_count < MAX_SORTED_SYLLABLES {
        syllable_count
    } else {
        0
    };
    check_sort_memory(&reference, sorted_count, means)?;
    let mut has_classes = true;
    for syllable in reference.iter_syllables(length).take(MAX_SORTED_SYLLABLES) {
        let maneuvers = reference.find_maneuvers(syllable)?;
        has_classes = DuplicateClass::classify(space, &reference, &maneuvers).is_some();
        if !has_classes {
            break;
        }
    }
    loaded.write_heading(report)?;
    let mut columns = vec![create_syllable_column(space, length)];
    if has_classes {
        let classes = [
            DuplicateClass::D,
            DuplicateClass::Z,
            DuplicateClass::BC,
            DuplicateClass::E,
        ];
        let endings = classes.map(|class| format!("{} ({class})", class.describe_endings()));
        let description = format!("the maneuvers end in {}", endings.join("; "));
        columns.push(Column::text("class").with_description(description));
    }
    columns.push(
        Column::text("maneuvers")
            .with_heading("canonical maneuvers")
            .with_description("the ways to write the syllable as a product of shorter syllables"),
    );
    report.begin_table("syllables", &columns)?;

    let mut syllables =
        (reference.iter_syllables(length)).map(|node| (graph.find_normal_word(node), node));
    let sorted_syllables = syllables.by_ref().take(sorted_count).sorted_unstable();
    let mut row_count = 0;
    for (word, syllable) in sorted_syllables.chain(syllables) {
        means.observer.check_cancelled()?;
        let maneuvers = reference.find_maneuvers(syllable)?;
        let mut row = vec![Cell::text(space.format_word(&word))];
        if has_classes {
            row.push(
                DuplicateClass::classify(space, &reference, &maneuvers)
                    .map(Cell::text)
                    .into(),
            );
        }
        let maneuver_texts = (maneuvers.iter())
            .map(|maneuver| {
                maneuver
                    .iter()
                    .map(|&node| graph.find_normal_word(node))
                    .collect_vec()
            })
            .sorted()
            .map(|words| format_syllables(space, &words));
        row.push(Cell::List(maneuver_texts.collect()));
        report.write_row(&row)?;
        row_count += 1;
    }
    Ok(row_count)
}

/// Writes to `report` each syllable of `loaded` that has `length`, with its optimal words, using
/// `means`. Returns the number of syllables.
///
/// Outside a group a subword is not a position, so there are no canonical maneuvers.
fn write_optimal_words(
    loaded: &LoadedSpace,
    length: u32,
    means: Means,
    report: &mut Report,
) -> CliResult<usize> {
    let space = &loaded.space;
    let representatives = list_syllable_representatives(space, length, means)?;
    let list_bytes: usize = (representatives.iter())
        .map(|position| 3 * size_of_val(position) + size_of_val(position.colours()))
        .sum();
    let memory = means.memory.saturating_sub(list_bytes as u64);
    let mut factoriser = Factoriser::new(space, Some(length), Means { memory, ..means });
    loaded.write_heading(report)?;
    let columns = [
        create_syllable_column(space, length),
        Column::numeric("word_count"),
        Column::text("words").with_heading("optimal words"),
    ];
    report.begin_table("syllables", &columns)?;
    let mut row_count = 0;
    for representative in representatives {
        let images =
            (space.symmetries().iter()).map(|symmetry| symmetry.map_position(&representative));
        for syllable in images.unique_by(|image| space.canonicalise_rotation(image)) {
            let words = factoriser.find_optimal_words(&syllable)?;
            let words = words.expect("a syllable is reachable");
            let word_texts = (words.iter_words(space).take(MAX_LISTED_WORDS))
                .map(|word| space.format_word(&word))
                .collect_vec();
            report.write_row(&[
                Cell::text(&word_texts[0]),
                Cell::count(words.count_words()),
                Cell::List(word_texts),
            ])?;
            row_count += 1;
        }
    }
    Ok(row_count)
}
