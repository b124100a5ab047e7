//! What can happen in a game. Each step acts on the catalog and holds the result to the oracle.

use api::{Answer, BlockerReason, ProposalState, PublishStatus};
use catalog::proposals::Details;
use catalog::{Catalog, Error};
use testing::HOUR;

use super::game::Game;
use super::oracle::OWNER;
use super::terms::Terms;
use crate::support::*;

const TEAMS: [&str; 4] = ["finance", "fraud", "marketing", OWNER];
const MAX_OPEN: usize = 3;

impl Game {
    pub async fn step(&mut self) {
        let open: Vec<i64> = self.oracle.open.keys().copied().collect();
        let number = (!open.is_empty()).then(|| *self.dice.pick(&open));
        match (self.dice.below(100), number) {
            (_, Some(number)) if open.len() > MAX_OPEN => self.withdraw(number).await,
            (0..8, _) => self.subscribe().await,
            (8..10, _) => self.unsubscribe().await,
            (10..13, _) => self.undo().await,
            (13..18, _) => self.propose(number).await,
            (18..33, Some(_)) => self.wait().await,
            (33..57, Some(number)) => self.answer(number).await,
            (57..65, Some(number)) => self.waive(number).await,
            (65..76, Some(number)) => self.release(number).await,
            (76..84, Some(number)) => self.revise(number).await,
            (84, Some(number)) => self.release_in_emergency(number).await,
            (85, Some(number)) => self.withdraw(number).await,
            _ => self.publish(number).await,
        }
        if let Some(number) = number {
            self.compare(number).await;
        }
        // Whatever the route, nothing has become current that the oracle has not judged.
        assert_eq!(
            String::from_utf8(self.shop.source().await).unwrap(),
            self.oracle.current.text()
        );
    }

    /// An edit of the current version, or a proposal's document as it is, reworded or edited.
    fn some_terms(&mut self, number: Option<i64>) -> Terms {
        let proposed = number.map(|number| &self.oracle.open[&number].terms);
        match (self.dice.below(8), proposed) {
            (0..2, Some(proposed)) => proposed.clone(),
            (2..4, Some(proposed)) => proposed.reworded(),
            (4, Some(proposed)) => proposed.edited(&mut self.dice),
            _ => self.oracle.current.edited(&mut self.dice),
        }
    }

