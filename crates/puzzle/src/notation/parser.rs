//! Recursive-descent parser for sequences and generator lists.
//!
//! It handles brackets, exponents, comments and costs. A [`MoveParser`] supplies the move names.

use super::syntax_tree::{Atom, Term};
use crate::error::{SyntaxError, SyntaxErrorKind};

/// Maximum cost of a generator.
const MAX_COST: u32 = 255;

/// Maximum exponent. Its product with a metric's exponent fits in 64 bits.
const MAX_EXPONENT: u32 = 1_000_000_000;

/// Maximum nesting of brackets, which bounds the recursion over the syntax tree.
const MAX_NESTING: usize = 64;

/// The inverse marks of keyboards, word processors and older programs.
const PRIMES: [&str; 9] = [
    "'", "\u{2019}", "\u{2018}", "\u{2032}", "\u{2bc}", "\u{b4}", "`", "-", "⁻¹",
];

const SUPERSCRIPT_DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];

/// The multiplication signs of computer algebra systems and of print.
const PRODUCT_SIGNS: [&str; 2] = ["*", "·"];

/// The characters that end a run of terms.
const TERMINATORS: [char; 7] = [')', ']', '>', '⟩', ',', ':', '='];

/// Parses the move names of one puzzle.
pub(crate) trait MoveParser {
    /// Returns the move that `text` starts with, and its length in bytes.
    fn parse_move(&self, text: &str) -> Result<(Atom, usize), SyntaxErrorKind>;

    /// Returns a move at the start of `text` that overrides the general syntax, and its length.
    fn parse_special_move(&self, _text: &str) -> Option<(Atom, usize)> {
        None
    }

    /// Whether a move's name may start with a digit.
    fn allows_leading_digits(&self) -> bool;
}

/// One entry of a generator list.
pub(crate) struct ListEntry {
    pub term: Term,
    pub cost: Option<Cost>,
}

/// The explicit cost of a [`ListEntry`].
#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub value: u32,
    /// The byte offset of the `=` in the text.
    pub offset: usize,
}

/// Parses `text` as one sequence of `move_parser`'s moves. Commas count as whitespace.
pub(crate) fn parse_sequence(
    text: &str,
    move_parser: &dyn MoveParser,
) -> Result<Vec<Term>, SyntaxError> {
    let sequences = parse_comma_separated(text, move_parser)?;
    Ok(sequences.into_iter().flatten().collect())
}

/// Parses `text` into the non-empty sequences of `move_parser`'s moves between top-level commas.
pub(crate) fn parse_comma_separated(
    text: &str,
    move_parser: &dyn MoveParser,
) -> Result<Vec<Vec<Term>>, SyntaxError> {
    let mut parser = Parser::new(text, move_parser);
    let mut sequences = vec![parser.parse_terms(0)?];
    while parser.consume_token(",") {
        sequences.push(parser.parse_terms(0)?);
    }
    parser.expect_end()?;
    sequences.retain(|terms| !terms.is_empty());
    Ok(sequences)
}

/// Parses `text` as comma-separated sequences of `move_parser`'s moves.
///
/// Each may have a cost, and the list may be in angle brackets.
pub(crate) fn parse_generator_list(
    text: &str,
    move_parser: &dyn MoveParser,
) -> Result<Vec<ListEntry>, SyntaxError> {
    let mut parser = Parser::new(text, move_parser);
    parser.skip_whitespace();
    let opening_offset = parser.offset();
    let brackets = [("<", "\">\""), ("⟨", "\"⟩\"")]
        .into_iter()
        .find(|(opening, _)| parser.consume_token(opening));
    let mut entries = Vec::new();
    loop {
        let terms = parser.parse_terms(0)?;
        if terms.is_empty() {
            // A comma may follow the last entry.
            if entries.is_empty() || parser.remaining.starts_with([',', '=']) {
                return Err(parser.create_error(SyntaxErrorKind::Expected("a move")));
            }
            break;
        }
        entries.push(ListEntry {
            term: Term::from_terms(terms),
            cost: parser.parse_cost()?,
        });
        if !parser.consume_token(",") {
            break;
        }
    }
    if let Some((_, quoted_closing)) = brackets {
        parser.expect_closing(quoted_closing, opening_offset)?;
    }
    parser.expect_end()?;
    Ok(entries)
}

struct Parser<'a> {
    text: &'a str,
    /// The unparsed suffix of `text`.
    remaining: &'a str,
    move_parser: &'a dyn MoveParser,
}

impl<'a> Parser<'a> {
    /// Creates a parser at the start of `text`, for the moves of `move_parser`.
    fn new(text: &'a str, move_parser: &'a dyn MoveParser) -> Self {
        Self {
            text,
            remaining: text,
            move_parser,
        }
    }

    /// The byte offset of the next character.
    fn offset(&self) -> usize {
        self.text.len() - self.remaining.len()
    }

