//! Stabiliser chains, by Knuth's deterministic form of the Schreier-Sims algorithm.
//!
//! Transversals are explicit up to degree 1,024. For a larger degree each is a Schreier tree that
//! stores a permutation only at intervals, so that one long orbit does not take quadratic memory.

use std::borrow::Cow;

use itertools::Itertools;
use num_bigint::BigUint;

use super::orbits::compute_orbits;
use super::work_limit::{WorkLimit, WorkLimitExceeded};
use crate::permutation::Permutation;
use crate::position::Colour;

/// Maximum work for building one chain, or for one search in it: about a second.
pub(super) const MAX_CHAIN_WORK: usize = 1 << 31;

/// Work charged for storing one point, which limits a chain to about 130 MB.
const STORAGE_WORK: usize = 64;

/// Work charged for a product or a search step, in addition to its degree.
const PRODUCT_OVERHEAD: usize = 64;

/// Target for the stored points of one full-length transversal.
const MAX_TRANSVERSAL_POINTS: usize = 1 << 20;

/// A base and strong generating set of a permutation group.
#[derive(Clone, Debug)]
pub struct StabiliserChain {
    /// One level for each point, in base order.
    levels: Vec<ChainLevel>,
    /// The bytes that may still be stored.
    available_bytes: usize,
}

/// The pointwise stabiliser of the base points of all earlier levels.
#[derive(Clone, Debug)]
struct ChainLevel {
    base_point: usize,
    generators: Vec<Permutation>,
    /// A coset representative for each other point in the orbit of `base_point`.
    transversal: Vec<Representative>,
    /// For each point, its index in `transversal`; empty while `transversal` is.
    transversal_indices: Vec<Option<u32>>,
}

/// An element that fills a level's base point from `source`.
#[derive(Clone, Debug)]
struct Representative {
    source: usize,
    storage: RepresentativeStorage,
}

#[derive(Clone, Debug)]
enum RepresentativeStorage {
    Explicit {
        element: Permutation,
        inverse: Permutation,
    },
    /// A generator followed by the representative `parent_index`, `distance` edges from an explicit one.
    TreeEdge {
        generator_index: usize,
        parent_index: usize,
        distance: usize,
    },
}

/// A generator of a level, followed by a representative if there is one, that awaits insertion.
struct PendingProduct {
    level_index: usize,
    generator_index: usize,
    representative_index: Option<usize>,
}

impl ChainLevel {
    /// Returns the index of the representative that fills the base point from `source`.
    fn find_representative(&self, source: usize) -> Option<usize> {
        Some((*self.transversal_indices.get(source)?)? as usize)
    }

    /// Returns the number of products needed to compute the representative `index`.
    fn get_tree_distance(&self, index: usize) -> usize {
        match self.transversal[index].storage {
            RepresentativeStorage::Explicit { .. } => 0,
            RepresentativeStorage::TreeEdge { distance, .. } => distance,
        }
    }

    /// Returns the representative `index`.
    fn get_element(&self, mut index: usize) -> Cow<'_, Permutation> {
        let mut prefix: Option<Permutation> = None;
        loop {
            match &self.transversal[index].storage {
                RepresentativeStorage::Explicit { element, .. } => {
                    return prefix.map_or(Cow::Borrowed(element), |prefix| {
                        Cow::Owned(prefix.then(element))
                    });
                }
                RepresentativeStorage::TreeEdge {
                    generator_index,
                    parent_index,
                    ..
                } => {
                    let generator = &self.generators[*generator_index];
                    prefix = Some(
                        prefix.map_or_else(|| generator.clone(), |prefix| prefix.then(generator)),
                    );
                    index = *parent_index;
                }
            }
        }
    }

    /// Returns the inverse of the representative `index`.
    fn get_inverse(&self, index: usize) -> Cow<'_, Permutation> {
        match &self.transversal[index].storage {
            RepresentativeStorage::Explicit { inverse, .. } => Cow::Borrowed(inverse),
            RepresentativeStorage::TreeEdge { .. } => Cow::Owned(self.get_element(index).inverse()),
        }
    }
}

