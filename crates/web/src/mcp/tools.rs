//! What each tool takes, and the answers of the smaller ones.

use api::SubscriptionOrigin;
use catalog::glossary::TermFilter;
use catalog::health::{Finding, IncidentFilter, IncidentState, RECENT_DAYS};
use catalog::lineage::{FieldsReader, LinkedField, Neighbour};
use catalog::{Error, Paging, Result, links};
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use search::Search;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Assistant;
use super::compact::{first, flag, shorten, some};

const MAX_HITS: usize = 25;
const MAX_LISTED: usize = 50;

/// Each argument is its name, its JSON type and its description. The first is required.
fn tool(name: &'static str, description: &'static str, arguments: &[(&str, &str, &str)]) -> Tool {
    let properties = arguments.iter().map(|(name, kind, description)| {
        (
            (*name).to_owned(),
            json!({"type": kind, "description": description}),
        )
    });
    let schema = [
        ("type", json!("object")),
        ("properties", properties.collect()),
        ("required", json!([arguments[0].0])),
        ("additionalProperties", json!(false)),
    ];
    let schema = JsonObject::from_iter(schema.map(|(key, value)| (key.to_owned(), value)));
    let annotations = ToolAnnotations::new().read_only(true).open_world(false);
    Tool::new(name, description, schema).annotate(annotations)
}

