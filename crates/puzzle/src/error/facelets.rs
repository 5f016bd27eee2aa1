//! Errors in converting a cube's facelet colours to its pieces.

/// Why facelet colours are not those of a cube's pieces.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FaceletError {
    /// The number of colours is not the number of facelets.
    #[error("this cube has {expected} facelets, not {found}")]
    Length {
        /// The number of facelets.
        expected: usize,
        /// The number of colours given.
        found: usize,
    },
    /// A slot has colours that no piece has in that order.
    #[error("the slot {slot} shows {colours}, and no piece has those colours in that order")]
    NoSuchPiece {
        /// The slot's name.
        slot: String,
        /// The face letters of the slot's colours.
        colours: String,
    },
    /// A piece occurs more often than the cube has it.
    #[error("the slot {slot} shows {colours}, which is one such piece too many")]
    Repeated {
        /// The slot's name.
        slot: String,
        /// The face letters of the slot's colours.
        colours: String,
    },
    /// A wing is flipped in its slot, which no assembly of the physical pieces allows.
    #[error("the slot {slot} breaks the law that no wing is flipped in place")]
    FlippedWing {
        /// The name of the wing's slot, or of the slot of the other wing with the same colours.
        slot: String,
    },
}