impl StabiliserChain {
    /// Builds the chain of `generators` for `base`, which must list every point once.
    ///
    /// Returns `None` if that would take more than about a second.
    pub fn new<'a>(
        base: impl IntoIterator<Item = usize>,
        generators: impl IntoIterator<Item = &'a Permutation>,
    ) -> Option<Self> {
        Self::with_memory_limit(base, generators, usize::MAX)
    }

    /// Builds the chain of `generators` for `base` like [`Self::new`], in at most `max_bytes`.
    pub fn with_memory_limit<'a>(
        base: impl IntoIterator<Item = usize>,
        generators: impl IntoIterator<Item = &'a Permutation>,
        max_bytes: usize,
    ) -> Option<Self> {
        let generators = generators.into_iter().collect_vec();
        let mut work_limit = WorkLimit::new(MAX_CHAIN_WORK);
        Self::with_limits(base, &generators, max_bytes, &mut work_limit).ok()
    }

    /// Builds the chain of `generators` for `base`, within `max_bytes` and `work_limit`.
    pub(super) fn with_limits(
        base: impl IntoIterator<Item = usize>,
        generators: &[&Permutation],
        max_bytes: usize,
        work_limit: &mut WorkLimit,
    ) -> Result<Self, WorkLimitExceeded> {
        let create_level = |base_point| ChainLevel {
            base_point,
            generators: Vec::new(),
            transversal: Vec::new(),
            transversal_indices: Vec::new(),
        };
        let mut chain = Self {
            levels: base.into_iter().map(create_level).collect(),
            available_bytes: max_bytes,
        };
        // The first transversal alone may exceed the limit, which is known before any product.
        let roots = compute_orbits(chain.levels.len(), generators);
        let first_root = chain.levels.first().map(|level| roots[level.base_point]);
        let orbit_length = roots
            .iter()
            .filter(|&&root| Some(root) == first_root)
            .count();
        work_limit.check_available(3 * orbit_length * chain.get_product_work())?;
        for &generator in generators {
            chain.add_generator(generator.clone(), work_limit)?;
        }
        Ok(chain)
    }

    /// Returns the order of the group.
    pub fn order(&self) -> BigUint {
        self.levels
            .iter()
            .map(|level| level.transversal.len() + 1)
            .product()
    }

    /// Returns whether `element` is in the group.
    pub fn contains(&self, element: &Permutation) -> bool {
        let result = self.sift_element(0, element, &mut WorkLimit::new(usize::MAX));
        matches!(result, Ok(true))
    }

    /// Returns the bytes that [`Self::transversals`] allocates.
    pub fn transversal_bytes(&self) -> usize {
        let lengths = self.levels.iter().map(|level| level.transversal.len());
        let element_count: usize = lengths.map(|length| length + length.min(1)).sum();
        element_count * self.levels.len() * size_of::<u32>()
    }

    /// Returns the base point and the coset representatives of each non-trivial level.
    ///
    /// The representatives of a level fix all earlier base points, and the first is the identity.
    /// Each element of the group is `a.then(b).then(c)…` for exactly one choice from each level.
    pub fn transversals(&self) -> Vec<(usize, Vec<Permutation>)> {
        let expand_level = |level: &ChainLevel| {
            let indices = 0..level.transversal.len();
            let mut elements = vec![Permutation::identity(self.levels.len())];
            elements.extend(indices.map(|index| level.get_element(index).into_owned()));
            (level.base_point, elements)
        };
        self.levels
            .iter()
            .filter(|level| !level.transversal.is_empty())
            .map(expand_level)
            .collect()
    }

    fn get_product_work(&self) -> usize {
        self.levels.len() + PRODUCT_OVERHEAD
    }

    /// Charges the storage of `permutation_count` permutations to both limits.
    fn charge_storage(
        &mut self,
        permutation_count: usize,
        work_limit: &mut WorkLimit,
    ) -> Result<(), WorkLimitExceeded> {
        let point_count = permutation_count * self.get_product_work();
        let remaining_bytes = self
            .available_bytes
            .checked_sub(point_count * size_of::<u32>());
        self.available_bytes = remaining_bytes.ok_or(WorkLimitExceeded)?;
        work_limit.consume(STORAGE_WORK * point_count)
    }

    /// Returns whether `element` is in the group of the level `first_level_index`.
    fn sift_element(
        &self,
        first_level_index: usize,
        element: &Permutation,
        work_limit: &mut WorkLimit,
    ) -> Result<bool, WorkLimitExceeded> {
        // Only the base points of the remaining levels are tracked.
        let levels = &self.levels[first_level_index..];
        let get_source = |level: &ChainLevel| element.sources()[level.base_point];
        let mut residue = levels.iter().map(get_source).collect_vec();
        for (offset, level) in levels.iter().enumerate() {
            let source = residue[offset] as usize;
            if source != level.base_point {
                let Some(index) = level.find_representative(source) else {
                    return Ok(false);
                };
                work_limit
                    .consume((1 + level.get_tree_distance(index)) * self.get_product_work())?;
                let inverse = level.get_inverse(index);
                let inverse = inverse.sources();
                for point in &mut residue[offset + 1..] {
                    *point = inverse[*point as usize];
                }
            }
        }
        Ok(true)
    }

    /// Extends the group by `generator`.
    fn add_generator(
        &mut self,
        generator: Permutation,
        work_limit: &mut WorkLimit,
    ) -> Result<(), WorkLimitExceeded> {
        let product_work = self.get_product_work();
        // Deeper levels are on top of the stack, so they are complete whenever anything is sifted.
        let mut stack = Vec::new();
        // The newest representative, with its level and index: usually the next one to be extended.
        let mut newest: Option<(usize, usize, Permutation)> = None;
        self.sift_and_insert(0, generator, &mut stack, work_limit)?;
        while let Some(product) = stack.pop() {
            work_limit.consume(3 * product_work)?;
            let level_index = product.level_index;
            let level = &self.levels[level_index];
            let generator = &level.generators[product.generator_index];
            let element = match (product.representative_index, &newest) {
                (None, _) => generator.clone(),
                (Some(index), Some((newest_level, newest_index, parent)))
                    if *newest_level == level_index && *newest_index == index =>
                {
                    generator.then(parent)
                }
                (Some(index), _) => {
                    work_limit.consume(level.get_tree_distance(index) * product_work)?;
                    generator.then(&level.get_element(index))
                }
            };
            let source = element.source(level.base_point);
            if source == level.base_point {
                self.sift_and_insert(level_index + 1, element, &mut stack, work_limit)?;
            } else if let Some(index) = level.find_representative(source) {
                work_limit.consume(level.get_tree_distance(index) * product_work)?;
                let schreier_generator = level.get_inverse(index).then(&element);
                self.sift_and_insert(level_index + 1, schreier_generator, &mut stack, work_limit)?;
            } else {
                let index = level.transversal.len();
                stack.extend(
                    (0..level.generators.len()).map(|generator_index| PendingProduct {
                        level_index,
                        generator_index,
                        representative_index: Some(index),
                    }),
                );
                self.add_representative(&product, &element, work_limit)?;
                newest = Some((level_index, index, element));
            }
        }
        Ok(())
    }

    /// Appends `element`, the value of `product`, to the transversal of its level.
    fn add_representative(
        &mut self,
        product: &PendingProduct,
        element: &Permutation,
        work_limit: &mut WorkLimit,
    ) -> Result<(), WorkLimitExceeded> {
        let degree = self.levels.len();
        let max_distance = (degree * degree - 1) / MAX_TRANSVERSAL_POINTS;
        let level = &self.levels[product.level_index];
        let storage = match product.representative_index {
            Some(parent_index) if level.get_tree_distance(parent_index) < max_distance => {
                RepresentativeStorage::TreeEdge {
                    generator_index: product.generator_index,
                    parent_index,
                    distance: level.get_tree_distance(parent_index) + 1,
                }
            }
            _ => {
                self.charge_storage(2, work_limit)?;
                RepresentativeStorage::Explicit {
                    element: element.clone(),
                    inverse: element.inverse(),
                }
            }
        };
        let level = &mut self.levels[product.level_index];
        let source = element.source(level.base_point);
        level.transversal_indices.resize(degree, None);
        level.transversal_indices[source] = Some(level.transversal.len() as u32);
        level.transversal.push(Representative { source, storage });
        Ok(())
    }

    /// Makes `element` a generator of the level `level_index`, unless it sifts there.
    ///
    /// Its products with the level's representatives are pushed on `stack`.
    fn sift_and_insert(
        &mut self,
        level_index: usize,
        element: Permutation,
        stack: &mut Vec<PendingProduct>,
        work_limit: &mut WorkLimit,
    ) -> Result<(), WorkLimitExceeded> {
        if !self.sift_element(level_index, &element, work_limit)? {
            self.charge_storage(1, work_limit)?;
            let level = &mut self.levels[level_index];
            let indices = (0..level.transversal.len()).map(Some).chain([None]);
            stack.extend(indices.map(|representative_index| PendingProduct {
                level_index,
                generator_index: level.generators.len(),
                representative_index,
            }));
            level.generators.push(element);
        }
        Ok(())
    }

    /// Returns the size of the orbit of the colouring `colours`.
    pub(super) fn count_images(
        &self,
        colours: &[Colour],
        work_limit: &mut WorkLimit,
    ) -> Result<BigUint, WorkLimitExceeded> {
        // The order of the colouring's stabiliser is the product of its basic orbit lengths.
        let mut stabiliser_order = BigUint::from(1u8);
        for (level_index, level) in self.levels.iter().enumerate() {
            let mut orbit_length = 1usize;
            for (index, representative) in level.transversal.iter().enumerate() {
                if colours[representative.source] == colours[level.base_point] {
                    work_limit.consume(level.get_tree_distance(index) * self.get_product_work())?;
                    let prefix = level.get_element(index).into_owned();
                    let element = self.backtrack_search(
                        level_index + 1,
                        prefix,
                        colours,
                        colours,
                        work_limit,
                    )?;
                    orbit_length += usize::from(element.is_some());
                }
            }
            stabiliser_order *= orbit_length;
        }
        Ok(self.order() / stabiliser_order)
    }

    /// Returns an element that maps the colouring `start` to `target`, if there is one.
    pub(super) fn find_element(
        &self,
        start: &[Colour],
        target: &[Colour],
        work_limit: &mut WorkLimit,
    ) -> Result<Option<Permutation>, WorkLimitExceeded> {
        let identity = Permutation::identity(self.levels.len());
        self.backtrack_search(0, identity, start, target, work_limit)
    }

    /// Searches `prefix` times the level `first_level_index` for a map from `start` to `target`.
    fn backtrack_search(
        &self,
        first_level_index: usize,
        prefix: Permutation,
        start: &[Colour],
        target: &[Colour],
        work_limit: &mut WorkLimit,
    ) -> Result<Option<Permutation>, WorkLimitExceeded> {
        // Each entry is a level, the product so far, and the number of branches already tried.
        let mut stack = vec![(first_level_index, prefix, 0)];
        while let Some((level_index, product, tried_count)) = stack.pop() {
            let Some(level) = self.levels.get(level_index) else {
                return Ok(Some(product));
            };
            let has_target_colour =
                |source| start[product.source(source)] == target[level.base_point];
            if level.transversal.is_empty() {
                if has_target_colour(level.base_point) {
                    stack.push((level_index + 1, product, 0));
                }
                continue;
            }
            work_limit.consume(2 * self.get_product_work())?;
            // Branch 0 is the identity, and branch i + 1 is the representative i.
            let get_source = |branch: usize| match branch.checked_sub(1) {
                Some(index) => level.transversal[index].source,
                None => level.base_point,
            };
            let mut branches = tried_count..=level.transversal.len();
            if let Some(branch) = branches.find(|&branch| has_target_colour(get_source(branch))) {
                let next = match branch.checked_sub(1) {
                    Some(index) => {
                        work_limit
                            .consume(level.get_tree_distance(index) * self.get_product_work())?;
                        product.then(&level.get_element(index))
                    }
                    None => product.clone(),
                };
                stack.push((level_index, product, branch + 1));
                stack.push((level_index + 1, next, 0));
            }
        }
        Ok(None)
    }
}
