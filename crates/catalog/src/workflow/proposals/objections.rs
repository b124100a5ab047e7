//! An objection is made to changes, not to a proposal. It stands wherever one of them is proposed,
//! and against any other break of their fields, until the team agrees to that change.

use std::collections::HashSet;

use api::{Answer, Consumer};
use contract::{Change, Level, RuleId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use store::Json;

use super::Case;
use crate::base::Result;
use crate::base::contracts::{Current, Transition, holders};
use crate::base::db::{Store, Tx};
use crate::base::proposals::{self, Proposal};
use crate::features::subscriptions;

/// A change without its values, so that another type or another new name is no fresh start.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Point {
    rule: RuleId,
    path: String,
    subject: Option<String>,
    /// Known only for one that comes straight from a change.
    #[serde(default, skip_serializing)]
    level: Option<Level>,
}

impl Point {
    fn of(change: &Change) -> Self {
        Self {
            rule: change.rule.clone(),
            path: change.path.clone(),
            subject: change.subject.clone(),
            level: Some(change.level),
        }
    }

    /// A draft promises as little as a retired contract, and can lose any field unasked.
    fn is_removal(&self) -> bool {
        matches!(
            self.rule,
            RuleId::FieldRemoved
                | RuleId::ObjectRemoved
                | RuleId::ContractRetired
                | RuleId::ContractBackToDraft
        )
    }

    /// Whether it also breaks the readers of all that is nested at its path.
    fn reaches_inside(&self) -> bool {
        let rules = [
            RuleId::PhysicalNameChanged,
            RuleId::TypeChanged,
            RuleId::TypeRemoved,
        ];
        self.takes_a_name() || rules.contains(&self.rule)
    }

    /// For a reader of the old name, a rename and a removal are the same.
    fn takes_a_name(&self) -> bool {
        self.is_removal() || [RuleId::FieldRenamed, RuleId::ObjectRenamed].contains(&self.rule)
    }

    fn identity(&self) -> (Option<&RuleId>, &str, Option<&str>) {
        match self.takes_a_name() {
            true => (None, &self.path, None),
            false => (Some(&self.rule), &self.path, self.subject.as_deref()),
        }
    }
}

/// Some changes, and all that they imply: what is removed keeps none of its promises.
struct Reach<'a> {
    points: HashSet<(Option<&'a RuleId>, &'a str, Option<&'a str>)>,
    removed: HashSet<&'a str>,
}

impl<'a> Reach<'a> {
    fn of(points: &'a [Point]) -> Self {
        let removals = points.iter().filter(|point| point.is_removal());
        Self {
            points: points.iter().map(Point::identity).collect(),
            removed: removals.map(|point| point.path.as_str()).collect(),
        }
    }

    fn includes(&self, point: &Point) -> bool {
        let mut places = holders(&point.path).chain([""]);
        self.points.contains(&point.identity()) || places.any(|path| self.removed.contains(path))
    }
}

record! {
    pub(super) struct Objection {
        pub(super) team: String,
        pub(super) proposal: i64,
        pub(super) comment: Option<String>,
        pub(super) needs_until: Option<Timestamp>,
        pub(super) answered_by: Option<String>,
        pub(super) answered_at: Option<Timestamp>,
        points: Vec<Point>,
        /// Its points are read from its proposal's changes.
        is_loose: bool,
    }
}

impl Objection {
    /// By team, the newest first. `only` narrows them to one team's.
    pub(super) async fn all(
        store: &mut Store,
        contract: &str,
        only: Option<&str>,
    ) -> Result<Vec<Self>> {
        let mut all: Vec<Self> = sql!(
            "SELECT o.team, o.proposal, o.comment, o.needs_until, o.answered_by, o.answered_at,
                 COALESCE(o.points, p.changes) AS points,
                 CAST(CASE WHEN o.points IS NULL THEN 1 ELSE 0 END AS BIGINT) AS is_loose
             FROM objections o JOIN proposals p ON p.number = o.proposal
             WHERE o.contract = $1 [filters]",
            contract
        )
        .filter("o.team = ?", only)
        .all(store)
        .await?;
        // A loose one is from a time when teams were asked only about breaking changes.
        for objection in all.iter_mut().filter(|own| own.is_loose) {
            let points = &mut objection.points;
            points.retain(|point| point.level == Some(Level::Breaking));
        }
        all.sort_by(|a, b| {
            (&a.team, b.answered_at, b.proposal).cmp(&(&b.team, a.answered_at, a.proposal))
        });
        Ok(all)
    }

