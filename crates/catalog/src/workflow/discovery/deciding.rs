//! What a team or a producer decides about discovered readers, many at a time.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use api::Subscribe;
use serde::Deserialize;

use super::DiscoveryArea;
use crate::base::access::Action;
use crate::base::audit::{self, Entry, EventKind, Subject};
use crate::base::contracts::Current;
use crate::base::db::Tx;
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::proposals::open_proposals;
use crate::base::{Actor, Error, Result, input, words};
use crate::features::readers::{Batch, NAMES_AT_ONCE, Row, Sameness, Teams, fingerprint};
use crate::features::{accounts, subscriptions};
use crate::workflow::subscribing::{self, Owner, discovered};

const MAX_READERS: usize = 1000;

words! {
    pub enum ReaderAction {
        /// Its team makes it a declared subscription, which no longer lapses.
        Adopt = "adopt",
        /// Its team says what it is for. It goes on following its source.
        Purpose = "purpose",
        /// Its team is no longer asked about it.
        Mute = "mute",
        /// A team takes a reader as its own: an unclaimed one, or one whose claim it can challenge.
        Claim = "claim",
        /// Its team says that it is not theirs.
        Disown = "disown",
        /// The producer no longer waits for an unclaimed reader.
        SetAside = "set_aside",
        /// Ends a muting or a setting aside.
        Restore = "restore",
    }
}

#[derive(Debug, Clone, Deserialize, utoipa::ToSchema)]
pub struct ReaderDecision {
    /// Their ids, 1,000 at most. If one is refused, none is changed.
    pub readers: Vec<i64>,
    pub action: ReaderAction,
    /// Required with `purpose`, and with `adopt` where a reader has none yet. `claim` may have one.
    pub purpose: Option<String>,
    /// Required with `mute` and `set_aside`, and when the contract's owner claims a reader.
    pub reason: Option<String>,
    /// The team that claims them. The actor's own unless given.
    pub team: Option<String>,
}

fn required<'a>(field: &'static str, text: &'a Option<String>) -> Result<&'a String> {
    let missing = || Error::invalid(field, format!("The {field} is required."));
    text.as_ref().ok_or_else(missing)
}

/// Changes the row if the actor may. Returns what was done, unless it was so already.
fn apply(
    tx: &Tx,
    (current, teams): (&Current, &Teams),
    decision: &ReaderDecision,
    row: &mut Row,
) -> Result<Option<String>> {
    let (actor, name) = (&tx.actor, row.name.clone());
    let own_team = |row: &Row| match &row.team {
        Some(team) => actor
            .require(Action::Subscribe(team))
            .map(|()| team.clone()),
        None => Err(Error::Conflict(format!(
            "`{name}` has no team. Claim it first."
        ))),
    };
    let did = match decision.action {
        ReaderAction::Adopt | ReaderAction::Purpose => {
            let team = own_team(row)?;
            let adopts = decision.action == ReaderAction::Adopt;
            let purpose = match adopts {
                true => decision.purpose.clone().or(row.purpose.clone()),
                false => decision.purpose.clone(),
            };
            required("purpose", &purpose)?;
            if adopts {
                row.restore();
            }
            (std::mem::replace(&mut row.purpose, purpose) != row.purpose)
                .then(|| format!("gave the reader `{name}` of {team} a purpose"))
        }
        ReaderAction::Mute | ReaderAction::SetAside => {
            let did = match (decision.action, &row.team) {
                (ReaderAction::Mute, _) => {
                    format!("muted the reader `{name}` of {}", own_team(row)?)
                }
                (_, team) => {
                    actor.require(Action::CloseProposal(&current.owner))?;
                    if let Some(team) = team {
                        return Err(Error::Conflict(format!(
                            "`{name}` belongs to {team}, so only that team can mute it."
                        )));
                    }
                    format!("set the unclaimed reader `{name}` aside")
                }
            };
            let reason = required("reason", &decision.reason)?;
            if row.reason.as_ref() == Some(reason) {
                return Ok(None);
            }
            row.dismiss(reason, &actor.name, tx.now);
            Some(did)
        }
        ReaderAction::Claim => {
            let team = actor.acting_team(decision.team.as_deref())?;
            actor.require(Action::SubscribeFor(&team))?;
            let may_take = |holder: &str| {
                actor.may(Action::SubscribeFor(holder))
                    || row.is_open_to(&team, teams, &current.owner)
            };
            match &row.team {
                Some(other) if *other == team => return Ok(None),
                Some(other) if !may_take(other) => {
                    return Err(Error::Conflict(format!(
                        "`{name}` belongs to {other}. That team must disown it first, or a platform team or an admin must move it."
                    )));
                }
                _ => {}
            }
            // The owner's own reads hold nothing up, so this is as grave as setting it aside.
            if team == current.owner {
                required("reason", &decision.reason)?;
            }
            if actor.is_member(&team) {
                row.audience = Some(team.clone());
                row.news = 0;
            }
            row.is_assigned = actor.speaks_for_all() && !actor.is_member(&team);
            row.claim_reason.clone_from(&decision.reason);
            (row.claimed_by, row.disowned_by) = (Some(team.clone()), None);
            (row.team, row.purpose) = (Some(team.clone()), decision.purpose.clone());
            Some(format!("claimed the reader `{name}` for {team}"))
        }
        ReaderAction::Disown => {
            let team = own_team(row)?;
            (row.claimed_by, row.disowned_by) = (None, Some(team.clone()));
            (row.claim_reason, row.is_assigned) = (None, false);
            Some(format!("said that the reader `{name}` is not of {team}"))
        }
        ReaderAction::Restore => {
            match &row.team {
                Some(team) => actor.require(Action::Subscribe(team))?,
                None => actor.require(Action::CloseProposal(&current.owner))?,
            }
            let did = row.reason.is_some();
            row.restore();
            did.then(|| format!("let the reader `{name}` count again"))
        }
    };
    Ok(did)
}

