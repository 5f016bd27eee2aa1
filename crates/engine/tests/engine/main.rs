//! Integration tests of the engines, through plans as in a user's program.

mod agreement;
mod antipodes;
mod bitset;
mod estimate;
mod random_spaces;
mod sets;
mod support;
