//! The symmetry tables and sym-coordinates, compared with operations on permutations and positions.

use std::collections::{HashMap, HashSet};

use cubecensus_puzzle::{Metric, Position, Space};
use cubecensus_simd::Backend;
use itertools::{Itertools, iproduct};
use proptest::prelude::*;

use super::action_table::ActionTable;
use super::sym_coordinate::{BuildDepth, ClassIndex, SymCoordinate, SymCoordinateTable};
use super::tables::{SymmetryIndex, SymmetryTables};
use crate::error::Error;
use crate::observer::NullObserver;
use crate::projection::Projection;
use crate::test_support::random_spaces::{
    RandomSpace, create_config, create_cube_space, random_spaces,
};
use crate::test_support::{invert_position, list_nearby_positions, run_on_threads};

/// Returns the projection of `space` to its first orbit, with orientations if `has_orientations`.
fn project_first_orbit(space: &Space, has_orientations: bool) -> Projection {
    let label = |orbit, colour| match orbit {
        0 if has_orientations => colour,
        0 => Projection::piece_label(space, colour),
        _ => 0,
    };
    Projection::new(space, label).unwrap()
}

fn build_table(
    space: &Space,
    projection: &Projection,
    depth: BuildDepth,
    memory_limit_bytes: u64,
    backend: Backend,
) -> Result<SymCoordinateTable, Error> {
    let token = backend.try_token()?;
    SymCoordinateTable::build(
        space,
        projection.clone(),
        depth,
        memory_limit_bytes,
        token,
        &NullObserver,
    )
}

/// Returns the successor of every class of `table` under every move.
fn list_edges(table: &SymCoordinateTable) -> Vec<SymCoordinate> {
    let move_count = table.symmetry_tables().moves().len();
    iproduct!(0..table.class_count() as ClassIndex, 0..move_count)
        .map(|(class, move_index)| table.edge(class, move_index))
        .collect()
}

fn check_symmetry_tables(space: &Space) {
    let symmetries = space.symmetries();
    let tables = SymmetryTables::new(space, symmetries.to_vec());
    let moves = tables.moves();
    assert!(moves.iter().all_unique());
    for (generator, permutation) in space.generators().iter().zip(moves) {
        assert_eq!(&generator.permutation, permutation);
    }
    for (move_index, permutation) in moves.iter().enumerate() {
        assert!(
            permutation
                .then(&moves[tables.inverse_move(move_index)])
                .is_identity()
        );
    }
    // The stride limits the test of a large group to about 48 rows.
    let rows = symmetries
        .iter()
        .zip(0..)
        .step_by(symmetries.len().div_ceil(48));
    for (first, first_index) in rows {
        assert_eq!(tables.then(first_index, tables.inverse(first_index)), 0);
        for (second, second_index) in symmetries.iter().zip(0..) {
            let product_index = tables.then(first_index, second_index);
            assert!(symmetries[usize::from(product_index)] == first.then(second));
            let conjugate_index = tables.conjugate_symmetry(first_index, second_index);
            assert_eq!(tables.then(second_index, conjugate_index), product_index);
        }
        for (move_index, permutation) in moves.iter().enumerate() {
            let expected = permutation.conjugate(&first.sticker_permutation);
            assert_eq!(
                moves[tables.conjugate_move(move_index, first_index)],
                expected
            );
        }
    }
}

/// Checks the action of moves and inversion on the states of `projection`, a projection of `space`.
fn check_actions(space: &Space, projection: &Projection) {
    let moves = space
        .generators()
        .iter()
        .map(|generator| &generator.permutation);
    let actions = ActionTable::from_moves(space, projection, moves.clone());
    let inversion = projection.tabulate_inversion(space);
    for position in list_nearby_positions(space, 2).iter().rev().take(20) {
        let state = projection.project_position(space, position);
        let mut image = state.clone();
        for (move_index, permutation) in moves.clone().enumerate() {
            actions.apply(move_index, &state, &mut image);
            assert_eq!(
                image,
                projection.project_position(space, &position.apply_permutation(permutation))
            );
        }
        if let Some(inversion) = &inversion {
            for (row, &value) in inversion.iter().zip(&state) {
                let (inverse_slot, inverse_value) = row[usize::from(value)];
                image[inverse_slot] = inverse_value;
            }
            assert_eq!(
                image,
                projection.project_position(space, &invert_position(position))
            );
        }
    }
}

/// Returns the first levels of a breadth-first search over the states of `projection`, with one
/// position of `space` for each state. The levels before the last have about 500 states at most.
fn search_states_naively(space: &Space, projection: &Projection) -> Vec<Vec<Position>> {
    let tables = SymmetryTables::new(space, space.symmetries()[..1].to_vec());
    let mut visited = HashSet::new();
    let mut is_new =
        |position: &Position| visited.insert(projection.project_position(space, position));
    let mut levels = vec![
        space
            .goals()
            .iter()
            .filter(|&goal| is_new(goal))
            .cloned()
            .collect_vec(),
    ];
    loop {
        let successors = iproduct!(levels.last().unwrap(), tables.moves())
            .map(|(position, permutation)| position.apply_permutation(permutation));
        let level = successors.filter(&mut is_new).collect_vec();
        let is_last =
            level.is_empty() || level.len() + levels.iter().map(Vec::len).sum::<usize>() > 500;
        levels.push(level);
        if is_last {
            return levels;
        }
    }
}