/// Declares what the team's readers of this name read, besides what it has declared under it.
async fn adopt(tx: &mut Tx, current: &Current, row: &Row) -> Result<()> {
    let team = row.team.as_deref().unwrap_or_default();
    let before = subscriptions::find(tx, &current.id, team, &row.name).await?;
    let declared = before.as_ref().filter(|own| !own.is_discovered());
    let fields = before.as_ref().map_or(&row.fields, |own| &own.fields);
    let mut fields = subscriptions::union(fields, &row.fields);
    if let Some(own) =
        declared.filter(|own| subscriptions::uncovered(&fields, &own.fields).is_none())
    {
        fields.clone_from(&own.fields);
    }
    let purpose = declared.map(|own| &own.purpose).or(row.purpose.as_ref());
    let request = Subscribe {
        purpose: purpose.cloned().unwrap_or_default(),
        fields: Some(fields),
        version: None,
        strict: declared.is_some_and(|own| own.is_strict),
        url: (declared.and_then(|own| own.url.clone())).or(row.url.clone()),
    };
    let key = (current, team, row.name.as_str());
    let saving = subscribing::save(tx, key, before.as_ref(), &request, Owner::ToldLater);
    let (id, _) = Box::pin(saving).await?;
    if before.is_none() {
        let update = "UPDATE subscriptions SET reader = name WHERE id = $1";
        sql!(update, id).run(tx).await?;
    }
    Ok(())
}

/// The producer once waited for these readers as unclaimed, so that must not end in silence.
async fn tell_of_muting(
    tx: &mut Tx,
    current: &Current,
    muted: BTreeMap<String, BTreeSet<String>>,
    reason: &str,
) -> Result<()> {
    for (team, names) in muted {
        let is_proposing = !open_proposals(tx, &current.id).await?.is_empty();
        let title = format!(
            "{team} muted {} of {}",
            words::count(names.len(), "reader"),
            current.title()
        );
        let names = words::list(names.iter().map(|name| format!("`{name}`")));
        Notice::new(NoticeKind::Unsubscribed, &current.id, title)
            .text(format!(
                "A change no longer waits for {names}, which had no team before."
            ))
            .text(reason)
            .needs_action_if(is_proposing)
            .send(tx, &current.owner)
            .await?;
    }
    Ok(())
}

/// The names of these readers, by contract.
async fn names(tx: &mut Tx, ids: &BTreeSet<i64>) -> Result<BTreeMap<String, Vec<String>>> {
    let (mut names, mut missing) = (BTreeMap::<_, Vec<_>>::new(), ids.clone());
    for some in Vec::from_iter(ids).chunks(NAMES_AT_ONCE) {
        let rows: Vec<(i64, String, String)> =
            sql!("SELECT id, contract, name FROM readers WHERE id IN [list]")
                .list(some)
                .all(tx)
                .await?;
        for (id, contract, name) in rows {
            missing.remove(&id);
            names.entry(contract).or_default().push(name);
        }
    }
    match missing.first() {
        Some(id) => Err(Error::NotFound(format!(
            "There is no reader {id}. Its source may no longer have it."
        ))),
        None => Ok(names),
    }
}

