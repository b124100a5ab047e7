//! Where each team stands, and what that means for the release. Pure functions of the facts.

use contract::{Change, Level, OnSilence};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::keys::key;
use super::{Answer, Case};
use crate::contracts::Current;
use crate::personal_data::holds;
use crate::subscriptions::Subscription;
use crate::{clock, secrets, words};

/// A subscribing team. A closed proposal stores these, so a new key needs a default.
#[derive(Debug, Clone, Default, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default)]
pub struct Consumer {
    pub team: String,
    /// Whether it is asked. The producer never is.
    pub affected: bool,
    /// Null until given. Silence is never recorded as an answer.
    pub answer: Option<Answer>,
    pub comment: Option<String>,
    /// The date that an objection asks for.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub needs_until: Option<Timestamp>,
    pub answered_by: Option<String>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub answered_at: Option<Timestamp>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub asked_at: Option<Timestamp>,
    /// The admin's reason for waiving its silence or objection.
    pub waiver: Option<String>,
    /// Silent for long enough under `onSilence: proceed`.
    pub passed_over: bool,
    /// The places in `changes` of the breaking changes that affect it.
    pub changes: Vec<usize>,
    /// Stands for those changes. Send it with an answer to sign exactly what you saw.
    pub fingerprint: String,
    pub subscriptions: Vec<Reader>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default)]
pub struct Reader {
    pub name: String,
    /// Empty means all.
    pub fields: Vec<String>,
    pub affected: bool,
    /// The contract that is built from this one.
    pub downstream: Option<String>,
}

words! {
    pub enum BlockerReason {
        AwaitingAnswer = "awaiting_answer",
        Objection = "objection",
        NoticeRunning = "notice_running",
        PiiReview = "pii_review",
        Outdated = "outdated",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct Blocker {
    pub reason: BlockerReason,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    /// When it goes away by itself, if it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub until: Option<Timestamp>,
    pub message: String,
}

impl Consumer {
    /// Asked, with neither an answer nor a waiver.
    pub fn is_silent(&self) -> bool {
        self.affected && self.answer.is_none() && self.waiver.is_none()
    }

    /// Its objection has not been waived.
    pub fn objects(&self) -> bool {
        self.affected && self.answer == Some(Answer::Object) && self.waiver.is_none()
    }
}

/// Every subscribing team, with the breaking changes that affect it. `subscriptions` is by team.
pub(crate) fn consumers(
    current: &Current,
    changes: &[Change],
    subscriptions: &[Subscription],
) -> Vec<Consumer> {
    let needs_notice = |change: &Change| change.level == Level::Breaking && !current.is_draft();
    let mut breaking: Vec<(String, usize)> = (0..changes.len())
        .filter(|index| needs_notice(&changes[*index]))
        .map(|index| (key(&changes[index]), index))
        .collect();
    breaking.sort();
    // A foreign key can start at a name that is no path of the contract. Anyone might rely on it.
    let objects = &current.model.objects;
    let is_unplaced: Vec<bool> = changes
        .iter()
        .map(|change| {
            needs_notice(change)
                && !objects
                    .iter()
                    .any(|object| contract::path::is_within(&change.path, &object.name))
        })
        .collect();
    let consumer = |own: &[Subscription]| {
        let team = own[0].team.clone();
        let counts = team != current.owner;
        let hits = |s: &Subscription, index: usize| {
            counts && (is_unplaced[index] || s.is_affected_by(&changes[index]))
        };
        let hitting = || {
            breaking
                .iter()
                .filter(|(_, index)| own.iter().any(|s| hits(s, *index)))
        };
        let mut indexes: Vec<usize> = hitting().map(|(_, index)| *index).collect();
        indexes.sort_unstable();
        let reader = |s: &Subscription| Reader {
            name: s.name.clone(),
            fields: s.fields.clone(),
            affected: indexes.iter().any(|index| hits(s, *index)),
            downstream: s.downstream.clone(),
        };
        Consumer {
            team,
            affected: !indexes.is_empty(),
            fingerprint: secrets::hash_parts(hitting().map(|(key, _)| key.as_str())),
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

/// An answer or a waiver counts only for exactly the changes that it was given for.
pub(super) fn add_answers(case: &mut Case) {
    for index in 0..case.consumers.len() {
        let consumer = &mut case.consumers[index];
        let found = case
            .questions
            .binary_search_by(|question| question.team.cmp(&consumer.team));
        let question = found.ok().map(|found| &case.questions[found]);
        let Some(question) =
            question.filter(|q| consumer.affected && q.fingerprint == consumer.fingerprint)
        else {
            continue;
        };
        consumer.asked_at = Some(question.asked_at);
        consumer.answer = question.answer;
        consumer.comment.clone_from(&question.comment);
        consumer.needs_until = question.needs_until;
        consumer.answered_by.clone_from(&question.answered_by);
        consumer.answered_at = question.answered_at;
        consumer.waiver.clone_from(&question.waiver);
        let passed_at = passed_over_at(case, &case.consumers[index]);
        case.consumers[index].passed_over = passed_at.is_some_and(|at| at <= case.now);
    }
}

/// Under `proceed`, silence stops blocking once the notice has ended and the team has had the
/// question for half of it.
fn passed_over_at(case: &Case, consumer: &Consumer) -> Option<Timestamp> {
    let proceeds = case.current.model.policy.on_silence == OnSilence::Proceed;
    let asked_at = consumer.asked_at.filter(|_| {
        proceeds && consumer.is_silent() && objects_elsewhere(case, consumer).is_none()
    })?;
    Some(clock::after(asked_at, case.proposal.half_notice()).max(case.proposal.notice_ends_at))
}

/// A team that objects need not say so again each time the same change is proposed beside it.
fn objects_elsewhere(case: &Case, consumer: &Consumer) -> Option<i64> {
    let signed = (consumer.team.clone(), consumer.fingerprint.clone());
    case.objections_elsewhere.get(&signed).copied()
}

pub(super) fn blockers(case: &Case) -> Vec<Blocker> {
    let mut blockers = Vec::new();
    for consumer in case.affected() {
        let team = &consumer.team;
        if consumer.objects() {
            blockers.push(Blocker {
                reason: BlockerReason::Objection,
                team: Some(team.clone()),
                until: None,
                message: format!("{team} objects."),
            });
        } else if consumer.is_silent() && !consumer.passed_over {
            blockers.push(Blocker {
                reason: BlockerReason::AwaitingAnswer,
                team: Some(team.clone()),
                until: passed_over_at(case, consumer),
                message: match objects_elsewhere(case, consumer) {
                    None => format!("{team} has not answered."),
                    Some(other) => format!("{team} has not answered, and objects to the same change in proposal {other}."),
                },
            });
        }
    }
    let ends_at = case.proposal.notice_ends_at;
    if case.now < ends_at && case.affected().any(|c| c.answer != Some(Answer::Ready)) {
        blockers.push(Blocker {
            reason: BlockerReason::NoticeRunning,
            team: None,
            until: Some(ends_at),
            message: format!("The notice runs until {}.", words::exact_time(ends_at)),
        });
    }
    blockers.extend(holds::blockers(&case.holds));
    if let Some(why) = &case.outdated {
        blockers.push(Blocker {
            reason: BlockerReason::Outdated,
            team: None,
            until: None,
            message: format!("{why} Revise the proposal."),
        });
    }
    blockers
}
