//! A source's tables, indexed once for any number of contracts.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use contract::problem::failure;
use contract::{Change, Contract, DiffOptions, Expressible, Located, Object, Problem, diff_with};

use super::Rename;
use super::merging::Kind;
use crate::import::records::Records;
use crate::import::{Format, Imported};

pub struct Source {
    pub(super) kind: Kind,
    pub(super) files: Option<Files>,
    /// Whether its format can state every limit, so that one which it leaves out is gone.
    pub(super) states_limits: bool,
    /// One contract for each table, model or message, as `import` gives them.
    pub(super) parts: Vec<Contract>,
    pub(super) id_prefix: String,
    pub(super) renames: Vec<Rename>,
    /// The parts' objects with all that a comparison needs, and then those whose columns are not known.
    tables: Vec<Object>,
    /// What the SQL dropped.
    tags: HashSet<String>,
    by_name: HashMap<String, Vec<usize>>,
    by_former_name: HashMap<String, Vec<usize>>,
    records: Arc<Records>,
    schemas: BTreeSet<String>,
    uses_default_schema: bool,
    /// The schema that stands for a contract's own.
    schema: Option<String>,
    /// dbt models whose columns are only those that someone documented.
    incomplete: HashSet<String>,
}

/// What a source of files, or of a lake's tables, was given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Files {
    /// It says nothing about any other table.
    OneTable,
    Folder,
}

/// The table that an object of a contract speaks of.
#[derive(Debug, Clone)]
pub struct Found {
    pub(super) index: usize,
    pub(super) table: Object,
    pub(super) is_renamed: bool,
    /// As a comparison takes it, under the object's name.
    pub compared: Object,
}

pub(super) fn stored(object: &Object) -> &str {
    object.physical_name.as_deref().unwrap_or(&object.name)
}

fn key(name: &str) -> String {
    let own = name.rsplit('.').next().unwrap_or(name);
    own.trim_matches(['"', '`', '[', ']']).to_lowercase()
}

fn is_in_default_schema(table: &str) -> bool {
    table
        .rsplit('.')
        .nth(1)
        .is_none_or(contract::diff::is_default_schema)
}

fn could_not_tell(message: String) -> Problem {
    failure("could-not-tell", message)
}

impl Source {
    /// With an `id_prefix`, only the contracts that have it are this source's.
    pub fn new(
        mut imported: Imported,
        renames: &[Rename],
        id_prefix: &str,
    ) -> Result<Self, Problem> {
        let kind = match imported.format {
            Format::Sql | Format::Prisma | Format::Rails => Kind::Tables,
            Format::Dbt => Kind::Dbt,
            Format::Avro | Format::JsonSchema | Format::Protobuf | Format::Glue => Kind::Messages,
            Format::Contract => {
                let message =
                    "it is a contract, and no database, DDL, dbt project or message's schema";
                return Err(failure("not-a-schema", message));
            }
        };
        for rename in renames {
            rename.state_in(&mut Vec::from_iter(imported.objects_mut()))?;
        }
        let (schema, incomplete) = (
            imported.schema.take(),
            std::mem::take(&mut imported.incomplete),
        );
        let Contract { objects, tags, .. } = imported.clone().into_tables()?;
        let mut source = Self {
            kind,
            files: None,
            states_limits: matches!(imported.format, Format::JsonSchema | Format::Dbt),
            records: Arc::clone(&imported.records),
            parts: imported.into_contracts(),
            id_prefix: id_prefix.to_owned(),
            renames: renames.to_vec(),
            tables: Vec::new(),
            tags: tags.into_iter().collect(),
            by_name: HashMap::new(),
            by_former_name: HashMap::new(),
            schemas: BTreeSet::new(),
            uses_default_schema: objects.iter().any(|own| is_in_default_schema(stored(own))),
            schema,
            incomplete: incomplete.into_iter().collect(),
        };
        for (index, table) in objects.iter().enumerate() {
            source
                .by_name
                .entry(source.key_of(table))
                .or_default()
                .push(index);
            for name in &table.former_names {
                source
                    .by_former_name
                    .entry(key(name))
                    .or_default()
                    .push(index);
            }
            source.schemas.extend(
                stored(table)
                    .rsplit_once('.')
                    .map(|(schema, _)| schema.to_owned()),
            );
        }
        source.tables = objects;
        Ok(source)
    }

    /// Only then are contracts about a bucket compared with it.
    pub fn of_files(self, files: Option<Files>) -> Self {
        Self { files, ..self }
    }

