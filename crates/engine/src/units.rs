//! Formatting of durations, sizes and magnitudes for messages.

/// Formats `seconds` in the unit that suits the magnitude, from milliseconds to years.
pub fn format_duration(seconds: f64) -> String {
    const DAY: f64 = 86_400.0;
    let (unit_seconds, unit_name) = match seconds {
        ..1.0 => return format!("{:.0} ms", (seconds * 1e3).ceil()),
        ..120.0 => (1.0, "s"),
        ..7_200.0 => (60.0, "min"),
        _ if seconds < 2.0 * DAY => (3_600.0, "hours"),
        _ if seconds < 730.0 * DAY => (DAY, "days"),
        _ => (365.25 * DAY, "years"),
    };
    format!("{} {unit_name}", format_approximate(seconds / unit_seconds))
}

/// Formats `bytes` in SI units.
pub fn format_bytes(bytes: u64) -> String {
    bytesize::ByteSize(bytes).display().si().to_string()
}

/// Formats `value` with two to four significant digits.
pub fn format_approximate(value: f64) -> String {
    match value {
        ..10.0 => format!("{value:.1}"),
        ..1e4 => format!("{value:.0}"),
        _ => format!("{value:.1e}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn duration_unit_follows_magnitude() {
        let actual = [0.0123, 2.54, 600.0, 36e3, 864e3, 1e13].map(format_duration);
        let expected = [
            "13 ms",
            "2.5 s",
            "10 min",
            "10 hours",
            "10 days",
            "3.2e5 years",
        ];
        assert_eq!(actual, expected);
    }
}
