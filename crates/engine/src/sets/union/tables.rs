//! The finished table of one component of a union: dense where that is possible, and else hashed.

use super::pattern_database::{PatternDatabase, PatternIndex};
use crate::error::Error;
use crate::observer::Observer;
use crate::sets::component_table::ComponentTable;
use crate::system::memory_budget::MemoryBudget;

/// The distances from one component.
pub enum UnionTable<'a> {
    Dense(PatternDatabase),
    Hashed(ComponentTable<'a>),
}

impl<'a> UnionTable<'a> {
    /// Extends `table`, which has level 0, to `last_depth` or to its end, on the current pool and
    /// within `budget`. `observer` can cancel.
    pub fn new(
        mut table: ComponentTable<'a>,
        last_depth: u32,
        budget: &MemoryBudget,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        if let Some(index) = PatternIndex::new(table.component, table.table.codec)
            && let Ok(reservation) = budget.reserve(index.memory_bytes() as u64)
            && let Some(dense) =
                PatternDatabase::new(index, &table, last_depth, reservation, observer)?
        {
            return Ok(Self::Dense(dense));
        }
        table.expand_to(last_depth, observer)?;
        Ok(Self::Hashed(table))
    }

    /// Returns the number of levels.
    pub fn level_count(&self) -> u32 {
        match self {
            Self::Dense(database) => database.level_count,
            Self::Hashed(table) => table.table.level_count(),
        }
    }

    /// Returns the depth of `state`, which it may overwrite, if that is stored.
    #[inline]
    pub fn find_depth(&self, state: &mut [u8]) -> Option<u32> {
        match self {
            Self::Dense(database) => database.find_depth(state),
            Self::Hashed(table) => table.find_depth(state),
        }
    }
}

#[cfg(test)]
mod tests {
    use cubecensus_puzzle::{Metric, Puzzle, SpaceOptions};

    use super::*;
    use crate::observer::NullObserver;
    use crate::request::Engine;
    use crate::sets::component_codecs::ComponentCodecs;

    #[test]
    fn every_form_of_a_table_has_the_depths_of_the_hashed_one() {
        // The moves, the goal pieces, the goal moves, and whether the table is dense.
        let cases = [
            ("U,D,R,L,F,B", "DF,DR,DFR", Some("D"), true),
            ("U,R=2,F2=70", "UF,UFR:place,UBR", None, true),
            ("U,R=100", "UF,UR,DR", None, false),
            ("U,R,F", "UF=UB,DF", None, false),
        ];
        for (moves, pieces, goal_moves, is_dense) in cases {
            let options = SpaceOptions {
                metric: Metric::Listed,
                moves: Some(moves.into()),
                goal_pieces: vec![pieces.into()],
                goal_moves: goal_moves.map(String::from),
                ..SpaceOptions::default()
            };
            let space = Puzzle::cube(3).unwrap().space(&options).unwrap();
            let codecs = ComponentCodecs::new(&space, Engine::Patterns).unwrap();
            let budget = MemoryBudget::new(1 << 30);
            let [mut expected, roots] = [(); 2].map(|()| {
                let tables = ComponentTable::create_all(&codecs, &budget, &NullObserver);
                tables.unwrap().remove(0)
            });
            expected.expand_to(u32::MAX, &NullObserver).unwrap();
            let actual = UnionTable::new(roots, u32::MAX, &budget, &NullObserver).unwrap();
            assert_eq!(matches!(actual, UnionTable::Dense(_)), is_dense, "{moves}");
            assert_eq!(actual.level_count(), expected.table.level_count());
            for index in 0..expected.table.len() {
                let depth = actual.find_depth(&mut expected.table.get_state(index).to_vec());
                assert_eq!(depth, Some(expected.table.get_depth(index)), "{moves}");
            }
        }
    }
}
