//! Where a team wants its notices: mail, chat and webhooks.

use api::Page;
use delivery::Failure;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use url::Url;

use super::queue::{self, Due};
use super::{Courier, NotificationsArea, messages};
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind};
use crate::base::db::{Db, Store, Tx};
use crate::base::{Actor, Error, Paging, Result, input, outbox};
use crate::features::accounts;

const MAX_PER_TEAM: usize = 20;
const MAX_URL_LENGTH: usize = 2000;

words! {
    pub enum ChannelKind {
        Email = "email",
        /// A mail address that hears only of proposals which the team leaves unanswered.
        Backup = "backup",
        Slack = "slack",
        /// Microsoft Teams.
        Teams = "teams",
        Webhook = "webhook",
    }
}

impl ChannelKind {
    /// As it stands in a sentence, after "by".
    pub fn name(self) -> &'static str {
        match self {
            Self::Email => "mail",
            Self::Backup => "mail to the backup contact",
            Self::Slack => "Slack",
            Self::Teams => "Microsoft Teams",
            Self::Webhook => "webhook",
        }
    }

    pub fn is_mail(self) -> bool {
        matches!(self, Self::Email | Self::Backup)
    }
}

words! {
    pub enum ChannelScope {
        Everything = "everything",
        /// Only what the team may have to act on.
        Action = "action",
    }
}

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct Channel {
        pub id: i64,
        pub kind: ChannelKind,
        pub scope: ChannelScope,
        /// The mail address, or the host of the URL. The rest of a URL is a secret.
        pub destination: String,
        /// The last four characters of a long URL, to tell two on one host apart.
        pub ending: Option<String>,
        /// The first failure since it last took a message. Null while it works.
        #[schema(value_type = Option<String>, format = DateTime)]
        pub failing_since: Option<Timestamp>,
        #[schema(value_type = String, format = DateTime)]
        pub created_at: Timestamp,
    }
}

/// Of a short URL, the ending could be much of the secret.
const CHANNEL: &str = "id, kind, scope, created_at, failing_since,
    CASE WHEN host = '' THEN address ELSE host END AS destination,
    CASE WHEN host <> '' AND LENGTH(address) - LENGTH(host) >= 32
        THEN SUBSTR(address, LENGTH(address) - 3) END AS ending";

#[derive(Clone, Deserialize, utoipa::ToSchema)]
pub struct NewChannel {
    pub kind: ChannelKind,
    /// A mail address for `email` and `backup`, a URL for the others.
    pub address: String,
    /// `everything` unless given. A backup contact has no choice.
    pub scope: Option<ChannelScope>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct AddedChannel {
    #[serde(flatten)]
    pub channel: Channel,
    /// What a webhook's receiver checks signatures with. Shown once.
    pub secret: Option<String>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
#[schema(as = ChannelTest)]
pub struct TestOutcome {
    pub delivered: bool,
    pub error: Option<String>,
}

record! {
    /// What it takes to send to a channel or a person. It is never shown.
    pub(super) struct Recipient {
        pub(super) kind: ChannelKind,
        pub(super) address: String,
        pub(super) secret: Option<String>,
        /// `None` for a person.
        pub(super) pace: Option<i64>,
    }
}

impl Recipient {
    /// The inner error says why there is nobody to send to any more.
    pub(super) async fn of(store: &mut Store, due: &Due) -> Result<Result<Self, Failure>> {
        if let Some(id) = due.channel {
            let channel = Self::of_channel(store, id).await?;
            return Ok(channel.ok_or_else(|| Failure::for_good("The channel was removed.")));
        }
        let is_entitled = sql!(
            "SELECT id FROM people WHERE email = $1 AND active = 1 AND (
                 (admin = 1 AND $3 = 1)
                 OR EXISTS (SELECT 1 FROM memberships WHERE team = $2 AND person = people.id))",
            due.recipient,
            due.audience,
            due.audience == outbox::ADMINS
        );
        if !is_entitled.exists(store).await? {
            let why = "The person was deactivated, or no longer has this role or address.";
            return Ok(Err(Failure::for_good(why)));
        }
        Ok(Ok(Self {
            kind: due.kind,
            address: due.recipient.clone(),
            secret: None,
            pace: None,
        }))
    }

    async fn of_channel(store: &mut Store, id: i64) -> Result<Option<Self>> {
        sql!("SELECT * FROM channels WHERE id = $1", id)
            .optional(store)
            .await
    }
}

impl Channel {
    async fn get(store: &mut Store, team: &str, id: i64) -> Result<Self> {
        let query = format!("SELECT {CHANNEL} FROM channels WHERE team = $1 AND id = $2");
        let channel = sql!(query, team, id).optional(store).await?;
        channel.ok_or_else(|| not_found(team, id))
    }

