//! What a new version does to the evidence. It follows a rename. What was seen of data that the
//! version moves or drops is shelved, and counts again if a later version brings that data back.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use api::{CheckOutcome, HealthState};
use contract::Contract;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use store::Json;

use super::evidence::Evidence;
use super::layout::Layout;
use super::observations::{self, ANY_ORIGIN, Kind, Observation, Sighting};
use super::succession::{Fate, Names, Succession};
use super::{CheckResult, checks, results, roll_up, state};
use crate::base::contracts::{self, Transition};
use crate::base::db::Tx;
use crate::base::{Result, clock};

#[derive(Clone, Serialize, Deserialize)]
enum Item {
    Observation(Observation),
    Check {
        outcome: CheckOutcome,
        source: String,
        server: String,
        origin: String,
        at: Timestamp,
        part: Option<String>,
    },
}

impl Item {
    fn of_check(check: &CheckResult) -> Self {
        Self::Check {
            outcome: CheckOutcome {
                name: check.name.clone(),
                passed: check.passed,
                path: check.path.clone(),
                severity: Some(check.severity.as_str().to_owned()),
                failed_rows: check.failed_rows,
            },
            source: check.source.clone(),
            server: check.server.clone().unwrap_or_default(),
            origin: check.origin.clone(),
            at: check.checked_at,
            part: check.part.clone(),
        }
    }
}

/// The evidence that counts in the new version under other names, or again.
#[derive(Default)]
struct Arrivals {
    observations: Vec<Observation>,
    checks: Vec<CheckResult>,
}

/// Takes the evidence of one version to the new one.
struct Mover<'a> {
    succession: Succession<'a>,
    old_paths: HashSet<String>,
    new_paths: &'a HashSet<String>,
}

fn paths(model: &Contract) -> HashSet<String> {
    model.fields().into_iter().map(|at| at.path).collect()
}

impl<'a> Mover<'a> {
    fn new(old: &'a Contract, new: &'a Layout<'a>, new_paths: &'a HashSet<String>) -> Self {
        Self {
            succession: Succession::of(old, new),
            old_paths: paths(old),
            new_paths,
        }
    }

    /// None if its data is not in the new version.
    fn observation(&mut self, seen: &Observation) -> Option<Observation> {
        let object = self.succession.old.object_named(&seen.object);
        let Fate::Stays(names) = self.succession.fate(object, &seen.server) else {
            return None;
        };
        if (&names.object, &names.server) == (&seen.object, &seen.server) {
            return Some(seen.clone());
        }
        let sighting = Sighting {
            object: &names.object,
            server: &names.server,
            origin: &seen.origin,
            source: &seen.source,
            at: seen.checked_at,
        };
        Some(Observation {
            note: seen.note.clone(),
            ..sighting.of(seen.kind, &seen.promise, seen.value)
        })
    }

    /// Returns whether its data is in the new version.
    fn take(&mut self, item: &Item, arrivals: &mut Arrivals) -> bool {
        match item {
            Item::Observation(seen) => self
                .observation(seen)
                .map(|seen| arrivals.observations.push(seen)),
            Item::Check {
                outcome,
                source,
                server,
                origin,
                at,
                part,
            } => self
                .check(outcome.path.as_deref(), server)
                .map(|(path, server)| {
                    let sighting = Sighting {
                        object: "",
                        server: &server,
                        origin,
                        source,
                        at: *at,
                    };
                    let outcome = CheckOutcome {
                        path,
                        ..outcome.clone()
                    };
                    (arrivals.checks).push(CheckResult::of(&outcome, sighting, part.as_deref()));
                }),
        }
        .is_some()
    }

    /// A check's path and server in the new version, unless its data or its field is gone.
    fn check(&mut self, path: Option<&str>, server: &str) -> Option<(Option<String>, String)> {
        let object = self.succession.old.object_of_path(path);
        let Fate::Stays(names) = self.succession.fate(object, server) else {
            return None;
        };
        let was = object.map_or("", |at| self.succession.old.objects[at].name);
        let is = path.map(
            |path| match !was.is_empty() && contract::path::is_within(path, was) {
                true => format!("{}{}", names.object, &path[was.len()..]),
                false => path.to_owned(),
            },
        );
        let is_dropped = path.is_some_and(|path| self.old_paths.contains(path))
            && is
                .as_ref()
                .is_some_and(|path| !self.new_paths.contains(path));
        (!is_dropped).then_some((is, names.server))
    }

    /// Where the new version has data that none of this evidence is about.
    fn unseen(&mut self, evidence: &Evidence, new: &Layout) -> HashSet<Names> {
        let mut unseen = HashSet::new();
        let mut servers = BTreeSet::from([String::new()]);
        for seen in evidence
            .observations
            .iter()
            .filter(|o| matches!(o.kind, Kind::Seen | Kind::Moved))
        {
            let object = self.succession.old.object_named(&seen.object);
            match self.succession.fate(object, &seen.server) {
                Fate::Moves(names) => unseen.extend([names]),
                Fate::Stays(names) if !self.succession.old.is_alias(object, &seen.server) => {
                    servers.extend([names.server]);
                }
                _ => {}
            }
        }
        let kept =
            HashSet::<usize>::from_iter(self.succession.successors.iter().flatten().copied());
        for (_, added) in new
            .objects
            .iter()
            .enumerate()
            .filter(|(at, _)| !kept.contains(at))
        {
            unseen.extend(servers.iter().map(|server| Names {
                object: added.name.to_owned(),
                server: server.clone(),
            }));
        }
        unseen
    }
}

