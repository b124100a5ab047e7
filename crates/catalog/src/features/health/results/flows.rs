//! Links of lineage from the jobs that tools report. A link reaches through tables that have
//! no contract, such as a staging model.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use contract::address::says_production;
use formats::results::{Flow, FlowTool, Table};
use jiff::Timestamp;
use store::Insert;

use super::matching::Matcher;
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind};
use crate::base::contracts::Current;
use crate::base::db::Tx;
use crate::base::lineage::LinkSource;
use crate::base::words::one_line;
use crate::base::{Result, clock, secrets};
use crate::features::health::roll_up;

const LINEAGE_STEPS: Insert = Insert {
    table: "lineage_steps",
    columns: "team, step, upstream, seen_at",
    on_conflict: "ON CONFLICT (team, step, upstream) DO UPDATE SET seen_at = excluded.seen_at
        WHERE excluded.seen_at > lineage_steps.seen_at",
};
const OBSERVED_UPSTREAMS: Insert = Insert {
    table: "observed_upstreams",
    columns: "contract, upstream, source, job, seen_at",
    on_conflict: "ON CONFLICT (contract, upstream, source)
        DO UPDATE SET job = excluded.job, seen_at = excluded.seen_at
        WHERE excluded.seen_at >= observed_upstreams.seen_at",
};

/// The contract of each table that has one, by the name that the flows use.
pub(super) type Matched<'a> = HashMap<&'a str, &'a Current>;
/// For each contract and tool, the contracts that it is built from, each with its latest
/// time and job.
type Links<'a> = BTreeMap<(&'a str, FlowTool), (&'a Current, BTreeMap<String, Sign>)>;
type Sign = (Timestamp, Option<String>);

/// What is known of each table of these flows, by the name that they use.
pub(super) fn tables(flows: &[Flow]) -> BTreeMap<&str, Table> {
    let known: HashMap<_, _> = flows.iter().flat_map(|flow| &flow.tables).collect();
    let names = flows.iter().flat_map(|f| f.inputs.iter().chain(&f.outputs));
    let table = |name: &String| match known.get(name) {
        Some(table) => Table::clone(table),
        None => Table {
            names: vec![name.clone()],
            ..Table::default()
        },
    };
    let names = BTreeSet::from_iter(names).into_iter();
    names.map(|name| (name.as_str(), table(name))).collect()
}

/// A table outside production has no contract here, so that a job on a laptop links nothing.
pub(super) fn match_tables<'a>(
    flows: &[Flow],
    tables: &BTreeMap<&'a str, Table>,
    matcher: &Matcher<'a>,
) -> Matched<'a> {
    let found = tables
        .iter()
        .map(|(name, table)| Some((*name, matcher.in_production(table)?)));
    let mut matched = Matched::from_iter(found.flatten());
    // A dbt source is often named like the model that is built from it. The model has the contract.
    let outputs = flows.iter().flat_map(|flow| &flow.outputs);
    let built: HashSet<String> = outputs
        .filter_map(|name| Some(matched.get(name.as_str())?.id.clone()))
        .collect();
    let sources = tables.iter().filter(|(_, table)| table.is_input);
    for (name, _) in sources.filter(|(_, table)| table.contract.is_none()) {
        if matched.get(name).is_some_and(|own| built.contains(&own.id)) {
            matched.remove(name);
        }
    }
    matched
}

/// An event tells of its own time. A manifest describes its project until there is a newer one.
fn seen_at(flow: &Flow, now: Timestamp) -> Timestamp {
    let of_event = flow.at.filter(|_| flow.tool == FlowTool::OpenLineage);
    of_event.map_or(now, |at| at.min(now))
}

/// Notes when the newest manifest that builds each contract was generated, and returns that.
async fn newest_manifests(
    tx: &mut Tx,
    flows: &[Flow],
    matched: &Matched<'_>,
) -> Result<HashMap<String, Timestamp>> {
    let mut reported = BTreeMap::<Timestamp, Vec<&String>>::new();
    for flow in flows.iter().filter(|flow| flow.tool == FlowTool::Dbt) {
        let Some(at) = flow.at else { continue };
        let outputs = flow
            .outputs
            .iter()
            .filter_map(|name| matched.get(name.as_str()));
        let own = outputs.filter(|own| tx.actor.may(Action::Publish(&own.owner)));
        reported
            .entry(at.min(tx.now))
            .or_default()
            .extend(own.map(|own| &own.id));
    }
    let mut newest = HashMap::new();
    for (at, ids) in reported {
        for ids in ids.chunks(1000) {
            let query = sql!(
                "UPDATE contracts SET manifest_at = CASE WHEN manifest_at > $1 THEN manifest_at ELSE $1 END
                 WHERE id IN [list] RETURNING id, manifest_at",
                at
            );
            newest.extend(query.list(ids).all::<(String, Timestamp), _>(tx).await?);
        }
    }
    Ok(newest)
}

