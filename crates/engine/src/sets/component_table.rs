//! The distance from one component of a goal set, for each of the component's states.

use cubecensus_puzzle::GoalComponent;

use super::component_codecs::ComponentCodecs;
use crate::error::Error;
use crate::observer::Observer;
use crate::states::{DistanceTable, StateCodec, StateMap};
use crate::system::memory_budget::MemoryBudget;

/// The first levels of the states of a goal component.
pub struct ComponentTable<'a> {
    pub component: &'a GoalComponent,
    pub table: DistanceTable<'a>,
}

impl<'a> ComponentTable<'a> {
    /// Builds level 0 of each table of `codecs`, within `budget`. `observer` can cancel.
    pub fn create_all(
        codecs: &'a ComponentCodecs<'a>,
        budget: &MemoryBudget,
        observer: &dyn Observer,
    ) -> Result<Vec<Self>, Error> {
        (codecs.tables.iter())
            .map(|(component, codec)| Self::new(component, codec, budget, observer))
            .collect()
    }

    fn new(
        component: &'a GoalComponent,
        codec: &'a StateCodec<'a>,
        budget: &MemoryBudget,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let mut table = DistanceTable::new(codec, budget);
        let mut state = codec.encode(component.pattern().position());
        canonicalise_state(component, codec, &mut state);
        table.insert_root(&state)?;
        // Unless states are cosets, the subgroup's orbit has several of them.
        let moves: Vec<_> = (component.moves().iter())
            .filter(|_| !component.has_coset_states())
            .map(|permutation| StateMap::from_move(codec.space, &codec.projection, permutation))
            .collect();
        let mut index = 0;
        while index < table.len() {
            observer.check_cancelled()?;
            for map in &moves {
                map.apply(table.get_state(index), &mut state);
                table.insert_root(&state)?;
            }
            index += 1;
        }
        Ok(Self { component, table })
    }

    /// Adds the levels up to `depth` that exist. `observer` can cancel.
    pub fn expand_to(&mut self, depth: u32, observer: &dyn Observer) -> Result<(), Error> {
        let (component, codec) = (self.component, self.table.codec);
        let is_complete = |table: &DistanceTable<'_>| {
            table.is_exhausted() || *component.state_count() == table.len().into()
        };
        while self.table.level_count() <= depth && !is_complete(&self.table) {
            let canonicalise = |state: &mut [u8]| canonicalise_state(component, codec, state);
            self.table.expand_level(canonicalise, observer)?;
        }
        Ok(())
    }

    /// Returns the depth of `state`, which it may overwrite, if that is stored.
    #[inline]
    pub fn find_depth(&self, state: &mut [u8]) -> Option<u32> {
        canonicalise_state(self.component, self.table.codec, state);
        Some(self.table.get_depth(self.table.find_state(state)?))
    }
}

/// Replaces `state` of `codec` by the representative of its coset, if `component` has those.
#[inline]
fn canonicalise_state(component: &GoalComponent, codec: &StateCodec<'_>, state: &mut [u8]) {
    if component.has_coset_states() {
        let representative = component.canonicalise_coset(&codec.decode(state));
        state.copy_from_slice(&codec.encode(&representative));
    }
}
