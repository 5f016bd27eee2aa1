//! Subsets, goal sets, statistics and lists, against their definitions on a map of every position.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::ControlFlow;

use cubecensus_engine::{
    Census, Depth, Ending, Engine, Lister, NullObserver, Plan, Request, Row, Statistics,
};
use cubecensus_puzzle::{Frame, Metric, Permutation, Position, Puzzle, Space, SpaceOptions};
use itertools::Itertools;

/// Three pieces with 4,913 twists: more than the `patterns` engine examines together.
const DIALS: &str = "Name dials\nSet A 3 17\nSolved\nA\n1 2 3\n0 0 0\nEnd\n\
                     Move X\nA\n2 3 1\n1 0 0\nEnd\nMove Y\nA\n2 1 3\n0 0 0\nEnd\n";

/// Parses `text`, which has options as `name=value` between semicolons.
fn parse_options(text: &str) -> SpaceOptions {
    let mut options = SpaceOptions::default();
    for option in text.split(';').map(str::trim) {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let value = value.to_owned();
        match name {
            "metric" => options.metric = value.parse().unwrap(),
            "moves" => options.moves = Some(value),
            "pieces" => options.pieces = Some(value),
            "solved" => options.solved = Some(value),
            "within" => options.within = Some(value),
            "subset-from" => options.subset_from = Some(value),
            "goal" => options.goals.push(value),
            "goal-pieces" => options.goal_pieces.push(value),
            "goal-moves" => options.goal_moves = Some(value),
            "neutral" => options.neutral = true,
            _ => panic!("unknown option {name}"),
        }
    }
    options
}

/// Returns the distance of each position that `moves`, with their costs, reach from `starts`.
fn search(starts: Vec<Position>, moves: &[(Permutation, u32)]) -> HashMap<Position, u32> {
    let mut distances = HashMap::new();
    let mut queue = BTreeMap::from([(0, starts)]);
    while let Some((depth, positions)) = queue.pop_first() {
        for position in positions {
            if distances.contains_key(&position) {
                continue;
            }
            for (permutation, cost) in moves {
                let successor = position.apply_permutation(permutation);
                if !distances.contains_key(&successor) {
                    queue.entry(depth + cost).or_default().push(successor);
                }
            }
            distances.insert(position, depth);
        }
    }
    distances
}

/// The distances of a space, and the positions of its subset, from the definitions of its options.
struct Oracle {
    space: Space,
    distances: HashMap<Position, u32>,
    /// The positions of the subset, by depth.
    rows: Vec<Vec<Position>>,
}

impl Oracle {
    fn new(puzzle: &Puzzle, options: &SpaceOptions) -> Self {
        let space = puzzle.space(options).unwrap();
        let identity = Permutation::identity(puzzle.shape().sticker_count());
        let moves = (space.generators().iter())
            .map(|generator| (generator.permutation.clone(), generator.cost))
            .collect_vec();
        // One state of the whole puzzle for each position shows which pieces are solved there.
        let mut states = HashMap::new();
        if options.solved.is_some() || !options.goal_pieces.is_empty() {
            let generators = space.generators().iter();
            let turns = generators
                .map(|g| puzzle.position(&g.name).unwrap())
                .collect_vec();
            let mut stack = vec![identity.clone()];
            while let Some(state) = stack.pop() {
                let entry = states.entry(space.position(&state).unwrap());
                entry.or_insert_with(|| {
                    stack.extend(turns.iter().map(|turn| state.then(turn)));
                    state
                });
            }
        }
        let list_solved = |list: &String, rotation: &Permutation| {
            let options = SpaceOptions {
                pieces: Some(list.clone()),
                frame: Some(Frame::Fixed),
                ..SpaceOptions::default()
            };
            let pieces = puzzle.space(&options).unwrap();
            let is_solved = |state: &Permutation| {
                pieces
                    .position(&state.conjugate(&rotation.inverse()))
                    .as_ref()
                    == Some(&pieces.goals()[0])
            };
            let solved = states.iter().filter(|(_, state)| is_solved(state));
            solved.map(|(position, _)| position.clone()).collect_vec()
        };
        let close_under = |starts, list: Option<&str>, rotation: &Permutation| {
            let project = |name| {
                let turn = puzzle.position(name).unwrap().conjugate(rotation);
                (space.project_permutation(&turn).unwrap(), 1)
            };
            let names = list.into_iter().flat_map(|list| list.split(','));
            search(starts, &names.map(project).collect_vec()).into_keys()
        };
        let rotations = match options.neutral {
            true => puzzle.geometry().unwrap().rotations(),
            false => vec![identity.clone()],
        };
        let solved = space.position(&identity).unwrap();
        let list_goals = |rotation: &Permutation| {
            let starts = match &options.goal_pieces[..] {
                [] if options.goal_moves.is_none() => space.goals().to_vec(),
                [] => vec![solved.clone()],
                lists => lists
                    .iter()
                    .flat_map(|list| list_solved(list, rotation))
                    .collect(),
            };
            close_under(starts, options.goal_moves.as_deref(), rotation)
        };
        let distances = search(rotations.iter().flat_map(list_goals).collect(), &moves);

        let mut subset: HashSet<_> = match &options.solved {
            Some(list) => list_solved(list, &identity).into_iter().collect(),
            None => distances.keys().cloned().collect(),
        };
        if let Some(list) = &options.within {
            let reached: HashSet<_> =
                close_under(vec![solved.clone()], Some(list), &identity).collect();
            subset.retain(|position| reached.contains(position));
        }
        if let Some(sequence) = &options.subset_from {
            let start = space.position(&puzzle.position(sequence).unwrap()).unwrap();
            subset = close_under(vec![start], options.within.as_deref(), &identity).collect();
        }
        let mut rows = Vec::new();
        for position in subset {
            let depth = distances[&position] as usize;
            rows.resize(rows.len().max(depth + 1), Vec::new());
            rows[depth].push(position);
        }
        Self {
            space,
            distances,
            rows,
        }
    }

