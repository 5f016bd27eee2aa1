//! The native module of the Python package: it converts arguments, calls the library without the GIL,
//! and returns plain values. The public interface is in `python/cubecensus`.
#![cfg(feature = "extension")]

mod analyses;
mod counts;
mod errors;
mod loaded_space;
mod positions;
mod request;
mod space;
mod worker;

#[pyo3::pymodule]
mod _native {
    use cubecensus::SpaceOptions;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::space::Space;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Returns the default of every space option, as a JSON object.
    #[pyfunction]
    fn format_space_defaults() -> String {
        serde_json::to_string(&SpaceOptions::default()).expect("the options are plain data")
    }
}