    /// Everyone who is signed in reads the audit log, so it names not even the host.
    fn entry(&self, kind: EventKind, did: &str, team: &str) -> Entry {
        let (id, channel) = (self.id, self.kind.name());
        Entry::new(kind, format!("{did} channel {id} of {team} ({channel})")).team(team)
    }
}

/// Keeps the mark of a failing channel.
pub(super) async fn note_outcome(db: &Db, id: i64, has_arrived: bool) -> Result<()> {
    let statement = match has_arrived {
        true => sql!(
            "UPDATE channels SET failing_since = NULL WHERE id = $1 AND failing_since IS NOT NULL",
            id
        ),
        false => sql!(
            "UPDATE channels SET failing_since = $2 WHERE id = $1 AND failing_since IS NULL",
            id,
            db.now()
        ),
    };
    statement.run(&mut db.bookkeeping().await?).await.map(drop)
}

fn not_found(team: &str, id: i64) -> Error {
    Error::NotFound(format!("{team} has no channel with the id {id}."))
}

/// The address as it is stored, and its host. No message repeats a URL.
fn check_address(new: &NewChannel, courier: &Courier) -> Result<(String, String)> {
    let refusal = |message: &str| Error::invalid("address", message);
    if new.kind.is_mail() {
        if new.address.contains("://") {
            return Err(refusal("Mail needs an email address, and this is a URL."));
        }
        return Ok((input::email("address", &new.address)?, String::new()));
    }
    let url = Url::parse(&input::line("address", &new.address, MAX_URL_LENGTH)?).ok();
    let url = url
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| refusal("The address must be a whole URL that starts with https://."))?;
    let checked = courier.addresses().check_literal(&url);
    checked.map_err(|refused| refusal(&refused.to_string()))?;
    let host = &url[url::Position::BeforeHost..url::Position::AfterPort];
    Ok((url.to_string(), host.to_owned()))
}

/// A channel that could be added.
pub(crate) struct CheckedChannel {
    pub(crate) kind: ChannelKind,
    scope: ChannelScope,
    address: String,
    host: String,
    /// A webhook without one gets a random one, or keeps its own.
    secret: Option<String>,
}

impl CheckedChannel {
    pub(crate) fn new(new: &NewChannel, courier: &Courier) -> Result<Self> {
        let (address, host) = check_address(new, courier)?;
        let scope = match new.kind {
            ChannelKind::Backup => ChannelScope::Action,
            _ => new.scope.unwrap_or(ChannelScope::Everything),
        };
        Ok(Self {
            kind: new.kind,
            scope,
            address,
            host,
            secret: None,
        })
    }

    pub(crate) fn signed_with(mut self, secret: Option<&str>) -> Result<Self> {
        self.secret = secret.map(|secret| secret.trim().to_owned());
        let message = match &self.secret {
            Some(_) if self.kind != ChannelKind::Webhook => "Only a webhook has a secret.",
            Some(secret) if !delivery::is_signing_secret(secret) => {
                "A secret is `whsec_` and 24 to 64 random bytes in Base64."
            }
            _ => return Ok(self),
        };
        Err(Error::invalid("secret", message))
    }
}

pub(crate) async fn of_team(store: &mut Store, team: &str) -> Result<Vec<(i64, ChannelKind)>> {
    let query = "SELECT id, kind FROM channels WHERE team = $1 ORDER BY id";
    sql!(query, team).all(store).await
}

/// The id of the team's channel of the same kind and address.
pub(crate) async fn find(
    store: &mut Store,
    team: &str,
    like: &CheckedChannel,
) -> Result<Option<i64>> {
    let query = "SELECT id FROM channels WHERE team = $1 AND kind = $2 AND address = $3";
    sql!(query, team, like.kind, like.address)
        .optional(store)
        .await
}

pub(crate) async fn add(tx: &mut Tx, team: &str, new: &CheckedChannel) -> Result<AddedChannel> {
    tx.actor.require(Action::ManageTeam(team))?;
    accounts::team(tx, team).await?;
    let is_signed = new.kind == ChannelKind::Webhook;
    if find(tx, team, new).await?.is_some() {
        let hint = if is_signed {
            " For a new signing secret, remove it and add it again."
        } else {
            ""
        };
        return Err(Error::Conflict(format!(
            "{team} has this channel already.{hint}"
        )));
    }
    if of_team(tx, team).await?.len() >= MAX_PER_TEAM {
        return Err(Error::Conflict(format!(
            "{team} has {MAX_PER_TEAM} channels, which is the limit. Remove one first."
        )));
    }
    let secret = match &new.secret {
        None if is_signed => Some(delivery::new_signing_secret().map_err(Error::internal)?),
        given => given.clone(),
    };
    let id = tx.next_number("channels").await?;
    sql!(
        "INSERT INTO channels (id, team, kind, scope, address, host, secret, created_at, pace)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8,
             COALESCE((SELECT pace FROM channels WHERE host = $6 AND address = $5 LIMIT 1), $1))",
        id,
        team,
        new.kind,
        new.scope,
        new.address,
        new.host,
        secret,
        tx.now
    )
    .run(tx)
    .await?;
    let channel = Channel::get(tx, team, id).await?;
    let entry = channel.entry(EventKind::ChannelAdded, "added", team);
    entry.record(tx).await?;
    Ok(AddedChannel { channel, secret })
}

