//! The readers and field links of OpenLineage's events, which may come in any order.

mod job;
mod stored;

use std::collections::{BTreeMap, BTreeSet};

use api::Discovered;
use contract::address::{Address, Directory, Question, lookup_keys};
use formats::results::{Flow, FlowTool, Table};

use self::job::Job;
use super::surveys::{self, Known};
use crate::base::db::Db;
use crate::base::{Actor, Result, clock, words};
use crate::features::field_lineage::KEPT;

pub(super) async fn take(
    db: &Db,
    actor: &Actor,
    team: &str,
    flows: &[Flow],
) -> Result<Vec<Discovered>> {
    let mut events: BTreeMap<String, (Job, Vec<&Flow>)> = BTreeMap::new();
    let oldest = clock::before(db.now(), KEPT);
    let flows = flows
        .iter()
        .filter(|flow| flow.tool == FlowTool::OpenLineage);
    let (old, flows): (Vec<_>, Vec<_>) =
        flows.partition(|flow| flow.at.is_some_and(|at| at <= oldest));
    let count = words::count(old.len(), "event");
    let mut found = Vec::from_iter(old.first().map(|_| Discovered {
        notes: vec![format!(
            "No readers or links were taken from {count} older than 31 days."
        )],
        ..Discovered::default()
    }));
    for flow in flows {
        if let Some(job) = Job::of(flow) {
            let (_, own) = events.entry(job.id.clone()).or_insert((job, Vec::new()));
            own.push(flow);
        }
    }
    if events.is_empty() {
        return Ok(found);
    }
    let mut tx = db.write(actor).await?;
    let ids = Vec::from_iter(events.keys().cloned());
    for job in stored::load(&mut tx, team, &ids).await? {
        if let Some((known, _)) = events.get_mut(&job.id) {
            *known = job;
        }
    }
    let (mut jobs, mut changed, mut emptied) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (mut job, events) in events.into_values() {
        let before = job.shape();
        events.iter().for_each(|event| job.add(event, tx.now));
        let after = job.shape();
        changed.extend((after != before).then_some(jobs.len()));
        emptied.extend((after.is_empty() && !before.is_empty()).then(|| job.source().to_owned()));
        jobs.push(job);
    }
    let changed = Vec::from_iter(changed.into_iter().map(|at| &jobs[at]));
    stored::save(&mut tx, team, &jobs, &changed).await?;
    tx.commit().await?;

    found.extend(survey(db, actor, team, jobs.clone(), &emptied).await?);
    // Only now, so that a job which reports at the same moment is either seen here or sees these.
    let followers = stored::followers(&mut db.read().await?, team, &changed).await?;
    if followers.iter().any(|job| !ids.contains(&job.id)) {
        survey(db, actor, team, followers, &emptied).await?;
    }
    Ok(found)
}

/// The jobs in `emptied` have turned out to be tests, and their readers end.
async fn survey(
    db: &Db,
    actor: &Actor,
    team: &str,
    jobs: Vec<Job>,
    emptied: &BTreeSet<String>,
) -> Result<Vec<Discovered>> {
    let addresses = |job: &Job| {
        [
            job.addresses(|own| &own.inputs),
            job.addresses(|own| &own.outputs),
        ]
    };
    let addresses = jobs.iter().flat_map(addresses).flatten();
    let names = BTreeSet::from_iter(addresses.flat_map(|address| lookup_keys(&address)));
    let renewed = Vec::from_iter(jobs.iter().map(|job| job.report_key(team)));
    let known = Known::load(
        &mut db.read().await?,
        team,
        names,
        BTreeSet::new(),
        &renewed,
    )
    .await?;
    let surveyed = known.survey(move |survey, contracts| {
        let directory = Directory::new(contracts.iter().map(|current| &*current.model));
        for job in &jobs {
            job.add_to(survey, |table| address(&directory, table));
        }
        Ok(())
    });
    let mut found = surveyed.await?;
    for own in found.iter_mut().filter(|own| emptied.contains(&own.source)) {
        own.statements = 1;
    }
    found.retain(|own| {
        !own.readers.is_empty() || !own.tables.is_empty() || emptied.contains(&own.source)
    });
    surveys::record(db, actor, &found).await
}

/// Of a table's path and its names in catalogs, the one by which a contract knows it.
fn address(directory: &Directory, table: &Table) -> Address {
    let addresses = table.addresses();
    let question = Question {
        addresses: &addresses,
        ..Question::default()
    };
    match directory.find(&question, |_| false, |_| false) {
        Ok(found) => found.address,
        Err(_) => addresses.first().cloned().unwrap_or_default(),
    }
}
