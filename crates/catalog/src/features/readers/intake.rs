//! Checks a report, and lays it over what its source showed before.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use api::{
    ContractRead, DayRead, DiscoveredReader, Discovery, FieldRead, FoundReader, ReaderKind,
    SourceKind,
};
use jiff::Timestamp;

use super::row::is_login;
use super::teams::Attribution;
use super::trace::{EVERYTHING, History, Occasion, Trace, day_start};
use super::{Batch, NAMES_AT_ONCE, ReaderState, Row, Source, Teams};
use crate::base::access::Action;
use crate::base::clock::{self, DAY};
use crate::base::contracts::Current;
use crate::base::db::Store;
use crate::base::{Actor, Error, Result, input, secrets, words};
use crate::features::{accounts, subscriptions};

const MAX_PAIRS: usize = 200_000;
/// Leaves room for the words that tell a subscription from a declared one of the same name.
const MAX_NAME: usize = 230;
const MAX_OWNERS: usize = 20;
const MAX_THROUGH: usize = 20;
const MAX_NOTES: usize = 50;

struct Identity {
    name: String,
    kind: ReaderKind,
    url: Option<String>,
    attribution: Attribution,
}

/// What a report says of one reader and one contract.
pub(crate) struct Sighting {
    key: String,
    /// `None` if the source no longer has it.
    found: Option<(Arc<Identity>, ContractRead)>,
    /// It may read more: a statement was unread, or unknown paths show that it was matched against
    /// an older version.
    is_partial: bool,
}

pub(crate) struct Report {
    pub(crate) source: Source,
    /// By contract.
    pub(crate) sightings: BTreeMap<String, Vec<Sighting>>,
    pub(crate) teams: Teams,
    /// It holds nothing that could be read, so it is no evidence.
    pub(crate) is_empty: bool,
    reporter: Actor,
    occasion: Occasion,
    notes: BTreeSet<String>,
}

