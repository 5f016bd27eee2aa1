//! Recursive-descent parser for GAP, with precedence climbing and two tokens of lookahead.

use std::rc::Rc;

use super::lexer::{GapToken, Lexer};
use super::syntax::{
    Expression, ExpressionKind, Function, LoopHeader, Name, Selector, Statement, StatementKind,
};
use crate::files::builder::{ParseError, ReaderVersion, quote_token};

/// Maximum nesting of brackets and blocks, which bounds the recursion.
const MAX_NESTING_DEPTH: usize = 64;

const COMPARISON_PRECEDENCE: u8 = 3;
const POWER_PRECEDENCE: u8 = 6;

type Result<T> = std::result::Result<T, ParseError>;

/// Reads a script one top-level statement at a time.
pub(super) struct ScriptParser<'a> {
    lexer: Lexer<'a>,
    version: ReaderVersion,
    /// The next two tokens, with their line numbers.
    lookahead: [(GapToken, usize); 2],
    previous_line_number: usize,
    nesting_depth: usize,
}

impl<'a> ScriptParser<'a> {
    pub fn new(text: &'a str, version: ReaderVersion) -> Self {
        let mut lexer = Lexer::new(text);
        Self {
            lookahead: [lexer.read_token(), lexer.read_token()],
            lexer,
            version,
            previous_line_number: 1,
            nesting_depth: 0,
        }
    }

    /// Returns the next statement, or `None` at the end of the file or of a block.
    pub fn parse_statement(&mut self) -> Result<Option<Statement>> {
        while self.accept(";") {}
        let line_number = self.line_number();
        let kind = match self.peek() {
            GapToken::EndOfFile => return Ok(None),
            GapToken::Reserved("fi" | "elif" | "else" | "od" | "until" | "end")
                if self.nesting_depth > 0 =>
            {
                return Ok(None);
            }
            _ => self.parse_statement_kind()?,
        };
        // An assignment on a new line cannot continue the statement, so the `;` may be missing.
        let is_terminated = *self.peek() == GapToken::EndOfFile
            || self.line_number() > self.previous_line_number && self.is_second_token(":=");
        if !is_terminated {
            self.expect(";")?;
        }
        Ok(Some(Statement { line_number, kind }))
    }

    fn parse_statement_kind(&mut self) -> Result<StatementKind> {
        Ok(if self.accept("if") {
            self.parse_if()?
        } else if self.accept("for") {
            let variable = self.parse_name()?;
            self.expect("in")?;
            let header = LoopHeader::For(variable, self.parse_expression()?);
            self.expect("do")?;
            StatementKind::Loop(header, self.parse_block_until("od")?)
        } else if self.accept("while") {
            let header = LoopHeader::While(self.parse_expression()?);
            self.expect("do")?;
            StatementKind::Loop(header, self.parse_block_until("od")?)
        } else if self.accept("repeat") {
            let body = self.parse_block_until("until")?;
            StatementKind::Loop(LoopHeader::Until(self.parse_expression()?), body)
        } else if self.accept("return") {
            let has_value = !self.is_next_token(";");
            StatementKind::Return(has_value.then(|| self.parse_expression()).transpose()?)
        } else if self.accept("break") {
            StatementKind::Break
        } else if self.accept("continue") {
            StatementKind::Continue
        } else if self.accept("quit") || self.accept("QUIT") {
            StatementKind::Quit
        } else {
            let expression = self.parse_expression()?;
            let is_target = matches!(
                expression.kind,
                ExpressionKind::Variable(_) | ExpressionKind::Selection(..)
            );
            if is_target && self.accept(":=") {
                StatementKind::Assignment(expression, self.parse_expression()?)
            } else {
                StatementKind::Expression(expression)
            }
        })
    }

    fn parse_if(&mut self) -> Result<StatementKind> {
        let mut branches = Vec::new();
        loop {
            let condition = self.parse_expression()?;
            self.expect("then")?;
            branches.push((condition, self.parse_block()?));
            if !self.accept("elif") {
                break;
            }
        }
        if self.accept("else") {
            let condition = self.locate(ExpressionKind::Boolean(true));
            branches.push((condition, self.parse_block()?));
        }
        self.expect("fi")?;
        Ok(StatementKind::If(branches))
    }

    fn parse_block(&mut self) -> Result<Vec<Statement>> {
        self.parse_nested(|parser| {
            std::iter::from_fn(|| parser.parse_statement().transpose()).collect()
        })
    }

