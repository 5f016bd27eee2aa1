//! Published distance tables and puzzle definitions, embedded at compile time.
//!
//! ```
//! let table = cubecensus_data::get_published_file("3x3x3-qtm.csv").unwrap();
//! assert!(table.starts_with("depth,positions"));
//! assert!(cubecensus_data::iter_puzzle_files().any(|(file_name, _)| file_name == "skewb.tws"));
//! ```

use include_dir::{Dir, include_dir};

static PUBLISHED_DIRECTORY: Dir = include_dir!("$CARGO_MANIFEST_DIR/published");
static PUZZLES_DIRECTORY: Dir = include_dir!("$CARGO_MANIFEST_DIR/puzzles");

/// Returns the text of `file_name` in `published/`, such as `3x3x3-qtm.csv`.
pub fn get_published_file(file_name: &str) -> Option<&'static str> {
    PUBLISHED_DIRECTORY.get_file(file_name)?.contents_utf8()
}

/// Returns the name and the text of each file in `puzzles/`.
pub fn iter_puzzle_files() -> impl Iterator<Item = (&'static str, &'static str)> {
    PUZZLES_DIRECTORY
        .files()
        .filter_map(|file| Some((file.path().to_str()?, file.contents_utf8()?)))
}