    /// Returns the number of `positions` without rotated copies, and that of their classes.
    fn count_classes<'a>(&self, positions: impl Iterator<Item = &'a Position>) -> (u128, u128) {
        let positions: HashSet<_> = positions.collect();
        let mut seen = HashSet::new();
        let mut class_count = 0;
        for &position in &positions {
            if !seen.contains(position) {
                class_count += 1;
                seen.extend(
                    self.space
                        .symmetries()
                        .iter()
                        .map(|s| s.map_position(position)),
                );
            }
        }
        assert_eq!(
            seen.len(),
            positions.len(),
            "the symmetries must preserve the positions"
        );
        (
            (positions.len() / self.space.rotation_group().len()) as u128,
            class_count,
        )
    }

    /// Counts the space with `request`, and compares the rows.
    fn check_count(&self, request: &Request, label: &str) -> Census {
        let plan =
            Plan::new(&self.space, request).unwrap_or_else(|error| panic!("{label}: {error}"));
        let census = plan
            .run(&self.space, &NullObserver)
            .unwrap_or_else(|error| panic!("{label}: {error}"));
        let label = format!("{label}, {}", plan.engine);
        let get_counts = |row: &Row| (row.positions, row.classes_sym);
        let expected = self.rows.iter().map(|row| {
            let (position_count, class_count) = self.count_classes(row.iter());
            (position_count, request.classes.then_some(class_count))
        });
        let row_count = request
            .depth
            .number()
            .map_or(usize::MAX, |depth| depth as usize + 1);
        let actual = census.rows.iter().map(get_counts).collect_vec();
        assert_eq!(actual, expected.take(row_count).collect_vec(), "{label}");
        assert_eq!(
            census.ending == Ending::Complete,
            row_count >= self.rows.len(),
            "{label}"
        );
        census
    }

    /// Compares the statistics of `census` with their definitions.
    fn check_statistics(&self, census: &Census, label: &str) {
        assert_eq!(census.statistics.len(), census.rows.len(), "{label}");
        let generators = self.space.generators();
        for (actual, positions) in census.statistics.iter().zip(&self.rows) {
            let describe = |position: &Position| {
                let successors = generators
                    .iter()
                    .map(|g| position.apply_permutation(&g.permutation));
                let depths = successors.map(|next| self.distances[&next]).collect_vec();
                let images = self
                    .space
                    .symmetries()
                    .iter()
                    .map(|s| s.map_position(position));
                (
                    depths.iter().filter(|&&depth| depth < actual.depth).count(),
                    depths.iter().all(|&depth| depth <= actual.depth),
                    images.filter(|image| image == position).count() > 1,
                )
            };
            let descriptions = positions.iter().map(describe).collect_vec();
            let mut expected = HashMap::new();
            let mut add_count = |key: String, is_counted: &dyn Fn((usize, bool, bool)) -> bool| {
                let selected = positions
                    .iter()
                    .zip(&descriptions)
                    .filter(|(_, d)| is_counted(**d));
                let (position_count, class_count) = self.count_classes(selected.map(|(p, _)| p));
                expected.insert(format!("{key}_classes_sym"), class_count);
                expected.insert(key, position_count);
            };
            add_count("local_maxima".into(), &|(_, is_maximum, _)| is_maximum);
            add_count("strong_maxima".into(), &|(count, _, _)| {
                count == generators.len()
            });
            add_count("symmetric".into(), &|(_, _, is_symmetric)| is_symmetric);
            for move_count in 0..=generators.len() {
                add_count(format!("reducing_{move_count}"), &|(count, _, _)| {
                    count == move_count
                });
            }
            let counts = actual.list_counts(true);
            assert!(!counts.is_empty());
            for (key, count) in counts {
                assert_eq!(
                    count, expected[&key],
                    "{label}: {key} at depth {}",
                    actual.depth
                );
            }
            if !actual.symmetry_types.is_empty() {
                let (_, class_count) = self.count_classes(positions.iter());
                assert_eq!(
                    actual.symmetry_types.values().sum::<u128>(),
                    class_count,
                    "{label}"
                );
            }
        }
    }

    /// Lists the row at `depth` with `engine`, and compares its positions.
    fn check_list(&self, depth: usize, engine: Option<Engine>, label: &str) {
        let space = &self.space;
        let request = Request {
            depth: Depth::To(depth as u32),
            engine,
            threads: Some(2),
            ..Request::default()
        };
        let mut actual = Vec::new();
        let lister = Lister::new(space, &request).unwrap();
        let result = lister.run(&NullObserver, |listed| {
            assert_eq!(space.word_cost(&listed.word), depth as u32, "{label}");
            let goal = space.apply_word(&space.goals()[listed.goal_index], &listed.setup);
            assert_eq!(self.distances[&goal], 0, "{label}");
            actual.push(space.canonicalise_rotation(&listed.to_position(space)));
            ControlFlow::Continue(())
        });
        result
            .unwrap_or_else(|error| panic!("{label}: {error}"))
            .1
            .discard();
        let expected = self.rows[depth]
            .iter()
            .map(|p| space.canonicalise_rotation(p));
        actual.sort();
        assert_eq!(
            actual,
            expected.sorted().dedup().collect_vec(),
            "{label}, {engine:?}"
        );
    }
}

