//! Accumulates the Burnside sums of one coset from its distinct keys, with one fixed-point test for
//! each conjugacy class of its symmetries.

use std::cell::LazyCell;

use cubecensus_simd::SimdToken;
use rustc_hash::FxHashSet;

use super::burnside::BurnsideSums;
use super::coset::Coset;
use super::deduplicator::DeduplicatedKeys;
use super::engine::CosetEngine;
use crate::kernels::{FixedPointCounter, FixedPointScratch, KeyCanonicaliser, KeyColumns};
use crate::projection::InversionTable;
use crate::symmetry::tables::SymmetryIndex;

/// The fixed-point test of one symmetry.
struct SymmetryTest<'t> {
    counter: FixedPointCounter<'t>,
    /// The number of symmetries, all with equally many fixed points, that the test represents.
    multiplicity: usize,
}

/// The running sums of one coset.
pub(super) struct SumAccumulator<'t> {
    token: SimdToken,
    /// The number of cosets that this coset represents.
    weight: u128,
    /// Whether fixed points are summed. If not, the sums do not depend on the reduction group.
    counts_classes: bool,
    /// The tests of the coset's stabiliser, except for its reduction group.
    symmetry_tests: Vec<SymmetryTest<'t>>,
    /// The tests of the symmetries that preserve the coset when composed with inversion.
    antisymmetry_tests: Vec<SymmetryTest<'t>>,
    scratch: FixedPointScratch,
    sums: BurnsideSums,
}

impl<'t> SumAccumulator<'t> {
    /// Creates zero sums for `coset` of `engine`.
    #[inline]
    pub fn new(engine: &'t CosetEngine<'t>, coset: Coset<'_>) -> Self {
        let mut accumulator = Self {
            token: engine.table.simd_token(),
            weight: engine.weight(coset.class).into(),
            counts_classes: engine.counts_classes,
            symmetry_tests: Vec::new(),
            antisymmetry_tests: Vec::new(),
            scratch: FixedPointScratch::default(),
            sums: BurnsideSums::default(),
        };
        if engine.counts_classes {
            accumulator.symmetry_tests = build_symmetry_tests(engine, coset);
            accumulator.antisymmetry_tests = build_antisymmetry_tests(engine, coset);
        }
        accumulator
    }

    /// Returns the sums so far.
    pub fn sums(&self) -> BurnsideSums {
        self.sums
    }

    /// Returns the sums since the last call.
    pub fn take_sums(&mut self) -> BurnsideSums {
        std::mem::take(&mut self.sums)
    }

    /// Returns whether the sums of an unreduced coset depend on its keys, and not only their number.
    pub fn needs_keys(&self) -> bool {
        !(self.symmetry_tests.is_empty() && self.antisymmetry_tests.is_empty())
    }

    /// Adds `position_count` positions of the coset, without testing their symmetries.
    pub fn add_positions(&mut self, position_count: usize) {
        self.sums.position_count += self.weight * position_count as u128;
    }

