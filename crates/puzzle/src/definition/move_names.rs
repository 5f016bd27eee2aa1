//! Longest-match parser for a definition's move names, over a sorted map.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::model::NamedMove;
use crate::error::{DefinitionError, MoveError, SyntaxErrorKind};
use crate::limits::MAX_NAME_BYTES;
use crate::notation::{Atom, MoveId, MoveParser, Term};

/// Maximum names in an error message.
const MAX_LISTED_NAMES: usize = 12;

/// The names of a definition's moves.
#[derive(Clone, Debug)]
pub(crate) struct MoveNames {
    names: Vec<String>,
    indices: BTreeMap<String, usize>,
    max_name_bytes: usize,
    /// Whether no name has two letters, so that names need no spaces between them.
    has_single_letters: bool,
    has_leading_digit: bool,
}

impl MoveNames {
    /// Indexes the names of `moves`, which must be valid and distinct.
    pub fn new(moves: &[NamedMove]) -> Result<Self, DefinitionError> {
        let mut indices = BTreeMap::new();
        for (index, NamedMove { name, .. }) in moves.iter().enumerate() {
            let is_valid = (1..=MAX_NAME_BYTES).contains(&name.len())
                && !name.contains(|c: char| c.is_whitespace() || c.is_control());
            let cause = if !is_valid {
                MoveError::InvalidName
            } else if indices.insert(name.clone(), index).is_some() {
                MoveError::DuplicateName
            } else {
                continue;
            };
            let name = name.clone();
            return Err(DefinitionError::Move { index, name, cause });
        }
        let names = moves.iter().map(|named| named.name.clone()).collect_vec();
        let count_letters = |name: &str| name.chars().filter(|&c| is_letter(c)).count();
        Ok(Self {
            max_name_bytes: names.iter().map(String::len).max().unwrap_or(0),
            has_single_letters: names.iter().all(|name| count_letters(name) <= 1),
            has_leading_digit: (names.iter())
                .any(|name| name.starts_with(|c: char| c.is_ascii_digit())),
            names,
            indices,
        })
    }

    /// Returns the move at `index` raised to `exponent`.
    pub fn create_term(&self, index: usize, exponent: i64) -> Term {
        let name = &self.names[index];
        // Whether another name continues this one with a character in `start..end`.
        let has_continuation = |start: char, end: char| {
            let mut longer = self
                .indices
                .range(format!("{name}{start}")..format!("{name}{end}"));
            longer.next().is_some()
        };
        let atom = Atom::Move {
            name: name.clone(),
            id: MoveId::Defined(index),
            is_prefix: has_continuation('0', ':') || has_continuation('\'', '('),
        };
        Term { atom, exponent }
    }

    /// Finds the longest name that `text` starts with, and returns its move and its length.
    fn match_name(&self, text: &str) -> Option<(Atom, usize)> {
        (1..=self.max_name_bytes).rev().find_map(|length| {
            let (name, remaining) = text.split_at_checked(length)?;
            let splits_word = name.ends_with(is_letter) && remaining.starts_with(is_letter);
            let index = self
                .indices
                .get(name)
                .filter(|_| self.has_single_letters || !splits_word)?;
            Some((self.create_term(*index, 1).atom, length))
        })
    }

    /// Returns the move called `name` raised to `exponent`, if there is one.
    fn find_term(&self, name: &str, exponent: i64) -> Option<Term> {
        Some(self.create_term(*self.indices.get(name)?, exponent))
    }

    /// Parses a Square-1 pair such as `(3,-1)` at the start of `text`, as cubing.js does.
    fn parse_square_1_pair(&self, text: &str) -> Option<(Vec<Term>, usize)> {
        let is_pair_character = |c: char| c.is_ascii_digit() || "-, ".contains(c);
        let inside = text.strip_prefix('(')?;
        let remaining = inside.trim_start_matches(is_pair_character);
        let (top, bottom) = inside[..inside.len() - remaining.len()].split_once(',')?;
        let parse_turn =
            |name, amount: &str| self.find_term(name, amount.trim().parse::<i16>().ok()?.into());
        let terms = vec![parse_turn("U_SQ_", top)?, parse_turn("D_SQ_", bottom)?];
        Some((terms, text.len() - remaining.strip_prefix(')')?.len()))
    }

    /// Parses a clock or megaminx move such as `UR3-` or `R++` at the start of `text`.
    ///
    /// cubing.js reads these as powers of `UR_PLUS_` and `R_PLUSPLUS_`.
    fn parse_signed_move(&self, text: &str) -> Option<(Vec<Term>, usize)> {
        let family_length = text
            .bytes()
            .take(MAX_NAME_BYTES)
            .take_while(u8::is_ascii_alphabetic);
        let (family, suffix) = text.split_at(family_length.count());
        let (digits, suffix) =
            suffix.split_at(suffix.bytes().take_while(u8::is_ascii_digit).count());
        let (sign, name_suffix) = [
            ("++", "_PLUSPLUS_"),
            ("--", "_PLUSPLUS_"),
            ("+", "_PLUS_"),
            ("-", "_PLUS_"),
        ]
        .into_iter()
        .find(|(sign, _)| suffix.starts_with(sign))?;
        let magnitude = match digits {
            "" => 1,
            _ => digits.parse::<u16>().ok()?.into(),
        };
        let exponent = if sign.starts_with('-') {
            -magnitude
        } else {
            magnitude
        };
        let term = self.find_term(&format!("{family}{name_suffix}"), exponent)?;
        Some((vec![term], family.len() + digits.len() + sign.len()))
    }
}

/// Whether `c` continues a word.
fn is_letter(c: char) -> bool {
    // The modifier apostrophe is alphabetic in Unicode, but is pasted as a prime.
    (c.is_alphabetic() && c != '\u{2bc}') || c == '_'
}

impl MoveParser for MoveNames {
    fn parse_move(&self, text: &str) -> Result<(Atom, usize), SyntaxErrorKind> {
        self.match_name(text).ok_or_else(|| {
            let names = self.names.iter().map(String::as_str).take(MAX_LISTED_NAMES);
            let ellipsis = (self.names.len() > MAX_LISTED_NAMES).then_some("...");
            SyntaxErrorKind::UnknownMove(names.chain(ellipsis).join(" "))
        })
    }

    fn parse_special_move(&self, text: &str) -> Option<(Atom, usize)> {
        if text.starts_with(['(', '['])
            && let Some(named) = self.match_name(text)
        {
            return Some(named);
        }
        let (terms, length) = match text.as_bytes().first()? {
            b'(' => self.parse_square_1_pair(text)?,
            b'/' => return Some((self.find_term("_SLASH_", 1)?.atom, 1)),
            _ => self.parse_signed_move(text)?,
        };
        Some((Atom::Group(terms), length))
    }

    fn allows_leading_digits(&self) -> bool {
        self.has_leading_digit
    }
}
