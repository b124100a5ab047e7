//! An aggregate, a window or a picked row holds other values if other rows go into it.

use std::collections::BTreeSet;

use super::views::{Tables, likeness};
use crate::sql::choices::{Choice, ORDER, WHOLE_ROW};
use crate::sql::likeness::{Column, Likeness, Rows, Side, spelling};
use crate::sql::stages::{Kind, Stage};
use crate::words::contrast;

/// Those that only the old stage has, and those that only the new one has.
type Changed<'a> = [Vec<&'a Choice>; 2];

/// Says why the stages give other values, if they do. One that only comes or goes, as a
/// `DISTINCT ON` may, changes only the rows.
pub(super) fn change<'a>(
    [was, is]: [&'a [Stage]; 2],
    tables: &[Tables; 2],
    is_of_tables: bool,
) -> Option<String> {
    let differences = |old, new| differences([old, new], tables, is_of_tables);
    let agree = |old: &'a Stage, new: &'a Stage| {
        old.kind == new.kind && differences(old, new).iter().all(Vec::is_empty)
    };
    let mut lost = was
        .iter()
        .filter(|old| !is.iter().any(|new| agree(old, new)));
    lost.find_map(|old| {
        let mut heirs = is
            .iter()
            .filter(|new| !was.iter().any(|old| agree(old, new)));
        let is_alike = |new: &&Stage| new.kind == old.kind;
        // Two calls may take the same rows on one side only.
        let any = || {
            is.iter()
                .find(is_alike)
                .filter(|_| old.kind != Kind::Pick && is.len() >= was.len())
        };
        let [old_words, new_words] = match heirs.find(is_alike).or_else(any) {
            Some(new) => said(differences(old, new)),
            // Between contracts, another could take its place in a second step.
            None if !is_of_tables => said([Vec::from_iter(&old.choices), Vec::new()]),
            None => return None,
        };
        let what = match old.kind {
            Kind::Pick => "comes from a row that is picked otherwise",
            _ => "is computed from other rows",
        };
        Some(format!(
            "{what}: it has {new_words} in place of {old_words}"
        ))
    })
}

fn differences<'a>(
    stages: [&'a Stage; 2],
    tables: &[Tables; 2],
    is_of_tables: bool,
) -> Changed<'a> {
    let [old, new] = stages.map(|own| &own.choices);
    let all = [old.difference(new), new.difference(old)].map(Vec::from_iter);
    let type_of = |own: &Column| tables[1].type_of(own).or_else(|| tables[0].type_of(own));
    let spelled = |at: usize, own: &Choice| {
        let rename = &|column| {
            if at == 0 {
                tables[1].follow(column)
            } else {
                column
            }
        };
        spelling(
            Side {
                sql: &own.sql,
                rename,
            },
            &type_of,
        )
    };
    let clauses = all.iter().flatten().map(|own| (&own.place, &own.keywords));
    let mut found = Changed::default();
    for clause in BTreeSet::from_iter(clauses) {
        let [was, is] = [0, 1].map(|at| {
            let own = all[at]
                .iter()
                .filter(|own| (&own.place, &own.keywords) == clause);
            Vec::from_iter(own.map(|own| (spelled(at, own), *own)))
        });
        let changed = [(&was, &is), (&is, &was)].map(|(own, other)| {
            let own = own
                .iter()
                .filter(|own| other.iter().all(|it| it.0 != own.0));
            Vec::from_iter(own.map(|(_, choice)| *choice))
        });
        let [old, new] = changed.each_ref().map(|all| {
            Vec::from_iter(all.iter().map(|own| format!("({})", own.sql))).join(" AND ")
        });
        let judge = || likeness(&old, &new, tables, is_of_tables, Rows::Different);
        if old.is_empty() || new.is_empty() || judge() == Likeness::Different {
            (found.iter_mut().zip(changed)).for_each(|(all, more)| all.extend(more));
        }
    }
    found
}

fn said(changed: Changed) -> [String; 2] {
    let words = |own: &&Choice| {
        let order = own
            .sql
            .strip_prefix(ORDER)
            .filter(|_| own.keywords == "ORDER BY");
        let sql = order
            .and_then(|own| own.strip_suffix(')'))
            .unwrap_or(&own.sql);
        let (keywords, row) = match (&*own.keywords, own.place.rsplit('(').next()) {
            ("FROM", Some("left ")) => ("LEFT JOIN", ""),
            ("FROM", Some("full ")) => ("FULL JOIN", ""),
            ("FROM", _) => ("FROM", ""),
            ("WHERE", _) => ("", ""),
            (keywords, _) => (keywords, ".*"),
        };
        format!("{keywords} {}", sql.replace(WHOLE_ROW, row))
            .trim()
            .to_owned()
    };
    let [was, is] = changed.map(|own| Vec::from_iter(own.iter().map(words)).join(", "));
    contrast([&was, &is], 120).map(|own| match own.is_empty() {
        true => "nothing".to_owned(),
        false => format!("`{own}`"),
    })
}
