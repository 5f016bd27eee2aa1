//! Spaces, words and published data for the tests.

use cubecensus_analysis::{Means, Word};
use cubecensus_puzzle::{Metric, Position, Puzzle, Space, SpaceOptions};

/// Returns a context with 4 GiB of memory.
pub fn create_means() -> Means<'static> {
    Means::of(1 << 32)
}

/// Builds a space of the cube with `layer_count` layers in `metric`. Empty `moves` or `pieces`
/// select the default.
pub fn build_space(layer_count: usize, metric: Metric, moves: &str, pieces: &str) -> Space {
    let to_option = |text: &str| (!text.is_empty()).then(|| text.into());
    let options = SpaceOptions {
        metric,
        moves: to_option(moves),
        pieces: to_option(pieces),
        ..SpaceOptions::default()
    };
    Puzzle::cube(layer_count).unwrap().space(&options).unwrap()
}

/// Parses `names`, generator names of `space` separated by spaces.
pub fn parse_word(space: &Space, names: &str) -> Word {
    let find_generator = |name| {
        let mut generators = space.generators().iter();
        generators
            .position(|generator| generator.name == name)
            .expect(name)
    };
    names.split_whitespace().map(find_generator).collect()
}

/// Applies `word` to the first goal of `space`.
pub fn apply_to_goal(space: &Space, word: &[usize]) -> Position {
    space.apply_word(&space.goals()[0], word)
}

/// Reads the column at `column_index` of the published table `file_name`.
pub fn read_published_column(file_name: &str, column_index: usize) -> Vec<u128> {
    let rows = cubecensus_data::get_published_file(file_name)
        .unwrap()
        .lines()
        .skip(1);
    rows.map_while(|row| row.split(',').nth(column_index)?.parse().ok())
        .collect()
}

/// Builds spaces that violate assumptions which hold on the 3x3x3, each with a name and with a
/// depth that a naive search reaches quickly.
pub fn build_irregular_spaces() -> Vec<(&'static str, Space, u32)> {
    vec![
        ("free frame", build_space(2, Metric::Ftm, "", ""), 4),
        (
            "identical pieces",
            build_space(3, Metric::Qtm, "", "corners:orient,FR=FL=BR=BL"),
            5,
        ),
        (
            "few pieces",
            build_space(3, Metric::Qtm, "", "DF,DR,DFR"),
            9,
        ),
        (
            "no inverses",
            build_space(3, Metric::Listed, "U,R,D", ""),
            8,
        ),
        ("costs", build_space(3, Metric::Qtm, "U,R2=3,D2=2,F", ""), 7),
        ("one axis", build_space(3, Metric::Qtm, "U,D", ""), 6),
        (
            "slices",
            build_space(3, Metric::Ftm, "U D', R L', F B'", ""),
            6,
        ),
        ("4x4x4", build_space(4, Metric::Qstm, "", ""), 2),
    ]
}

/// Generates a word of `length` uniformly random generators of `space` from `seed`.
pub fn generate_random_word(space: &Space, length: usize, seed: u64) -> Word {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..length)
        .map(|_| rng.usize(..space.generators().len()))
        .collect()
}
