//! What a person's teams have to do, what they own and what they read.

mod proposals;

use api::{ContractSummary, Page};
use store::Query;

use crate::base::access::Action;
use crate::base::db::{Db, Store};
use crate::base::{Actor, Paging, Result, clock, contracts};
use crate::features::personal_data;
use crate::features::subscriptions::CONFIRMATION_PERIOD;

/// Of each kind.
pub const MOST_TASKS: usize = 10;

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

const REJECTED_ACCESS: &str = "FROM access_reviews a JOIN contracts c ON c.id = a.contract
    WHERE a.state = 'rejected' AND a.closed_at IS NULL";

fn teams(actor: &Actor) -> Vec<&str> {
    actor.teams.iter().map(|team| team.slug.as_str()).collect()
}

fn tasks(kind: TaskKind, columns: &str, rest: &str) -> String {
    let kind = kind.as_str();
    format!(
        "SELECT '{kind}' AS kind, c.id AS contract, c.title, {columns} {rest} LIMIT {MOST_TASKS}"
    )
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
    /// What waits for the actor's teams, besides the answers to proposals.
    pub async fn tasks(self, actor: &Actor) -> Result<Vec<Task>> {
        const NO_NUMBER: &str = "CAST(NULL AS BIGINT) AS number";
        const READS: &str = "FROM subscriptions s JOIN contracts c ON c.id = s.contract
            WHERE s.team IN [list]";
        const IS_UNDONE: &str = "EXISTS (SELECT 1 FROM versions old WHERE old.contract = s.contract
            AND old.version = s.version AND old.revision = 1 AND old.undo_reason IS NOT NULL)";
        actor.require(Action::ReadInternal)?;
        let mut store = self.db.read().await?;
        let of_subscription = format!("s.name AS subject, s.team, {NO_NUMBER}");
        let queries: [Query; 9] = [
            sql!(tasks(
                TaskKind::Offer,
                &format!("c.offered_to AS subject, c.owner AS team, {NO_NUMBER}"),
                "FROM contracts c WHERE c.offered_to IN [list] ORDER BY c.id"
            )),
            sql!(tasks(
                TaskKind::RejectedField,
                &format!("r.path AS subject, c.owner AS team, {NO_NUMBER}"),
                "FROM pii_reviews r JOIN contracts c ON c.id = r.contract
                 WHERE r.state = 'rejected' AND r.stage = 'live' AND c.status <> 'retired'
                     AND c.owner IN [list] ORDER BY r.id"
            )),
            sql!(tasks(
                TaskKind::RejectedAccess,
                &format!("a.name AS subject, a.team, {NO_NUMBER}"),
                &format!("{REJECTED_ACCESS} AND a.team IN [list] ORDER BY a.id")
            )),
            sql!(tasks(
                TaskKind::RejectedReader,
                &format!("a.name AS subject, a.team, {NO_NUMBER}"),
                &format!("{REJECTED_ACCESS} AND c.owner IN [list] ORDER BY a.id")
            )),
            sql!(tasks(
                TaskKind::Request,
                "r.title AS subject, r.team, r.number",
                "FROM contracts c JOIN requests r ON r.contract = c.id
                 WHERE r.state = 'open' AND c.owner IN [list] ORDER BY r.number"
            )),
            sql!(tasks(
                TaskKind::Choice,
                &of_subscription,
                &format!("{READS} AND s.choices <> '[]' ORDER BY s.id")
            )),
            sql!(tasks(
                TaskKind::Undone,
                &of_subscription,
                &format!("{READS} AND {IS_UNDONE} ORDER BY s.id")
            )),
            sql!(tasks(
                TaskKind::Migration,
                &of_subscription,
                &format!(
                    "{READS} AND (SELECT MAX(old.line) FROM versions old
                                  WHERE old.contract = s.contract AND old.version = s.version)
                         < (SELECT v.line FROM versions v WHERE v.contract = s.contract AND v.state = 'current')
                     AND NOT {IS_UNDONE} ORDER BY s.id"
                )
            )),
            sql!(
                tasks(
                    TaskKind::Confirmation,
                    &of_subscription,
                    &format!("{READS} AND s.confirmed_at <= $1 ORDER BY s.id")
                ),
                clock::before(store.now, CONFIRMATION_PERIOD)
            ),
        ];
        let mut all = proposals::tasks(&mut store, teams(actor)).await?;
        for query in queries {
            all.extend(query.list(teams(actor)).all::<Task, _>(&mut store).await?);
        }
        Ok(all)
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
