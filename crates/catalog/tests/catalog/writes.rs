//! What holds for every write: it is on record, a repeat changes nothing, nor does a refusal.

use api::Answer;
use catalog::Error;
use catalog::accounts::{NewPerson, NewTeam};
use catalog::outbox::NoticeKind;
use catalog::personal_data::Decision;
use catalog::proposals::Details;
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
        catalog
            .publishing()
            .revise(owner, 1, &document(without_total()))
            .await
    })
    .await;
    once(&shop, "proposal.revised", async || {
        catalog.proposals().clear_release_time(owner, 1).await
    })
    .await;
    once(&shop, "proposal.commented", async || {
        catalog.proposals().comment(finance, 1, "Why?").await
    })
    .await;
    once(&shop, "proposal.answered", async || {
        catalog
            .proposals()
            .answer(finance, 1, &saying(Answer::Object))
            .await
    })
    .await;
    shop.wait(14 * DAY).await;
    once(&shop, "proposal.waived", async || {
        catalog
            .proposals()
            .waive(admin, 1, "finance", "Agreed by phone")
            .await
    })
    .await;
    once(&shop, "proposal.released", async || {
        catalog.releases().release(owner, 1).await
    })
    .await;
    once(&shop, "contract.undone", async || shop.undo().await).await;

    let next = on_branch(Orders::new("3.0.0", &["id"]), "drop");
    once(&shop, "proposal.opened", async || {
        catalog.publishing().propose(owner, &next).await
    })
    .await;
    once(&shop, "proposal.withdrawn", async || {
        catalog.proposals().withdraw(owner, 2).await
    })
    .await;
    shop.propose(&next).await;
    once(&shop, "proposal.withdrawn", async || {
        catalog.proposals().withdraw_ref(owner, "drop", None).await
    })
    .await;
    shop.propose(&next).await;
    once(&shop, "proposal.released_in_emergency", async || {
        catalog
            .releases()
            .release_in_emergency(admin, 4, "A leak")
            .await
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
        catalog
            .subscribing()
            .subscribe(finance, REPORT, &reading(&[]))
            .await
    })
    .await;
    once(&shop, "subscription.changed", async || {
        catalog
            .subscribing()
            .subscribe(finance, REPORT, &reading(&["orders.id"]))
            .await
    })
    .await;
    shop.wait(DAY).await;
    once(&shop, "subscription.confirmed", async || {
        catalog.subscriptions().confirm(finance, REPORT).await
    })
    .await;
    once(&shop, "subscription.ended", async || {
        catalog.subscribing().unsubscribe(finance, REPORT).await
    })
    .await;
    once(&shop, "pii.decided", async || {
        catalog
            .personal_data()
            .decide_pii_reviews(shop.team("privacy"), &[1], &Decision::Approve.into())
            .await
    })
    .await;
    let run = crate::health::run(&shop, &[("rows", Some(false))]);
    once(&shop, "run.reported", async || {
        catalog.health().report_run(owner, "orders", &run).await
    })
    .await;

    let request = NewRequest {
        title: "Add tax".to_owned(),
        comment: None,
    };
    once(&shop, "request.opened", async || {
        catalog.requests().open(finance, "orders", &request).await
    })
    .await;
    once(&shop, "request.commented", async || {
        catalog.requests().comment(owner, 1, "No").await
    })
    .await;
    once(&shop, "request.closed", async || {
        catalog
            .requests()
            .close(owner, 1, Some("No tax here"))
            .await
    })
    .await;
    once(&shop, "ownership.offered", async || {
        catalog.ownership().offer(owner, "orders", "fraud").await
    })
    .await;
    once(&shop, "ownership.kept", async || {
        catalog.ownership().cancel_offer(owner, "orders").await
    })
    .await;
    catalog
        .ownership()
        .offer(owner, "orders", "finance")
        .await
        .unwrap();
    once(&shop, "ownership.accepted", async || {
        catalog.ownership().accept(finance, "orders").await
    })
    .await;

    let team = NewTeam {
        slug: "growth".to_owned(),
        name: "Growth".to_owned(),
        ..NewTeam::default()
    };
    once(&shop, "team.created", async || {
        catalog.accounts().create_team(admin, &team).await
    })
    .await;
    let analyst = crate::accounts::analyst();
    once(&shop, "person.created", async || {
        catalog.accounts().invite(admin, &analyst).await
    })
    .await;
    once(&shop, "team.joined", async || {
        catalog
            .accounts()
            .add_member(admin, "growth", &analyst.email)
            .await
    })
    .await;
    once(&shop, "team.left", async || {
        catalog.accounts().remove_member(admin, "growth", 1).await
    })
    .await;
    once(&shop, "token.revoked", async || {
        catalog.accounts().revoke_token(admin, "payments", 1).await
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
        catalog.accounts().invite(&admin(), &in_no_team).await,
        "invalid teams",
        "`nobody`",
    );

    assert_refused(shop.release(1).await, "blocked", "finance");
    assert_refused(shop.release(7).await, "not found", "proposal 7");
    assert_refused(shop.send(&document("id: [")).await, "unreadable", "");
    assert_refused(
        catalog
            .publishing()
            .revise(owner, 1, &document(Orders::new("1.0.1", &["id"])))
            .await,
        "invalid document",
        "too low",
    );
    assert_refused(
        catalog
            .subscribing()
            .subscribe(finance, REPORT, &reading(&["orders.sum"]))
            .await,
        "invalid fields",
        "sum",
    );
    assert_refused(
        catalog.proposals().comment(finance, 1, "a\0b").await,
        "invalid comment",
        "NUL",
    );
    assert_refused(
        catalog
            .proposals()
            .comment(finance, 1, &"x".repeat(20_001))
            .await,
        "invalid comment",
        "limit",
    );
    assert_refused(
        catalog
            .subscribing()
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
        .accounts()
        .save_session("cookie", "state", "2200-01-01T00:00:00Z".parse().unwrap())
        .await
        .unwrap();
    let as_sent = |view| serde_json::to_value::<api::ProposalView>(view).unwrap();
    let proposal = as_sent(shop.proposal(1).await.into());
    let before = raw::dump(&shop.database).await;
    shop.catalog.close().await;

    let reopened = shop.database.open(0, &shop.clock).await;
    assert_eq!(raw::dump(&shop.database).await, before);
    let finance = reopened
        .accounts()
        .actor_for_token(shop.token("finance"), None)
        .await
        .unwrap();
    assert_eq!(
        as_sent(reopened.proposals().get(&finance, 1).await.unwrap().into()),
        proposal
    );
    assert_eq!(
        reopened
            .accounts()
            .load_session("cookie")
            .await
            .unwrap()
            .as_deref(),
        Some("state")
    );
    shop.clock.advance(7 * DAY);
    reopened.timers().run_due().await.unwrap();
    assert_eq!(
        reopened
            .notifications()
            .inbox(&finance, &everything())
            .await
            .unwrap()
            .items[0]
            .kind,
        NoticeKind::Reminder
    );
}
