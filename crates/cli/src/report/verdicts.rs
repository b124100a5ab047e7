//! The gate's verdict on each contract, or on each difference of a migrated schema.

use std::borrow::Cow;

use api::{BlockerReason, ComparisonResult, GateResult, LinkedFinding, Outcome, Verdict};
use clap::builder::styling::AnsiColor;
use contract::{Level, Position};

use super::drift::Drift;
use super::standing::{proposal_lines, time, unclaimed_lines, whom};
use super::{Annotation, ReportFormat, counted, markdown_cell, one_line, verdicts_json};
use crate::documents::Document;
use crate::input::Input;
use crate::remote::Reply;

pub struct Judged<'a> {
    pub document: &'a Document,
    /// The changes of meaning that were declared for it.
    pub meanings: Vec<&'a str>,
    /// For a file that is out of step, it is about the text that `sync` would write.
    pub reply: Reply<GateResult>,
    pub drift: Option<Drift<'a>>,
}

impl Judged<'_> {
    pub fn passed(&self) -> bool {
        self.drift.is_none()
            && self
                .reply
                .as_ref()
                .is_ok_and(|result| result.verdict.passed)
    }
}

/// One verdict, whatever the format.
struct Entry<'a> {
    passed: bool,
    /// Whether a reviewer of the pull request should see it although it passed.
    is_notable: bool,
    file: Cow<'a, str>,
    position: Option<Position>,
    headline: String,
    details: Vec<String>,
}

pub fn of_documents(judged: &[Judged<'_>], format: ReportFormat) -> String {
    let failed = judged.iter().filter(|one| !one.passed()).count();
    if format == ReportFormat::Json {
        return verdicts_json::of_documents(judged);
    }
    let total = counted(judged.len(), "contract");
    let summary = match failed {
        0 => format!("May ship: {total} checked"),
        _ => format!("May not ship: {failed} of {total} failed"),
    };
    render(
        &summary,
        judged.iter().map(document_entry).collect(),
        format,
    )
}

fn document_entry<'a>(judged: &Judged<'a>) -> Entry<'a> {
    let file = &judged.document.input.name;
    if let Some(drift) = judged.drift {
        return drift_entry(drift, judged);
    }
    let (headline, details, position) = match &judged.reply {
        Ok(result) => {
            let (headline, details) = explain(result, judged);
            (headline, details, None)
        }
        Err(refusal) => (
            format!("`{file}` would be refused"),
            [Some(refusal.detail.clone()), refusal.hint.clone()]
                .into_iter()
                .flatten()
                .collect(),
            refusal.problem().position,
        ),
    };
    Entry {
        passed: judged.passed(),
        is_notable: !details.is_empty(),
        file: file.into(),
        position,
        headline,
        details,
    }
}

/// It stands on the line of the source that made the gravest change, where that is known.
fn drift_entry<'a>(drift: Drift<'a>, judged: &Judged<'a>) -> Entry<'a> {
    let (id, name) = (&drift.file.contract.id, &judged.document.input.name);
    let mut details = drift.lines();
    match &judged.reply {
        Ok(GateResult { verdict, url })
            if !verdict.affected.is_empty() || !verdict.unclaimed.is_empty() =>
        {
            details.push(format!(
                "That affects {}.",
                whom(&verdict.affected, &verdict.unclaimed)
            ));
            details.extend(unclaimed_lines(&verdict.unclaimed));
            details.extend(proposal_lines(
                &verdict.blockers,
                verdict.proposal,
                url.as_deref(),
            ));
        }
        Ok(_) => {}
        Err(refusal) => details.push(format!("It would also be refused: {}", refusal.detail)),
    }
    details.push(format!("Run `{}`, and commit the result.", drift.command));
    let place = (drift.file.synced.changes.iter()).find_map(|change| drift.place_of(change));
    Entry {
        passed: false,
        is_notable: true,
        position: place.as_ref().map(|(_, line)| Position {
            line: *line,
            column: 1,
        }),
        file: place.map_or(name.into(), |(file, _)| file.display().to_string().into()),
        headline: match drift.file.synced.is_retired {
            true => format!("`{id}` has lost its table in `{}`", drift.source.name),
            false => format!("`{id}` is out of step with `{}`", drift.source.name),
        },
        details,
    }
}

