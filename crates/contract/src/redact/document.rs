//! Where a document's secrets are written: under a telling key, or within a value or a comment.

use std::borrow::Cow;
use std::ops::Range;

use super::inline::{self, Setting, Verdict};
use super::{
    Secret, is_password_key, is_placeholder, is_secret_key, labels, mark_of, tags, wrapping,
};
use crate::types::logical_type_of;
use crate::words;
use crate::yaml::{Kind, Node};

/// They may overlap.
pub(super) fn secrets(text: &str, root: Option<&Node>) -> Vec<Secret> {
    let mut search = Search {
        text,
        keys_name_fields: root
            .is_none_or(|root| root.get("kind").or(root.get("apiVersion")).is_none()),
        searched: Vec::new(),
        found: Vec::new(),
    };
    if let Some(root) = root {
        search.visit(root, Place::default());
    }
    let mut searched = std::mem::take(&mut search.searched);
    searched.sort_by_key(|range| range.start);
    searched.push(text.len()..text.len());
    let mut start = 0;
    for range in searched {
        if start < range.start {
            search.within(start..range.start, None, None, Setting::Syntax);
        }
        start = start.max(range.end);
    }
    search.found
}

/// The secrets in a part of the text that stands between double quotes.
pub(super) fn in_quotes(text: &str, range: Range<usize>, setting: Setting) -> Vec<Secret> {
    let mut search = Search {
        text,
        keys_name_fields: false,
        searched: Vec::new(),
        found: Vec::new(),
    };
    search.within(range, Some('"'), None, setting);
    search.found
}

#[derive(Clone, Copy, Default)]
struct Place<'k> {
    key: &'k str,
    depth: usize,
    in_server: bool,
    in_example: bool,
    /// Set within a rule, a pattern or a list of allowed values.
    about_data: Option<Setting>,
}

struct Search<'a> {
    text: &'a str,
    /// Outside ODCS, `password: string` may be a field.
    keys_name_fields: bool,
    /// The values that have been searched each by itself.
    searched: Vec<Range<usize>>,
    found: Vec<Secret>,
}

