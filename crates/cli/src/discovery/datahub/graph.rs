//! Turns DataHub's entities into readers and links.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use api::{Doubt, Flow, ReaderKind};
use contract::address::Address;
use queries::{Columns, Link, Ran, Reader, ReaderId, SourceId, Sql, Survey};
use url::Url;

use super::entities::{Entities, Entity, Role};
use super::urns::{self, Dataset};

#[derive(Default)]
pub struct Told {
    pub has_lineage: bool,
    pub not_production: usize,
}

/// The columns that are named of each dataset, by its URN.
type Inputs<'a> = BTreeMap<&'a str, BTreeSet<String>>;

struct Graph<'a> {
    entities: &'a Entities,
    source: SourceId,
    /// For a node of dbt, the table that it is or builds.
    twins: HashMap<&'a str, &'a str>,
}

pub fn report(entities: &Entities, source: SourceId, survey: &mut Survey) -> Told {
    let mut graph = Graph {
        entities,
        source,
        twins: HashMap::new(),
    };
    graph.twins = graph.twins();
    let mut told = Told::default();
    let mut present = Vec::new();
    for (urn, entity) in &entities.by_urn {
        let has_lineage = !inputs(entity).is_empty() || entity.urns(Role::Part).next().is_some();
        let is_reader = matches!(
            urns::kind(urn),
            "dataset" | "dataJob" | "chart" | "dashboard"
        );
        told.has_lineage |= is_reader && (has_lineage || entity.is_removed());
        if !is_reader || !has_lineage || entity.is_removed() {
            continue;
        }
        match graph.is_production(urn, entity) {
            true => present.push((urn.as_str(), entity)),
            false => told.not_production += 1,
        }
    }
    let all = || present.iter().map(|(_, entity)| *entity);
    let used = behind_charts(&present);
    let built_by_jobs = HashSet::<(&str, &str)>::from_iter(all().flat_map(|job| {
        let outputs = job.urns(Role::Output);
        outputs.flat_map(move |to| inputs(job).into_keys().map(move |from| (from, to)))
    }));
    for (urn, entity) in &present {
        let mut reader = |kind| survey.reader(source, graph.reader(urn, entity, kind));
        match (urns::kind(urn), Dataset::parse(urn)) {
            (_, Some(dataset)) => {
                let is_job = |from: &&str| built_by_jobs.contains(&(*from, *urn));
                // What a BI tool only passes on counts for the charts that use it.
                let is_passed_on = dataset.is_of_bi_tool() && used.contains(urn);
                let kind = match entity.is_view() && dataset.platform != "dbt" {
                    true => ReaderKind::View,
                    false => ReaderKind::Model,
                };
                let is_reader = !is_passed_on && !inputs(entity).keys().all(is_job);
                let by = is_reader.then(|| reader(kind));
                graph.link(entity, &[*urn].into(), by, survey);
                match by {
                    Some(reader) => graph.read_sql(reader, urn, entity, survey),
                    None if is_passed_on => graph.filter_by_all(urn, entity, survey),
                    None => {}
                }
            }
            ("dataJob", _) => {
                let job = reader(ReaderKind::Job);
                let written = entity.edges().filter_map(|edge| urns::field(&edge.to));
                let outputs = entity.urns(Role::Output).chain(written.map(|(to, _)| to));
                let mut outputs = BTreeSet::from_iter(outputs);
                outputs.retain(|to| graph.address(to).is_some());
                graph.read_whole(job, entity, None, survey);
                graph.link(entity, &outputs, Some(job), survey);
            }
            ("chart", _) if used.contains(urn) => {}
            _ => {
                let dashboard = reader(ReaderKind::Dashboard);
                for inputs in graph.shown(entity) {
                    graph.read(dashboard, inputs, survey);
                }
            }
        }
    }
    told
}

/// All that some chart or dashboard shows or is built on.
fn behind_charts<'a>(present: &[(&'a str, &'a Entity)]) -> HashSet<&'a str> {
    let by_urn = HashMap::<_, _>::from_iter(present.iter().copied());
    let is_shown = |urn| matches!(urns::kind(urn), "chart" | "dashboard");
    let shown = present.iter().filter(|(urn, _)| is_shown(*urn));
    let (mut all, mut left) = (HashSet::new(), Vec::from_iter(shown.map(|(_, own)| *own)));
    while let Some(entity) = left.pop() {
        let behind = inputs(entity).into_keys().chain(entity.urns(Role::Part));
        let new = behind.filter(|urn| all.insert(*urn));
        left.extend(new.filter_map(|urn| by_urn.get(urn).copied()));
    }
    all
}

fn inputs(entity: &Entity) -> Inputs<'_> {
    let mut all = Inputs::new();
    let edges = entity.edges().map(|edge| edge.from.as_str());
    let stated = entity.urns(Role::Input).chain(entity.urns(Role::Original));
    for urn in stated.chain(edges) {
        match urns::field(urn) {
            Some((dataset, path)) => all.entry(dataset).or_default().extend([path]),
            None if urns::kind(urn) == "dataset" => drop(all.entry(urn).or_default()),
            None => {}
        }
    }
    all
}

