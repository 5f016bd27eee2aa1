//! Abstract syntax tree of a GAP script. Operator chains are flat, so nesting bounds its depth.

use std::rc::Rc;

pub(super) type Name = Rc<str>;

pub(super) struct Statement {
    pub line_number: usize,
    pub kind: StatementKind,
}

pub(super) enum StatementKind {
    Expression(Expression),
    /// A target, which is a variable or a selector chain, and its value.
    Assignment(Expression, Expression),
    /// Conditions with their blocks; `else` has the condition `true`.
    If(Vec<(Expression, Vec<Statement>)>),
    Loop(LoopHeader, Vec<Statement>),
    Return(Option<Expression>),
    Break,
    Continue,
    Quit,
}

pub(super) enum LoopHeader {
    For(Name, Expression),
    While(Expression),
    /// The condition of `repeat ... until`.
    Until(Expression),
}

pub(super) struct Expression {
    pub line_number: usize,
    pub kind: ExpressionKind,
}

pub(super) enum ExpressionKind {
    Integer(i64),
    Boolean(bool),
    Text(Rc<str>),
    /// A construct that has no effect and is not evaluated, with its description.
    Unsupported(&'static str),
    Variable(Name),
    /// Disjoint cycles of points.
    Permutation(Vec<Vec<Expression>>),
    List(Vec<Expression>),
    /// `[first .. last]`, or `[first, second .. last]`.
    Range {
        first: Box<Expression>,
        second: Option<Box<Expression>>,
        last: Box<Expression>,
    },
    Record(Vec<(Name, Expression)>),
    Function(Rc<Function>),
    /// `-` or `not`, and its operand.
    Unary(&'static str, Box<Expression>),
    /// A first operand, and left-associative operators with their right operands.
    Binary(Box<Expression>, Vec<(&'static str, Expression)>),
    Selection(Box<Expression>, Vec<Selector>),
}

/// A postfix operator.
pub(super) enum Selector {
    /// Arguments, and the values of options.
    Call(Vec<Expression>, Vec<Expression>),
    Index(Expression),
    Sublist(Expression),
    Component(Name),
    /// `.(expression)`
    ComputedComponent(Expression),
}

pub(super) struct Function {
    pub parameters: Vec<Name>,
    /// Whether the last parameter collects the remaining arguments.
    pub is_variadic: bool,
    pub locals: Vec<Name>,
    pub body: Vec<Statement>,
}
