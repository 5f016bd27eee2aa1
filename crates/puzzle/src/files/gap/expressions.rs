//! Evaluation of GAP expressions, and the side effects of the calls that are skipped.

use std::rc::Rc;

use itertools::Itertools;

use super::interpreter::{Evaluation, Interpreter, create_cause};
use super::library::{Effect, get_effect};
use super::operators::{apply_operator, create_permutation, create_range};
use super::syntax::{Expression, ExpressionKind, Name, Selector};
use super::value::{Cause, Failure, LimitExceeded, VALUE_WORK, Value};
use crate::files::builder::quote_token;

impl Interpreter {
    pub fn evaluate_expression(&mut self, expression: &Expression) -> Evaluation {
        self.descend(|this| this.evaluate_kind(&expression.kind, expression.line_number))
    }

    fn evaluate_all(&mut self, expressions: &[Expression]) -> Evaluation<Vec<Value>> {
        let evaluate = |expression| self.evaluate_expression(expression);
        expressions.iter().map(evaluate).collect()
    }

    fn evaluate_kind(&mut self, kind: &ExpressionKind, line_number: usize) -> Evaluation {
        let result = match kind {
            ExpressionKind::Integer(integer) => Ok(Value::Integer(*integer)),
            ExpressionKind::Boolean(boolean) => Ok(Value::Boolean(*boolean)),
            ExpressionKind::Text(text) => Ok(Value::Text(text.clone())),
            ExpressionKind::Variable(name) => Ok(self.get_variable(name)),
            ExpressionKind::Function(function) => Ok(self.create_closure(function)),
            ExpressionKind::Unsupported(construct) => Err(Failure::Unsupported(format!(
                "{construct} is not supported"
            ))),
            ExpressionKind::Permutation(cycles) => {
                let evaluate = |cycle: &Vec<_>| self.evaluate_all(cycle);
                let cycles: Vec<_> = cycles.iter().map(evaluate).try_collect()?;
                create_permutation(&mut self.heap, &cycles)
            }
            ExpressionKind::List(items) => {
                let items = self.evaluate_all(items)?;
                self.heap.create_list(items)
            }
            ExpressionKind::Range {
                first,
                second,
                last,
            } => {
                let first = self.evaluate_expression(first)?;
                let second = second.as_ref().map(|item| self.evaluate_expression(item));
                let second = second.transpose()?;
                let last = self.evaluate_expression(last)?;
                create_range(&mut self.heap, &first, second.as_ref(), &last)
            }
            ExpressionKind::Record(fields) => return self.evaluate_record(fields, line_number),
            ExpressionKind::Unary(operator, operand) => {
                let operand = self.evaluate_expression(operand)?;
                match *operator {
                    "not" => operand.as_boolean().map(|value| Value::Boolean(!value)),
                    _ => apply_operator(&mut self.heap, "-", &Value::Integer(0), &operand),
                }
            }
            ExpressionKind::Binary(first, operations) => {
                let first = self.evaluate_expression(first)?;
                let apply = |left, (operator, right): &(&str, Expression)| {
                    self.evaluate_operation(left, operator, right)
                };
                return operations.iter().try_fold(first, apply);
            }
            ExpressionKind::Selection(primary, selectors) => {
                return self.evaluate_selection(primary, selectors);
            }
        };
        self.recover(result, line_number, &[])
    }

    /// Returns the value in `result`, or an unknown that may alias `aliases` if it failed.
    fn recover(
        &mut self,
        result: Result<Value, Failure>,
        line_number: usize,
        aliases: &[Value],
    ) -> Evaluation {
        result.or_else(|failure| {
            let cause = self.get_cause(failure, line_number)?;
            Ok(Value::Unknown(self.heap.create_unknown(cause, aliases)?))
        })
    }

