//! Checkpoints of a breadth-first search: an append-only log of levels, and a record that commits
//! it.
//!
//! The record holds the length and the XXH3 checksum of the log's valid prefix, and is replaced
//! atomically after the log is synced. Bytes past that prefix are an interrupted append.

use std::fs::File;
use std::io::ErrorKind::{NotFound, UnexpectedEof};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::directory::RunDirectory;
use super::file_system::sync_file;
use crate::error::{CheckpointDefect, CheckpointError, Error, StopReason};
use crate::observer::Observer;

const RECORD_FILE: &str = "levels-checkpoint";
const LOG_FILE: &str = "levels-table";
/// Increment when the bytes of a level, or their meaning, change in any [`LoggedLevels`].
const FORMAT_VERSION: u32 = 1;
/// The minimum time between saves, so that a search of many small levels is not bound by `fsync`.
const MIN_SAVE_INTERVAL: Duration = Duration::from_millis(50);
const IO_BUFFER_BYTES: usize = 256 << 10;

/// A search whose finished levels never change, and can be serialised one by one.
pub(crate) trait LoggedLevels {
    /// Returns the number of finished levels.
    fn level_count(&self) -> u32;

    /// Returns a digest of whatever, beyond the space, gives the serialised levels their meaning.
    fn compute_layout_digest(&self) -> u64;

    /// Writes the level at `depth` to `writer`.
    fn write_level(&self, depth: u32, writer: &mut impl Write) -> io::Result<()>;

    /// Reads the next level from `reader`, and appends it. `observer` can cancel it.
    fn read_level(
        &mut self,
        reader: &mut impl Read,
        observer: &dyn Observer,
    ) -> Result<(), LogError>;
}

/// Why a log was not loaded.
#[derive(Debug, thiserror::Error)]
pub(crate) enum LogError {
    #[error(transparent)]
    Engine(#[from] Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the log does not match its record")]
    Corrupt,
}

impl LogError {
    /// Converts the error, which concerns the log in `directory`.
    fn into_engine_error(self, directory: &RunDirectory) -> Error {
        match self {
            Self::Engine(error) => error,
            Self::Io(cause) if !matches!(cause.kind(), NotFound | UnexpectedEof) => {
                let directory = directory.path().into();
                CheckpointError::UnusableDirectory { directory, cause }.into()
            }
            Self::Io(_) | Self::Corrupt => directory.checkpoint_error(CheckpointDefect::Corrupt),
        }
    }
}

/// The record that commits a prefix of the log.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct CommitRecord {
    format_version: u32,
    layout_digest: u64,
    level_count: u32,
    log_bytes: u64,
    log_checksum: u64,
}

/// The saved prefix of a search's levels, in a run directory.
pub(crate) struct LevelLog<'a> {
    directory: &'a RunDirectory,
    record: CommitRecord,
    /// The checksum state after the committed prefix.
    hasher: Box<Xxh3>,
    last_save_time: Instant,
}

impl<'a> LevelLog<'a> {
    /// Loads the levels saved in `directory`, if any, into `levels`, which must have none.
    /// `observer` can cancel it.
    pub(crate) fn restore(
        directory: &'a RunDirectory,
        levels: &mut impl LoggedLevels,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        assert_eq!(
            levels.level_count(),
            0,
            "levels are restored into an empty search"
        );
        let hasher = Box::new(Xxh3::new());
        let mut log = Self {
            directory,
            record: CommitRecord {
                format_version: FORMAT_VERSION,
                layout_digest: levels.compute_layout_digest(),
                level_count: 0,
                log_bytes: 0,
                log_checksum: hasher.digest(),
            },
            hasher,
            last_save_time: Instant::now(),
        };
        let Some(stored) = directory.load_record::<CommitRecord>(RECORD_FILE)? else {
            return Ok(log);
        };
        if stored.format_version != FORMAT_VERSION {
            let defect = CheckpointDefect::UnsupportedVersion(stored.format_version);
            return Err(directory.checkpoint_error(defect));
        }
        if stored.layout_digest != log.record.layout_digest {
            return Err(directory.checkpoint_error(CheckpointDefect::OtherNumbering));
        }
        log.record = stored;
        log.read_levels(levels, observer)
            .map_err(|error| error.into_engine_error(directory))?;
        Ok(log)
    }

