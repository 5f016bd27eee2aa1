//! Tree-walking partial evaluator for GAP statements.
//!
//! Code whose control flow is known is executed. Code that may or may not run, such as a loop over
//! an unknown list, is executed *speculatively*: every branch is visited, every assignment stores
//! an unknown value, and every mutation invalidates its list. A known value is therefore always
//! the one that GAP computes.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::syntax::{
    Expression, ExpressionKind, Function, LoopHeader, Name, Selector, Statement, StatementKind,
};
use super::value::{Cause, Failure, Heap, LimitExceeded, MAX_WORK, ScopeId, VALUE_WORK, Value};
use crate::files::builder::ParseError;

/// Maximum depth of nested evaluation, which bounds the stack.
const MAX_EVALUATION_DEPTH: usize = 300;

pub(super) type Evaluation<T = Value> = Result<T, LimitExceeded>;

/// A value that the script assigned to a global variable, or stated on its own.
pub(super) struct Binding {
    pub name: Option<Name>,
    pub value: Value,
    pub line_number: usize,
    pub origin: Origin,
}

/// How the value of a [`Binding`] was written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// A list of permutations that is written out or named, outside any loop or function.
    Literal,
    /// Any other expression outside a loop or function.
    Computed,
    /// Inside a loop or a function.
    Temporary,
    /// A subexpression, or a group from GAP's library.
    Incidental,
}

/// The local variables of one call.
struct Scope {
    variables: FxHashMap<Name, Value>,
    parent: Option<ScopeId>,
}

/// How a statement ends. Speculation records the greatest exit that it has passed.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    #[default]
    Normal,
    Continue,
    Break,
    Return,
}

/// The control state of one call, or of the top level.
#[derive(Default)]
struct Frame {
    scope: Option<ScopeId>,
    loop_depth: usize,
    /// The greatest exit that speculative code may have taken.
    possible_exit: Exit,
    /// The values that the call may return.
    return_values: Vec<Value>,
}

#[derive(Default)]
pub(super) struct Interpreter {
    pub heap: Heap,
    pub globals: FxHashMap<Name, Value>,
    /// Every binding, in the order of execution.
    pub bindings: Vec<Binding>,
    /// Why execution is speculative, if it is.
    pub speculation: Option<Rc<Cause>>,
    /// The line of the last call that may have assigned any variable.
    pub include_line_number: Option<usize>,
    scopes: Vec<Scope>,
    frame: Frame,
    /// The functions that are being executed speculatively, which are not entered again.
    speculated_functions: Vec<Rc<Function>>,
    evaluation_depth: usize,
}

impl Interpreter {
    /// Executes the top-level `statement`, speculatively if it exceeds half the remaining work.
    pub fn run_statement(&mut self, statement: &Statement) -> Result<(), ParseError> {
        let message = "this statement exceeds the limit on evaluation work or recursion";
        let line_number = statement.line_number;
        for speculation in [None, Some(create_cause(line_number, message))] {
            self.heap.work_limit = self.heap.work.midpoint(MAX_WORK);
            self.speculation = speculation;
            self.frame = Frame::default();
            self.speculated_functions.clear();
            self.evaluation_depth = 0;
            if self.execute_statement(statement).is_ok() {
                return Ok(());
            }
        }
        Err(ParseError::at_line(line_number, message))
    }

    /// Runs `evaluate` one level deeper, and counts it as a step of work.
    pub fn descend<T>(
        &mut self,
        evaluate: impl FnOnce(&mut Self) -> Evaluation<T>,
    ) -> Evaluation<T> {
        self.heap.consume(1)?;
        if self.evaluation_depth == MAX_EVALUATION_DEPTH {
            return Err(LimitExceeded);
        }
        self.evaluation_depth += 1;
        let result = evaluate(self);
        self.evaluation_depth -= 1;
        result
    }

    fn execute_block(&mut self, block: &[Statement]) -> Evaluation<Exit> {
        for statement in block {
            let exit = self.descend(|this| this.execute_statement(statement))?;
            if self.speculation.is_some() {
                self.frame.possible_exit = self.frame.possible_exit.max(exit);
            } else if exit != Exit::Normal {
                return Ok(exit);
            }
        }
        Ok(Exit::Normal)
    }

