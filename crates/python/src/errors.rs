//! Maps the libraries' typed errors to the package's exceptions.

use cubecensus::Ending;
use cubecensus::checks::FailedChecks;
use cubecensus::engine::{self, ErrorKind, PlanError};
use cubecensus_puzzle::Unreachable;
use pyo3::{PyErr, import_exception};

import_exception!(cubecensus._errors, CheckError);
import_exception!(cubecensus._errors, CheckpointError);
import_exception!(cubecensus._errors, InfeasibleError);
import_exception!(cubecensus._errors, InputError);
import_exception!(cubecensus._errors, StoppedError);
import_exception!(cubecensus._errors, UnreachableError);

/// An exception that can be created without the GIL.
pub struct Exception(PyErr);

pub type Result<T> = std::result::Result<T, Exception>;

impl Exception {
    /// Creates the exception for an invalid argument, with `message`.
    pub fn for_input(message: impl ToString) -> Self {
        Self(InputError::new_err(message.to_string()))
    }
}

/// Returns whether a run with `ending` covers the whole space, and why it stopped, if it did.
pub fn describe_ending(ending: &Ending) -> (bool, Option<String>) {
    match ending {
        Ending::Stopped(reason) => (false, Some(reason.to_string())),
        _ => (*ending == Ending::Complete, None),
    }
}

impl From<Exception> for PyErr {
    fn from(exception: Exception) -> Self {
        exception.0
    }
}

impl From<cubecensus_puzzle::Error> for Exception {
    fn from(error: cubecensus_puzzle::Error) -> Self {
        match error {
            cubecensus_puzzle::Error::Facelets(_) => {
                Self(UnreachableError::new_err(error.to_string()))
            }
            _ => Self::for_input(error),
        }
    }
}

impl From<Unreachable> for Exception {
    fn from(cause: Unreachable) -> Self {
        Self(UnreachableError::new_err(format!(
            "this position is not reachable: {cause}"
        )))
    }
}

impl From<engine::Error> for Exception {
    fn from(error: engine::Error) -> Self {
        let message = error.to_string();
        Self(match (error.kind(), error) {
            (ErrorKind::Aborted, _) => StoppedError::new_err(message),
            (ErrorKind::CheckFailed, _) => CheckError::new_err(message),
            (_, engine::Error::Plan(PlanError::Infeasible(_))) => InfeasibleError::new_err(message),
            (_, engine::Error::Checkpoint(_)) => CheckpointError::new_err(message),
            _ => InputError::new_err(message),
        })
    }
}

impl From<FailedChecks> for Exception {
    fn from(failures: FailedChecks) -> Self {
        Self(CheckError::new_err(failures.to_string()))
    }
}

impl From<cubecensus_analysis::Error> for Exception {
    fn from(error: cubecensus_analysis::Error) -> Self {
        use cubecensus_analysis::Error;
        let message = error.to_string();
        match error {
            Error::Engine(error) => error.into(),
            Error::InsufficientMemory { .. } => Self(InfeasibleError::new_err(message)),
            Error::InvalidSolution { .. } => Self(CheckError::new_err(message)),
            _ => Self::for_input(message),
        }
    }
}
