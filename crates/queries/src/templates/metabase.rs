//! Metabase's `{{tags}}` and `[[optional clauses]]`.

use super::Filled;
use super::holes::Holes;

/// A snippet may hold tags of its own.
const MAX_DEPTH: usize = 8;
const MAX_BYTES: usize = 2 << 20;

/// `tag` answers a tag, given without its braces, with its SQL.
pub fn metabase(text: &str, tag: &dyn Fn(&str) -> Option<String>) -> Filled {
    let mut writer = Writer {
        tag,
        holes: Holes::default(),
        bytes_left: MAX_BYTES,
    };
    // A clause may end in `--`, to hide a default that counts when the clause is left out.
    let has_default = |clause: &str| clause.trim_end().ends_with(['-', '#']);
    let mut texts = vec![writer.write(text, true, 0)];
    if text.split("]]").any(has_default) {
        texts.push(writer.write(text, false, 0));
    }
    let mut filled = Filled::default();
    filled.branches = writer.holes.close_all(texts, &mut filled);
    filled
}

struct Writer<'a> {
    tag: &'a dyn Fn(&str) -> Option<String>,
    holes: Holes,
    bytes_left: usize,
}

impl Writer<'_> {
    fn write(&mut self, text: &str, keeps_clauses: bool, depth: usize) -> String {
        let (mut sql, mut rest) = (String::new(), text);
        // Where each open `[[` is, and whether a tag has followed. Without one it is an array.
        let mut open: Vec<(usize, bool)> = Vec::new();
        let may_end = text
            .rfind("}}")
            .map_or(usize::MAX, |last| text.len() - last);
        while let Some(next) = rest.chars().next() {
            let mut length = 2;
            if rest.starts_with("[[") {
                open.push((sql.len(), false));
                sql.push_str("[[");
            } else if let Some((start, has_tag)) = open.pop_if(|_| rest.starts_with("]]")) {
                match (has_tag, keeps_clauses) {
                    (false, _) => sql.push_str("]]"),
                    (true, true) => sql.replace_range(start..start + 2, "  "),
                    (true, false) => sql.truncate(start),
                }
                if let Some(outer) = open.last_mut() {
                    outer.1 |= has_tag;
                }
            } else if rest.starts_with("{{")
                && rest.len() >= may_end
                && let Some(end) = rest.find("}}")
            {
                length = end + 2;
                sql.push_str(&self.fill(&rest[..length], keeps_clauses, depth));
                if let Some(clause) = open.last_mut() {
                    clause.1 = true;
                }
            } else {
                length = next.len_utf8();
                sql.push(next);
            }
            rest = &rest[length..];
        }
        sql
    }

    fn fill(&mut self, written: &str, keeps_clauses: bool, depth: usize) -> String {
        let name = written[2..written.len() - 2].trim();
        let answer = (self.tag)(name);
        let is_code = answer.is_some() || name.starts_with(['#']) || name.starts_with("snippet:");
        match answer {
            Some(sql) if depth < MAX_DEPTH && sql.len() < self.bytes_left => {
                self.bytes_left -= sql.len() + 1;
                self.write(&sql, keeps_clauses, depth + 1)
            }
            // An array's literal, such as '{{1,2},{3,4}}'.
            None if name.contains(['{', ',', '\'']) && !is_code => written.to_owned(),
            _ => String::from_iter(self.holes.add("tag", &[], is_code)),
        }
    }
}
