//! Exit codes and hints for the errors of the analyses.

use cubecensus_analysis::Error;
use cubecensus_puzzle::Unreachable;

use crate::error::CliError;

impl From<Error> for CliError {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        let hint = match error {
            Error::Engine(error) => return error.into(),
            Error::Graph(error) => return error.into(),
            Error::Syllable(error) => return error.into(),
            Error::InvalidSolution { .. } | Error::InvalidIdentity { .. } => {
                return Self::Check(message);
            }
            Error::InsufficientMemory { .. } => {
                Some("request less, or raise the limit with --memory")
            }
            Error::IdentitiesUnsupported
            | Error::BoundsWithoutAxes
            | Error::BoundsWithoutDuplicates
            | Error::TooManyGenerators { .. } => Some("choose other --moves or another --metric"),
            Error::SetsUnsupported => Some(
                "use `count` or `list`, or leave out --solved, --within, --goal-pieces and \
                 --goal-moves",
            ),
            Error::BoundsOverflow => Some("choose a smaller group with --moves or --pieces"),
            Error::IdentityLength { .. } => Some("choose another --length"),
            Error::AutomatonTooLarge { .. } => Some("lower --cutoff"),
            Error::WalkLaziness(_) => Some("give a value such as --lazy=0.5"),
            _ => None,
        };
        Self::Input(message).with_hint(hint.map(String::from))
    }
}

impl From<Unreachable> for CliError {
    fn from(cause: Unreachable) -> Self {
        let hint = (cause == Unreachable::RotatedInFixedFrame)
            .then(|| "add --frame free to accept the cube in any rotation".into());
        Self::Check(format!("this position is not reachable: {cause}")).with_hint(hint)
    }
}
