//! The counts that `bench` times. Each fixes its engine, coset coordinate and table depth.

use cubecensus::published::{Table, Verdict};
use cubecensus::{Census, Depth, Ending, Engine, Plan, Request, Space};

use super::timing::Timing;
use crate::error::{CliError, CliResult};
use crate::progress::ProgressReporter;

/// The amount of work in each workload.
#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub(super) enum WorkloadSize {
    /// A second or two, to check that every engine and back end works
    Small,
    /// About half a minute
    #[default]
    Medium,
    /// Enough for a hundred cores or more; needs 8 GB of memory, and 20 MB more for each thread
    Large,
}

/// One count by one engine.
pub(super) struct Workload {
    /// Ends in a version number, which must be raised whenever another field changes.
    pub(super) name: &'static str,
    pub(super) engine: Engine,
    /// The published table that defines the space, and that the rows are compared with.
    table_name: &'static str,
    depth: u32,
    table_depth: Option<u32>,
    /// The coset coordinate, if the engine has one.
    cosets: Option<&'static str>,
    /// Whether only a few cosets of the last depth are timed.
    pub(super) is_deep: bool,
}

impl WorkloadSize {
    /// Lists the workloads of this size.
    pub(super) fn list_workloads(self) -> Vec<Workload> {
        let cube = |name, engine, depth, table_depth| Workload {
            cosets: (engine != Engine::Reference).then_some("corners"),
            is_deep: false,
            name,
            engine,
            table_name: "3x3x3-qtm",
            depth,
            table_depth,
        };
        let bitset = |name, table_name, depth| Workload {
            name,
            engine: Engine::Bitset,
            table_name,
            depth,
            table_depth: None,
            cosets: None,
            is_deep: false,
        };
        let deep = |name, depth, table_depth| Workload {
            cosets: Some("edges:place"),
            is_deep: true,
            ..cube(name, Engine::Cosets, depth, Some(table_depth))
        };
        match self {
            Self::Small => vec![
                cube("cosets-7q-v1", Engine::Cosets, 7, Some(5)),
                cube("levels-7q-v1", Engine::Levels, 7, None),
                bitset("bitset-corners-11f-v1", "corners-htm", 11),
                cube("reference-4q-v1", Engine::Reference, 4, None),
            ],
            Self::Medium => vec![
                cube("cosets-10q-v1", Engine::Cosets, 10, Some(8)),
                cube("levels-9q-v1", Engine::Levels, 9, None),
                bitset("bitset-phase1-12f-v1", "kociemba-phase1-htm", 12),
                cube("reference-5q-v1", Engine::Reference, 5, None),
            ],
            Self::Large => vec![
                cube("cosets-12q-v1", Engine::Cosets, 12, Some(9)),
                cube("levels-10q-v1", Engine::Levels, 10, None),
                bitset("bitset-phase2-18f-v1", "kociemba-phase2-htm", 18),
                deep("deep-17q-v1", 17, 10),
                cube("reference-6q-v1", Engine::Reference, 6, None),
            ],
        }
    }
}

impl Workload {
    fn find_published_table(&self) -> &'static Table {
        Table::find_by_name(self.table_name).expect("the table is built in")
    }

    /// Builds the space that this workload counts.
    pub(super) fn build_space(&self) -> Space {
        let space = self.find_published_table().build_space();
        space.expect("a built-in table has a space")
    }

    /// Returns the request for this workload, with the threads, memory and back end of `resources`.
    pub(super) fn build_request(&self, resources: Request) -> Request {
        Request {
            depth: Depth::To(self.depth),
            engine: Some(self.engine),
            table_depth: self.table_depth,
            cosets: self.cosets.map(String::from),
            no_checkpoint: true,
            ..resources
        }
    }

    /// Counts `space` with the threads, memory and back end of `resources`, and checks the rows.
    pub(super) fn time_count(&self, space: &Space, resources: Request) -> CliResult<Timing> {
        let request = self.build_request(resources);
        let census = Plan::new(space, &request)?.run(space, &ProgressReporter::start())?;
        self.check_rows(space, &census)?;
        let position_count = census.rows.iter().map(|row| row.positions as f64).sum();
        let symmetry_count = match self.engine {
            Engine::Reference => 1,
            Engine::Cosets if space.has_inversion() => 2 * space.symmetries().len(),
            _ => space.symmetries().len(),
        };
        Ok(Timing {
            seconds: census.elapsed.as_secs_f64(),
            position_count,
            key_count: position_count / symmetry_count as f64,
        })
    }

    /// Fails unless `census`, a count of `space`, agrees with the published table at every depth.
    fn check_rows(&self, space: &Space, census: &Census) -> CliResult {
        if let Ending::Stopped(reason) = &census.ending {
            return Err(cubecensus_engine::Error::from(reason.clone()).into());
        }
        for depth in 0..=self.depth {
            let row = census.rows.get(depth as usize);
            match row.map(|row| self.find_published_table().judge(space, row)) {
                Some(Verdict::Agrees) => {}
                Some(Verdict::Differs(mismatch)) => {
                    return Err(CliError::Check(mismatch.to_string()));
                }
                _ => {
                    return Err(CliError::Check(format!(
                        "depth {depth} is not both counted and published"
                    )));
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;
    use crate::commands::bench::deep_cosets::DeepCosets;

    #[test]
    fn every_depth_of_every_workload_is_published() {
        let sizes = WorkloadSize::value_variants().iter();
        for workload in sizes.flat_map(|size| size.list_workloads()) {
            let table = workload.find_published_table();
            let is_published = |depth| table.row(depth).is_some();
            assert!((0..=workload.depth).all(is_published), "{}", workload.name);
        }
    }

    #[test]
    fn a_deep_workload_has_one_coset_for_each_thread() {
        let workloads = WorkloadSize::Large.list_workloads();
        let workload = Workload {
            depth: 4,
            table_depth: Some(2),
            ..workloads
                .into_iter()
                .find(|workload| workload.is_deep)
                .unwrap()
        };
        let space = workload.build_space();
        let request = workload.build_request(Request::default());
        let cosets = DeepCosets::new(&space, &request, 8).unwrap();
        let [one, eight] = [1, 8].map(|thread_count| cosets.time_count(thread_count).unwrap());
        assert!(eight.key_count > one.key_count);
        assert_eq!(eight.position_count, 96.0 * eight.key_count);
    }

    #[test]
    fn a_count_that_differs_from_the_published_table_has_no_timing() {
        let workload = WorkloadSize::Small.list_workloads().swap_remove(0);
        let workload = Workload {
            depth: 2,
            ..workload
        };
        let other_space = Space::cube(cubecensus::Metric::Ftm);
        std::assert_matches!(
            workload.time_count(&other_space, Request::default()),
            Err(CliError::Check(message)) if message.contains("18") && message.contains("12")
        );
    }
}
