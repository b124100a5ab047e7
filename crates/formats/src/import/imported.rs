//! The result of an import, as one contract or as one for each table.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use contract::problem::failure;
use contract::{Contract, Document, Field, Object, Problem, Severity, Status};

use super::dbt::Models;
use super::records::Records;
use super::sql::Remarks;
use super::{Draft, Format, Places};

#[derive(Debug, Clone)]
pub struct Imported {
    pub format: Format,
    /// Warnings, among them what had to be left out.
    pub notes: Vec<Problem>,
    /// dbt models whose columns are only those that someone documented.
    pub incomplete: Vec<String>,
    /// The database schema that stands for the contract's own, when these tables are compared with one.
    pub schema: Option<String>,
    /// Empty unless the source gives tables.
    pub places: Arc<Places>,
    pub(super) remarks: Remarks,
    pub(super) models: Models,
    /// Empty unless the source is AWS Glue.
    pub(crate) records: Arc<Records>,
    name: String,
    parts: Vec<Contract>,
}

fn mark_json(field: &mut Field) {
    if field.extra.property("anyJson").is_none() {
        field.mark_any_json();
    }
    let items = field.items.as_deref_mut();
    field.fields.iter_mut().chain(items).for_each(mark_json);
}

impl Imported {
    pub(super) fn of_document(document: Document) -> Self {
        Self {
            format: Format::Contract,
            notes: document.warnings,
            incomplete: Vec::new(),
            schema: None,
            places: Arc::default(),
            remarks: Remarks::default(),
            models: Models::default(),
            records: Arc::default(),
            name: document.contract.id.clone(),
            parts: vec![document.contract],
        }
    }

    pub(super) fn of_draft(format: Format, mut draft: Draft, file_stem: &str) -> Self {
        if matches!(format, Format::Sql | Format::Dbt) {
            let objects = draft.parts.iter_mut().flat_map(|part| &mut part.objects);
            objects.flat_map(|own| &mut own.fields).for_each(mark_json);
        }
        let note = |message| Problem {
            rule: "left-out",
            severity: Severity::Warning,
            message,
            hint: None,
            position: None,
        };
        Self {
            format,
            notes: draft.notes.into_iter().map(note).collect(),
            incomplete: draft.incomplete,
            schema: None,
            places: draft.places.into(),
            remarks: draft.remarks,
            models: draft.models,
            records: draft.records.into(),
            name: draft.name.unwrap_or_else(|| file_stem.into()),
            parts: draft.parts,
        }
    }

    pub(super) fn parts(&self) -> &[Contract] {
        &self.parts
    }

    pub(crate) fn objects_mut(&mut self) -> impl Iterator<Item = &mut Object> {
        self.parts.iter_mut().flat_map(|part| &mut part.objects)
    }

    /// The contract, if that is what the file was.
    pub fn document(&self) -> Option<&Contract> {
        self.parts
            .first()
            .filter(|_| self.format == Format::Contract)
    }

    pub fn object_names(&self) -> impl Iterator<Item = &str> {
        self.parts
            .iter()
            .flat_map(|part| &part.objects)
            .map(|object| object.name.as_str())
    }

    /// Keeps the objects whose name, physical name or selector in dbt is wanted.
    pub fn select(&mut self, is_wanted: impl Fn(&str) -> bool) {
        for part in &mut self.parts {
            part.objects.retain(|object| {
                let selectors = self
                    .models
                    .selectors
                    .get(&object.name)
                    .into_iter()
                    .flatten();
                let mut names = selectors.chain(&object.physical_name).chain([&object.name]);
                names.any(|name| is_wanted(name))
            });
        }
        self.parts.retain(|part| !part.objects.is_empty());
    }

    /// Whether its objects are from more than one schema of a registry.
    pub fn has_several_schemas(&self) -> bool {
        let names: HashSet<&str> = self.object_names().collect();
        let kept = (self.records.all.iter()).filter(|own| names.contains(own.name.as_str()));
        kept.map(|own| &own.arn).collect::<HashSet<_>>().len() > 1
    }

