//! Values of the partial evaluator, and the arena that holds the mutable ones.
//!
//! Lists and records have reference semantics, as in GAP, so values refer to them by index.
//! Whatever is not evaluated is an [`Unknown`], which is an error only if a generator depends on it.

use std::rc::Rc;

use super::syntax::{Function, Name};
use crate::files::builder::quote_token;
use crate::limits::MAX_STICKERS;
use crate::permutation::Permutation;

/// Maximum work for one file, in points of permutations. It bounds time and memory.
pub(super) const MAX_WORK: usize = 1 << 25;

/// Work for one evaluation step or stored value: about a value's size, in points of four bytes.
pub(super) const VALUE_WORK: usize = 8;

pub(super) type CollectionId = usize;
pub(super) type ScopeId = usize;

#[derive(Clone)]
pub(super) enum Value {
    Integer(i64),
    Boolean(bool),
    Text(Rc<str>),
    /// A permutation of the points up to the largest one that was written.
    Permutation(Rc<Permutation>),
    List(CollectionId),
    Record(CollectionId),
    /// A group, with an immutable list of its generators. Those may be unknown.
    Group(CollectionId),
    /// A function of the script, with its enclosing scope.
    Closure(Rc<Function>, Option<ScopeId>),
    /// A name that the script has not assigned, and so perhaps a function of GAP's library.
    Global(Name),
    Unknown(Unknown),
}

/// The construct at which evaluation failed.
pub(super) struct Cause {
    pub line_number: usize,
    pub message: String,
}

/// A value that was not computed.
#[derive(Clone)]
pub(super) struct Unknown {
    pub cause: Rc<Cause>,
    /// A collection of the mutable values and closures that this value may be or contain.
    pub aliases: Option<CollectionId>,
    /// False if this value is certainly not a permutation or a list of them.
    pub may_be_generator: bool,
}

/// Why an operation has no value.
pub(super) enum Failure {
    /// The operation is invalid or unsupported, as the message says. Its result is unknown.
    Unsupported(String),
    /// An operand is unknown, and so is the result.
    UnknownOperand(Rc<Cause>),
    /// The statement exceeds its work or recursion limit.
    Limit,
}

/// The statement exceeds its work or recursion limit.
pub(super) struct LimitExceeded;

impl From<LimitExceeded> for Failure {
    fn from(_: LimitExceeded) -> Self {
        Self::Limit
    }
}

impl Value {
    pub fn as_integer(&self) -> Result<i64, Failure> {
        match self {
            Self::Integer(integer) => Ok(*integer),
            _ => Err(self.report_type("an integer")),
        }
    }

    pub fn as_boolean(&self) -> Result<bool, Failure> {
        match self {
            Self::Boolean(boolean) => Ok(*boolean),
            _ => Err(self.report_type("true or false")),
        }
    }

    pub fn as_permutation(&self) -> Result<&Rc<Permutation>, Failure> {
        match self {
            Self::Permutation(permutation) => Ok(permutation),
            _ => Err(self.report_type("a permutation, such as (1,2,3)(4,5)")),
        }
    }

    /// Returns the 0-based index of the point that this value numbers from 1.
    pub fn as_point(&self) -> Result<usize, Failure> {
        match *self {
            Self::Integer(point) if (1..=MAX_STICKERS as i64).contains(&point) => {
                Ok(point as usize - 1)
            }
            _ => Err(self.report_type(&format!("a sticker number from 1 to {MAX_STICKERS}"))),
        }
    }

    /// Returns whether an operation on this value can have side effects.
    pub fn has_aliases(&self) -> bool {
        match self {
            Self::List(_) | Self::Record(_) | Self::Closure(..) => true,
            Self::Unknown(unknown) => unknown.aliases.is_some(),
            _ => false,
        }
    }

    /// Returns the failure of an operation that needs this value to be `expected`.
    pub fn report_type(&self, expected: &str) -> Failure {
        match self {
            Self::Unknown(unknown) => Failure::UnknownOperand(unknown.cause.clone()),
            Self::Global(name) => Failure::Unsupported(format!(
                "{} has not been assigned a value",
                quote_token(name)
            )),
            _ => Failure::Unsupported(format!("expected {expected}")),
        }
    }
}

impl From<Permutation> for Value {
    fn from(permutation: Permutation) -> Self {
        Self::Permutation(permutation.into())
    }
}

/// The contents of a list, record or group.
#[derive(Default)]
pub(super) struct Collection {
    pub items: Vec<Value>,
    /// For a record, the name of each item.
    pub field_names: Vec<Name>,
    /// Set once a skipped construct may have changed `items`.
    pub invalidation: Option<Rc<Cause>>,
}

/// Arena of collections, with the work counter that bounds its size.
#[derive(Default)]
pub(super) struct Heap {
    pub collections: Vec<Collection>,
    pub work: usize,
    pub work_limit: usize,
}

impl Heap {
    /// Adds `work` to the counter.
    pub fn consume(&mut self, work: usize) -> Result<(), LimitExceeded> {
        let total = self.work.saturating_add(work);
        if total > self.work_limit {
            return Err(LimitExceeded);
        }
        self.work = total;
        Ok(())
    }

    pub fn allocate(&mut self, items: Vec<Value>) -> Result<CollectionId, LimitExceeded> {
        self.consume(VALUE_WORK * (items.len() + 2))?;
        self.collections.push(Collection {
            items,
            ..Collection::default()
        });
        Ok(self.collections.len() - 1)
    }

    pub fn create_list(&mut self, items: Vec<Value>) -> Result<Value, Failure> {
        Ok(Value::List(self.allocate(items)?))
    }

    /// Returns the collection `id`, unless it has been invalidated.
    pub fn get_collection(&self, id: CollectionId) -> Result<&Collection, Failure> {
        let collection = &self.collections[id];
        match &collection.invalidation {
            Some(cause) => Err(Failure::UnknownOperand(cause.clone())),
            None => Ok(collection),
        }
    }

    pub fn get_items(&self, list: &Value) -> Result<&[Value], Failure> {
        match list {
            Value::List(id) => Ok(&self.get_collection(*id)?.items),
            _ => Err(list.report_type("a list, in square brackets")),
        }
    }

    /// Returns a copy of the items of `list`, and counts it as work.
    pub fn copy_items(&mut self, list: &Value) -> Result<Vec<Value>, Failure> {
        self.consume(self.get_items(list)?.len())?;
        Ok(self.get_items(list)?.to_vec())
    }

    /// Returns an unknown value that may alias any of `operands`.
    pub fn create_unknown(
        &mut self,
        cause: Rc<Cause>,
        operands: &[Value],
    ) -> Result<Unknown, LimitExceeded> {
        self.consume(VALUE_WORK + operands.len())?;
        let aliases: Vec<_> = operands
            .iter()
            .filter(|operand| operand.has_aliases())
            .cloned()
            .collect();
        Ok(Unknown {
            cause,
            aliases: (!aliases.is_empty())
                .then(|| self.allocate(aliases))
                .transpose()?,
            may_be_generator: true,
        })
    }

    /// Returns `operands`, with each list or record replaced by its items.
    pub fn collect_elements(&mut self, operands: &[Value]) -> Result<Vec<Value>, LimitExceeded> {
        let mut elements = Vec::new();
        for operand in operands {
            match operand {
                Value::List(id) | Value::Record(id) => {
                    self.consume(self.collections[*id].items.len())?;
                    let items = self.collections[*id].items.iter();
                    elements.extend(items.filter(|item| item.has_aliases()).cloned());
                }
                _ => elements.push(operand.clone()),
            }
        }
        Ok(elements)
    }
}
