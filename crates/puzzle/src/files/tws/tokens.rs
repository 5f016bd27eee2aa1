//! Tokeniser for `.tws` and `.def` files: a lazy stream of words with their lines.

use std::iter::Peekable;
use std::ops::RangeInclusive;

use crate::files::builder::{ParseError, quote_token};

/// The keywords that a name follows.
pub(super) const NAMING_KEYWORDS: [&str; 7] = [
    "Name",
    "Set",
    "Move",
    "MoveTransformation",
    "MoveSequence",
    "MoveAlias",
    "Illegal",
];

/// One word of a file.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    /// The 1-based line.
    pub line: usize,
    pub starts_line: bool,
    pub ends_line: bool,
}

impl Token<'_> {
    /// Creates an error with the message `cause` at this token.
    pub fn create_error(self, cause: impl Into<String>) -> ParseError {
        ParseError::at_line(self.line, cause)
    }

    /// Parses the token as a number in `range`. `description` names it in the error.
    pub fn parse_in_range(
        self,
        description: &str,
        range: RangeInclusive<usize>,
    ) -> Result<usize, ParseError> {
        let number = self
            .text
            .parse()
            .ok()
            .filter(|number| range.contains(number));
        number.ok_or_else(|| {
            self.create_error(format!(
                "{description} must be a number from {} to {}, not {}",
                range.start(),
                range.end(),
                quote_token(self.text)
            ))
        })
    }
}

/// The tokens of a file, without its comments.
pub(super) type TokenStream<'a> = Peekable<Box<dyn Iterator<Item = Token<'a>> + 'a>>;

/// Splits `text` into tokens.
pub(super) fn tokenise_file(text: &str) -> TokenStream<'_> {
    let tokens = (1..).zip(text.lines()).flat_map(|(line, text)| {
        let mut words = split_words(text).enumerate().peekable();
        std::iter::from_fn(move || {
            let (index, text) = words.next()?;
            Some(Token {
                text,
                line,
                starts_line: index == 0,
                ends_line: words.peek().is_none(),
            })
        })
    });
    (Box::new(tokens) as Box<dyn Iterator<Item = _>>).peekable()
}

/// Consumes the tokens of `stream` that remain on the line of `previous`.
pub(super) fn take_rest_of_line<'a>(
    stream: &mut TokenStream<'a>,
    previous: Token,
) -> impl Iterator<Item = Token<'a>> {
    let line = previous.line;
    std::iter::from_fn(move || stream.next_if(|token| token.line == line))
}

/// Whether `word` is `?` or an unsigned number.
pub(super) fn is_row_entry(word: &str) -> bool {
    word == "?" || word.bytes().all(|byte| byte.is_ascii_digit())
}

/// Iterates over the words of `line`, up to its comment.
fn split_words(line: &str) -> impl Iterator<Item = &str> {
    let is_separator =
        |c: char| c <= ' ' || c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}');
    let mut expects_name = false;
    let mut is_in_comment = false;
    let words = line.split(is_separator).filter(|word| !word.is_empty());
    let words = words.enumerate().map_while(move |(index, word)| {
        // A name may contain `#`, as in twsearch. A comment may touch a number or `End`.
        let is_name = std::mem::replace(
            &mut expects_name,
            index == 0 && NAMING_KEYWORDS.contains(&word),
        );
        match word.split_once('#').filter(|_| !is_name) {
            _ if is_in_comment => None,
            Some(("", _)) => None,
            Some((prefix, _)) if is_row_entry(prefix) || prefix == "End" => {
                is_in_comment = true;
                Some(prefix)
            }
            _ => Some(word),
        }
    });
    words.fuse()
}
