//! `ReachabilityChecker`, compared with an enumeration of the whole puzzle's states.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet, VecDeque};

use cubecensus_puzzle::{
    Frame, Metric, Permutation, Puzzle, ReachabilityChecker, Space, SpaceOptions, Unreachable,
};
use itertools::Itertools;

/// The oracle enumerates spaces of at most this many states.
const MAX_STATE_COUNT: usize = 4000;

/// The location of every sticker of the selected pieces, which identifies a visible state.
type VisibleState = Vec<usize>;

/// A breadth-first search on permutations of the whole puzzle, independent of `Space`.
struct Oracle {
    selected_stickers: Vec<usize>,
    /// A state of the whole puzzle and its distance, for each visible state that the moves reach.
    states: HashMap<VisibleState, (Permutation, u32)>,
}

impl Oracle {
    fn new(puzzle: &Puzzle, options: &SpaceOptions) -> Option<Self> {
        let parse_state = |text: &str| puzzle.position(text).unwrap();
        let pieces = options.pieces.as_deref().unwrap().split(',').collect_vec();
        let is_selected = |&slot: &usize| {
            let name = puzzle.slot_name(slot);
            let is_named = |piece: &&str| piece.chars().sorted().eq(name.chars().sorted());
            pieces.iter().any(is_named) || (name.len() == 1 && pieces.contains(&"centers"))
        };
        let shape = puzzle.shape();
        let selected_slots = (0..shape.slot_count()).filter(is_selected);
        let mut oracle = Self {
            selected_stickers: selected_slots
                .map(|slot| shape.stickers(slot).start)
                .collect(),
            states: HashMap::new(),
        };
        let moves = options.moves.as_deref().unwrap().split(',');
        let moves = moves.map(parse_state).collect_vec();
        let goals = options.goals.iter().map(|goal| (parse_state(goal), 0));
        let mut queue: VecDeque<_> = goals.collect();
        while let Some((state, distance)) = queue.pop_front() {
            let key = oracle.project_state(puzzle, &state);
            if let Entry::Vacant(entry) = oracle.states.entry(key) {
                queue.extend(moves.iter().map(|next| (state.then(next), distance + 1)));
                entry.insert((state, distance));
            }
            if oracle.states.len() > MAX_STATE_COUNT {
                return None;
            }
        }
        Some(oracle)
    }

    fn project_state(&self, puzzle: &Puzzle, state: &Permutation) -> VisibleState {
        let destinations = state.inverse();
        let locate_sticker = |&sticker: &usize| {
            let destination = destinations.source(sticker);
            let slot = puzzle.shape().locate_sticker(destination).0;
            let is_centre = puzzle.geometry().unwrap().slot_faces(slot).len() == 1;
            if is_centre { slot } else { destination }
        };
        self.selected_stickers.iter().map(locate_sticker).collect()
    }

    fn contains(&self, puzzle: &Puzzle, state: &Permutation) -> bool {
        self.states.contains_key(&self.project_state(puzzle, state))
    }
}

fn generate_sequence(rng: &mut fastrand::Rng, moves: &[&str], max_length: usize) -> String {
    let length = rng.usize(1..=max_length);
    (0..length).map(|_| rng.choice(moves).unwrap()).join(" ")
}

fn generate_options(rng: &mut fastrand::Rng, layer_count: usize) -> SpaceOptions {
    let mut moves = vec!["U", "R", "F", "D", "L", "B", "U2", "R2", "F2", "x", "y2"];
    let mut pieces = vec!["URF", "DBL", "DFR", "ULB"];
    if layer_count == 3 {
        moves.extend(["M", "E2", "Rw"]);
        pieces.extend(["UF", "DB", "FR", "centers", "centers"]);
    }
    rng.shuffle(&mut pieces);
    let goals = (0..rng.usize(1..=2)).map(|_| match rng.bool() {
        true => "U U'".to_owned(),
        false => generate_sequence(rng, &["U", "R", "D", "x", "y", "z"], 3),
    });
    let goals = goals.collect();
    let mut generators = (0..rng.usize(1..=3)).map(|_| rng.choice(&moves).unwrap());
    SpaceOptions {
        metric: Metric::Listed,
        moves: Some(generators.join(",")),
        pieces: Some(pieces[..rng.usize(1..=3)].iter().unique().join(",")),
        frame: rng.choice([Frame::Free, Frame::Fixed]),
        goals,
        ..SpaceOptions::default()
    }
}

