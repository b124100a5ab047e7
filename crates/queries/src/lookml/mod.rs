//! A LookML project. Each view reads its table, and each explore what its joins and filters name.

mod liquid;
mod project;
mod syntax;

use std::collections::{BTreeMap, BTreeSet};

use api::{Doubt, ReaderKind};

use crate::templates::{Filled, jinja};
use crate::{File, Reader, ReaderId, Setting, SourceId, Sql, Survey};
use project::{Layers, Project};
use syntax::{Pair, holds_sql};

const FIELDS: [&str; 4] = ["dimension", "dimension_group", "measure", "filter"];
/// For one expression, with the fields and constants that it refers to.
const MAX_REFERENCES: usize = 500;

/// `files` are all `.lkml` files of one project. Returns whether each could be read.
pub fn read(survey: &mut Survey, source: SourceId, files: &[File], setting: &Setting) -> bool {
    // A dashboard is YAML. It names only the fields of views, which count already.
    let is_dashboard = |file: &&File| file.path.to_lowercase().ends_with(".dashboard.lookml");
    let files = Vec::from_iter(files.iter().filter(|file| !is_dashboard(file)));
    let mut parsed = Vec::new();
    for file in &files {
        match syntax::parse(file.text) {
            Ok(pairs) => parsed.push((file.path, pairs)),
            Err((line, cause)) => {
                survey.unread(source, &format!("{}, line {line}", file.path), cause)
            }
        }
    }
    parsed.sort_by_key(|(path, _)| *path);
    let mut project = Project::default();
    for (path, pairs) in &parsed {
        project.add(path, pairs);
    }
    let mut reading = Reading {
        project: &project,
        survey,
        source,
        setting,
    };
    for (view, is_shared) in project.all("view") {
        let reader = reading.reader("view", &view, is_shared);
        reading.view(reader, &view);
    }
    for (explore, is_shared) in project.all("explore") {
        let reader = reading.reader("explore", &explore, is_shared);
        reading.explore(reader, &explore);
    }
    for (group, is_shared) in project.all("datagroup") {
        let reader = reading.reader("datagroup", &group, is_shared);
        reading.datagroup(reader, &group);
    }
    parsed.len() == files.len()
}

struct Reading<'a, 'c> {
    project: &'a Project<'a>,
    survey: &'a mut Survey<'c>,
    source: SourceId,
    setting: &'a Setting<'a>,
}

/// The views that an expression can refer to, by their aliases.
type Views<'a> = BTreeMap<&'a str, View<'a>>;

struct View<'a> {
    layers: Layers<'a>,
    /// Its fields' SQL by their names.
    fields: BTreeMap<&'a str, Vec<String>>,
    /// A join may put another table under it.
    table: Option<&'a str>,
}

impl<'a> View<'a> {
    fn new(layers: Layers<'a>) -> Self {
        let mut fields: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for layer in &layers.pairs {
            for field in layer.inner.iter().filter(|pair| FIELDS.contains(&pair.key)) {
                let mut stated = sql_in(field);
                let is_new = !fields.contains_key(field.value);
                // A field without SQL is the column of its name.
                let is_column = field.key != "filter" && field.get("type") != Some("count");
                if stated.is_empty() && is_new && is_column {
                    stated.push(format!("${{TABLE}}.{}", field.value));
                }
                let all = fields.entry(field.value).or_default();
                // Not every model includes a refinement, so what it replaces still counts.
                if field.get("sql").is_some() && !layer.value.starts_with('+') {
                    all.clear();
                }
                all.extend(stated);
            }
        }
        let table = None;
        Self {
            layers,
            fields,
            table,
        }
    }

    /// `created_date` is a part of the group `created`, and `days_open` of `open`.
    fn field(&self, name: &str) -> Option<&Vec<String>> {
        let starts = name.rmatch_indices('_').map(|(at, _)| &name[..at]);
        let end = name.split_once('_').map(|parts| parts.1);
        [name]
            .into_iter()
            .chain(starts)
            .chain(end)
            .find_map(|name| self.fields.get(name))
    }
}

/// Also that of a `case` and its `when`s.
fn sql_in(pair: &Pair) -> Vec<String> {
    let each = pair
        .inner
        .iter()
        .flat_map(|pair| match holds_sql(pair.key) {
            true => vec![pair.value.to_owned()],
            false if pair.key == "explore_source" => Vec::new(),
            false => sql_in(pair),
        });
    each.filter(|sql| !sql.is_empty()).collect()
}

/// What gives a view its rows: the last `sql_table_name` or `derived_table`.
fn origin<'a>(view: &Layers<'a>) -> Option<&'a Pair<'a>> {
    let stated = view
        .inner()
        .filter(|pair| ["sql_table_name", "derived_table"].contains(&pair.key));
    // A layer may change no more than how a derived table is kept.
    let has_rows = |pair: &&Pair| {
        let keys = ["sql", "sql_create", "create_process", "explore_source"];
        pair.key == "sql_table_name" || pair.inner.iter().any(|inner| keys.contains(&inner.key))
    };
    stated.filter(has_rows).last()
}