/// Sets its scope and its secret in place, so that what waits for it is still sent. Returns what
/// differed.
pub(crate) async fn change(
    tx: &mut Tx,
    team: &str,
    id: i64,
    new: &CheckedChannel,
) -> Result<Vec<String>> {
    tx.actor.require(Action::ManageTeam(team))?;
    let channel = Channel::get(tx, team, id).await?;
    let old = Recipient::of_channel(tx, id).await?;
    let old = old.and_then(|old| old.secret);
    let secret = new.secret.clone().or(old.clone());
    let mut differences = Vec::new();
    if channel.scope != new.scope {
        let (old, new) = (channel.scope.as_str(), new.scope.as_str());
        differences.push(format!("scope: {old} -> {new}"));
    }
    differences.extend((secret != old).then(|| "another secret".to_owned()));
    if !differences.is_empty() {
        let update = "UPDATE channels SET scope = $2, secret = $3 WHERE id = $1";
        sql!(update, id, new.scope, secret).run(tx).await?;
        let entry = channel.entry(EventKind::ChannelChanged, "changed", team);
        let comment = differences.join("; ");
        entry.comment(Some(&comment)).record(tx).await?;
    }
    Ok(differences)
}

/// What still waits for the channel is not sent.
pub(crate) async fn remove(tx: &mut Tx, team: &str, id: i64) -> Result<()> {
    tx.actor.require(Action::ManageTeam(team))?;
    let channel = Channel::get(tx, team, id).await?;
    sql!("DELETE FROM channels WHERE id = $1", id)
        .run(tx)
        .await?;
    queue::cancel(tx, team, id).await?;
    let entry = channel.entry(EventKind::ChannelRemoved, "removed", team);
    entry.record(tx).await
}

impl NotificationsArea<'_> {
    pub async fn add_channel(
        self,
        actor: &Actor,
        team: &str,
        new: &NewChannel,
        courier: &Courier,
    ) -> Result<AddedChannel> {
        actor.require(Action::ManageTeam(team))?;
        let new = CheckedChannel::new(new, courier)?;
        let mut tx = self.db.write(actor).await?;
        let added = add(&mut tx, team, &new).await?;
        tx.commit().await?;
        Ok(added)
    }

    pub async fn channels(
        self,
        actor: &Actor,
        team: &str,
        paging: &Paging,
    ) -> Result<Page<Channel>> {
        actor.require(Action::ManageTeam(team))?;
        let mut store = self.db.read().await?;
        accounts::team(&mut store, team).await?;
        let channels = sql!(
            format!(
                "SELECT {CHANNEL} FROM channels WHERE team = $1 AND id > $2 ORDER BY id LIMIT $3"
            ),
            team,
            paging.key(0_i64)?,
            paging.rows()
        )
        .all(&mut store)
        .await?;
        Ok(paging.page(channels, |channel: &Channel| channel.id))
    }

    /// What still waits for the channel is not sent.
    pub async fn remove_channel(self, actor: &Actor, team: &str, id: i64) -> Result<()> {
        actor.require(Action::ManageTeam(team))?;
        let mut tx = self.db.write(actor).await?;
        remove(&mut tx, team, id).await?;
        tx.commit().await
    }

    /// Sends a test message now, once, and waits for the outcome.
    pub async fn test_channel(
        self,
        actor: &Actor,
        team: &str,
        id: i64,
        courier: &Courier,
        public_url: &str,
    ) -> Result<TestOutcome> {
        actor.require(Action::ManageTeam(team))?;
        let mut tx = self.db.write(actor).await?;
        let channel = Channel::get(&mut tx, team, id).await?;
        let recipient = Recipient::of_channel(&mut tx, id).await?;
        let recipient = recipient.ok_or_else(|| not_found(team, id))?;
        let entry = channel.entry(EventKind::ChannelTested, "tested", team);
        entry.record(&mut tx).await?;
        tx.commit().await?;

        let now = self.db.now();
        let message = messages::test(outbox::new_event_id()?, team, &actor.name, public_url, now);
        let failure = courier
            .send(&recipient, &message, public_url, now)
            .await
            .err();
        note_outcome(self.db, id, failure.is_none()).await?;
        Ok(TestOutcome {
            delivered: failure.is_none(),
            error: failure.map(|failure| failure.message),
        })
    }
}
