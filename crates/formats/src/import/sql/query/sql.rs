//! SQL in pieces, and a query that is made of it.

use contract::sql::cursor::Cursor;
use contract::sql::syntax::{IF_MATCHED, UNION};

use super::Piece;

pub(super) const UNION_ALL: &str = " UNION ALL ";

pub(super) type Sql = Vec<Piece>;
/// Each with its name, which is empty if it is not known.
pub(super) type Columns = Vec<(String, Sql)>;

#[derive(Default)]
pub(super) struct Query {
    pub columns: Columns,
    pub rows: Sql,
    /// The `ORDER BY` that its rows come in: its own, or else those of its sources.
    pub order: Sql,
    /// Whether it only passes on columns of one source. Then `rows` is `FROM` and that source.
    pub is_passage: bool,
    /// Whether it needs parentheses to be an arm of a set operation.
    pub is_compound: bool,
    /// What joins its arms, while more of them may follow.
    pub operator: Option<String>,
}

impl Query {
    /// Every set operation but `UNION ALL` compares whole rows, so its columns choose them.
    pub fn closed(mut self) -> Self {
        let operator = self.operator.take();
        self.is_compound |= operator.is_some();
        if operator.is_some_and(|own| own != UNION_ALL) {
            let head = vec![text(" SELECT DISTINCT ")];
            self.rows = [head, listed(&self.columns), self.rows].concat();
        }
        self
    }

    fn into_arm(self) -> Self {
        let mut arm = self.closed();
        if arm.is_compound {
            arm.rows = [vec![text(" FROM (")], arm.rows, vec![text(")")]].concat();
        }
        arm
    }

    pub fn combined(self, operator: &str, other: Self) -> Self {
        let arm = |query: Self, may_go_on: bool| match may_go_on
            && query.operator.as_deref() == Some(operator)
        {
            true => query,
            false => query.into_arm(),
        };
        let (mut whole, other) = (arm(self, true), arm(other, operator == UNION_ALL));
        for ((_, own), (_, more)) in whole.columns.iter_mut().zip(other.columns) {
            own.push(text(UNION));
            own.extend(more);
        }
        whole.rows.push(text(operator));
        whole.rows.extend(other.rows);
        whole.order.extend(other.order);
        whole.is_passage = false;
        whole.operator = Some(operator.to_owned());
        whole
    }
}

pub(super) fn is_same(name: &str, other: &str) -> bool {
    name.eq_ignore_ascii_case(other)
        || (!name.is_ascii() && name.to_lowercase() == other.to_lowercase())
}

pub(super) fn named<'c>(columns: &'c [(String, Sql)], name: &str) -> Option<&'c Sql> {
    let exact = columns.iter().find(|(own, _)| own == name);
    let found = exact.or_else(|| columns.iter().find(|(own, _)| is_same(own, name)));
    found.map(|(_, sql)| sql)
}

pub(super) fn text(words: impl Into<String>) -> Piece {
    Piece::Text(words.into())
}

pub(super) fn literal(words: &str) -> String {
    format!("'{}'", words.replace('\'', "''"))
}

pub(super) fn called(function: &str, arguments: Sql) -> Sql {
    let head = vec![text(format!("{function}("))];
    [head, arguments, vec![text(")")]].concat()
}

pub(super) fn enclosed(sql: Sql) -> Sql {
    match sql.len() {
        1 => sql,
        _ => called("", sql),
    }
}

/// As one value, even if it has several arms.
pub(super) fn grouped(sql: Sql) -> Sql {
    let joins_arms = |piece: &Piece| matches!(piece, Piece::Text(text) if text == UNION);
    match sql.iter().any(joins_arms) {
        true => enclosed(sql),
        false => sql,
    }
}

pub(super) fn listed(columns: &[(String, Sql)]) -> Sql {
    Vec::from_iter(columns.iter().map(|(_, sql)| grouped(sql.clone()))).join(&text(", "))
}

/// The value from the side of an outer join that may have no row. Its tables count from `first`.
pub(super) fn optional(mut sql: Sql, first: usize) -> Sql {
    let is_outside =
        |piece: &Piece| matches!(piece, Piece::Column(source, ..) if source.id < first);
    if sql.iter().any(is_outside) {
        // A lateral query's column from outside is not null by itself, and must not look so.
        sql = called("coalesce", grouped(sql));
    }
    if let [Piece::Column(source, ..)] = &mut sql[..] {
        source.is_optional = true;
        return sql;
    }
    called(IF_MATCHED, sql)
}

/// With a space before and after, and without the words that change nothing.
pub(super) fn keywords(head: Cursor<'_>) -> String {
    let words = head.rest.iter();
    let words = words.filter(|word| !word.is_any("inner outer natural distinct"));
    match Vec::from_iter(words.map(|word| word.text.to_uppercase())).join(" ") {
        words if words == "," => ", ".into(),
        words => format!(" {words} "),
    }
}

/// The first word of each item.
pub(super) fn names(list: Option<Cursor<'_>>) -> Vec<String> {
    let items = list.map(Cursor::split_commas).unwrap_or_default();
    Vec::from_iter(items.iter().map(|item| item.rest[0].text.to_string()))
}

pub(super) fn rename(columns: &mut Columns, names: &[String]) {
    for ((own, _), name) in columns.iter_mut().zip(names) {
        own.clone_from(name);
    }
}