    fn stands_against(&self, asked: &[Point]) -> bool {
        repeats(&self.points, asked) || breaks_its_fields(&self.points, asked)
    }

    async fn keep(&self, tx: &mut Tx, contract: &str, points: &[Point]) -> Result<()> {
        const KEY: &str = "WHERE contract = $1 AND team = $2 AND proposal = $3";
        let (team, proposal) = (&self.team, self.proposal);
        let query = match points {
            [] => sql!(
                format!("DELETE FROM objections {KEY}"),
                contract,
                team,
                proposal
            ),
            _ => sql!(
                format!("UPDATE objections SET points = $4 {KEY}"),
                contract,
                team,
                proposal,
                Json(points)
            ),
        };
        query.run(tx).await.map(drop)
    }
}

fn asked_points(case: &Case, consumer: &Consumer) -> Vec<Point> {
    let changes = consumer.changes.iter().map(|index| &case.changes[*index]);
    changes.map(Point::of).collect()
}

fn of_team<'a>(case: &'a Case, team: &str) -> std::slice::Iter<'a, Objection> {
    let start = case
        .objections
        .partition_point(|own| own.team.as_str() < team);
    let end = case
        .objections
        .partition_point(|own| own.team.as_str() <= team);
    case.objections[start..end].iter()
}

/// The team's newest objection to any of the changes that it is asked about.
pub(super) fn standing<'a>(case: &'a Case, consumer: &Consumer) -> Option<&'a Objection> {
    of_team(case, &consumer.team).next()?;
    let asked = asked_points(case, consumer);
    of_team(case, &consumer.team).find(|objection| objection.stands_against(&asked))
}

/// Whether a breaking change hits a field or an object that a refused change hits.
fn breaks_its_fields(refused: &[Point], asked: &[Point]) -> bool {
    fn lies_in(inner: &[&Point], outer: &[&Point]) -> bool {
        let paths: HashSet<&str> = outer.iter().map(|point| point.path.as_str()).collect();
        let whole = outer.iter().filter(|point| point.reaches_inside());
        let whole: HashSet<&str> = whole.map(|point| point.path.as_str()).collect();
        let mut places = inner.iter().map(|point| point.path.as_str());
        places.any(|path| {
            let mut around = holders(path).chain([""]);
            !path.is_empty() && (paths.contains(path) || around.any(|own| whole.contains(own)))
        })
    }
    let is_breaking = |point: &&Point| point.level == Some(Level::Breaking);
    let breaking = Vec::from_iter(asked.iter().filter(is_breaking));
    let refused = Vec::from_iter(refused);
    lies_in(&breaking, &refused) || lies_in(&refused, &breaking)
}

/// Whether one of the refused changes is proposed again, in any form.
fn repeats(refused: &[Point], asked: &[Point]) -> bool {
    let (proposed, objected) = (Reach::of(asked), Reach::of(refused));
    let takes_a_part = |point: &Point| point.takes_a_name() && objected.includes(point);
    refused.iter().any(|point| proposed.includes(point)) || asked.iter().any(takes_a_part)
}

/// A team's latest word counts, so an objection takes back its agreement in another proposal.
async fn take_back(tx: &mut Tx, case: &Case, team: &str, refused: &[Point]) -> Result<()> {
    let number = case.proposal.number;
    let mut others = proposals::open_proposals(tx, &case.current.id).await?;
    others.retain(|other| other.number != number);
    for other in others {
        let twin = Case::gather_for(tx, other, case.current.clone(), Some(team)).await?;
        let agrees = |own: &&Consumer| matches!(own.answer, Some(Answer::Ack | Answer::Ready));
        let agreed = twin.affected().find(agrees);
        if agreed.is_some_and(|own| repeats(refused, &asked_points(&twin, own))) {
            sql!(
                "UPDATE questions SET objected_in = $3 WHERE proposal = $1 AND team = $2",
                twin.proposal.number,
                team,
                number
            )
            .run(tx)
            .await?;
        }
    }
    Ok(())
}

