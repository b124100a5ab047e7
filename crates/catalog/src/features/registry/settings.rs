//! Compatibility levels and modes, of one subject or of the whole registry.

use std::time::Duration;

use jiff::Timestamp;
use store::Json;

use super::error::no_subject;
use super::masking::mask_presets;
use super::schemas::invalid_rules;
use super::subjects::{self, Subject};
use super::{Code, Compatibility, Mode, Presets, RegistryArea, Result, Target};
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind};
use crate::base::db::{Store, Tx};
use crate::base::{Actor, clock, words};

/// How long `NONE` lasts on a bound subject, unless another period is asked for.
pub const NONE_LASTS: Duration = clock::DAY;
const NONE_LASTS_AT_MOST: Duration = Duration::from_secs(7 * 24 * 60 * 60);

record! {
    /// The settings of every subject that has none of its own.
    #[derive(Debug, Clone)]
    pub struct Defaults {
        pub level: Compatibility as parsed,
        /// Null if it was never changed.
        pub level_since: Option<Timestamp>,
        pub normalizes: Option<bool>,
        pub presets: Presets as json,
        pub mode: Mode,
    }
}

impl Defaults {
    pub(crate) async fn get(store: &mut Store) -> crate::base::Result<Self> {
        sql!("SELECT * FROM registry_defaults").one(store).await
    }

