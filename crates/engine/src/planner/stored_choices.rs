//! The choices of a plan that a run directory stores: writing them to a manifest, and imposing them
//! on a request that resumes.

use std::path::{Path, PathBuf};

use cubecensus_puzzle::{Colour, Space};
use etcetera::BaseStrategy;
use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::coordinates::{list_partial_coordinates, list_symmetric_coordinates};
use crate::error::{CheckpointDefect, CheckpointError, Error, ShardError};
use crate::plan::Plan;
use crate::projection::Projection;
use crate::request::{Depth, Engine, Request, Shard};
use crate::run_directory::Manifest;

/// Returns the run directory, in the user's state directory, of `request` on `space`.
pub(super) fn find_default_directory(space: &Space, request: &Request) -> Option<PathBuf> {
    if request.no_checkpoint {
        return None;
    }
    let depth = match request.depth {
        Depth::Auto => "auto".into(),
        Depth::To(depth) => depth.to_string(),
        Depth::All => "all".into(),
    };
    let name_parts = [
        Some(format!("{:016x}-depth-{depth}", space.fingerprint() >> 64)),
        request.classes.then(|| "classes".into()),
        (request.antipodes > 0).then(|| "antipodes".into()),
        (request.statistics.needs_positions())
            .then(|| request.statistics.without_branching().to_string()),
        request.engine.map(|engine| engine.to_string()),
        (request.cosets.as_ref())
            .map(|list| format!("cosets-{:08x}", xxh3_64(list.as_bytes()) >> 32)),
    ];
    let base_directories = etcetera::choose_base_strategy().ok()?;
    let state_directory = base_directories
        .state_dir()
        .unwrap_or_else(|| base_directories.data_dir());
    Some(
        state_directory
            .join("cubecensus")
            .join(name_parts.into_iter().flatten().join("-")),
    )
}

/// Returns the manifest of a run directory for `plan`, which counts `space`.
pub(crate) fn build_manifest(plan: &Plan, space: &Space) -> Manifest {
    let coordinate_values = plan
        .coset_coordinate
        .as_ref()
        .map(|coordinate| list_values(space, coordinate));
    Manifest {
        engine: plan.engine,
        depth: plan.depth,
        counts_classes: plan.request.classes,
        stores_depths: plan.engine == Engine::Bitset && plan.request.antipodes > 0,
        coordinate_digest: coordinate_values.as_deref().map(digest_values),
        coordinate_values,
        shard: plan.request.shard,
        statistics: plan.request.statistics,
    }
}

/// Returns `request` on `space`, with its open choices taken from `manifest`, which is in
/// `directory`.
pub(super) fn restore_from_manifest(
    space: &Space,
    request: &Request,
    manifest: &Manifest,
    directory: &Path,
) -> Result<Request, Error> {
    let requested = Manifest {
        engine: request.engine.unwrap_or(manifest.engine),
        depth: match request.depth {
            Depth::Auto => manifest.depth,
            depth => depth.number(),
        },
        counts_classes: request.classes,
        shard: request.shard,
        statistics: request.statistics,
        coordinate_digest: match (&request.cosets, &request.coset_coordinate) {
            (Some(_), Some(coordinate)) => Some(digest_values(&list_values(space, coordinate))),
            _ => manifest.coordinate_digest.clone(),
        },
        ..manifest.clone()
    };
    manifest.check_compatible(&requested, directory)?;
    let coordinate = restore_coset_coordinate(manifest, space);
    if coordinate.is_none() && manifest.coordinate_digest.is_some() {
        return Err(Error::Checkpoint(CheckpointError::InvalidCheckpoint {
            path: directory.into(),
            defect: CheckpointDefect::OtherNumbering,
        }));
    }
    Ok(Request {
        depth: manifest.depth.map_or(Depth::All, Depth::To),
        engine: Some(manifest.engine),
        coset_coordinate: coordinate,
        ..request.clone()
    })
}

/// Returns the coset coordinate of `space` that `manifest` stores, if it stores a valid one.
///
/// Format version 1 stores only a digest, which is compared with each of the planner's candidates.
pub(crate) fn restore_coset_coordinate(manifest: &Manifest, space: &Space) -> Option<Projection> {
    let digest = manifest.coordinate_digest.as_ref()?;
    let has_digest =
        |coordinate: &Projection| digest_values(&list_values(space, coordinate)) == *digest;
    match &manifest.coordinate_values {
        Some(values) => build_coordinate(space, values).filter(has_digest),
        None => [list_symmetric_coordinates, list_partial_coordinates]
            .into_iter()
            .flat_map(|list_candidates| list_candidates(space))
            .find(has_digest),
    }
}

