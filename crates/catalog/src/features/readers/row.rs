//! One reader of one contract, as it is stored and judged.

use api::{ReaderKind, SourceKind};
use jiff::Timestamp;
use store::{Column, Insert, Json, Parameter};

use super::teams::Attribution;
use super::trace::{EVERYTHING, FieldTrace, History, Trace};
use super::{ReaderState, Teams};
use crate::base::Result;
use crate::base::db::Store;

pub(super) const ROWS: &str = "
    SELECT r.*, s.kind AS source_kind, s.name AS source_name, s.reporter, s.reported_at, s.complete_at
    FROM readers r JOIN reader_sources s ON s.id = r.source";

pub(super) const READERS: Insert = Insert {
    table: "readers",
    columns: "id, source, contract, reader_key, name, kind, url, attribution, trace, found_at,
        claimed_by, disowned_by, purpose, dismissed_for, reason, dismissed_by, dismissed_at,
        team, state, standing, fields, last_read_at, due_at, audience, news",
    on_conflict: "ON CONFLICT (id) DO UPDATE SET name = excluded.name, kind = excluded.kind,
        url = excluded.url, attribution = excluded.attribution, trace = excluded.trace,
        claimed_by = excluded.claimed_by, disowned_by = excluded.disowned_by,
        purpose = excluded.purpose, dismissed_for = excluded.dismissed_for, reason = excluded.reason,
        dismissed_by = excluded.dismissed_by, dismissed_at = excluded.dismissed_at,
        team = excluded.team, state = excluded.state, standing = excluded.standing,
        fields = excluded.fields, last_read_at = excluded.last_read_at, due_at = excluded.due_at,
        audience = excluded.audience, news = excluded.news",
};

record! {
    #[derive(Debug, Clone)]
    pub(crate) struct Row {
        /// Zero until it is stored.
        pub(crate) id: i64,
        pub(super) source: i64,
        pub(crate) contract: String,
        pub(super) reader_key: String,
        pub(crate) name: String,
        pub(crate) kind: ReaderKind,
        pub(crate) url: Option<String>,
        pub(super) attribution: Attribution,
        pub(super) trace: Trace,
        pub(super) found_at: Timestamp,
        pub(crate) claimed_by: Option<String>,
        pub(crate) disowned_by: Option<String>,
        pub(crate) purpose: Option<String>,
        pub(super) dismissed_for: Option<String>,
        pub(crate) reason: Option<String>,
        pub(super) dismissed_by: Option<String>,
        pub(super) dismissed_at: Option<Timestamp>,
        pub(crate) team: Option<String>,
        pub(crate) state: ReaderState,
        pub(crate) standing: bool,
        /// Empty means all. Those that still count if it stands, and else all that are remembered.
        pub(crate) fields: Vec<String>,
        pub(crate) last_read_at: Option<Timestamp>,
        pub(super) due_at: Timestamp,
        pub(crate) audience: Option<String>,
        pub(crate) news: i64,
        /// Judging it has given it a new audience.
        pub(crate) is_news: bool = false,
        pub(super) source_kind: SourceKind,
        pub(super) source_name: String,
        pub(super) reporter: String,
        pub(super) reported_at: Timestamp,
        pub(super) complete_at: Option<Timestamp>,
    }
}

impl Column for Attribution {
    fn at(row: &store::Row, index: usize) -> store::Result<Self> {
        Json::at(row, index).map(|Json(value)| value)
    }
}

impl Column for Trace {
    fn at(row: &store::Row, index: usize) -> store::Result<Self> {
        Json::at(row, index).map(|Json(value)| value)
    }
}

impl Row {
    pub(super) async fn of_contract(store: &mut Store, contract: &str) -> Result<Vec<Self>> {
        let text = format!("{ROWS} WHERE r.contract = $1");
        let mut rows: Vec<Self> = sql!(text, contract).all(store).await?;
        rows.sort_by_key(|row| row.id);
        Ok(rows)
    }

    pub(super) fn values(&self) -> Vec<Parameter> {
        row![
            self.id,
            self.source,
            self.contract,
            self.reader_key,
            self.name,
            self.kind,
            self.url,
            Json(&self.attribution),
            Json(&self.trace),
            self.found_at,
            self.claimed_by,
            self.disowned_by,
            self.purpose,
            self.dismissed_for,
            self.reason,
            self.dismissed_by,
            self.dismissed_at,
            self.team,
            self.state,
            self.standing,
            Json(&self.fields),
            self.last_read_at,
            self.due_at,
            self.audience,
            self.news
        ]
    }

    pub(super) fn history(&self) -> History {
        self.source_kind.into()
    }

