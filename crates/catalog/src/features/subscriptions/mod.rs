//! Who reads which fields. A subscription belongs to a contract, so it outlives every version.

pub(crate) mod choices;
mod confirmation;
mod discover;
mod reading;
mod terms;

use std::collections::{HashMap, HashSet};

use api::{Choice, HealthState, Page, SubscriptionOrigin};
use contract::{Change, Contract, Level};
use jiff::Timestamp;
use serde::Serialize;

pub(crate) use confirmation::{CONFIRMATION_PERIOD, ask_to_confirm};
pub(crate) use reading::{FieldIndex, reads, uncovered, union};
pub use terms::{Subscribed, SubscriptionKey};
pub(crate) use terms::{Terms, announce, check, delete, existing, find, insert, update};

use crate::base::db::{Db, Store, Tx};
use crate::base::{Actor, Paging, Result, contracts};

/// What a guest sees in place of a discovered reader's name.
pub(crate) const HIDDEN_NAME: &str = "a discovered reader";

record! {
    #[derive(Debug, Clone)]
    pub struct Subscription {
        pub id: i64,
        pub contract: String,
        pub contract_title: String,
        pub contract_health: HealthState,
        pub contract_open_incidents: usize,
        pub team: String,
        /// The dashboard, model or job that reads the data.
        pub name: String,
        /// Empty for a discovered one that has not been given any.
        pub purpose: String,
        pub origin: SubscriptionOrigin,
        /// The name of the discovered readers that it was made for.
        pub reader: Option<String>,
        pub last_read_at: Option<Timestamp>,
        /// The address of the dashboard or job.
        pub url: Option<String>,
        /// The platform team that made it, until its own team has saved it.
        pub subscribed_by: Option<String>,
        /// The paths that it reads. Empty means all.
        pub fields: Vec<String>,
        /// Whether risky changes to its fields ask its team too.
        pub is_strict: bool,
        /// Its fields that have gone or followed a guess, until the team has chosen anew.
        pub choices: Vec<Choice>,
        /// The version that it is built against.
        pub version: String,
        /// The contract whose `upstream` list made this subscription.
        pub downstream: Option<String>,
        pub confirmed_at: Timestamp,
        /// Those of `fields` that the current version does not have.
        pub missing_fields: Vec<String> = Vec::new(),
        /// None of its fields is in the current version.
        pub orphaned: bool = false,
        /// A breaking change has been released since its version.
        pub behind: bool = false,
        /// Its version has been undone.
        pub undone: bool,
        /// It was last confirmed over a year ago.
        pub needs_confirmation: bool = false,
        /// Governance's comment, if it has rejected this access to personal data.
        pub rejection: Option<String>,
        pub(crate) line: Option<i64>,
        current_line: i64,
        current_digest: String,
        index: FieldIndex = FieldIndex::default(),
    }
}

impl From<Subscription> for api::Subscription {
    fn from(subscription: Subscription) -> Self {
        Self {
            id: subscription.id,
            contract: subscription.contract,
            contract_title: subscription.contract_title,
            contract_health: subscription.contract_health.into(),
            contract_open_incidents: subscription.contract_open_incidents,
            team: subscription.team,
            name: subscription.name,
            purpose: subscription.purpose,
            origin: subscription.origin.into(),
            last_read_at: subscription.last_read_at,
            url: subscription.url,
            subscribed_by: subscription.subscribed_by,
            fields: subscription.fields,
            is_strict: subscription.is_strict,
            choices: subscription.choices,
            version: subscription.version,
            downstream: subscription.downstream,
            confirmed_at: subscription.confirmed_at,
            missing_fields: subscription.missing_fields,
            orphaned: subscription.orphaned,
            behind: subscription.behind,
            undone: subscription.undone,
            needs_confirmation: subscription.needs_confirmation,
        }
    }
}

impl Subscription {
    pub fn is_discovered(&self) -> bool {
        self.origin == SubscriptionOrigin::Discovered
    }

    /// Whether it reads this field or object, something in it, or something that holds it.
    pub fn reads(&self, path: &str) -> bool {
        self.index.reads(&self.fields, path)
    }