    fn execute_statement(&mut self, statement: &Statement) -> Evaluation<Exit> {
        match &statement.kind {
            StatementKind::Expression(expression) => {
                let value = self.evaluate_expression(expression)?;
                if self.frame.scope.is_none() {
                    self.record_binding(None, value, expression)?;
                }
            }
            StatementKind::Assignment(target, expression) => {
                let value = self.evaluate_expression(expression)?;
                match &target.kind {
                    ExpressionKind::Variable(name) => {
                        self.assign_variable(name, value.clone())?;
                        if self.find_scope(name).is_none() {
                            self.record_binding(Some(name), value, expression)?;
                        }
                    }
                    _ => self.assign_element(target, value)?,
                }
            }
            StatementKind::If(branches) => return self.execute_if(branches),
            StatementKind::Loop(header, body) => return self.execute_loop(header, body),
            StatementKind::Return(expression) => {
                if let Some(expression) = expression {
                    let value = self.evaluate_expression(expression)?;
                    self.frame.return_values.push(value);
                }
                return Ok(Exit::Return);
            }
            StatementKind::Break => return Ok(Exit::Break),
            StatementKind::Continue => return Ok(Exit::Continue),
            StatementKind::Quit => {}
        }
        Ok(Exit::Normal)
    }

    fn execute_if(&mut self, branches: &[(Expression, Vec<Statement>)]) -> Evaluation<Exit> {
        let was_speculative = self.speculation.is_some();
        for (condition, block) in branches {
            let is_taken = self.evaluate_condition(condition)?;
            if self.speculation.is_some() {
                self.execute_block(block)?;
            } else if is_taken {
                return self.execute_block(block);
            }
        }
        // After a possible exit, the code that follows may or may not run.
        if !was_speculative && self.frame.possible_exit == Exit::Normal {
            self.speculation = None;
        }
        Ok(Exit::Normal)
    }

    /// Returns the value of `condition`. If it is unknown, execution becomes speculative.
    fn evaluate_condition(&mut self, condition: &Expression) -> Evaluation<bool> {
        let value = self.evaluate_expression(condition)?;
        if value.as_boolean().is_err() {
            self.begin_speculation(condition.line_number, "this condition cannot be evaluated");
        }
        Ok(matches!(value, Value::Boolean(true)))
    }

    fn begin_speculation(&mut self, line_number: usize, message: &str) {
        self.speculation
            .get_or_insert_with(|| create_cause(line_number, message));
    }

    fn execute_loop(&mut self, header: &LoopHeader, body: &[Statement]) -> Evaluation<Exit> {
        let was_speculative = self.speculation.is_some();
        let outer_exit = std::mem::take(&mut self.frame.possible_exit);
        let collection = match header {
            LoopHeader::For(_, expression) => Some(self.evaluate_expression(expression)?),
            _ => None,
        };
        self.frame.loop_depth += 1;
        let exit = self.iterate_loop(header, collection.as_ref(), body)?;
        if let Some(cause) = self.speculation.clone() {
            // The second iteration sees the aliases that the first one created.
            for _ in 0..2 {
                match header {
                    LoopHeader::For(variable, _) => {
                        let elements = self.heap.collect_elements(collection.as_slice())?;
                        let element = self.heap.create_unknown(cause.clone(), &elements)?;
                        self.assign_variable(variable, Value::Unknown(element))?;
                    }
                    LoopHeader::While(condition) | LoopHeader::Until(condition) => {
                        self.evaluate_expression(condition)?;
                    }
                }
                self.execute_block(body)?;
            }
        }
        self.frame.loop_depth -= 1;
        if self.frame.possible_exit < Exit::Return {
            self.frame.possible_exit = outer_exit;
            self.speculation.take_if(|_| !was_speculative);
        }
        Ok(exit)
    }

