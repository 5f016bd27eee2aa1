//! The functions of GAP's library that are evaluated: those with which generators are written.

use itertools::Itertools;
use num_traits::ToPrimitive;

use super::interpreter::{Binding, Interpreter, Origin, create_cause};
use super::operators::{apply_operator, create_permutation, create_range, pad_permutation};
use super::value::{Failure, Heap, VALUE_WORK, Value};
use crate::files::builder::quote_token;
use crate::permutation::Permutation;

type Result<T = Value> = std::result::Result<T, Failure>;

impl Interpreter {
    /// Calls the library function `name` with `arguments`.
    pub fn call_builtin(&mut self, name: &str, arguments: &[Value], line_number: usize) -> Result {
        match (name, arguments) {
            ("Group", [list @ (Value::List(_) | Value::Unknown(_))])
            | ("Group", [list @ Value::List(_), _])
            | ("GroupWithGenerators" | "GroupByGenerators", [list] | [list, _])
            | ("Subgroup" | "SubgroupNC", [_, list]) => self.create_group(list, line_number),
            ("Group", _) => {
                let list = self.heap.create_list(arguments.to_vec())?;
                self.create_group(&list, line_number)
            }
            ("GrowthFunctionOfGroup", [group @ Value::Group(id), ..]) => {
                let is_same = |binding: &&Binding| {
                    binding.name.is_some()
                        && matches!(binding.value, Value::Group(other) if other == *id)
                };
                self.heap.consume(self.bindings.len())?;
                if self.speculation.is_none() {
                    let named = self.bindings.iter().find(is_same);
                    self.bindings.push(Binding {
                        name: named.and_then(|binding| binding.name.clone()),
                        value: group.clone(),
                        line_number,
                        origin: Origin::Computed,
                    });
                }
                Err(report_unsupported(name))
            }
            ("List" | "Filtered" | "Set" | "Sum" | "Product", [list, function])
                if matches!(function, Value::Closure(..) | Value::Global(_)) =>
            {
                self.call_with_callback(name, list, function, line_number)
            }
            ("Add", [list, item]) => self.append_items(list, vec![item.clone()]),
            ("Append", [list, items]) => {
                let items = self.heap.copy_items(items)?;
                self.append_items(list, items)
            }
            _ => call_pure_builtin(&mut self.heap, name, arguments),
        }
    }

    /// Returns the group that the items of `list` generate. If `list` is unknown, so are they.
    fn create_group(&mut self, list: &Value, line_number: usize) -> Result {
        let cause = match self.heap.copy_items(list) {
            Ok(generators) => Ok(generators),
            Err(Failure::Limit) => return Err(Failure::Limit),
            Err(Failure::UnknownOperand(cause)) => Err(cause),
            Err(Failure::Unsupported(message)) => Err(create_cause(line_number, message)),
        };
        let generators = match cause {
            Ok(generators) => generators,
            Err(cause) => vec![Value::Unknown(self.heap.create_unknown(cause, &[])?)],
        };
        let group = Value::Group(self.heap.allocate(generators)?);
        if self.speculation.is_none() {
            self.bindings.push(Binding {
                name: None,
                value: group.clone(),
                line_number,
                origin: Origin::Incidental,
            });
        }
        Ok(group)
    }

    /// Calls the list function `name`, whose second argument `function` applies to each item.
    fn call_with_callback(
        &mut self,
        name: &str,
        list: &Value,
        function: &Value,
        line_number: usize,
    ) -> Result {
        let mut results = Vec::new();
        for item in self.heap.copy_items(list)? {
            let argument = [item];
            let result =
                self.descend(|this| this.call_function(function, &argument, line_number))?;
            if name != "Filtered" {
                results.push(result);
            } else if result.as_boolean()? {
                results.extend(argument);
            }
        }
        let results = self.heap.create_list(results)?;
        match name {
            "List" | "Filtered" => Ok(results),
            _ => call_pure_builtin(&mut self.heap, name, &[results]),
        }
    }

    fn append_items(&mut self, list: &Value, items: Vec<Value>) -> Result {
        self.check_not_speculative()?;
        self.heap.get_items(list)?;
        self.heap.consume(2 * VALUE_WORK * items.len())?;
        if let Value::List(id) = list {
            self.heap.collections[*id].items.extend(items);
        }
        Ok(Value::Boolean(false))
    }
}

