//! May this migration ship today? Compares a contract with tables as they are. Writes nothing.

use std::collections::HashSet;

use contract::import::pair_with_message;
use contract::path::is_within;
use contract::registry::binding::{Shape, lay};
use contract::{Change, Contract, DiffOptions, Expressible, Level, Located, Object, Status};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::access::Action;
use crate::contracts::{self, Current, Overlay, Submission};
use crate::personal_data::{Hold, holds};
use crate::proposals::{self, Blocker, Case, ChangeSchema, Consumer};
use crate::store::Store;
use crate::subscriptions::{self, Renames};
use crate::{Actor, Catalog, Error, Result};

words! {
    /// It decides what the schema's silence means.
    pub enum SchemaOrigin {
        /// A live database or its DDL.
        Database = "database",
        Dbt = "dbt",
        /// An Avro, Protobuf or JSON schema. The document's `registrySubject` says where it is from.
        Message = "message",
    }
}

#[derive(Debug, Clone, Deserialize, utoipa::ToSchema)]
pub struct FoundSchema {
    pub origin: SchemaOrigin,
    /// The tables, as the text of a contract. Those that the contract does not name are ignored.
    pub document: String,
    /// The names of tables that may have more columns than are listed.
    #[serde(default)]
    pub incomplete: Vec<String>,
    /// The database schema that stands for the one that the contract states.
    #[serde(default)]
    pub schema: Option<String>,
    /// What a message's schema says that the document has no words for, as `countersign gate` writes it.
    #[serde(default)]
    pub parts: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Comparison {
    pub id: String,
    pub version: String,
    pub findings: Vec<Finding>,
}

impl Comparison {
    pub fn passed(&self) -> bool {
        self.findings.iter().all(|finding| finding.passed)
    }
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct Finding {
    /// It breaks no other team, or a proposal without blockers covers it.
    pub passed: bool,
    #[schema(value_type = ChangeSchema)]
    pub change: Change,
    /// The other teams that it breaks.
    pub affected: Vec<String>,
    /// The open proposal that covers it.
    pub proposal: Option<i64>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub notice_ends_at: Option<Timestamp>,
    pub blockers: Vec<Blocker>,
}

impl Catalog {
    pub async fn gate_against(
        &self,
        actor: &Actor,
        id: &str,
        found: &FoundSchema,
    ) -> Result<Comparison> {
        actor.require(Action::ReadInternal)?;
        let tables = Submission::read(found.document.as_bytes()).await?.model;
        let mut store = self.read().await?;
        let current = Current::get(&mut store, id).await?;
        actor.require(Action::Gate(&current.owner))?;
        if current.model.objects.is_empty() {
            let message = format!("`{id}` has no schema, so there is nothing to compare.");
            return Err(Error::invalid("id", message));
        }
        let laid = found
            .laid(&mut store, &current.digest, &current.model, &tables)
            .await?;
        let changes = match current.model.status {
            Status::Retired => Vec::new(),
            _ => found.differences(&current.model, &tables, laid.as_ref())?,
        };
        let subscriptions = subscriptions::all(&mut store, id).await?;
        let mut affected = vec![Vec::new(); changes.len()];
        for consumer in proposals::consumers(&current, &changes, &subscriptions) {
            for index in consumer.changes {
                affected[index].push(consumer.team.clone());
            }
        }

        let mut covers = Vec::new();
        for proposal in proposals::open_for(&mut store, id).await? {
            let case = Case::gather(&mut store, proposal, current.clone()).await?;
            // A proposal about a table of which too little is known covers nothing.
            let laid = found
                .laid(&mut store, &case.proposal.digest, &case.model, &tables)
                .await?;
            if let Ok(remaining) = found.differences(&case.model, &tables, laid.as_ref()) {
                covers.push(Cover::new(case, remaining));
            }
        }
        // As in a publish, an objection to a change holds for every proposal of it.
        covers.sort_by_key(|cover| {
            (
                !cover.case.affected().any(Consumer::objects),
                cover.blockers.len(),
            )
        });
        let additions: HashSet<&str> = changes
            .iter()
            .filter(|change| is_addition(change))
            .map(|change| change.path.as_str())
            .collect();
        let paired = found.paired(&current.model, &tables)?;
        let compared = laid.or(paired.map(|(_, schema)| schema));
        let mut added = compared.as_ref().unwrap_or(&tables).fields();
        added.retain(|at| contract::path::ancestors(&at.path).any(|path| additions.contains(path)));
        let held = holds::among(&mut store, &current, &added).await?;
        let findings = changes.into_iter().zip(affected);
        Ok(Comparison {
            findings: findings
                .map(|(change, teams)| with_holds(judge(change, teams, &covers), &held, &covers))
                .collect(),
            id: current.id,
            version: current.version,
        })
    }
}

impl FoundSchema {
    /// For a message's schema: the part of the contract that it describes, and itself under those names.
    fn paired(
        &self,
        promised: &Contract,
        schema: &Contract,
    ) -> Result<Option<(Contract, Contract)>> {
        let paired = matches!(self.origin, SchemaOrigin::Message)
            .then(|| pair_with_message(promised, schema));
        paired.transpose().map_err(|problem| {
            let hint = problem.hint.unwrap_or_default();
            Error::invalid("document", format!("{}; {hint}.", problem.message))
        })
    }

