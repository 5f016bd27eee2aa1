//! The table of listed positions, formatted one row at a time.

use cubecensus::FaceletFormatter;
use cubecensus_engine::{Antipode, Antipodes, ListedPosition};

use crate::error::CliResult;
use crate::loaded_space::LoadedSpace;
use crate::report::{Cell, Column, Report};

/// The columns of a table of positions: `depth`, `sequence`, optionally `facelets`, `goal` if the
/// space has several goals, and optionally `class_size`.
pub struct PositionTable<'a> {
    loaded_space: &'a LoadedSpace,
    facelet_formatter: Option<FaceletFormatter<'a>>,
    has_class_sizes: bool,
}

impl<'a> PositionTable<'a> {
    /// Creates the table for `loaded_space`, without facelets.
    pub fn new(loaded_space: &'a LoadedSpace) -> Self {
        Self {
            loaded_space,
            facelet_formatter: None,
            has_class_sizes: false,
        }
    }

    /// Adds the `facelets` column, if the puzzle is a cube.
    pub fn with_facelets(mut self) -> CliResult<Self> {
        let LoadedSpace { puzzle, space, .. } = self.loaded_space;
        self.facelet_formatter = FaceletFormatter::new(puzzle, space)?;
        Ok(self)
    }

    /// Adds the `class_size` column, if `has_class_sizes`.
    pub fn with_class_sizes(self, has_class_sizes: bool) -> Self {
        Self {
            has_class_sizes,
            ..self
        }
    }

    /// Streams `antipodes` to `report`, as the table `key`.
    pub fn write_antipodes(
        &self,
        report: &mut Report,
        key: &str,
        antipodes: &Antipodes,
    ) -> CliResult {
        let format_row =
            |Antipode { goal_index, word }| Ok(self.format_words(goal_index, &[], &word));
        report.stream_table(key, self.list_columns(), antipodes.iter().map(format_row))
    }

    /// Lists the columns.
    pub fn list_columns(&self) -> Vec<Column> {
        let mut columns = vec![Column::numeric("depth"), Column::text("sequence")];
        if self.facelet_formatter.is_some() {
            let description = "the stickers after the sequence, face by face: U R F D L B";
            columns.push(Column::text("facelets").with_description(description));
        }
        if self.has_goal_column() {
            let description = "the position from which the sequence starts";
            columns.push(Column::text("goal").with_description(description));
        }
        if self.has_class_sizes {
            let description = "the number of positions that are equivalent under symmetry";
            columns.push(Column::numeric("class_size").with_description(description));
        }
        columns
    }

    /// Formats the row of `position`.
    pub fn format_row(&self, position: &ListedPosition) -> Vec<Cell> {
        let mut cells = self.format_words(position.goal_index, &position.setup, &position.word);
        cells.extend(
            self.has_class_sizes
                .then(|| Cell::number(position.class_size)),
        );
        cells
    }

    fn has_goal_column(&self) -> bool {
        self.loaded_space.count_goals() > 1 || !self.loaded_space.space.goal_components().is_empty()
    }

    /// Formats the position that `word` reaches from the goal that `setup` reaches from `goal_index`.
    fn format_words(&self, goal_index: usize, setup: &[usize], word: &[usize]) -> Vec<Cell> {
        let space = &self.loaded_space.space;
        let mut cells = Vec::with_capacity(5);
        cells.push(Cell::number(space.word_cost(word)));
        cells.push(Cell::Text(space.format_word(word)));
        if let Some(formatter) = &self.facelet_formatter {
            cells.push(Cell::Text(
                formatter.format_facelets(goal_index, setup, word),
            ));
        }
        if self.has_goal_column() {
            cells.push(Cell::Text(space.format_goal(goal_index, setup)));
        }
        cells
    }
}
