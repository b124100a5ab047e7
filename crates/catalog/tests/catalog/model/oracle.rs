//! The rules of the workflow once more, small and with none of the catalog's code.

use std::collections::BTreeMap;

use api::Answer;

use super::terms::{Breaks, Terms};

pub const OWNER: &str = "payments";

/// Times are hours since the start.
pub struct Oracle {
    pub now: u32,
    pub current: Terms,
    /// What was current before the latest publish, and the time of that publish.
    pub undoable: Option<(Terms, u32)>,
    pub reads: BTreeMap<&'static str, Vec<&'static str>>,
    pub open: BTreeMap<i64, Proposal>,
    /// By team and proposal, open or not: what it objected to, and has not agreed to since.
    objections: BTreeMap<(&'static str, i64), Breaks>,
}

#[derive(Debug)]
pub struct Proposal {
    pub terms: Terms,
    pub base: Terms,
    started_at: u32,
    pub ends_at: u32,
    pub questions: BTreeMap<&'static str, Question>,
}

#[derive(Debug)]
pub struct Question {
    about: Breaks,
    asked_at: u32,
    pub answer: Option<Answer>,
    /// The answer is an objection that was given to another question.
    pub is_carried: bool,
    pub is_waived: bool,
}

/// Why a release may pass a team that it hurts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Licence {
    Ready,
    Ack,
    Waiver,
    Silence,
}

impl Proposal {
    /// Its own breaks that have not been published by another.
    fn breaks(&self, current: &Terms) -> Breaks {
        &self.base.breaks_to(&self.terms) - &self.base.breaks_to(current)
    }
}

impl Oracle {
    pub fn new(first: Terms) -> Self {
        Self {
            now: 0,
            current: first,
            undoable: None,
            reads: BTreeMap::new(),
            open: BTreeMap::new(),
            objections: BTreeMap::new(),
        }
    }

