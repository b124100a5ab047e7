//! The owner says that a check, a tool or a server is gone. Each counts again if it reports again.

use std::collections::HashSet;

use serde::Deserialize;

use super::evidence::Evidence;
use super::layout::Layout;
use super::observations::{self, ANY_ORIGIN, Kind, Observation, Sighting};
use super::{CheckResult, Coverage, HealthArea, Subject, checks, state};
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind};
use crate::base::contracts::Current;
use crate::base::{Actor, Error, Result, words};

/// Either a source, or a server.
#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Retirement {
    /// A tool that no longer runs. Its checks, errors and completeness stop counting.
    pub source: Option<String>,
    /// A server that is no longer checked. Empty for the results that name none.
    pub server: Option<String>,
    /// Only this object on that server.
    pub object: Option<String>,
    /// Only this `place` of it.
    pub place: Option<String>,
}

/// What stops counting.
#[derive(Default)]
struct Choice<'a> {
    checks: Vec<&'a CheckResult>,
    observations: Vec<&'a Observation>,
    marks: Vec<Observation>,
}

impl Retirement {
    fn is_of(&self, subject: &Subject) -> bool {
        let agrees = |wanted: &Option<String>, own: &Option<String>| {
            wanted
                .as_deref()
                .is_none_or(|wanted| wanted == own.as_deref().unwrap_or_default())
        };
        matches!(subject.coverage, Coverage::Required | Coverage::Reported)
            && !subject.is_union
            && agrees(&self.server, &subject.server)
            && agrees(&self.object, &subject.object)
            && agrees(&self.place, &subject.place)
    }

    fn describe(&self) -> Result<String> {
        let what = match (
            &self.source,
            self.server.as_deref(),
            &self.object,
            &self.place,
        ) {
            (Some(source), None, None, None) => format!("the results of {source}"),
            (None, Some(server), object, place) => {
                let of = object
                    .iter()
                    .filter(|name| !name.is_empty())
                    .map(|object| format!(" of `{object}`"));
                let at = place
                    .iter()
                    .filter(|name| !name.is_empty())
                    .map(|place| format!(" from {place}"));
                let on = match server {
                    "" => "that name no server".to_owned(),
                    _ => format!("on `{server}`"),
                };
                format!("the results{} {on}", String::from_iter(of.chain(at)))
            }
            _ => {
                let message =
                    "Give either `source`, or `server` with an optional `object` and `place`.";
                return Err(Error::invalid("server", message));
            }
        };
        Ok(words::one_line(&what, 500))
    }
}

impl HealthArea<'_> {
    /// For a check that was renamed or deleted.
    pub async fn retire_check(self, actor: &Actor, id: &str, check: &str) -> Result<()> {
        self.retire_evidence(actor, id, EventKind::CheckRetired, |evidence, layout, _| {
            let files = evidence.files(layout);
            let found = files.iter().filter(|file| !file.is_union).find_map(|file| {
                let chosen = file
                    .checks
                    .iter()
                    .find(|own| own.id == check && !own.retired)?;
                Some((file, *chosen))
            });
            let Some((file, chosen)) = found else {
                let message = format!("`{id}` has no such check. It may be retired already.");
                return Err(Error::NotFound(message));
            };
            // It may have reported under its server's name and without.
            let is_same = |other: &&CheckResult| {
                (&other.source, &other.name, &other.path)
                    == (&chosen.source, &chosen.name, &chosen.path)
            };
            let choice = Choice {
                checks: file.checks.iter().copied().filter(is_same).collect(),
                ..Choice::default()
            };
            Ok((
                choice,
                format!("the check `{}` of {}", chosen.name, chosen.source),
            ))
        })
        .await
    }

    /// For a tool or a server that is no longer in use, or an object that a server does not hold.
    pub async fn retire_results(
        self,
        actor: &Actor,
        id: &str,
        retirement: &Retirement,
    ) -> Result<()> {
        self.retire_evidence(
            actor,
            id,
            EventKind::ResultsRetired,
            |evidence, layout, now| {
                let what = retirement.describe()?;
                let mut choice = Choice::default();
                let subjects = evidence.assess(layout, now).subjects;
                for (file, subject) in evidence.files(layout).into_iter().zip(subjects) {
                    if let Some(source) = &retirement.source {
                        let checks = file.checks.into_iter();
                        choice.checks.extend(
                            checks.filter(|check| check.source == *source && !check.retired),
                        );
                        let own = file.observations.into_iter();
                        choice.observations.extend(
                            own.filter(|o| o.source == *source && o.kind.belongs_to_source()),
                        );
                    } else if retirement.is_of(&subject) {
                        let sighting = Sighting {
                            object: subject.object.as_deref().unwrap_or_default(),
                            server: file.server,
                            origin: file
                                .origin
                                .filter(|_| retirement.place.is_some())
                                .unwrap_or(ANY_ORIGIN),
                            source: "",
                            at: now,
                        };
                        choice.marks.push(sighting.of(Kind::Retired, "", 1));
                        choice.checks.extend(file.checks);
                        choice.observations.extend(file.observations);
                    }
                }
                if choice.checks.is_empty()
                    && choice.observations.is_empty()
                    && choice.marks.is_empty()
                {
                    let message = format!(
                        "Nothing counts for `{id}` among {what}. They may be retired already."
                    );
                    return Err(Error::NotFound(message));
                }
                Ok((choice, what))
            },
        )
        .await
    }

    async fn retire_evidence(
        self,
        actor: &Actor,
        id: &str,
        kind: EventKind,
        choose: impl for<'a> FnOnce(
            &'a Evidence,
            &'a Layout,
            jiff::Timestamp,
        ) -> Result<(Choice<'a>, String)>,
    ) -> Result<()> {
        actor.require(Action::ReadInternal)?;
        let mut write = self.db.write(actor).await?;
        let tx = &mut write;
        let current = Current::get(tx, id).await?;
        actor.require(Action::Publish(&current.owner))?;
        let layout = Layout::of(&current.model);
        let evidence = Evidence::load(tx, id).await?;
        let (choice, what) = choose(&evidence, &layout, tx.now)?;

        let retired = Vec::from_iter(choice.checks.iter().map(|check| &check.id));
        match choice.marks.is_empty() {
            true => checks::retire(tx, id, &retired, tx.now).await?,
            false => checks::delete(tx, id, &retired).await?,
        }
        let carried = evidence
            .observations
            .iter()
            .filter(|o| o.kind == Kind::Carried);
        let forgotten = choice.observations.iter().copied().chain(carried);
        observations::delete(tx, id, &Vec::from_iter(forgotten.map(|o| &o.identity))).await?;
        observations::keep_newest(tx, id, &choice.marks).await?;
        Entry::new(kind, format!("retired {what}"))
            .team(&current.owner)
            .contract(id)
            .record(tx)
            .await?;

        if let Some(before) = state::stored(tx, id).await? {
            let after = Evidence::load(tx, id).await?;
            let now = tx.now;
            let identities = |evidence: &Evidence| {
                let subjects = evidence.assess(&layout, now).subjects;
                let outcomes = subjects
                    .iter()
                    .flat_map(|subject| subject.outcomes(&layout));
                HashSet::from_iter(outcomes.map(|(identity, _)| identity))
            };
            let retired: HashSet<String> = &identities(&evidence) - &identities(&after);
            state::renew(tx, &current, before, &retired).await?;
        }
        write.commit().await
    }
}
