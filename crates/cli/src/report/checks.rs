//! The results of checks on data.

use checks::{Checked, Extent, Outcome, Verdict};
use clap::ValueEnum;
use clap::builder::styling::{AnsiColor, Style};
use contract::quantity::format_duration;
use serde_json::json;

use super::{Annotation, counted, markdown_table, one_line};
use crate::checking::{Findings, is_row_policy};
use crate::failure::Failure;
use crate::output;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum CheckFormat {
    #[default]
    Text,
    Json,
    /// For a comment on a pull request
    Markdown,
    /// Annotations for GitHub Actions
    Github,
    /// JUnit XML, which most CI systems show
    Junit,
}

pub(super) const XML_HEAD: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";

/// `file` is the contract's, which annotations point at.
pub fn print(
    outcome: &Findings,
    id: &str,
    server: Option<&str>,
    file: &str,
    format: CheckFormat,
) -> Result<(), Failure> {
    let on = server.map(|name| format!(" (server {})", one_line(name)));
    let summary = summary(outcome) + &on.unwrap_or_default();
    output::print(&match format {
        CheckFormat::Text => {
            let text = findings_as_text(outcome);
            let gap = if text.is_empty() { "" } else { "\n" };
            return output::print_styled(&format!("{text}{gap}{summary}\n"));
        }
        CheckFormat::Json => {
            let mut json = as_json(outcome);
            if let Some(name) = server {
                json["server"] = json!(name);
            }
            format!("{json:#}\n")
        }
        CheckFormat::Markdown => format!(
            "### {summary}\n{}",
            markdown_table(["Result", "Check", "Found"], findings_as_cells(outcome))
        ),
        CheckFormat::Github => annotations(outcome, file) + &summary + "\n",
        CheckFormat::Junit => XML_HEAD.to_owned() + &junit_suite(outcome, id),
    })
}

/// All but the passes, with the failures first.
fn findings(outcome: &Outcome) -> Vec<&Checked> {
    let mut all = Vec::from_iter(
        outcome
            .checks
            .iter()
            .filter(|own| own.verdict != Verdict::Passed),
    );
    all.sort_by_key(|check| (check.verdict != Verdict::Failed, check.warning));
    all
}

pub(super) fn findings_as_text(outcome: &Findings) -> String {
    let for_one_reason =
        |a: &&Checked, b: &&Checked| a.passed().or(b.passed()).is_none() && a.message == b.message;
    let note = |note: String| format!("note     {}\n", one_line(&note));
    findings(outcome)
        .chunk_by(for_one_reason)
        .map(as_text)
        .chain(outcome.notes().into_iter().map(note))
        .collect()
}

pub(super) fn findings_as_cells(outcome: &Findings) -> impl Iterator<Item = [String; 3]> {
    let cells = |check: &Checked| {
        [
            label(check).into(),
            check.name.clone(),
            check.message.clone(),
        ]
    };
    let note = |note| ["note".into(), String::new(), note];
    let notes = outcome.notes().into_iter().map(note);
    findings(outcome).into_iter().map(cells).chain(notes)
}

pub(super) fn annotations(outcome: &Findings, file: &str) -> String {
    let annotate = |check: &Checked| {
        let annotation = Annotation {
            level: match check.verdict {
                Verdict::Skipped => "notice",
                _ if check.warning => "warning",
                _ => "error",
            },
            file,
            position: None,
            title: &check.name,
            message: &format!("{}: {}", label(check), check.message),
            hint: None,
        };
        annotation.render()
    };
    let note = |note: String| {
        let annotation = Annotation {
            level: "notice",
            file,
            position: None,
            title: "note",
            message: &note,
            hint: None,
        };
        annotation.render()
    };
    let all = findings(outcome).into_iter().map(annotate);
    all.chain(outcome.notes().into_iter().map(note)).collect()
}

/// The queries of a dry run as a script, with a comment for what could not be compiled.
pub fn explanation(outcome: &Outcome) -> String {
    let mut gaps = Vec::from_iter(
        outcome
            .checks
            .iter()
            .filter(|own| own.verdict == Verdict::Blocked),
    );
    gaps.dedup_by_key(|check| &check.message);
    let comment =
        |check: &Checked| one_line(&format!("-- not run: {}: {}", check.name, check.message));
    let mut lines = Vec::from_iter(outcome.queries.iter().map(|sql| format!("{sql};")));
    lines.extend(gaps.into_iter().map(comment));
    lines.extend(
        lines
            .is_empty()
            .then(|| "-- No query reads a row.".to_owned()),
    );
    lines.join("\n\n") + "\n"
}

/// What the run was kept to, if it was.
fn parts(outcome: &Findings) -> Option<String> {
    let mut parts = Vec::new();
    for object in &outcome.objects {
        let part = match &object.extent {
            None => continue,
            Some(Extent::Schema) => "only the schema".to_owned(),
            Some(own) if is_row_policy(own) => format!(
                "only the rows of {} that a policy shows",
                one_line(&object.name)
            ),
            Some(Extent::Filter(_)) => "only the rows that meet --where".to_owned(),
            Some(Extent::Window(period)) => {
                let period = period.map_or("window".to_owned(), format_duration);
                format!("only the last {period} of {}", one_line(&object.name))
            }
        };
        parts.extend((!parts.contains(&part)).then_some(part));
    }
    (!parts.is_empty()).then(|| parts.join(", "))
}

