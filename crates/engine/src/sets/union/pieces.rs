//! Classifies the pieces of the first goal by the goal components that distinguish them.

use cubecensus_puzzle::{Colour, GoalComponent, Permutation, Space};
use itertools::Itertools;
use num_bigint::BigUint;

/// Returns, for each slot of the first goal of `space` and each sticker, its label in each of
/// `components`.
fn list_signatures(space: &Space, components: &[GoalComponent]) -> Vec<Vec<Vec<Colour>>> {
    let list_labels = |&colour: &Colour| {
        let patterns = components.iter().map(GoalComponent::pattern);
        patterns.map(|pattern| pattern.label(colour)).collect_vec()
    };
    let colours = space.goals()[0].colours();
    (0..space.shape().slot_count())
        .map(|slot| {
            colours[space.shape().stickers(slot)]
                .iter()
                .map(list_labels)
                .collect()
        })
        .collect()
}

/// Returns the slots of `space` but, in each orbit, the largest set whose pieces `components` see
/// as equal and without orientation. The other pieces determine where those are.
pub fn find_relevant_slots(space: &Space, components: &[GoalComponent]) -> Vec<usize> {
    let signatures = &list_signatures(space, components);
    let find_in_orbit = |orbit| {
        let slots = space.shape().slots(orbit);
        let counts = signatures[slots.clone()].iter().counts();
        let blank = (signatures[slots.clone()].iter())
            .filter(|signature| signature.iter().all_equal())
            .max_by_key(|signature| counts[signature])
            .filter(|signature| counts[signature] > 1);
        slots.filter(move |&slot| Some(&signatures[slot]) != blank)
    };
    (0..space.shape().orbits().len())
        .flat_map(find_in_orbit)
        .collect()
}

/// Returns, for each of the `relevant_slots` of `space`, the previous one whose piece no component
/// distinguishes if the group can exchange the two alone; and the number of orders of all such
/// pieces.
pub fn find_twins(space: &Space, relevant_slots: &[usize]) -> (Vec<Option<usize>>, BigUint) {
    let signatures = list_signatures(space, space.goal_components());
    let shape = space.shape();
    let can_exchange = |left: usize, right: usize| {
        let mut sources = (0..shape.sticker_count() as u32).collect_vec();
        for (a, b) in shape.stickers(left).zip(shape.stickers(right)) {
            sources.swap(a, b);
        }
        let exchange = Permutation::from_sources(sources).expect("swaps give a permutation");
        (space.stabiliser_chain()).is_some_and(|chain| chain.contains(&exchange))
    };
    let mut previous_twins = vec![None; shape.slot_count()];
    let mut ranks = vec![1usize; shape.slot_count()];
    for (index, &slot) in relevant_slots.iter().enumerate() {
        let is_twin =
            |&&other: &&usize| signatures[other] == signatures[slot] && can_exchange(other, slot);
        if let Some(&twin) = relevant_slots[..index].iter().rfind(is_twin) {
            previous_twins[slot] = Some(twin);
            ranks[slot] = ranks[twin] + 1;
        }
    }
    (previous_twins, ranks.into_iter().product())
}
