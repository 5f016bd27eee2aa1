//! The entry points for the positions at one depth: all of them, or a uniform sample.

use std::ops::ControlFlow;

use cubecensus_analysis::sampling::{SampleOptions, sample_positions};
use cubecensus_engine::{Census, Error, ListedPosition, Lister, NullObserver, Request};
use cubecensus_puzzle::Space;

use crate::checks::CensusChecker;

/// Passes each position of `space` at the depth of `request`, or else each antipode, to `visit`
/// until it breaks. With [`Request::classes`], it passes one position of each symmetry class.
///
/// Positions are not stored. Returns the checked rows, as [`count`](crate::count) does.
///
/// ```
/// use std::ops::ControlFlow;
/// use cubecensus::{Depth, Metric, Request, Space};
///
/// let space = Space::cube(Metric::Qtm);
/// let request = Request { depth: Depth::To(2), classes: true, ..Request::default() };
/// let mut class_sizes = Vec::new();
/// cubecensus::list(&space, &request, |position| {
///     class_sizes.push(position.class_size);
///     ControlFlow::Continue(())
/// })?;
/// assert_eq!((class_sizes.len(), class_sizes.iter().sum()), (5, 114));
/// # Ok::<(), cubecensus::engine::Error>(())
/// ```
///
/// # Errors
///
/// As for [`count`](crate::count).
pub fn list(
    space: &Space,
    request: &Request,
    visit: impl FnMut(ListedPosition) -> ControlFlow<()> + Send,
) -> Result<Census, Error> {
    let lister = Lister::new(space, request)?;
    let checker = CensusChecker::new(space, lister.plan().depth)?;
    let (census, checkpoint) = lister.run(&NullObserver, visit)?;
    checkpoint.discard();
    checker.check_census(&census)?;
    Ok(census)
}

/// Returns independent, exactly uniform draws from the positions of `space` at the depth of
/// `request`, or else from its antipodes, as `options` specify. An empty row gives none.
///
/// # Errors
///
/// A count or a search that the sample needs is infeasible.
pub fn sample(
    space: &Space,
    request: &Request,
    options: SampleOptions,
) -> Result<Vec<ListedPosition>, cubecensus_analysis::Error> {
    let mut positions = Vec::new();
    sample_positions(space, request, options, &NullObserver, |position| {
        positions.push(position);
        ControlFlow::Continue(())
    })?;
    Ok(positions)
}
