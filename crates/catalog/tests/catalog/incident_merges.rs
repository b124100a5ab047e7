//! Incidents about one failure are merged, and then count once.

use catalog::Result;
use catalog::health::{Incident, IncidentChange, IncidentFilter, IncidentState, NewIncident};
use catalog::outbox::NoticeKind;
use testing::{HOUR, TestDatabase};

use crate::health::{FAILS, PASSES, incidents, report, run};
use crate::incident_reports::{about_orders, enter, hours_ago, outage};
use crate::support::*;

testing::on_both_databases!(
    a_report_and_the_automatic_incident_count_once_and_end_with_the_recovery,
    an_open_report_outlasts_a_resolved_automatic_incident,
    teams_that_took_it_to_be_over_are_told_that_it_is_not,
    resolved_ones_span_both_and_keep_the_larger_figure,
    merges_leave_no_chain_and_a_merged_one_takes_no_change,
    only_who_may_change_both_merges_and_only_within_a_contract,
    opposite_merges_at_once_leave_one_incident,
);

async fn merge(shop: &Shop, id: i64, with: i64) -> Result<Incident> {
    shop.catalog.incidents().merge(shop.owner(), id, with).await
}

async fn get(shop: &Shop, id: i64) -> Incident {
    shop.catalog.incidents().get(&admin(), id).await.unwrap()
}

/// A failure opens an automatic incident that concerns finance, and not fraud.
async fn check_total(shop: &Shop, outcomes: &[(&str, Option<bool>)]) {
    let mut checked = run(shop, outcomes);
    checked.checks[1].path = Some("orders.total".to_owned());
    report(shop, checked).await;
}

fn costing(hours: f64) -> IncidentChange {
    IncidentChange {
        hours_lost: Some(hours),
        ..IncidentChange::default()
    }
}

async fn a_report_and_the_automatic_incident_count_once_and_end_with_the_recovery(
    database: TestDatabase,
) {
    let shop = Shop::open(database).await;
    check_total(&shop, FAILS).await;
    let new = NewIncident {
        opened_at: hours_ago(&shop, 3),
        hours_lost: Some(5.0),
        ..about_orders("Totals are in cents")
    };
    enter(&shop, "finance", new.clone()).await;
    let told = shop.told("fraud").await;

    // The automatic one stays, though it is the one that was to go.
    let merged = merge(&shop, 1, 2).await.unwrap();
    assert_eq!((merged.id, Some(merged.opened_at)), (1, new.opened_at));
    assert_eq!((merged.hours_lost, merged.merged_from), (5.0, vec![2]));
    assert_eq!(merged.teams, ["finance", "fraud"]);
    let gone = get(&shop, 2).await;
    assert_eq!(
        (gone.state, gone.merged_into),
        (IncidentState::Merged, Some(1))
    );
    assert_eq!(shop.told("fraud").await, told);
    let timeline = shop
        .catalog
        .incidents()
        .timeline(&admin(), 1, &everything())
        .await;
    let kinds = Vec::from_iter(timeline.unwrap().items.into_iter().map(|event| event.kind));
    assert_eq!(
        kinds,
        ["incident.merged", "incident.opened", "incident.opened"]
    );

    assert_eq!(enter(&shop, "finance", new).await.id, 1);
    assert_eq!(incidents(&shop).await, [IncidentState::Open]);
    let all = IncidentFilter::default();
    let totals = shop
        .catalog
        .incidents()
        .totals(&admin(), &all)
        .await
        .unwrap();
    assert_eq!((totals.open, totals.total.incidents), (1, 1));
    assert_eq!(
        (totals.total.hours_open, totals.total.hours_lost),
        (3.0, 5.0)
    );
    let summary = shop
        .catalog
        .contracts()
        .get(&admin(), "orders")
        .await
        .unwrap();
    assert_eq!(summary.health.open_incidents, 1);
    let by_reporter = shop
        .catalog
        .incidents()
        .change(shop.team("finance"), 1, &costing(6.0))
        .await;
    assert_eq!(by_reporter.unwrap().hours_lost, 6.0);

    check_total(&shop, PASSES).await;
    assert_eq!(incidents(&shop).await, [IncidentState::Resolved]);
    for team in ["payments", "finance", "fraud"] {
        assert_eq!(
            shop.times_told(team, NoticeKind::Recovered).await,
            1,
            "{team}"
        );
    }
}

async fn an_open_report_outlasts_a_resolved_automatic_incident(database: TestDatabase) {
    let shop = Shop::open(database).await;
    report(&shop, run(&shop, FAILS)).await;
    report(&shop, run(&shop, PASSES)).await;
    enter(&shop, "finance", about_orders("Totals are still wrong")).await;
    let merged = merge(&shop, 2, 1).await.unwrap();
    assert_eq!((merged.id, merged.resolved_at), (2, None));
    assert_eq!(merged.opened_at, get(&shop, 1).await.opened_at);
    report(&shop, run(&shop, PASSES)).await;
    assert_eq!(incidents(&shop).await, [IncidentState::Open]);
    // The next failure is not taken for the merged one.
    report(&shop, run(&shop, FAILS)).await;
    assert_eq!(incidents(&shop).await, [IncidentState::Open; 2]);
}

