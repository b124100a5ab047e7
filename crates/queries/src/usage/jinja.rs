//! Takes dbt's Jinja out of a model without running it. Lines and columns stay where they were.

use std::collections::BTreeSet;

#[derive(Default)]
pub(super) struct Template {
    pub(super) sql: String,
    pub(super) has_tags: bool,
    /// The words, in lower case, of the tags that were not understood. Any may name a column.
    pub(super) words: Vec<String>,
    /// The fixed parts of names that such tags complete: `_amount` of `{{ method }}_amount`.
    pub(super) pieces: BTreeSet<String>,
    /// Tables that such tags refer to.
    pub(super) tables: Vec<String>,
}

pub(super) fn strip(text: &str) -> Template {
    let mut template = Template::default();
    let mut rest = text;
    while let Some(start) = rest.find('{') {
        let closing = match rest.as_bytes().get(start + 1) {
            Some(b'{') => "}}",
            Some(b'%') => "%}",
            Some(b'#') => "#}",
            _ => {
                template.sql.push_str(&rest[..=start]);
                rest = &rest[start + 1..];
                continue;
            }
        };
        let Some(length) = rest[start + 2..].find(closing) else {
            break;
        };
        let end = start + length + 4;
        let inside = rest[start + 2..end - 2].trim_matches(['-', '+']).trim();
        let mut stand_in = match closing {
            "}}" => template.expression(inside),
            "%}" => template.unknown(inside, ""),
            _ => String::new(),
        };
        if stand_in == "_" {
            let before = rest[..start].rsplit(is_not_in_name).next();
            let after = rest[end..].split(is_not_in_name).next();
            let pieces = before
                .into_iter()
                .chain(after)
                .filter(|piece| piece.len() > 1);
            template.pieces.extend(pieces.map(str::to_lowercase));
            // As wide as the tag, so that it makes one name with what it touches.
            stand_in = "_".repeat(rest[start..end].chars().take_while(|c| *c != '\n').count());
        }
        template.has_tags = true;
        template.sql.push_str(&rest[..start]);
        template.sql.push_str(&stand_in);
        template.blank(&rest[start..end], stand_in.chars().count());
        rest = &rest[end..];
    }
    template.sql.push_str(rest);
    template
}

impl Template {
    fn expression(&mut self, expression: &str) -> String {
        match expression.split('(').next().unwrap_or_default().trim() {
            "config" => String::new(),
            // With a schema, no CTE of the same name hides it.
            "ref" | "source" => match table_of(expression) {
                Some(table) => format!("dbt.\"{table}\""),
                None => self.unknown(expression, "_"),
            },
            "this" => "_".to_owned(),
            _ => self.unknown(expression, "_"),
        }
    }

    fn unknown(&mut self, tag: &str, stand_in: &str) -> String {
        let words = tag.split(is_not_in_name);
        self.words
            .extend(words.filter(|word| !word.is_empty()).map(str::to_lowercase));
        let calls = tag
            .split("ref(")
            .skip(1)
            .chain(tag.split("source(").skip(1));
        self.tables
            .extend(calls.filter_map(table_of).map(str::to_owned));
        stand_in.to_owned()
    }

    /// White space in the shape of a tag, of which `taken` characters are written already.
    fn blank(&mut self, tag: &str, taken: usize) {
        for (number, line) in tag.split('\n').enumerate() {
            let width = line.chars().count();
            if number == 0 {
                self.sql.push_str(&" ".repeat(width.saturating_sub(taken)));
            } else {
                self.sql.push('\n');
                self.sql.push_str(&" ".repeat(width));
            }
        }
    }
}

fn is_not_in_name(c: char) -> bool {
    !c.is_alphanumeric() && c != '_'
}

/// The last positional argument: `orders` of `source('shop', 'orders')` and of `ref('orders', v=2)`.
fn table_of(call: &str) -> Option<&str> {
    let arguments = call.split(')').next()?.split('=').next()?;
    arguments.split(['\'', '"']).skip(1).step_by(2).last()
}
