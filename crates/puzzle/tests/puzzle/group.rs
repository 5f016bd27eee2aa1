//! The cube group: axioms, facelets, invariants, stabiliser chains, and the `cubing` crate as an oracle.

use cubecensus_puzzle::{
    Centers, Error, Face, FaceletError, Invariant, Metric, Permutation, Placement, Puzzle,
    SpaceOptions, StabiliserChain,
};
use cubing::alg::Alg;
use cubing::kpuzzle::{KPuzzle, KTransformation};
use itertools::Itertools;
use num_bigint::BigUint;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::{build_cube_space, seeded_config, try_cube_space};

/// Generates a sequence that is valid on every cube from the 3x3x3 up.
fn generate_sequence() -> impl Strategy<Value = String> {
    let families = select(vec![
        "U", "D", "R", "L", "F", "B", "Rw", "u", "f", "2L", "2D", "x", "y", "z",
    ]);
    let permutation = (families, select(vec!["", "2", "'", "3'"]))
        .prop_map(|(family, exponent)| format!("{family}{exponent}"));
    let plain =
        prop::collection::vec(permutation, 1..8).prop_map(|permutations| permutations.join(" "));
    (plain.clone(), plain, 0..4).prop_map(|(a, b, form)| match form {
        0 => format!("{a} {b}"),
        1 => format!("[{a}, {b}]"),
        2 => format!("[{a}: {b}]2'"),
        _ => format!("({a})3 {b}"),
    })
}

/// Returns the solved `puzzle` with `twisted_slots` twisted once and `swapped_slots` exchanged.
fn build_modified_cube(
    puzzle: &Puzzle,
    twisted_slots: &[usize],
    swapped_slots: &[(usize, usize)],
) -> Permutation {
    let mut pieces = (0..puzzle.shape().slot_count())
        .map(|from| Placement { from, twist: 0 })
        .collect_vec();
    twisted_slots
        .iter()
        .for_each(|&slot| pieces[slot].twist = 1);
    swapped_slots.iter().for_each(|&(a, b)| pieces.swap(a, b));
    puzzle.shape().permutation(&pieces).unwrap()
}

fn parse_faces(letters: &str) -> Vec<Face> {
    letters.chars().filter_map(Face::from_letter).collect()
}

/// Applies [`list_piece_cycles`] to `orbit` of `transformation`, an element of `kpuzzle`.
fn list_kpuzzle_cycles(
    kpuzzle: &KPuzzle,
    transformation: &KTransformation,
    orbit: &str,
) -> Vec<(usize, bool)> {
    let info = kpuzzle
        .orbit_info_iter()
        .find(|info| info.name.0 == orbit)
        .unwrap();
    let get_placement = |slot| Placement {
        from: transformation.get_permutation_idx(info, slot).into(),
        twist: transformation.get_orientation_delta(info, slot).into(),
    };
    list_piece_cycles(
        &(0..info.num_pieces).map(get_placement).collect_vec(),
        0,
        info.num_orientations.into(),
    )
}

/// Returns, sorted, the cycle length of each of `pieces` and whether that cycle twists it.
///
/// Their slots start at `first_slot`, and each has `orientations` orientations.
fn list_piece_cycles(
    pieces: &[Placement],
    first_slot: usize,
    orientations: usize,
) -> Vec<(usize, bool)> {
    let describe_cycle = |start: usize| {
        let slots = std::iter::successors(Some(start), |&slot| {
            Some(pieces[slot].from - first_slot).filter(|&next| next != start)
        });
        let twists = slots.map(|slot| pieces[slot].twist).collect_vec();
        (
            twists.len(),
            twists.iter().sum::<usize>() % orientations != 0,
        )
    };
    (0..pieces.len()).map(describe_cycle).sorted().collect()
}

