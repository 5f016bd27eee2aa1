//! Reads positions from standard input, on a thread that feeds a bounded channel.
//!
//! A record is a line, with any line ending, or a JSON object that spans several lines.

use std::io::{self, BufRead, BufReader};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use cubecensus::Observer;
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::IgnoredAny;

use crate::error::{CliError, CliResult};
use crate::puzzle_source;

/// The number of records that are read ahead.
const CHANNEL_CAPACITY: usize = 64;
/// The interval between checks for cancellation while no record arrives.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// The maximum size of a record.
const MAX_RECORD_BYTES: usize = 1 << 22;
/// The line endings in UTF-8, other than CR LF: LF, CR, next line, and the line and paragraph
/// separators.
const LINE_ENDINGS: [&str; 5] = ["\n", "\r", "\u{85}", "\u{2028}", "\u{2029}"];

/// The text of one position.
#[derive(Debug, PartialEq, Eq)]
pub struct InputRecord {
    /// The number of its first line, from 1.
    pub line_number: usize,
    pub text: String,
}

/// Yields the records of standard input, or an error once `observer` cancels.
pub fn read_records(
    observer: &dyn Observer,
) -> CliResult<impl Iterator<Item = CliResult<InputRecord>>> {
    if puzzle_source::is_stdin_consumed() {
        let message = "standard input holds the puzzle, so give the position as an argument";
        return Err(CliError::Input(message.into()));
    }
    let map_read_error = |cause| CliError::Input(format!("cannot read standard input: {cause}"));
    let (sender, receiver) = mpsc::sync_channel(CHANNEL_CAPACITY);
    // A blocked read must not delay the response to a signal.
    let reader_thread = thread::Builder::new().spawn(move || {
        let decoder = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding_rs::UTF_8))
            .bom_override(true)
            .build(io::stdin());
        let mut reader = RecordReader::new(BufReader::new(decoder));
        std::iter::from_fn(|| reader.read_record().transpose())
            .try_for_each(|record| sender.send(record))
    });
    reader_thread.map_err(map_read_error)?;
    Ok(std::iter::from_fn(move || {
        loop {
            if let Err(error) = observer.check_cancelled() {
                return Some(Err(error.into()));
            }
            match receiver.recv_timeout(POLL_INTERVAL) {
                Ok(record) => return Some(record.map_err(map_read_error)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return None,
            }
        }
    }))
}

/// Splits UTF-8 text into records. It never reads beyond the ending of the record that it returns.
struct RecordReader<R> {
    bytes: io::Bytes<R>,
    line_count: usize,
    /// Whether the last byte was CR, so that an LF is part of the same line ending.
    is_after_carriage_return: bool,
}

impl<R: BufRead> RecordReader<R> {
    /// Creates a reader of `source`.
    fn new(source: R) -> Self {
        Self {
            bytes: source.bytes(),
            line_count: 0,
            is_after_carriage_return: false,
        }
    }

    /// Returns the next record that is not blank or a comment.
    fn read_record(&mut self) -> io::Result<Option<InputRecord>> {
        while let Some(line) = self.read_line(MAX_RECORD_BYTES)? {
            let line_number = self.line_count;
            let mut text = line.trim().to_owned();
            if text.is_empty() || text.starts_with('#') || text.starts_with("//") {
                continue;
            }
            while is_incomplete_json(&text)
                && let Some(line) = self.read_line(MAX_RECORD_BYTES.saturating_sub(text.len()))?
            {
                text += line.trim();
            }
            return Ok(Some(InputRecord { line_number, text }));
        }
        Ok(None)
    }

    /// Returns the next line without its ending. Fails if it is longer than `max_bytes`.
    fn read_line(&mut self, max_bytes: usize) -> io::Result<Option<String>> {
        let mut line = Vec::new();
        let mut has_ending = false;
        while !has_ending && let Some(byte) = self.bytes.next().transpose()? {
            if std::mem::replace(&mut self.is_after_carriage_return, byte == b'\r') && byte == b'\n'
            {
                continue;
            }
            line.push(byte);
            if let Some(ending) = LINE_ENDINGS
                .iter()
                .find(|ending| line.ends_with(ending.as_bytes()))
            {
                line.truncate(line.len() - ending.len());
                has_ending = true;
            } else if line.len() > max_bytes {
                let line_number = self.line_count + 1;
                return Err(io::Error::other(format!(
                    "the position on line {line_number} is longer than {MAX_RECORD_BYTES} bytes"
                )));
            }
        }
        if line.is_empty() && !has_ending {
            return Ok(None);
        }
        self.line_count += 1;
        String::from_utf8(line).map(Some).map_err(io::Error::other)
    }
}

/// Returns whether `text` is the start of a JSON object that has not ended.
fn is_incomplete_json(text: &str) -> bool {
    let is_truncated =
        || serde_json::from_str::<IgnoredAny>(text).is_err_and(|error| error.is_eof());
    text.starts_with('{') && (!text.ends_with('}') || is_truncated())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_records(text: &str) -> io::Result<Vec<(usize, String)>> {
        // A buffer of one byte splits every line ending across reads.
        let mut reader = RecordReader::new(BufReader::with_capacity(1, text.as_bytes()));
        std::iter::from_fn(|| reader.read_record().transpose())
            .map(|record| record.map(|record| (record.line_number, record.text)))
            .collect()
    }

    #[test]
    fn every_line_ending_gives_the_same_records() {
        for ending in LINE_ENDINGS.into_iter().chain(["\r\n"]) {
            let text = ["R U", "", "# comment", " F\u{2019} ", "L"].join(ending);
            let expected = [(1, "R U".into()), (4, "F\u{2019}".into()), (5, "L".into())];
            assert_eq!(list_records(&text).unwrap(), expected);
            assert_eq!(list_records(&(text + ending)).unwrap(), expected);
        }
    }

    #[test]
    fn json_object_spans_lines() {
        let records = list_records("{\n \"a\": {\n }\n}\nR\n{}\n").unwrap();
        assert_eq!(
            records,
            [(1, "{\"a\": {}}".into()), (5, "R".into()), (6, "{}".into())]
        );
    }

    #[test]
    fn overlong_line_is_rejected_with_its_number() {
        let mut reader = RecordReader::new("R U\nR U F\n".as_bytes());
        assert_eq!(reader.read_line(3).unwrap().unwrap(), "R U");
        let message = reader.read_line(3).unwrap_err().to_string();
        assert!(message.contains("line 2 is longer than"), "{message}");
    }
}
