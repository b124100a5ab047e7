//! Primary and foreign keys.

use contract::{Contract, Field, Object};

use super::{TablePlan, Test, plan};

pub fn add_primary_key(table: &mut TablePlan) {
    let key = table.primary_key();
    let node = match key[..] {
        [] => return,
        [only] => Some(only),
        _ => None,
    };
    table.add(node, "primary key unique", Test::Duplicates(key));
}

/// The tables outside the contract that its foreign keys lead to, each with only those columns.
pub fn outside_targets(contract: &Contract) -> Vec<Object> {
    let tables = plan(contract);
    let is_own = |name: &str| tables.iter().any(|table| table.aliases().contains(&name));
    let mut targets: Vec<Object> = Vec::new();
    for table in &tables {
        let of_fields = table.nodes.iter().flat_map(|at| {
            let keys = at.field.relationships.iter();
            keys.map(|key| (key, vec![Some(at.field)]))
        });
        let of_object = table.object.relationships.iter().map(|key| {
            let field = |name: &String| Some(table.nodes[table.resolve(name)?].field);
            (key, key.from.iter().map(field).collect())
        });
        for (key, from) in of_fields.chain(of_object) {
            for (to, own) in key.to.iter().zip(from) {
                // A target with a slash or a file is named by ids, which no database knows.
                let outside = to.split_once('.').filter(|(name, _)| !is_own(name));
                let Some((name, column)) = outside.filter(|_| !to.contains(['/', '#'])) else {
                    continue;
                };
                let known = targets.iter().position(|target| target.name == name);
                let at = known.unwrap_or(targets.len());
                targets.extend(known.is_none().then(|| Object {
                    name: name.to_owned(),
                    physical_name: Some(beside(table, key.target_table().unwrap_or(name))),
                    ..Object::default()
                }));
                let fields = &mut targets[at].fields;
                if fields.iter().all(|field| field.name != column) {
                    fields.push(Field {
                        name: column.to_owned(),
                        logical_type: own.and_then(Field::effective_type),
                        ..Field::default()
                    });
                }
            }
        }
    }
    targets
}

/// A name without a schema is looked for in that of the table that refers to it.
fn beside(table: &TablePlan, name: &str) -> String {
    match sources::stored_path(table.object)[..] {
        [.., schema, _] if !name.contains('.') => format!("{schema}.{name}"),
        _ => name.to_owned(),
    }
}

pub fn add_references(tables: &mut [TablePlan]) {
    for index in 0..tables.len() {
        let table = &tables[index];
        let of_fields = table.nodes.iter().enumerate().flat_map(|(node, at)| {
            let all = at.field.relationships.iter();
            all.map(move |relationship| (Some(vec![node]), &relationship.to))
        });
        let of_object = table.object.relationships.iter().map(|relationship| {
            let from = relationship.from.iter().map(|name| table.resolve(name));
            (from.collect(), &relationship.to)
        });
        let planned: Vec<_> = of_fields
            .chain(of_object)
            .map(|(from, to): (Option<Vec<usize>>, _)| {
                let node = from
                    .as_deref()
                    .filter(|from| from.len() == 1)
                    .map(|from| from[0]);
                (
                    node,
                    format!("refers to {}", to.join(", ")),
                    reference(tables, from, to),
                )
            })
            .collect();
        for (node, label, test) in planned {
            // A field holds the values of the one that it refers to.
            if let Test::Reference { from, table, to } = &test {
                for (own, theirs) in from.iter().zip(to) {
                    tables[index].nodes[*own].masked |= tables[*table].nodes[*theirs].masked;
                }
            }
            tables[index].add(node, &label, test);
        }
    }
}

fn reference(tables: &[TablePlan], from: Option<Vec<usize>>, to: &[String]) -> Test {
    let Some(from) = from.filter(|from| from.len() == to.len() && !from.is_empty()) else {
        return Test::Faulty("`from` must name one of the object's fields for each in `to`".into());
    };
    let target = tables.iter().enumerate().find_map(|(index, table)| {
        let nodes = to.iter().map(|name| table.resolve_qualified(name));
        Some((index, nodes.collect::<Option<_>>()?))
    });
    match target {
        Some((table, to)) => Test::Reference { from, table, to },
        None => Test::Skipped("its target is neither in this contract nor beside its data".into()),
    }
}

impl TablePlan<'_> {
    pub(super) fn resolve(&self, name: &str) -> Option<usize> {
        self.resolve_qualified(name).or_else(|| self.find(name))
    }

    /// `object.field`, or `schema/ID/properties/ID`.
    fn resolve_qualified(&self, name: &str) -> Option<usize> {
        let Some(by_id) = name.trim_start_matches(['#', '/']).strip_prefix("schema/") else {
            let within = |alias: &str| self.find(name.strip_prefix(alias)?.strip_prefix('.')?);
            return self.aliases().into_iter().find_map(within);
        };
        let mut ids = by_id.split("/properties/");
        let is = |id: &Option<String>, name: &str, wanted| {
            id.as_deref() == Some(wanted) || name == wanted
        };
        ids.next()
            .filter(|id| is(&self.object.id, &self.object.name, id))?;
        ids.try_fold(None, |parent, id| {
            let mut nodes = self.nodes.iter();
            let found =
                nodes.position(|at| at.parent == parent && is(&at.field.id, &at.field.name, id));
            found.map(Some)
        })?
    }
}
