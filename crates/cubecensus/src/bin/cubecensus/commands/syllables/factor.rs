//! `syllables --factor`: the factorisation and the optimal words of one position.

use cubecensus_analysis::Means;
use cubecensus_analysis::syllables::Factoriser;

use super::format::format_syllables;
use crate::error::CliResult;
use crate::given::{PositionParser, create_unreachable_error};
use crate::loaded_space::LoadedSpace;
use crate::report::{Cell, Column, Report};
use crate::units::group_digits;

/// The maximum number of optimal words that are listed.
const MAX_LISTED_WORDS: usize = 10_000;

/// Writes to `report` the factorisation of the position `text` of `loaded`. The search uses
/// `means`, and ends at `max_depth` or else at its default limit.
pub fn write_factorisation(
    loaded: &LoadedSpace,
    text: &str,
    max_depth: Option<u32>,
    means: Means,
    mut report: Report,
) -> CliResult {
    let space = &loaded.space;
    let input = PositionParser::new(loaded).parse_position(text)?;
    let words = Factoriser::new(space, max_depth, means).find_optimal_words(input.position())?;
    let words = words.ok_or_else(create_unreachable_error)?;
    let syllables = words.factorise(space);
    let word_count = words.count_words();

    loaded.write_heading(&mut report)?;
    report.write_field("position", Cell::text(text))?;
    report.write_field("length", Cell::number(words.length()))?;
    report.write_field("factors", Cell::text(format_syllables(space, &syllables)))?;
    let verdict = match syllables.len() {
        0 => "no, it is solved".into(),
        1 => "yes, its optimal words have no other position in common".into(),
        count => format!("no, it is a product of {count} syllables"),
    };
    report.write_field(
        "syllable",
        Cell::Flag(syllables.len() == 1).with_display_text(verdict),
    )?;
    report.write_field("word_count", Cell::count(&word_count))?;
    let rows = (words.iter_words(space).take(MAX_LISTED_WORDS))
        .map(|word| Ok(vec![Cell::text(space.format_word(&word))]));
    report.stream_table(
        "words",
        vec![Column::text("word").with_heading("optimal words")],
        rows,
    )?;
    if word_count > MAX_LISTED_WORDS.into() {
        let listed_count = group_digits(MAX_LISTED_WORDS);
        report.write_note(&format!("Only the first {listed_count} words are listed."))?;
    }
    report.finish()
}
