//! `slaProperties`.

use super::{Reader, rest};
use crate::lint::rules::UNREADABLE_QUANTITY;
use crate::odcs::vocabulary::service_level_name;
use crate::quantity::{parse_duration, parse_percentage, parse_volume};
use crate::yaml::Node;
use crate::{Promise, ServiceLevel, Value, words};

/// The default is repeated for every service level, so a long one would multiply.
fn is_short(default: &str) -> bool {
    default.len() <= 256 && default.matches(',').count() < 4
}

impl Reader<'_> {
    pub(super) fn service_levels(
        &mut self,
        list: &Node,
        default: Option<&Node>,
    ) -> Vec<ServiceLevel> {
        let default = default.filter(|node| node.text().is_some_and(is_short));
        if list.is_map() && list.get("property").is_none() {
            let levels = list.stated().map(|entry| ServiceLevel {
                promise: self.promise(&entry.key, &entry.value, None),
                elements: self.elements(default),
                extra: crate::Extra::default(),
            });
            return levels.collect();
        }
        let levels = list.items().iter().filter(|node| node.is_map());
        levels
            .map(|node| self.service_level(node, default))
            .collect()
    }

    fn service_level(&mut self, node: &Node, default: Option<&Node>) -> ServiceLevel {
        let property = node.text_of("property").unwrap_or("");
        let nothing = Node {
            span: node.span,
            kind: crate::yaml::Kind::Null,
        };
        let value = node.get("value").unwrap_or(&nothing);
        let mut level = ServiceLevel {
            promise: self.promise(property, value, node.string_of("unit")),
            elements: self.elements(node.get("element").or(default)),
            extra: rest(node, &["property", "value", "unit", "element"]),
        };
        // The standard's word for freshness is kept, so that a rewrite uses it again.
        if property == "latency" && matches!(level.promise, Promise::Freshness(_)) {
            level
                .extra
                .keys
                .push(("property".into(), Value::Text(property.into())));
        }
        level
    }

    fn elements(&mut self, node: Option<&Node>) -> Vec<String> {
        let mut elements = Vec::new();
        for item in node.into_iter().flat_map(Node::items) {
            let names = item.text().unwrap_or("").split(',').map(str::trim);
            for name in names.filter(|name| !name.is_empty()) {
                self.refer_from_service_level(name, item.span);
                elements.push(name.to_owned());
            }
        }
        elements
    }

    fn promise(&mut self, property: &str, value: &Node, unit: Option<String>) -> Promise {
        let name = service_level_name(property);
        let amount = value.text().unwrap_or("");
        let with_unit = match unit.as_deref() {
            // Nobody keeps data for six minutes.
            Some("m" | "M") if name == "retention" => format!("{amount} months"),
            Some(unit) => format!("{amount} {unit}"),
            None => amount.to_owned(),
        };
        let duration = || parse_duration(&with_unit).or_else(|| parse_duration(amount));
        let percentage = || parse_percentage(&with_unit).or_else(|| parse_percentage(amount));
        let (promise, example) = match name.as_str() {
            "freshness" => (duration().map(Promise::Freshness), Some("2 hours")),
            "retention" if matches!(words::squash(amount).as_str(), "unlimited" | "forever") => {
                (None, None)
            }
            "retention" => (duration().map(Promise::Retention), Some("3 years")),
            "availability" => (percentage().map(Promise::Availability), Some("99.9%")),
            "completeness" => (percentage().map(Promise::Completeness), Some("98%")),
            "volume" => {
                let volume =
                    parse_volume(&with_unit).map(|(rows, per)| Promise::Volume { rows, per });
                (volume, Some("1000 rows per day"))
            }
            _ => (None, None),
        };
        promise.unwrap_or_else(|| {
            if let Some(example) = example {
                let message = format!(
                    "`{property}` is `{}`, which is not a quantity that can be checked",
                    words::excerpt(&with_unit, 60)
                );
                let problem = UNREADABLE_QUANTITY.at(value.span, message);
                self.problems
                    .push(problem.hint(format!("write it like `{example}`")));
            }
            Promise::Other {
                property: property.to_owned(),
                value: value.to_value(),
                unit,
            }
        })
    }
}
