//! Incidents: who opens and resolves them, who is told, and what they add up to.

use api::{Answer, NewRun};
use catalog::health::{
    Incident, IncidentCause, IncidentChange, IncidentFilter, IncidentState, NewIncident,
};
use catalog::outbox::NoticeKind;
use testing::{DAY, HOUR, TestDatabase};

use crate::health::{FAILS, PASSES, incidents, report, run};
use crate::support::*;

testing::on_both_databases!(
    a_team_that_is_hit_later_is_told_once_too,
    neither_a_hand_nor_an_unreachable_source_resolves_what_still_fails,
    a_consumer_reports_what_no_check_saw,
    an_emergency_release_opens_one_and_does_not_count_as_notice,
    totals_go_by_month_team_and_cause,
);

async fn first_incident(shop: &Shop) -> Incident {
    shop.catalog.incidents().get(&admin(), 1).await.unwrap()
}

async fn timeline(shop: &Shop) -> Vec<String> {
    let events = shop
        .catalog
        .incidents()
        .timeline(&admin(), 1, &everything())
        .await
        .unwrap();
    events
        .items
        .into_iter()
        .rev()
        .map(|event| event.kind)
        .collect()
}

fn wrong_totals() -> NewIncident {
    NewIncident {
        contract: "orders".to_owned(),
        summary: "Totals are in cents".to_owned(),
        cause: Some(IncidentCause::WrongData),
        ..NewIncident::default()
    }
}

async fn a_team_that_is_hit_later_is_told_once_too(database: TestDatabase) {
    let shop = Shop::open(database).await;
    for path in ["orders.total", "orders.note", "orders.note"] {
        let mut failing = run(&shop, FAILS);
        failing.checks[1].path = Some(path.to_owned());
        report(&shop, failing).await;
    }
    assert_eq!(first_incident(&shop).await.teams, ["finance", "fraud"]);
    // The owner hears of each cause.
    for (team, times) in [("payments", 2), ("finance", 1), ("fraud", 1)] {
        assert_eq!(
            shop.times_told(team, NoticeKind::Incident).await,
            times,
            "{team}"
        );
    }
    assert_eq!(
        timeline(&shop).await,
        ["incident.opened", "incident.widened"]
    );
}

async fn neither_a_hand_nor_an_unreachable_source_resolves_what_still_fails(
    database: TestDatabase,
) {
    let shop = Shop::open(database).await;
    report(&shop, run(&shop, FAILS)).await;
    let by_hand = shop
        .catalog
        .incidents()
        .resolve(shop.owner(), 1, &IncidentChange::default())
        .await;
    assert_refused(by_hand, "conflict", "still failing");
    let mut unreachable = NewRun {
        error: Some("timeout".to_owned()),
        ..run(&shop, &[("rows", None), ("late", Some(false))])
    };
    unreachable.checks[1].severity = Some("warning".to_owned());
    report(&shop, unreachable).await;
    assert_eq!(incidents(&shop).await, [IncidentState::Open]);
    shop.wait(HOUR * 88 / 60).await;
    report(&shop, run(&shop, PASSES)).await;
    assert_eq!(first_incident(&shop).await.hours_open, 1.5);
    assert_eq!(
        timeline(&shop).await,
        ["incident.opened", "health.changed", "incident.resolved"]
    );
}

async fn a_consumer_reports_what_no_check_saw(database: TestDatabase) {
    let shop = Shop::open(database).await;
    for _ in 0..2 {
        shop.catalog
            .incidents()
            .open(shop.team("finance"), &wrong_totals())
            .await
            .unwrap();
    }
    report(&shop, run(&shop, PASSES)).await;
    assert_eq!(incidents(&shop).await, [IncidentState::Open]);
    assert_says(&shop.last_told("payments").await, "Totals are in cents");

    let costing = |hours| IncidentChange {
        hours_lost: Some(hours),
        ..IncidentChange::default()
    };
    let resolve = async |team: &str, hours| {
        shop.catalog
            .incidents()
            .resolve(shop.team(team), 1, &costing(hours))
            .await
    };
    assert_refused(
        resolve("fraud", 1.0).await,
        "forbidden",
        "payments and finance",
    );
    assert_refused(
        shop.catalog
            .incidents()
            .change(shop.team("fraud"), 1, &costing(1.0))
            .await,
        "forbidden",
        "finance",
    );
    assert_refused(resolve("finance", -1.0).await, "invalid hours_lost", "-1");
    assert_eq!(resolve("finance", 12.5).await.unwrap().hours_lost, 12.5);
    assert_refused(resolve("finance", 1.0).await, "conflict", "already");
    assert_eq!(
        shop.told("fraud").await,
        [NoticeKind::Incident, NoticeKind::Recovered]
    );
}

async fn an_emergency_release_opens_one_and_does_not_count_as_notice(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.catalog
        .releases()
        .release_in_emergency(&admin(), 1, "A court order")
        .await
        .unwrap();
    report(&shop, run(&shop, PASSES)).await;
    let incident = first_incident(&shop).await;
    assert_eq!(
        (incident.state, incident.cause),
        (IncidentState::Open, IncidentCause::EmergencyRelease)
    );
    assert_eq!(
        (incident.teams, incident.proposal),
        (vec!["finance".to_owned()], Some(1))
    );
    assert_eq!(timeline(&shop).await, ["proposal.released_in_emergency"]);
    assert_eq!(
        shop.catalog
            .incidents()
            .totals(&admin(), &IncidentFilter::default())
            .await
            .unwrap()
            .total
            .changes_with_notice,
        0
    );
}

async fn totals_go_by_month_team_and_cause(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.answer("finance", 1, Answer::Ready).await;
    shop.release(1).await.unwrap();
    report(&shop, run(&shop, FAILS)).await;
    shop.wait(HOUR * 119 / 60).await;
    report(&shop, run(&shop, PASSES)).await;
    shop.wait(31 * DAY).await;
    shop.catalog
        .incidents()
        .open(shop.owner(), &wrong_totals())
        .await
        .unwrap();
    shop.wait(5 * HOUR).await;

    let totals = shop
        .catalog
        .incidents()
        .totals(&admin(), &IncidentFilter::default())
        .await
        .unwrap();
    let lines = |tallies: &[catalog::health::IncidentTally]| -> Vec<String> {
        tallies
            .iter()
            .map(|t| {
                format!(
                    "{} {} {} {}",
                    t.name, t.incidents, t.hours_open, t.changes_with_notice
                )
            })
            .collect()
    };
    assert_eq!(totals.open, 1);
    assert_eq!(
        lines(&totals.by_month[9..]),
        ["2027-02 0 0 0", "2027-03 1 2 1", "2027-04 1 5 0"]
    );
    assert_eq!(lines(&totals.by_team), ["payments 2 7 1"]);
    assert_eq!(
        lines(&totals.by_cause),
        ["wrong_data 1 5 0", "failing 1 2 0"]
    );
}
