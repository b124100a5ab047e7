//! A consumer's request for a change: a thread that the producer can turn into a proposal.

use api::Page;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind};
use crate::base::contracts::{self, Current};
use crate::base::db::{Db, Store, Tx};
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::{Actor, Error, Paging, Result, input};

words! {
    pub enum RequestState {
        Open = "open",
        /// The producer answered it with a proposal.
        Proposed = "proposed",
        /// The producer answered it with a change that needed no proposal.
        Published = "published",
        Closed = "closed",
    }
}

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct ChangeRequest {
        pub number: i64,
        pub contract: String,
        pub contract_title: String,
        /// The team that is asked: the contract's owner, or its owner when the request was settled.
        pub owner: String,
        /// The team that asks.
        pub team: String,
        pub title: String,
        pub state: RequestState,
        pub proposal: Option<i64>,
        #[schema(value_type = String, format = DateTime)]
        pub opened_at: Timestamp,
        #[serde(skip)]
        present_owner: String,
    }
}

#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
pub struct NewRequest {
    pub title: String,
    /// What the team needs and why. It starts the thread.
    pub comment: Option<String>,
}

const REQUESTS: &str = "SELECT r.*, c.title AS contract_title,
        COALESCE(r.settled_owner, c.owner) AS owner, c.owner AS present_owner
    FROM requests r JOIN contracts c ON c.id = r.contract";

impl ChangeRequest {
    async fn get(store: &mut Store, number: i64) -> Result<Self> {
        sql!(format!("{REQUESTS} WHERE r.number = $1"), number)
            .optional(store)
            .await?
            .ok_or_else(|| Error::NotFound(format!("There is no request {number}.")))
    }

    /// The team that the actor speaks for in this thread: one of its two sides, if they have one.
    fn side<'a>(&self, actor: &'a Actor) -> Option<&'a str> {
        let mut own = actor.teams.iter().map(|team| team.slug.as_str());
        own.find(|team| *team == self.team || *team == self.present_owner)
            .or(actor.team())
    }

    fn entry(&self, actor: &Actor, kind: EventKind, summary: impl Into<String>) -> Entry {
        let entry = Entry::new(kind, summary)
            .contract(&self.contract)
            .request(self.number);
        match self.side(actor) {
            Some(team) => entry.team(team),
            None => entry,
        }
    }

    /// Tells the asking team and the owner, but not the one that acted.
    async fn tell(
        &self,
        tx: &mut Tx,
        kind: NoticeKind,
        did: &str,
        text: Option<&str>,
    ) -> Result<()> {
        let side = self.side(&tx.actor);
        let mut told = vec![self.team.clone(), self.present_owner.clone()];
        told.retain(|team| Some(team.as_str()) != side);
        let who = side.unwrap_or(&tx.actor.name);
        let title = format!("{}: {who} {did} “{}”", self.contract_title, self.title);
        Notice::new(kind, &self.contract, title)
            .request(self.number)
            .text(text.unwrap_or_default())
            .send_all(tx, told)
            .await
    }

    async fn settle(
        &self,
        tx: &mut Tx,
        state: RequestState,
        proposal: Option<i64>,
        comment: Option<&str>,
    ) -> Result<()> {
        sql!(
            "UPDATE requests SET state = $2, proposal = $3, settled_owner = $4 WHERE number = $1",
            self.number,
            state,
            proposal,
            self.present_owner
        )
        .run(tx)
        .await?;
        let did = match (state, proposal) {
            (_, Some(proposal)) => format!("opened proposal {proposal} for"),
            (RequestState::Published, _) => "published a change for".to_owned(),
            _ => "closed".to_owned(),
        };
        self.entry(
            &tx.actor,
            EventKind::RequestClosed,
            format!("{did} the request"),
        )
        .comment(comment)
        .record(tx)
        .await?;
        self.tell(tx, NoticeKind::RequestClosed, &did, comment)
            .await
    }

    async fn comment(&self, tx: &mut Tx, comment: &str) -> Result<()> {
        let entry = self.entry(&tx.actor, EventKind::RequestCommented, "commented");
        let entry = entry.comment(Some(comment));
        if entry.is_repeat(tx).await? {
            return Ok(());
        }
        entry.record(tx).await?;
        self.tell(tx, NoticeKind::Commented, "commented on", Some(comment))
            .await
    }
}

/// Notes that a proposal, or a publish that needed none, answers the request.
pub(crate) async fn link(
    tx: &mut Tx,
    number: i64,
    current: &Current,
    proposal: Option<i64>,
) -> Result<()> {
    let request = match ChangeRequest::get(tx, number).await {
        Ok(request) if request.contract == current.id => request,
        Ok(_) | Err(Error::NotFound(_)) => {
            return Err(Error::invalid(
                "request",
                format!("`{}` has no request {number}.", current.id),
            ));
        }
        Err(failure) => return Err(failure),
    };
    let state = if proposal.is_some() {
        RequestState::Proposed
    } else {
        RequestState::Published
    };
    if (request.state, request.proposal) == (state, proposal) {
        return Ok(());
    }
    request.settle(tx, state, proposal, None).await
}

