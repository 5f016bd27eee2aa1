//! Spaces of the cubes against known counts, sizes and symmetry groups.

use std::collections::HashSet;

use cubecensus_puzzle::{Error, Metric, Position, Puzzle, Space};
use itertools::iproduct;

use crate::support::{assert_levels, build_cube_space, count_levels, format_size, try_cube_space};

const PHASE_1: &str = "pieces=corners:orient,edges:orient,FR=FL=BR=BL";

fn format_generator_names(space: &Space) -> String {
    space
        .generators()
        .iter()
        .map(|generator| generator.name.as_str())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn default_cube_has_standard_generators_and_orbits() {
    let space = Space::cube(Metric::Qtm);
    assert_eq!(
        format_generator_names(&space),
        "U U' D D' R R' L L' F F' B B'"
    );
    assert!(format_generator_names(&Space::cube(Metric::Ftm)).starts_with("U U2 U' D D2 D' R"));
    let orbits: Vec<_> = space
        .shape()
        .orbits()
        .iter()
        .map(|orbit| (orbit.name.as_str(), orbit.pieces, orbit.orientations))
        .collect();
    assert_eq!(orbits, [("corners", 8, 3), ("edges", 12, 2)]);
    assert!(space.has_inversion());
}

#[test]
fn every_metric_starts_as_published() {
    let cases: &[(usize, &str, &[usize])] = &[
        (3, "metric=qtm", &[1, 12, 114, 1068]),
        (3, "metric=htm", &[1, 18, 243, 3240]),
        (3, "metric=listed", &[1, 6, 33, 180, 975]),
        (3, "metric=qstm", &[1, 18, 243, 3240]),
        (3, "metric=stm", &[1, 27, 501, 9175]),
        (3, "metric=btm", &[1, 27, 501, 9175]),
        (3, "metric=atm", &[1, 45, 1347, 39631]),
        (2, "metric=ftm", &[1, 9, 54, 321]),
        (2, "metric=ftm; frame=fixed", &[1, 18, 243, 2874]),
        (
            2,
            "metric=ftm; frame=fixed; goal=rotations",
            &[24, 216, 1296, 7704],
        ),
        (4, "metric=ftm", &[1, 27, 567]),
        (4, "metric=qtm", &[1, 18, 261]),
        (4, "metric=stm", &[1, 36, 999]),
        (4, "metric=qstm", &[1, 24, 450]),
        (4, "metric=btm", &[1, 54, 2070]),
        (4, "metric=qbtm", &[1, 36, 972]),
        (4, "metric=stm; frame=fixed", &[1, 36, 1026]),
        (5, "metric=ftm", &[1, 36]),
        (5, "metric=stm", &[1, 36]),
    ];
    for (layer_count, options, expected) in cases {
        assert_eq!(
            count_levels(
                &build_cube_space(*layer_count, options),
                expected.len() as u32 - 1
            ),
            *expected,
            "{layer_count}, {options}"
        );
    }
}

#[test]
fn chosen_moves_and_pieces_start_as_published() {
    assert_levels(
        &build_cube_space(3, "metric=ftm; pieces=DF,DR,DB,DL"),
        &[1, 15, 158, 1394],
    );
    assert_levels(
        &build_cube_space(3, "metric=ftm; pieces=DF,DR,DB,DL,FR,DFR"),
        &[1, 15, 172, 1950],
    );
    assert_levels(
        &build_cube_space(3, &format!("metric=ftm; {PHASE_1}")),
        &[1, 4, 50, 592, 7156],
    );
    assert_levels(
        &build_cube_space(3, "metric=ftm; moves=U,D,R,L,F2,B2"),
        &[1, 14, 139, 1368],
    );
    assert_levels(
        &build_cube_space(3, "moves=U,D,R,L,F2,B2"),
        &[1, 10, 77, 584],
    );
    assert_levels(
        &build_cube_space(2, "metric=ftm; moves=U,R,F"),
        &[1, 9, 54, 321],
    );
    assert_levels(
        &build_cube_space(4, "metric=ftm; pieces=centers; frame=fixed"),
        &[1, 18, 459],
    );
    assert_levels(
        &build_cube_space(4, "metric=ftm; pieces=centers; frame=fixed; goal=rotations"),
        &[24, 216, 3888],
    );
    assert_eq!(
        count_levels(&build_cube_space(3, "moves=R2,U2"), 99),
        [1, 2, 2, 2, 2, 2, 1]
    );
    assert_eq!(
        count_levels(&build_cube_space(3, "metric=ftm; pieces=edges:orient"), 99),
        [1, 2, 25, 202, 620, 900, 285, 13]
    );
}

#[test]
fn a_generator_of_order_1260_has_all_its_powers() {
    let build_space = |metric| build_cube_space(3, &format!("metric={metric}; moves=R U2 D' B D'"));
    assert_eq!(count_levels(&build_space("listed"), 9999), [1; 1260]);
    assert_eq!(count_levels(&build_space("qtm"), 9999).len(), 631);
    assert_levels(&build_space("ftm"), &[1, 1259]);
}

#[test]
fn sizes_and_symmetry_groups_are_the_known_ones() {
    let cases = [
        (3, "", "43252003274489856000", "(Oh)", 48),
        (3, "centers=oriented", "88580102706155225088000", "(Oh)", 48),
        (3, "frame=free", "43252003274489856000", "(Oh)", 48),
        (3, "metric=listed", "43252003274489856000", "(O)", 24),
        (3, "moves=U,R", "73483200", "(C2v)", 4),
        (3, "moves=U,R,F", "170659735142400", "(C3v)", 6),
        (3, "moves=U2,D2,R2,L2,F2,B2", "663552", "(Oh)", 48),
        (3, "moves=U,D,R2,L2,F2,B2", "19508428800", "(D4h)", 16),
        (3, "moves=R L', U D', F B'", "768", "(Oh)", 48),
        (3, "moves=R L', D", "169305292800", "(C2v)", 4),
        (3, "pieces=corners", "88179840", "(Oh)", 48),
        (3, "pieces=edges", "980995276800", "(Oh)", 48),
        (3, "pieces=edges; frame=free", "40874803200", "(Oh)", 1152),
        (
            3,
            "pieces=corners:place,edges:place",
            "9656672256000",
            "(Oh)",
            48,
        ),
        (3, "pieces=DF,DR,DB,DL", "190080", "(C4v)", 8),
        (3, "pieces=DF,DR,DB,DL,FR,DFR", "72990720", "(Cs)", 2),
        (3, "pieces=edges:orient,DF,DB", "270336", "(C2v)", 4),
        (3, PHASE_1, "2217093120", "(D4h)", 16),
        (2, "", "3674160", "(Oh)", 1152),
        (2, "frame=fixed", "88179840", "(Oh)", 48),
        (2, "moves=U,R", "29160", "(C2v)", 4),
        (
            4,
            "",
            "7401196841564901869874093974498574336000000000",
            "(Oh)",
            1152,
        ),
        (
            5,
            "",
            "282870942277741856536180333107150328293127731985672134721536000000000000000",
            "(Oh)",
            48,
        ),
    ];
    for (layer_count, options, expected, symbol, symmetries) in cases {
        let space = build_cube_space(layer_count, options);
        assert_eq!(format_size(&space), expected, "{layer_count}, {options}");
        assert!(
            space.symmetry_description().contains(symbol),
            "{options}: {}",
            space.symmetry_description()
        );
        assert_eq!(
            space.symmetries().len(),
            symmetries,
            "{layer_count}, {options}"
        );
    }
}

#[test]
fn antipodal_quotient_is_counted_or_names_a_separated_pair() {
    let space = build_cube_space(3, "quotient=antipodal; moves=U D', R L', F B'");
    assert_eq!(count_levels(&space, 99), [1, 6, 27, 42, 20]);
    assert_eq!(format_size(&space), "96");
    let Err(Error::Quotient {
        generator,
        stickers,
        images,
    }) = try_cube_space(3, "quotient=antipodal; moves=R L', U")
    else {
        panic!("U moves a top sticker and fixes its antipode");
    };
    assert_eq!(generator, "U");
    assert_eq!(*stickers, ["URF", "DBL"]);
    assert_eq!(*images, ["UFL", "DBL"]);
}

#[test]
fn the_antipodal_quotient_of_a_big_cube_is_that_of_its_facelets() {
    for layer_count in 4..=6 {
        let moves = ["U D'", "2R 2L'", "Fw Bw'"];
        let space = build_cube_space(
            layer_count,
            &format!(
                "quotient=antipodal; centers=labelled; frame=fixed; metric=listed; moves={}",
                moves.join(",")
            ),
        );
        let puzzle = Puzzle::cube(layer_count).unwrap();
        let geometry = puzzle.geometry().unwrap();
        let permutations = moves.map(|text| {
            geometry
                .facelet_permutation(&puzzle.position(text).unwrap())
                .unwrap()
        });
        // Opposite faces are read so that U and D have opposite columns, and the others opposite rows.
        let get_pair_index = |(face, row, column): (usize, usize, usize)| {
            let (face, row, column) = match face {
                0..3 => (face, row, column),
                3 => (0, row, layer_count - 1 - column),
                _ => (face - 3, layer_count - 1 - row, column),
            };
            ((face * layer_count + row) * layer_count + column) as u32
        };
        let mut level = vec![Position::from_colours(
            iproduct!(0..6, 0..layer_count, 0..layer_count)
                .map(get_pair_index)
                .collect(),
        )];
        let mut seen = HashSet::new();
        let mut expected = Vec::new();
        for _ in 0..=8 {
            level.retain(|position| seen.insert(position.clone()));
            expected.push(level.len());
            level = iproduct!(&level, &permutations)
                .map(|(position, permutation)| position.apply_permutation(permutation))
                .collect();
        }
        assert_levels(&space, &expected);
    }
}
