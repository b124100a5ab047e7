//! The results of checks on several contracts, with one summary.

use std::collections::BTreeMap;

use clap::builder::styling::{AnsiColor, Style};
use serde_json::json;

use super::checks::{self as one, CheckFormat};
use super::{Annotation, counted, markdown_table, one_line};
use crate::checking::Findings;
use crate::commands::Answer;
use crate::failure::Failure;
use crate::output;

/// One contract on one server.
pub struct Row {
    pub id: String,
    pub file: String,
    pub server: Option<String>,
    pub result: Result<Findings, Failure>,
    /// What became of its report.
    pub sent: Option<Result<String, Failure>>,
}

/// The worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Failed,
    Undecided,
    Passed,
}

impl Standing {
    fn label(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Undecided => "could not check",
            Self::Passed => "passed",
        }
    }
}

impl Row {
    pub fn unreadable(name: String, failure: Failure) -> Self {
        Self {
            id: name.clone(),
            file: name,
            server: None,
            result: Err(failure),
            sent: None,
        }
    }

    fn title(&self) -> String {
        let server = self.server.iter().map(|name| format!(" on {name}"));
        one_line(&format!("{}{}", self.id, String::from_iter(server)))
    }

    fn standing(&self) -> Standing {
        match self.result.as_ref().ok().and_then(|own| own.passed()) {
            Some(true) => Standing::Passed,
            Some(false) => Standing::Failed,
            None => Standing::Undecided,
        }
    }

    fn gist(&self) -> String {
        one_line(&match &self.result {
            Ok(outcome) => one::summary(outcome),
            Err(failure) => failure.in_one_line(),
        })
    }

    fn as_text(&self) -> String {
        let style = match self.standing() {
            Standing::Failed => AnsiColor::Red.on_default().bold(),
            Standing::Undecided => AnsiColor::Yellow.on_default().bold(),
            Standing::Passed => Style::new(),
        };
        let (label, title, gist) = (self.standing().label(), self.title(), self.gist());
        let details = self.result.iter().map(one::findings_as_text);
        let details = String::from_iter(details);
        let details = String::from_iter(details.lines().map(|line| format!("    {line}\n")));
        format!("{style}{label}{style:#}  {title}: {gist}\n{details}")
    }

    fn as_json(&self) -> serde_json::Value {
        let mut json = match &self.result {
            Ok(outcome) => one::as_json(outcome),
            Err(_) => json!({"passed": false, "checks": []}),
        };
        json["id"] = json!(self.id);
        json["server"] = json!(self.server);
        json["error"] = json!(self.result.as_ref().err().map(Failure::in_one_line));
        json
    }

    fn as_annotations(&self) -> String {
        let Ok(outcome) = &self.result else {
            let annotation = Annotation {
                level: "error",
                file: &self.file,
                position: None,
                title: &self.title(),
                message: &format!("could not check: {}", self.gist()),
                hint: None,
            };
            return annotation.render();
        };
        one::annotations(outcome, &self.file)
    }

    fn as_junit(&self) -> String {
        let Ok(outcome) = &self.result else {
            let (id, why) = (one::xml(&self.id), one::xml(&self.gist()));
            return format!(
                r#"<testsuite name="{id}" tests="1" failures="0" errors="1" skipped="0">
  <properties><property name="dataContractId" value="{id}"/></properties>
  <testcase classname="{id}" name="could not check"><error message="{why}"/></testcase>
</testsuite>
"#
            );
        };
        one::junit_suite(outcome, &self.id)
    }

    /// What the results themselves leave out, since it may quote the data or concerns the report.
    fn tell_the_rest(&self) {
        let objects = self.result.iter().flat_map(|outcome| &outcome.objects);
        let unread = objects.filter_map(|object| object.unread.as_ref());
        let mut lines =
            Vec::from_iter(unread.map(|own| Failure::from(own.error.clone()).in_one_line()));
        match &self.sent {
            Some(Ok(receipt)) if !receipt.ends_with(&self.id) => lines.push(receipt.clone()),
            Some(Err(refusal)) => lines.push(format!("not reported: {}", refusal.in_one_line())),
            _ => {}
        }
        for line in lines {
            output::tell(&format!("{}: {}", self.title(), one_line(&line)));
        }
    }
}

