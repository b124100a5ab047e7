//! Taking in what `discover` found, and what teams decide about it.

mod deciding;

use std::borrow::Cow;
use std::collections::BTreeSet;

use api::{Discovered, Discovery, DiscoveryQuery};

pub use deciding::{ReaderAction, ReaderDecision};

use crate::base::access::Action;
use crate::base::contracts::Current;
use crate::base::db::{Db, Store, Tx};
use crate::base::{Actor, Result, words};
use crate::features::field_lineage;
use crate::features::readers::{Batch, NAMES_AT_ONCE, Report, Sighting, Teams, digest};
use crate::workflow::subscribing::discovered;

/// One write takes so many contracts, or about [`NAMES_AT_ONCE`] readers, and then lets others in.
const CONTRACTS_AT_ONCE: usize = 25;

/// Reports of readers, and decisions on them.
#[derive(Clone, Copy)]
pub struct DiscoveryArea<'a> {
    pub(crate) db: &'a Db,
}

/// Call it before a large report is read.
pub fn require_reporter(actor: &Actor) -> Result<()> {
    match actor.may(Action::Comment) {
        true => Ok(()),
        false => Err(actor.refusal("Only a team or an admin can report readers.".to_owned())),
    }
}

/// A report on its way in.
struct Run {
    report: Report,
    answer: Discovered,
    /// The teams that may have a digest to get.
    audiences: BTreeSet<String>,
}

impl Run {
    async fn start(
        store: &mut Store,
        actor: &Actor,
        discovery: &Discovery,
        team: Option<&str>,
    ) -> Result<Self> {
        require_reporter(actor)?;
        Ok(Self {
            report: Report::read(store, actor, discovery, team).await?,
            answer: Discovered::default(),
            audiences: BTreeSet::new(),
        })
    }

    /// The next contract of the report, with what is fit to be stored of it.
    async fn next(&mut self, store: &mut Store) -> Result<Option<(Current, Vec<Sighting>)>> {
        while let Some((id, mut sightings)) = self.report.sightings.pop_first() {
            if let Some(current) = Current::find(store, &id).await? {
                self.report.check(&current, &mut sightings);
                return Ok(Some((current, sightings)));
            }
            let id = words::one_line(&id, 255);
            (self.report).note(format!("There is no contract with the id `{id}`."));
        }
        Ok(None)
    }

    fn count(&mut self, batch: &Batch, sightings: &[Sighting], ended: u64) {
        self.answer.ended += ended;
        (self.answer.readers).extend(self.report.outcome(batch, sightings));
    }

    /// Reads anew what it writes, so a report that runs beside it loses nothing.
    async fn write(&mut self, tx: &mut Tx, parts: &[(String, Vec<Sighting>)]) -> Result<()> {
        let teams = Teams::load(tx).await?;
        for (id, sightings) in parts {
            let current = Current::get(tx, id).await?;
            let (mut batch, ended) = self.report.lay_over(tx, &current, sightings).await?;
            Box::pin(discovered::settle(tx, &current, &teams, &mut batch)).await?;
            self.count(&batch, sightings, ended);
            let news = batch.rows.iter().filter(|row| row.is_news);
            (self.audiences).extend(news.filter_map(|row| row.audience.clone()));
        }
        Ok(())
    }

    fn finish(mut self, notes: Vec<String>) -> Discovered {
        (self.answer.readers).sort_by(|a, b| (&a.name, &a.contract).cmp(&(&b.name, &b.contract)));
        self.answer.notes = [self.report.notes(), notes].concat();
        self.answer
    }
}

/// A run in a developer's own schema says nothing of what production no longer reads.
async fn as_far_as_it_holds<'a>(
    store: &mut Store,
    actor: &Actor,
    team: Option<&str>,
    discovery: &'a Discovery,
) -> Result<Cow<'a, Discovery>> {
    let mut held = Cow::Borrowed(discovery);
    if field_lineage::is_built_elsewhere(store, actor, team, discovery).await? {
        held.to_mut().complete = false;
    }
    Ok(held)
}

