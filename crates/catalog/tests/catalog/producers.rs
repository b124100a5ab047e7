//! What a producer asked for is honoured, and what waits for them is shown.

use api::{Answer, BlockerReason, ProposalState, PublishStatus, Subscribe};
use catalog::Paging;
use catalog::home::TaskKind;
use catalog::personal_data::Decision;
use catalog::proposals::Details;
use catalog::publishing::Publish;
use catalog::subscriptions::SubscriptionKey;
use testing::{DAY, HOUR, Orders, TestDatabase};

use crate::raw;
use crate::support::*;

testing::on_both_databases!(
    a_change_that_affects_nobody_waits_for_its_release_time,
    a_clear_proposal_waits_for_the_time_that_a_publish_names,
    a_branch_keeps_its_timed_proposal,
    a_release_time_that_cannot_be_kept_is_refused,
    notes_stay_with_a_version_that_goes_live_at_once,
    a_proposal_stays_credited_to_the_team_that_made_it,
    an_undo_marks_the_proposal_and_gives_those_who_migrated_a_task,
    the_producer_is_shown_its_next_move,
    no_task_hides_behind_other_proposals,
    silence_and_reviews_hold_a_release_task_as_they_hold_the_release,
);

const MIGRATION: &str = include_str!("../../../../migrations/0018_proposers.sql");
const HINTS: &str = include_str!("../../../../migrations/0020_tasks.sql");

fn with_tax() -> Orders {
    Orders::new("1.1.0", &["id", "total", "note", "tax"])
}

fn timed(text: impl ToString, at: jiff::Timestamp) -> Publish {
    let details = Details {
        release_at: Some(at),
        notes: Some("Read `tax` too".to_owned()),
        ..Details::default()
    };
    with_details(text, details)
}

async fn tasks(shop: &Shop, team: &str) -> Vec<&'static str> {
    let tasks = shop.catalog.home().tasks(shop.team(team)).await.unwrap();
    tasks.iter().map(|task| task.kind.as_str()).collect()
}

async fn a_change_that_affects_nobody_waits_for_its_release_time(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let request = timed(with_tax(), shop.after(DAY));
    let verdict = shop
        .catalog
        .publishing()
        .gate(shop.owner(), &request)
        .await
        .unwrap();
    assert!(!verdict.passed);
    for _sent_twice in 0..2 {
        let held = shop.send(&request).await.unwrap();
        assert_eq!(
            (held.status, held.proposal),
            (PublishStatus::Proposed, Some(1))
        );
        assert_eq!(held.blockers[0].reason, BlockerReason::ReleaseTime);
        assert_eq!(held.blockers, verdict.blockers);
    }
    assert_says(&shop.last_told("finance").await, "planned for 2 March 2027");
    assert_eq!(tasks(&shop, "payments").await, CLEAR);
    shop.wait(DAY - INSTANT).await;
    assert_eq!(shop.version().await, "1.0.0");
    shop.wait(INSTANT).await;
    assert_eq!(shop.version().await, "1.1.0");
    let notes = shop.versions().await.remove(0).notes;
    assert_eq!(notes.as_deref(), Some("Read `tax` too"));
    let again = shop.send(&request).await.unwrap();
    assert_eq!(again.status, PublishStatus::Unchanged);
}

async fn a_clear_proposal_waits_for_the_time_that_a_publish_names(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.answer("finance", 1, Answer::Ready).await;
    let held = shop.send(&timed(without_total(), shop.after(HOUR))).await;
    assert_eq!(held.unwrap().status, PublishStatus::Proposed);
    assert_eq!(shop.version().await, "1.0.0");
    shop.wait(HOUR).await;
    assert_eq!(shop.version().await, "2.0.0");
}

async fn a_branch_keeps_its_timed_proposal(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let mut request = timed(with_tax(), shop.after(DAY));
    request.details.git_ref = Some("tax".to_owned());
    assert_eq!(shop.propose(&request).await.proposal, Some(1));
    let pushed = format!("# Reviewed\n{}", with_tax());
    assert_eq!(
        shop.propose(&on_branch(&pushed, "tax")).await.proposal,
        Some(1)
    );
    shop.wait(DAY).await;
    assert_eq!(shop.source().await, pushed.as_bytes());
}

