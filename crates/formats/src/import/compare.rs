//! A diff of two files that need not be contracts.

use std::collections::{HashMap, HashSet};

use contract::diff::diff_schemas;
use contract::problem::failure;
use contract::words::some_of;
use contract::{
    Change, Contract, Diff, DiffOptions, Expressible, Field, Level, Located, Object, Problem,
    QualityRule, RuleId, diff, diff_with,
};

use super::respelling::diff_sql;
use super::sql::{Remarks, Unapplied};
use super::{Format, Imported};

/// Compares only what both sides can express. Fails where the answer cannot be told.
pub fn compare(
    mut old: Imported,
    mut new: Imported,
    meaning_changed: Vec<String>,
) -> Result<Diff, Problem> {
    old.lengthen_names(&new);
    new.lengthen_names(&old);
    let formats = (old.format, new.format);
    let incomplete = new.incomplete.clone();
    let of_models = if formats == (Format::Dbt, Format::Dbt) {
        [
            ownership_changes(&old, &new),
            enforcement_changes(&old, &new),
        ]
        .concat()
    } else {
        Vec::new()
    };
    require_applied(&old.remarks.unapplied, &new.remarks.unapplied)?;
    if formats == (Format::Sql, Format::Sql) {
        require_applied(&old.remarks.elsewhere, &new.remarks.elsewhere)?;
        require_same_opaque(&old.remarks, &new.remarks)?;
    }
    let is_against_tables = formats.0 != Format::Sql && formats.1 == Format::Sql;
    let schema = new.schema.take();
    let remarks = [std::mem::take(&mut old.remarks), new.remarks.clone()];
    let (mut old, mut new) = match is_against_tables {
        true => (old.into_contract(), new.into_tables()?),
        false => (old.into_contract(), new.into_contract()),
    };
    // Where a promise came from matters only for a contract that is held against tables.
    if formats.0 != Format::Contract {
        old.unmark();
        new.unmark();
    }
    // A contract that records no view's logic has dropped nothing that SQL states.
    if formats == (Format::Sql, Format::Contract) && !new.has_view_logic() {
        old.forget_view_logic();
    }
    let partial = match formats {
        (_, Format::Contract) => None,
        (old, new) if old == new => None,
        (_, Format::Sql | Format::Prisma | Format::Rails) => Some(Expressible::database()),
        (_, Format::Dbt | Format::Avro | Format::JsonSchema | Format::Protobuf | Format::Glue) => {
            Some(Expressible::dbt())
        }
    };
    let is_message =
        |format| matches!(format, Format::Avro | Format::JsonSchema | Format::Protobuf);
    if formats.0 != Format::Contract && formats.1 != Format::Contract {
        (new.name, new.owner, new.domain) =
            (old.name.clone(), old.owner.clone(), old.domain.clone());
    }
    // A JSON Schema has no name that readers depend on, and a message is seldom named like its table.
    let is_unnamed =
        formats.1 == Format::JsonSchema || (partial.is_some() && is_message(formats.1));
    if let ([before], [after], true) = (&old.objects[..], &mut new.objects[..], is_unnamed) {
        after.name.clone_from(&before.name);
    }
    if partial.is_some() && is_message(formats.1) {
        old.objects
            .iter_mut()
            .flat_map(|object| &mut object.fields)
            .for_each(forget_uniqueness);
    }
    let options = DiffOptions {
        meaning_changed,
        partial,
    };
    let mut found = if is_against_tables {
        let located = Located::new(&old, &new, schema.as_deref())?;
        require_known_columns(&old, &located.tables, &remarks[1])?;
        located.diff(&old, &options)
    } else if formats == (Format::Sql, Format::Sql) {
        let doubt = unknown_stand_in(&old, &new, &remarks);
        let found = diff_sql((old, &remarks[0]), (new, &remarks[1]), &options);
        let breaks = found
            .changes
            .iter()
            .any(|change| change.level == Level::Breaking);
        if let Some(view) = doubt.filter(|_| !breaks) {
            return Err(view.problem("new SQL").hint("only a view that selects plain columns and every row of one table can stand in for a table"));
        }
        found
    } else if formats.1 == Format::Contract {
        diff_with(&old, &new, &options)
    } else {
        diff_schemas(&old, &new, &options)
    };
    let mut removed = found
        .changes
        .iter()
        .filter(|change| change.rule == RuleId::ObjectRemoved);
    if let Some(statement) = removed.find_map(|change| remarks[1].opaque.get(&change.path)) {
        return Err(statement.problem("new SQL"));
    }
    found.changes.extend(of_models);
    found
        .changes
        .sort_by_key(|change| std::cmp::Reverse(change.level));
    rule_out_undocumented(found, &incomplete)
}

/// A statement that both sides have is shared history, and no change.
fn require_applied(old: &[Unapplied], new: &[Unapplied]) -> Result<(), Problem> {
    let mut only_old: Vec<_> = old.iter().collect();
    for statement in new {
        match only_old
            .iter()
            .position(|other| other.spelling == statement.spelling)
        {
            Some(at) => only_old.remove(at),
            None => return Err(statement.problem("new SQL")),
        };
    }
    only_old
        .first()
        .map_or(Ok(()), |statement| Err(statement.problem("old SQL")))
}

