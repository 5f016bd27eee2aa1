//! The model, tested through its public interface.

mod cayley_graphs;
mod contract;
mod definitions;
mod facelet_strings;
mod files;
mod gap;
mod group;
mod kpuzzle;
mod notation;
mod patterns;
mod position_properties;
mod reachability;
mod spaces;
mod support;
mod tws;