impl Report {
    pub(crate) async fn read(
        store: &mut Store,
        actor: &Actor,
        discovery: &Discovery,
        team: Option<&str>,
    ) -> Result<Self> {
        let pairs: usize = discovery.readers.iter().map(|own| own.reads.len()).sum();
        if pairs.max(discovery.readers.len()) > MAX_PAIRS {
            let message = format!(
                "The report has more than {} pairs of a reader and a contract. Send parts of it as sources of their own.",
                words::grouped(MAX_PAIRS as i64)
            );
            return Err(Error::invalid("readers", message));
        }
        let name = input::line("source", &discovery.source, 1000)?;
        let reporter = actor.team().unwrap_or_default();
        let team = team.filter(|team| !team.is_empty());
        if let Some(team) = team {
            actor.require(Action::SubscribeFor(team))?;
            accounts::named_team(store, "team", team).await?;
        }
        let is_empty = discovery.is_empty();
        let is_complete = discovery.complete && !is_empty;
        let for_team = team.filter(|team| *team != reporter).unwrap_or_default();
        let key = [reporter, for_team, name.as_str()];
        let source = Source::after(store, discovery, key, is_complete).await?;
        let history = History::from(discovery.kind);
        let reads = discovery.readers.iter().flat_map(|own| &own.reads);
        let times = reads.flat_map(|read| &read.fields);
        let mut report = Self {
            occasion: Occasion {
                history,
                now: discovery.seen_at(store.now),
                narrows: is_complete && history == History::Listing,
                since: discovery.since,
                until: times.filter_map(|field| field.last_read_at).max(),
                complete_at: source.facts.complete_at,
                was_watched: false,
            },
            source,
            sightings: BTreeMap::new(),
            teams: Teams::load(store).await?,
            is_empty,
            reporter: actor.clone(),
            notes: BTreeSet::new(),
        };
        if is_empty && report.source.id != 0 {
            report.note("The source held nothing that could be read, so no reader has ended.");
        }
        let owners = discovery.readers.iter().flat_map(|own| &own.owners);
        let emails = owners.filter(|owner| owner.contains('@') && owner.len() < 255);
        let emails = BTreeSet::from_iter(emails.map(|owner| owner.trim().to_lowercase()));
        let emails = Vec::from_iter(emails);
        report.teams.add_members(store, &emails).await?;
        let builders = owners_of_built(store, discovery).await?;

        let mut found: BTreeMap<String, BTreeMap<String, Sighting>> = BTreeMap::new();
        let mut unread = HashSet::new();
        for (index, reader) in discovery.readers.iter().enumerate() {
            if reader.key.is_empty() {
                let message = format!("`readers[{index}]` has an empty key.");
                return Err(Error::invalid("readers", message));
            }
            let builder = builders.get(reader.key.as_str());
            let identity = Arc::new(report.identify(actor, reader, team, builder));
            let key = secrets::hash(&reader.key);
            unread.extend(reader.unread.then(|| key.clone()));
            for read in &reader.reads {
                let sightings = found.entry(read.contract.clone()).or_default();
                let sighting = sightings.entry(key.clone()).or_insert_with(|| Sighting {
                    key: key.clone(),
                    found: None,
                    is_partial: false,
                });
                sighting.is_partial |= reader.unread;
                match &mut sighting.found {
                    Some((_, earlier)) => join(earlier, read),
                    none => *none = Some((identity.clone(), read.clone())),
                }
            }
        }
        if report.occasion.narrows {
            let stored: Vec<(String, String)> = sql!(
                "SELECT contract, reader_key FROM readers WHERE source = $1",
                report.source.id
            )
            .all(store)
            .await?;
            for (contract, key) in stored.into_iter().filter(|own| !unread.contains(&own.1)) {
                let sightings = found.entry(contract).or_default();
                sightings.entry(key.clone()).or_insert(Sighting {
                    key,
                    found: None,
                    is_partial: false,
                });
            }
        }
        let listed = |(id, own): (_, BTreeMap<_, _>)| (id, Vec::from_iter(own.into_values()));
        report.sightings = found.into_iter().map(listed).collect();
        Ok(report)
    }

    /// Why it is not taken, if the source has already reported a later state.
    pub(crate) fn why_superseded(&self) -> Option<String> {
        Some(format!(
            "No readers or field links were taken from `{}`: a newer report of it, from {}, is known.",
            self.source.facts.name,
            words::exact_time(self.source.superseded_at?)
        ))
    }

    /// Whether it belongs to a team for which the reporter cannot speak.
    fn is_anothers(&self, row: &Row) -> bool {
        (row.team.as_ref()).is_some_and(|team| !self.reporter.may(Action::SubscribeFor(team)))
    }

    /// Whether it holds changes up, and the reporter could not dismiss it without a reason. What
    /// the report leaves out of such a reader lapses, and does not end at once.
    fn must_spare(&self, row: &Row, owner: &str) -> bool {
        match row.state {
            ReaderState::Subscribed => self.is_anothers(row),
            ReaderState::Unclaimed => {
                self.reporter.is_member(owner) && !self.reporter.speaks_for_all()
            }
            _ => false,
        }
    }

    pub(crate) fn note(&mut self, note: impl Into<String>) {
        self.notes.insert(note.into());
    }

    pub(crate) fn notes(&self) -> Vec<String> {
        let mut notes = Vec::from_iter(self.notes.iter().take(MAX_NOTES).cloned());
        if self.notes.len() > MAX_NOTES {
            let rest = words::count(self.notes.len() - MAX_NOTES, "more note");
            notes.push(format!("{rest} left out."));
        }
        notes
    }

