//! Which number a change gets, and what becomes of the version before it.

use api::{Answer, Outcome, PublishStatus};
use catalog::contracts::VersionRef;
use catalog::outbox::NoticeKind;
use catalog::publishing::Publish;
use testing::{DAY, Orders, TestDatabase};

use crate::raw;
use crate::support::*;

testing::on_both_databases!(
    too_low_a_version_is_refused_with_the_number_to_use,
    below_one_a_minor_bump_counts_as_major,
    a_patch_may_keep_its_number_and_overwrites_nothing,
    another_scheme_needs_only_a_label_that_was_never_used,
    the_server_numbers_a_document_without_a_version,
    the_old_major_is_deprecated_until_its_own_migration_window_ends,
    the_teams_still_on_the_old_major_are_shown_and_told_of_its_end,
    a_field_past_its_sunset_still_needs_a_notice_to_go,
    the_notice_of_a_sunset_outlasts_a_failure_of_its_timer,
    timers_that_keep_failing_hold_up_no_other,
    retiring_is_a_breaking_change_like_any_other,
    a_contract_with_dates_for_versions_can_be_retired,
);

async fn too_low_a_version_is_refused_with_the_number_to_use(database: TestDatabase) {
    let shop = Shop::open(database).await;
    for (text, required) in [
        (Orders::new("1.9.0", &["id", "note"]), "use 2.0.0"),
        (
            Orders::new("1.0.1", &["id", "total", "note", "tax"]),
            "use 1.1.0",
        ),
        (Orders::new("0.9.0", &FIELDS), "use 1.0.1"),
    ] {
        assert_refused(
            shop.send(&document(text)).await,
            "invalid document",
            required,
        );
    }
    assert_eq!(shop.states().await, ["1.0.0 current"]);
}

async fn below_one_a_minor_bump_counts_as_major(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(Orders::new("0.3.0", &FIELDS)).await;
    assert_refused(
        shop.send(&document(Orders::new("0.3.1", &["id"]))).await,
        "invalid",
        "use 0.4.0",
    );
    shop.publish(Orders::new("0.4.0", &["id"])).await;
    assert_eq!(shop.states().await, ["0.4.0 current", "0.3.0 deprecated"]);
}

async fn a_patch_may_keep_its_number_and_overwrites_nothing(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let described = Orders::new("1.0.0", &["id", "total, description: Net", "note"]);
    assert_eq!(
        shop.publish(&described).await.status,
        PublishStatus::Published
    );
    assert_eq!(shop.versions().await[0].revision, 2);
    assert_eq!(shop.source().await, described.to_string().as_bytes());
    let earlier = VersionRef {
        version: Some("1.0.0".to_owned()),
        revision: Some(1),
    };
    assert_eq!(
        shop.catalog
            .contracts()
            .source(&admin(), "orders", &earlier)
            .await
            .unwrap(),
        first().to_string().as_bytes()
    );
}

async fn another_scheme_needs_only_a_label_that_was_never_used(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(Orders::new("2027-03", &FIELDS)).await;
    shop.publish(Orders::new("2027-01", &["id", "note"])).await;
    for used in ["2027-03", "2027-01"] {
        assert_refused(
            shop.send(&document(Orders::new(used, &["id"]))).await,
            "invalid",
            "never used",
        );
    }
    assert_eq!(shop.version().await, "2027-01");
}

async fn the_server_numbers_a_document_without_a_version(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let steps: [(&[&str], &str); 4] = [
        (&["id"], "1.0.0"),
        (&["id", "note"], "1.1.0"),
        (&["id", "note, description: Free text"], "1.1.1"),
        (&["id"], "2.0.0"),
    ];
    for (fields, version) in steps {
        assert_eq!(shop.publish(Orders::new("", fields)).await.version, version);
    }
}

async fn the_old_major_is_deprecated_until_its_own_migration_window_ends(database: TestDatabase) {
    let shop = Shop::starting_with(database, first().with("migrationWindow", "10 days")).await;
    shop.publish(
        Orders::new("1.1.0", &["id", "total", "note", "tax"]).with("migrationWindow", "10 days"),
    )
    .await;
    shop.ship(Orders::new("2.0.0", &["id", "note", "tax"]))
        .await;
    assert_eq!(
        shop.versions().await[1].sunset_at,
        Some(shop.after(10 * DAY))
    );

    shop.wait(10 * DAY - INSTANT).await;
    assert_eq!(
        shop.states().await,
        ["2.0.0 current", "1.1.0 deprecated", "1.0.0 retired"]
    );
    shop.wait(INSTANT).await;
    assert_eq!(
        shop.states().await,
        ["2.0.0 current", "1.1.0 retired", "1.0.0 retired"]
    );
}

