//! Herbert Kociemba's two-phase algorithm, which solves any 3x3x3 in at most 30 face turns.
//!
//! Phase 1 enters the subgroup `<U, D, R2, L2, F2, B2>`, and phase 2 solves within it. Trying ever
//! longer solutions of phase 1 soon gives about 20 face turns in all.

mod coordinate;
mod face_turns;
mod phase;
mod solver;

pub(super) use self::solver::TwoPhaseSolver;
