//! Parses the blocks of a `.tws` or `.def` file: for each set, a row of slots and one of twists.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dialect::Dialect;
use super::tokens::{NAMING_KEYWORDS, Token, TokenStream, is_row_entry};
use crate::files::builder::{
    DefinitionBuilder, OrbitLayout, ParseError, find_duplicate, quote_token,
};
use crate::piece::Piece;
use crate::shape::Placement;

/// The label of the pieces that are written `?`, above any label that is written as a number.
const WILDCARD_LABEL: u32 = u32::MAX;

/// The label of the pieces that ksolve's 1-based `Solved` block writes as 0.
const ZERO_LABEL: u32 = u32::MAX - 1;

/// The rows of one set in a block.
struct Rows<'a> {
    layout: OrbitLayout,
    /// A label or a source for each slot.
    pieces: Vec<Token<'a>>,
    /// A twist for each slot, or empty.
    twists: Vec<Token<'a>>,
}

/// The body of a `Move` or `MoveTransformation` block.
pub(super) struct MoveBlock {
    pub placements: Vec<Placement>,
    /// The slots whose twist is written as a non-zero multiple of the number of orientations.
    /// ksolve marks in this way a centre that turns without changing.
    pub marked_slots: Vec<usize>,
}

/// Parses one block of `stream`, after the keyword `opening`.
pub(super) struct BlockParser<'a, 'b> {
    pub stream: &'b mut TokenStream<'a>,
    pub builder: &'b DefinitionBuilder,
    pub dialect: Dialect,
    pub opening: Token<'a>,
}

