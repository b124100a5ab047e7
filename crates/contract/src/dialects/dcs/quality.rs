//! Quality rules, in which "between" takes both ends in, unlike in ODCS.

use crate::dialects::draft::{Draft, list, number, text};
use crate::number::parse_f64;
use crate::odcs::shapes::QUALITY;
use crate::yaml::Node;

const OLD_OPERATORS: [(&str, &str); 2] = [
    ("mustBeGreaterThanOrEqualTo", "mustBeGreaterOrEqualTo"),
    ("mustBeLessThanOrEqualTo", "mustBeLessOrEqualTo"),
];

pub(super) fn translate<'a>(rules: &Node<'a>, owner: &mut Draft<'a>) {
    for node in rules.items() {
        owner.push("quality", rule(node));
    }
}

fn rule<'a>(node: &Node<'a>) -> Node<'a> {
    if let Some(specification) = node.get("specification") {
        return Draft::at(node.span)
            .with("type", text("custom", node.span))
            .with(
                "engine",
                node.get("type")
                    .cloned()
                    .unwrap_or(text("custom", node.span)),
            )
            .with("implementation", specification.clone())
            .finish();
    }
    if !node.is_map() {
        return node.clone();
    }
    let mut rule = Draft::at(node.span);
    let counts_rows = node.get("metric").or(node.get("rule")).is_some()
        && node.text_of("unit") != Some("percent");
    for entry in node.stated() {
        let span = entry.value.span;
        match (&*entry.key, entry.value.items()) {
            ("mustBeBetween", [low, high]) => {
                rule.put("mustBeGreaterOrEqualTo", low.clone());
                rule.put("mustBeLessOrEqualTo", high.clone());
            }
            ("mustNotBeBetween", [low, high]) => {
                let beyond = |end: &Node<'a>, up: bool| match end.text().and_then(parse_f64) {
                    Some(end) if counts_rows => number(
                        if up {
                            end.floor() + 1.0
                        } else {
                            end.ceil() - 1.0
                        },
                        span,
                    ),
                    Some(0.0) => number(if up { 1e-15 } else { -1e-15 }, span),
                    Some(end) => number(if up { end.next_up() } else { end.next_down() }, span),
                    None => end.clone(),
                };
                rule.put(
                    "mustNotBeBetween",
                    list([beyond(low, false), beyond(high, true)], span),
                );
            }
            // Any name is a metric here.
            ("metric", _) => rule.put("rule", entry.value.clone()),
            _ if rule.rename(entry, &OLD_OPERATORS)
                || rule.copy(entry, QUALITY.key_names().chain(["validValues"])) => {}
            _ => rule.keep(entry),
        }
    }
    rule.finish()
}