    /// Where the schema describes objects that stand on a subject: the document as it would be
    /// once the schema is registered there.
    async fn laid(
        &self,
        store: &mut Store,
        digest: &str,
        promised: &Contract,
        schema: &Contract,
    ) -> Result<Option<Contract>> {
        let Ok(Some((described, _))) = self.paired(promised, schema) else {
            return Ok(None);
        };
        let mut objects = described.stored_objects().iter();
        let bound = objects.find(|object| object.extra.schema_parts.is_some());
        let subject = bound.and_then(|object| {
            (object.registry_subject.clone()).or(promised.registry_subject.clone())
        });
        let Some(subject) = subject else {
            return Ok(None);
        };
        let overlay = Overlay::of(store, digest).await?;
        let source = contracts::source(store, digest).await?;
        let rules = crate::registry::inherited(store, &subject).await?;
        let (document, parts) = (self.document.clone(), self.parts.clone());
        let laying = tokio::task::spawn_blocking(move || -> Result<_> {
            let found = Shape::read(&document, parts.as_deref())
                .map_err(|problem| Error::invalid("parts", format!("{}.", problem.message)))?;
            let mut shapes = Vec::new();
            for (name, laid) in &overlay.schemas {
                let shape = laid.read().map_err(Error::internal)?;
                shapes.push(match *name == subject {
                    true => (name.as_str(), found.clone().after(&shape).ruled_by(&rules)),
                    false => (name.as_str(), shape),
                });
            }
            let mut model = contracts::model_of(&source, None)?;
            lay(&mut model, &shapes);
            Ok(Some(model))
        });
        laying.await?
    }

    fn differences(
        &self,
        promised: &Contract,
        tables: &Contract,
        laid: Option<&Contract>,
    ) -> Result<Vec<Change>> {
        if let Some(laid) = laid {
            return Ok(contract::diff(promised, laid).changes);
        }
        if let Some((promised, schema)) = self.paired(promised, tables)? {
            let options = DiffOptions {
                partial: Some(Expressible::dbt()),
                ..DiffOptions::default()
            };
            return Ok(contract::diff_with(&promised, &schema, &options).changes);
        }
        // dbt builds a model in whichever schema its target names.
        let located = matches!(self.origin, SchemaOrigin::Database)
            .then(|| Located::new(promised, tables, self.schema.as_deref()))
            .transpose()
            .map_err(|problem| Error::invalid("schema", problem.message))?;
        let tables = located.as_ref().map_or(tables, |located| &located.tables);
        let is_promised =
            |table: &&Object| promised.objects.iter().any(|own| same_table(own, table));
        let mut compared = tables.objects.iter().filter(is_promised);
        let unknown =
            compared.find(|table| table.fields.is_empty() || self.incomplete.contains(&table.name));
        if let Some(Object { name, .. }) = unknown {
            let advice = match self.origin {
                SchemaOrigin::Database => "Compare with the database itself.",
                _ => {
                    "Enforce the model's contract, or run `dbt docs generate` so that catalog.json lies beside the manifest."
                }
            };
            let message = format!("Not all columns of `{name}` are known. {advice}");
            return Err(Error::invalid("document", message));
        }
        let options = DiffOptions {
            partial: Some(match self.origin {
                SchemaOrigin::Database => Expressible::database(),
                _ => Expressible::dbt(),
            }),
            ..DiffOptions::default()
        };
        Ok(match &located {
            Some(located) => located.diff(promised, &options).changes,
            None => contract::diff_with(promised, tables, &options).changes,
        })
    }
}

fn same_table(a: &Object, b: &Object) -> bool {
    let names = |object: &Object| {
        let stored = object.physical_name.as_deref().unwrap_or(&object.name);
        [object.name.as_str(), stored]
            .map(|name| name.rsplit('.').next().unwrap_or(name).to_lowercase())
    };
    names(a).iter().any(|name| names(b).contains(name))
}

/// An open proposal, as an excuse for what the tables break.
struct Cover {
    case: Case,
    blockers: Vec<Blocker>,
    renames: Renames,
    /// What the tables would still break if it were released.
    remaining: Vec<Change>,
}

impl Cover {
    fn new(case: Case, mut remaining: Vec<Change>) -> Self {
        remaining.retain(|change| change.level >= Level::Risky);
        Self {
            blockers: case.blockers(),
            renames: Renames::of(&case.changes).within(&case.current.model),
            case,
            remaining,
        }
    }

