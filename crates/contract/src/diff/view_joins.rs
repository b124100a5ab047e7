//! A view's column that is computed as before still holds other values if its joins match other
//! rows, or if its aggregate has other groups.

use std::collections::{HashMap, HashSet};

use super::views::{Tables, likeness};
use crate::Object;
use crate::redact::comparing::{blanked, rule_blanked};
use crate::sql::cursor::Cursor;
use crate::sql::joins::{Aliases, Condition, Joins, Origin};
use crate::sql::lexer::tokenize;
use crate::sql::likeness::{Column, Likeness, Rows, Side, UNREAD, columns_of, spelling};
use crate::sql::lookups::realiased;
use crate::sql::outer_joins::without_marks;
use crate::sql::syntax::written;
use crate::words::contrast;

/// Twice what an import records. The work grows faster than the text.
const MAX_BYTES: usize = 16_000;

/// The old view or the new one.
struct View {
    joins: Joins,
    /// Of each condition and key, with today's names.
    spellings: HashMap<String, String>,
    /// Its aliases, by the names that either side has for them.
    aliases: HashMap<String, String>,
    /// The conditions that some column depends on.
    promised: HashSet<String>,
}

pub(super) struct Matching<'a> {
    views: [View; 2],
    tables: &'a [Tables<'a>; 2],
    is_of_tables: bool,
}

/// Which conditions or keys only the old view has, and which only the new one.
type Changed<'a> = [Vec<&'a Condition>; 2];

impl View {
    fn of(view: &Object, tables: &[Tables; 2], rename: &dyn Fn(Column) -> Column) -> Option<Self> {
        let rows = blanked(view.view_rows()?);
        (rows.len() <= MAX_BYTES && !rows.contains(&format!("{UNREAD}'"))).then_some(())?;
        let joins = Joins::of(&without_marks(&rows));
        let type_of = |own: &Column| tables[1].type_of(own).or_else(|| tables[0].type_of(own));
        let spelled = |Condition { sql, .. }: &Condition| {
            (sql.clone(), spelling(Side { sql, rename }, &type_of))
        };
        let all = joins.conditions.iter().chain(&joins.keys);
        let spellings: HashMap<_, _> = all.map(spelled).collect();
        let columns = view.fields.iter().filter_map(|own| own.transform_logic());
        let origins = columns.flat_map(|sql| joins.origins(&rule_blanked(sql)));
        let promised = origins.flat_map(|origin| origin.conditions);
        let promised = promised.map(|own| spellings[&own.sql].clone()).collect();
        let renamed = |(alias, _): &(String, String)| {
            (alias.clone(), rename((alias.clone(), String::new())).0)
        };
        Some(Self {
            aliases: joins.tables.iter().map(renamed).collect(),
            joins,
            spellings,
            promised,
        })
    }

    fn shares(&self, aliases: &Aliases, other: &Self) -> bool {
        let mut names = aliases.iter().filter_map(|alias| self.aliases.get(alias));
        names.any(|name| other.aliases.values().any(|own| own == name))
    }

    /// A filter of an outer join counts only for the columns of that join.
    fn applies(&self, spelling: &str, origin: &Origin) -> bool {
        let all = self.joins.conditions.iter();
        let general = all.filter(|own| !own.is_outer || own.reads.len() > 1);
        let mut all = general.chain(origin.conditions.iter().copied());
        all.any(|own| self.spellings[&own.sql] == spelling)
    }

    /// With numbers that count only the origin's tables, and so outlast a change to the others.
    fn renumbered(&self, parts: &[&Condition], origin: &Origin) -> String {
        let (mut sql, mut counts) = (conjunction(parts), HashMap::<_, usize>::new());
        let tables = self.joins.tables.iter();
        for (alias, name) in tables.filter(|(alias, _)| origin.tables.contains(alias)) {
            let count = counts.entry(name).or_default();
            *count += 1;
            let new_alias = match *count {
                1 => written(name),
                count => written(&format!("{name}_{count}")),
            };
            let tokens = tokenize(&sql).unwrap_or_default();
            sql = realiased(Cursor::new(&sql, &tokens), alias, &new_alias);
        }
        sql
    }

