//! Records: small JSON files with a format version, a space fingerprint and an XXH3 checksum.
//!
//! A record is the line `cubecensus VERSION FINGERPRINT CHECKSUM`, followed by one JSON value.

use std::fs::File;
use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::path::Path;

use itertools::Itertools;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3;

use super::file_system::{replace_file, retry_transient};
use crate::error::{CheckpointDefect, CheckpointError};

const MAGIC: &str = "cubecensus";
/// The version written. Raise it when a record's keys or the assignment of classes to shards
/// change.
const FORMAT_VERSION: u32 = 2;
/// Version 2 only adds optional keys, so the same types deserialise both versions.
const READABLE_VERSIONS: RangeInclusive<u32> = 1..=FORMAT_VERSION;
/// The maximum size of a record, which bounds the memory used to read an unrelated file.
const MAX_RECORD_BYTES: usize = 1 << 28;

/// A record's value, and the fingerprint of the space that it belongs to.
#[derive(Debug, PartialEq)]
pub(crate) struct Record<T> {
    pub(crate) fingerprint: u128,
    pub(crate) value: T,
}

/// Reads the record `name` in `directory`, without the lock. Returns `None` if there is no file.
pub(crate) fn read_record<T: DeserializeOwned>(
    directory: &Path,
    name: &str,
) -> Result<Option<Record<T>>, CheckpointError> {
    let path = directory.join(name);
    let read_bytes = || {
        let mut bytes = Vec::new();
        File::open(&path)?
            .take(MAX_RECORD_BYTES as u64)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    match retry_transient(read_bytes) {
        Ok(bytes) => match parse_record(&bytes) {
            Ok(record) => Ok(Some(record)),
            Err(defect) => Err(CheckpointError::InvalidCheckpoint { path, defect }),
        },
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(CheckpointError::UnusableDirectory {
            directory: directory.into(),
            cause,
        }),
    }
}

/// Reads the value of the record `name` in `directory`, which must carry `fingerprint`.
pub(crate) fn read_record_of_space<T: DeserializeOwned>(
    directory: &Path,
    name: &str,
    fingerprint: u128,
) -> Result<Option<T>, CheckpointError> {
    match read_record(directory, name)? {
        Some(record) if record.fingerprint != fingerprint => {
            Err(CheckpointError::InvalidCheckpoint {
                path: directory.join(name),
                defect: CheckpointDefect::OtherCount,
            })
        }
        record => Ok(record.map(|record| record.value)),
    }
}

/// Atomically replaces the record at `path` by `value`, for the space with `fingerprint`.
pub(super) fn write_record(
    path: &Path,
    fingerprint: u128,
    value: &impl Serialize,
) -> io::Result<()> {
    let mut text = serde_json::to_string(value)? + "\n";
    let header = format_header(FORMAT_VERSION, fingerprint, &text) + "\n";
    text.insert_str(0, &header);
    if text.len() > MAX_RECORD_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    replace_file(path, text.as_bytes())
}

/// Validates the header in `bytes`, and deserialises the value after it.
fn parse_record<T: DeserializeOwned>(bytes: &[u8]) -> Result<Record<T>, CheckpointDefect> {
    let (version, fingerprint, body) = split_record(bytes).ok_or(CheckpointDefect::Corrupt)?;
    if !READABLE_VERSIONS.contains(&version) {
        return Err(CheckpointDefect::UnsupportedVersion(version));
    }
    let value = serde_json::from_str(body).map_err(|_| CheckpointDefect::Corrupt)?;
    Ok(Record { fingerprint, value })
}

/// Returns the version, fingerprint and JSON text in `bytes`, if the checksum is correct.
fn split_record(bytes: &[u8]) -> Option<(u32, u128, &str)> {
    let (header, body) = str::from_utf8(bytes).ok()?.split_once('\n')?;
    let (_magic, version, fingerprint, _checksum) = header.split(' ').collect_tuple()?;
    let version = version.parse().ok()?;
    let fingerprint = u128::from_str_radix(fingerprint, 16).ok()?;
    (header == format_header(version, fingerprint, body)).then_some((version, fingerprint, body))
}

/// Returns the first line of a record, whose checksum covers `version`, `fingerprint` and `body`.
fn format_header(version: u32, fingerprint: u128, body: &str) -> String {
    let prefix = format!("{MAGIC} {version} {fingerprint:032x}");
    let mut hasher = Xxh3::new();
    for text in [&prefix, "\n", body] {
        hasher.update(text.as_bytes());
    }
    format!("{prefix} {:016x}", hasher.digest())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_truncation_and_every_flipped_bit_is_detected() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("record");
        let expected = Record {
            fingerprint: 0xabc,
            value: [u128::MAX, 7],
        };
        write_record(&path, expected.fingerprint, &expected.value).unwrap();
        assert_eq!(
            read_record(directory.path(), "record").unwrap(),
            Some(expected)
        );

        let bytes = std::fs::read(&path).unwrap();
        let flipped = (0..bytes.len() * 8).map(|bit_index| {
            let mut bytes = bytes.clone();
            bytes[bit_index / 8] ^= 1 << (bit_index % 8);
            bytes
        });
        let truncated = (0..bytes.len()).map(|length| bytes[..length].to_vec());
        for corrupted in flipped.chain(truncated) {
            assert_eq!(
                parse_record::<[u128; 2]>(&corrupted),
                Err(CheckpointDefect::Corrupt)
            );
        }
    }

    #[test]
    fn a_later_format_version_is_reported_by_number() {
        let text = format!("{}\n0", format_header(9, 1, "0"));
        assert_eq!(
            parse_record::<u8>(text.as_bytes()),
            Err(CheckpointDefect::UnsupportedVersion(9))
        );
    }
}
