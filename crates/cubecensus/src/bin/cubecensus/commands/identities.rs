//! `identities`: the non-trivial words that equal the identity, and their equivalence classes.

use cubecensus::Space;
use cubecensus_analysis::Means;
use cubecensus_analysis::identities::{Equivalence, HalfwayClass, Identities, KociembaList};
use itertools::Itertools;

use crate::args::{MachineArgs, OutputArgs, PuzzleArgs};
use crate::error::{CliError, CliResult};
use crate::loaded_space::LoadedSpace;
use crate::report::{Cell, Column, Report};
use crate::units::{group_digits, pluralise};

/// The halfway classes are listed individually if there are at most this many.
const MAX_LISTED_CLASSES: usize = 100;

/// The equivalences whose classes are counted, with their names. The coarsest is last.
const EQUIVALENCES: [(&str, Equivalence); 5] = {
    const SYMMETRY: Equivalence = Equivalence {
        symmetry: true,
        inversion: false,
        cyclic_shift: false,
    };
    const BOTH: Equivalence = Equivalence {
        inversion: true,
        ..SYMMETRY
    };
    [
        (
            "inversion",
            Equivalence {
                symmetry: false,
                ..BOTH
            },
        ),
        ("symmetry", SYMMETRY),
        ("symmetry and inversion", BOTH),
        (
            "symmetry and cyclic shift",
            Equivalence {
                cyclic_shift: true,
                ..SYMMETRY
            },
        ),
        (
            "symmetry, inversion and cyclic shift",
            Equivalence {
                cyclic_shift: true,
                ..BOTH
            },
        ),
    ]
};

/// List the shortest non-trivial identities, and their classes
///
/// An identity is a sequence that leaves the cube solved. Each is verified before it is printed.
///
/// Examples:
///   cubecensus identities
///   cubecensus identities --summary
///   cubecensus identities --kociemba --format csv
///   cubecensus identities --metric ftm --length 10 --irreducible
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
pub struct Args {
    /// The number of moves [default: the minimum that has any identities]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(Identities::MAX_LENGTH)))]
    length: Option<u32>,

    /// List only Kociemba's 32: those that begin U R, U R', U U R or U U R'
    #[arg(long)]
    kociemba: bool,

    /// Omit the identities that shorten when their ends are joined, as R w R' does
    #[arg(long)]
    irreducible: bool,

    /// Print the classes without the list
    #[arg(long)]
    summary: bool,

    #[command(flatten)]
    puzzle: PuzzleArgs,

    #[command(flatten)]
    machine: MachineArgs,

    #[command(flatten)]
    output: OutputArgs,
}

/// The identities of a space, and Kociemba's list if they include it.
struct IdentityReport<'a> {
    space: &'a Space,
    identities: Identities,
    kociemba_list: Option<KociembaList>,
}

/// Runs the command with `args`.
pub fn run(args: &Args) -> CliResult {
    let loaded = args.puzzle.load_space()?;
    let report = args.output.create_report()?;
    if args.kociemba && !KociembaList::is_applicable(&loaded.space, args.length) {
        let message = "Kociemba's identities are twelve quarter turns of the whole 3x3x3; omit \
                       --kociemba, or the other options";
        return Err(CliError::Input(message.into()));
    }
    (args.machine).run_with_context(&loaded.space, |means| {
        write_report(args, &loaded, means, report)
    })
}

/// Finds the identities that `args` select in `loaded` with `means`, and writes them to `report`.
fn write_report(args: &Args, loaded: &LoadedSpace, means: Means, mut report: Report) -> CliResult {
    let space = &loaded.space;
    let mut identities = Identities::find(space, args.length, means)?;
    if args.irreducible {
        identities.remove_reducible();
    }
    loaded.write_heading(&mut report)?;
    report.write_field("length", Cell::number(identities.length()))?;
    let contents = IdentityReport {
        space,
        kociemba_list: KociembaList::from_identities(space, &identities),
        identities,
    };
    match &contents.kociemba_list {
        _ if args.summary => {}
        Some(list) if args.kociemba => {
            contents.write_list(list.identity_indices().iter().copied(), &mut report)?;
        }
        _ => contents.write_list(0..contents.identities.words().len(), &mut report)?,
    }
    contents.write_totals(&mut report)?;
    contents.write_classes(&mut report)?;
    let halfway_classes = contents.identities.find_halfway_classes();
    if !halfway_classes.is_empty() {
        contents.write_halfway_counts(&halfway_classes, &mut report)?;
    }
    if (1..=MAX_LISTED_CLASSES).contains(&halfway_classes.len()) {
        contents.write_halfway_classes(&halfway_classes, means, &mut report)?;
    }
    report.finish()
}

