//! One field, without what is nested in it.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use contract::diff::diff_schemas;
use contract::types::Physical;
use contract::{
    AllowedValue, Check, Constraints, Contract, DiffOptions, Field, LogicalType, Object, Value,
};

use super::{Context, Kind, follow_name, rules, stored_name, take_settings, take_words};

/// A column that the contract did not have. Its history is no part of it.
pub(in crate::sync) fn fresh(found: &Field) -> Field {
    let mut field = found.clone();
    field.former_names.clear();
    field
}

/// In Protobuf, a number that has another name states a rename.
pub(in crate::sync) fn with_numbered_renames<'a>(
    old: &[Field],
    found: &'a [Field],
) -> Cow<'a, [Field]> {
    let names: HashMap<&str, &str> = (old.iter())
        .filter_map(|own| Some((own.id.as_deref()?, stored_name(own))))
        .collect();
    let mut all = Cow::Borrowed(found);
    for (index, own) in found.iter().enumerate() {
        if let Some(name) = own
            .id
            .as_deref()
            .and_then(|id| names.get(id))
            .filter(|name| **name != own.name)
        {
            all.to_mut()[index].former_names = vec![(*name).to_owned()];
        }
    }
    all
}

/// Where the new name's last holder was renamed from the same name, says so once more than it did.
pub(in crate::sync) fn with_repeats<'a>(
    old: &Field,
    found: &'a Field,
    siblings: &[Field],
) -> Cow<'a, Field> {
    let mut found = Cow::Borrowed(found);
    let count = |own: &Field| {
        own.former_names
            .iter()
            .filter(|name| **name == old.name)
            .count()
    };
    if old.name != found.name
        && let Some(holder) = siblings.iter().find(|own| own.name == found.name)
    {
        let missing = (count(holder) + 1).saturating_sub(count(&found));
        found
            .to_mut()
            .former_names
            .extend(std::iter::repeat_n(old.name.clone(), missing));
    }
    found
}

pub(in crate::sync) fn field(old: &Field, found: &Field, context: Context) -> Field {
    let (mut new, kind) = (old.clone(), context.kind);
    let (was, is) = (stored_name(old), stored_name(found));
    let is_stated = found.former_names.iter().any(|own| own == was);
    let plain = was.trim_matches(['"', '`', '[', ']']).to_lowercase();
    if was != is && (is_stated || plain != is.to_lowercase()) {
        match old.physical_name {
            Some(_) => new.physical_name = Some(is.to_owned()),
            None => {
                follow_name(&mut new.name, &mut new.former_names, is);
                let repeats = found.former_names.iter().filter(|own| *own == was).skip(1);
                new.former_names.extend(repeats.cloned());
            }
        }
    }
    take_type(&mut new, found, kind);
    if context.takes_logic {
        new.replace_transform_logic(found.transform_logic());
    }
    if context.is_view {
        // Only a materialized view has a constraint: a unique index.
        if found.unique || old.has_marked("unique") {
            new.unique = found.unique;
            new.set_marks(&["unique"][..usize::from(found.unique)]);
        }
        return new;
    }
    // A live database and a later baseline do not know of it, so it stays.
    if let Some(migration) = found.replaced_in() {
        new.set_replaced_in(migration);
    }
    new.required = found.required;
    if kind != Kind::Messages {
        new.unique = found.unique
            || (old.unique && found.primary_key && found.primary_key_position.is_none());
    }
    if (kind == Kind::Tables || context.has_key)
        && (old.primary_key != found.primary_key
            || old.primary_key_position.unwrap_or(1) != found.primary_key_position.unwrap_or(1))
    {
        (new.primary_key, new.primary_key_position) =
            (found.primary_key, found.primary_key_position);
    }
    // A key is required whether it says so or not.
    new.required &= old.required || !(old.primary_key && new.primary_key);
    take_limits(&mut new, found, context);
    new.quality = rules::of_field(&new.quality, &found.quality, kind);
    new.relationships = rules::relationships(&old.relationships, &found.relationships, kind);
    match kind {
        Kind::Tables if old.is_invisible() != found.is_invisible() => {
            new.set_invisible(found.is_invisible())
        }
        Kind::Tables => {}
        Kind::Dbt => {
            take_words(
                &mut new.description,
                &mut new.tags,
                (&found.description, &found.tags),
            );
            new.pii = found.pii.clone().or(new.pii);
        }
        Kind::Messages => {
            new.id = found.id.clone().or(new.id);
            take_settings(&mut new.extra, &found.extra);
        }
    }
    new
}

/// `int` and `integer` are one type, and the author's word for it stays.
fn is_same_type(old: &Field, found: &Field) -> bool {
    let alone = |own: &Field| {
        let field = Field {
            name: "field".into(),
            physical_type: own.physical_type.clone(),
            ..Field::default()
        };
        Contract {
            objects: vec![Object {
                fields: vec![field],
                ..Object::default()
            }],
            ..Contract::default()
        }
    };
    // PostgreSQL prints the first as the second. In MySQL, which says `double`, they differ.
    let is_float = |own: &Field| {
        let name = own.physical_type.as_deref().map(str::to_lowercase);
        matches!(name.as_deref(), Some("float" | "double precision"))
    };
    old.physical_type == found.physical_type
        || (is_float(old) && is_float(found))
        || (old.physical_type.is_some()
            && diff_schemas(&alone(old), &alone(found), &DiffOptions::default())
                .changes
                .is_empty())
}