    /// Executes iterations of `body` until the loop ends or execution becomes speculative.
    ///
    /// `collection` is the value over which a `for` loop iterates.
    fn iterate_loop(
        &mut self,
        header: &LoopHeader,
        collection: Option<&Value>,
        body: &[Statement],
    ) -> Evaluation<Exit> {
        let mut iteration = 0;
        while self.speculation.is_none() {
            self.heap.consume(VALUE_WORK)?;
            let continues = match (header, collection) {
                (LoopHeader::For(variable, expression), Some(collection)) => {
                    let items = self.heap.get_items(collection);
                    match items.map(|items| items.get(iteration).cloned()) {
                        Ok(Some(item)) => self.assign_variable(variable, item).map(|()| true)?,
                        Ok(None) => false,
                        Err(_) => {
                            let message = "the range of this loop cannot be evaluated";
                            self.begin_speculation(expression.line_number, message);
                            false
                        }
                    }
                }
                (LoopHeader::While(condition), _) => self.evaluate_condition(condition)?,
                (LoopHeader::Until(condition), _) if iteration > 0 => {
                    !self.evaluate_condition(condition)?
                }
                _ => true,
            };
            if !continues {
                break;
            }
            match self.execute_block(body)? {
                Exit::Return => return Ok(Exit::Return),
                Exit::Break => break,
                Exit::Normal | Exit::Continue => iteration += 1,
            }
        }
        Ok(Exit::Normal)
    }

    /// Calls `function`, defined in the scope `parent`, with `arguments`.
    pub fn call_closure(
        &mut self,
        function: &Rc<Function>,
        parent: Option<ScopeId>,
        arguments: &[Value],
    ) -> Result<Value, Failure> {
        let outer_speculation = self.speculation.clone();
        let outer_function_count = self.speculated_functions.len();
        if let Some(cause) = &outer_speculation {
            let mut active = self.speculated_functions.iter();
            if active.any(|active| Rc::ptr_eq(active, function)) {
                // The recursive call may apply the function's mutations to these arguments too.
                self.invalidate_collections(arguments, cause)?;
                return Err(Failure::UnknownOperand(cause.clone()));
            }
            self.speculated_functions.push(function.clone());
        }
        let variables = self.bind_arguments(function, arguments);
        self.speculated_functions
            .truncate(outer_function_count + usize::from(variables.is_ok()));
        self.scopes.push(Scope {
            variables: variables?,
            parent,
        });
        let frame = Frame {
            scope: Some(self.scopes.len() - 1),
            ..Frame::default()
        };
        let outer_frame = std::mem::replace(&mut self.frame, frame);
        self.execute_block(&function.body)?;
        let mut frame = std::mem::replace(&mut self.frame, outer_frame);
        self.speculated_functions.truncate(outer_function_count);
        match std::mem::replace(&mut self.speculation, outer_speculation) {
            Some(cause) => Ok(Value::Unknown(
                self.heap.create_unknown(cause, &frame.return_values)?,
            )),
            // A procedure returns nothing, which GAP accepts only in a statement.
            None => Ok(frame.return_values.pop().unwrap_or(Value::Boolean(false))),
        }
    }

    /// Returns the initial variables of a call of `function` with `arguments`.
    fn bind_arguments(
        &mut self,
        function: &Function,
        arguments: &[Value],
    ) -> Result<FxHashMap<Name, Value>, Failure> {
        let fixed_count = function.parameters.len() - usize::from(function.is_variadic);
        if arguments.len() < fixed_count || arguments.len() > fixed_count && !function.is_variadic {
            return Err(Failure::Unsupported(format!(
                "the function takes {fixed_count} arguments, not {}",
                arguments.len()
            )));
        }
        let variable_count = function.parameters.len() + function.locals.len();
        self.heap.consume(2 * VALUE_WORK * (variable_count + 3))?;
        let mut values = arguments[..fixed_count].to_vec();
        if function.is_variadic {
            values.push(self.heap.create_list(arguments[fixed_count..].to_vec())?);
        }
        let locals = function.locals.iter();
        let unassigned = locals.map(|name| (name.clone(), Value::Global(name.clone())));
        let parameters = function.parameters.iter().cloned().zip(values);
        Ok(parameters.chain(unassigned).collect())
    }

    pub fn create_closure(&self, function: &Rc<Function>) -> Value {
        Value::Closure(function.clone(), self.frame.scope)
    }