/// Whether health is judged the same way in both.
fn is_judged_alike(old: &Contract, new: &Contract) -> bool {
    let alike = |(old, new): (&contract::Object, &contract::Object)| {
        (&old.name, &old.physical_name, &old.physical_type)
            == (&new.name, &new.physical_name, &new.physical_type)
            && (old.aliases(), old.allows_empty()) == (new.aliases(), new.allows_empty())
    };
    (&old.service_levels, &old.status, &old.servers)
        == (&new.service_levels, &new.status, &new.servers)
        && old.objects.len() == new.objects.len()
        && old.objects.iter().zip(&new.objects).all(alike)
        && old.coverage() == new.coverage()
}

async fn shelve(tx: &mut Tx, id: &str, version: i64, items: &[Item]) -> Result<()> {
    if items.is_empty() {
        let query = sql!(
            "DELETE FROM shelved_evidence WHERE contract = $1 AND version = $2",
            id,
            version
        );
        return query.run(tx).await.map(drop);
    }
    sql!(
        "INSERT INTO shelved_evidence (contract, version, items, shelved_at) VALUES ($1, $2, $3, $4)
         ON CONFLICT (contract, version) DO UPDATE SET items = excluded.items",
        id,
        version,
        Json(items),
        tx.now
    )
    .run(tx)
    .await?;
    roll_up::schedule(tx, id).await
}

pub(crate) async fn follow_version(tx: &mut Tx, transition: &Transition<'_>) -> Result<()> {
    let current = transition.new;
    let Some(old) = transition.old else {
        results::add_tables(tx, &current.model);
        return Ok(());
    };
    results::replace_tables(tx, &current.model).await?;
    let id = &current.id;
    let Some(before) = state::stored(tx, id).await? else {
        return Ok(());
    };
    let shelves: Vec<(i64, String, Vec<Item>)> = sql!(
        "SELECT s.version, v.digest, s.items FROM shelved_evidence s
         JOIN versions v ON v.contract = s.contract AND v.number = s.version WHERE s.contract = $1",
        id
    )
    .all(tx)
    .await?;
    if before == HealthState::Healthy
        && shelves.is_empty()
        && is_judged_alike(&old.model, &current.model)
    {
        return Ok(());
    }
    let (layout, new_paths) = (Layout::of(&current.model), paths(&current.model));
    let mut arrivals = Arrivals::default();
    for (version, digest, mut items) in shelves {
        let model = contracts::load(tx, &digest).await?;
        let (mut mover, count) = (Mover::new(&model, &layout, &new_paths), items.len());
        items.retain(|item| !mover.take(item, &mut arrivals));
        if items.len() < count {
            shelve(tx, id, version, &items).await?;
        }
    }

    let evidence = Evidence::load(tx, id).await?;
    let mut mover = Mover::new(&old.model, &layout, &new_paths);
    let (mut leaving, mut gone_observations, mut gone_checks) =
        (Vec::new(), Vec::new(), Vec::new());
    for seen in evidence
        .observations
        .iter()
        .filter(|o| o.kind != Kind::Carried)
    {
        match mover.observation(seen) {
            Some(same) if same.identity == seen.identity => continue,
            Some(renamed) => arrivals.observations.push(renamed),
            None => leaving.push(Item::Observation(Observation {
                note: None,
                ..seen.clone()
            })),
        }
        gone_observations.push(&seen.identity);
    }
    for check in &evidence.checks {
        let server = check.server.clone().unwrap_or_default();
        if mover.check(check.path.as_deref(), &server) != Some((check.path.clone(), server)) {
            let item = Item::of_check(check);
            if !check.retired && !mover.take(&item, &mut arrivals) {
                leaving.push(item);
            }
            gone_checks.push(&check.id);
        }
    }

    let key = |object: &str, server: &str| {
        (
            layout.object_named(object),
            layout.server(server).to_owned(),
        )
    };
    let restored = HashSet::<_>::from_iter(
        arrivals
            .observations
            .iter()
            .map(|o| key(&o.object, &o.server)),
    );
    for names in mover.unseen(&evidence, &layout) {
        let sighting = Sighting {
            object: &names.object,
            server: &names.server,
            origin: ANY_ORIGIN,
            source: "",
            // Many tools stamp whole seconds.
            at: clock::floor(tx.now, Duration::from_secs(1)),
        };
        if !restored.contains(&key(&names.object, &names.server)) {
            arrivals.observations.push(sighting.of(Kind::Moved, "", 1));
        }
    }
    observations::delete(tx, id, &gone_observations).await?;
    checks::delete(tx, id, &gone_checks).await?;
    observations::keep_newest(tx, id, &arrivals.observations).await?;
    checks::keep_newest(tx, id, &arrivals.checks).await?;
    if !leaving.is_empty() {
        shelve(tx, id, old.number, &leaving).await?;
    }
    let is_as_it_was = gone_observations.is_empty()
        && gone_checks.is_empty()
        && arrivals.observations.is_empty()
        && arrivals.checks.is_empty();
    let evidence = match is_as_it_was {
        true => evidence,
        false => Evidence::load(tx, id).await?,
    };
    let renewal = state::judge(tx, current, before, &evidence).await?;
    renewal.announce(tx, &HashSet::new()).await.map(drop)
}