    /// Returns the cause of `failure`, which occurred on `line_number`.
    fn get_cause(&mut self, failure: Failure, line_number: usize) -> Evaluation<Rc<Cause>> {
        match failure {
            Failure::Unsupported(message) => {
                self.heap.consume(message.len() / 4 + VALUE_WORK)?;
                Ok(create_cause(line_number, message))
            }
            Failure::UnknownOperand(cause) => Ok(cause),
            Failure::Limit => Err(LimitExceeded),
        }
    }

    fn evaluate_record(&mut self, fields: &[(Name, Expression)], line_number: usize) -> Evaluation {
        let evaluate = |(_, value): &(Name, _)| self.evaluate_expression(value);
        let values = fields.iter().map(evaluate).try_collect()?;
        let id = self.heap.allocate(values)?;
        let record = &mut self.heap.collections[id];
        record.field_names = fields.iter().map(|(name, _)| name.clone()).collect();
        if record.field_names.iter().any(|name| name.is_empty()) {
            let message = "a computed field name is not supported";
            record.invalidation = Some(create_cause(line_number, message));
        }
        Ok(Value::Record(id))
    }

    fn evaluate_operation(
        &mut self,
        left: Value,
        operator: &str,
        right: &Expression,
    ) -> Evaluation {
        let line_number = right.line_number;
        if !matches!(operator, "and" | "or") {
            let right = self.evaluate_expression(right)?;
            let result = apply_operator(&mut self.heap, operator, &left, &right);
            return self.recover(result, line_number, &[]);
        }
        match left.as_boolean() {
            Ok(value) if value == (operator == "or") && self.speculation.is_none() => Ok(left),
            Ok(_) if self.speculation.is_none() => self.evaluate_expression(right),
            _ => {
                let cause = create_cause(line_number, "this condition cannot be evaluated");
                self.speculate(&cause, |this| this.evaluate_expression(right))?;
                Ok(Value::Unknown(self.heap.create_unknown(cause, &[])?))
            }
        }
    }

    /// Runs `evaluate` speculatively because of `cause`.
    fn speculate<T>(&mut self, cause: &Rc<Cause>, evaluate: impl FnOnce(&mut Self) -> T) -> T {
        let outer_speculation = self.speculation.clone();
        self.speculation.get_or_insert_with(|| cause.clone());
        let result = evaluate(self);
        self.speculation = outer_speculation;
        result
    }

    fn evaluate_selection(&mut self, primary: &Expression, selectors: &[Selector]) -> Evaluation {
        let line_number = primary.line_number;
        let mut value = self.evaluate_expression(primary)?;
        let mut follows_sublist = false;
        for selector in selectors {
            value = if let Selector::Call(arguments, options) = selector {
                self.evaluate_call(&value, arguments, options, line_number)?
            } else {
                let key = self.evaluate_key(selector)?;
                let result = match selector {
                    _ if follows_sublist => Err(Failure::Unsupported(
                        "a selector after a sublist is not supported".into(),
                    )),
                    Selector::Sublist(_) => self.get_sublist(&value, &key),
                    _ => self.get_element(&value, &key),
                };
                self.recover(result, line_number, &[value])?
            };
            follows_sublist |= matches!(selector, Selector::Sublist(_));
        }
        Ok(value)
    }

    /// Returns the index, list of indices or component name that `selector` selects.
    fn evaluate_key(&mut self, selector: &Selector) -> Evaluation {
        match selector {
            Selector::Index(key) | Selector::Sublist(key) | Selector::ComputedComponent(key) => {
                self.evaluate_expression(key)
            }
            Selector::Component(name) => Ok(name
                .parse()
                .map_or_else(|_| Value::Text(name.clone()), Value::Integer)),
            Selector::Call(..) => Ok(Value::Boolean(false)),
        }
    }

