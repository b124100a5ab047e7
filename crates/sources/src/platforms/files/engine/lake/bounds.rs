//! What a query's conditions say about a file's partition and statistics. They only spare files:
//! DataFusion still applies them to each row.

use datafusion::arrow::datatypes::{DataType, Schema, TimeUnit};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{BinaryExpr, Expr, Operator};

const DAY: i64 = 86_400_000_000;

/// A row that the query wants meets one bound of each list.
pub type Bounds = Vec<Vec<Bound>>;

pub struct Bound {
    pub column: String,
    pub side: Side,
    pub value: Value,
}

/// Each includes the value itself.
#[derive(Clone, Copy)]
pub enum Side {
    From,
    At,
    UpTo,
}

/// In the column's own type.
pub enum Value {
    Int(i32),
    Long(i64),
    Text(String),
    Boolean(bool),
    Day(i32),
    Micros { since_1970: i64, is_zoned: bool },
}

/// `None` unless each way to meet the condition is a bound.
pub fn alternatives(condition: &Expr, schema: &Schema) -> Option<Vec<Bound>> {
    let one = |column: &Expr, side, value: &Expr| Some(vec![bound(column, side, value, schema)?]);
    match condition {
        Expr::InList(own) if !own.negated => {
            let each = own.list.iter();
            each.map(|value| bound(&own.expr, Side::At, value, schema))
                .collect()
        }
        Expr::BinaryExpr(BinaryExpr { left, op, right }) => match op {
            Operator::Or => {
                let mut bounds = alternatives(left, schema)?;
                bounds.extend(alternatives(right, schema)?);
                Some(bounds)
            }
            Operator::Eq => one(left, Side::At, right).or_else(|| one(right, Side::At, left)),
            Operator::Gt | Operator::GtEq => {
                one(left, Side::From, right).or_else(|| one(right, Side::UpTo, left))
            }
            Operator::Lt | Operator::LtEq => {
                one(left, Side::UpTo, right).or_else(|| one(right, Side::From, left))
            }
            _ => None,
        },
        _ => None,
    }
}

fn bound(column: &Expr, side: Side, value: &Expr, schema: &Schema) -> Option<Bound> {
    let column = match column {
        Expr::ScalarFunction(call) if call.name() == "as_moment" => call.args.first()?,
        other => other,
    };
    let (Expr::Column(column), Expr::Literal(value, _)) = (column, value) else {
        return None;
    };
    let value = match (
        schema.field_with_name(&column.name).ok()?.data_type(),
        value,
    ) {
        (DataType::Int32, ScalarValue::Int32(value)) => Value::Int((*value)?),
        (DataType::Int64, ScalarValue::Int64(value)) => Value::Long((*value)?),
        (DataType::Boolean, ScalarValue::Boolean(value)) => Value::Boolean((*value)?),
        (DataType::Utf8, value) => Value::Text(value.try_as_str()??.to_owned()),
        (DataType::Date32, ScalarValue::Date32(value)) => Value::Day((*value)?),
        (DataType::Date32, ScalarValue::TimestampMicrosecond(value, None)) => {
            Value::Day((*value)?.div_euclid(DAY).try_into().ok()?)
        }
        (
            DataType::Timestamp(TimeUnit::Microsecond, zone),
            ScalarValue::TimestampMicrosecond(value, _),
        ) => Value::Micros {
            since_1970: (*value)?,
            is_zoned: zone.is_some(),
        },
        _ => return None,
    };
    Some(Bound {
        column: column.name.clone(),
        side,
        value,
    })
}
