//! The network and its kernel, compared with permuting one bit at a time.

use bitvec::prelude::*;
use cubecensus_puzzle::Permutation;
use cubecensus_simd::Backend;
use fastrand::Rng;
use itertools::Itertools;

use super::involution::{FlatCycles, find_centraliser_element};
use super::{BATCH_SIZE, PermutationNetwork, RowOperation, RowQueue};
use crate::bitset::random::CounterRng;

/// Returns a uniform permutation of `point_count` points, drawn from `rng`.
fn sample_permutation(point_count: usize, rng: &mut Rng) -> Permutation {
    let mut sources = (0..point_count as u32).collect_vec();
    rng.shuffle(&mut sources);
    Permutation::from_sources(sources).unwrap()
}

/// Returns a uniform element of the hyperoctahedral group on the vertices of a cube of `dimension`.
fn sample_cube_symmetry(dimension: usize, rng: &mut Rng) -> Permutation {
    let axes = sample_permutation(dimension, rng);
    let reflection = rng.u32(..1 << dimension);
    let map_vertex = |vertex: u32| {
        let coordinates = (0..dimension).map(|axis| (vertex >> axes.source(axis) & 1) << axis);
        coordinates.sum::<u32>() ^ reflection
    };
    Permutation::from_sources((0..1 << dimension).map(map_vertex).collect()).unwrap()
}

/// Returns a uniform rotation of a cycle of `point_count` points.
fn sample_rotation(point_count: usize, rng: &mut Rng) -> Permutation {
    let mut sources = (0..point_count as u32).collect_vec();
    sources.rotate_left(rng.usize(..point_count));
    Permutation::from_sources(sources).unwrap()
}

/// Builds the network with `base` for the group that `sample` draws from.
fn build_network(base: &[u32], mut sample: impl FnMut() -> Permutation) -> PermutationNetwork {
    let samples = (0..40).map(|_| sample()).collect_vec();
    let bit_count = samples[0].sources().len();
    let rng = &mut CounterRng::default();
    PermutationNetwork::new(bit_count, base, samples, 20, rng, |_, _| Ok(())).unwrap()
}

/// Returns the control bits of `element` in `network`, whose base is `base`.
fn sift_element(
    network: &PermutationNetwork,
    base: &[u32],
    element: &Permutation,
) -> Option<Vec<u32>> {
    let mut images = base
        .iter()
        .map(|&point| element.sources()[point as usize])
        .collect_vec();
    let mut control_bits = vec![0; network.stage_count().div_ceil(32)];
    network.sift(&mut images, &mut control_bits)?;
    Some(control_bits)
}

/// Checks the kernel on every back end, for the group with `base` that `sample` draws from.
fn check_kernel(base: &[u32], sample: impl Fn(&mut Rng) -> Permutation) -> PermutationNetwork {
    const TARGET_COUNT: usize = 700;
    let mut rng = Rng::with_seed(1);
    let network = build_network(base, || sample(&mut rng));
    let bit_count = network.bit_count();
    let word_count = bit_count.div_ceil(64);
    for operation_count in [1, 7, 65, BATCH_SIZE, 2 * BATCH_SIZE + 3] {
        let mut expected = bitvec![u64, Lsb0; 0; TARGET_COUNT * word_count * 64];
        let mut inputs = Vec::new();
        for _ in 0..operation_count {
            let element = sample(&mut rng);
            let control_bits = sift_element(&network, base, &element).unwrap();
            assert_eq!(
                network.compute_destinations(&control_bits),
                element.inverse().sources()
            );
            let source: BitVec<u64> = (0..word_count * 64)
                .map(|bit| bit < bit_count && rng.u8(..4) == 0)
                .collect();
            let target_offset = rng.usize(..TARGET_COUNT) * word_count;
            for bit in (0..bit_count).filter(|&bit| source[element.source(bit)]) {
                expected.set(target_offset * 64 + bit, true);
            }
            inputs.push((source, control_bits, target_offset));
        }
        for backend in Backend::available() {
            let mut rows = vec![0; TARGET_COUNT * word_count];
            let mut queue = RowQueue::new(backend.try_token().unwrap(), &network);
            for (source, control_bits, target_offset) in &inputs {
                let operation = RowOperation {
                    source: source.as_raw_slice(),
                    control_bits,
                    target_offset: *target_offset,
                };
                queue.push(operation, &mut rows);
            }
            queue.finish(&mut rows);
            assert!(
                rows == expected.as_raw_slice(),
                "{backend}, {operation_count} operations"
            );
        }
    }
    network
}

#[test]
fn kernel_applies_fused_involutions() {
    let base = [0, 1, 2, 4, 8, 16, 32, 64, 128, 256];
    let network = check_kernel(&base, |rng| sample_cube_symmetry(9, rng));
    assert!(
        network
            .passes()
            .iter()
            .any(|pass| pass.stage_indices.len() > 1)
    );
}

#[test]
fn kernel_applies_long_cycles_to_rows_with_a_partial_word() {
    for point_count in [1, 3, 63, 65, 729] {
        check_kernel(&[0], |rng| sample_rotation(point_count, rng));
    }
}

#[test]
fn kernel_reads_several_words_of_control_bits() {
    let base = (0..19).collect_vec();
    let network = check_kernel(&base, |rng| sample_permutation(20, rng));
    assert!(network.stage_count() > 64);
}

#[test]
fn sift_rejects_element_outside_the_group() {
    let mut rng = Rng::with_seed(2);
    let network = build_network(&[0, 1], || sample_rotation(5, &mut rng));
    let transposition = Permutation::from_sources(vec![1, 0, 2, 3, 4]).unwrap();
    assert_eq!(sift_element(&network, &[0, 1], &transposition), None);
}

#[test]
fn involution_is_the_half_power_and_commutes_with_its_centraliser_element() {
    let mut rng = Rng::with_seed(3);
    for point_count in (1..14).cycle().take(400) {
        let element = sample_permutation(point_count, &mut rng);
        let order = i64::try_from(element.order()).unwrap();
        let involution = FlatCycles::new(element.sources()).find_involution();
        assert_eq!(
            involution,
            (order % 2 == 0).then(|| element.power(order / 2))
        );
        if let Some(involution) = involution {
            let other = sample_permutation(point_count, &mut rng);
            let centralising = find_centraliser_element(&involution, &other);
            assert!(involution.commutator(&centralising).is_identity());
        }
    }
}
