//! An author's regular expression, spelled so that a database takes it.

use std::sync::LazyLock;

use regex::Regex;

/// One piece of a pattern. No parser is used, since the databases have look-around and
/// back-references, and `regex_syntax` refuses those.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?xs)
        (?<property> \\[pP] (?: \{[^}]*\} | [A-Z] ) )
      | \\x\{ [0-9a-fA-F]{1,6} \}
      | (?: \\k< | \(\?P= ) (?<reference> \w+ ) [>)]
      | \(\?P?< (?<group> \w+ ) >
      | \{ (?<least> [0-9]{1,5} ) (?<comma> , )? (?<most> [0-9]{1,5} )? \} \??
      | \[: \^? [a-z]+ :\] | \[ \^? \]?
      | \\x[0-9a-fA-F]{2} | \\u[0-9a-fA-F]{4} | \\.
      | \(\?? | .";
    Regex::new(pattern).expect("the pattern is fixed")
});

/// Where a database's patterns differ from the usual ones. `None` leaves a piece as it is written.
pub trait Flavour {
    /// For any piece, such as `\b`.
    fn escape(&self, written: &str, in_class: bool) -> Option<String>;

    /// The characters of `\p{L}`, as they stand between brackets.
    fn property(&self, written: &str) -> Option<String>;

    /// For `atom{least,most}`.
    fn repetition(&self, atom: &str, least: u32, most: Option<u32>) -> Option<String>;
}

/// Groups lose their names, which databases lack or restrict.
pub fn respell(pattern: &str, flavour: &dyn Flavour) -> String {
    let mut spelled = String::new();
    // The name of each group that captures.
    let mut groups: Vec<Option<&str>> = Vec::new();
    // Places in `spelled`: where each open group begins, and what a count would repeat.
    let (mut open, mut atom) = (Vec::new(), 0);
    let (mut in_class, mut has_references) = (false, false);
    let mut has_copied_a_group = false;
    for token in TOKEN.captures_iter(pattern) {
        let part = |name| token.name(name).map(|found| found.as_str());
        let (written, here) = (&token[0], spelled.len());
        let ranges = part("property").and_then(|written| flavour.property(written));
        let escape = flavour.escape(written, in_class);
        if in_class {
            spelled += ranges.or(escape).as_deref().unwrap_or(written);
            in_class = !matches!(written, "]" | "[]" | "[^]");
            continue;
        }
        if let Some(least) = part("least").and_then(|least| least.parse().ok()) {
            let most = match part("comma") {
                Some(_) => part("most").and_then(|most| most.parse().ok()),
                None => Some(least),
            };
            if let Some(repeated) = flavour.repetition(&spelled[atom..], least, most) {
                has_copied_a_group |= spelled[atom..].starts_with('(');
                spelled.replace_range(atom.., &repeated);
            } else {
                spelled += written;
            }
            continue;
        }
        atom = here;
        let number_of = |name| groups.iter().position(|group| *group == Some(name));
        if let Some(index) = part("reference").and_then(number_of) {
            has_references = true;
            spelled += &format!("(?:\\{})", index + 1);
        } else if written == "(" || part("group").is_some() {
            groups.push(part("group"));
            open.push(here);
            spelled.push('(');
        } else if let Some(ranges) = ranges {
            spelled += &format!("[{ranges}]");
        } else {
            match written.as_bytes() {
                b"(?" => open.push(here),
                b")" => atom = open.pop().unwrap_or(here),
                [b'\\', b'1'..=b'9'] => has_references = true,
                [b'[', ..] => in_class = !written.starts_with("[:"),
                _ => {}
            }
            spelled += escape.as_deref().unwrap_or(written);
        }
    }
    // Copies would renumber the groups. The database then refuses the pattern as it was written.
    if has_references && has_copied_a_group {
        return pattern.to_owned();
    }
    spelled
}
