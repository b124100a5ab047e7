//! Sorts a contract's stored evidence by what it speaks for: one object on one server.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use contract::address::{Place, may_hold};
use jiff::Timestamp;

use super::CheckResult;
use super::layout::Layout;
use super::observations::{ANY_ORIGIN, Kind, Observation};

/// The evidence about one object on one server.
#[derive(Default)]
pub(super) struct File<'a> {
    /// None for what is not known to be about any one of several objects.
    pub(super) object: Option<usize>,
    pub(super) server: &'a str,
    /// Set where reports came from places that contradict each other, and the contract allows both.
    pub(super) origin: Option<&'a str>,
    pub(super) observations: Vec<&'a Observation>,
    pub(super) checks: Vec<&'a CheckResult>,
    /// Whether the contract is not healthy until this has shown that it is. Bad news counts anyway.
    pub(super) is_required: bool,
    pub(super) is_retired: bool,
    /// It holds the evidence of several origins, each of which has its own file too.
    pub(super) is_union: bool,
}

type Key<'a> = (Option<usize>, &'a str);

impl<'a> File<'a> {
    fn of((object, server): Key<'a>) -> Self {
        Self {
            object,
            server,
            ..Self::default()
        }
    }

    pub(super) fn has_evidence(&self) -> bool {
        !self.observations.is_empty() || !self.checks.is_empty()
    }

    fn seen_at(&self) -> Option<Timestamp> {
        self.observations.iter().map(|o| o.checked_at).max()
    }

    /// Adds a file for each origin if two of them are different places, so that neither hides the
    /// other's failures. The contract asks for one place, so they may show it to be well together.
    fn split(mut self) -> Vec<Self> {
        let origins = self.observations.iter().map(|o| o.origin.as_str());
        let origins =
            BTreeSet::from_iter(origins.chain(self.checks.iter().map(|c| c.origin.as_str())));
        if origins.len() < 2 {
            return vec![self];
        }
        let places = Vec::from_iter(origins.iter().map(|origin| place_of(origin)));
        let differs = |a: &Place| places.iter().any(|b| a.contradiction(b).is_some());
        if !places.iter().any(differs) {
            return vec![self];
        }
        let part = |origin: &'a str| {
            let file = Self::of((self.object, self.server));
            (
                origin,
                Self {
                    origin: Some(origin),
                    ..file
                },
            )
        };
        let mut parts = BTreeMap::from_iter(origins.into_iter().map(part));
        for observation in &self.observations {
            parts
                .entry(&observation.origin)
                .or_default()
                .observations
                .push(observation);
        }
        for check in &self.checks {
            parts.entry(&check.origin).or_default().checks.push(check);
        }
        self.is_union = true;
        parts.into_values().chain([self]).collect()
    }
}

pub(super) fn origin_of(place: &Place) -> String {
    let place = place.lasting();
    let json = serde_json::to_string(&place).ok();
    json.filter(|_| !place.is_empty()).unwrap_or_default()
}

pub(super) fn place_of(origin: &str) -> Place {
    serde_json::from_str(origin).unwrap_or_default()
}

/// In the order of the contract's objects.
pub(super) fn sort<'a>(
    layout: &'a Layout,
    observations: &'a [Observation],
    checks: &'a [CheckResult],
) -> Vec<File<'a>> {
    let key_of = |o: &'a Observation| (layout.object_named(&o.object), layout.server(&o.server));
    let mut marks = HashMap::<(Key, &str), &Observation>::new();
    for mark in observations.iter().filter(|o| o.kind.is_mark()) {
        let newest = marks.entry((key_of(mark), &mark.origin)).or_insert(mark);
        if mark.checked_at > newest.checked_at {
            *newest = mark;
        }
    }
    let mut in_production = HashMap::new();
    let mut counts = |key: Key<'a>, origin: &str, at: Timestamp| {
        let is_early = |origin| {
            marks
                .get(&(key, origin))
                .is_some_and(|mark| at < mark.checked_at)
        };
        let is_production = *in_production
            .entry(key.1)
            .or_insert_with(|| layout.is_production(key.1));
        (is_production || layout.is_alias(key.0, key.1))
            && !is_early(origin)
            && !is_early(ANY_ORIGIN)
    };
    let mut files = BTreeMap::<Key, File>::new();
    for o in observations
        .iter()
        .filter(|o| !o.kind.is_mark() && o.kind != Kind::Carried)
    {
        let key = key_of(o);
        if counts(key, &o.origin, o.checked_at) {
            files
                .entry(key)
                .or_insert_with(|| File::of(key))
                .observations
                .push(o);
        }
    }
    for check in checks {
        let server = layout.server(check.server.as_deref().unwrap_or_default());
        let key = (layout.object_of_path(check.path.as_deref()), server);
        if counts(key, &check.origin, check.checked_at) {
            files
                .entry(key)
                .or_insert_with(|| File::of(key))
                .checks
                .push(check);
        }
    }

    let mut reporting = BTreeSet::new();
    for (key, file) in files
        .iter_mut()
        .filter(|(_, file)| !file.observations.is_empty())
    {
        if !layout.is_alias(key.0, key.1) {
            file.is_required = key
                .0
                .is_some_and(|at| !key.1.is_empty() || layout.has_one_home(at));
            reporting.insert(key.1);
        }
    }
    for (((object, server), _), mark) in marks
        .iter()
        .filter(|((_, origin), _)| *origin == ANY_ORIGIN)
    {
        if mark.kind == Kind::Retired {
            let file = files
                .entry((*object, server))
                .or_insert_with(|| File::of((*object, server)));
            file.is_retired = !file.has_evidence();
        } else if !mark.server.is_empty() && layout.is_production(server) {
            reporting.insert(server);
        }
    }
    require_each_object(layout, &mut files, &reporting);
    drop_overtaken(layout, &mut files);
    let mut files = Vec::from_iter(files.into_values().flat_map(File::split));
    files.sort_by_key(|file| (file.object.is_none(), file.object));
    files
}

