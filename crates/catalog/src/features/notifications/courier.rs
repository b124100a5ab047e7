//! Takes queued deliveries to their recipients, several at a time.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use delivery::{AddressRule, Destination, Failure, MailServer, Message, Sender};
use jiff::Timestamp;
use tokio::task::{self, JoinSet};
use url::Url;

use super::channels::{self, Recipient};
use super::paces::{self, Turn};
use super::queue::{self, Due};
use super::{ChannelKind, Notification, NotificationsArea, messages};
use crate::base::clock::{self, HOUR};
use crate::base::db::Db;
use crate::base::locking::lock;
use crate::base::{Result, words};

const AT_ONCE: usize = 64;
/// So that one dead host cannot take every place. The mail server counts as a host.
const AT_ONCE_PER_HOST: usize = 4;
/// How often to look for new deliveries while slow ones are under way.
const LOOK_AGAIN: Duration = Duration::from_millis(250);
/// A lease lasts this many time limits, which leaves room to store the outcome.
const TIME_LIMITS_PER_LEASE: u32 = 3;
const MAX_FAILURE: usize = 300;
const RETRY_SECONDS: [u64; 8] = [5, 60, 300, 1800, 7200, 18_000, 36_000, 36_000];

#[derive(Clone)]
pub struct CourierOptions {
    pub mail: Option<MailServer>,
    pub addresses: AddressRule,
    /// For calls to Slack, Teams and webhooks. The environment's proxy is never used.
    pub proxy: Option<Url>,
    /// For one attempt, from looking up the host to the answer.
    pub time_limit: Duration,
    /// The wait after each failed attempt. After the last of them, a failure is final.
    pub retry_delays: Vec<Duration>,
}

impl Default for CourierOptions {
    fn default() -> Self {
        Self {
            mail: None,
            addresses: AddressRule::default(),
            proxy: None,
            time_limit: Duration::from_secs(20),
            retry_delays: RETRY_SECONDS.map(Duration::from_secs).into(),
        }
    }
}

/// Makes every outgoing call. Clones share their connections.
#[derive(Clone)]
pub struct Courier(Arc<Shared>);

struct Shared {
    options: CourierOptions,
    sender: Sender,
    prune_at: Mutex<Timestamp>,
}

impl Default for Courier {
    fn default() -> Self {
        Self::new(CourierOptions::default())
    }
}

/// The options hold passwords.
impl std::fmt::Debug for Courier {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Courier").finish_non_exhaustive()
    }
}

impl Courier {
    pub fn new(options: CourierOptions) -> Self {
        Self(Arc::new(Shared {
            sender: Sender::new(
                options.mail.clone(),
                options.addresses.clone(),
                options.proxy.clone(),
                options.time_limit,
            ),
            options,
            prune_at: Mutex::new(Timestamp::MIN),
        }))
    }

    pub fn sends_mail(&self) -> bool {
        self.0.options.mail.is_some()
    }

    pub(crate) fn sender(&self) -> &Sender {
        &self.0.sender
    }

    pub(crate) fn addresses(&self) -> &AddressRule {
        &self.0.options.addresses
    }

    /// Call it once at start: mail to admins and members is queued only if it can be sent.
    pub async fn register(&self, area: NotificationsArea<'_>) -> Result<()> {
        queue::set_sends_mail(area.db, self.sends_mail()).await
    }

    /// Returns when nothing is due and nothing is under way. Links start with `public_url`.
    pub async fn deliver_due(&self, area: NotificationsArea<'_>, public_url: &str) -> Result<()> {
        let db = area.db;
        if self.is_time_to_prune(db.now()) {
            queue::prune(db).await?;
            paces::prune(db).await?;
        }
        let mut under_way = UnderWay::default();
        // After a database error nothing new starts, but calls are not cut off halfway.
        let mut outcome = Ok(());
        loop {
            if outcome.is_ok() {
                outcome = self.start_due(db, public_url, &mut under_way).await;
            }
            if under_way.tasks.is_empty() {
                return outcome;
            }
            outcome = outcome.and(under_way.wait().await);
        }
    }

    fn is_time_to_prune(&self, now: Timestamp) -> bool {
        let mut prune_at = lock(&self.0.prune_at);
        let is_time = *prune_at <= now;
        if is_time {
            *prune_at = clock::after(now, HOUR);
        }
        is_time
    }

    async fn start_due(&self, db: &Db, url: &str, under_way: &mut UnderWay) -> Result<()> {
        while under_way.tasks.len() < AT_ONCE {
            let oldest = Due::oldest(db, under_way.busy()).await?;
            if oldest.is_empty() {
                break;
            }
            for due in oldest {
                if under_way.has_room_for(&due) {
                    let place = (due.recipient.clone(), due.host.clone());
                    let attempt = self.clone().attempt(db.clone(), url.to_owned(), due);
                    let task = under_way.tasks.spawn(attempt);
                    under_way.places.insert(task.id(), place);
                }
            }
        }
        Ok(())
    }