async fn a_release_time_that_cannot_be_kept_is_refused(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let new = timed(with_id(first(), "sales"), shop.after(DAY));
    for (request, why) in [
        (&timed(with_tax(), shop.clock.now()), "has passed"),
        (&new, "first version"),
    ] {
        let verdict = shop.catalog.publishing().gate(shop.owner(), request).await;
        assert_refused(verdict, "invalid release_at", why);
        assert_refused(shop.send(request).await, "invalid release_at", why);
    }
    let warnings = shop.propose(&new).await.warnings;
    assert_says(&warnings.last().unwrap().message, "first version");
}

async fn notes_stay_with_a_version_that_goes_live_at_once(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let mut request = timed(with_tax(), shop.clock.now());
    request.details.release_at = None;
    shop.send(&request).await.unwrap();
    let notes = shop.versions().await.remove(0).notes;
    assert_eq!(notes.as_deref(), Some("Read `tax` too"));
    assert_says(&shop.last_told("finance").await, "Read `tax` too");
}

async fn a_proposal_stays_credited_to_the_team_that_made_it(database: TestDatabase) {
    let shop = Shop::open(database.clone()).await;
    let catalog = &shop.catalog;
    let owners = ["payments", "marketing", "privacy"];
    for (number, team) in (1..).zip(owners) {
        let owner = shop.team(team);
        catalog
            .publishing()
            .publish(owner, &document(without_total()))
            .await
            .unwrap();
        catalog.proposals().withdraw(owner, number).await.unwrap();
        if let Some(next) = owners.get(number as usize) {
            catalog
                .ownership()
                .offer(owner, "orders", next)
                .await
                .unwrap();
            catalog
                .ownership()
                .accept(shop.team(next), "orders")
                .await
                .unwrap();
        }
    }
    for _then_as_migrated in 0..2 {
        for (number, team) in (1..).zip(owners) {
            assert_eq!(shop.proposal(number).await.proposal.proposed_by, team);
        }
        let forget = "UPDATE proposals SET proposed_by = ''";
        raw::execute(&database, forget).await.unwrap();
        raw::replay(&database, MIGRATION, "UPDATE proposals SET proposed_by").await;
    }
}

async fn an_undo_marks_the_proposal_and_gives_those_who_migrated_a_task(database: TestDatabase) {
    let shop = Shop::open(database.clone()).await;
    shop.ship(without_total()).await;
    shop.undo().await.unwrap();
    assert_eq!(shop.proposal(1).await.proposal.state, ProposalState::Undone);
    assert!(shop.subscription("finance").await.undone);
    assert!(tasks(&shop, "finance").await.contains(&"undone"));
    assert_says(&shop.last_told("finance").await, "Go back to 1.0.0");
    assert!(!shop.last_told("fraud").await.contains("Go back"));
    assert_eq!(tasks(&shop, "fraud").await, CLEAR);

    let back = Subscribe {
        version: Some("1.0.0".to_owned()),
        ..reading(&["orders.total"])
    };
    let saved = shop
        .catalog
        .subscribing()
        .subscribe(shop.team("finance"), REPORT, &back);
    saved.await.unwrap();
    assert_eq!(tasks(&shop, "finance").await, CLEAR);

    let as_released = "UPDATE proposals SET state = 'released'";
    raw::execute(&database, as_released).await.unwrap();
    raw::replay(&database, MIGRATION, "UPDATE proposals SET state").await;
    assert_eq!(shop.proposal(1).await.proposal.state, ProposalState::Undone);
}

