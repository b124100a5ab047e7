//! Random reports about several tables, servers and tools, against a model that knows only the
//! list of reports. `COUNTERSIGN_MODEL_SEED` plays other games than the usual ones.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use api::HealthState::{self, Degraded, Failing, Healthy, Stale, Unknown};
use api::{CheckOutcome, NewRun};
use catalog::health::{IncidentFilter, IncidentState};
use jiff::Timestamp;
use testing::{DAY, HOUR, TestDatabase};

use crate::estate::{EU_AND_US, estate};
use crate::model::dice::Dice;
use crate::support::*;

testing::on_both_databases!(health_agrees_with_the_model_in_any_order_of_arrival);

const GAMES: u64 = 6;
const ROUNDS: usize = 12;
const LIFE: Duration = DAY.saturating_mul(7);
const TABLES: [&str; 2] = ["orders", "refunds"];
const SERVERS: [&str; 2] = ["eu", "us"];
const TOOLS: [&str; 2] = ["dbt", "soda"];
/// `orders` promises 2 days and 100 rows, `refunds` 10 days and 90% completeness.
const PROMISES: &str = "slaProperties:
  - {property: latency, value: 2, unit: d, element: orders.at}
  - {property: volume, value: 100 rows, element: orders}
  - {property: latency, value: 10, unit: d, element: refunds.at}
  - {property: completeness, value: 90%, element: refunds}\n";

type States = BTreeMap<(String, String), HealthState>;

fn random_run(dice: &mut Dice, now: Timestamp) -> NewRun {
    // Few distinct times, so that ties are common.
    let checked_at = now - *dice.pick(&[0, 0, 0, 1, 1, 30, 200]) * HOUR;
    let is_unreachable = dice.one_in(25);
    let check = |name: &str, dice: &mut Dice| CheckOutcome {
        name: name.to_owned(),
        passed: [Some(false), None]
            .get(dice.below(30))
            .copied()
            .unwrap_or(Some(true)),
        severity: (name == "style").then(|| "warning".to_owned()),
        ..CheckOutcome::default()
    };
    let mut measure = |values: &[i64], usual: i64| {
        let value = values.get(dice.below(24)).copied().unwrap_or(usual);
        (!is_unreachable && !dice.one_in(4)).then_some(value)
    };
    NewRun {
        checked_at,
        data_updated_at: measure(&[100, 300], 0).map(|hours| checked_at - hours as u32 * HOUR),
        rows: measure(&[0, 50, 105], 900),
        completeness: measure(&[40, 91], 100).map(|share| share as f64),
        error: is_unreachable.then(|| "refused".to_owned()),
        object: Some(dice.pick(&TABLES).to_string()),
        server: Some(dice.pick(&["eu", "eu", "us", "us", "staging"]).to_string()),
        source: Some(dice.pick(&TOOLS).to_string()),
        checks: (["key", "style"].iter())
            .filter(|_| !is_unreachable)
            .map(|name| check(name, dice))
            .collect(),
        ..NewRun::default()
    }
}

/// The newest value, and of two at one time the lower.
fn newest<T: Ord>(
    runs: &[&NewRun],
    value: impl Fn(&NewRun) -> Option<T>,
) -> Option<(Timestamp, T)> {
    let all = runs
        .iter()
        .filter_map(|run| Some((run.checked_at, value(run)?)));
    all.max_by(|a, b| a.0.cmp(&b.0).then(b.1.cmp(&a.1)))
}

/// The state of one table on one server, from all that was ever reported about it.
fn judge(table: &str, runs: &[&NewRun], now: Timestamp) -> HealthState {
    let is_live = |at: Timestamp| at + LIFE > now;
    let mut states = Vec::new();
    let time = newest(runs, |run| run.data_updated_at);
    let rows = newest(runs, |run| run.rows)
        .filter(|(at, rows)| *rows > 0 || time.is_none_or(|(seen_at, _)| seen_at <= *at));
    let limit = if table == "orders" { 2 * DAY } else { 10 * DAY };
    states.push(match (rows, time) {
        (Some((at, 0)), _) if is_live(at) => Stale,
        (Some((_, 0)), _) | (_, None) => Unknown,
        (_, Some((_, time))) if time + limit < now => Stale,
        _ => Healthy,
    });
    if table == "orders" {
        states.push(match rows.filter(|(at, _)| is_live(*at)) {
            None => Unknown,
            Some((_, ..100)) => Failing,
            Some((_, 100..110)) => Degraded,
            Some(_) => Healthy,
        });
    }
    let mut has_completeness = table == "orders";
    for tool in TOOLS {
        let own = runs
            .iter()
            .copied()
            .filter(|run| run.source.as_deref() == Some(tool));
        let own = Vec::from_iter(own);
        if newest(&own, |run| Some(run.error.is_none())).is_some_and(|(at, ok)| is_live(at) && !ok)
        {
            states.push(Unknown);
        }
        let share = newest(&own, |run| run.completeness.map(|share| share as i64));
        if let Some((at, share)) = share.filter(|_| table == "refunds") {
            has_completeness |= is_live(at);
            states.push(match (is_live(at), share) {
                (true, ..90) => Failing,
                (true, 90..92) => Degraded,
                (false, ..90) => Unknown,
                _ => Healthy,
            });
        }
        for name in ["key", "style"] {
            // 0 has failed, 1 has shown nothing and 2 has passed.
            let result = newest(&own, |run| {
                Some(
                    match run.checks.iter().find(|check| check.name == name)?.passed {
                        Some(false) => 0,
                        Some(true) if run.rows != Some(0) => 2,
                        _ => 1,
                    },
                )
            });
            states.push(
                match (name, result.map(|(at, result)| (is_live(at), result))) {
                    ("key", Some((true, 0))) => Failing,
                    ("key", Some((_, 0 | 1))) => Unknown,
                    ("style", Some((true, 0))) => Degraded,
                    _ => Healthy,
                },
            );
        }
    }
    if !has_completeness || !runs.iter().any(|run| is_live(run.checked_at)) {
        states.push(Unknown);
    }
    worst(states)
}