    /// One for each table, in the order that [`super::Assignment::new_tables`] counts in.
    pub fn contracts(&self) -> &[Contract] {
        &self.parts
    }

    fn key_of(&self, object: &Object) -> String {
        match self.kind {
            Kind::Tables => key(stored(object)),
            Kind::Dbt | Kind::Messages => object.name.to_lowercase(),
        }
    }

    pub(super) fn has_dropped(&self, object: &Object) -> bool {
        self.tags
            .contains(&contract::diff::dropped_tag(&self.key_of(object)))
    }

    /// Where its own name is a guess, a message is taken for the only object of the only contract.
    pub(super) fn only_message(&self, contract: &Contract) -> Option<Found> {
        let ([_], [object]) = (&self.tables[..], &contract.objects[..]) else {
            return None;
        };
        (self.kind == Kind::Messages).then(|| self.found(0, object, false))
    }

    fn found(&self, index: usize, object: &Object, is_renamed: bool) -> Found {
        let table = self.parts.get(index).and_then(|part| part.objects.first());
        Found {
            index,
            table: table.unwrap_or(&self.tables[index]).clone(),
            is_renamed,
            compared: Object {
                name: object.name.clone(),
                physical_name: object.physical_name.clone(),
                ..self.tables[index].clone()
            },
        }
    }