fn explain(GateResult { verdict, url }: &GateResult, judged: &Judged<'_>) -> (String, Vec<String>) {
    let Verdict { id, version, .. } = verdict;
    let Document {
        input,
        is_retirement,
        ..
    } = judged.document;
    let subject = match is_retirement {
        true => format!("`{id}` is gone from `{}`, and retiring it", input.name),
        false => format!("`{id}` {version}"),
    };
    let teams = whom(&verdict.affected, &verdict.unclaimed);
    let is_breaking = verdict
        .changes
        .iter()
        .any(|change| change.level == Level::Breaking);
    let headline = match verdict.outcome.known() {
        Some(Outcome::New) => format!("{subject} is a new contract"),
        Some(Outcome::Unchanged) if *is_retirement => format!("`{id}` is retired already"),
        Some(Outcome::Unchanged) => format!("{subject} is unchanged"),
        _ if teams.is_empty()
            && verdict
                .blockers
                .iter()
                .any(|blocker| blocker.reason == BlockerReason::PiiReview) =>
        {
            format!("{subject} changes personal data, and needs the consent of governance")
        }
        _ if teams.is_empty() => format!("{subject} breaks no other team"),
        Some(Outcome::Releasable) if !is_breaking => {
            format!("{subject} is risky for {teams}, and its proposal is clear")
        }
        _ if !is_breaking => {
            format!("{subject} is risky for {teams}, whose subscription is strict")
        }
        Some(Outcome::Releasable) => format!("{subject} breaks {teams}, and its proposal is clear"),
        Some(Outcome::NeedsProposal) => {
            format!("{subject} breaks {teams}, and no open proposal has the same breaking changes")
        }
        _ => format!("{subject} breaks {teams}"),
    };
    let notable = verdict
        .changes
        .iter()
        .filter(|change| change.level >= Level::Risky);
    let mut details: Vec<String> = notable
        .map(|change| format!("{}: {}", change.level.as_str(), change.message))
        .collect();
    details.extend(unclaimed_lines(&verdict.unclaimed));
    details.extend(proposal_lines(
        &verdict.blockers,
        verdict.proposal,
        url.as_deref(),
    ));
    if !verdict.passed && verdict.proposal.is_none() {
        let command = match is_retirement {
            true => format!("retire {}", shell_word(id)),
            false => format!("propose {}", shell_word(&input.name)),
        };
        let declared = judged
            .meanings
            .iter()
            .map(|path| format!(" --meaning-changed {}", shell_word(path)));
        details.push(format!(
            "To ask, run `countersign {command}{} --ref BRANCH --reason TEXT`.",
            String::from_iter(declared)
        ));
        details.extend(
            verdict
                .notice_ends_at
                .map(|end| format!("The notice would then run until {}.", time(end))),
        );
    }
    (headline, details)
}

/// The command is there to be pasted, and names come from a pull request.
pub fn shell_word(text: &str) -> String {
    match text
        .chars()
        .all(|c| c.is_alphanumeric() || "/._-:".contains(c))
    {
        true => text.to_owned(),
        false => format!("'{}'", text.replace('\'', "'\\''")),
    }
}

pub fn of_schema(comparison: &ComparisonResult, source: &Input, format: ReportFormat) -> String {
    if format == ReportFormat::Json {
        return verdicts_json::of_schema(comparison);
    }
    let ComparisonResult {
        id,
        version,
        findings,
        ..
    } = comparison;
    let file = if source.database().is_some() || source.is_of_registry() {
        ""
    } else {
        &source.name
    };
    let failed = findings
        .iter()
        .filter(|linked| !linked.finding.passed)
        .count();
    let differences = counted(findings.len(), "difference");
    let summary = match failed {
        0 => format!("May ship: {differences} from `{id}` {version}"),
        _ => format!("May not ship: {failed} of {differences} from `{id}` {version} failed"),
    };
    render(
        &summary,
        findings
            .iter()
            .map(|finding| finding_entry(finding, file))
            .collect(),
        format,
    )
}

