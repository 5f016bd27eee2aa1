//! Single-pass parser for the statements of a `.tws` or `.def` file.

use itertools::Itertools;

use super::bandaging::{Bandage, add_bandages};
use super::dialect::{Dialect, SCRAMBLE_KEYWORDS, SOLVER_KEYWORDS, detect_dialect};
use super::rows::{BlockParser, find_set, parse_label};
use super::tokens::{NAMING_KEYWORDS, Token, TokenStream, take_rest_of_line, tokenise_file};
use crate::definition::{MoveEffect, MoveRole, SlotConstraint};
use crate::files::builder::{
    DefinitionBuilder, ParseError, ReaderVersion, is_twsearch_rotation, quote_token,
};
use crate::limits::MAX_STICKERS;
use crate::shape::Orbit;

/// Maximum `Illegal` lines. A search checks every position against each.
const MAX_ILLEGAL_LINES: usize = 1 << 12;

/// Reads `text`, whose file has the lower-case `extension`, by the rules of `version`.
pub(in crate::files) fn read_definition(
    text: &str,
    extension: &str,
    version: ReaderVersion,
) -> Result<DefinitionBuilder, ParseError> {
    let mut reader = Reader {
        stream: tokenise_file(text),
        builder: DefinitionBuilder::default(),
        dialect: match version {
            ReaderVersion::V1 => Dialect::Twsearch,
            ReaderVersion::Current => detect_dialect(text, extension),
        },
        marked_slots: Vec::new(),
        bandages: Vec::new(),
        skipped_keywords: Vec::new(),
    };
    while let Some(keyword) = reader.stream.next() {
        reader.check_order(keyword)?;
        reader.parse_statement(keyword)?;
    }
    if reader.builder.slot_count() == 0 {
        return Err(ParseError::for_file(
            "it has no Set line, so it is no .tws definition",
        ));
    }
    if !reader.has_solved() {
        return Err(ParseError::for_file("it has no Solved or StartState block"));
    }
    add_bandages(&mut reader.builder, &reader.bandages, &reader.marked_slots)?;
    Ok(reader.builder)
}

struct Reader<'a> {
    stream: TokenStream<'a>,
    builder: DefinitionBuilder,
    dialect: Dialect,
    /// For each move given by placements, its `MoveBlock::marked_slots`.
    marked_slots: Vec<Vec<usize>>,
    bandages: Vec<Bandage>,
    /// The keywords of the skipped blocks that already have a note.
    skipped_keywords: Vec<&'a str>,
}

impl<'a> Reader<'a> {
    fn has_solved(&self) -> bool {
        !self.builder.definition.solved.is_empty()
    }

    /// Fails if the statement that `keyword` starts is out of order.
    fn check_order(&self, keyword: Token) -> Result<(), ParseError> {
        let has_moves = !self.builder.definition.moves.is_empty();
        let cause = match keyword.text {
            "Set" if self.has_solved() || has_moves => {
                "every Set must come before the solved block and the moves"
            }
            "Solved" | "StartState" if self.has_solved() => "there is already a solved block",
            "Solved" | "StartState" | "Move" | "MoveTransformation"
                if self.builder.slot_count() == 0 =>
            {
                "a Set must come before this block"
            }
            "Illegal" | "Block" if !self.has_solved() => {
                "a Solved or StartState block must come before this"
            }
            _ => return Ok(()),
        };
        Err(keyword.create_error(cause))
    }

    /// Parses the statement that `keyword` starts.
    fn parse_statement(&mut self, keyword: Token<'a>) -> Result<(), ParseError> {
        match keyword.text {
            "Name" => self.builder.definition.name = self.join_rest_of_line(keyword),
            "Set" => self.parse_set(keyword)?,
            "Solved" | "StartState" => {
                self.parse_arguments::<0>(keyword, "")?;
                self.builder.definition.solved =
                    self.create_block_parser(keyword).parse_solved()?;
            }
            "Move" | "MoveTransformation" => {
                let [name] = self.parse_arguments(keyword, " NAME")?;
                let block = self.create_block_parser(keyword).parse_move()?;
                let effect = MoveEffect::Placements(block.placements);
                self.builder
                    .add_move(keyword.line, name.text, self.select_role(name), effect)?;
                self.marked_slots.push(block.marked_slots);
            }
            "MoveSequence" | "MoveAlias" => self.parse_sequence(keyword)?,
            "Illegal" => self.parse_illegal(keyword)?,
            "Block" => {
                let slots = self.create_block_parser(keyword).parse_bandage()?;
                let line = keyword.line;
                self.bandages.push(Bandage { line, slots });
            }
            text if SOLVER_KEYWORDS.contains(&text) => self.skip_solver_block(keyword)?,
            text if SCRAMBLE_KEYWORDS.contains(&text) => self.skip_scrambles(keyword)?,
            text => {
                return Err(keyword.create_error(format!(
                    "{} is no keyword; expected Solved, StartState, {}",
                    quote_token(text),
                    NAMING_KEYWORDS.join(", ")
                )));
            }
        }
        Ok(())
    }

