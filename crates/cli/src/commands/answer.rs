use api::{AskedTeam, Bearer, ChangeSet, LinkedChangeSet, LinkedProposal, NewAnswer, Proposal};
use clap::{Args, ValueEnum};
use reqwest::Method;

use super::Answer;
use crate::documents::change_set::change_sets;
use crate::failure::Failure;
use crate::output;
use crate::remote::{self, Call, Server};
use crate::report::standing::{blocker_lines, names, time};

/// Answer a proposal, or all those of a branch, for your team. The answer can be changed until the release
#[derive(Args)]
#[command(
    allow_missing_positional = true,
    override_usage = "countersign answer [OPTIONS] <N> <ANSWER>
       countersign answer [OPTIONS] --ref <BRANCH> <ANSWER>",
    after_help = "Examples:
  countersign answer 12 ack
  countersign answer --ref rename-customer ack
  countersign answer 12 object --comment 'The audit runs until April' --needs-until 2027-04-30"
)]
pub struct AnswerProposal {
    /// The proposal's number
    #[arg(value_name = "N", required_unless_present = "git_ref", conflicts_with_all = ["git_ref", "owner", "url", "dry_run", "fingerprint"])]
    number: Option<u32>,
    #[arg(value_enum)]
    answer: Choice,
    /// Answer the change set of this git branch: every open proposal from it that asks your team
    #[arg(long = "ref", value_name = "BRANCH")]
    git_ref: Option<String>,
    /// The producer, if several teams ask you from a branch of that name
    #[arg(long, value_name = "SLUG")]
    owner: Option<String>,
    /// The pull request, if several repositories ask you from a branch of that name
    #[arg(long, value_name = "URL")]
    url: Option<String>,
    /// With --ref, only print what would be answered, and its fingerprint
    #[arg(long)]
    dry_run: bool,
    /// With --ref, answer only if what affects your team is still what --dry-run printed
    #[arg(long, value_name = "TEXT")]
    fingerprint: Option<String>,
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
            comment: self.comment.clone(),
            needs_until: self.needs_until,
            ..answer.into()
        };
        let server = Server::configured()?;
        match self.number {
            Some(number) => answer_proposal(&server, number, &body),
            None => self.answer_change_set(&server, body),
        }
    }

    fn answer_change_set(self, server: &Server, mut body: NewAnswer) -> Result<Answer, Failure> {
        let branch = self.git_ref.unwrap_or_default();
        let bearer: Bearer = server.ask(Call::new(Method::GET, &["whoami"]))??;
        let Some(team) = bearer.team.map(|team| team.slug) else {
            return say_no("only a team answers, and this token belongs to none".to_owned());
        };
        let mut found = match change_sets(server, &branch, self.owner.as_deref())? {
            Ok(found) => found,
            Err(refusal) => return remote::refused(refusal),
        };
        let of_owner = self.owner.map(|owner| format!(" of {owner}"));
        let name = format!("the branch `{branch}`{}", of_owner.unwrap_or_default());
        if found.is_empty() {
            return say_no(format!("{name} has no open proposal"));
        }
        found.retain(|own| {
            own.change_set.team(&team).is_some()
                && (self.url.is_none() || self.url == own.change_set.pull_request)
        });
        // One pull request can change the contracts of several owners.
        let urls = Vec::from_iter(found.iter().map(|own| own.change_set.pull_request.as_ref()));
        if urls.len() > 1 && urls.iter().any(|url| url.is_none() || *url != urls[0]) {
            let owners = Vec::from_iter(found.iter().map(|own| own.change_set.owner.clone()));
            let (who, flag) = match urls.iter().flatten().next() {
                Some(url) if owners.iter().all(|own| *own == owners[0]) => {
                    ("several repositories".to_owned(), format!("--url {url}"))
                }
                _ => (names(&owners), format!("--owner {}", owners[0])),
            };
            let message = format!("{who} each ask {team} from a branch `{branch}`");
            return Err(Failure::new(message).hint(format!("choose one, as in `{flag}`")));
        }
        let asked = Vec::from_iter(found.iter().filter_map(|own| own.change_set.team(&team)));
        if asked.is_empty() {
            return say_no(format!("{name} does not ask {team} for an answer"));
        }
        let now = Vec::from_iter(asked.iter().map(|own| own.fingerprint.as_str()));
        // Without the flag, what is answered is at least what is printed.
        let seen = match &self.fingerprint {
            Some(given) if now.len() == 1 => vec![given.as_str()],
            Some(given) if *given != now.join(",") => {
                return say_no(
                    "the changes are not those that you read, so nothing was answered".to_owned(),
                );
            }
            _ => now.clone(),
        };
        let mut all_answered = true;
        for ((linked, asked), fingerprint) in found.iter().zip(&asked).zip(seen) {
            body.fingerprint = Some(fingerprint.to_owned());
            let answered = answer_one(server, linked, asked, &body, self.dry_run)?;
            all_answered &= matches!(answered, Answer::Yes);
        }
        if self.dry_run {
            let line = format!(
                "To answer exactly this, pass --fingerprint {}",
                now.join(",")
            );
            output::print_lines(&[line])?;
        }
        Ok(all_answered.into())
    }
}

