//! The statistics of one row, and the names of their columns.

use std::collections::BTreeMap;

/// A number of positions, and the number of their classes under the space's symmetries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// The number of positions.
    pub positions: u128,
    /// The number of symmetry classes.
    pub classes_sym: u128,
}

/// The requested statistics of the positions at one distance. The others are `None` or empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RowStatistics {
    /// The distance from the goals.
    pub depth: u32,
    /// The row's positions divided by those of the row before, unless that is missing or empty.
    pub branching_factor: Option<f64>,
    /// The positions at which no generator increases the distance.
    pub local_maxima: Option<Tally>,
    /// The positions at which every generator reduces the distance.
    pub strong_maxima: Option<Tally>,
    /// For each number from 0 to that of the generators, the positions at which exactly that many
    /// reduce the distance.
    pub reducing: Vec<Tally>,
    /// The positions that some symmetry other than the identity fixes.
    pub symmetric: Option<Tally>,
    /// The number of classes of each symmetry type that occurs, by the type's name.
    pub symmetry_types: BTreeMap<String, u128>,
}

impl RowStatistics {
    /// Lists the CSV key and the value of each count other than the symmetry types, with the
    /// classes of each if `has_classes`.
    pub fn list_counts(&self, has_classes: bool) -> Vec<(String, u128)> {
        let name_tally = |name: &str, tally: Option<Tally>| Some((name.to_owned(), tally?));
        let reducing = (self.reducing.iter().enumerate())
            .map(|(move_count, &tally)| (format!("reducing_{move_count}"), tally));
        let tallies = (name_tally("local_maxima", self.local_maxima).into_iter())
            .chain(name_tally("strong_maxima", self.strong_maxima))
            .chain(reducing)
            .chain(name_tally("symmetric", self.symmetric));
        let mut counts = Vec::new();
        for (name, tally) in tallies {
            let classes = has_classes.then(|| (format!("{name}_classes_sym"), tally.classes_sym));
            counts.push((name, tally.positions));
            counts.extend(classes);
        }
        counts
    }
}
