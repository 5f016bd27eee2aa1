//! Schoenflies symbols for the subgroups of a cube's 48 symmetries, by order and trace.

use crate::geometry::Isometry;

/// Names the subgroup whose `indices` in [`Cube::symmetries`](crate::Cube::symmetries) are given.
pub fn schoenflies_symbol(indices: &[usize]) -> &'static str {
    let isometries: Vec<_> = Isometry::iter_all().collect();
    let (rotations, reflections): (Vec<Isometry>, Vec<Isometry>) = indices
        .iter()
        .map(|&index| isometries[index])
        .partition(|isometry| isometry.is_rotation());
    let has_trace =
        |isometries: &[Isometry], trace| isometries.iter().any(|other| other.trace() == trace);
    let [chiral, centrosymmetric, other] = match rotations.len() {
        1 => ["C1", "Ci", "Cs"],
        2 if has_trace(&reflections, -1) => ["C2", "C2h", "S4"],
        2 => ["C2", "C2h", "C2v"],
        3 => ["C3", "S6", "C3v"],
        4 if has_trace(&rotations, 1) => ["C4", "C4h", "C4v"],
        4 => ["D2", "D2h", "D2d"],
        6 => ["D3", "D3d", "D3h"],
        8 => ["D4", "D4h", "D4d"],
        12 => ["T", "Th", "Td"],
        _ => ["O", "Oh", "Oh"],
    };
    if reflections.is_empty() {
        chiral
    } else if reflections.contains(&Isometry::CENTRAL_INVERSION) {
        centrosymmetric
    } else {
        other
    }
}

/// Names the conjugacy class, among the 48 symmetries, of the subgroup with `indices`.
///
/// The names are Kociemba's: the Schoenflies symbol, and a suffix where two classes share it.
pub(crate) fn name_symmetry_type(indices: &[usize]) -> String {
    let isometries: Vec<_> = Isometry::iter_all().collect();
    let has_oblique = |is_rotation| {
        let mut members = indices.iter().map(|&index| isometries[index]);
        members.any(|member| member.is_rotation() == is_rotation && !member.preserves_axes())
    };
    let symbol = schoenflies_symbol(indices);
    let suffix = match (symbol, has_oblique(true), has_oblique(false)) {
        ("C2" | "C2h", false, _) | ("Cs", _, false) => "_(a)",
        ("C2" | "C2h" | "C2v", true, _) | ("Cs", _, true) => "_(b)",
        ("C2v", false, true) => "_(a1)",
        ("C2v", false, false) => "_(a2)",
        ("D2" | "D2d" | "D2h", true, _) => "_(edge)",
        ("D2" | "D2d" | "D2h", false, _) => "_(face)",
        _ => "",
    };
    match symbol.split_at(1) {
        (letter, "") => letter.into(),
        (letter, subscript) => format!("{letter}_{subscript}{suffix}"),
    }
}
