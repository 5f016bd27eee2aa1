//! The position index and the move table, compared with applying permutations to whole positions.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cubecensus_puzzle::{Frame, Metric, Position, Puzzle, Space, SpaceOptions};
use cubecensus_simd::Backend;
use fastrand::Rng;
use itertools::Itertools;

use super::bit_index::BitIndex;
use super::checkpoint::LevelRecord;
use super::coordinate::ColourPartition;
use super::dimensions::{BitsetCostModel, IndexDimensions};
use super::index::BitNumbering;
use super::indexed_space::{IndexSpec, IndexedSpace};
use super::layout::BitAddress;
use super::options::BitsetOptions;
use super::plan::BitsetPlan;
use super::search::BitsetSearch;
use crate::observer::{NullObserver, Observer, Progress};
use crate::plan::Plan;
use crate::projection::Projection;
use crate::request::{Depth, Engine, Request};
use crate::system::memory_budget::MemoryBudget;

const MEMORY_LIMIT_BYTES: u64 = 500 << 20;

/// A cost model that prefers rows of a given number of bits.
pub(super) struct TargetRowLength(pub f64);

impl BitsetCostModel for TargetRowLength {
    fn estimate_seconds(&self, _: &Space, dimensions: &IndexDimensions) -> f64 {
        1.0 + (dimensions.bits_per_row / self.0).ln().abs()
    }

    fn count_stage_trials(&self, _: &Space, _: &IndexDimensions) -> usize {
        4
    }
}

/// Returns the space of the cube of `size` with `metric`, `moves`, `pieces`, `goals` and `frame`. An
/// empty list selects the default.
fn create_space(
    size: usize,
    metric: Metric,
    moves: &str,
    pieces: &str,
    goals: &[&str],
    frame: Option<Frame>,
) -> Space {
    let parse_list = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    let options = SpaceOptions {
        metric,
        moves: parse_list(moves),
        pieces: parse_list(pieces),
        goals: goals.iter().map(|&goal| goal.to_owned()).collect(),
        frame,
        ..SpaceOptions::default()
    };
    Puzzle::cube(size).unwrap().space(&options).unwrap()
}

/// Returns a 2x2x2 space whose goals differ in the fixed corner, so that their rows differ in length.
fn create_space_with_unequal_components() -> Space {
    let goals = ["U F", "R2 B2 F", "U' L2 B"];
    create_space(
        2,
        Metric::Listed,
        "D2 R',F'=2,D F",
        "",
        &goals,
        Some(Frame::Fixed),
    )
}

/// Returns spaces with symmetries, identical pieces, directed moves, several orbits and a free frame.
fn create_small_spaces() -> Vec<Space> {
    vec![
        create_space(3, Metric::Ftm, "", "DF,DR,DB", &[], None),
        create_space(3, Metric::Qtm, "U D',R L',F B'", "", &[], None),
        create_space(3, Metric::Qtm, "", "DF=DR=DB=DL", &[], None),
        create_space(
            3,
            Metric::Listed,
            "U,R=2",
            "UF,UR,UFR",
            &["solved", "F", "B L"],
            None,
        ),
        create_space(
            3,
            Metric::Ftm,
            "U2,R2,F2",
            "corners",
            &["solved", "U", "R F"],
            None,
        ),
        create_space(
            3,
            Metric::Qtm,
            "",
            "UFR,DBL,UBR:place",
            &[],
            Some(Frame::Free),
        ),
    ]
}

/// Returns a plan for `space` with rows of about `row_bits` bits, and classes if `counts_classes`.
fn create_plan(space: &Space, row_bits: f64, counts_classes: bool) -> BitsetPlan {
    let options = BitsetOptions {
        statistics: Default::default(),
        counts_classes,
        stores_depths: false,
        has_run_directory: false,
        has_slot_order: false,
        thread_count: 1,
        memory_limit_bytes: MEMORY_LIMIT_BYTES as f64,
    };
    BitsetPlan::new(space, options, &TargetRowLength(row_bits)).unwrap()
}

/// Returns the lexicographic index specification for `partition`.
fn create_spec(partition: ColourPartition, stage_trial_count: usize) -> IndexSpec {
    IndexSpec {
        partition,
        numbering: BitNumbering::Lexicographic,
        stage_trial_count,
    }
}

/// Builds the index of `space` for `plan` and `spec` on `backend`.
fn build_index<'a>(
    space: &'a Space,
    plan: &BitsetPlan,
    spec: &IndexSpec,
    backend: Backend,
) -> IndexedSpace<'a> {
    let budget = MemoryBudget::new(MEMORY_LIMIT_BYTES);
    let simd_token = backend.try_token().unwrap();
    IndexedSpace::build(space, plan, spec, simd_token, None, &budget, &NullObserver).unwrap()
}