    /// Adds the distinct keys of `candidates`, which are canonical under `canonicaliser`.
    ///
    /// Duplicates are rare, so each sum is that of all candidates minus that of the duplicates.
    pub fn add_keys(
        &mut self,
        candidates: &DeduplicatedKeys<'_>,
        canonicaliser: &KeyCanonicaliser<'_>,
    ) {
        let duplicates = LazyCell::new(|| {
            let mut duplicates = KeyColumns::new(candidates.keys.words_per_key());
            duplicates.gather(
                candidates.keys,
                candidates.base,
                candidates.duplicate_offsets,
            );
            duplicates
        });
        let mut count_fixed_points = |test: &mut SymmetryTest<'_>| {
            let mut count_fixed = |keys, range| {
                test.counter
                    .count_fixed(self.token, canonicaliser, keys, range, &mut self.scratch)
            };
            let among_candidates = count_fixed(candidates.keys, candidates.range.clone());
            let among_duplicates = count_fixed(&duplicates, 0..duplicates.len());
            test.multiplicity * (among_candidates - among_duplicates)
        };
        let symmetric_count: usize = self
            .symmetry_tests
            .iter_mut()
            .map(&mut count_fixed_points)
            .sum();
        let antisymmetric_count: usize = self
            .antisymmetry_tests
            .iter_mut()
            .map(&mut count_fixed_points)
            .sum();
        let key_count = candidates.range.len() - candidates.duplicate_offsets.len();
        let position_count = match canonicaliser.order() {
            1 => key_count,
            _ => {
                canonicaliser.count_positions(candidates.keys, candidates.range.clone())
                    - canonicaliser.count_positions(&duplicates, 0..duplicates.len())
            }
        };
        self.add_positions(position_count);
        if self.counts_classes {
            // By the orbit-stabiliser theorem, each key's images have `order` fixed points in total
            // under the reduction group, of which one for each image is the identity's.
            let reduction_group_count = canonicaliser.order() * key_count - position_count;
            self.sums.symmetric_count +=
                self.weight * (symmetric_count + reduction_group_count) as u128;
            self.sums.antisymmetric_count += self.weight * antisymmetric_count as u128;
        }
    }
}

/// Returns the tests of the symmetries of `engine` that preserve `coset` and are not in its
/// reduction group.
fn build_symmetry_tests<'t>(
    engine: &'t CosetEngine<'t>,
    coset: Coset<'_>,
) -> Vec<SymmetryTest<'t>> {
    let stabiliser = engine.table.sym_coordinates().stabiliser(coset.class);
    let symmetries = stabiliser
        .iter()
        .copied()
        .filter(|symmetry| !coset.reduction_group.contains(symmetry));
    build_tests(engine, coset, None, symmetries.collect())
}

/// Returns the tests of the symmetries of `engine` that map the inverse of `coset` to `coset`.
fn build_antisymmetry_tests<'t>(
    engine: &'t CosetEngine<'t>,
    coset: Coset<'_>,
) -> Vec<SymmetryTest<'t>> {
    let sym_coordinates = engine.table.sym_coordinates();
    let Some(inverse) = engine
        .weights
        .find_self_inverse(sym_coordinates, coset.class)
    else {
        return Vec::new();
    };
    let tables = engine.table.symmetry_tables();
    let symmetries = sym_coordinates
        .stabiliser(coset.class)
        .iter()
        .map(|&symmetry| tables.then(inverse.symmetry, symmetry));
    build_tests(
        engine,
        coset,
        engine.key_inversion.as_deref(),
        symmetries.collect(),
    )
}

/// Returns tests for `symmetries` of `engine`, each composed with `inversion` if that is given.
///
/// If `coset` is unreduced, conjugates under its stabiliser fix equally many keys and share one test.
fn build_tests<'t>(
    engine: &'t CosetEngine<'t>,
    coset: Coset<'_>,
    inversion: Option<&'t InversionTable>,
    mut symmetries: Vec<SymmetryIndex>,
) -> Vec<SymmetryTest<'t>> {
    let tables = engine.table.symmetry_tables();
    let is_reduced = coset.reduction_group.len() > 1;
    let conjugators = if is_reduced {
        &[0]
    } else {
        engine.table.sym_coordinates().stabiliser(coset.class)
    };
    let mut tests = Vec::new();
    while let Some(symmetry) = symmetries.pop() {
        let conjugates: FxHashSet<_> = conjugators
            .iter()
            .map(|&conjugator| tables.conjugate_symmetry(symmetry, conjugator))
            .collect();
        if conjugates.len() > 1 {
            symmetries.retain(|other| !conjugates.contains(other));
        }
        tests.push(SymmetryTest {
            counter: FixedPointCounter::new(
                engine.table.layout(),
                inversion,
                tables.inverse(symmetry),
            ),
            multiplicity: conjugates.len(),
        });
    }
    tests
}