    /// Creates an error of `kind` at the next character.
    fn create_error(&self, kind: SyntaxErrorKind) -> SyntaxError {
        SyntaxError::at_offset(self.text, self.offset(), kind)
    }

    /// Consumes `token` if it comes next.
    fn consume_token(&mut self, token: &str) -> bool {
        let Some(remaining) = self.remaining.strip_prefix(token) else {
            return false;
        };
        self.remaining = remaining;
        true
    }

    /// Consumes the first of `tokens` that comes next.
    fn consume_any(&mut self, tokens: &[&str]) -> bool {
        tokens.iter().any(|token| self.consume_token(token))
    }

    /// Skips whitespace, pauses, comments and the zero-width characters of pasted text.
    fn skip_whitespace(&mut self) {
        let is_ignored =
            |c: char| c.is_whitespace() || matches!(c, '.' | '\u{feff}' | '\u{200b}'..='\u{200f}');
        loop {
            self.remaining = self.remaining.trim_start_matches(is_ignored);
            if !self.consume_token("//") {
                return;
            }
            self.remaining = self
                .remaining
                .trim_start_matches(|c| c != '\n' && c != '\r');
        }
    }

    /// Skips a length annotation such as `(20f)` or `(9 q+h, 12 q)` if one ends the line.
    fn skip_length_annotation(&mut self) -> bool {
        let is_annotation_character = |c: char| c.is_ascii_digit() || "fqhstm+*, ".contains(c);
        let is_line_end = |text: &&str| {
            text.is_empty() || text.starts_with(['\n', '\r']) || text.starts_with("//")
        };
        let remaining = (self.remaining.strip_prefix('('))
            .filter(|annotation| starts_with_digit(annotation))
            .map(|annotation| annotation.trim_start_matches(is_annotation_character))
            .and_then(|suffix| suffix.strip_prefix(')'))
            .map(|suffix| suffix.trim_start_matches([' ', '\t']))
            .filter(is_line_end);
        self.remaining = remaining.unwrap_or(self.remaining);
        remaining.is_some()
    }

    /// Fails unless only whitespace remains.
    fn expect_end(&mut self) -> Result<(), SyntaxError> {
        self.skip_whitespace();
        match self.remaining.chars().next() {
            None => Ok(()),
            Some(c @ (')' | ']' | '>')) => {
                Err(self.create_error(SyntaxErrorKind::UnopenedBracket(c)))
            }
            Some(c) => Err(self.create_error(SyntaxErrorKind::UnexpectedCharacter(c))),
        }
    }

    /// Consumes the bracket that closes the one at `opening_offset`; `quoted` is it in quotes.
    fn expect_closing(
        &mut self,
        quoted: &'static str,
        opening_offset: usize,
    ) -> Result<(), SyntaxError> {
        if self.consume_token(quoted.trim_matches('"')) {
            Ok(())
        } else if self.remaining.is_empty() {
            let kind = SyntaxErrorKind::UnclosedBracket;
            Err(SyntaxError::at_offset(self.text, opening_offset, kind))
        } else {
            Err(self.create_error(SyntaxErrorKind::Expected(quoted)))
        }
    }

    /// Parses terms inside `depth` brackets, up to a terminator or the end of the text.
    fn parse_terms(&mut self, depth: usize) -> Result<Vec<Term>, SyntaxError> {
        let mut terms = Vec::new();
        loop {
            self.skip_whitespace();
            let has_product_sign = !terms.is_empty()
                && PRODUCT_SIGNS
                    .iter()
                    .any(|sign| self.remaining.starts_with(sign))
                && self.move_parser.parse_move(self.remaining).is_err()
                && self.consume_any(&PRODUCT_SIGNS);
            self.skip_whitespace();
            if self.remaining.is_empty() || self.remaining.starts_with(TERMINATORS) {
                if has_product_sign {
                    return Err(self.create_error(SyntaxErrorKind::Expected("a move")));
                }
                return Ok(terms);
            }
            let atom = match self.move_parser.parse_special_move(self.remaining) {
                Some((atom, length)) => {
                    self.remaining = &self.remaining[length..];
                    atom
                }
                None if depth == 0 && !terms.is_empty() && self.skip_length_annotation() => {
                    continue;
                }
                None => self.parse_atom(depth)?,
            };
            let exponent = self.parse_exponent()?;
            terms.push(Term { atom, exponent });
        }
    }

