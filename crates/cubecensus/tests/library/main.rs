//! The library, used as a dependent crate uses it.

mod catalogue;
mod checks;
mod documented_api;
