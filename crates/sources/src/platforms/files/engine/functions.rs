//! SQL functions that read text as a typed value, and give null where it is not one.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Float64Array, Int64Array, StringArray,
    TimestampMicrosecondArray,
};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Float64Type, TimeUnit, TimestampMicrosecondType};
use datafusion::arrow::util::display::{ArrayFormatter, FormatOptions};
use datafusion::common::ScalarValue;
use datafusion::error::{DataFusionError, Result};
use datafusion::logical_expr::{
    ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use datafusion::prelude::SessionContext;
use regex::Regex;

use super::json_functions::as_json;
use crate::text;

const MOMENT: DataType = DataType::Timestamp(TimeUnit::Microsecond, None);

/// Takes a column, and a constant text if the call gives one.
type Body = fn(&ArrayRef, &str) -> Result<ArrayRef>;

pub fn register(context: &SessionContext) {
    let add = |name, returns, body| add(context, name, returns, body);
    add("as_text", DataType::Utf8, |values, _| as_text(values));
    add("as_integer", DataType::Int64, |values, _| {
        map::<Int64Array, _>(values, text::integer)
    });
    add("as_number", DataType::Float64, |values, _| {
        map::<Float64Array, _>(values, text::number)
    });
    add("as_boolean", DataType::Boolean, |values, _| {
        map::<BooleanArray, _>(values, text::boolean)
    });
    add("as_time", DataType::Utf8, |values, _| {
        map::<StringArray, _>(values, text::time)
    });
    add("as_moment", MOMENT, |values, _| as_moment(values));
    add("epoch_seconds", DataType::Float64, |values, _| {
        let moments = as_moment(values)?;
        let micros = moments.as_primitive::<TimestampMicrosecondType>();
        Ok(Arc::new(
            micros.unary::<_, Float64Type>(|micros| micros as f64 / 1e6),
        ))
    });
    add("has_match", DataType::Boolean, has_match);
}

pub fn add(context: &SessionContext, name: &'static str, returns: DataType, body: Body) {
    context.register_udf(ScalarUDF::new_from_impl(Function {
        name,
        signature: Signature::variadic_any(Volatility::Immutable),
        returns,
        body,
    }));
}

/// Applies a function to each text that is not null.
pub fn map<A, T>(values: &ArrayRef, mut each: impl FnMut(&str) -> Option<T>) -> Result<ArrayRef>
where
    A: Array + FromIterator<Option<T>> + 'static,
{
    let each = |text: Option<&str>| text.and_then(&mut each);
    let mapped: A = match values.data_type() {
        DataType::Utf8View => values.as_string_view().iter().map(each).collect(),
        _ => as_text(values)?
            .as_string::<i32>()
            .iter()
            .map(each)
            .collect(),
    };
    Ok(Arc::new(mapped))
}

pub fn as_text(values: &ArrayRef) -> Result<ArrayRef> {
    match values.data_type() {
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => {
            Ok(cast(values, &DataType::Utf8)?)
        }
        nested if nested.is_nested() => as_json(values),
        _ => {
            let formatter = ArrayFormatter::try_new(values, &FormatOptions::new())?;
            let nulls = values.logical_nulls();
            let is_given = |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
            let texts = (0..values.len())
                .map(|row| is_given(row).then(|| formatter.value(row).to_string()));
            Ok(Arc::new(texts.collect::<StringArray>()))
        }
    }
}

fn as_moment(values: &ArrayRef) -> Result<ArrayRef> {
    if values.data_type().is_temporal() {
        Ok(cast(values, &MOMENT)?)
    } else {
        map::<TimestampMicrosecondArray, _>(values, text::moment)
    }
}

/// DataFusion's own operator compiles the pattern again for each batch.
fn has_match(values: &ArrayRef, pattern: &str) -> Result<ArrayRef> {
    thread_local! {
        static COMPILED: RefCell<HashMap<String, Regex>> = RefCell::default();
    }
    COMPILED.with_borrow_mut(|compiled| {
        if !compiled.contains_key(pattern) {
            let regex = text::pattern(pattern).map_err(DataFusionError::Execution)?;
            compiled.insert(pattern.to_owned(), regex);
        }
        let regex = &compiled[pattern];
        map::<BooleanArray, _>(values, |text| Some(regex.is_match(text)))
    })
}

#[derive(Debug)]
struct Function {
    name: &'static str,
    signature: Signature,
    returns: DataType,
    body: Body,
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl ScalarUDFImpl for Function {
    fn name(&self) -> &str {
        self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.returns.clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let constant = match call.args.get(1) {
            Some(ColumnarValue::Scalar(constant)) => constant.try_as_str().flatten().unwrap_or(""),
            _ => "",
        };
        Ok(match &call.args[0] {
            ColumnarValue::Array(values) => ColumnarValue::Array((self.body)(values, constant)?),
            ColumnarValue::Scalar(value) => {
                let answer = (self.body)(&value.to_array()?, constant)?;
                ColumnarValue::Scalar(ScalarValue::try_from_array(&answer, 0)?)
            }
        })
    }
}