    /// If the key is a column of a grouped subquery, the keys of that one.
    fn inner_keys(&self, key: &Condition) -> Option<Vec<&Condition>> {
        let is_inner = |own: &&Condition| {
            own.decides.len() < key.decides.len() && key.reads.is_subset(&own.decides)
        };
        Some(Vec::from_iter(self.joins.keys.iter().filter(is_inner))).filter(|all| !all.is_empty())
    }

    /// The columns that have one value in each group: the keys, what equals one, and the rest of
    /// a row whose primary key is among them.
    fn constants(&self, origin: &Origin, tables: &[Tables; 2]) -> impl Fn(&Column) -> bool {
        let plain = |own: &Condition, signs: &str| {
            let tokens = tokenize(&own.sql).unwrap_or_default();
            let shape = tokens.iter().filter(|token| !token.is_any("( )"));
            let shape = shape.map(|token| if token.is_name() { "n" } else { &token.text });
            (String::from_iter(shape) == signs).then(|| columns_of(&own.sql))
        };
        let keys = origin.keys.iter().filter_map(|key| plain(key, "n.n"));
        let mut known: HashSet<Column> = keys.flatten().collect();
        let mut equal = Vec::new();
        for own in &self.joins.conditions {
            if let Some([a, b]) = plain(own, "n.n=n.n").as_deref() {
                equal.extend([(a.clone(), b.clone()), (b.clone(), a.clone())]);
            }
        }
        let mut rows = Aliases::new();
        loop {
            let count = known.len() + rows.len();
            for (from, to) in &equal {
                if known.contains(from) || rows.contains(&from.0) {
                    known.insert(to.clone());
                }
            }
            for (alias, _) in &self.joins.tables {
                let key = (tables[1].primary_key(alias)).or_else(|| tables[0].primary_key(alias));
                if key.is_some_and(|key| key.iter().all(|column| known.contains(column))) {
                    rows.insert(alias.clone());
                }
            }
            if known.len() + rows.len() == count {
                return move |column: &Column| known.contains(column) || rows.contains(&column.0);
            }
        }
    }
}