/// Asserts the group axioms for `a`, `b` and `c`, and the properties of order and parity.
fn assert_axioms(a: &Permutation, b: &Permutation, c: &Permutation) {
    assert_eq!(a.then(b).then(c), a.then(&b.then(c)));
    assert!(a.then(&a.inverse()).is_identity());
    assert_eq!(a.then(b).inverse(), b.inverse().then(&a.inverse()));
    assert_eq!(a.then(b).conjugate(c), a.conjugate(c).then(&b.conjugate(c)));
    assert_eq!(a.conjugate(c).order(), a.order());
    assert!(a.power(a.order().try_into().unwrap()).is_identity());
    assert_eq!(a.then(b).is_odd(), a.is_odd() != b.is_odd());
}

/// Asserts that the placements and the facelets of `puzzle` represent `a` and `b` faithfully.
fn assert_representations(puzzle: &Puzzle, a: &Permutation, b: &Permutation) {
    let shape = puzzle.shape();
    let cube = puzzle.geometry().unwrap();
    assert_eq!(
        &shape.permutation(&shape.placements(a).unwrap()).unwrap(),
        a
    );
    let convert_to_facelets =
        |permutation: &Permutation| cube.facelet_permutation(permutation).unwrap();
    assert_eq!(
        convert_to_facelets(&a.then(b)),
        convert_to_facelets(a).then(&convert_to_facelets(b))
    );
    let colours = cube.facelets(a).unwrap();
    let round_trip = cube.from_facelets(&colours).unwrap();
    assert_eq!(cube.facelets(&round_trip).unwrap(), colours);
    assert_eq!(cube.broken_laws(&round_trip, Centers::Plain).unwrap(), []);
    assert_eq!(cube.broken_laws(a, Centers::Oriented).unwrap(), []);
}

/// Asserts that a cube with `layer_count` and `centers` is reachable exactly if its invariants hold.
///
/// Each of `changes` selects an orbit, and whether to twist a piece of it or to swap two.
fn assert_invariants_decide_reachability(
    layer_count: usize,
    centers: Centers,
    changes: &[(Index, bool)],
) {
    let puzzle = Puzzle::cube(layer_count).unwrap();
    let shape = puzzle.shape();
    let mut state = puzzle.position("R U 2F 2F' R").unwrap();
    for (orbit_index, is_twist) in changes {
        let slot = shape.slots(orbit_index.index(shape.orbits().len())).start;
        state = state.then(&if *is_twist && shape.stickers(slot).len() > 1 {
            build_modified_cube(&puzzle, &[slot], &[])
        } else {
            build_modified_cube(&puzzle, &[], &[(slot, slot + 1)])
        });
    }
    let cube = puzzle.geometry().unwrap();
    if let Some(rotation) = cube.find_centre_rotation(&state) {
        state = state.then(&rotation);
    }
    let space = build_cube_space(layer_count, &format!("frame=fixed; centers={centers}"));
    let position = space.position(&state);
    let element = position
        .as_ref()
        .and_then(|position| space.find_group_element(position));
    assert_eq!(
        element.is_some(),
        cube.broken_laws(&state, centers).unwrap().is_empty()
    );
    if let Some(element) = element {
        assert_eq!(Some(space.goals()[0].apply_permutation(&element)), position);
    }
}

proptest! {
    #![proptest_config(seeded_config(100))]

    #[test]
    fn axioms_hold_on_pieces_and_on_facelets(
        layer_count in 3..=7usize,
        texts in prop::array::uniform3(generate_sequence()),
    ) {
        let puzzle = Puzzle::cube(layer_count).unwrap();
        let [a, b, c] = texts.map(|text| puzzle.position(&text).unwrap());
        assert_axioms(&a, &b, &c);
        assert_representations(&puzzle, &a, &b);
    }

    #[test]
    fn cubing_crate_finds_the_same_cycles(text in generate_sequence()) {
        let puzzle = Puzzle::cube(3).unwrap();
        let placements = puzzle.shape().placements(&puzzle.position(&text).unwrap()).unwrap();
        let kpuzzle = cubing::puzzles::cube3x3x3_kpuzzle();
        let alg: Alg = text.replace("2L", "M").replace("2D", "E").parse().unwrap();
        let transformation = kpuzzle.transformation_from_alg(&alg).unwrap();
        let list_expected = |orbit| list_kpuzzle_cycles(kpuzzle, &transformation, orbit);
        prop_assert_eq!(list_piece_cycles(&placements[..8], 0, 3), list_expected("CORNERS"));
        prop_assert_eq!(list_piece_cycles(&placements[8..20], 8, 2), list_expected("EDGES"));
    }
}

