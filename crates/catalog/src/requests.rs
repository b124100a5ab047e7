//! A consumer's request for a change: a thread that the producer can turn into a proposal.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::access::Action;
use crate::audit::Entry;
use crate::contracts::{self, Current};
use crate::notifications::{Notice, NoticeKind};
use crate::store::{Store, Tx};
use crate::{Actor, Catalog, Error, Page, Paging, Result, input};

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
        pub owner: String,
        /// The team that asks.
        pub team: String,
        pub title: String,
        pub state: RequestState,
        pub proposal: Option<i64>,
        #[schema(value_type = String, format = DateTime)]
        pub opened_at: Timestamp,
    }
}

#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
pub struct NewRequest {
    pub title: String,
    /// What the team needs and why. It starts the thread.
    pub comment: Option<String>,
}

const REQUESTS: &str = "SELECT r.*, c.title AS contract_title, c.owner
    FROM requests r JOIN contracts c ON c.id = r.contract";

impl ChangeRequest {
    async fn get(store: &mut Store, number: i64) -> Result<Self> {
        sql!(format!("{REQUESTS} WHERE r.number = $1"), number)
            .optional(store)
            .await?
            .ok_or_else(|| Error::NotFound(format!("There is no request {number}.")))
    }

    fn entry(&self, kind: &'static str, summary: impl Into<String>) -> Entry {
        Entry::new(kind, summary)
            .contract(&self.contract)
            .request(self.number)
    }

    /// Tells the asking team and the owner, but not the one that acted.
    async fn tell(
        &self,
        tx: &mut Tx,
        kind: NoticeKind,
        did: &str,
        text: Option<&str>,
    ) -> Result<()> {
        let mut told = vec![self.team.clone(), self.owner.clone()];
        told.retain(|team| Some(team.as_str()) != tx.actor.team());
        let who = tx.actor.team().unwrap_or(&tx.actor.name);
        let title = format!("{}: {who} {did} “{}”", self.contract_title, self.title);
        Notice::new(kind, &self.contract, title)
            .request(self.number)
            .text(text.unwrap_or_default())
            .send_all(tx, told)
            .await
    }

    async fn settle(&self, tx: &mut Tx, state: RequestState, proposal: Option<i64>) -> Result<()> {
        sql!(
            "UPDATE requests SET state = $2, proposal = $3 WHERE number = $1",
            self.number,
            state,
            proposal
        )
        .run(tx)
        .await?;
        let did = match (state, proposal) {
            (_, Some(proposal)) => format!("opened proposal {proposal} for"),
            (RequestState::Published, _) => "published a change for".to_owned(),
            _ => "closed".to_owned(),
        };
        self.entry("request.closed", format!("{did} the request"))
            .record(tx)
            .await?;
        self.tell(tx, NoticeKind::RequestClosed, &did, None).await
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
    request.settle(tx, state, proposal).await
}

/// A proposal that ends without a release has not answered its requests after all.
pub(crate) async fn reopen(tx: &mut Tx, contract: &str, proposal: i64) -> Result<()> {
    let text = format!("{REQUESTS} WHERE r.contract = $1 AND r.proposal = $2");
    let requests: Vec<ChangeRequest> = sql!(text, contract, proposal).all(tx).await?;
    for request in requests {
        sql!(
            "UPDATE requests SET state = 'open', proposal = NULL WHERE number = $1",
            request.number
        )
        .run(tx)
        .await?;
        let summary = format!("reopened the request: proposal {proposal} was not released");
        request
            .entry("request.reopened", summary)
            .record(tx)
            .await?;
        request
            .tell(tx, NoticeKind::ChangeRequested, "reopened", None)
            .await?;
    }
    Ok(())
}

impl Catalog {
    /// Asking again while the first request is open returns that one.
    pub async fn request_change(
        &self,
        actor: &Actor,
        id: &str,
        new: &NewRequest,
    ) -> Result<ChangeRequest> {
        let team = actor.acting_team(None)?;
        actor.require(Action::SpeakFor(&team))?;
        let title = input::line("title", &new.title, 200)?;
        let comment = input::optional_text("comment", new.comment.as_deref())?;
        let mut tx = self.write(actor).await?;
        contracts::owner(&mut tx, id).await?;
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
            .entry("request.opened", "asked for a change")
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

    pub async fn comment_on_request(
        &self,
        actor: &Actor,
        number: i64,
        comment: &str,
    ) -> Result<()> {
        actor.require(Action::Comment)?;
        let comment = input::text("comment", comment)?;
        let mut tx = self.write(actor).await?;
        let request = ChangeRequest::get(&mut tx, number).await?;
        let entry = request
            .entry("request.commented", "commented")
            .comment(Some(&comment));
        if entry.is_repeat(&mut tx).await? {
            return Ok(());
        }
        entry.record(&mut tx).await?;
        request
            .tell(
                &mut tx,
                NoticeKind::Commented,
                "commented on",
                Some(&comment),
            )
            .await?;
        tx.commit().await
    }

    /// The asking team, the owner or an admin closes it.
    pub async fn close_request(&self, actor: &Actor, number: i64) -> Result<()> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.write(actor).await?;
        let request = ChangeRequest::get(&mut tx, number).await?;
        if !actor.may(Action::SpeakFor(&request.team)) {
            actor.require(Action::ManageTeam(&request.owner))?;
        }
        if request.state == RequestState::Open {
            request.settle(&mut tx, RequestState::Closed, None).await?;
        }
        tx.commit().await
    }

    pub async fn change_request(&self, actor: &Actor, number: i64) -> Result<ChangeRequest> {
        ChangeRequest::get(&mut self.browse(actor).await?, number).await
    }

    /// Newest first.
    pub async fn change_requests(
        &self,
        actor: &Actor,
        id: &str,
        paging: &Paging,
    ) -> Result<Page<ChangeRequest>> {
        let mut store = self.browse(actor).await?;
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