fn table_step(name: &str) -> String {
    secrets::hash_parts(["table", name])
}

fn run_step(flow: &Flow) -> Option<String> {
    Some(secrets::hash_parts(["run", flow.run.as_deref()?]))
}

/// The places without a contract from which a flow takes data.
fn steps_before(flow: &Flow, matched: &Matched<'_>) -> Vec<String> {
    let plain = flow
        .inputs
        .iter()
        .filter(|n| !matched.contains_key(n.as_str()));
    plain
        .map(|name| table_step(name))
        .chain(run_step(flow))
        .collect()
}

/// Those to which it gives data. A run holds its inputs until an event names its outputs.
fn steps_after(flow: &Flow, matched: &Matched<'_>) -> Vec<String> {
    let plain = flow
        .outputs
        .iter()
        .filter(|n| !matched.contains_key(n.as_str()));
    let run = run_step(flow).filter(|_| flow.outputs.is_empty());
    plain.map(|name| table_step(name)).chain(run).collect()
}

/// The contracts whose data has reached each step.
#[derive(Default)]
struct Steps(HashMap<String, BTreeSet<String>>);

impl Steps {
    /// What the team's earlier events showed, for the steps that these flows do not build anew.
    async fn load(tx: &mut Tx, team: &str, flows: &[Flow], matched: &Matched<'_>) -> Result<Self> {
        let events = flows
            .iter()
            .filter(|flow| flow.tool == FlowTool::OpenLineage);
        let wanted: BTreeSet<String> = events.flat_map(|f| steps_before(f, matched)).collect();
        let oldest = clock::before(tx.now, roll_up::RUNS_KEPT);
        let mut steps = Self::default();
        for wanted in Vec::from_iter(wanted).chunks(1000) {
            let rows: Vec<(String, String)> = sql!(
                "SELECT step, upstream FROM lineage_steps
                 WHERE team = $1 AND seen_at >= $2 AND step IN [list]",
                team,
                oldest
            )
            .list(wanted)
            .all(tx)
            .await?;
            for (step, upstream) in rows {
                steps.0.entry(step).or_default().insert(upstream);
            }
        }
        Ok(steps)
    }

    fn feeding(&self, flow: &Flow, matched: &Matched<'_>) -> BTreeSet<String> {
        let direct = flow
            .inputs
            .iter()
            .filter_map(|name| matched.get(name.as_str()));
        let before = steps_before(flow, matched);
        let carried = before.iter().filter_map(|step| self.0.get(step)).flatten();
        direct.map(|own| &own.id).chain(carried).cloned().collect()
    }

    /// Passes the contracts on until no step learns of another, so any order and any cycle will do.
    fn spread(&mut self, flows: &[Flow], matched: &Matched<'_>) {
        let mut readers: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, flow) in flows.iter().enumerate() {
            for step in steps_before(flow, matched) {
                readers.entry(step).or_default().push(index);
            }
        }
        let mut waiting: BTreeSet<usize> = (0..flows.len()).collect();
        while let Some(index) = waiting.pop_first() {
            let feeding = self.feeding(&flows[index], matched);
            for step in steps_after(&flows[index], matched) {
                let next = readers.get(&step);
                let known = self.0.entry(step).or_default();
                if !feeding.is_subset(known) {
                    known.extend(feeding.iter().cloned());
                    waiting.extend(next.into_iter().flatten());
                }
            }
        }
    }

    /// A manifest is complete in itself, so only what events show is kept.
    async fn save(
        &self,
        tx: &mut Tx,
        team: &str,
        flows: &[Flow],
        matched: &Matched<'_>,
    ) -> Result<()> {
        let mut pairs = BTreeMap::<_, Timestamp>::new();
        for flow in flows
            .iter()
            .filter(|flow| flow.tool == FlowTool::OpenLineage)
        {
            // A table that is updated from itself must not keep an old link alive.
            let mut flow = flow.clone();
            flow.inputs.retain(|name| !flow.outputs.contains(name));
            let feeding = self.feeding(&flow, matched);
            for step in steps_after(&flow, matched) {
                for id in &feeding {
                    let latest = pairs.entry((step.clone(), id.clone())).or_default();
                    *latest = seen_at(&flow, tx.now).max(*latest);
                }
            }
        }
        if pairs.is_empty() {
            return Ok(());
        }
        let now = tx.now;
        let rows = pairs
            .iter()
            .map(|((step, id), at)| row![team, step, id, at])
            .collect();
        tx.insert_now(&LINEAGE_STEPS, rows).await?;
        let oldest = clock::before(now, roll_up::RUNS_KEPT);
        sql!("DELETE FROM lineage_steps WHERE seen_at < $1", oldest)
            .run(tx)
            .await
            .map(drop)
    }
}

