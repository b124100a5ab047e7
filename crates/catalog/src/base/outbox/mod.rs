//! Telling teams what happened. A notice and its deliveries are written in the transaction that
//! causes it, and sent afterwards.

mod bundle;

use bundle::{Bundle, Bundles};

use crate::base::db::Tx;
use crate::base::error::Result;
use crate::base::locking::lock;
use crate::base::secrets;

/// The audience of what every admin must know. No team's slug can look like it.
pub const ADMINS: &str = "@admins";

words! {
    pub enum NoticeKind {
        /// A new version of a contract that the team reads.
        Published = "published",
        /// The team must answer a proposal.
        AnswerNeeded = "answer_needed",
        /// A proposal that asks nothing of the team.
        Proposed = "proposed",
        Revised = "revised",
        Answered = "answered",
        Commented = "commented",
        Reminder = "reminder",
        NoticeEnded = "notice_ended",
        Waived = "waived",
        Released = "released",
        EmergencyRelease = "emergency_release",
        ReleaseMissed = "release_missed",
        Withdrawn = "withdrawn",
        Expired = "expired",
        Undone = "undone",
        Sunset = "sunset",
        Subscribed = "subscribed",
        /// A team has ended a subscription, or no longer reads what it objected to.
        Unsubscribed = "unsubscribed",
        /// The digest of the readers that were found for the team. It is about no contract.
        ReadersFound = "readers_found",
        ConfirmSubscription = "confirm_subscription",
        /// A field that the team reads has gone, or has followed a guessed rename.
        ChooseFields = "choose_fields",
        TransferOffered = "transfer_offered",
        Transferred = "transferred",
        /// Somebody outside the team changed who can act for it. It is about no contract.
        AccessChanged = "access_changed",
        /// The team has got or lost a data product. It is about no contract.
        ProductHandedOver = "product_handed_over",
        ChangeRequested = "change_requested",
        RequestClosed = "request_closed",
        PiiRejected = "pii_rejected",
        /// Governance has a field or a held change to review.
        PiiReviewNeeded = "pii_review_needed",
        /// Governance no longer holds a change of the team's proposal.
        PiiCleared = "pii_cleared",
        AccessReviewNeeded = "access_review_needed",
        AccessApproved = "access_approved",
        AccessRejected = "access_rejected",
        /// A term that the team's fields link to has another definition.
        TermChanged = "term_changed",
        Incident = "incident",
        Recovered = "recovered",
        /// A monitor of the team, or of its contracts, is gone. It is about no contract.
        MonitorStopped = "monitor_stopped",
        /// A team has entered an incident that was over already.
        PastIncident = "past_incident",
        /// An upgrade has hidden values that may be secrets, and the team must decide on them.
        SecretsSuspected = "secrets_suspected",
    }
}

impl NoticeKind {
    /// Whether a team may have to do something about it. The rest is news.
    pub fn needs_action(self) -> bool {
        !matches!(
            self,
            Self::Published
                | Self::Proposed
                | Self::Revised
                | Self::Answered
                | Self::Commented
                | Self::Released
                | Self::Withdrawn
                | Self::Subscribed
                | Self::Unsubscribed
                | Self::Transferred
                | Self::RequestClosed
                | Self::AccessApproved
                | Self::Recovered
                | Self::PastIncident
        )
    }
}

/// A notice that is about to be sent. Identifiers in its texts stand in backticks.
#[derive(Debug, Clone)]
pub(crate) struct Notice {
    kind: NoticeKind,
    contract: String,
    proposal: Option<i64>,
    request: Option<i64>,
    term: Option<String>,
    change_set: Option<i64>,
    git_ref: Option<String>,
    title: String,
    gist: Option<String>,
    paragraphs: Vec<String>,
    /// Whether the team's backup contact hears of it too.
    escalated: bool,
    needs_action: bool,
}