    fn identify(
        &mut self,
        actor: &Actor,
        reader: &FoundReader,
        flag: Option<&str>,
        builder: Option<&String>,
    ) -> Identity {
        let name = match [&reader.name, &reader.key].map(|text| shown(text)) {
            [name, key] if name.is_empty() => key,
            [name, _] => name,
        };
        // No URL can hold these as a segment.
        let name = match name.as_str() {
            "" | "." | ".." => format!("“{name}”"),
            _ => name,
        };
        let url = input::optional_link("url", reader.url.as_deref()).unwrap_or_else(|why| {
            self.note(format!("The link of `{name}` was left out. {why}"));
            None
        });
        let is_login = is_login(reader.kind);
        let owners = Vec::from_iter(reader.owners.iter().take(MAX_OWNERS).map(|own| shown(own)));
        let mut attribution = Attribution::default();
        if is_login || reader.kind == ReaderKind::View {
            let own = is_login.then(|| name.clone());
            attribution.logins = own.into_iter().chain(owners.iter().cloned()).collect();
            attribution.logins.dedup();
        }
        let may_name = |team: &&String| actor.may(Action::SubscribeFor(team));
        let named = owners.iter().find_map(|owner| self.teams.named(owner));
        match named.or(builder.filter(may_name)) {
            Some(team) if may_name(&team) => attribution.team = Some(team.clone()),
            Some(team) => attribution.suggested = Some(team.clone()),
            None => {
                // A platform team scans for everybody, and a database's users are anybody's.
                let own = actor
                    .team()
                    .filter(|_| !actor.speaks_for_all() && !is_login);
                attribution.team = flag.or(own).map(str::to_owned);
                let is_own_code = matches!(
                    self.source.facts.kind,
                    SourceKind::Files | SourceKind::Dbt | SourceKind::OpenLineage
                );
                let is_a_strangers = reader.kind == ReaderKind::Dashboard && !owners.is_empty();
                attribution.is_presumed = !is_own_code || is_a_strangers;
            }
        }
        if let Some(team) = &attribution.suggested {
            self.note(format!(
                "The source names {team} as an owner. Only {team} or a platform team can make it a reader."
            ));
        }
        Identity {
            name,
            kind: reader.kind,
            url,
            attribution,
        }
    }

    /// Leaves out the paths that the contract does not have, and the times that have not come.
    pub(crate) fn check(&mut self, current: &Current, sightings: &mut Vec<Sighting>) {
        let known = subscriptions::paths(&current.model);
        let now = self.occasion.now;
        let mut unknown = BTreeSet::new();
        for sighting in sightings.iter_mut() {
            let Some((_, read)) = &mut sighting.found else {
                continue;
            };
            if read.fields.is_empty() {
                read.fields.push(FieldRead::default());
            }
            let (fields, others): (Vec<_>, Vec<_>) = (read.fields.drain(..))
                .partition(|field| field.path == EVERYTHING || known.contains(&field.path));
            sighting.is_partial |= !others.is_empty();
            unknown.extend(others.into_iter().map(|field| shown(&field.path)));
            read.fields = fields;
            if tidy(read, now) {
                self.note("Reads on days that have not come yet were left out.");
            }
        }
        sightings.retain(|own| (own.found.as_ref()).is_none_or(|own| !own.1.fields.is_empty()));
        if !unknown.is_empty() {
            let paths = words::list(unknown.iter().map(|path| format!("`{path}`")));
            self.note(format!("`{}` has no field {paths}.", current.id));
        }
    }

