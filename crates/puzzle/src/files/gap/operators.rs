//! GAP's operators and literals on integers, permutations and lists.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::value::{Failure, Heap, VALUE_WORK, Value};
use crate::permutation::Permutation;

/// Returns `left operator right`.
pub(super) fn apply_operator(
    heap: &mut Heap,
    operator: &str,
    left: &Value,
    right: &Value,
) -> Result<Value, Failure> {
    match (operator, left, right) {
        ("=" | "<>", _, _) => Ok(Value::Boolean(
            are_equal(heap, left, right)? == (operator == "="),
        )),
        ("in", _, _) => {
            let mut is_member = false;
            for item in heap.copy_items(right)? {
                is_member |= are_equal(heap, left, &item)?;
            }
            Ok(Value::Boolean(is_member))
        }
        // Arithmetic between a list and a scalar applies to each item.
        ("+" | "-" | "*", Value::List(_), Value::Integer(_) | Value::Permutation(_)) => {
            let items = heap.copy_items(left)?;
            let apply = |item| apply_to_scalars(heap, operator, item, right);
            let results = items.iter().map(apply).try_collect()?;
            heap.create_list(results)
        }
        ("+" | "-" | "*", Value::Integer(_) | Value::Permutation(_), Value::List(_)) => {
            let items = heap.copy_items(right)?;
            let apply = |item| apply_to_scalars(heap, operator, left, item);
            let results = items.iter().map(apply).try_collect()?;
            heap.create_list(results)
        }
        _ => apply_to_scalars(heap, operator, left, right),
    }
}

fn apply_to_scalars(
    heap: &mut Heap,
    operator: &str,
    left: &Value,
    right: &Value,
) -> Result<Value, Failure> {
    match (operator, left, right) {
        (_, Value::Integer(left), Value::Integer(right)) => {
            apply_to_integers(operator, *left, *right).ok_or_else(|| {
                Failure::Unsupported(format!(
                    "{left} {operator} {right} is not an integer of at most 63 bits"
                ))
            })
        }
        ("^", Value::Integer(_), Value::Permutation(permutation)) => {
            let point = left.as_point()?;
            heap.consume(permutation.sources().len() / VALUE_WORK)?;
            let mut sources = permutation.sources().iter();
            let image = sources.position(|&source| source as usize == point);
            Ok(Value::Integer(image.unwrap_or(point) as i64 + 1))
        }
        ("^", Value::Permutation(base), Value::Integer(exponent)) => {
            let product_count = 1 + exponent.unsigned_abs().max(1).ilog2() as usize;
            heap.consume(base.sources().len() * product_count)?;
            Ok(base.power(*exponent).into())
        }
        ("*" | "/" | "^", Value::Permutation(left), Value::Permutation(right)) => {
            let degree = left.sources().len().max(right.sources().len());
            heap.consume(degree)?;
            let left = pad_permutation(left, degree);
            let right = pad_permutation(right, degree);
            Ok(Value::from(match operator {
                "*" => left.then(&right),
                "/" => left.then(&right.inverse()),
                _ => left.conjugate(&right),
            }))
        }
        _ => Err(report_operands(operator, left, right)),
    }
}

fn apply_to_integers(operator: &str, left: i64, right: i64) -> Option<Value> {
    let integer = match operator {
        "<" => return Some(Value::Boolean(left < right)),
        "<=" => return Some(Value::Boolean(left <= right)),
        ">" => return Some(Value::Boolean(left > right)),
        ">=" => return Some(Value::Boolean(left >= right)),
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" if left.checked_rem(right)? == 0 => left.checked_div(right),
        "mod" => left.checked_rem_euclid(right),
        "^" => left.checked_pow(right.try_into().ok()?),
        _ => None,
    };
    integer.map(Value::Integer)
}

fn are_equal(heap: &mut Heap, left: &Value, right: &Value) -> Result<bool, Failure> {
    if let (Value::List(_), Value::List(_)) = (left, right) {
        let left = heap.copy_items(left)?;
        let right = heap.copy_items(right)?;
        let mut is_equal = left.len() == right.len();
        for (left, right) in left.iter().zip(&right) {
            is_equal &= are_scalars_equal(heap, left, right)?;
        }
        return Ok(is_equal);
    }
    are_scalars_equal(heap, left, right)
}

fn are_scalars_equal(heap: &mut Heap, left: &Value, right: &Value) -> Result<bool, Failure> {
    match (left, right) {
        (Value::Integer(left), Value::Integer(right)) => Ok(left == right),
        (Value::Boolean(left), Value::Boolean(right)) => Ok(left == right),
        (Value::Permutation(left), Value::Permutation(right)) => {
            let degree = left.sources().len().max(right.sources().len());
            heap.consume(degree)?;
            Ok(pad_permutation(left, degree) == pad_permutation(right, degree))
        }
        _ => Err(report_operands("=", left, right)),
    }
}

fn report_operands(operator: &str, left: &Value, right: &Value) -> Failure {
    let is_missing = matches!(left, Value::Unknown(_) | Value::Global(_));
    let operand = if is_missing { left } else { right };
    operand.report_type(&format!(
        "integers or permutations for which {operator} is defined"
    ))
}

/// Returns the product of the disjoint `cycles`, each a list of points.
pub(super) fn create_permutation(heap: &mut Heap, cycles: &[Vec<Value>]) -> Result<Value, Failure> {
    let mut sources = FxHashMap::default();
    for (from, to) in cycles
        .iter()
        .flat_map(|cycle| cycle.iter().circular_tuple_windows())
    {
        let point = to.as_point()?;
        if sources.insert(point, from.as_point()?).is_some() {
            return Err(Failure::Unsupported(format!(
                "sticker {} occurs twice in one permutation; separate permutations with \",\", \
                 or multiply them with \"*\"",
                point + 1
            )));
        }
    }
    let degree = sources.keys().max().map_or(0, |max_point| max_point + 1);
    heap.consume(degree)?;
    let get_source = |point| sources.get(&point).copied().unwrap_or(point);
    Ok(Permutation::from_fn(degree, get_source).into())
}

/// Returns the list `[first, second .. last]`. Without `second` the step is 1.
pub(super) fn create_range(
    heap: &mut Heap,
    first: &Value,
    second: Option<&Value>,
    last: &Value,
) -> Result<Value, Failure> {
    let first = i128::from(first.as_integer()?);
    let last = i128::from(last.as_integer()?);
    let step = match second {
        Some(second) => i128::from(second.as_integer()?) - first,
        None => 1,
    };
    if step == 0 || (last - first) % step != 0 {
        return Err(Failure::Unsupported(format!(
            "a range from {first} in steps of {step} does not end at {last}"
        )));
    }
    let item_count = ((last - first) / step + 1).max(0);
    let remaining_work = heap.work_limit.saturating_sub(heap.work);
    if item_count > (remaining_work / VALUE_WORK) as i128 {
        return Err(Failure::Unsupported(format!(
            "a range of {item_count} items exceeds the limit on evaluation work"
        )));
    }
    let get_item = |index| Value::Integer((first + index * step) as i64);
    heap.create_list((0..item_count).map(get_item).collect())
}

/// Returns `permutation` extended by fixed points to at least `degree` points.
pub(super) fn pad_permutation(permutation: &Permutation, degree: usize) -> Permutation {
    let sources = permutation.sources();
    Permutation::from_fn(degree.max(sources.len()), |point| {
        sources.get(point).map_or(point, |&source| source as usize)
    })
}
