//! The changes between two contracts.

use clap::builder::styling::{AnsiColor, Style};
use contract::{Change, Diff, Level};
use serde_json::json;

use super::{Annotation, ReportFormat, counted, markdown_table, one_line};

/// `file` is the new side, which annotations point at.
pub fn render(diff: &Diff, file: &str, format: ReportFormat) -> String {
    let changes = diff.changes.iter();
    match format {
        ReportFormat::Text => {
            changes.map(as_text).collect::<String>()
                + if diff.changes.is_empty() { "" } else { "\n" }
                + &summary(diff)
                + "\n"
        }
        ReportFormat::Json => {
            let entry = |change: &Change| {
                let mut entry = json!({
                    "rule": change.rule,
                    "level": change.level.as_str(),
                    "path": change.path,
                    "message": change.message,
                    "hint": change.hint,
                    "renamed_to": change.renamed_to,
                });
                if change.inferred {
                    entry["inferred"] = true.into();
                }
                entry
            };
            format!(
                "{:#}\n",
                json!({"level": diff.level().as_str(), "bump": diff.bump().as_str(), "changes": changes.map(entry).collect::<Vec<_>>()})
            )
        }
        ReportFormat::Markdown => {
            let row = |change: &Change| {
                [
                    change.level.as_str().into(),
                    change.message.clone(),
                    change.hint.clone().unwrap_or_default(),
                    format!("`{}`", change.rule),
                ]
            };
            format!(
                "### {}\n{}",
                summary(diff),
                markdown_table(
                    ["Level", "Change", "The safe way", "Rule"],
                    changes.map(row)
                )
            )
        }
        ReportFormat::Github => {
            let annotate = |change: &Change| {
                let level = match change.level {
                    Level::Breaking => "error",
                    Level::Risky => "warning",
                    Level::Safe | Level::None => "notice",
                };
                Annotation {
                    level,
                    file,
                    position: None,
                    title: change.rule.as_str(),
                    message: &change.message,
                    hint: change.hint.as_deref(),
                }
                .render()
            };
            changes.map(annotate).collect::<String>() + &summary(diff) + "\n"
        }
    }
}

fn as_text(change: &Change) -> String {
    let colour = match change.level {
        Level::Breaking => AnsiColor::Red,
        Level::Risky => AnsiColor::Yellow,
        Level::Safe | Level::None => AnsiColor::Green,
    };
    let (strong, faint) = (colour.on_default().bold(), Style::new().dimmed());
    let hint = change.hint.as_ref().map_or(String::new(), |hint| {
        format!("          {faint}{}{faint:#}\n", one_line(hint))
    });
    format!(
        "{strong}{:<8}{strong:#}  {} {faint}[{}]{faint:#}\n{hint}",
        change.level.as_str(),
        one_line(&change.message),
        change.rule
    )
}

fn summary(diff: &Diff) -> String {
    if diff.changes.is_empty() {
        return "No changes".into();
    }
    let count = |level: Level| {
        let count = diff
            .changes
            .iter()
            .filter(|change| change.level == level)
            .count();
        (count > 0).then(|| format!("{count} {}", level.as_str()))
    };
    let counts: Vec<String> = [Level::Breaking, Level::Risky, Level::Safe]
        .into_iter()
        .filter_map(count)
        .collect();
    format!(
        "{}: {}. Version bump: {}",
        counted(diff.changes.len(), "change"),
        counts.join(", "),
        diff.bump().as_str()
    )
}
