//! The syntax tree of a sequence, with its evaluation, flattening and formatting.

use std::fmt;
use std::ops::RangeInclusive;

use itertools::Itertools;
use num_bigint::BigUint;

use crate::geometry::Face;
use crate::permutation::Permutation;

/// Identifies one move of a puzzle.
#[derive(Clone, Debug)]
pub(crate) enum MoveId {
    /// A range of a cube's layers, counted from a face.
    Block(Face, RangeInclusive<usize>),
    /// The move of a definition at this index.
    Defined(usize),
}

impl MoveId {
    /// The index of a definition's move.
    pub fn definition_index(&self) -> usize {
        match self {
            Self::Defined(index) => *index,
            Self::Block(..) => unreachable!("only a cube parses blocks"),
        }
    }
}

/// A syntax node that an exponent may follow.
#[derive(Clone, Debug)]
pub(crate) enum Atom {
    Move {
        name: String,
        id: MoveId,
        /// Whether `name` followed by an exponent could parse as another name.
        is_prefix: bool,
    },
    Group(Vec<Term>),
    Commutator(Vec<Term>, Vec<Term>),
    Conjugate(Vec<Term>, Vec<Term>),
}

/// A power of an atom.
#[derive(Clone, Debug)]
pub(crate) struct Term {
    pub atom: Atom,
    pub exponent: i64,
}

impl Term {
    /// Returns `atom` with exponent 1.
    pub fn from_atom(atom: Atom) -> Self {
        Self { atom, exponent: 1 }
    }

    /// Returns the product of `terms` as one term, in brackets unless there is exactly one.
    pub fn from_terms(terms: Vec<Self>) -> Self {
        let single = terms.into_iter().exactly_one();
        single.unwrap_or_else(|terms| Self::from_atom(Atom::Group(terms.collect())))
    }

    /// Returns this term raised to `exponent`.
    pub fn power(&self, exponent: i64) -> Self {
        Self {
            atom: self.atom.clone(),
            exponent: self.exponent * exponent,
        }
    }

    /// Calls `visit` for each move that is written in this term.
    pub fn for_each_move(&self, visit: &mut impl FnMut(&MoveId)) {
        match &self.atom {
            Atom::Move { id, .. } => visit(id),
            Atom::Group(terms) => terms.iter().for_each(|term| term.for_each_move(visit)),
            Atom::Commutator(a, b) | Atom::Conjugate(a, b) => {
                a.iter().chain(b).for_each(|term| term.for_each_move(visit))
            }
        }
    }
}

/// Returns the product of `terms` on `sticker_count` stickers, with moves from `evaluate_move`.
pub(crate) fn evaluate_terms(
    terms: &[Term],
    sticker_count: usize,
    evaluate_move: &impl Fn(&MoveId) -> Permutation,
) -> Permutation {
    let evaluate = |terms| evaluate_terms(terms, sticker_count, evaluate_move);
    let factors = terms.iter().map(|term| {
        let base = match &term.atom {
            Atom::Move { id, .. } => evaluate_move(id),
            Atom::Group(terms) => evaluate(terms),
            Atom::Commutator(a, b) => evaluate(a).commutator(&evaluate(b)),
            Atom::Conjugate(a, b) => evaluate(b).conjugate(&evaluate(a).inverse()),
        };
        match term.exponent {
            1 => base,
            -1 => base.inverse(),
            exponent => base.power(exponent),
        }
    });
    factors
        .reduce(|product, factor| product.then(&factor))
        .unwrap_or_else(|| Permutation::identity(sticker_count))
}

/// Expands the brackets of `terms` into powers of single moves.
///
/// Returns `None` if that gives more than `max_move_count` moves.
pub(crate) fn flatten_terms(terms: &[Term], max_move_count: usize) -> Option<Vec<Term>> {
    (count_moves(terms) <= max_move_count.into()).then(|| {
        let mut moves = Vec::new();
        append_moves(terms, false, &mut moves);
        moves
    })
}

/// Appends the moves of `terms`, or of their inverse if `is_inverted`, to `moves`.
fn append_moves(terms: &[Term], is_inverted: bool, moves: &mut Vec<Term>) {
    let mut ordered_terms = terms.iter().collect_vec();
    if is_inverted {
        ordered_terms.reverse();
    }
    for term in ordered_terms {
        if count_moves(std::slice::from_ref(term)) == BigUint::ZERO {
            continue;
        }
        let is_atom_inverted = is_inverted != (term.exponent < 0);
        let operands = match (&term.atom, is_atom_inverted) {
            (Atom::Move { .. }, _) => {
                moves.push(term.power(if is_inverted { -1 } else { 1 }));
                continue;
            }
            (Atom::Group(terms), _) => vec![(terms, is_atom_inverted)],
            (Atom::Commutator(a, b), false) | (Atom::Commutator(b, a), true) => {
                vec![(a, false), (b, false), (a, true), (b, true)]
            }
            (Atom::Conjugate(a, b), _) => vec![(a, false), (b, is_atom_inverted), (a, true)],
        };
        let start = moves.len();
        for (operand, is_operand_inverted) in operands {
            append_moves(operand, is_operand_inverted, moves);
        }
        let first_repetition = start..moves.len();
        for _ in 1..term.exponent.unsigned_abs() {
            moves.extend_from_within(first_repetition.clone());
        }
    }
}

/// Returns the number of moves in `terms` after expanding brackets.
pub(super) fn count_moves(terms: &[Term]) -> BigUint {
    let count_term = |term: &Term| {
        let repetition_count = term.exponent.unsigned_abs();
        match &term.atom {
            Atom::Move { .. } => BigUint::from(repetition_count != 0),
            Atom::Group(terms) => count_moves(terms) * repetition_count,
            Atom::Commutator(a, b) => (count_moves(a) + count_moves(b)) * 2u8 * repetition_count,
            Atom::Conjugate(a, b) => (count_moves(a) * 2u8 + count_moves(b)) * repetition_count,
        }
    };
    terms.iter().map(count_term).sum()
}

/// Formats `terms`, separated by spaces.
pub(super) fn format_terms(terms: &[Term]) -> String {
    terms.iter().join(" ")
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let magnitude = self.exponent.unsigned_abs();
        match &self.atom {
            Atom::Move {
                name, is_prefix, ..
            } => {
                let joins_digits = magnitude != 1 && name.ends_with(|c: char| c.is_ascii_digit());
                if joins_digits || (*is_prefix && self.exponent != 1) {
                    write!(f, "({name})")
                } else {
                    f.write_str(name)
                }
            }
            Atom::Group(terms) => write!(f, "({})", format_terms(terms)),
            Atom::Commutator(a, b) => write!(f, "[{}, {}]", format_terms(a), format_terms(b)),
            Atom::Conjugate(a, b) => write!(f, "[{}: {}]", format_terms(a), format_terms(b)),
        }?;
        if magnitude != 1 {
            write!(f, "{magnitude}")?;
        }
        f.write_str(if self.exponent < 0 { "'" } else { "" })
    }
}
