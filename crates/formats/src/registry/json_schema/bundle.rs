//! Joins a schema and its references into one value, in which every `$ref` is a JSON pointer.

use std::collections::{HashMap, HashSet};

use contract::problem::failure;
use contract::words::excerpt;
use contract::{Problem, problem_id};

use super::syntax::{Place, check, subschemas};
use crate::import::json::Json;
use crate::import::resolved::percent_decoded;
use crate::registry::json_text::{self, below, placed_at};
use crate::registry::{Referenced, in_reference, missing_reference};

/// The key of the root that holds the references.
const BUNDLED: &str = "$bundled";
/// Marks a `$ref` of draft 7 or older, beside which other keywords mean nothing.
pub(super) const ALONE: &str = "$alone";
/// Every place repeats the keys above it, so long ones would multiply.
const MAX_POINTER_BYTES: usize = 64 << 20;

pub(super) fn bundle(
    mut root: Json,
    text: &str,
    references: &[Referenced],
) -> Result<Json, Problem> {
    let mut others = Vec::new();
    for Referenced { name, text } in references {
        let (json, _) = json_text::read(text).map_err(|problem| in_reference(name, problem))?;
        others.push(json);
    }
    if let Some(entries) = root.as_object_mut().filter(|_| !others.is_empty()) {
        entries.insert(BUNDLED.into(), others.into());
    }
    let links = Links::of(&root, references).map_err(|(problem, pointer)| {
        let inner = pointer
            .strip_prefix(&format!("/{BUNDLED}/"))
            .and_then(|rest| {
                let (index, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
                Some((references.get(index.parse::<usize>().ok()?)?, rest))
            });
        match inner {
            Some((other, rest)) => in_reference(&other.name, placed_at(problem, &other.text, rest)),
            None => placed_at(problem, text, &pointer),
        }
    })?;
    for (holder, target, is_alone) in links {
        if let Some(holder) = root.pointer_mut(&holder) {
            holder["$ref"] = format!("#{}", target.replace('%', "%25")).into();
            holder[ALONE] = is_alone.into();
        }
    }
    Ok(root)
}

/// A problem, and the pointer to its place.
type Fault = (Problem, String);

/// What a schema inherits from those around it.
#[derive(Clone)]
struct Scope {
    base: String,
    is_old_draft: bool,
}

#[derive(Default)]
struct Links<'a> {
    /// Pointers by `$id`, by the name of a reference, and by either with an anchor.
    named: HashMap<String, String>,
    visited: HashSet<String>,
    /// The holder of each `$ref`, and its text.
    unresolved: Vec<(String, &'a str, Scope)>,
    /// From a schema to those that apply to the same value.
    in_place: HashMap<String, Vec<String>>,
    bytes: usize,
}

impl<'a> Links<'a> {
    /// The holder and the target of every `$ref`, and whether it stands alone.
    fn of(root: &'a Json, references: &[Referenced]) -> Result<Vec<(String, String, bool)>, Fault> {
        let mut links = Self::default();
        let names = references.iter().enumerate();
        let others =
            names.map(|(index, other)| (format!("/{BUNDLED}/{index}"), other.name.as_str()));
        for (pointer, name) in [(String::new(), "")].into_iter().chain(others) {
            let base = joined("", name.trim_end_matches('#'));
            links.named.entry(base.clone()).or_insert(pointer.clone());
            let is_old_draft = true;
            if let Some(document) = root.pointer(&pointer) {
                links.walk(document, pointer, Scope { base, is_old_draft })?;
            }
        }
        let mut resolved = Vec::new();
        while let Some((holder, reference, scope)) = links.unresolved.pop() {
            let found = links.resolve(root, reference, &scope);
            let (target, schema, base) =
                found.map_err(|problem| (problem, below(&holder, "$ref")))?;
            links.walk(schema, target.clone(), Scope { base, ..scope })?;
            links
                .in_place
                .entry(holder.clone())
                .or_default()
                .push(target.clone());
            resolved.push((holder, target, scope.is_old_draft));
        }
        links.refuse_circles(resolved.iter().map(|(holder, ..)| holder))?;
        Ok(resolved)
    }

    fn walk(&mut self, schema: &'a Json, pointer: String, scope: Scope) -> Result<(), Fault> {
        let mut waiting = vec![(schema, pointer, scope)];
        while let Some((schema, pointer, mut scope)) = waiting.pop() {
            if !self.visited.insert(pointer.clone()) {
                continue;
            }
            check(schema).map_err(|(problem, key)| (problem, below(&pointer, key)))?;
            if let Some(draft) = schema["$schema"].as_str() {
                scope.is_old_draft = !draft.contains("/draft/20");
            }
            if let Some(id) = schema["$id"].as_str().or(schema["id"].as_str()) {
                let id = joined(&scope.base, id.trim_end_matches('#'));
                scope.base = id.split('#').next().unwrap_or("").into();
                self.named.entry(id).or_insert(pointer.clone());
            }
            for anchor in ["$anchor", "$dynamicAnchor"]
                .iter()
                .filter_map(|key| schema[key].as_str())
            {
                let name = format!("{}#{anchor}", scope.base);
                self.named.entry(name).or_insert(pointer.clone());
            }
            if let Some(reference) = schema["$ref"].as_str() {
                self.unresolved
                    .push((pointer.clone(), reference, scope.clone()));
            }
            for (steps, inner, place) in subschemas(schema) {
                let inner_pointer = format!("{pointer}{steps}");
                self.bytes += inner_pointer.len() + scope.base.len();
                if self.bytes > MAX_POINTER_BYTES {
                    let message =
                        "the schema is too large: its nested names are too many and too long";
                    return Err((failure(problem_id::TOO_LARGE, message), pointer));
                }
                if place == Place::SameValue {
                    self.in_place
                        .entry(pointer.clone())
                        .or_default()
                        .push(inner_pointer.clone());
                }
                waiting.push((inner, inner_pointer, scope.clone()));
            }
        }
        Ok(())
    }

    /// The target's pointer, the target, and the base of its document.
    fn resolve(
        &self,
        root: &'a Json,
        reference: &str,
        scope: &Scope,
    ) -> Result<(String, &'a Json, String), Problem> {
        let (file, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let shown = excerpt(reference, 200);
        // Clients name a reference by the text of the `$ref`, whatever the base is.
        let candidates = [joined(&scope.base, file), joined("", file)];
        let Some((base, document)) = candidates
            .iter()
            .find_map(|uri| self.named.get_key_value(uri))
        else {
            let message = format!("the `$ref` to `{shown}` is not among the references");
            return Err(missing_reference(message, &excerpt(file, 200)));
        };
        let fragment = percent_decoded(fragment);
        let pointer = if fragment.is_empty() || fragment.starts_with('/') {
            Some(format!("{document}{fragment}"))
        } else {
            let own = root
                .pointer(document)
                .and_then(|schema| schema["$id"].as_str());
            let bases = [
                base.clone(),
                joined(base, own.unwrap_or("").trim_end_matches('#')),
            ];
            bases
                .iter()
                .find_map(|base| self.named.get(&format!("{base}#{fragment}")).cloned())
        };
        pointer
            .and_then(|pointer| Some((pointer.clone(), root.pointer(&pointer)?, base.clone())))
            .ok_or_else(|| {
                failure(
                    "invalid-json-schema",
                    format!("the `$ref` to `{shown}` leads nowhere"),
                )
            })
    }

    /// A schema may contain itself in a property or an item, but may not be itself.
    fn refuse_circles<'p>(
        &'p self,
        holders: impl Iterator<Item = &'p String>,
    ) -> Result<(), Fault> {
        let mut is_finished: HashMap<&String, bool> = HashMap::new();
        let mut waiting: Vec<_> = holders.map(|holder| (holder, false)).collect();
        while let Some((pointer, is_leaving)) = waiting.pop() {
            match is_finished.get(pointer) {
                Some(false) if !is_leaving => {
                    let message = "this schema refers to itself in a circle, with no property or item between";
                    return Err((failure("circular-reference", message), pointer.clone()));
                }
                Some(_) => drop(is_finished.insert(pointer, true)),
                None => {
                    is_finished.insert(pointer, false);
                    waiting.push((pointer, true));
                    let next = self.in_place.get(pointer).into_iter().flatten();
                    waiting.extend(next.map(|inner| (inner, false)));
                }
            }
        }
        Ok(())
    }
}

/// A URI reference, resolved against a base that may itself be relative.
pub(in crate::registry) fn joined(base: &str, reference: &str) -> String {
    if reference.is_empty() || reference.starts_with('#') {
        return format!("{base}{reference}");
    }
    if reference
        .split('/')
        .next()
        .is_some_and(|first| first.contains(':'))
    {
        return reference.into();
    }
    let host_end = base.find("://").map_or(0, |at| {
        base[at + 3..]
            .find('/')
            .map_or(base.len(), |length| at + 3 + length)
    });
    let (host, path) = base.split_at(host_end);
    let mut steps: Vec<&str> = path.split('/').collect();
    steps.pop();
    if reference.starts_with('/') {
        steps.clear();
    } else if steps.is_empty() && !host.is_empty() {
        steps.push("");
    }
    for step in reference.split('/') {
        match step {
            "." => {}
            ".." if steps.last().is_some_and(|last| !["", ".."].contains(last)) => {
                steps.pop();
            }
            _ => steps.push(step),
        }
    }
    format!("{host}{}", steps.join("/"))
}
