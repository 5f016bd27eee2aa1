//! The memory budget: an atomic byte counter with RAII reservations.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::error::Error;

/// A limit on the total size of large allocations. Clones share one counter.
#[derive(Clone, Debug)]
pub struct MemoryBudget {
    limit_bytes: u64,
    reserved_bytes: Arc<AtomicU64>,
}

impl MemoryBudget {
    /// Creates a budget of `limit_bytes`.
    pub fn new(limit_bytes: u64) -> Self {
        Self {
            limit_bytes,
            reserved_bytes: Arc::default(),
        }
    }

    /// Returns the size of the whole budget.
    pub fn limit_bytes(&self) -> u64 {
        self.limit_bytes
    }

    /// Returns the size of the part that is not reserved.
    pub fn available_bytes(&self) -> u64 {
        self.limit_bytes - self.reserved_bytes.load(Ordering::Relaxed)
    }

    /// Reserves `bytes` until the result is dropped. Call this before allocating them.
    ///
    /// # Errors
    ///
    /// Fewer than `bytes` are available.
    pub fn reserve(&self, bytes: u64) -> Result<Reservation, Error> {
        let mut reservation = self.reserve_nothing();
        reservation.grow(bytes)?;
        Ok(reservation)
    }

    /// Returns a reservation of 0 bytes, which can grow.
    pub fn reserve_nothing(&self) -> Reservation {
        Reservation {
            budget: self.clone(),
            bytes: 0,
        }
    }
}

/// A part of a [`MemoryBudget`], which is returned on drop.
#[derive(Debug)]
#[must_use = "dropping a reservation releases it"]
pub struct Reservation {
    budget: MemoryBudget,
    bytes: u64,
}

impl Reservation {
    /// Returns the size of the reservation.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Returns the budget that the reservation is part of.
    pub fn budget(&self) -> &MemoryBudget {
        &self.budget
    }

    /// Adds `additional_bytes` to the reservation.
    ///
    /// # Errors
    ///
    /// Fewer than `additional_bytes` are available. The reservation is then unchanged.
    pub fn grow(&mut self, additional_bytes: u64) -> Result<(), Error> {
        let add = |reserved: u64| {
            let total = reserved.checked_add(additional_bytes)?;
            (total <= self.budget.limit_bytes).then_some(total)
        };
        (self.budget.reserved_bytes)
            .try_update(Ordering::Relaxed, Ordering::Relaxed, add)
            .map_err(|_| Error::out_of_memory())?;
        self.bytes += additional_bytes;
        Ok(())
    }

    /// Grows or shrinks the reservation to `bytes`.
    ///
    /// # Errors
    ///
    /// The increase is not available. The reservation is then unchanged.
    pub fn resize(&mut self, bytes: u64) -> Result<(), Error> {
        if bytes > self.bytes {
            return self.grow(bytes - self.bytes);
        }
        self.release(self.bytes - bytes);
        Ok(())
    }

    /// Returns `bytes` of the reservation to the budget.
    fn release(&mut self, bytes: u64) {
        self.budget
            .reserved_bytes
            .fetch_sub(bytes, Ordering::Relaxed);
        self.bytes -= bytes;
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.release(self.bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reservations_share_the_limit_and_are_released_on_drop() {
        let budget = MemoryBudget::new(100);
        let mut first = budget.reserve(60).unwrap();
        assert!(budget.clone().reserve(41).unwrap_err().is_out_of_memory());
        let second = budget.reserve(40).unwrap();
        assert!(first.grow(u64::MAX).unwrap_err().is_out_of_memory());
        first.resize(10).unwrap();
        assert_eq!(budget.available_bytes(), 50);
        drop((first, second));
        assert_eq!(budget.available_bytes(), 100);
    }
}
