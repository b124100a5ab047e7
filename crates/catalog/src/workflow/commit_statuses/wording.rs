//! The status and the comment.
//!
//! More people may read a repository than the catalog. So these hold only teams' slugs, contracts'
//! ids and dates: no person, no field, and nothing that somebody wrote in an answer.

use std::collections::BTreeSet;

use api::{Answer, AskedTeam, BlockerReason, ProposalState};
use delivery::code_host::{State, Status};

use super::standing::{Member, Standing};
use crate::base::{links, words};

/// For each table. GitHub takes 65,536 characters in a comment.
const MAX_ROWS: usize = 50;

impl Member {
    fn verdict(&self) -> (State, String) {
        let (state, words) = if self.is(ProposalState::Released) {
            (State::Success, "is released")
        } else if !self.is(ProposalState::Open) {
            let state = &self.view.proposal.state;
            let words = format!("has ended ({state}). To propose it anew, run the job again");
            return (State::Failure, words);
        } else if self.is_revised {
            (
                State::Failure,
                "was revised after this commit was checked. Run the job again",
            )
        } else if self.has(BlockerReason::Outdated) {
            (
                State::Failure,
                "is behind the published contract. Rebase the branch",
            )
        } else if self.has(BlockerReason::Objection) {
            (State::Failure, "has an objection")
        } else if self.has(BlockerReason::AwaitingAnswer) {
            (State::Pending, "waits for answers")
        } else if self.has(BlockerReason::PiiReview) {
            (State::Pending, "waits for governance")
        } else if !self.view.blockers.is_empty() {
            (State::Pending, "waits for its notice to end")
        } else {
            (State::Success, "may ship")
        };
        (state, words.to_owned())
    }
}

impl Standing {
    pub(super) fn status(&self, public_url: &str) -> Status {
        let (state, description) = self.verdict();
        let proposals = Vec::from_iter(self.proposals.iter().map(|own| &own.view.proposal));
        let change_sets = BTreeSet::from_iter(proposals.iter().map(|own| own.change_set));
        let page = match (proposals.first(), change_sets.first()) {
            (_, Some(Some(number))) if proposals.len() > 1 && change_sets.len() == 1 => {
                links::change_set(*number)
            }
            (Some(first), _) => links::proposal(first.number),
            (None, _) => String::new(),
        };
        Status {
            state,
            description,
            url: format!("{public_url}{page}"),
        }
    }

    fn verdict(&self) -> (State, String) {
        if !self.failed.is_empty() {
            let words = "May not ship: the gate failed. Its job says why.";
            return (State::Failure, words.to_owned());
        }
        for member in &self.proposals {
            if let (State::Failure, why) = member.verdict() {
                let number = member.view.proposal.number;
                return (
                    State::Failure,
                    format!("May not ship: proposal {number} {why}."),
                );
            }
        }
        if self.proposals.is_empty() {
            return (
                State::Success,
                "May ship: no team has to be asked.".to_owned(),
            );
        } else if self.blockers().next().is_none() {
            return (State::Success, "May ship.".to_owned());
        }
        let mut sentences = Vec::new();
        if !self.teams.is_empty() {
            let answered = self.teams.iter().filter(|own| own.unanswered.is_empty());
            let all = words::count(self.teams.len(), "affected team");
            sentences.push(format!("{} of {all} answered.", answered.count()));
        }
        if self
            .proposals
            .iter()
            .any(|own| own.has(BlockerReason::PiiReview))
        {
            sentences.push("Waits for governance.".to_owned());
        }
        if let Some(time) = self.waits().max().map(words::exact_time) {
            sentences.push(match self.blockers().all(|own| own.until.is_some()) {
                true => format!("May ship on {time}."),
                false => format!("May ship on {time} if all agree."),
            });
        }
        (State::Pending, sentences.join(" "))
    }

    pub(super) fn comment(&self, sha: &str, public_url: &str) -> String {
        let Status {
            description, url, ..
        } = self.status(public_url);
        let mut parts = vec![format!("### Data contracts\n\n**{description}**")];
        if !self.failed.is_empty() {
            let teams = words::list(self.failed.iter().map(|team| code(team)));
            parts.push(format!("It failed for {teams}."));
        } else if self.blockers().any(|own| own.unclaimed) {
            parts.push("The notice runs for readers that no team has claimed.".to_owned());
        } else if self
            .blockers()
            .any(|own| own.reason == BlockerReason::NoticeRunning)
        {
            parts.push("The notice ends sooner if every team answers that it is ready.".to_owned());
        }
        let team = |own: &AskedTeam| {
            let contracts = words::count(own.proposals.len(), "contract");
            [code(&own.team), contracts, answer(own).to_owned()]
        };
        parts.extend(table(
            "Team | Affected by | Answer",
            self.teams.iter().map(team).collect(),
        ));
        let proposal = |own: &Member| {
            let (number, contract) = (own.view.proposal.number, &own.view.proposal.contract);
            let link = format!(
                "[Proposal {number}]({public_url}{})",
                links::proposal(number)
            );
            [code(contract), link, own.verdict().1]
        };
        let proposals = self.proposals.iter().map(proposal).collect();
        parts.extend(table("Contract | Proposal | Standing", proposals));
        parts.push(format!(
            "[Open in Countersign]({url}). This is about commit {sha}."
        ));
        parts.join("\n\n")
    }
}

fn answer(team: &AskedTeam) -> &'static str {
    match team.answer {
        Some(Answer::Object) => "objects",
        Some(Answer::Ready) => "ready",
        Some(Answer::Ack) => "ACK",
        _ if team.unanswered.is_empty() => "waived",
        _ if team.unanswered.len() < team.proposals.len() => "answered in part",
        _ => "no answer yet",
    }
}

fn table(head: &str, rows: Vec<[String; 3]>) -> Option<String> {
    let mut text = format!("| {head} |\n|---|---|---|");
    for row in rows.iter().take(MAX_ROWS) {
        text.push_str(&format!("\n| {} |", row.join(" | ")));
    }
    if rows.len() > MAX_ROWS {
        text.push_str(&format!("\n| and {} more | | |", rows.len() - MAX_ROWS));
    }
    (!rows.is_empty()).then_some(text)
}

/// In a code span nothing is a mention, a link or markup. Only these could end it, or its cell.
fn code(text: &str) -> String {
    let text = words::one_line(text, 100).replace(['`', '|'], "\u{fffd}");
    format!("`{text}`")
}