fn label(check: &Checked) -> &'static str {
    match check.verdict {
        Verdict::Passed => "passed",
        Verdict::Failed if check.warning => "warning",
        Verdict::Failed => "failed",
        Verdict::Blocked | Verdict::Skipped => "not run",
    }
}

pub fn summary(outcome: &Findings) -> String {
    let count = |wanted: &str| {
        let count = outcome
            .checks
            .iter()
            .filter(|check| label(check) == wanted)
            .count();
        (count > 0).then(|| match wanted {
            "warning" => counted(count, wanted),
            _ => format!("{count} {wanted}"),
        })
    };
    let counts: Vec<_> = ["failed", "warning", "not run", "passed"]
        .into_iter()
        .filter_map(count)
        .collect();
    let (checks, rows) = (
        counted(outcome.checks.len(), "check"),
        counted(outcome.rows as usize, "row"),
    );
    let sample = if outcome.is_sample {
        "a sample of "
    } else {
        ""
    };
    let partial = parts(outcome).map_or(String::new(), |parts| format!(" (partial: {parts})"));
    format!("{checks} on {sample}{rows}{partial}: {}", counts.join(", "))
}

/// Several only if they did not run for one reason, such as a missing table.
fn as_text(alike: &[&Checked]) -> String {
    let check = alike[0];
    let others = match alike.len() - 1 {
        0 => String::new(),
        count => format!(", and {count} more"),
    };
    let faint = Style::new().dimmed();
    let strong = match check.verdict {
        Verdict::Skipped => faint,
        Verdict::Failed if !check.warning => AnsiColor::Red.on_default().bold(),
        _ => AnsiColor::Yellow.on_default().bold(),
    };
    let (name, message) = (one_line(&check.name), one_line(&check.message));
    let mut text = format!(
        "{strong}{:<7}{strong:#}  {name}{others}\n         {message}\n",
        label(check)
    );
    for sample in &check.samples {
        let values: Vec<_> = sample
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        text += &format!(
            "           {faint}{}{faint:#}\n",
            one_line(&values.join("  "))
        );
    }
    text
}

pub(super) fn as_json(outcome: &Findings) -> serde_json::Value {
    let entry = |check: &Checked| {
        json!({
            "name": check.name,
            "path": check.path,
            "passed": check.passed(),
            "failed_rows": check.failed_rows,
            "severity": if check.warning { "warning" } else { "error" },
            "message": check.message,
        })
    };
    json!({
        "passed": outcome.passed() == Some(true),
        "rows": outcome.rows,
        "sample": outcome.is_sample,
        "partial": outcome.is_partial(),
        "notes": outcome.notes(),
        "data_updated_at": outcome.data_updated_at,
        "completeness": outcome.completeness,
        "checks": outcome.checks.iter().map(entry).collect::<Vec<_>>(),
    })
}

/// JUnit has no warnings, so one that failed is skipped, as datacontract-cli has it.
pub(super) fn junit_suite(outcome: &Findings, id: &str) -> String {
    let element = |check: &Checked| match check.verdict {
        Verdict::Passed => None,
        Verdict::Failed if !check.warning => Some("failure"),
        Verdict::Blocked if !check.warning => Some("error"),
        _ => Some("skipped"),
    };
    let case = |check: &Checked| {
        let head = format!(
            r#"  <testcase classname="{}" name="{}""#,
            xml(&check.path),
            xml(&check.name)
        );
        match element(check) {
            Some(element) => format!(
                "{head}>\n    <{element} message=\"{}\"/>\n  </testcase>\n",
                xml(&check.message)
            ),
            None => format!("{head}/>\n"),
        }
    };
    let [failures, errors, skipped] = ["failure", "error", "skipped"].map(|wanted| {
        outcome
            .checks
            .iter()
            .filter(|check| element(check) == Some(wanted))
            .count()
    });
    let (id, tests, cases) = (
        xml(id),
        outcome.checks.len(),
        String::from_iter(outcome.checks.iter().map(case)),
    );
    let partial = parts(outcome).map_or(String::new(), |parts| {
        format!(r#"<property name="partial" value="{}"/>"#, xml(&parts))
    });
    let note = |note: &String| format!(r#"<property name="note" value="{}"/>"#, xml(note));
    let notes = String::from_iter(outcome.notes().iter().map(note));
    format!(
        r#"<testsuite name="{id}" tests="{tests}" failures="{failures}" errors="{errors}" skipped="{skipped}">
  <properties><property name="dataContractId" value="{id}"/>{partial}{notes}</properties>
{cases}</testsuite>
"#
    )
}

pub(super) fn xml(text: &str) -> String {
    let text = one_line(text).replace(['\u{fffe}', '\u{ffff}'], " ");
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
