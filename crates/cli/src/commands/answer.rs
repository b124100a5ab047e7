use api::{LinkedProposal, NewAnswer, Proposal};
use clap::{Args, ValueEnum};
use reqwest::Method;

use super::Answer;
use crate::failure::Failure;
use crate::remote::{self, Call, Server};
use crate::report::standing::blocker_lines;

/// Answer a proposal for your team. The answer can be changed until the release
#[derive(Args)]
#[command(after_help = "Examples:
  countersign answer 12 ack
  countersign answer 12 object --comment 'The audit runs until April' --needs-until 2027-04-30")]
pub struct AnswerProposal {
    /// The proposal's number
    #[arg(value_name = "N")]
    number: u32,
    #[arg(value_enum)]
    answer: Choice,
    /// What the producer should know; required with `object`
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    comment: Option<String>,
    /// The date that an objection asks for, such as 2027-04-30
    #[arg(long, value_name = "DATE")]
    needs_until: Option<jiff::civil::Date>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Choice {
    /// Seen. We will be ready when the notice ends
    Ack,
    /// We have migrated. Ship whenever you like
    Ready,
    /// This hurts us
    Object,
}

impl AnswerProposal {
    pub fn run(self) -> Result<Answer, Failure> {
        let answer = match self.answer {
            Choice::Ack => api::Answer::Ack,
            Choice::Ready => api::Answer::Ready,
            Choice::Object => api::Answer::Object,
        };
        let body = NewAnswer {
            comment: self.comment,
            needs_until: self.needs_until,
            ..answer.into()
        };
        let call = Call::new(
            Method::POST,
            &["proposals", &self.number.to_string(), "answers"],
        );
        remote::conclude(
            Server::configured()?.ask(call.json(&body))?,
            |LinkedProposal { view, url }| {
                let Proposal {
                    number,
                    contract,
                    version,
                    ..
                } = view.proposal;
                let url = url.unwrap_or_default();
                let mut standing = blocker_lines(&view.blockers);
                if standing.is_empty() {
                    standing.push("Nothing blocks its release.".to_owned());
                }
                std::iter::once(format!(
                    "Answered `{answer}` to proposal {number}, {contract} {version}: {url}"
                ))
                .chain(standing.iter().map(|line| format!("  {line}")))
                .collect()
            },
        )
    }
}