async fn teams_that_took_it_to_be_over_are_told_that_it_is_not(database: TestDatabase) {
    let shop = Shop::open(database).await;
    enter(&shop, "fraud", outage(&shop, 5, 4)).await;
    check_total(&shop, FAILS).await;
    let merged = merge(&shop, 2, 1).await.unwrap();
    assert_eq!((merged.id, merged.resolved_at), (2, None));
    assert_says(&shop.last_told("fraud").await, "is still open");
    for team in ["payments", "finance", "fraud"] {
        assert_eq!(
            shop.times_told(team, NoticeKind::Incident).await,
            1,
            "{team}"
        );
    }
}

async fn resolved_ones_span_both_and_keep_the_larger_figure(database: TestDatabase) {
    let shop = Shop::open(database).await;
    for (team, from, to, hours) in [("finance", 9, 2, 8.0), ("fraud", 7, 4, 3.0)] {
        let new = NewIncident {
            hours_lost: Some(hours),
            ..outage(&shop, from, to)
        };
        enter(&shop, team, new).await;
    }
    shop.wait(HOUR).await;
    let merged = merge(&shop, 1, 2).await.unwrap();
    assert_eq!(
        (merged.id, merged.hours_open, merged.hours_lost),
        (2, 7.0, 8.0)
    );
    assert_eq!(merged.reporters(), ["finance", "fraud"]);
    assert_says(
        &shop.events("incident.merged").await[0].summary,
        "8 hours lost rather than 3",
    );
}

async fn merges_leave_no_chain_and_a_merged_one_takes_no_change(database: TestDatabase) {
    let shop = Shop::open(database).await;
    for summary in ["One", "Two", "Three"] {
        enter(&shop, "finance", about_orders(summary)).await;
    }
    for (id, with) in [(1, 2), (1, 2), (2, 1)] {
        assert_eq!(merge(&shop, id, with).await.unwrap().id, 2);
    }
    assert_eq!(shop.events("incident.merged").await.len(), 1);
    for (id, with) in [(1, 3), (3, 1)] {
        assert_refused(merge(&shop, id, with).await, "conflict", "into incident 2");
    }
    assert_eq!(merge(&shop, 2, 3).await.unwrap().merged_from, [1, 2]);
    assert_eq!(get(&shop, 1).await.merged_into, Some(3));
    let timeline = shop
        .catalog
        .incidents()
        .timeline(&admin(), 3, &everything())
        .await;
    assert_eq!(timeline.unwrap().items.len(), 5);

    let (catalog, change) = (&shop.catalog, costing(1.0));
    for outcome in [
        catalog.incidents().change(shop.owner(), 1, &change).await,
        catalog.incidents().resolve(shop.owner(), 1, &change).await,
    ] {
        assert_refused(outcome, "conflict", "into incident 3");
    }
}

async fn only_who_may_change_both_merges_and_only_within_a_contract(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.publish(with_id(first(), "refunds")).await;
    check_total(&shop, FAILS).await;
    enter(&shop, "finance", about_orders("Two")).await;
    enter(&shop, "finance", about_orders("Three")).await;
    let elsewhere = NewIncident {
        contract: "refunds".to_owned(),
        ..about_orders("Four")
    };
    enter(&shop, "finance", elsewhere).await;
    assert_refused(merge(&shop, 2, 4).await, "invalid with", "`refunds`");
    assert_refused(merge(&shop, 2, 2).await, "invalid with", "itself");
    assert_refused(merge(&shop, 2, 9).await, "invalid with", "no incident 9");
    assert_refused(merge(&shop, 9, 2).await, "not found", "no incident 9");

    let by = async |team, id, with| {
        shop.catalog
            .incidents()
            .merge(shop.team(team), id, with)
            .await
    };
    for (team, id, with) in [("fraud", 2, 3), ("finance", 2, 1), ("finance", 1, 2)] {
        assert_refused(by(team, id, with).await, "forbidden", "payments");
    }
    let second = get(&shop, 2).await;
    for (team, expected) in [
        ("payments", vec![3, 1]),
        ("finance", vec![3]),
        ("fraud", vec![]),
    ] {
        let offered = shop
            .catalog
            .incidents()
            .merge_candidates(shop.team(team), &second)
            .await;
        assert_eq!(
            Vec::from_iter(offered.unwrap().iter().map(|one| one.id)),
            expected
        );
    }
    assert_eq!(by("finance", 2, 3).await.unwrap().id, 3);
}

async fn opposite_merges_at_once_leave_one_incident(database: TestDatabase) {
    let shop = Shop::open(database).await;
    for summary in ["One", "Two"] {
        enter(&shop, "finance", about_orders(summary)).await;
    }
    let replica = shop.database.open(1, &shop.clock).await;
    let tasks = [(shop.catalog.clone(), 1, 2), (replica, 2, 1)].map(|(catalog, id, with)| {
        let owner = shop.owner().clone();
        tokio::spawn(async move { catalog.incidents().merge(&owner, id, with).await })
    });
    let mut survivors = Vec::new();
    for task in tasks {
        survivors.push(task.await.unwrap().unwrap().id);
    }
    assert_eq!(survivors[0], survivors[1]);
    assert_eq!(incidents(&shop).await, [IncidentState::Open]);
    assert_eq!(shop.events("incident.merged").await.len(), 1);
}
