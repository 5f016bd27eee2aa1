//! The base moves of each named metric, as blocks of layers. None of them moves a fixed centre.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::model::Cube;
use super::move_names::create_block;
use crate::error::Error;
use crate::geometry::Face;
use crate::limits::max_generator_count;
use crate::notation::Term;
use crate::options::{Frame, Metric};

impl Cube {
    /// Lists the moves of `metric` in `frame`, axis by axis, before their powers are taken.
    pub(crate) fn list_metric_moves(
        &self,
        metric: Metric,
        frame: Frame,
    ) -> Result<Vec<Term>, Error> {
        let mut moves = Vec::new();
        for axis in Face::AXES {
            match metric {
                Metric::Qtm | Metric::Ftm | Metric::Listed => {
                    moves.extend(self.list_by_depth(axis, |depth| 1..=depth));
                }
                Metric::Stm | Metric::Qstm => {
                    moves.extend(self.list_by_depth(axis, |depth| depth..=depth));
                    if self.layer_count() == 3 {
                        moves.push(self.create_inner_block(axis, 2, 2));
                    }
                }
                Metric::Btm | Metric::Qbtm => moves.extend(self.list_blocks(axis, frame)),
                Metric::Atm => moves.extend(self.list_axial_moves(axis)?),
            }
        }
        Ok(moves)
    }

    /// Lists the block `select_layers(depth)` for each non-central depth, from both ends of `axis`.
    fn list_by_depth(
        &self,
        axis: Face,
        select_layers: impl Fn(usize) -> RangeInclusive<usize>,
    ) -> Vec<Term> {
        [axis, axis.opposite()]
            .into_iter()
            .cartesian_product(1..=self.layer_count() / 2)
            .map(|(face, depth)| create_block(face, select_layers(depth)))
            .collect()
    }

    /// Lists the blocks of adjacent layers about `axis` that are distinct in `frame`.
    fn list_blocks(&self, axis: Face, frame: Frame) -> Vec<Term> {
        let layer_count = self.layer_count();
        let mut moves = self.list_by_depth(axis, |depth| 1..=depth);
        // In any other case a deeper outer block equals a turn of the remaining layers.
        if layer_count.is_multiple_of(2) && frame == Frame::Fixed {
            let deep_blocks = [axis, axis.opposite()]
                .into_iter()
                .cartesian_product(layer_count / 2 + 1..layer_count);
            moves.extend(deep_blocks.map(|(face, depth)| create_block(face, 1..=depth)));
        }
        for first in 2..layer_count {
            moves.extend(
                (first..layer_count).map(|last| self.create_inner_block(axis, first, last)),
            );
        }
        moves
    }

    /// Returns the turn of layers `first` to `last` about `axis`, named from the nearer face.
    ///
    /// If the block contains fixed centres, the other layers turn in the opposite direction instead.
    fn create_inner_block(&self, axis: Face, first: usize, last: usize) -> Term {
        let layer_count = self.layer_count();
        let mirror_layer = |layer| layer_count + 1 - layer;
        if layer_count % 2 == 1 && (first..=last).contains(&layer_count.div_ceil(2)) {
            Term::from_terms(vec![
                create_block(axis, 1..=first - 1),
                create_block(axis.opposite(), 1..=mirror_layer(last) - 1).power(-1),
            ])
        } else if first <= mirror_layer(last) {
            create_block(axis, first..=last)
        } else {
            create_block(axis.opposite(), mirror_layer(last)..=mirror_layer(first))
        }
    }

    /// Lists every combination of turns of the non-central layers about `axis`, fewest layers first.
    fn list_axial_moves(&self, axis: Face) -> Result<Vec<Term>, Error> {
        let layers = self.list_by_depth(axis, |depth| depth..=depth);
        let max_count = max_generator_count(self.shape().sticker_count());
        if 4usize.saturating_pow(layers.len() as u32) > max_count / Face::AXES.len() {
            return Err(Error::TooManyGenerators {
                metric: Metric::Atm,
                max_count,
            });
        }
        let combine_powers = |turned_layers: Vec<&Term>| {
            (turned_layers.into_iter())
                .map(|layer| [1, 2, -1].map(|exponent| layer.power(exponent)))
                .multi_cartesian_product()
        };
        let subsets = layers.iter().powerset().skip(1);
        Ok(subsets
            .flat_map(combine_powers)
            .map(Term::from_terms)
            .collect())
    }
}
