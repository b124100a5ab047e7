//! Primary and foreign keys.

use super::{TablePlan, Test};

pub fn add_primary_key(table: &mut TablePlan) {
    let key = table.primary_key();
    let node = match key[..] {
        [] => return,
        [only] => Some(only),
        _ => None,
    };
    table.add(node, "primary key unique", Test::Duplicates(key));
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
        None => Test::Skipped("its target is not in this contract".into()),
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