fn take_type(new: &mut Field, found: &Field, kind: Kind) {
    let (was, is) = (new.effective_type(), found.effective_type());
    let is_json =
        |own: &Field| own.physical_type.as_deref().map(Physical::parse) == Some(Physical::Json);
    let was_json = is_json(new);
    let has_other_storage = found.physical_type.is_some() && !is_same_type(new, found);
    // The author may know better what a column such as `jsonb` or `text` holds.
    let is_authors = kind != Kind::Messages
        && found.physical_type.is_some()
        && (!has_other_storage || new.physical_type.is_none());
    let has_other_kind = is.is_some() && was != is && (was.is_none() || !is_authors);
    if has_other_storage || has_other_kind {
        // A message's symbols are a part of its type.
        if kind == Kind::Messages && new.physical_type.is_some() {
            take_allowed_values(new, found.constraints.allowed_values.as_deref());
        }
        new.physical_type.clone_from(&found.physical_type);
        (new.constraints.precision, new.constraints.scale) = (None, None);
    }
    if has_other_kind {
        let is_number = |own| matches!(own, Some(LogicalType::Integer | LogicalType::Number));
        if was.is_some() && !(is_number(was) && is_number(is)) {
            new.constraints = Constraints::default();
            new.quality.retain(|rule| rule.allowed_values().is_none());
        }
        new.logical_type = is;
        (new.items, new.keys) = (found.items.clone(), found.keys.clone());
    }
    // An author who took the mark away promises an object, and `json` to `jsonb` leaves that so.
    if kind != Kind::Messages && was_json != is_json(new) && (has_other_kind || !is_authors) {
        new.mark_any_json();
    }
}

fn take_limits(new: &mut Field, found: &Field, context: Context) {
    let (old, stated, kind) = (new.clone(), &found.constraints, context.kind);
    // Of the limits, dbt has only a range and a list.
    let is_sourced = |name: &str| {
        old.has_marked(name)
            || (context.states_limits
                && (kind != Kind::Dbt || matches!(name, "enum" | "minimum" | "maximum")))
    };
    let mut marks = Vec::new();
    // A limit that no constraint gave is the author's, who may promise more than the database does.
    macro_rules! take {
        ($($key:ident $name:literal),*) => {$(
            let own = &mut new.constraints.$key;
            let is_authors = kind == Kind::Tables && !old.has_marked($name) && own.is_some() && *own != stated.$key;
            if !is_authors && (stated.$key.is_some() || is_sourced($name)) {
                own.clone_from(&stated.$key);
                marks.extend(own.is_some().then_some($name));
            }
        )*};
    }
    if stated.allowed_values.is_some() || is_sourced("enum") {
        take_allowed_values(new, stated.allowed_values.as_deref());
        marks.extend(stated.allowed_values.is_some().then_some("enum"));
    }
    take!(minimum "minimum", maximum "maximum", min_length "minLength", max_length "maxLength", pattern "pattern");
    if kind == Kind::Tables {
        new.set_marks(&marks);
    }
    let own = &mut new.constraints;
    own.precision = stated.precision.or(own.precision);
    own.scale = stated.scale.or(own.scale);
    own.dimensions = stated.dimensions.or(own.dimensions);
    if kind == Kind::Messages {
        if context.states_limits {
            (own.format, own.multiple_of, own.min_items, own.max_items) = (None, None, None, None);
            own.unique_items = stated.unique_items;
        }
        own.format = stated.format.clone().or(own.format.take());
        own.multiple_of = stated.multiple_of.clone().or(own.multiple_of.take());
        (own.min_items, own.max_items) = (
            stated.min_items.or(own.min_items),
            stated.max_items.or(own.max_items),
        );
    }
}

/// The values that stay keep their order and their descriptions.
fn take_allowed_values(new: &mut Field, stated: Option<&[AllowedValue]>) {
    let words = |all: &[AllowedValue]| {
        HashSet::<String>::from_iter(all.iter().map(|own| own.value.to_string()))
    };
    let (stated, mut all) = (
        stated.unwrap_or_default(),
        new.constraints.allowed_values.take().unwrap_or_default(),
    );
    let (wanted, known) = (words(stated), words(&all));
    all.retain(|own| wanted.contains(&own.value.to_string()));
    let added = stated
        .iter()
        .filter(|own| !known.contains(&own.value.to_string()));
    all.extend(added.map(|own| AllowedValue {
        value: own.value.clone(),
        ..AllowedValue::default()
    }));
    // A rule with a name or a description holds the list a second time.
    if let Some(at) = new
        .quality
        .iter()
        .position(|rule| rule.allowed_values().is_some())
    {
        if all.is_empty() {
            new.quality.remove(at);
        } else if let Check::Metric { arguments, .. } = &mut new.quality[at].check {
            arguments[0].1 = Value::List(all.iter().map(|own| own.value.clone()).collect());
        }
    }
    new.constraints.allowed_values = (!all.is_empty()).then_some(all);
}
