//! The built tables that have no contract, as they were reported, for the next survey.

use std::collections::HashMap;

use api::{BuiltColumn, BuiltTable, Flow, Origin, Page};
use contract::address::Address;
use store::Json;

use crate::base::db::Store;
use crate::base::field_links::Part;
use crate::base::{Paging, Result};

record! {
    struct TableRow {
        id: String,
        report: String,
        address: Json<Address>,
        reader: Option<String>,
        column_names: Vec<String>,
    }
}

record! {
    struct LinkRow {
        built: String,
        upstream: String,
        upstream_path: String,
        part: Part,
        column_name: Option<String>,
        flow: String,
        through: Vec<String>,
    }
}

/// A table that two sources build comes once for each.
pub(crate) async fn without_contract(
    store: &mut Store,
    paging: &Paging,
) -> Result<Page<BuiltTable>> {
    let rows: Vec<TableRow> = sql!(
        "SELECT * FROM built_tables WHERE contract IS NULL AND id > $1 ORDER BY id LIMIT $2",
        paging.key(String::new())?,
        paging.rows()
    )
    .all(store)
    .await?;
    let Page { items, next } = paging.page(rows, |row| row.id.clone());
    let items = assemble(store, items).await?;
    Ok(Page { items, next })
}

/// Those with one of these [names](super::name_key) that the team or a platform team has reported,
/// in any report but the `skipped`.
pub(crate) async fn named(
    store: &mut Store,
    team: &str,
    names: &[String],
    skipped: &[String],
) -> Result<Vec<BuiltTable>> {
    let mut all = Vec::new();
    for names in names.chunks(500) {
        let mut rows: Vec<TableRow> = sql!(
            "SELECT t.* FROM built_tables t WHERE t.name IN [list] AND COALESCE(t.contract, '') = ''
             AND (t.team = $1 OR t.team = ''
                 OR EXISTS (SELECT 1 FROM teams p WHERE p.slug = t.team AND p.platform = 1))",
            team
        )
        .list(names)
        .all(store)
        .await?;
        rows.retain(|row| !skipped.contains(&row.report));
        rows.sort_by(|a, b| a.id.cmp(&b.id));
        all.extend(assemble(store, rows).await?);
    }
    Ok(all)
}

async fn assemble(store: &mut Store, rows: Vec<TableRow>) -> Result<Vec<BuiltTable>> {
    let mut links: HashMap<String, Vec<LinkRow>> = HashMap::new();
    for some in rows.chunks(1000) {
        let query = sql!("SELECT * FROM field_links WHERE built IN [list]");
        let query = query.list(some.iter().map(|row| &row.id));
        for link in query.all::<LinkRow, _>(store).await? {
            links.entry(link.built.clone()).or_default().push(link);
        }
    }
    let table = |row: TableRow| {
        let own = links.remove(&row.id).unwrap_or_default();
        table(row, own)
    };
    Ok(rows.into_iter().map(table).collect())
}

fn table(row: TableRow, mut links: Vec<LinkRow>) -> BuiltTable {
    let mut table = BuiltTable {
        address: row.address.0,
        reader: row.reader,
        ..BuiltTable::default()
    };
    let mut places = HashMap::new();
    let mut place_of = |columns: &mut Vec<BuiltColumn>, name: String| {
        *places.entry(name).or_insert_with_key(|name| {
            columns.push(BuiltColumn {
                name: name.clone(),
                ..BuiltColumn::default()
            });
            columns.len() - 1
        })
    };
    for name in row.column_names {
        place_of(&mut table.columns, name);
    }
    links.sort_by(|a, b| order(a).cmp(&order(b)));
    // After a rename, a link may be stored as it was moved and as it was reported since.
    links.dedup_by(|a, b| order(a) == order(b));
    for link in links {
        let list = match (link.part, link.column_name) {
            (Part::Column, Some(name)) => {
                let place = place_of(&mut table.columns, name);
                &mut table.columns[place].from
            }
            (Part::Rows, _) => &mut table.rows,
            _ => &mut table.others,
        };
        list.push(Origin {
            contract: link.upstream,
            path: link.upstream_path,
            flow: Flow::parse(&link.flow).unwrap_or(Flow::Computed),
            through: link.through,
        });
    }
    table
}

fn order(link: &LinkRow) -> impl Ord {
    let to = (link.part.as_str(), &link.column_name);
    (
        to,
        &link.upstream,
        &link.upstream_path,
        &link.flow,
        &link.through,
    )
}
