//! The parts of a message's schema that a contract has no words for.

use std::collections::{BTreeMap, BTreeSet};

use super::Differ;
use super::rules::{PHYSICAL_TYPE_CHANGED, Rule, TYPE_CHANGED};
use crate::words::some_of;
use crate::{Extra, SchemaParts};

type Part = (String, String);

fn is_number(part: &&Part) -> bool {
    part.0.starts_with(SchemaParts::NUMBER)
}

fn is_rule(part: &&Part) -> bool {
    part.0.starts_with(SchemaParts::RULE)
}

fn is_remark(part: &&Part) -> bool {
    part.1.starts_with(SchemaParts::REMARK)
}

impl Differ {
    pub(super) fn schema_parts(&mut self, old: &Extra, new: &Extra, path: &str) {
        let Some(after) = new.schema_parts.as_ref().filter(|own| !own.are_unknown) else {
            return;
        };
        let Some(old) = old.schema_parts.as_ref().filter(|own| !own.are_unknown) else {
            return self.first_rules(new, path);
        };
        let new = after;
        if !old.lack_remarks && !new.lack_remarks {
            let changed = old.all.symmetric_difference(&new.all).filter(is_remark);
            self.remarks(&Vec::from_iter(changed), path);
        }
        // A record's new name is reported as the rename of its object.
        let is_renamed = self.renamed.contains_key(path);
        let counts =
            |part: &&Part| !(is_remark(part) || (is_renamed && part.0 == SchemaParts::TYPE_NAME));
        let (numbers, lost): (Vec<_>, Vec<_>) = old
            .all
            .difference(&new.all)
            .filter(counts)
            .partition(is_number);
        let (new_numbers, gained): (Vec<_>, Vec<_>) = new
            .all
            .difference(&old.all)
            .filter(counts)
            .partition(is_number);

        // A value that comes or goes is reported with the list of allowed values.
        let now: BTreeMap<_, _> = new_numbers.iter().map(|part| (&part.0, &part.1)).collect();
        let moved = numbers.iter().filter_map(|(name, before)| {
            let value = name.strip_prefix(SchemaParts::NUMBER)?;
            Some(format!("{value} from {before} to {}", now.get(name)?))
        });
        self.renumbered_values(&Vec::from_iter(moved), path);

        let lost_names: BTreeSet<&String> = lost.iter().map(|part| &part.0).collect();
        let (replacements, added): (Vec<_>, Vec<_>) = gained
            .into_iter()
            .partition(|part| lost_names.contains(&part.0));
        if !lost.is_empty() {
            let message = format!(
                "The schema of `{path}` changes or drops {}, which may break its readers",
                names(&lost)
            );
            let hint =
                "Keep that part of the schema, and put the new form in a new field or record.";
            self.part(&TYPE_CHANGED, path, message, hint)
                .about("schema parts")
                .values(Some(&spelt(&lost)), Some(&spelt(&replacements)));
        }
        let (rules, added): (Vec<_>, Vec<_>) = added.into_iter().partition(is_rule);
        self.added_rules(&rules, path);
        if !added.is_empty() {
            let message = format!("The schema of `{path}` adds {}", names(&added));
            let hint = "Check that its readers can cope with it.";
            self.part(&PHYSICAL_TYPE_CHANGED, path, message, hint)
                .about("schema parts")
                .values(None, Some(&spelt(&added)));
        }
    }

    fn remarks(&mut self, changed: &[&Part], path: &str) {
        if !changed.is_empty() {
            let message = format!("The schema of `{path}` differs in {}", names(changed));
            let hint = "Check that its readers can cope with it.";
            self.part(&PHYSICAL_TYPE_CHANGED, path, message, hint)
                .about("options")
                .values(None, Some(&spelt(changed)));
        }
    }

    /// Where no schema was known before, readers were promised messages without any rule.
    pub(super) fn first_rules(&mut self, new: &Extra, path: &str) {
        let parts = new.schema_parts.iter().flat_map(|own| &own.all);
        self.added_rules(&Vec::from_iter(parts.filter(is_rule)), path);
    }

    fn added_rules(&mut self, rules: &[&Part], path: &str) {
        if rules.is_empty() {
            return;
        }
        let message = format!(
            "The schema of `{path}` adds {}, which may change or refuse what its readers get",
            names(rules)
        );
        let hint = "Let its readers set their clients up for the rule first.";
        self.part(&TYPE_CHANGED, path, message, hint)
            .about("rules")
            .values(None, Some(&spelt(rules)));
    }

    fn part(&mut self, rule: &Rule, path: &str, message: String, hint: &str) -> &mut super::Change {
        let change = self.report(rule, path, message);
        change.hint = Some(hint.to_owned());
        change
    }
}

fn names(parts: &[&Part]) -> String {
    let mut names: Vec<String> = parts.iter().map(|part| part.0.clone()).collect();
    names.dedup();
    some_of(&names)
}

/// Tells one such change from another, so that an answer covers only the one that it was given to.
fn spelt(parts: &[&Part]) -> String {
    let whole = parts
        .iter()
        .flat_map(|(name, value)| [name.as_str(), "\0", value.as_str(), "\0"]);
    let digest = SchemaParts::digest(&whole.collect::<String>());
    format!("{} #{}", names(parts), &digest[16..])
}
