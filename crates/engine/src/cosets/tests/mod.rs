//! The coset engine, compared with the reference search under every tuning.

mod fixed_spaces;
mod large_cosets;
mod ranked_keys;
mod support;