impl<'a> Matching<'a> {
    pub fn of(
        views: [&Object; 2],
        tables: &'a [Tables<'a>; 2],
        is_of_tables: bool,
    ) -> Option<Self> {
        (views[0].view_rows() != views[1].view_rows()).then_some(())?;
        let old = View::of(views[0], tables, &|column| tables[1].follow(column))?;
        Some(Self {
            views: [old, View::of(views[1], tables, &|column| column)?],
            tables,
            is_of_tables,
        })
    }

    /// Says why the column holds other values, if it does. An arm of a `UNION` that comes, goes or
    /// moves changes only the rows.
    pub fn change(&self, old: &str, new: &str) -> Option<String> {
        let [was, is] = [(0, old), (1, new)].map(|(at, sql)| self.views[at].joins.origins(sql));
        let mut heirs = Vec::from_iter(&is);
        let mut lost = Vec::new();
        for old in &was {
            match (heirs.iter()).position(|new| self.of_arms([old, new]).is_none()) {
                Some(at) => drop(heirs.remove(at)),
                None => lost.push(old),
            }
        }
        self.of_arms([lost.first()?, heirs.first()?])
    }

    fn of_arms(&self, origins: [&Origin; 2]) -> Option<String> {
        let said = |changed: Changed, separator: &str| {
            let [was, is] = changed.map(|own| Vec::from_iter(own.iter().map(|own| &*own.sql)));
            let texts = contrast([&was.join(separator), &is.join(separator)], 120);
            texts.map(|own| match own.is_empty() {
                true => "nothing".to_owned(),
                false => format!("`{own}`"),
            })
        };
        let all = origins.map(|own| own.keys.clone());
        if self.differ(&self.keys(origins), &all, origins) {
            let [was, is] = said(all, ", ");
            return Some(format!(
                "is computed over other groups: they were by {was} and are now by {is}"
            ));
        }
        let changed = self.conditions(origins);
        let all = origins.map(|own| own.conditions.clone());
        self.differ(&changed, &all, origins).then(|| {
            let [was, is] = said(changed, " AND ");
            format!("comes through a join that matches otherwise: it has {is} in place of {was}")
        })
    }

    fn conditions<'o>(&self, origins: [&Origin<'o>; 2]) -> Changed<'o> {
        [(0, 1), (1, 0)].map(|(at, other)| {
            let (view, origin, other) = (&self.views[at], origins[other], &self.views[other]);
            let is_changed = |own: &&Condition| {
                let (spelling, is_old) = (&view.spellings[&own.sql], at == 0);
                // Between contracts, one that the column no longer depends on can change in a step of its own.
                let is_held = !self.is_of_tables && (is_old || own.is_outer);
                let is_promised = || match is_old {
                    true => {
                        (origin.conditions.iter()).any(|it| other.spellings[&it.sql] == *spelling)
                    }
                    false => other.promised.contains(spelling),
                };
                let is_kept = other.applies(spelling, origin) && (!is_held || is_promised());
                if is_kept || (is_held && is_old) {
                    return !is_kept;
                }
                if !origin.conditions.is_empty() {
                    return view.shares(&own.decides, other);
                }
                // There the value is not looked up, so a join that comes or goes only changes the rows.
                let is_shared = |alias: &String| view.shares(&[alias.clone()].into(), other);
                is_old && own.reads.iter().all(is_shared)
            };
            (origins[at].conditions.iter().copied().filter(is_changed)).collect()
        })
    }

    fn keys<'o>(&self, origins: [&Origin<'o>; 2]) -> Changed<'o> {
        if origins.iter().any(|own| own.keys.is_empty()) {
            return Changed::default();
        }
        [(0, 1), (1, 0)].map(|(at, other)| {
            let (view, origin, other) = (&self.views[at], origins[other], &self.views[other]);
            let constants = [view, other].map(|own| own.constants(origin, self.tables));
            let follows = |key: &Condition| {
                let columns = columns_of(&key.sql);
                (constants.iter()).any(|is_constant| columns.iter().all(is_constant))
            };
            let is_changed = |key: &&Condition| {
                let is_it =
                    |own: &&Condition| other.spellings[&own.sql] == view.spellings[&key.sql];
                view.shares(&key.decides, other)
                    && !origin.keys.iter().any(is_it)
                    && !follows(key)
                    && (view.inner_keys(key)).is_none_or(|all| !all.into_iter().all(follows))
            };
            (origins[at].keys.iter().copied().filter(is_changed)).collect()
        })
    }

    /// Unless they are other words for the same, or only name their tables by other numbers.
    fn differ(&self, changed: &Changed, all: &Changed, origins: [&Origin; 2]) -> bool {
        let differ = |[old, new]: [String; 2]| {
            let judge = || likeness(&old, &new, self.tables, self.is_of_tables, Rows::Different);
            old.is_empty() || new.is_empty() || judge() == Likeness::Different
        };
        changed.iter().any(|own| !own.is_empty())
            && differ(changed.each_ref().map(|own| conjunction(own)))
            && differ([0, 1].map(|at| self.views[at].renumbered(&all[at], origins[at])))
    }
}

fn conjunction(parts: &[&Condition]) -> String {
    let parts = parts.iter().filter(|own| !own.sql.is_empty());
    Vec::from_iter(parts.map(|own| format!("({})", own.sql))).join(" AND ")
}
