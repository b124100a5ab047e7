//! Follows a column back through tables without a contract, to the fields that it comes from.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::rc::Rc;

use api::{BuiltTable, Flow, Origin};
use contract::path::is_within;

use crate::Catalog;
use crate::analysis::{
    Key, Lineage, NESTING, Name, Outcome, Part, Relation, Rest, Source, Why, distance, key, then,
};
use crate::catalog::{Match, fields};
use crate::tables::{Kind, TableId, Tables};

/// How many of the columns between an origin and its table are named.
const MAX_STEPS: usize = 32;

/// A field, an object or an object's rows.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Spot<'c> {
    pub contract: &'c str,
    pub path: Rc<str>,
}

/// How a spot gets to a column.
#[derive(Clone)]
pub(super) struct Reach {
    pub flow: Flow,
    pub why: Why,
    through: Rc<[Rc<str>]>,
}

impl Reach {
    fn direct(flow: Flow, why: Why) -> Self {
        Self {
            flow,
            why,
            through: Rc::default(),
        }
    }

    fn rank(&self) -> (u8, usize) {
        (distance(self.flow), self.through.len())
    }
}

#[derive(Clone, Default)]
pub(super) struct Reaches<'c>(pub BTreeMap<Spot<'c>, Reach>);

impl<'c> Reaches<'c> {
    /// Keeps the most direct way and the greatest doubt. Returns whether either is new.
    fn offer(&mut self, spot: &Spot<'c>, reach: Reach) -> bool {
        let Some(own) = self.0.get_mut(spot) else {
            self.0.insert(spot.clone(), reach);
            return true;
        };
        let (is_better, is_less_sure) = (reach.rank() < own.rank(), reach.why > own.why);
        let why = own.why.max(reach.why);
        if is_better {
            *own = reach;
        }
        own.why = why;
        is_better || is_less_sure
    }

    pub fn into_origins(self) -> Vec<Origin> {
        let origin = |(spot, reach): (Spot, Reach)| Origin {
            contract: spot.contract.to_owned(),
            path: spot.path.to_string(),
            flow: reach.flow,
            through: reach.through.iter().map(|step| step.to_string()).collect(),
        };
        self.0.into_iter().map(origin).collect()
    }
}

pub(super) struct Origins<'a, 'c> {
    catalog: &'c Catalog,
    pub tables: &'a Tables<'c>,
    /// What is written to each table without a contract.
    contents: HashMap<TableId, Vec<&'a Relation>>,
    /// The columns that each is known to have.
    names: HashMap<TableId, BTreeMap<Key, Name>>,
    solved: HashMap<Source, Reaches<'c>>,
}

/// A node that is built from a source, the source, its flow and its name as a step.
type Use = (Source, Source, Flow, Option<Rc<str>>);

/// The source without the names that are nested in its column, and without its doubt.
fn node(source: &Source) -> Source {
    let part = match &source.part {
        Part::Column(path) => Part::Column(
            path.split_once(NESTING)
                .map_or(path.clone(), |(name, _)| name.into()),
        ),
        Part::All(_) => Part::All(Why::Asked),
        other => other.clone(),
    };
    Source { part, ..*source }
}

impl<'a, 'c> Origins<'a, 'c> {
    pub fn new(
        catalog: &'c Catalog,
        tables: &'a Tables<'c>,
        outcomes: impl Iterator<Item = &'a Outcome>,
    ) -> Self {
        let mut contents = HashMap::<TableId, Vec<&Relation>>::new();
        let mut heirs = HashMap::<TableId, Vec<(TableId, &Vec<Key>)>>::new();
        let mut queue = VecDeque::new();
        for write in outcomes.flat_map(|outcome| &outcome.writes) {
            if tables.contract_of(write.table).is_some() {
                continue;
            }
            contents
                .entry(write.table)
                .or_default()
                .push(&write.content);
            let names = write
                .content
                .columns()
                .iter()
                .filter_map(|column| column.name.as_ref());
            queue.extend(names.map(|name| (write.table, name)));
            for rest in &write.content.rest {
                if let Rest::Table { table, except, .. } = rest {
                    heirs.entry(*table).or_default().push((write.table, except));
                }
            }
        }
        for (table, known) in tables.all.iter().enumerate() {
            if matches!(known.kind, Kind::Earlier(_)) {
                queue.extend(
                    tables
                        .listed_columns(table)
                        .iter()
                        .map(|name| (table, name)),
                );
            }
        }
        // `SELECT *` hands on the columns that the table was only later found to have.
        let mut names = HashMap::<TableId, BTreeMap<Key, Name>>::new();
        while let Some((table, name)) = queue.pop_front() {
            let own = names.entry(table).or_default();
            if !own.contains_key(&name.key) {
                own.insert(name.key.clone(), name.clone());
                let heirs = heirs.get(&table).into_iter().flatten();
                let heirs = heirs.filter(|(_, except)| !except.contains(&name.key));
                queue.extend(heirs.map(|(heir, _)| (*heir, name)));
            }
        }
        Self {
            catalog,
            tables,
            contents,
            names,
            solved: HashMap::new(),
        }
    }

