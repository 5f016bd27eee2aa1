//! The memory and the work of a table follow its contents, not its depth or its class count.

use cubecensus_puzzle::Metric;
use cubecensus_simd::Backend;

use super::support::{
    AMPLE_BYTES, CosetChoice, build_cube_space, build_dial_space, create_table, expand_to_depth,
    run_in_pool,
};
use crate::NullObserver;
use crate::frontier::FrontierTable;
use crate::system::memory_budget::MemoryBudget;

/// Returns the number of positions in all levels of `table`.
fn count_all_positions(table: &FrontierTable<'_>) -> u128 {
    (0..table.level_count())
        .map(|depth| table.count_positions(depth))
        .sum()
}

#[test]
fn long_thin_table_takes_memory_proportional_to_its_entries() {
    let space = build_dial_space(&[120, 121], Metric::Listed);
    run_in_pool(2, || {
        let budget = MemoryBudget::new(AMPLE_BYTES);
        let mut table = create_table(
            &space,
            CosetChoice::WholePosition,
            240,
            Backend::best(),
            &budget,
        );
        expand_to_depth(&mut table, 240);
        assert_eq!(count_all_positions(&table), 120 * 121);
        // Dense indices would take over 20 MB.
        assert!(
            table.store.memory_bytes() < 500_000,
            "{}",
            table.store.memory_bytes()
        );
    });
}

#[test]
fn scanning_for_duplicates_is_linear_without_inverses() {
    let space = build_dial_space(&[2, 250], Metric::Listed);
    run_in_pool(2, || {
        let budget = MemoryBudget::new(AMPLE_BYTES);
        let mut table = create_table(&space, CosetChoice::Empty, 251, Backend::best(), &budget);
        expand_to_depth(&mut table, 251);
        assert_eq!(count_all_positions(&table), 500);
        // Scanning every earlier level would cost over 90,000.
        assert!(table.scan_cost < 5000, "{}", table.scan_cost);
    });
}

#[test]
fn bucket_larger_than_the_scratch_memory_is_built_in_passes() {
    let space = build_cube_space(Metric::Qtm, "R2 L,F,F R", "corners:place");
    run_in_pool(2, || {
        let budget = MemoryBudget::new(AMPLE_BYTES);
        let mut table = create_table(&space, CosetChoice::Empty, 12, Backend::best(), &budget);
        // The entries take 320 kB, and the candidates of the largest level 6 MB.
        let _unavailable = budget.reserve(budget.available_bytes() - 700_000).unwrap();
        expand_to_depth(&mut table, 12);
        assert_eq!(count_all_positions(&table), 40_320);
    });
}

#[test]
fn table_keeps_its_levels_at_the_memory_limit() {
    let space = build_cube_space(Metric::Qtm, "", "");
    run_in_pool(2, || {
        let budget = MemoryBudget::new(AMPLE_BYTES);
        let mut table = create_table(&space, CosetChoice::Empty, 5, Backend::best(), &budget);
        // Depth 5 takes 1.9 MB.
        let unavailable = budget
            .reserve(budget.available_bytes() - 1_500_000)
            .unwrap();
        expand_to_depth(&mut table, 4);
        let error = table.expand_level(&NullObserver, &|_| {}).unwrap_err();
        assert!(error.is_out_of_memory(), "{error}");
        assert_eq!(table.level_count(), 5);

        drop(unavailable);
        expand_to_depth(&mut table, 5);
        assert_eq!(table.count_positions(5), 93_840);
        drop(table);
        assert_eq!(budget.available_bytes(), AMPLE_BYTES);
    });
}
