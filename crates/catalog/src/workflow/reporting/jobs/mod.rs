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
use crate::base::{Actor, Result};

pub(super) async fn take(
    db: &Db,
    actor: &Actor,
    team: &str,
    flows: &[Flow],
) -> Result<Vec<Discovered>> {
    let mut events: BTreeMap<String, (Job, Vec<&Flow>)> = BTreeMap::new();
    for flow in flows
        .iter()
        .filter(|flow| flow.tool == FlowTool::OpenLineage)
    {
        if let Some(job) = Job::of(flow) {
            let (_, own) = events.entry(job.id.clone()).or_insert((job, Vec::new()));
            own.push(flow);
        }
    }
    if events.is_empty() {
        return Ok(Vec::new());
    }
    let mut tx = db.write(actor).await?;
    let ids = Vec::from_iter(events.keys().cloned());
    for job in stored::load(&mut tx, team, &ids).await? {
        if let Some((known, _)) = events.get_mut(&job.id) {
            *known = job;
        }
    }
    let (mut jobs, mut changed) = (Vec::new(), Vec::new());
    for (mut job, events) in events.into_values() {
        let before = job.shape();
        events.iter().for_each(|event| job.add(event, tx.now));
        changed.extend((job.shape() != before).then_some(jobs.len()));
        jobs.push(job);
    }
    let changed = Vec::from_iter(changed.into_iter().map(|at| &jobs[at]));
    stored::save(&mut tx, team, &jobs, &changed).await?;
    tx.commit().await?;

    let found = survey(db, actor, team, jobs.clone()).await?;
    // Only now, so that a job which reports at the same moment is either seen here or sees these.
    let followers = stored::followers(&mut db.read().await?, team, &changed).await?;
    if followers.iter().any(|job| !ids.contains(&job.id)) {
        survey(db, actor, team, followers).await?;
    }
    Ok(found)
}

async fn survey(db: &Db, actor: &Actor, team: &str, jobs: Vec<Job>) -> Result<Vec<Discovered>> {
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
    found.retain(|own| !own.readers.is_empty() || !own.tables.is_empty());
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
