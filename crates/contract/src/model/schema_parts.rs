//! What a message's schema says of a field or an object, and a contract has no words for.

use std::collections::{BTreeSet, HashMap};

use super::{Extra, Field, Object};

/// A part that goes or changes may break a reader, since nothing shows that it does not.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SchemaParts {
    /// Each is a name for people, and a value or its digest. Both are stored, so keep their spelling.
    pub all: BTreeSet<(String, String)>,
    /// Of a record or message that is an object of the contract without the document naming it.
    pub stands_alone: bool,
    /// Set where the schema was not at hand, so that `all` says nothing.
    pub are_unknown: bool,
    /// Set where they were stored before those with [`SchemaParts::REMARK`] were kept.
    pub lack_remarks: bool,
}

impl SchemaParts {
    /// The start of the name of an enum value's number.
    pub const NUMBER: &str = "the number of ";
    /// The start of the name of a registry's rule that can change or refuse what a reader gets.
    pub const RULE: &str = "the rule ";
    /// The value of a part that was not looked into. The digest of the whole schema takes its place.
    pub const UNREAD: &str = "?";
    /// The start of the value of a part that is about no one field's values, so a change is only risky.
    pub const REMARK: &str = "remark #";

    /// The name of the part that holds the name of a record, message, enum or fixed.
    pub const TYPE_NAME: &str = "the name of its type";

    /// After an import: what has no parts is known to have none, and what was not looked into
    /// gets the digest of the `whole` schema.
    pub fn complete<'a>(
        objects: impl IntoIterator<Item = &'a mut Object>,
        whole: impl Fn() -> String,
    ) {
        let mut digest = None;
        let mut complete = |extra: &mut Extra| {
            let all = &mut extra.parts_mut().all;
            let unread: Vec<_> = all.extract_if(.., |part| part.1 == Self::UNREAD).collect();
            for (name, _) in unread {
                let digest = digest.get_or_insert_with(|| Self::digest(&whole()));
                all.insert((name, digest.clone()));
            }
        };
        for object in objects {
            complete(&mut object.extra);
            for field in &mut object.fields {
                field.visit_mut(&mut |field| complete(&mut field.extra));
            }
        }
    }

    /// FNV-1a. It also keeps values, which may be examples of data, out of notices.
    pub fn digest(text: &str) -> String {
        let start = 0x6c62_272e_07bb_0142_62b8_2175_6295_c58d_u128;
        let step = |hash: u128, byte| (hash ^ u128::from(byte)).wrapping_mul((1 << 88) + 0x13b);
        format!("{:032x}", text.bytes().fold(start, step))
    }
}

impl Extra {
    pub fn parts_mut(&mut self) -> &mut SchemaParts {
        self.schema_parts.get_or_insert_default()
    }

    pub fn add_part(&mut self, name: impl Into<String>, value: impl Into<String>) {
        const MAX_NAME_LENGTH: usize = 300;
        let (mut name, mut value) = (name.into(), value.into());
        if name.len() > MAX_NAME_LENGTH {
            let digest = SchemaParts::digest(&name);
            name.truncate(name.floor_char_boundary(MAX_NAME_LENGTH));
            name = format!("{name}… #{digest}");
        }
        if value.len() > MAX_NAME_LENGTH {
            value = SchemaParts::digest(&value);
        }
        self.parts_mut().all.insert((name, value));
    }

    pub fn add_remark(&mut self, name: impl Into<String>, value: &str) {
        self.add_part(
            name,
            SchemaParts::REMARK.to_owned() + &SchemaParts::digest(value),
        );
    }

    /// For children that were not written out.
    pub fn add_unread_part(&mut self) {
        self.add_part("what is nested too deep to be listed", SchemaParts::UNREAD);
    }

    /// Keeps all that `field` and its children promise, for a field that the contract does not list.
    pub fn add_field_as_parts(&mut self, field: &Field, name: &str) {
        self.add_promises(field, name, &Field::default());
        for child in &field.fields {
            self.add_field_as_parts(child, &format!("{name}.{}", child.name));
        }
        for (step, element) in [("[]", &field.items), (".keys", &field.keys)] {
            if let Some(element) = element {
                self.add_field_as_parts(element, &format!("{name}{step}"));
            }
        }
    }

