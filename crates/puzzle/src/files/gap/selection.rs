//! Selects the generators and the colour classes among the values that a script has computed.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::interpreter::{Binding, Interpreter, Origin};
use super::syntax::Name;
use super::value::{Failure, Value};
use crate::files::builder::{ParseError, ReaderVersion};
use crate::limits::MAX_STICKERS;
use crate::permutation::Permutation;

/// PuzzleGeometry's names for the list of generators and the list of colour classes.
const GENERATOR_LIST: &str = "Gen";
const COLOUR_CLASSES: &str = "ip";

/// A generator, with the variable that holds it.
pub(super) struct SelectedGenerator {
    pub variable: Option<Name>,
    pub line_number: usize,
    pub permutation: Rc<Permutation>,
}

/// The generators of a script.
pub(super) struct Selection {
    pub generators: Vec<SelectedGenerator>,
    /// The group or list that they come from, such as `group cube`; none for `Gen` or variables.
    pub description: Option<String>,
    /// The names of the script's other groups.
    pub other_groups: Vec<Name>,
}

impl Interpreter {
    /// Returns the generators in `Gen`, or else the last group or list, or else all variables.
    pub fn select_generators(&self, version: ReaderVersion) -> Result<Selection, ParseError> {
        if let Some((value, line_number)) = self.find_global(GENERATOR_LIST) {
            return Ok(Selection {
                generators: self.list_generators(value, line_number)?,
                description: None,
                other_groups: Vec::new(),
            });
        }
        let bindings = || self.bindings.iter().rev();
        let is_explicit = |binding: &&Binding| binding.origin != Origin::Incidental;
        let explicit = bindings()
            .find(|binding| self.is_definition(binding, version))
            .or_else(|| {
                let is_candidate = |binding: &&Binding| self.may_hold_generators(&binding.value);
                bindings().filter(is_explicit).find(is_candidate)
            });
        if let Some(binding) = explicit {
            return self.select_binding(binding);
        }
        let generators = self.list_permutation_variables()?;
        match bindings().find(|binding| matches!(binding.value, Value::Group(_))) {
            Some(binding) if generators.is_empty() => self.select_binding(binding),
            _ => Ok(Selection {
                generators,
                description: None,
                other_groups: Vec::new(),
            }),
        }
    }

    /// Returns whether `binding` states a group, or writes out a list of permutations.
    fn is_definition(&self, binding: &Binding, version: ReaderVersion) -> bool {
        match (&binding.value, binding.origin) {
            (Value::Group(_), Origin::Computed) => true,
            (Value::List(_), Origin::Literal) => true,
            (Value::List(id), Origin::Computed) if version == ReaderVersion::V1 => {
                let first = self.heap.collections[*id].items.first();
                matches!(first, Some(Value::Permutation(_)))
            }
            _ => false,
        }
    }

    /// Returns whether `value` is a group, or a list that may consist of permutations.
    fn may_hold_generators(&self, value: &Value) -> bool {
        match value {
            Value::Group(_) => true,
            Value::List(id) => match self.heap.collections[*id].items.first() {
                Some(Value::Permutation(_)) => true,
                Some(Value::Unknown(unknown)) => unknown.may_be_generator,
                Some(_) => false,
                None => self.heap.collections[*id].invalidation.is_some(),
            },
            _ => false,
        }
    }

    fn select_binding(&self, binding: &Binding) -> Result<Selection, ParseError> {
        let line_number = binding.line_number;
        let is_reassignment = |later: &&Binding| later.name.is_some() && later.name == binding.name;
        let last = self.bindings.iter().rfind(is_reassignment);
        // A later assignment to the same variable decides, unless it holds another type.
        let value = match last.map(|last| &last.value) {
            Some(value @ (Value::Unknown(_) | Value::Group(_))) => value,
            Some(value) if self.may_hold_generators(value) => value,
            _ => &binding.value,
        };
        let kind = match binding.value {
            Value::Group(_) => "group",
            _ => "list",
        };
        let groups = self.bindings.iter().filter(|other| {
            matches!(other.value, Value::Group(_))
                && other.origin == Origin::Computed
                && other.name != binding.name
        });
        let other_groups = groups.filter_map(|other| other.name.clone());
        let other_groups = other_groups.unique().collect_vec();
        let generators = self.list_generators(value, line_number).map_err(|error| {
            match other_groups.first() {
                Some(name) => error.with_suffix(&format!(
                    "; to count {name} instead, end the file with \"Gen := {name};\""
                )),
                None => error,
            }
        })?;
        Ok(Selection {
            generators,
            description: Some(match &binding.name {
                Some(name) => format!("{kind} {name}"),
                None => format!("{kind} on line {line_number}"),
            }),
            other_groups,
        })
    }

