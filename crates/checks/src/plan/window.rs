//! The recent rows to which a contract keeps the checks of a large table.

use std::time::Duration;

use contract::Value;
use contract::quantity::parse_duration;

use super::{TablePlan, Test};

#[derive(Clone, Copy)]
pub struct Window {
    /// The field that dates a row.
    pub node: usize,
    pub period: Duration,
}

impl TablePlan<'_> {
    /// Its `checkWindow`: a period, or a `period` and an `element`. The error says what is wrong with it.
    pub fn window(&self) -> Option<Result<Window, String>> {
        let stated = self.object.check_window()?;
        let period = stated.get("period").unwrap_or(stated).to_string();
        let Some(period) = parse_duration(&period).filter(|period| !period.is_zero()) else {
            return Some(Err(format!(
                "its `checkWindow` is `{period}`, and no period such as `3 days`"
            )));
        };
        let node = match stated.get("element").map(Value::to_string) {
            Some(name) => (self.resolve(&name).or_else(|| self.find(&name))).ok_or_else(|| {
                format!("its `checkWindow` names `{name}`, which is no field of it")
            }),
            None => self.freshness_field().ok_or_else(|| {
                "its `checkWindow` needs an `element`, since no promise of freshness names one"
                    .into()
            }),
        };
        Some(node.and_then(|node| match self.scope(node) {
            None => Ok(Window { node, period }),
            Some(_) => Err("the `element` of its `checkWindow` is inside an array".into()),
        }))
    }

    fn freshness_field(&self) -> Option<usize> {
        self.checks.iter().find_map(|planned| match planned.test {
            Test::Fresh(node, _) => Some(node),
            _ => None,
        })
    }
}
