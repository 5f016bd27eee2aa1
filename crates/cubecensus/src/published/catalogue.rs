//! The embedded catalogue: TOML metadata, parsed once, and CSV rows, parsed on first use.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::{LazyLock, OnceLock};

use cubecensus_engine::{Row, Statistics};
use cubecensus_puzzle::{Centers, Error, Frame, Metric, Space, SpaceOptions};
use num_bigint::BigUint;
use serde::{Deserialize, Deserializer};

use crate::loader::load;

static CATALOGUE: LazyLock<Vec<Table>> = LazyLock::new(|| {
    let entries: toml::Table = read_embedded_file("catalogue.toml")
        .parse()
        .expect("the catalogue is valid TOML");
    let parse_entry = |(name, entry): (String, toml::Value)| match entry.try_into() {
        Ok(table) => Table { name, ..table },
        Err(error) => panic!("the catalogue entry {name} is invalid: {error}"),
    };
    entries.into_iter().map(parse_entry).collect()
});

/// A published table, with the definition of its space.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    /// The name in the catalogue.
    #[serde(skip)]
    pub name: String,
    /// A short description of the space.
    pub title: String,
    /// The people who computed the table.
    pub credit: String,
    /// The exact location of the table: a citation, or a file in a repository.
    pub source: String,
    /// A description of `source`, where that is a file in a repository.
    publication: Option<String>,
    /// The puzzle, as an argument of [`load`].
    pub puzzle: String,
    #[serde(deserialize_with = "deserialize_from_str")]
    metric: Option<Metric>,
    moves: Option<String>,
    pieces: Option<String>,
    colors: Option<String>,
    #[serde(default, deserialize_with = "deserialize_from_str")]
    frame: Option<Frame>,
    #[serde(default, deserialize_with = "deserialize_from_str")]
    centers: Option<Centers>,
    #[serde(default)]
    goals: Vec<String>,
    solved: Option<String>,
    within: Option<String>,
    subset_from: Option<String>,
    #[serde(default)]
    goal_pieces: Vec<String>,
    goal_moves: Option<String>,
    #[serde(default)]
    neutral: bool,
    /// The statistics that the table has columns for.
    #[serde(default, deserialize_with = "deserialize_from_str")]
    statistics: Option<Statistics>,
    /// The size of the space; `None` if the table is complete.
    #[serde(default, deserialize_with = "deserialize_from_str")]
    size: Option<BigUint>,
    #[serde(rename = "symmetries")]
    pub(super) symmetry_group_order: Option<usize>,
    #[serde(skip)]
    rows: OnceLock<Vec<Row>>,
}

impl Table {
    /// Returns every table, in the order of the catalogue.
    pub fn all() -> &'static [Self] {
        &CATALOGUE
    }

    /// Finds the table called `name`.
    pub fn find_by_name(name: &str) -> Option<&'static Self> {
        Self::all().iter().find(|table| table.name == name)
    }

    /// Returns where the table was published, in words.
    pub fn publication(&self) -> &str {
        self.publication.as_deref().unwrap_or(&self.source)
    }

    /// Returns the options that define the table's space.
    pub fn space_options(&self) -> SpaceOptions {
        SpaceOptions {
            metric: self.metric.unwrap_or_default(),
            moves: self.moves.clone(),
            pieces: self.pieces.clone(),
            colors: self.colors.clone(),
            frame: self.frame,
            centers: self.centers.unwrap_or_default(),
            goals: self.goals.clone(),
            solved: self.solved.clone(),
            within: self.within.clone(),
            subset_from: self.subset_from.clone(),
            goal_pieces: self.goal_pieces.clone(),
            goal_moves: self.goal_moves.clone(),
            neutral: self.neutral,
            ..SpaceOptions::default()
        }
    }

    /// Builds the table's space.
    ///
    /// # Errors
    ///
    /// Fails if the definition in the catalogue is invalid.
    pub fn build_space(&self) -> Result<Space, Error> {
        load(&self.puzzle)?.space(&self.space_options())
    }

    /// Returns the rows that have a number of positions, in order of depth. An incomplete table may skip depths.
    pub fn rows(&self) -> &[Row] {
        self.rows.get_or_init(|| {
            let parse_row = |(depth, cells): (u32, Vec<(&str, u128)>)| {
                let find_count = |key| cells.iter().find(|cell| cell.0 == key).map(|cell| cell.1);
                Some(Row {
                    depth,
                    positions: find_count("positions")?,
                    classes_sym: find_count("classes_sym"),
                    classes_sym_inv: find_count("classes_sym_inv"),
                })
            };
            self.iter_records().filter_map(parse_row).collect()
        })
    }

    /// Returns the statistics that the table has columns for.
    pub fn statistics(&self) -> Statistics {
        self.statistics.unwrap_or_default()
    }

    /// Yields each depth, with the key and the value of each of its cells that is not empty.
    ///
    /// Creating a CSV reader for each table would take longer than a shallow count, and the records
    /// hold only integers.
    pub(super) fn iter_records(&self) -> impl Iterator<Item = (u32, Vec<(&'static str, u128)>)> {
        let mut lines = read_embedded_file(&format!("{}.csv", self.name)).lines();
        let keys = lines.next().unwrap_or_default().split(',').skip(1);
        lines.map(move |line| {
            let mut fields = line.split(',');
            let depth = fields.next().and_then(|field| field.parse().ok());
            let cells = keys
                .clone()
                .zip(fields)
                .filter(|(_, field)| !field.is_empty());
            let cells = cells.map(|(key, field)| Some((key, field.parse().ok()?)));
            (depth.zip(cells.collect()))
                .unwrap_or_else(|| panic!("the table {} is malformed", self.name))
        })
    }

    /// Returns the row at `depth`, if it is published.
    pub fn row(&self, depth: u32) -> Option<&Row> {
        self.rows().iter().find(|row| row.depth == depth)
    }

    /// Returns the depth of the last row.
    pub fn last_depth(&self) -> u32 {
        self.iter_records().last().map_or(0, |(depth, _)| depth)
    }

    /// Returns whether the rows cover the whole space.
    pub fn is_complete(&self) -> bool {
        self.size.is_none()
    }

    /// Returns the published number of positions in the space.
    pub fn size(&self) -> BigUint {
        match &self.size {
            Some(size) => size.clone(),
            None => u128::into(self.rows().iter().map(|row| row.positions).sum()),
        }
    }
}

/// Formats the name and the source.
impl Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.name, self.source)
    }
}

/// Returns the text of `file_name` in the embedded `published` directory.
fn read_embedded_file(file_name: &str) -> &'static str {
    cubecensus_data::get_published_file(file_name)
        .unwrap_or_else(|| panic!("{file_name} is not embedded"))
}

/// Reads a string from `deserializer`, and parses it as a `T`.
fn deserialize_from_str<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    String::deserialize(deserializer)?
        .parse()
        .map(Some)
        .map_err(serde::de::Error::custom)
}