    pub fn names(&self, table: TableId) -> impl Iterator<Item = &Name> {
        self.names
            .get(&table)
            .into_iter()
            .flat_map(BTreeMap::values)
    }

    /// Adds the spots that a source comes from.
    pub fn gather(&mut self, source: &Source, flow: Flow, into: &mut Reaches<'c>) {
        if self.tables.contract_of(source.table).is_none() {
            self.solve(node(source));
        }
        for (spot, reach) in self.known(source, flow) {
            into.offer(&spot, reach);
        }
    }

    fn known(&self, source: &Source, flow: Flow) -> Vec<(Spot<'c>, Reach)> {
        if let Some(of) = self.tables.contract_of(source.table) {
            return in_contract(of, &source.part, flow);
        }
        let reaches = self
            .solved
            .get(&node(source))
            .into_iter()
            .flat_map(|reaches| &reaches.0);
        let step = self.step(source);
        reaches
            .flat_map(|(spot, reach)| self.carry(spot, reach, source, flow, &step))
            .collect()
    }

    /// The name of a column on the way. One that is not listed may be a literal.
    fn step(&self, source: &Source) -> Option<Rc<str>> {
        let table = &self.tables.all[source.table];
        let (Part::Column(column), Kind::Plain | Kind::Earlier(_)) =
            (node(source).part, table.kind)
        else {
            return None;
        };
        let name = self
            .names
            .get(&source.table)
            .and_then(|names| names.get(&column));
        Some(
            format!(
                "{}.{}",
                table.address.name,
                name.map_or("*", |name| &name.written)
            )
            .into(),
        )
    }

    /// Takes a spot that has got to a source one step further.
    fn carry(
        &self,
        spot: &Spot<'c>,
        reach: &Reach,
        source: &Source,
        flow: Flow,
        step: &Option<Rc<str>>,
    ) -> Vec<(Spot<'c>, Reach)> {
        let mut next = Reach {
            flow: then(reach.flow, flow),
            ..reach.clone()
        };
        if step.is_some() && reach.through.len() < MAX_STEPS {
            next.through = reach.through.iter().chain(step).cloned().collect();
        }
        let nested = match &source.part {
            Part::Column(path) => Vec::from_iter(path.split(NESTING).skip(1)),
            Part::All(why) => {
                next.why = next.why.max(*why);
                Vec::new()
            }
            _ => Vec::new(),
        };
        if nested.is_empty() {
            return vec![(spot.clone(), next)];
        }
        let objects = self
            .catalog
            .outline(spot.contract)
            .into_iter()
            .flat_map(|outline| &outline.objects);
        let mut objects =
            objects.filter(|object| reach.flow == Flow::Copied && *object.name != *spot.path);
        let inner = objects.find_map(|object| fields::nested_in(object, &spot.path));
        let paths = fields::follow(&spot.path, inner.unwrap_or_default(), &nested);
        paths
            .into_iter()
            .map(|path| at_path(spot.contract, path, next.clone()))
            .collect()
    }

    /// Finds all that is not solved behind a node, and lets spots flow until none gets further.
    /// So cycles end, and no chain is too long.
    fn solve(&mut self, start: Source) {
        if self.solved.contains_key(&start) {
            return;
        }
        let mut users = HashMap::<Source, Vec<Use>>::new();
        let (mut open, mut queue) = (vec![start.clone()], VecDeque::new());
        users.insert(start, Vec::new());
        while let Some(current) = open.pop() {
            let mut reaches = self.earlier(&current);
            for (source, flow) in self.inputs(&current).iter() {
                let input = node(source);
                let is_final = self.tables.contract_of(source.table).is_some()
                    || self.solved.contains_key(&input);
                if is_final && !users.contains_key(&input) {
                    for (spot, reach) in self.known(source, *flow) {
                        reaches.offer(&spot, reach);
                    }
                    continue;
                }
                open.extend((!users.contains_key(&input)).then(|| input.clone()));
                users.entry(input).or_default().push((
                    current.clone(),
                    source.clone(),
                    *flow,
                    self.step(source),
                ));
            }
            queue.extend(reaches.0.keys().map(|spot| (current.clone(), spot.clone())));
            self.solved.insert(current, reaches);
        }
        while let Some((current, spot)) = queue.pop_front() {
            let reach = self.solved[&current].0[&spot].clone();
            for (user, source, flow, step) in &users[&current] {
                for (spot, reach) in self.carry(&spot, &reach, source, *flow, step) {
                    if self
                        .solved
                        .get_mut(user)
                        .is_some_and(|own| own.offer(&spot, reach))
                    {
                        queue.push_back((user.clone(), spot));
                    }
                }
            }
        }
    }

