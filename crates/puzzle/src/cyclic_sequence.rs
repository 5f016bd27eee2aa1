//! Period and lexicographically minimal rotation of a cyclic sequence, such as a piece's colours.

use std::cmp::Ordering;

/// Returns the smallest positive rotation that leaves `sequence` unchanged.
pub(crate) fn find_period<T: Eq>(sequence: &[T]) -> usize {
    let length = sequence.len();
    let is_period = |&shift: &usize| {
        length.is_multiple_of(shift) && sequence[shift..] == sequence[..length - shift]
    };
    (1..length).find(is_period).unwrap_or(length)
}

/// Returns the start index of the lexicographically minimal rotation of `sequence`, in linear time.
pub(crate) fn find_min_rotation(sequence: &[usize]) -> usize {
    let mut best_start = 0;
    let mut candidate_start = 1;
    let mut match_length = 0;
    while candidate_start < sequence.len() && match_length < sequence.len() {
        let get_item = |start: usize| sequence[(start + match_length) % sequence.len()];
        // No start within the matched prefix of the greater rotation can be minimal.
        match get_item(best_start).cmp(&get_item(candidate_start)) {
            Ordering::Equal => match_length += 1,
            Ordering::Less => {
                candidate_start += match_length + 1;
                match_length = 0;
            }
            Ordering::Greater => {
                best_start = candidate_start.max(best_start + match_length + 1);
                candidate_start = best_start + 1;
                match_length = 0;
            }
        }
    }
    best_start
}
