//! A deterministic operation counter, which bounds time and memory equally on every machine.

/// The remaining work, in points accessed.
pub(crate) struct WorkLimit(usize);

/// A computation was abandoned at its [`WorkLimit`].
#[derive(Debug)]
pub(crate) struct WorkLimitExceeded;

impl WorkLimit {
    pub fn new(max_work: usize) -> Self {
        Self(max_work)
    }

    /// Subtracts `work`, and fails if none remains.
    pub fn consume(&mut self, work: usize) -> Result<(), WorkLimitExceeded> {
        self.0 = self.0.saturating_sub(work);
        self.check_available(0)
    }

    /// Fails unless more than `work` remains.
    pub fn check_available(&self, work: usize) -> Result<(), WorkLimitExceeded> {
        (self.0 > work).then_some(()).ok_or(WorkLimitExceeded)
    }
}
