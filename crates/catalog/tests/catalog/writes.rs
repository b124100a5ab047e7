//! What holds for every write: it is on record, a repeat changes nothing, nor does a refusal.

use catalog::Error;
use catalog::accounts::{NewPerson, NewTeam};
use catalog::notifications::NoticeKind;
use catalog::personal_data::Decision;
use catalog::proposals::{Answer, Details};
use catalog::requests::NewRequest;
use catalog::subscriptions::SubscriptionKey;
use testing::{DAY, Orders, TestDatabase};

use crate::raw;
use crate::support::*;

testing::on_both_databases!(
    each_step_of_a_proposal_is_on_record_and_has_its_effect_once,
    each_other_write_is_on_record_and_has_its_effect_once,
    an_event_says_who_acted_for_which_team_and_why,
    a_refused_write_changes_nothing_however_late_it_is_refused,
    the_database_itself_refuses_a_second_current_version,
    reopening_the_database_loses_nothing_and_the_clock_goes_on,
);

/// Does the write twice. The first leaves an event of this kind, and the second leaves nothing.
async fn once<T>(shop: &Shop, kind: &str, write: impl AsyncFn() -> catalog::Result<T>) {
    let before = shop.events(kind).await.len();
    if let Err(error) = write().await {
        panic!("{kind}: {error}");
    }
    let events = shop.events(kind).await;
    assert_eq!(events.len(), before + 1, "{kind}");
    assert_eq!(events[0].at, shop.clock.now());
    assert!(!events[0].actor.is_empty() && !events[0].summary.is_empty());

    let stored = raw::dump(&shop.database).await;
    shop.clock.advance(1000 * INSTANT);
    let repeat = write().await.map(drop);
    assert!(
        matches!(
            repeat,
            Ok(()) | Err(Error::Conflict(_) | Error::NotFound(_))
        ),
        "{kind}: {repeat:?}"
    );
    assert_eq!(raw::dump(&shop.database).await, stored, "{kind}");
}

async fn each_step_of_a_proposal_is_on_record_and_has_its_effect_once(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let (catalog, owner, finance, admin) =
        (&shop.catalog, shop.owner(), shop.team("finance"), &admin());
    let timed = Details {
        release_at: Some(shop.after(20 * DAY)),
        ..Details::default()
    };
    once(&shop, "proposal.opened", async || {
        shop.send(&with_details(only_id(), timed.clone())).await
    })
    .await;
    once(&shop, "proposal.revised", async || {
        catalog.revise(owner, 1, &document(without_total())).await
    })
    .await;
    once(&shop, "proposal.revised", async || {
        catalog.clear_release_time(owner, 1).await
    })
    .await;
    once(&shop, "proposal.commented", async || {
        catalog.comment_on_proposal(finance, 1, "Why?").await
    })
    .await;
    once(&shop, "proposal.answered", async || {
        catalog.answer(finance, 1, &saying(Answer::Object)).await
    })
    .await;
    shop.wait(14 * DAY).await;
    once(&shop, "proposal.waived", async || {
        catalog.waive(admin, 1, "finance", "Agreed by phone").await
    })
    .await;
    once(&shop, "proposal.released", async || {
        catalog.release(owner, 1).await
    })
    .await;
    once(&shop, "contract.undone", async || shop.undo().await).await;

    let next = on_branch(Orders::new("3.0.0", &["id"]), "drop");
    once(&shop, "proposal.opened", async || {
        catalog.propose(owner, &next).await
    })
    .await;
    once(&shop, "proposal.withdrawn", async || {
        catalog.withdraw(owner, 2).await
    })
    .await;
    shop.propose(&next).await;
    once(&shop, "proposal.withdrawn", async || {
        catalog.withdraw_ref(owner, "drop", None).await
    })
    .await;
    shop.propose(&next).await;
    once(&shop, "proposal.released_in_emergency", async || {
        catalog.release_in_emergency(admin, 4, "A leak").await
    })
    .await;
}

async fn each_other_write_is_on_record_and_has_its_effect_once(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let (catalog, owner, finance, admin) =
        (&shop.catalog, shop.owner(), shop.team("finance"), &admin());
    let personal = Orders::new("1.0.0", &["id", "email, tags: [pii]"]);
    once(&shop, "contract.published", async || {
        shop.send(&document(&personal)).await
    })
    .await;
    once(&shop, "subscription.started", async || {
        catalog.subscribe(finance, REPORT, &reading(&[])).await
    })
    .await;
    once(&shop, "subscription.changed", async || {
        catalog
            .subscribe(finance, REPORT, &reading(&["orders.id"]))
            .await
    })
    .await;
    shop.wait(DAY).await;
    once(&shop, "subscription.confirmed", async || {
        catalog.confirm_subscription(finance, REPORT).await
    })
    .await;
    once(&shop, "subscription.ended", async || {
        catalog.unsubscribe(finance, REPORT).await
    })
    .await;
    once(&shop, "pii.decided", async || {
        catalog
            .decide_pii(shop.team("privacy"), 1, Decision::Approve, None)
            .await
    })
    .await;
    let run = crate::health::run(&shop, &[("rows", Some(false))]);
    once(&shop, "run.reported", async || {
        catalog.report_run(owner, "orders", &run).await
    })
    .await;

    let request = NewRequest {
        title: "Add tax".to_owned(),
        comment: None,
    };
    once(&shop, "request.opened", async || {
        catalog.request_change(finance, "orders", &request).await
    })
    .await;
    once(&shop, "request.commented", async || {
        catalog.comment_on_request(owner, 1, "No").await
    })
    .await;
    once(&shop, "request.closed", async || {
        catalog.close_request(owner, 1, Some("No tax here")).await
    })
    .await;
    once(&shop, "ownership.offered", async || {
        catalog.offer_ownership(owner, "orders", "fraud").await
    })
    .await;
    once(&shop, "ownership.kept", async || {
        catalog.cancel_ownership_offer(owner, "orders").await
    })
    .await;
    catalog
        .offer_ownership(owner, "orders", "finance")
        .await
        .unwrap();
    once(&shop, "ownership.accepted", async || {
        catalog.accept_ownership(finance, "orders").await
    })
    .await;

    let team = NewTeam {
        slug: "growth".to_owned(),
        name: "Growth".to_owned(),
        ..NewTeam::default()
    };
    once(&shop, "team.created", async || {
        catalog.create_team(admin, &team).await
    })
    .await;
    let analyst = crate::accounts::analyst();
    once(&shop, "person.created", async || {
        catalog.invite(admin, &analyst).await
    })
    .await;
    once(&shop, "team.joined", async || {
        catalog.add_member(admin, "growth", &analyst.email).await
    })
    .await;
    once(&shop, "team.left", async || {
        catalog.remove_member(admin, "growth", 1).await
    })
    .await;
    once(&shop, "token.revoked", async || {
        catalog.revoke_token(admin, "payments", 1).await
    })
    .await;
    assert_eq!(shop.events("token.created").await.len(), 6);
}