proptest! {
    #![proptest_config(seeded_config(60))]

    #[test]
    fn invariants_decide_reachability(
        layer_count in 2..=7usize,
        centers in select(Centers::ALL),
        changes in prop::collection::vec(any::<(Index, bool)>(), 0..4),
    ) {
        assert_invariants_decide_reachability(layer_count, centers, &changes);
    }
}

#[test]
fn chain_of_large_degree_fits_in_little_memory() {
    const DEGREE: u32 = 3001;
    let build_affine_map = |factor: u32, offset: u32| {
        let sources = (0..DEGREE).map(|point| (factor * point + offset) % DEGREE);
        Permutation::from_sources(sources.collect()).unwrap()
    };
    let dihedral_generators = [build_affine_map(1, 1), build_affine_map(DEGREE - 1, 0)];
    let build_chain = |max_bytes| {
        StabiliserChain::with_memory_limit(0..DEGREE as usize, &dihedral_generators, max_bytes)
    };
    let chain = build_chain(16 << 20).unwrap();
    assert_eq!(chain.order(), (2 * DEGREE).into());
    assert!(chain.contains(&build_affine_map(DEGREE - 1, 1234)));
    assert!(!chain.contains(&build_affine_map(2, 1234)));
    let (base_point, transversal) = &chain.transversals()[0];
    assert!(
        transversal
            .iter()
            .map(|element| element.source(*base_point))
            .all_unique()
    );
    assert!(
        transversal
            .iter()
            .step_by(97)
            .all(|element| chain.contains(element))
    );
    assert!(build_chain(1 << 20).is_none());
}

#[test]
fn one_twist_flip_or_swap_violates_its_invariant() {
    let puzzle = Puzzle::cube(3).unwrap();
    let list_violations = |twisted_slots: &[usize], swapped_slots: &[(usize, usize)]| {
        puzzle
            .geometry()
            .unwrap()
            .broken_laws(
                &build_modified_cube(&puzzle, twisted_slots, swapped_slots),
                Centers::Plain,
            )
            .unwrap()
    };
    assert_eq!(list_violations(&[0], &[]), [Invariant::CornerTwist]);
    assert_eq!(list_violations(&[8], &[]), [Invariant::EdgeFlip]);
    assert_eq!(list_violations(&[], &[(8, 9)]), [Invariant::EdgeParity]);
    assert_eq!(list_violations(&[], &[(20, 21)]), [Invariant::FixedCentres]);
    assert_eq!(
        list_violations(&[0, 8], &[(0, 1)]),
        [
            Invariant::CornerTwist,
            Invariant::EdgeFlip,
            Invariant::EdgeParity
        ]
    );
    assert_eq!(list_violations(&[8, 9, 20], &[(0, 1), (8, 9)]), []);
}

#[test]
fn facelets_follow_kociemba() {
    let puzzle = Puzzle::cube(3).unwrap();
    let geometry = puzzle.geometry().unwrap();
    let permutation = puzzle.position("R").unwrap();
    let after_r = parse_faces("UUFUUFUUFRRRRRRRRRFFDFFDFFDDDBDDBDDBLLLLLLLLLUBBUBBUBB");
    assert_eq!(geometry.facelets(&permutation).unwrap(), after_r);
    assert_eq!(
        geometry
            .facelet_permutation(&permutation)
            .unwrap()
            .cycles()
            .concat()
            .len(),
        20
    );
    let twists = puzzle.shape().placements(&permutation).unwrap()[..8]
        .iter()
        .map(|piece| piece.twist)
        .collect_vec();
    assert_eq!(twists, [2, 0, 0, 1, 1, 0, 0, 2]);
}

