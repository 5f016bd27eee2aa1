//! The visible order and the stabiliser of known positions.

use cubecensus_puzzle::Puzzle;

use crate::support::build_cube_space;

const SUPERFLIP: &str = "U R2 F B R B2 R U2 L B2 R U' D' R2 F R' L B2 U2 F2";

#[test]
fn visible_order_depends_on_the_distinguished_pieces() {
    let cases = [
        (3, "", "R U2 D' B D'", 1260u32),
        (3, "", "R U", 105),
        (3, "centers=oriented", "R U", 420),
        (3, "pieces=edges", "R U", 7),
        (4, "", "r U", 240),
        (4, "", "2R U", 20),
    ];
    for (layer_count, options, text, expected) in cases {
        let permutation = Puzzle::cube(layer_count).unwrap().position(text).unwrap();
        let space = build_cube_space(layer_count, options);
        assert_eq!(
            space.compute_visible_order(&permutation),
            expected.into(),
            "{text}"
        );
    }
}

#[test]
fn known_positions_have_their_stabilisers() {
    let cases = [
        (3, SUPERFLIP, 48, "Oh"),
        (3, "U2 D2 R2 L2 F2 B2", 48, "Oh"),
        (3, "U2 D2", 16, "D4h"),
        (3, "U D", 8, "D4"),
        (3, "U2", 8, "C4v"),
        (3, "U R", 1, "C1"),
        (2, "U", 8, "D4"),
    ];
    for (layer_count, text, order, symbol) in cases {
        let puzzle = Puzzle::cube(layer_count).unwrap();
        let symmetry = build_cube_space(layer_count, "")
            .compute_position_symmetry(&puzzle, &puzzle.position(text).unwrap())
            .unwrap();
        assert_eq!(symmetry.stabiliser_order, order, "{text}");
        assert_eq!(symmetry.schoenflies_symbol, Some(symbol), "{text}");
        assert_eq!(symmetry.class_size, 48 / order, "{text}");
    }
}
