//! Compares the analyses with published figures and with naive searches.

mod bounds;
mod distance;
mod hoey;
mod identities;
mod sampling;
mod support;
mod syllables;
mod walk;