pub(super) fn all() -> Vec<Tool> {
    let id = ("id", "string", "The contract's id, as `search` gives it.");
    let offset = (
        "offset",
        "integer",
        "The `next_offset` of the answer before.",
    );
    vec![
        tool(
            "search",
            "Find data contracts by name, field, meaning, owner or tag, best first. Typos are forgiven.",
            &[
                (
                    "query",
                    "string",
                    "A few words. Filters can be mixed in: `owner:payments`, `domain:finance`, `pii:true`, `health:failing`. Empty lists all.",
                ),
                ("limit", "integer", "10 unless given, 25 at most."),
                offset,
            ],
        ),
        tool(
            "contract",
            "Read one contract: its purpose, owner, promises, where the data is, and each field's type, meaning and personal data. At most 100 fields at a time.",
            &[
                id,
                (
                    "fields",
                    "string",
                    "Only the fields whose path contains this text.",
                ),
                ("version", "string", "The current version unless given."),
                offset,
            ],
        ),
        tool(
            "health",
            "Tell whether a contract's data can be trusted now: its state, the age of the data, failed checks, open incidents and faults upstream. `unknown` means that there is no evidence, and an open incident outweighs `healthy`.",
            &[id],
        ),
        tool(
            "impact",
            "Tell what breaks if a field is changed: the teams that read it and would have to answer, the readers that were discovered (`unclaimed` ones have no team, and the notice runs for them), the fields computed from it at any distance, and the contracts further down with their owners.",
            &[
                id,
                (
                    "field",
                    "string",
                    "A path such as `orders.total`. The whole contract unless given.",
                ),
                offset,
            ],
        ),
        tool(
            "glossary",
            "Look up a business term or metric: its definition, its formula, and the fields that carry it.",
            &[(
                "term",
                "string",
                "A name or synonym such as `net revenue`. Other words list the terms that contain them, and empty lists all.",
            )],
        ),
    ]
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SearchArguments {
    query: String,
    limit: Option<usize>,
    offset: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HealthArguments {
    id: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ImpactArguments {
    id: String,
    field: Option<String>,
    offset: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GlossaryArguments {
    term: String,
}

fn parse<T: DeserializeOwned>(arguments: JsonObject) -> Result<T> {
    serde_path_to_error::deserialize(Value::Object(arguments))
        .map_err(|fault| Error::invalid("arguments", format!("The arguments are wrong: {fault}.")))
}

fn neighbour(contract: &Neighbour) -> Value {
    json!({
        "id": contract.id,
        "owner": contract.owner,
        "health": contract.health,
        "open_incidents": contract.open_incidents.and_then(some),
        "steps": (contract.depth > 0).then_some(contract.depth),
        "via": contract.via.as_ref().filter(|_| contract.depth > 1),
    })
}

fn reader(reader: &FieldsReader) -> Value {
    json!({"name": reader.name, "team": reader.team, "last_read_at": reader.last_read_at})
}

fn linked(field: &LinkedField) -> Value {
    json!({"contract": field.contract, "table": field.table, "path": field.path, "flow": field.flow})
}

impl Assistant {
    /// `None` if there is no such tool.
    pub(super) async fn call(&self, name: &str, arguments: JsonObject) -> Option<Result<Value>> {
        let answer = async {
            Ok(Some(match name {
                "search" => self.search(parse(arguments)?).await?,
                "contract" => self.contract(parse(arguments)?).await?,
                "health" => self.health(parse(arguments)?).await?,
                "impact" => self.impact(parse(arguments)?).await?,
                "glossary" => self.glossary(parse(arguments)?).await?,
                _ => return Ok::<_, Error>(None),
            }))
        };
        answer.await.transpose()
    }

    async fn search(&self, arguments: SearchArguments) -> Result<Value> {
        let limit = arguments.limit.unwrap_or(10).clamp(1, MAX_HITS);
        let offset = arguments.offset.unwrap_or(0) as usize;
        let (search, paging) = (
            Search::new(&arguments.query),
            Paging::skipping(offset, limit),
        );
        let found = self
            .catalog
            .search()
            .find(&self.actor, &search, &paging)
            .await?;
        let hits = found.items.iter().map(|hit| {
            let contract = &hit.contract;
            json!({
                "id": contract.id,
                "title": shorten(&contract.title, 200),
                "purpose": hit.purpose(),
                "owner": contract.owner,
                "status": contract.status,
                "health": contract.health.state,
                "open_incidents": some(contract.health.open_incidents),
                "has_pii": flag(contract.pii_fields > 0),
                "matching_field": hit.field.as_ref().map(|field| &field.path),
            })
        });
        Ok(json!({
            "total": found.total,
            "contracts": Vec::from_iter(hits),
            "next_offset": found.next.as_ref().map(|_| offset + limit),
            "hint": (found.total == 0).then_some("Try fewer or other words, or look the word up with `glossary`."),
        }))
    }

    async fn health(&self, HealthArguments { id }: HealthArguments) -> Result<Value> {
        let (catalog, actor) = (&self.catalog, &self.actor);
        let health = catalog.contracts().get(actor, &id).await?.health;
        let report = catalog.health().report(actor, &id, RECENT_DAYS).await?;
        let open = IncidentFilter {
            contract: Some(id.clone()),
            state: Some(IncidentState::Open),
            ..IncidentFilter::default()
        };
        let incidents = catalog
            .incidents()
            .list(actor, &open, &Paging::first(10))
            .await?
            .items;
        let incidents = incidents.iter().map(|incident| {
            json!({
                "summary": shorten(&incident.summary, 400),
                "opened_at": incident.opened_at,
                "url": self.url(&links::incident(incident.id)),
            })
        });
        let promises = report.promises.iter().map(|own| {
            json!({"kind": own.kind, "promised": own.promised, "elements": own.elements, "measured": own.measured, "keeping": own.keeping})
        });
        let with = |outcome: Option<bool>| {
            report
                .checks
                .iter()
                .filter(move |check| check.passed == outcome)
        };
        let failed = with(Some(false)).map(|check| {
            json!({"name": check.name, "path": check.path, "severity": check.severity, "failed_rows": check.failed_rows})
        });
        Ok(json!({
            "id": id,
            "state": health.state,
            "since": health.since,
            "now": catalog.now(),
            "checked_at": health.checked_at,
            "data_updated_at": health.data_updated_at,
            "reason": report.reason.as_ref().map(Finding::describe),
            "error": report.error,
            "promises": first(10, promises),
            "checks": {"passed": with(Some(true)).count(), "failed": with(Some(false)).count(), "not_run": with(None).count()},
            "failed_checks": first(20, failed),
            "open_incidents": Vec::from_iter(incidents),
            "unwell_upstream": Vec::from_iter(report.unwell_upstream.iter().map(neighbour)),
            "url": self.url(&format!("{}?tab=health", links::contract(&id))),
        }))
    }

    async fn impact(&self, arguments: ImpactArguments) -> Result<Value> {
        let offset = arguments.offset.unwrap_or(0) as usize;
        let (id, paging) = (&arguments.id, Paging::skipping(offset, MAX_LISTED));
        let field = arguments.field.as_deref();
        let impact = self
            .catalog
            .lineage()
            .impact_from(&self.actor, id, field, &paging, &paging)
            .await?;
        let teams = impact.teams.iter().skip(offset).take(MAX_LISTED).map(|team| {
            let names = team.subscriptions.iter().map(|own| json!(own.name));
            let found = team.subscriptions.iter().filter(|own| own.origin == SubscriptionOrigin::Discovered);
            let found = found.map(|own| json!({"name": own.name, "last_read_at": own.last_read_at}));
            json!({"team": team.team, "must_answer": team.asked, "subscriptions": first(5, names), "discovered": first(5, found)})
        });
        let end = offset + MAX_LISTED;
        let readers = |all: &[FieldsReader]| {
            Vec::from_iter(all.iter().skip(offset).take(MAX_LISTED).map(reader))
        };
        let lengths = [
            impact.teams.len(),
            impact.unclaimed.len(),
            impact.occasional.len(),
        ];
        let has_more = impact.downstream.next.is_some()
            || impact.fields_next.is_some()
            || lengths.iter().any(|length| *length > end);
        Ok(json!({
            "id": id,
            "field": impact.field,
            "draft": flag(impact.draft),
            "notice_period": impact.notice_period,
            "teams_that_must_answer": impact.teams.iter().filter(|team| team.asked).count(),
            "teams": Vec::from_iter(teams),
            "unclaimed_readers": readers(&impact.unclaimed),
            "occasional_readers": readers(&impact.occasional),
            "fields_computed_from_it": Vec::from_iter(impact.fields.iter().map(linked)),
            "also_reached": Vec::from_iter(impact.also_reached.iter().map(linked)),
            "contracts_downstream": Vec::from_iter(impact.downstream.items.iter().map(neighbour)),
            "next_offset": has_more.then_some(end),
            "url": self.url(&links::impact(id, impact.field.as_deref().unwrap_or_default())),
        }))
    }

    async fn glossary(&self, GlossaryArguments { term }: GlossaryArguments) -> Result<Value> {
        let (catalog, actor, paging) = (&self.catalog, &self.actor, Paging::first(MAX_HITS));
        let found = match catalog.glossary().term(actor, &term).await {
            Err(Error::NotFound(_)) => return self.similar_terms(term).await,
            found => found?,
        };
        let uses = catalog
            .glossary()
            .term_uses(actor, &found.slug, &paging)
            .await?
            .items;
        let uses = uses.iter().map(|own| {
            json!({
                "contract": own.contract,
                "path": own.path,
                "health": own.health,
                "open_incidents": some(own.open_incidents),
            })
        });
        Ok(json!({
            "name": found.name,
            "kind": found.kind,
            "definition": found.definition,
            "formula": found.formula,
            "synonyms": found.synonyms,
            "owner": found.owner,
            "changed_at": found.changed_at,
            "total_uses": found.uses,
            "uses": Vec::from_iter(uses),
            "url": self.url(&links::term(&found.slug)),
        }))
    }

    async fn similar_terms(&self, text: String) -> Result<Value> {
        let filter = TermFilter {
            q: Some(text),
            ..TermFilter::default()
        };
        let found = self
            .catalog
            .glossary()
            .terms(&self.actor, &filter, &Paging::first(MAX_LISTED))
            .await?;
        let terms = found
            .items
            .iter()
            .map(|term| json!({"name": term.name, "definition": shorten(&term.definition, 160)}));
        let hint = match (found.items.is_empty(), found.next.is_some()) {
            (true, _) => {
                "No term has these words. Try one word, or `search` for fields that mention it."
            }
            (_, true) => "There are more. Call again with a name, or with a word to narrow them.",
            _ => "Call again with one of these names for all about it.",
        };
        Ok(json!({"terms": Vec::from_iter(terms), "hint": hint}))
    }
}
