//! Reader for JSON lists of permutations, as cayleypy and NumPy users write them.
//!
//! A permutation lists 0-based source indices. Pieces are inferred from the points, as for GAP.

use itertools::Itertools;

use super::builder::{DefinitionBuilder, ParseError, find_duplicate, quote_token};
use super::json::{JsonNode, Object};
use crate::colouring::{number_colours, split_colours};
use crate::definition::{BlockSystem, MoveEffect, MoveRole, find_solved_pieces};
use crate::limits::{MAX_GENERATORS, MAX_MOVE_STICKERS};
use crate::permutation::Permutation;

/// The keys of the goal's colours; the second is cayleypy's.
const STATE_KEYS: [&str; 2] = ["state", "central_state"];
const NAMES_KEY: &str = "generator_names";
const OTHER_KEYS: [&str; 3] = ["generators", NAMES_KEY, "name"];

/// A generator whose entries have not been read.
struct ListedGenerator<'a> {
    name: String,
    /// How an error refers to the generator.
    description: String,
    node: JsonNode<'a>,
}

/// Reads `list`, whose entries are the generators.
pub(super) fn read_list(list: JsonNode<'_>) -> Result<DefinitionBuilder, ParseError> {
    build_definition(&list_generators(list, None)?, None)
}

/// Reads `root`, whose key `generators` has the value `generators`.
pub(super) fn read_object(
    root: &Object<'_>,
    generators: JsonNode<'_>,
) -> Result<DefinitionBuilder, ParseError> {
    // A misspelt `state` would silently give another table.
    let is_known = |key: &str| STATE_KEYS.contains(&key) || OTHER_KEYS.contains(&key);
    if let Some((key, node)) = root.iter_entries().find(|(key, _)| !is_known(key)) {
        let known_keys = OTHER_KEYS.iter().chain(&STATE_KEYS).join(", ");
        let message = format!(
            "{} is not a key; choose from {known_keys}",
            quote_token(key)
        );
        return Err(node.create_error(message));
    }
    if let [Some(_), Some(second)] = STATE_KEYS.map(|key| root.get_optional(&[key])) {
        return Err(second.create_error("give either \"state\" or \"central_state\""));
    }
    let generators = list_generators(generators, root.get_optional(&[NAMES_KEY]))?;
    let mut builder = build_definition(&generators, root.get_optional(&STATE_KEYS))?;
    if let Some(name) = root.get_optional(&["name"]) {
        builder.definition.name = name.parse_string()?;
    }
    Ok(builder)
}

/// Lists the entries of `generators`, an object, or a list whose entries are called by `names`.
fn list_generators<'a>(
    generators: JsonNode<'a>,
    names: Option<JsonNode<'a>>,
) -> Result<Vec<ListedGenerator<'a>>, ParseError> {
    let create_named = |(name, node): (&str, JsonNode<'a>)| ListedGenerator {
        name: name.to_owned(),
        description: format!("the generator {}", quote_token(name)),
        node,
    };
    if generators.is_object() {
        if let Some(names) = names {
            return Err(names.create_error("the generators already have names"));
        }
        let object = generators.parse_object()?;
        return Ok(object.iter_entries().map(create_named).collect());
    }
    let nodes = generators.parse_array()?;
    let Some(names) = names else {
        let create_numbered = |(index, node)| ListedGenerator {
            name: format!("g{}", index + 1),
            description: format!("the generator g{} (index {index})", index + 1),
            node,
        };
        return Ok(nodes.into_iter().enumerate().map(create_numbered).collect());
    };
    let name_nodes = names.parse_array()?;
    if name_nodes.len() != nodes.len() {
        let (name_count, generator_count) = (name_nodes.len(), nodes.len());
        let message = format!("there are {name_count} names for {generator_count} generators");
        return Err(names.create_error(message));
    }
    (name_nodes.into_iter().zip(nodes))
        .map(|(name, node)| Ok(create_named((&name.parse_string()?, node))))
        .collect()
}

