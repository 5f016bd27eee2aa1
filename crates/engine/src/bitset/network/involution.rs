//! Finds involutions in a permutation group: as powers of an element, and by Bray's method in the
//! centraliser of another involution.
//!
//! Networks evaluate thousands of permutations with thousands of short cycles each, so cycles are
//! stored in one flat array, and powers are computed cycle by cycle.

use cubecensus_puzzle::Permutation;

/// The cycles of a permutation, fixed points included, each in the order of its sources.
pub struct FlatCycles {
    points: Vec<u32>,
    /// The offset in `points` of each cycle, and then the number of points.
    offsets: Vec<u32>,
}

impl FlatCycles {
    /// Decomposes the permutation with `sources`.
    pub fn new(sources: &[u32]) -> Self {
        // Bytes, not bits: the test-and-set is in the loop's dependency chain.
        let mut visited = vec![false; sources.len()];
        let mut points = Vec::with_capacity(sources.len());
        let mut offsets = Vec::with_capacity(sources.len() + 1);
        offsets.push(0);
        for start in 0..sources.len() {
            if visited[start] {
                continue;
            }
            let mut point = start;
            while !std::mem::replace(&mut visited[point], true) {
                points.push(point as u32);
                point = sources[point] as usize;
            }
            offsets.push(points.len() as u32);
        }
        Self { points, offsets }
    }

    /// Returns the points of each cycle.
    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        let bounds = self.offsets.array_windows();
        bounds.map(|&[start, end]| &self.points[start as usize..end as usize])
    }

    /// Returns the power of the permutation that has order 2, or `None` if its order is odd.
    pub fn find_involution(&self) -> Option<Permutation> {
        let max_valuation = self
            .iter()
            .map(|cycle| cycle.len().trailing_zeros())
            .max()?;
        (max_valuation > 0).then(|| self.compute_half_power(max_valuation))
    }

    /// Returns the permutation to the power of half its order, rounded down. `max_valuation` is the
    /// exponent of 2 in that order.
    fn compute_half_power(&self, max_valuation: u32) -> Permutation {
        let mut sources: Vec<_> = (0..self.points.len() as u32).collect();
        for cycle in self.iter() {
            if cycle.len().trailing_zeros() == max_valuation {
                let (first_half, second_half) = cycle.split_at(cycle.len() / 2);
                for (&point, &source) in cycle.iter().zip(second_half.iter().chain(first_half)) {
                    sources[point as usize] = source;
                }
            }
        }
        Permutation::from_sources(sources).expect("rotating cycles gives a permutation")
    }
}

/// Whether the permutations with the sources `a` and `b` commute, and each is its own inverse.
pub fn are_commuting_involutions(a: &[u32], b: &[u32]) -> bool {
    a.iter().zip(b).zip(0..).all(|((&from_a, &from_b), point)| {
        let from_a = from_a as usize;
        let from_b = from_b as usize;
        a[from_a] == point && b[from_b] == point && b[from_a] == a[from_b]
    })
}

/// Returns an element that commutes with `involution`, made from it and `element` (John Bray, 2000).
pub fn find_centraliser_element(involution: &Permutation, element: &Permutation) -> Permutation {
    let conjugate = element.then(involution).then(&element.inverse());
    let commutator = FlatCycles::new(conjugate.then(involution).sources());
    commutator
        .find_involution()
        .unwrap_or_else(|| commutator.compute_half_power(0).then(element))
}