    /// The readers as they would be with these sightings, and how many of them end.
    pub(crate) async fn lay_over(
        &self,
        store: &mut Store,
        current: &Current,
        sightings: &[Sighting],
    ) -> Result<(Batch, u64)> {
        let source = &self.source;
        let mut names: Vec<String> = sql!(
            "SELECT name FROM readers WHERE source = $1 AND contract = $2 AND reader_key IN [list]",
            source.id,
            current.id
        )
        .list(sightings.iter().map(|own| &own.key))
        .all(store)
        .await?;
        let found = sightings.iter().filter_map(|own| own.found.as_ref());
        names.extend(found.map(|(identity, _)| identity.name.clone()));
        let mut batch = Batch::load(store, &current.id, names).await?;
        let mut occasion = self.occasion;
        if let (History::Counts, Some(before)) = (occasion.history, source.was_complete_at) {
            let first = "SELECT number FROM versions WHERE contract = $1 AND number = 1 AND published_at <= $2";
            occasion.was_watched = sql!(first, current.id, before).exists(store).await?;
        }

        let (own, others): (Vec<Row>, Vec<Row>) =
            (batch.rows.drain(..)).partition(|row| row.source == source.id);
        let mut own: HashMap<String, Row> = (own.into_iter())
            .map(|row| (row.reader_key.clone(), row))
            .collect();
        batch.rows = others;
        let mut ended = 0;
        for sighting in sightings {
            let mut stored = own.remove(&sighting.key);
            let is_whole = occasion.narrows && !sighting.is_partial;
            let is_spared =
                (stored.as_ref()).is_some_and(|row| self.must_spare(row, &current.owner));
            if let Some(row) = stored.as_mut().filter(|_| is_whole && is_spared) {
                let named = (sighting.found.as_ref()).map_or(&[][..], |(_, read)| &read.fields);
                row.is_left_out = row.trace.leave_out(named, source.was_complete_at);
            }
            let Some((identity, read)) = &sighting.found else {
                match stored {
                    Some(row) if is_spared => drop(own.insert(sighting.key.clone(), row)),
                    gone => ended += u64::from(gone.is_some()),
                }
                continue;
            };
            let mut row = stored.unwrap_or_else(|| self.new_row(current, sighting, identity));
            let narrows = is_whole && !is_spared;
            row.trace.add(
                read,
                Occasion {
                    narrows,
                    ..occasion
                },
            );
            row.name.clone_from(&identity.name);
            // A report that was cut short may also have missed the owners.
            let tells_team =
                identity.attribution.team.is_some() && !identity.attribution.is_presumed;
            let is_told =
                row.id == 0 || is_whole || tells_team || occasion.history != History::Listing;
            if is_told && !self.is_anothers(&row) {
                row.kind = identity.kind;
                row.is_vouched_for = tells_team
                    && identity.attribution.team.as_ref() == Some(&current.owner)
                    && (self.reporter.speaks_for_all() || row.team.is_some());
                row.attribution.clone_from(&identity.attribution);
            }
            if is_whole || identity.url.is_some() {
                row.url.clone_from(&identity.url);
            }
            own.insert(sighting.key.clone(), row);
        }
        batch.rows.extend(own.into_values().map(|row| Row {
            complete_at: source.facts.complete_at,
            ..row
        }));
        (batch.rows).sort_by(|a, b| (&a.name, a.id).cmp(&(&b.name, b.id)));
        Ok((batch, ended))
    }

    /// What the answer says of these sightings, once the batch is judged.
    pub(crate) fn outcome(&self, batch: &Batch, sightings: &[Sighting]) -> Vec<DiscoveredReader> {
        let found = sightings.iter().filter(|own| own.found.is_some());
        let keys: HashSet<&String> = found.map(|own| &own.key).collect();
        let is_sighted =
            |row: &&Row| row.source == self.source.id && keys.contains(&row.reader_key);
        let reader = |row: &Row| DiscoveredReader {
            name: row.name.clone(),
            team: row.team.clone(),
            contract: row.contract.clone(),
            fields: row.fields.clone(),
            standing: matches!(row.state, ReaderState::Subscribed | ReaderState::Unclaimed),
        };
        batch.rows.iter().filter(is_sighted).map(reader).collect()
    }

