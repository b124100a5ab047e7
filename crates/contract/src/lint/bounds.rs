//! Limits that no check can hold data against.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex_lite::Regex;

use super::rules::UNUSABLE_LIMIT;
use crate::number::parse_f64;
use crate::odcs::vocabulary::logical_type_named;
use crate::yaml::{Kind, Node};
use crate::{Field, LogicalType, Problem};

const BOUNDS: [&str; 4] = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
/// The times that `countersign check` reads. A test there holds the two together.
const CLOCK: &str = r"([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?";
const ZONE: &str = r"(Z|z|UTC|[+-]([01]\d|2[0-3])(:?[0-5]\d)?)?";

static TIME: LazyLock<Regex> = LazyLock::new(|| whole(&format!("{CLOCK}{ZONE}")));
static MOMENT: LazyLock<Regex> =
    LazyLock::new(|| whole(&format!(r"\d{{4}}-\d\d-\d\d([Tt ]{CLOCK}\s*{ZONE})?")));

fn whole(pattern: &str) -> Regex {
    Regex::new(&format!("^{pattern}$")).expect("the pattern is fixed")
}

/// `node` is the field as it was written.
pub(crate) fn unusable(node: &Node, field: &Field, path: &str) -> Vec<Problem> {
    let Some(options) = node.get("logicalTypeOptions") else {
        return Vec::new();
    };
    // Beside such a `logicalType`, the check of the structure reports whatever is not a number.
    let is_numeric = matches!(
        node.text_of("logicalType").and_then(logical_type_named),
        Some(LogicalType::Integer | LogicalType::Number)
    );
    let mut problems = Vec::new();
    for entry in options.stated() {
        let (key, value) = (&*entry.key, &entry.value);
        let is_flag = key.starts_with("exclusive") && matches!(value.kind, Kind::Bool(_));
        let is_reported = is_numeric && !matches!(value.kind, Kind::Number(_));
        let fault = match value.text().filter(|_| !is_flag && !is_reported) {
            Some(text) if key == "multipleOf" => fault_of_step(text),
            Some(text) if BOUNDS.contains(&key) => fault_of_bound(text, field.effective_type()),
            _ => None,
        };
        if let Some((wanted, hint)) = fault {
            let message = format!(
                "`{key}` of `{path}`, {}, is not {wanted}, so it cannot be checked",
                value.shown()
            );
            problems.push(UNUSABLE_LIMIT.at(value.span, message).hint(hint));
        }
    }
    problems
}

/// What the value should be, and how to write it.
type Fault = Option<(&'static str, String)>;

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

fn fault_of_step(text: &str) -> Fault {
    let is_usable = number(text).is_some_and(|step| step > 0.0);
    (!is_usable).then(|| ("a number above zero", "write one such as `0.01`".into()))
}

fn fault_of_bound(text: &str, kind: Option<LogicalType>) -> Fault {
    match kind {
        None | Some(LogicalType::Integer | LogicalType::Number) if number(text).is_none() => {
            let hint = match (parse_f64(text), kind) {
                (Some(meant), _) => format!("write `{meant}`"),
                (None, Some(_)) => "write only digits and a decimal point, as in `1000.5`".into(),
                (None, None) => "give the field a `logicalType`, such as `date`".into(),
            };
            Some(("a number", hint))
        }
        Some(LogicalType::Date | LogicalType::Timestamp) if !is_moment(text) => {
            let hint = match meant_date(text) {
                Some(date) => format!("write `{date}`"),
                None => {
                    "write a day that exists, as in `2026-01-31` or `2026-01-31T08:00:00Z`".into()
                }
            };
            Some(("an ISO 8601 date", hint))
        }
        Some(LogicalType::Time) if !TIME.is_match(text) => Some((
            "a time of day",
            "write it as in `08:30` or `17:00:00`".into(),
        )),
        _ => None,
    }
}

fn is_moment(text: &str) -> bool {
    MOMENT.is_match(text) && text[..10].parse().is_ok_and(|date: Date| date.year() > 0)
}

/// The day that another spelling names, if it can name only one.
fn meant_date(text: &str) -> Option<Date> {
    let formats = [
        "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%Y-%m-%d", "%Y%m%d",
    ];
    let readings = formats
        .iter()
        .filter_map(|format| Date::strptime(format, text).ok());
    let mut readings = readings.filter(|date| date.year() >= 1000);
    let first = readings.next()?;
    readings.all(|other| other == first).then_some(first)
}