fn create_request(engine: Option<Engine>, classes: bool) -> Request {
    Request {
        depth: Depth::All,
        engine,
        classes,
        threads: Some(2),
        ..Request::default()
    }
}

fn create_cube_oracle(options: &str) -> Oracle {
    Oracle::new(&Puzzle::cube(3).unwrap(), &parse_options(options))
}

#[test]
fn subsets_have_their_distances_in_the_whole_space() {
    let cases = [
        "moves=U2,R2,F2; solved=UF,UB",
        "moves=U2,R2,F2; within=U2,R2",
        "moves=U2,R2,F2; within=U2,R2; subset-from=F2 U2 F2",
        "moves=U2,R2,F2; solved=DF; goal-moves=U2",
        "metric=ftm; pieces=corners:place; within=U,R",
        "moves=U,R; pieces=corners; solved=corners:place",
        "metric=ftm; pieces=DF,DR,UF; within=U,R,D2; solved=DF",
        "metric=listed; moves=U,R=2,F2=3; pieces=UF,UR,UFR; solved=UFR:place",
    ];
    for options in cases {
        let oracle = create_cube_oracle(options);
        let [join, bfs] = [Engine::Join, Engine::Bfs].map(|engine| {
            let statistics = "symmetric".parse().unwrap();
            let request = Request {
                statistics,
                ..create_request(Some(engine), true)
            };
            oracle.check_count(&request, options)
        });
        assert_eq!(join.rows, bfs.rows, "{options}");
        oracle.check_statistics(&join, options);
        oracle.check_list(oracle.rows.len() - 1, None, options);
    }
}

#[test]
fn goal_sets_have_the_minimum_distance_over_their_goals() {
    let cases = [
        "moves=U2,R2,F2; goal-pieces=UF,UB",
        "moves=U,R=2; pieces=UF,UR,UFR; goal-pieces=UF,UFR:place; goal-moves=U",
        "moves=U2,R2,F2; goal-pieces=UF,UB,UFR; goal-pieces=UR,FR; goal-moves=U2",
        "moves=U2,R2,F2; goal-pieces=cross; neutral",
        "moves=U,R; pieces=corners:place; goal-moves=U",
        "moves=U,D,R2; pieces=corners:place; goal-moves=U,R2",
        "metric=ftm; pieces=DF,DR,DB; goal-pieces=DF,DR; goal-pieces=DB,DR",
        "metric=ftm; pieces=DF,DR,DB; goal-moves=D,F",
        "moves=U,R; pieces=UF=UB=UL=UR,DR; goal-pieces=UF=UB=UL=UR; goal-pieces=DR",
        "metric=listed; moves=U,R=2,F2=3; pieces=UF,UFR; goal-pieces=UF; goal-pieces=UFR",
    ];
    for options in cases {
        let oracle = create_cube_oracle(options);
        oracle.check_count(&create_request(None, false), options);
        if oracle.space.goal_quotient().is_some() {
            oracle.check_count(&create_request(Some(Engine::Patterns), false), options);
        }
        oracle.check_count(&create_request(None, true), options);
        let depth = Depth::To(1);
        oracle.check_count(
            &Request {
                depth,
                ..create_request(None, false)
            },
            options,
        );
        oracle.check_list(1, None, options);
    }
}

