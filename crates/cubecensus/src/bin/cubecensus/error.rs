//! The error type of every command, with one variant for each exit code.

use std::io;

/// The result of a command, or of a step of one.
pub type CliResult<T = ()> = Result<T, CliError>;

/// The reason why a command ended early. `hints` converts the libraries' errors to this type.
#[derive(Debug, thiserror::Error)]
pub enum CliError {
    /// A check failed.
    #[error("{0}")]
    Check(String),
    /// The input is invalid or the request is infeasible. The message gives the cause and a hint.
    #[error("{0}")]
    Input(String),
    /// A signal, a lack of memory or a write error stopped the work.
    #[error("{0}")]
    Stopped(String),
    /// The reader of standard output closed the pipe, which is not a failure.
    #[error("standard output was closed")]
    Closed,
}

impl CliError {
    /// Converts `error`, from a write to standard output.
    pub fn from_stdout_error(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::Closed,
            _ => Self::Stopped(format!("cannot write to standard output: {error}")),
        }
    }

    /// Prefixes the message with `context`, such as the name of a file or a table.
    pub fn with_context(self, context: &str) -> Self {
        self.map_message(|message| format!("{context}: {message}"))
    }

    /// Appends `hint`, which names the option that fixes the problem, to the message.
    pub fn with_hint(self, hint: Option<String>) -> Self {
        match hint {
            Some(hint) => self.map_message(|message| format!("{message}; {hint}")),
            None => self,
        }
    }

    /// Returns the exit code of the process.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Closed => 0,
            Self::Check(_) => 1,
            Self::Input(_) => 2,
            Self::Stopped(_) => 3,
        }
    }

    /// Replaces the message, if there is one, by the result of `rewrite`.
    pub fn map_message(mut self, rewrite: impl FnOnce(&str) -> String) -> Self {
        if let Self::Check(message) | Self::Input(message) | Self::Stopped(message) = &mut self {
            *message = rewrite(message);
        }
        self
    }
}
