//! A template's expressions. Whatever is worked out from an unknown is unknown.

use minijinja::Value;
use minijinja::machinery::ast::{BinOpKind, CallArg, Expr, Filter, Slice, UnaryOpKind};
use minijinja::value::{Tuple, ValueKind};

use super::explore::{Step, fault};
use super::holes::{has_hole, is_unknown};
use super::statements::Run;
use super::values::Arguments;

/// They leave a hole in a text as it is.
const TEXT_FILTERS: [&str; 8] = [
    "lower",
    "upper",
    "trim",
    "replace",
    "indent",
    "string",
    "title",
    "capitalize",
];
/// They give the same for a list whatever its items are.
const LIST_FILTERS: [&str; 12] = [
    "join", "list", "length", "count", "first", "last", "reverse", "map", "unique", "sort",
    "items", "string",
];

/// They ask what a value is, and not what it holds.
const KIND_TESTS: [&str; 8] = [
    "defined",
    "undefined",
    "none",
    "string",
    "number",
    "mapping",
    "iterable",
    "sequence",
];

impl<'r> Run<'r> {
    pub(super) fn evaluate(&mut self, expression: &'r Expr<'r>) -> Step {
        let value = self.nested(|run| run.work_out(expression))?;
        let assumed = value.as_str().filter(|_| is_unknown(&value));
        let assumed = assumed.and_then(|hole| self.world.this_run.values.get(hole));
        Ok(assumed.cloned().unwrap_or(value))
    }

    pub(super) fn holds(&mut self, expression: &'r Expr<'r>) -> Step<bool> {
        let value = self.evaluate(expression)?;
        Ok(self.is_true(&value))
    }

    pub(super) fn is_true(&mut self, value: &Value) -> bool {
        match is_unknown(value) {
            true => self.world.decide(value.to_string()),
            false => value.is_true(),
        }
    }

    /// `dbt_utils.star` or `target.type`, unless a variable has the first name.
    pub(super) fn global_path(&self, mut expression: &Expr<'_>) -> Option<String> {
        let mut names = Vec::new();
        while let Expr::GetAttr(attribute) = expression
            && names.len() < 4
        {
            names.insert(0, attribute.name);
            expression = &attribute.expr;
        }
        let Expr::Var(first) = expression else {
            return None;
        };
        names.insert(0, first.id);
        self.variable(first.id).is_none().then(|| names.join("."))
    }

