//! What a person's teams have to do, what they own and what they read.

mod proposals;

use api::{ContractSummary, Page};
use jiff::Timestamp;
use store::Query;

use crate::base::access::Action;
use crate::base::db::{Db, Store};
use crate::base::{Actor, Paging, Result, clock, contracts};
use crate::features::personal_data;
use crate::features::subscriptions::CONFIRMATION_PERIOD;

/// Of each kind.
pub const MAX_TASKS: usize = 10;

words! {
    pub enum TaskKind {
        /// A team objects to a proposal. The subject of this and the next two is its version.
        Objection = "objection",
        /// A proposal needs to take in a newer version.
        Outdated = "outdated",
        /// Nothing blocks a proposal, and no release time will ship it.
        Release = "release",
        /// Another team offers its contract.
        Offer = "offer",
        /// Governance rejected a live field. The subject is its path.
        RejectedField = "rejected_field",
        /// Governance rejected the team's access to personal data. The subject is the subscription.
        RejectedAccess = "rejected_access",
        /// The same for the contract's owner, with the team that reads.
        RejectedReader = "rejected_reader",
        /// A consumer asks for a change. The subject is the request's title.
        Request = "request",
        /// A field of a subscription has gone, or has followed a guess. The subject is its name.
        Choice = "choice",
        /// A subscription is built against a version that has a sunset. The subject is its name.
        Migration = "migration",
        /// A subscription is built against a version that was undone. The subject is its name.
        Undone = "undone",
        /// A subscription is due for its yearly confirmation. The subject is its name.
        Confirmation = "confirmation",
    }
}

impl TaskKind {
    /// In the order in which they are shown.
    const ALL: [Self; 12] = [
        Self::Objection,
        Self::Outdated,
        Self::Release,
        Self::Offer,
        Self::RejectedField,
        Self::RejectedAccess,
        Self::RejectedReader,
        Self::Request,
        Self::Choice,
        Self::Undone,
        Self::Migration,
        Self::Confirmation,
    ];
}

record! {
    #[derive(Debug, Clone)]
    pub struct Task {
        pub kind: TaskKind,
        pub contract: String,
        pub title: String,
        pub subject: String,
        /// The other team for an objection, an offer or a request, else the actor's own.
        pub team: String,
        /// That of a proposal or a request.
        pub number: Option<i64>,
    }
}

impl Task {
    /// The proposal that it is about.
    pub fn proposal(&self) -> Option<i64> {
        use TaskKind::{Objection, Outdated, Release};
        self.number
            .filter(|_| matches!(self.kind, Objection | Outdated | Release))
    }
}

/// The unwell come first.
const BY_HEALTH: &str = "ORDER BY CASE c.health WHEN 'failing' THEN 0 WHEN 'stale' THEN 1
    WHEN 'degraded' THEN 2 ELSE 3 END";

fn teams(actor: &Actor) -> Vec<&str> {
    actor.teams.iter().map(|team| team.slug.as_str()).collect()
}

/// The tasks of a kind that rows show by themselves. `None` for those of proposals.
fn stored_tasks(kind: TaskKind, now: Timestamp, limit: i64, skipped: i64) -> Option<Query> {
    const NO_NUMBER: &str = "CAST(NULL AS BIGINT) AS number";
    const IS_UNDONE: &str = "EXISTS (SELECT 1 FROM versions old WHERE old.contract = s.contract
        AND old.version = s.version AND old.revision = 1 AND old.undo_reason IS NOT NULL)";
    let subscriptions = |condition: &str| {
        format!(
            "s.name AS subject, s.team, {NO_NUMBER}
             FROM subscriptions s JOIN contracts c ON c.id = s.contract
             WHERE s.team IN [list] AND {condition} ORDER BY s.id"
        )
    };
    let rejected_access = |team: &str| {
        format!(
            "a.name AS subject, a.team, {NO_NUMBER}
             FROM access_reviews a JOIN contracts c ON c.id = a.contract
             WHERE a.state = 'rejected' AND a.closed_at IS NULL AND {team} IN [list] ORDER BY a.id"
        )
    };
    let rest = match kind {
        TaskKind::Objection | TaskKind::Outdated | TaskKind::Release => return None,
        TaskKind::Offer => format!(
            "c.offered_to AS subject, c.owner AS team, {NO_NUMBER}
             FROM contracts c WHERE c.offered_to IN [list] ORDER BY c.id"
        ),
        TaskKind::RejectedField => format!(
            "r.path AS subject, c.owner AS team, {NO_NUMBER}
             FROM pii_reviews r JOIN contracts c ON c.id = r.contract
             WHERE r.state = 'rejected' AND r.stage = 'live' AND c.status <> 'retired'
                 AND c.owner IN [list] ORDER BY r.id"
        ),
        TaskKind::RejectedAccess => rejected_access("a.team"),
        TaskKind::RejectedReader => rejected_access("c.owner"),
        TaskKind::Request => "r.title AS subject, r.team, r.number
             FROM contracts c JOIN requests r ON r.contract = c.id
             WHERE r.state = 'open' AND c.owner IN [list] ORDER BY r.number"
            .to_owned(),
        TaskKind::Choice => subscriptions("s.choices <> '[]'"),
        TaskKind::Undone => subscriptions(IS_UNDONE),
        TaskKind::Migration => subscriptions(&format!(
            "(SELECT MAX(old.line) FROM versions old
              WHERE old.contract = s.contract AND old.version = s.version)
                 < (SELECT v.line FROM versions v WHERE v.contract = s.contract AND v.state = 'current')
             AND NOT {IS_UNDONE}"
        )),
        TaskKind::Confirmation => subscriptions("s.confirmed_at <= $3 AND s.origin = 'declared'"),
    };
    let text = format!(
        "SELECT '{}' AS kind, c.id AS contract, c.title, {rest} LIMIT $1 OFFSET $2",
        kind.as_str()
    );
    Some(match kind {
        TaskKind::Confirmation => sql!(
            text,
            limit,
            skipped,
            clock::before(now, CONFIRMATION_PERIOD)
        ),
        _ => sql!(text, limit, skipped),
    })
}

