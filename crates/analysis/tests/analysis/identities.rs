//! The identities, compared with the published classes and with a naive enumeration.

use std::assert_matches;

use cubecensus_analysis::identities::{Equivalence, HalfwayClass, Identities, KociembaList};
use cubecensus_analysis::{Error, Word};
use cubecensus_puzzle::{Metric, Space};
use itertools::Itertools;

use crate::support::{apply_to_goal, build_space, create_means, parse_word};

#[test]
fn shortest_quarter_turn_identities_have_published_classes() {
    let space = Space::cube(Metric::Qtm);
    let identities = Identities::find(&space, None, create_means()).unwrap();
    assert_eq!(identities.length(), 12);
    assert_eq!(identities.words().len(), 1440);
    let find_classes = |symmetry, inversion, cyclic_shift| {
        identities.find_classes(Equivalence {
            symmetry,
            inversion,
            cyclic_shift,
        })
    };
    assert_eq!(find_classes(false, true, false).len(), 720);
    let symmetry_classes = find_classes(true, false, false);
    assert_eq!(
        symmetry_classes.iter().map(Vec::len).collect_vec(),
        [48; 30]
    );
    assert_eq!(find_classes(true, true, false).len(), 16);
    assert_eq!(find_classes(true, false, true).len(), 5);
    let coarsest_classes = (find_classes(true, true, true).into_iter()).map(|class| {
        (
            space.format_word(&identities.words()[class[0]]),
            class.len(),
        )
    });
    assert_eq!(
        coarsest_classes.collect_vec(),
        [
            ("U U R U R' F' U U L' U' L F".into(), 672),
            ("U R U' B U' L' B L B' U B' R'".into(), 576),
            ("U R U' B' R B R' U' B U B' R'".into(), 192),
        ]
    );

    let halfway_classes = identities.find_halfway_classes();
    let position_counts = halfway_classes.iter().map(|class| class.position_count);
    assert_eq!(halfway_classes.len(), 15);
    assert_eq!(position_counts.sum::<usize>(), 696);
    assert_eq!(HalfwayClass::count_up_to_inversion(&halfway_classes), 14);

    let list = KociembaList::from_identities(&space, &identities).unwrap();
    let reached_classes = halfway_classes
        .iter()
        .filter(|class| list.reaches_class(class));
    assert_eq!(list.identity_indices().len(), 32);
    assert_eq!(reached_classes.count(), 14);
}

#[test]
fn kociemba_list_applies_only_to_twelve_quarter_turns_of_the_cube() {
    let cube = Space::cube(Metric::Qtm);
    assert!(KociembaList::is_applicable(&cube, None));
    assert!(!KociembaList::is_applicable(&cube, Some(14)));
    assert!(!KociembaList::is_applicable(
        &Space::cube(Metric::Ftm),
        None
    ));
    assert!(!KociembaList::is_applicable(
        &build_space(3, Metric::Qtm, "", "edges"),
        None
    ));
}

/// Returns whether the face turn `next` may follow `last` in a canonical sequence. Generators are
/// numbered with three for each face and six for each axis.
fn can_follow(last: usize, next: usize) -> bool {
    last / 6 != next / 6 || last / 3 < next / 3
}

/// Lists the canonical sequences of `length` face turns.
fn list_canonical_words(length: usize) -> Vec<Word> {
    (0..length).fold(vec![Word::new()], |words, _| {
        (words.iter().cartesian_product(0..18))
            .filter(|&(word, next)| word.last().is_none_or(|&last| can_follow(last, next)))
            .map(|(word, next)| [&word[..], &[next]].concat())
            .collect()
    })
}

#[test]
fn eight_face_turn_identities_match_naive_enumeration() {
    let space = Space::cube(Metric::Ftm);
    let halves = list_canonical_words(4);
    let prefixes = halves
        .iter()
        .into_group_map_by(|word| apply_to_goal(&space, word));
    let expected = (halves.iter())
        .flat_map(|suffix| {
            let halfway = space.apply_inverse_word(&space.goals()[0], suffix);
            prefixes[&halfway]
                .iter()
                .map(move |&prefix| (prefix, suffix))
        })
        .filter(|(prefix, suffix)| can_follow(prefix[3], suffix[0]))
        .map(|(prefix, suffix)| [&prefix[..], suffix].concat());
    let identities = Identities::find(&space, None, create_means()).unwrap();
    assert_eq!(identities.length(), 8);
    assert_eq!(identities.words(), expected.sorted().collect_vec());
}

#[test]
fn conjugates_of_shorter_identities_are_reducible() {
    let space = Space::cube(Metric::Ftm);
    let mut identities = Identities::find(&space, Some(10), create_means()).unwrap();
    let conjugate = parse_word(&space, "F U2 D2 R2 L2 U2 D2 R2 L2 F'");
    assert!(identities.words().contains(&conjugate));
    let expected_count = identities.words().len() - identities.count_reducible();
    identities.remove_reducible();
    assert!(!identities.words().contains(&conjugate));
    assert!(expected_count > 0);
    assert_eq!(identities.words().len(), expected_count);
}

#[test]
fn no_identity_has_an_odd_number_of_quarter_turns() {
    let identities = Identities::find(&Space::cube(Metric::Qtm), Some(11), create_means()).unwrap();
    assert!(identities.words().is_empty());
}

#[test]
fn unsupported_requests_report_their_cause() {
    let find_error = |space: &Space, length| Identities::find(space, length, create_means()).err();
    let one_axis = build_space(3, Metric::Qtm, "U,D", "");
    assert_matches!(
        find_error(&one_axis, None),
        Some(Error::IdentitiesUnsupported)
    );
    let error = find_error(&Space::cube(Metric::Qtm), Some(201));
    assert_matches!(error, Some(Error::IdentityLength { length: 201, .. }));
}