/// Returns the shard, last depth and run directory of `request`, if it is valid for a shard.
pub(crate) fn validate_shard_request(request: &Request) -> Result<(Shard, u32, &Path), ShardError> {
    let shard = request.shard.ok_or(ShardError::ShardRequired)?;
    if shard.index >= shard.shard_count {
        return Err(ShardError::IndexOutOfRange(shard));
    }
    let depth = request.depth.number().ok_or(ShardError::DepthRequired)?;
    let directory = request
        .run_dir
        .as_deref()
        .ok_or(ShardError::DirectoryRequired)?;
    if request.antipodes > 0 {
        return Err(ShardError::AntipodesUnsupported);
    }
    match request.engine {
        None | Some(Engine::Cosets) => Ok((shard, depth, directory)),
        Some(engine) => Err(ShardError::EngineUnsupported(engine)),
    }
}

/// Returns the coordinate of `space` that maps each colour to its entry in `values`, if there is
/// one.
fn build_coordinate(space: &Space, values: &[u8]) -> Option<Projection> {
    if values.len() != iter_colours(space).count() {
        return None;
    }
    let get_value = |colour: Colour| values[colour as usize];
    // Moves act on the coordinate only if twisting maps colours of equal value to equal values.
    let respects_twists = (0..space.shape().orbits().len()).all(|orbit| {
        let twists = space
            .colour_range(orbit)
            .map(|colour| (get_value(colour), get_value(space.next_colour(colour))));
        twists.unique().map(|(value, _)| value).all_unique()
    });
    Projection::new(space, |_, colour| get_value(colour).into()).filter(|_| respects_twists)
}

/// Returns the value of each colour of `space` under `coordinate`.
fn list_values(space: &Space, coordinate: &Projection) -> Vec<u8> {
    iter_colours(space)
        .map(|colour| coordinate.project_colour(colour))
        .collect()
}

/// Iterates over the colours of `space`, orbit by orbit.
fn iter_colours(space: &Space) -> impl Iterator<Item = Colour> {
    (0..space.shape().orbits().len()).flat_map(|orbit| space.colour_range(orbit))
}

/// Returns the digest of the coordinate with `values`, as the manifest stores it.
fn digest_values(values: &[u8]) -> String {
    format!("{:016x}", xxh3_64(values))
}

#[cfg(test)]
mod tests {
    use cubecensus_puzzle::Metric;

    use super::*;

    /// Returns a manifest that stores the coordinate with `values`.
    fn build_manifest_with(values: Vec<u8>) -> Manifest {
        Manifest {
            engine: Engine::Cosets,
            depth: None,
            counts_classes: false,
            stores_depths: false,
            coordinate_digest: Some(digest_values(&values)),
            coordinate_values: Some(values),
            shard: None,
            statistics: Default::default(),
        }
    }

    #[test]
    fn a_stored_coordinate_need_not_be_a_candidate_of_the_planner() {
        let space = Space::cube(Metric::Qtm);
        // It follows one piece of each orbit, with its orientation.
        let label_colour = |orbit, colour| {
            let is_followed =
                Projection::piece_label(&space, colour) == space.colour_range(orbit).start;
            if is_followed { colour } else { Colour::MAX }
        };
        let values = list_values(&space, &Projection::new(&space, label_colour).unwrap());
        let mut manifest = build_manifest_with(values.clone());
        let restored = restore_coset_coordinate(&manifest, &space).unwrap();
        assert_eq!(list_values(&space, &restored), values);

        manifest.coordinate_values = None;
        assert!(restore_coset_coordinate(&manifest, &space).is_none());
    }

    #[test]
    fn values_that_are_no_coordinate_are_rejected() {
        let space = Space::cube(Metric::Qtm);
        let mut one_sticker = vec![0; iter_colours(&space).count()];
        one_sticker[1] = 1;
        for values in [vec![0; 3], one_sticker] {
            assert!(restore_coset_coordinate(&build_manifest_with(values), &space).is_none());
        }
    }
}