fn derived_name(view: &Layers) -> String {
    let name = format!("looker_{}_{}", view.path, view.name).to_lowercase();
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// Replaces `${…}` and `@{…}`.
struct Expansion<'a> {
    project: &'a Project<'a>,
    path: &'a str,
    views: &'a Views<'a>,
    /// In a view, each field is read by itself.
    follows_fields: bool,
    used: BTreeSet<String>,
    references: usize,
}

impl Expansion<'_> {
    fn expand(&mut self, text: &str, alias: &str) -> String {
        let (mut sql, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('{') {
            let sign = before
                .chars()
                .last()
                .filter(|sign| matches!(sign, '$' | '@'));
            let Some(sign) = sign else {
                sql.extend([before, "{"]);
                rest = after;
                continue;
            };
            let Some((name, after)) = after.split_once('}') else {
                break;
            };
            sql.push_str(&before[..before.len() - 1]);
            sql.push_str(&self.replace(sign, name.trim(), alias));
            rest = after;
        }
        sql + rest
    }

    fn replace(&mut self, sign: char, name: &str, alias: &str) -> String {
        let (view, field) = name.split_once('.').unwrap_or((alias, name));
        let field = field.split("::").next().unwrap_or_default();
        match (sign, field) {
            ('$', "TABLE") => {
                self.used.insert(view.to_owned());
                return format!("\"{view}\"");
            }
            ('$', _) if field != "SQL_TABLE_NAME" && !self.follows_fields => {
                return "null".to_owned();
            }
            _ => self.references += 1,
        }
        match (sign, field) {
            _ if self.references > MAX_REFERENCES => "{% unknown %}".to_owned(),
            ('@', _) => match self.project.constant(name) {
                Some(value) => self.expand(&value.replace("\\\"", "\""), alias),
                None => "{{ value }}".to_owned(),
            },
            (_, "SQL_TABLE_NAME") => match self.project.find("view", view, self.path) {
                Some(view) => self.table(&view),
                None => "{{ value }}".to_owned(),
            },
            _ => match self.views.get(view).and_then(|known| known.field(field)) {
                Some(all) => {
                    let all = Vec::from_iter(
                        all.iter()
                            .map(|sql| format!("({}\n)", self.expand(sql, view))),
                    );
                    format!(
                        "coalesce({})",
                        [all, vec!["null".to_owned()]].concat().join(", ")
                    )
                }
                None => "null".to_owned(),
            },
        }
    }

    fn table(&mut self, view: &Layers) -> String {
        match origin(view) {
            Some(stated) if stated.key == "sql_table_name" => self.expand(stated.value, view.name),
            Some(_) => derived_name(view),
            None => view.name.to_owned(),
        }
    }

    /// A query of this expression, from the tables that it needs and those of `aliases`.
    fn query(&mut self, expression: &str, alias: &str, aliases: &[&str]) -> String {
        let expression = self.expand(expression, alias);
        let words = crate::templates::names(&expression);
        let starts = BTreeSet::from_iter(words.iter().filter_map(|name| name.split('.').next()));
        let mut tables = Vec::new();
        for (alias, view) in self.views {
            if aliases.contains(alias)
                || self.used.contains(*alias)
                || starts.contains(&*alias.to_lowercase())
            {
                let table = match view.table {
                    Some(table) => self.expand(table, alias),
                    None => self.table(&view.layers),
                };
                tables.push(format!("{table}\n as \"{alias}\""));
            }
        }
        let from = if tables.is_empty() { "" } else { "from" };
        format!(
            "select {expression}\n{from} {}",
            tables.join(" cross join ")
        )
    }
}