#[test]
fn reachability_matches_enumeration_on_random_spaces() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut outcomes = HashSet::new();
    let mut space_count = 0;
    while space_count < 300 {
        let puzzle = Puzzle::cube(rng.usize(2..=3)).unwrap();
        let cube = puzzle.geometry().unwrap();
        let options = generate_options(&mut rng, cube.layer_count());
        let Ok(space) = puzzle.space(&options) else {
            continue;
        };
        let Some(oracle) = Oracle::new(&puzzle, &options) else {
            continue;
        };
        space_count += 1;
        let checker = ReachabilityChecker::new(&puzzle, &options, &space);
        let rotations = cube.rotations();
        let members = oracle.states.values().sorted().collect_vec();
        let is_free = options.frame == Some(Frame::Free);
        let has_centres = options.pieces.as_deref().unwrap().contains("centers");
        let locate_centres = |state: &Permutation| cube.find_centre_rotation(state);
        let member_centres: HashSet<_> = (members.iter().take(200))
            .map(|(state, _)| locate_centres(state))
            .collect();
        for _ in 0..20 {
            let suffix = generate_sequence(&mut rng, &["x", "y", "z", "x y", "D", "U U'"], 2);
            let member = &rng.choice(&members).unwrap().0;
            let state = member.then(&puzzle.position(&suffix).unwrap());
            let is_member = oracle.contains(&puzzle, &state);
            let is_rotated_member =
                (rotations.iter()).any(|rotation| oracle.contains(&puzzle, &state.then(rotation)));
            let result = checker.check_reachability(&state);
            let context = format!("{} {options:?} {suffix}", puzzle.name());

            if is_member || !is_rotated_member || is_free {
                assert_eq!(result.is_ok(), is_rotated_member, "{context}");
            } else if !has_centres || member_centres.contains(&locate_centres(&state)) {
                assert_eq!(result, Err(Unreachable::RotatedInFixedFrame), "{context}");
            } else if member_centres.len() == 1 {
                assert!(result.is_ok(), "{context}");
            }
            if let Ok(located) = &result {
                assert!(located.is_proved_reachable, "{context}");
                assert!(rotations.contains(&state.inverse().then(&located.state)));
                assert_eq!(
                    space.position(&located.state).as_ref(),
                    Some(&located.position)
                );
            }
            outcomes.insert((is_free, is_member, result.is_ok()));
        }
    }
    // In each frame: a member, a rotated member that is accepted, and a rejected state.
    assert_eq!(outcomes.len(), 6);
}

fn build_cube_space(layer_count: usize, moves: &str) -> (Puzzle, SpaceOptions, Space) {
    let puzzle = Puzzle::cube(layer_count).unwrap();
    let options = SpaceOptions {
        moves: Some(moves.into()),
        ..SpaceOptions::default()
    };
    let space = puzzle.space(&options).unwrap();
    (puzzle, options, space)
}

#[test]
fn every_rotation_of_solved_cube_is_goal() {
    for layer_count in [2, 3, 4, 5] {
        let (puzzle, options, space) = build_cube_space(layer_count, "U,R");
        let checker = ReachabilityChecker::new(&puzzle, &options, &space);
        for rotation in puzzle.geometry().unwrap().rotations() {
            let located = checker.check_reachability(&rotation).unwrap();
            assert_eq!(located.position, space.goals()[0]);
            assert_eq!(checker.format_solution(&located, &[]), "");
        }
    }
}

#[test]
fn solution_starts_with_rotation_only_if_generators_cannot_absorb_it() {
    for (layer_count, moves, scramble, expected) in [
        (2, "U,R,F", "D", "U'"),
        (2, "U,R,F", "U z", "R'"),
        (3, "U,D,R,L,F,B", "U x", "B'"),
        (3, "U,R", "U z", "R'"),
        (3, "U,R", "U x", "x' U'"),
    ] {
        let (puzzle, options, space) = build_cube_space(layer_count, moves);
        let checker = ReachabilityChecker::new(&puzzle, &options, &space);
        let state = puzzle.position(scramble).unwrap();
        let located = checker.check_reachability(&state).unwrap();
        let letter = space.generators().iter().position(|g| g.name == "U'");
        let solution = checker.format_solution(&located, &[letter.unwrap()]);
        assert_eq!(solution, expected);
        let end = state.then(&puzzle.position(&solution).unwrap());
        assert!(puzzle.geometry().unwrap().rotations().contains(&end));
    }
}

#[test]
fn projected_scramble_makes_located_position() {
    for (layer_count, moves) in [(2, "U,R,F"), (3, "U,D,R,L,F,B")] {
        let (puzzle, options, space) = build_cube_space(layer_count, moves);
        let checker = ReachabilityChecker::new(&puzzle, &options, &space);
        let moves = ["Rw", "U", "x", "D'", "Fw2", "L", "y", "B"];
        let moves = moves.map(|text| puzzle.position(text).unwrap());
        let state = moves.iter().cloned().reduce(|a, b| a.then(&b)).unwrap();
        let located = checker.check_reachability(&state).unwrap();
        let scramble = checker.project_scramble(&moves, &located).unwrap();
        let end = (scramble.iter()).fold(space.goals()[0].clone(), |position, permutation| {
            position.apply_permutation(permutation)
        });
        assert_eq!(end, located.position);
    }
}
