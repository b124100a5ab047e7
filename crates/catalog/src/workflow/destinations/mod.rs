//! Other catalogs, which show each contract on its table.
//!
//! No other write knows of them: the sender follows the audit log, so one that is down holds up
//! nothing. It first matches contracts to that catalog's tables, and then brings each of those up
//! to date with all the contracts that it has.

mod cards;
mod lease;
mod matching;
mod queue;
mod sender;
mod settings;
mod showing;
mod status;
mod sweeping;

pub use settings::{DestinationChange, DestinationKind, Instance, NewDestination};
pub use status::{Destination, DestinationState, DestinationTest, UnmatchedTable};

use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind, Subject};
use crate::base::db::{Db, Tx};
use crate::base::{Actor, Error, Result};
use crate::features::notifications::Courier;
use settings::Settings;

const MAX_DESTINATIONS: usize = 20;

/// DataHub, OpenMetadata and Atlan. Only admins see them.
#[derive(Clone, Copy)]
pub struct DestinationsArea<'a> {
    pub(crate) db: &'a Db,
}

/// Everyone who is signed in reads the audit log, so it does not name the address.
async fn record(tx: &mut Tx, settings: &Settings, kind: EventKind, did: &str) -> Result<()> {
    let summary = format!(
        "{did} destination {} ({})",
        settings.id,
        settings.kind.name()
    );
    let entry = Entry::new(kind, summary).about(Subject::Destination(settings.id));
    entry.record(tx).await
}

/// Two of them would take back each other's work.
async fn require_distinct(tx: &mut Tx, own: &Settings) -> Result<()> {
    // An address may be given with the start of the API's paths, or without.
    fn site(url: &str) -> &str {
        let mut ends = ["/api/v1", "/api/meta", "/api"].into_iter();
        let site = ends.find_map(|end| url.strip_suffix(end));
        site.filter(|site| !site.ends_with('/')).unwrap_or(url)
    }
    let others = "SELECT id, url FROM destinations WHERE kind = $1 AND id <> $2";
    let others: Vec<(i64, String)> = sql!(others, own.kind, own.id).all(tx).await?;
    let twin = others.iter().find(|(_, url)| site(url) == site(&own.url));
    twin.map_or(Ok(()), |(id, _)| {
        Err(Error::Conflict(format!(
            "Destination {id} has this address already."
        )))
    })
}

async fn start_over(tx: &mut Tx, id: i64) -> Result<()> {
    let update = sql!(
        "UPDATE destinations SET revision = revision + 1 WHERE id = $1",
        id
    );
    update.run(tx).await.map(drop)
}

async fn set_state(tx: &mut Tx, id: i64, state: DestinationState) -> Result<()> {
    let update = "UPDATE destinations SET state = $2, due_at = $3 WHERE id = $1";
    sql!(update, id, state, tx.now).run(tx).await.map(drop)
}

impl DestinationsArea<'_> {
    pub async fn add(
        self,
        actor: &Actor,
        new: &NewDestination,
        courier: &Courier,
    ) -> Result<Destination> {
        actor.require(Action::Administer)?;
        let mut settings = Settings::new(new, courier)?;
        let mut tx = self.db.write(actor).await?;
        require_distinct(&mut tx, &settings).await?;
        let count: usize = sql!("SELECT COUNT(*) FROM destinations")
            .one(&mut tx)
            .await?;
        if count >= MAX_DESTINATIONS {
            return Err(Error::Conflict(format!(
                "There are {MAX_DESTINATIONS} destinations, which is the limit. Remove one first."
            )));
        }
        settings.id = tx.next_number("destinations").await?;
        sql!(
            "INSERT INTO destinations (id, kind, url, token, environment, instances, state, created_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
            settings.id,
            settings.kind,
            settings.url,
            settings.token,
            settings.environment,
            store::Json(&settings.instances),
            settings.state,
            tx.now
        )
        .run(&mut tx)
        .await?;
        record(&mut tx, &settings, EventKind::DestinationAdded, "added").await?;
        tx.commit().await?;
        self.get(actor, settings.id).await
    }

    /// Other settings match and send everything again.
    pub async fn change(
        self,
        actor: &Actor,
        id: i64,
        change: &DestinationChange,
        courier: &Courier,
    ) -> Result<Destination> {
        actor.require(Action::Administer)?;
        let mut tx = self.db.write(actor).await?;
        let old = Settings::get(&mut tx, id).await?;
        let new = old.changed(change, courier)?;
        if new != old {
            require_distinct(&mut tx, &new).await?;
            sql!(
                "UPDATE destinations SET url = $2, token = $3, environment = $4, instances = $5
                 WHERE id = $1",
                id,
                new.url,
                new.token,
                new.environment,
                store::Json(&new.instances)
            )
            .run(&mut tx)
            .await?;
            start_over(&mut tx, id).await?;
            record(&mut tx, &new, EventKind::DestinationChanged, "changed").await?;
        }
        if let Some(is_paused) = change.paused {
            old.require_kept()?;
            let (state, did) = match is_paused {
                true => (DestinationState::Paused, "paused"),
                false => (DestinationState::Active, "resumed"),
            };
            if state != old.state {
                set_state(&mut tx, id, state).await?;
                record(&mut tx, &new, EventKind::DestinationChanged, did).await?;
            }
        }
        tx.commit().await?;
        self.get(actor, id).await
    }

    /// Matches every table again, and compares what each shows. A paused one does so when it resumes.
    pub async fn resend(self, actor: &Actor, id: i64) -> Result<Destination> {
        actor.require(Action::Administer)?;
        let mut tx = self.db.write(actor).await?;
        let settings = Settings::get(&mut tx, id).await?;
        settings.require_kept()?;
        start_over(&mut tx, id).await?;
        let did = "sent everything again to";
        record(&mut tx, &settings, EventKind::DestinationResent, did).await?;
        tx.commit().await?;
        self.get(actor, id).await
    }

    /// It stays until all that it shows is taken back. With `keep` it goes at once, and that stays.
    pub async fn remove(self, actor: &Actor, id: i64, keep: bool) -> Result<()> {
        actor.require(Action::Administer)?;
        let mut tx = self.db.write(actor).await?;
        let settings = Settings::get(&mut tx, id).await?;
        if keep {
            queue::forget(&mut tx, id).await?;
        } else {
            settings.require_kept()?;
            set_state(&mut tx, id, DestinationState::Removing).await?;
            start_over(&mut tx, id).await?;
        }
        record(&mut tx, &settings, EventKind::DestinationRemoved, "removed").await?;
        tx.commit().await
    }

    /// Makes one search now, and writes nothing on either side.
    pub async fn test(self, actor: &Actor, id: i64, courier: &Courier) -> Result<DestinationTest> {
        actor.require(Action::Administer)?;
        let settings = Settings::get(&mut self.db.read().await?, id).await?;
        let fault = settings.visit(courier).probe().await.err();
        Ok(DestinationTest {
            connected: fault.is_none(),
            error: fault.map(|fault| fault.into_failure().message),
        })
    }
}
