//! Reader for twsearch's `.tws` format and for ksolve's `.def`, from which it descends.

mod bandaging;
mod dialect;
mod reader;
mod rows;
mod tokens;

pub(super) use reader::read_definition;