    pub fn config(&self) -> Config {
        Config {
            level: self.level,
            normalize: self.normalizes,
            presets: self.presets.clone(),
            expires_at: None,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Config {
    pub level: Compatibility,
    pub normalize: Option<bool>,
    pub presets: Presets,
    /// When `NONE` ends, on a bound subject.
    pub expires_at: Option<Timestamp>,
}

/// What is left out stays as it is.
#[derive(Debug, Clone, Default)]
pub struct ConfigChange {
    pub level: Option<Compatibility>,
    pub normalize: Option<bool>,
    pub presets: Presets,
    /// How long `NONE` is to last on a bound subject.
    pub lasts: Option<Duration>,
    /// Whether a subject gives up its own level.
    pub follows_registry: bool,
}

impl From<Compatibility> for ConfigChange {
    fn from(level: Compatibility) -> Self {
        Self {
            level: Some(level),
            ..Self::default()
        }
    }
}

impl Subject {
    fn config(&self, defaults: &Defaults) -> Config {
        Config {
            level: self.level(defaults),
            normalize: self.normalizes.or(defaults.normalizes),
            presets: self.presets(defaults).clone(),
            expires_at: self.none_until,
        }
    }

    pub(super) fn has_config(&self) -> bool {
        self.level.is_some() || self.normalizes.is_some() || !self.presets.is_empty()
    }

    pub(crate) fn set_level(&mut self, level: Option<Compatibility>, now: Timestamp) {
        if level != self.level {
            self.level_before = self.level.filter(|_| level == Some(Compatibility::None));
            self.level = level;
            self.level_since = level.and(Some(now));
        }
        self.time_none(now);
    }

    /// `NONE` has an end exactly while the subject is bound. Setting it again does not move that.
    pub(super) fn time_none(&mut self, now: Timestamp) {
        let ends = self.contract.is_some() && self.level == Some(Compatibility::None);
        self.none_until = ends.then(|| self.none_until.unwrap_or(clock::after(now, NONE_LASTS)));
    }
}

fn describe(config: &Config) -> String {
    let until = config.expires_at.map(words::exact_time);
    let until = until.map(|end| format!(" until {end}")).unwrap_or_default();
    let normalising = match config.normalize {
        Some(true) => ", with normalisation",
        _ => "",
    };
    let presets = match config.presets.is_empty() {
        true => "",
        false => ", with metadata or rules for each new version",
    };
    format!("{}{until}{normalising}{presets}", config.level.as_str())
}

/// No change stands for a reset.
fn changed_presets(old: &Presets, change: Option<&ConfigChange>) -> Result<Presets> {
    let new = change.map(|change| old.changed_by(&change.presets));
    let new = new.unwrap_or_default();
    new.check().map_err(invalid_rules)?;
    Ok(new)
}

/// The timer's work: it writes down what [`Subject::at`] already shows.
pub(crate) async fn end_none(tx: &mut Tx, name: &str) -> crate::base::Result<()> {
    let subject = Subject::get(tx, name).await?;
    let level = subject.level(&Defaults::get(tx).await?).as_str();
    subject.save(tx).await?;
    let summary = format!("ended NONE on the subject `{name}`; {level} applies again");
    subject
        .record(tx, EventKind::SubjectNoneEnded, summary)
        .await
}

impl RegistryArea<'_> {
    pub async fn defaults(self, actor: &Actor) -> crate::base::Result<Defaults> {
        let mut defaults = Defaults::get(&mut self.db.browse(actor).await?).await?;
        mask_presets(actor, None, &mut defaults.presets);
        Ok(defaults)
    }

    /// Fails for a subject without settings of its own, unless it may `inherit` the registry's.
    pub async fn subject_config(self, actor: &Actor, name: &str, inherit: bool) -> Result<Config> {
        let mut store = self.db.browse(actor).await?;
        let subject = Subject::get(&mut store, name).await?;
        if !inherit && !subject.has_config() {
            return Err(Code::NoSubjectLevel.because(format!(
                "Subject '{name}' does not have subject-level compatibility configured."
            )));
        }
        let mut config = subject.config(&Defaults::get(&mut store).await?);
        let owner = subject.owner.as_deref().filter(|_| subject.has_config());
        mask_presets(actor, owner, &mut config.presets);
        Ok(config)
    }

    pub async fn subject_mode(self, actor: &Actor, name: &str, inherit: bool) -> Result<Mode> {
        let mut store = self.db.browse(actor).await?;
        let subject = Subject::get(&mut store, name).await?;
        if !inherit && subject.mode.is_none() {
            return Err(Code::NoSubjectMode.because(format!(
                "Subject '{name}' does not have subject-level mode configured."
            )));
        }
        Ok(subject.mode(&Defaults::get(&mut store).await?))
    }

    /// `None` goes back to `BACKWARD`. Returns the settings as they were.
    pub async fn configure_registry(
        self,
        actor: &Actor,
        change: Option<ConfigChange>,
    ) -> Result<Config> {
        actor.require(Action::Administer)?;
        let mut tx = self.db.write(actor).await?;
        let old = Defaults::get(&mut tx).await?;
        if matches!(old.mode, Mode::ReadOnly | Mode::ReadOnlyOverride) {
            return Err(Code::NotPermitted.because("The registry is in read-only mode."));
        }
        let change = change.as_ref();
        let new = Config {
            presets: changed_presets(&old.presets, change)?,
            level: change.map_or(Compatibility::Backward, |c| c.level.unwrap_or(old.level)),
            normalize: change.and_then(|change| change.normalize.or(old.normalizes)),
            expires_at: None,
        };
        if (new.level, new.normalize, &new.presets) != (old.level, old.normalizes, &old.presets) {
            let since = old.level_since.filter(|_| new.level == old.level);
            sql!(
                "UPDATE registry_defaults SET level = $1, level_since = $2, normalizes = $3, presets = $4",
                new.level.as_str(),
                since.unwrap_or(tx.now),
                new.normalize,
                Json(&new.presets)
            )
            .run(&mut tx)
            .await?;
            let summary = format!("set the registry's compatibility to {}", describe(&new));
            let entry = Entry::new(EventKind::RegistryConfigured, summary);
            entry.record(&mut tx).await?;
            tx.commit().await?;
        }
        Ok(old.config())
    }

    /// Returns the settings as they are now.
    pub async fn configure_subject(
        self,
        actor: &Actor,
        target: Target<'_>,
        change: ConfigChange,
    ) -> Result<Config> {
        Ok(self.change_config(actor, target, Some(change)).await?.1)
    }

    /// Makes the subject follow the registry again. Returns its settings as they were.
    pub async fn reset_subject_config(self, actor: &Actor, target: Target<'_>) -> Result<Config> {
        Ok(self.change_config(actor, target, None).await?.0)
    }

    async fn change_config(
        self,
        actor: &Actor,
        target: Target<'_>,
        change: Option<ConfigChange>,
    ) -> Result<(Config, Config)> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.db.write(actor).await?;
        let mut subject = Subject::for_write(&mut tx, target).await?;
        let defaults = Defaults::get(&mut tx).await?;
        subject.require_writable(&defaults)?;
        if change.is_none() && !subject.has_config() {
            return Err(no_subject(target.subject));
        }
        let own = |one: &Subject| {
            (
                one.level,
                one.normalizes,
                one.none_until,
                one.presets.clone(),
            )
        };
        let change = change.as_ref();
        let (old, before) = (subject.config(&defaults), own(&subject));
        let level = change.filter(|c| !c.follows_registry);
        subject.set_level(level.and_then(|c| c.level.or(subject.level)), tx.now);
        subject.presets = changed_presets(&subject.presets, change)?;
        subject.normalizes = change.and_then(|c| c.normalize.or(subject.normalizes));
        if let Some(lasts) = change.and_then(|change| change.lasts) {
            if subject.none_until.is_none() || lasts.is_zero() || lasts > NONE_LASTS_AT_MOST {
                return Err(Code::InvalidLevel.because(
                    "Only NONE on a subject that is bound to a contract expires, after 7 days at most.",
                ));
            }
            subject.none_until = Some(clock::after(tx.now, lasts));
        }
        let new = subject.config(&defaults);
        if own(&subject) != before {
            subject.save(&mut tx).await?;
            subjects::settle(&mut tx, target.subject).await?;
            let (name, level) = (target.subject, describe(&new));
            let summary = format!("set the compatibility of the subject `{name}` to {level}");
            subject
                .record(&mut tx, EventKind::SubjectConfigured, summary)
                .await?;
            tx.commit().await?;
        }
        Ok((old, new))
    }

    /// `IMPORT` needs an empty registry, or `force`. Returns the mode as it was.
    pub async fn set_registry_mode(self, actor: &Actor, mode: Mode, force: bool) -> Result<Mode> {
        actor.require(Action::Administer)?;
        let mut tx = self.db.write(actor).await?;
        let old = Defaults::get(&mut tx).await?.mode;
        if mode == old {
            return Ok(old);
        }
        let in_use = sql!("SELECT name FROM registry_subjects WHERE latest IS NOT NULL LIMIT 1");
        if mode == Mode::Import && !force && in_use.exists(&mut tx).await? {
            return Err(not_empty("the registry has subjects"));
        }
        sql!("UPDATE registry_defaults SET mode = $1", mode)
            .run(&mut tx)
            .await?;
        let summary = format!("set the registry's mode to {}", mode.as_str());
        let entry = Entry::new(EventKind::RegistryConfigured, summary);
        entry.record(&mut tx).await?;
        tx.commit().await?;
        Ok(old)
    }

    /// `None` makes the subject follow the registry again. Returns the mode as it was.
    pub async fn set_subject_mode(
        self,
        actor: &Actor,
        target: Target<'_>,
        mode: Option<Mode>,
        force: bool,
    ) -> Result<Mode> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.db.write(actor).await?;
        let mut subject = Subject::for_write(&mut tx, target).await?;
        let defaults = Defaults::get(&mut tx).await?;
        let (name, old) = (target.subject, subject.mode(&defaults));
        match mode {
            None if subject.mode.is_none() => return Err(no_subject(name)),
            _ if mode == subject.mode => return Ok(old),
            Some(Mode::ReadOnlyOverride) => {
                let message = "READONLY_OVERRIDE is a mode of the whole registry.";
                return Err(Code::InvalidMode.because(message));
            }
            Some(Mode::Import) if old != Mode::Import && !force && subject.latest.is_some() => {
                return Err(not_empty("the subject has versions"));
            }
            _ => subject.mode = mode,
        }
        subject.save(&mut tx).await?;
        subjects::settle(&mut tx, name).await?;
        let new = subject.mode.unwrap_or(defaults.mode).as_str();
        let summary = format!("set the mode of the subject `{name}` to {new}");
        subject
            .record(&mut tx, EventKind::SubjectConfigured, summary)
            .await?;
        tx.commit().await?;
        Ok(old)
    }
}

fn not_empty(why: &str) -> super::Error {
    Code::NotPermitted.because(format!(
        "Cannot import, since {why} already. Add `force=true` to import beside them."
    ))
}
