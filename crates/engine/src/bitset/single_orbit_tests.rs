//! Segments and rows in slot order, compared with the reference search.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cubecensus_puzzle::{Metric, Puzzle, Space, SpaceOptions};
use cubecensus_simd::Backend;
use fastrand::Rng;
use itertools::Itertools;

use super::options::BitsetOptions;
use super::plan::BitsetPlan;
use super::segments::{SegmentPlan, SlotSplit};
use super::tests::TargetRowLength;
use crate::census::Census;
use crate::error::{CheckpointError, Error};
use crate::observer::{NullObserver, Observer};
use crate::plan::Plan;
use crate::request::{Depth, Engine, Request};
use crate::row::Row;

/// Returns the space of the family member `name` with `colours`, or with distinct pieces if it is empty.
fn create_space(name: &str, colours: &str) -> Space {
    let puzzle = Puzzle::load(name).unwrap();
    let options = SpaceOptions {
        metric: puzzle.default_metric(),
        colors: (!colours.is_empty()).then(|| colours.into()),
        ..SpaceOptions::default()
    };
    puzzle.space(&options).unwrap()
}

/// Returns a space of random generators and costs on `slot_count` slots, with random `colour_count`
/// colours and one or two goals. Half of these spaces have a reflection as a symmetry.
fn create_random_space(rng: &mut Rng, slot_count: usize, colour_count: usize) -> Option<Space> {
    let mut generators = vec![(0..slot_count).collect_vec(); 2];
    generators
        .iter_mut()
        .for_each(|sources| rng.shuffle(sources));
    let mut state = (0..slot_count)
        .map(|slot| slot % colour_count)
        .collect_vec();
    rng.shuffle(&mut state);
    let mut moves = format!("g1,g2={}", rng.usize(1..=2));
    if rng.bool() {
        let reflect =
            |sources: &Vec<usize>| sources.iter().rev().map(|s| slot_count - 1 - s).collect();
        generators.extend([reflect(&generators[0]), reflect(&generators[1])]);
        state = (0..slot_count)
            .map(|slot| slot * colour_count / slot_count)
            .collect();
        moves = "g1,g2=2,g3,g4=2".into();
    }
    let options = SpaceOptions {
        metric: *rng.choice(&[Metric::Qtm, Metric::Listed]).unwrap(),
        moves: Some(moves),
        colors: Some(state.iter().join(",")),
        goals: ["solved", "g1 g2"][..rng.usize(1..=2)]
            .iter()
            .map(|&goal| goal.into())
            .collect(),
        ..SpaceOptions::default()
    };
    Puzzle::parse("random.json", &format!("{generators:?}"))
        .ok()?
        .space(&options)
        .ok()
}

fn create_request(engine: Engine, classes: bool) -> Request {
    Request {
        depth: Depth::All,
        engine: Some(engine),
        classes,
        antipodes: 1 << 20,
        threads: Some(2),
        ..Request::default()
    }
}

fn count_by_reference(space: &Space, classes: bool) -> Census {
    let plan = Plan::new(space, &create_request(Engine::Reference, classes)).unwrap();
    plan.run(space, &NullObserver).unwrap()
}

/// Returns a plan for `request` on `space` with `segments`, or else with rows of about `row_bits` bits.
fn create_plan(
    space: &Space,
    request: &Request,
    segments: Option<SegmentPlan>,
    row_bits: f64,
) -> Plan {
    let mut plan = Plan::new(space, request).unwrap();
    let options: BitsetOptions = plan.bitset.as_ref().unwrap().options;
    let mut bitset_plan = BitsetPlan::new(space, options, &TargetRowLength(row_bits)).unwrap();
    bitset_plan.segments = segments;
    plan.bitset = Some(Arc::new(bitset_plan));
    plan
}

