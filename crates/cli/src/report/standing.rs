//! Who must answer a change, by when and where.

use jiff::Timestamp;

use crate::remote::answers::{Blocker, Standing};

pub fn time(at: Timestamp) -> String {
    at.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

/// `a, b and c`.
pub fn names(teams: &[String]) -> String {
    match teams {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => teams.concat(),
    }
}

pub fn blocker_lines(blockers: &[Blocker]) -> Vec<String> {
    let notice = blockers
        .iter()
        .find(|blocker| blocker.reason == "notice_running");
    let notice_ends_at = notice.and_then(|notice| notice.until).map(time);
    let line = |blocker: &Blocker| match (blocker.reason.as_str(), &blocker.team, &notice_ends_at) {
        ("awaiting_answer", Some(team), Some(end)) => format!("{team} must answer by {end}."),
        ("awaiting_answer", Some(team), None) => match blocker.until.map(time) {
            Some(end) => format!("{team} must answer by {end}."),
            None => format!("{team} must answer, and is overdue."),
        },
        ("notice_running", _, Some(end)) => {
            format!("The notice runs until {end}, unless every affected team answers `ready`.")
        }
        _ => blocker.message.clone(),
    };
    blockers.iter().map(line).collect()
}

/// The proposal's blockers and its link. Empty where there is no proposal.
pub fn proposal_lines(standing: &Standing) -> Vec<String> {
    let mut lines = blocker_lines(&standing.blockers);
    let proposal = standing.proposal.zip(standing.url.as_ref());
    lines.extend(proposal.map(|(number, url)| format!("Proposal {number}: {url}")));
    lines
}
