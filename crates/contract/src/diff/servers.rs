//! Where the data lives. Only production counts as a promise.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use super::rules::*;
use super::{Differ, canonical, documentation};
use crate::Server;
use crate::odcs::vocabulary::default_port;
use crate::redact::comparing::{setting_blanked, with_placeholders_of};

type Location = BTreeMap<String, String>;

fn location(server: &Server) -> Location {
    let kind = match server.kind.to_lowercase().as_str() {
        "postgresql" => "postgres".to_owned(),
        other => other.to_owned(),
    };
    let mut location = Location::new();
    location.extend(default_port(&kind).map(|port| ("port".to_owned(), port.to_owned())));
    location.extend((kind == "kafka").then(|| ("format".to_owned(), "json".to_owned())));
    location.extend((!kind.is_empty()).then(|| ("type".to_owned(), kind)));
    for (key, value) in &server.location {
        let value = match value.as_str() {
            Some(text) => setting_blanked(key, text),
            None => canonical::value(value),
        };
        let value = match key.as_str() {
            "host" | "format" => value.to_lowercase(),
            "location" | "path" | "endpointUrl" if value.len() > 1 => {
                value.trim_end_matches('/').to_owned()
            }
            _ => value,
        };
        location.insert(key.clone(), value);
    }
    location
}

/// The settings of `location` that `other` does not share.
fn apart(location: &Location, other: &Location) -> Option<String> {
    let own = location
        .iter()
        .filter(|(key, value)| other.get(*key) != Some(value));
    let own: Vec<String> = own.map(|(key, value)| format!("{key}: {value}")).collect();
    (!own.is_empty()).then(|| own.join(", "))
}

/// The locations of the production servers.
struct Served<'a> {
    exactly: HashSet<&'a Location>,
    by_setting: HashMap<(&'a String, &'a String), Vec<&'a Location>>,
}

impl<'a> Served<'a> {
    fn of(locations: &'a [Location]) -> Self {
        let exactly: HashSet<&Location> = locations.iter().collect();
        let mut by_setting: HashMap<_, Vec<_>> = HashMap::new();
        for location in &exactly {
            for setting in *location {
                by_setting.entry(setting).or_default().push(*location);
            }
        }
        Self {
            exactly,
            by_setting,
        }
    }

    /// Whether one of them has all these settings. To state more is safe, so it may.
    fn includes(&self, location: &Location) -> bool {
        let sharing = (location.iter())
            .map(|setting| self.by_setting.get(&setting).map_or(&[][..], Vec::as_slice));
        let has_all =
            |other: &&Location| (location.iter()).all(|(key, value)| other.get(key) == Some(value));
        self.exactly.contains(location)
            || match sharing.min_by_key(|others| others.len()) {
                Some(others) => others.iter().any(has_all),
                None => !self.exactly.is_empty(),
            }
    }
}

impl Differ {
    pub(super) fn servers(&mut self, old: &[Server], new: &[Server]) {
        let locations: Vec<Location> = new
            .iter()
            .filter(|server| server.is_production())
            .map(location)
            .collect();
        let served = Served::of(&locations);
        let mut arriving: HashMap<&str, VecDeque<usize>> = HashMap::new();
        for (index, server) in new.iter().enumerate() {
            arriving.entry(&server.name).or_default().push_back(index);
        }
        let mut is_new = vec![true; new.len()];
        for before in old {
            let partner = arriving
                .get_mut(before.name.as_str())
                .and_then(VecDeque::pop_front);
            if let Some(index) = partner {
                is_new[index] = false;
            }
            let before = &with_placeholders_of(before, partner.map(|index| &new[index]));
            let at_stake = before.is_production() && !served.includes(&location(before));
            self.server(before, partner.map(|index| &new[index]), at_stake);
        }
        for (server, _) in new.iter().zip(is_new).filter(|(_, is_new)| *is_new) {
            self.report(
                &SERVER_ADDED,
                "",
                format!("Server `{}` was added", server.name),
            )
            .about(&server.name);
        }
    }

    /// `at_stake` is set when no production server is where this one was.
    fn server(&mut self, old: &Server, new: Option<&Server>, at_stake: bool) {
        let name = &old.name;
        let was = location(old);
        let Some(new) = new else {
            let rule = if at_stake {
                &SERVER_REMOVED
            } else {
                &SERVER_CHANGED
            };
            self.report(rule, "", format!("Server `{name}` was removed"))
                .about(name)
                .values(apart(&was, &Location::new()).as_deref(), None);
            return;
        };
        let is = location(new);
        let (left, reached) = (apart(&was, &is), apart(&is, &was));
        let notes = |server: &Server| {
            (
                canonical::prose(&server.description),
                documentation::extra(&server.extra, &[]),
            )
        };
        let environment = |server: &Server| match server.is_production() {
            true => "production".to_owned(),
            false => server.stage().to_lowercase(),
        };
        let (before, after) = (environment(old), environment(new));
        let change = if before != after {
            let rule = match new.is_production() {
                true => &SERVER_ADDED,
                false if at_stake => &SERVER_DEMOTED,
                false => &SERVER_CHANGED,
            };
            self.report(
                rule,
                "",
                format!("The environment of server `{name}` changed from `{before}` to `{after}`"),
            )
            .values(Some(&before), Some(&after))
        } else if let Some(left) = left {
            let rule = if at_stake {
                &SERVER_MOVED
            } else {
                &SERVER_CHANGED
            };
            let message = match &reached {
                Some(reached) => format!("Server `{name}` moved from `{left}` to `{reached}`"),
                None => format!("Server `{name}` no longer states `{left}`"),
            };
            self.report(rule, "", message)
                .values(Some(&left), reached.as_deref())
        } else if reached.is_some() || notes(old) != notes(new) {
            self.report(
                &SERVER_CHANGED,
                "",
                format!("The details of server `{name}` changed"),
            )
            .values(None, reached.as_deref())
        } else {
            return;
        };
        change.about(name);
    }
}
