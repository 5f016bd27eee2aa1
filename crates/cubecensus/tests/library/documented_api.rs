//! Every example and library name in the documentation of version 0.1.0, through this crate's paths.
//!
//! Programs depend on these, so a change that needs an edit here breaks compatibility.

use std::sync::Mutex;

use cubecensus::analysis::distance::{Solver, Spaces};
use cubecensus::analysis::{Graph, Means, Word, replay, spell};
use cubecensus::published::{Table, Verdict};
use cubecensus::puzzle::{Centers, Cube, Orbit, Permutation, Position, Shape, Symmetry};
use cubecensus::{
    Depth, Ending, Metric, Observer, Plan, Puzzle, Request, Row, Space, SpaceOptions,
};

type TestResult = Result<(), Box<dyn std::error::Error>>;

#[test]
fn count_to_a_depth() -> Result<(), cubecensus::engine::Error> {
    let request = Request {
        depth: Depth::To(6),
        ..Request::default()
    };
    let space = Space::cube(Metric::Qtm);
    let census = cubecensus::count(&space, &request)?;
    assert_eq!(census.rows[6].positions, 878_880);
    let table = Table::matching(&space).unwrap();
    assert!((census.rows.iter()).all(|row| table.judge(&space, row) == Verdict::Agrees));
    Ok(())
}

#[test]
fn count_a_whole_subgroup() -> TestResult {
    let options = SpaceOptions {
        moves: Some("U2,D2,R2,L2,F2,B2".into()),
        ..Default::default()
    };
    let space = cubecensus::load("3x3x3")?.space(&options)?;
    let census = cubecensus::count(&space, &Request::default())?;
    assert_eq!(census.ending, Ending::Complete);
    let mut total = 0;
    for row in census.rows {
        total += row.positions;
    }
    assert_eq!(total, 663_552u128);
    assert!(cubecensus::bundled_puzzles().any(|name| name == "skewb"));
    Ok(())
}

#[test]
fn run_a_plan_with_an_observer() -> TestResult {
    #[derive(Default)]
    struct CancelAtDepthTwo(Mutex<Vec<u32>>);
    impl Observer for CancelAtDepthTwo {
        fn row(&self, row: &Row) {
            self.0.lock().unwrap().push(row.depth);
        }

        fn should_stop(&self) -> bool {
            self.0.lock().unwrap().contains(&2)
        }
    }
    let space = Space::cube(Metric::Ftm);
    let request = Request {
        depth: Depth::To(7),
        ..Request::default()
    };
    let census = Plan::new(&space, &request)?.run(&space, &CancelAtDepthTwo::default())?;
    assert!(matches!(census.ending, Ending::Stopped(_)));
    assert_eq!(census.rows[2].positions, 243);
    Ok(())
}

#[test]
fn use_the_group() -> Result<(), cubecensus::puzzle::Error> {
    let puzzle = Puzzle::cube(3)?;
    let right: Permutation = puzzle.position("R")?;
    let up = puzzle.position("U")?;
    let commutator = right.commutator(&up);
    assert_eq!(commutator, puzzle.position("R U R' U'")?);
    assert_eq!(commutator.order(), 6u8.into());
    assert_eq!(right.then(&right), right.inverse().power(2));
    assert_eq!(right.conjugate(&up).order(), 4u8.into());
    assert!(!commutator.is_odd());
    assert!(!right.cycles().is_empty());
    assert!(puzzle.sequence("R U").is_ok());

    let shape: &Shape = puzzle.shape();
    let orbits: &[Orbit] = shape.orbits();
    assert_eq!(orbits.len(), 3);
    let placements = shape.placements(&right).unwrap();
    assert_eq!(shape.permutation(&placements).as_ref(), Some(&right));

    let cube: &Cube = puzzle.geometry().unwrap();
    let facelets = cube.facelets(&right).unwrap();
    assert!(cube.from_facelets(&facelets).is_ok());
    assert_eq!(cube.broken_laws(&right, Centers::Plain), Some(Vec::new()));

    let space = puzzle.space(&SpaceOptions {
        moves: Some("U,R".into()),
        ..Default::default()
    })?;
    assert_eq!(space.size(), Some(&73_483_200u32.into()));
    let position: Position = space.position(&commutator).unwrap();
    assert_eq!(space.reaches(&position), Some(true));
    assert_eq!(space.position(&puzzle.position("F")?), None);
    let symmetries: &[Symmetry] = space.symmetries();
    assert_eq!(symmetries.len(), 4);
    Ok(())
}

#[test]
fn find_a_distance() -> Result<(), cubecensus::analysis::Error> {
    let space = Space::cube(Metric::Qtm);
    let position = replay(&space, &space.goals()[0], &[0, 0, 0, 4]);
    let spaces = Spaces::of(&space);
    let mut solver = Solver::new(&spaces, None, Means::of(1 << 30))?;
    let distance = solver.solve(&position, None)?.expect("it can be solved");
    assert!(distance.is_exact());
    let word: Word = distance.solution.unwrap().word;
    assert_eq!(spell(&space, &word), "R' U");
    assert_eq!(Graph::new(&space, 2, Means::of(1 << 30))?.radius(), 2);
    Ok(())
}