/// Asserts that `plan` gives the rows and the antipodes of `expected` on `space`.
#[track_caller]
fn assert_census(space: &Space, plan: &Plan, expected: &Census) {
    let census = plan.run(space, &NullObserver).unwrap();
    assert_eq!(census.rows, expected.rows, "{:?}", plan.bitset);
    let list_positions = |census: &Census| {
        census
            .antipodes
            .iter()
            .map(|antipode| space.apply_word(&space.goals()[antipode.goal_index], &antipode.word))
            .sorted()
            .collect_vec()
    };
    assert!(
        list_positions(&census) == list_positions(expected),
        "{:?}",
        plan.bitset
    );
}

#[test]
fn every_planned_split_of_a_family_equals_the_reference_search() {
    let mut symmetric_plan_count = 0;
    for (name, colours) in [
        ("lrx-12", "000000111111"),
        ("lx-10", "0000011111"),
        ("top-spin-12", "010101010101"),
        ("pancakes-11", "00000011111"),
        ("adjacent-swaps-9", "000111222"),
        ("cyclic-swaps-10", "0000011111"),
        ("reversals-7", "0012233"),
    ] {
        let space = create_space(name, colours);
        for classes in [false, true] {
            let expected = count_by_reference(&space, classes);
            let request = create_request(Engine::Bitset, classes);
            let candidates = SegmentPlan::list_candidates(&space, classes);
            assert!(classes || !candidates.is_empty(), "{name}");
            for segments in candidates {
                symmetric_plan_count += usize::from(classes && space.symmetries().len() > 1);
                assert_census(
                    &space,
                    &create_plan(&space, &request, Some(segments), 1.0),
                    &expected,
                );
            }
        }
    }
    assert!(symmetric_plan_count > 10);
}

#[test]
fn random_splits_of_random_spaces_equal_the_reference_search() {
    let mut rng = Rng::with_seed(1);
    let backends = Backend::available().collect_vec();
    let mut tested_count = 0;
    while tested_count < 40 {
        let (slot_count, colour_count) = *rng
            .choice(&[(12, 2), (13, 2), (8, 3), (9, 3), (7, 4)])
            .unwrap();
        let Some(space) = create_random_space(&mut rng, slot_count, colour_count) else {
            continue;
        };
        // Pairs of reflected slots are adjacent in the order, so that some splits are symmetric.
        let mut firsts = (0..slot_count.div_ceil(2)).collect_vec();
        rng.shuffle(&mut firsts);
        let mut low_slots = firsts
            .iter()
            .flat_map(|&slot| [slot, slot_count - 1 - slot])
            .dedup()
            .collect_vec();
        let high_slots = low_slots.split_off(rng.usize(2..slot_count));
        let split = SlotSplit {
            low_slots,
            high_slots,
        };
        let classes = split.list_symmetries(&space).len() == space.symmetries().len();
        let Some(segments) = SegmentPlan::new(&space, split) else {
            continue;
        };
        let request = Request {
            backend: Some(backends[tested_count % backends.len()]),
            ..create_request(Engine::Bitset, classes)
        };
        let plan = create_plan(&space, &request, Some(segments), 1.0);
        assert_census(&space, &plan, &count_by_reference(&space, classes));
        tested_count += 1;
    }
}

#[test]
fn the_planner_gives_two_colours_about_two_bits_a_class() {
    for (name, colours, bits_per_position) in [
        ("lrx-32", "0".repeat(16) + &"1".repeat(16), 2.5),
        ("top-spin-34", "01".repeat(17), 1.25),
        ("pancakes-32", "0".repeat(16) + &"1".repeat(16), 5.0),
    ] {
        let space = create_space(name, &colours);
        let request = Request {
            depth: Depth::All,
            threads: Some(2),
            memory: Some(2 << 30),
            ..Request::default()
        };
        let bitset_plan = Plan::new(&space, &request).unwrap().bitset.unwrap();
        let bit_count = 8.0 * bitset_plan.estimate_memory(&space).in_core_bytes;
        assert!(
            bit_count < bits_per_position * space.size_with_rotations(),
            "{bitset_plan:?}"
        );
    }
}

