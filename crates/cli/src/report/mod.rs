//! Results as text, JSON, Markdown and GitHub Actions annotations.

pub mod changes;
pub mod check_batches;
pub mod checks;
pub mod discoveries;
pub mod drift;
pub mod problems;
pub mod progress;
pub mod standing;
pub mod verdicts;
mod verdicts_json;

use clap::ValueEnum;
use contract::Position;

use crate::failure::Failure;
use crate::output;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum ReportFormat {
    #[default]
    Text,
    Json,
    /// For a comment on a pull request
    Markdown,
    /// Annotations for GitHub Actions
    Github,
}

impl ReportFormat {
    pub fn print(self, report: &str) -> Result<(), Failure> {
        match self {
            Self::Text => output::print_styled(report),
            _ => output::print(report),
        }
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Text from a document cannot move the cursor or start a line of its own.
pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// A table cell. What a message has in backticks stays code, and nothing else becomes markup.
fn markdown_cell(text: &str) -> String {
    let text = one_line(text);
    let pieces: Vec<&str> = text.split('`').collect();
    let mut cell = String::new();
    for (index, piece) in pieces.iter().enumerate() {
        let is_code =
            index % 2 == 1 && index + 1 < pieces.len() && !piece.is_empty() && !cell.ends_with('`');
        if is_code && !piece.contains(['|', '\\']) {
            cell += &format!("`{piece}`");
            continue;
        }
        for letter in piece.chars() {
            match letter {
                '<' | '>' | '&' | '|' | '@' => cell += &format!("&#{};", u32::from(letter)),
                '\\' | '*' | '_' | '[' | ']' | '~' | '$' => cell.extend(['\\', letter]),
                _ => cell.push(letter),
            }
        }
    }
    cell
}

fn markdown_table<const N: usize>(
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let rows: String = rows
        .map(|cells| {
            format!(
                "| {} |\n",
                cells.map(|cell| markdown_cell(&cell)).join(" | ")
            )
        })
        .collect();
    if rows.is_empty() {
        rows
    } else {
        format!(
            "\n| {} |\n|{}\n{rows}",
            header.join(" | "),
            "---|".repeat(N)
        )
    }
}

struct Annotation<'a> {
    /// `error`, `warning` or `notice`.
    level: &'a str,
    file: &'a str,
    position: Option<Position>,
    title: &'a str,
    message: &'a str,
    hint: Option<&'a str>,
}

impl Annotation<'_> {
    fn render(&self) -> String {
        let data = |text: &str| {
            text.replace('%', "%25")
                .replace('\r', "%0D")
                .replace('\n', "%0A")
        };
        let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
        let place = self.position.map_or(String::new(), |at| {
            format!(",line={},col={}", at.line, at.column)
        });
        let hint = self.hint.map_or(String::new(), |hint| format!("\n{hint}"));
        let origin = match property(self.file.trim_start_matches("./")) {
            file if file.is_empty() => file,
            file => format!("file={file}{place},"),
        };
        format!(
            "::{} {origin}title={}::{}\n",
            self.level,
            property(self.title),
            data(&format!("{}{hint}", self.message))
        )
    }
}