impl Notice {
    pub(crate) fn new(kind: NoticeKind, contract: &str, title: impl Into<String>) -> Self {
        Self {
            kind,
            contract: contract.to_owned(),
            proposal: None,
            request: None,
            term: None,
            change_set: None,
            git_ref: None,
            title: title.into(),
            gist: None,
            paragraphs: Vec::new(),
            escalated: false,
            needs_action: kind.needs_action(),
        }
    }

    pub(crate) fn proposal(mut self, number: impl Into<Option<i64>>) -> Self {
        self.proposal = number.into();
        self
    }

    /// It goes out as one with what else the write tells a team about this change set.
    pub(crate) fn change_set(mut self, number: Option<i64>, git_ref: Option<&str>) -> Self {
        (self.change_set, self.git_ref) = (number, git_ref.map(str::to_owned));
        self
    }

    /// What the title of several such notices says, where their kind does not tell.
    pub(crate) fn gist(mut self, gist: impl Into<String>) -> Self {
        self.gist = Some(gist.into());
        self
    }

    pub(crate) fn request(mut self, number: i64) -> Self {
        self.request = Some(number);
        self
    }

    pub(crate) fn term(mut self, slug: &str) -> Self {
        self.term = Some(slug.to_owned());
        self
    }

    /// Adds a paragraph to the body, unless it is empty.
    pub(crate) fn text(mut self, text: impl AsRef<str>) -> Self {
        if !text.as_ref().is_empty() {
            self.paragraphs.push(text.as_ref().to_owned());
        }
        self
    }

    pub(crate) fn escalated(mut self) -> Self {
        self.escalated = true;
        self
    }

    /// For a notice of a kind that is mostly news, such as an answer that is an objection.
    pub(crate) fn needs_action_if(mut self, condition: bool) -> Self {
        self.needs_action |= condition;
        self
    }

    /// `audience` is a team's slug or [`ADMINS`].
    pub(crate) async fn send(&self, tx: &mut Tx, audience: &str) -> Result<()> {
        let bundles = tx.notes::<Bundles>();
        let told = (self.contract.clone(), audience.to_owned());
        let (change_set, has_others) = match self.change_set {
            Some(change_set) => {
                let others = sql!(
                    "SELECT number FROM proposals WHERE change_set = $1 AND number <> $2 LIMIT 1",
                    change_set,
                    self.proposal
                );
                (change_set, others.exists(tx).await?)
            }
            None => {
                // This task follows from a release, and goes out with the news of it.
                let follows = self.kind == NoticeKind::ChooseFields;
                let cause = lock(&bundles.told).get(&told).copied();
                match cause.filter(|_| follows) {
                    Some(change_set) => (change_set, true),
                    None => return self.send_alone(tx, audience, None).await.map(drop),
                }
            }
        };
        if has_others {
            lock(&bundles.told).insert(told, change_set);
        }
        let key = (change_set, audience.to_owned());
        let earlier = lock(&bundles.open).remove(&key);
        let bundle = match earlier.filter(|_| has_others) {
            Some(bundle) => self.send_within(tx, audience, bundle).await?,
            None => {
                // A team answers on the change set's page. All else is on the proposal's.
                let asks = matches!(self.kind, NoticeKind::AnswerNeeded | NoticeKind::Reminder);
                let page = self.change_set.filter(|_| asks && has_others);
                let (id, event) = self.send_alone(tx, audience, page).await?;
                Bundle::new(id, event, self)
            }
        };
        lock(&bundles.open).insert(key, bundle);
        Ok(())
    }

    /// Returns its id and that of its event.
    async fn send_alone(
        &self,
        tx: &mut Tx,
        audience: &str,
        change_set: Option<i64>,
    ) -> Result<(i64, String)> {
        let id = self.insert(tx, audience, change_set, None).await?;
        let event = new_event_id()?;
        queue_deliveries(tx, self, id, &event, audience).await?;
        Ok((id, event))
    }

