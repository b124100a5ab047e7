//! A subject's owner and settings, as they stand.

use jiff::Timestamp;
use store::Json;

use super::settings::Defaults;
use super::{Code, Compatibility, Mode, Presets, RegistryArea, Result, Target};
use crate::base::Actor;
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind};
use crate::base::db::{Store, Tx};
use crate::base::timers::Timer;
use crate::features::accounts;

const MAX_NAME_LENGTH: usize = 500;

record! {
    #[derive(Default)]
    pub(crate) struct Subject {
        pub(crate) name: String,
        pub(crate) owner: Option<String>,
        pub(crate) contract: Option<String>,
        pub(crate) latest: Option<i64>,
        pub(crate) level: Option<Compatibility> as parsed_optional,
        pub(super) level_since: Option<Timestamp>,
        pub(crate) normalizes: Option<bool>,
        pub(super) presets: Presets as json,
        pub(crate) mode: Option<Mode>,
        pub(super) none_until: Option<Timestamp>,
        pub(super) level_before: Option<Compatibility> as parsed_optional,
        /// False until something is written to it.
        pub(crate) exists: bool = true,
    }
}

pub(crate) fn require_valid_name(name: &str) -> Result<()> {
    let fault = if name.trim().is_empty() || matches!(name, "." | "..") {
        "is empty, or no URL can hold it"
    } else if name.chars().count() > MAX_NAME_LENGTH {
        "is longer than 500 characters"
    } else if name.contains(char::is_control) {
        "holds a control character"
    } else {
        return Ok(());
    };
    Err(Code::InvalidSubject.because(format!("The subject's name {fault}.")))
}

impl Subject {
    /// A blank one, if the name is unused.
    pub(crate) async fn get(store: &mut Store, name: &str) -> crate::base::Result<Self> {
        let found: Option<Self> = sql!("SELECT * FROM registry_subjects WHERE name = $1", name)
            .optional(store)
            .await?;
        let blank = || Self {
            name: name.to_owned(),
            ..Self::default()
        };
        Ok(found.unwrap_or_else(blank).at(store.now))
    }

    /// `NONE` ends on the second, whether or not its timer has run.
    pub(super) fn at(mut self, now: Timestamp) -> Self {
        if let Some(end) = self.none_until.take_if(|end| *end <= now) {
            self.level = self.level_before.take();
            self.level_since = self.level.and(Some(end));
        }
        self
    }

    /// The subject, if the actor may change it. One that is new goes to the actor's team.
    pub(crate) async fn for_write(tx: &mut Tx, target: Target<'_>) -> Result<Self> {
        require_valid_name(target.subject)?;
        let mut subject = Self::get(tx, target.subject).await?;
        subject.authorise(tx, target.team, false).await?;
        Ok(subject)
    }

    /// `claims` lets a team take a subject that exists and belongs to none.
    pub(crate) async fn authorise(
        &mut self,
        tx: &mut Tx,
        named: Option<&str>,
        claims: bool,
    ) -> crate::base::Result<()> {
        let (actor, name) = (tx.actor.clone(), &self.name);
        let named = named.filter(|team| !team.is_empty());
        let is_admin = actor.may(Action::Administer);
        let acts_for = |team: &str| {
            actor.may(Action::ManageTeam(team))
                || (named.is_some() && actor.may(Action::Publish(team)))
        };
        if let Some(owner) = &self.owner {
            if acts_for(owner) && named.is_none_or(|team| team == owner) {
                return Ok(());
            }
            return Err(actor.refusal(format!(
                "The subject `{name}` belongs to {owner}, and only that team or an admin writes it."
            )));
        }
        if self.exists && !claims && !is_admin {
            return Err(actor.refusal(format!(
                "The subject `{name}` belongs to no team yet, so only an admin changes it."
            )));
        }
        if is_admin && named.is_none() {
            return Ok(());
        }
        let team = actor.acting_team(named)?;
        if !acts_for(&team) {
            actor.require(Action::Publish(&team))?;
        }
        self.owner = Some(accounts::named_team(tx, "team", &team).await?.slug);
        Ok(())
    }

    /// A bound subject does not take `NONE` from the registry, where it would never end.
    pub(crate) fn level(&self, defaults: &Defaults) -> Compatibility {
        match (self.level, defaults.level) {
            (Some(own), _) => own,
            (None, Compatibility::None) if self.contract.is_some() => Compatibility::Backward,
            (None, level) => level,
        }
    }

