//! No team can take, end or silence a reader that is not its own without the others knowing.

use api::{Answer, Discovery, FoundReader, ReaderKind, SourceKind};
use catalog::Actor;
use catalog::discovery::ReaderAction::{self, Claim, Mute};
use catalog::discovery::ReaderDecision;
use catalog::outbox::NoticeKind;
use testing::{DAY, TestDatabase};

use crate::readers::{counts, file, folder, reader, shop, source};
use crate::support::*;

testing::on_both_databases!(
    database_users_take_no_reader_from_another_team,
    the_owner_needs_a_reason_for_a_known_reader,
    a_report_neither_ends_nor_takes_another_teams_reader,
    a_claim_can_be_challenged,
    muting_a_claimed_reader_is_told_and_shown,
    a_mute_covers_one_reader_and_the_fields_that_it_had,
    a_reader_with_an_unread_statement_keeps_what_it_read,
    an_older_manifest_changes_nothing,
);

async fn decide(shop: &Shop, actor: &Actor, id: i64, action: ReaderAction, team: Option<&str>) {
    let decision = ReaderDecision {
        readers: vec![id],
        action,
        purpose: None,
        reason: Some("Checked".to_owned()),
        team: team.map(str::to_owned),
    };
    let area = shop.catalog.discovery();
    area.decide(actor, &decision).await.unwrap();
}

fn named(name: &str, found: Discovery) -> Discovery {
    Discovery {
        source: name.to_owned(),
        ..found
    }
}

async fn database_users_take_no_reader_from_another_team(database: TestDatabase) {
    let shop = shop(database).await;
    shop.set_users("finance", &["fin_*"]).await;
    shop.discover("payments", &counts("fin_r", 3)).await;
    shop.publish(without_total()).await;
    shop.answer("finance", 1, Answer::Object).await;
    for team in ["payments", "marketing"] {
        shop.set_users(team, &["fin_r", "fin_new"]).await;
        shop.discover("payments", &named(team, counts("fin_r", 3)))
            .await;
        assert!(
            shop.readers()
                .await
                .iter()
                .all(|own| own.team.as_deref() == Some("finance"))
        );
        let taken = shop.rule_on(team, Claim, &["fin_r"], "Ours").await;
        assert_refused(taken, "conflict", "belongs to finance");
        assert_says(&shop.blockers(1).await.join(" "), "objection");
        shop.set_users(team, &[]).await;
    }
    shop.set_users("payments", &["fin_new"]).await;
    shop.discover("payments", &counts("fin_new", 3)).await;
    assert_eq!(shop.standings().await[0], "fin_new finance subscribed");

    let id = shop.readers().await[0].id;
    decide(&shop, shop.team("platform"), id, Claim, Some("marketing")).await;
    assert_eq!(shop.asked(1).await, ["finance", "marketing"]);
    let told = shop.last_told_of("finance", NoticeKind::Unsubscribed).await;
    assert_says(&told, "marketing answers for `fin_r`");
}

async fn the_owner_needs_a_reason_for_a_known_reader(database: TestDatabase) {
    let shop = shop(database).await;
    let owned = |team: &str| {
        folder([FoundReader {
            owners: vec![team.to_owned()],
            ..file("a.sql", &["total"])
        }])
    };
    shop.discover("payments", &counts("dave", 3)).await;
    shop.discover("payments", &owned("fraud")).await;
    shop.set_users("payments", &["dave", "da*"]).await;
    shop.discover("payments", &owned("payments")).await;
    assert_eq!(
        shop.standings().await,
        ["a.sql - unclaimed", "dave - unclaimed"]
    );
    shop.publish(without_total()).await;

    shop.rule_on("payments", Claim, &["a.sql", "dave"], "Our export")
        .await
        .unwrap();
    assert_eq!(shop.blockers(1).await, CLEAR);
    let shown = shop.proposal(1).await.dismissed.remove(1);
    assert_eq!(
        (&*shown.name, shown.reason.as_deref()),
        ("dave", Some("Our export"))
    );
    shop.rule_on("fraud", Claim, &["dave"], "").await.unwrap();
    assert_eq!(shop.asked(1).await, ["fraud"]);
    assert_says(
        &shop
            .last_told_of("payments", NoticeKind::Unsubscribed)
            .await,
        "fraud answers for `dave`",
    );
}

async fn a_report_neither_ends_nor_takes_another_teams_reader(database: TestDatabase) {
    let shop = shop(database).await;
    shop.set_users("finance", &["fin"]).await;
    shop.set_users("payments", &["shop"]).await;
    let view = |name, role: &str, fields| FoundReader {
        owners: vec![role.to_owned()],
        ..reader(name, ReaderKind::View, fields)
    };
    let views = |readers| source(SourceKind::Views, readers);
    let all = views(vec![
        view("a", "fin", &["id", "total"]),
        view("b", "fin", &["note"]),
        view("c", "x", &["note"]),
    ]);
    shop.discover("payments", &all).await;
    shop.wait(10 * DAY).await;
    shop.discover("payments", &all).await;
    let before = (shop.standings().await, shop.subscribed().await);
    let less = views(vec![view("a", "shop", &["id"])]);
    for _ in 0..3 {
        shop.wait(10 * DAY).await;
        assert_eq!(shop.discover("payments", &less).await.ended, 0);
        assert_eq!((shop.standings().await, shop.subscribed().await), before);
    }
    assert_eq!(
        shop.times_told("finance", NoticeKind::Unsubscribed).await,
        1
    );
    assert_says(&shop.last_told("finance").await, "`a` and `b`");
    shop.wait(DAY).await;
    assert_eq!(shop.subscribed().await, ["finance a discovered orders.id"]);
    assert_eq!(shop.discover("payments", &less).await.ended, 2);
}

