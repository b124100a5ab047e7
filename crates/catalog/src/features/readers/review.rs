//! The lists in which people decide on readers. A database user or a consumer group may be known
//! from several sources, and a decision holds for all of them, so here it is one entry.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use api::{Page, ReaderKind};
use contract::matching::Matcher;

use super::listing::known;
use super::row::{ROWS, distinction};
use super::trace::EVERYTHING;
use super::{KnownReader, NAMES_AT_ONCE, ReaderState, ReadersArea, Row};
use crate::base::access::Action;
use crate::base::db::Store;
use crate::base::{Actor, Paging, Result, secrets};
use crate::features::subscriptions;

words! {
    /// The first four are a team's. The others hold the readers that have no team.
    pub enum ReaderList {
        Waiting = "waiting",
        /// Adopted, or given a purpose.
        Reviewed = "reviewed",
        Muted = "muted",
        Own = "own",
        Unclaimed = "unclaimed",
        SetAside = "set_aside",
        Occasional = "occasional",
    }
}

#[derive(Debug, Clone)]
pub struct ReviewFilter {
    pub list: ReaderList,
    /// Whose readers. Without it, those that have no team.
    pub team: Option<String>,
    pub contract: Option<String>,
    /// The owner of the contracts that are read.
    pub owner: Option<String>,
    /// Words of the reader's name, its contract or its source.
    pub q: Option<String>,
}

pub struct ReaderReview {
    /// By name.
    pub entries: Page<ReviewEntry>,
    /// How many entries of each list fit the filter. An empty list is left out.
    pub counts: HashMap<ReaderList, usize>,
}

pub struct ReviewEntry {
    /// As each source shows it, oldest first. Never empty.
    pub sightings: Vec<KnownReader>,
    pub contract_title: String,
    pub owner: String,
    /// What any of them reads. Empty means all.
    pub fields: Vec<String>,
    /// Its team has a declared subscription of its name.
    pub is_declared: bool,
    /// Stands for its team and its fields, so that a decision is bound to them.
    pub fingerprint: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct WaitingReaders {
    /// The team's own, on which it has not decided.
    pub to_review: usize,
    /// Those of the team's contracts.
    pub unclaimed: usize,
}

record! {
    struct Brief {
        id: i64,
        name: String,
        contract: String,
        kind: ReaderKind,
        state: ReaderState,
        has_purpose: bool,
        is_declared: bool,
        source: String,
        title: String,
        owner: String,
    }
}

const DECLARED: &str = "FROM subscriptions d WHERE d.contract = r.contract AND d.team = r.team
    AND d.name = r.name AND d.origin = 'declared'";

/// [`distinction`] in SQL.
const DISTINCTION: &str = "CASE WHEN r.kind IN ('user', 'consumer_group') THEN 0 ELSE r.id END";

/// `rows` are one reader in all its sources.
pub(crate) fn fingerprint<'a>(rows: impl IntoIterator<Item = &'a Row>) -> String {
    let (mut team, mut paths) = ("", BTreeSet::new());
    for row in rows {
        team = row.team.as_deref().unwrap_or_default();
        let all = row.fields.is_empty().then_some(EVERYTHING);
        paths.extend(row.fields.iter().map(String::as_str).chain(all));
    }
    let hash = secrets::hash_parts([team].into_iter().chain(paths));
    hash.chars().take(12).collect()
}

fn list_of(sightings: &[Brief], has_team: bool) -> ReaderList {
    use ReaderState::*;
    let any = |state| sightings.iter().any(|own| own.state == state);
    let counting = || (sightings.iter()).filter(|own| matches!(own.state, Subscribed | Occasional));
    match has_team {
        false if any(Unclaimed) => ReaderList::Unclaimed,
        false if any(SetAside) => ReaderList::SetAside,
        false => ReaderList::Occasional,
        true if counting().any(|own| own.has_purpose || own.is_declared) => ReaderList::Reviewed,
        true if counting().next().is_some() => ReaderList::Waiting,
        true if any(Muted) => ReaderList::Muted,
        true => ReaderList::Own,
    }
}