/// Refuses if a reader has another team or other fields than when it was `seen`.
fn require_as_seen(batch: &Batch, seen: &HashMap<i64, String>) -> Result<()> {
    let mut readers: HashMap<_, Vec<&Row>> = HashMap::new();
    for row in &batch.rows {
        readers.entry(row.sameness()).or_default().push(row);
    }
    for ((name, ..), rows) in readers {
        let mut shown = rows.iter().filter_map(|row| seen.get(&row.id));
        if shown.any(|own| *own != fingerprint(rows.iter().copied())) {
            return Err(Error::Conflict(format!(
                "Nothing was saved, because `{name}` has another team or reads other fields than when the page was loaded. This is the list as it is now."
            )));
        }
    }
    Ok(())
}

impl DiscoveryArea<'_> {
    /// A decision on a database user or a consumer group holds for it in all the contract's
    /// sources. Returns how many readers it was about.
    pub async fn decide(self, actor: &Actor, decision: &ReaderDecision) -> Result<usize> {
        self.decide_as_seen(actor, decision, &HashMap::new()).await
    }

    /// The same from a page. `seen` has the fingerprint with which it showed each reader.
    pub async fn decide_as_seen(
        self,
        actor: &Actor,
        decision: &ReaderDecision,
        seen: &HashMap<i64, String>,
    ) -> Result<usize> {
        if !actor.may(Action::Comment) {
            let message = "Only a team or an admin can decide on readers.";
            return Err(actor.refusal(message.to_owned()));
        }
        let ids = BTreeSet::from_iter(decision.readers.iter().copied());
        if !(1..=MAX_READERS).contains(&ids.len()) {
            let message = "Choose at least one reader, and at most 1,000.";
            return Err(Error::invalid("readers", message));
        }
        let decision = &ReaderDecision {
            purpose: input::optional_text("purpose", decision.purpose.as_deref())?,
            reason: input::optional_text("reason", decision.reason.as_deref())?,
            ..decision.clone()
        };
        let mut tx = self.db.write(actor).await?;
        if let Some(team) = decision.team.as_deref().filter(|team| !team.is_empty()) {
            accounts::named_team(&mut tx, "team", team).await?;
        }
        let (teams, mut count) = (Teams::load(&mut tx).await?, 0);
        for (contract, names) in names(&mut tx, &ids).await? {
            let current = Current::get(&mut tx, &contract).await?;
            let mut batch = Batch::load(&mut tx, &contract, names).await?;
            require_as_seen(&batch, seen)?;
            let chosen = batch.rows.iter().filter(|row| ids.contains(&row.id));
            let chosen: HashSet<Sameness> = chosen.map(Row::sameness).collect();
            let (mut adopted, mut muted) = (Vec::new(), BTreeMap::<_, BTreeSet<_>>::new());
            for row in batch
                .rows
                .iter_mut()
                .filter(|row| chosen.contains(&row.sameness()))
            {
                count += 1;
                let subject = Subject::Reader(row.id);
                match apply(&tx, (&current, &teams), decision, row)? {
                    None => audit::watch_subject(&mut tx, EventKind::ReaderDecided, subject),
                    Some(did) => {
                        let is_silenced =
                            decision.action == ReaderAction::Mute && row.was_unclaimed;
                        if let Some(team) = row
                            .team
                            .clone()
                            .filter(|team| is_silenced && *team != current.owner)
                        {
                            muted.entry(team).or_default().insert(row.name.clone());
                        }
                        let comment = decision.reason.as_ref().or(decision.purpose.as_ref());
                        Entry::new(EventKind::ReaderDecided, did)
                            .about(subject)
                            .team(row.team.as_ref().unwrap_or(&current.owner))
                            .contract(&contract)
                            .comment(comment.map(String::as_str))
                            .record(&mut tx)
                            .await?;
                    }
                }
                adopted.extend((decision.action == ReaderAction::Adopt).then(|| row.clone()));
            }
            Box::pin(discovered::settle(&mut tx, &current, &teams, &mut batch)).await?;
            let reason = decision.reason.as_deref().unwrap_or_default();
            Box::pin(tell_of_muting(&mut tx, &current, muted, reason)).await?;
            for row in &adopted {
                adopt(&mut tx, &current, row).await?;
            }
        }
        tx.commit().await?;
        Ok(count)
    }
}