fn in_parts(sightings: Vec<Sighting>) -> impl Iterator<Item = Vec<Sighting>> {
    let mut rest = sightings.into_iter();
    let parts = std::iter::repeat_with(move || Vec::from_iter(rest.by_ref().take(NAMES_AT_ONCE)));
    parts.take_while(|part| !part.is_empty())
}

/// Records a small report within a write that does more, as [`DiscoveryArea::report`] does.
pub(crate) async fn record_in(tx: &mut Tx, discovery: &Discovery) -> Result<Discovered> {
    let actor = tx.actor.clone();
    let discovery = &*as_far_as_it_holds(tx, &actor, None, discovery).await?;
    let mut run = Run::start(tx, &actor, discovery, None).await?;
    if let Some(why) = run.report.why_superseded() {
        return Ok(run.finish(vec![why]));
    }
    if !run.report.is_empty {
        run.report.source.save(tx).await?;
    }
    while let Some((current, sightings)) = run.next(tx).await? {
        let parts = Vec::from_iter(in_parts(sightings).map(|part| (current.id.clone(), part)));
        run.write(tx, &parts).await?;
    }
    for team in &run.audiences {
        digest::send(tx, team).await?;
    }
    let notes = field_lineage::record(tx, None, discovery).await?;
    Ok(run.finish(notes))
}

impl DiscoveryArea<'_> {
    /// It is stored in many short writes, and only where something differs. A report that breaks
    /// off can be sent again.
    pub async fn report(
        self,
        actor: &Actor,
        discovery: &Discovery,
        query: &DiscoveryQuery,
    ) -> Result<Discovered> {
        let team = query.team.as_deref();
        let held = as_far_as_it_holds(&mut self.db.read().await?, actor, team, discovery).await?;
        let discovery = &*held;
        let mut run = Run::start(&mut self.db.read().await?, actor, discovery, team).await?;
        if let Some(why) = run.report.why_superseded() {
            return Ok(run.finish(vec![why]));
        }
        let mut tx = self.db.write(actor).await?;
        let notes = Box::pin(field_lineage::record(&mut tx, team, discovery)).await?;
        if query.dry_run {
            drop(tx);
        } else {
            if !run.report.is_empty {
                run.report.source.save(&mut tx).await?;
            }
            tx.commit().await?;
        }

        let mut waiting: Vec<(String, Vec<Sighting>)> = Vec::new();
        loop {
            let next = run.next(&mut self.db.read().await?).await?;
            let Some((current, sightings)) = next else {
                break;
            };
            for part in in_parts(sightings) {
                let mut store = self.db.read().await?;
                let (mut batch, ended) = run.report.lay_over(&mut store, &current, &part).await?;
                batch.judge(&run.report.teams, &current.owner, store.now);
                drop(store);
                match batch.is_changed() && !query.dry_run {
                    true => waiting.push((current.id.clone(), part)),
                    false => run.count(&batch, &part, ended),
                }
                let readers: usize = waiting.iter().map(|(_, part)| part.len()).sum();
                if waiting.len() >= CONTRACTS_AT_ONCE || readers >= NAMES_AT_ONCE {
                    self.write(actor, &mut run, &mut waiting).await?;
                }
                tokio::task::yield_now().await;
            }
        }
        self.write(actor, &mut run, &mut waiting).await?;
        for team in &run.audiences {
            let mut tx = self.db.write(actor).await?;
            digest::send(&mut tx, team).await?;
            tx.commit().await?;
        }
        Ok(run.finish(notes))
    }

    async fn write(
        self,
        actor: &Actor,
        run: &mut Run,
        waiting: &mut Vec<(String, Vec<Sighting>)>,
    ) -> Result<()> {
        if waiting.is_empty() {
            return Ok(());
        }
        let mut tx = self.db.write(actor).await?;
        Box::pin(run.write(&mut tx, &std::mem::take(waiting))).await?;
        tx.commit().await
    }
}