    fn parse_block_until(&mut self, terminator: &str) -> Result<Vec<Statement>> {
        let block = self.parse_block()?;
        self.expect(terminator)?;
        Ok(block)
    }

    /// Runs `parse` one nesting level deeper.
    fn parse_nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting_depth > MAX_NESTING_DEPTH {
            return Err(ParseError::at_line(
                self.line_number(),
                format!("brackets and blocks may be nested at most {MAX_NESTING_DEPTH} deep"),
            ));
        }
        self.nesting_depth += 1;
        let parsed = parse(self);
        self.nesting_depth -= 1;
        parsed
    }

    fn parse_expression(&mut self) -> Result<Expression> {
        self.parse_nested(|parser| parser.parse_operators(0))
    }

    /// Parses a chain of the binary operators whose precedence is at least `min_precedence`.
    fn parse_operators(&mut self, min_precedence: u8) -> Result<Expression> {
        let first = self.parse_unary()?;
        let mut operations = Vec::new();
        while let GapToken::Reserved(operator) = *self.peek()
            && let Some(precedence) = get_precedence(operator)
            && precedence >= min_precedence
        {
            self.advance();
            operations.push((operator, self.parse_operators(precedence + 1)?));
            if operator == "^" && self.is_next_token("^") {
                return Err(self.report_expected("parentheses, since ^ is not associative"));
            }
        }
        if operations.is_empty() {
            return Ok(first);
        }
        Ok(Expression {
            line_number: first.line_number,
            kind: ExpressionKind::Binary(first.into(), operations),
        })
    }

    fn parse_unary(&mut self) -> Result<Expression> {
        while self.accept("+") {}
        let (operator, precedence) = match self.peek() {
            GapToken::Reserved("-") => ("-", POWER_PRECEDENCE),
            GapToken::Reserved("not") => ("not", COMPARISON_PRECEDENCE),
            _ => return self.parse_selection(),
        };
        self.advance();
        let operand = self.parse_nested(|parser| parser.parse_operators(precedence))?;
        Ok(self.locate(ExpressionKind::Unary(operator, operand.into())))
    }

    fn parse_selection(&mut self) -> Result<Expression> {
        let line_number = self.line_number();
        let primary = Expression {
            line_number,
            kind: self.parse_primary()?,
        };
        let mut selectors = Vec::new();
        loop {
            if self.accept("(") {
                selectors.push(self.parse_call()?);
            } else if self.accept("[") || self.accept("![") {
                // `matrix[i, j]` is `matrix[i][j]`.
                let indices = self.parse_sequence("]", Self::parse_expression)?;
                selectors.extend(indices.into_iter().map(Selector::Index));
            } else if self.accept("{") {
                selectors.push(Selector::Sublist(self.parse_expression()?));
                self.expect("}")?;
            } else if self.accept(".") || self.accept("!.") {
                selectors.push(self.parse_component()?);
            } else if selectors.is_empty() {
                return Ok(primary);
            } else {
                let kind = ExpressionKind::Selection(primary.into(), selectors);
                return Ok(Expression { line_number, kind });
            }
        }
    }

    fn parse_call(&mut self) -> Result<Selector> {
        let mut arguments = Vec::new();
        while !self.accept(")") {
            if self.accept(":") {
                let options = self.parse_sequence(")", Self::parse_field)?;
                let values = options.into_iter().map(|(_, value)| value).collect();
                return Ok(Selector::Call(arguments, values));
            }
            arguments.push(self.parse_expression()?);
            if !self.is_next_token(":") {
                self.expect_separator(")")?;
            }
        }
        Ok(Selector::Call(arguments, Vec::new()))
    }

    fn parse_component(&mut self) -> Result<Selector> {
        if self.accept("(") {
            let name = self.parse_expression()?;
            self.expect(")")?;
            return Ok(Selector::ComputedComponent(name));
        }
        match self.peek().clone() {
            GapToken::Integer(name) | GapToken::Name(name) => {
                self.advance();
                Ok(Selector::Component(name))
            }
            _ => Err(self.report_expected("a component name")),
        }
    }

    /// Parses a record field or a call option. A computed name is returned as the empty name.
    fn parse_field(&mut self) -> Result<(Name, Expression)> {
        let name = match self.parse_component()? {
            Selector::Component(name) => name,
            _ => Name::default(),
        };
        if self.accept(":=") {
            Ok((name, self.parse_expression()?))
        } else {
            Ok((name, self.locate(ExpressionKind::Boolean(true))))
        }
    }

    fn parse_primary(&mut self) -> Result<ExpressionKind> {
        let kind = match self.peek().clone() {
            GapToken::Name(_) if self.is_second_token("->") => {
                let parameter = self.parse_name()?;
                return self.parse_lambda(vec![parameter], false);
            }
            GapToken::Reserved("{") => {
                self.advance();
                let (parameters, is_variadic) = self.parse_parameters("}")?;
                return self.parse_lambda(parameters, is_variadic);
            }
            GapToken::Reserved("(") => return self.parse_parentheses(),
            GapToken::Reserved("[") => return self.parse_list(),
            GapToken::Reserved("function") => return self.parse_function(),
            GapToken::Reserved("rec") => {
                self.advance();
                self.expect("(")?;
                let fields = self.parse_sequence(")", Self::parse_field)?;
                return Ok(ExpressionKind::Record(fields));
            }
            GapToken::Name(name) => ExpressionKind::Variable(name),
            GapToken::Integer(digits) => digits.parse().map_or(
                ExpressionKind::Unsupported("an integer of more than 63 bits"),
                ExpressionKind::Integer,
            ),
            GapToken::Text(text) => ExpressionKind::Text(text),
            GapToken::Float => ExpressionKind::Unsupported("a floating-point number"),
            GapToken::Reserved("~") => ExpressionKind::Unsupported("the operator ~"),
            GapToken::Reserved("true") => ExpressionKind::Boolean(true),
            GapToken::Reserved("false") => ExpressionKind::Boolean(false),
            _ => return Err(self.report_expected("an expression")),
        };
        self.advance();
        Ok(kind)
    }

    /// Parses disjoint cycles, or one parenthesised expression.
    fn parse_parentheses(&mut self) -> Result<ExpressionKind> {
        let mut cycles = Vec::new();
        while self.accept("(") {
            let mut cycle = self.parse_sequence(")", Self::parse_expression)?;
            if cycles.is_empty()
                && let [single] = &cycle[..]
                && !(matches!(single.kind, ExpressionKind::Integer(_)) && self.is_next_token("("))
            {
                return Ok(cycle.remove(0).kind);
            }
            cycles.push(cycle);
        }
        Ok(ExpressionKind::Permutation(cycles))
    }

    fn parse_list(&mut self) -> Result<ExpressionKind> {
        self.advance();
        if self.version == ReaderVersion::V1 {
            return self.parse_version_1_list();
        }
        let mut items = Vec::new();
        while !self.accept("]") {
            items.push(if self.is_next_token(",") {
                self.locate(ExpressionKind::Unsupported("an unbound list entry"))
            } else {
                self.parse_expression()?
            });
            if items.len() <= 2 && self.accept("..") {
                let last = self.parse_expression()?.into();
                self.expect("]")?;
                let first = items.remove(0).into();
                let second = items.pop().map(Box::new);
                return Ok(ExpressionKind::Range {
                    first,
                    second,
                    last,
                });
            }
            self.expect_separator("]")?;
        }
        Ok(ExpressionKind::List(items))
    }

    /// Parses a list as version 1 run directories mean it: `[1,3..5]` is 1, 3, 4, 5.
    fn parse_version_1_list(&mut self) -> Result<ExpressionKind> {
        let sublists = self.parse_sequence("]", |parser| {
            let first = parser.parse_expression()?;
            let kind = if parser.accept("..") {
                ExpressionKind::Range {
                    first: first.into(),
                    second: None,
                    last: parser.parse_expression()?.into(),
                }
            } else {
                ExpressionKind::List(vec![first])
            };
            Ok(parser.locate(kind))
        })?;
        let function = self.locate(ExpressionKind::Variable("Concatenation".into()));
        let argument = self.locate(ExpressionKind::List(sublists));
        let call = Selector::Call(vec![argument], Vec::new());
        Ok(ExpressionKind::Selection(function.into(), vec![call]))
    }

    fn parse_function(&mut self) -> Result<ExpressionKind> {
        self.advance();
        self.expect("(")?;
        let (parameters, is_variadic) = self.parse_parameters(")")?;
        let mut locals = Vec::new();
        if self.accept("local") {
            locals = self.parse_sequence(";", Self::parse_name)?;
        }
        Ok(ExpressionKind::Function(Rc::new(Function {
            parameters,
            is_variadic,
            locals,
            body: self.parse_block_until("end")?,
        })))
    }

    /// Parses `-> expression` into a function of `parameters`.
    fn parse_lambda(&mut self, parameters: Vec<Name>, is_variadic: bool) -> Result<ExpressionKind> {
        self.expect("->")?;
        let statement = Statement {
            line_number: self.line_number(),
            kind: StatementKind::Return(Some(self.parse_expression()?)),
        };
        Ok(ExpressionKind::Function(Rc::new(Function {
            parameters,
            is_variadic,
            locals: Vec::new(),
            body: vec![statement],
        })))
    }

    /// Returns the names up to `terminator`, and whether the last one is variadic.
    fn parse_parameters(&mut self, terminator: &str) -> Result<(Vec<Name>, bool)> {
        let mut has_ellipsis = false;
        let parameters = self.parse_sequence(terminator, |parser| {
            let name = parser.parse_name()?;
            has_ellipsis = parser.accept("...");
            Ok(name)
        })?;
        let is_variadic = has_ellipsis || parameters == [Name::from("arg")];
        Ok((parameters, is_variadic))
    }

    fn parse_name(&mut self) -> Result<Name> {
        let GapToken::Name(name) = self.peek().clone() else {
            return Err(self.report_expected("a name"));
        };
        self.advance();
        Ok(name)
    }

    /// Parses comma-separated items with `parse_item`, up to and including `terminator`.
    fn parse_sequence<T>(
        &mut self,
        terminator: &str,
        mut parse_item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept(terminator) {
            items.push(parse_item(self)?);
            self.expect_separator(terminator)?;
        }
        Ok(items)
    }

    fn expect_separator(&mut self, terminator: &str) -> Result<()> {
        if self.is_next_token(terminator) || self.accept(",") {
            return Ok(());
        }
        Err(self.report_expected(&format!("\",\" or {terminator:?}")))
    }

    fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.accept(symbol) {
            return Ok(());
        }
        Err(self.report_expected(&quote_token(symbol)))
    }

    /// Consumes `symbol` if it is the next token, and returns whether it was.
    fn accept(&mut self, symbol: &str) -> bool {
        let is_next = self.is_next_token(symbol);
        if is_next {
            self.advance();
        }
        is_next
    }

    fn advance(&mut self) {
        self.previous_line_number = self.line_number();
        self.lookahead.swap(0, 1);
        self.lookahead[1] = self.lexer.read_token();
    }

    fn peek(&self) -> &GapToken {
        &self.lookahead[0].0
    }

    fn line_number(&self) -> usize {
        self.lookahead[0].1
    }

    fn is_next_token(&self, symbol: &str) -> bool {
        matches!(self.lookahead[0].0, GapToken::Reserved(next) if next == symbol)
    }

    fn is_second_token(&self, symbol: &str) -> bool {
        matches!(self.lookahead[1].0, GapToken::Reserved(second) if second == symbol)
    }

    /// Returns an expression of `kind` on the line of the previous token.
    fn locate(&self, kind: ExpressionKind) -> Expression {
        Expression {
            line_number: self.previous_line_number,
            kind,
        }
    }

    /// Returns the error for a next token that is not `expected`.
    fn report_expected(&self, expected: &str) -> ParseError {
        let found = match self.peek() {
            GapToken::Name(text) | GapToken::Integer(text) => quote_token(text),
            GapToken::Reserved(symbol) => quote_token(symbol),
            GapToken::Text(_) => "a string".to_owned(),
            GapToken::Float => "a floating-point number".to_owned(),
            GapToken::Invalid('"') => "an unterminated string".to_owned(),
            GapToken::Invalid(character) => format!("{character:?}"),
            GapToken::EndOfFile => "the end of the file".to_owned(),
        };
        ParseError::at_line(
            self.line_number(),
            format!("expected {expected}, found {found}"),
        )
    }
}

/// Returns the precedence of `symbol`, if it is a binary operator.
fn get_precedence(symbol: &str) -> Option<u8> {
    match symbol {
        "or" => Some(1),
        "and" => Some(2),
        "=" | "<>" | "<" | "<=" | ">" | ">=" | "in" => Some(COMPARISON_PRECEDENCE),
        "+" | "-" => Some(4),
        "*" | "/" | "mod" => Some(5),
        "^" => Some(POWER_PRECEDENCE),
        _ => None,
    }
}
