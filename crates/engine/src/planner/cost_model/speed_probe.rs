//! A micro-benchmark that scales the cost model to the speed of the processor.
//!
//! Processors with the same instruction set differ in speed by a factor of three.

use std::hint::black_box;
use std::sync::OnceLock;
use std::time::Instant;

use super::coefficients::PROBE_STEP_NS;
use crate::hash::GOLDEN_RATIO;

/// The number of trials. The fastest counts, since other processes only ever slow a trial down.
const TRIAL_COUNT: usize = 48;
/// The steps of one trial, which take some tens of microseconds.
const STEPS_PER_TRIAL: usize = 1024;
/// The time of a step on the slowest supported cores, in steps of the dependency chain. A longer
/// time means that the core's other hardware thread is busy for the moment, which the chain ignores.
const MAX_CHAIN_STEPS_PER_PROBE_STEP: f64 = 12.0;
const STATE_BYTES: usize = 32;
const TABLE_INDEX_BITS: u32 = 12;

/// Returns the time that this processor takes for scalar code, as a multiple of the time that the
/// coefficients assume. The first call takes about a millisecond, and later ones reuse its result.
pub fn measure_processor_factor() -> f64 {
    static FACTOR: OnceLock<f64> = OnceLock::new();
    *FACTOR.get_or_init(|| {
        let mut table = vec![0; 1 << TABLE_INDEX_BITS];
        let mut probe_ns = f64::MAX;
        let mut chain_ns = f64::MAX;
        for _ in 0..TRIAL_COUNT {
            probe_ns = probe_ns.min(time_trial(&mut table));
            chain_ns = chain_ns.min(time_dependency_chain());
        }
        let min_step_ns =
            probe_ns.min(MAX_CHAIN_STEPS_PER_PROBE_STEP * chain_ns) / STEPS_PER_TRIAL as f64;
        // A clock that is too coarse for a trial measures nothing.
        if min_step_ns > 0.0 {
            min_step_ns / PROBE_STEP_NS
        } else {
            1.0
        }
    })
}

/// Returns the nanoseconds of a chain of dependent multiplications, which only the clock rate sets.
fn time_dependency_chain() -> f64 {
    let start = Instant::now();
    let mut value = black_box(GOLDEN_RATIO);
    for _ in 0..STEPS_PER_TRIAL {
        value = value.wrapping_mul(GOLDEN_RATIO).rotate_left(5);
    }
    black_box(value);
    start.elapsed().as_nanos() as f64
}

/// Returns the nanoseconds of one trial. Like a search, each step permutes a state, hashes it and
/// updates a cell of `table`.
fn time_trial(table: &mut [u64]) -> f64 {
    let sources: [u8; STATE_BYTES] = std::array::from_fn(|index| (index * 5 + 3) as u8);
    let mut state = sources;
    let start = Instant::now();
    for step in 0..STEPS_PER_TRIAL {
        state[step % STATE_BYTES] = step as u8;
        // Plain loops compile alike under all optimisation settings, unlike iterator adapters.
        let sources = black_box(&sources);
        let mut hash = 0u64;
        let mut index = 0;
        while index < STATE_BYTES {
            hash ^= u64::from(state[usize::from(sources[index]) % STATE_BYTES]) << index;
            index += 1;
        }
        hash = hash.wrapping_mul(GOLDEN_RATIO);
        table[(hash >> (u64::BITS - TABLE_INDEX_BITS)) as usize] ^= hash;
    }
    black_box(table);
    start.elapsed().as_nanos() as f64
}
