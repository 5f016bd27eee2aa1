//! Property tests of each operation against its scalar definition, on every supported back end.

use cubecensus_simd::prelude::*;
use cubecensus_simd::{
    Backend, compress_store, compress_store_u16, dispatch, encode_split_index, load, lookup,
    lookup_split, pack_fields, unpack_fields,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The distance in the random bytes between the inputs of consecutive fields.
const FIELD_STRIDE: usize = 24;

#[inline(always)]
fn check_lookup<S: Simd, const BITS: usize>(simd: S, table: &[u8; 256], bytes: &[u8]) {
    let values = lookup::<S, BITS>(simd, table, load(simd, bytes));
    for (&actual, &byte) in values.as_slice().iter().zip(bytes) {
        let expected = table[usize::from(byte) % (1 << BITS)];
        assert_eq!(actual, expected, "{simd:?}, {BITS} bits");
    }
}

/// Packs the fields of `bytes`, mapped by `table`, under `lane_mask` and in full, and unpacks them.
#[inline(always)]
fn check_packing<S: Simd, const BITS: usize>(
    simd: S,
    table: &[u8; 256],
    bytes: &[u8],
    lane_mask: u64,
) {
    let table = &table.map(|value| value >> (8 - BITS));
    let read_value = |field_index: usize, lane: usize| {
        table[usize::from(bytes[FIELD_STRIDE * field_index + lane]) % (1 << BITS)]
    };
    let pack_word = |lane: usize| -> u64 {
        (0..64 / BITS)
            .map(|index| u64::from(read_value(index, lane)) << (index * BITS))
            .sum()
    };
    let get_field = |field_index| (table, load(simd, &bytes[FIELD_STRIDE * field_index..]));
    let mut words = [0; 64];
    for lane_mask in [lane_mask, u64::MAX] {
        let count = pack_fields::<S, BITS, 64>(simd, get_field, lane_mask, &mut words);
        let lanes = (0..S::u8s::LEN).filter(|lane| lane_mask >> lane & 1 == 1);
        let expected: Vec<_> = lanes.map(pack_word).collect();
        assert_eq!(words[..count], expected, "{simd:?}, {BITS} bits");
    }
    let mut fields = Vec::new();
    unpack_fields::<S, BITS>(simd, &words, |_, values| fields.push(values));
    assert_eq!(fields.len(), 64 / BITS);
    for (field_index, values) in fields.iter().enumerate() {
        let expected: Vec<_> = (0..S::u8s::LEN)
            .map(|lane| read_value(field_index, lane))
            .collect();
        assert_eq!(values.as_slice(), expected, "{simd:?}, {BITS} bits");
    }
}

#[inline(always)]
fn check_compress_store<S: Simd>(simd: S, words: &[u64], lane_mask: u64) {
    let mut output = [0; 8];
    let count = compress_store(
        simd,
        load::<S, S::u64s>(simd, words),
        lane_mask,
        &mut output,
    );
    let lanes = (0..S::u64s::LEN).filter(|lane| lane_mask >> lane & 1 == 1);
    let expected: Vec<_> = lanes.map(|lane| words[lane]).collect();
    assert_eq!(output[..count], expected, "{simd:?}");
}

#[inline(always)]
fn check_narrow_compressions<S: Simd>(simd: S, bytes: &[u8], lane_mask: u64) {
    let list_lanes = |lane_count| (0..lane_count).filter(move |lane| lane_mask >> lane & 1 == 1);
    let words: Vec<u32> = bytes.iter().map(|&byte| u32::from(byte) * 65_793).collect();
    let mut output = [0; 16];
    let count = compress_store(
        simd,
        load::<S, S::u32s>(simd, &words),
        lane_mask,
        &mut output,
    );
    assert!(
        list_lanes(S::u32s::LEN)
            .map(|lane| &words[lane])
            .eq(&output[..count]),
        "{simd:?}"
    );

    let halves: Vec<u16> = bytes.iter().map(|&byte| u16::from(byte) * 251).collect();
    let mut output = [0; 32];
    let count = compress_store_u16(simd, load(simd, &halves), lane_mask, &mut output);
    assert!(
        list_lanes(S::u16s::LEN)
            .map(|lane| &halves[lane])
            .eq(&output[..count]),
        "{simd:?}"
    );
}

#[inline(always)]
fn check_split_lookup<S: Simd>(simd: S, table: &[u8; 32], bytes: &[u8]) {
    let indices: Vec<_> = bytes.iter().map(|&byte| usize::from(byte) / 8).collect();
    let add_ignored_bits = |(&index, &byte): (_, &u8)| encode_split_index(index) | (byte % 8) << 4;
    let split_indices: Vec<_> = indices.iter().zip(bytes).map(add_ignored_bits).collect();
    let values = lookup_split(simd, table, load(simd, &split_indices));
    for (&actual, &index) in values.as_slice().iter().zip(&indices) {
        assert_eq!(actual, table[index], "{simd:?}");
    }
}

fn create_config() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(create_config())]

    #[test]
    fn operations_match_their_definitions(
        table in vec(any::<u8>(), 256),
        bytes in vec(any::<u8>(), 512),
        words in vec(any::<u64>(), 8),
        lane_mask: u64,
    ) {
        let table: [u8; 256] = table.try_into().unwrap();
        for backend in Backend::available() {
            dispatch!(backend.try_token().unwrap(), simd => {
                check_lookup::<_, 4>(simd, &table, &bytes);
                check_lookup::<_, 5>(simd, &table, &bytes);
                check_lookup::<_, 6>(simd, &table, &bytes);
                check_lookup::<_, 8>(simd, &table, &bytes);
                check_packing::<_, 4>(simd, &table, &bytes, lane_mask);
                check_packing::<_, 5>(simd, &table, &bytes, lane_mask);
                check_packing::<_, 6>(simd, &table, &bytes, lane_mask);
                check_packing::<_, 8>(simd, &table, &bytes, lane_mask);
                check_compress_store(simd, &words, lane_mask);
                check_narrow_compressions(simd, &bytes, lane_mask);
                check_split_lookup(simd, table.first_chunk().unwrap(), &bytes);
            });
        }
    }
}

#[test]
fn a_back_end_of_another_architecture_is_rejected() {
    let is_arm = cfg!(target_arch = "aarch64");
    let unsupported = if is_arm { Backend::Avx2 } else { Backend::Neon };
    assert_eq!(unsupported.try_token().unwrap_err().0, unsupported);
    assert_eq!(Backend::Neon.try_token().is_ok(), is_arm);
}
