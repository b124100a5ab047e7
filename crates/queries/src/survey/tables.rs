//! The tables that a source builds.

use std::collections::{BTreeMap, HashMap, HashSet};

use api::{BuiltColumn, BuiltTable, Flow, Origin};
use contract::path::is_within;

use super::OpenReader;
use super::origins::{Origins, Reaches};
use crate::analysis::{Lineage, Name, Outcome, Relation, Rest, Writing};
use crate::catalog::fields;
use crate::tables::{Kind, TableId};

pub(super) fn built(
    readers: &[&OpenReader],
    tasks: &[usize],
    outcomes: &[Outcome],
    origins: &mut Origins,
) -> Vec<BuiltTable> {
    let mut contents = BTreeMap::<TableId, Vec<&Relation>>::new();
    for write in tasks.iter().flat_map(|task| &outcomes[*task].writes) {
        if write.kind != Writing::Declares
            && !matches!(origins.tables.all[write.table].kind, Kind::Saved)
        {
            contents
                .entry(write.table)
                .or_default()
                .push(&write.content);
        }
    }
    // One that creates the table comes before those that change it.
    let mut builders = HashMap::new();
    for open in readers {
        for write in open.tasks.keys().flat_map(|task| &outcomes[*task].writes) {
            let builder = (write.kind, &open.reader.key);
            let best = builders.entry(write.table).or_insert(builder);
            *best = builder.min(*best);
        }
    }
    let mut built = Vec::new();
    for (table, contents) in contents {
        let builder = builders
            .get(&table)
            .filter(|(kind, _)| *kind != Writing::Declares);
        let reader = builder.map(|(_, key)| (*key).clone());
        built.extend(one(table, &contents, origins).map(|table| BuiltTable { reader, ..table }));
    }
    built.sort_by_cached_key(|table| table.address.to_string());
    built
}

fn one(table: TableId, contents: &[&Relation], origins: &mut Origins) -> Option<BuiltTable> {
    let names = names(contents, origins);
    let own = origins.tables.contract_of(table);
    let mut from = |part: &dyn Fn(&Relation) -> Lineage| {
        let mut reaches = Reaches::default();
        for content in contents {
            for (source, flow) in part(content).iter() {
                origins.gather(source, *flow, &mut reaches);
            }
        }
        // A table that is built from itself is no link.
        reaches.0.retain(|spot, _| {
            let is_own = |(outline, object): crate::catalog::Match| {
                outline.id == spot.contract
                    && object.is_none_or(|object| is_within(&spot.path, &object.name))
            };
            !own.is_some_and(is_own) && !spot.path.is_empty()
        });
        reaches.into_origins()
    };
    let is_field = |origin: &Origin| !origin.path.ends_with("[]");
    let mut rows = from(&|content| content.rows.clone().with_flow(Flow::Filters));
    let mut fields_from = |part: &dyn Fn(&Relation) -> Lineage| {
        let (fields, others): (Vec<_>, Vec<_>) = from(part).into_iter().partition(is_field);
        rows.extend(others);
        fields
    };
    let object = own.and_then(|(_, object)| object);
    let columns = Vec::from_iter(names.iter().map(|name| {
        let paths = object.map(|object| {
            fields::follow(
                &object.name,
                &object.fields,
                &Vec::from_iter(name.key.split('.')),
            )
        });
        BuiltColumn {
            name: name.written.to_string(),
            path: paths
                .into_iter()
                .flatten()
                .find_map(|(path, is_exact)| is_exact.then_some(path)),
            from: fields_from(&|content| content.column(&name.key)),
        }
    }));
    let others = fields_from(&Relation::others);
    // The rows of an object are named only if none of its fields is.
    let fields = columns
        .iter()
        .flat_map(|column| &column.from)
        .chain(&others);
    let object_of = |origin: &Origin| {
        (
            origin.contract.clone(),
            origins.object_of(&origin.contract, &origin.path).to_owned(),
        )
    };
    let mut objects = HashSet::<_>::from_iter(
        fields
            .chain(rows.iter().filter(|origin| is_field(origin)))
            .map(object_of),
    );
    rows.retain(|origin| is_field(origin) || objects.insert(object_of(origin)));
    (!objects.is_empty()).then(|| BuiltTable {
        address: origins.tables.all[table].address.clone(),
        contract: own.map(|(outline, _)| outline.id.clone()),
        object: object.map(|object| object.name.clone()),
        reader: None,
        columns,
        rows,
        others,
    })
}

/// Those that are written by name, then those that `SELECT *` hands on.
fn names(contents: &[&Relation], origins: &Origins) -> Vec<Name> {
    let mut names = Vec::new();
    for content in contents {
        names.extend(
            content
                .columns()
                .iter()
                .filter_map(|column| column.name.as_ref()),
        );
        for rest in &content.rest {
            if let Rest::Table { table, except, .. } = rest {
                names.extend(
                    origins
                        .names(*table)
                        .filter(|name| !except.contains(&name.key)),
                );
            }
        }
    }
    let mut seen = HashSet::new();
    names
        .into_iter()
        .filter(|name| seen.insert(&name.key))
        .cloned()
        .collect()
}