    async fn send_within(&self, tx: &mut Tx, audience: &str, mut bundle: Bundle) -> Result<Bundle> {
        let part = bundle.add(self);
        part.insert(tx, audience, None, Some(bundle.id)).await?;
        let owner = sql!("SELECT owner FROM contracts WHERE id = $1", self.contract);
        let owner: String = owner.one(tx).await?;
        let whole = bundle.whole(&owner);
        sql!(
            "UPDATE notifications SET kind = $2, contract = $3, proposal = $4, change_set = $5,
                 title = $6, body = $7
             WHERE id = $1",
            bundle.id,
            whole.kind,
            whole.contract,
            whole.proposal,
            whole.change_set,
            whole.title,
            whole.paragraphs.join("\n\n")
        )
        .run(tx)
        .await?;
        // It may have become urgent enough for more channels.
        queue_deliveries(tx, &whole, bundle.id, &bundle.event, audience).await?;
        Ok(bundle)
    }

    async fn insert(
        &self,
        tx: &mut Tx,
        audience: &str,
        change_set: Option<i64>,
        part_of: Option<i64>,
    ) -> Result<i64> {
        let id = tx.next_number("notifications").await?;
        sql!(
            "INSERT INTO notifications (id, audience, kind, contract, proposal, request, title,
                 body, created_at, term, change_set, part_of)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)",
            id,
            audience,
            self.kind,
            self.contract,
            self.proposal,
            self.request,
            self.title,
            self.paragraphs.join("\n\n"),
            tx.now,
            self.term,
            change_set,
            part_of
        )
        .run(tx)
        .await?;
        Ok(id)
    }

    /// Sends it once to each audience, however often that is named.
    pub(crate) async fn send_all(&self, tx: &mut Tx, mut audiences: Vec<String>) -> Result<()> {
        audiences.sort();
        audiences.dedup();
        for audience in &audiences {
            self.send(tx, audience).await?;
        }
        Ok(())
    }
}

pub(crate) fn new_event_id() -> Result<String> {
    Ok(format!("msg_{}", &secrets::random()?[..27]))
}

/// One statement, however many recipients there are. Admins get mail. So do the members of a
/// team without a channel of its own, for what needs action. An address gets each notice once.
async fn queue_deliveries(
    tx: &mut Tx,
    notice: &Notice,
    id: i64,
    event: &str,
    audience: &str,
) -> Result<()> {
    const TEAM: &str = "
        SELECT CASE WHEN host = '' THEN address ELSE CAST(id AS TEXT) END AS recipient,
            host, kind, id AS channel
        FROM channels WHERE team = $2
            AND CASE WHEN kind = 'backup' THEN $6 WHEN scope = 'action' THEN $7 ELSE 1 END = 1
        UNION ALL
        SELECT people.email, '', 'email', NULL
        FROM memberships JOIN people ON people.id = memberships.person
        WHERE memberships.team = $2 AND $7 = 1
            AND NOT EXISTS (SELECT 1 FROM channels WHERE team = $2 AND kind <> 'backup')
            AND EXISTS (SELECT 1 FROM settings WHERE name = 'mail')";
    const EVERY_ADMIN: &str = "
        SELECT email AS recipient, '' AS host, 'email' AS kind, CAST(NULL AS BIGINT) AS channel
        FROM people WHERE admin = 1 AND EXISTS (SELECT 1 FROM settings WHERE name = 'mail')";
    let insert = |recipients: &str| {
        // SQLite needs the WHERE to tell ON CONFLICT from the ON of a join.
        format!(
            "INSERT INTO deliveries (notification, audience, proposal, event, due_at, state,
                 recipient, host, kind, channel)
             SELECT $1, $2, $3, $4, $5, 'pending', recipient, host, kind, channel
             FROM ({recipients}) AS recipients WHERE 1 = 1 ON CONFLICT DO NOTHING"
        )
    };
    let proposal = notice.proposal;
    let query = if audience == ADMINS {
        sql!(insert(EVERY_ADMIN), id, audience, proposal, event, tx.now)
    } else {
        sql!(
            insert(TEAM),
            id,
            audience,
            proposal,
            event,
            tx.now,
            notice.escalated,
            notice.needs_action
        )
    };
    query.run(tx).await.map(drop)
}