async fn the_producer_is_shown_its_next_move(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    assert_eq!(tasks(&shop, "payments").await, CLEAR);
    for (answer, expected) in [
        (Answer::Object, &["objection"][..]),
        (Answer::Ready, &["release"]),
        (Answer::Ack, &[]),
    ] {
        shop.answer("finance", 1, answer).await;
        assert_eq!(tasks(&shop, "payments").await, expected);
        assert_eq!(tasks(&shop, "finance").await, CLEAR);
    }
    shop.wait(14 * DAY).await;
    assert_eq!(tasks(&shop, "payments").await, ["release"]);
    shop.publish(with_tax()).await;
    assert_eq!(tasks(&shop, "payments").await, ["outdated"]);
    shop.catalog
        .proposals()
        .withdraw(shop.owner(), 1)
        .await
        .unwrap();
    assert_eq!(tasks(&shop, "payments").await, CLEAR);
}

async fn no_task_hides_behind_other_proposals(database: TestDatabase) {
    let shop = Shop::empty(database.clone()).await;
    let catalog = &shop.catalog;
    for number in 1..=64 {
        let id = format!("table-{number}");
        shop.publish(with_id(first(), &id)).await;
        let key = SubscriptionKey {
            contract: &id,
            ..REPORT
        };
        let fields = reading(&["orders.total"]);
        catalog
            .subscribing()
            .subscribe(shop.team("finance"), key, &fields)
            .await
            .unwrap();
        shop.publish(with_id(without_total(), &id)).await;
        match number {
            ..=12 => shop.answer("finance", number, Answer::Ready).await,
            64 => drop(shop.publish(with_id(with_tax(), &id)).await),
            _ => {}
        }
    }
    shop.wait(14 * DAY).await;
    let expected = [&["outdated"][..], &["release"; 10]].concat();
    assert_eq!(tasks(&shop, "payments").await, expected);
    let (mut paging, mut numbers) = (Paging::first(5), Vec::new());
    loop {
        let page = catalog
            .home()
            .tasks_of_kind(shop.owner(), TaskKind::Release, &paging);
        let page = page.await.unwrap();
        numbers.extend(page.items.iter().filter_map(|task| task.number));
        paging.cursor = page.next;
        if paging.cursor.is_none() {
            break;
        }
    }
    assert_eq!(numbers, Vec::from_iter(1..=12));

    // Proposals that were open at an upgrade have no hints.
    let forget = "UPDATE proposals SET is_outdated = NULL, proceeds_on_silence = NULL";
    raw::execute(&database, forget).await.unwrap();
    assert_eq!(tasks(&shop, "payments").await, expected);
    raw::replay(&database, HINTS, "UPDATE proposals").await;
    assert_eq!(tasks(&shop, "payments").await, expected);

    // Those that only wait for an answer are not even read.
    let spoil = "UPDATE proposals SET proceeds_on_silence = 0, changes = 'unreadable'
                 WHERE number BETWEEN 13 AND 63";
    raw::execute(&database, spoil).await.unwrap();
    let all = everything();
    for (kind, count) in [(TaskKind::Release, 12), (TaskKind::Outdated, 1)] {
        let page = catalog.home().tasks_of_kind(shop.owner(), kind, &all).await;
        assert_eq!(page.unwrap().items.len(), count);
    }
}

async fn silence_and_reviews_hold_a_release_task_as_they_hold_the_release(database: TestDatabase) {
    let proceeding = |orders: Orders| orders.with("onSilence", "proceed");
    let shop = Shop::starting_with(database, proceeding(first())).await;
    shop.publish(proceeding(without_total())).await;
    shop.wait(14 * DAY - INSTANT).await;
    assert_eq!(tasks(&shop, "payments").await, CLEAR);
    shop.wait(INSTANT).await;
    assert_eq!(tasks(&shop, "payments").await, ["release"]);
    shop.catalog
        .proposals()
        .withdraw(shop.owner(), 1)
        .await
        .unwrap();

    let with_email = Orders::new("1.1.0", &["id", "total", "note", "email"]);
    assert_eq!(shop.publish(proceeding(with_email)).await.proposal, Some(2));
    assert_eq!(tasks(&shop, "payments").await, CLEAR);
    shop.decide("email", Decision::Dismiss).await;
    assert_eq!(tasks(&shop, "payments").await, ["release"]);
}
