//! Promises that a database's constraint gave, against what the database enforces now.

use std::collections::{HashMap, HashSet};

use super::indexes::{MAX_SHOWN_SQL, constraint, indexed_field};
use super::rules::*;
use super::{Change, Differ, canonical};
use crate::sql::conditions::{Kept, implied_keys};
use crate::sql::rules::{enforcement_of, is_in_sql};
use crate::words::{contrast, excerpt};
use crate::{Bound, Contract, Field, Metric, Object, QualityRule, Relationship, Value};

/// An object of the contract, and its table.
struct Pair<'a> {
    old: &'a Object,
    new: &'a Object,
    /// By a field's name in the contract or in storage, as it is and in lower case, its column.
    columns: HashMap<String, &'a Field>,
}

impl Pair<'_> {
    /// Two names may differ only in letter case.
    fn column(&self, name: &str) -> Option<&Field> {
        let exact = self.columns.get(name);
        (exact.or_else(|| self.columns.get(&name.to_lowercase()))).copied()
    }

    /// What the table calls a field, in lower case. One that is gone keeps its name.
    fn column_name(&self, name: &str) -> String {
        let name = name.to_lowercase();
        self.columns
            .get(&name)
            .map_or(name, |column| column.name.to_lowercase())
    }
}

/// A foreign key, with each field that it starts from.
type Link<'a> = (Vec<&'a str>, &'a Relationship);

impl Differ {
    pub(super) fn enforced(&mut self, promised: &Contract, tables: &Contract) {
        let mut found = self.lost(promised, tables);
        let told: HashSet<_> = (self.changes.iter())
            .map(|change| (&change.rule, &change.path, change.subject.as_ref()))
            .collect();
        found.retain(|change| {
            !told.contains(&(&change.rule, &change.path, change.subject.as_ref()))
                && !told.contains(&(&TYPE_CHANGED.id, &change.path, None))
        });
        self.changes.extend(found);
    }

    /// A promise that stays and loses its mark would let its constraint go unnoticed in a second step.
    pub(super) fn lost_marks(&mut self, old: &Contract, new: &Contract) {
        if !old.has_marks() || old.objects == new.objects {
            return;
        }
        let key = |change: &Change| {
            (
                change.rule.clone(),
                change.path.clone(),
                change.subject.clone(),
            )
        };
        let gone: HashSet<_> = self.lost(old, new).iter().map(key).collect();
        for change in self.lost(old, &new.marked_promises()) {
            if !gone.contains(&key(&change)) {
                let what = change.subject.unwrap_or_default();
                let message = format!(
                    "A promise of `{}` is no longer marked `fromConstraint`, so the database may drop it: {}",
                    change.path,
                    excerpt(&what, 120)
                );
                let told = self.report(&QUALITY_RULE_LOOSENED, &change.path, message);
                told.hint = Some("Keep the mark for as long as the constraint stays.".into());
                told.about(&format!("mark of {what}"));
            }
        }
    }

    /// The marked promises that `tables` does not make.
    fn lost(&mut self, promised: &Contract, tables: &Contract) -> Vec<Change> {
        let tables: HashMap<&str, &Object> = (tables.objects.iter())
            .map(|table| (table.name.as_str(), table))
            .collect();
        let pairs: HashMap<&str, Pair> = (promised.objects.iter())
            .filter(|old| !self.is_removed(&old.name))
            .filter_map(|old| {
                let new = tables.get(&*self.translate(&old.name))?;
                Some((old.name.as_str(), self.pair(old, new)))
            })
            .collect();
        let known = std::mem::take(&mut self.changes);
        for pair in promised
            .objects
            .iter()
            .filter_map(|old| pairs.get(&*old.name))
        {
            // The only constraints of a view are the unique indexes of a materialized one.
            let in_view = pair.new.is_view();
            if in_view && !pair.old.is_view() {
                continue;
            }
            let implied: HashSet<Vec<String>> = implied_keys(pair.new).into_iter().collect();
            let is_unique = |column: &Field| {
                column.unique || implied.contains(std::slice::from_ref(&column.name))
            };
            for field in &pair.old.fields {
                let Some(column) = pair.column(&field.name) else {
                    continue;
                };
                let path = format!("{}.{}", pair.old.name, field.name);
                if !in_view {
                    self.limits(field, column, &path);
                } else if field.unique && field.has_marked("unique") && !is_unique(column) {
                    self.uniqueness(false, &path, "values");
                }
            }
            self.table_rules(pair);
            if !in_view {
                self.foreign_keys(pair, &pairs);
            }
        }
        std::mem::replace(&mut self.changes, known)
    }