async fn an_event_says_who_acted_for_which_team_and_why(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.answer("finance", 1, Answer::Object).await;
    let event = shop.events("proposal.answered").await.remove(0);
    assert_eq!(
        (event.actor.as_str(), event.team.as_deref()),
        ("token ci", Some("finance"))
    );
    assert_eq!(
        (event.contract.as_deref(), event.proposal),
        (Some("orders"), Some(1))
    );
    assert_eq!(event.comment, saying(Answer::Object).comment);
}

async fn a_refused_write_changes_nothing_however_late_it_is_refused(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    let (catalog, owner, finance) = (&shop.catalog, shop.owner(), shop.team("finance"));
    let before = raw::dump(&shop.database).await;
    // These are refused after their first rows, events and notices have been written.
    let no_such_request = Details {
        request: Some(9),
        ..Details::default()
    };
    for text in [only_id(), Orders::new("1.0.1", &FIELDS)] {
        assert_refused(
            shop.send(&with_details(text, no_such_request.clone()))
                .await,
            "invalid request",
            "9",
        );
    }
    let in_no_team = NewPerson {
        teams: vec!["finance".to_owned(), "nobody".to_owned()],
        ..crate::accounts::analyst()
    };
    assert_refused(
        catalog.invite(&admin(), &in_no_team).await,
        "invalid teams",
        "`nobody`",
    );

    assert_refused(shop.release(1).await, "blocked", "finance");
    assert_refused(shop.release(7).await, "not found", "proposal 7");
    assert_refused(shop.send(&document("id: [")).await, "unreadable", "");
    assert_refused(
        catalog
            .revise(owner, 1, &document(Orders::new("1.0.1", &["id"])))
            .await,
        "invalid document",
        "too low",
    );
    assert_refused(
        catalog
            .subscribe(finance, REPORT, &reading(&["orders.sum"]))
            .await,
        "invalid fields",
        "sum",
    );
    assert_refused(
        catalog.comment_on_proposal(finance, 1, "a\0b").await,
        "invalid comment",
        "NUL",
    );
    assert_refused(
        catalog
            .comment_on_proposal(finance, 1, &"x".repeat(20_001))
            .await,
        "invalid comment",
        "limit",
    );
    assert_refused(
        catalog
            .unsubscribe(
                finance,
                SubscriptionKey {
                    name: "a\0b",
                    ..REPORT
                },
            )
            .await,
        "not found",
        "",
    );
    assert_eq!(raw::dump(&shop.database).await, before);
}

async fn the_database_itself_refuses_a_second_current_version(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.publish(Orders::new("1.1.0", &FIELDS)).await;
    let outcome = raw::execute(
        &shop.database,
        "UPDATE versions SET state = 'current' WHERE number = 1",
    )
    .await;
    assert!(
        outcome
            .unwrap_err()
            .as_database_error()
            .unwrap()
            .is_unique_violation()
    );
}

async fn reopening_the_database_loses_nothing_and_the_clock_goes_on(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.publish(only_id()).await;
    shop.answer("fraud", 1, Answer::Ack).await;
    shop.catalog
        .save_session("cookie", "state", "2200-01-01T00:00:00Z".parse().unwrap())
        .await
        .unwrap();
    let proposal = serde_json::to_value(shop.proposal(1).await).unwrap();
    let before = raw::dump(&shop.database).await;
    shop.catalog.close().await;

    let reopened = shop.database.open(0, &shop.clock).await;
    assert_eq!(raw::dump(&shop.database).await, before);
    let finance = reopened
        .actor_for_token(shop.token("finance"), None)
        .await
        .unwrap();
    assert_eq!(
        serde_json::to_value(reopened.proposal(&finance, 1).await.unwrap()).unwrap(),
        proposal
    );
    assert_eq!(
        reopened.load_session("cookie").await.unwrap().as_deref(),
        Some("state")
    );
    shop.clock.advance(7 * DAY);
    reopened.run_timers().await.unwrap();
    assert_eq!(
        reopened.inbox(&finance, &everything()).await.unwrap().items[0].kind,
        NoticeKind::Reminder
    );
}