    fn new_row(&self, current: &Current, sighting: &Sighting, identity: &Identity) -> Row {
        let (facts, now) = (&self.source.facts, self.occasion.now);
        Row {
            id: 0,
            source: self.source.id,
            contract: current.id.clone(),
            reader_key: sighting.key.clone(),
            name: identity.name.clone(),
            kind: identity.kind,
            url: None,
            attribution: Attribution::default(),
            trace: Trace::default(),
            found_at: now,
            claimed_by: None,
            claim_reason: None,
            is_assigned: false,
            was_unclaimed: false,
            disowned_by: None,
            purpose: None,
            dismissed_for: None,
            reason: None,
            dismissed_by: None,
            dismissed_at: None,
            team: None,
            state: ReaderState::Occasional,
            standing: false,
            fields: Vec::new(),
            last_read_at: None,
            due_at: Timestamp::UNIX_EPOCH,
            audience: None,
            news: 0,
            is_news: false,
            is_vouched_for: false,
            is_left_out: false,
            source_kind: facts.kind,
            source_name: facts.name.clone(),
            reporter: facts.reporter.clone(),
            reported_at: now,
            complete_at: facts.complete_at,
        }
    }
}

/// A source's text as a name.
fn shown(text: &str) -> String {
    let line = contract::name_without_secrets(&words::one_line(text, 2000));
    words::one_line(&line, MAX_NAME)
}

/// By a reader's key: the owner of the contract of the table that it builds.
async fn owners_of_built<'a>(
    store: &mut Store,
    discovery: &'a Discovery,
) -> Result<HashMap<&'a str, String>> {
    let tables = discovery.tables.iter();
    let built =
        Vec::from_iter(tables.filter_map(|own| own.reader.as_deref().zip(own.contract.as_ref())));
    let mut found = HashMap::new();
    for some in built.chunks(NAMES_AT_ONCE) {
        let owners: Vec<(String, String)> =
            sql!("SELECT id, owner FROM contracts WHERE id IN [list]")
                .list(some.iter().map(|(_, id)| id))
                .all(store)
                .await?;
        let owners = HashMap::<_, _>::from_iter(owners);
        found.extend((some.iter()).filter_map(|(key, id)| Some((*key, owners.get(*id)?.clone()))));
    }
    Ok(found)
}

fn sum(one: Option<u64>, other: Option<u64>) -> Option<u64> {
    let both = one.zip(other).map(|(one, other)| one.saturating_add(other));
    both.or(one).or(other)
}

/// For a report that names one reader and one contract twice.
fn join(read: &mut ContractRead, more: &ContractRead) {
    for fields in [&read.fields, &more.fields].map(Vec::is_empty) {
        read.fields.extend(fields.then(FieldRead::default));
    }
    read.fields.extend(more.fields.iter().cloned());
    read.days.extend(&more.days);
    read.calls = sum(read.calls, more.calls);
    read.doubt = read.doubt.or(more.doubt);
    if more.through.is_empty() {
        read.through.clear();
    }
}

/// Leaves each path and each day once, in order. Returns whether it dropped days of the future.
fn tidy(read: &mut ContractRead, now: Timestamp) -> bool {
    read.fields.sort_by(|a, b| a.path.cmp(&b.path));
    read.fields.dedup_by(|next, kept| {
        let is_same = next.path == kept.path;
        if is_same {
            kept.calls = sum(kept.calls, next.calls);
            kept.last_read_at = kept.last_read_at.max(next.last_read_at);
        }
        is_same
    });
    for field in &mut read.fields {
        let time = field.last_read_at.map(|at| at.min(now).as_millisecond());
        field.last_read_at = time.map(store::from_millis);
    }
    let mut days = BTreeMap::new();
    for DayRead { day, calls } in read.days.drain(..) {
        let all: &mut u64 = days.entry(day).or_default();
        *all = all.saturating_add(calls);
    }
    let count = days.len();
    // A log in local time can be a day ahead.
    days.retain(|day, _| day_start(*day) <= clock::after(now, DAY));
    read.days = Vec::from_iter(days.into_iter().map(|(day, calls)| DayRead { day, calls }));
    read.through = Vec::from_iter(read.through.iter().take(MAX_THROUGH).map(|own| shown(own)));
    read.days.len() < count
}