    pub(crate) fn mode(&self, defaults: &Defaults) -> Mode {
        match defaults.mode {
            Mode::ReadOnlyOverride => Mode::ReadOnlyOverride,
            mode => self.mode.unwrap_or(mode),
        }
    }

    pub(crate) fn normalizes(&self, defaults: &Defaults) -> bool {
        self.normalizes.or(defaults.normalizes).unwrap_or(false)
    }

    /// As in Confluent's registry, a subject with any setting of its own takes none of the registry's.
    pub(super) fn presets<'a>(&'a self, defaults: &'a Defaults) -> &'a Presets {
        match self.has_config() {
            true => &self.presets,
            false => &defaults.presets,
        }
    }

    pub(crate) fn require_writable(&self, defaults: &Defaults) -> Result<()> {
        match self.mode(defaults) {
            Mode::ReadWrite | Mode::Import => Ok(()),
            Mode::ReadOnly | Mode::ReadOnlyOverride => {
                Err(Code::NotPermitted
                    .because(format!("Subject {} is in read-only mode.", self.name)))
            }
        }
    }

    pub(crate) async fn save(&self, tx: &mut Tx) -> crate::base::Result<()> {
        sql!(
            "INSERT INTO registry_subjects (name, owner, contract, level, level_since, normalizes,
                 mode, none_until, level_before, presets)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
             ON CONFLICT (name) DO UPDATE SET owner = $2, contract = $3, level = $4,
                 level_since = $5, normalizes = $6, mode = $7, none_until = $8, level_before = $9,
                 presets = $10",
            self.name,
            self.owner,
            self.contract,
            self.level.map(Compatibility::as_str),
            self.level_since,
            self.normalizes,
            self.mode,
            self.none_until,
            self.level_before.map(Compatibility::as_str),
            Json(&self.presets)
        )
        .run(tx)
        .await?;
        Timer::NoneEnds.set(tx, &self.name, self.none_until).await
    }

    /// Records a write, in the history of the bound contract too.
    pub(crate) async fn record(
        &self,
        tx: &mut Tx,
        kind: EventKind,
        summary: String,
    ) -> crate::base::Result<()> {
        let mut entry =
            Entry::new(kind, summary).about(crate::base::audit::Subject::Registry(&self.name));
        if let Some(owner) = &self.owner {
            entry = entry.team(owner);
        }
        if let Some(id) = &self.contract {
            entry = entry.contract(id);
        }
        entry.record(tx).await
    }
}

/// Call it after a version came or went. A name that nothing is left of is free again.
pub(crate) async fn settle(tx: &mut Tx, name: &str) -> crate::base::Result<()> {
    for statement in [
        "UPDATE registry_subjects SET latest =
             (SELECT MAX(version) FROM registry_versions WHERE subject = $1 AND deleted = 0)
         WHERE name = $1",
        "DELETE FROM registry_subjects
         WHERE name = $1 AND contract IS NULL AND level IS NULL AND mode IS NULL AND normalizes IS NULL
           AND presets = '{}' AND NOT EXISTS (SELECT 1 FROM registry_versions WHERE subject = $1)",
    ] {
        sql!(statement, name).run(tx).await?;
    }
    Ok(())
}

impl RegistryArea<'_> {
    /// Gives a subject to a team. A bound one moves with its contract instead.
    pub async fn hand_over_subject(self, actor: &Actor, name: &str, team: &str) -> Result<()> {
        actor.require(Action::Administer)?;
        let mut tx = self.db.write(actor).await?;
        let mut subject = Subject::get(&mut tx, name).await?;
        if !subject.exists {
            return Err(super::error::no_subject(name));
        }
        if subject.owner.as_deref() == Some(team) {
            return Ok(());
        }
        if let Some(id) = &subject.contract {
            return Err(Code::NotPermitted.because(format!(
                "`{name}` is bound to the contract `{id}`, and moves with it."
            )));
        }
        subject.owner = Some(accounts::named_team(&mut tx, "team", team).await?.slug);
        subject.save(&mut tx).await?;
        let summary = format!("gave the subject `{name}` to {team}");
        subject
            .record(&mut tx, EventKind::SubjectHandedOver, summary)
            .await?;
        Ok(tx.commit().await?)
    }
}