/// `tables` has those that the contract speaks of under the contract's names.
fn require_known_columns(
    promised: &Contract,
    tables: &Contract,
    remarks: &Remarks,
) -> Result<(), Problem> {
    let names: HashSet<&String> = promised.objects.iter().map(|object| &object.name).collect();
    let mut tables = tables.objects.iter();
    let Some(unknown) = tables.find(|table| table.fields.is_empty() && names.contains(&table.name))
    else {
        return Ok(());
    };
    let stored = unknown.physical_name.as_ref().unwrap_or(&unknown.name);
    let name = stored.rsplit('.').next().unwrap_or(stored);
    let mut statements = remarks.opaque.iter();
    Err(
        match statements.find(|(own, _)| own.eq_ignore_ascii_case(name)) {
            Some((_, statement)) => statement.problem("SQL"),
            None => failure(
                "could-not-tell",
                format!("the SQL does not list the columns of `{name}`"),
            ),
        },
    )
}

/// A view in the place of a table, which is not known to show that table's rows and columns.
fn unknown_stand_in<'a>(
    old: &Contract,
    new: &Contract,
    [before, after]: &'a [Remarks; 2],
) -> Option<&'a Unapplied> {
    let stored = |object: &Object| {
        object
            .physical_name
            .as_ref()
            .unwrap_or(&object.name)
            .to_lowercase()
    };
    let is_table = |object: &&Object| {
        object.physical_type.as_deref() == Some("table")
            || (before.successors.contains(&object.name)
                && before.mirrors.contains_key(&object.name))
    };
    let tables: HashSet<String> = old.objects.iter().filter(is_table).map(stored).collect();
    let mut unknown = (new.objects.iter())
        .filter(|view| tables.contains(&stored(view)) && !after.mirrors.contains_key(&view.name));
    unknown.find_map(|view| after.queries.get(&view.name))
}

/// A view whose columns are unknown is unchanged only if its statement is.
fn require_same_opaque(old: &Remarks, new: &Remarks) -> Result<(), Problem> {
    for (name, before) in &old.opaque {
        match new.opaque.get(name) {
            Some(after) if after.spelling == before.spelling => {}
            Some(after) => return Err(after.problem("new SQL")),
            None => return Err(before.problem("old SQL")),
        }
    }
    Ok(())
}

/// Once dbt no longer enforces a model's contract, any change to its SQL may change its columns.
fn enforcement_changes(old: &Imported, new: &Imported) -> Vec<Change> {
    let model = |name: &str, quality| Contract {
        objects: vec![Object {
            name: name.to_owned(),
            quality,
            ..Object::default()
        }],
        ..Contract::default()
    };
    let rule = QualityRule {
        description: Some("dbt enforces the model's contract".into()),
        ..QualityRule::default()
    };
    let is_released =
        |name: &&str| old.models.enforced.contains(*name) && !new.models.enforced.contains(*name);
    let released = new.object_names().filter(is_released);
    released
        .flat_map(|name| diff(&model(name, vec![rule.clone()]), &model(name, Vec::new())).changes)
        .collect()
}

pub(crate) fn forget_uniqueness(field: &mut Field) {
    field.unique = false;
    field.quality.clear();
    field
        .fields
        .iter_mut()
        .chain(field.items.as_deref_mut())
        .for_each(forget_uniqueness);
}

/// Each dbt model has an owner of its own, which the project as one contract cannot show.
fn ownership_changes(old: &Imported, new: &Imported) -> Vec<Change> {
    let ownership = |model: &Contract| Contract {
        owner: model.owner.clone(),
        domain: model.domain.clone(),
        ..Contract::default()
    };
    let after: HashMap<&str, &Contract> = new
        .parts()
        .iter()
        .map(|model| (model.id.as_str(), model))
        .collect();
    let of_model = |before: &Contract| {
        let changes = after
            .get(before.id.as_str())
            .map(|after| diff(&ownership(before), &ownership(after)).changes);
        let placed = |change: Change| Change {
            path: before.id.clone(),
            message: format!("`{}`: {}", before.id, change.message),
            ..change
        };
        changes
            .into_iter()
            .flatten()
            .map(placed)
            .collect::<Vec<_>>()
    };
    old.parts().iter().flat_map(of_model).collect()
}

/// A column that a dbt project does not document may still be there.
fn rule_out_undocumented(mut found: Diff, incomplete: &[String]) -> Result<Diff, Problem> {
    let incomplete: HashSet<String> = incomplete.iter().map(|name| name.to_lowercase()).collect();
    let is_doubtful = |change: &Change| {
        change.rule == RuleId::FieldRemoved
            && change
                .path
                .split('.')
                .next()
                .is_some_and(|object| incomplete.contains(&object.to_lowercase()))
    };
    let doubtful: Vec<String> = found
        .changes
        .iter()
        .filter(|change| is_doubtful(change))
        .map(|change| format!("`{}`", change.path))
        .collect();
    if !doubtful.is_empty()
        && found
            .changes
            .iter()
            .all(|change| change.level < Level::Breaking || is_doubtful(change))
    {
        let problem = failure(
            "could-not-tell",
            format!(
                "could not tell whether these were removed or are only undocumented: {}",
                some_of(&doubtful)
            ),
        );
        return Err(problem.hint(
            "run `dbt docs generate` and use target/manifest.json with catalog.json beside it, or enforce the model's contract",
        ));
    }
    for change in found
        .changes
        .iter_mut()
        .filter(|change| is_doubtful(change))
    {
        change.message.push_str(", or is only undocumented");
    }
    Ok(found)
}
