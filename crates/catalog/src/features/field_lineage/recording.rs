//! Storing what one source builds.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use api::{BuiltTable, Discovery, Origin};
use jiff::Timestamp;
use store::{Insert, Json, Parameter};

use super::{contract_links, expiry, name_key, relied_on, report_key};
use crate::base::access::Action;
use crate::base::db::Tx;
use crate::base::field_links::Part;
use crate::base::words::{self, one_line};
use crate::base::{Error, Result, secrets};

const BUILT_TABLES: Insert = Insert {
    table: "built_tables",
    columns: "id, report, team, name, address, contract, object, reader, column_names, digest, seen_at",
    on_conflict:
        "ON CONFLICT (id) DO UPDATE SET object = excluded.object, reader = excluded.reader,
        column_names = excluded.column_names, digest = excluded.digest, seen_at = excluded.seen_at",
};
const FIELD_LINKS: Insert = Insert {
    table: "field_links",
    columns: "built, id, upstream, upstream_path, part, column_name, path, flow, through",
    on_conflict: "ON CONFLICT (built, id) DO UPDATE
        SET upstream_path = excluded.upstream_path, path = excluded.path, last_seen_at = NULL",
};
const MAX_NAME_LENGTH: usize = 300;
const MAX_THROUGH: usize = 50;

/// What a report does to the links that a table had before, and that it lacks.
#[derive(Clone, Copy, PartialEq)]
enum Update {
    Ends,
    Lapses,
    Keeps,
}

record! {
    struct Stored {
        id: String,
        name: String,
        reader: Option<String>,
        contract: Option<String>,
        digest: String,
        seen_at: Timestamp,
    }
}

/// Takes the actor's report of one source, and returns a sentence for each thing that it did not take.
/// Only the owner of a contract, a platform team or an admin can say what it is built from.
pub(crate) async fn record(
    tx: &mut Tx,
    for_team: Option<&str>,
    found: &Discovery,
) -> Result<Vec<String>> {
    let team = tx.actor.team().unwrap_or_default().to_owned();
    let for_team = for_team.filter(|other| *other != team).unwrap_or_default();
    let report = report_key(&team, for_team, found.kind, &found.source);
    let (tables, notes) = admit(tx, &report, &found.tables).await?;
    let is_empty = found.is_empty() && found.tables.is_empty();
    let seen_at = found.seen_at(tx.now);
    let stored: Vec<Stored> = sql!(
        "SELECT id, name, reader, contract, digest, seen_at FROM built_tables WHERE report = $1",
        report
    )
    .all(tx)
    .await?;
    let replaces = found.complete && !is_empty;
    let stored = HashMap::<_, _>::from_iter(stored.iter().map(|own| (&own.id, own)));
    let unread = found.readers.iter().filter(|own| own.unread);
    let unread = HashSet::<_>::from_iter(unread.map(|own| reader_key(&own.key)));
    let mut differs = false;
    for own in stored
        .values()
        .filter(|own| replaces && own.contract.is_none())
    {
        let digest = tables
            .get(&own.id)
            .map(|table| digest_of(table, Update::Ends));
        differs |= digest.transpose()?.as_ref() != Some(&own.digest);
    }
    let relied_on = match differs {
        true => relied_on::names(tx, &team, &report).await?,
        false => HashSet::new(),
    };
    let update_of = |before: Option<&Stored>| match before {
        Some(own) if own.reader.as_ref().is_some_and(|key| unread.contains(key)) => Update::Keeps,
        Some(own) if own.contract.is_none() && relied_on.contains(&own.name) => Update::Lapses,
        _ if replaces => Update::Ends,
        _ => Update::Lapses,
    };
    let missing = |update: Update| {
        let all = stored.values().copied();
        Vec::from_iter(
            all.filter(|own| !tables.contains_key(&own.id) && update_of(Some(own)) == update),
        )
    };
    let (gone, kept) = (missing(Update::Ends), missing(Update::Keeps));
    let mut changed = BTreeSet::from_iter(gone.iter().filter_map(|own| own.contract.clone()));
    expiry::delete(tx, &Vec::from_iter(gone.iter().map(|own| &own.id))).await?;
    for some in kept.chunks(1000) {
        let query = sql!(
            "UPDATE built_tables SET seen_at = $1 WHERE id IN [list]",
            seen_at
        );
        query.list(some.iter().map(|own| &own.id)).run(tx).await?;
    }
    let (mut table_rows, mut link_rows, mut replaced) = (Vec::new(), Vec::new(), Vec::new());
    for (id, table) in &tables {
        let before = stored.get(id).copied();
        let update = update_of(before);
        // The same table again must still end the older links that an earlier report left.
        let digest = digest_of(table, update)?;
        if before.is_none_or(|own| own.digest != digest) {
            match (before, update) {
                (Some(_), Update::Ends) => replaced.push(id),
                (Some(before), Update::Lapses) => set_aside(tx, before).await?,
                _ => {}
            }
            link_rows.extend(links(id, table));
            changed.extend(table.contract.clone());
        }
        let names = Vec::from_iter(table.columns.iter().map(|column| name(&column.name)));
        table_rows.push(row![
            id,
            report,
            team,
            name_key(&table.address),
            Json(&table.address),
            table.contract,
            table.object,
            table.reader.as_deref().map(reader_key),
            Json(&names),
            digest,
            seen_at
        ]);
    }
    for ids in replaced.chunks(1000) {
        let query = sql!("DELETE FROM field_links WHERE built IN [list]");
        query.list(ids).run(tx).await?;
    }
    if !table_rows.is_empty() {
        tx.insert_now(&BUILT_TABLES, table_rows).await?;
        tx.insert_now(&FIELD_LINKS, link_rows).await?;
        expiry::schedule(tx, seen_at).await?;
    }
    let reported = tables.values().filter_map(|table| table.contract.as_ref());
    let reported = reported.chain(kept.iter().filter_map(|own| own.contract.as_ref()));
    contract_links::keep(tx, &Vec::from_iter(BTreeSet::from_iter(reported))).await?;
    contract_links::follow(tx, &changed).await?;
    Ok(notes)
}