/// Returns every position of `space`, by depth-first search.
fn list_positions(space: &Space) -> HashSet<Position> {
    let mut positions: HashSet<_> = space.goals().iter().cloned().collect();
    let mut stack = space.goals().to_vec();
    while let Some(position) = stack.pop() {
        for generator in space.generators() {
            let successor = position.apply_permutation(&generator.permutation);
            if positions.insert(successor.clone()) {
                stack.push(successor);
            }
        }
    }
    positions
}

/// Returns the address of every bit of `indexed`.
fn list_addresses(indexed: &IndexedSpace) -> Vec<BitAddress> {
    let rows = indexed.move_table.row_infos.iter().zip(0..);
    rows.flat_map(|(info, row_index)| {
        let bit_count = indexed.move_table.networks()[usize::from(info.network_index)].bit_count();
        (0..bit_count as u32).map(move |bit_index| BitAddress {
            row_index,
            bit_index,
        })
    })
    .collect()
}

/// Returns the images of `position` under the symmetries of the rows of `indexed`.
fn list_images(indexed: &IndexedSpace, position: &Position) -> Vec<Position> {
    let symmetries = indexed.index.classes().symmetry_tables().symmetries();
    symmetries
        .iter()
        .map(|symmetry| symmetry.map_position(position))
        .collect()
}

#[test]
fn index_covers_exactly_the_reachable_positions_on_every_backend() {
    for space in create_small_spaces() {
        let expected = list_positions(&space);
        for row_bits in [1.0, 20.0, 500.0] {
            let plan = create_plan(&space, row_bits, false);
            let spec = create_spec(plan.coordinate.partition.clone(), 4);
            let indexed = build_index(&space, &plan, &spec, Backend::best());
            let addresses = list_addresses(&indexed);
            let positions = addresses
                .iter()
                .map(|&address| indexed.index.decode_position(address))
                .collect_vec();
            assert!(positions.iter().all_unique());
            let mut covered = HashSet::new();
            for position in &positions {
                if !covered.contains(position) {
                    covered.extend(list_images(&indexed, position));
                }
            }
            assert!(covered == expected, "{plan:?}");
            assert_eq!(indexed.move_table.count_positions(), expected.len() as u128);

            let colours = positions
                .iter()
                .flat_map(Position::colours)
                .copied()
                .collect_vec();
            for backend in Backend::available() {
                let other = build_index(&space, &plan, &spec, backend);
                assert_eq!(
                    other.index.compute_checksum(),
                    indexed.index.compute_checksum()
                );
                assert!(
                    other
                        .index
                        .locate_positions(&colours, positions.len())
                        .unwrap()
                        == addresses
                );
            }
        }
    }
}

#[test]
fn links_map_each_bit_like_the_generator() {
    let mut rng = Rng::with_seed(1);
    for (space, row_bits) in create_small_spaces().iter().cartesian_product([8.0, 500.0]) {
        let plan = create_plan(space, row_bits, false);
        let spec = create_spec(plan.coordinate.partition.clone(), 4);
        let indexed = build_index(space, &plan, &spec, Backend::best());
        let addresses = list_addresses(&indexed);
        for _ in 0..100 {
            let target = *rng.choice(&addresses).unwrap();
            let generator_index = rng.usize(..space.generators().len());
            let link =
                indexed.move_table.select_generator(generator_index)(target.row_index as usize);
            let network =
                &indexed.move_table.networks()[indexed.index.network_index(target.row_index)];
            let destinations = network.compute_destinations(link.control_bits);
            let source = BitAddress {
                row_index: link.source_row as u32,
                bit_index: destinations
                    .iter()
                    .position(|&bit| bit == target.bit_index)
                    .unwrap() as u32,
            };
            let predecessor = space
                .apply_inverse_word(&indexed.index.decode_position(target), &[generator_index]);
            assert!(
                list_images(&indexed, &predecessor)
                    .contains(&indexed.index.decode_position(source))
            );
        }
    }
}

#[test]
fn numbering_is_independent_of_the_network() {
    let space = create_space(
        3,
        Metric::Qtm,
        "U,R",
        "corners",
        &["solved", "F", "B L"],
        None,
    );
    let plan = create_plan(&space, 100.0, false);
    let partition = ColourPartition::from_key(&space, |colour| {
        Projection::piece_label(&space, colour as u32)
    });
    let checksums = [2, 9, 30].map(|trial_count| {
        let spec = create_spec(partition.clone(), trial_count);
        let indexed = build_index(&space, &plan, &spec, Backend::best());
        assert!(indexed.move_table.networks().len() > 1);
        indexed.index.compute_checksum()
    });
    assert!(checksums.iter().all_equal());
}

#[test]
fn dimensions_are_estimated_for_components_of_unequal_row_length() {
    let space = create_space_with_unequal_components();
    for row_bits in [700.0, 2000.0, 10_000.0] {
        let plan = create_plan(&space, row_bits, false);
        let spec = create_spec(plan.coordinate.partition.clone(), 2);
        let layout = build_index(&space, &plan, &spec, Backend::best()).layout;
        let ratio =
            (8 * layout.row_count * layout.words_per_row) as f64 / plan.dimensions().bitset_bytes();
        assert!((0.5..1.5).contains(&ratio), "{plan:?}, {layout:?}");
    }
}

