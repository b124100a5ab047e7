//! Which tables a statement uses.
//!
//! In the SQL that both databases take, a table's name stands only after one of a few keywords, or
//! in the list after `FROM`. The test of SQL compares this reading of every statement with SQLite's.

const BEFORE_A_TABLE: [&str; 4] = ["FROM", "INTO", "JOIN", "UPDATE"];
/// After these, a comma no longer parts tables.
const AFTER_THE_TABLES: [&str; 7] = [
    "GROUP",
    "ORDER",
    "RETURNING",
    "SELECT",
    "SET",
    "VALUES",
    "WINDOW",
];

/// The names that stand where a table's does, as they are written. Some may be those of `WITH`.
pub(crate) fn named_in(sql: &str) -> Vec<&str> {
    let is_any = |keywords: &[&str], word: &str| {
        (keywords.iter()).any(|keyword| keyword.eq_ignore_ascii_case(word))
    };
    let (mut tables, mut is_table_next) = (Vec::new(), false);
    // Whether this is a list of tables, here and outside each open parenthesis.
    let (mut is_in_list, mut outer) = (false, Vec::new());
    for token in tokens(sql) {
        match token {
            "(" => outer.push(std::mem::replace(&mut is_in_list, is_table_next)),
            ")" => (is_in_list, is_table_next) = (outer.pop().unwrap_or_default(), false),
            "," => is_table_next = is_in_list,
            _ if is_any(&BEFORE_A_TABLE, token) => {
                is_in_list |= token.eq_ignore_ascii_case("FROM");
                is_table_next = true;
            }
            _ if is_any(&AFTER_THE_TABLES, token) => (is_in_list, is_table_next) = (false, false),
            _ if std::mem::take(&mut is_table_next) => tables.push(token.trim_matches('"')),
            _ => {}
        }
    }
    tables
}

/// Words, quoted texts and single signs, without the comments.
fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start();
            let through = |end: &str| rest[1..].find(end).map(|at| 1 + at + end.len());
            let (length, is_comment) = match rest.chars().next()? {
                '-' if rest.starts_with("--") => (through("\n"), true),
                '/' if rest.starts_with("/*") => (through("*/"), true),
                '\'' | '"' => (through(&rest[..1]), false),
                first if is_in_word(first) => (rest.find(|c| !is_in_word(c)), false),
                sign => (Some(sign.len_utf8()), false),
            };
            let token;
            (token, rest) = rest.split_at(length.unwrap_or(rest.len()));
            if !is_comment {
                return Some(token);
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::named_in;

    #[test]
    fn only_names_in_the_place_of_a_table_count() {
        let cases: [(&str, &[&str]); 6] = [
            (
                "SELECT runs, 'FROM events' AS events FROM a_runs",
                &["a_runs"],
            ),
            ("select 1 from A x, \"b\" order by c, d", &["A", "b"]),
            (
                "SELECT 1 FROM (SELECT x, y FROM a) z JOIN b ON f(c, d), e",
                &["a", "b", "e"],
            ),
            (
                "SELECT 1 FROM (a JOIN b) -- FROM c\n /* FROM d */",
                &["a", "b"],
            ),
            (
                "INSERT INTO a (b, c) VALUES (1), (2) ON CONFLICT DO UPDATE SET d = 1, e = 2",
                &["a"],
            ),
            ("UPDATE a SET b = 'it''s FROM c', d = 1 FROM e", &["a", "e"]),
        ];
        for (sql, tables) in cases {
            assert_eq!(named_in(sql), tables, "{sql}");
        }
    }
}
