//! The 16-byte record of one suffix: all that the product kernel needs to multiply a bucket by it.

/// The number of bits of a last-move mask that a record and a table entry store.
pub(super) const MASK_BITS: usize = 18;
/// The number of bits of the flips in a record.
const FLIP_BITS: u32 = 12;

/// The packed form of a [`Suffix`].
pub(super) type SuffixRecord = [u32; 4];

/// A bucket, and the symmetry and word that it is multiplied by.
#[derive(Clone, Copy)]
pub(super) struct Suffix {
    /// The source of each digit and of the further twist, as [`SymmetryShuffles::sources`] encodes
    /// it, and then the index of the symmetry.
    ///
    /// [`SymmetryShuffles::sources`]: super::shuffles::SymmetryShuffles::sources
    pub sources: [u8; 8],
    pub bucket_index: u32,
    /// The vector that the word adds to the flips.
    pub flips: u32,
    /// The last moves that make an entry redundant. Only the low `MASK_BITS` bits are used.
    pub pruning_mask: u32,
}

impl Suffix {
    #[inline(always)]
    pub fn pack(self) -> SuffixRecord {
        let [low_sources, high_sources] = bytemuck::cast(self.sources);
        let flips_and_mask = self.flips | self.pruning_mask << FLIP_BITS;
        [low_sources, high_sources, self.bucket_index, flips_and_mask]
    }

    #[inline(always)]
    pub fn unpack(record: &SuffixRecord) -> Self {
        Self {
            sources: bytemuck::cast([record[0], record[1]]),
            bucket_index: record[2],
            flips: record[3] % (1 << FLIP_BITS),
            pruning_mask: record[3] >> FLIP_BITS,
        }
    }
}
