//! The preconditions of a random walk.

use cubecensus_puzzle::Space;

use crate::error::Error;

/// Fails unless a walk with this `laziness` is defined on `space`.
pub(super) fn check_walk_parameters(space: &Space, laziness: f64) -> Result<(), Error> {
    if !space.constraints().is_empty() {
        return Err(Error::WalkWithIllegalPositions);
    }
    if !(0.0..1.0).contains(&laziness) {
        return Err(Error::WalkLaziness(laziness));
    }
    Ok(())
}