impl<'a> BlockParser<'a, '_> {
    /// Parses a `Solved` or `StartState` block. An omitted set has distinct, untwisted pieces.
    pub fn parse_solved(mut self) -> Result<Vec<Piece>, ParseError> {
        let base = usize::from(self.opening.text == "Solved");
        let mut solved = Vec::new();
        for (_, layout) in self.builder.iter_orbits() {
            solved.extend((0..layout.piece_count as u32).map(|label| Piece {
                label,
                twist: 0,
                orientations: layout.orientation_count,
            }));
        }
        for rows in self.parse_sets()? {
            let pieces = &mut solved[rows.layout.first_slot..][..rows.layout.piece_count];
            for (piece, &token) in pieces.iter_mut().zip(&rows.pieces) {
                piece.label = match token.text {
                    "?" => WILDCARD_LABEL,
                    "0" if base == 1 && self.dialect == Dialect::Ksolve => ZERO_LABEL,
                    _ => parse_label(token, base)?,
                };
            }
            let mut orientations_by_label = FxHashMap::default();
            for (piece, label, &token) in itertools::izip!(pieces, &rows.pieces, &rows.twists) {
                match token.text {
                    "?" => piece.orientations = 1,
                    _ => piece.twist = self.parse_twist(token, rows.layout)?,
                }
                let expected = orientations_by_label
                    .entry(piece.label)
                    .or_insert(piece.orientations);
                if *expected != piece.orientations {
                    return Err(token.create_error(format!(
                        "of the pieces labelled {}, all or none must have the orientation ?",
                        label.text
                    )));
                }
            }
        }
        Ok(solved)
    }

    /// Parses a `Move` or `MoveTransformation` block. An omitted set does not move.
    pub fn parse_move(mut self) -> Result<MoveBlock, ParseError> {
        // `Move` counts from 1, and gives each twist at its piece's source slot.
        let is_by_source = self.opening.text == "Move";
        let base = usize::from(is_by_source);
        let identity = (0..self.builder.slot_count()).map(|from| Placement { from, twist: 0 });
        let mut block = MoveBlock {
            placements: identity.collect(),
            marked_slots: Vec::new(),
        };
        for rows in self.parse_sets()? {
            let layout = rows.layout;
            let parse_source = |token: &Token| {
                Ok(token.parse_in_range("a slot", base..=base + layout.piece_count - 1)? - base)
            };
            let sources: Vec<_> = rows.pieces.iter().map(parse_source).try_collect()?;
            if let Some(index) = find_duplicate(&sources) {
                return Err(rows.pieces[index].create_error(format!(
                    "{} occurs twice, but a move takes each slot once",
                    sources[index] + base
                )));
            }
            for (index, source) in sources.into_iter().enumerate() {
                let slot = layout.first_slot + index;
                block.placements[slot].from = layout.first_slot + source;
                if let Some(&token) = rows.twists.get(if is_by_source { source } else { index }) {
                    block.placements[slot].twist = self.parse_twist(token, layout)?;
                    if block.placements[slot].twist == 0 && token.text.parse() != Ok(0) {
                        block.marked_slots.push(slot);
                    }
                }
            }
        }
        Ok(block)
    }

    /// Parses a `Block`, and returns the slots that its pieces have in the solved position.
    pub fn parse_bandage(mut self) -> Result<Vec<usize>, ParseError> {
        let mut slots = Vec::new();
        while let Some((_, layout)) = self.parse_set_name()? {
            let solved = &self.builder.definition.solved[layout.first_slot..][..layout.piece_count];
            let slots_by_label = (solved.iter().map(|piece| piece.label))
                .zip(layout.first_slot..)
                .into_group_map();
            while let Some(token) = self.stream.next_if(|token| is_row_entry(token.text)) {
                match slots_by_label
                    .get(&parse_label(token, 1)?)
                    .map(Vec::as_slice)
                {
                    Some(&[slot]) => slots.push(slot),
                    _ => {
                        return Err(token.create_error(format!(
                            "a Block needs exactly one solved piece with the label {}",
                            token.text
                        )));
                    }
                }
            }
        }
        Ok(slots.into_iter().sorted().dedup().collect())
    }

    /// Skips the rest of the block.
    pub fn skip_block(self) -> Result<(), ParseError> {
        let end = self
            .stream
            .find(|token| token.text == "End" || starts_statement(token));
        match end {
            Some(token) if token.text == "End" => Ok(()),
            _ => Err(self.create_unclosed_error()),
        }
    }

    fn create_unclosed_error(&self) -> ParseError {
        self.opening.create_error("this block has no End")
    }

    /// Parses the next set's name, and returns it with its layout, or `None` at `End`.
    fn parse_set_name(&mut self) -> Result<Option<(Token<'a>, OrbitLayout)>, ParseError> {
        let token = self
            .stream
            .next()
            .ok_or_else(|| self.create_unclosed_error())?;
        if starts_statement(&token) {
            return Err(self.create_unclosed_error());
        }
        if self.dialect == Dialect::Twsearch && !(token.starts_line && token.ends_line) {
            return Err(token.create_error("expected End, or a set's name alone on its line"));
        }
        match token.text {
            "End" => Ok(None),
            _ => Ok(Some((token, find_set(self.builder, token)?))),
        }
    }

    /// Parses the rows of each set, up to `End`.
    fn parse_sets(&mut self) -> Result<Vec<Rows<'a>>, ParseError> {
        let mut sets = Vec::new();
        let mut seen_names = FxHashSet::default();
        while let Some((name, layout)) = self.parse_set_name()? {
            if !seen_names.insert(name.text) {
                let message = format!("this block already has the set {}", quote_token(name.text));
                return Err(name.create_error(message));
            }
            let pieces = self.parse_row(layout)?;
            if pieces.is_empty() {
                let message = format!(
                    "a row of {} numbers must follow this name",
                    layout.piece_count
                );
                return Err(name.create_error(message));
            }
            let twists = self.parse_row(layout)?;
            sets.push(Rows {
                layout,
                pieces,
                twists,
            });
        }
        Ok(sets)
    }

    /// Parses a row for the set with `layout`. The result is empty if no row comes next.
    fn parse_row(&mut self, layout: OrbitLayout) -> Result<Vec<Token<'a>>, ParseError> {
        let piece_count = layout.piece_count;
        let starts_row = |token: &Token| {
            if token.starts_line && token.ends_line {
                // A set's name may be a number.
                let is_name = piece_count > 1 && self.builder.find_orbit(token.text).is_some();
                is_row_entry(token.text) && !is_name
            } else {
                !token.text.starts_with(char::is_alphabetic)
            }
        };
        let Some(first) = self.stream.next_if(starts_row) else {
            return Ok(Vec::new());
        };
        let mut row = vec![first];
        let mut entry_count = 1;
        while let Some(token) = self.stream.next_if(|token| match self.dialect {
            Dialect::Twsearch => token.line == first.line,
            Dialect::Ksolve => entry_count < piece_count && token.text.parse::<i64>().is_ok(),
        } || (token.text == "?" && token.line == first.line))
        {
            entry_count += 1;
            if entry_count <= piece_count {
                row.push(token);
            }
        }
        if entry_count != piece_count {
            return Err(first.create_error(format!(
                "this row has {entry_count} entries, but its set has {piece_count} pieces"
            )));
        }
        Ok(row)
    }

    /// Parses `token` as an orientation in the set with `layout`.
    fn parse_twist(&self, token: Token, layout: OrbitLayout) -> Result<usize, ParseError> {
        match token.text.parse::<i64>() {
            Ok(twist) if self.dialect == Dialect::Ksolve => {
                Ok(twist.rem_euclid(layout.orientation_count as i64) as usize)
            }
            _ => token.parse_in_range(
                "an orientation in this set",
                0..=layout.orientation_count - 1,
            ),
        }
    }
}

/// Finds the set of `builder` that `token` names.
pub(super) fn find_set(
    builder: &DefinitionBuilder,
    token: Token,
) -> Result<OrbitLayout, ParseError> {
    let create_error =
        || token.create_error(format!("no set is called {}", quote_token(token.text)));
    builder.find_orbit(token.text).ok_or_else(create_error)
}

/// Parses `token` as a label that counts from `base`, and returns it counted from 0.
pub(super) fn parse_label(token: Token, base: usize) -> Result<u32, ParseError> {
    Ok((token.parse_in_range("a label", base..=WILDCARD_LABEL as usize - 1)? - base) as u32)
}

/// Whether `token` is a keyword that starts a line and has a name after it.
fn starts_statement(token: &Token) -> bool {
    token.starts_line && !token.ends_line && NAMING_KEYWORDS.contains(&token.text)
}