impl<'a> Reading<'a, '_> {
    fn fill(&self, sql: &str) -> Filled {
        jinja(&liquid::to_jinja(sql, |name| self.project.is_literal(name)))
    }

    fn reader(&mut self, what: &str, layers: &Layers, is_shared: bool) -> ReaderId {
        let name = format!("{what} {}", layers.name);
        let reader = Reader {
            key: if is_shared {
                format!("{name} in {}", layers.path)
            } else {
                name.clone()
            },
            name: format!("Looker {name}"),
            kind: if what == "view" {
                ReaderKind::View
            } else {
                ReaderKind::Model
            },
            url: None,
            owners: self.setting.owners_of(layers.path),
        };
        self.survey.reader(self.source, reader)
    }

    fn expansion<'v>(
        &self,
        path: &'v str,
        views: &'v Views<'v>,
        follows_fields: bool,
    ) -> Expansion<'v>
    where
        'a: 'v,
    {
        Expansion {
            project: self.project,
            path,
            views,
            follows_fields,
            used: BTreeSet::new(),
            references: 0,
        }
    }

    fn add(&mut self, reader: ReaderId, filled: &Filled, sql: Sql) {
        let place = Some(&self.setting.place);
        filled.add_to(self.survey, self.source, reader, &Sql { place, ..sql });
    }

    fn view(&mut self, reader: ReaderId, layers: &Layers<'a>) {
        let (name, path) = (layers.name, layers.path);
        let file = &format!("{path}, view {name}");
        let sql = Sql {
            file,
            ..Sql::default()
        };
        let views = Views::from([(name, View::new(layers.clone()))]);
        if let Some(derived) = origin(layers).filter(|origin| origin.key == "derived_table") {
            let place = Some(&self.setting.place);
            // One that comes from an explore reads only what that explore's views do.
            let query = derived.get("sql").unwrap_or("select 1");
            let query = self.fill(&self.expansion(path, &views, false).expand(query, name));
            query.save_as(
                self.survey,
                self.source,
                &derived_name(layers),
                &Sql { place, ..sql },
            );
            for other in sql_in(derived)
                .iter()
                .filter(|text| Some(text.as_str()) != derived.get("sql"))
            {
                let other = self.fill(&self.expansion(path, &views, false).expand(other, name));
                self.add(reader, &other, sql);
            }
        }
        if layers.is_partial {
            let cause = "it builds on a view that is not among the files";
            self.survey.unread_by(reader, file, cause);
        }
        // Fields without Liquid share one query. Each of the others has branches of its own.
        let expressions = views[name].fields.values().flatten();
        let is_plain = |sql: &&String| !["{%", "{{", "@{"].iter().any(|tag| sql.contains(tag));
        let (plain, others): (Vec<_>, Vec<_>) = expressions.partition(is_plain);
        let plain = plain.iter().map(|sql| format!(", ({sql}\n)"));
        let plain = String::from_iter(["1".to_owned()].into_iter().chain(plain));
        for expression in others.into_iter().chain([&plain]) {
            let query = self
                .expansion(path, &views, false)
                .query(expression, name, &[name]);
            let doubt = layers.is_partial.then_some(Doubt::Unstated);
            self.add(reader, &self.fill(&query), Sql { doubt, ..sql });
        }
    }

    fn datagroup(&mut self, reader: ReaderId, group: &Layers<'a>) {
        let (file, views) = (
            &format!("{}, datagroup {}", group.path, group.name),
            Views::new(),
        );
        if let Some(trigger) = group.get("sql_trigger") {
            let query = self
                .expansion(group.path, &views, false)
                .expand(trigger, "");
            self.add(
                reader,
                &self.fill(&query),
                Sql {
                    file,
                    ..Sql::default()
                },
            );
        }
    }

    fn explore(&mut self, reader: ReaderId, explore: &Layers<'a>) {
        let path = explore.path;
        let file = &format!("{path}, explore {}", explore.name);
        let base = explore.get("view_name").unwrap_or(explore.name);
        let joins = Vec::from_iter(explore.inner().filter(|pair| pair.key == "join"));
        let mut named =
            BTreeMap::from([(base, (explore.get("from"), explore.get("sql_table_name")))]);
        for join in &joins {
            let (view, table) = named.entry(join.value).or_default();
            (*view, *table) = (
                join.get("from").or(*view),
                join.get("sql_table_name").or(*table),
            );
        }
        let views = named.into_iter().filter_map(|(alias, (view, table))| {
            let view = View::new(self.project.find("view", view.unwrap_or(alias), path)?);
            Some((alias, View { table, ..view }))
        });
        let views = Views::from_iter(views);
        // Each expression, and the view that a bare name in it belongs to.
        let mut expressions = Vec::new();
        let own = explore.inner().map(|pair| (pair, base));
        for (pair, alias) in own.chain(
            joins
                .iter()
                .flat_map(|join| join.inner.iter().map(|pair| (pair, join.value))),
        ) {
            match pair.key {
                "sql_on" | "sql_where" | "sql_always_where" | "sql_always_having"
                | "sql_foreign_key" => {
                    expressions.push((pair.value.to_owned(), alias));
                }
                "foreign_key" => expressions.push((format!("${{{}}}", pair.value), base)),
                // It is a whole JOIN clause.
                "sql" if !pair.value.is_empty() => {
                    expressions.push((
                        format!("(select 1 from (select 1) as _base {}\n)", pair.value),
                        alias,
                    ));
                }
                _ => {}
            }
        }
        for (alias, view) in views.iter().filter(|(_, view)| view.table.is_some()) {
            expressions.extend(
                view.fields
                    .values()
                    .flatten()
                    .map(|sql| (sql.clone(), *alias)),
            );
        }
        for (expression, alias) in expressions.iter().filter(|each| !each.0.is_empty()) {
            let query = self
                .expansion(path, &views, true)
                .query(expression, alias, &[alias, base]);
            self.add(
                reader,
                &self.fill(&query),
                Sql {
                    file,
                    ..Sql::default()
                },
            );
        }
    }
}