impl IdentityReport<'_> {
    /// Formats the identity at `index`.
    fn format_identity(&self, index: usize) -> Cell {
        Cell::Text(self.space.format_word(&self.identities.words()[index]))
    }

    /// Writes the identities at `indices` to `report`.
    fn write_list(&self, indices: impl Iterator<Item = usize>, report: &mut Report) -> CliResult {
        let rows = indices.map(|index| Ok(vec![self.format_identity(index)]));
        report.stream_table("identities", vec![Column::text("sequence")], rows)
    }

    /// Writes the numbers of all identities, of the reducible ones and of Kociemba's to `report`.
    fn write_totals(&self, report: &mut Report) -> CliResult {
        let annotate_count = |count: usize, explanation: &str| {
            Cell::count(count).with_display_text(format!("{} {explanation}", group_digits(count)))
        };
        let total = annotate_count(
            self.identities.words().len(),
            "(turns on one axis are written in one standard way)",
        );
        report.write_labelled_field("canonical", "Identities", total)?;
        let reducible = annotate_count(
            self.identities.count_reducible(),
            "of them shorten when their ends are joined",
        );
        report.write_field("reducible", reducible)?;
        if let Some(list) = &self.kociemba_list {
            let listed = annotate_count(list.identity_indices().len(), "of them are in his list");
            report.write_field("kociemba", listed)?;
        }
        Ok(())
    }

    /// Writes the number of classes under each equivalence, and the coarsest classes, to `report`.
    fn write_classes(&self, report: &mut Report) -> CliResult {
        let mut rows = Vec::new();
        let mut classes = Vec::new();
        for (name, equivalence) in EQUIVALENCES {
            // Only one set of classes is in memory at a time.
            classes.clear();
            classes = self.identities.find_classes(equivalence);
            rows.push(vec![Cell::text(name), Cell::count(classes.len())]);
        }
        let columns = vec![Column::text("up_to"), Column::numeric("classes")];
        report.write_table("classes", columns, &rows)?;

        let representatives = classes.iter().map(|class| self.format_identity(class[0]));
        let columns = vec![
            representatives.fold(Column::text("representative"), |column, cell| {
                column.with_min_width(&cell)
            }),
            Column::numeric("identities")
                .with_description("the size of the class under all three operations"),
        ];
        let build_row = |class: &Vec<usize>| {
            Ok(vec![
                self.format_identity(class[0]),
                Cell::count(class.len()),
            ])
        };
        report.stream_table("coarsest_classes", columns, classes.iter().map(build_row))
    }

    /// Writes to `report` how many of the halfway `classes` all identities, and Kociemba's, reach.
    fn write_halfway_counts(&self, classes: &[HalfwayClass], report: &mut Report) -> CliResult {
        let build_row = |name: &str, classes: Vec<&HalfwayClass>| {
            vec![
                Cell::text(name),
                Cell::count(classes.len()),
                Cell::count(HalfwayClass::count_up_to_inversion(classes)),
            ]
        };
        let mut rows = vec![build_row("all", classes.iter().collect())];
        if let Some(list) = &self.kociemba_list {
            let reached_classes = classes.iter().filter(|class| list.reaches_class(class));
            rows.push(build_row("Kociemba's", reached_classes.collect()));
        }
        let half_length = pluralise(self.identities.length() / 2, "move");
        let description = format!("the symmetry classes of the positions after {half_length}");
        let columns = vec![
            Column::text("identities"),
            Column::numeric("classes_sym")
                .with_heading("mod symmetry")
                .with_description(description),
            Column::numeric("classes_sym_inv")
                .with_heading("and inversion")
                .with_description("those classes, with a position and its inverse counted as one"),
        ];
        report.write_table("halfway_classes", columns, &rows)
    }

    /// Writes a row for each of the halfway `classes`, classified with `means`, to `report`.
    fn write_halfway_classes(
        &self,
        classes: &[HalfwayClass],
        means: Means,
        report: &mut Report,
    ) -> CliResult {
        let duplicate_classes = self
            .identities
            .classify_halfway_classes(self.space, classes, means)?;
        let kociemba_list = self.kociemba_list.as_ref();
        let mut columns = vec![
            Column::text("word"),
            Column::numeric("positions").with_description("the size of the word's symmetry class"),
            Column::numeric("identities").with_description("the identities that pass through it"),
        ];
        columns.extend(duplicate_classes.as_ref().map(|_| {
            Column::text("class").with_description(
                "Bryan's class, by how its optimal sequences end; see `syllables`",
            )
        }));
        columns.extend(
            kociemba_list.map(|_| Column::text("kociemba").with_heading("among Kociemba's")),
        );
        let build_row = |(index, class): (usize, &HalfwayClass)| {
            let mut row = vec![
                Cell::Text(self.space.format_word(&class.word)),
                Cell::count(class.position_count),
                Cell::count(class.identity_indices.len()),
            ];
            row.extend(
                duplicate_classes
                    .as_ref()
                    .map(|names| Cell::text(names[index])),
            );
            row.extend(kociemba_list.map(|list| Cell::Flag(list.reaches_class(class))));
            row
        };
        let rows = classes.iter().enumerate().map(build_row).collect_vec();
        report.write_table("halfway_positions", columns, &rows)?;

        let is_unreached =
            |class: &&HalfwayClass| kociemba_list.is_some_and(|list| !list.reaches_class(class));
        for class in classes.iter().filter(is_unreached) {
            let word = Cell::Text(self.space.format_word(&class.word));
            report.write_labelled_field(
                "missing",
                "Halfway class outside Kociemba's list",
                word,
            )?;
            report.write_note(
                "Kociemba's identities meet every symmetry class of identities, yet none passes \
                 through that class of halfway positions. A mirror turns a middle X X into X' X', \
                 and rewriting that as X X moves the halfway position.",
            )?;
        }
        Ok(())
    }
}
