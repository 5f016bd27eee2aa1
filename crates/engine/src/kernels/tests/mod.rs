//! Every kernel on every back end, compared with a naive version.

mod hashing;
mod positions;
