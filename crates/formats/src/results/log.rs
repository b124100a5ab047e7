//! What a terminal or a CI does to the lines that a tool prints.

use std::borrow::Cow;
use std::sync::LazyLock;

use jiff::Timestamp;
use regex_lite::Regex;

const ESCAPE: char = '\x1b';
/// Colours and the cursor's moves, then links and Buildkite's times, then a choice of characters.
static CODES: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]_][^\x07\x1b]*(?:\x07|\x1b\\)|[()][0-9A-Z])";
    Regex::new(pattern).expect("the pattern is valid")
});

/// As a person sees them: without escape codes, and with the spaces that a web page took away.
pub(super) fn lines(log: &str) -> impl Iterator<Item = Cow<'_, str>> {
    // Through a terminal, Windows' line ends get a second carriage return.
    let lines = (log.lines()).flat_map(|line| line.trim_end_matches('\r').split('\r'));
    lines.map(|line| {
        let line = match line.contains(ESCAPE) {
            true => CODES.replace_all(line, ""),
            false => Cow::Borrowed(line),
        };
        match line.contains('\u{a0}') {
            true => line.replace('\u{a0}', " ").into(),
            false => line,
        }
    })
}

/// The time in what stands before a line, if it has a date and a zone.
pub(super) fn time_in(prefix: &str) -> Option<Timestamp> {
    let mut words = prefix.split(|c: char| c.is_whitespace() || "[]|".contains(c));
    words.find_map(|word| word.parse().ok())
}
