//! What the form shows. It is taken from the YAML as written, since a document that is being
//! typed is often not yet a contract.

use contract::edit::{Step, Yaml};
use contract::matching::Matcher;
use contract::pii::Detector;
use contract::quantity::{format_duration, parse_duration};
use contract::{Field, Value};
use serde::{Deserialize, Serialize};

use crate::shapes::{
    FRESHNESS, NOTICE, holder, items, owner_path, property, property_index, read_field,
    read_fields, written,
};
use crate::{below, nth};

const FIELDS_PER_PAGE: usize = 40;
const SEARCHED_KEYS: [&str; 5] = [
    "businessName",
    "description",
    "logicalType",
    "physicalName",
    "physicalType",
];

/// The part of the fields that is in view.
#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Window {
    pub object: usize,
    pub filter: String,
    pub page: usize,
    /// The rows that this filter has shown. They stay, so that none vanishes while it is edited.
    pub kept: Vec<Vec<Step>>,
}

impl Window {
    /// What came after `removed` in its list has moved up.
    pub(crate) fn follow_removal(&mut self, removed: &[Step]) {
        let [list @ .., Step::Index(place)] = removed else {
            return;
        };
        self.kept.retain(|at| !at.starts_with(removed));
        for at in self.kept.iter_mut().filter(|at| at.starts_with(list)) {
            if let Some(Step::Index(own)) = at.get_mut(list.len())
                && *own > *place
            {
                *own -= 1;
            }
        }
    }
}

#[derive(Serialize)]
pub(crate) struct Outline {
    settings: Settings,
    contacts: Vec<Contact>,
    objects: Vec<Object>,
    window: Window,
    pages: usize,
    field_count: usize,
    match_count: usize,
    fields: Vec<Row>,
}

#[derive(Serialize)]
struct Settings {
    name: String,
    id: String,
    version: String,
    status: String,
    domain: String,
    purpose: String,
    owner: String,
    notice: String,
    freshness: String,
}

#[derive(Serialize)]
struct Contact {
    channel: String,
    url: String,
}

#[derive(Serialize)]
struct Object {
    name: String,
    description: String,
}

#[derive(Serialize)]
struct Row {
    at: Vec<Step>,
    lines: Option<(usize, usize)>,
    depth: usize,
    parent: String,
    name: String,
    kind: &'static str,
    stored_as: Option<String>,
    description: String,
    required: bool,
    key: bool,
    pii: bool,
    /// What it looks like, until the author says whether it is personal data.
    suspicion: Option<String>,
    has_fields: bool,
}

struct Found<'a> {
    at: Vec<Step>,
    depth: usize,
    parent: String,
    value: &'a Value,
}

impl Found<'_> {
    fn has_fields(&self) -> bool {
        !items(holder(self.value, &[]).0.get("properties")).is_empty()
    }

    fn suspicion(&self, field: &Field) -> Option<String> {
        let has_answer = self.value.get("pii").is_some()
            || property_index(self.value.get("customProperties"), &["pii"]).is_some();
        if has_answer || self.has_fields() {
            return None;
        }
        let path = format!("{}.{}", self.parent, field.name);
        Some(Detector::default().suspect(&path, field)?.what)
    }

    /// What the filter looks in: the same as on a contract's page. Most of it is taken as written,
    /// so that a field with a mistake in it is found too.
    fn texts(&self, field: &Field) -> Vec<String> {
        let of = |key: &str| written(self.value.get(key));
        let mut texts = vec![
            format!("{}.{}", self.parent, of("name")),
            field.type_label(),
        ];
        texts.extend(SEARCHED_KEYS.map(of));
        let tags = items(self.value.get("tags")).iter();
        texts.extend(tags.map(|tag| written(Some(tag))));
        texts.extend(field.former_names.iter().cloned());
        let is_personal = field.declared_pii().is_some() || self.suspicion(field).is_some();
        texts.extend(is_personal.then(|| "pii".to_owned()));
        texts
    }
}

fn collect<'a>(parent: &'a Value, at: &[Step], path: &str, depth: usize, all: &mut Vec<Found<'a>>) {
    let (parent, at) = holder(parent, at);
    let list = below(&at, ["properties"]);
    for (index, value) in items(parent.get("properties")).iter().enumerate() {
        let at = nth(&list, index);
        all.push(Found {
            at: at.clone(),
            depth,
            parent: path.to_owned(),
            value,
        });
        if value.get("properties").or(value.get("items")).is_some() {
            let path = format!("{path}.{}", written(value.get("name")));
            collect(value, &at, &path, depth + 1, all);
        }
    }
}

