//! Compares each exact algorithm with the reference distances on random permutation groups.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use cubecensus_engine::internal::MemoryBudget;
use cubecensus_puzzle::{Metric, Position, Puzzle, Space, SpaceOptions};
use itertools::Itertools;

use super::dijkstra::BidirectionalDijkstra;
use super::meet_in_the_middle::MeetInTheMiddle;
use super::search_limits::{SearchLimits, SearchResult};
use crate::error::Error;
use crate::means::Means;

const PIECE_COUNT: usize = 6;
const MEMORY_BYTES: u64 = 1 << 28;

/// Generates a space with random moves, costs and goals, and perhaps an illegal slot.
fn generate_space(rng: &mut fastrand::Rng) -> Option<Space> {
    let mut text = format!("Set P {PIECE_COUNT} 1\nSolved\nEnd\n");
    for name in ["A", "B", "C"] {
        let mut pieces = (1..=PIECE_COUNT).collect_vec();
        rng.shuffle(&mut pieces[rng.clone().usize(..4)..]);
        text += &format!("Move {name}\nP\n{}\nEnd\n", pieces.iter().join(" "));
    }
    if rng.usize(..3) == 0 {
        text += &format!("Illegal P {PIECE_COUNT} {}\n", rng.usize(1..PIECE_COUNT));
    }
    let max_cost = rng.choice([1, 3, 40])?;
    let options = SpaceOptions {
        metric: rng.choice([Metric::Listed, Metric::Qtm])?,
        moves: Some(
            ["A", "B", "C"]
                .map(|name| format!("{name}={}", rng.u32(1..=max_cost)))
                .join(","),
        ),
        goals: ["solved".into(), "A B".into()][..rng.usize(1..=2)].to_vec(),
        ..SpaceOptions::default()
    };
    Puzzle::parse("random.tws", &text)
        .unwrap()
        .space(&options)
        .ok()
}

/// Returns the distance from the goals of every position of `space`, by Dijkstra's algorithm.
fn compute_distances(space: &Space) -> HashMap<Position, u32> {
    let goals = space.goals().iter().map(|goal| Reverse((0, goal.clone())));
    let mut queue: BinaryHeap<_> = goals.collect();
    let mut distances = HashMap::new();
    while let Some(Reverse((distance, position))) = queue.pop() {
        if space.is_legal(&position) && !distances.contains_key(&position) {
            queue.extend(space.generators().iter().map(|generator| {
                let successor = position.apply_permutation(&generator.permutation);
                Reverse((distance + generator.cost, successor))
            }));
            distances.insert(position, distance);
        }
    }
    distances
}

/// Checks `search`, which takes a position and a target lower bound, on permutations of the goal of
/// `space` that are drawn from `rng`. Returns how many of them are unreachable.
fn check_search(
    space: &Space,
    rng: &mut fastrand::Rng,
    mut search: impl FnMut(&Position, u32) -> Result<SearchResult, Error>,
) -> usize {
    let distances = compute_distances(space);
    let reachable_positions = distances.keys().sorted().collect_vec();
    let mut unreachable_count = 0;
    for trial in 0..12 {
        let mut position = (*rng.choice(&reachable_positions).unwrap()).clone();
        if trial % 4 == 3 {
            let mut colours = position.colours().to_vec();
            rng.shuffle(&mut colours[space.shape().orbit_stickers(0)]);
            position = Position::from_colours(colours);
        }
        if !space.is_legal(&position) {
            continue;
        }
        let expected = distances.get(&position).copied();
        let target = if trial % 2 == 0 {
            rng.u32(..60)
        } else {
            u32::MAX
        };
        match search(&position, target).unwrap() {
            SearchResult::Shortest(mut word, cost) => {
                word.reverse();
                assert_eq!(Some(cost), expected);
                assert_eq!(space.word_cost(&word), cost);
                let start = space.apply_inverse_word(&position, &word);
                assert!(space.goals().contains(&start));
                assert!(
                    space
                        .trace_word(&start, &word)
                        .all(|next| space.is_legal(&next))
                );
            }
            SearchResult::AtLeast(bound) => {
                assert!((target..=expected.unwrap_or(u32::MAX)).contains(&bound));
            }
            SearchResult::Unreachable => {
                assert_eq!(expected, None);
                unreachable_count += 1;
            }
        }
    }
    unreachable_count
}

#[test]
fn dijkstra_matches_reference_distances() {
    let mut rng = fastrand::Rng::with_seed(1);
    let budget = MemoryBudget::new(MEMORY_BYTES);
    let mut unreachable_count = 0;
    for _ in 0..200 {
        let Some(space) = generate_space(&mut rng) else {
            continue;
        };
        let mut search =
            BidirectionalDijkstra::new(&space, Means::of(MEMORY_BYTES), &budget).unwrap();
        unreachable_count += check_search(&space, &mut rng, |position, target| {
            search.find_shortest_word(position, target, |_| true)
        });
    }
    assert!(unreachable_count > 10);
    assert_eq!(budget.available_bytes(), MEMORY_BYTES);
}

#[test]
fn meet_in_the_middle_matches_reference_distances() {
    let mut rng = fastrand::Rng::with_seed(2);
    let budget = MemoryBudget::new(MEMORY_BYTES);
    let mut unreachable_count = 0;
    for _ in 0..60 {
        let Some(space) = generate_space(&mut rng) else {
            continue;
        };
        let mut search = MeetInTheMiddle::new(&space, 0, Means::of(MEMORY_BYTES), &budget).unwrap();
        unreachable_count += check_search(&space, &mut rng, |position, target| {
            search.find_shortest_word(
                position,
                SearchLimits::up_to_depth(target.saturating_sub(1)),
            )
        });
    }
    assert!(unreachable_count > 3);
}