async fn briefs(store: &mut Store, filter: &ReviewFilter) -> Result<Vec<Brief>> {
    let select = |condition: &str| {
        format!(
            "SELECT r.id, r.name, r.contract, r.kind, r.state, s.name AS source, c.title, c.owner,
                 CAST(CASE WHEN r.purpose IS NULL THEN 0 ELSE 1 END AS BIGINT) AS has_purpose,
                 (SELECT COUNT(*) {DECLARED}) AS is_declared
             FROM readers r JOIN reader_sources s ON s.id = r.source
             JOIN contracts c ON c.id = r.contract WHERE {condition} [filters]"
        )
    };
    let query = match &filter.team {
        Some(team) => sql!(select("r.team = $1"), team)
            .filter("r.contract = ?", filter.contract.as_ref())
            .filter("c.owner = ?", filter.owner.as_ref()),
        None => sql!(select("r.team IS NULL"))
            .filter("r.contract = ?", filter.contract.as_ref())
            .filter("c.owner = ?", filter.owner.as_ref()),
    };
    query.all(store).await
}

async fn entries(store: &mut Store, readers: Vec<Vec<Brief>>) -> Result<Vec<ReviewEntry>> {
    let ids = Vec::from_iter(readers.iter().flatten().map(|own| own.id));
    let mut rows = HashMap::new();
    for some in ids.chunks(NAMES_AT_ONCE) {
        let query = sql!(format!("{ROWS} WHERE r.id IN [list]")).list(some);
        let found: Vec<Row> = query.all(store).await?;
        rows.extend(found.into_iter().map(|row| (row.id, row)));
    }
    let entry = |briefs: Vec<Brief>| {
        let mut own = Vec::from_iter(briefs.iter().filter_map(|brief| rows.remove(&brief.id)));
        own.sort_by_key(|row| row.id);
        let fields = own.iter().map(|row| row.fields.clone());
        let first = briefs.into_iter().next()?;
        Some(ReviewEntry {
            fields: fields.reduce(|all, more| subscriptions::union(&all, &more))?,
            fingerprint: fingerprint(&own),
            sightings: own.into_iter().map(known).collect(),
            contract_title: first.title,
            owner: first.owner,
            is_declared: first.is_declared,
        })
    };
    Ok(readers.into_iter().filter_map(entry).collect())
}

impl ReadersArea<'_> {
    pub async fn review(
        self,
        actor: &Actor,
        filter: &ReviewFilter,
        paging: &Paging,
    ) -> Result<ReaderReview> {
        actor.require(Action::ReadInternal)?;
        let mut store = self.db.read().await?;
        let mut readers: BTreeMap<_, Vec<Brief>> = BTreeMap::new();
        for own in briefs(&mut store, filter).await? {
            let name = (own.name.to_lowercase(), own.name.clone());
            let key = (
                name,
                own.contract.clone(),
                own.kind.as_str(),
                distinction(own.kind, own.id),
            );
            readers.entry(key).or_default().push(own);
        }
        let matcher = Matcher::new(filter.q.as_deref().unwrap_or_default());
        let fits =
            |own: &Brief| matcher.matches([&own.name, &own.contract, &own.title, &own.source]);
        let (mut counts, mut shown) = (HashMap::new(), Vec::new());
        for reader in readers.into_values().filter(|own| own.iter().any(fits)) {
            let list = list_of(&reader, filter.team.is_some());
            *counts.entry(list).or_default() += 1;
            shown.extend((list == filter.list).then_some(reader));
        }
        let Page { items, next } = paging.slice(shown)?;
        let items = entries(&mut store, items).await?;
        Ok(ReaderReview {
            entries: Page { items, next },
            counts,
        })
    }

    /// The lengths of the lists that a team should look at.
    pub async fn waiting(self, actor: &Actor, team: &str) -> Result<WaitingReaders> {
        actor.require(Action::ReadInternal)?;
        let mut store = self.db.read().await?;
        let to_review = sql!(
            format!(
                "SELECT COUNT(*) FROM (SELECT r.contract FROM readers r
                     WHERE r.team = $1 AND r.state IN ('subscribed', 'occasional')
                         AND NOT EXISTS (SELECT 1 {DECLARED})
                     GROUP BY r.contract, r.name, r.kind, {DISTINCTION}
                     HAVING COUNT(r.purpose) = 0) AS waiting"
            ),
            team
        );
        let unclaimed =
            sql!(
            format!("SELECT COUNT(*) FROM (SELECT DISTINCT r.contract, r.name, r.kind, {DISTINCTION}
                 FROM contracts c JOIN readers r ON r.contract = c.id
                 WHERE c.owner = $1 AND r.state = 'unclaimed') AS waiting"),
            team
        );
        Ok(WaitingReaders {
            to_review: to_review.one(&mut store).await?,
            unclaimed: unclaimed.one(&mut store).await?,
        })
    }
}