/// Checks the table of `projection`, a projection of `space`, against a naive search on `backend`.
fn check_sym_coordinates(space: &Space, projection: &Projection, backend: Backend) {
    let mut levels = search_states_naively(space, projection);
    let level_beyond = levels.pop().unwrap();
    let max_depth = levels.len() as u32 - 1;
    let table = build_table(
        space,
        projection,
        BuildDepth::AllEdges(max_depth),
        u64::MAX,
        backend,
    )
    .unwrap();
    let tables = table.symmetry_tables();
    let project = |position: &Position| projection.project_position(space, position);
    let project_image = |symmetry: SymmetryIndex, position: &Position| {
        project(&tables.symmetries()[usize::from(symmetry)].map_position(position))
    };
    let locate = |position: &Position| table.locate_states(&project(position), 1)[0];
    assert_eq!(
        table.count_states_beyond(space, max_depth),
        level_beyond.len() as u128
    );
    assert!(
        level_beyond
            .iter()
            .all(|position| locate(position).is_none())
    );

    for (level, depth) in levels.iter().zip(0..) {
        let mut state_counts = HashMap::new();
        for position in level {
            let coordinate = locate(position).unwrap();
            let representative = table.representative(coordinate.class);
            assert_eq!(project_image(coordinate.symmetry, position), representative);
            assert_eq!(table.class_depth(coordinate.class), depth);
            *state_counts.entry(coordinate.class).or_insert(0) += 1;
            if project(position) == representative {
                let stabiliser = (0..tables.order() as SymmetryIndex)
                    .filter(|&symmetry| project_image(symmetry, position) == representative);
                assert_eq!(table.stabiliser(coordinate.class), stabiliser.collect_vec());
            }
            for (move_index, permutation) in tables.moves().iter().enumerate() {
                let successor = position.apply_permutation(permutation);
                let actual = table.apply_move(coordinate, move_index);
                if locate(&successor).is_some() {
                    assert_eq!(
                        project_image(actual.symmetry, &successor),
                        table.representative(actual.class)
                    );
                    assert!(!table.is_bipartite() || table.class_depth(actual.class) != depth);
                } else {
                    assert!(actual.class as usize >= table.class_count());
                }
            }
        }
        let orbit_sizes = table
            .classes_at_depth(depth)
            .map(|class| (class, table.orbit_size(class)));
        assert_eq!(state_counts, orbit_sizes.collect());
    }
}

fn check_space(space: &Space, has_orientations: bool) {
    let projection = project_first_orbit(space, has_orientations);
    check_symmetry_tables(space);
    check_actions(space, &projection);
    for backend in Backend::available() {
        run_on_threads(2, || check_sym_coordinates(space, &projection, backend));
    }
}

proptest! {
    #![proptest_config(create_config(2, 8))]

    #[test]
    fn tables_match_positions_in_random_spaces(
        RandomSpace { space, .. } in random_spaces(),
        has_orientations: bool,
    ) {
        check_space(&space, has_orientations);
    }
}

#[test]
fn tables_match_positions_of_the_cube() {
    check_space(&create_cube_space(Metric::Qtm, "", ""), true);
    check_space(&create_cube_space(Metric::Listed, "U,R,F", ""), false);
}

#[test]
fn threads_memory_and_back_end_change_no_class_or_edge() {
    let space = create_cube_space(Metric::Qtm, "", "");
    let projection = project_first_orbit(&space, true);
    let depth = BuildDepth::ShortestPathEdges(6);
    let build = |thread_count, memory_limit_bytes, backend| {
        run_on_threads(thread_count, || {
            build_table(&space, &projection, depth, memory_limit_bytes, backend)
        })
    };
    let expected = build(1, u64::MAX, Backend::Portable).unwrap();
    let class_bytes = expected.class_count() * SymCoordinateTable::bytes_per_class(8, 12);
    let min_bytes = (class_bytes
        + SymCoordinateTable::estimate_fixed_bytes(&space, &projection, 48, 12))
        as u64;
    assert!(expected.memory_bytes() as u64 <= min_bytes);
    for backend in Backend::available() {
        assert_eq!(
            list_edges(&build(3, min_bytes, backend).unwrap()),
            list_edges(&expected),
            "{backend}"
        );
    }
    for memory_limit_bytes in [min_bytes - 1, 1000] {
        let error = build(2, memory_limit_bytes, Backend::Portable)
            .err()
            .unwrap();
        assert!(matches!(
            error,
            Error::Aborted(crate::StopReason::MemoryLimit)
        ));
    }
}