fn answer_one(
    server: &Server,
    LinkedChangeSet { change_set, url }: &LinkedChangeSet,
    asked: &AskedTeam,
    body: &NewAnswer,
    dry_run: bool,
) -> Result<Answer, Failure> {
    let branch = &change_set.git_ref;
    let (answer, number) = (body.answer, change_set.number);
    let count = asked.proposals.len();
    let subject = format!(
        "{count} proposal{} of change set {number}, `{branch}` of {}: {url}",
        if count == 1 { "" } else { "s" },
        change_set.owner
    );
    let changes = change_lines(change_set, asked);
    if dry_run {
        let mut lines = vec![format!("Would answer `{answer}` to {subject}")];
        lines.extend(changes);
        return output::print_lines(&lines).map(|()| Answer::Yes);
    }
    let call = Call::new(
        Method::POST,
        &["change-sets", &number.to_string(), "answers"],
    );
    remote::conclude(server.ask(call.json(body))?, |now: LinkedChangeSet| {
        let mut lines = vec![format!("Answered `{answer}` to {subject}")];
        lines.extend(changes);
        lines.extend(standing_lines(&now.change_set));
        lines
    })
}

fn say_no(message: String) -> Result<Answer, Failure> {
    output::tell(&Failure::new(message).render());
    Ok(Answer::No)
}

/// What changes for the team, contract by contract.
fn change_lines(change_set: &ChangeSet, asked: &AskedTeam) -> Vec<String> {
    let mut lines = Vec::new();
    for view in change_set.open() {
        let mut consumers = view.consumers.iter();
        let Some(own) = consumers.find(|own| own.affected && own.team == asked.team) else {
            continue;
        };
        let Proposal {
            contract,
            version,
            changes,
            ..
        } = &view.proposal;
        let ends_at = time(view.proposal.notice_ends_at);
        lines.push(format!(
            "  {contract} {version}, with notice until {ends_at}"
        ));
        let changes = own.changes.iter().filter_map(|at| changes.get(*at));
        lines.extend(changes.map(|change| format!("    {}", change.message)));
    }
    lines
}

/// Each blocker once, however many proposals have it.
fn standing_lines(change_set: &ChangeSet) -> Vec<String> {
    if change_set.may_ship {
        return vec!["Nothing blocks its release.".to_owned()];
    }
    let mut told = std::collections::HashSet::new();
    let lines = change_set
        .open()
        .flat_map(|view| blocker_lines(&view.blockers));
    lines.filter(|line| told.insert(line.clone())).collect()
}

fn answer_proposal(server: &Server, number: u32, body: &NewAnswer) -> Result<Answer, Failure> {
    let call = Call::new(Method::POST, &["proposals", &number.to_string(), "answers"]);
    remote::conclude(
        server.ask(call.json(body))?,
        |LinkedProposal { view, url }| {
            let Proposal {
                number,
                contract,
                version,
                ..
            } = view.proposal;
            let (answer, url) = (body.answer, url.unwrap_or_default());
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
