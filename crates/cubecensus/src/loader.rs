//! Puzzle lookup by name: the embedded definitions first, then cubes and files.

use cubecensus_puzzle::{Error, Family, Puzzle};

/// Loads the puzzle `name`: a cube such as `4x4x4`, one of [`bundled_puzzles`], a member of a
/// [`Family`] such as `lrx-12`, or the path of a definition file.
///
/// # Errors
///
/// Fails if `name` is none of these, or if the file cannot be read or parsed.
pub fn load(name: &str) -> Result<Puzzle, Error> {
    let mut bundled_files = cubecensus_data::iter_puzzle_files();
    match bundled_files.find(|(file_name, _)| strip_extension(file_name) == name) {
        Some((file_name, text)) => Puzzle::parse(file_name, text),
        None => Puzzle::load(name).map_err(|mut error| {
            let is_bare_word = name.starts_with(char::is_alphabetic) && !name.contains(['.', '/']);
            if is_bare_word && let Error::NotFound { bundled, .. } = &mut error {
                bundled.extend(bundled_puzzles().map(String::from));
                bundled.extend(Family::ALL.iter().map(Family::to_string));
            }
            error
        }),
    }
}

/// Returns the names of the puzzles, other than cubes and families, whose definitions are built in.
pub fn bundled_puzzles() -> impl Iterator<Item = &'static str> {
    cubecensus_data::iter_puzzle_files().map(|(file_name, _)| strip_extension(file_name))
}

/// Returns `file_name` without its last extension.
fn strip_extension(file_name: &str) -> &str {
    file_name
        .rsplit_once('.')
        .map_or(file_name, |(stem, _)| stem)
}
