//! Lifts a permutation of the generators to the sticker permutations that induce it.
//!
//! There may be several, which differ by an element that commutes with every move, such as the flip
//! of all edges. They act equally on positions, so a group that contains two of them wastes work.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::refinement::{Colouring, StickerGraph};
use crate::group::{EnumeratedGroup, WorkLimit, compute_orbits};
use crate::permutation::Permutation;
use crate::shape::Shape;
use crate::space::colour_map::ColourMap;
use crate::space::symmetry_collector::MAX_SYMMETRIES;

/// Maximum number of sticker maps that are stored for one orbit.
const MAX_MAPS_PER_ORBIT: usize = 48;

/// The image of each sticker of an orbit.
type StickerMap = Vec<usize>;

/// A permutation of the generators, and the sticker maps that induce it.
pub(super) struct Lift {
    pub generator_permutation: Permutation,
    orbit_permutation: Permutation,
    /// At least one map for each orbit.
    maps: Vec<Vec<StickerMap>>,
}

impl Lift {
    /// Maps each generator of `graph` to the one that has its `source` colour in `target`.
    ///
    /// Returns `None` if that does not lift to the stickers within `work_limit`.
    pub fn new(
        graph: &StickerGraph<'_>,
        source: &Colouring,
        target: &Colouring,
        work_limit: &mut WorkLimit,
    ) -> Option<Self> {
        let generators_by_colour: FxHashMap<_, _> = target.generators.iter().zip(0..).collect();
        let find_image = |colour| generators_by_colour.get(colour).copied();
        let images = source.generators.iter().map(find_image);
        let generator_permutation = Permutation::from_sources(images.collect::<Option<_>>()?)?;
        let shape = graph.space.shape();
        let mut unmatched_orbits = (0..shape.orbits().len()).collect_vec();
        let mut orbit_images = Vec::new();
        let mut maps = Vec::new();
        for orbit in 0..shape.orbits().len() {
            let stickers = shape.orbit_stickers(orbit);
            let orientation_count = shape.orbits()[orbit].orientations;
            // A reflection reverses the cyclic order of a slot's stickers.
            let step_count = if orientation_count > 2 { 2 } else { 1 };
            let steps = [1, orientation_count - 1].into_iter().take(step_count);
            let mut find_maps = |target_orbit: usize| {
                work_limit.consume(stickers.len()).ok()?;
                let images = shape.orbit_stickers(target_orbit);
                let colour = source.stickers[stickers.start];
                images
                    .clone()
                    .find(|&image| target.stickers[image] == colour)?;
                let propagate = |(image, step)| {
                    propagate_map(
                        graph,
                        &generator_permutation,
                        orbit,
                        image,
                        step,
                        work_limit,
                    )
                };
                let maps = images
                    .cartesian_product(steps.clone())
                    .filter_map(propagate)
                    .take(MAX_MAPS_PER_ORBIT)
                    .collect_vec();
                (!maps.is_empty()).then_some(maps)
            };
            // Isomorphic orbits are matched in order, so that the matchings form a group.
            let (index, orbit_maps) = unmatched_orbits
                .iter()
                .enumerate()
                .find_map(|(index, &target_orbit)| Some((index, find_maps(target_orbit)?)))?;
            orbit_images.push(unmatched_orbits.remove(index) as u32);
            maps.push(orbit_maps);
        }
        Some(Self {
            generator_permutation,
            orbit_permutation: Permutation::from_sources(orbit_images)?,
            maps,
        })
    }
}

/// Returns the unique map of `orbit` that induces `generator_permutation`, if there is one.
///
/// It takes the orbit's first sticker to `first_image`, takes consecutive stickers of a slot to
/// stickers `step` apart, and preserves equality of colours.
fn propagate_map(
    graph: &StickerGraph<'_>,
    generator_permutation: &Permutation,
    orbit: usize,
    first_image: usize,
    step: usize,
    work_limit: &mut WorkLimit,
) -> Option<StickerMap> {
    let space = graph.space;
    let shape = space.shape();
    let colour_count = space.reduction.next_colour.len();
    let stickers = shape.orbit_stickers(orbit);
    work_limit.consume(stickers.len() + colour_count).ok()?;
    let mut map = vec![None; stickers.len()];
    map[0] = Some(first_image);
    let mut stack = vec![(stickers.start, first_image)];
    while let Some((sticker, image)) = stack.pop() {
        let generator_indices = &graph.incident_generators[sticker];
        work_limit.consume(8 * (generator_indices.len() + 1)).ok()?;
        // With equal degrees, the remaining generators fix both stickers.
        if generator_indices.len() != graph.incident_generators[image].len() {
            return None;
        }
        let get_source =
            |index: usize, sticker| space.generators[index].permutation.source(sticker);
        let move_neighbours = generator_indices.iter().map(|&index| {
            let image_index = generator_permutation.source(index);
            (get_source(index, sticker), get_source(image_index, image))
        });
        let slot_neighbour = (
            shape.rotate_sticker(sticker, 1),
            shape.rotate_sticker(image, step),
        );
        for (sticker, image) in move_neighbours.chain([slot_neighbour]) {
            match map[sticker - stickers.start].replace(image) {
                None => stack.push((sticker, image)),
                Some(known_image) if known_image != image => return None,
                Some(_) => {}
            }
        }
    }
    let map: StickerMap = map.into_iter().collect::<Option<_>>()?;
    let colours = space.goals[0].colours();
    let colour_pairs = stickers
        .zip(&map)
        .map(|(sticker, &image)| (colours[sticker], colours[image]));
    // The map is onto the target orbit, so it is injective if the sizes are equal.
    let target_orbit = shape.orbit_of(shape.locate_sticker(first_image).0);
    let is_injective = shape.orbit_stickers(target_orbit).len() == map.len();
    (is_injective && ColourMap::new(colour_count).try_extend(colour_pairs)).then_some(map)
}