    /// Calls [`Self::save`] with `levels`, unless the last save was recent.
    pub(crate) fn save_if_due(&mut self, levels: &impl LoggedLevels) -> Result<(), Error> {
        if self.last_save_time.elapsed() < MIN_SAVE_INTERVAL {
            return Ok(());
        }
        self.save(levels)
    }

    /// Appends the unsaved `levels` to the log, and commits them.
    ///
    /// A cancelled count needs its finished levels, so nothing interrupts this. After an error the
    /// previous checkpoint is intact.
    pub(crate) fn save(&mut self, levels: &impl LoggedLevels) -> Result<(), Error> {
        if levels.level_count() == self.record.level_count {
            return Ok(());
        }
        let mut hasher = self.hasher.clone();
        let log_bytes =
            self.append_levels(levels, &mut hasher)
                .map_err(|cause| StopReason::WriteFailed {
                    path: self.directory.path().join(LOG_FILE),
                    cause: cause.to_string(),
                })?;
        let record = CommitRecord {
            level_count: levels.level_count(),
            log_bytes,
            log_checksum: hasher.digest(),
            ..self.record
        };
        self.directory.save_record(RECORD_FILE, &record)?;
        self.record = record;
        self.hasher = hasher;
        self.last_save_time = Instant::now();
        Ok(())
    }

    /// Writes the unsaved `levels` after the committed prefix and to `hasher`. Returns the log's
    /// length.
    fn append_levels(&self, levels: &impl LoggedLevels, hasher: &mut Xxh3) -> io::Result<u64> {
        let path = self.directory.path().join(LOG_FILE);
        let mut file = File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)?;
        file.set_len(self.record.log_bytes)?;
        file.seek(SeekFrom::Start(self.record.log_bytes))?;
        let mut writer = BufWriter::with_capacity(
            IO_BUFFER_BYTES,
            HashingWriter {
                file: &file,
                hasher,
            },
        );
        for depth in self.record.level_count..levels.level_count() {
            levels.write_level(depth, &mut writer)?;
        }
        writer.flush()?;
        sync_file(&file)?;
        (&file).stream_position()
    }

    /// Verifies the committed prefix, and appends its levels to `levels`. `observer` can cancel it.
    fn read_levels(
        &mut self,
        levels: &mut impl LoggedLevels,
        observer: &dyn Observer,
    ) -> Result<(), LogError> {
        let log_bytes = self.record.log_bytes;
        let mut file = File::open(self.directory.path().join(LOG_FILE))?;
        // The checksum comes first, so that a corrupt length never sizes an allocation.
        let mut reader = BufReader::with_capacity(IO_BUFFER_BYTES, (&file).take(log_bytes));
        while let bytes @ [_, ..] = reader.fill_buf()? {
            observer.check_cancelled()?;
            self.hasher.update(bytes);
            let byte_count = bytes.len();
            reader.consume(byte_count);
        }
        if reader.get_ref().limit() > 0 || self.hasher.digest() != self.record.log_checksum {
            return Err(LogError::Corrupt);
        }
        file.rewind()?;
        let mut reader = BufReader::with_capacity(IO_BUFFER_BYTES, file.take(log_bytes));
        for _ in 0..self.record.level_count {
            observer.check_cancelled()?;
            levels.read_level(&mut reader, observer)?;
        }
        Ok(())
    }
}

/// Reads a little-endian `u32` from `reader`.
pub(crate) fn read_u32(reader: &mut impl Read) -> io::Result<u32> {
    let mut bytes = [0; 4];
    reader.read_exact(&mut bytes)?;
    Ok(u32::from_le_bytes(bytes))
}

/// A writer that adds what it writes to a checksum.
struct HashingWriter<'a> {
    file: &'a File,
    hasher: &'a mut Xxh3,
}

impl Write for HashingWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written_count = self.file.write(bytes)?;
        self.hasher.update(&bytes[..written_count]);
        Ok(written_count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
