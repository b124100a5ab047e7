//! Where each team stands, and what that means for the release. Pure functions of the facts.

use std::collections::HashSet;

use api::{Answer, Blocker, BlockerReason, Consumer, Reader};
use contract::{Change, Level, OnSilence};
use jiff::Timestamp;

use super::keys::key;
use super::{Case, objections};
use crate::base::contracts::{Current, holders};
use crate::base::{clock, secrets, words};
use crate::features::personal_data::holds;
use crate::features::subscriptions::Subscription;

/// Every subscribing team, with the changes that it is asked about. `subscriptions` is by team.
pub(crate) fn consumers(
    current: &Current,
    changes: &[Change],
    subscriptions: &[Subscription],
) -> Vec<Consumer> {
    let least = match subscriptions.iter().any(|s| s.is_strict) {
        true => Level::Risky,
        false => Level::Breaking,
    };
    let grave = (0..changes.len()).filter(|at| changes[*at].level >= least && !current.is_draft());
    let mut grave: Vec<(String, usize)> = grave.map(|at| (key(&changes[at]), at)).collect();
    grave.sort();
    // A foreign key can start at a name that is no path of the contract. Anyone might rely on it.
    let objects = current.model.objects.iter();
    let objects: HashSet<&str> = objects.map(|object| object.name.as_str()).collect();
    let is_unplaced: Vec<bool> = changes
        .iter()
        .map(|change| {
            change.level == Level::Breaking
                && !holders(&change.path).any(|path| objects.contains(path))
        })
        .collect();
    let consumer = |own: &[Subscription]| {
        let team = own[0].team.clone();
        let counts = team != current.owner;
        let hits = |s: &Subscription, index: usize| {
            counts && (is_unplaced[index] || s.is_asked_about(&changes[index]))
        };
        let hitting = grave
            .iter()
            .filter(|(_, at)| own.iter().any(|s| hits(s, *at)));
        let (keys, mut indexes): (Vec<&str>, Vec<usize>) =
            hitting.map(|(key, at)| (key.as_str(), *at)).unzip();
        indexes.sort_unstable();
        let reader = |s: &Subscription| Reader {
            name: s.name.clone(),
            url: s.url.clone(),
            fields: s.fields.clone(),
            affected: indexes.iter().any(|index| hits(s, *index)),
            downstream: s.downstream.clone(),
            discovered: s.is_discovered(),
            adopted: s.reader.is_some() && !s.is_discovered(),
        };
        Consumer {
            team,
            affected: !indexes.is_empty(),
            fingerprint: secrets::hash_parts(keys),
            subscriptions: own.iter().map(reader).collect(),
            changes: indexes,
            ..Consumer::default()
        }
    };
    subscriptions
        .chunk_by(|a, b| a.team == b.team)
        .map(consumer)
        .collect()
}

/// An agreement or a waiver counts only for exactly the changes that it was given for. An objection
/// counts wherever one of its changes is proposed.
pub(super) fn add_answers(case: &mut Case) {
    let mut consumers = std::mem::take(&mut case.consumers);
    for consumer in consumers.iter_mut().filter(|consumer| consumer.affected) {
        let question = case.question(&consumer.team);
        let question = question.filter(|q| q.fingerprint == consumer.fingerprint);
        if let Some(own) = question.filter(|q| q.answer.is_some() && q.objected_in.is_none()) {
            consumer.answer = own.answer;
            consumer.comment.clone_from(&own.comment);
            consumer.needs_until = own.needs_until;
            consumer.answered_by.clone_from(&own.answered_by);
            consumer.answered_at = own.answered_at;
        } else if let Some(earlier) = objections::standing(case, consumer) {
            consumer.answer = Some(Answer::Object);
            consumer.objected_in = Some(earlier.proposal);
            consumer.comment.clone_from(&earlier.comment);
            consumer.needs_until = earlier.needs_until;
            consumer.answered_by.clone_from(&earlier.answered_by);
            consumer.answered_at = earlier.answered_at;
        }
        consumer.asked_at = question.map(|question| question.asked_at);
        let waived = question.filter(|question| question.answer == consumer.answer);
        consumer.waiver = waived.and_then(|question| question.waiver.clone());
        consumer.passed_over = passed_over_at(case, consumer).is_some_and(|at| at <= case.now);
    }
    case.consumers = consumers;
}

/// Under `proceed`, silence stops blocking once the notice has ended and the team has had the
/// question for half of it.
fn passed_over_at(case: &Case, consumer: &Consumer) -> Option<Timestamp> {
    let proceeds = case.current.model.policy.on_silence == OnSilence::Proceed && !case.notices_held;
    let asked_at = consumer
        .asked_at
        .filter(|_| proceeds && consumer.is_silent())?;
    Some(clock::after(asked_at, case.proposal.half_notice()).max(case.proposal.notice_ends_at))
}

pub(super) fn blockers(case: &Case) -> Vec<Blocker> {
    let mut blockers = Vec::new();
    for consumer in case.affected() {
        let team = &consumer.team;
        if consumer.objects() {
            blockers.push(Blocker {
                reason: BlockerReason::Objection.into(),
                team: Some(team.clone()),
                until: None,
                unclaimed: false,
                message: match consumer
                    .objected_in
                    .filter(|other| *other != case.proposal.number)
                {
                    None => format!("{team} objects."),
                    Some(other) => {
                        format!("{team} objected in proposal {other}, and that covers this change.")
                    }
                },
            });
        } else if consumer.is_silent() && !consumer.passed_over {
            blockers.push(Blocker {
                reason: BlockerReason::AwaitingAnswer.into(),
                team: Some(team.clone()),
                until: passed_over_at(case, consumer),
                unclaimed: false,
                message: match case.notices_held {
                    false => format!("{team} has not answered."),
                    true => format!("{team} has not answered. Silence does not count while notices are held after a restore."),
                },
            });
        }
    }
    let ends_at = case.proposal.notice_ends_at;
    let unclaimed = case.unasked.unclaimed.len();
    let is_needed = unclaimed > 0 || case.affected().any(|c| c.answer != Some(Answer::Ready));
    if case.now < ends_at && is_needed {
        let whom = match unclaimed {
            0 => String::new(),
            count => format!(", for {}", words::count(count, "unclaimed reader")),
        };
        blockers.push(Blocker {
            reason: BlockerReason::NoticeRunning.into(),
            team: None,
            until: Some(ends_at),
            unclaimed: unclaimed > 0,
            message: format!(
                "The notice runs until {}{whom}.",
                words::exact_time(ends_at)
            ),
        });
    }
    blockers.extend(holds::blockers(&case.holds));
    if let Some(why) = &case.outdated {
        blockers.push(Blocker {
            reason: BlockerReason::Outdated.into(),
            team: None,
            until: None,
            unclaimed: false,
            message: format!("{why} Revise the proposal."),
        });
    }
    blockers
}
