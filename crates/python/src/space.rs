//! The one native class. Its methods take the options of a run as JSON, and a progress callback.

use cubecensus::SampleOptions;
use pyo3::prelude::*;

use crate::analyses::{self, DistanceResult, InputPosition, SyllableResult};
use crate::counts::{self, CountResult, EstimateResult, InfoResult};
use crate::loaded_space::LoadedSpace;
use crate::positions::{self, PositionResult};
use crate::request::parse_request;
use crate::worker::run_interruptibly;

/// A puzzle with the options of its space.
#[pyclass(frozen, module = "cubecensus._native")]
pub struct Space(LoadedSpace);

#[pymethods]
impl Space {
    #[new]
    fn new(py: Python<'_>, name: &str, definition: Option<&str>, options: &str) -> PyResult<Self> {
        run_interruptibly(py, None, |_| LoadedSpace::new(name, definition, options)).map(Self)
    }

    #[getter]
    fn puzzle(&self) -> &str {
        self.0.puzzle.name()
    }

    #[getter]
    fn metric(&self) -> &str {
        self.0.options.metric.name()
    }

    fn count(
        &self,
        py: Python<'_>,
        options: &str,
        callback: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<CountResult> {
        let request = parse_request(options)?;
        run_interruptibly(py, callback, |observer| {
            counts::count_space(&self.0.space, &request, observer)
        })
    }

    fn describe(&self, py: Python<'_>, options: &str) -> PyResult<InfoResult> {
        let request = parse_request(options)?;
        run_interruptibly(py, None, |_| counts::describe_space(&self.0, &request))
    }

    fn estimate(
        &self,
        py: Python<'_>,
        options: &str,
        callback: Option<&Bound<'_, PyAny>>,
        sample_count: Option<usize>,
        seed: u64,
    ) -> PyResult<EstimateResult> {
        let request = parse_request(options)?;
        run_interruptibly(py, callback, |observer| {
            counts::estimate_row(&self.0.space, &request, sample_count, seed, observer)
        })
    }

    fn count_syllables(
        &self,
        py: Python<'_>,
        options: &str,
        callback: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<SyllableResult> {
        let request = parse_request(options)?;
        run_interruptibly(py, callback, |observer| {
            analyses::count_syllables(&self.0.space, &request, observer)
        })
    }

    fn find_distances(
        &self,
        py: Python<'_>,
        options: &str,
        callback: Option<&Bound<'_, PyAny>>,
        positions: Vec<InputPosition>,
    ) -> PyResult<Vec<DistanceResult>> {
        let request = parse_request(options)?;
        run_interruptibly(py, callback, |observer| {
            analyses::find_distances(&self.0, &positions, &request, observer)
        })
    }

    fn list_positions(
        &self,
        py: Python<'_>,
        options: &str,
        callback: Option<&Bound<'_, PyAny>>,
        limit: Option<usize>,
    ) -> PyResult<Vec<PositionResult>> {
        let request = parse_request(options)?;
        let max_count = limit.unwrap_or(usize::MAX);
        run_interruptibly(py, callback, |observer| {
            positions::list_positions(&self.0, &request, max_count, observer)
        })
    }

    fn sample_positions(
        &self,
        py: Python<'_>,
        options: &str,
        callback: Option<&Bound<'_, PyAny>>,
        sample_count: usize,
        seed: u64,
    ) -> PyResult<Vec<PositionResult>> {
        let request = parse_request(options)?;
        let sample = SampleOptions { sample_count, seed };
        run_interruptibly(py, callback, |observer| {
            positions::sample_positions(&self.0, &request, sample, observer)
        })
    }
}