    /// Returns the permutations in `value`, a list or group that was assigned on `line_number`.
    fn list_generators(
        &self,
        value: &Value,
        line_number: usize,
    ) -> Result<Vec<SelectedGenerator>, ParseError> {
        let report = |failure| report_failure(failure, line_number, "generators");
        let items = match value {
            Value::Group(id) => &self.heap.collections[*id].items,
            _ => self.heap.get_items(value).map_err(report)?,
        };
        let mut variables = FxHashMap::default();
        for binding in self.list_last_bindings(|value| value.as_permutation().is_ok()) {
            if let Value::Permutation(permutation) = &binding.value {
                variables.entry(Rc::as_ptr(permutation)).or_insert(binding);
            }
        }
        let select = |item: &Value| {
            let permutation = item.as_permutation().map_err(report)?.clone();
            let binding = variables.get(&Rc::as_ptr(&permutation));
            Ok(SelectedGenerator {
                variable: binding.and_then(|binding| binding.name.clone()),
                line_number: binding.map_or(line_number, |binding| binding.line_number),
                permutation,
            })
        };
        items.iter().map(select).collect()
    }

    /// Returns every global variable that ends as a permutation.
    fn list_permutation_variables(&self) -> Result<Vec<SelectedGenerator>, ParseError> {
        let mut generators = Vec::new();
        for Binding {
            name, line_number, ..
        } in self.list_last_bindings(|_| true)
        {
            let value = name.as_ref().and_then(|name| self.globals.get(name));
            match value {
                Some(Value::Unknown(unknown)) if !unknown.may_be_generator => {}
                Some(value @ (Value::Permutation(_) | Value::Unknown(_))) => {
                    let permutation = value
                        .as_permutation()
                        .map_err(|failure| report_failure(failure, *line_number, "generators"))?;
                    generators.push(SelectedGenerator {
                        variable: name.clone(),
                        line_number: *line_number,
                        permutation: permutation.clone(),
                    });
                }
                Some(Value::Global(other)) if Some(other) != name.as_ref() => {
                    let failure = Value::Global(other.clone()).report_type("a permutation");
                    return Err(report_failure(failure, *line_number, "generators"));
                }
                _ => {}
            }
        }
        Ok(generators)
    }

    /// Returns each variable's last binding whose value satisfies `predicate`, outside any loop.
    ///
    /// Variables are in the order of their first assignment.
    fn list_last_bindings(&self, predicate: impl Fn(&Value) -> bool) -> Vec<&Binding> {
        let is_top_level = |binding: &&Binding| binding.origin != Origin::Temporary;
        let named = || {
            let bindings = self.bindings.iter().filter(is_top_level);
            bindings.filter_map(|binding| Some((binding.name.as_ref()?, binding)))
        };
        let last_bindings: FxHashMap<_, _> = named()
            .filter(|(_, binding)| predicate(&binding.value))
            .collect();
        let mut seen = FxHashSet::default();
        named()
            .filter(|(name, _)| seen.insert(*name))
            .filter_map(|(name, _)| last_bindings.get(name).copied())
            .collect()
    }

    /// Returns, for each of `sticker_count` stickers, the index of the list of `ip` that has it.
    pub fn select_colour_classes(
        &self,
        sticker_count: usize,
    ) -> Result<Vec<Option<usize>>, ParseError> {
        let mut classes = vec![None; MAX_STICKERS];
        if let Some((lists, line_number)) = self.find_global(COLOUR_CLASSES) {
            let report = |failure| report_failure(failure, line_number, "colours");
            for (class_index, list) in self
                .heap
                .get_items(lists)
                .map_err(report)?
                .iter()
                .enumerate()
            {
                for item in self.heap.get_items(list).map_err(report)? {
                    let sticker = item.as_point().map_err(report)?;
                    if classes[sticker].replace(class_index).is_some() {
                        let message = format!("sticker {} is in ip twice", sticker + 1);
                        return Err(ParseError::at_line(line_number, message));
                    }
                }
            }
        }
        // Stickers above `sticker_count` never move.
        classes.truncate(sticker_count);
        Ok(classes)
    }

    /// Returns the final value of the global variable `name`, and the line of its last assignment.
    fn find_global(&self, name: &str) -> Option<(&Value, usize)> {
        let mut bindings = self.bindings.iter();
        let binding = bindings.rfind(|binding| binding.name.as_deref() == Some(name))?;
        Some((self.globals.get(name)?, binding.line_number))
    }
}

/// Returns the error for `failure`, met while reading `subject` as assigned on `line_number`.
fn report_failure(failure: Failure, line_number: usize, subject: &str) -> ParseError {
    match failure {
        Failure::UnknownOperand(cause) => ParseError::at_line(
            cause.line_number,
            format!("the {subject} depend on this line, but {}", cause.message),
        ),
        Failure::Unsupported(message) => ParseError::at_line(line_number, message),
        Failure::Limit => ParseError::at_line(line_number, "the evaluation limit was exceeded"),
    }
}
