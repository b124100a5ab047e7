//! "What if I change this field?"

use std::collections::HashSet;

use api::{Page, SubscriptionOrigin};
use contract::Contract;
use jiff::Timestamp;
use serde::Serialize;

use super::LineageArea;
use super::fields::{LinkedField, linked};
use super::readers::{self, FieldsReader};
use crate::base::access::Action;
use crate::base::contracts::Current;
use crate::base::field_links::{Spot, Tie, Trace, Tracer};
use crate::base::lineage::{self, Direction, Neighbour, Spared};
use crate::base::{Actor, Error, Paging, Result, words};
use crate::features::readers::{ReaderState, of_contract};
use crate::features::subscriptions::{self, Subscription};

const FIELDS_ON_A_PAGE: usize = 1000;

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct Impact {
    pub contract: String,
    /// The full path. Null for a change to the whole contract.
    pub field: Option<String>,
    /// A draft promises nothing, so nobody is asked.
    pub draft: bool,
    /// The notice that a breaking change runs, such as `14 days`.
    pub notice_period: String,
    /// The teams that read the field.
    pub teams: Vec<HitTeam>,
    /// How many teams subscribe to other fields only.
    pub unaffected_teams: usize,
    /// Its regular readers that have no team. A breaking change runs the notice for them.
    pub unclaimed: Vec<FieldsReader>,
    /// Those that read it now and then, and hold nothing up.
    pub occasional: Vec<FieldsReader>,
    /// The contracts that could carry the change further, nearest first.
    pub downstream: Page<Neighbour>,
    /// The contracts' fields that are copied or computed from it, nearest first.
    pub fields: Vec<LinkedField>,
    /// What else it reaches: columns that no contract describes, and tables whose rows it decides.
    pub also_reached: Vec<LinkedField>,
    /// The `fields_cursor` for more of those two lists.
    pub fields_next: Option<String>,
    /// True if they stop at the nearest 50,000.
    pub fields_cut: bool,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct HitTeam {
    pub team: String,
    /// Whether a breaking change would wait for its answer. The producer is only told.
    pub asked: bool,
    pub subscriptions: Vec<HitSubscription>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct HitSubscription {
    pub name: String,
    pub purpose: String,
    /// The address of the dashboard or job.
    pub url: Option<String>,
    /// Whether it reads the whole contract, as against fields that it names.
    pub all_fields: bool,
    pub origin: SubscriptionOrigin,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_read_at: Option<Timestamp>,
}

/// The path that somebody means. The end of a path will do where only one field has it.
pub(super) fn resolve(model: &Contract, written: &str) -> Result<String> {
    let objects = model.objects.iter().map(|object| object.name.clone());
    let paths: Vec<String> = objects
        .chain(model.fields().into_iter().map(|at| at.path))
        .collect();
    if let Some(path) = paths.iter().find(|path| *path == written) {
        return Ok(path.clone());
    }
    let written: String = written.trim().chars().take(200).collect();
    let ending = format!(".{}", written.to_lowercase());
    let mut near: Vec<&String> = paths
        .iter()
        .filter(|path| format!(".{}", path.to_lowercase()).ends_with(&ending))
        .collect();
    if let [only] = near.as_slice() {
        return Ok((*only).clone());
    }
    if near.is_empty() {
        let name = |path: &str| path.rsplit('.').next().unwrap_or_default().to_lowercase();
        let wanted = name(&written);
        near.extend(
            paths
                .iter()
                .filter(|path| strsim::jaro_winkler(&name(path), &wanted) > 0.85),
        );
    }
    let quoted = |paths: &[&String]| words::list(paths.iter().map(|path| format!("`{path}`")));
    let hint = match (near.is_empty(), paths.get(1)) {
        (false, _) => format!(" It has {}.", quoted(&near)),
        (true, Some(example)) => format!(" A path is written like `{example}`."),
        (true, None) => String::new(),
    };
    let message = format!("`{}` has no field `{written}`.{hint}", model.id);
    Err(Error::invalid("field", message))
}

/// The pairs of contracts that the trace passes. `None` if it may have missed one.
fn carriers(trace: &Trace) -> Option<HashSet<(String, String)>> {
    let contract = |at: usize| trace.stops[at].spot.contract.clone();
    let pairs = trace.hops.iter();
    let pairs = pairs.filter_map(|hop| contract(hop.near).zip(contract(hop.far)));
    (!trace.is_cut).then(|| pairs.collect())
}

impl LineageArea<'_> {
    /// Whom a change to the field would reach, or without a field, one to the whole contract.
    /// `paging` is for the contracts downstream.
    pub async fn impact(
        self,
        actor: &Actor,
        id: &str,
        field: Option<&str>,
        paging: &Paging,
    ) -> Result<Impact> {
        self.impact_from(actor, id, field, paging, &Paging::default())
            .await
    }

    /// The same with a page of the fields, which holds 1,000 unless it says otherwise.
    pub async fn impact_from(
        self,
        actor: &Actor,
        id: &str,
        field: Option<&str>,
        paging: &Paging,
        of_fields: &Paging,
    ) -> Result<Impact> {
        let mut store = self.db.browse(actor).await?;
        let current = Current::get(&mut store, id).await?;
        let field = field.filter(|field| !field.trim().is_empty());
        let field = field
            .map(|path| resolve(&current.model, path))
            .transpose()?;
        let is_hit = |s: &&Subscription| field.as_ref().is_none_or(|path| s.reads(path));
        let subscriptions = subscriptions::all(&mut store, id).await?;
        let (mut teams, mut unaffected_teams) = (Vec::new(), 0);
        for own in subscriptions.chunk_by(|a, b| a.team == b.team) {
            let hit = own.iter().filter(is_hit).map(|s| HitSubscription {
                name: s.name.clone(),
                purpose: s.purpose.clone(),
                url: s.url.clone(),
                all_fields: s.fields.is_empty(),
                origin: s.origin,
                last_read_at: s.last_read_at,
            });
            let team = HitTeam {
                team: own[0].team.clone(),
                asked: own[0].team != current.owner && !current.is_draft(),
                subscriptions: hit.collect(),
            };
            match team.subscriptions.is_empty() {
                true => unaffected_teams += 1,
                false => teams.push(team),
            }
        }
        // A contract that has said which fields it is built from is spared by the others.
        let neighbours: HashSet<String> = subscriptions
            .iter()
            .filter(|s| !is_hit(s))
            .filter_map(|s| s.downstream.clone())
            .collect();
        let start = vec![Spot::field(id, field.as_deref().unwrap_or_default())];
        let mut tracer = Tracer::new(Direction::Downstream);
        let mut values = tracer
            .trace(&mut store, start.clone(), Tie::Computed)
            .await?;
        super::fields::hide_from_guests(&store, &mut values);
        let carriers = match field {
            Some(_) => carriers(&tracer.trace(&mut store, start, Tie::Filters).await?),
            None => None,
        };
        let spared = Spared {
            neighbours,
            carriers,
        };
        let of_fields = Paging {
            limit: of_fields.limit.or(Some(FIELDS_ON_A_PAGE)),
            cursor: of_fields.cursor.clone(),
        };
        let (fields, others): (Vec<_>, Vec<_>) = (linked(&values).into_iter())
            .partition(|own| own.table.is_none() && own.flow.carries_value());
        let (fields, others) = (of_fields.slice(fields)?, of_fields.slice(others)?);
        // Database users are people's names, so a public catalog shows none.
        let found = match actor.may(Action::ReadInternal) {
            true => of_contract(&mut store, id).await?,
            false => Vec::new(),
        };
        Ok(Impact {
            unclaimed: readers::in_state(&found, ReaderState::Unclaimed, field.as_deref()),
            occasional: readers::in_state(&found, ReaderState::Occasional, field.as_deref()),
            fields: fields.items,
            also_reached: others.items,
            fields_next: fields.next.or(others.next),
            fields_cut: values.is_cut,
            downstream: lineage::walk(&mut store, id, Direction::Downstream, &spared, paging)
                .await?,
            draft: current.is_draft(),
            notice_period: contract::quantity::format_duration(current.model.policy.notice_period),
            contract: current.id,
            field,
            teams,
            unaffected_teams,
        })
    }
}
