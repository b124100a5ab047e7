//! One run of a template's statements.
//!
//! minijinja parses, and brings the values, filters and tests. Its own machine cannot follow a
//! branch on an unknown, `return` from a macro or change a list, so its tree is walked here.

use std::collections::HashMap;

use minijinja::Value;
use minijinja::machinery::ast::{Expr, ForLoop, Macro, Stmt};

use super::explore::{Context, Step, Stop, World, fault};
use super::holes;
use super::values::{Arguments, Callable, Dict, Position};

const MAX_DEPTH: usize = 600;

type Scope<'r> = HashMap<&'r str, Value>;

pub(super) struct Run<'r> {
    pub(super) context: &'r dyn Context,
    pub(super) world: &'r mut World,
    /// The package of the macro that is running.
    pub(super) package: Option<&'r str>,
    /// Tells the operator that is being worked out from the template's others.
    pub(super) site: usize,
    scopes: Vec<Scope<'r>>,
    /// The macros that the template defines, each with what it can see.
    closures: Vec<(&'r Macro<'r>, Scope<'r>)>,
    local_macros: Scope<'r>,
}

/// The template's own output keeps its lines and columns where it can, for the places of errors.
#[derive(Default)]
struct Output {
    text: String,
    keeps_places: bool,
    lines: usize,
    line_start: usize,
}

impl Output {
    fn push(&mut self, text: &str) {
        if let Some(last) = text.rfind('\n') {
            self.lines += text.matches('\n').count();
            self.line_start = self.text.len() + last + 1;
        }
        self.text.push_str(text);
    }

    fn move_to(&mut self, line: usize, column: usize, next: &str) {
        let is_gap = self.text.is_empty()
            || self.text.ends_with(char::is_whitespace)
            || next.starts_with(char::is_whitespace);
        let current = &self.text[self.line_start..];
        if !self.keeps_places || !is_gap || self.lines + 1 >= line || current.contains("--") {
            return;
        }
        self.push(&"\n".repeat(line - 1 - self.lines));
        self.push(&" ".repeat(column));
    }
}

impl<'r> Run<'r> {
    pub(super) fn new(context: &'r dyn Context, world: &'r mut World) -> Self {
        Self {
            context,
            world,
            package: None,
            site: 0,
            scopes: vec![Scope::new()],
            closures: Vec::new(),
            local_macros: Scope::new(),
        }
    }

    pub(super) fn template(mut self, tree: &'r Stmt<'r>) -> Step<String> {
        let mut output = Output {
            keeps_places: true,
            ..Output::default()
        };
        match self.statement(tree, &mut output) {
            Ok(()) => Ok(output.text),
            Err(Stop::Return(value)) => self.world.text(&value),
            Err(stop) => Err(stop),
        }
    }

    pub(super) fn variable(&self, name: &str) -> Option<&Value> {
        let mut scopes = self.scopes.iter().rev().chain([&self.local_macros]);
        scopes.find_map(|scope| scope.get(name))
    }