    /// Mostly a team that the proposal asks.
    fn some_team(&mut self, number: i64) -> &'static str {
        let asked: Vec<&str> = self.oracle.open[&number]
            .questions
            .keys()
            .copied()
            .collect();
        if asked.is_empty() || self.dice.one_in(8) {
            self.dice.pick::<&str>(&TEAMS)
        } else {
            self.dice.pick::<&str>(&asked)
        }
    }

    fn some_details(&mut self) -> Details {
        let delay = *self.dice.pick(&[24, 8 * 24, 15 * 24]) * HOUR;
        Details {
            release_at: self.dice.one_in(2).then(|| self.shop.after(delay)),
            ..Details::default()
        }
    }

    fn note_proposal(&mut self, number: i64, terms: &Terms) {
        if self.oracle.propose(number, terms) {
            self.saw("notice restarted");
        }
        if self.oracle.open[&number]
            .questions
            .values()
            .any(|q| q.is_carried)
        {
            self.saw("objection carried");
        }
    }

    async fn publish(&mut self, like: Option<i64>) {
        let terms = self.some_terms(like);
        self.log.push(format!("publish {terms:?}"));
        let verdict = self.shop.gate(terms.text()).await;
        let published = self.shop.publish(terms.text()).await;
        let is_current = self.shop.source().await == terms.text().as_bytes();
        assert_eq!(verdict.passed, is_current, "the gate said {verdict:?}");
        assert_eq!(published.status != PublishStatus::Proposed, is_current);
        assert_eq!(
            verdict.affected,
            Vec::from_iter(self.oracle.hurt(&terms).into_keys())
        );

        let is_outdated = published
            .blockers
            .iter()
            .any(|b| b.reason == BlockerReason::Outdated);
        let was_open = published
            .proposal
            .map(|number| self.oracle.open.contains_key(&number));
        if let Some(number) = published.proposal.filter(|_| !is_outdated) {
            self.note_proposal(number, &terms);
        }
        if !is_current && !is_outdated {
            assert!(
                self.oracle.licences(&terms, published.proposal).is_err(),
                "held for no reason"
            );
        }
        self.saw(match (was_open, is_current) {
            (None, _) if self.oracle.current.is_draft => "published as a draft",
            (None, _) => "published, hurting nobody",
            (Some(false), _) => "held as a new proposal",
            (Some(true), false) => "held by a matching proposal",
            (Some(true), true) => "released by a matching document",
        });
        self.judge_versions(Some(&terms), false).await;
    }

    async fn propose(&mut self, like: Option<i64>) {
        let terms = self.some_terms(like);
        let git_ref = Some(format!("branch-{}", self.dice.below(2)));
        let details = Details {
            git_ref,
            ..self.some_details()
        };
        self.log.push(format!("propose {terms:?} {details:?}"));
        let mut is_timed = details.release_at.is_some();
        for number in self.oracle.open.keys() {
            let open = self.shop.proposal(*number).await.proposal;
            let is_ahead = open.release_at > Some(self.shop.clock.now());
            is_timed |= is_ahead && open.git_ref == details.git_ref;
        }
        let proposed = self
            .shop
            .propose(&with_details(terms.text(), details))
            .await;
        assert_eq!(
            proposed.proposal.is_some(),
            !self.oracle.hurt(&terms).is_empty() || (is_timed && terms != self.oracle.current)
        );
        match proposed.proposal {
            Some(number) => self.note_proposal(number, &terms),
            None => self.forget_closed().await,
        }
    }

    async fn revise(&mut self, number: i64) {
        let (terms, details) = (self.some_terms(Some(number)), self.some_details());
        self.log
            .push(format!("revise {number} {terms:?} {details:?}"));
        let request = with_details(terms.text(), details);
        let outcome = self
            .shop
            .catalog
            .publishing()
            .revise(self.shop.owner(), number, &request)
            .await;
        if terms == self.oracle.current {
            return assert_refused(outcome, "invalid document", "Withdraw it instead");
        }
        outcome.unwrap();
        self.note_proposal(number, &terms);
    }

    async fn subscribe(&mut self) {
        let team = *self.dice.pick(&TEAMS);
        let mut fields: Vec<&str> = self.oracle.current.fields.keys().copied().collect();
        fields.retain(|_| self.dice.one_in(3));
        self.log.push(format!("{team} subscribes to {fields:?}"));
        self.shop.subscribe(team, &fields).await;
        self.oracle.reads.insert(team, fields);
        self.oracle.ask();
    }

    async fn unsubscribe(&mut self) {
        let team = *self.dice.pick(&TEAMS);
        self.log.push(format!("{team} unsubscribes"));
        let ended = self
            .shop
            .catalog
            .subscribing()
            .unsubscribe(self.shop.team(team), REPORT)
            .await;
        assert_eq!(ended.is_ok(), self.oracle.reads.remove(team).is_some());
        self.oracle.ask();
    }

    async fn answer(&mut self, number: i64) {
        let team = self.some_team(number);
        let answer = *self.dice.pick(&[
            Answer::Ack,
            Answer::Ack,
            Answer::Ready,
            Answer::Ready,
            Answer::Object,
        ]);
        self.log
            .push(format!("{team} answers {number} with {answer:?}"));
        let outcome = self
            .shop
            .catalog
            .proposals()
            .answer(self.shop.team(team), number, &saying(answer))
            .await;
        if !self.oracle.open[&number].questions.contains_key(team) {
            return assert_refused(outcome, "forbidden", "does not ask");
        }
        outcome.unwrap();
        self.oracle.answer(number, team, answer);
    }

    /// Different teams' answers have the same outcome in any order.
    pub async fn answer_at_once(&mut self, replicas: &[Catalog; 2]) {
        let proposals = self.oracle.open.iter();
        let Some((&number, proposal)) = proposals.max_by_key(|(_, own)| own.questions.len()) else {
            return;
        };
        let mut sent = Vec::new();
        for (team, catalog) in proposal.questions.keys().zip(replicas.iter().cycle()) {
            let answer = *self
                .dice
                .pick(&[Answer::Ack, Answer::Ready, Answer::Object]);
            self.log
                .push(format!("{team} answers {number} with {answer:?}, at once"));
            let (catalog, actor) = (catalog.clone(), self.shop.team(team).clone());
            let task = tokio::spawn(async move {
                let proposals = catalog.proposals();
                proposals.answer(&actor, number, &saying(answer)).await
            });
            sent.push((*team, answer, task));
        }
        if sent.len() > 1 {
            self.saw("answered at once");
        }
        for (team, answer, task) in sent {
            task.await.unwrap().unwrap();
            self.oracle.answer(number, team, answer);
        }
        self.compare(number).await;
    }

    async fn waive(&mut self, number: i64) {
        let team = self.some_team(number);
        self.log.push(format!("waive {team} in {number}"));
        let outcome = self
            .shop
            .catalog
            .proposals()
            .waive(&admin(), number, team, "Agreed by phone")
            .await;
        let proposal = self.oracle.open.get_mut(&number).unwrap();
        let has_ended = self.oracle.now >= proposal.ends_at;
        match proposal.questions.get_mut(team) {
            None => assert_refused(outcome, "invalid team", "does not ask"),
            Some(question) => {
                question.is_waived |=
                    has_ended && matches!(question.answer, None | Some(Answer::Object));
                assert_eq!(outcome.is_ok(), question.is_waived);
                // As in life, a waiver is followed by a try at the release.
                if question.is_waived && self.dice.one_in(2) {
                    self.release(number).await;
                }
            }
        }
    }

    async fn release(&mut self, number: i64) {
        self.log.push(format!("release {number}"));
        match self.shop.release(number).await {
            Ok(_) => self.saw("released by the button"),
            Err(Error::Blocked(blockers)) => {
                // Holding everything would be safe too, so a refusal must have its reason.
                let proposal = &self.oracle.open[&number];
                if blockers.iter().any(|b| b.reason == BlockerReason::Outdated) {
                    assert_ne!(proposal.base, self.oracle.current);
                } else {
                    assert!(
                        self.oracle.licences(&proposal.terms, Some(number)).is_err(),
                        "{blockers:?}"
                    );
                }
                for blocker in blockers {
                    self.saw(format!("blocked by {}", blocker.reason));
                }
            }
            Err(other) => panic!("{other}"),
        }
        self.judge_versions(None, false).await;
    }

    async fn release_in_emergency(&mut self, number: i64) {
        self.log.push(format!("emergency {number}"));
        self.shop
            .catalog
            .releases()
            .release_in_emergency(&admin(), number, "A leak")
            .await
            .unwrap();
        assert_eq!(self.judge_versions(None, true).await, 1);
    }

    async fn withdraw(&mut self, number: i64) {
        self.log.push(format!("withdraw {number}"));
        self.shop
            .catalog
            .proposals()
            .withdraw(self.shop.owner(), number)
            .await
            .unwrap();
        self.oracle.open.remove(&number);
        assert_refused(self.shop.release(number).await, "conflict", "withdrawn");
        self.saw("withdrawn");
    }

    async fn undo(&mut self) {
        self.log.push("undo".to_owned());
        let (outcome, now) = (self.shop.undo().await, self.oracle.now);
        let is_read = self.oracle.reads.keys().any(|team| *team != OWNER);
        let ends_promises = |(previous, at): &(Terms, u32)| {
            now - at <= 72 && previous.is_draft && !self.oracle.current.is_draft && is_read
        };
        if self.oracle.undoable.as_ref().is_some_and(ends_promises) {
            return assert_refused(outcome, "conflict", "back into a draft");
        }
        let passes_an_objection = |(previous, at): &(Terms, u32)| {
            let mut hurt = self.oracle.hurt(previous).into_iter();
            now - at <= 72 && hurt.any(|(team, breaks)| self.oracle.objects(team, &breaks))
        };
        if self
            .oracle
            .undoable
            .as_ref()
            .is_some_and(passes_an_objection)
        {
            return assert_refused(outcome, "conflict", "held by an objection");
        }
        let Some((previous, _)) = self.oracle.undoable.take().filter(|(_, at)| now - at <= 72)
        else {
            assert_refused(outcome, "conflict", "undone");
            return self.saw("undo refused");
        };
        outcome.unwrap();
        assert!(self.newest_versions().await[0].undo_reason.is_some());
        if !self.oracle.hurt(&previous).is_empty() {
            self.saw("undo past a team");
        }
        self.oracle.current = previous;
        self.oracle.ask();
    }

    /// The periods add up to exactly half a notice or a whole one, and to an hour less.
    async fn wait(&mut self) {
        let hours = *self
            .dice
            .pick(&[1, 23, 48, 71, 95, 96, 167, 168, 192, 335, 336, 800]);
        self.log.push(format!("wait {hours} hours"));
        self.shop.wait(hours * HOUR).await;
        self.oracle.now += hours;
        self.forget_closed().await;
        for _ in 0..self.judge_versions(None, false).await {
            self.saw("released by the clock");
        }
    }

    async fn forget_closed(&mut self) {
        for number in Vec::from_iter(self.oracle.open.keys().copied()) {
            let state = self.shop.proposal(number).await.proposal.state;
            if matches!(state, ProposalState::Withdrawn | ProposalState::Expired) {
                let closed = self.oracle.open.remove(&number).unwrap();
                assert!(
                    state == ProposalState::Withdrawn
                        || self.oracle.now >= closed.ends_at + 30 * 24
                );
                self.saw(state.as_str());
            }
        }
    }
}
