//! Tests of the search against the reference engine, and of its node accessors.

use cubecensus_puzzle::{Frame, Metric, Puzzle, Space, SpaceOptions};
use itertools::Itertools;

use super::BreadthFirstSearch;
use crate::observer::NullObserver;
use crate::system::memory_budget::MemoryBudget;
use crate::{Depth, Engine, Plan, Request};

/// Builds a space of the cube of `size` from `metric` and `moves`, with the other `options`.
fn build_cube_space(size: usize, metric: Metric, moves: &str, options: SpaceOptions) -> Space {
    let options = SpaceOptions {
        metric,
        moves: Some(moves.into()),
        ..options
    };
    Puzzle::cube(size).unwrap().space(&options).unwrap()
}

/// Builds the space of the `.tws` file `text`.
fn parse_space(text: &str) -> Space {
    let puzzle = Puzzle::parse("test.tws", text).unwrap();
    puzzle.space(&SpaceOptions::default()).unwrap()
}

/// Asserts that `bfs` and `reference` count the same rows and classes of `space` up to `depth`.
fn assert_agreement(space: &Space, depth: u32) {
    let count = |engine, threads| {
        let request = Request {
            depth: Depth::To(depth),
            classes: true,
            antipodes: 5,
            engine: Some(engine),
            threads: Some(threads),
            ..Request::default()
        };
        let census = Plan::new(space, &request)
            .unwrap()
            .run(space, &NullObserver)
            .unwrap();
        (census.rows, census.ending, census.antipodes.len())
    };
    let expected = count(Engine::Reference, 1);
    assert_eq!(count(Engine::Bfs, 1), expected);
    assert_eq!(count(Engine::Bfs, 3), expected);
}

#[test]
fn agrees_with_reference_on_cube_spaces() {
    let default = SpaceOptions::default;
    let free_frame = SpaceOptions {
        frame: Some(Frame::Free),
        ..default()
    };
    let identical_pieces = SpaceOptions {
        pieces: Some("corners:orient,FR=FL=BR=BL".into()),
        goals: vec!["U".into(), "R F".into()],
        ..default()
    };
    assert_agreement(&build_cube_space(3, Metric::Qtm, "U,R,F", default()), 6);
    assert_agreement(
        &build_cube_space(3, Metric::Qtm, "U=2,R=3,F2=5", default()),
        13,
    );
    assert_agreement(&build_cube_space(3, Metric::Listed, "U,R", default()), 11);
    assert_agreement(
        &build_cube_space(3, Metric::Ftm, "U,R,F", identical_pieces),
        3,
    );
    assert_agreement(
        &build_cube_space(2, Metric::Qtm, "U,D,R,L,F,B", free_frame),
        3,
    );
}

#[test]
fn agrees_with_reference_on_two_byte_values() {
    let shift = (2..=300).chain([1]).join(" ");
    let swap = [2, 1].into_iter().chain(3..=300).join(" ");
    let wide =
        format!("Set P 300 1\nSolved\nEnd\nMove A\nP\n{shift}\nEnd\nMove B\nP\n{swap}\nEnd\n");
    assert_agreement(&parse_space(&wide), 7);
    let dials = "Set D 2 201\nSolved\nEnd\nMove A\nD\n1 2\n1 200\nEnd\nMove B\nD\n2 1\nEnd\n";
    assert_agreement(&parse_space(dials), 1000);
}

#[test]
fn agrees_with_reference_on_illegal_positions() {
    let text = "Set P 6 1\nSolved\nEnd\nIllegal P 1 4\n\
                Move A\nP\n2 3 4 5 6 1\nEnd\nMove B\nP\n2 1 3 4 5 6\nEnd\n";
    let space = parse_space(text);
    assert_eq!(space.constraints().len(), 1);
    assert_agreement(&space, 100);
}

#[test]
fn paths_lead_from_a_goal_to_their_node() {
    let options = SpaceOptions {
        goals: vec!["U".into(), "R F".into()],
        ..SpaceOptions::default()
    };
    let space = build_cube_space(3, Metric::Qtm, "U,R=2,F", options);
    let mut search = BreadthFirstSearch::new(&space, &MemoryBudget::new(1 << 30));
    for _ in 0..5 {
        search.expand_level(&NullObserver).unwrap();
    }
    for index in 0..search.node_count() {
        let (goal_index, word) = search.find_path(index);
        let mut position = space.goals()[goal_index].clone();
        let mut node = search.find(&position).unwrap();
        let mut cost = 0;
        for generator_index in word {
            let generator = &space.generators()[generator_index];
            position = position.apply_permutation(&generator.permutation);
            node = search.successor(node, generator_index).unwrap();
            cost += generator.cost;
        }
        assert_eq!((node, cost), (index, search.depth(index)));
        assert_eq!(position, search.position(index));
    }
}

#[test]
fn exhausted_budget_preserves_the_finished_levels() {
    let space = Space::cube(Metric::Qtm);
    let mut search = BreadthFirstSearch::new(&space, &MemoryBudget::new(200_000));
    let sizes: Vec<_> = std::iter::from_fn(|| search.expand_level(&NullObserver).ok()).collect();
    assert_eq!(sizes, [1, 12, 114, 1068]);
    assert!(
        search
            .expand_level(&NullObserver)
            .unwrap_err()
            .is_out_of_memory()
    );
    assert_eq!(search.find(&search.position(1194)), Some(1194));
}
