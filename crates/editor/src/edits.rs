//! What the form's inputs and buttons do to the YAML.

use contract::edit::{EditError, Step, Yaml};
use contract::quantity::{format_duration, parse_duration};
use contract::{Value, types};
use serde::Deserialize;

use crate::shapes::{FRESHNESS, holder, items, owner_path, property_index, read_field, written};
use crate::{below, nth, text};

type Done = Result<(), EditError>;

#[derive(Debug, Deserialize)]
#[serde(tag = "what", rename_all = "snake_case")]
pub enum Edit {
    /// Any key that holds text. A blank removes it.
    Text {
        at: Vec<Step>,
        value: String,
    },
    /// The same for a key that must stay, such as a field's name.
    Label {
        at: Vec<Step>,
        value: String,
    },
    Name {
        value: String,
    },
    Version {
        value: String,
    },
    Purpose {
        value: String,
    },
    Owner {
        value: String,
    },
    Notice {
        value: String,
    },
    Freshness {
        value: String,
    },
    Kind {
        at: Vec<Step>,
        value: String,
    },
    Required {
        at: Vec<Step>,
        value: bool,
    },
    Key {
        at: Vec<Step>,
        value: bool,
    },
    Pii {
        at: Vec<Step>,
        value: bool,
    },
    /// Answers a suspicion.
    NotPii {
        at: Vec<Step>,
    },
    AddContact,
    AddObject,
    /// To an object, or nested in a field.
    AddField {
        at: Vec<Step>,
    },
    Remove {
        at: Vec<Step>,
    },
}

impl Edit {
    /// The path of the field or object that it names, and the name.
    pub(crate) fn as_rename(&self) -> Option<(&[Step], &str)> {
        let Self::Label { at, value } = self else {
            return None;
        };
        let (key, member) = at.split_last()?;
        let is_member = member.first() == Some(&"schema".into());
        (is_member && *key == "name".into()).then_some((member, value.trim()))
    }

    /// Returns the path of what was added. Only a new contract's id follows its name.
    pub(crate) fn apply(
        &self,
        document: &mut Yaml,
        is_new: bool,
    ) -> Result<Option<Vec<Step>>, EditError> {
        match self {
            Self::Text { at, value } => set_text(document, at, value),
            Self::Label { at, value } => document.set(at, text(value.trim())),
            Self::Name { value } => set_name(document, value.trim(), is_new),
            Self::Version { value } => set_version(document, value),
            Self::Purpose { value } => set_purpose(document, value),
            Self::Owner { value } => set_owner(document, value.trim()),
            Self::Notice { value } => set_notice(document, value.trim()),
            Self::Freshness { value } => set_freshness(document, value.trim()),
            Self::Kind { at, value } => set_kind(document, at, value),
            Self::Required { at, value } => {
                set_flag(document, at, ["required", "nullable", "isNullable"], *value)
            }
            Self::Key { at, value } => set_key(document, at, *value),
            Self::Pii { at, value } => set_pii(document, at, *value),
            Self::NotPii { at } => set_property(document, at, "pii", Value::Bool(false)),
            Self::Remove { at } => document.remove(at),
            Self::AddContact => {
                let contact = map([("channel", text(""))]);
                return append(document, &["support".into()], contact).map(Some);
            }
            Self::AddObject => return add_object(document).map(Some),
            Self::AddField { at } => return add_field(document, at).map(Some),
        }
        .map(|()| None)
    }
}

fn map<const N: usize>(entries: [(&str, Value); N]) -> Value {
    Value::Map(entries.map(|(key, value)| (key.to_owned(), value)).into())
}

fn append(document: &mut Yaml, list: &[Step], item: Value) -> Result<Vec<Step>, EditError> {
    let at = nth(list, items(document.get(list)).len());
    document.set(&at, item)?;
    Ok(at)
}

fn set_text(document: &mut Yaml, at: &[Step], value: &str) -> Done {
    match value.trim() {
        "" => document.remove(at),
        value => document.set(at, text(value)),
    }
}

fn slug(name: &str, joint: &str) -> String {
    let name = name.to_lowercase();
    let words = name.split(|c: char| !c.is_alphanumeric());
    Vec::from_iter(words.filter(|word| !word.is_empty())).join(joint)
}

fn set_name(document: &mut Yaml, name: &str, is_new: bool) -> Done {
    let old = written(document.value().get("name"));
    let id = vec!["id".into()];
    let object = vec!["schema".into(), 0.into(), "name".into()];
    for (at, joint) in [(id, "-"), (object, "_")] {
        let follows = |value: &Value| written(Some(value)) == slug(&old, joint);
        if is_new && document.get(&at).is_some_and(follows) {
            document.set(&at, text(&slug(name, joint)))?;
        }
    }
    // Without an id of its own, a published contract is known by its name.
    if !is_new && document.value().get("id").is_none() && !old.is_empty() {
        document.set(&["id".into()], text(&old))?;
    }
    document.set(&["name".into()], text(name))
}

/// Where any dialect keeps its version.
pub(crate) fn version_path(document: &Yaml) -> Vec<Step> {
    match document.value().get("info") {
        Some(Value::Map(_)) => below(&[], ["info", "version"]),
        _ => below(&[], ["version"]),
    }
}

pub(crate) fn set_version(document: &mut Yaml, version: &str) -> Done {
    set_text(document, &version_path(document), version)
}

fn set_purpose(document: &mut Yaml, purpose: &str) -> Done {
    match document.value().get("description") {
        Some(Value::Text(_)) => set_text(document, &["description".into()], purpose),
        _ => set_text(document, &below(&[], ["description", "purpose"]), purpose),
    }
}