#[test]
fn neutral_goal_moves_give_a_union_of_cosets() {
    let options = "metric=ftm; pieces=corners:place; goal-moves=U,R; neutral";
    let oracle = create_cube_oracle(options);
    assert_eq!(oracle.space.goal_components().len(), 12);
    oracle.check_count(&create_request(Some(Engine::Patterns), false), options);
}

#[test]
fn a_definition_with_many_twists_has_goal_sets_and_subsets() {
    let puzzle = Puzzle::parse("dials.tws", DIALS).unwrap();
    for options in ["goal-pieces=A.1,A.2; goal-pieces=A.3", "solved=A.1,A.2"] {
        let oracle = Oracle::new(&puzzle, &parse_options(options));
        oracle.check_count(&create_request(None, false), options);
    }
}

#[test]
fn random_sets_agree_with_their_definitions() {
    let mut rng = fastrand::Rng::with_seed(16);
    for _ in 0..20 {
        let mut choose = |items: &[&str], count| {
            let mut items = items.to_vec();
            rng.shuffle(&mut items);
            items[..count].join(",")
        };
        let pieces = choose(&["UF", "UR", "FR", "UFR", "UBR:place", "DFR"], 3);
        let moves = format!(
            "{},{}",
            choose(&["U", "R"], 2),
            choose(&["F2", "L", "U R", "D"], 1)
        );
        let (pieces_list, moves_list) = (
            pieces.split(',').collect_vec(),
            moves.split(',').collect_vec(),
        );
        let set_options = [
            format!("solved={}", choose(&pieces_list, 1)),
            format!("within={}", choose(&moves_list, 2)),
            format!("goal-moves={}", choose(&moves_list, 1)),
            format!(
                "goal-pieces={}; goal-pieces={}",
                choose(&pieces_list, 2),
                choose(&pieces_list, 1)
            ),
        ];
        let metric = choose(&[Metric::Qtm.name(), Metric::Listed.name()], 1);
        let count = rng.usize(1..=2);
        let set_options = rng.choose_multiple(set_options, count).join(";");
        let options = format!("metric={metric}; moves={moves}; pieces={pieces}; {set_options}");
        create_cube_oracle(&options).check_count(&create_request(None, false), &options);
    }
}

#[test]
fn statistics_and_lists_agree_in_every_engine() {
    let cases = [
        (3, "metric=ftm; moves=R L',U D',F B'"),
        (3, "moves=U,R; pieces=UF,UR,UFR,UBR"),
        (3, "metric=listed; moves=U,R=2,F2=3; pieces=UF,UFR"),
        (3, "metric=ftm; pieces=UF=UB,DF; goal=solved; goal=U2 D2"),
        (2, "moves=U2,D2,R2,L2,F2,B2"),
    ];
    for (layer_count, options) in cases {
        let oracle = Oracle::new(&Puzzle::cube(layer_count).unwrap(), &parse_options(options));
        let last_depth = oracle.rows.len() - 1;
        let is_undirected = !options.contains("listed");
        let engines = [Engine::Levels, Engine::Cosets, Engine::Bfs].into_iter();
        for engine in engines.chain(is_undirected.then_some(Engine::Bitset)) {
            for list in [
                "maxima,reducing,symmetric,symmetry-types",
                "maxima",
                "maxima,symmetric",
                "symmetric",
            ] {
                let request = Request {
                    depth: Depth::To(last_depth as u32),
                    statistics: list.parse::<Statistics>().unwrap(),
                    table_depth: (engine == Engine::Cosets)
                        .then(|| last_depth.saturating_sub(2) as u32),
                    ..create_request(Some(engine), false)
                };
                oracle.check_statistics(&oracle.check_count(&request, options), options);
            }
        }
        for engine in [
            Engine::Levels,
            Engine::Cosets,
            Engine::Bitset,
            Engine::Bfs,
            Engine::Reference,
        ] {
            oracle.check_list(last_depth - 1, Some(engine), options);
        }
    }
}

#[test]
fn maxima_of_a_subset_and_of_a_goal_set_use_all_neighbours() {
    for options in [
        "moves=U2,R2,F2; solved=UF",
        "moves=U2,R2,F2; goal-pieces=cross; neutral",
    ] {
        let oracle = create_cube_oracle(options);
        let statistics = "maxima,reducing".parse().unwrap();
        let request = Request {
            statistics,
            ..create_request(None, false)
        };
        oracle.check_statistics(&oracle.check_count(&request, options), options);
    }
}
