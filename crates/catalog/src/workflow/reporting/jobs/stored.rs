//! The rows of one team's jobs.

use std::collections::{BTreeMap, BTreeSet};

use store::{Insert, Json};

use super::job::Job;
use crate::base::db::{Store, Tx};
use crate::base::{Result, clock};
use crate::features::field_lineage::{KEPT, name_key};

const JOBS: Insert = Insert {
    table: "lineage_jobs",
    columns: "team, id, job, seen_at",
    on_conflict: "ON CONFLICT (team, id) DO UPDATE SET job = excluded.job, seen_at = excluded.seen_at",
};
const INPUTS: Insert = Insert::into("lineage_job_inputs", "team, name, job");
/// Those further down learn of a change with their own next event.
const MAX_FOLLOWERS: usize = 500;

pub(super) async fn load(store: &mut Store, team: &str, ids: &[String]) -> Result<Vec<Job>> {
    let mut all = Vec::new();
    for ids in ids.chunks(1000) {
        let query = sql!(
            "SELECT job FROM lineage_jobs WHERE team = $1 AND seen_at > $2 AND id IN [list]",
            team,
            clock::before(store.now, KEPT)
        );
        let found = query.list(ids).all::<Json<Job>, _>(store).await?;
        all.extend(found.into_iter().map(|Json(job)| job));
    }
    Ok(all)
}

/// `changed` are those that read or write something else than before.
pub(super) async fn save(tx: &mut Tx, team: &str, jobs: &[Job], changed: &[&Job]) -> Result<()> {
    let oldest = clock::before(tx.now, KEPT);
    for statement in [
        "DELETE FROM lineage_job_inputs
         WHERE (team, job) IN (SELECT team, id FROM lineage_jobs WHERE seen_at <= $1)",
        "DELETE FROM lineage_jobs WHERE seen_at <= $1",
    ] {
        sql!(statement, oldest).run(tx).await?;
    }
    let rows = jobs.iter().map(|job| row![team, job.id, Json(job), tx.now]);
    let rows = rows.collect();
    tx.insert_now(&JOBS, rows).await?;
    for some in changed.chunks(1000) {
        let query = sql!(
            "DELETE FROM lineage_job_inputs WHERE team = $1 AND job IN [list]",
            team
        );
        query.list(some.iter().map(|job| &job.id)).run(tx).await?;
    }
    let mut rows = Vec::new();
    for job in changed {
        let names = BTreeSet::from_iter(job.addresses(|flow| &flow.inputs).iter().map(name_key));
        rows.extend(names.iter().map(|name| row![team, name, job.id]));
    }
    tx.insert_now(&INPUTS, rows).await
}

/// The jobs that may read what these write, at any distance.
pub(super) async fn followers(store: &mut Store, team: &str, of: &[&Job]) -> Result<Vec<Job>> {
    let outputs =
        |job: &Job| Vec::from_iter(job.addresses(|flow| &flow.outputs).iter().map(name_key));
    let mut names = BTreeSet::from_iter(of.iter().flat_map(|job| outputs(job)));
    let mut found = BTreeMap::new();
    while !names.is_empty() && found.len() < MAX_FOLLOWERS {
        let mut ids = BTreeSet::new();
        for some in Vec::from_iter(std::mem::take(&mut names)).chunks(1000) {
            let query = sql!(
                "SELECT job FROM lineage_job_inputs WHERE team = $1 AND name IN [list]",
                team
            );
            ids.extend(query.list(some).all::<String, _>(store).await?);
        }
        let new = ids.into_iter().filter(|id| !found.contains_key(id));
        let new = Vec::from_iter(new.take(MAX_FOLLOWERS - found.len()));
        for job in load(store, team, &new).await? {
            names.extend(outputs(&job));
            found.insert(job.id.clone(), job);
        }
    }
    Ok(found.into_values().collect())
}