/// A server that has reported has to show every object that it holds, and every object has to be
/// shown somewhere.
fn require_each_object<'a>(
    layout: &'a Layout,
    files: &mut BTreeMap<Key<'a>, File<'a>>,
    reporting: &BTreeSet<&'a str>,
) {
    let listed = layout.production.iter().map(|server| server.name.as_str());
    let servers =
        BTreeSet::from_iter(listed.chain(reporting.iter().copied().filter(|s| !s.is_empty())));
    for (at, promised) in layout.objects.iter().enumerate() {
        for name in &servers {
            let listed = layout.production.iter().find(|server| server.name == *name);
            if (listed.zip(promised.object))
                .is_none_or(|(server, object)| may_hold(layout.model, server, object))
            {
                let key = (Some(at), *name);
                let file = files.entry(key).or_insert_with(|| File::of(key));
                file.is_required = reporting.contains(name) && !file.is_retired;
            }
        }
        let own = files.range_mut((Some(at), "")..(Some(at + 1), ""));
        let mut own = Vec::from_iter(own.map(|(_, file)| file));
        if own.iter().any(|file| file.is_required) {
            continue;
        }
        own.retain(|file| !file.server.is_empty() || layout.has_one_home(at));
        let has_evidence = own.iter().any(|file| file.has_evidence());
        own.retain(|file| file.has_evidence() == has_evidence);
        own.iter_mut().for_each(|file| file.is_required = true);
        if own.is_empty() {
            let key = (Some(at), "");
            files.insert(
                key,
                File {
                    is_required: true,
                    ..File::of(key)
                },
            );
        }
    }
}

/// Evidence that names no server, or no object, is about one of several. It is out of date once
/// each of those has the same, only newer.
fn drop_overtaken<'a>(layout: &'a Layout, files: &mut BTreeMap<Key<'a>, File<'a>>) {
    let is_vague = |server: &str| server.is_empty() && layout.production.len() > 1;
    let vague = files
        .keys()
        .filter(|(object, server)| object.is_none() || is_vague(server));
    for (object, server) in Vec::from_iter(vague.copied()) {
        let objects = object.map_or(0..layout.objects.len(), |at| at..at + 1);
        let servers = match is_vague(server) {
            true => Vec::from_iter(layout.production.iter().map(|s| s.name.as_str())),
            false => vec![server],
        };
        let keys = objects.flat_map(|at| servers.iter().map(move |server| (Some(at), *server)));
        let meant = Vec::from_iter(
            keys.filter_map(|key| files.get(&key))
                .filter(|file| !file.is_retired),
        );
        let name =
            |check: &'a CheckResult| (&check.source, &check.name, object.and(check.path.as_ref()));
        // For each check, how many of them have it, and the oldest of their newest results.
        let mut reported = HashMap::<_, (usize, Timestamp)>::new();
        for file in &meant {
            let mut newest = HashMap::new();
            for check in &file.checks {
                let at = newest.entry(name(check)).or_insert(check.checked_at);
                *at = check.checked_at.max(*at);
            }
            for (name, at) in newest {
                let (count, oldest) = reported.entry(name).or_insert((0, at));
                (*count, *oldest) = (*count + 1, at.min(*oldest));
            }
        }
        let (count, seen_at) = (
            meant.len(),
            meant.iter().map(|file| file.seen_at()).min().flatten(),
        );
        let Some(file) = files.get_mut(&(object, server)) else {
            continue;
        };
        let is_overtaken = |check| {
            reported
                .get(&name(check))
                .is_some_and(|(all, at)| *all == count && *at > check.checked_at)
        };
        file.checks.retain(|check| !is_overtaken(check));
        if object.is_some() && seen_at > file.seen_at() {
            file.observations.retain(|o| o.kind.belongs_to_source());
            file.is_required = false;
        }
    }
}
