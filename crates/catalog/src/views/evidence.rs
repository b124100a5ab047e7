//! Everything on record about one contract, for an auditor.

use api::{ContractSummary, Page};
use jiff::Timestamp;

use crate::base::access::Action;
use crate::base::audit::{self, EventFilter};
use crate::base::contracts::Version;
use crate::base::db::Db;
use crate::base::event::Event;
use crate::base::{Actor, Paging, Result};
use crate::features::personal_data::{self, AccessReview, PiiReview};
use crate::views::contracts::ContractsArea;

/// The longest that each list gets. The audit log's export has no limit.
pub const MAX_ROWS: usize = 1000;

pub struct Evidence {
    pub contract: ContractSummary,
    pub versions: Page<Version>,
    /// What happened to its proposals: questions, answers, waivers and releases.
    pub proposals: Page<Event>,
    pub notices: Page<SentNotice>,
    pub reviews: Page<PiiReview>,
    /// Also those that have ended or been replaced.
    pub access: Page<AccessReview>,
    /// Who began to read it, changed what they read, and stopped.
    pub subscriptions: Page<Event>,
    /// Every decision of governance, also those that a later one replaced.
    pub decisions: Page<Event>,
}

record! {
    pub struct SentNotice {
        pub id: i64,
        pub audience: String,
        pub title: String,
        pub created_at: Timestamp,
        pub read_at: Option<Timestamp>,
    }
}

/// Everything on record about one contract.
#[derive(Clone, Copy)]
pub struct EvidenceArea<'a> {
    pub(crate) db: &'a Db,
}

impl EvidenceArea<'_> {
    pub async fn get(self, actor: &Actor, id: &str) -> Result<Evidence> {
        actor.require(Action::ReadInternal)?;
        let paging = Paging::first(MAX_ROWS);
        let contracts = ContractsArea { db: self.db };
        let contract = contracts.get(actor, id).await?;
        let versions = contracts.versions(actor, id, &paging).await?;
        let mut store = self.db.read().await?;
        let notices = sql!(
            "SELECT * FROM notifications WHERE contract = $1 ORDER BY id DESC LIMIT $2",
            id,
            paging.rows()
        )
        .all(&mut store)
        .await?;
        let of_kind = |kind: &str| EventFilter {
            contract: Some(id.to_owned()),
            kind: Some(kind.to_owned()),
            ..EventFilter::default()
        };
        Ok(Evidence {
            contract,
            versions,
            access: personal_data::access::history(&mut store, id, &paging).await?,
            subscriptions: audit::events(&mut store, &of_kind("subscription."), &paging).await?,
            notices: paging.page(notices, |notice: &SentNotice| notice.id),
            proposals: audit::events(&mut store, &of_kind("proposal."), &paging).await?,
            decisions: audit::events(&mut store, &of_kind(".decided"), &paging).await?,
            reviews: personal_data::history(&mut store, id, &paging).await?,
        })
    }
}