fn row(document: &Yaml, found: &Found) -> Row {
    let value = found.value;
    let field = read_field(value);
    let has_fields = found.has_fields();
    let implied = match (value.get("items"), has_fields) {
        (Some(_), _) => "array",
        (None, true) => "object",
        (None, false) => "",
    };
    Row {
        lines: document.lines(&found.at),
        at: found.at.clone(),
        depth: found.depth,
        parent: found.parent.clone(),
        kind: field.effective_type().map_or(implied, |kind| kind.as_str()),
        description: written(value.get("description")),
        required: field.required,
        key: field.primary_key,
        pii: field.pii.is_some(),
        suspicion: found.suspicion(&field),
        has_fields,
        stored_as: field.physical_type,
        name: field.name,
    }
}

fn settings(document: &Yaml) -> Settings {
    let root = document.value();
    let of = |key: &str| written(root.get(key));
    let description = root.get("description");
    let notice = property(root.get("customProperties"), NOTICE).and_then(|p| p.get("value"));
    let freshness = property(root.get("slaProperties"), FRESHNESS).map(|level| {
        let stated = ["value", "unit"].map(|key| written(level.get(key)));
        let stated = stated.join(" ").trim().to_owned();
        parse_duration(&stated).map_or(stated, format_duration)
    });
    Settings {
        name: of("name"),
        id: of("id"),
        version: of("version"),
        status: of("status"),
        domain: of("domain"),
        purpose: written(description.and_then(|d| d.get("purpose")).or(description)),
        owner: written(document.get(&owner_path(root))),
        notice: written(notice.or(root.get("noticePeriod"))),
        freshness: freshness.unwrap_or_default(),
    }
}

/// The window moves to `reveal`, the path of an object or a field, if there is one.
pub(crate) fn of(document: &Yaml, mut window: Window, reveal: Option<&[Step]>) -> Outline {
    let root = document.value();
    let objects = items(root.get("schema"));
    if let Some([Step::Key(key), Step::Index(object), ..]) = reveal
        && key == "schema"
    {
        window.object = *object;
        window.filter.clear();
    }
    window.object = window.object.min(objects.len().saturating_sub(1));
    let mut found = Vec::new();
    if let Some(object) = objects.get(window.object) {
        let at = ["schema".into(), window.object.into()];
        collect(object, &at, &written(object.get("name")), 0, &mut found);
    }
    let field_count = found.len();
    let matcher = Matcher::new(&window.filter);
    if matcher.is_blank() {
        window.kept.clear();
    } else {
        let fields = read_fields(&Vec::from_iter(found.iter().map(|own| own.value)), true);
        let stays = |(own, field): &(Found, Field)| {
            window.kept.contains(&own.at) || matcher.matches(own.texts(field))
        };
        let all = found.into_iter().zip(fields);
        found = all.filter(stays).map(|(own, _)| own).collect();
    }
    let pages = found.len().div_ceil(FIELDS_PER_PAGE).max(1);
    let revealed = found.iter().position(|f| Some(&f.at[..]) == reveal);
    window.page = revealed.map_or(window.page.min(pages - 1), |at| at / FIELDS_PER_PAGE);
    let shown = (found.iter().skip(window.page * FIELDS_PER_PAGE)).take(FIELDS_PER_PAGE);
    for own in shown.clone() {
        if !matcher.is_blank() && !window.kept.contains(&own.at) {
            window.kept.push(own.at.clone());
        }
    }
    let contact = |contact: &Value| Contact {
        channel: written(contact.get("channel")),
        url: written(contact.get("url")),
    };
    let object = |object: &Value| Object {
        name: written(object.get("name")),
        description: written(object.get("description")),
    };
    Outline {
        settings: settings(document),
        contacts: items(root.get("support")).iter().map(contact).collect(),
        objects: objects.iter().map(object).collect(),
        fields: shown.map(|found| row(document, found)).collect(),
        match_count: found.len(),
        window,
        pages,
        field_count,
    }
}
