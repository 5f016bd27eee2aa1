//! The crate's error types. Their messages name no command-line option.

mod definition;
mod facelets;
mod space;
mod syntax;
mod top_level;

pub use definition::{DefinitionError, MoveError};
pub use facelets::FaceletError;
pub use space::SpaceError;
pub use syntax::{SyntaxError, SyntaxErrorKind};
pub use top_level::Error;
