//! Who is asking for a page, and the ways to answer them.

use std::sync::Arc;

use app::stamp::Stamp;
use app::{Flash, Frame, Problem, Sent};
use axum::extract::FromRequestParts;
use axum::http::header::REFERER;
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Redirect};
use catalog::accounts::SignedIn;
use catalog::audit::Event;
use catalog::notifications::Notices;
use catalog::{Actor, Catalog, Error, Paging};
use tower_sessions::Session;

use super::{Failure, Form, PageResult, receipt};
use crate::{AppState, Settings, status};

const SIGNED_IN: &str = "signed_in";
const TEAM: &str = "team";
const FLASH: &str = "flash";
const ITEMS_PER_PAGE: usize = 50;

pub(super) struct Visit {
    pub(super) catalog: Catalog,
    pub(super) settings: Arc<Settings>,
    pub(super) actor: Actor,
    pub(super) query: Form,
    /// The request's own path and query.
    pub(super) target: String,
    /// The page that the visitor is on: for a form, the one that it was sent from.
    pub(super) address: String,
    /// The newest event before anything was loaded.
    seen: i64,
    /// The same for a person, exactly: their own last write must count as seen.
    seen_by_person: Option<i64>,
    /// As they were when the person was recognised.
    notices: Notices,
    /// Whether the request may have changed them since.
    is_form: bool,
    session: Session,
    status: StatusCode,
    sent: Option<Sent>,
}

fn path_and_query(uri: &Uri) -> String {
    uri.path_and_query()
        .map_or("/", |target| target.as_str())
        .to_owned()
}

impl FromRequestParts<AppState> for Visit {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &AppState) -> Result<Self, Failure> {
        let mut visit = Self::anonymous(parts, state)?;
        visit.recognise().await?;
        // A refusal quotes the audit log, which is not for strangers.
        if !visit.actor.is_signed_in() {
            visit.catalog = state.catalog.clone();
        }
        Ok(visit)
    }
}

impl Visit {
    pub(super) fn anonymous(parts: &Parts, state: &AppState) -> Result<Self, Failure> {
        let session = parts.extensions.get::<Session>().cloned();
        let referer = parts
            .headers
            .get(REFERER)
            .and_then(|referer| referer.to_str().ok()?.parse().ok());
        let page: Uri = if parts.method == Method::POST {
            referer.unwrap_or_default()
        } else {
            parts.uri.clone()
        };
        let stamp = parts.extensions.get::<Stamp>();
        Ok(Self {
            catalog: match stamp.and_then(|stamp| stamp.seen) {
                Some(seen) => state.catalog.as_seen_at(seen),
                None => state.catalog.clone(),
            },
            settings: state.settings.clone(),
            actor: if state.settings.public_read || state.settings.demo {
                Actor::guest()
            } else {
                Actor::stranger()
            },
            query: Form::parse(parts.uri.query().unwrap_or_default().as_bytes()),
            target: path_and_query(&parts.uri),
            address: path_and_query(&page),
            session: session.ok_or_else(|| Error::internal("a page without the session layer"))?,
            seen: state.live.seen(),
            seen_by_person: None,
            notices: Notices::default(),
            is_form: parts.method == Method::POST,
            status: StatusCode::OK,
            sent: None,
        })
    }

    /// Becomes the person whose session this is, if any.
    pub(super) async fn recognise(&mut self) -> Result<(), Failure> {
        if let Some(signed_in) = self.session.get(SIGNED_IN).await?
            && let Some(visitor) = self.catalog.visitors().recognise(signed_in).await?
        {
            (self.actor, self.notices) = (visitor.actor, visitor.notices);
            self.seen_by_person = Some(visitor.last_event);
            if let Some(team) = self.session.get::<String>(TEAM).await? {
                self.actor.prefer_team(&team);
            }
        }
        Ok(())
    }

    /// The session gets a new id, so that one planted beforehand is worth nothing.
    pub(super) async fn sign_in(&self, signed_in: SignedIn) -> Result<(), Failure> {
        self.session.clear().await;
        self.session.cycle_id().await?;
        Ok(self.session.insert(SIGNED_IN, signed_in).await?)
    }

