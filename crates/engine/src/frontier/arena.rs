//! A bump allocator over the entry buffer of the level being built.

/// A contiguous unused range of a level's entry buffer.
#[derive(Default)]
pub(super) struct Arena<'a> {
    pub free: &'a mut [u8],
    /// The offset of `free` in the buffer.
    pub offset: usize,
}

impl<'a> Arena<'a> {
    /// Splits off the first `byte_count` free bytes, or returns `None` if there are fewer.
    pub fn allocate(&mut self, byte_count: usize) -> Option<Self> {
        let allocation = Self {
            free: self.free.split_off_mut(..byte_count)?,
            offset: self.offset,
        };
        self.offset += byte_count;
        Some(allocation)
    }
}
