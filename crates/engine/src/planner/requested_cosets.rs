//! Parses the coset coordinate that a request names, such as `corners` or `edges:place`.

use std::borrow::Cow;

use cubecensus_puzzle::{Colour, Orbit, Space};
use itertools::Itertools;

use crate::error::{CosetsDefect, PlanError};
use crate::projection::Projection;
use crate::request::Request;

/// The maximum number of orbit names in an error message.
const MAX_LISTED_ORBITS: usize = 8;

/// Returns `request`, with the coordinate of `space` that it names unless it has one already.
pub(super) fn resolve_cosets<'r>(
    space: &Space,
    request: &'r Request,
) -> Result<Cow<'r, Request>, PlanError> {
    let (Some(list), None) = (&request.cosets, &request.coset_coordinate) else {
        return Ok(Cow::Borrowed(request));
    };
    let coordinate = parse_coordinate(space, list, request.needs_all_symmetries());
    Ok(Cow::Owned(Request {
        coset_coordinate: Some(coordinate.map_err(|defect| PlanError::InvalidCosets {
            list: list.clone(),
            defect,
        })?),
        ..request.clone()
    }))
}

/// Returns the coordinate of `space` that `list` names. If `needs_all_symmetries` is true, all symmetries
/// must act on it.
fn parse_coordinate(
    space: &Space,
    list: &str,
    needs_all_symmetries: bool,
) -> Result<Projection, CosetsDefect> {
    let orbits = space.shape().orbits();
    // For each orbit in the coordinate, whether its orientations are too.
    let mut has_orientations = vec![None; orbits.len()];
    for item in list.trim().trim_end_matches(',').split(',') {
        let (name, is_oriented) = match item.split_once(':') {
            None => (item, true),
            Some((name, suffix)) if suffix.trim().eq_ignore_ascii_case("place") => (name, false),
            Some((_, suffix)) => return Err(CosetsDefect::UnknownSuffix(suffix.trim().into())),
        };
        let named_orbits = (orbits.iter().positions(|orbit| orbit.has_name(name))).collect_vec();
        if named_orbits.is_empty() {
            let names = orbits.iter().map(Orbit::base_name).unique();
            return Err(CosetsDefect::UnknownOrbit {
                name: name.trim().into(),
                orbit_names: names.take(MAX_LISTED_ORBITS).join(", "),
            });
        }
        for orbit in named_orbits {
            has_orientations[orbit] = has_orientations[orbit].max(Some(is_oriented));
        }
    }
    let label_colour = |orbit: usize, colour: Colour| match has_orientations[orbit] {
        Some(true) => colour,
        Some(false) => Projection::piece_label(space, colour),
        None => 0,
    };
    let coordinate = Projection::new(space, label_colour).ok_or(CosetsDefect::TooManyColours)?;
    if needs_all_symmetries && coordinate.find_symmetries(space).len() < space.symmetries().len() {
        return Err(CosetsDefect::Asymmetric);
    }
    Ok(coordinate)
}