    pub(crate) fn is_asked_about(&self, change: &Change) -> bool {
        match change.level {
            Level::Breaking => change.path.is_empty() || self.reads(&change.path),
            Level::Risky => self.is_strict && !change.path.is_empty() && self.reads(&change.path),
            Level::Safe | Level::None => false,
        }
    }
}

const SUBSCRIPTIONS: &str = "
    SELECT s.*, c.title AS contract_title, c.health AS contract_health, v.line AS current_line,
        v.digest AS current_digest,
        (SELECT COUNT(*) FROM incidents i
         WHERE i.contract = c.id AND i.state = 'open') AS contract_open_incidents,
        (SELECT CASE WHEN a.state = 'rejected' THEN a.comment END FROM access_reviews a
         WHERE a.subscription = s.id AND a.closed_at IS NULL) AS rejection,
        (SELECT MAX(old.line) FROM versions old
         WHERE old.contract = s.contract AND old.version = s.version) AS line,
        (SELECT COUNT(*) FROM versions old WHERE old.contract = s.contract
         AND old.version = s.version AND old.revision = 1 AND old.undo_reason IS NOT NULL) AS undone
    FROM subscriptions s JOIN contracts c ON c.id = s.contract
    JOIN versions v ON v.contract = s.contract AND v.state = 'current'";

/// The stored facts of every subscription to a contract, by team.
pub(crate) async fn all(store: &mut Store, contract: &str) -> Result<Vec<Subscription>> {
    of_team(store, contract, None).await
}

/// The same for one team, if one is named.
pub(crate) async fn of_team(
    store: &mut Store,
    contract: &str,
    team: Option<&str>,
) -> Result<Vec<Subscription>> {
    let mut found: Vec<Subscription> = sql!(
        format!("{SUBSCRIPTIONS} WHERE s.contract = $1 [filters]"),
        contract
    )
    .filter("s.team = ?", team)
    .all(store)
    .await?;
    found.sort_by(|a, b| (&a.team, &a.name).cmp(&(&b.team, &b.name)));
    hide_from_guests(store, &mut found);
    Ok(found)
}

fn hide_from_guests(store: &Store, subscriptions: &mut [Subscription]) {
    for own in subscriptions {
        if store.is_for_guest && own.reader.is_some() {
            (own.name, own.url) = (HIDDEN_NAME.to_owned(), None);
            own.reader = Some(own.name.clone());
        }
    }
}

/// The stored facts of a team's subscriptions to any contract, oldest first.
pub(crate) async fn held_by(store: &mut Store, team: &str) -> Result<Vec<Subscription>> {
    let text = format!("{SUBSCRIPTIONS} WHERE s.team = $1 ORDER BY s.id");
    sql!(text, team).all(store).await
}

/// Those that have one of these names, or were made for readers of one.
pub(crate) async fn for_readers(
    store: &mut Store,
    contract: &str,
    names: &[String],
) -> Result<Vec<Subscription>> {
    let mut found: Vec<Subscription> = Vec::new();
    for some in names.chunks(250) {
        for column in ["name", "reader"] {
            let text = format!("{SUBSCRIPTIONS} WHERE s.contract = $1 AND s.{column} IN [list]");
            let query = sql!(text, contract).list(some);
            found.extend(query.all::<Subscription, _>(store).await?);
        }
    }
    found.sort_by_key(|own| own.id);
    found.dedup_by_key(|own| own.id);
    Ok(found)
}

async fn by_id(store: &mut Store, id: i64) -> Result<Option<Subscription>> {
    sql!(format!("{SUBSCRIPTIONS} WHERE s.id = $1"), id)
        .optional(store)
        .await
}

/// With what follows from the current version and the clock.
pub(crate) async fn get(store: &mut Store, id: i64) -> Result<Subscription> {
    let query = sql!(format!("{SUBSCRIPTIONS} WHERE s.id = $1"), id);
    let mut found: [Subscription; 1] = [query.one(store).await?];
    complete(store, &mut found).await?;
    let [subscription] = found;
    Ok(subscription)
}

/// The one that a contract's `upstream` entry has made.
pub(crate) async fn made_by(
    tx: &mut Tx,
    upstream: &str,
    downstream: &str,
) -> Result<Option<Subscription>> {
    let text = format!("{SUBSCRIPTIONS} WHERE s.contract = $1 AND s.downstream = $2");
    sql!(text, upstream, downstream).optional(tx).await
}

