//! Reader for the KPuzzle JSON of cubing.js and twips: definitions, older forms, and patterns.
//!
//! As in cubing.js, orientations are reduced modulo the orbit's, undeclared orbits are ignored, and
//! a key of `moves` shadows the same key of `derivedMoves`.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::builder::{
    DefinitionBuilder, OrbitLayout, ParseError, ReaderVersion, find_duplicate, is_kpuzzle_rotation,
    is_twsearch_rotation,
};
use super::json::{Document, JsonNode, Object};
use crate::definition::{MoveEffect, MoveRole};
use crate::limits::MAX_STICKERS;
use crate::piece::Piece;
use crate::shape::{Orbit, Placement};

/// An entry of `derivedMoves`.
struct DerivedMove {
    name: String,
    sequence: String,
    line: usize,
}

/// Reads the definition `root`, with the default generators of `version`.
pub(super) fn read_definition(
    root: &Object<'_>,
    version: ReaderVersion,
) -> Result<DefinitionBuilder, ParseError> {
    let mut builder = DefinitionBuilder::default();
    if let Some(name) = root.get_optional(&["name"]) {
        builder.definition.name = name.parse_string()?;
    }
    read_orbits(root.get_required(&["orbits"])?, &mut builder)?;
    let pattern = root.get_required(&["defaultPattern", "startStateData", "startPieces"])?;
    builder.definition.solved = read_by_orbit(pattern, &builder, |fields, layout| {
        read_pieces(fields, layout.piece_count, layout.orientation_count)
    })?;

    let moves = root.get_required(&["moves"])?.parse_object()?;
    let derived_moves = read_derived_moves(root, &moves)?;
    let is_current = version == ReaderVersion::Current;
    let is_rotation = if is_current {
        is_kpuzzle_rotation
    } else {
        is_twsearch_rotation
    };
    // twips's clock lists its rotation under another name, and derives `y2` from that.
    let renamed_rotations: FxHashSet<_> = (derived_moves.iter())
        .filter(|derived| is_current && is_rotation(&derived.name))
        .map(|derived| derived.sequence.trim().trim_end_matches('\''))
        .collect();
    for (name, node) in moves.iter_entries() {
        let role = if is_rotation(name) || renamed_rotations.contains(name) {
            MoveRole::Rotation
        } else {
            MoveRole::Generator
        };
        let effect = MoveEffect::Placements(read_by_orbit(node, &builder, read_placements)?);
        builder.add_move(node.line(), name, role, effect)?;
    }
    for derived in derived_moves {
        let role = match version {
            _ if is_rotation(&derived.name) => MoveRole::Rotation,
            ReaderVersion::V1 => MoveRole::Alias,
            ReaderVersion::Current => MoveRole::Derived,
        };
        let effect = MoveEffect::Sequence(derived.sequence);
        builder.add_move(derived.line, &derived.name, role, effect)?;
    }
    Ok(builder)
}

/// Reads the pattern in `text`, and returns the pieces of each of `orbits`.
///
/// Only the orbit called `optional_orbit` may be absent. Its list of pieces is then empty.
pub(crate) fn read_pattern(
    text: &str,
    orbits: &[Orbit],
    optional_orbit: Option<&str>,
) -> Result<Vec<Vec<Piece>>, ParseError> {
    let document = Document::new(text);
    let root = document.parse_root()?.parse_object()?;
    let read_orbit = |orbit: &Orbit| {
        let name = orbit.name.as_str();
        if optional_orbit == Some(name) && root.get_optional(&[name]).is_none() {
            return Ok(Vec::new());
        }
        let fields = root.get_required(&[name])?.parse_object()?;
        read_pieces(&fields, orbit.pieces, orbit.orientations)
    };
    orbits.iter().map(read_orbit).collect()
}

/// Adds `orbits`, a list or (in older files) an object keyed by name, to `builder`.
fn read_orbits(orbits: JsonNode, builder: &mut DefinitionBuilder) -> Result<(), ParseError> {
    let mut add_orbit = |key: Option<&str>, node: JsonNode| {
        let fields = node.parse_object()?;
        let parse_count = |keys| fields.get_required(keys)?.parse_in_range(1..=MAX_STICKERS);
        let orbit = Orbit {
            name: match key {
                Some(name) => name.to_owned(),
                None => fields.get_required(&["orbitName"])?.parse_string()?,
            },
            pieces: parse_count(&["numPieces"])?,
            orientations: parse_count(&["numOrientations", "orientations"])?,
        };
        builder.add_orbit(node.line(), orbit)
    };
    if orbits.is_object() {
        for (name, node) in orbits.parse_object()?.iter_entries() {
            add_orbit(Some(name), node)?;
        }
    } else {
        for node in orbits.parse_array()? {
            add_orbit(None, node)?;
        }
    }
    if builder.slot_count() == 0 {
        return Err(orbits.create_error("there must be at least one orbit"));
    }
    Ok(())
}