/// Builds the definition of `generators`, with a goal that has the colours in `state`.
fn build_definition(
    generators: &[ListedGenerator<'_>],
    state: Option<JsonNode<'_>>,
) -> Result<DefinitionBuilder, ParseError> {
    let Some(first) = generators.first() else {
        return Err(ParseError::for_file("it has no generators"));
    };
    let point_count = read_entries(first)?.len();
    if generators.len() > MAX_GENERATORS || generators.len() * point_count > MAX_MOVE_STICKERS {
        return Err(ParseError::for_file(format!(
            "there may be at most {MAX_GENERATORS} generators, and generators times points may \
             be at most {MAX_MOVE_STICKERS}"
        )));
    }
    let moves: Vec<_> = (generators.iter())
        .map(|generator| read_permutation(generator, first, point_count))
        .try_collect()?;
    let system = BlockSystem::new(&moves, point_count)?;
    if system.orbits.is_empty() {
        return Err(ParseError::for_file("no generator moves any point"));
    }
    let mut builder = system.create_builder(first.node.line())?;
    let classes = match state {
        Some(state) => read_state(state, point_count)?,
        None => vec![None; point_count],
    };
    builder.definition.solved = find_solved_pieces(&system, &classes);
    for (generator, placements) in generators.iter().zip(system.iter_placements(&moves)) {
        let effect = MoveEffect::Placements(placements);
        builder.add_move(
            generator.node.line(),
            &generator.name,
            MoveRole::Generator,
            effect,
        )?;
    }
    builder.block_system = Some(system);
    Ok(builder)
}

/// Reads the integers of `generator`.
fn read_entries(generator: &ListedGenerator<'_>) -> Result<Vec<i64>, ParseError> {
    let nodes = generator.node.parse_array();
    nodes
        .and_then(|nodes| nodes.into_iter().map(JsonNode::parse_integer).collect())
        .map_err(|error| error.with_suffix(&format!(", in {}", generator.description)))
}

/// Reads `generator`, which must permute the `point_count` points of `first`.
fn read_permutation(
    generator: &ListedGenerator<'_>,
    first: &ListedGenerator<'_>,
    point_count: usize,
) -> Result<Permutation, ParseError> {
    let entries = read_entries(generator)?;
    let indices = 0..point_count as i64;
    let cause = if entries.len() != point_count {
        let entry_count = entries.len();
        format!(
            "has {entry_count} entries, but {} has {point_count}",
            first.description
        )
    } else if point_count > 0 && entries.iter().copied().sorted().eq(1..=indices.end) {
        format!("has the entries 1 to {point_count}, but indices are 0-based; subtract 1 from each")
    } else if let Some(index) = entries.iter().position(|entry| !indices.contains(entry)) {
        let (entry, max_entry) = (entries[index], point_count - 1);
        format!("is no permutation: {entry}, at index {index}, is not from 0 to {max_entry}")
    } else {
        let sources = entries.iter().map(|&entry| entry as usize).collect_vec();
        match find_duplicate(&sources) {
            None => return Ok(Permutation::from_fn(point_count, |point| sources[point])),
            Some(index) => {
                format!(
                    "is no permutation: {} occurs again at index {index}",
                    sources[index]
                )
            }
        }
    };
    let message = format!("{} {cause}", generator.description);
    Err(generator.node.create_error(message))
}

/// Reads the colour class of each of `point_count` points from `state`, a list or a string.
fn read_state(state: JsonNode<'_>, point_count: usize) -> Result<Vec<Option<usize>>, ParseError> {
    let classes = if state.is_string() {
        let text = state.parse_string()?;
        let colours =
            split_colours(&text).map_err(|error| state.create_error(error.to_string()))?;
        number_colours(&colours)
    } else {
        let read_colour = |node: JsonNode<'_>| match node.is_string() {
            true => node.parse_string(),
            false => node.parse_integer().map(|number| number.to_string()),
        };
        let colours: Vec<_> = state
            .parse_array()?
            .into_iter()
            .map(read_colour)
            .try_collect()?;
        number_colours(&colours)
    };
    if classes.len() != point_count {
        return Err(state.create_error(format!(
            "the state has {} colours, but the generators have {point_count} entries",
            classes.len()
        )));
    }
    Ok(classes.into_iter().map(Some).collect())
}