pub(crate) async fn teams(store: &mut Store, contract: &str) -> Result<Vec<String>> {
    sql!(
        "SELECT DISTINCT team FROM subscriptions WHERE contract = $1",
        contract
    )
    .all(store)
    .await
}

/// Everything that a subscription can name: objects, their rows alone, and fields at any depth.
pub(crate) fn paths(model: &Contract) -> HashSet<String> {
    let objects = model.objects.iter().map(|object| object.name.clone());
    objects
        .flat_map(|name| [format!("{name}[]"), name])
        .chain(model.fields().into_iter().map(|at| at.path))
        .collect()
}

/// Fills in what follows from the current version and the clock.
async fn complete(store: &mut Store, subscriptions: &mut [Subscription]) -> Result<()> {
    let narrow = subscriptions.iter().filter(|s| !s.fields.is_empty());
    let digests: HashSet<String> = narrow.map(|s| s.current_digest.clone()).collect();
    let models = contracts::load_many(store, digests.into_iter().collect()).await?;
    let known: HashMap<_, _> = models
        .iter()
        .map(|(digest, model)| (digest, paths(model)))
        .collect();
    for subscription in subscriptions {
        if let Some(known) = known.get(&subscription.current_digest) {
            let missing = subscription
                .fields
                .iter()
                .filter(|path| !known.contains(*path));
            subscription.missing_fields = missing.cloned().collect();
        }
        subscription.orphaned = !subscription.fields.is_empty()
            && subscription.missing_fields.len() == subscription.fields.len();
        subscription.behind = subscription
            .line
            .is_some_and(|line| line < subscription.current_line);
        subscription.needs_confirmation = !subscription.is_discovered()
            && confirmation::due(subscription.confirmed_at) <= store.now;
    }
    Ok(())
}

#[derive(Debug, Clone, Copy, Default)]
pub struct SubscriptionFilter<'a> {
    pub contract: Option<&'a str>,
    pub team: Option<&'a str>,
}

/// Who reads one field.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct FieldReaders {
    pub path: String,
    /// Empty if nobody reads it.
    pub teams: Vec<String>,
}

/// Reading and confirming subscriptions.
#[derive(Clone, Copy)]
pub struct SubscriptionsArea<'a> {
    pub(crate) db: &'a Db,
}

impl SubscriptionsArea<'_> {
    /// Oldest first.
    pub async fn list(
        self,
        actor: &Actor,
        filter: SubscriptionFilter<'_>,
        paging: &Paging,
    ) -> Result<Page<Subscription>> {
        let mut store = self.db.browse(actor).await?;
        if let Some(id) = filter.contract {
            contracts::owner(&mut store, id).await?;
        }
        let found = sql!(
            format!("{SUBSCRIPTIONS} WHERE s.id > $1 [filters] ORDER BY s.id LIMIT $2"),
            paging.key(0_i64)?,
            paging.rows()
        )
        .filter("s.contract = ?", filter.contract)
        .filter("s.team = ?", filter.team)
        .all(&mut store)
        .await?;
        let mut page = paging.page(found, |subscription: &Subscription| subscription.id);
        complete(&mut store, &mut page.items).await?;
        hide_from_guests(&store, &mut page.items);
        Ok(page)
    }

    /// The teams that read each field of the current version, in the contract's order.
    pub async fn field_readers(
        self,
        actor: &Actor,
        id: &str,
        paging: &Paging,
    ) -> Result<Page<FieldReaders>> {
        let mut store = self.db.browse(actor).await?;
        let current = contracts::Current::get(&mut store, id).await?;
        let subscriptions = all(&mut store, id).await?;
        let skipped = paging.key(0_u32)? as usize;
        let fields = current.model.fields().into_iter().skip(skipped);
        let readers = fields.take(paging.size() + 1).map(|at| {
            let reading = subscriptions.iter().filter(|s| s.reads(&at.path));
            let mut teams: Vec<String> = reading.map(|s| s.team.clone()).collect();
            teams.dedup();
            FieldReaders {
                path: at.path,
                teams,
            }
        });
        Ok(paging.page(readers.collect(), |_| skipped + paging.size()))
    }
}
