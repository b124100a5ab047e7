//! Releases at a set time and in an emergency.

use api::{Answer, Proposed};
use catalog::outbox::NoticeKind;
use catalog::proposals::Details;
use testing::{DAY, HOUR, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    a_clear_proposal_is_released_at_its_release_time,
    a_proposal_that_is_blocked_at_its_time_waits_for_a_new_one,
    a_release_time_can_be_put_off,
    a_release_time_can_be_cleared,
    an_admins_ordinary_release_obeys_the_blockers,
    an_emergency_needs_an_admin_and_a_reason,
    an_emergency_passes_the_blockers_tells_everyone_and_marks_the_version_for_good,
);

async fn plan_release(shop: &Shop, at: jiff::Timestamp) -> catalog::Result<Proposed> {
    let details = Details {
        release_at: Some(at),
        ..Details::default()
    };
    shop.catalog
        .publishing()
        .propose(shop.owner(), &with_details(without_total(), details))
        .await
}

async fn a_clear_proposal_is_released_at_its_release_time(database: TestDatabase) {
    let shop = Shop::open(database).await;
    assert_refused(
        plan_release(&shop, shop.clock.now()).await,
        "invalid release_at",
        "has passed",
    );
    // Later than it would otherwise expire.
    plan_release(&shop, shop.after(60 * DAY)).await.unwrap();
    shop.answer("finance", 1, Answer::Ack).await;
    shop.wait(60 * DAY - INSTANT).await;
    assert_eq!(shop.version().await, "1.0.0");
    shop.wait(INSTANT).await;
    assert_eq!(shop.version().await, "2.0.0");
    assert_eq!(shop.versions().await[0].published_by, "Countersign");
}

async fn a_proposal_that_is_blocked_at_its_time_waits_for_a_new_one(database: TestDatabase) {
    let shop = Shop::open(database).await;
    plan_release(&shop, shop.after(15 * DAY)).await.unwrap();
    shop.wait(15 * DAY).await;
    assert_eq!(
        shop.times_told("payments", NoticeKind::ReleaseMissed).await,
        1
    );
    shop.answer("finance", 1, Answer::Ready).await;
    shop.wait(DAY).await;
    assert_eq!(shop.version().await, "1.0.0");

    plan_release(&shop, shop.after(HOUR)).await.unwrap();
    assert_says(
        &shop.last_told("finance").await,
        "planned for 17 March 2027, 10:00 UTC",
    );
    shop.wait(HOUR).await;
    assert_eq!(shop.version().await, "2.0.0");
}

async fn a_release_time_can_be_put_off(database: TestDatabase) {
    let shop = Shop::open(database).await;
    plan_release(&shop, shop.after(DAY)).await.unwrap();
    shop.answer("finance", 1, Answer::Ready).await;
    plan_release(&shop, shop.after(2 * DAY)).await.unwrap();
    shop.wait(DAY).await;
    assert_eq!(shop.version().await, "1.0.0");
    shop.wait(DAY).await;
    assert_eq!(shop.version().await, "2.0.0");
}

async fn a_release_time_can_be_cleared(database: TestDatabase) {
    let shop = Shop::open(database).await;
    plan_release(&shop, shop.after(DAY)).await.unwrap();
    shop.answer("finance", 1, Answer::Ready).await;
    assert_refused(
        shop.catalog
            .proposals()
            .clear_release_time(shop.team("finance"), 1)
            .await,
        "forbidden",
        "payments",
    );
    shop.catalog
        .proposals()
        .clear_release_time(shop.owner(), 1)
        .await
        .unwrap();
    assert_says(
        &shop.last_told("finance").await,
        "no longer has a release time",
    );
    shop.wait(2 * DAY).await;
    assert_eq!(shop.proposal(1).await.proposal.release_at, None);
    assert_eq!(shop.release(1).await.unwrap(), "2.0.0");
}

async fn an_admins_ordinary_release_obeys_the_blockers(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    assert_refused(
        shop.catalog.releases().release(&admin(), 1).await,
        "blocked",
        "finance has not answered",
    );
}

async fn an_emergency_needs_an_admin_and_a_reason(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    for actor in [shop.owner(), shop.team("platform")] {
        assert_refused(
            shop.catalog
                .releases()
                .release_in_emergency(actor, 1, "Please")
                .await,
            "forbidden",
            "admin",
        );
    }
    assert_refused(
        shop.catalog
            .releases()
            .release_in_emergency(&admin(), 1, "")
            .await,
        "invalid reason",
        "required",
    );
    shop.catalog
        .proposals()
        .withdraw(shop.owner(), 1)
        .await
        .unwrap();
    assert_refused(
        shop.catalog
            .releases()
            .release_in_emergency(&admin(), 1, "A court order")
            .await,
        "conflict",
        "withdrawn",
    );
}

async fn an_emergency_passes_the_blockers_tells_everyone_and_marks_the_version_for_good(
    database: TestDatabase,
) {
    let shop = Shop::proposing(database).await;
    shop.answer("finance", 1, Answer::Object).await;
    shop.catalog
        .releases()
        .release_in_emergency(&admin(), 1, "A court order")
        .await
        .unwrap();
    for team in ["finance", "fraud", "payments", "admins"] {
        assert_says(
            &shop.last_told_of(team, NoticeKind::EmergencyRelease).await,
            "released in an emergency\nA court order",
        );
    }
    assert_eq!(
        shop.consumer(1, "finance").await.answer,
        Some(Answer::Object)
    );
    shop.publish(format!("# tidied\n{}", without_total())).await;
    assert_eq!(
        shop.versions().await[1].emergency_reason.as_deref(),
        Some("A court order")
    );
}
