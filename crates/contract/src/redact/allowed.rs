//! A suspected value that a stored rule or view still holds was allowed. So it is no credential,
//! and counts like any other part of that SQL.

use std::collections::{HashMap, HashSet};

use super::comparing::{blanked_in, fills_in};
use super::inline::{self, Setting, Verdict};
use super::{Secret, in_order, replace};
use crate::{Check, Contract, Field, QualityRule, Value};

type Logic<'a> = Vec<(&'a str, Setting)>;

/// Both contracts with a checksum for each allowed value, or `None` if they have no such value.
pub(crate) fn with_checksums(old: &Contract, new: &Contract) -> Option<[Contract; 2]> {
    let (before, after) = (logic(old), logic(new));
    let mut edits: HashMap<&str, String> = (before.iter().chain(&after))
        .filter_map(|(text, setting)| Some((*text, marked(text, *setting)?)))
        .collect();
    if edits.is_empty() {
        return None;
    }
    let mut new = new.clone();
    edit(&mut new, &edits);

    // To show a value that was hidden changes nothing that a reader knew.
    let allowed = after.iter().filter(|(text, _)| edits.contains_key(text));
    let shown: HashMap<_, _> = allowed
        .map(|(text, setting)| (blanked_in(text, *setting), *text))
        .collect();
    let staying: HashSet<&str> = after.iter().map(|(text, _)| *text).collect();
    for (was, setting) in before.iter().filter(|(was, _)| !staying.contains(was)) {
        if let Some(is) = shown.get(&blanked_in(was, *setting))
            && fills_in(was, is, *setting)
        {
            edits.insert(was, edits[is].clone());
        }
    }
    let mut old = old.clone();
    edit(&mut old, &edits);
    Some([old, new])
}

fn marked(text: &str, setting: Setting) -> Option<String> {
    let found = inline::credentials(text, setting).into_iter();
    let allowed = found.filter(|(_, verdict)| *verdict == Verdict::Credential);
    let allowed = allowed.map(|(range, _)| Secret::found(text, (range, Verdict::Guess)));
    let allowed = in_order(allowed.collect());
    (!allowed.is_empty()).then(|| replace(text, &allowed))
}

fn logic(contract: &Contract) -> Logic<'_> {
    let mut found = Logic::new();
    for object in &contract.objects {
        found.extend(object.view_rows().map(|sql| (sql, Setting::Text)));
        let mut rules = Vec::from_iter(&object.quality);
        let mut fields = Vec::from_iter(&object.fields);
        while let Some(field) = fields.pop() {
            found.extend(field.transform_logic().map(|sql| (sql, Setting::Rule)));
            rules.extend(&field.quality);
            let elements = [field.items.as_deref(), field.keys.as_deref()];
            fields.extend(field.fields.iter().chain(elements.into_iter().flatten()));
        }
        let mut values = Vec::new();
        for rule in rules {
            let words = rule.description.as_deref();
            found.extend(words.map(|words| (words, Setting::RuleInWords)));
            match &rule.check {
                Check::Sql { query } => found.push((query, Setting::Rule)),
                Check::Custom { implementation, .. } => values.push(implementation),
                Check::Text | Check::Metric { .. } => {}
            }
        }
        while let Some(value) = values.pop() {
            match value {
                Value::Text(text) => found.push((text, Setting::Rule)),
                Value::List(items) => values.extend(items),
                Value::Map(entries) => values.extend(entries.iter().map(|(_, own)| own)),
                _ => {}
            }
        }
    }
    found
}

fn edit(contract: &mut Contract, edits: &HashMap<&str, String>) {
    let in_text = |text: &mut String| {
        if let Some(edited) = edits.get(text.as_str()) {
            text.clone_from(edited);
        }
    };
    let in_values = |mut values: Vec<&mut Value>| {
        while let Some(value) = values.pop() {
            match value {
                Value::Text(text) => in_text(text),
                Value::List(items) => values.extend(items),
                Value::Map(entries) => values.extend(entries.iter_mut().map(|(_, own)| own)),
                _ => {}
            }
        }
    };
    let in_rule = |rule: &mut QualityRule| {
        rule.description.iter_mut().for_each(in_text);
        match &mut rule.check {
            Check::Sql { query } => in_text(query),
            Check::Custom { implementation, .. } => in_values(vec![implementation]),
            Check::Text | Check::Metric { .. } => {}
        }
    };
    let mut in_field = |field: &mut Field| {
        field.quality.iter_mut().for_each(in_rule);
        in_values(field.extra.keys.iter_mut().map(|(_, own)| own).collect());
    };
    for object in &mut contract.objects {
        let keys = object.extra.keys.iter_mut().map(|(_, own)| own);
        in_values(keys.chain(&mut object.extra.custom_properties).collect());
        object.quality.iter_mut().for_each(in_rule);
        for field in &mut object.fields {
            field.visit_mut(&mut in_field);
        }
    }
}