    /// Keeps the schemas that the contract speaks of, with their records under its names.
    pub fn select_schemas_of(&mut self, contract: &Contract) -> Result<(), Problem> {
        let records = Arc::clone(&self.records);
        let (mut names, mut schemas) = (HashMap::new(), HashSet::new());
        for object in &contract.objects {
            if let Some(record) = records.find(contract, object)? {
                names.insert(record.name.as_str(), &object.name);
                schemas.insert(&record.arn);
            }
        }
        let mut taken: HashSet<&String> = names.values().copied().collect();
        for record in records.all.iter().filter(|own| schemas.contains(&own.arn)) {
            names.entry(record.name.as_str()).or_insert_with(|| {
                match taken.insert(&record.declared) {
                    true => &record.declared,
                    false => &record.name,
                }
            });
        }
        for part in &mut self.parts {
            part.objects.retain_mut(|object| {
                let name = names.get(object.name.as_str()).copied();
                name.map(|name| object.name.clone_from(name)).is_some()
            });
        }
        self.parts.retain(|part| !part.objects.is_empty());
        if self.parts.is_empty() {
            let message = format!("no schema has a record of `{}`", contract.id);
            return Err(failure("could-not-tell", message).hint(
                "give the contract its schema's name as `registrySubject`, or name only that schema",
            ));
        }
        Ok(())
    }

    /// A record that both sides have gets the longer of its two names, which tells it from others.
    pub(super) fn lengthen_names(&mut self, other: &Self) {
        let records = Arc::clone(&self.records);
        let taken: HashSet<&str> = records.all.iter().map(|own| own.name.as_str()).collect();
        let names = records.all.iter().filter_map(|own| {
            let theirs = other.records.counterpart(own)?;
            let is_mutual = records.counterpart(theirs)?.arn == own.arn;
            let is_longer = (theirs.name.len(), &theirs.name) > (own.name.len(), &own.name);
            (is_mutual && is_longer && !taken.contains(theirs.name.as_str()))
                .then_some((&own.name, &theirs.name))
        });
        let names: HashMap<_, _> = names.collect();
        for object in self.objects_mut() {
            if let Some(name) = names.get(&object.name) {
                object.name.clone_from(name);
            }
        }
    }

    /// Keeps the contracts that have these places in [`Self::into_contracts`].
    pub fn select_places(&mut self, places: &[usize]) {
        let parts = std::mem::take(&mut self.parts).into_iter().enumerate();
        self.parts = parts
            .filter(|(place, _)| places.contains(place))
            .map(|(_, part)| part)
            .collect();
    }

    /// One contract for each table, model or message. A document that was a contract stays whole.
    pub fn into_contracts(self) -> Vec<Contract> {
        self.parts
    }

    /// Every object, with all that a comparison with a contract needs. Fails if a statement that
    /// could change one was left out.
    pub fn into_tables(mut self) -> Result<Contract, Problem> {
        let remarks = std::mem::take(&mut self.remarks);
        if let Some(unapplied) = remarks.unapplied.first() {
            return Err(unapplied.problem("SQL"));
        }
        let mut tables = self.into_contract();
        tables.tags.extend(remarks.dropped_tags());
        for object in &mut tables.objects {
            remarks.write_into(object);
        }
        // Without fields, they are neither missing nor known.
        tables
            .objects
            .extend(remarks.opaque.into_keys().map(|name| Object {
                name,
                ..Object::default()
            }));
        Ok(tables)
    }

    /// One contract that holds every object. It has an owner or a domain only if they all share it.
    pub fn into_contract(mut self) -> Contract {
        if self.parts.len() == 1 {
            return self.parts.remove(0);
        }
        let shared = |of: fn(&Contract) -> &Option<String>| {
            self.parts.first().and_then(|first| {
                of(first)
                    .clone()
                    .filter(|_| self.parts.iter().all(|part| of(part) == of(first)))
            })
        };
        let mut whole = Contract {
            id: self.name.clone(),
            name: Some(self.name.clone()),
            version: shared(|part| &part.version),
            status: Status::Draft,
            owner: shared(|part| &part.owner),
            domain: shared(|part| &part.domain),
            ..Contract::default()
        };
        let mut known_ids: HashSet<String> =
            self.parts.iter().map(|part| part.id.clone()).collect();
        let mut channels = HashSet::new();
        for part in self.parts {
            whole.objects.extend(part.objects);
            whole.service_levels.extend(part.service_levels);
            whole.upstream.extend(
                part.upstream
                    .into_iter()
                    .filter(|id| known_ids.insert(id.clone())),
            );
            whole.contacts.extend(
                part.contacts
                    .into_iter()
                    .filter(|contact| channels.insert(contact.channel.clone())),
            );
        }
        whole
    }
}
