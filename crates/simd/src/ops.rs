//! Table lookup by byte shuffles, transposition between byte planes and bit fields, and compressing
//! stores: the operations that the kernels need and `fearless_simd` lacks.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u16x8};

use crate::blocks::{compress_lanes, interleave_blocks, order_blocks};

/// The size of the widest vector. Buffers are padded by this many lanes, so kernels need no tail loop.
pub const MAX_VECTOR_BYTES: usize = 64;

/// Loads a vector from the start of `source`, which may be longer.
#[inline(always)]
pub fn load<S: Simd, V: SimdBase<S>>(simd: S, source: &[V::Element]) -> V {
    V::from_slice(simd, &source[..V::LEN])
}

/// Stores `vector` at the start of `output`, which may be longer.
#[inline(always)]
pub fn store<S: Simd, V: SimdBase<S>>(vector: V, output: &mut [V::Element]) {
    vector.store_slice(&mut output[..V::LEN]);
}

/// Replaces each lane of `bytes` by the entry of `table` that its low `BITS` bits select.
#[inline(always)]
pub fn lookup<S: Simd, const BITS: usize>(simd: S, table: &[u8; 256], bytes: S::u8s) -> S::u8s {
    let entry_count = 1 << BITS;
    let indices = bytes & (entry_count - 1) as u8;
    if simd.level().is_fallback() {
        return S::u8s::from_fn(
            simd,
            #[inline(always)]
            |lane| table[usize::from(indices[lane])],
        );
    }
    if S::u8s::LEN == MAX_VECTOR_BYTES && entry_count <= MAX_VECTOR_BYTES {
        return load::<S, S::u8s>(simd, table).swizzle_dyn(indices);
    }
    // Narrower back ends shuffle 16 entries at a time.
    let low_nibbles = bytes & 15;
    let mut result = S::u8s::block_splat(load(simd, table)).swizzle_dyn_within_blocks(low_nibbles);
    for start in (16..entry_count).step_by(16) {
        let block = S::u8s::block_splat(load(simd, &table[start..]));
        result = indices
            .simd_lt(start as u8)
            .select(result, block.swizzle_dyn_within_blocks(low_nibbles));
    }
    result
}

/// Packs one 64-bit word for each lane whose bit is set in `lane_mask`, from as many fields of `BITS`
/// bits as fit, with field 0 lowest. Stores the words at the start of `output`, and returns their
/// number.
///
/// `get_field` maps a field index to a table and the bytes to [`lookup`] in it. The table's values
/// must fit the field. Only the first `MAX_LANES` lanes may be selected, and that many words of
/// `output` may be overwritten.
#[inline(always)]
pub fn pack_fields<'t, S: Simd, const BITS: usize, const MAX_LANES: usize>(
    simd: S,
    get_field: impl Fn(usize) -> (&'t [u8; 256], S::u8s),
    lane_mask: u64,
    output: &mut [u64],
) -> usize {
    let lane_count = S::u8s::LEN.min(MAX_LANES);
    let words_per_vector = S::u64s::LEN;
    let output = &mut output[..lane_count];
    if simd.level().is_fallback() {
        return pack_fields_scalar::<S, BITS>(get_field, lane_mask as u16, output);
    }
    let mut planes = [S::u8s::splat(simd, 0); 8];
    // Unrolled, so that every shift is a constant and `planes` stays in registers.
    macro_rules! insert_fields {
        ($($field_index:literal)*) => {$(
            if $field_index < 64 / BITS {
                let (table, indices) = get_field($field_index);
                let values = lookup::<S, BITS>(simd, table, indices);
                let byte_index = $field_index * BITS / 8 % 8;
                let shift = $field_index * BITS % 8;
                planes[byte_index] |= values << shift as u32;
                if shift + BITS > 8 {
                    planes[(byte_index + 1) % 8] |= values >> (8 - shift) as u32;
                }
            }
        )*};
    }
    insert_fields!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    let vectors = transpose_planes::<S>(planes)
        .into_iter()
        .take(lane_count / words_per_vector);
    let mut word_count = 0;
    for (vector_index, words) in vectors.enumerate() {
        let first_lane = vector_index * words_per_vector;
        // `min` has no effect, except that it lets the compiler remove the bounds check.
        let free_output = &mut output[word_count.min(first_lane)..];
        word_count += compress_store(
            simd,
            S::u64s::from_bytes(words),
            lane_mask >> first_lane,
            free_output,
        );
    }
    word_count
}

/// Implements [`pack_fields`] without byte shuffles, one lane of `lane_mask` at a time.
#[inline(always)]
fn pack_fields_scalar<'t, S: Simd, const BITS: usize>(
    get_field: impl Fn(usize) -> (&'t [u8; 256], S::u8s),
    mut lane_mask: u16,
    output: &mut [u64],
) -> usize {
    const LANE_COUNT: usize = 16;
    let mut tables = [&[0; 256]; 16];
    let mut planes = [[0; LANE_COUNT]; 16];
    for field_index in 0..64 / BITS {
        let (table, indices) = get_field(field_index);
        tables[field_index] = table;
        store(indices & (u8::MAX >> (8 - BITS)), &mut planes[field_index]);
    }
    let mut word_count = 0;
    while lane_mask != 0 {
        let lane = lane_mask.trailing_zeros() as usize % LANE_COUNT;
        let read_field = |index: usize| u64::from(tables[index][usize::from(planes[index][lane])]);
        output[word_count % LANE_COUNT] =
            (0..64 / BITS).fold(0, |word, index| word | read_field(index) << (index * BITS));
        word_count += 1;
        lane_mask &= lane_mask - 1;
    }
    word_count
}