#[test]
fn search_stops_before_it_exceeds_the_budget() {
    let space = create_space(3, Metric::Qtm, "", "corners", &[], None);
    let plan = create_plan(&space, 2000.0, true);
    let open_search = |limit_bytes: f64| {
        let budget = MemoryBudget::new(limit_bytes as u64);
        let simd_token = Backend::best().try_token().unwrap();
        BitsetSearch::open(&space, &plan, simd_token, None, &budget, &NullObserver).map(drop)
    };
    let estimated_bytes = plan.estimate_memory(&space).in_core_bytes;
    open_search(estimated_bytes).unwrap();
    assert!(
        open_search(estimated_bytes / 10.0)
            .unwrap_err()
            .is_out_of_memory()
    );
}

/// Records the first depth that a run counts, and cancels the run after `last_depth`.
struct DepthObserver {
    last_depth: u32,
    current_depth: AtomicU32,
    first_counted_depth: AtomicU32,
}

impl Observer for DepthObserver {
    fn progress(&self, progress: Progress) {
        self.current_depth.store(progress.depth, Relaxed);
        if progress.depth > 0 {
            self.first_counted_depth.fetch_min(progress.depth, Relaxed);
        }
    }

    fn should_stop(&self) -> bool {
        self.current_depth.load(Relaxed) > self.last_depth
    }
}

#[test]
fn checkpoint_resumes_under_another_cost_model() {
    let space = create_space(3, Metric::Ftm, "", "DF,DR,DB,DL", &[], None);
    let directory = tempfile::tempdir().unwrap();
    let request = Request {
        depth: Depth::All,
        engine: Some(Engine::Bitset),
        threads: Some(1),
        run_dir: Some(directory.path().into()),
        ..Request::default()
    };
    let run_with_plan = |bitset_plan, last_depth| {
        let mut plan = Plan::new(&space, &request).unwrap();
        plan.bitset = Some(Arc::new(bitset_plan));
        let observer = DepthObserver {
            last_depth,
            current_depth: 0.into(),
            first_counted_depth: u32::MAX.into(),
        };
        let rows = plan.run(&space, &observer).unwrap().rows;
        (rows, observer.first_counted_depth.into_inner())
    };
    let first_plan = create_plan(&space, 16.0, false);
    let second_plan = create_plan(&space, 5000.0, false);
    assert_ne!(
        first_plan.coordinate.partition,
        second_plan.coordinate.partition
    );
    assert_eq!(run_with_plan(first_plan, 4).0.len(), 5);
    let (rows, first_counted_depth) = run_with_plan(second_plan, u32::MAX);
    assert_eq!(first_counted_depth, 5);
    let positions = rows.iter().map(|row| row.positions).collect_vec();
    assert_eq!(
        positions,
        [1, 15, 158, 1394, 9809, 46381, 97254, 34966, 102]
    );
}

/// The expected checksums are those in the checkpoints that release 0.1.0 wrote for these spaces.
#[cfg(target_endian = "little")]
#[test]
fn version1_index_checksums_are_reproduced() {
    let cases = [
        (
            create_space(3, Metric::Ftm, "", "DF,DR,DB,DL", &[], None),
            false,
            13183952653910577958,
        ),
        (
            create_space(2, Metric::Qtm, "", "", &[], None),
            false,
            13622607914689252718,
        ),
        (
            create_space(3, Metric::Qtm, "", "corners", &[], None),
            true,
            5158821827182924372,
        ),
        (
            create_space(3, Metric::Qtm, "", "edges:orient,FR=FL=BR=BL", &[], None),
            false,
            14614328528647660526,
        ),
        (
            create_space(
                3,
                Metric::Qtm,
                "U,R",
                "corners",
                &["solved", "F", "B L"],
                None,
            ),
            false,
            16235537805316728500,
        ),
        (
            create_space(
                3,
                Metric::Ftm,
                "U2,D2,R2,L2,F2,B2",
                "",
                &["solved", "U", "R F"],
                None,
            ),
            false,
            9506586783134042287,
        ),
    ];
    let mut max_network_count = 0;
    for (space, counts_classes, index_checksum) in cases {
        let record = LevelRecord {
            index_checksum,
            ..LevelRecord::default()
        };
        let plan = create_plan(&space, 30.0, counts_classes);
        let spec = record.restore_index_spec(&space, &plan).unwrap();
        let indexed = build_index(&space, &plan, &spec, Backend::best());
        assert_eq!(indexed.index.compute_checksum(), index_checksum);
        max_network_count = max_network_count.max(indexed.move_table.networks().len());
    }
    // Only the rows of later roots depend on the random draws of the network builder.
    assert!(max_network_count > 1);
}
