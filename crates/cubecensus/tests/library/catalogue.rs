//! The consistency of the catalogue of published tables.

use cubecensus::published::Table;

#[test]
fn every_table_is_found_from_its_space() {
    for table in Table::all() {
        let space = table.build_space().unwrap();
        let Some(found) = Table::matching(&space) else {
            panic!("{} is not found", table.name);
        };
        if table.statistics().needs_positions() {
            let mut tables = found.iter_statistics_tables();
            assert!(
                tables.any(|other| other.name == table.name),
                "{}",
                table.name
            );
        } else {
            assert_eq!(found.rows(), table.rows(), "{}", table.name);
        }
        if table.rows()[0].classes_sym.is_some() {
            assert!(table.has_comparable_classes(&space), "{}", table.name);
        }
    }
}

#[test]
fn no_publication_is_a_repository_path() {
    for table in Table::all() {
        // The `/` of a Cube-Lovers archive number, as in `(CL12/033)`, is not part of a path.
        let is_path = |word: &str| word.contains('/') && !word.starts_with("(CL");
        let publication = table.publication();
        assert!(!publication.split(' ').any(is_path), "{publication}");
    }
}