async fn tasks(
    store: &mut Store,
    actor: &Actor,
    kind: TaskKind,
    paging: &Paging,
) -> Result<Page<Task>> {
    let skipped = paging.key(0_u32)?;
    let Some(query) = stored_tasks(kind, store.now, paging.rows(), skipped.into()) else {
        return proposals::tasks(store, &teams(actor), kind, paging).await;
    };
    let found: Vec<Task> = query.list(teams(actor)).all(store).await?;
    Ok(paging.page(found, |_| skipped as usize + paging.size()))
}

async fn by_health(
    store: &mut Store,
    actor: &Actor,
    condition: &str,
    paging: &Paging,
) -> Result<Page<ContractSummary>> {
    let skipped = paging.key(0_u32)?;
    let ids: Vec<String> = sql!(
        format!(
            "SELECT c.id FROM contracts c WHERE {condition}
             {BY_HEALTH}, {} DESC, c.id LIMIT $1 OFFSET $2",
            contracts::OPEN_INCIDENTS
        ),
        paging.rows(),
        i64::from(skipped)
    )
    .list(teams(actor))
    .all(store)
    .await?;
    let mut found = contracts::summaries(store, &ids).await?;
    found.sort_by_cached_key(|summary| ids.iter().position(|id| *id == summary.id));
    Ok(paging.page(found, |_| skipped as usize + paging.size()))
}

/// What a person's teams have to do, own and read.
#[derive(Clone, Copy)]
pub struct HomeArea<'a> {
    pub(crate) db: &'a Db,
}

impl HomeArea<'_> {
    /// What waits for the actor's teams, besides the answers to proposals: the first of each kind.
    pub async fn tasks(self, actor: &Actor) -> Result<Vec<Task>> {
        actor.require(Action::ReadInternal)?;
        let (mut store, mut all) = (self.db.read().await?, Vec::new());
        for kind in TaskKind::ALL {
            let first = tasks(&mut store, actor, kind, &Paging::first(MAX_TASKS)).await?;
            all.extend(first.items);
        }
        Ok(all)
    }

    pub async fn tasks_of_kind(
        self,
        actor: &Actor,
        kind: TaskKind,
        paging: &Paging,
    ) -> Result<Page<Task>> {
        actor.require(Action::ReadInternal)?;
        tasks(&mut self.db.read().await?, actor, kind, paging).await
    }

    /// How many reviews of personal data wait for the actor. Counts to 100 at most.
    pub async fn waiting_reviews(self, actor: &Actor) -> Result<usize> {
        actor.require(Action::ReadInternal)?;
        personal_data::waiting_for(&mut self.db.read().await?, actor).await
    }

    /// Those that the actor's teams own and have not retired, the unwell first.
    pub async fn owned_contracts(
        self,
        actor: &Actor,
        paging: &Paging,
    ) -> Result<Page<ContractSummary>> {
        actor.require(Action::ReadInternal)?;
        let owned = "c.owner IN [list] AND c.status <> 'retired'";
        by_health(&mut self.db.read().await?, actor, owned, paging).await
    }

    /// Those that the actor's teams subscribe to, the unwell first.
    pub async fn subscribed_contracts(
        self,
        actor: &Actor,
        paging: &Paging,
    ) -> Result<Page<ContractSummary>> {
        actor.require(Action::ReadInternal)?;
        let read = "c.id IN (SELECT contract FROM subscriptions WHERE team IN [list])";
        by_health(&mut self.db.read().await?, actor, read, paging).await
    }
}