async fn the_teams_still_on_the_old_major_are_shown_and_told_of_its_end(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.ship(without_total()).await;
    assert!(!shop.subscription("finance").await.behind);
    assert!(shop.subscription("fraud").await.behind);

    shop.wait(30 * DAY).await;
    assert_says(&shop.last_told("payments").await, "Still on it: fraud.");
    assert_eq!(shop.times_told("fraud", NoticeKind::Sunset).await, 1);
    assert_eq!(shop.times_told("finance", NoticeKind::Sunset).await, 0);
}

async fn a_field_past_its_sunset_still_needs_a_notice_to_go(database: TestDatabase) {
    let total = "total, customProperties: [{property: sunset, value: 2027-03-10}]";
    let shop = Shop::starting_with(database, Orders::new("1.0.0", &["id", total, "note"])).await;
    shop.wait(20 * DAY).await;
    assert_eq!(shop.told("finance").await, [NoticeKind::Sunset]);
    assert_eq!(shop.told("fraud").await, []);
    shop.publish(without_total()).await;
    assert_eq!(
        shop.blockers(1).await,
        ["awaiting_answer finance", "notice_running"]
    );
}

async fn the_notice_of_a_sunset_outlasts_a_failure_of_its_timer(database: TestDatabase) {
    let total = "total, customProperties: [{property: sunset, value: 2027-03-10}]";
    let shop = Shop::starting_with(database, Orders::new("1.0.0", &["id", total, "note"])).await;
    let rename = async |from, to| {
        let statement = format!("ALTER TABLE {from} RENAME TO {to}");
        raw::execute(&shop.database, &statement).await.unwrap();
    };
    rename("deliveries", "gone").await;
    shop.clock.advance(20 * DAY);
    assert!(shop.catalog.timers().run_due().await.is_err());
    // It is not tried again at once.
    shop.catalog.timers().run_due().await.unwrap();
    assert_eq!(shop.told("finance").await, []);

    rename("gone", "deliveries").await;
    shop.wait(DAY).await;
    assert_eq!(shop.told("finance").await, [NoticeKind::Sunset]);
}

async fn timers_that_keep_failing_hold_up_no_other(database: TestDatabase) {
    let total = "total, customProperties: [{property: sunset, value: 2027-03-10}]";
    let shop = Shop::starting_with(database, Orders::new("1.0.0", &["id", total, "note"])).await;
    let rows = Vec::from_iter((0..120).map(|number| format!("('sunset', 'none-{number}', 0)")));
    let rows = rows.join(", ");
    let insert = format!("INSERT INTO timers (kind, subject, due_at) VALUES {rows}");
    raw::execute(&shop.database, &insert).await.unwrap();
    shop.clock.advance(20 * DAY);
    assert!(shop.catalog.timers().run_due().await.is_err());
    assert_eq!(shop.told("finance").await, [NoticeKind::Sunset]);
}

async fn retiring_is_a_breaking_change_like_any_other(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let retirement = shop
        .catalog
        .publishing()
        .retirement(shop.owner(), "orders")
        .await
        .unwrap();
    let retirement = String::from_utf8(retirement).unwrap();
    assert_eq!(shop.gate(&retirement).await.outcome, Outcome::NeedsProposal);

    // The author's own text and the server's are one change.
    shop.publish(Orders::new("2.0.0", &FIELDS).status("retired"))
        .await;
    assert_eq!(shop.asked(1).await, ["finance", "fraud"]);
    assert_eq!(shop.gate(&retirement).await.outcome, Outcome::Blocked);
    for team in ["finance", "fraud"] {
        shop.answer(team, 1, Answer::Ready).await;
    }
    assert_eq!(
        shop.publish(&retirement).await.status,
        PublishStatus::Published
    );
    assert_eq!(
        shop.catalog
            .contracts()
            .get(&admin(), "orders")
            .await
            .unwrap()
            .status,
        "retired"
    );
}

async fn a_contract_with_dates_for_versions_can_be_retired(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(Orders::new("2027-03", &FIELDS)).await;
    let retirement = shop
        .catalog
        .publishing()
        .retirement(shop.owner(), "orders")
        .await
        .unwrap();
    assert_eq!(
        shop.send(&Publish::new(retirement)).await.unwrap().status,
        PublishStatus::Published
    );
    assert_eq!(
        shop.catalog
            .contracts()
            .get(&admin(), "orders")
            .await
            .unwrap()
            .status,
        "retired"
    );
}