fn finding_entry<'a>(LinkedFinding { finding, url }: &LinkedFinding, file: &'a str) -> Entry<'a> {
    let change = &finding.change;
    let teams = whom(&finding.affected, &finding.unclaimed);
    let mut details = match (change.level, finding.proposal) {
        (Level::Breaking, _) if teams.is_empty() => vec!["It breaks no other team. Update the contract to match.".to_owned()],
        (Level::Breaking, Some(_)) if finding.passed => vec![format!("It breaks {teams}, and its proposal is clear.")],
        (Level::Breaking, Some(_)) => vec![format!("It breaks {teams}.")],
        (Level::Breaking, None) => vec![
            format!("It breaks {teams}, and no proposal covers it."),
            "To ask, make the same change in the contract and run `countersign propose FILE --ref BRANCH --reason TEXT`.".to_owned(),
        ],
        (_, None) if !teams.is_empty() => vec![
            format!("It is risky for {teams}, whose subscription is strict, and no proposal covers it."),
        ],
        (_, None) if !finding.passed => vec![
            "It may hold personal data. Add it to the contract and run `countersign propose FILE --ref BRANCH --reason TEXT`.".to_owned(),
        ],
        _ => Vec::new(),
    };
    details.extend(unclaimed_lines(&finding.unclaimed));
    details.extend(proposal_lines(
        &finding.blockers,
        finding.proposal,
        url.as_deref(),
    ));
    Entry {
        passed: finding.passed,
        is_notable: change.level >= Level::Risky,
        file: file.into(),
        position: None,
        headline: change.message.clone(),
        details,
    }
}

fn render(summary: &str, mut entries: Vec<Entry<'_>>, format: ReportFormat) -> String {
    let summary_line = format!("{}\n", one_line(summary));
    match format {
        ReportFormat::Markdown => {
            entries.sort_by_key(|entry| (entry.passed, !entry.is_notable));
            format!(
                "### {}\n\n{}",
                markdown_cell(summary),
                String::from_iter(entries.iter().map(as_markdown))
            )
        }
        ReportFormat::Github => {
            String::from_iter(entries.iter().filter_map(as_annotation))
                + &summary_line.replace("##[", "## [")
        }
        _ if entries.is_empty() => summary_line,
        _ => String::from_iter(entries.iter().map(as_text)) + "\n" + &summary_line,
    }
}

fn as_text(entry: &Entry<'_>) -> String {
    let (word, colour) = if entry.passed {
        ("pass", AnsiColor::Green)
    } else {
        ("FAIL", AnsiColor::Red)
    };
    let style = colour.on_default().bold();
    let details = entry
        .details
        .iter()
        .map(|line| format!("      {}\n", one_line(line)));
    format!(
        "{style}{word}{style:#}  {}\n{}",
        one_line(&entry.headline),
        String::from_iter(details)
    )
}

fn as_markdown(entry: &Entry<'_>) -> String {
    let word = if entry.passed { "Pass" } else { "**Fail**" };
    let details = entry
        .details
        .iter()
        .map(|line| format!("  - {}\n", markdown_cell(line)));
    format!(
        "- {word}: {}\n{}",
        markdown_cell(&entry.headline),
        String::from_iter(details)
    )
}

fn as_annotation(entry: &Entry<'_>) -> Option<String> {
    let lines = std::iter::once(&entry.headline).chain(&entry.details);
    let annotation = Annotation {
        level: if entry.passed { "notice" } else { "error" },
        file: &entry.file,
        position: entry.position,
        title: "Countersign",
        message: &Vec::from_iter(lines.map(|line| one_line(line))).join("\n"),
        hint: None,
    };
    (!entry.passed || entry.is_notable).then(|| annotation.render())
}
