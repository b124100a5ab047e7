//! SQL functions on JSON held as text, as the databases have them. Their input is valid JSON.

use std::sync::Arc;

use datafusion::arrow::array::{
    ArrayRef, AsArray, BooleanArray, Int64Array, ListBuilder, StringArray, StringBuilder,
};
use datafusion::arrow::datatypes::{DataType, Field};
use datafusion::arrow::json::writer::{EncoderOptions, make_encoder};
use datafusion::error::Result;
use datafusion::prelude::SessionContext;
use serde_json::value::RawValue;

use super::functions::{add, as_text, map};
use crate::json::{each_entry, repeats_an_item};

pub fn register(context: &SessionContext) {
    let add = |name, returns, body| add(context, name, returns, body);
    add("as_json", DataType::Utf8, |values, _| as_json(values));
    add("json_type", DataType::Utf8, |values, _| {
        map::<StringArray, _>(values, json_type)
    });
    add("json_text", DataType::Utf8, |values, _| {
        rewrite(values, |json, texts| {
            match json
                .strip_prefix('"')
                .and_then(|rest| rest.strip_suffix('"'))
            {
                Some(inner) if inner.contains('\\') => {
                    texts.append_value(
                        serde_json::from_str::<String>(json)
                            .as_deref()
                            .unwrap_or(inner),
                    );
                }
                Some(inner) => texts.append_value(inner),
                None => texts.append_option(Some(json).filter(|json| *json != "null")),
            }
        })
    });
    add("json_child", DataType::Utf8, |values, wanted| {
        rewrite(values, |json, children| {
            let mut child = None;
            let keep = |key: &str, value| child = if key == wanted { Some(value) } else { child };
            let is_object = each_entry(json.as_bytes(), keep).is_ok();
            children.append_option(child.filter(|_| is_object));
        })
    });
    add("json_length", DataType::Int64, |values, _| {
        map::<Int64Array, _>(values, |json| Some(items(json).len() as i64))
    });
    add("json_repeats", DataType::Boolean, |values, _| {
        map::<BooleanArray, _>(values, |json| Some(repeats_an_item(json)))
    });
    add(
        "json_items",
        DataType::new_list(DataType::Utf8, true),
        |values, _| {
            let mut lists = ListBuilder::new(StringBuilder::new());
            for json in as_text(values)?.as_string::<i32>() {
                lists.append_value(items(json.unwrap_or("[]")).into_iter().map(Some));
            }
            Ok(Arc::new(lists.finish()))
        },
    );
}

/// `each` appends one value for each text that is not null.
fn rewrite(values: &ArrayRef, mut each: impl FnMut(&str, &mut StringBuilder)) -> Result<ArrayRef> {
    let mut texts = StringBuilder::new();
    for json in as_text(values)?.as_string::<i32>() {
        match json {
            Some(json) => each(json, &mut texts),
            None => texts.append_null(),
        }
    }
    Ok(Arc::new(texts.finish()))
}

/// Structs, lists and maps as JSON. Text stays if it is JSON already, and is null otherwise.
pub fn as_json(values: &ArrayRef) -> Result<ArrayRef> {
    if !values.data_type().is_nested() {
        return rewrite(values, |text, valid| {
            valid.append_option(
                serde_json::from_str::<&RawValue>(text)
                    .ok()
                    .map(RawValue::get),
            );
        });
    }
    let field = Arc::new(Field::new("value", values.data_type().clone(), true));
    let options = EncoderOptions::default();
    let mut encoder = make_encoder(&field, values, &options)?;
    let (mut texts, mut json) = (StringBuilder::new(), Vec::new());
    for row in 0..values.len() {
        if encoder.is_null(row) {
            texts.append_null();
        } else {
            json.clear();
            encoder.encode(row, &mut json);
            texts.append_value(String::from_utf8_lossy(&json));
        }
    }
    Ok(Arc::new(texts.finish()))
}

fn json_type(json: &str) -> Option<&'static str> {
    Some(match json.as_bytes().first()? {
        b'"' => "string",
        b'{' => "object",
        b'[' => "array",
        b't' | b'f' => "boolean",
        b'n' => "null",
        _ => "number",
    })
}

/// The items of an array, or the values of an object.
fn items(json: &str) -> Vec<&str> {
    if json.starts_with('[') {
        let all: Vec<&RawValue> = serde_json::from_str(json).unwrap_or_default();
        return all.into_iter().map(RawValue::get).collect();
    }
    let mut values = Vec::new();
    each_entry(json.as_bytes(), |_, value| values.push(value)).ok();
    values
}
