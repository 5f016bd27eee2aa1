//! Non-trivial identities: words that equal the identity without cancelling along one axis.

mod axis_form;
mod classes;
mod halfway;
mod kociemba;
mod list;
mod search;

pub use self::classes::Equivalence;
pub use self::halfway::HalfwayClass;
pub use self::kociemba::KociembaList;
pub use self::list::Identities;