/// Reads the derived moves of `root` that no key of `moves` shadows.
fn read_derived_moves(root: &Object, moves: &Object) -> Result<Vec<DerivedMove>, ParseError> {
    let Some(derived) = root.get_optional(&["derivedMoves", "experimentalDerivedMoves"]) else {
        return Ok(Vec::new());
    };
    let read_entry = |(name, node): (&str, JsonNode)| {
        Ok(DerivedMove {
            name: name.to_owned(),
            sequence: node.parse_string()?,
            line: node.line(),
        })
    };
    (derived.parse_object()?.iter_entries())
        .filter(|(name, _)| moves.get_optional(&[name]).is_none())
        .map(read_entry)
        .collect()
}

/// Applies `read_orbit` to the entry of `node` for each orbit of `builder`, and joins the results.
fn read_by_orbit<T>(
    node: JsonNode,
    builder: &DefinitionBuilder,
    read_orbit: impl Fn(&Object, OrbitLayout) -> Result<Vec<T>, ParseError>,
) -> Result<Vec<T>, ParseError> {
    let entries = node.parse_object()?;
    let mut values = Vec::with_capacity(builder.slot_count());
    for (name, layout) in builder.iter_orbits() {
        values.extend(read_orbit(
            &entries.get_required(&[name])?.parse_object()?,
            layout,
        )?);
    }
    Ok(values)
}

/// Applies `parse_entry` to each entry of `node`, which must be a list of `piece_count` entries.
fn read_row(
    node: JsonNode,
    piece_count: usize,
    parse_entry: impl Fn(JsonNode) -> Result<usize, ParseError>,
) -> Result<Vec<usize>, ParseError> {
    let entries = node.parse_array()?;
    if entries.len() != piece_count {
        return Err(node.create_error(format!(
            "this list has {} entries, but its orbit has {piece_count} pieces",
            entries.len()
        )));
    }
    entries.into_iter().map(parse_entry).collect()
}

/// Reads `node` as `piece_count` integers, and reduces them modulo `orientation_count`.
fn read_twists(
    node: JsonNode,
    piece_count: usize,
    orientation_count: usize,
) -> Result<Vec<usize>, ParseError> {
    read_row(node, piece_count, |entry| {
        Ok(entry.parse_integer()?.rem_euclid(orientation_count as i64) as usize)
    })
}

/// Reads a pattern's `fields` for an orbit of `piece_count` pieces and `orientation_count`.
fn read_pieces(
    fields: &Object,
    piece_count: usize,
    orientation_count: usize,
) -> Result<Vec<Piece>, ParseError> {
    let labels = fields.get_required(&["pieces", "permutation"])?;
    let labels = read_row(labels, piece_count, |entry| {
        entry.parse_in_range(0..=u32::MAX as usize)
    })?;
    let twists = read_twists(
        fields.get_required(&["orientation"])?,
        piece_count,
        orientation_count,
    )?;
    let parse_modulus = |entry: JsonNode| match entry.parse_in_range(0..=orientation_count)? {
        0 => Ok(orientation_count),
        modulus if orientation_count.is_multiple_of(modulus) => Ok(modulus),
        modulus => Err(entry.create_error(format!(
            "{modulus} does not divide this orbit's {orientation_count} orientations"
        ))),
    };
    let moduli = match fields.get_optional(&["orientationMod"]) {
        Some(node) => read_row(node, piece_count, parse_modulus)?,
        None => vec![orientation_count; piece_count],
    };
    let create_piece = |(label, twist, orientations)| Piece {
        label: label as u32,
        twist,
        orientations,
    };
    Ok(itertools::izip!(labels, twists, moduli)
        .map(create_piece)
        .collect())
}

/// Reads a move's `fields` for the orbit with `layout`.
fn read_placements(fields: &Object, layout: OrbitLayout) -> Result<Vec<Placement>, ParseError> {
    let piece_count = layout.piece_count;
    let permutation = fields.get_required(&["permutation"])?;
    let sources = read_row(permutation, piece_count, |entry| {
        entry.parse_in_range(0..=piece_count - 1)
    })?;
    if let Some(index) = find_duplicate(&sources) {
        return Err(permutation.create_error(format!(
            "{} occurs twice, but a move takes each slot once",
            sources[index]
        )));
    }
    let twists = fields.get_required(&["orientationDelta", "orientation"])?;
    let twists = read_twists(twists, piece_count, layout.orientation_count)?;
    let create_placement = |(source, twist)| Placement {
        from: layout.first_slot + source,
        twist,
    };
    Ok(sources
        .into_iter()
        .zip(twists)
        .map(create_placement)
        .collect_vec())
}
