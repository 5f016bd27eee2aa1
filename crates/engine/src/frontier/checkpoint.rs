//! Serialisation of the frontier table's levels, for the level log of a run directory.
//!
//! A level in the log is its number of non-empty buckets, then the class and the entry count of
//! each bucket in class order, all as little-endian `u32`, and then the bytes of those buckets.

use std::io::{self, Read, Write};

use xxhash_rust::xxh3::Xxh3;

use super::extents::{ExtentTable, MAX_BUCKET_ENTRIES, ZeroedArray, pack_extent};
use super::store::{LevelStatistics, NewLevel, allocate_entries};
use super::table::FrontierTable;
use crate::error::Error;
use crate::observer::Observer;
use crate::run_directory::{LogError, LoggedLevels, read_u32};
use crate::symmetry::sym_coordinate::ClassIndex;

impl LoggedLevels for FrontierTable<'_> {
    fn level_count(&self) -> u32 {
        FrontierTable::level_count(self)
    }

    fn compute_layout_digest(&self) -> u64 {
        compute_layout_digest(self)
    }

    fn write_level(&self, depth: u32, writer: &mut impl Write) -> io::Result<()> {
        write_level(self, depth, writer)
    }

    fn read_level(&mut self, reader: &mut impl Read, _: &dyn Observer) -> Result<(), LogError> {
        let level = read_level(self, reader)?;
        Ok(self.push_level(level)?)
    }
}

/// Returns a digest of what the stored classes and entries of `table` mean.
fn compute_layout_digest(table: &FrontierTable<'_>) -> u64 {
    let coordinates = table.sym_coordinates();
    let mut hasher = Xxh3::new();
    let sizes = [
        table.layout().plane_count(),
        coordinates.symmetry_tables().order(),
        coordinates.class_count(),
        coordinates.projection().slots().len(),
    ];
    let slots =
        (coordinates.projection().slots().iter()).chain(table.layout().projection().slots());
    for &number in sizes.iter().chain(slots) {
        hasher.update(&(number as u64).to_le_bytes());
    }
    for class in 0..coordinates.class_count() as ClassIndex {
        hasher.update(coordinates.representative(class));
    }
    hasher.digest()
}

/// Writes the level of `table` at `depth` to `writer`.
fn write_level(table: &FrontierTable<'_>, depth: u32, writer: &mut impl Write) -> io::Result<()> {
    let level = table.level_index(depth);
    let bucket_count = table.store.statistics(depth).bucket_count as u32;
    writer.write_all(&bucket_count.to_le_bytes())?;
    for class in table.nonempty_classes(depth) {
        writer.write_all(&class.to_le_bytes())?;
        writer.write_all(&(level.bucket(class).len() as u32).to_le_bytes())?;
    }
    for class in table.nonempty_classes(depth) {
        let bucket = level.bucket(class);
        writer.write_all(&bucket.bytes[..bucket.len() * table.layout().plane_count()])?;
    }
    Ok(())
}

/// Reads the next level of `table` from `reader`.
fn read_level(table: &FrontierTable<'_>, reader: &mut impl Read) -> Result<NewLevel, LogError> {
    let coordinates = table.sym_coordinates();
    let class_count = coordinates.class_count_within(table.level_count()) as usize;
    let entry_bytes = table.layout().plane_count();
    let mut statistics = LevelStatistics::default();
    let mut sorted_extents = Vec::new();
    for _ in 0..read_u32(reader)? {
        let class = read_u32(reader)?;
        let entry_count = read_u32(reader)? as usize;
        if class as usize >= class_count || entry_count > MAX_BUCKET_ENTRIES {
            return Err(LogError::Corrupt);
        }
        let offset = statistics.entry_count * entry_bytes;
        sorted_extents.push((class, pack_extent(offset, entry_count)));
        statistics.add_bucket(entry_count, coordinates.orbit_size(class));
    }
    let used_bytes = statistics.entry_count * entry_bytes;
    let extents = if ExtentTable::is_dense_efficient(class_count, sorted_extents.len(), used_bytes)
    {
        let mut extents = ZeroedArray::new(class_count)?;
        for (class, extent) in sorted_extents {
            extents[class as usize] = extent;
        }
        ExtentTable::Dense(extents)
    } else {
        ExtentTable::Sparse(sorted_extents.into())
    };
    if used_bytes + extents.memory_bytes() > table.free_bytes() {
        return Err(Error::out_of_memory().into());
    }
    let mut entries = allocate_entries(used_bytes)?;
    reader.read_exact(&mut entries[..used_bytes])?;
    Ok(NewLevel {
        entries,
        used_bytes,
        extents,
        statistics,
    })
}