    /// A database spells a change otherwise than a document does, so the two are not compared. The
    /// teams must have been asked about the place, and the tables must keep the new promise there.
    fn covers(&self, change: &Change) -> bool {
        let is_asked = self.case.changes.iter().any(|own| match own.level {
            Level::Breaking => own.path.is_empty() || is_within(&change.path, &own.path),
            Level::Risky => change.level == Level::Risky && change.path == own.path,
            _ => false,
        });
        let path = self.renames.apply(&change.path);
        let mut as_grave = self
            .remaining
            .iter()
            .filter(|left| left.level >= change.level);
        let is_broken = as_grave.any(|left| {
            left.path == path
                || (hides_children(left) && is_within(&path, &left.path))
                || (hides_children(change) && is_within(&left.path, &path))
        });
        is_asked && (!is_broken || self.case.model.status == Status::Retired)
    }
}

/// Whether a diff says no more about what is nested at the change's path.
fn hides_children(change: &Change) -> bool {
    matches!(
        change.rule.as_str(),
        "object-removed" | "field-removed" | "type-changed"
    )
}

fn judge(change: Change, affected: Vec<String>, covers: &[Cover]) -> Finding {
    let cover = covers
        .iter()
        .find(|cover| !affected.is_empty() && cover.covers(&change));
    Finding {
        passed: affected.is_empty() || cover.is_some_and(|cover| cover.blockers.is_empty()),
        change,
        affected,
        proposal: cover.map(|cover| cover.case.proposal.number),
        notice_ends_at: cover.map(|cover| cover.case.proposal.notice_ends_at),
        blockers: cover
            .map(|cover| cover.blockers.clone())
            .unwrap_or_default(),
    }
}

fn is_addition(change: &Change) -> bool {
    matches!(change.rule.as_str(), "field-added" | "pii-field-added")
}

/// A new column of personal data passes only with a clear proposal that adds it.
fn with_holds(mut finding: Finding, held: &[Hold], covers: &[Cover]) -> Finding {
    // A database has its own name for the table, and its own letter case.
    let column = |path: &str| path.split_once('.').map(|(_, rest)| rest.to_lowercase());
    for hold in held {
        if !is_addition(&finding.change) || !is_within(&hold.path, &finding.change.path) {
            continue;
        }
        let adds_it = |own: &Hold| own.is_addition() && column(&own.path) == column(&hold.path);
        let cover = covers
            .iter()
            .find(|cover| cover.case.holds.iter().any(adds_it));
        let blockers = cover.map_or_else(
            || holds::blockers(std::slice::from_ref(hold)),
            |cover| cover.blockers.clone(),
        );
        finding.proposal = finding
            .proposal
            .or(cover.map(|cover| cover.case.proposal.number));
        for blocker in blockers {
            finding.passed = false;
            if !finding.blockers.contains(&blocker) {
                finding.blockers.push(blocker);
            }
        }
    }
    finding
}
