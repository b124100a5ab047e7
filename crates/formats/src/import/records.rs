//! The records of several schemas of a registry. A record's name there depends on what else the
//! registry holds, so a contract may know it by another.

use std::collections::{BTreeSet, HashMap};

use contract::problem::failure;
use contract::words::some_of;
use contract::{Contract, Object, Problem};

#[derive(Debug, Clone)]
pub(crate) struct Record {
    /// Of its object.
    pub name: String,
    /// As its schema declares it.
    pub declared: String,
    pub schema: String,
    pub arn: String,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Records {
    pub(super) all: Vec<Record>,
    /// By each name that a record may get, in lower case.
    by_name: HashMap<String, BTreeSet<usize>>,
    by_schema: HashMap<String, BTreeSet<usize>>,
}

impl Records {
    pub(super) fn add(&mut self, record: Record, names: &[String]) {
        let at = self.all.len();
        for name in names {
            (self.by_name.entry(name.to_lowercase()).or_default()).insert(at);
        }
        (self.by_schema.entry(record.schema.clone()).or_default()).insert(at);
        self.all.push(record);
    }

    /// The same schema's record in another registry, or in this one at another time.
    pub(super) fn counterpart(&self, other: &Record) -> Option<&Record> {
        let named = self.by_schema.get(&other.schema).into_iter().flatten();
        let named = named.map(|at| &self.all[*at]);
        let fitting = Vec::from_iter(named.filter(|own| own.declared == other.declared));
        match fitting[..] {
            [only] => Some(only),
            _ => fitting.into_iter().find(|own| own.arn == other.arn),
        }
    }

    /// The record that an object of a contract speaks of.
    pub fn find(&self, contract: &Contract, object: &Object) -> Result<Option<&Record>, Problem> {
        let names = [&object.name].into_iter().chain(&object.physical_name);
        let named = names.filter_map(|name| self.by_name.get(&name.to_lowercase()));
        let mut fitting = BTreeSet::from_iter(named.flatten());
        let subject = (object.registry_subject.as_ref()).or(contract.registry_subject.as_ref());
        if let Some(bound) = subject.and_then(|subject| self.by_schema.get(subject)) {
            fitting.retain(|at| bound.contains(*at));
            // A record is seldom named like its topic, and the first is the one that is sent.
            let is_sent = object.registry_subject.is_some() || contract.objects.len() == 1;
            if fitting.is_empty() && is_sent {
                fitting.extend(bound.first());
            }
        }
        let fitting = Vec::from_iter(fitting.into_iter().map(|at| &self.all[*at]));
        let exact = fitting.iter().find(|own| own.name == object.name);
        if exact.is_some() || fitting.len() < 2 {
            return Ok(exact.or(fitting.first()).copied());
        }
        let schemas = Vec::from_iter(fitting.iter().map(|own| format!("`{}`", own.schema)));
        let message = format!(
            "could not tell which schema has the `{}` of `{}`, since several have such a record: {}",
            object.name,
            contract.id,
            some_of(&schemas)
        );
        Err(failure("could-not-tell", message).hint(
            "give the contract its schema's name as `registrySubject`, or name only that schema",
        ))
    }
}