pub(crate) fn property_path(document: &Yaml, at: &[Step], name: &str) -> Option<Vec<Step>> {
    let list = below(at, ["customProperties"]);
    let index = property_index(document.get(&list), &[&name.to_lowercase()])?;
    Some(nth(&list, index))
}

pub(crate) fn set_property(document: &mut Yaml, at: &[Step], name: &str, value: Value) -> Done {
    if let Some(entry) = property_path(document, at, name) {
        return document.set(&below(&entry, ["value"]), value);
    }
    let entry = map([("property", text(name)), ("value", value)]);
    append(document, &below(at, ["customProperties"]), entry).map(drop)
}

/// A blank removes the contract's property.
fn set_text_property(document: &mut Yaml, name: &str, value: &str) -> Done {
    match (value, property_path(document, &[], name)) {
        ("", Some(entry)) => document.remove(&entry),
        ("", None) => Ok(()),
        _ => set_property(document, &[], name, text(value)),
    }
}

fn set_owner(document: &mut Yaml, team: &str) -> Done {
    match document.value().get("team") {
        Some(Value::List(_)) => set_text_property(document, "owner", team),
        _ => set_text(document, &owner_path(document.value()), team),
    }
}

fn set_notice(document: &mut Yaml, period: &str) -> Done {
    match document.value().get("noticePeriod") {
        Some(_) => set_text(document, &["noticePeriod".into()], period),
        None => set_text_property(document, "noticePeriod", period),
    }
}

/// What is not yet a duration is written as typed, and the verdict says what is wrong with it.
fn set_freshness(document: &mut Yaml, age: &str) -> Done {
    let list = ["slaProperties".into()];
    let level = match (age, property_index(document.get(&list), FRESHNESS)) {
        ("", Some(index)) => return document.remove(&nth(&list, index)),
        ("", None) => return Ok(()),
        (_, Some(index)) => nth(&list, index),
        (_, None) => append(document, &list, map([("property", text("latency"))]))?,
    };
    let spelled = parse_duration(age).map(format_duration);
    let (value, unit) = match spelled.as_deref().and_then(|age| age.split_once(' ')) {
        Some((amount, unit)) => (Value::Number(amount.to_owned()), unit),
        None => (text(age), ""),
    };
    document.set(&below(&level, ["value"]), value)?;
    set_text(document, &below(&level, ["unit"]), unit)
}

fn set_kind(document: &mut Yaml, at: &[Step], kind: &str) -> Done {
    set_text(document, &below(at, ["logicalType"]), kind)?;
    document.remove(&below(at, ["type"]))?;
    // `varchar(9)` would contradict `integer`.
    let stored = below(at, ["physicalType"]);
    let implied = types::logical_type_of(&written(document.get(&stored)));
    if implied.is_some_and(|implied| !kind.is_empty() && implied.as_str() != kind) {
        document.remove(&stored)?;
    }
    let element = below(at, ["items"]);
    match (kind, document.get(&element)) {
        ("array", None) => document.set(&element, map([("logicalType", text("string"))])),
        ("array", Some(_)) => Ok(()),
        _ => document.remove(&element),
    }
}

/// The first spelling is the standard's. The others go, so that none contradicts it.
fn set_flag(document: &mut Yaml, at: &[Step], spellings: [&str; 3], is_set: bool) -> Done {
    let [standard, others @ ..] = spellings.map(|key| below(at, [key]));
    others.iter().try_for_each(|other| document.remove(other))?;
    match is_set {
        true => document.set(&standard, Value::Bool(true)),
        false => document.remove(&standard),
    }
}

fn set_key(document: &mut Yaml, at: &[Step], is_key: bool) -> Done {
    if !is_key {
        document.remove(&below(at, ["primaryKeyPosition"]))?;
    }
    let spellings = ["primaryKey", "isPrimaryKey", "isPrimary"];
    set_flag(document, at, spellings, is_key)
}

fn set_pii(document: &mut Yaml, at: &[Step], is_pii: bool) -> Done {
    let declares = |document: &Yaml| {
        document
            .get(at)
            .is_some_and(|f| read_field(f).pii.is_some())
    };
    if declares(document) && !is_pii {
        document.remove(&below(at, ["pii"]))?;
        if let Some(entry) = property_path(document, at, "pii") {
            document.remove(&entry)?;
        }
    }
    // A tag or a classification may still declare it, and the property overrules both.
    match declares(document) == is_pii {
        true => Ok(()),
        false => set_property(document, at, "pii", Value::Bool(is_pii)),
    }
}

fn blank_field() -> Value {
    map([("name", text("")), ("logicalType", text("string"))])
}

fn add_object(document: &mut Yaml) -> Result<Vec<Step>, EditError> {
    let fields = Value::List(vec![blank_field()]);
    let object = map([("name", text("")), ("properties", fields)]);
    append(document, &["schema".into()], object)
}

fn add_field(document: &mut Yaml, at: &[Step]) -> Result<Vec<Step>, EditError> {
    let parent = document.get(at).ok_or(EditError::NoSuchPlace)?;
    let (_, mut holder) = holder(parent, at);
    if holder == at && written(parent.get("logicalType")) == "array" {
        document.remove(&below(at, ["items"]))?;
        holder.push("items".into());
    }
    if holder != at {
        set_kind(document, &holder, "object")?;
    }
    append(document, &below(&holder, ["properties"]), blank_field())
}
