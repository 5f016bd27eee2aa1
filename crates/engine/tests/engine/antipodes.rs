//! The antipodes of every engine, compared with a brute-force search on random spaces.

use std::collections::HashSet;

use cubecensus_engine::{Depth, Engine, NullObserver, Plan, Request};
use cubecensus_puzzle::{Frame, Metric, Position, Puzzle, Space, SpaceOptions};
use fastrand::Rng;
use itertools::Itertools;

const RANDOM_SPACE_COUNT: usize = 48;
/// The brute-force search stops after the level at which it has visited this many positions.
const MAX_VISITED_POSITIONS: usize = 1500;
const MAX_DEPTH: u32 = 40;
/// The bitset engine indexes the whole space, so it is tested only up to this size.
const MAX_BITSET_POSITIONS: f64 = 2e7;

const SYMMETRIC_MOVE_SETS: [&str; 3] = ["U,D,R,L,F,B", "U,D,R2,L2,F2,B2", "U,D,R=2,L=2,F=2,B=2"];
const MOVE_SETS: [&str; 8] = [
    "U,D,R,L,F,B",
    "U,R",
    "M,U",
    "U,R=2,F=3",
    "U2,D2,R2,L2,F2,B2",
    "U D',R L',F B'",
    "R U,F'",
    "U=2,D=2,R2=4",
];
const PIECE_SETS: [&str; 8] = [
    "corners",
    "corners,edges",
    "edges:orient",
    "DF,DR",
    "DF=DR=DB=DL",
    "UFR,DBL,centers",
    "UFR=UBL,UF",
    "UF:place,UR:place,DFR",
];
const GOALS: [&str; 10] = [
    "solved",
    "U",
    "U2",
    "U'",
    "R",
    "R x",
    "F B'",
    "D2 L",
    "y",
    "rotations",
];

/// Returns a random part of the 3x3x3 with up to four goals, or `None` if the options conflict.
fn sample_space(rng: &mut Rng) -> Option<(SpaceOptions, Space)> {
    let goal_count = rng.usize(0..=4);
    let frame = rng.choice([Frame::Fixed, Frame::Free])?;
    // Rotations identify positions only if they permute the generators.
    let move_sets = if frame == Frame::Free {
        &SYMMETRIC_MOVE_SETS[..]
    } else {
        &MOVE_SETS
    };
    let options = SpaceOptions {
        metric: rng.choice([Metric::Qtm, Metric::Ftm, Metric::Listed])?,
        moves: rng.choice(move_sets).map(|&moves| moves.into()),
        pieces: rng.choice(PIECE_SETS).map(String::from),
        frame: Some(frame),
        goals: rng.choose_multiple(GOALS.into_iter().map(String::from), goal_count),
        ..SpaceOptions::default()
    };
    let space = Puzzle::cube(3).unwrap().space(&options).ok()?;
    Some((options, space))
}

/// Returns the first levels of `space`, each position in its canonical rotation. The last is not empty.
fn search_levels(space: &Space, max_visited_count: usize) -> Vec<HashSet<Position>> {
    let mut visited: HashSet<_> = space.goals().iter().cloned().collect();
    let mut levels = vec![space.goals().to_vec()];
    for depth in 1..=MAX_DEPTH {
        if visited.len() > max_visited_count {
            break;
        }
        let mut level = Vec::new();
        for generator in space
            .generators()
            .iter()
            .filter(|generator| generator.cost <= depth)
        {
            for parent in &levels[(depth - generator.cost) as usize] {
                let child = parent.apply_permutation(&generator.permutation);
                if space.is_legal(&child) && visited.insert(child.clone()) {
                    level.push(child);
                }
            }
        }
        levels.push(level);
    }
    while levels.pop_if(|level| level.is_empty()).is_some() {}
    let canonicalise_level = |level: Vec<Position>| {
        level
            .iter()
            .map(|position| space.canonicalise_rotation(position))
            .collect()
    };
    levels.into_iter().map(canonicalise_level).collect()
}