    pub(super) fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Step<T>) -> Step<T> {
        self.world.spend(1)?;
        if self.world.depth == MAX_DEPTH {
            return fault("it is nested too deeply");
        }
        self.world.depth += 1;
        let result = work(self);
        self.world.depth -= 1;
        result
    }

    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Step<T>) -> Step<T> {
        self.scopes.push(Scope::new());
        let result = work(self);
        self.scopes.pop();
        result
    }

    fn body(&mut self, body: &'r [Stmt<'r>], output: &mut Output) -> Step<()> {
        (body.iter()).try_for_each(|each| self.nested(|run| run.statement(each, output)))
    }

    fn capture(&mut self, body: &'r [Stmt<'r>]) -> Step {
        let mut output = Output::default();
        self.body(body, &mut output)?;
        Ok(Value::from(output.text))
    }

    fn emit(&mut self, value: &Value, output: &mut Output) -> Step<()> {
        output.push(&self.world.text(value)?);
        Ok(())
    }

    fn statement(&mut self, statement: &'r Stmt<'r>, output: &mut Output) -> Step<()> {
        match statement {
            Stmt::Template(template) => self.body(&template.children, output),
            Stmt::AutoEscape(block) => self.body(&block.body, output),
            Stmt::Block(block) => self.body(&block.body, output),
            Stmt::EmitRaw(raw) => {
                let (span, before) = (raw.span(), output.text.len());
                output.move_to(span.start_line.into(), span.start_col.into(), raw.raw);
                output.push(raw.raw);
                self.world.spend_on_text(output.text.len() - before)
            }
            Stmt::EmitExpr(emit) => {
                let value = self.evaluate(&emit.expr)?;
                self.emit(&value, output)
            }
            Stmt::IfCond(branch) => match self.holds(&branch.expr)? {
                true => self.body(&branch.true_body, output),
                false => self.body(&branch.false_body, output),
            },
            Stmt::ForLoop(repeat) => self.repeat(repeat, output),
            Stmt::WithBlock(block) => self.scoped(|run| {
                for (target, expression) in &block.assignments {
                    let value = run.evaluate(expression)?;
                    run.assign(target, value)?;
                }
                run.body(&block.body, output)
            }),
            Stmt::Set(set) => {
                let value = self.evaluate(&set.expr)?;
                self.assign(&set.target, value)
            }
            Stmt::SetBlock(set) => {
                let mut value = self.capture(&set.body)?;
                if let Some(filter) = &set.filter {
                    value = self.filter_block(filter, value)?;
                }
                self.assign(&set.target, value)
            }
            Stmt::FilterBlock(block) => {
                let value = self.capture(&block.body)?;
                let value = self.filter_block(&block.filter, value)?;
                self.emit(&value, output)
            }
            Stmt::Macro(definition) => {
                let closure = self.close_over(definition)?;
                self.local_macros.insert(definition.name, closure);
                Ok(())
            }
            Stmt::CallBlock(block) => {
                let caller = self.close_over(&block.macro_decl)?;
                let value = self.call(&block.call, Some(caller))?;
                self.emit(&value, output)
            }
            Stmt::Do(call) => self.call(&call.call, None).map(drop),
            Stmt::Continue(_) => Err(Stop::Continue),
            Stmt::Break(_) => Err(Stop::Break),
            // What is imported stays undefined, and so is an unknown macro.
            Stmt::Import(_) | Stmt::FromImport(_) => Ok(()),
            Stmt::Include(_) | Stmt::Extends(_) => {
                let included = self.world.hole("include", &[], true)?;
                self.emit(&included, output)
            }
        }
    }

    /// A loop over an unknown runs as often as this run assumes, for an unknown item.
    fn repeat(&mut self, repeat: &'r ForLoop<'r>, output: &mut Output) -> Step<()> {
        let all = self.evaluate(&repeat.iter)?;
        let candidates = match holes::is_unknown(&all) {
            true if !repeat.else_body.is_empty() && !self.is_true(&all) => Vec::new(),
            true => {
                self.world.positions.get_or_insert_default();
                vec![self.world.unknown("item", [&all])?; self.world.loop_length]
            }
            false => self.items(&all)?,
        };
        // A list of one item may have been filled by a loop over an unknown.
        let asked = self.world.positions.clone();
        let asked = asked.filter(|_| candidates.len() == self.world.loop_length);
        let mut items = Vec::new();
        for item in candidates {
            let is_kept = match &repeat.filter_expr {
                None => true,
                Some(filter) => self.scoped(|run| {
                    run.assign(&repeat.target, item.clone())?;
                    run.holds(filter)
                })?,
            };
            items.extend(is_kept.then_some(item));
        }
        if items.is_empty() {
            return self.body(&repeat.else_body, output);
        }
        for (index, item) in items.iter().enumerate() {
            let neighbour = |at: usize| items.get(at).cloned().unwrap_or_default();
            let position = Value::from_pairs([
                ("index", Value::from(index + 1)),
                ("index0", Value::from(index)),
                ("revindex", Value::from(items.len() - index)),
                ("revindex0", Value::from(items.len() - index - 1)),
                ("first", Value::from(index == 0)),
                ("last", Value::from(index + 1 == items.len())),
                ("length", Value::from(items.len())),
                ("previtem", neighbour(index.wrapping_sub(1))),
                ("nextitem", neighbour(index + 1)),
            ]);
            let position = match asked.clone() {
                Some(asked) => Value::from_object(Position {
                    values: position,
                    asked,
                }),
                None => position,
            };
            self.world.spend(4)?;
            let ending = self.scoped(|run| {
                run.bind("loop", position);
                run.assign(&repeat.target, item.clone())?;
                run.body(&repeat.body, output)
            });
            match ending {
                Ok(()) | Err(Stop::Continue) => {}
                Err(Stop::Break) => break,
                Err(stop) => return Err(stop),
            }
        }
        Ok(())
    }

    pub(super) fn items(&mut self, value: &Value) -> Step<Vec<Value>> {
        let items = value.try_iter()?;
        items
            .map(|item| self.world.spend(1).map(|()| item))
            .collect()
    }

    fn bind(&mut self, name: &'r str, value: Value) {
        if let Some(scope) = self.scopes.last_mut() {
            scope.insert(name, value);
        }
    }

    fn assign(&mut self, target: &'r Expr<'r>, value: Value) -> Step<()> {
        match target {
            Expr::Var(variable) => self.bind(variable.id, value),
            Expr::GetAttr(attribute) => {
                let holder = self.evaluate(&attribute.expr)?;
                let Some(holder) = holder.downcast_object_ref::<Dict>() else {
                    return fault("only a namespace can be assigned to");
                };
                holder.insert(&Value::from(attribute.name), value);
            }
            Expr::List(targets) => {
                for (index, target) in targets.items.iter().enumerate() {
                    let part = self.item(&value, &Value::from(index))?;
                    self.assign(target, part)?;
                }
            }
            _ => return fault("it assigns to what is not a variable"),
        }
        Ok(())
    }

    fn close_over(&mut self, definition: &'r Macro<'r>) -> Step {
        let visible = self.scopes.iter().flatten();
        let visible = Scope::from_iter(visible.map(|(name, value)| (*name, value.clone())));
        self.world.spend(4 + 2 * visible.len())?;
        self.closures.push((definition, visible));
        Ok(Value::from_object(Callable::Local(self.closures.len() - 1)))
    }

    pub(super) fn call_local(&mut self, number: usize, arguments: Arguments) -> Step {
        let Some((definition, visible)) = self.closures.get(number).cloned() else {
            return fault("it calls a macro of another template");
        };
        self.world.spend(visible.len())?;
        self.enter(definition, visible, arguments)
    }

    pub(super) fn call_macro(
        &mut self,
        package: &'r str,
        definition: &'r Macro<'r>,
        arguments: Arguments,
    ) -> Step {
        let outer = self.package.replace(package);
        let result = self.enter(definition, Scope::new(), arguments);
        self.package = outer;
        result
    }

    fn enter(
        &mut self,
        definition: &'r Macro<'r>,
        visible: Scope<'r>,
        arguments: Arguments,
    ) -> Step {
        let outer = std::mem::replace(&mut self.scopes, vec![visible]);
        let result = (self.bind_parameters(definition, arguments))
            .and_then(|()| self.capture(&definition.body));
        self.scopes = outer;
        match result {
            Err(Stop::Return(value)) => Ok(value),
            other => other,
        }
    }

    fn bind_parameters(&mut self, definition: &'r Macro<'r>, arguments: Arguments) -> Step<()> {
        let mut positional = arguments.positional.into_iter();
        let mut named = arguments.named;
        let mut take = |name: &str| {
            let at = named.iter().position(|(key, _)| key == name);
            at.map(|at| named.remove(at).1)
        };
        let required = definition.args.len() - definition.defaults.len();
        self.world.spend(definition.args.len())?;
        for (index, parameter) in definition.args.iter().enumerate() {
            let Expr::Var(parameter) = parameter else {
                continue;
            };
            let value = match positional.next().or_else(|| take(parameter.id)) {
                Some(value) => value,
                None if index < required => Value::UNDEFINED,
                None => self.evaluate(&definition.defaults[index - required])?,
            };
            self.bind(parameter.id, value);
        }
        if let Some(caller) = take("caller") {
            self.bind("caller", caller);
        }
        self.bind("varargs", Value::from_iter(positional));
        let named = named.into_iter().map(|(key, value)| (key.into(), value));
        let named = self.world.dict(named.collect())?;
        self.bind("kwargs", named);
        Ok(())
    }
}