/// Returns how many pairs of contracts the flows link. Only the owner of what a job writes can
/// say what that is built from.
pub(super) async fn record(
    tx: &mut Tx,
    flows: &[Flow],
    matched: &Matched<'_>,
    server: Option<&str>,
) -> Result<usize> {
    let (now, oldest) = (tx.now, clock::before(tx.now, roll_up::RUNS_KEPT));
    let counts = |flow: &&Flow| seen_at(flow, now) > oldest;
    let flows = &Vec::from_iter(flows.iter().filter(counts).cloned());
    if flows.is_empty() {
        return Ok(0);
    }
    let team = tx.actor.acting_team(None)?;
    let mut steps = Steps::load(tx, &team, flows, matched).await?;
    steps.spread(flows, matched);
    if server.is_none_or(says_production) {
        steps.save(tx, &team, flows, matched).await?;
    }
    let newest = newest_manifests(tx, flows, matched).await?;
    let mut links = Links::new();
    for flow in flows {
        let feeding = steps.feeding(flow, matched);
        let job = flow.job.as_deref().map(|job| one_line(job, 200));
        for output in flow
            .outputs
            .iter()
            .filter_map(|name| matched.get(name.as_str()))
        {
            let generated = flow.at.filter(|_| flow.tool == FlowTool::Dbt);
            let is_late = generated
                .zip(newest.get(&output.id))
                .is_some_and(|(at, newest)| at < *newest);
            if !is_late && tx.actor.may(Action::Publish(&output.owner)) {
                let entry = links.entry((output.id.as_str(), flow.tool));
                let others = feeding.iter().filter(|id| **id != output.id);
                let (_, upstream) = entry.or_insert((*output, BTreeMap::new()));
                for id in others {
                    let latest = upstream.entry(id.clone()).or_default();
                    *latest = (seen_at(flow, now), job.clone()).max(latest.clone());
                }
            }
        }
    }
    write(tx, &links).await
}

async fn write(tx: &mut Tx, links: &Links<'_>) -> Result<usize> {
    let ids: Vec<&str> = links.keys().map(|(id, _)| *id).collect();
    let mut stored: Vec<(String, String, LinkSource)> = Vec::new();
    for ids in ids.chunks(1000) {
        let query = sql!(
            "SELECT contract, upstream, source FROM observed_upstreams WHERE contract IN [list]"
        );
        stored.extend(
            query
                .list(ids)
                .all::<(String, String, LinkSource), _>(tx)
                .await?,
        );
    }
    // A manifest names all parents of a model, so one that it no longer names is gone.
    for (id, upstream, source) in &stored {
        let reported = links.get(&(id.as_str(), FlowTool::Dbt));
        if *source == LinkSource::Dbt
            && reported.is_some_and(|(_, all)| !all.contains_key(upstream))
        {
            sql!(
                "DELETE FROM observed_upstreams WHERE contract = $1 AND upstream = $2 AND source = $3",
                id,
                upstream,
                source
            )
            .run(tx)
            .await?;
            let summary = format!("reported that dbt no longer builds it from `{upstream}`");
            Entry::new(EventKind::LineageDropped, summary)
                .contract(id)
                .record(tx)
                .await?;
        }
    }
    let known: HashSet<(&str, &str)> = stored
        .iter()
        .map(|l| (l.0.as_str(), l.1.as_str()))
        .collect();
    let (mut rows, mut pairs) = (Vec::new(), HashSet::new());
    for ((id, tool), (output, upstreams)) in links {
        let source = match tool {
            FlowTool::Dbt => LinkSource::Dbt,
            FlowTool::OpenLineage => LinkSource::OpenLineage,
        };
        for (upstream, (at, job)) in upstreams {
            rows.push(row![id, upstream, source, job, at]);
            let pair = (*id, upstream.as_str());
            if pairs.insert(pair) && !known.contains(&pair) {
                let summary = format!("reported a job that builds it from `{upstream}`");
                let entry = Entry::new(EventKind::LineageObserved, summary);
                entry.team(&output.owner).contract(id).record(tx).await?;
            }
        }
        if !upstreams.is_empty() {
            roll_up::schedule(tx, id).await?;
        }
    }
    tx.insert_now(&OBSERVED_UPSTREAMS, rows).await?;
    Ok(pairs.len())
}