fn reader_key(key: &str) -> String {
    one_line(key, 1000)
}

fn digest_of(table: &BuiltTable, update: Update) -> Result<String> {
    let bytes = serde_json::to_vec(&(update as u8, table)).map_err(Error::internal)?;
    Ok(secrets::hash(bytes))
}

/// The table's links last 31 days from the report before, unless this one has them too.
async fn set_aside(tx: &mut Tx, table: &Stored) -> Result<()> {
    sql!(
        "UPDATE field_links SET last_seen_at = $2 WHERE built = $1 AND last_seen_at IS NULL",
        table.id,
        table.seen_at
    )
    .run(tx)
    .await?;
    expiry::schedule(tx, table.seen_at).await
}

pub(crate) fn origins(table: &BuiltTable) -> impl Iterator<Item = &Origin> {
    let of_columns = table.columns.iter().flat_map(|column| &column.from);
    of_columns.chain(&table.rows).chain(&table.others)
}

/// The tables that count, by their ids, with the origins that do.
async fn admit(
    tx: &mut Tx,
    report: &str,
    reported: &[BuiltTable],
) -> Result<(BTreeMap<String, BuiltTable>, Vec<String>)> {
    let mut named = BTreeSet::new();
    for table in reported {
        check(table)?;
        named.extend(origins(table).map(|origin| &origin.contract));
        named.extend(&table.contract);
    }
    let mut owners: HashMap<String, String> = HashMap::new();
    for ids in Vec::from_iter(&named).chunks(1000) {
        let query = sql!("SELECT id, owner FROM contracts WHERE id IN [list]");
        owners.extend(query.list(ids).all::<(String, String), _>(tx).await?);
    }
    let may_link =
        |owner: &str| tx.actor.may(Action::Publish(owner)) || tx.actor.may(Action::Administer);
    let (mut tables, mut refused) = (BTreeMap::<String, BuiltTable>::new(), BTreeSet::new());
    for table in reported {
        if let Some(id) = &table.contract {
            match owners.get(id) {
                None => continue,
                Some(owner) if !may_link(owner) => {
                    refused.insert(id);
                    continue;
                }
                Some(_) => {}
            }
        }
        let mut table = table.clone();
        let lists = table.columns.iter_mut().map(|column| &mut column.from);
        for list in lists.chain([&mut table.rows, &mut table.others]) {
            list.retain(|origin| owners.contains_key(&origin.contract));
        }
        let place = (report, &table.address, &table.contract, &table.object);
        let id = secrets::hash(serde_json::to_vec(&place).map_err(Error::internal)?);
        match tables.get_mut(&id) {
            Some(same) => {
                same.columns.extend(table.columns);
                same.rows.extend(table.rows);
                same.others.extend(table.others);
            }
            None if origins(&table).next().is_some() => drop(tables.insert(id, table)),
            None => {}
        }
    }
    named.retain(|id| !owners.contains_key(*id));
    let quoted =
        |ids: &BTreeSet<&String>| words::list(ids.iter().map(|id| format!("`{}`", name(id))));
    let mut notes = Vec::new();
    if !named.is_empty() {
        notes.push(format!(
            "No links were stored for {}: there is no such contract.",
            quoted(&named)
        ));
    }
    if !refused.is_empty() {
        notes.push(format!(
            "No links were stored for {}: only its owner or a platform team can say what a contract is built from.",
            quoted(&refused)
        ));
    }
    Ok((tables, notes))
}

