//! Families, JSON lists of permutations, and the colours of a goal.

use std::assert_matches;
use std::collections::HashSet;

use cubecensus_puzzle::{Error, Family, Metric, Permutation, Puzzle, Space, SpaceError};
use fastrand::Rng;
use itertools::Itertools;

use crate::support::{count_levels, parse_options};

fn build_space(puzzle: &Puzzle, options: &str) -> Space {
    puzzle.space(&parse_options(options)).unwrap()
}

/// Counts the states that `generators` reach from `state` at each depth, without the model.
fn search_states(generators: &[Vec<usize>], state: Vec<usize>) -> Vec<usize> {
    let mut visited = HashSet::from([state.clone()]);
    let mut level = vec![state];
    let mut sizes = Vec::new();
    while !level.is_empty() {
        sizes.push(level.len());
        level = (level.iter().cartesian_product(generators))
            .map(|(state, sources)| sources.iter().map(|&source| state[source]).collect_vec())
            .filter(|state| visited.insert(state.clone()))
            .collect();
    }
    sizes
}

/// Counts every level of `space`.
fn count_all_levels(space: &Space) -> Vec<usize> {
    let levels = count_levels(space, 200).into_iter();
    levels.take_while(|&size| size > 0).collect()
}

#[test]
fn every_family_reaches_all_arrangements_from_its_smallest_member() {
    for &family in Family::ALL {
        let is_signed = matches!(family, Family::BurntPancakes | Family::SignedReversals);
        for n in *family.compute_item_counts().start()..=6 {
            let puzzle = Puzzle::load(&format!("{}-{n}", family.name())).unwrap();
            let expected = match (family, n) {
                // A reversal of four items is a reflection of a ring of four or five.
                (Family::TopSpin, 4 | 5) => 2 * n,
                _ => (1..=n).product::<usize>() << if is_signed { n } else { 0 },
            };
            assert_eq!(
                build_space(&puzzle, "").size(),
                Some(&expected.into()),
                "{family} {n}"
            );
            assert_eq!(
                puzzle.default_metric() == Metric::Listed,
                family == Family::Lx
            );
        }
    }
}

#[test]
fn families_have_the_fingerprints_of_the_files_of_release_0_1_0() {
    let format_reversal = |length: usize| {
        (1..=length / 2)
            .map(|point| format!("({point},{})", length + 1 - point))
            .join("")
    };
    let pancakes = |n| {
        (2..=n)
            .map(|k| format!("P{k} := {};", format_reversal(k)))
            .join("\n")
    };
    let swaps = |n| {
        (1..n)
            .map(|k| format!("S{k} := ({k},{});", k + 1))
            .join("\n")
    };
    let burnt = (1..=5)
        .map(|k| format!("P{k} := {};", format_reversal(2 * k)))
        .join("\n");
    let files = ([5, 8, 10, 12, 14]
        .map(|n| (format!("pancakes-{n}"), pancakes(n)))
        .into_iter())
    .chain([5, 8, 10, 12].map(|n| (format!("adjacent-swaps-{n}"), swaps(n))))
    .chain([("burnt-pancakes-5".into(), burnt)]);
    for (name, text) in files {
        let file = Puzzle::parse(&format!("{name}.gap"), &text).unwrap();
        let member = Puzzle::load(&name).unwrap();
        assert_eq!(member.name(), file.name());
        for options in ["", "metric=ftm", "pieces=set1:orient,set1"] {
            let [expected, actual] = [&file, &member].map(|puzzle| build_space(puzzle, options));
            assert_eq!(actual.fingerprint(), expected.fingerprint(), "{name}");
        }
    }
}

#[test]
fn a_member_outside_the_limits_is_rejected() {
    for name in [
        "lrx-1",
        "top-spin-3",
        "reversals-182",
        "lx-99999999999999999999999",
    ] {
        assert_matches!(Puzzle::load(name), Err(Error::FamilySize { .. }), "{name}");
    }
    assert_eq!(Family::Reversals.compute_item_counts(), 2..=181);
    assert_matches!(Puzzle::load("lrx-"), Err(Error::NotFound { .. }));
}

