//! How a query gets at a field's value.

use contract::LogicalType as Kind;

use super::Dialect;
use super::json::Shape;
use crate::engine::{Column, Storage, Table};
use crate::plan::{Step, TablePlan};

#[derive(Clone, Copy)]
pub struct Compiler<'a> {
    pub dialect: Dialect,
    pub plan: &'a TablePlan<'a>,
    pub table: &'a Table,
}

/// SQL expressions for one field.
pub struct Slot {
    /// Null exactly where the value is.
    pub raw: String,
    pub text: String,
    /// In the type asked for, and null where it is not of that type. `None` if no value can be.
    pub value: Option<String>,
    /// Whether `value` may be null where `raw` is not.
    pub fallible: bool,
    /// The column's own type, if that is the wrong one.
    pub mismatch: Option<String>,
    pub json: String,
    pub storage: Storage,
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
            Step::Key(name) => self.dialect.json_child(&above.json, name),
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

    /// The table that has one row for each value in a [`TablePlan::scope`].
    pub fn relation(&self, scope: Option<usize>) -> Result<String, String> {
        let Some((items, Some(parent))) = scope.map(|node| (node, self.plan.nodes[node].parent))
        else {
            return Ok(self.table.sql.clone());
        };
        let shape = match self.plan.nodes[items].step {
            Step::Values => Shape::Object,
            _ => Shape::Array,
        };
        let outer = self.relation(self.plan.scope(parent))?;
        Ok(self
            .dialect
            .json_items(&outer, &self.slot(parent)?.json, shape))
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
                let zoned = self.dialect.has_offset(&slot.text);
                format!("({epoch} - CASE WHEN {zoned} THEN 0 ELSE {east} END)")
            }
        })
    }
}

fn shape_of(kind: Kind) -> Option<Shape> {
    match kind {
        Kind::Object | Kind::Map => Some(Shape::Object),
        Kind::Array | Kind::Vector => Some(Shape::Array),
        _ => None,
    }
}

fn json_slot(dialect: Dialect, json: String, kind: Option<Kind>) -> Slot {
    let text = dialect.json_text(&json);
    let value = kind.map_or(text.clone(), |kind| {
        let shape = shape_of(kind).unwrap_or(match kind {
            Kind::Integer | Kind::Number => Shape::Number,
            Kind::Boolean => Shape::Boolean,
            _ => Shape::Text,
        });
        let (fits, parsed) = (dialect.json_is(&json, shape), dialect.parse(&text, kind));
        format!("CASE WHEN {fits} THEN {parsed} END")
    });
    Slot {
        raw: text.clone(),
        text,
        value: Some(value),
        fallible: true,
        mismatch: None,
        json,
        storage: Storage::Json,
    }
}

pub fn column_slot(dialect: Dialect, column: &Column, kind: Option<Kind>) -> Slot {
    use Storage::*;
    let (raw, storage) = (format!("t.{}", dialect.name(&column.name)), column.storage);
    let json = dialect.json(&raw, storage);
    // In a database, a JSON column that the contract calls a string is one.
    if storage == Json && (dialect == Dialect::DataFusion || kind != Some(Kind::String)) {
        return json_slot(dialect, json, kind);
    }
    let text = match (dialect, storage) {
        (Dialect::DataFusion, Text | Untyped) => raw.clone(),
        _ => dialect.text(&raw),
    };
    let mut slot = Slot {
        value: Some(raw.clone()),
        raw: raw.clone(),
        text: text.clone(),
        fallible: false,
        mismatch: None,
        json: json.clone(),
        storage,
    };
    let each = |value: String| (Some(value), true, false);
    let (right, wrong) = (
        (Some(raw.clone()), false, false),
        (Some(raw.clone()), false, true),
    );
    let Some(kind) = kind else {
        slot.value = Some(text);
        return slot;
    };
    let holds_json =
        matches!(storage, Nested | Untyped) || (storage == Text && dialect != Dialect::Postgres);
    let (value, fallible, is_wrong) = match (kind, storage, shape_of(kind)) {
        (.., Some(shape)) if holds_json => each(dialect.json_only(&json, shape)),
        (Kind::String, Text | Untyped | Json | Other, _) => (Some(text), false, false),
        (Kind::String, ..) => (Some(text), false, true),
        (Kind::Integer | Kind::Number | Kind::Date | Kind::Timestamp, Untyped, _)
            if dialect == Dialect::Sqlite =>
        {
            let native = if kind == Kind::Number { "'integer', 'real'" } else { "'integer'" };
            let parsed = dialect.parse(&text, kind);
            each(format!("CASE WHEN typeof({raw}) IN ({native}) THEN {raw} ELSE {parsed} END"))
        }
        (_, Untyped, _) | (Kind::Time, Time, _) => each(dialect.parse(&text, kind)),
        (Kind::Integer, Decimal, _) => each(format!("CASE WHEN {raw} = floor({raw}) THEN {raw} END")),
        (Kind::Boolean, Integer, _) if dialect == Dialect::MySql => {
            each(format!("CASE WHEN {raw} IN (0, 1) THEN {raw} + 0 END"))
        }
        (Kind::Integer, Integer, _)
        | (Kind::Number, Integer | Decimal | Float(_), _)
        | (Kind::Boolean, Boolean, _)
        // Before version 3.1 the standard had only `date`.
        | (Kind::Date, Date | Timestamp { .. }, _)
        | (Kind::Timestamp, Timestamp { .. }, _) => right,
        (Kind::Integer, Float(_), _) | (Kind::Timestamp, Date, _) => wrong,
        _ => (None, false, true),
    };
    slot.value = match (dialect, storage, kind) {
        (Dialect::DataFusion, Date | Timestamp { .. }, Kind::Date | Kind::Timestamp) => {
            Some(format!("as_moment({raw})"))
        }
        _ => value,
    };
    slot.fallible = fallible;
    slot.mismatch = is_wrong.then(|| column.label.clone());
    slot
}