/// Paths and ids are compared, so unlike names they cannot be tidied.
fn check(table: &BuiltTable) -> Result<()> {
    let paths = table.columns.iter().flat_map(|column| &column.path);
    let mut texts = origins(table)
        .flat_map(|origin| [&origin.contract, &origin.path])
        .chain(paths)
        .chain(&table.contract)
        .chain(&table.object);
    let fault = match () {
        () if table.address.name.trim().is_empty() => "A built table has no name.".to_owned(),
        () if texts.any(|text| text.is_empty() || text.contains('\0')) => format!(
            "The table `{}` has a contract or a path that is empty or holds a NUL character.",
            name(&table.address.name)
        ),
        () => return Ok(()),
    };
    Err(Error::invalid("tables", fault))
}

fn name(text: &str) -> String {
    one_line(text, MAX_NAME_LENGTH)
}

fn links(id: &str, table: &BuiltTable) -> Vec<Vec<Parameter>> {
    let of_columns = table.columns.iter().flat_map(|column| {
        let from = column.from.iter();
        from.map(move |origin| (Part::Column, Some(column), origin))
    });
    let rows = table.rows.iter().map(|origin| (Part::Rows, None, origin));
    let others = table.others.iter().map(|own| (Part::Others, None, own));
    let mut all = BTreeMap::new();
    for (part, column, origin) in of_columns.chain(rows).chain(others) {
        let path = column.and_then(|column| column.path.as_ref());
        let column = column.map(|column| name(&column.name));
        let through = Vec::from_iter(origin.through.iter().take(MAX_THROUGH).map(|own| name(own)));
        let ends = [
            &origin.contract,
            &origin.path,
            part.as_str(),
            column.as_deref().unwrap_or_default(),
            origin.flow.as_str(),
        ];
        let key = secrets::hash_parts(ends.into_iter().chain(through.iter().map(String::as_str)));
        let row = row![
            id,
            key,
            origin.contract,
            origin.path,
            part,
            column,
            path.filter(|_| table.contract.is_some()),
            origin.flow.as_str(),
            Json(&through)
        ];
        all.insert(key, row);
    }
    all.into_values().collect()
}