    /// Returns a parser for the block that `opening` starts.
    fn create_block_parser(&mut self, opening: Token<'a>) -> BlockParser<'a, '_> {
        BlockParser {
            stream: &mut self.stream,
            builder: &self.builder,
            dialect: self.dialect,
            opening,
        }
    }

    /// Consumes the rest of the line of `previous`, and joins its words with spaces.
    fn join_rest_of_line(&mut self, previous: Token) -> String {
        take_rest_of_line(&mut self.stream, previous)
            .map(|token| token.text)
            .join(" ")
    }

    /// Consumes the `N` arguments on the line of `keyword`. `usage` names them in the error.
    fn parse_arguments<const N: usize>(
        &mut self,
        keyword: Token,
        usage: &str,
    ) -> Result<[Token<'a>; N], ParseError> {
        let max_count = match self.dialect {
            Dialect::Twsearch => N + 1,
            Dialect::Ksolve => N,
        };
        let arguments = take_rest_of_line(&mut self.stream, keyword).take(max_count);
        arguments
            .collect_array()
            .ok_or_else(|| create_usage_error(keyword, usage))
    }

    /// Returns the role of the move called `name`.
    fn select_role(&self, name: Token) -> MoveRole {
        if self.dialect == Dialect::Twsearch && is_twsearch_rotation(name.text) {
            MoveRole::Rotation
        } else {
            MoveRole::Generator
        }
    }

    /// Parses the `Set` line that `keyword` starts.
    fn parse_set(&mut self, keyword: Token) -> Result<(), ParseError> {
        let [name, pieces, orientations] =
            self.parse_arguments(keyword, " NAME PIECES ORIENTATIONS")?;
        let orbit = Orbit {
            name: name.text.to_owned(),
            pieces: pieces.parse_in_range("the number of pieces", 1..=MAX_STICKERS)?,
            orientations: orientations
                .parse_in_range("the number of orientations", 1..=MAX_STICKERS)?,
        };
        self.builder.add_orbit(keyword.line, orbit).map(drop)
    }

    /// Parses the `MoveSequence` or `MoveAlias` line that `keyword` starts.
    fn parse_sequence(&mut self, keyword: Token) -> Result<(), ParseError> {
        let name = take_rest_of_line(&mut self.stream, keyword).next();
        let name = name.filter(|name| !name.ends_line);
        let name = name.ok_or_else(|| create_usage_error(keyword, " NAME MOVE..."))?;
        let role = match keyword.text {
            "MoveAlias" => MoveRole::Alias,
            _ => self.select_role(name),
        };
        let effect = MoveEffect::Sequence(self.join_rest_of_line(keyword));
        self.builder.add_move(keyword.line, name.text, role, effect)
    }

    /// Parses the `Illegal` line that `keyword` starts.
    fn parse_illegal(&mut self, keyword: Token) -> Result<(), ParseError> {
        if self.builder.definition.constraints.len() == MAX_ILLEGAL_LINES {
            let message = format!("there may be at most {MAX_ILLEGAL_LINES} Illegal lines");
            return Err(keyword.create_error(message));
        }
        let mut arguments = take_rest_of_line(&mut self.stream, keyword);
        let Some([set, slot]) = arguments.next_array() else {
            return Err(create_usage_error(keyword, " SET SLOT LABEL..."));
        };
        let layout = find_set(&self.builder, set)?;
        // Slots and labels count from 1 here, even after `StartState`.
        let slot = layout.first_slot + slot.parse_in_range("the slot", 1..=layout.piece_count)? - 1;
        let labels: Vec<_> = arguments.map(|token| parse_label(token, 1)).try_collect()?;
        if !labels.is_empty() {
            let labels = labels.into_iter().sorted().dedup().collect();
            self.builder
                .definition
                .constraints
                .push(SlotConstraint { slot, labels });
        }
        Ok(())
    }

    /// Skips the block of ksolve's solver that `keyword` starts, with one note for each keyword.
    fn skip_solver_block(&mut self, keyword: Token<'a>) -> Result<(), ParseError> {
        if !self.skipped_keywords.contains(&keyword.text) {
            self.skipped_keywords.push(keyword.text);
            self.builder.add_note(format!(
                "the {} block on line {} is skipped: ksolve does not use it in its table of \
                 distances either",
                keyword.text, keyword.line
            ));
        }
        self.create_block_parser(keyword).skip_block()
    }

    /// Skips the rest of the file, which twsearch reads as scrambles from `keyword` on.
    fn skip_scrambles(&mut self, keyword: Token) -> Result<(), ParseError> {
        let is_definition =
            |token: &Token| token.starts_line && NAMING_KEYWORDS.contains(&token.text);
        match self.stream.find(is_definition) {
            Some(token) => Err(token.create_error(format!(
                "{} must come before the scrambles, which start on line {}",
                token.text, keyword.line
            ))),
            None => Ok(()),
        }
    }
}

/// Creates the error for a `keyword` whose arguments are not those in `usage`.
fn create_usage_error(keyword: Token, usage: &str) -> ParseError {
    keyword.create_error(format!("expected \"{}{usage}\"", keyword.text))
}
