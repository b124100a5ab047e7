//! How a query gets at a field's value.

use contract::LogicalType as Kind;
use sources::dialect::slot::{Slot, column_slot, json_slot, shape_of};
use sources::dialect::standard::json_only;
use sources::dialect::{Dialect, Shape};
use sources::{Column, Members, Storage, Table};

use crate::plan::{Step, TablePlan};

/// A moment written as text that says how far it is from UTC.
const ENDS_IN_OFFSET: &str = ":[0-9.]+ ?(Z|z|UTC|[+-][0-9:]+)$";

#[derive(Clone, Copy)]
pub struct Compiler<'a> {
    pub dialect: &'a dyn Dialect,
    pub plan: &'a TablePlan<'a>,
    pub table: &'a Table,
    /// It keeps every query to some of the table's rows.
    pub condition: Option<&'a str>,
}

impl Compiler<'_> {
    /// The error says which column is missing.
    pub fn slot(&self, node: usize) -> Result<Slot, String> {
        self.slot_as(node, self.plan.nodes[node].kind)
    }

    pub fn slot_as(&self, node: usize, kind: Option<Kind>) -> Result<Slot, String> {
        let at = &self.plan.nodes[node];
        let Some(parent) = at.parent else {
            return Ok(column_slot(self.dialect, self.column(node)?, kind));
        };
        let above = self.slot(parent)?;
        if above.value.is_none() {
            return Err(format!("`{}` has the wrong type", self.plan.label(parent)));
        }
        let json = match at.step {
            Step::Key(_) => self
                .dialect
                .json_child(&above.json, self.stored_name(node)?),
            Step::Items | Step::Values => "t.item".to_owned(),
        };
        Ok(json_slot(self.dialect, json, kind))
    }

    pub fn column(&self, node: usize) -> Result<&Column, String> {
        let at = &self.plan.nodes[node];
        let stored = at.field.physical_name.as_deref().unwrap_or(&at.field.name);
        let found = self.table.column(stored);
        found.ok_or_else(|| format!("there is no column `{stored}`"))
    }

    /// What the column's type says of the values inside a node, if it reaches so far.
    fn members(&self, node: usize) -> Option<&Members> {
        let at = &self.plan.nodes[node];
        match (at.parent, at.step) {
            (None, _) => Some(&self.column(node).ok()?.members),
            (Some(parent), Step::Key(name)) => Some(&self.members(parent)?.member(name)?.1),
            (Some(parent), _) => self.members(parent)?.items.as_deref(),
        }
    }

    /// The struct that a nested field belongs to, where the column's type lists its members.
    pub fn struct_of(&self, node: usize) -> Option<&Members> {
        let at = &self.plan.nodes[node];
        let above = self.members(at.parent?)?;
        (matches!(at.step, Step::Key(_)) && !above.named.is_empty()).then_some(above)
    }

    /// Of a column or a member. The error says that it is missing.
    pub fn stored_name(&self, node: usize) -> Result<&str, String> {
        let at = &self.plan.nodes[node];
        let name = at.field.physical_name.as_deref().unwrap_or(&at.field.name);
        match (at.parent, self.struct_of(node)) {
            (None, _) => Ok(&self.column(node)?.name),
            (_, None) => Ok(name),
            (Some(parent), Some(above)) => match above.member(name) {
                Some((stored, _)) => Ok(stored),
                None => Err(format!(
                    "there is no column `{}.{name}`",
                    self.plan.label(parent)
                )),
            },
        }
    }

    /// The table that has one row for each value in a [`TablePlan::scope`].
    pub fn relation(&self, scope: Option<usize>) -> Result<String, String> {
        let Some((items, Some(parent))) = scope.map(|node| (node, self.plan.nodes[node].parent))
        else {
            return Ok(self.rows_of(&self.table.sql));
        };
        let shape = match self.plan.nodes[items].step {
            Step::Values => Shape::Object,
            _ => Shape::Array,
        };
        let outer = self.relation(self.plan.scope(parent))?;
        let json = json_only(self.dialect, &self.slot(parent)?.json, shape);
        Ok(self.dialect.json_items(&outer, &json, shape))
    }

    pub fn rows_of(&self, table: &str) -> String {
        match self.condition {
            Some(condition) => format!("(SELECT * FROM {table} AS t WHERE {condition})"),
            None => table.to_owned(),
        }
    }

    /// The scope that several fields share.
    pub fn shared_scope(&self, nodes: &[usize]) -> Result<Option<usize>, String> {
        let mut scopes = nodes.iter().map(|node| self.plan.scope(*node));
        let first = scopes.next().ok_or("it has no field to look at")?;
        if scopes.all(|scope| scope == first) {
            Ok(first)
        } else {
            Err("its fields are not in the same array".into())
        }
    }

    /// Values that are equal exactly where the data is.
    pub fn keys(&self, nodes: &[usize]) -> Result<Vec<String>, String> {
        let key = |node: &usize| {
            let slot = self.slot(*node)?;
            Ok(match (self.plan.nodes[*node].kind, slot.value) {
                // Several values may be joined as text, and Redshift casts no boolean to that.
                (Some(Kind::Boolean), Some(value)) if nodes.len() > 1 => {
                    format!("CASE WHEN {value} THEN 1 WHEN NOT ({value}) THEN 0 END")
                }
                (Some(kind), Some(value)) if kind != Kind::String && shape_of(kind).is_none() => {
                    value
                }
                _ => self.dialect.exact(&slot.text),
            })
        };
        nodes.iter().map(key).collect()
    }

    /// A field's time in seconds since 1970. `east` is the offset of times that give none.
    pub fn epoch(&self, node: usize, east: i64) -> Result<String, String> {
        let kind = self.plan.nodes[node].kind;
        let not_a_time = || format!("`{}` does not hold times", self.plan.label(node));
        if matches!(kind, Some(Kind::Integer | Kind::Number)) {
            // No real time in one of these units is also one in another.
            let n = self
                .dialect
                .float(&self.slot(node)?.value.ok_or_else(not_a_time)?);
            return Ok(format!(
                "{n} / CASE WHEN {n} > 1e17 THEN 1e9 WHEN {n} > 1e14 THEN 1e6 WHEN {n} > 1e11 THEN 1e3 ELSE 1e0 END"
            ));
        }
        let slot = self.slot_as(node, Some(Kind::Timestamp))?;
        let value = match (&slot.value, slot.storage) {
            (Some(value), _) => value.clone(),
            (None, Storage::Text) => self.dialect.parse(&slot.text, Kind::Timestamp),
            (None, _) => return Err(not_a_time()),
        };
        let epoch = self.dialect.epoch(&value);
        Ok(match slot.storage {
            _ if east == 0 => epoch,
            Storage::Timestamp { zoned: true } => epoch,
            Storage::Timestamp { zoned: false } | Storage::Date => format!("({epoch} - ({east}))"),
            _ => {
                let zoned = self.dialect.matches(&slot.text, ENDS_IN_OFFSET);
                format!("({epoch} - CASE WHEN {zoned} THEN 0 ELSE {east} END)")
            }
        })
    }
}