    fn pair<'a>(&self, old: &'a Object, new: &'a Object) -> Pair<'a> {
        let by_path: HashMap<String, &Field> = (new.fields.iter())
            .map(|column| (format!("{}.{}", new.name, column.name), column))
            .collect();
        let mut columns = HashMap::new();
        for field in &old.fields {
            let path = format!("{}.{}", old.name, field.name);
            if let Some(column) = by_path
                .get(&self.translate(&path))
                .filter(|_| !self.is_removed(&path))
            {
                for name in field.physical_name.iter().chain([&field.name]) {
                    columns.entry(name.to_lowercase()).or_insert(*column);
                    columns.insert(name.clone(), *column);
                }
            }
        }
        Pair { old, new, columns }
    }

    /// A limit that both sides state is compared with the other values.
    fn limits(&mut self, old: &Field, new: &Field, path: &str) {
        let [before, after] = [old, new].map(stated_limits);
        for ((name, what, before), (.., after)) in before.into_iter().zip(after) {
            let Some(before) = before.filter(|_| old.has_marked(name)) else {
                continue;
            };
            let lengths = (old.constraints.max_length, new.constraints.max_length);
            let rule = match (name, &after) {
                ("enum", None) => &ALLOWED_VALUES_DROPPED,
                (_, None) => &BOUND_LOOSENED,
                ("maxLength", _) if lengths.0 < lengths.1 => &SIZE_CHANGED,
                _ => continue,
            };
            self.transition(rule, path, what, Some(&before), after.as_deref())
                .about(what);
        }
        let stated: Vec<&str> = patterns(new).map(|(pattern, _)| pattern).collect();
        let mut promised = patterns(old).filter(|(_, is_marked)| *is_marked);
        if let Some((lost, _)) = promised.find(|(pattern, _)| !stated.contains(pattern)) {
            self.transition(
                &PATTERN_CHANGED,
                path,
                "pattern",
                Some(lost),
                stated.first().copied(),
            )
            .about("pattern");
        }
        if let (Some(old), Some(new)) = (&old.items, &new.items) {
            self.limits(old, new, &format!("{path}[]"));
        }
    }

    /// Composite keys, and the checks that are no limit of one field.
    fn table_rules(&mut self, pair: &Pair) {
        let Pair { old, new, .. } = pair;
        let names = |is_in: fn(&Field) -> bool| {
            let fields = new.fields.iter().filter(move |field| is_in(field));
            fields.map(|field| field.name.to_lowercase())
        };
        let mut keys: Vec<Vec<String>> = new.quality.iter().filter_map(unique_fields).collect();
        keys.extend(names(|field| field.unique).map(|name| vec![name]));
        keys.push(names(|field| field.primary_key).collect());
        let lowered = |key: Vec<String>| Vec::from_iter(key.iter().map(|name| name.to_lowercase()));
        keys.extend(implied_keys(new).into_iter().map(lowered));
        keys.retain(|key| !key.is_empty());
        let mut checked = None;
        for rule in old.quality.iter().filter(|rule| rule.extra.is_marked()) {
            let holds = if let Some(fields) = unique_fields(rule) {
                let columns: Vec<_> = fields.iter().map(|name| pair.column_name(name)).collect();
                keys.iter()
                    .any(|key| key.iter().all(|name| columns.contains(name)))
            } else if is_in_sql(rule) && (!new.is_view() || enforcement_of(rule).is_some()) {
                let column = |name: &str| Some(pair.column(name)?.name.clone());
                let kept = checked.get_or_insert_with(|| Kept::of(new));
                kept.keepers(rule, &column).is_some()
            } else {
                true
            };
            if !holds {
                let message = match enforcement_of(rule) {
                    Some(_) => lost_constraint(rule, pair),
                    None => format!(
                        "No constraint of `{}` keeps the rule “{}” any more",
                        old.name,
                        excerpt(&rule.describe(), MAX_SHOWN_SQL)
                    ),
                };
                let path = match indexed_field(rule, old) {
                    Some(field) => format!("{}.{field}", old.name),
                    None => old.name.clone(),
                };
                self.report(&QUALITY_RULE_REMOVED, &path, message)
                    .about(&rule.describe());
            }
        }
    }