/// Checks that `request` on `space` lists distinct positions of `expected`, the level at `depth`, and
/// as many as it asks for. `context` is printed on failure.
fn check_antipodes(
    space: &Space,
    request: &Request,
    depth: u32,
    expected: &HashSet<Position>,
    context: &str,
) {
    let context = format!(
        "{context}, {:?}, table depth {:?}",
        request.engine, request.table_depth
    );
    let census = Plan::new(space, request)
        .and_then(|plan| plan.run(space, &NullObserver))
        .unwrap_or_else(|error| panic!("{context}: {error}"));
    assert_eq!(census.antipodes.depth(), depth, "{context}");
    assert_eq!(
        census.antipodes.len(),
        expected.len().min(request.antipodes),
        "{context}"
    );
    let mut listed = HashSet::new();
    for antipode in census.antipodes.iter() {
        let goal = &space.goals()[antipode.goal_index];
        let earlier_goals = &space.goals()[..antipode.goal_index];
        let is_earlier_copy = |rotation| earlier_goals.contains(&goal.apply_permutation(rotation));
        assert!(
            !space.rotation_group().iter().any(is_earlier_copy),
            "{context}: {antipode:?}"
        );
        assert_eq!(
            space.word_cost(&antipode.word),
            depth,
            "{context}: {antipode:?}"
        );
        assert!(
            space
                .trace_word(goal, &antipode.word)
                .all(|position| space.is_legal(&position))
        );
        let end = space.canonicalise_rotation(&space.apply_word(goal, &antipode.word));
        assert!(
            expected.contains(&end),
            "{context}: {antipode:?} has another depth"
        );
        assert!(listed.insert(end), "{context}: {antipode:?} is a duplicate");
    }
}

/// Returns a request for `antipode_count` antipodes at `depth` from `engine`.
fn create_request(engine: Engine, depth: u32, antipode_count: usize) -> Request {
    Request {
        depth: Depth::To(depth),
        engine: Some(engine),
        antipodes: antipode_count,
        threads: Some(2),
        ..Request::default()
    }
}

#[test]
fn every_engine_lists_the_last_level_of_random_spaces() {
    let mut rng = Rng::with_seed(13);
    let spaces = std::iter::repeat_with(|| sample_space(&mut rng)).flatten();
    let spaces = spaces.take(RANDOM_SPACE_COUNT).collect_vec();
    let mut multiple_goal_counts = [0; 2];
    for (options, space) in spaces {
        let rotation_count = space.rotation_group().len();
        multiple_goal_counts[usize::from(rotation_count > 1)] +=
            usize::from(space.goals().len() > rotation_count);
        let levels = search_levels(&space, MAX_VISITED_POSITIONS);
        let depth = levels.len() as u32 - 1;
        let expected = &levels[depth as usize];
        for engine in [
            Engine::Reference,
            Engine::Bfs,
            Engine::Levels,
            Engine::Cosets,
            Engine::Bitset,
        ] {
            if engine == Engine::Bitset && space.size_with_rotations() > MAX_BITSET_POSITIONS {
                continue;
            }
            let antipode_count = if rng.u8(..4) == 0 {
                rng.usize(1..50)
            } else {
                expected.len() + 1
            };
            let request = Request {
                table_depth: (engine == Engine::Cosets)
                    .then(|| depth.saturating_sub(rng.u32(1..3))),
                ..create_request(engine, depth, antipode_count)
            };
            check_antipodes(&space, &request, depth, expected, &format!("{options:?}"));
        }
    }
    assert!(
        multiple_goal_counts.iter().all(|&count| count >= 5),
        "{multiple_goal_counts:?}"
    );
}

#[test]
fn large_buckets_are_listed_completely() {
    let options = SpaceOptions {
        moves: Some("M,E,S,U2".into()),
        ..SpaceOptions::default()
    };
    let space = Puzzle::cube(3).unwrap().space(&options).unwrap();
    let levels = search_levels(&space, 10_000);
    let depth = levels.len() as u32 - 1;
    for (engine, table_depth) in [(Engine::Levels, None), (Engine::Cosets, Some(depth - 1))] {
        let request = Request {
            table_depth,
            ..create_request(engine, depth, usize::MAX)
        };
        check_antipodes(
            &space,
            &request,
            depth,
            &levels[depth as usize],
            "slice moves",
        );
    }
}

#[test]
fn words_avoid_illegal_positions() {
    let definition = "Set S 5 1\nSolved\nS\n1 2 3 4 5\nEnd\n\
        Move A\nS\n2 3 4 5 1\nEnd\nMove B\nS\n2 1 3 4 5\nEnd\nIllegal S 1 3\n";
    let options = SpaceOptions {
        goals: vec!["solved".into(), "B".into()],
        ..SpaceOptions::default()
    };
    let space = Puzzle::parse("illegal.tws", definition)
        .unwrap()
        .space(&options)
        .unwrap();
    assert!(!space.constraints().is_empty());
    for (level, depth) in search_levels(&space, usize::MAX).iter().zip(0..) {
        for engine in [Engine::Reference, Engine::Bfs, Engine::Levels] {
            check_antipodes(
                &space,
                &create_request(engine, depth, 1000),
                depth,
                level,
                "illegal",
            );
        }
    }
}
