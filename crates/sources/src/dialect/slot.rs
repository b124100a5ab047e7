//! How a query gets at a stored value in a contract's type. Every query calls its table `t`.

use contract::LogicalType as Kind;

use super::standard::json_only;
use super::{Dialect, Shape};
use crate::{Column, Storage};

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

/// `None` unless the type is nested.
pub fn shape_of(kind: Kind) -> Option<Shape> {
    match kind {
        Kind::Object | Kind::Map => Some(Shape::Object),
        Kind::Array | Kind::Vector => Some(Shape::Array),
        _ => None,
    }
}

pub fn json_slot(dialect: &dyn Dialect, json: String, kind: Option<Kind>) -> Slot {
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

pub fn column_slot(dialect: &dyn Dialect, column: &Column, kind: Option<Kind>) -> Slot {
    use Storage::*;
    let (raw, storage) = (format!("t.{}", dialect.name(&column.name)), column.storage);
    let json = dialect.json(&raw, storage);
    let features = dialect.features();
    if storage == Json && !(features.json_may_be_string && kind == Some(Kind::String)) {
        return json_slot(dialect, json, kind);
    }
    let text = dialect.text(&raw, storage);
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
        matches!(storage, Nested | Untyped) || (storage == Text && features.text_may_hold_json);
    let (value, fallible, is_wrong) = match (kind, storage, shape_of(kind)) {
        (.., Some(shape)) if holds_json => each(json_only(dialect, &json, shape)),
        (Kind::String, Text | Untyped | Json | Other, _) => (Some(text), false, false),
        (Kind::String, ..) => (Some(text), false, true),
        _ if let Some(value) = dialect.convert(&raw, storage, kind) => each(value),
        (_, Untyped, _) | (Kind::Time, Time, _) => each(dialect.parse(&text, kind)),
        (Kind::Integer, Decimal, _) => each(format!("CASE WHEN {raw} = floor({raw}) THEN {raw} END")),
        (Kind::Integer, Integer, _)
        | (Kind::Number, Integer | Decimal | Float(_), _)
        | (Kind::Boolean, Boolean, _)
        // Before version 3.1 the standard had only `date`.
        | (Kind::Date, Date | Timestamp { .. }, _)
        | (Kind::Timestamp, Timestamp { .. }, _) => right,
        (Kind::Integer, Float(_), _) | (Kind::Timestamp, Date, _) => wrong,
        _ => (None, false, true),
    };
    slot.value = match (storage, kind) {
        (Date | Timestamp { .. }, Kind::Date | Kind::Timestamp) => Some(dialect.moment_of(&raw)),
        _ => value,
    };
    slot.fallible = fallible;
    slot.mismatch = is_wrong.then(|| column.label.clone());
    slot
}