/// The open requests go with the contract, and their threads say so. Call it once it has moved.
pub(crate) async fn hand_over(tx: &mut Tx, contract: &str, former: &str) -> Result<()> {
    let text = format!("{REQUESTS} WHERE r.contract = $1 AND r.state = 'open' ORDER BY r.number");
    let requests: Vec<ChangeRequest> = sql!(text, contract).all(tx).await?;
    for request in requests {
        let summary = format!("took over the request from {former}");
        let entry = request.entry(&tx.actor, EventKind::RequestHandedOver, summary);
        entry.team(&request.owner).record(tx).await?;
    }
    Ok(())
}

/// A proposal that ends without a release has not answered its requests after all.
pub(crate) async fn reopen(tx: &mut Tx, contract: &str, proposal: i64) -> Result<()> {
    let text = format!("{REQUESTS} WHERE r.contract = $1 AND r.proposal = $2");
    let requests: Vec<ChangeRequest> = sql!(text, contract, proposal).all(tx).await?;
    for request in requests {
        sql!(
            "UPDATE requests SET state = 'open', proposal = NULL, settled_owner = NULL
             WHERE number = $1",
            request.number
        )
        .run(tx)
        .await?;
        let summary = format!("reopened the request: proposal {proposal} is not in force");
        request
            .entry(&tx.actor, EventKind::RequestReopened, summary)
            .record(tx)
            .await?;
        request
            .tell(tx, NoticeKind::ChangeRequested, "reopened", None)
            .await?;
    }
    Ok(())
}

/// Consumers' requests for a change.
#[derive(Clone, Copy)]
pub struct RequestsArea<'a> {
    pub(crate) db: &'a Db,
}

impl RequestsArea<'_> {
    /// Asking again while the first request is open returns that one. It comes from the actor's
    /// first team that does not own the contract.
    pub async fn open(self, actor: &Actor, id: &str, new: &NewRequest) -> Result<ChangeRequest> {
        let team = actor.acting_team(None)?;
        actor.require(Action::SpeakFor(&team))?;
        let title = input::line("title", &new.title, 200)?;
        let comment = input::optional_text("comment", new.comment.as_deref())?;
        let mut tx = self.db.write(actor).await?;
        let owner = contracts::owner(&mut tx, id).await?;
        let other = actor.teams.iter().find(|own| own.slug != owner);
        let team = other.map_or(team, |own| own.slug.clone());
        tx.actor.prefer_team(&team);
        let text = format!(
            "{REQUESTS} WHERE r.contract = $1 AND r.team = $2 AND r.title = $3 AND r.state = 'open'"
        );
        if let Some(same) = sql!(text, id, team, title).optional(&mut tx).await? {
            return Ok(same);
        }
        let number = tx.next_number("requests").await?;
        sql!(
            "INSERT INTO requests (number, contract, team, title, state, opened_at)
             VALUES ($1, $2, $3, $4, 'open', $5)",
            number,
            id,
            team,
            title,
            tx.now
        )
        .run(&mut tx)
        .await?;
        let request = ChangeRequest::get(&mut tx, number).await?;
        request
            .entry(&tx.actor, EventKind::RequestOpened, "asked for a change")
            .comment(comment.as_deref())
            .record(&mut tx)
            .await?;
        request
            .tell(
                &mut tx,
                NoticeKind::ChangeRequested,
                "asks for",
                comment.as_deref(),
            )
            .await?;
        tx.commit().await?;
        Ok(request)
    }

    pub async fn comment(self, actor: &Actor, number: i64, comment: &str) -> Result<()> {
        actor.require(Action::Comment)?;
        let comment = input::text("comment", comment)?;
        let mut tx = self.db.write(actor).await?;
        let request = ChangeRequest::get(&mut tx, number).await?;
        request.comment(&mut tx, &comment).await?;
        tx.commit().await
    }

    /// The asking team, the owner or an admin closes it. If it is settled already, the comment is
    /// still posted.
    pub async fn close(self, actor: &Actor, number: i64, comment: Option<&str>) -> Result<()> {
        actor.require(Action::ReadInternal)?;
        let comment = input::optional_text("comment", comment)?;
        let mut tx = self.db.write(actor).await?;
        let request = ChangeRequest::get(&mut tx, number).await?;
        if !actor.may(Action::SpeakFor(&request.team)) {
            actor.require(Action::ManageTeam(&request.present_owner))?;
        }
        if request.state == RequestState::Open {
            request
                .settle(&mut tx, RequestState::Closed, None, comment.as_deref())
                .await?;
        } else if let Some(comment) = &comment {
            let closing = request
                .entry(actor, EventKind::RequestClosed, "")
                .comment(Some(comment));
            if !closing.is_repeat(&mut tx).await? {
                request.comment(&mut tx, comment).await?;
            }
        }
        tx.commit().await
    }

    pub async fn get(self, actor: &Actor, number: i64) -> Result<ChangeRequest> {
        ChangeRequest::get(&mut self.db.browse(actor).await?, number).await
    }

    /// Newest first.
    pub async fn list(
        self,
        actor: &Actor,
        id: &str,
        paging: &Paging,
    ) -> Result<Page<ChangeRequest>> {
        let mut store = self.db.browse(actor).await?;
        contracts::owner(&mut store, id).await?;
        let requests = sql!(
            format!(
                "{REQUESTS} WHERE r.contract = $1 AND r.number < $2 ORDER BY r.number DESC LIMIT $3"
            ),
            id,
            paging.key(i64::MAX)?,
            paging.rows()
        )
        .all(&mut store)
        .await?;
        Ok(paging.page(requests, |request: &ChangeRequest| request.number))
    }
}