/// Call it once the team's question holds its objection, and refresh its questions afterwards.
pub(super) async fn record(tx: &mut Tx, case: &Case, consumer: &Consumer) -> Result<()> {
    let number = case.proposal.number;
    let mut points = asked_points(case, consumer);
    take_back(tx, case, &consumer.team, &points).await?;
    let earlier = of_team(case, &consumer.team).filter(|own| own.proposal == number);
    points.extend(earlier.flat_map(|own| own.points.iter().cloned()));
    points.sort();
    points.dedup_by(|a, b| (&a.rule, &a.path, &a.subject) == (&b.rule, &b.path, &b.subject));
    sql!(
        "INSERT INTO objections (contract, team, proposal, points, comment, needs_until,
             answered_by, answered_at)
         SELECT $1, team, proposal, $4, comment, needs_until, answered_by, answered_at
         FROM questions WHERE team = $2 AND proposal = $3
         ON CONFLICT (contract, team, proposal) DO UPDATE SET points = excluded.points,
             comment = excluded.comment, needs_until = excluded.needs_until,
             answered_by = excluded.answered_by, answered_at = excluded.answered_at",
        case.current.id,
        consumer.team,
        number,
        Json(points)
    )
    .run(tx)
    .await
    .map(drop)
}

/// Call it once the team's question holds its agreement. An objection that is still its own answer
/// to another open proposal stays whole. Returns whether the team had any.
pub(super) async fn lift(tx: &mut Tx, case: &Case, consumer: &Consumer) -> Result<bool> {
    if of_team(case, &consumer.team).next().is_none() {
        return Ok(false);
    }
    let upheld: Vec<i64> = sql!(
        "SELECT p.number FROM proposals p JOIN questions q ON q.proposal = p.number
         WHERE p.contract = $1 AND p.state = 'open' AND q.team = $2
           AND q.answer = 'object' AND q.objected_in IS NULL",
        case.current.id,
        consumer.team
    )
    .all(tx)
    .await?;
    let asked = asked_points(case, consumer);
    let agreed = Reach::of(&asked);
    for objection in of_team(case, &consumer.team).filter(|own| !upheld.contains(&own.proposal)) {
        let mut points = objection.points.clone();
        points.retain(|point| !agreed.includes(point));
        if points.len() < objection.points.len() {
            objection.keep(tx, &case.current.id, &points).await?;
        }
    }
    Ok(true)
}

/// The changes of meaning that a team objects to, each with its proposal.
pub(crate) async fn refused_meanings(
    store: &mut Store,
    contract: &str,
) -> Result<Vec<(Vec<String>, Proposal)>> {
    let mut refused = Vec::new();
    for mut objection in Objection::all(store, contract, None).await? {
        objection
            .points
            .retain(|point| point.rule == RuleId::MeaningChanged);
        if !objection.points.is_empty() {
            let proposal = Proposal::get(store, objection.proposal).await?;
            let paths = objection.points.into_iter().map(|point| point.path);
            refused.push((paths.collect(), proposal));
        }
    }
    Ok(refused)
}

/// The teams that object to one of the changes that would affect them.
pub(crate) async fn objectors(
    store: &mut Store,
    current: &Current,
    changes: &[Change],
) -> Result<Vec<String>> {
    let objections = Objection::all(store, &current.id, None).await?;
    let readers = subscriptions::all(store, &current.id).await?;
    let objects = |consumer: &Consumer| {
        let asked = Vec::from_iter(consumer.changes.iter().map(|at| Point::of(&changes[*at])));
        let mut own = objections.iter().filter(|own| own.team == consumer.team);
        consumer.affected && own.any(|own| own.stands_against(&asked))
    };
    let consumers = super::consumers(current, changes, &readers).into_iter();
    Ok(consumers.filter(objects).map(|own| own.team).collect())
}

/// Call it before a proposal's stored changes are replaced.
pub(super) async fn pin(tx: &mut Tx, case: &Case) -> Result<()> {
    for objection in case.objections.iter().filter(|own| own.is_loose) {
        objection
            .keep(tx, &case.current.id, &objection.points)
            .await?;
    }
    Ok(())
}

/// An objection stays with its field under a new name.
pub(crate) async fn follow_version(tx: &mut Tx, transition: &Transition<'_>) -> Result<()> {
    let (contract, renames) = (&transition.new.id, transition.renames);
    if renames.is_empty() {
        return Ok(());
    }
    for objection in Objection::all(tx, contract, None).await? {
        let mut points = objection.points.clone();
        for point in &mut points {
            point.path = renames.apply(&point.path);
        }
        if points != objection.points {
            objection.keep(tx, contract, &points).await?;
        }
    }
    Ok(())
}