    /// Returns the innermost scope that declares `name`; `None` for a global variable.
    fn find_scope(&self, name: &Name) -> Option<ScopeId> {
        std::iter::successors(self.frame.scope, |&scope| self.scopes[scope].parent)
            .find(|&scope| self.scopes[scope].variables.contains_key(name))
    }

    pub fn get_variable(&self, name: &Name) -> Value {
        let variables = self
            .find_scope(name)
            .map_or(&self.globals, |scope| &self.scopes[scope].variables);
        let value = variables.get(name).cloned();
        value.unwrap_or_else(|| Value::Global(name.clone()))
    }

    pub fn assign_variable(&mut self, name: &Name, mut value: Value) -> Evaluation<()> {
        if let Some(cause) = self.speculation.clone() {
            let is_generator = |value: &Value| match value {
                Value::Unknown(unknown) => unknown.may_be_generator,
                other => matches!(other, Value::Permutation(_) | Value::List(_)),
            };
            let candidates = [self.get_variable(name), value];
            let mut unknown = self.heap.create_unknown(cause, &candidates)?;
            unknown.may_be_generator = candidates.iter().any(is_generator);
            value = Value::Unknown(unknown);
        }
        let variables = match self.find_scope(name) {
            Some(scope) => &mut self.scopes[scope].variables,
            None => &mut self.globals,
        };
        variables.insert(name.clone(), value);
        Ok(())
    }

    /// Records that `expression` gave `value` to the global variable `name`, or to no variable.
    fn record_binding(
        &mut self,
        name: Option<&Name>,
        mut value: Value,
        expression: &Expression,
    ) -> Evaluation<()> {
        self.heap.consume(2 * VALUE_WORK)?;
        let origin = match &expression.kind {
            _ if self.frame.loop_depth > 0 || self.frame.scope.is_some() => Origin::Temporary,
            ExpressionKind::List(_) | ExpressionKind::Variable(_)
                if let Ok([Value::Permutation(_), ..]) = self.heap.get_items(&value) =>
            {
                Origin::Literal
            }
            ExpressionKind::Selection(function, selectors) => {
                match (&function.kind, &selectors[..]) {
                    (ExpressionKind::Variable(function), [Selector::Call(..)])
                        if &**function == "SymmetricGroup" =>
                    {
                        Origin::Incidental
                    }
                    _ => Origin::Computed,
                }
            }
            _ => Origin::Computed,
        };
        if let Some(cause) = self.speculation.clone() {
            let unknown = Value::Unknown(self.heap.create_unknown(cause, &[])?);
            value = match value {
                Value::Group(_) => Value::Group(self.heap.allocate(vec![unknown])?),
                Value::List(_) if origin == Origin::Literal => {
                    Value::List(self.heap.allocate(vec![unknown])?)
                }
                _ => name.map_or(unknown, |name| self.get_variable(name)),
            };
        }
        self.bindings.push(Binding {
            name: name.cloned(),
            value,
            line_number: expression.line_number,
            origin,
        });
        Ok(())
    }

    /// Marks every list and record that is reachable from `roots` as changed by `cause`.
    ///
    /// Returns the reachable closures.
    pub fn invalidate_collections(
        &mut self,
        roots: &[Value],
        cause: &Rc<Cause>,
    ) -> Evaluation<Vec<Value>> {
        let mut stack = roots.to_vec();
        let mut visited = FxHashSet::default();
        let mut closures = Vec::new();
        while let Some(value) = stack.pop() {
            let id = match value {
                Value::List(id) | Value::Record(id) => id,
                Value::Unknown(unknown) if let Some(id) = unknown.aliases => id,
                Value::Closure(..) => {
                    closures.push(value);
                    continue;
                }
                _ => continue,
            };
            if visited.insert(id) {
                self.heap.consume(self.heap.collections[id].items.len())?;
                let collection = &mut self.heap.collections[id];
                collection.invalidation.get_or_insert_with(|| cause.clone());
                let items = collection.items.iter();
                stack.extend(items.filter(|item| item.has_aliases()).cloned());
            }
        }
        Ok(closures)
    }
}

pub(super) fn create_cause(line_number: usize, message: impl Into<String>) -> Rc<Cause> {
    Rc::new(Cause {
        line_number,
        message: message.into(),
    })
}
