//! One reader of one contract, as it is stored and judged.

use api::{ReaderKind, SourceKind};
use jiff::Timestamp;
use store::{Column, Insert, Json, Parameter};

use super::teams::{Attribution, Fit};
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
        team, state, standing, fields, last_read_at, due_at, audience, news,
        claim_reason, is_assigned, was_unclaimed",
    on_conflict: "ON CONFLICT (id) DO UPDATE SET name = excluded.name, kind = excluded.kind,
        url = excluded.url, attribution = excluded.attribution, trace = excluded.trace,
        claimed_by = excluded.claimed_by, disowned_by = excluded.disowned_by,
        purpose = excluded.purpose, dismissed_for = excluded.dismissed_for, reason = excluded.reason,
        dismissed_by = excluded.dismissed_by, dismissed_at = excluded.dismissed_at,
        team = excluded.team, state = excluded.state, standing = excluded.standing,
        fields = excluded.fields, last_read_at = excluded.last_read_at, due_at = excluded.due_at,
        audience = excluded.audience, news = excluded.news,
        claim_reason = excluded.claim_reason, is_assigned = excluded.is_assigned,
        was_unclaimed = excluded.was_unclaimed",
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
        pub(crate) claim_reason: Option<String>,
        pub(crate) is_assigned: bool,
        pub(crate) was_unclaimed: bool,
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
        /// Its team, a platform team or an admin has just reported that it is the contract's owner's.
        pub(super) is_vouched_for: bool = false,
        /// Another team's report has just left out some or all of what it reads.
        pub(crate) is_left_out: bool = false,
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

/// Equal for the rows that are one reader of a contract. Only a database user or a consumer group
/// is the same in another source that has its name.
pub(crate) type Sameness = (String, ReaderKind, Option<String>, Option<i64>);

pub(super) fn is_login(kind: ReaderKind) -> bool {
    matches!(kind, ReaderKind::User | ReaderKind::ConsumerGroup)
}

/// What tells it from other readers of its name and kind.
pub(super) fn distinction(kind: ReaderKind, id: i64) -> Option<i64> {
    (!is_login(kind)).then_some(id)
}

impl Row {
    pub(crate) fn sameness(&self) -> Sameness {
        let own = distinction(self.kind, self.id);
        (self.name.clone(), self.kind, self.team.clone(), own)
    }

    /// Takes on the team and the decisions that another source's row of this reader has.
    pub(super) fn continue_from(&mut self, known: &Self) {
        self.team.clone_from(&known.team);
        self.claimed_by.clone_from(&known.claimed_by);
        self.claim_reason.clone_from(&known.claim_reason);
        self.disowned_by.clone_from(&known.disowned_by);
        (self.is_assigned, self.was_unclaimed) = (known.is_assigned, known.was_unclaimed);
        self.standing = known.standing;
        self.dismissed_for.clone_from(&known.dismissed_for);
        self.reason.clone_from(&known.reason);
        self.dismissed_by.clone_from(&known.dismissed_by);
        self.dismissed_at = known.dismissed_at;
        for (path, field) in &mut self.trace.fields {
            field.is_dismissed = (known.trace.fields.get(path)).is_some_and(|own| own.is_dismissed);
        }
    }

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
            self.news,
            self.claim_reason,
            self.is_assigned,
            self.was_unclaimed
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
            field.is_dismissed = true;
        }
    }

    pub(crate) fn restore(&mut self) {
        (self.dismissed_for, self.reason) = (None, None);
        (self.dismissed_by, self.dismissed_at) = (None, None);
        for field in self.trace.fields.values_mut() {
            field.is_dismissed = false;
        }
    }

    /// Whether `team` can claim it, though another team has it.
    pub(crate) fn is_open_to(&self, team: &str, teams: &Teams, owner: &str) -> bool {
        if self.is_assigned || team == owner {
            return false;
        }
        let holder = self.team.as_deref().unwrap_or_default();
        let fit = |team| teams.fit(team, &self.attribution.logins);
        let is_claimed = self.claimed_by.is_some();
        match holder == owner {
            // Taking it from the owner can only make a change wait.
            true => {
                is_claimed || fit(team).is_some() || matches!(fit(owner), Some(Fit::Pattern(_)))
            }
            false => {
                let is_a_guess = self.attribution.is_presumed && fit(holder).is_none();
                (is_claimed || is_a_guess)
                    && fit(team) == Some(Fit::Full)
                    && fit(holder) != Some(Fit::Full)
            }
        }
    }

    /// It goes by the team and the standing that it had so far.
    fn find_team(&self, teams: &Teams, owner: &str) -> Option<String> {
        let Attribution {
            team,
            is_presumed,
            logins,
            ..
        } = &self.attribution;
        let is_willing =
            |team: &&String| teams.has(team) && self.disowned_by.as_ref() != Some(*team);
        let named = team.as_ref().filter(|team| !is_presumed || *team != owner);
        // What gave a team its reader holds, whatever another team lists later. Only a pattern of
        // the owner's gives way.
        let keeps = |team: &&String| match teams.fit(team, logins) {
            Some(Fit::Full) => true,
            Some(Fit::Pattern(_)) if *team != owner => true,
            _ => named == Some(*team),
        };
        let kept = [self.claimed_by.as_ref(), self.team.as_ref().filter(keeps)];
        // The owner's own reads hold nothing up, so it must claim a known reader, with a reason.
        let may_be_own = self.is_vouched_for
            || (self.team.as_ref()).map_or(!self.standing, |team| team == owner);
        let by_login = logins.iter().find_map(|login| teams.of_login(login, owner));
        let new = [by_login, named].map(|team| team.filter(|team| *team != owner || may_be_own));
        kept.into_iter()
            .chain(new)
            .flatten()
            .find(is_willing)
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
        // Muting and setting aside are bound to what was seen then.
        let reads_more = live.iter().any(|(_, own)| !own.is_dismissed);
        let fields = match standing {
            true => Vec::from_iter(live.iter().map(|(path, _)| (*path).clone())),
            false => Vec::from_iter(self.trace.fields.keys().cloned()),
        };
        let is_everything = fields.iter().any(|path| path == EVERYTHING);
        self.fields = if is_everything { Vec::new() } else { fields };
        let all = self.trace.fields.values();
        self.last_read_at = all.filter_map(|own| own.last_read_at).max();

        let team = self.find_team(teams, owner);
        if self.team.is_some() && self.team != team {
            self.purpose = None;
        }
        (self.team, self.standing) = (team, standing);
        let team = self.team.as_deref().unwrap_or_default();
        if self
            .dismissed_for
            .as_ref()
            .is_some_and(|own| own != team || reads_more)
        {
            self.restore();
            // That it counts again is news.
            self.audience.take_if(|_| reads_more);
        }
        self.state = match (&self.team, self.dismissed_for.is_some()) {
            (Some(team), _) if team == owner => ReaderState::Own,
            (Some(_), true) => ReaderState::Muted,
            (None, true) => ReaderState::SetAside,
            _ if !standing => ReaderState::Occasional,
            (Some(_), false) => ReaderState::Subscribed,
            (None, false) => ReaderState::Unclaimed,
        };
        self.was_unclaimed |= self.state == ReaderState::Unclaimed;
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
