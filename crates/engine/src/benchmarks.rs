//! Workloads for benchmarking the private kernels, on the cube's frontier table to 8 quarter turns.
//!
//! The data fits the caches, so the times are lower bounds on the cost of a key in a deep count.

use std::hint::black_box;
use std::ops::Range;

use cubecensus_puzzle::{Metric, Space};
use cubecensus_simd::Backend;

use crate::error::Error;
use crate::frontier::FrontierTable;
use crate::kernels::{
    DuplicateDetector, FirstOccurrenceTable, FixedPointCounter, FixedPointScratch, HashRange,
    KeyCanonicaliser, KeyColumns, KeyOrder, ProductBatch, RadixPartitions,
};
use crate::observer::NullObserver;
use crate::projection::Projection;
use crate::symmetry::sym_coordinate::ClassIndex;
use crate::system::memory_budget::MemoryBudget;
use crate::table_plan::{CoordinateExtent, TablePlan};

const TABLE_DEPTH: u32 = 8;
const MEMORY_LIMIT_BYTES: u64 = 1 << 30;
/// The approximate number of keys in a coset at 12 quarter turns.
const COSET_KEY_COUNT: usize = 16_000;
const LOCATED_STATE_COUNT: usize = 1000;

/// A callback that times a workload. It receives the name, the number of keys or states, and a
/// closure that runs the workload once.
type MeasureFn<'f> = dyn FnMut(&str, usize, &mut dyn FnMut()) + 'f;

/// Calls `measure` with a workload for each kernel on `backend`.
pub fn for_each_kernel_workload(
    backend: Backend,
    measure: &mut MeasureFn<'_>,
) -> Result<(), Error> {
    let space = Space::cube(Metric::Qtm);
    let table = build_corner_table(&space, backend)?;
    let mut keys = KeyColumns::new(table.layout().words_per_key());
    let mut batch = ProductBatch::default();
    for (name, bucket_lengths) in [("product, short buckets", 8..24), ("product", 100..400)] {
        let classes = select_classes(&table, bucket_lengths);
        let mut multiply_buckets = |keys: &mut KeyColumns| {
            keys.clear();
            for &class in &classes {
                table.queue_bucket(TABLE_DEPTH, class, &mut batch);
            }
            batch.multiply(table.simd_token(), table.layout(), keys);
        };
        multiply_buckets(&mut keys);
        measure(name, keys.len(), &mut || multiply_buckets(&mut keys));
    }
    measure_key_kernels(&table, black_box(&keys), measure)?;

    let sym_coordinates = table.sym_coordinates();
    let states: Vec<_> = (0..LOCATED_STATE_COUNT as ClassIndex)
        .flat_map(|class| sym_coordinates.representative(class))
        .copied()
        .collect();
    measure("locate states", LOCATED_STATE_COUNT, &mut || {
        black_box(sym_coordinates.locate_states(&states, LOCATED_STATE_COUNT));
    });
    Ok(())
}

/// Calls `measure` with a workload for each kernel that reads `keys`, which are from `table`.
fn measure_key_kernels(
    table: &FrontierTable<'_>,
    keys: &KeyColumns,
    measure: &mut MeasureFn<'_>,
) -> Result<(), Error> {
    let token = table.simd_token();
    let layout = table.layout();
    let len = keys.len();
    let mut detector = DuplicateDetector::new(token)?;
    measure("duplicates", len, &mut || {
        detector.reset(len).expect("the table can be mapped");
        black_box(detector.find_duplicates(keys, 0..len, 0));
    });
    let mut partitions = RadixPartitions::new(layout.words_per_key(), 0);
    let mut empty_batch = ProductBatch::default();
    measure("partition", len, &mut || {
        let mut prefetcher = empty_batch.prefetcher();
        partitions.clear(2 * len, len);
        assert!(partitions.partition(token, keys, 0..len, HashRange::ALL, &mut prefetcher));
    });
    let mut first_occurrences = FirstOccurrenceTable::default();
    measure("first occurrences", len, &mut || {
        black_box(first_occurrences.find_first_occurrences(token, keys, 0..len));
    });
    let mut canonicaliser = KeyCanonicaliser::new(layout);
    let mut counter = FixedPointCounter::new(layout, None, 1);
    let mut scratch = FixedPointScratch::default();
    measure("fixed points", len, &mut || {
        black_box(counter.count_fixed(token, &canonicaliser, keys, 0..len, &mut scratch));
    });
    let mut canonical_keys = KeyColumns::new(layout.words_per_key());
    canonical_keys.extend(keys, 0..len);
    canonicaliser.set_group(
        table.sym_coordinates().stabiliser(0),
        KeyOrder::DisplacedFirst,
    );
    measure("canonicalise under 48 symmetries", len, &mut || {
        canonicaliser.canonicalise(token, &mut canonical_keys, 0);
    });
    Ok(())
}

/// Builds the table of `space` on `backend`, with the corners as the coset coordinate.
fn build_corner_table(space: &Space, backend: Backend) -> Result<FrontierTable<'_>, Error> {
    let corners = Projection::new(space, |orbit, colour| if orbit == 0 { colour } else { 0 });
    let plan = TablePlan {
        extent: CoordinateExtent::ShortestPaths,
        depth: Some(TABLE_DEPTH),
        expected_seconds: 0.0,
        backend,
        coordinate: corners.expect("a corner slot has 24 values"),
    };
    let budget = MemoryBudget::new(MEMORY_LIMIT_BYTES);
    let mut table = plan.create_table(space, &budget, &NullObserver)?;
    while table.level_count() <= TABLE_DEPTH {
        table.expand_level(&NullObserver, &|_| {})?;
    }
    Ok(table)
}

/// Returns classes of `table` whose last buckets have lengths in `bucket_lengths`, and together at
/// most `COSET_KEY_COUNT` entries.
fn select_classes(table: &FrontierTable<'_>, bucket_lengths: Range<usize>) -> Vec<ClassIndex> {
    let count_entries = |class| table.bucket(TABLE_DEPTH, class).len();
    let mut entry_count = 0;
    table
        .nonempty_classes(TABLE_DEPTH)
        .filter(|&class| bucket_lengths.contains(&count_entries(class)))
        .take_while(|&class| {
            entry_count += count_entries(class);
            entry_count <= COSET_KEY_COUNT
        })
        .collect()
}
