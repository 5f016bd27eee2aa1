//! Side effects of the functions of GAP's library that are not evaluated.

/// What a call may do to the variables of a script.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    /// Changes nothing, and returns neither a permutation nor a list of generators.
    Query,
    /// Changes nothing.
    Pure,
    /// May change the lists and records among its arguments.
    MutatesArguments,
    /// May assign any global variable.
    AssignsGlobals,
}

const QUERY_PREFIXES: [&str; 12] = [
    "Is",
    "Has",
    "Nr",
    "Print",
    "Orbit",
    "Position",
    "Stabilizer",
    "Conjugacy",
    "Growth",
    "CycleLength",
    "Epimorphism",
    "Isomorphism",
];

const QUERIES: &str = "AbelianInvariants Action ActionHomomorphism AllBlocks AlternatingGroup \
    AppendTo Assert Binomial Blocks CayleyGraph Center Centralizer Centre CharacterTable \
    ChiefSeries Collected CompositionSeries CycleStructurePerm Cycles CyclicGroup DerivedSeries \
    DerivedSubgroup Diameter DihedralGroup DirectProduct Display DisplayCompositionSeries Error \
    Exponent Factorial Factorization Factors Float ForAll ForAny FreeGroup \
    GroupHomomorphismByImages GroupHomomorphismByImagesNC IdGroup Index Info Kernel \
    LargestMovedPoint Length LoadPackage LogTo MaximalBlocks MovedPoints NormalSubgroups \
    Normalizer Number Order PreImagesRepresentative Runtime SetInfoLevel SetName \
    SetPrintFormattingStatus SetSize SignPerm Size SizeScreen SmallestMovedPoint StabChain String \
    StructureDescription SylowSubgroup SymmetricGroup Transitivity View WriteAll WriteLine";

const PURE_FUNCTIONS: &str = "Arrangements AsList AsSSortedList AsSet Cartesian ClosureGroup \
    Combinations Comm Concatenation Cycle CycleFromList Difference DuplicateFreeList Elements \
    Filtered First Flat GeneratorsOfGroup Identity Image Immutable Int Intersection Inverse \
    InverseOp Last LeftQuotient List ListPerm MappingPermListList Maximum Minimum \
    MinimalGeneratingSet NormalClosure OnPoints OnSets OnTuples OnTuplesSets One PermList \
    PermListList Permutation Permuted PreImage Product PseudoRandom QuoInt Random RandomList \
    RemInt Representative RepresentativeAction RestrictedPerm Reversed Set ShallowCopy \
    SmallGeneratingSet SortedList SortingPerm StructuralCopy Sum Tuples Union Unique";

const GLOBAL_ASSIGNERS: &str = "AssignGeneratorVariables BindGlobal EvalString InstallValue \
    READ Read ReadAsFunction Reread UnbindGlobal";

/// Returns the effect of the library function `name`. An unlisted one may mutate its arguments.
pub(super) fn get_effect(name: &str) -> Effect {
    let is_listed = |names: &str| names.split(' ').any(|listed| listed == name);
    if is_listed(GLOBAL_ASSIGNERS) {
        Effect::AssignsGlobals
    } else if is_listed(PURE_FUNCTIONS) {
        Effect::Pure
    } else if is_listed(QUERIES) || QUERY_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
        Effect::Query
    } else {
        Effect::MutatesArguments
    }
}