    async fn attempt(self, db: Db, public_url: String, due: Due) -> Result<()> {
        let recipient = Recipient::of(&mut db.read().await?, &due).await?;
        let pace = recipient.as_ref().ok().and_then(|to| to.pace);
        let (ChannelKind::Slack, Some(pace)) = (due.kind, pace) else {
            let pause = self
                .deliver(&db, &public_url, &recipient, vec![due])
                .await?;
            return match pace.zip(pause).filter(|(_, pause)| !pause.is_zero()) {
                Some((pace, pause)) => paces::hold(&db, pace, pause).await,
                None => Ok(()),
            };
        };
        let Some(turn) = Turn::take(&db, pace, self.lease()).await? else {
            return Ok(());
        };
        let all = due.with_others(&mut db.read().await?, pace).await?;
        let pause = self.deliver(&db, &public_url, &recipient, all).await?;
        let pause = pause.map(|asked| asked.max(paces::SLACK));
        turn.end(&db, pause.unwrap_or_default()).await
    }

    fn lease(&self) -> Duration {
        (self.0.options.time_limit).saturating_mul(TIME_LIMITS_PER_LEASE)
    }

    /// Makes one call for all, which are several only for Slack. Returns the pause that the
    /// recipient asked for, or `None` if another replica was quicker.
    async fn deliver(
        &self,
        db: &Db,
        public_url: &str,
        to: &Result<Recipient, Failure>,
        all: Vec<Due>,
    ) -> Result<Option<Duration>> {
        // Read first, so that a slow database does not eat into the leases.
        let mut store = db.read().await?;
        let mut notices: Vec<Notification> = Vec::new();
        for due in &all {
            let notice = sql!(
                "SELECT * FROM notifications WHERE id = $1",
                due.notification
            );
            notices.push(notice.one(&mut store).await?);
        }
        drop(store);

        let (mut leases, mut messages) = (Vec::new(), Vec::new());
        for (due, notice) in all.into_iter().zip(notices) {
            if let Some(leased) = due.lease(db, self.lease()).await? {
                messages.push(messages::of_notice(notice, &leased.0.event, public_url));
                leases.push(leased);
            }
        }
        let outcome = match (to, messages.as_slice()) {
            (_, []) => return Ok(None),
            (Err(gone), _) => Err(gone.clone()),
            (Ok(to), [message]) => self.send(to, message, public_url, db.now()).await,
            (Ok(to), several) => {
                let sent = self.0.sender.send_to_slack(&to.address, several);
                sent.await.map_err(shortened)
            }
        };
        let failure = outcome.err();
        let ids = BTreeSet::from_iter(leases.iter().filter_map(|leased| leased.0.channel));
        for id in ids {
            channels::note_outcome(db, id, failure.is_none()).await?;
        }
        for leased in leases {
            if let Some(failure) = &failure {
                let Due {
                    event,
                    audience,
                    kind,
                    ..
                } = &leased.0;
                let (kind, cause) = (kind.as_str(), &failure.message);
                tracing::warn!("{event} did not reach {audience} by {kind}: {cause}");
            }
            let delays = &self.0.options.retry_delays;
            leased.finish(db, failure.clone(), delays).await?;
        }
        Ok(Some(failure.map_or(Duration::ZERO, |own| own.retry_after)))
    }

    pub(super) async fn send(
        &self,
        to: &Recipient,
        message: &Message,
        public_url: &str,
        now: Timestamp,
    ) -> Result<(), Failure> {
        let address = to.address.as_str();
        let destination = match to.kind {
            ChannelKind::Email | ChannelKind::Backup => Destination::Mail {
                address,
                reason: messages::mail_reason(&message.audience, to.kind, public_url),
            },
            ChannelKind::Slack => Destination::Slack { url: address },
            ChannelKind::Teams => Destination::Teams { url: address },
            ChannelKind::Webhook => Destination::Webhook {
                url: address,
                secret: to.secret.as_deref().unwrap_or_default(),
            },
        };
        let sent = self.0.sender.send(&destination, message, now).await;
        sent.map_err(shortened)
    }
}

fn shortened(failure: Failure) -> Failure {
    Failure {
        message: words::one_line(&failure.message, MAX_FAILURE),
        ..failure
    }
}

/// The attempts that this replica is making. A recipient gets one at a time.
#[derive(Default)]
struct UnderWay {
    tasks: JoinSet<Result<()>>,
    /// The recipient and host of each task.
    places: HashMap<task::Id, (String, String)>,
}

impl UnderWay {
    fn is_full(&self, host: &str) -> bool {
        let calls = self.places.values().filter(|(_, other)| other == host);
        calls.count() >= AT_ONCE_PER_HOST
    }

    fn busy(&self) -> Vec<&str> {
        let recipients = self
            .places
            .values()
            .map(|(recipient, _)| recipient.as_str());
        let hosts = self.places.values().map(|(_, host)| host.as_str());
        recipients
            .chain(hosts.filter(|host| self.is_full(host)))
            .collect()
    }

    fn has_room_for(&self, due: &Due) -> bool {
        self.places.len() < AT_ONCE
            && !self.is_full(&due.host)
            && !self.places.values().any(|(busy, _)| *busy == due.recipient)
    }

    /// Until an attempt ends, or it is time to look for new deliveries.
    async fn wait(&mut self) -> Result<()> {
        let next = tokio::time::timeout(LOOK_AGAIN, self.tasks.join_next_with_id());
        let mut ended = next.await.ok().flatten();
        let mut outcome = Ok(());
        while let Some(task) = ended {
            let (id, result) = task.unwrap_or_else(|panic| (panic.id(), Err(panic.into())));
            self.places.remove(&id);
            outcome = outcome.and(result);
            ended = self.tasks.try_join_next_with_id();
        }
        outcome
    }
}