    /// A limit that `listed` has too is judged there, where a tighter one is known to be safe.
    fn add_promises(&mut self, field: &Field, name: &str, listed: &Field) {
        let kind = field.logical_type.map_or("", |kind| kind.as_str());
        let [physical, id] =
            [&field.physical_type, &field.id].map(|one| one.as_deref().unwrap_or(""));
        self.add_part(format!("`{name}`"), format!("{kind} {physical} {id}"));
        if field.required {
            self.add_part(format!("`required` in `{name}`"), "");
        }
        for ((keyword, own), (_, theirs)) in limits(field).into_iter().zip(limits(listed)) {
            if let Some(own) = own.filter(|own| Some(own) != theirs.as_ref()) {
                self.add_part(format!("`{keyword}` in `{name}`"), own);
            }
        }
        if let Some(values) = &field.constraints.allowed_values {
            let part = format!("the values of `{name}`");
            for allowed in values {
                self.add_part(&part, SchemaParts::digest(&allowed.value.to_string()));
            }
        }
        for (part, value) in field.extra.schema_parts.iter().flat_map(|own| &own.all) {
            self.add_part(format!("in `{name}`, {part}"), value);
        }
    }
}

fn limits(field: &Field) -> [(&'static str, Option<String>); 10] {
    let limits = &field.constraints;
    let bound = |bound: &Option<super::Bound>| {
        let bound = bound.as_ref()?;
        Some(format!("{} {}", bound.value, bound.exclusive))
    };
    let count = |count: Option<u64>| count.map(|count| count.to_string());
    [
        ("minimum", bound(&limits.minimum)),
        ("maximum", bound(&limits.maximum)),
        ("multipleOf", limits.multiple_of.clone()),
        ("minLength", count(limits.min_length)),
        ("maxLength", count(limits.max_length)),
        ("minItems", count(limits.min_items)),
        ("maxItems", count(limits.max_items)),
        ("uniqueItems", limits.unique_items.then(String::new)),
        ("pattern", limits.pattern.clone()),
        ("format", limits.format.clone()),
    ]
}

impl Field {
    /// Keeps what each named alternative promises, each promise at the field that it was merged into.
    pub fn add_alternatives_as_parts(&mut self, alternatives: &[(String, &Field)]) {
        let mut extra = std::mem::take(&mut self.extra);
        let mut children: HashMap<&str, Vec<(String, &Field)>> = HashMap::new();
        let mut items = Vec::new();
        for (name, alternative) in alternatives {
            extra.add_promises(alternative, name, self);
            for child in &alternative.fields {
                let named = (format!("{name}.{}", child.name), child);
                children.entry(&child.name).or_default().push(named);
            }
            items.extend(
                alternative
                    .items
                    .as_deref()
                    .map(|own| (format!("{name}[]"), own)),
            );
        }
        for merged in &mut self.fields {
            if let Some(own) = children.remove(&*merged.name) {
                merged.add_alternatives_as_parts(&own);
            }
        }
        if let Some(merged) = &mut self.items {
            merged.add_alternatives_as_parts(&std::mem::take(&mut items));
        }
        for (name, unlisted) in children.into_values().flatten().chain(items) {
            extra.add_field_as_parts(unlisted, &name);
        }
        self.extra = extra;
    }

    /// Calls `visit` on it and on all that is nested in it.
    pub fn visit_mut(&mut self, visit: &mut impl FnMut(&mut Field)) {
        visit(self);
        let elements = [&mut self.items, &mut self.keys].into_iter().flatten();
        for child in self.fields.iter_mut().chain(elements.map(|one| &mut **one)) {
            child.visit_mut(visit);
        }
    }
}

impl Object {
    /// Whether only a bound subject's schema has it: a further record or message of the same topic.
    pub fn is_further_record(&self) -> bool {
        let parts = self.extra.schema_parts.as_ref();
        parts.is_some_and(|parts| parts.stands_alone)
    }
}

impl super::Contract {
    /// The objects that hold data of their own. Further records come last, and are in another's topic.
    pub fn stored_objects(&self) -> &[Object] {
        let further = self.objects.iter().position(Object::is_further_record);
        &self.objects[..further.unwrap_or(self.objects.len())]
    }
}
