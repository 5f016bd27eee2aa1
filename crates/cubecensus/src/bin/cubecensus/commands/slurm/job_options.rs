//! The options that are passed to `sbatch`. Each is validated, because a script holds it unquoted.

const MIN_WARNING_SECONDS: u64 = 15;
const MAX_WARNING_SECONDS: u64 = 60;
/// A task is warned when its time limit divided by this remains, within the bounds above.
const WARNING_DIVISOR: u64 = 4;
/// The punctuation that Slurm's options use, and that `#SBATCH` lines take literally.
const SAFE_PUNCTUATION: &str = "-_.,:=+/@%&|*[]()";

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Slurm")]
pub(super) struct JobArgs {
    /// The partition, or several separated by commas
    #[arg(long, value_name = "NAME", value_parser = parse_word)]
    partition: Option<String>,

    /// The account to charge
    #[arg(long, value_name = "NAME", value_parser = parse_word)]
    account: Option<String>,

    /// Each task's time limit, as minutes, H:M:S or D-H:M:S; near it a task saves and requeues
    #[arg(long, value_name = "LIMIT", value_parser = parse_time_limit)]
    time: Option<TimeLimit>,

    /// The maximum number of shards that run at the same time
    #[arg(long = "at-once", value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_running_count: Option<u32>,

    /// Another option for sbatch, such as --sbatch=--qos=long, which overrides any generated one;
    /// repeat for several
    #[arg(long = "sbatch", value_name = "OPTION", allow_hyphen_values = true)]
    #[arg(value_parser = parse_long_option)]
    extra_options: Vec<String>,
}

#[derive(Clone, Debug)]
struct TimeLimit {
    /// The limit as the user wrote it.
    text: String,
    seconds: u64,
}

impl JobArgs {
    /// Lists the options of both jobs. They come last in a script, where they override the others.
    pub(super) fn list_common_options(&self) -> Vec<String> {
        let values = [
            ("partition", self.partition.as_ref()),
            ("account", self.account.as_ref()),
            ("time", self.time.as_ref().map(|time| &time.text)),
        ];
        values
            .into_iter()
            .filter_map(|(name, value)| Some(format!("--{name}={}", value?)))
            .chain(self.extra_options.iter().cloned())
            .collect()
    }

    /// Lists the options of an array of `shard_count` tasks, each signalled in time to requeue.
    pub(super) fn list_array_options(&self, shard_count: u32) -> Vec<String> {
        let throttle = self.max_running_count.map(|count| format!("%{count}"));
        let warning_seconds = self.time.as_ref().map_or(MAX_WARNING_SECONDS, |time| {
            (time.seconds / WARNING_DIVISOR).clamp(MIN_WARNING_SECONDS, MAX_WARNING_SECONDS)
        });
        vec![
            format!(
                "--array=0-{}{}",
                shard_count - 1,
                throttle.unwrap_or_default()
            ),
            "--requeue".into(),
            format!("--signal=B:USR1@{warning_seconds}"),
        ]
    }

    /// Returns the last value that `--sbatch` gives to the option `name`, which is empty for a
    /// flag.
    ///
    /// Like `sbatch`, this accepts an abbreviation of `name`, down to `shortest_name`.
    pub(super) fn find_extra_option(&self, name: &str, shortest_name: &str) -> Option<&str> {
        self.extra_options.iter().rev().find_map(|option| {
            let (given_name, value) = option.split_once('=').unwrap_or((option, ""));
            (name.starts_with(given_name) && given_name.starts_with(shortest_name)).then_some(value)
        })
    }
}

/// Validates `text` as one word that needs no quoting.
fn parse_word(text: &str) -> Result<String, &'static str> {
    let is_safe =
        |character: char| character.is_alphanumeric() || SAFE_PUNCTUATION.contains(character);
    match !text.is_empty() && text.chars().all(is_safe) {
        true => Ok(text.into()),
        false => Err("give one word, without spaces, quotes or other shell metacharacters"),
    }
}

/// Validates `text` as one option of the form `--name` or `--name=value`.
fn parse_long_option(text: &str) -> Result<String, &'static str> {
    match text.starts_with("--") {
        true => parse_word(text),
        false => Err("give the option in its long form, such as --qos=long"),
    }
}

/// Parses `text` in one of the six forms that `sbatch --time` accepts.
fn parse_time_limit(text: &str) -> Result<TimeLimit, &'static str> {
    match parse_seconds(text) {
        Some(seconds @ 1..) => Ok(TimeLimit {
            text: text.into(),
            seconds,
        }),
        _ => Err("give a positive time as minutes, M:S, H:M:S, D-H, D-H:M or D-H:M:S"),
    }
}

/// Converts the time limit `text` to seconds.
fn parse_seconds(text: &str) -> Option<u64> {
    let parse_field = |field: &str| {
        let number = field
            .parse::<u32>()
            .ok()
            .filter(|_| !field.starts_with('+'));
        number.map(u64::from)
    };
    let (day_count, clock) = match text.split_once('-') {
        Some((days, clock)) => (Some(parse_field(days)?), clock),
        None => (None, text),
    };
    let fields: Vec<_> = clock.split(':').map(parse_field).collect::<Option<_>>()?;
    let unit_seconds: &[u64] = match (day_count, fields.len()) {
        (None, 1 | 2) => &[60, 1],
        (_, 1..=3) => &[3600, 60, 1],
        _ => return None,
    };
    let clock_seconds: u64 = fields
        .iter()
        .zip(unit_seconds)
        .map(|(field, unit)| field * unit)
        .sum();
    Some(day_count.unwrap_or(0) * 86_400 + clock_seconds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_limits_are_parsed_as_sbatch_parses_them() {
        let to_seconds = |text| parse_time_limit(text).ok().map(|limit| limit.seconds);
        let valid = ["90", "2:30", "1:00:05", "2-3", "1-0:30", "1-1:01:01"];
        let expected = [5400, 150, 3605, 183_600, 88_200, 90_061];
        assert_eq!(valid.map(to_seconds), expected.map(Some));
        let invalid = ["", "0", "1h", "-5", "+5", "1:2:3:4", "1-2-3"];
        assert_eq!(invalid.map(to_seconds), [None; 7]);
    }
}