    pub(super) async fn sign_out(&self) -> Result<(), Failure> {
        Ok(self.session.flush().await?)
    }

    pub(super) async fn act_for(&self, team: &str) -> Result<(), Failure> {
        if self.actor.is_member(team) {
            self.session.insert(TEAM, team).await?;
        }
        Ok(())
    }

    pub(super) fn paging(&self) -> Paging {
        Paging {
            limit: Some(ITEMS_PER_PAGE),
            cursor: self.query.optional("cursor"),
        }
    }

    pub(super) async fn render(mut self, view: impl FnOnce(&Frame) -> String) -> PageResult {
        let mut flash = None;
        if self.actor.is_signed_in() && !self.status.is_server_error() {
            if self.is_form {
                let notifications = self.catalog.notifications();
                self.notices = Notices {
                    unread: notifications.unread_count(&self.actor).await?,
                    are_held: notifications.are_held().await?,
                };
            }
            // Removing what is not there would still write the session. A refresh in the
            // background must leave the message to the page that it is meant for.
            if !self.query.has("live") && self.session.get_value(FLASH).await?.is_some() {
                flash = self.session.remove(FLASH).await?;
            }
        }
        let frame = Frame {
            now: self.catalog.now(),
            demo: self.settings.demo,
            actor: self.actor,
            address: self.address,
            assets: self.settings.assets.folder,
            seen: self.seen,
            stamp: Stamp {
                nonce: receipt::nonce().ok_or_else(|| Error::internal("no random bytes"))?,
                seen: self.seen_by_person,
            },
            unread: self.notices.unread,
            notices_held: self.notices.are_held,
            flash,
            sent: self.sent.take(),
        };
        Ok((self.status, Html(view(&frame))).into_response())
    }

    /// Goes to a page, which says what was done.
    pub(super) async fn done(self, page: &str, message: impl Into<String>) -> PageResult {
        self.go_to(page, Flash::Done(message.into())).await
    }

    pub(super) async fn go_to(self, page: &str, flash: Flash) -> PageResult {
        self.session.insert(FLASH, flash).await?;
        Ok(Redirect::to(page).into_response())
    }

    /// Makes the next rendering show the form as it was sent.
    pub(super) fn keeping(mut self, form: Form) -> Self {
        self.sent = Some(Sent::new(self.target.clone(), form.0, None));
        self
    }

    /// The same, with the reason for the refusal. It fails where the form's page would too.
    pub(super) fn refused(self, error: Error, form: Form) -> Result<Self, Failure> {
        let field = match &error {
            Error::Stale(events) => return Ok(self.stale(events.clone(), form)),
            Error::Invalid { field, .. } => Some(*field),
            Error::Document(_) => Some("document"),
            Error::Unauthenticated(_)
            | Error::NotFound(_)
            | Error::Storage(_)
            | Error::Internal(_) => {
                return Err(Failure::from(error).keeping(form));
            }
            _ => None,
        };
        let mut message = status::message(&error);
        if let Error::Document(problem) = &error {
            message = message.replacen("line ", "Line ", usize::from(problem.position.is_some()));
            message.extend(problem.hint.as_ref().map(|hint| format!(" {hint}")));
        }
        Ok(self.showing(status::of(&error), form, Problem { field, message }))
    }

    fn stale(self, events: Vec<Event>, form: Form) -> Self {
        let message =
            "Read what changed, at the top of the page. Then do it again if it still holds.";
        let problem = Problem {
            field: None,
            message: message.to_owned(),
        };
        let mut visit = self.showing(StatusCode::CONFLICT, form, problem);
        if let Some(sent) = &mut visit.sent {
            sent.unseen = events;
        }
        visit
    }

    pub(super) fn showing(mut self, status: StatusCode, form: Form, problem: Problem) -> Self {
        self.status = status;
        self.sent = Some(Sent::new(self.target.clone(), form.0, Some(problem)));
        self
    }

    pub(super) fn with_status(mut self, status: StatusCode) -> Self {
        self.status = status;
        self
    }
}
