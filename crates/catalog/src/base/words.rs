//! Phrases that messages and pages share.

use jiff::Timestamp;

/// `1 team`, `3 teams`.
pub fn count(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{plural}")
}

/// `48,210`.
pub fn grouped(number: i64) -> String {
    let digits = number.unsigned_abs().to_string();
    let mut text = String::from(if number < 0 { "-" } else { "" });
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `15 March 2027, 09:00 UTC`.
pub fn exact_time(time: Timestamp) -> String {
    time.strftime("%-d %B %Y, %H:%M UTC").to_string()
}

/// `15 March 2027`.
pub fn date(time: Timestamp) -> String {
    time.strftime("%-d %B %Y").to_string()
}

/// `a, b and c`, cut short after five.
pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 5;
    let mut items: Vec<String> = items.into_iter().map(|i| i.as_ref().to_owned()).collect();
    if items.len() > SHOWN + 1 {
        let rest = items.split_off(SHOWN).len();
        items.push(format!("{rest} more"));
    }
    full_list(items)
}

/// `a, b and c`, however many they are.
pub fn full_list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|i| i.as_ref().to_owned()).collect();
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} and {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// Any text as one line of at most `longest` characters.
pub(crate) fn one_line(text: &str, longest: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let line = words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ");
    if line.chars().count() <= longest {
        return line;
    }
    line.chars().take(longest - 1).chain(['…']).collect()
}

/// One line for each change, cut short after ten.
pub(crate) fn change_lines<'a>(changes: impl IntoIterator<Item = &'a contract::Change>) -> String {
    const SHOWN: usize = 10;
    let mut changes: Vec<_> = changes.into_iter().collect();
    changes.sort_by_key(|change| std::cmp::Reverse(change.level));
    let mut lines: Vec<String> = changes
        .iter()
        .take(SHOWN)
        .map(|change| format!("{}: {}", change.level.as_str(), change.message))
        .collect();
    if changes.len() > SHOWN {
        lines.push(format!(
            "and {}",
            count(changes.len() - SHOWN, "more change")
        ));
    }
    lines.join("\n")
}