#[test]
fn rows_in_slot_order_equal_the_reference_search() {
    let mut rng = Rng::with_seed(2);
    let families = [
        "lrx-8",
        "lx-7",
        "top-spin-8",
        "pancakes-8",
        "adjacent-swaps-7",
        "cyclic-swaps-6",
        "reversals-6",
    ];
    let mut spaces = families
        .map(|name| create_space(name, ""))
        .into_iter()
        .collect_vec();
    spaces.extend([
        create_space("lrx-9", "001122345"),
        create_space("adjacent-swaps-8", "00112233"),
    ]);
    spaces.extend((0..8).filter_map(|_| create_random_space(&mut rng, 6, 6)));
    let backends = Backend::available().collect_vec();
    let mut ordered_count = 0;
    for (space, &backend) in spaces.iter().zip(backends.iter().cycle()) {
        for (classes, row_bits) in [(true, 6.0), (true, 130.0), (false, 24.0)] {
            let request = Request {
                backend: Some(backend),
                ..create_request(Engine::Bitset, classes)
            };
            let plan = create_plan(space, &request, None, row_bits);
            ordered_count += usize::from(plan.bitset.as_ref().unwrap().options.has_slot_order);
            assert_census(space, &plan, &count_by_reference(space, classes));
        }
    }
    assert!(ordered_count >= 30);
}

/// Cancels a run after the row at `last_depth`.
struct CancelAfterRow {
    last_depth: u32,
    row_count: AtomicU32,
}

impl Observer for CancelAfterRow {
    fn row(&self, row: &Row) {
        self.row_count.store(row.depth + 1, Relaxed);
    }

    fn should_stop(&self) -> bool {
        self.row_count.load(Relaxed) > self.last_depth
    }
}

/// Runs `plan` on `space` until it has passed `last_depth`.
fn run_until(space: &Space, plan: &Plan, last_depth: u32) {
    let observer = CancelAfterRow {
        last_depth,
        row_count: 0.into(),
    };
    assert_eq!(
        plan.run(space, &observer).unwrap().rows.len() as u32,
        last_depth + 1
    );
}

fn create_checkpoint_request(directory: &Path) -> Request {
    Request {
        run_dir: Some(directory.into()),
        ..create_request(Engine::Bitset, true)
    }
}

#[test]
fn a_checkpoint_resumes_with_its_own_kind_of_index() {
    let space = create_space("adjacent-swaps-9", "000111222");
    let expected = count_by_reference(&space, true);
    let segments = SegmentPlan::list_candidates(&space, true).swap_remove(1);
    for [first, second] in [[Some(segments.clone()), None], [None, Some(segments)]] {
        let directory = tempfile::tempdir().unwrap();
        let request = create_checkpoint_request(directory.path());
        let has_segments = first.is_some();
        run_until(&space, &create_plan(&space, &request, first, 20.0), 9);
        let record = std::fs::read_to_string(directory.path().join("bitset-level")).unwrap();
        assert_eq!(record.contains("low_slots"), has_segments);
        assert_census(
            &space,
            &create_plan(&space, &request, second, 20.0),
            &expected,
        );
    }
}

#[test]
fn the_record_of_a_long_table_has_a_bounded_number_of_rows() {
    let space = create_space("adjacent-swaps-72", &("0".repeat(2) + &"1".repeat(70)));
    let directory = tempfile::tempdir().unwrap();
    let plan = Plan::new(&space, &create_checkpoint_request(directory.path())).unwrap();
    run_until(&space, &plan, 70);
    run_until(&space, &plan, 135);
    let record = std::fs::read_to_string(directory.path().join("bitset-level")).unwrap();
    assert!((1..=64).contains(&record.matches("positions").count()));

    let [path, moved_path] = ["bitset-rows-1", "moved"].map(|name| directory.path().join(name));
    std::fs::rename(&path, &moved_path).unwrap();
    assert!(matches!(
        plan.run(&space, &NullObserver),
        Err(Error::Checkpoint(CheckpointError::InvalidCheckpoint { .. }))
    ));
    std::fs::rename(&moved_path, &path).unwrap();
    assert_census(&space, &plan, &count_by_reference(&space, true));
    assert!(!path.exists());
}