    /// Parses a move or a bracket inside `depth` brackets.
    fn parse_atom(&mut self, depth: usize) -> Result<Atom, SyntaxError> {
        let opening_offset = self.offset();
        if depth == MAX_NESTING && self.remaining.starts_with(['(', '[']) {
            return Err(self.create_error(SyntaxErrorKind::NestingTooDeep(MAX_NESTING)));
        }
        if self.consume_token("(") {
            let terms = self.parse_terms(depth + 1)?;
            self.expect_closing("\")\"", opening_offset)?;
            Ok(Atom::Group(terms))
        } else if self.consume_token("[") {
            let first = self.parse_terms(depth + 1)?;
            let create_atom = if self.consume_token(",") {
                Atom::Commutator
            } else if self.consume_token(":") {
                Atom::Conjugate
            } else {
                let expected = "\",\" for a commutator or \":\" for a conjugate";
                return Err(self.create_error(SyntaxErrorKind::Expected(expected)));
            };
            let second = self.parse_terms(depth + 1)?;
            self.expect_closing("\"]\"", opening_offset)?;
            Ok(create_atom(first, second))
        } else {
            let parsed = self.move_parser.parse_move(self.remaining);
            let (atom, length) = parsed.map_err(|kind| self.create_move_error(kind))?;
            self.remaining = &self.remaining[length..];
            Ok(atom)
        }
    }

    /// Creates the error for text that is no move: `kind`, unless the text is a detached exponent.
    fn create_move_error(&self, kind: SyntaxErrorKind) -> SyntaxError {
        let after_digits = self
            .remaining
            .trim_start_matches(|c: char| c.is_ascii_digit());
        let is_prime = PRIMES.iter().any(|prime| self.remaining.starts_with(prime));
        let is_number = starts_with_digit(self.remaining) && !may_follow_layer_number(after_digits);
        self.create_error(if is_prime || is_number {
            SyntaxErrorKind::DetachedAmount
        } else {
            kind
        })
    }

    /// Parses the exponent after an atom: `2`, `'`, `2'`, `'2`, `²`, `^-3`, `*3`, `+` or nothing.
    fn parse_exponent(&mut self) -> Result<i64, SyntaxError> {
        if self.consume_token("+") {
            return Ok(1);
        }
        let is_repetition = self.remaining.strip_prefix('*').is_some_and(|operand| {
            starts_with_digit(operand) && self.move_parser.parse_move(operand).is_err()
        });
        let has_operator =
            self.consume_any(&["^", "**"]) || (is_repetition && self.consume_token("*"));
        let opening_offset = self.offset();
        let brackets = [("(", "\")\""), ("{", "\"}\"")]
            .into_iter()
            .find(|(opening, _)| has_operator && self.consume_token(opening));
        let has_leading_prime = self.consume_any(&PRIMES) || self.consume_token("⁻");
        let number_offset = self.offset();
        let has_ascii_digits = starts_with_digit(self.remaining);
        let magnitude = self.parse_number();
        let kind = if magnitude.is_some_and(|magnitude| magnitude > MAX_EXPONENT) {
            SyntaxErrorKind::AmountTooLarge(MAX_EXPONENT)
        } else if has_operator && magnitude.is_none() {
            SyntaxErrorKind::Expected("a number as the exponent")
        } else if has_ascii_digits
            && !has_operator
            && self.move_parser.allows_leading_digits()
            && may_follow_layer_number(self.remaining)
        {
            SyntaxErrorKind::AmbiguousNumber
        } else {
            if let Some((_, quoted_closing)) = brackets {
                self.expect_closing(quoted_closing, opening_offset)?;
            }
            let is_inverted = has_leading_prime || self.consume_any(&PRIMES);
            let magnitude = i64::from(magnitude.unwrap_or(1));
            return Ok(if is_inverted { -magnitude } else { magnitude });
        };
        Err(SyntaxError::at_offset(self.text, number_offset, kind))
    }

    /// Parses `=COST`, if it comes next.
    fn parse_cost(&mut self) -> Result<Option<Cost>, SyntaxError> {
        let offset = self.offset();
        if !self.consume_token("=") {
            return Ok(None);
        }
        self.remaining = self.remaining.trim_start();
        let number_offset = self.offset();
        match self.parse_number() {
            Some(value @ 1..=MAX_COST) if !self.remaining.starts_with('.') => {
                self.skip_whitespace();
                Ok(Some(Cost { value, offset }))
            }
            _ => {
                let kind = SyntaxErrorKind::InvalidCost(MAX_COST);
                Err(SyntaxError::at_offset(self.text, number_offset, kind))
            }
        }
    }

    /// Parses ASCII digits or superscript digits, if any come next. The value saturates.
    fn parse_number(&mut self) -> Option<u32> {
        let is_ascii = starts_with_digit(self.remaining);
        let parse_digit = |c: char| {
            if is_ascii {
                c.to_digit(10)
            } else {
                let index = SUPERSCRIPT_DIGITS.iter().position(|&digit| digit == c);
                index.map(|index| index as u32)
            }
        };
        let number = (self.remaining.chars())
            .map_while(parse_digit)
            .reduce(|number, digit| number.saturating_mul(10).saturating_add(digit));
        self.remaining = self
            .remaining
            .trim_start_matches(|c| parse_digit(c).is_some());
        number
    }
}

/// Whether `text` starts with an ASCII digit.
fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// Whether digits before `text` could be a layer number, as in `2R` or `2-3r`.
fn may_follow_layer_number(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        || text.strip_prefix('-').is_some_and(starts_with_digit)
}