    fn inputs(&self, node: &Source) -> Lineage {
        let mut inputs = Lineage::default();
        if matches!(node.part, Part::All(_)) {
            let columns = self
                .names(node.table)
                .map(|name| Part::Column(name.key.clone()));
            for part in columns.chain([Part::Others]) {
                inputs.insert(&Source { part, ..*node }, Flow::Copied);
            }
            return inputs;
        }
        for content in self.contents.get(&node.table).into_iter().flatten() {
            match &node.part {
                Part::Column(name) => inputs.add(&content.column(name), Flow::Copied),
                Part::Rows => inputs.add(&content.rows, Flow::Filters),
                _ => inputs.add(&content.others(), Flow::Copied),
            }
        }
        inputs
    }

    /// What an earlier survey found for a node.
    fn earlier(&self, node: &Source) -> Reaches<'c> {
        let mut reaches = Reaches::default();
        let Kind::Earlier(table) = self.tables.all[node.table].kind else {
            return reaches;
        };
        let origins = match &node.part {
            Part::Column(name) => {
                let column = table
                    .columns
                    .iter()
                    .find(|column| key(&column.name) == *name);
                column.map_or(&table.others, |column| &column.from)
            }
            Part::Others => &table.others,
            Part::Rows => {
                for spot in self.objects_in(table) {
                    reaches.offer(&spot, Reach::direct(Flow::Filters, Why::Asked));
                }
                &table.rows
            }
            Part::All(_) => return reaches,
        };
        for origin in origins {
            let is_whole = self.object_of(&origin.contract, &origin.path) == origin.path;
            let spot = Spot {
                contract: &origin.contract,
                path: origin.path.as_str().into(),
            };
            let reach = Reach {
                flow: origin.flow,
                why: if is_whole { Why::Unstated } else { Why::Asked },
                through: origin
                    .through
                    .iter()
                    .map(|step| step.as_str().into())
                    .collect(),
            };
            reaches.offer(&spot, reach);
        }
        reaches
    }

    /// The rows of each object that a table has a field of.
    fn objects_in(&self, table: &'c BuiltTable) -> impl Iterator<Item = Spot<'c>> {
        let origins = table
            .columns
            .iter()
            .flat_map(|column| &column.from)
            .chain(&table.others);
        origins.map(|origin| Spot {
            contract: &origin.contract,
            path: format!("{}[]", self.object_of(&origin.contract, &origin.path)).into(),
        })
    }

    pub fn object_of<'p>(&self, contract: &str, path: &'p str) -> &'p str {
        let mut objects = self
            .catalog
            .outline(contract)
            .into_iter()
            .flat_map(|outline| &outline.objects);
        let length = objects
            .find(|object| is_within(path, &object.name))
            .map(|object| object.name.len());
        &path[..length.or(path.find(['.', '['])).unwrap_or(path.len())]
    }
}

fn at_path(
    contract: &str,
    (path, is_exact): (String, bool),
    mut reach: Reach,
) -> (Spot<'_>, Reach) {
    if !is_exact {
        reach.flow = then(reach.flow, Flow::Computed);
    }
    let path = path.into();
    (Spot { contract, path }, reach)
}

fn in_contract<'c>(
    (outline, object): Match<'c>,
    part: &Part,
    flow: Flow,
) -> Vec<(Spot<'c>, Reach)> {
    let name = object.map_or("", |object| &object.name);
    let listed = object.map_or(&[][..], |object| &object.fields);
    let whole = || vec![(name.to_owned(), true)];
    let (paths, why) = match part {
        Part::All(why) => (whole(), *why),
        Part::Rows if object.is_some() => (vec![(format!("{name}[]"), true)], Why::Asked),
        _ if listed.is_empty() => (whole(), Why::Asked),
        Part::Column(path) => {
            let mut paths = fields::follow(name, listed, &Vec::from_iter(path.split(NESTING)));
            paths.retain(|(path, _)| path != name);
            (paths, Why::Asked)
        }
        Part::Rows | Part::Others => (Vec::new(), Why::Asked),
    };
    paths
        .into_iter()
        .map(|path| at_path(&outline.id, path, Reach::direct(flow, why)))
        .collect()
}