impl Search<'_> {
    fn visit(&mut self, node: &Node, place: Place<'_>) {
        let depth = place.depth + 1;
        match &node.kind {
            Kind::List(items) => {
                for item in items {
                    self.visit(item, Place { depth, ..place });
                }
            }
            Kind::Text(text) => self.scalar(node, text, place),
            _ => {}
        }
        for entry in node.entries() {
            let key = match &*entry.key {
                "value" => node.text_of("property").unwrap_or("value"),
                key => key,
            };
            let in_example = place.in_example || matches!(&*entry.key, "examples" | "sampleValues");
            let is_secret = match place.in_server || place.depth == 0 {
                true => is_secret_key(key),
                false => {
                    !self.keys_name_fields
                        && is_password_key(key)
                        && entry.value.text().and_then(logical_type_of).is_none()
                }
            };
            if is_secret && !in_example {
                self.take(&entry.value, place.in_server || place.depth == 0);
            } else if !in_example && (place.about_data.is_none() || key != entry.key) {
                self.take_if_telling(key, &entry.value);
            }
            let opens_server =
                place.depth == 0 && matches!(key, "servers" | "server" | "connection");
            let inner = Place {
                key,
                depth,
                in_server: place.in_server || opens_server,
                in_example,
                about_data: place.about_data.or(about_data(key, &entry.value)),
            };
            self.visit(&entry.value, inner);
        }
    }

    /// Where a scalar is written, without its quotes, and the quote.
    fn written(&self, node: &Node) -> Option<(Range<usize>, Option<char>)> {
        let written = self.text.get(node.span.bytes())?;
        let start = node.span.bytes().start + written.len() - written.trim_start().len();
        let written = written.trim();
        let is_around = |quote: &char| {
            written.len() > 1
                && written.starts_with(*quote)
                && written.ends_with(*quote)
                && (node.text().unwrap_or_default().split_whitespace())
                    .ne(written.split_whitespace())
        };
        let quote = ['"', '\''].into_iter().find(is_around);
        let width = usize::from(quote.is_some());
        Some((start + width..start + written.len() - width, quote))
    }

    fn take(&mut self, node: &Node, is_certain: bool) {
        if let Kind::Text(value) | Kind::Number(value) = &node.kind
            && !is_placeholder(value)
            && (is_certain || tags(value).next().is_none())
            && let Some((range, _)) = self.written(node)
        {
            self.found.push(Secret {
                needs_quotes: matches!(node.kind, Kind::Number(_)),
                suspect: (!is_certain).then(|| value.to_string()),
                ..Secret::at(range)
            });
        }
    }

    /// Away from a server, `apiKey` may also say something about a key, so the value must speak too.
    fn take_if_telling(&mut self, key: &str, node: &Node) {
        if let Kind::Text(value) = &node.kind
            && let Some(verdict) = labels::judge_setting(key, value)
            && let Some((range, _)) = self.written(node)
        {
            let mark = (verdict == Verdict::Guess).then(|| mark_of(value));
            self.found.push(Secret {
                mark: mark.unwrap_or_default(),
                suspect: Some(value.trim().to_owned()),
                ..Secret::at(range)
            });
        }
    }

    fn scalar(&mut self, node: &Node, text: &str, place: Place<'_>) {
        let is_worth_it = inline::may_hold_any(text) || text.trim_end().contains('\n');
        let Some((range, quote)) = is_worth_it.then(|| self.written(node)).flatten() else {
            return;
        };
        let key = place.key.to_ascii_lowercase();
        let is_login = ["conn", "connection", "connectionstring", "dsn", "login"]
            .iter()
            .any(|sign| words::squash(&key).ends_with(sign));
        let is_text = (place.in_server && !matches!(&*key, "path" | "server" | "topic"))
            || matches!(&*key, "description" | "usage")
            || (text.trim().contains(' ') && !matches!(&*key, "id" | "name"));
        let setting = match place.about_data.filter(|_| !place.in_server) {
            Some(Setting::Rule) if key == "description" => Setting::RuleInWords,
            Some(setting) => setting,
            None if is_login || (place.in_server && key == "host") => Setting::Login,
            None if is_text => Setting::Text,
            None => Setting::Unknown,
        };
        self.searched.push(node.span.bytes());
        // People read both the file and the text that its lines are folded into.
        if self.text[range.clone()].contains(['\n', '\r']) {
            self.within(range.clone(), quote, Some(text.trim_ascii()), setting);
        }
        self.within(range, quote, None, setting);
    }

    /// Searches what is written in `range`, or else what that was `folded` into.
    fn within(
        &mut self,
        range: Range<usize>,
        quote: Option<char>,
        folded: Option<&str>,
        setting: Setting,
    ) {
        let (text, offsets) = unescaped(&self.text[range.clone()], quote);
        let places = folded.map(|own| wrapping::places(own, &text));
        let text = folded.map_or(text, Cow::Borrowed);
        let written = |at: usize| {
            let at = places.as_ref().map_or(at, |places| places[at]);
            range.start + offsets.get(at).copied().unwrap_or(at)
        };
        let mut found = inline::credentials(&text, setting);
        found.retain(|(_, verdict)| *verdict != Verdict::StandIn);
        for (own, verdict) in found {
            let lead = &text[text.floor_char_boundary(own.start.saturating_sub(8))..own.start];
            let lead = lead.rsplit(char::is_whitespace).next().unwrap_or_default();
            self.found.push(Secret {
                quoted_as: Some((lead.to_owned(), text[own.clone()].to_owned())),
                range: written(own.start)..written(own.end),
                ..Secret::found(&text, (own, verdict))
            });
        }
    }
}

fn about_data(key: &str, value: &Node) -> Option<Setting> {
    // Where keys name fields, a field may be called `pattern`.
    let is_field = value.get("type").is_some() && key != "quality";
    match key {
        _ if is_field => None,
        "pattern" | "enum" | "validValues" | "missingValues" | "const" => Some(Setting::Promise),
        "quality" | "examples" | "sampleValues" | "default" | "transformLogic" => {
            Some(Setting::Rule)
        }
        _ => None,
    }
}

/// What a quoted scalar means, and where each byte of that is written. No offsets if it is the same.
fn unescaped(written: &str, quote: Option<char>) -> (Cow<'_, str>, Vec<usize>) {
    let escape = match quote {
        Some('"') if written.contains('\\') => '\\',
        Some('\'') if written.contains("''") => '\'',
        _ => return (written.into(), Vec::new()),
    };
    let (mut text, mut offsets) = (String::new(), Vec::new());
    let mut characters = written.char_indices();
    while let Some((at, mut c)) = characters.next() {
        if c == escape {
            let next = characters.next().map_or(c, |(_, next)| next);
            let mut code = |digits: usize| {
                let digits = String::from_iter(characters.by_ref().take(digits).map(|(_, c)| c));
                let code = u32::from_str_radix(&digits, 16).ok();
                code.and_then(char::from_u32).unwrap_or('\u{fffd}')
            };
            c = match next {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'x' => code(2),
                'u' => code(4),
                'U' => code(8),
                // A writer that folds a long line may do so inside a secret.
                '\r' | '\n' => {
                    let rest = characters.as_str();
                    let blank = rest.chars().take_while(|c| c.is_whitespace()).count();
                    characters.by_ref().take(blank).for_each(drop);
                    continue;
                }
                other => other,
            };
        }
        text.push(c);
        offsets.resize(text.len(), at);
    }
    offsets.push(written.len());
    (text.into(), offsets)
}
