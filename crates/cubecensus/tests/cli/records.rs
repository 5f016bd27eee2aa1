//! Reading, copying and corrupting run directories, in the format of `docs/file-formats.md`.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use serde_json::Value;

/// Returns the sorted names of the entries of `directory`.
pub fn list_file_names(directory: &Path) -> Vec<String> {
    fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .sorted()
        .collect()
}

/// Copies the directory tree at `source` to `destination`.
pub fn copy_directory(source: &Path, destination: &Path) {
    fs::create_dir_all(destination).unwrap();
    for name in list_file_names(source) {
        let path = source.join(&name);
        if path.is_dir() {
            copy_directory(&path, &destination.join(name));
        } else {
            fs::copy(path, destination.join(name)).unwrap();
        }
    }
}

/// Returns the JSON value of the record at `path`.
pub fn read_record(path: &Path) -> Value {
    let text = fs::read_to_string(path).unwrap();
    let (_header, body) = text.split_once('\n').unwrap();
    body.parse().unwrap()
}

/// Applies `edit` to the record at `path` and updates its checksum, as a faulty machine would.
pub fn rewrite_record(path: &Path, edit: impl FnOnce(&mut Value)) {
    let text = fs::read_to_string(path).unwrap();
    let (header_prefix, _checksum) = text.lines().next().unwrap().rsplit_once(' ').unwrap();
    let mut value = read_record(path);
    edit(&mut value);
    let checksum = xxhash_rust::xxh3::xxh3_64(format!("{header_prefix}\n{value}\n").as_bytes());
    fs::write(path, format!("{header_prefix} {checksum:016x}\n{value}\n")).unwrap();
}

/// Adds `excess` to the positions of the first block of `depth` in the `cosets-tallies` at `path`.
pub fn corrupt_tally(path: &Path, depth: usize, excess: u64) {
    rewrite_record(path, |record| {
        let blocks = record["depths"][depth].as_object_mut().unwrap();
        let sums = blocks.values_mut().next().unwrap();
        sums[0] = (sums[0].as_u64().unwrap() + excess).into();
    });
}