    fn foreign_keys(&mut self, pair: &Pair, pairs: &HashMap<&str, Pair>) {
        let present = links(pair.new);
        for (from, key) in links(pair.old) {
            let is_there = |name: &&str| pair.columns.contains_key(&name.to_lowercase());
            if !key.extra.is_marked() || !from.iter().any(is_there) {
                continue;
            }
            let target = key.to.first().map_or("", |to| split(to).0);
            // Where the target is in the same contract, it is followed through renames.
            let theirs = pairs.get(target);
            let column =
                |name: &str| theirs.map_or(name.to_lowercase(), |pair| pair.column_name(name));
            let wanted: HashSet<_> = (from.iter().zip(&key.to))
                .map(|(from, to)| (pair.column_name(from), column(split(to).1)))
                .collect();
            let mut names = vec![key.target_table().unwrap_or(target)];
            names.extend(
                theirs
                    .map(|pair| stored_name(pair.new))
                    .filter(|_| key.target_table().is_none()),
            );
            let is_it = |(from, other): &Link| {
                let object = other.to.first().map_or("", |to| split(to).0);
                let table = other.target_table().unwrap_or(object);
                let columns = from.iter().zip(&other.to);
                let columns =
                    columns.map(|(from, to)| (from.to_lowercase(), split(to).1.to_lowercase()));
                (names.iter().any(|name| name.eq_ignore_ascii_case(table))
                    || theirs.is_some_and(|pair| {
                        pair.new.name == object
                            && (pair.old.name != object || key.target_table().is_none())
                    }))
                    && columns.collect::<HashSet<_>>() == wanted
            };
            if present.iter().any(is_it) {
                continue;
            }
            for (from, to) in from.iter().zip(&key.to).filter(|(from, _)| is_there(from)) {
                let from = format!("{}.{from}", pair.old.name);
                let message = format!("`{from}` no longer refers to `{to}`");
                self.report(&RELATIONSHIP_REMOVED, &from, message).about(to);
            }
        }
    }
}

/// Shows the table's constraint that starts most like the lost one, if any is on the same elements.
fn lost_constraint(rule: &QualityRule, Pair { old, new, .. }: &Pair) -> String {
    const MAX_CANDIDATES: usize = 50;
    let lost = constraint(rule);
    let elements = lost.split(" WHERE ").next().unwrap_or_default();
    let shared = |sql: &String| {
        sql.bytes()
            .zip(lost.bytes())
            .take_while(|(a, b)| a == b)
            .count()
    };
    let others = new.quality.iter().take(MAX_CANDIDATES).map(constraint);
    let nearest = others
        .filter(|sql| sql.starts_with(elements))
        .max_by_key(shared);
    let [lost, shown] = contrast([&lost, nearest.as_deref().unwrap_or("")], MAX_SHOWN_SQL);
    let instead = nearest.map_or(String::new(), |_| format!(". It has `{shown}`"));
    format!(
        "No constraint of `{}` is known to forbid all that `{lost}` did{instead}",
        old.name
    )
}

/// Each limit's name in the mark, its name in a message, and its value.
fn stated_limits(field: &Field) -> [(&'static str, &'static str, Option<String>); 5] {
    let limits = &field.constraints;
    let bound = |bound: &Option<Bound>| {
        let Bound { value, exclusive } = bound.as_ref()?;
        Some(canonical::bound(value) + if *exclusive { " (exclusive)" } else { "" })
    };
    let count = |count: Option<u64>| {
        count
            .filter(|count| *count > 0)
            .map(|count| count.to_string())
    };
    let listed = limits
        .allowed_values
        .as_ref()
        .map(|all| canonical::set(all.iter().map(|one| one.value.to_string())).join(", "));
    [
        ("enum", "list of allowed values", listed),
        ("minimum", "minimum", bound(&limits.minimum)),
        ("maximum", "maximum", bound(&limits.maximum)),
        ("minLength", "minimum length", count(limits.min_length)),
        ("maxLength", "maximum length", count(limits.max_length)),
    ]
}

/// Each with whether a constraint gave it.
fn patterns(field: &Field) -> impl Iterator<Item = (&str, bool)> {
    let of_rules = field
        .quality
        .iter()
        .filter_map(|rule| match rule.forbids()? {
            (Metric::InvalidValues, [(key, Value::Text(pattern))]) if key == "pattern" => {
                Some((pattern.as_str(), rule.extra.is_marked()))
            }
            _ => None,
        });
    let own = field.constraints.pattern.as_deref();
    own.map(|pattern| (pattern, field.has_marked("pattern")))
        .into_iter()
        .chain(of_rules)
}

/// In lower case, the fields of a rule that they are unique together.
fn unique_fields(rule: &QualityRule) -> Option<Vec<String>> {
    match rule.forbids()? {
        (Metric::DuplicateValues, [(_, Value::List(names))]) => Some(
            names
                .iter()
                .map(|name| name.to_string().to_lowercase())
                .collect(),
        ),
        _ => None,
    }
}

fn links(object: &Object) -> Vec<Link<'_>> {
    let of_fields = object.fields.iter().flat_map(|field| {
        let keys = field.relationships.iter();
        keys.map(|key| (vec![field.name.as_str()], key))
    });
    let composite = object.relationships.iter();
    let composite = composite.map(|key| (key.from.iter().map(|from| split(from).1).collect(), key));
    of_fields.chain(composite).collect()
}

/// The object and the field.
fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('.').unwrap_or(("", path))
}

fn stored_name(object: &Object) -> &str {
    split(object.physical_name.as_deref().unwrap_or(&object.name)).1
}
