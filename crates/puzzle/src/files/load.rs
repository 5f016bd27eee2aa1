//! Reads a definition file, determines its format, and dispatches to that format's reader.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use itertools::Itertools;

use super::builder::{DefinitionBuilder, ParseError, ReaderVersion};
use super::json::Document;
use super::{gap, kpuzzle, permutation_list, tws};
use crate::error::Error;
use crate::family::Family;
use crate::limits::MAX_FILE_BYTES;
use crate::puzzle::Puzzle;

/// Maximum length of a GAP file, whose tokens take several times its size in memory.
const MAX_GAP_BYTES: usize = 1 << 23;

impl Puzzle {
    /// Returns the cube called `name`, as in `4x4x4` or `4x4`, the member of a [`Family`], as in
    /// `lrx-12`, or else the definition at that path.
    ///
    /// # Errors
    /// [`Error::NotFound`] if `name` is none of these, and [`Error::File`] for an invalid file.
    pub fn load(name: &str) -> Result<Self, Error> {
        let dimensions = name.trim().split(['x', 'X', '×']).map(str::parse::<usize>);
        let dimensions = dimensions.collect_vec();
        if let Ok(&Ok(layer_count)) = dimensions.iter().all_equal_value()
            && matches!(dimensions.len(), 2 | 3)
        {
            return Self::cube(layer_count);
        }
        if let Some((family, item_count)) = Family::parse_member_name(name) {
            return family.create_puzzle(item_count);
        }
        if matches!(Path::new(name).try_exists(), Ok(false)) {
            return Err(Error::NotFound {
                name: name.to_owned(),
                bundled: Vec::new(),
            });
        }
        Self::parse(name, &read_text_file(name)?)
    }

    /// Reads all of `source`, a definition called `name`, as UTF-8, or as UTF-16 if it has that
    /// byte-order mark.
    ///
    /// # Errors
    /// [`Error::File`], if `source` fails or exceeds the maximum length.
    pub fn read_definition_text(name: &str, source: impl Read) -> Result<String, Error> {
        read_text(name, Ok(source))
    }

    /// Parses `text` as a definition file called `file_name`.
    ///
    /// The extension of `file_name` determines the format; if it is unknown, `text` does.
    ///
    /// # Errors
    /// [`Error::File`], if `text` defines no puzzle or exceeds a limit.
    pub fn parse(file_name: &str, text: &str) -> Result<Self, Error> {
        parse_definition(file_name, text, ReaderVersion::Current)
    }

    /// Parses `text`, called `file_name`, with the default generators of version 1 run directories.
    ///
    /// # Errors
    /// As for [`Self::parse`].
    pub fn parse_as_version_1(file_name: &str, text: &str) -> Result<Self, Error> {
        parse_definition(file_name, text, ReaderVersion::V1)
    }
}

/// Reads the file at `path` as UTF-8, or as UTF-16 if it has that byte-order mark.
pub(crate) fn read_text_file(path: &str) -> Result<String, Error> {
    read_text(path, File::open(path))
}

/// Reads and decodes `source`, the result of opening the file at `path`.
fn read_text(path: &str, source: io::Result<impl Read>) -> Result<String, Error> {
    let mut bytes = Vec::new();
    let convert_error =
        |error: io::Error| ParseError::for_file(format!("it cannot be read: {error}"));
    source
        .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(convert_error)
        .and_then(|byte_count| check_length(byte_count, MAX_FILE_BYTES))
        .map_err(|error| error.in_file(path))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Returns `text` without a byte-order mark, and with LF line endings.
pub(crate) fn normalise_text(text: &str) -> Cow<'_, str> {
    let text = text.trim_start_matches('\u{feff}');
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}

/// Parses `text`, the file called `file_name`, with the readers of `version`.
fn parse_definition(file_name: &str, text: &str, version: ReaderVersion) -> Result<Puzzle, Error> {
    let path = Path::new(file_name);
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    read_definition(&stem, &extension.to_string_lossy(), text, version)
        .and_then(|builder| builder.build(&stem))
        .map_err(|error| error.in_file(file_name))
}

/// Reads `text`, a file with `stem` and a lower-case `extension`, with the readers of `version`.
fn read_definition(
    stem: &str,
    extension: &str,
    text: &str,
    version: ReaderVersion,
) -> Result<DefinitionBuilder, ParseError> {
    check_length(text.len(), MAX_FILE_BYTES)?;
    let text = normalise_text(text);
    let read_gap = || {
        check_length(text.len(), MAX_GAP_BYTES)?;
        gap::read_definition(&text, stem, version)
    };
    match extension {
        "tws" | "def" | "ksolve" => tws::read_definition(&text, extension, version),
        "json" => read_json_definition(&text, version),
        "gap" | "g" => read_gap(),
        _ if is_json(&text) => read_json_definition(&text, version),
        _ if gap::is_gap_script(&text) => read_gap(),
        _ => tws::read_definition(&text, extension, version),
    }
}

/// Whether `text` is an object or a list of lists. A GAP list has parentheses or a semicolon.
fn is_json(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with('{') || (text.starts_with('[') && !text.contains(['(', ';']))
}

/// Reads `text` as a list of permutations, or as a KPuzzle with the reader of `version`.
fn read_json_definition(
    text: &str,
    version: ReaderVersion,
) -> Result<DefinitionBuilder, ParseError> {
    let document = Document::new(text);
    let root = document.parse_root()?;
    if root.is_array() {
        return permutation_list::read_list(root);
    }
    let object = root.parse_object()?;
    match (
        object.get_optional(&["orbits"]),
        object.get_optional(&["generators"]),
    ) {
        (None, Some(generators)) => permutation_list::read_object(&object, generators),
        _ => kpuzzle::read_definition(&object, version),
    }
}

/// Fails if a file's `byte_count` exceeds `max_bytes`.
fn check_length(byte_count: usize, max_bytes: usize) -> Result<(), ParseError> {
    if byte_count > max_bytes {
        let message = format!(
            "a file of this kind may be at most {} MiB long",
            max_bytes >> 20
        );
        return Err(ParseError::for_file(message));
    }
    Ok(())
}
