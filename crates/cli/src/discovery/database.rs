//! A live database: its views and routines, and the queries that it remembers.

use api::{Discovery, ReaderKind, SourceKind};
use contract::address::{Address, Place};
use queries::{Ran, Reader, SourceId, Sql};
use sources::{Database, History, Relation, Routine, Usage};

use super::history::Recorder;
use super::{Search, folder};
use crate::failure::Failure;
use crate::report::counted;

pub fn read(database: &dyn Database, search: &mut Search) -> Result<(), Failure> {
    let mut usage = database.usage()?;
    let place = usage.place();
    let name = match place.holds_files() {
        true => folder::lasting_name(database.to_string().as_ref())?,
        false => place.to_string(),
    };
    let views = usage.relations().and_then(|all| {
        let (routines, parents) = (usage.routines()?, usage.parents()?);
        let source = search.survey.source(SourceKind::Views, &name);
        for [table, parent] in parents {
            search.survey.declare_parent(&table, &parent);
        }
        read_routines(&routines, &place, source, search);
        read_views(&all, &place, &name, search);
        Ok(())
    });
    read_history(&mut *usage, &name, search)?;
    Ok(views?)
}

fn read_routines(routines: &[Routine], place: &Place, source: SourceId, search: &mut Search) {
    // One that sets no path has that of whoever calls it.
    let search_path = &[&search.options.search_path[..], &["*".to_owned()]].concat();
    for routine in routines {
        let reader = Reader {
            owners: Vec::from_iter(routine.owner.clone()),
            ..Reader::named(ReaderKind::View, &routine.name)
        };
        let reader = search.survey.reader(source, reader);
        let sql = Sql {
            text: &routine.definition,
            place: Some(place),
            search_path,
            file: &routine.name,
            ..Sql::default()
        };
        search.survey.sql(reader, &sql);
    }
}

fn read_views(relations: &[Relation], place: &Place, name: &str, search: &mut Search) {
    let source = search.survey.source(SourceKind::Views, name);
    let mut hidden = 0;
    for relation in relations {
        let address = Address {
            place: Place {
                schema: relation.schema.clone(),
                ..place.clone()
            },
            name: relation.name.clone(),
        };
        // A view's columns are not declared, since one may be named after a literal.
        let Some(view) = &relation.view else {
            search.survey.declare_columns(&address, &relation.columns);
            continue;
        };
        let names = relation.schema.iter().chain([&relation.name]);
        let own_name = Vec::from_iter(names.map(String::as_str)).join(".");
        let Some(query) = &view.query else {
            hidden += 1;
            (search.survey).unread(source, &own_name, "this user may not see its query");
            continue;
        };
        let reader = Reader {
            owners: Vec::from_iter(view.owner.clone()),
            ..Reader::named(ReaderKind::View, &own_name)
        };
        let reader = search.survey.reader(source, reader);
        let sql = Sql {
            text: query,
            dialect: place.holds_files().then_some("sqlite"),
            place: Some(&address.place),
            builds: Some(&address),
            file: &own_name,
            ..Sql::default()
        };
        search.survey.sql(reader, &sql);
    }
    if hidden > 0 {
        let views = counted(hidden, "view");
        search.note(format!(
            "{name} hides the query of {views}; grant this user SHOW VIEW"
        ));
    }
    if relations.is_empty() {
        search.note(format!("{name} has no tables, or this user can see none"));
    }
    (search.survey).set_complete(source, hidden == 0 && !relations.is_empty());
}

fn read_history(usage: &mut dyn Usage, name: &str, search: &mut Search) -> Result<(), Failure> {
    let kind = match usage.history_kind() {
        Some(History::Counts) => SourceKind::Statistics,
        Some(History::Log) => SourceKind::QueryLog,
        None => return Ok(()),
    };
    let source = search.survey.source(kind, name);
    let mut recorder = Recorder::new(source, usage.place());
    let mut is_empty = true;
    let extent = usage.history(&mut |query| {
        let ran = match (kind, query.at) {
            (SourceKind::QueryLog, Some(last)) => Ran::OnDay {
                calls: query.calls,
                last,
            },
            (_, last) => Ran::Counted {
                calls: query.calls,
                last,
            },
        };
        is_empty = false;
        // It has no place but its text, which is shown up to its first literal.
        let start = &query.sql[..query.sql.floor_char_boundary(60)];
        let start = start.split('\'').next().unwrap_or_default();
        let start = Vec::from_iter(start.split_whitespace()).join(" ");
        recorder.add(
            search,
            &query,
            &[],
            ran,
            &format!("the query `{start}…`"),
            0,
        );
    })?;
    if let Some(since) = extent.since {
        search.survey.set_since(source, since);
    }
    (search.survey).set_complete(source, extent.gaps.is_empty() && !is_empty);
    for gap in extent.gaps {
        search.note(format!("{name}: {gap}"));
    }
    Ok(())
}

/// A view over another one repeats the names that the database made up for its columns, which
/// may quote a literal, and a logged query may have taken a text for a name. Such a column counts
/// as one that is not listed.
pub fn withhold_made_up_names(discovery: &mut Discovery) {
    let is_made_up = |name: &str| name.contains(['\'', '"', '(', '+', '*', '<', '=', '>']);
    for table in &mut discovery.tables {
        let is_withheld = |column: &mut api::BuiltColumn| {
            column.path.is_none() && (column.from.is_empty() || is_made_up(&column.name))
        };
        for column in Vec::from_iter(table.columns.extract_if(.., is_withheld)) {
            table.others.extend(column.from);
        }
        let columns = table.columns.iter_mut().flat_map(|column| &mut column.from);
        for origin in columns.chain(&mut table.rows).chain(&mut table.others) {
            origin.through.retain(|step| !is_made_up(step));
        }
    }
}