/// Returns a sticker permutation of `shape` for each of `lifts`.
///
/// Within `work_limit`, they are chosen to generate a group that acts faithfully on the generators.
pub(super) fn choose_sticker_maps(
    shape: &Shape,
    lifts: &[Lift],
    work_limit: &mut WorkLimit,
) -> Vec<Permutation> {
    let mut chosen_maps = lifts
        .iter()
        .map(|lift| lift.maps.iter().map(|maps| &maps[0]).collect_vec())
        .collect_vec();
    // Choices are independent between orbits that no lift exchanges.
    let orbit_permutations = lifts
        .iter()
        .map(|lift| &lift.orbit_permutation)
        .collect_vec();
    let roots = compute_orbits(shape.orbits().len(), &orbit_permutations);
    for root in roots.iter().unique() {
        let orbits = roots.iter().positions(|other| other == root).collect_vec();
        let mut pairs = lifts.iter().cartesian_product(&orbits);
        if pairs.all(|(lift, &orbit)| lift.maps[orbit].len() == 1) {
            continue;
        }
        let stickers = orbits.iter().flat_map(|&orbit| shape.orbit_stickers(orbit));
        let class = OrbitClass {
            stickers: stickers.collect(),
            orbits,
        };
        let class_maps = class.choose_maps(lifts, work_limit).unwrap_or_default();
        for (lift_maps, maps) in chosen_maps.iter_mut().zip(class_maps) {
            for (&orbit, map) in class.orbits.iter().zip(maps) {
                lift_maps[orbit] = map;
            }
        }
    }
    let concatenate_maps = |maps: Vec<&StickerMap>| {
        let images = maps.into_iter().flatten();
        Permutation::from_sources(images.map(|&image| image as u32).collect())
    };
    chosen_maps
        .into_iter()
        .filter_map(concatenate_maps)
        .collect()
}

/// Orbits that the symmetries exchange, and all their stickers.
struct OrbitClass {
    orbits: Vec<usize>,
    stickers: Vec<usize>,
}

/// The action of a symmetry on the generators, and on the stickers of an [`OrbitClass`].
type ActionPair = (Permutation, Permutation);

impl OrbitClass {
    /// Returns, for each of `lifts`, a map of each orbit, such that they generate a faithful action.
    fn choose_maps<'a>(
        &self,
        lifts: &'a [Lift],
        work_limit: &mut WorkLimit,
    ) -> Option<Vec<Vec<&'a StickerMap>>> {
        let identity = Permutation::identity(lifts[0].generator_permutation.sources().len());
        let mut generator_group = EnumeratedGroup::new(identity.clone(), Permutation::then);
        let extend_group = |lift: &Lift| {
            generator_group.try_add_generator(lift.generator_permutation.clone(), MAX_SYMMETRIES);
            generator_group.elements().len()
        };
        let orders = lifts.iter().map(extend_group).collect_vec();
        let multiply: fn(&ActionPair, &ActionPair) -> ActionPair =
            |left, right| (left.0.then(&right.0), left.1.then(&right.1));
        let identity_pair = (identity, Permutation::identity(self.stickers.len()));
        let trivial_group = EnumeratedGroup::new(identity_pair, multiply);
        self.backtrack_maps(&trivial_group, lifts, &orders, work_limit)
    }

    /// Extends `group` by a map for each of `lifts`, so that its order stays within `orders`.
    fn backtrack_maps<'a>(
        &self,
        group: &EnumeratedGroup<ActionPair>,
        lifts: &'a [Lift],
        orders: &[usize],
        work_limit: &mut WorkLimit,
    ) -> Option<Vec<Vec<&'a StickerMap>>> {
        let Some((lift, remaining_lifts)) = lifts.split_first() else {
            return Some(Vec::new());
        };
        let point_count = self.stickers.len() + lift.generator_permutation.sources().len();
        let options = self.orbits.iter().map(|&orbit| &lift.maps[orbit]);
        for maps in options.multi_cartesian_product() {
            work_limit
                .consume(4 * orders[0] * (point_count + 100))
                .ok()?;
            let find_local_index =
                |image: &usize| self.stickers.partition_point(|sticker| sticker < image) as u32;
            let images = maps.iter().copied().flatten().map(find_local_index);
            let action = (
                lift.generator_permutation.clone(),
                Permutation::from_sources(images.collect())?,
            );
            let mut extended = group.clone();
            if extended.try_add_generator(action, orders[0])
                && let Some(remaining_maps) =
                    self.backtrack_maps(&extended, remaining_lifts, &orders[1..], work_limit)
            {
                return Some([maps].into_iter().chain(remaining_maps).collect());
            }
        }
        None
    }
}