/// Calls the library function `name`, which has no side effects, with `arguments`.
fn call_pure_builtin(heap: &mut Heap, name: &str, arguments: &[Value]) -> Result {
    match (name, arguments) {
        ("GeneratorsOfGroup", [Value::Group(id)]) => {
            let generators = heap.collections[*id].items.clone();
            for generator in &generators {
                generator.as_permutation()?;
            }
            heap.create_list(generators)
        }
        ("SymmetricGroup", [degree @ Value::Integer(3..)]) => {
            degree.as_point()?;
            let points = create_range(heap, &Value::Integer(1), None, degree)?;
            let points = heap.copy_items(&points)?;
            let swap = create_permutation(heap, &[points[..2].to_vec()])?;
            let cycle = create_permutation(heap, &[points])?;
            Ok(Value::Group(heap.allocate(vec![cycle, swap])?))
        }
        ("One" | "Identity", [Value::Permutation(_)]) => Ok(Permutation::identity(0).into()),
        ("Inverse" | "InverseOp", [permutation @ Value::Permutation(_)]) => {
            apply_operator(heap, "^", permutation, &Value::Integer(-1))
        }
        ("Comm", [left, right]) => {
            let reversed = apply_operator(heap, "*", right, left)?;
            let product = apply_operator(heap, "*", left, right)?;
            call_pure_builtin(heap, "LeftQuotient", &[reversed, product])
        }
        ("LeftQuotient", [left, right]) => {
            left.as_permutation()?;
            let inverse = apply_operator(heap, "^", left, &Value::Integer(-1))?;
            apply_operator(heap, "*", &inverse, right)
        }
        ("OnPoints", [point, permutation]) => apply_operator(heap, "^", point, permutation),
        ("OnTuples", [list, permutation]) => {
            let items = heap.copy_items(list)?;
            let map_item = |item| apply_operator(heap, "^", item, permutation);
            let images = items.iter().map(map_item).try_collect()?;
            heap.create_list(images)
        }
        ("Order", [Value::Permutation(permutation)]) => {
            heap.consume(permutation.sources().len())?;
            let order = permutation.order().to_i64().map(Value::Integer);
            order.ok_or_else(|| report_unsupported(name))
        }
        ("CycleFromList", [list]) => {
            let points = heap.copy_items(list)?;
            create_permutation(heap, &[points])
        }
        ("PermList", [list]) => {
            let images = collect_points(heap, list)?;
            create_mapping(heap, &(0..images.len()).collect_vec(), &images)
        }
        ("MappingPermListList", [points, images]) => {
            let points = collect_points(heap, points)?;
            let images = collect_points(heap, images)?;
            create_mapping(heap, &points, &images)
        }
        ("ListPerm", [Value::Permutation(permutation), degree]) => {
            let degree = degree.as_point()? + 1;
            heap.consume(permutation.sources().len().max(degree))?;
            let images = pad_permutation(permutation, degree).inverse();
            let images = images.sources()[..degree].iter();
            heap.create_list(
                images
                    .map(|&image| Value::Integer(i64::from(image) + 1))
                    .collect(),
            )
        }
        _ => call_list_builtin(heap, name, arguments),
    }
}