/// A contract stands as it does on its worst server.
fn summary(rows: &[Row]) -> String {
    let mut contracts = BTreeMap::<&str, (Standing, bool)>::new();
    for row in rows {
        let (worst, is_partial) = contracts
            .entry(&row.file)
            .or_insert((Standing::Passed, false));
        *worst = row.standing().min(*worst);
        *is_partial |= row.result.as_ref().is_ok_and(|own| own.is_partial());
    }
    let kinds = [
        (Standing::Failed, "failed"),
        (Standing::Undecided, "could not be checked"),
        (Standing::Passed, "passed"),
    ];
    let counts = kinds.into_iter().filter_map(|(kind, words)| {
        let count = contracts.values().filter(|own| own.0 == kind).count();
        (count > 0).then(|| format!("{count} {words}"))
    });
    let partial = match contracts.values().filter(|own| own.1).count() {
        0 => String::new(),
        count => format!(" ({count} partial)"),
    };
    let (all, counts) = (counted(contracts.len(), "contract"), Vec::from_iter(counts));
    format!("{all}: {}{partial}", counts.join(", "))
}

pub fn conclude(rows: &[Row], format: CheckFormat) -> Result<Answer, Failure> {
    let summary = summary(rows);
    let each = |render: fn(&Row) -> String| String::from_iter(rows.iter().map(render));
    let worst = rows.iter().map(Row::standing).min();
    match format {
        CheckFormat::Text => {
            // What needs attention comes last, where a terminal leaves it in view.
            let mut sorted = Vec::from_iter(rows);
            sorted.sort_by_key(|row| std::cmp::Reverse(row.standing()));
            let text = String::from_iter(sorted.into_iter().map(Row::as_text));
            output::print_styled(&format!("{text}\n{summary}\n"))
        }
        CheckFormat::Json => {
            let contracts = Vec::from_iter(rows.iter().map(Row::as_json));
            let json = json!({"passed": worst == Some(Standing::Passed), "contracts": contracts});
            output::print(&format!("{json:#}\n"))
        }
        CheckFormat::Markdown => {
            let cells = |row: &Row| {
                let head = [
                    row.standing().label().into(),
                    row.title(),
                    String::new(),
                    row.gist(),
                ];
                let findings = row.result.iter().flat_map(one::findings_as_cells);
                let findings =
                    findings.map(|[result, check, found]| [result, String::new(), check, found]);
                Vec::from_iter(std::iter::once(head).chain(findings))
            };
            let header = ["Result", "Contract", "Check", "Found"];
            let table = markdown_table(header, rows.iter().flat_map(cells));
            output::print(&format!("### {summary}\n{table}"))
        }
        CheckFormat::Github => output::print(&format!("{}{summary}\n", each(Row::as_annotations))),
        CheckFormat::Junit => output::print(&format!(
            "{}<testsuites>\n{}</testsuites>\n",
            one::XML_HEAD,
            each(Row::as_junit)
        )),
    }?;
    rows.iter().for_each(Row::tell_the_rest);
    let sent = || rows.iter().filter_map(|row| row.sent.as_ref());
    if let count @ 1.. = sent().filter(|sent| sent.is_ok()).count() {
        output::tell(&format!("Reported {}", counted(count, "result")));
    }
    match worst {
        Some(Standing::Failed) => Ok(Answer::No),
        Some(Standing::Undecided) => Err(Failure::new("no check failed, but some could not run")),
        _ if sent().any(Result::is_err) => Err(Failure::new("some results were not reported")),
        _ => Ok(Answer::Yes),
    }
}

pub fn explain(rows: &[Row]) -> Result<Answer, Failure> {
    let sql = |row: &Row| match &row.result {
        Ok(outcome) => format!("-- {}\n{}", row.title(), one::explanation(outcome)),
        Err(_) => format!("-- {}: {}\n", row.title(), row.gist()),
    };
    output::print(&Vec::from_iter(rows.iter().map(sql)).join("\n"))?;
    rows.iter().for_each(Row::tell_the_rest);
    let is_whole = |outcome: &Findings| outcome.objects.iter().all(|own| own.unread.is_none());
    match rows
        .iter()
        .all(|row| row.result.as_ref().is_ok_and(is_whole))
    {
        true => Ok(Answer::Yes),
        false => Err(Failure::new(
            "the SQL of some contracts could not be worked out",
        )),
    }
}
