//! Exit codes and hints for the errors of the Cayley graph and of the syllable analyses.

use cubecensus_analysis::GraphError;
use cubecensus_analysis::syllables::SyllableError;

use crate::error::CliError;

impl From<GraphError> for CliError {
    fn from(error: GraphError) -> Self {
        let hint = match error {
            GraphError::TooManyClasses { .. } => {
                Some("request a smaller depth, or a smaller space with --moves or --pieces".into())
            }
            _ => None,
        };
        Self::Input(error.to_string()).with_hint(hint)
    }
}

impl From<SyllableError> for CliError {
    fn from(error: SyllableError) -> Self {
        let hint = match error {
            SyllableError::PositionMismatch { .. } | SyllableError::LevelMismatch { .. } => {
                return Self::Check(error.to_string());
            }
            SyllableError::SearchLimit { .. } => Some("search further with --depth"),
            SyllableError::TooManyWords { .. } => Some("lower --depth or --show"),
            _ => None,
        };
        Self::Input(error.to_string()).with_hint(hint.map(String::from))
    }
}
