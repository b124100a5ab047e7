//! What people state about incidents, and the report that adds them up.

use api::Answer;
use catalog::health::{
    Incident, IncidentCause, IncidentChange, IncidentFilter, IncidentState, NewIncident,
};
use catalog::outbox::NoticeKind;
use jiff::Timestamp;
use testing::{DAY, HOUR, TestDatabase};

use crate::health::{FAILS, PASSES, report, run};
use crate::support::*;

testing::on_both_databases!(
    a_past_outage_is_entered_as_resolved_and_alarms_nobody,
    the_time_open_is_never_counted_as_hours_lost,
    impossible_times_and_hours_are_refused,
    resolving_takes_an_end_and_both_times_can_be_corrected,
    the_times_that_checks_measured_stay,
    every_filter_narrows_the_list_and_the_totals_alike,
    changes_with_notice_follow_the_filters,
);

pub fn hours_ago(shop: &Shop, hours: u32) -> Option<Timestamp> {
    Some(shop.clock.now() - hours * HOUR)
}

pub fn about_orders(summary: &str) -> NewIncident {
    NewIncident {
        contract: "orders".to_owned(),
        summary: summary.to_owned(),
        ..NewIncident::default()
    }
}

/// From so many hours ago to so many.
pub fn outage(shop: &Shop, from: u32, to: u32) -> NewIncident {
    NewIncident {
        opened_at: hours_ago(shop, from),
        resolved_at: hours_ago(shop, to),
        ..about_orders("The table was gone")
    }
}

pub async fn enter(shop: &Shop, team: &str, new: NewIncident) -> Incident {
    let entered = shop.catalog.incidents().open(shop.team(team), &new).await;
    entered.unwrap()
}

fn figures(incident: &Incident) -> (f64, f64, bool) {
    (
        incident.hours_open,
        incident.hours_lost,
        incident.hours_lost_stated,
    )
}

fn times(opened_at: Option<Timestamp>, resolved_at: Option<Timestamp>) -> IncidentChange {
    IncidentChange {
        opened_at,
        resolved_at,
        ..IncidentChange::default()
    }
}

async fn a_past_outage_is_entered_as_resolved_and_alarms_nobody(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let new = NewIncident {
        hours_lost: Some(6.5),
        ..outage(&shop, 997, 995)
    };
    for _ in 0..2 {
        let incident = enter(&shop, "finance", new.clone()).await;
        assert_eq!((incident.id, incident.state), (1, IncidentState::Resolved));
        assert_eq!(figures(&incident), (2.0, 6.5, true));
    }
    assert_eq!(shop.told("fraud").await, []);
    assert_eq!(shop.times_told("payments", NoticeKind::Incident).await, 0);
    assert_eq!(
        shop.times_told("payments", NoticeKind::PastIncident).await,
        1
    );
    assert!(!NoticeKind::PastIncident.needs_action());
    let summary = shop
        .catalog
        .contracts()
        .get(&admin(), "orders")
        .await
        .unwrap();
    assert_eq!(summary.health.open_incidents, 0);

    let dearer = NewIncident {
        hours_lost: Some(9.0),
        ..new
    };
    let again = shop.catalog.incidents().open(shop.owner(), &dearer).await;
    assert_refused(again, "conflict", "as incident 1");
    // The same words about other times are other incidents.
    assert_eq!(
        enter(&shop, "finance", about_orders("The table was gone"))
            .await
            .id,
        2
    );
    assert_eq!(enter(&shop, "finance", outage(&shop, 50, 49)).await.id, 3);
}

async fn the_time_open_is_never_counted_as_hours_lost(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let late = NewIncident {
        opened_at: hours_ago(&shop, 997),
        ..about_orders("Entered a month later")
    };
    assert_eq!(
        figures(&enter(&shop, "finance", late).await),
        (997.0, 0.0, false)
    );
    for (hours, from) in [(0.0, 9), (4.0, 10)] {
        let stated = NewIncident {
            hours_lost: Some(hours),
            ..outage(&shop, from, 8)
        };
        assert!(enter(&shop, "finance", stated).await.hours_lost_stated);
    }
    let all = IncidentFilter::default();
    let total = shop
        .catalog
        .incidents()
        .totals(&admin(), &all)
        .await
        .unwrap()
        .total;
    assert_eq!((total.hours_open, total.hours_lost), (1000.0, 4.0));
    assert_eq!((total.incidents, total.incidents_with_hours_lost), (3, 2));
}

async fn impossible_times_and_hours_are_refused(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let with = |edit: &dyn Fn(&mut NewIncident)| {
        let mut new = outage(&shop, 5, 3);
        edit(&mut new);
        new
    };
    let soon = Some(shop.after(HOUR));
    for (new, field, words) in [
        (outage(&shop, 3, 5), "resolved_at", "before the start"),
        (with(&|new| new.resolved_at = soon), "resolved_at", "future"),
        (with(&|new| new.opened_at = soon), "opened_at", "future"),
        (
            with(&|new| new.opened_at = None),
            "opened_at",
            "needs a start",
        ),
        (with(&|new| new.hours_lost = Some(-1.0)), "hours_lost", "-1"),
        (
            with(&|new| new.hours_lost = Some(f64::NAN)),
            "hours_lost",
            "NaN",
        ),
    ] {
        let outcome = shop.catalog.incidents().open(shop.owner(), &new).await;
        assert_refused(outcome, &format!("invalid {field}"), words);
    }
    assert_eq!(crate::health::incidents(&shop).await, []);
}

