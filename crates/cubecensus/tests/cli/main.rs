//! End-to-end tests of the `cubecensus` command.

mod antipodes;
mod bench;
mod cayley_graphs;
mod checkpoints;
mod cosets;
mod count;
mod definitions;
mod distance;
mod docs;
mod estimate;
mod failed_checks;
mod help;
mod identities_and_bounds;
mod info;
mod limits;
mod list;
#[cfg(unix)]
mod output_failures;
mod planning;
mod plots;
mod position;
mod process;
mod records;
mod sets;
mod shards;
mod slurm;
mod stored_formats;
mod support;
mod syllables;
mod user_cases;
mod verify;
mod walk;
