//! Jinja's operators, which minijinja keeps to itself.

use minijinja::Value;
use minijinja::machinery::ast::{BinOpKind, Compare, CompareOpKind};
use minijinja::value::ValueKind;

use super::explore::{Step, fault};
use super::holes::is_unknown;
use super::statements::Run;

/// An unknown is tried as each item of a list up to this length.
const MAX_CHOICES: usize = 6;

impl<'r> Run<'r> {
    pub(super) fn operate(&mut self, operator: &BinOpKind, left: &Value, right: &Value) -> Step {
        let is_open = self.world.has_hole(left)? | self.world.has_hole(right)?;
        let is_text = |value: &Value| value.as_str().is_some();
        let is_list = |value: &Value| matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable);
        Ok(match operator {
            BinOpKind::Eq => self.equals(left, right)?.into(),
            BinOpKind::Ne => (!self.equals(left, right)?).into(),
            BinOpKind::In => self.contains(right, left, is_open)?.into(),
            BinOpKind::Concat => format!("{left}{right}").into(),
            BinOpKind::Add if is_text(left) && is_text(right) => format!("{left}{right}").into(),
            BinOpKind::Add if is_list(left) || is_list(right) => {
                let mut items = self.items(left)?;
                items.extend(self.items(right)?);
                self.world.list(items)?
            }
            BinOpKind::Rem if is_text(left) && !is_unknown(left) => {
                let values = match right.is_tuple() {
                    true => self.items(right)?,
                    false => vec![right.clone()],
                };
                let arguments = Vec::from_iter([left.clone()].into_iter().chain(values));
                let text = self.world.state.apply_filter("format", &arguments)?;
                self.adopt(text)?
            }
            _ if is_open => self
                .world
                .unknown(&format!("{operator:?}"), [left, right])?,
            BinOpKind::Lt => (left < right).into(),
            BinOpKind::Lte => (left <= right).into(),
            BinOpKind::Gt => (left > right).into(),
            BinOpKind::Gte => (left >= right).into(),
            BinOpKind::Mul if is_text(left) || is_list(left) => self.repeated(left, right)?,
            BinOpKind::Mul if is_text(right) || is_list(right) => self.repeated(right, left)?,
            _ => arithmetic(operator, left, right)?,
        })
    }

    pub(super) fn compare_chain(&mut self, chain: &'r Compare<'r>) -> Step {
        let mut left = self.evaluate(&chain.expr)?;
        for link in &chain.ops {
            let right = self.evaluate(&link.expr)?;
            let (operator, expected) = match link.op {
                CompareOpKind::Eq => (BinOpKind::Eq, true),
                CompareOpKind::Ne => (BinOpKind::Ne, true),
                CompareOpKind::Lt => (BinOpKind::Lt, true),
                CompareOpKind::Lte => (BinOpKind::Lte, true),
                CompareOpKind::Gt => (BinOpKind::Gt, true),
                CompareOpKind::Gte => (BinOpKind::Gte, true),
                CompareOpKind::In => (BinOpKind::In, true),
                CompareOpKind::NotIn => (BinOpKind::In, false),
            };
            let answer = self.operate(&operator, &left, &right)?;
            if self.is_true(&answer) != expected {
                return Ok(false.into());
            }
            left = right;
        }
        Ok(true.into())
    }

    /// An unknown that is taken to equal something keeps that value for the rest of the run.
    pub(super) fn equals(&mut self, left: &Value, right: &Value) -> Step<bool> {
        let open = [self.world.has_hole(left)?, self.world.has_hole(right)?];
        if open == [false, false] || left == right {
            return Ok(left == right);
        }
        let (unknown, other) = if open[0] {
            (left, right)
        } else {
            (right, left)
        };
        if let Some(assumed) = self.world.this_run.values.get(&unknown.to_string()) {
            return Ok(assumed == other);
        }
        let is_equal = self.world.decide(format!("{unknown}=={other}"));
        if is_equal && is_unknown(unknown) && open != [true, true] {
            (self.world.this_run.values).insert(unknown.to_string(), other.clone());
        }
        Ok(is_equal)
    }

    fn contains(&mut self, all: &Value, item: &Value, is_open: bool) -> Step<bool> {
        if is_unknown(all) {
            // One answer for all items, or asking for each of a table's columns would never end.
            let question = format!("{} in {all}", self.site);
            return Ok(self.world.decide(question));
        }
        let is_there = match all.as_str() {
            Some(text) => text.contains(&item.to_string()),
            None => self.items(all)?.contains(item),
        };
        if is_there || !is_open {
            return Ok(is_there);
        }
        if all.as_str().is_some() || all.len().is_none_or(|length| length > MAX_CHOICES) {
            return Ok(self.world.decide(format!("{item} in {all}")));
        }
        for each in self.items(all)? {
            if self.equals(item, &each)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn repeated(&mut self, value: &Value, times: &Value) -> Step {
        let times = times.as_usize().unwrap_or(0);
        let length = value.as_str().map(str::len).or(value.len()).unwrap_or(0);
        self.world.spend(length.max(1).saturating_mul(times))?;
        if let Some(text) = value.as_str() {
            return Ok(text.repeat(times).into());
        }
        let items = std::iter::repeat_n(self.items(value)?, times);
        self.world.list(items.flatten().collect())
    }
}

fn arithmetic(operator: &BinOpKind, left: &Value, right: &Value) -> Step {
    let number = |value: &Value| match value.kind() {
        ValueKind::Bool => Some(f64::from(value.is_true())),
        _ => f64::try_from(value.clone()).ok(),
    };
    let (Some(a), Some(b)) = (number(left), number(right)) else {
        return fault("it calculates with what is not a number");
    };
    let result = match operator {
        BinOpKind::Add => a + b,
        BinOpKind::Sub => a - b,
        BinOpKind::Mul => a * b,
        BinOpKind::FloorDiv => (a / b).floor(),
        BinOpKind::Rem => a - b * (a / b).floor(),
        BinOpKind::Pow => a.powf(b),
        _ => return Ok((a / b).into()),
    };
    let is_whole = left.is_integer() && right.is_integer() && result.fract() == 0.0;
    Ok(if is_whole {
        (result as i64).into()
    } else {
        result.into()
    })
}