async fn resolving_takes_an_end_and_both_times_can_be_corrected(database: TestDatabase) {
    let shop = Shop::open(database).await;
    enter(&shop, "finance", about_orders("Totals are in cents")).await;
    shop.wait(10 * HOUR).await;
    let (catalog, ago) = (&shop.catalog, |hours| hours_ago(&shop, hours));
    let change = async |team, start, end| {
        catalog
            .incidents()
            .change(shop.team(team), 1, &times(start, end))
            .await
    };
    let resolve = async |start, end| {
        catalog
            .incidents()
            .resolve(shop.team("finance"), 1, &times(start, end))
            .await
    };
    assert_refused(
        change("finance", None, ago(1)).await,
        "invalid resolved_at",
        "still open",
    );
    assert_refused(
        resolve(None, ago(11)).await,
        "invalid resolved_at",
        "before the start",
    );
    assert_eq!(resolve(ago(14), ago(11)).await.unwrap().hours_open, 3.0);

    assert_refused(change("fraud", ago(20), None).await, "forbidden", "finance");
    assert_refused(
        change("finance", ago(2), None).await,
        "invalid opened_at",
        "before the start",
    );
    assert_eq!(
        change("finance", ago(2), ago(1)).await.unwrap().hours_open,
        1.0
    );
    assert_eq!(
        change("payments", ago(6), None).await.unwrap().hours_open,
        5.0
    );
    assert_says(
        &shop.events("incident.revised").await[0].summary,
        "the start to",
    );
    assert_eq!(shop.times_told("fraud", NoticeKind::Recovered).await, 1);
}

async fn the_times_that_checks_measured_stay(database: TestDatabase) {
    let shop = Shop::open(database).await;
    report(&shop, run(&shop, FAILS)).await;
    report(&shop, run(&shop, PASSES)).await;
    let earlier = times(hours_ago(&shop, 5), None);
    let outcome = shop
        .catalog
        .incidents()
        .change(shop.owner(), 1, &earlier)
        .await;
    assert_refused(outcome, "invalid opened_at", "from the checks");
}

async fn every_filter_narrows_the_list_and_the_totals_alike(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let campaigns = document(with_id(first(), "campaigns"));
    shop.catalog
        .publishing()
        .publish(shop.team("marketing"), &campaigns)
        .await
        .unwrap();
    // Each costs a power of two, so a sum says which were counted.
    for (contract, cause, days, is_over, hours) in [
        ("orders", IncidentCause::Outage, 0, false, 1.0),
        ("orders", IncidentCause::WrongData, 40, true, 2.0),
        ("campaigns", IncidentCause::Outage, 100, true, 4.0),
        ("campaigns", IncidentCause::WrongData, 400, false, 8.0),
    ] {
        let at = Some(shop.clock.now() - days * DAY);
        let new = NewIncident {
            contract: contract.to_owned(),
            summary: format!("{days} days ago"),
            cause: Some(cause),
            opened_at: at,
            resolved_at: at.filter(|_| is_over),
            hours_lost: Some(hours),
        };
        enter(&shop, "finance", new).await;
    }
    let only = |edit: &dyn Fn(&mut IncidentFilter)| {
        let mut filter = IncidentFilter::default().for_report();
        edit(&mut filter);
        filter
    };
    for (filter, hours, open, from_before, months) in [
        (only(&|_| ()), 7.0, 2, 1, 12),
        (
            only(&|f| f.owner = Some("marketing".to_owned())),
            4.0,
            1,
            1,
            12,
        ),
        (
            only(&|f| f.contract = Some("orders".to_owned())),
            3.0,
            1,
            0,
            12,
        ),
        (
            only(&|f| f.cause = Some(IncidentCause::Outage)),
            5.0,
            1,
            0,
            12,
        ),
        (
            only(&|f| f.state = Some(IncidentState::Resolved)),
            6.0,
            0,
            0,
            12,
        ),
        (only(&|f| f.months = Some(3)), 3.0, 2, 1, 3),
        (only(&|f| f.months = Some(0)), 15.0, 2, 0, 15),
    ] {
        let totals = shop
            .catalog
            .incidents()
            .totals(&admin(), &filter)
            .await
            .unwrap();
        let list = shop
            .catalog
            .incidents()
            .list(&admin(), &filter, &everything())
            .await
            .unwrap();
        let listed: f64 = list.items.iter().map(|one| one.hours_lost).sum();
        assert_eq!(
            (listed, totals.total.hours_lost),
            (hours, hours),
            "{filter:?}"
        );
        for tallies in [&totals.by_month, &totals.by_team, &totals.by_cause] {
            let sum: f64 = tallies.iter().map(|tally| tally.hours_lost).sum();
            assert_eq!(sum, hours, "{filter:?}");
        }
        let found = (totals.open, totals.open_from_before, totals.by_month.len());
        assert_eq!(found, (open, from_before, months), "{filter:?}");
    }
    let too_long = only(&|f| f.months = Some(121));
    let outcome = shop.catalog.incidents().totals(&admin(), &too_long).await;
    assert_refused(outcome, "invalid months", "1 to 120");
}

async fn changes_with_notice_follow_the_filters(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.answer("finance", 1, Answer::Ready).await;
    shop.release(1).await.unwrap();
    for (owner, contract, cause, expected) in [
        (Some("payments"), Some("orders"), None, 1),
        (Some("marketing"), None, None, 0),
        (None, Some("campaigns"), None, 0),
        (None, None, Some(IncidentCause::Outage), 0),
    ] {
        let filter = IncidentFilter {
            owner: owner.map(str::to_owned),
            contract: contract.map(str::to_owned),
            cause,
            ..IncidentFilter::default()
        };
        let totals = shop
            .catalog
            .incidents()
            .totals(&admin(), &filter)
            .await
            .unwrap();
        assert_eq!(totals.total.changes_with_notice, expected, "{filter:?}");
    }
}
