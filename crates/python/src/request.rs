//! Parses the options of a run from JSON.

use std::path::PathBuf;

use bytesize::ByteSize;
use cubecensus::{Backend, Depth, Engine, Request, Statistics};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::errors::{Exception, Result};

const MAX_THREAD_COUNT: usize = 4096;

/// The command's options that select the depth, the engine and the resources.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RunOptions {
    depth: Option<Value>,
    classes: bool,
    stats: Option<String>,
    threads: Option<usize>,
    memory: Option<Value>,
    engine: Option<String>,
    simd: Option<String>,
    table_depth: Option<u32>,
    cosets: Option<String>,
    run_dir: Option<PathBuf>,
    no_checkpoint: bool,
}

/// Deserialises `options`. An error names the option that has it.
pub fn deserialise_options<T: DeserializeOwned>(options: Map<String, Value>) -> Result<T> {
    for (name, value) in &options {
        let option = Map::from_iter([(name.clone(), value.clone())]);
        T::deserialize(option).map_err(|error| Exception::for_input(format!("{name}: {error}")))?;
    }
    T::deserialize(options).map_err(Exception::for_input)
}

/// Parses `json`, an object.
pub fn parse_object(json: &str) -> Result<Map<String, Value>> {
    serde_json::from_str(json).map_err(Exception::for_input)
}

/// Parses `json`, an object of [`RunOptions`].
pub fn parse_request(json: &str) -> Result<Request> {
    let options: RunOptions = deserialise_options(parse_object(json)?)?;
    if options
        .threads
        .is_some_and(|count| !(1..=MAX_THREAD_COUNT).contains(&count))
    {
        return Err(Exception::for_input(format!(
            "threads: expected a number from 1 to {MAX_THREAD_COUNT}"
        )));
    }
    if options.no_checkpoint && options.run_dir.is_some() {
        return Err(Exception::for_input(
            "no_checkpoint and run_dir exclude each other",
        ));
    }
    let select_named = |name: Option<String>| {
        name.map(|name| name.to_lowercase())
            .filter(|name| name != "auto")
    };
    let statistics = options
        .stats
        .map(|list| list.parse::<Statistics>())
        .transpose();
    Ok(Request {
        depth: options
            .depth
            .map(parse_depth)
            .transpose()?
            .unwrap_or_default(),
        classes: options.classes,
        statistics: statistics
            .map_err(Exception::for_input)?
            .unwrap_or_default(),
        threads: options.threads,
        memory: options.memory.map(parse_memory).transpose()?,
        engine: select_named(options.engine).map(parse_engine).transpose()?,
        backend: select_named(options.simd).map(parse_backend).transpose()?,
        table_depth: options.table_depth,
        cosets: options.cosets,
        run_dir: options.run_dir,
        no_checkpoint: options.no_checkpoint,
        ..Request::default()
    })
}

fn parse_depth(value: Value) -> Result<Depth> {
    match (value.as_str(), value.as_u64().map(u32::try_from)) {
        (Some("all" | "max"), _) => Ok(Depth::All),
        (_, Some(Ok(depth))) => Ok(Depth::To(depth)),
        _ => Err(Exception::for_input(format!(
            r#"depth: expected a whole number, "all" or "max", not {value}"#
        ))),
    }
}

/// Parses `value`, a number of bytes or a size with a unit.
fn parse_memory(value: Value) -> Result<u64> {
    let parse_size = |text: &str| {
        let has_unit = text.trim_end().ends_with(char::is_alphabetic);
        text.trim().parse::<ByteSize>().ok().filter(|_| has_unit)
    };
    let bytes = value
        .as_u64()
        .or_else(|| Some(parse_size(value.as_str()?)?.0));
    bytes.ok_or_else(|| {
        Exception::for_input(format!(
            r#"memory: expected bytes or a size such as "8GB", not {value}"#
        ))
    })
}

fn parse_engine(name: String) -> Result<Engine> {
    Engine::deserialize(Value::String(name))
        .map_err(|error| Exception::for_input(format!("engine: {error}")))
}

fn parse_backend(name: String) -> Result<Backend> {
    let backend = Backend::ALL
        .into_iter()
        .find(|backend| backend.to_string() == name);
    backend.ok_or_else(|| {
        let names = Backend::ALL.map(|backend| backend.to_string()).join(", ");
        Exception::for_input(format!("simd: expected auto, {names}, not {name:?}"))
    })
}