    /// Returns the index among the items of `container` that `key` selects. It may be past the end.
    fn find_index(&self, container: &Value, key: &Value) -> Result<(usize, usize), Failure> {
        match (container, key) {
            (Value::List(id) | Value::Group(id), _) => {
                self.heap.get_collection(*id)?;
                let index = usize::try_from(key.as_integer()?.saturating_sub(1));
                Ok((*id, index.map_err(|_| key.report_type("a positive index"))?))
            }
            (Value::Record(id), Value::Text(name)) => {
                let names = &self.heap.get_collection(*id)?.field_names;
                let index = names.iter().rposition(|field| field == name);
                Ok((*id, index.unwrap_or(names.len())))
            }
            (Value::Record(_), _) => Err(key.report_type("a field name")),
            _ => Err(container.report_type("a list, a record or a group")),
        }
    }

    fn get_element(&self, container: &Value, key: &Value) -> Result<Value, Failure> {
        let (id, index) = self.find_index(container, key)?;
        let items = &self.heap.collections[id].items;
        // A group with an unknown generator may have any number of them.
        if let (Value::Group(_), [unknown @ Value::Unknown(_)]) = (container, &items[..]) {
            return Ok(unknown.clone());
        }
        let item = items.get(index).cloned();
        item.ok_or_else(|| Failure::Unsupported("the selected entry is not bound".into()))
    }

    fn get_sublist(&mut self, list: &Value, indices: &Value) -> Result<Value, Failure> {
        let indices = self.heap.copy_items(indices)?;
        let get_item = |index| self.get_element(list, index);
        let items = indices.iter().map(get_item).try_collect()?;
        self.heap.create_list(items)
    }

    /// Assigns `value` to `target`, which selects an element of a list or record.
    pub fn assign_element(&mut self, target: &Expression, value: Value) -> Evaluation<()> {
        let ExpressionKind::Selection(primary, selectors) = &target.kind else {
            return Ok(());
        };
        let Some((last, path)) = selectors.split_last() else {
            return Ok(());
        };
        let container = self.evaluate_selection(primary, path)?;
        let key = self.evaluate_key(last)?;
        let is_sublist = |selector| matches!(selector, &Selector::Sublist(_));
        let result = if selectors.iter().any(is_sublist) {
            let message = "assignment to a sublist is not supported";
            Err(Failure::Unsupported(message.into()))
        } else {
            self.set_element(&container, &key, value.clone())
        };
        if let Err(failure) = result {
            let cause = self.get_cause(failure, target.line_number)?;
            self.invalidate_collections(&[container, value], &cause)?;
        }
        Ok(())
    }

    fn set_element(&mut self, container: &Value, key: &Value, value: Value) -> Result<(), Failure> {
        self.check_not_speculative()?;
        if matches!(container, Value::Group(_)) {
            return Ok(());
        }
        let (id, index) = self.find_index(container, key)?;
        let item_count = self.heap.collections[id].items.len();
        if index >= item_count {
            self.heap
                .consume((index - item_count + 1).saturating_mul(2 * VALUE_WORK))?;
            let collection = &mut self.heap.collections[id];
            let unbound = Value::Global("an unbound list entry".into());
            collection.items.resize(index + 1, unbound);
            if let Value::Text(name) = key {
                collection.field_names.push(name.clone());
            }
        }
        self.heap.collections[id].items[index] = value;
        Ok(())
    }

    /// Fails if execution is speculative, when a mutation must invalidate its target instead.
    pub fn check_not_speculative(&self) -> Result<(), Failure> {
        match &self.speculation {
            Some(cause) => Err(Failure::UnknownOperand(cause.clone())),
            None => Ok(()),
        }
    }

    fn evaluate_call(
        &mut self,
        function: &Value,
        arguments: &[Expression],
        options: &[Expression],
        line_number: usize,
    ) -> Evaluation {
        self.evaluate_all(options)?;
        if let (Value::Global(name), [target]) = (function, arguments)
            && &**name == "Unbind"
        {
            return self.unbind_target(target);
        }
        let values = self.evaluate_all(arguments)?;
        self.call_function(function, &values, line_number)
    }

