//! An XXH3 digest of a space that ignores names. Run directories store it, so it must not change.

use xxhash_rust::xxh3::Xxh3;

use super::model::Space;
use super::subset::Subset;

impl Space {
    /// Returns a stable digest of the orbits, goals, generators, costs and symmetries.
    pub fn fingerprint(&self) -> u128 {
        let fingerprint = &self.cache.fingerprint;
        *fingerprint.get_or_init(|| self.compute_fingerprint())
    }

    fn compute_fingerprint(&self) -> u128 {
        let mut hasher = Xxh3::new();
        let mut bytes = Vec::new();
        let mut hash_slice = |values: &[u32]| {
            bytes.clear();
            bytes.extend((values.len() as u32).to_le_bytes());
            bytes.extend(values.iter().flat_map(|value| value.to_le_bytes()));
            hasher.update(&bytes);
        };
        let orbits = self.shape().orbits();
        let lengths = [
            orbits.len(),
            self.goals.len(),
            self.generators.len(),
            self.symmetries.len(),
            self.rotation_group.len(),
        ];
        hash_slice(&lengths.map(|length| length as u32));
        for orbit in orbits {
            hash_slice(&[orbit.pieces as u32, orbit.orientations as u32]);
        }
        for goal in &self.goals {
            hash_slice(goal.colours());
        }
        for generator in &self.generators {
            hash_slice(generator.permutation.sources());
            hash_slice(&[generator.cost]);
        }
        for symmetry in &self.symmetries {
            hash_slice(symmetry.sticker_permutation.sources());
            hash_slice(&symmetry.colour_map);
        }
        for rotation in &self.rotation_group {
            hash_slice(rotation.sources());
        }
        for constraint in &self.constraints {
            hash_slice(&[constraint.slot as u32]);
            hash_slice(&constraint.colours);
        }
        let subset = self.subset.iter();
        let subset = subset.map(|subset| (0, subset.pattern(), subset.subgroup_generators()));
        let components = self.goal_components.iter();
        let components = components.map(|component| (1, component.pattern(), component.moves()));
        for (kind, pattern, moves) in subset.chain(components) {
            hash_slice(&[kind, moves.len() as u32]);
            let colours = 0..self.colour_count() as u32;
            hash_slice(&colours.map(|c| pattern.label(c)).collect::<Vec<_>>());
            hash_slice(pattern.position().colours());
            for permutation in moves {
                hash_slice(permutation.sources());
            }
        }
        if let Some(start) = self.subset.as_ref().and_then(Subset::orbit_start) {
            hash_slice(start.colours());
        }
        hasher.digest128()
    }
}
