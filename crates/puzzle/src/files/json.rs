//! A lazy JSON tree over serde_json's raw values, so that each error has a line.
//!
//! serde_json skips over a value without recursion, so nesting needs no limit.

use std::cell::Cell;
use std::fmt;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::builder::{ParseError, quote_token};
use crate::limits::MAX_STICKERS;

/// Maximum entries of a list or an object. No puzzle within the other limits has more.
const MAX_ENTRIES: usize = MAX_STICKERS;

/// A byte offset in a document, and its 1-based line.
#[derive(Clone, Copy)]
struct Cursor {
    offset: usize,
    line: usize,
}

impl Cursor {
    const START: Self = Self { offset: 0, line: 1 };
}

/// The text of a JSON file.
pub(super) struct Document<'a> {
    text: &'a str,
    /// The result of the last line lookup, so that lookups in file order take linear time.
    cursor: Cell<Cursor>,
}

impl<'a> Document<'a> {
    /// Wraps `text`, which has LF line endings.
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            cursor: Cell::new(Cursor::START),
        }
    }

    /// Checks the syntax of the whole text, and returns its top-level value.
    pub fn parse_root(&self) -> Result<JsonNode<'_>, ParseError> {
        let value: &RawValue = serde_json::from_str(self.text).map_err(|error| {
            ParseError::at_line(error.line(), format!("this is not JSON: {error}"))
        })?;
        Ok(JsonNode {
            document: self,
            text: value.get(),
        })
    }

    /// Returns the line on which `slice`, a slice of the text, starts.
    fn find_line(&self, slice: &str) -> usize {
        let offset = slice.as_ptr().addr() - self.text.as_ptr().addr();
        let start = Some(self.cursor.get()).filter(|cursor| cursor.offset <= offset);
        let start = start.unwrap_or(Cursor::START);
        let line = start.line + self.text[start.offset..offset].matches('\n').count();
        self.cursor.set(Cursor { offset, line });
        line
    }
}

/// One well-formed value.
#[derive(Clone, Copy)]
pub(super) struct JsonNode<'a> {
    document: &'a Document<'a>,
    text: &'a str,
}

impl<'a> JsonNode<'a> {
    /// The line on which the value starts.
    pub fn line(self) -> usize {
        self.document.find_line(self.text)
    }

    /// Creates an error with the message `cause` at this value.
    pub fn create_error(self, cause: impl Into<String>) -> ParseError {
        ParseError::at_line(self.line(), cause)
    }

    /// Creates the error for a value that is not what `expected` describes.
    fn create_type_error(self, expected: &str) -> ParseError {
        self.create_error(format!(
            "expected {expected}, not {}",
            quote_token(self.text)
        ))
    }

    /// Returns the node of `value`, which lies inside this one.
    fn create_child(self, value: &'a RawValue) -> Self {
        Self {
            text: value.get(),
            ..self
        }
    }

    pub fn is_object(self) -> bool {
        self.text.starts_with('{')
    }

    pub fn is_array(self) -> bool {
        self.text.starts_with('[')
    }

    pub fn is_string(self) -> bool {
        self.text.starts_with('"')
    }

    /// Parses the value as a string.
    pub fn parse_string(self) -> Result<String, ParseError> {
        serde_json::from_str(self.text).map_err(|_| self.create_type_error("a string"))
    }

    /// Parses the value as an integer, which some programs write as `3.0`.
    pub fn parse_integer(self) -> Result<i64, ParseError> {
        let digits = self.text.strip_suffix(".0").unwrap_or(self.text);
        digits
            .parse()
            .map_err(|_| self.create_type_error("a whole number"))
    }

    /// Parses the value as an integer in `range`.
    pub fn parse_in_range(self, range: RangeInclusive<usize>) -> Result<usize, ParseError> {
        let number = usize::try_from(self.parse_integer()?).ok();
        number
            .filter(|number| range.contains(number))
            .ok_or_else(|| {
                self.create_type_error(&format!(
                    "a number from {} to {}",
                    range.start(),
                    range.end()
                ))
            })
    }

    /// Parses the value as a list.
    pub fn parse_array(self) -> Result<Vec<Self>, ParseError> {
        let values = serde_json::Deserializer::from_str(self.text).deserialize_seq(ArrayVisitor);
        let values = values.map_err(|_| {
            self.create_type_error(&format!("a list of at most {MAX_ENTRIES} entries"))
        })?;
        Ok(values
            .into_iter()
            .map(|value| self.create_child(value))
            .collect())
    }

    /// Parses the value as an object with distinct keys.
    pub fn parse_object(self) -> Result<Object<'a>, ParseError> {
        let entries = serde_json::Deserializer::from_str(self.text).deserialize_map(ObjectVisitor);
        let entries = entries.map_err(|_| {
            self.create_type_error(&format!("an object of at most {MAX_ENTRIES} entries"))
        })?;
        let mut values = FxHashMap::default();
        for (key, value) in &entries {
            let child = self.create_child(value);
            if values.insert(key.clone(), child).is_some() {
                return Err(child.create_error(format!("{} is given twice", quote_token(key))));
            }
        }
        Ok(Object {
            node: self,
            keys: entries.into_iter().map(|(key, _)| key).collect(),
            values,
        })
    }
}

/// A JSON object, with its keys in file order.
pub(super) struct Object<'a> {
    node: JsonNode<'a>,
    keys: Vec<String>,
    values: FxHashMap<String, JsonNode<'a>>,
}

impl<'a> Object<'a> {
    /// Iterates over the keys and values, in file order.
    pub fn iter_entries(&self) -> impl Iterator<Item = (&str, JsonNode<'a>)> {
        self.keys.iter().map(|key| (key.as_str(), self.values[key]))
    }

    /// Returns the value of the first of `keys` that is present and not `null`.
    pub fn get_optional(&self, keys: &[&str]) -> Option<JsonNode<'a>> {
        let values = keys.iter().filter_map(|&key| self.values.get(key));
        values.copied().find(|node| node.text != "null")
    }

    /// Returns the value of the first of `keys` that is present and not `null`, or an error.
    pub fn get_required(&self, keys: &[&str]) -> Result<JsonNode<'a>, ParseError> {
        self.get_optional(keys).ok_or_else(|| {
            self.node
                .create_error(format!("this object lacks {}", quote_token(keys[0])))
        })
    }
}

/// Collects up to [`MAX_ENTRIES`] elements. serde_json rejects a list that has more.
struct ArrayVisitor;

impl<'de> Visitor<'de> for ArrayVisitor {
    type Value = Vec<&'de RawValue>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose())
            .take(MAX_ENTRIES)
            .collect()
    }
}

/// Collects up to [`MAX_ENTRIES`] entries in order, including duplicate keys.
struct ObjectVisitor;

impl<'de> Visitor<'de> for ObjectVisitor {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose())
            .take(MAX_ENTRIES)
            .collect()
    }
}