    /// Executes `Unbind(target)`.
    fn unbind_target(&mut self, target: &Expression) -> Evaluation {
        match &target.kind {
            ExpressionKind::Variable(name) => {
                self.assign_variable(name, Value::Global(name.clone()))?;
            }
            _ => {
                let cause = create_cause(target.line_number, "Unbind of an entry is not supported");
                self.speculate(&cause, |this| {
                    this.assign_element(target, Value::Integer(0))
                })?;
            }
        }
        Ok(Value::Boolean(false))
    }

    /// Calls `function` with `arguments`, or applies the possible side effects of that call.
    pub fn call_function(
        &mut self,
        function: &Value,
        arguments: &[Value],
        line_number: usize,
    ) -> Evaluation {
        let result = match function {
            Value::Closure(function, scope) => self.call_closure(function, *scope, arguments),
            Value::Global(name) => self.call_builtin(name, arguments, line_number),
            _ => Err(function.report_type("a function")),
        };
        let cause = match result {
            Ok(value) => return Ok(value),
            Err(failure) => self.get_cause(failure, line_number)?,
        };
        let effect = match function {
            Value::Global(name) => get_effect(name),
            Value::Closure(..) => Effect::Pure,
            _ => Effect::MutatesArguments,
        };
        let mut operands = arguments.to_vec();
        if matches!(function, Value::Unknown(_)) {
            operands.push(function.clone());
        }
        let (aliases, closures) = match effect {
            Effect::Query | Effect::Pure => (self.heap.collect_elements(&operands)?, operands),
            Effect::MutatesArguments | Effect::AssignsGlobals => {
                if effect == Effect::AssignsGlobals {
                    operands.extend(self.invalidate_globals(function, line_number)?);
                }
                let closures = self.invalidate_collections(&operands, &cause)?;
                (operands, closures)
            }
        };
        let mut unknown = self.heap.create_unknown(cause.clone(), &aliases)?;
        let mut results = vec![Value::Unknown(unknown.clone())];
        if !matches!(function, Value::Closure(..)) {
            results.extend(self.speculate_callbacks(&closures, &results[0], &cause)?);
        }
        if results.len() > 1 {
            unknown = self.heap.create_unknown(cause, &results)?;
        }
        unknown.may_be_generator = effect != Effect::Query;
        Ok(Value::Unknown(unknown))
    }

    /// Speculatively calls each closure in `values` with copies of `argument`. Returns the results.
    fn speculate_callbacks(
        &mut self,
        values: &[Value],
        argument: &Value,
        cause: &Rc<Cause>,
    ) -> Evaluation<Vec<Value>> {
        let mut results = Vec::new();
        for value in values {
            if let Value::Closure(function, _) = value {
                let arguments = vec![argument.clone(); function.parameters.len()];
                results.push(self.speculate(cause, |this| {
                    this.descend(|this| this.call_function(value, &arguments, cause.line_number))
                })?);
            }
        }
        Ok(results)
    }

    /// Makes every global variable unknown after a call of `function`, which may assign it.
    ///
    /// Returns their lists and records.
    fn invalidate_globals(
        &mut self,
        function: &Value,
        line_number: usize,
    ) -> Evaluation<Vec<Value>> {
        let name = match function {
            Value::Global(name) => quote_token(name),
            _ => String::new(),
        };
        let message = format!("{name} is not executed, and may assign any variable");
        let cause = create_cause(line_number, message);
        self.include_line_number = Some(line_number);
        let mut collections = Vec::new();
        for value in self.globals.values_mut() {
            let mut unknown = self.heap.create_unknown(cause.clone(), &[])?;
            unknown.may_be_generator = matches!(value, Value::Permutation(_) | Value::List(_));
            match value {
                Value::Unknown(_) | Value::Closure(..) => continue,
                Value::List(_) | Value::Record(_) => collections.push(value.clone()),
                _ => {}
            }
            *value = Value::Unknown(unknown);
        }
        Ok(collections)
    }
}
