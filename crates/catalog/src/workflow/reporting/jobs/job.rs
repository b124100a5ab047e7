//! All that the events of the last 31 days have said of one job.

use std::collections::{BTreeSet, HashMap, HashSet};

use api::{Doubt, ReaderKind, SourceKind};
use contract::address::{Address, says_production};
use formats::results::{Effect, Flow, Table};
use jiff::Timestamp;
use queries::{Columns, Link, Ran, Reader, Survey};
use serde::{Deserialize, Serialize};

use crate::base::words::one_line;
use crate::base::{clock, secrets};
use crate::features::field_lineage::{self, KEPT};

/// A job whose every run has other tables keeps its latest so many.
const MAX_RUNS: usize = 500;

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Run {
    flow: Flow,
    /// The time of its latest event.
    seen_at: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Job {
    pub(super) id: String,
    /// With its namespace.
    source: String,
    name: String,
    owners: Vec<String>,
    /// The time of the event that named them.
    #[serde(default)]
    owners_at: Timestamp,
    /// The latest first. Of those with the same tables, one that is finished.
    runs: Vec<Run>,
}

fn holds(all: &[String], some: &[String]) -> bool {
    some.iter().all(|name| all.binary_search(name).is_ok())
}

fn join(into: &mut Flow, other: Flow) {
    into.inputs.extend(other.inputs);
    into.outputs.extend(other.outputs);
    into.columns.extend(other.columns);
    into.itemised.extend(other.itemised);
    into.is_unfinished &= other.is_unfinished;
    into.is_check |= other.is_check;
    for (name, table) in other.tables {
        let known = into.tables.entry(name).or_insert_with(|| table.clone());
        if known.symlinks.is_empty() {
            known.symlinks = table.symlinks;
        }
    }
}

fn only_tests(flow: &Flow) -> bool {
    flow.is_check && flow.outputs.is_empty()
}

impl Job {
    /// `None` for an event that names no job, or a table outside production.
    pub(super) fn of(event: &Flow) -> Option<Self> {
        let mut targets = event.tables.values().flat_map(|table| &table.target);
        let name = event
            .job
            .as_deref()
            .filter(|_| targets.all(|own| says_production(own)))?;
        let namespace = event.namespace.as_deref().unwrap_or_default();
        let shown = |text: &str| one_line(&contract::name_without_secrets(text), 200);
        Some(Self {
            id: secrets::hash_parts([namespace, name]),
            source: match namespace {
                "" => shown(name),
                _ => format!("{}/{}", shown(namespace), shown(name)),
            },
            name: shown(name),
            owners: Vec::new(),
            owners_at: Timestamp::UNIX_EPOCH,
            runs: Vec::new(),
        })
        .filter(|job| !job.name.is_empty())
    }

    pub(super) fn add(&mut self, event: &Flow, now: Timestamp) {
        let mut seen_at = event.at.map_or(now, |at| at.min(now));
        if !event.owners.is_empty() && seen_at >= self.owners_at {
            self.owners_at = seen_at;
            self.owners =
                Vec::from_iter(event.owners.iter().take(20).map(|own| one_line(own, 200)));
        }
        let mut flow = Flow {
            job: None,
            namespace: None,
            owners: Vec::new(),
            at: None,
            ..event.clone()
        };
        let same_run = |run: &Run| run.flow.run.is_some() && run.flow.run == flow.run;
        if let Some(at) = self.runs.iter().position(same_run) {
            let known = self.runs.remove(at);
            seen_at = seen_at.max(known.seen_at);
            join(&mut flow, known.flow);
        }
        for names in [&mut flow.inputs, &mut flow.outputs, &mut flow.itemised] {
            names.sort();
            names.dedup();
        }
        flow.columns.sort();
        flow.columns.dedup();
        let oldest = clock::before(now, KEPT);
        let is_rival = |Run { flow: other, .. }: &Run| {
            let is_same = (&other.inputs, &other.outputs) == (&flow.inputs, &flow.outputs);
            is_same && !other.is_unfinished && !flow.is_unfinished
        };
        let is_late = (self.runs.iter()).any(|run| run.seen_at > seen_at && is_rival(run));
        self.runs
            .retain(|run| run.seen_at > oldest && (is_late || !is_rival(run)));
        if !is_late {
            let place = self.runs.partition_point(|run| run.seen_at > seen_at);
            self.runs.insert(place, Run { flow, seen_at });
        }
        if self.runs.len() > MAX_RUNS {
            let idle = self.runs.iter().rposition(|run| !self.counts(&run.flow));
            self.runs
                .remove(idle.filter(|at| *at > 0).unwrap_or(MAX_RUNS));
        }
    }

    /// A run's first event seldom names columns, and must not undo what a finished run has said.
    fn counts(&self, flow: &Flow) -> bool {
        let is_whole = |flow: &Flow| !flow.is_unfinished && !flow.outputs.is_empty();
        let covers = |run: &Run| {
            let Flow {
                inputs, outputs, ..
            } = &run.flow;
            is_whole(&run.flow) && holds(inputs, &flow.inputs) && holds(outputs, &flow.outputs)
        };
        let is_tested = |run: &Run| only_tests(&run.flow) && holds(&run.flow.inputs, &flow.inputs);
        let starts_a_test =
            || flow.is_unfinished && flow.outputs.is_empty() && self.runs.iter().any(is_tested);
        is_whole(flow) || !(only_tests(flow) || starts_a_test() || self.runs.iter().any(covers))
    }

    pub(super) fn source(&self) -> &str {
        &self.source
    }

    fn counted(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|run| self.counts(&run.flow))
    }

    /// Changes when it reads or writes something else.
    pub(super) fn shape(&self) -> BTreeSet<String> {
        let parts = self.counted().map(|run| &run.flow);
        let parts = parts.map(|flow| (&flow.inputs, &flow.outputs, &flow.columns, &flow.itemised));
        parts
            .filter_map(|own| serde_json::to_vec(&own).ok())
            .map(secrets::hash)
            .collect()
    }

    pub(super) fn report_key(&self, team: &str) -> String {
        field_lineage::report_key(team, "", SourceKind::OpenLineage, &self.source)
    }

    pub(super) fn addresses(&self, side: fn(&Flow) -> &Vec<String>) -> Vec<Address> {
        let flows = self.counted().map(|run| &run.flow);
        let tables = flows.flat_map(|flow| side(flow).iter().map(|name| table(flow, name)));
        tables.flat_map(|table| table.addresses()).collect()
    }

    /// `address` chooses among a table's addresses.
    pub(super) fn add_to(&self, survey: &mut Survey, address: impl Fn(&Table) -> Address) {
        let source = survey.source(SourceKind::OpenLineage, &self.source);
        survey.set_complete(source, true);
        if let Some(latest) = self.runs.first() {
            survey.set_as_of(source, latest.seen_at);
        }
        let reader = Reader {
            key: self.source.clone(),
            owners: self.owners.clone(),
            ..Reader::named(ReaderKind::Job, &self.name)
        };
        let reader = survey.reader(source, reader);
        for Run { flow, .. } in self.counted() {
            let names = flow.inputs.iter().chain(&flow.outputs);
            let addresses = names.map(|name| (name, address(&table(flow, name))));
            let addresses = HashMap::<_, _>::from_iter(addresses);
            let mut link = |input, from_column, output, to_column, flow| {
                if let (Some(from), Some(to)) = (addresses.get(input), addresses.get(output)) {
                    let by = Some(reader);
                    survey.link(
                        source,
                        &Link {
                            from,
                            from_column,
                            to,
                            to_column,
                            flow,
                            by,
                        },
                    );
                }
            };
            for own in &flow.columns {
                let effect = match own.effect {
                    Effect::Copied => api::Flow::Copied,
                    Effect::Computed => api::Flow::Computed,
                    Effect::Filters => api::Flow::Filters,
                };
                link(
                    &own.input,
                    Some(own.from.as_str()),
                    &own.output,
                    own.to.as_deref(),
                    effect,
                );
            }
            // An input that no facet explains may be in any output, and so may any input be in an
            // output without a facet.
            let explained = HashSet::<_>::from_iter(flow.columns.iter().map(|own| &own.input));
            let described = HashSet::<_>::from_iter(flow.columns.iter().map(|own| &own.output));
            for input in &flow.inputs {
                for output in flow.outputs.iter().filter(|output| *output != input) {
                    if !explained.contains(input) || !described.contains(output) {
                        link(input, None, output, None, api::Flow::Computed);
                    }
                }
            }
            // Any column of these may filter or join.
            let is_itemised = |input: &&String| flow.itemised.binary_search(input).is_ok();
            for input in flow.inputs.iter().filter(|input| !is_itemised(input)) {
                let columns = Columns::Unknown(Doubt::Unstated);
                survey.reads(reader, &addresses[input], columns, Ran::Unknown);
            }
            for output in &flow.outputs {
                survey.writes(reader, &addresses[output]);
            }
        }
    }
}

fn table(flow: &Flow, name: &String) -> Table {
    flow.tables.get(name).cloned().unwrap_or_else(|| Table {
        names: vec![name.clone()],
        ..Table::default()
    })
}
