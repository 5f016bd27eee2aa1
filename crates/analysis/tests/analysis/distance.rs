//! The solver, compared with a naive search and with closed forms.

use std::collections::HashMap;

use cubecensus_analysis::Means;
use cubecensus_analysis::distance::{Distance, LowerBoundSource, SolutionMethod, Solver, Spaces};
use cubecensus_puzzle::{Metric, Permutation, Position, Puzzle, Space, SpaceOptions};
use itertools::Itertools;

use crate::support::{
    apply_to_goal, build_irregular_spaces, build_space, create_means, generate_random_word,
    parse_word,
};

/// Solves `positions` of `space` with one solver for `depth` and `means`, and verifies the
/// solutions.
fn solve_with_means(
    space: &Space,
    depth: Option<u32>,
    positions: &[Position],
    means: Means,
) -> Vec<Distance> {
    let spaces = Spaces::of(space);
    let mut solver = Solver::new(&spaces, depth, means).unwrap();
    let solve_position = |position: &Position| {
        let distance = solver.solve(position, None).unwrap().unwrap();
        let solution = distance.solution.as_ref().unwrap();
        assert!(
            space
                .goals()
                .contains(&space.apply_word(position, &solution.word))
        );
        assert_eq!(solution.cost, space.word_cost(&solution.word));
        assert!(distance.lower_bound <= solution.cost);
        distance
    };
    positions.iter().map(solve_position).collect()
}

fn solve_positions(space: &Space, depth: Option<u32>, positions: &[Position]) -> Vec<Distance> {
    solve_with_means(space, depth, positions, create_means())
}

/// Returns the exact distance of the position that `word` makes in `space`.
fn find_exact_distance(space: &Space, word: &[usize]) -> u32 {
    let distance = &solve_positions(space, None, &[apply_to_goal(space, word)])[0];
    assert!(distance.is_exact(), "{distance:?}");
    distance.lower_bound
}

fn generate_scrambles(space: &Space, length: usize, scramble_count: u64) -> Vec<Position> {
    (0..scramble_count)
        .map(|seed| apply_to_goal(space, &generate_random_word(space, length, seed)))
        .collect()
}

/// Returns the distance to the goals of every position of `space` up to `max_depth`.
fn compute_naive_distances(space: &Space, max_depth: u32) -> HashMap<Position, u32> {
    let mut distances: HashMap<_, _> = space.goals().iter().map(|goal| (goal.clone(), 0)).collect();
    for depth in 0..max_depth {
        let level = (distances.iter())
            .filter(|&(_, &distance)| distance == depth)
            .map(|(position, _)| position.clone())
            .collect_vec();
        for (position, generator) in level.iter().cartesian_product(space.generators()) {
            let predecessor = position.apply_permutation(&generator.permutation.inverse());
            if depth + generator.cost <= max_depth && space.is_legal(&predecessor) {
                let distance = distances.entry(predecessor).or_insert(u32::MAX);
                *distance = (depth + generator.cost).min(*distance);
            }
        }
    }
    distances
}

/// Builds the space of the listed `moves` on `piece_count` pieces. Each of `definitions` is a
/// move's name and the source of each piece, counted from 0.
fn build_permutation_space(
    piece_count: usize,
    definitions: &[(&str, &dyn Fn(usize) -> usize)],
    moves: &str,
) -> Space {
    let mut text = format!("Set P {piece_count} 1\nSolved\nEnd\n");
    for (name, find_source) in definitions {
        let mut sources = (0..piece_count).map(|piece| find_source(piece) + 1);
        text += &format!("Move {name}\nP\n{}\nEnd\n", sources.join(" "));
    }
    let options = SpaceOptions {
        metric: Metric::Listed,
        moves: Some(moves.into()),
        ..SpaceOptions::default()
    };
    Puzzle::parse("test.tws", &text)
        .unwrap()
        .space(&options)
        .unwrap()
}

#[test]
fn distances_match_naive_search_in_irregular_spaces() {
    for (name, space, depth) in build_irregular_spaces() {
        let all_distances = compute_naive_distances(&space, depth)
            .into_iter()
            .sorted()
            .collect_vec();
        let sample = all_distances
            .iter()
            .step_by(all_distances.len().div_ceil(60))
            .cloned()
            .collect_vec();
        // A single position is solved with small tables, and a batch makes them grow.
        for batch in sample.chunks(1).take(3).chain([&sample[..]]) {
            let (positions, expected): (Vec<_>, Vec<_>) = batch.iter().cloned().unzip();
            let distances = solve_positions(&space, Some(depth), &positions);
            assert!(distances.iter().all(Distance::is_exact), "{name}");
            let lower_bounds = distances.iter().map(|distance| distance.lower_bound);
            assert_eq!(lower_bounds.collect_vec(), expected, "{name}");
        }
    }
}

#[test]
fn cube_is_exact_to_twelve_face_turns_and_fourteen_quarter_turns() {
    for (metric, moves) in [
        (Metric::Ftm, "R U2 F' L D B2 R' D2 F U' L2 B"),
        (Metric::Qtm, "R U R' U' R' F R R U' R' D B L F'"),
    ] {
        let space = Space::cube(metric);
        let word = parse_word(&space, moves);
        assert_eq!(find_exact_distance(&space, &word) as usize, word.len());
    }
}