    /// The fields whose last read or report has not lapsed.
    pub(super) fn live_fields(
        &self,
        now: Timestamp,
    ) -> impl Iterator<Item = (&String, &FieldTrace)> {
        let fields = self.trace.fields.iter();
        fields.filter(move |(_, own)| own.lapses_at(self.history(), self.complete_at) > now)
    }

    /// Mutes it for its team, or sets it aside if it has none.
    pub(crate) fn dismiss(&mut self, reason: &str, by: &str, now: Timestamp) {
        self.dismissed_for = Some(self.team.clone().unwrap_or_default());
        self.reason = Some(reason.to_owned());
        (self.dismissed_by, self.dismissed_at) = (Some(by.to_owned()), Some(now));
        for field in self.trace.fields.values_mut() {
            field.is_set_aside = self.team.is_none();
        }
    }

    pub(crate) fn restore(&mut self) {
        (self.dismissed_for, self.reason) = (None, None);
        (self.dismissed_by, self.dismissed_at) = (None, None);
        for field in self.trace.fields.values_mut() {
            field.is_set_aside = false;
        }
    }

    /// Whether it is its team's only by a pattern of `database_users`.
    pub(crate) fn is_matched_by_pattern(&self, teams: &Teams) -> bool {
        let mut logins = self.attribution.logins.iter();
        let found = logins.find_map(|login| teams.of_login(login));
        self.claimed_by.is_none() && found.is_some_and(|(_, is_pattern)| is_pattern)
    }

    fn find_team(&self, teams: &Teams, owner: &str) -> Option<String> {
        let Attribution {
            team,
            is_presumed,
            logins,
            ..
        } = &self.attribution;
        let by_login = logins.iter().find_map(|login| teams.of_login(login));
        let named = team.as_ref().filter(|team| !is_presumed || *team != owner);
        [self.claimed_by.as_ref(), by_login.map(|own| own.0), named]
            .into_iter()
            .flatten()
            .find(|team| teams.has(team) && self.disowned_by.as_ref() != Some(*team))
            .cloned()
    }

    /// `regular_until` is what its days in all of its reporter's logs come to.
    pub(super) fn judge(
        &mut self,
        teams: &Teams,
        owner: &str,
        regular_until: Option<Timestamp>,
        now: Timestamp,
    ) {
        let (history, complete_at) = (self.history(), self.complete_at);
        self.trace.forget_old_counts(now);
        (self.trace.fields).retain(|_, own| own.forgotten_at(history, complete_at) > now);
        let live = Vec::from_iter(self.live_fields(now));
        let standing = !live.is_empty()
            && match history {
                History::Listing => true,
                History::Log => regular_until.is_some_and(|until| until > now),
                History::Counts => self.trace.has_enough_calls(),
            };
        // Setting aside is bound to what the producer saw.
        let reads_more = live.iter().any(|(_, own)| !own.is_set_aside);
        let fields = match standing {
            true => Vec::from_iter(live.iter().map(|(path, _)| (*path).clone())),
            false => Vec::from_iter(self.trace.fields.keys().cloned()),
        };
        let is_everything = fields.iter().any(|path| path == EVERYTHING);
        self.fields = if is_everything { Vec::new() } else { fields };
        self.standing = standing;
        let all = self.trace.fields.values();
        self.last_read_at = all.filter_map(|own| own.last_read_at).max();

        let team = self.find_team(teams, owner);
        if self.team.is_some() && self.team != team {
            self.purpose = None;
        }
        self.team = team;
        let holds = |dismissed_for: &String| match &self.team {
            Some(team) => team == dismissed_for,
            None => dismissed_for.is_empty() && !reads_more,
        };
        if self.dismissed_for.as_ref().is_some_and(|own| !holds(own)) {
            self.restore();
        }
        self.state = match (&self.team, self.dismissed_for.is_some()) {
            (Some(team), _) if team == owner => ReaderState::Own,
            (Some(_), true) => ReaderState::Muted,
            (None, true) => ReaderState::SetAside,
            _ if !standing => ReaderState::Occasional,
            (Some(_), false) => ReaderState::Subscribed,
            (None, false) => ReaderState::Unclaimed,
        };
        let audience = match self.state {
            ReaderState::Subscribed => self.team.as_deref(),
            ReaderState::Unclaimed => Some(owner),
            _ => None,
        };
        if audience.is_some() && self.audience.as_deref() != audience {
            (self.audience, self.is_news) = (audience.map(str::to_owned), true);
        }

        let ends = self.trace.fields.values().flat_map(|own| {
            [
                own.lapses_at(history, complete_at),
                own.forgotten_at(history, complete_at),
            ]
        });
        // An earlier time stays, since looking too soon does no harm and saves a write now.
        let times = ends.chain(regular_until).chain([self.due_at]);
        self.due_at = times.filter(|time| *time > now).min().unwrap_or(now);
    }
}