    fn all(&mut self, expressions: &'r [Expr<'r>]) -> Step<Vec<Value>> {
        expressions.iter().map(|each| self.evaluate(each)).collect()
    }

    fn work_out(&mut self, expression: &'r Expr<'r>) -> Step {
        let path = self.global_path(expression);
        if let Some(value) = path.and_then(|path| self.known_global(&path)) {
            return Ok(value);
        }
        match expression {
            Expr::Const(constant) => Ok(constant.value.clone()),
            Expr::Var(variable) => match self.variable(variable.id) {
                Some(value) => Ok(value.clone()),
                None => self.unknown_global(variable.id),
            },
            Expr::GetAttr(attribute) => {
                let holder = self.evaluate(&attribute.expr)?;
                self.item(&holder, &Value::from(attribute.name))
            }
            Expr::GetItem(item) => {
                let holder = self.evaluate(&item.expr)?;
                let key = self.evaluate(&item.subscript_expr)?;
                self.item(&holder, &key)
            }
            Expr::List(list) => {
                let items = self.all(&list.items)?;
                self.world.list(items)
            }
            Expr::Tuple(tuple) => Ok(Tuple::from(self.all(&tuple.items)?).into()),
            Expr::Map(map) => {
                let keys = self.all(&map.keys)?.into_iter();
                let entries = keys.zip(self.all(&map.values)?).collect();
                self.world.dict(entries)
            }
            Expr::UnaryOp(operation) => match operation.op {
                UnaryOpKind::Not => Ok(Value::from(!self.holds(&operation.expr)?)),
                UnaryOpKind::Neg => {
                    let value = self.evaluate(&operation.expr)?;
                    self.operate(&BinOpKind::Sub, &Value::from(0), &value)
                }
            },
            Expr::BinOp(operation) => {
                let left = self.evaluate(&operation.left)?;
                let settles = match operation.op {
                    BinOpKind::ScAnd => false,
                    BinOpKind::ScOr => true,
                    _ => {
                        let right = self.evaluate(&operation.right)?;
                        self.site = std::ptr::from_ref(expression).addr();
                        return self.operate(&operation.op, &left, &right);
                    }
                };
                match self.is_true(&left) == settles {
                    true => Ok(left),
                    false => self.evaluate(&operation.right),
                }
            }
            Expr::Compare(chain) => self.compare_chain(chain),
            Expr::IfExpr(choice) => match (self.holds(&choice.test_expr)?, &choice.false_expr) {
                (true, _) => self.evaluate(&choice.true_expr),
                (false, Some(other)) => self.evaluate(other),
                (false, None) => Ok(Value::UNDEFINED),
            },
            Expr::Filter(filter) => match &filter.expr {
                Some(subject) => {
                    let subject = self.evaluate(subject)?;
                    self.filter(filter, subject)
                }
                None => fault("a filter has nothing to work on"),
            },
            Expr::Test(test) => {
                let subject = self.evaluate(&test.expr)?;
                let arguments = self.arguments(&test.args)?;
                self.test(test.name, subject, arguments)
            }
            Expr::Slice(slice) => self.slice(slice),
            Expr::Call(call) => self.call(call, None),
        }
    }

    pub(super) fn item(&mut self, holder: &Value, key: &Value) -> Step {
        if self.world.has_hole(key)? || is_unknown(holder) {
            return self.world.unknown(&format!("[{key}]"), [holder]);
        }
        Ok(holder.get_item(key).unwrap_or_default())
    }

    pub(super) fn arguments(&mut self, written: &'r [CallArg<'r>]) -> Step<Arguments> {
        let mut arguments = Arguments::default();
        for argument in written {
            match argument {
                CallArg::Pos(value) => arguments.positional.push(self.evaluate(value)?),
                CallArg::Kwarg(name, value) => {
                    arguments
                        .named
                        .push(((*name).to_owned(), self.evaluate(value)?));
                }
                CallArg::PosSplat(list) => {
                    let list = self.evaluate(list)?;
                    arguments.positional.extend(self.items(&list)?);
                }
                CallArg::KwargSplat(map) => {
                    let map = self.evaluate(map)?;
                    for key in self.items(&map)? {
                        let name = self.world.text(&key)?;
                        arguments.named.push((name, self.item(&map, &key)?));
                    }
                }
            }
        }
        Ok(arguments)
    }

    pub(super) fn have_hole(&self, arguments: &Arguments) -> Step<bool> {
        (arguments.all()).try_fold(false, |found, each| Ok(self.world.has_hole(each)? || found))
    }

    fn test(&mut self, name: &str, subject: Value, arguments: Arguments) -> Step {
        let looks_inside = !KIND_TESTS.contains(&name);
        if is_unknown(&subject)
            || self.have_hole(&arguments)?
            || (looks_inside && self.world.has_hole(&subject)?)
        {
            let operands = [&subject].into_iter().chain(arguments.all());
            return self.world.unknown(&format!("is {name}"), operands);
        }
        Ok(Value::from(match (name, subject.kind()) {
            ("callable", kind) => kind == ValueKind::Plain,
            ("sequence", ValueKind::String | ValueKind::Map) => true,
            ("iterable", ValueKind::None) => false,
            _ => (self.world.state).perform_test(name, &arguments.after(Some(subject)))?,
        }))
    }

    pub(super) fn filter_block(&mut self, chain: &'r Expr<'r>, text: Value) -> Step {
        let Expr::Filter(filter) = chain else {
            return fault("a filter is expected");
        };
        let subject = match &filter.expr {
            Some(inner) => self.nested(|run| run.filter_block(inner, text))?,
            None => text,
        };
        self.filter(filter, subject)
    }

    fn filter(&mut self, filter: &'r Filter<'r>, subject: Value) -> Step {
        let (name, arguments) = (filter.name, self.arguments(&filter.args)?);
        let is_open = self.world.has_hole(&subject)?;
        let takes_holes = match name {
            "as_text" | "as_bool" | "as_number" | "as_native" | "safe" => return Ok(subject),
            "default" | "d" => !is_unknown(&subject),
            _ if subject.as_str().is_some() => TEXT_FILTERS.contains(&name),
            _ => LIST_FILTERS.contains(&name),
        };
        let may_differ = self.have_hole(&arguments)? && !["replace", "join"].contains(&name);
        let operands = Vec::from_iter([&subject].into_iter().chain(arguments.all()).cloned());
        if (is_open && !takes_holes) || (may_differ && !["default", "d"].contains(&name)) {
            return self.world.unknown(name, &operands);
        }
        let subject = match subject.kind() {
            ValueKind::Undefined if ["length", "count"].contains(&name) => Value::from(""),
            _ => subject,
        };
        let result = (self.world.state).apply_filter(name, &arguments.after(Some(subject)));
        match result {
            // An attribute of an unknown item is not undefined, but unknown.
            Ok(list)
                if is_open
                    && name == "map"
                    && self.items(&list)?.iter().any(Value::is_undefined) =>
            {
                self.world.unknown(name, &operands)
            }
            Ok(value) => self.adopt(value),
            Err(_) => self.world.unknown(name, &operands),
        }
    }

    /// Makes a list of minijinja's changeable, and pays for the value.
    pub(super) fn adopt(&mut self, value: Value) -> Step {
        self.world
            .spend_on_text(value.as_str().map_or(0, str::len))?;
        let is_list = matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable);
        if !is_list
            || value.is_tuple()
            || value.downcast_object_ref::<super::values::List>().is_some()
        {
            return Ok(value);
        }
        let items = self.items(&value)?;
        self.world.list(items)
    }

    fn slice(&mut self, slice: &'r Slice<'r>) -> Step {
        let whole = self.evaluate(&slice.expr)?;
        let mut bounds = Vec::new();
        for bound in [&slice.start, &slice.stop, &slice.step] {
            bounds.push(match bound {
                Some(bound) => self.evaluate(bound)?,
                None => Value::from(()),
            });
        }
        if whole.as_str().is_some_and(has_hole) || bounds.iter().any(is_unknown) {
            return self
                .world
                .unknown("slice", [&whole].into_iter().chain(&bounds));
        }
        let mut items = self.items(&whole)?;
        let length = items.len() as i64;
        let step = bounds[2].as_i64().unwrap_or(1);
        // Going backwards is going forwards through the reversed list.
        let position = |bound: &Value, otherwise: i64| {
            let at = bound
                .as_i64()
                .map(|at| if at < 0 { at + length } else { at });
            let at = at.map(|at| {
                if step < 0 {
                    (length - 1).saturating_sub(at)
                } else {
                    at
                }
            });
            at.unwrap_or(otherwise).clamp(0, length) as usize
        };
        if step < 0 {
            items.reverse();
        }
        let part = items.into_iter().take(position(&bounds[1], length));
        let part = part.skip(position(&bounds[0], 0));
        let part = part.step_by(step.unsigned_abs().max(1) as usize);
        match whole.as_str() {
            Some(_) => Ok(String::from_iter(part.map(|each| each.to_string())).into()),
            None => self.world.list(part.collect()),
        }
    }
}
