//! What a new version does to the evidence: what was seen of data that it moves or drops is forgotten.

use std::collections::{HashMap, HashSet};

use contract::address::{has_moved, server_named};
use contract::{Contract, Server};

use super::evidence::Evidence;
use super::layout::Layout;
use super::observations::{self, ANY_ORIGIN, Kind, Sighting};
use super::runs::CLOCK_SKEW;
use super::{HealthState, checks, state};
use crate::contracts::Current;
use crate::store::Tx;
use crate::{Result, clock};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Stays,
    Moves,
    Goes,
}

struct Versions<'a> {
    old: Layout<'a>,
    new: Layout<'a>,
}

impl Versions<'_> {
    fn fate(&self, object: Option<usize>, server: &str) -> Fate {
        let Some(at) = object else {
            let each = (0..self.old.objects.len()).map(|at| self.fate(Some(at), server));
            return each.max().unwrap_or(Fate::Stays);
        };
        let (old, new) = (&self.old, &self.new);
        let was = &old.objects[at];
        // A contract without a schema may gain one for the same data.
        let position = was
            .object
            .map_or(new.object_named(""), |_| new.position(was.name));
        let Some(position) = position else {
            return Fate::Goes;
        };
        let none = contract::Object::default();
        let (was, is) = was
            .object
            .zip(new.objects[position].object)
            .unwrap_or((&none, &none));
        let moves = |from: Option<&Server>, to: Option<&Server>| has_moved((was, from), (is, to));
        if old.is_alias(object, server) {
            return if new.is_alias(Some(position), server) {
                Fate::Stays
            } else {
                Fate::Goes
            };
        }
        let has_moved = if server.is_empty() {
            let is_left =
                |from: &&Server| new.production.iter().all(|to| moves(Some(from), Some(to)));
            moves(None, None) || (!new.production.is_empty() && old.production.iter().any(is_left))
        } else {
            match (
                server_named(old.model, server),
                server_named(new.model, server),
            ) {
                (Some(_), None) => return Fate::Goes,
                _ if !old.is_production(server) || !new.is_production(server) => return Fate::Goes,
                (from, to) => moves(from, to.filter(|_| from.is_some())),
            }
        };
        if has_moved { Fate::Moves } else { Fate::Stays }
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

pub(crate) async fn follow_version(tx: &mut Tx, old: &Contract, current: &Current) -> Result<()> {
    let (id, new) = (&current.id, &*current.model);
    let before = match state::stored(tx, id).await? {
        Some(HealthState::Healthy) if is_judged_alike(old, new) => return Ok(()),
        Some(before) => before,
        None => return Ok(()),
    };
    let evidence = Evidence::load(tx, id).await?;
    let versions = Versions {
        old: Layout::of(old),
        new: Layout::of(new),
    };
    let mut fates = HashMap::new();
    let mut fate = |object: Option<usize>, server: &str| {
        let known = fates.entry((object, server.to_owned()));
        *known.or_insert_with(|| versions.fate(object, server))
    };

    // A run on the new place may end a moment before its version is published.
    let moved_at = clock::before(tx.now, CLOCK_SKEW);
    let (mut forgotten, mut marks) = (Vec::new(), Vec::new());
    for seen in evidence
        .observations
        .iter()
        .filter(|o| o.kind != Kind::Carried)
    {
        match fate(versions.old.object_named(&seen.object), &seen.server) {
            Fate::Stays => continue,
            Fate::Moves if seen.kind == Kind::Retired => continue,
            Fate::Moves => {
                let sighting = Sighting {
                    object: &seen.object,
                    server: &seen.server,
                    origin: ANY_ORIGIN,
                    source: "",
                    at: moved_at,
                };
                marks.push(sighting.of(Kind::Moved, "", 1));
            }
            Fate::Goes => {}
        }
        forgotten.push(&seen.identity);
    }
    observations::delete(tx, id, &forgotten).await?;
    observations::keep_newest(tx, id, &marks).await?;

    let paths = |model: &Contract| {
        HashSet::<String>::from_iter(model.fields().into_iter().map(|at| at.path))
    };
    let dropped = &paths(old) - &paths(new);
    let outdated = evidence.checks.iter().filter(|check| {
        let object = versions.old.object_of_path(check.path.as_deref());
        fate(object, check.server.as_deref().unwrap_or_default()) != Fate::Stays
            || check
                .path
                .as_ref()
                .is_some_and(|path| dropped.contains(path))
    });
    let outdated = Vec::from_iter(outdated.map(|check| &check.id));
    checks::delete(tx, id, &outdated).await?;
    state::renew(tx, current, before, &HashSet::new())
        .await
        .map(drop)
}
