//! The rule reference, which `docs/rules.md` is a copy of.

use std::fmt::Write;

use crate::lint::rules::Effect;
use crate::{Level, diff, lint};

const INTRODUCTION: &str = "\
# Rules

Every change that `countersign diff` reports, and every problem that `countersign lint` reports.
An id never changes, so scripts may depend on it.

<!-- Generated from the rules in crates/contract. To refresh it, run:
     UPDATE_DOCS=1 cargo test --workspace --test contract rule_reference -->

## Changes

A change is judged from the reader's side: can a query, job or model that was right yesterday be
wrong today? The rules apply at any depth and to every format.

These are no change: comments, key order, quoting, white space and line ends; YAML or JSON; the
case, spacing or synonym of a type (`int4`, `INTEGER`); equal quantities (`60 minutes`, `1 hour`);
the order of allowed values or key fields; a default spelled out; the version number; the same
promise written another way, such as `required: true` and a rule that allows no null values.
";

/// Every diff rule and lint rule, as Markdown.
pub fn rule_reference() -> String {
    let mut page = INTRODUCTION.to_owned();
    for (level, title, outcome) in [
        (
            Level::Breaking,
            "Breaking",
            "The affected teams get notice and must answer before it ships.",
        ),
        (
            Level::Risky,
            "Risky",
            "It publishes at once and subscribers are warned. Governance may hold a change to personal data.",
        ),
        (
            Level::Safe,
            "Safe",
            "It publishes at once and subscribers are told.",
        ),
    ] {
        let (heading, line) = if level == Level::Safe {
            ("", "")
        } else {
            (" The safe way |", "---|")
        };
        _ = write!(
            page,
            "\n### {title}\n\n{outcome}\n\n| Rule | Bump | When |{heading}\n|---|---|---|{line}\n"
        );
        for rule in diff::rules::ALL.iter().filter(|rule| rule.level == level) {
            let hint = if level == Level::Safe {
                String::new()
            } else {
                format!(" {} |", rule.hint)
            };
            _ = writeln!(
                page,
                "| `{}` | {} | {} |{hint}",
                rule.id,
                rule.bump.as_str(),
                rule.explanation
            );
        }
    }
    page.push_str("\n## Problems\n\nWarnings fail `lint` only with `--strict`.\n");
    for (effect, title, outcome) in [
        (
            Effect::Refused,
            "Unreadable",
            "An error. The document cannot be published.",
        ),
        (
            Effect::Misleading,
            "Misleading",
            "An error. The document cannot be published, unless it is current already or retires the contract.",
        ),
        (
            Effect::Wrong,
            "Wrong",
            "An error in `lint`. The document is published with a warning.",
        ),
        (
            Effect::Doubtful,
            "Doubtful",
            "A warning, in `lint` and on publishing.",
        ),
        (Effect::Advice, "Weak", "A warning in `lint`."),
    ] {
        _ = write!(
            page,
            "\n### {title}\n\n{outcome}\n\n| Rule | When |\n|---|---|\n"
        );
        for rule in lint::rules::ALL.iter().filter(|rule| rule.effect == effect) {
            _ = writeln!(page, "| `{}` | {} |", rule.id, rule.explanation);
        }
    }
    page
}