/// Transposes eight byte `planes` into words: byte `j` of word `i` is lane `i` of plane `j`.
#[inline(always)]
fn transpose_planes<S: Simd>(planes: [S::u8s; 8]) -> [S::u8s; 8] {
    let bytes_01 = interleave_blocks::<S, S::u8s>(planes[0], planes[1]);
    let bytes_23 = interleave_blocks::<S, S::u8s>(planes[2], planes[3]);
    let bytes_45 = interleave_blocks::<S, S::u8s>(planes[4], planes[5]);
    let bytes_67 = interleave_blocks::<S, S::u8s>(planes[6], planes[7]);
    let [low_0, low_1] = interleave_blocks::<S, S::u16s>(bytes_01[0], bytes_23[0]);
    let [low_2, low_3] = interleave_blocks::<S, S::u16s>(bytes_01[1], bytes_23[1]);
    let [high_0, high_1] = interleave_blocks::<S, S::u16s>(bytes_45[0], bytes_67[0]);
    let [high_2, high_3] = interleave_blocks::<S, S::u16s>(bytes_45[1], bytes_67[1]);
    let [words_0, words_1] = interleave_blocks::<S, S::u32s>(low_0, high_0);
    let [words_2, words_3] = interleave_blocks::<S, S::u32s>(low_1, high_1);
    let [words_4, words_5] = interleave_blocks::<S, S::u32s>(low_2, high_2);
    let [words_6, words_7] = interleave_blocks::<S, S::u32s>(low_3, high_3);
    order_blocks::<S, 8>([
        words_0, words_1, words_2, words_3, words_4, words_5, words_6, words_7,
    ])
}

/// The inverse of [`pack_fields`]: calls `visit_field` with the index of each field, and its value in
/// each of the first `words`, one for each byte lane.
#[inline(always)]
pub fn unpack_fields<S: Simd, const BITS: usize>(
    simd: S,
    words: &[u64],
    mut visit_field: impl FnMut(usize, S::u8s),
) {
    let mut planes: [S::u8s; 8] = std::array::from_fn(
        #[inline(always)]
        |vector_index| load::<S, S::u64s>(simd, &words[vector_index * S::u64s::LEN..]).to_bytes(),
    );
    // Each round moves one bit of a byte's index in its word into the index of its vector.
    for _ in 0..3 {
        let (even_0, odd_0) = planes[0].deinterleave(planes[1]);
        let (even_1, odd_1) = planes[2].deinterleave(planes[3]);
        let (even_2, odd_2) = planes[4].deinterleave(planes[5]);
        let (even_3, odd_3) = planes[6].deinterleave(planes[7]);
        planes = [even_0, even_1, even_2, even_3, odd_0, odd_1, odd_2, odd_3];
    }
    for field_index in 0..64 / BITS {
        let byte_index = field_index * BITS / 8;
        let shift = field_index * BITS % 8;
        let mut values = planes[byte_index] >> shift as u32;
        if shift + BITS > 8 {
            values |= planes[byte_index + 1] << (8 - shift) as u32;
        }
        visit_field(field_index, values & (u8::MAX >> (8 - BITS)));
    }
}

/// Stores the lanes of `vector` whose bit is set in `lane_mask` at the start of `output`, and returns
/// their number.
///
/// Bits beyond the vector's lanes are ignored. A whole vector of `output` may be overwritten.
#[inline(always)]
pub fn compress_store<S: Simd, V: SimdBase<S>>(
    simd: S,
    vector: V,
    lane_mask: u64,
    output: &mut [V::Element],
) -> usize {
    if simd.level().is_fallback() {
        let output = &mut output[..V::LEN];
        let mut count = 0;
        for lane in 0..V::LEN {
            output[count % V::LEN] = vector[lane];
            count += (lane_mask >> lane & 1) as usize;
        }
        return count;
    }
    store(compress_lanes(simd, vector, lane_mask), output);
    (lane_mask & (u64::MAX >> (64 - V::LEN))).count_ones() as usize
}

/// For each mask of eight 16-bit lanes, the byte shuffle that moves the selected lanes to the start.
static U16_COMPRESSIONS: [[u8; 16]; 256] = {
    let mut shuffles = [[0; 16]; 256];
    let mut index = 0;
    while index < 256 * 8 {
        let (lane_mask, lane) = (index / 8, index % 8);
        let count = (lane_mask & ((1_usize << lane) - 1)).count_ones() as usize;
        shuffles[lane_mask][2 * count] = 2 * lane as u8;
        shuffles[lane_mask][2 * count + 1] = 2 * lane as u8 + 1;
        index += 1;
    }
    shuffles
};

/// [`compress_store`] for 16-bit lanes, which only AVX-512 compresses in one instruction.
#[inline(always)]
pub fn compress_store_u16<S: Simd>(
    simd: S,
    vector: S::u16s,
    lane_mask: u64,
    output: &mut [u16],
) -> usize {
    if simd.level().is_fallback() || S::u8s::LEN == MAX_VECTOR_BYTES {
        return compress_store(simd, vector, lane_mask, output);
    }
    let mut count = 0;
    for (block_index, lanes) in vector.as_slice().as_chunks::<8>().0.iter().enumerate() {
        let block_mask = (lane_mask >> (8 * block_index)) as u8;
        let shuffle: u8x16<S> = load(simd, &U16_COMPRESSIONS[usize::from(block_mask)]);
        let bytes = load::<S, u16x8<S>>(simd, lanes).to_bytes();
        store(
            u16x8::from_bytes(bytes.swizzle_dyn_within_blocks(shuffle)),
            &mut output[count..],
        );
        count += block_mask.count_ones() as usize;
    }
    count
}
