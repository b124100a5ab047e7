//! Taking back the latest publish.

use testing::{DAY, HOUR, Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    the_owner_undoes_without_notice_tells_everyone_and_leaves_a_record,
    an_undo_is_refused_after_seventy_two_hours_and_for_the_first_version,
    no_chain_of_undos_goes_back_two_steps,
    an_undo_needs_the_owner_a_reason_and_the_publish_that_was_seen,
    an_undo_never_removes_a_pii_flag,
    an_undone_release_needs_a_new_number_and_a_new_notice,
    a_team_on_an_undone_version_is_behind_the_next_major,
);

async fn the_owner_undoes_without_notice_tells_everyone_and_leaves_a_record(
    database: TestDatabase,
) {
    let shop = Shop::open(database).await;
    shop.publish(Orders::new("1.1.0", &["id", "total", "note", "tax"]))
        .await;
    shop.subscribe("marketing", &["tax"]).await;
    shop.wait(72 * HOUR).await;
    assert_eq!(shop.undo().await.unwrap(), "1.0.0");
    assert_eq!(shop.source().await, first().to_string().as_bytes());
    assert_eq!(shop.states().await, ["1.1.0 retired", "1.0.0 current"]);
    assert_eq!(
        shop.versions().await[0].undo_reason.as_deref(),
        Some("It broke the export")
    );
    assert_eq!(
        shop.events("contract.undone").await[0].comment.as_deref(),
        Some("It broke the export")
    );
    for team in ["finance", "fraud", "marketing", "payments"] {
        assert_says(&shop.last_told(team).await, "`orders.tax` was removed");
    }
}

async fn an_undo_is_refused_after_seventy_two_hours_and_for_the_first_version(
    database: TestDatabase,
) {
    let shop = Shop::open(database).await;
    assert_refused(shop.undo().await, "conflict", "first version");
    let next = Orders::new("1.0.1", &FIELDS);
    shop.publish(&next).await;
    shop.wait(72 * HOUR + INSTANT).await;
    // The same text again is no new publish, so it does not open the window again.
    shop.publish(&next).await;
    assert_refused(
        shop.undo().await,
        "conflict",
        "could be undone until 4 March 2027",
    );
}

async fn no_chain_of_undos_goes_back_two_steps(database: TestDatabase) {
    let shop = Shop::open(database).await;
    for version in ["1.1.0", "1.2.0"] {
        shop.publish(Orders::new(version, &FIELDS)).await;
    }
    assert_eq!(shop.undo().await.unwrap(), "1.1.0");
    assert_refused(shop.undo().await, "conflict", "one step only");
    shop.publish(Orders::new("1.3.0", &FIELDS)).await;
    assert_eq!(shop.undo().await.unwrap(), "1.1.0");
    assert_refused(shop.undo().await, "conflict", "one step only");
}

async fn an_undo_needs_the_owner_a_reason_and_the_publish_that_was_seen(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let catalog = &shop.catalog;
    shop.publish(Orders::new("1.1.0", &FIELDS)).await;
    for other in [shop.team("finance"), shop.team("platform"), &admin()] {
        assert_refused(
            catalog
                .publishing()
                .undo(other, "orders", "Wrong", None)
                .await,
            "forbidden",
            "payments",
        );
    }
    assert_refused(
        catalog
            .publishing()
            .undo(shop.owner(), "orders", "", None)
            .await,
        "invalid reason",
        "required",
    );
    shop.publish(Orders::new("1.2.0", &FIELDS)).await;
    assert_refused(
        catalog
            .publishing()
            .undo(shop.owner(), "orders", "Wrong", Some(2))
            .await,
        "conflict",
        "1.2.0 has been published since",
    );
}

async fn an_undo_never_removes_a_pii_flag(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.publish(Orders::new(
        "1.1.0",
        &[
            "id",
            "total",
            "note, customProperties: [{property: pii, value: true}]",
        ],
    ))
    .await;
    assert_refused(shop.undo().await, "conflict", "PII flag from `orders.note`");
}

async fn an_undone_release_needs_a_new_number_and_a_new_notice(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.ship(without_total()).await;
    shop.undo().await.unwrap();
    assert_refused(shop.release(1).await, "conflict", "undone");
    for advice in ["2.0.0 was undone: revert the file to 1.0.0", "use 3.0.0"] {
        let again = shop.send(&document(without_total())).await;
        assert_refused(again, "invalid document", advice);
    }
    shop.publish(Orders::new("3.0.0", &["id", "note"])).await;
    assert_eq!(
        shop.blockers(2).await,
        ["awaiting_answer finance", "notice_running"]
    );

    // The end of the migration window that was called off retires nothing.
    shop.wait(31 * DAY).await;
    assert_eq!(shop.states().await, ["2.0.0 retired", "1.0.0 current"]);
}

async fn a_team_on_an_undone_version_is_behind_the_next_major(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.ship(without_total()).await;
    shop.undo().await.unwrap();
    shop.ship(Orders::new("3.0.0", &["id", "total"])).await;
    assert!(shop.subscription("finance").await.behind);
}