#[test]
fn wide_cycle_without_inverse_has_closed_form_distance() {
    // The size of the larger space is too costly to compute, so the solver does not know it.
    for piece_count in [257, 11_000] {
        let shift = |piece| (piece + 1) % piece_count;
        let space = build_permutation_space(piece_count, &[("A", &shift)], "A=255");
        let expected = 255 * (piece_count as u32 - 7);
        assert_eq!(find_exact_distance(&space, &[0; 7]), expected);
    }
}

#[test]
fn dihedral_group_has_closed_form_distance() {
    const PIECE_COUNT: usize = 1001;
    let reflect = |piece| (PIECE_COUNT - piece) % PIECE_COUNT;
    let reflect_and_shift = |piece| (PIECE_COUNT + 1 - piece) % PIECE_COUNT;
    let space = build_permutation_space(
        PIECE_COUNT,
        &[("A", &reflect), ("B", &reflect_and_shift)],
        "A=3,B=200",
    );
    // (A B)^1001 is the identity, so (A B)^600 is also (B A)^401.
    assert_eq!(find_exact_distance(&space, &[0, 1].repeat(600)), 401 * 203);
}

#[test]
fn costly_generator_does_not_widen_the_search() {
    let space = build_space(3, Metric::Qtm, "U,R,F,D,L,B=255", "");
    assert_eq!(find_exact_distance(&space, &parse_word(&space, "R U")), 2);
    let word = parse_word(&space, "R U F D L U R F' D' L U'");
    assert_eq!(find_exact_distance(&space, &word), 11);
}

#[test]
fn two_phase_solves_any_cube_in_thirty_face_turns() {
    let space = Space::cube(Metric::Ftm);
    let superflip = parse_word(&space, "U R2 F B R B2 R U2 L B2 R U' D' R2 F R' L B2 U2 F2");
    let mut positions = generate_scrambles(&space, 100, 10);
    positions.push(apply_to_goal(&space, &superflip));
    for distance in solve_positions(&space, Some(5), &positions) {
        let solution = distance.solution.unwrap();
        assert_eq!(solution.method, SolutionMethod::TwoPhase);
        assert!(distance.lower_bound > 5);
        assert!(solution.cost <= 30);
    }
}

#[test]
fn element_outside_face_turn_group_falls_back_to_stabiliser_chain() {
    // Without centres, a slice turn is odd on the edges and even on the corners.
    let space = build_space(3, Metric::Qtm, "U,D,R,L,F,B,M", "corners,edges");
    let word = parse_word(&space, "R U F D L B U U R' F' D D B' L' U R F M");
    let distances = solve_positions(&space, Some(2), &[apply_to_goal(&space, &word)]);
    assert_eq!(
        distances[0].solution.as_ref().unwrap().method,
        SolutionMethod::StabiliserChain
    );
}

#[test]
fn small_space_is_exact_with_any_memory() {
    let space = build_space(2, Metric::Qtm, "", "");
    // With this many positions, the search switches to a bitset.
    let positions = generate_scrambles(&space, 101, 400);
    let [ample, tight] = [1 << 32, 8 << 20].map(|memory| {
        let distances = solve_with_means(&space, None, &positions, Means::of(memory));
        assert!(distances.iter().all(Distance::is_exact));
        distances
            .iter()
            .map(|distance| distance.lower_bound)
            .collect_vec()
    });
    assert_eq!(ample, tight);
    assert_eq!(ample.iter().max(), Some(&13));
}

#[test]
fn large_cubes_get_a_solution_and_a_bound_from_one_orbit() {
    for space in [
        build_space(4, Metric::Ftm, "", ""),
        build_space(5, Metric::Listed, "U,R,F,Uw,Rw", ""),
    ] {
        for distance in solve_positions(&space, Some(1), &generate_scrambles(&space, 200, 2)) {
            assert_eq!(
                distance.solution.unwrap().method,
                SolutionMethod::StabiliserChain
            );
            assert!(matches!(
                distance.lower_bound_source,
                LowerBoundSource::Orbit(_)
            ));
            assert!(distance.lower_bound > 5);
        }
    }
}

#[test]
fn inverse_scramble_is_an_upper_bound() {
    let space = build_space(4, Metric::Qtm, "", "");
    let word = generate_random_word(&space, 30, 1);
    let scramble = word
        .iter()
        .map(|&letter| space.generators()[letter].permutation.clone())
        .collect_vec();
    let spaces = Spaces::of(&space);
    let mut solver = Solver::new(&spaces, Some(2), create_means()).unwrap();
    let distance = solver.solve(&apply_to_goal(&space, &word), Some(&scramble));
    let solution = distance.unwrap().unwrap().solution.unwrap();
    assert_eq!(solution.method, SolutionMethod::InverseScramble);
    assert!(solution.cost <= 30);
}

#[test]
fn twisted_corner_has_no_distance() {
    let space = Space::cube(Metric::Qtm);
    let mut slots = (0..20).map(|slot| space.shape().stickers(slot));
    let corner = slots.find(|stickers| stickers.len() == 3).unwrap();
    let mut sources = (0..48).collect_vec();
    sources[corner].rotate_left(1);
    let twisted = space.goals()[0].apply_permutation(&Permutation::from_sources(sources).unwrap());
    let spaces = Spaces::of(&space);
    let mut solver = Solver::new(&spaces, None, create_means()).unwrap();
    assert_eq!(solver.solve(&twisted, None).unwrap(), None);
}