impl<'a> Graph<'a> {
    /// DataHub has a table and its node in dbt as two datasets, of which one copies the other.
    fn twins(&self) -> HashMap<&'a str, &'a str> {
        let is_node = |urn| Dataset::parse(urn).is_some_and(|own| own.platform == "dbt");
        let name = |urn| Some(self.address(urn)?.dotted().to_lowercase());
        let mut twins = HashMap::new();
        for (urn, entity) in &self.entities.by_urn {
            for other in inputs(entity).into_keys() {
                let (node, table) = match (is_node(urn), is_node(other)) {
                    (true, false) => (urn.as_str(), other),
                    (false, true) => (other, urn.as_str()),
                    _ => continue,
                };
                if name(node).is_some() && name(node) == name(table) {
                    twins.insert(node, table);
                }
            }
        }
        twins
    }

    /// None for what is no dataset in production.
    fn address(&self, urn: &str) -> Option<Address> {
        let dataset = Dataset::parse(self.twins.get(urn).copied().unwrap_or(urn))?;
        let is_production = urns::is_production(dataset.environment);
        is_production.then(|| dataset.address(&self.entities.instances))
    }

    fn flow_of(&self, job: &str) -> Option<&'a Entity> {
        self.entities.by_urn.get(urns::nested(job)?.0)
    }

    fn is_production(&self, urn: &str, entity: &Entity) -> bool {
        let own = Dataset::parse(urn).map(|own| own.environment.to_owned());
        let flow = urns::nested(urn).filter(|_| urns::kind(urn) == "dataJob");
        let stated = entity.text("env").map(str::to_owned);
        let stage = own
            .or(stated)
            .or(flow.map(|(flow, _)| urns::last_part(flow)));
        stage.is_none_or(|stage| urns::is_production(&stage))
    }

    fn reader(&self, urn: &str, entity: &Entity, kind: ReaderKind) -> Reader {
        let own_name = (entity.text("name")).map_or_else(|| urns::last_part(urn), str::to_owned);
        let flow = self.flow_of(urn).filter(|_| kind == ReaderKind::Job);
        let name = match (Dataset::parse(urn), self.address(urn)) {
            (Some(own), _) if own.is_of_bi_tool() && entity.text("name").is_some() => own_name,
            (_, Some(address)) => address.dotted(),
            // Many flows have a task of one name.
            _ => match urns::nested(urn).and_then(|(flow, _)| urns::key(flow).split(',').nth(1)) {
                Some(id) => {
                    let flow = flow.and_then(|flow| flow.text("name"));
                    let flow = flow.map_or_else(|| urns::decoded(id), str::to_owned);
                    match own_name.contains('.') {
                        true => own_name,
                        false => format!("{flow}.{own_name}"),
                    }
                }
                None => own_name,
            },
        };
        let url = [entity].into_iter().chain(flow).find_map(|own| {
            let url = Url::parse(own.text("url")?).ok()?;
            let is_open = url.username().is_empty() && url.password().is_none();
            (is_open && matches!(url.scheme(), "http" | "https")).then(|| url.into())
        });
        let mut owners = Vec::new();
        for owned in [entity].into_iter().chain(flow) {
            // URNs are in order, so groups come before users.
            for owner in owned.urns(Role::Owner) {
                let known = self.entities.by_urn.get(owner);
                let key = if urns::kind(owner) == "corpGroup" {
                    "name"
                } else {
                    "email"
                };
                owners.push(urns::decoded(urns::key(owner)));
                owners.extend(known.and_then(|own| own.text(key)).map(str::to_owned));
            }
        }
        owners.dedup();
        Reader {
            key: urn.to_owned(),
            name,
            kind,
            url,
            owners,
        }
    }

    /// The inputs of a dashboard and of each of its parts.
    fn shown(&self, dashboard: &'a Entity) -> Vec<Inputs<'a>> {
        let (mut all, mut seen, mut left) = (Vec::new(), HashSet::new(), vec![dashboard]);
        while let Some(entity) = left.pop() {
            let parts = entity.urns(Role::Part).filter(|urn| seen.insert(*urn));
            let parts = parts.filter_map(|urn| self.entities.by_urn.get(urn));
            left.extend(parts.filter(|part| !part.is_removed()));
            all.push(inputs(entity));
        }
        // A dashboard may repeat its charts' datasets without their columns.
        if let [own, parts @ ..] = &mut all[..] {
            let is_repeated = |urn| parts.iter().any(|part| part.contains_key(urn));
            own.retain(|urn, columns| !columns.is_empty() || !is_repeated(*urn));
        }
        all
    }

    fn read(&self, reader: ReaderId, inputs: Inputs, survey: &mut Survey) {
        for (urn, names) in inputs {
            let names = Vec::from_iter(names);
            let columns = match names.is_empty() {
                true => Columns::Unknown(Doubt::Unstated),
                false => Columns::Named(&names),
            };
            if let Some(table) = self.address(urn) {
                survey.reads(reader, &table, columns, Ran::Unknown);
            }
        }
    }

    fn queries(&self, entity: &Entity) -> Vec<&'a Entity> {
        let urns = entity
            .urns(Role::Input)
            .filter(|urn| urns::kind(urn) == "query");
        urns.filter_map(|urn| self.entities.by_urn.get(urn))
            .collect()
    }

    /// The inputs of which any column may filter or join: all but the dataset itself and what it copies.
    fn filtering(&self, entity: &Entity, own: Option<&Address>) -> Vec<Address> {
        let originals = BTreeSet::from_iter(entity.urns(Role::Original));
        let urns = inputs(entity).into_keys();
        let tables =
            (urns.filter(|urn| !originals.contains(urn))).filter_map(|urn| self.address(urn));
        tables.filter(|table| Some(table) != own).collect()
    }

    fn read_whole(
        &self,
        reader: ReaderId,
        entity: &Entity,
        own: Option<&Address>,
        survey: &mut Survey,
    ) {
        for table in self.filtering(entity, own) {
            survey.reads(
                reader,
                &table,
                Columns::Unknown(Doubt::Unstated),
                Ran::Unknown,
            );
        }
    }

    /// For a dataset that is no reader itself, so that whoever reads it stands in.
    fn filter_by_all(&self, urn: &str, entity: &Entity, survey: &mut Survey) {
        let Some(to) = &self.address(urn) else { return };
        for from in &self.filtering(entity, Some(to)) {
            let link = Link {
                from,
                from_column: None,
                to,
                to_column: None,
                flow: Flow::Filters,
                by: None,
            };
            survey.link(self.source, &link);
        }
    }

    /// DataHub's lineage leaves out the columns that only filter or join. The SQL has them, and
    /// without it every column counts.
    fn read_sql(&self, reader: ReaderId, urn: &str, entity: &Entity, survey: &mut Survey) {
        let table = self.address(urn);
        let stored = [urn].into_iter().chain(inputs(entity).into_keys());
        let mut stored =
            stored.filter(|urn| Dataset::parse(urn).is_some_and(|own| !own.is_of_bi_tool()));
        let place = stored
            .find_map(|urn| self.address(urn))
            .map(|own| own.place);
        // A view's query repeats its definition.
        let texts = match entity.text("sql") {
            Some(own) => vec![own],
            None => (self.queries(entity).into_iter())
                .filter_map(|query| query.text("sql"))
                .collect(),
        };
        if texts.is_empty() {
            self.read_whole(reader, entity, table.as_ref(), survey);
        }
        for text in texts {
            let sql = Sql {
                text,
                place: place.as_ref(),
                builds: table.as_ref(),
                file: urn,
                ..Sql::default()
            };
            survey.sql(reader, &sql);
        }
    }

    /// Links the entity's inputs to the datasets that it is or writes.
    fn link(
        &self,
        entity: &Entity,
        outputs: &BTreeSet<&str>,
        by: Option<ReaderId>,
        survey: &mut Survey,
    ) {
        let mut link = |from: (&str, Option<&str>), to: (&str, Option<&str>), flow| {
            let ends = self.address(from.0).zip(self.address(to.0));
            if let Some((from_table, to_table)) = ends.filter(|(from, to)| from != to) {
                let link = Link {
                    from: &from_table,
                    from_column: from.1,
                    to: &to_table,
                    to_column: to.1.filter(|name| !may_quote_a_value(name)),
                    flow,
                    by,
                };
                survey.link(self.source, &link);
            }
        };
        let originals = BTreeSet::from_iter(entity.urns(Role::Original));
        let mut traced = HashSet::new();
        for edge in entity.edges() {
            let Some((to, column)) = urns::field(&edge.to) else {
                continue;
            };
            let (from, path) = urns::field(&edge.from).unzip();
            let from = from.unwrap_or(&edge.from);
            let is_copy = edge.is_copy || originals.contains(from);
            let flow = if is_copy {
                Flow::Copied
            } else {
                Flow::Computed
            };
            link((from, path.as_deref()), (to, Some(&column)), flow);
            traced.insert((from, path));
        }
        // A query's subjects may also hold columns that only filter or join.
        let subjects = Vec::from_iter(self.queries(entity).into_iter().map(inputs));
        for (from, named) in inputs(entity) {
            let others = subjects.iter().filter_map(|own| own.get(from)).flatten();
            let all = BTreeSet::from_iter(named.iter().chain(others));
            let is_traced = |path: &&String| traced.contains(&(from, Some((*path).clone())));
            // Without lineage between fields, a column that is read may go anywhere.
            let flow = if traced.is_empty() {
                Flow::Computed
            } else {
                Flow::Filters
            };
            for to in outputs {
                if all.is_empty() {
                    link((from, None), (to, None), flow);
                }
                for path in all.iter().filter(|path| !is_traced(path)) {
                    link((from, Some(path)), (to, None), flow);
                }
            }
        }
    }
}

/// A database may name a column after its expression, with the literals in it.
fn may_quote_a_value(column: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "_. $".contains(c);
    !column.chars().all(is_plain) || column.starts_with(|c: char| c.is_ascii_digit())
}
