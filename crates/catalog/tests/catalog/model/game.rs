//! One game's state, and the judgement of every version that becomes current in it.

use std::collections::BTreeMap;

use api::BlockerReason;
use catalog::Paging;
use catalog::audit::EventFilter;
use catalog::contracts::Version;
use testing::TestDatabase;

use super::dice::Dice;
use super::oracle::{Licence, Oracle};
use super::terms::Terms;
use crate::support::*;

pub struct Game {
    pub shop: Shop,
    pub oracle: Oracle,
    pub dice: Dice,
    /// How often each outcome has occurred.
    pub seen: BTreeMap<String, usize>,
    /// The seed and the steps so far, shown if the test fails.
    pub log: Vec<String>,
    /// The number of the last publish that has been judged.
    judged: i64,
}

impl Drop for Game {
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!("{}", self.log.join("\n"));
        }
    }
}

impl Game {
    pub async fn start(database: TestDatabase, seed: u64, seen: BTreeMap<String, usize>) -> Self {
        let shop = Shop::empty(database).await;
        let first = Terms::first(seed.is_multiple_of(2));
        shop.publish(first.text()).await;
        Self {
            shop,
            oracle: Oracle::new(first),
            dice: Dice(seed),
            seen,
            log: vec![format!("seed {seed}")],
            judged: 1,
        }
    }

    pub fn saw(&mut self, outcome: impl Into<String>) {
        let outcome = outcome.into();
        self.log.push(format!("  {outcome}"));
        *self.seen.entry(outcome).or_default() += 1;
    }

    pub async fn newest_versions(&self) -> Vec<Version> {
        let versions = self
            .shop
            .catalog
            .contracts()
            .versions(&admin(), "orders", &Paging::first(8))
            .await;
        versions.unwrap().items
    }

    /// Judges each version that is new, and returns how many there were. `sent` is the document
    /// that the step published, if it did.
    pub async fn judge_versions(&mut self, sent: Option<&Terms>, is_emergency: bool) -> usize {
        let mut versions = self.newest_versions().await;
        versions.retain(|version| version.number > self.judged);
        for version in versions.iter().rev() {
            let proposed = version
                .proposal
                .map(|number| &self.oracle.open[&number].terms);
            let new = sent.or(proposed).expect("a version from nowhere").clone();
            assert_eq!(version.emergency_reason.is_some(), is_emergency);
            match self.oracle.licences(&new, version.proposal) {
                Ok(_) if is_emergency => {}
                Err(_) if is_emergency => self.saw("emergency past a team"),
                Err(why) => panic!("{} became current, but {why}", version.version),
                Ok(licences) => {
                    for (team, licence) in licences {
                        self.assert_on_record(version.proposal.unwrap(), team, licence)
                            .await;
                        self.saw(format!("released past {licence:?}"));
                    }
                }
            }
            self.oracle.publish(new, version.proposal);
            self.judged = version.number;
        }
        versions.len()
    }

    /// Holding everything would be safe too, so a proposal must be clear exactly when the oracle's is.
    pub async fn compare(&self, number: i64) {
        let Some(expected) = self.oracle.open.get(&number) else {
            return;
        };
        let shown = self.shop.proposal(number).await;
        let asked = shown.consumers.iter().filter(|c| c.affected);
        let asked = asked.map(|c| (c.team.as_str(), c.answer, c.waiver.is_some(), c.passed_over));
        let questions = expected.questions.iter().map(|(team, question)| {
            (
                *team,
                question.answer,
                question.is_waived,
                self.oracle.passes_over(expected, team),
            )
        });
        assert_eq!(
            Vec::from_iter(asked),
            Vec::from_iter(questions),
            "proposal {number}"
        );
        if shown
            .blockers
            .iter()
            .any(|b| b.reason == BlockerReason::Outdated)
        {
            assert_ne!(expected.base, self.oracle.current);
        } else {
            let licences = self.oracle.licences(&expected.terms, Some(number));
            assert_eq!(
                shown.blockers.is_empty(),
                licences.is_ok(),
                "{:?}, but {licences:?}",
                shown.blockers
            );
        }
    }

    async fn assert_on_record(&self, number: i64, team: &str, licence: Licence) {
        let consumer = self.shop.consumer(number, team).await;
        assert_eq!(
            consumer.answer,
            self.oracle.open[&number].questions[team].answer
        );
        assert_eq!(
            consumer.waiver.is_some(),
            self.oracle.open[&number].questions[team].is_waived
        );
        assert_eq!(consumer.passed_over, licence == Licence::Silence);
        let kind = match licence {
            Licence::Ready | Licence::Ack => "proposal.answered",
            Licence::Waiver => "proposal.waived",
            Licence::Silence => "proposal.released",
        };
        let filter = EventFilter {
            proposal: Some(number),
            ..EventFilter::default()
        };
        let events = self
            .shop
            .catalog
            .audit()
            .events(&admin(), &filter, &everything())
            .await
            .unwrap()
            .items;
        let names_team = |event: &catalog::audit::Event| {
            event.team.as_deref() == Some(team) || event.summary.contains(team)
        };
        assert!(
            events
                .iter()
                .any(|event| event.kind == kind && names_team(event)),
            "no {kind} for {team}"
        );
    }
}