fn worst(states: impl IntoIterator<Item = HealthState>) -> HealthState {
    let states = Vec::from_iter(states);
    let mut all = [Failing, Stale, Degraded, Unknown, Healthy].into_iter();
    all.find(|state| states.contains(state)).unwrap_or(Unknown)
}

/// A server counts once it has reported.
fn model(runs: &[NewRun], now: Timestamp) -> States {
    let mut states = States::new();
    for server in SERVERS {
        let there = Vec::from_iter(
            runs.iter()
                .filter(|run| run.server.as_deref() == Some(server)),
        );
        for table in TABLES.into_iter().filter(|_| !there.is_empty()) {
            let own = there
                .iter()
                .copied()
                .filter(|run| run.object.as_deref() == Some(table));
            states.insert(
                (table.into(), server.into()),
                judge(table, &Vec::from_iter(own), now),
            );
        }
    }
    states
}

/// The contract's stored state, and that of each table on each server that has reported.
async fn observe(shop: &Shop, id: &str) -> (HealthState, States) {
    let subjects = shop
        .catalog
        .health()
        .report(&admin(), id, 1)
        .await
        .unwrap()
        .subjects;
    let reporting = subjects
        .iter()
        .filter(|subject| subject.checked_at.is_some());
    let reporting = BTreeSet::from_iter(reporting.map(|subject| subject.server.clone()));
    let counted = subjects
        .into_iter()
        .filter(|subject| reporting.contains(&subject.server));
    let states = counted.map(|subject| {
        (
            (subject.object.unwrap(), subject.server.unwrap()),
            subject.state,
        )
    });
    let stored = shop
        .catalog
        .contracts()
        .get(&admin(), id)
        .await
        .unwrap()
        .health
        .state;
    (stored, states.collect())
}

async fn has_open_incident(shop: &Shop, id: &str) -> bool {
    let filter = IncidentFilter {
        contract: Some(id.to_owned()),
        state: Some(IncidentState::Open),
        ..IncidentFilter::default()
    };
    let open = shop
        .catalog
        .incidents()
        .list(&admin(), &filter, &everything())
        .await;
    let open = open.unwrap().items;
    assert!(open.len() < 2);
    open.len() == 1
}

async fn health_agrees_with_the_model_in_any_order_of_arrival(database: TestDatabase) {
    let first = std::env::var("COUNTERSIGN_MODEL_SEED").map_or(0, |seed| seed.parse().unwrap());
    let shop = Shop::empty(database).await;
    let mut met = BTreeSet::new();
    for seed in first..first + GAMES {
        let dice = &mut Dice(seed);
        // Twins get the same reports, each in its own order.
        let twins = ["a", "b"].map(|twin| format!("game-{seed}-{twin}"));
        for id in &twins {
            let text = estate("1.0.0", &TABLES, &format!("{PROMISES}{EU_AND_US}"));
            shop.publish(text.replace("id: orders", &format!("id: {id}")))
                .await;
        }
        let mut sent: [Vec<NewRun>; 2] = Default::default();
        for round in 0..ROUNDS {
            let now = shop.clock.now();
            let mut runs = Vec::from_iter((0..dice.below(14)).map(|_| random_run(dice, now)));
            for (id, sent) in twins.iter().zip(&mut sent) {
                for at in (1..runs.len()).rev() {
                    runs.swap(at, dice.below(at + 1));
                }
                let (_, mut before) = observe(&shop, id).await;
                for run in &runs {
                    shop.catalog
                        .health()
                        .report_run(shop.owner(), id, run)
                        .await
                        .unwrap();
                    sent.push(run.clone());
                    let place = format!("{id}, round {round}, after {run:?}");
                    let (state, states) = observe(&shop, id).await;
                    assert_eq!(states, model(sent, now), "{place}");
                    assert_eq!(state, worst(states.values().copied()), "{place}");
                    before.remove(&(run.object.clone().unwrap(), run.server.clone().unwrap()));
                    for (other, was) in &before {
                        assert_eq!(states[other], *was, "{other:?} moved: {place}");
                    }
                    if state != Unknown && state != Degraded {
                        assert_eq!(
                            has_open_incident(&shop, id).await,
                            state.is_bad(),
                            "{place}"
                        );
                    }
                    met.insert(state.as_str());
                    before = states;
                }
            }
            let was_open = has_open_incident(&shop, &twins[0]).await;
            shop.wait(*dice.pick(&[1, 1, 2, 5, 40, 100, 170, 900]) * HOUR)
                .await;
            let expected = model(&sent[0], shop.clock.now());
            for id in &twins {
                let expected = (worst(expected.values().copied()), expected.clone());
                assert_eq!(
                    observe(&shop, id).await,
                    expected,
                    "{id}, after round {round}"
                );
            }
            assert!(
                !was_open || has_open_incident(&shop, &twins[0]).await,
                "the clock resolved an incident"
            );
        }
    }
    assert_eq!(met.len(), 5, "the games met only {met:?}");
}
