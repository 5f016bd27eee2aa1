//! Number formatting for human-readable output.

use std::fmt::Display;

pub use cubecensus_engine::internal::units::{format_approximate, format_bytes, format_duration};

/// Formats `integer` with commas between groups of three digits.
pub fn group_digits(integer: impl Display) -> String {
    let text = integer.to_string();
    let digits = text.trim_start_matches('-');
    let mut grouped = text[..text.len() - digits.len()].to_owned();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// Formats `count` with the singular `noun`, as in `1 thread` or `2 threads`.
pub fn pluralise(count: impl Display, noun: &str) -> String {
    let digits = group_digits(count);
    let suffix = if digits == "1" { "" } else { "s" };
    format!("{digits} {noun}{suffix}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_are_grouped_from_the_right() {
        let texts = [0, 999, 1000, -744, -878_880, 8_221_632].map(group_digits);
        let expected = ["0", "999", "1,000", "-744", "-878,880", "8,221,632"];
        assert_eq!(texts, expected);
    }

    #[test]
    fn only_a_count_of_one_is_singular() {
        let texts = [0, 1, 1001].map(|count| pluralise(count, "row"));
        assert_eq!(texts, ["0 rows", "1 row", "1,001 rows"]);
    }
}
