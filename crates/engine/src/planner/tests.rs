//! Tests of the planner's choices and rejections.

use std::assert_matches;
use std::sync::Mutex;
use std::time::Duration;

use cubecensus_puzzle::{Metric, Puzzle, Space, SpaceOptions};

use super::cost_model::Machine;
use super::selection::Planner;
use crate::{
    Depth, Ending, Engine, Error, ExceededLimit, NullObserver, Observer, Plan, PlanError, Request,
    Row, StopReason,
};

#[test]
fn no_time_is_given_up_to_save_little_memory() {
    let options = SpaceOptions {
        metric: Metric::Ftm,
        moves: Some("B2 L R,F2,U F B".into()),
        pieces: Some("FL,DB,DBR:orient,BR:orient,DFL:orient,BL,UB:orient,UR,UF:orient".into()),
        ..SpaceOptions::default()
    };
    let space = Puzzle::cube(3).unwrap().space(&options).unwrap();
    let request = Request {
        engine: Some(Engine::Cosets),
        ..Request::default()
    };
    let machine = Machine {
        thread_count: 2,
        memory_bytes: 20e9,
        cost_factor: 1.0,
    };
    let planner = Planner::new(&space, &request, machine, 6);
    let selected = planner.select(6).unwrap().cost;
    for candidate in planner.list_candidates(6) {
        let is_larger = candidate.cost.preferred_bytes > 1.1 * selected.preferred_bytes;
        assert!(candidate.cost.seconds >= selected.seconds || is_larger);
    }
}

#[test]
fn plan_does_not_run_on_another_space() {
    let request = Request {
        depth: Depth::To(2),
        ..Request::default()
    };
    let plan = Plan::new(&Space::cube(Metric::Qtm), &request).unwrap();
    let result = plan.run(&Space::cube(Metric::Ftm), &NullObserver);
    assert_matches!(result, Err(Error::Plan(PlanError::SpaceMismatch)));
}

/// Records the rows that it receives.
#[derive(Default)]
struct RowRecorder(Mutex<Vec<Row>>);

impl Observer for RowRecorder {
    fn row(&self, row: &Row) {
        self.0.lock().unwrap().push(*row);
    }
}

/// Plans 7 quarter turns of the cube in 50 MB on one thread.
fn plan_small_count(space: &Space) -> Plan {
    let request = Request {
        depth: Depth::To(7),
        memory: Some(50_000_000),
        threads: Some(1),
        ..Request::default()
    };
    Plan::new(space, &request).unwrap()
}

#[test]
fn engine_that_runs_out_of_memory_is_replaced() {
    let space = Space::cube(Metric::Qtm);
    let plan = Plan {
        engine: Engine::Bfs,
        coset_coordinate: None,
        table_depth: None,
        ..plan_small_count(&space)
    };
    let recorder = RowRecorder::default();
    let census = plan.run(&space, &recorder).unwrap();
    assert_eq!(census.ending, Ending::DepthReached);
    assert_ne!(census.plan.engine, Engine::Bfs);
    assert_eq!(census.rows[7].positions, 8_221_632);
    assert_eq!(*recorder.0.lock().unwrap(), census.rows);
}

#[test]
fn requested_engine_is_not_replaced() {
    let space = Space::cube(Metric::Qtm);
    let mut plan = plan_small_count(&space);
    plan.engine = Engine::Bfs;
    plan.request.engine = Some(Engine::Bfs);
    let census = plan.run(&space, &NullObserver).unwrap();
    assert_eq!(census.ending, Ending::Stopped(StopReason::MemoryLimit));
}

#[test]
fn engine_that_passes_its_timeout_is_replaced_by_bfs() {
    let space = Space::cube(Metric::Qtm);
    let request = Request {
        depth: Depth::To(4),
        ..Request::default()
    };
    let mut plan = Plan::new(&space, &request).unwrap();
    assert_ne!(plan.engine, Engine::Bfs);
    assert!(plan.timeout.replace(Duration::ZERO).is_some());
    let census = plan.run(&space, &NullObserver).unwrap();
    assert_eq!(
        (census.plan.engine, census.rows[4].positions),
        (Engine::Bfs, 10_011)
    );
}

#[test]
fn rejection_has_the_exceeded_limit_and_the_maximum_feasible_depth() {
    let space = Space::cube(Metric::Qtm);
    let plan = |depth| {
        let request = Request {
            depth: Depth::To(depth),
            threads: Some(2),
            memory: Some(8 << 30),
            ..Request::default()
        };
        Plan::new(&space, &request)
    };
    let Err(Error::Plan(PlanError::Infeasible(infeasibility))) = plan(20) else {
        panic!("depth 20 is infeasible");
    };
    assert_matches!(
        infeasibility.limit,
        ExceededLimit::Time {
            thread_count: 2,
            ..
        }
    );
    let max_depth = infeasibility.max_feasible_depth.unwrap();
    assert!(plan(max_depth).is_ok() && plan(max_depth + 1).is_err());
}