#[test]
fn random_lists_and_states_equal_a_search_on_the_points() {
    let mut rng = Rng::with_seed(17);
    for _ in 0..150 {
        let point_count = rng.usize(3..=6);
        let mut create_generator = |_| {
            let mut sources = (0..point_count).collect_vec();
            rng.shuffle(&mut sources);
            sources
        };
        let generators = (0..2).map(&mut create_generator).collect_vec();
        let state = (0..point_count).map(|_| rng.usize(..3)).collect_vec();
        let expected = search_states(&generators, state.clone());
        if expected.len() == 1 {
            continue;
        }
        let object = format!(r#"{{"generators": {generators:?}, "state": {state:?}}}"#);
        let with_state = Puzzle::parse("g.json", &object).unwrap();
        assert_eq!(
            count_all_levels(&build_space(&with_state, "metric=listed")),
            expected,
            "{object}"
        );

        let list = Puzzle::parse("stdin", &format!("{generators:?}")).unwrap();
        let options = format!("metric=listed; colors={}", state.iter().join(""));
        assert_eq!(
            count_all_levels(&build_space(&list, &options)),
            expected,
            "{object}"
        );
        assert_eq!(
            count_all_levels(&build_space(&list, "metric=listed")),
            search_states(&generators, (0..point_count).collect())
        );
    }
}

#[test]
fn generators_are_named_by_keys_or_by_a_list() {
    for text in [
        r#"{"generators": {"L": [1, 2, 0], "X": [1, 0, 2]}}"#,
        r#"{"generators": [[1, 2, 0], [1, 0, 2]], "generator_names": ["L", "X"]}"#,
    ] {
        let space = build_space(&Puzzle::parse("g.json", text).unwrap(), "");
        let names = space.generators().iter().map(|generator| &generator.name);
        assert_eq!(names.collect_vec(), ["L", "L'", "X"]);
    }
}

#[test]
fn an_invalid_list_names_the_generator_and_the_line() {
    for (text, expected) in [
        (
            "[[1,0,2],\n[2,3,1]]",
            "line 2: the generator g2 (index 1) has the entries 1 to 3, but",
        ),
        (
            "[[1,0,2],[1,1,0]]",
            "g2 (index 1) is no permutation: 1 occurs again at index 1",
        ),
        (
            "[[1,0,-1]]",
            "g1 (index 0) is no permutation: -1, at index 2, is not from 0 to 2",
        ),
        (
            r#"{"generators": {"a": [1,0], "b": [1,2,0]}}"#,
            r#""b" has 3 entries, but the generator "a" has 2"#,
        ),
        ("[[1,0.5]]", "in the generator g1"),
        ("[1,0,2]", "expected a list"),
        ("[]", "it has no generators"),
        ("[[]]", "no generator moves any point"),
        (
            r#"{"generators": [[1,0]], "state": [0]}"#,
            "the state has 1 colours",
        ),
        (
            r#"{"generators": [[1,0]], "start": [0,0]}"#,
            r#""start" is not a key"#,
        ),
        (
            r#"{"generators": [[1,0]], "generator_names": []}"#,
            "0 names for 1 generators",
        ),
    ] {
        let message = Puzzle::parse("g.json", text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn every_form_of_colours_gives_the_same_space() {
    let puzzle = Puzzle::load("lrx-6").unwrap();
    let forms = [
        "000111",
        "0,0,0,1,1,1",
        "[7, 7, 7, 10, 10, 10]",
        "RRRGGG",
        "a a a bb bb bb",
    ];
    let spaces = forms.map(|colours| build_space(&puzzle, &format!("colors={colours}")));
    assert_eq!(spaces[0].size(), Some(&20u8.into()));
    assert!(spaces.iter().map(Space::fingerprint).all_equal());

    let burnt = Puzzle::load("burnt-pancakes-4").unwrap();
    assert_eq!(
        build_space(&burnt, "colors=0011").size(),
        Some(&96u8.into())
    );
}

#[test]
fn invalid_colours_are_rejected() {
    let reject = |name, colours: &str| {
        let options = parse_options(&format!("colors={colours}"));
        match Puzzle::load(name).unwrap().space(&options) {
            Err(Error::Space(error)) => error,
            _ => panic!("{colours} is accepted"),
        }
    };
    assert_eq!(
        reject("lrx-4", "001"),
        SpaceError::ColourCount {
            colour_count: 3,
            expected_count: 4
        }
    );
    assert_eq!(
        reject("lrx-4", "0,,1,1"),
        SpaceError::InvalidColour { index: 1 }
    );
    assert_matches!(
        reject("3x3x3", "01"),
        SpaceError::ColoursOnSeveralOrbits { .. }
    );
}

#[test]
fn points_are_recovered_from_inferred_pieces() {
    // Two signed items, a fixed point, and a copy of the first four points.
    let generators = [
        vec![2, 1, 0, 3, 4, 7, 6, 5, 8],
        vec![1, 0, 3, 2, 4, 6, 5, 8, 7],
    ];
    let puzzle = Puzzle::parse("g.json", &format!("{generators:?}")).unwrap();
    assert_eq!(puzzle.shape().sticker_count(), 4);
    let [first, second] = generators.map(|sources| Permutation::from_sources(sources).unwrap());
    let stickers = puzzle.position("g1 g2").unwrap();
    assert_eq!(puzzle.permute_points(&stickers), first.then(&second));
    assert_eq!(
        puzzle.permute_stickers(&first.then(&second)),
        Some(stickers)
    );
    for sources in [
        vec![1, 0],
        vec![4, 1, 2, 3, 0, 5, 6, 7, 8],
        vec![2, 1, 0, 3, 4, 5, 6, 7, 8],
    ] {
        assert_eq!(
            puzzle.permute_stickers(&Permutation::from_sources(sources).unwrap()),
            None
        );
    }
}