#[test]
fn invalid_facelets_are_rejected() {
    let get_facelet_error = |layer_count: usize, change: fn(&mut Vec<Face>)| {
        let mut colours = Face::ALL
            .iter()
            .flat_map(|&face| vec![face; layer_count * layer_count])
            .collect();
        change(&mut colours);
        Puzzle::cube(layer_count)
            .unwrap()
            .geometry()
            .unwrap()
            .from_facelets(&colours)
            .unwrap_err()
    };
    assert_eq!(
        get_facelet_error(3, |c| c.truncate(53)),
        FaceletError::Length {
            expected: 54,
            found: 53
        }
    );
    assert_eq!(
        get_facelet_error(3, |c| c.swap(9, 20)),
        FaceletError::NoSuchPiece {
            slot: "URF".into(),
            colours: "UFR".into()
        }
    );
    assert_eq!(
        get_facelet_error(3, |c| c[10] = Face::F),
        FaceletError::Repeated {
            slot: "UR".into(),
            colours: "UF".into()
        }
    );
    std::assert_matches!(
        get_facelet_error(4, |c| c.swap(13, 33)),
        FaceletError::FlippedWing { .. }
    );
}

/// Returns the number of positions that satisfy the invariants, for `layer_count` and `centers`.
fn compute_size_from_invariants(layer_count: usize, centers: Centers) -> BigUint {
    let compute_factorial = |number: u32| (1..=number).product::<BigUint>();
    let wing_orbit_count = layer_count as u32 / 2 - 1;
    let parity = layer_count as u32 % 2;
    let centres = match centers {
        Centers::Plain => compute_factorial(24) / 24u32.pow(6),
        _ => compute_factorial(24) / 2u8,
    };
    let middle = compute_factorial(12)
        * 1024u32
        * if centers == Centers::Oriented {
            2048u32
        } else {
            1
        };
    compute_factorial(8)
        * 2187u32
        * middle.pow(parity)
        * compute_factorial(24).pow(wing_orbit_count)
        * centres.pow(wing_orbit_count * (wing_orbit_count + parity))
}

#[test]
fn every_cube_has_the_size_that_the_invariants_give() {
    for (layer_count, &centers) in (2..=9).chain([16, 17]).cartesian_product(Centers::ALL) {
        let space = build_cube_space(
            layer_count,
            &format!("metric=stm; frame=fixed; centers={centers}"),
        );
        assert_eq!(
            space.size(),
            Some(&compute_size_from_invariants(layer_count, centers)),
            "{layer_count}, {centers}"
        );
        assert_eq!(space.symmetries().len(), 48);
    }
    for (layer_count, &metric) in [4, 5, 17].into_iter().cartesian_product(Metric::ALL) {
        let Ok(space) = Puzzle::cube(layer_count).unwrap().space(&SpaceOptions {
            metric,
            ..SpaceOptions::default()
        }) else {
            assert_eq!(
                (layer_count, metric),
                (17, Metric::Atm),
                "only this has too many generators"
            );
            continue;
        };
        assert_eq!(
            space.size().unwrap() * space.rotation_group().len(),
            compute_size_from_invariants(layer_count, Centers::Plain),
            "{layer_count}, {metric}"
        );
    }
    for layer_count in [1, usize::MAX] {
        assert_eq!(
            try_cube_space(layer_count, "").err(),
            Some(Error::CubeSize { layer_count })
        );
    }
}

#[test]
fn stabiliser_chain_order_agrees_with_the_invariants() {
    for layer_count in 2..=6 {
        let space = build_cube_space(layer_count, "metric=qstm; frame=fixed; centers=oriented");
        let chain = StabiliserChain::new(
            (0..space.shape().sticker_count()).rev(),
            space
                .generators()
                .iter()
                .map(|generator| &generator.permutation),
        )
        .unwrap();
        assert_eq!(
            chain.order(),
            compute_size_from_invariants(layer_count, Centers::Oriented)
        );
        assert_eq!(
            chain
                .transversals()
                .iter()
                .map(|(_, level)| level.len())
                .product::<BigUint>(),
            chain.order()
        );
    }
}
