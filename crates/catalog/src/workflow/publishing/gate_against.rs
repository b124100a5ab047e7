//! May this migration ship today? Compares a contract with tables as they are. Writes nothing.

use std::collections::HashSet;

use api::{Blocker, Consumer, Finding, FoundSchema, SchemaOrigin, UnaskedReader};
use contract::path::is_within;
use contract::{
    Change, Contract, DiffOptions, Expressible, Level, Located, Object, RuleId, Status,
};
use formats::import::pair_with_message;
use formats::registry::binding::{Shape, lay};

use super::PublishingArea;
use crate::base::access::Action;
use crate::base::contracts::{self, Current, Overlay, Renames, Submission};
use crate::base::db::Store;
use crate::base::proposals::open_proposals;
use crate::base::{Actor, Error, Result};
use crate::features::personal_data::{Hold, holds};
use crate::features::readers::{Unasked, is_broken_by};
use crate::features::{registry, subscriptions};
use crate::workflow::proposals::{self, Case};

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

impl PublishingArea<'_> {
    pub async fn gate_against(
        self,
        actor: &Actor,
        id: &str,
        found: &FoundSchema,
    ) -> Result<Comparison> {
        actor.require(Action::ReadInternal)?;
        let tables = Submission::read(found.document.as_bytes()).await?.model;
        let mut store = self.db.read().await?;
        let current = Current::get(&mut store, id).await?;
        actor.require(Action::Gate(&current.owner))?;
        if current.model.objects.is_empty() {
            let message = format!("`{id}` has no schema, so there is nothing to compare.");
            return Err(Error::invalid("id", message));
        }
        let overlaid =
            with_overlay(found, &mut store, &current.digest, &current.model, &tables).await?;
        let changes = match current.model.status {
            Status::Retired => Vec::new(),
            _ => differences(found, &current.model, &tables, overlaid.as_ref())?,
        };
        let subscriptions = subscriptions::all(&mut store, id).await?;
        let mut affected = vec![Vec::new(); changes.len()];
        for consumer in proposals::consumers(&current, &changes, &subscriptions) {
            for index in consumer.changes {
                affected[index].push(consumer.team.clone());
            }
        }

        let mut covers = Vec::new();
        for proposal in open_proposals(&mut store, id).await? {
            let case = Case::gather(&mut store, proposal, current.clone()).await?;
            // A proposal about a table of which too little is known covers nothing.
            let overlaid = with_overlay(
                found,
                &mut store,
                &case.proposal.digest,
                &case.model,
                &tables,
            )
            .await?;
            if let Ok(remaining) = differences(found, &case.model, &tables, overlaid.as_ref()) {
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
        let paired = paired(found, &current.model, &tables)?;
        let compared = overlaid.or(paired.map(|(_, schema)| schema));
        let mut added = compared.as_ref().unwrap_or(&tables).fields();
        added.retain(|at| contract::path::ancestors(&at.path).any(|path| additions.contains(path)));
        let held = holds::among(&mut store, &current, &added).await?;
        let unclaimed = Unasked::of(&mut store, &current, &changes).await?.unclaimed;
        let finding = |(change, teams): (Change, Vec<String>)| {
            let is_hit = |own: &&UnaskedReader| is_broken_by(&current, &own.fields, &change);
            let hit = unclaimed.iter().filter(is_hit).cloned().collect();
            with_holds(judge(change, teams, hit, &covers), &held, &covers)
        };
        Ok(Comparison {
            findings: changes.into_iter().zip(affected).map(finding).collect(),
            id: current.id,
            version: current.version,
        })
    }
}

/// For a message's schema: the part of the contract that it describes, and itself under those names.
fn paired(
    found: &FoundSchema,
    promised: &Contract,
    schema: &Contract,
) -> Result<Option<(Contract, Contract)>> {
    let paired =
        matches!(found.origin, SchemaOrigin::Message).then(|| pair_with_message(promised, schema));
    paired.transpose().map_err(|problem| {
        let hint = problem.hint.unwrap_or_default();
        Error::invalid("document", format!("{}; {hint}.", problem.message))
    })
}

/// Where the schema describes objects that stand on a subject: the document as it would be
/// once the schema is registered there.
async fn with_overlay(
    found: &FoundSchema,
    store: &mut Store,
    digest: &str,
    promised: &Contract,
    schema: &Contract,
) -> Result<Option<Contract>> {
    let Ok(Some((described, _))) = paired(found, promised, schema) else {
        return Ok(None);
    };
    let mut objects = described.stored_objects().iter();
    let bound = objects.find(|object| object.extra.schema_parts.is_some());
    let subject = bound
        .and_then(|object| (object.registry_subject.clone()).or(promised.registry_subject.clone()));
    let Some(subject) = subject else {
        return Ok(None);
    };
    let overlay = Overlay::of(store, digest).await?;
    let source = contracts::source(store, digest).await?;
    let rules = registry::inherited(store, &subject).await?;
    let (document, parts) = (found.document.clone(), found.parts.clone());
    let laying = tokio::task::spawn_blocking(move || -> Result<_> {
        let found = Shape::read(&document, parts.as_deref())
            .map_err(|problem| Error::invalid("parts", format!("{}.", problem.message)))?;
        let mut shapes = Vec::new();
        for (name, overlaid) in &overlay.schemas {
            let shape = overlaid.read().map_err(Error::internal)?;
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
    found: &FoundSchema,
    promised: &Contract,
    tables: &Contract,
    overlaid: Option<&Contract>,
) -> Result<Vec<Change>> {
    if let Some(overlaid) = overlaid {
        return Ok(contract::diff(promised, overlaid).changes);
    }
    if let Some((promised, schema)) = paired(found, promised, tables)? {
        let options = DiffOptions {
            partial: Some(Expressible::dbt()),
            ..DiffOptions::default()
        };
        return Ok(contract::diff_with(&promised, &schema, &options).changes);
    }
    // dbt builds a model in whichever schema its target names.
    let located = matches!(found.origin, SchemaOrigin::Database)
        .then(|| Located::new(promised, tables, found.schema.as_deref()))
        .transpose()
        .map_err(|problem| Error::invalid("schema", problem.message))?;
    let tables = located.as_ref().map_or(tables, |located| &located.tables);
    let is_promised = |table: &&Object| promised.objects.iter().any(|own| same_table(own, table));
    let mut compared = tables.objects.iter().filter(is_promised);
    let unknown =
        compared.find(|table| table.fields.is_empty() || found.incomplete.contains(&table.name));
    if let Some(Object { name, .. }) = unknown {
        let advice = match found.origin {
            SchemaOrigin::Database => "Compare with the database itself.",
            _ => {
                "Enforce the model's contract, or run `dbt docs generate` so that catalog.json lies beside the manifest."
            }
        };
        let message = format!("Not all columns of `{name}` are known. {advice}");
        return Err(Error::invalid("document", message));
    }
    let options = DiffOptions {
        partial: Some(match found.origin {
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
        change.rule,
        RuleId::ObjectRemoved | RuleId::FieldRemoved | RuleId::TypeChanged
    )
}

fn judge(
    change: Change,
    affected: Vec<String>,
    unclaimed: Vec<UnaskedReader>,
    covers: &[Cover],
) -> Finding {
    let is_harmless = affected.is_empty() && unclaimed.is_empty();
    let cover = covers
        .iter()
        .find(|cover| !is_harmless && cover.covers(&change));
    Finding {
        passed: is_harmless || cover.is_some_and(|cover| cover.blockers.is_empty()),
        change,
        affected,
        unclaimed,
        proposal: cover.map(|cover| cover.case.proposal.number),
        notice_ends_at: cover.map(|cover| cover.case.proposal.notice_ends_at),
        blockers: cover
            .map(|cover| cover.blockers.clone())
            .unwrap_or_default(),
    }
}

fn is_addition(change: &Change) -> bool {
    matches!(change.rule, RuleId::FieldAdded | RuleId::PiiFieldAdded)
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