    /// One for each object. `claimed` has the stored names of all contracts' objects, since a table
    /// that has a contract under its very name is not another's for being named much like it.
    pub(super) fn locate(
        &self,
        contract: &Contract,
        claimed: &HashSet<&str>,
    ) -> Result<Vec<Option<Found>>, Problem> {
        let among = |names: &'_ HashMap<String, Vec<usize>>, object: &Object| {
            let all = names
                .get(&self.key_of(object))
                .into_iter()
                .flatten()
                .copied();
            let name = |at: usize| {
                self.parts
                    .get(at)
                    .and_then(|part| part.objects.first())
                    .map_or("", stored)
            };
            Vec::from_iter(
                all.filter(|at| name(*at) == stored(object) || !claimed.contains(name(*at))),
            )
        };
        let namesakes =
            Vec::from_iter(contract.objects.iter().map(|own| among(&self.by_name, own)));
        let mut all = match self.kind {
            Kind::Tables => self.locate_tables(contract, &namesakes)?,
            Kind::Dbt | Kind::Messages => (contract.objects.iter().zip(&namesakes))
                .map(|(object, own)| Some(self.found(*own.first()?, object, false)))
                .collect(),
        };
        for (object, found) in contract.objects.iter().zip(&mut all) {
            if found.is_none() {
                *found = among(&self.by_former_name, object)
                    .last()
                    .map(|at| self.found(*at, object, true));
            }
            if found.is_none()
                && let Some(record) = self.records.find(contract, object)?
            {
                let mut all = self
                    .by_name
                    .get(&record.name.to_lowercase())
                    .into_iter()
                    .flatten();
                let at = all.find(|at| self.tables[**at].name == record.name);
                *found = at.map(|at| self.found(*at, object, false));
            }
            found
                .iter()
                .try_for_each(|found| self.require_known_columns(object, found))?;
        }
        Ok(all)
    }

    fn locate_tables(
        &self,
        contract: &Contract,
        namesakes: &[Vec<usize>],
    ) -> Result<Vec<Option<Found>>, Problem> {
        let numbered = |at: &usize| Object {
            id: Some(at.to_string()),
            ..self.tables[*at].clone()
        };
        let mut objects = Vec::from_iter(
            BTreeSet::from_iter(namesakes.iter().flatten())
                .into_iter()
                .map(numbered),
        );
        // These only say which schemas there are.
        objects.extend(self.schemas.iter().map(|schema| Object {
            physical_name: Some(format!("{schema}.")),
            ..Object::default()
        }));
        let database = Contract {
            objects,
            ..Contract::default()
        };
        let located = Located::new(contract, &database, self.schema.as_deref())?
            .tables
            .objects;
        let mut located: HashMap<String, Object> = located
            .into_iter()
            .map(|own| (own.name.clone(), own))
            .collect();
        let mut all = Vec::new();
        for object in &contract.objects {
            let compared = located.remove(&object.name);
            let Some((index, compared)) =
                compared.and_then(|own| Some((own.id.as_deref()?.parse().ok()?, own)))
            else {
                all.push(None);
                continue;
            };
            if self.is_only_a_namesake(contract, object, index)? {
                all.push(None);
                continue;
            }
            let mut found = self.found(index, object, false);
            require_no_guess(object, &found.compared, &compared)?;
            // A view that stands in for the table has that table's promises.
            if found.table.is_view() && !compared.is_view() {
                found.table = Object {
                    physical_type: compared.physical_type.clone(),
                    ..self.tables[index].clone()
                };
                found.table.replace_view_rows(None);
                for column in &mut found.table.fields {
                    column.replace_transform_logic(None);
                    column.tags.clear();
                }
            }
            found.compared = compared;
            all.push(Some(found));
        }
        Ok(all)
    }

    /// A contract that names no schema means the default one, where the source uses that at all.
    fn is_only_a_namesake(
        &self,
        contract: &Contract,
        object: &Object,
        index: usize,
    ) -> Result<bool, Problem> {
        let table = stored(&self.tables[index]);
        let mut settings = contract.servers.iter().flat_map(|own| &own.location);
        let names_schema = self.schema.is_some()
            || stored(object).contains('.')
            || settings.any(|(key, _)| key == "schema" || key == "dataset");
        if names_schema || !self.uses_default_schema || is_in_default_schema(table) {
            return Ok(false);
        } else if self.has_dropped(object) {
            return Ok(true);
        }
        Err(could_not_tell(format!(
            "could not tell whether `{}` is gone, or means `{table}`",
            object.name
        ))
        .hint(format!(
            "give it `physicalName: {table}`, or set the contract's `status` to `retired`"
        )))
    }

    fn require_known_columns(&self, object: &Object, found: &Found) -> Result<(), Problem> {
        let name = &found.table.name;
        if found.table.fields.is_empty() && !object.fields.is_empty() {
            return Err(could_not_tell(format!(
                "the source does not list the columns of `{name}`"
            ))
            .hint("use a database that has been built from it"));
        }
        if !self.incomplete.contains(name) {
            return Ok(());
        }
        let partners = contract::diff::stated_partners(&object.fields, &found.table.fields);
        match object.fields.iter().zip(partners).find(|(_, partner)| partner.is_none()) {
            Some((field, _)) => Err(could_not_tell(format!(
                "could not tell whether `{name}.{}` was removed or is only undocumented",
                field.name
            ))
            .hint("run `dbt docs generate` and use target/manifest.json with catalog.json beside it, or enforce the model's contract")),
            None => Ok(()),
        }
    }

    /// For a contract whose objects were found before, and have the source's names now.
    pub(super) fn locate_again(&self, contract: &Contract) -> Result<Vec<Option<Found>>, Problem> {
        let found = self.locate(contract, &HashSet::new())?;
        Ok(match found.iter().all(Option::is_none) {
            true => Vec::from_iter(self.only_message(contract).map(Some)),
            false => found,
        })
    }

    /// What `gate --contract` would find.
    pub fn differences(&self, contract: &Contract) -> Result<Vec<Change>, Problem> {
        let found = self.locate_again(contract)?.into_iter().flatten();
        let tables = Contract {
            objects: found.map(|own| own.compared).collect(),
            ..Contract::default()
        };
        let mut promised = contract.clone();
        let partial = match self.kind {
            Kind::Tables => Expressible::database(),
            Kind::Dbt => Expressible::dbt(),
            Kind::Messages => {
                let fields = promised.objects.iter_mut().flat_map(|own| &mut own.fields);
                fields.for_each(crate::import::forget_uniqueness);
                Expressible::dbt()
            }
        };
        let options = DiffOptions {
            partial: Some(partial),
            ..DiffOptions::default()
        };
        Ok(diff_with(&promised, &tables, &options).changes)
    }
}

/// Adding the column that stands in a moved one's place would hide a break.
fn require_no_guess(object: &Object, stated: &Object, located: &Object) -> Result<(), Problem> {
    let mut pairs = stated.fields.iter().zip(&located.fields);
    let Some((_, guessed)) = pairs.find(|(own, other)| own.former_names != other.former_names)
    else {
        return Ok(());
    };
    let (table, old, new) = (&object.name, guessed.former_names.join(""), &guessed.name);
    Err(could_not_tell(format!(
        "could not tell whether `{table}.{old}` was renamed: `{new}` stands in its place, and a later column has its name"
    ))
    .hint(format!("if so, pass --rename {table}.{old}={new} to `sync`; if not, correct the contract's `columnOrder`")))
}