/// Calls the library function `name`, which takes lists or integers, with `arguments`.
fn call_list_builtin(heap: &mut Heap, name: &str, arguments: &[Value]) -> Result {
    match (name, arguments) {
        ("Length" | "Size", [list @ Value::List(_)]) => {
            Ok(Value::Integer(heap.get_items(list)?.len() as i64))
        }
        ("List" | "ShallowCopy" | "Immutable" | "Reversed", [list @ Value::List(_)]) => {
            let mut items = heap.copy_items(list)?;
            if name == "Immutable" && items.iter().any(Value::has_aliases) {
                return Err(report_unsupported(name));
            }
            if name == "Reversed" {
                items.reverse();
            }
            heap.create_list(items)
        }
        ("Concatenation", _) => {
            let items = concatenate_lists(heap, arguments)?;
            heap.create_list(items)
        }
        ("Flat", [list]) => {
            let mut stack = vec![list.clone()];
            let mut items = Vec::new();
            while let Some(value) = stack.pop() {
                heap.consume(VALUE_WORK)?;
                match value {
                    Value::Integer(_) | Value::Permutation(_) => items.push(value),
                    _ => stack.extend(heap.copy_items(&value)?.into_iter().rev()),
                }
            }
            heap.create_list(items)
        }
        ("Set", [list]) => {
            let items = heap.copy_items(list)?;
            create_set(heap, items)
        }
        ("Union", _) => {
            let items = concatenate_lists(heap, arguments)?;
            create_set(heap, items)
        }
        ("Difference", [list, removed]) => {
            let mut items = Vec::new();
            for item in heap.copy_items(list)? {
                if !apply_operator(heap, "in", &item, removed)?.as_boolean()? {
                    items.push(item);
                }
            }
            create_set(heap, items)
        }
        ("Sum" | "Product", [list] | [list, _]) => {
            let (operator, neutral) = if name == "Sum" { ("+", 0) } else { ("*", 1) };
            let items = heap.copy_items(list)?;
            let mut operands = arguments[1..].iter().chain(&items);
            let first = operands.next().cloned().unwrap_or(Value::Integer(neutral));
            operands.try_fold(first, |total, item| {
                apply_operator(heap, operator, &total, item)
            })
        }
        ("Int", [integer]) => integer.as_integer().map(Value::Integer),
        ("IsEvenInt" | "IsOddInt", [integer]) => Ok(Value::Boolean(
            (integer.as_integer()? % 2 == 0) == (name == "IsEvenInt"),
        )),
        ("QuoInt" | "RemInt" | "Minimum" | "Maximum", [left, right]) => {
            let left = left.as_integer()?;
            let right = right.as_integer()?;
            let result = match name {
                "QuoInt" => left.checked_div(right),
                "RemInt" => left.checked_rem(right),
                "Minimum" => Some(left.min(right)),
                _ => Some(left.max(right)),
            };
            result
                .map(Value::Integer)
                .ok_or_else(|| report_unsupported(name))
        }
        _ => Err(report_unsupported(name)),
    }
}

/// Returns the items of all `arguments`, or of all the items of a single argument.
fn concatenate_lists(heap: &mut Heap, arguments: &[Value]) -> Result<Vec<Value>> {
    let lists = match arguments {
        [lists] => heap.copy_items(lists)?,
        _ => arguments.to_vec(),
    };
    let mut items = Vec::new();
    for list in &lists {
        heap.consume(VALUE_WORK * heap.get_items(list)?.len())?;
        items.extend_from_slice(heap.get_items(list)?);
    }
    Ok(items)
}

/// Returns the distinct `items`, all integers or all permutations, in GAP's order.
fn create_set(heap: &mut Heap, items: Vec<Value>) -> Result {
    let mut keyed_items = Vec::new();
    let has_integers = matches!(items.first(), Some(Value::Integer(_)));
    for item in items {
        let key = if has_integers {
            vec![item.as_integer()?]
        } else {
            // GAP compares lists of images. A prefix is smaller, as its fixed points would be.
            let images = item.as_permutation()?.inverse();
            heap.consume(2 * images.sources().len())?;
            let mut key = images
                .sources()
                .iter()
                .map(|&image| i64::from(image))
                .collect_vec();
            while key.last() == Some(&(key.len() as i64 - 1)) {
                key.pop();
            }
            key
        };
        keyed_items.push((key, item));
    }
    keyed_items.sort_by(|left, right| left.0.cmp(&right.0));
    keyed_items.dedup_by(|left, right| left.0 == right.0);
    heap.create_list(keyed_items.into_iter().map(|(_, item)| item).collect())
}

fn collect_points(heap: &mut Heap, list: &Value) -> Result<Vec<usize>> {
    heap.copy_items(list)?.iter().map(Value::as_point).collect()
}

/// Returns the permutation that maps each of `points` to its entry in `images`.
fn create_mapping(heap: &mut Heap, points: &[usize], images: &[usize]) -> Result {
    if !points.iter().all_unique() || !points.iter().sorted().eq(images.iter().sorted()) {
        return Err(Failure::Unsupported(
            "the list of images must contain each of the permuted points exactly once".into(),
        ));
    }
    let degree = points.iter().max().map_or(0, |max_point| max_point + 1);
    heap.consume(degree)?;
    let mut sources = (0..degree).collect_vec();
    for (&point, &image) in points.iter().zip(images) {
        sources[image] = point;
    }
    Ok(Permutation::from_fn(degree, |point| sources[point]).into())
}

fn report_unsupported(name: &str) -> Failure {
    Failure::Unsupported(format!(
        "this call of {} is not evaluated",
        quote_token(name)
    ))
}