    fn hurt_by(&self, breaks: &Breaks) -> BTreeMap<&'static str, Breaks> {
        let mut hurt = BTreeMap::new();
        for (team, reads) in &self.reads {
            let own: Breaks = breaks
                .iter()
                .filter(|one| one.hurts(reads))
                .cloned()
                .collect();
            if *team != OWNER && !self.current.is_draft && !own.is_empty() {
                hurt.insert(*team, own);
            }
        }
        hurt
    }

    /// The teams that are hurt if `new` becomes current now.
    pub fn hurt(&self, new: &Terms) -> BTreeMap<&'static str, Breaks> {
        self.hurt_by(&self.current.breaks_to(new))
    }

    /// What lets `new` pass each team that it hurts, or the first team that it must not pass.
    pub fn licences(
        &self,
        new: &Terms,
        proposal: Option<i64>,
    ) -> Result<Vec<(&'static str, Licence)>, String> {
        let proposal = proposal.map(|number| &self.open[&number]);
        let licence = |(team, breaks): (&'static str, Breaks)| {
            let asked = proposal
                .and_then(|p| Some((p, p.questions.get(team).filter(|q| q.about == breaks)?)));
            let Some((proposal, question)) = asked else {
                return Err(format!("{team} was never asked about {breaks:?}"));
            };
            let has_ended = self.now >= proposal.ends_at;

            match question.answer {
                Some(Answer::Ready) => Ok((team, Licence::Ready)),
                Some(Answer::Ack) if has_ended => Ok((team, Licence::Ack)),
                _ if has_ended && question.is_waived => Ok((team, Licence::Waiver)),
                _ if self.passes_over(proposal, team) => Ok((team, Licence::Silence)),
                _ => Err(format!(
                    "{team} has not agreed at hour {}: {proposal:?}",
                    self.now
                )),
            }
        };
        self.hurt(new).into_iter().map(licence).collect()
    }

    pub fn passes_over(&self, proposal: &Proposal, team: &str) -> bool {
        let question = &proposal.questions[team];
        let is_silent = question.answer.is_none() && !question.is_waived;
        let had_half = 2 * (self.now - question.asked_at) >= proposal.ends_at - proposal.started_at;
        self.current.proceeds && is_silent && self.now >= proposal.ends_at && had_half
    }

    pub fn objects(&self, team: &str, breaks: &Breaks) -> bool {
        let own = self.objections.iter().filter(|((who, _), _)| *who == team);
        let mut refused = own.flat_map(|(_, refused)| refused);
        refused.any(|refused| breaks.iter().any(|one| refused.stands_against(one)))
    }

    pub fn answer(&mut self, number: i64, team: &'static str, answer: Answer) {
        let proposal = self.open.get_mut(&number).unwrap();
        let question = proposal.questions.get_mut(team).unwrap();
        if question.answer == Some(answer) && !question.is_carried {
            return;
        }
        question.is_waived &= question.answer == Some(answer);
        (question.answer, question.is_carried) = (Some(answer), false);
        let about = question.about.clone();
        if answer == Answer::Object {
            for twin in self
                .open
                .values_mut()
                .filter_map(|p| p.questions.get_mut(team))
            {
                let is_refused = |one| about.iter().any(|refused| refused.is_repeated_by(one));
                let agrees = matches!(twin.answer, Some(Answer::Ack | Answer::Ready));
                twin.is_carried |= agrees && twin.about.iter().any(is_refused);
            }
            self.objections
                .entry((team, number))
                .or_default()
                .extend(about);
        } else {
            for ((who, number), refused) in &mut self.objections {
                let question = self.open.get(number).and_then(|p| p.questions.get(team));
                let is_upheld =
                    question.is_some_and(|q| q.answer == Some(Answer::Object) && !q.is_carried);
                if *who == team && !is_upheld {
                    refused.retain(|refused| !about.iter().any(|one| one.implies(refused)));
                }
            }
        }
        self.ask();
    }

    /// Opens or revises it. Returns whether a running notice starts again.
    pub fn propose(&mut self, number: i64, terms: &Terms) -> bool {
        let (now, current) = (self.now, &self.current);
        let ends_at = now + 24 * current.notice_days;
        let needs_notice = !current.is_draft && !current.breaks_to(terms).is_empty();
        let proposal = self.open.entry(number).or_insert_with(|| Proposal {
            terms: terms.clone(),
            base: current.clone(),
            started_at: now,
            ends_at: if needs_notice { ends_at } else { now },
            questions: BTreeMap::new(),
        });
        let mut restarts = false;
        if proposal.terms != *terms {
            restarts = !current.is_draft
                && !current
                    .breaks_to(terms)
                    .is_subset(&proposal.breaks(current));
            (proposal.terms, proposal.base) = (terms.clone(), current.clone());
        }
        if restarts {
            (proposal.started_at, proposal.ends_at) = (now, ends_at);
        }
        self.ask();
        restarts
    }

    pub fn publish(&mut self, new: Terms, proposal: Option<i64>) {
        self.open.retain(|number, _| Some(*number) != proposal);
        self.undoable = Some((std::mem::replace(&mut self.current, new), self.now));
        self.ask();
    }

    /// Brings the questions in line with who is hurt. An agreement to another question is void.
    pub fn ask(&mut self) {
        let mut open = std::mem::take(&mut self.open);
        for proposal in open.values_mut() {
            let breaks = proposal.breaks(&self.current);
            if !self.current.is_draft && !breaks.is_empty() {
                let by_policy = proposal.started_at + 24 * self.current.notice_days;
                proposal.ends_at = proposal.ends_at.max(by_policy);
            }
            let hurt = self.hurt_by(&breaks);
            proposal
                .questions
                .retain(|team, question| hurt.get(team) == Some(&question.about));
            for (team, about) in hurt {
                proposal.questions.entry(team).or_insert(Question {
                    about,
                    asked_at: self.now,
                    answer: None,
                    is_carried: false,
                    is_waived: false,
                });
            }
            for (team, question) in &mut proposal.questions {
                if question.answer.is_none() || question.is_carried {
                    question.is_carried = self.objects(team, &question.about);
                    let answer = question.is_carried.then_some(Answer::Object);
                    question.is_waived &= question.answer == answer;
                    question.answer = answer;
                }
            }
        }
        self.open = open;
    }
}
