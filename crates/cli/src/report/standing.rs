//! Who must answer a change, by when and where.

use api::{Blocker, BlockerReason, UnaskedReader};
use jiff::Timestamp;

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

/// `finance and 2 unclaimed readers`. Empty if it hurts nobody.
pub fn whom(teams: &[String], unclaimed: &[UnaskedReader]) -> String {
    let others = super::counted(unclaimed.len(), "unclaimed reader");
    let others = (!unclaimed.is_empty()).then_some(others);
    names(&Vec::from_iter(teams.iter().cloned().chain(others)))
}

pub fn unclaimed_lines(unclaimed: &[UnaskedReader]) -> Vec<String> {
    const SHOWN: usize = 10;
    let line = |reader: &UnaskedReader| {
        let fields = match reader.fields.len() {
            0 => "every field".to_owned(),
            1..=SHOWN => names(&reader.fields),
            count => format!("{count} fields"),
        };
        let last = reader
            .last_read_at
            .map(|at| format!(", last at {}", time(at)));
        let (name, last) = (&reader.name, last.unwrap_or_default());
        format!("unclaimed: `{name}` reads {fields}{last}")
    };
    let mut lines = Vec::from_iter(unclaimed.iter().take(SHOWN).map(line));
    let rest = unclaimed.len().saturating_sub(SHOWN);
    lines.extend((rest > 0).then(|| format!("unclaimed: {rest} more")));
    lines
}

pub fn blocker_lines(blockers: &[Blocker]) -> Vec<String> {
    let notice = blockers
        .iter()
        .find(|blocker| blocker.reason == BlockerReason::NoticeRunning);
    let notice_ends_at = notice.and_then(|notice| notice.until).map(time);
    let line = |blocker: &Blocker| match (blocker.reason.known(), &blocker.team, &notice_ends_at) {
        (Some(BlockerReason::AwaitingAnswer), Some(team), Some(end)) => {
            format!("{team} must answer by {end}.")
        }
        (Some(BlockerReason::AwaitingAnswer), Some(team), None) => match blocker.until.map(time) {
            Some(end) => format!("{team} must answer by {end}."),
            None => format!("{team} must answer, and is overdue."),
        },
        (Some(BlockerReason::NoticeRunning), _, Some(end)) if blocker.unclaimed => {
            format!("The notice runs until {end}, for readers that no team has claimed.")
        }
        (Some(BlockerReason::NoticeRunning), _, Some(end)) => {
            format!("The notice runs until {end}, unless every affected team answers `ready`.")
        }
        _ => blocker.message.clone(),
    };
    blockers.iter().map(line).collect()
}

/// The proposal's blockers and its link. Empty where there is no proposal.
pub fn proposal_lines(
    blockers: &[Blocker],
    proposal: Option<i64>,
    url: Option<&str>,
) -> Vec<String> {
    let mut lines = blocker_lines(blockers);
    let proposal = proposal.zip(url);
    lines.extend(proposal.map(|(number, url)| format!("Proposal {number}: {url}")));
    lines
}