async fn a_claim_can_be_challenged(database: TestDatabase) {
    let shop = shop(database).await;
    shop.discover("platform", &counts("dave", 3)).await;
    shop.rule_on("marketing", Claim, &["dave"], "")
        .await
        .unwrap();
    for (team, users) in [("payments", "dave"), ("finance", "da*")] {
        shop.set_users(team, &[users]).await;
        assert_refused(
            shop.rule_on(team, Claim, &["dave"], "Ours").await,
            "conflict",
            "marketing",
        );
    }
    shop.rule_on("marketing", Mute, &["dave"], "Noise")
        .await
        .unwrap();
    shop.set_users("finance", &["dave"]).await;
    shop.rule_on("finance", Claim, &["dave"], "").await.unwrap();
    assert_eq!(shop.standings().await, ["dave finance subscribed"]);
    assert_says(
        &shop.last_told("marketing").await,
        "finance answers for `dave`",
    );
    assert_says(
        &shop.last_told("finance").await,
        "marketing answered for `dave`",
    );
    shop.set_users("marketing", &["dave"]).await;
    assert_refused(
        shop.rule_on("marketing", Claim, &["dave"], "").await,
        "conflict",
        "finance",
    );
}

async fn muting_a_claimed_reader_is_told_and_shown(database: TestDatabase) {
    let shop = shop(database).await;
    for user in ["dave", "erin"] {
        shop.discover("platform", &counts(user, 3)).await;
    }
    shop.publish(without_total()).await;
    shop.rule_on("marketing", Claim, &["dave"], "")
        .await
        .unwrap();
    shop.set_users("marketing", &["erin"]).await;
    shop.rule_on("marketing", Mute, &["dave", "erin"], "Both have left")
        .await
        .unwrap();
    let told = shop
        .last_told_of("payments", NoticeKind::Unsubscribed)
        .await;
    assert_says(&told, "no longer waits for `dave` and `erin`");
    assert_says(&told, "Both have left");
    shop.release(1).await.unwrap();
    let shown = shop.proposal(1).await.dismissed;
    let shown = shown
        .iter()
        .map(|own| (own.team.as_deref(), own.reason.as_deref()));
    assert_eq!(
        Vec::from_iter(shown),
        [(Some("marketing"), Some("Both have left")); 2]
    );
}

async fn a_mute_covers_one_reader_and_the_fields_that_it_had(database: TestDatabase) {
    let shop = shop(database).await;
    shop.set_users("finance", &["bi"]).await;
    for name in ["one", "two"] {
        shop.discover("finance", &named(name, folder([file("d.sql", &["total"])])))
            .await;
        shop.discover("finance", &named(name, counts("bi", 3)))
            .await;
    }
    shop.rule_on("finance", Mute, &["d.sql", "bi"], "Noise")
        .await
        .unwrap();
    shop.discover("finance", &named("three", counts("bi", 3)))
        .await;
    let standings = shop.standings().await;
    assert_eq!(standings[..3], ["bi finance muted"; 3]);
    assert_eq!(
        standings[3..],
        ["d.sql finance muted", "d.sql finance subscribed"]
    );
    shop.discover(
        "finance",
        &named("one", folder([file("d.sql", &["id", "total"])])),
    )
    .await;
    assert_eq!(shop.standings().await[3..], ["d.sql finance subscribed"; 2]);
}

async fn a_reader_with_an_unread_statement_keeps_what_it_read(database: TestDatabase) {
    let shop = shop(database).await;
    let all = folder(["a", "b", "c"].map(|name| file(name, &["id", "total"])));
    shop.discover("finance", &all).await;
    let before = shop.subscribed().await;
    let mut unread = folder(["a", "b"].map(|name| FoundReader {
        unread: true,
        ..file(name, &["id"])
    }));
    unread.readers[0].reads.clear();
    for ended in [1, 0] {
        assert_eq!(shop.discover("finance", &unread).await.ended, ended);
        shop.wait(20 * DAY).await;
        assert_eq!(shop.subscribed().await, before[..2]);
    }
}

async fn an_older_manifest_changes_nothing(database: TestDatabase) {
    let shop = shop(database).await;
    let manifest = |days: u32, field| Discovery {
        as_of: Some(shop.clock.now() - days * DAY),
        ..source(
            SourceKind::Dbt,
            vec![reader("m", ReaderKind::Model, &[field])],
        )
    };
    for (team, order) in [
        ("finance", [(50, "id"), (700, "note")]),
        ("fraud", [(700, "note"), (50, "id")]),
    ] {
        for (days, field) in order {
            let notes = shop.discover(team, &manifest(days, field)).await.notes;
            assert_eq!(notes.len(), usize::from((team, days) == ("finance", 700)));
        }
    }
    assert_eq!(
        shop.subscribed().await,
        [
            "finance m discovered orders.id",
            "fraud m discovered orders.id"
        ]
    );
}
