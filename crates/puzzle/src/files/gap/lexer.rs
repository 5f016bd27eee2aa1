//! Lexer for GAP, after chapter 4 of its reference manual.

use std::rc::Rc;

/// Symbols, each before its own prefixes.
const SYMBOLS: [&str; 28] = [
    "...", ":=", "..", "->", "<>", "<=", ">=", "!.", "![", "+", "-", "*", "/", "^", "~", "=", "<",
    ">", "(", ")", "[", "]", "{", "}", ",", ";", ":", ".",
];

const KEYWORDS: [&str; 27] = [
    "and", "break", "continue", "do", "elif", "else", "end", "false", "fi", "for", "function",
    "if", "in", "local", "mod", "not", "od", "or", "quit", "QUIT", "rec", "repeat", "return",
    "then", "true", "until", "while",
];

/// A lexical unit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum GapToken {
    Name(Rc<str>),
    /// Decimal digits, of any length.
    Integer(Rc<str>),
    /// The text between the quotes of a string or a character, with its escapes.
    Text(Rc<str>),
    Float,
    /// A symbol or a keyword.
    Reserved(&'static str),
    /// A character that starts no token, or the quote of an unterminated string.
    Invalid(char),
    EndOfFile,
}

/// Cursor over the text of a script.
pub(super) struct Lexer<'a> {
    remaining: &'a str,
    line_number: usize,
    /// The line of the previous token, which is reported for the end of the file.
    token_line_number: usize,
    /// Whether the previous token is a `.`, after which `1.2` is two component names.
    follows_dot: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            remaining: text,
            line_number: 1,
            token_line_number: 1,
            follows_dot: false,
        }
    }

    /// Returns the next token and its line number.
    pub fn read_token(&mut self) -> (GapToken, usize) {
        self.skip_trivia();
        let Some(first) = self.remaining.chars().next() else {
            return (GapToken::EndOfFile, self.token_line_number);
        };
        self.token_line_number = self.line_number;
        let token = match first {
            '"' if self.remaining.starts_with("\"\"\"") => self.read_multiline_string(),
            '\'' if self.remaining.starts_with("'''") => {
                GapToken::Text(self.advance(3)[1..2].into())
            }
            '"' | '\'' => self.read_quoted(first),
            _ if first == '\\' || is_name_character(first) => self.read_word(),
            _ => self.read_symbol(first),
        };
        self.follows_dot = matches!(token, GapToken::Reserved("." | "!."));
        (token, self.token_line_number)
    }

    /// Consumes and returns the next `byte_count` bytes.
    fn advance(&mut self, byte_count: usize) -> &'a str {
        let (consumed, remaining) = self.remaining.split_at(byte_count);
        self.line_number += consumed.matches('\n').count();
        self.remaining = remaining;
        consumed
    }

    /// Consumes and returns the longest prefix whose characters satisfy `predicate`.
    fn advance_while(&mut self, predicate: impl Fn(char) -> bool) -> &'a str {
        let end = self.remaining.find(|c| !predicate(c));
        self.advance(end.unwrap_or(self.remaining.len()))
    }

    /// Skips white space, line continuations, comments and `?` help requests.
    fn skip_trivia(&mut self) {
        loop {
            self.advance_while(|c| c.is_whitespace() || c == '\u{feff}');
            if self.remaining.starts_with(['#', '?']) {
                self.advance_while(|c| c != '\n');
            } else if self.remaining.starts_with("\\\n") {
                self.advance(2);
            } else {
                return;
            }
        }
    }

    fn read_symbol(&mut self, first: char) -> GapToken {
        let symbol = SYMBOLS
            .into_iter()
            .find(|symbol| self.remaining.starts_with(symbol));
        self.advance(symbol.map_or(first.len_utf8(), str::len));
        symbol.map_or(GapToken::Invalid(first), GapToken::Reserved)
    }

    /// Reads a name, keyword or number. A line continuation may split any of them.
    fn read_word(&mut self) -> GapToken {
        let mut word = self.advance_while(is_name_character).to_owned();
        let mut has_escape = false;
        while let Some(escaped) = self.remaining.strip_prefix('\\') {
            let escaped = escaped.chars().next();
            self.advance(1 + escaped.map_or(0, char::len_utf8));
            if let Some(escaped) = escaped.filter(|&c| c != '\n') {
                word.push(escaped);
                has_escape = true;
            }
            word.push_str(self.advance_while(is_name_character));
        }
        if has_escape {
            GapToken::Name(word.into())
        } else if let Some(keyword) = KEYWORDS.into_iter().find(|keyword| *keyword == word) {
            GapToken::Reserved(keyword)
        } else if word.is_empty() {
            GapToken::Invalid('\\')
        } else if !word.bytes().all(|byte| byte.is_ascii_digit()) {
            GapToken::Name(word.into())
        } else if self.remaining.starts_with('.')
            && !self.remaining.starts_with("..")
            && !self.follows_dot
        {
            self.advance(1);
            self.advance_while(is_name_character);
            GapToken::Float
        } else {
            GapToken::Integer(word.into())
        }
    }

    /// Reads a string or character literal that `quote` delimits.
    fn read_quoted(&mut self, quote: char) -> GapToken {
        self.advance(1);
        let mut is_escaped = false;
        let end = self.remaining.find(|c| {
            let is_end = !is_escaped && (c == quote || c == '\n');
            is_escaped = c == '\\' && !is_escaped;
            is_end
        });
        match end.filter(|&end| self.remaining[end..].starts_with(quote)) {
            Some(end) => GapToken::Text(self.advance(end + 1)[..end].into()),
            None => GapToken::Invalid(quote),
        }
    }

    fn read_multiline_string(&mut self) -> GapToken {
        self.advance(3);
        match self.remaining.find("\"\"\"") {
            Some(end) => GapToken::Text(self.advance(end + 3)[..end].into()),
            None => GapToken::Invalid('"'),
        }
    }
}

fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '@'
}
