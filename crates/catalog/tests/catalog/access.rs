//! Who may do what. Each call is tried by everyone, and only those named get past the check.

use catalog::accounts::{NewTeam, NewToken};
use catalog::audit::EventFilter;
use catalog::contracts::VersionRef;
use catalog::personal_data::ReviewFilter;
use catalog::proposals::Answer;
use catalog::search::Search;
use catalog::subscriptions::SubscriptionKey;
use catalog::{Actor, Error};
use testing::TestDatabase;

use crate::support::*;

testing::on_both_databases!(
    a_public_catalog_shows_contracts_and_nothing_internal,
    each_step_of_the_workflow_has_its_own_circle,
    a_team_manages_itself_and_an_admin_everything_else,
    a_stranger_does_not_learn_which_contracts_exist,
);

const SIGNED_IN: &str = "viewer owner read-only consumer platform governance admin";

async fn only<T>(shop: &Shop, allowed: &str, call: impl AsyncFn(&Actor) -> catalog::Result<T>) {
    let actors = [
        ("stranger", Actor::stranger()),
        ("guest", Actor::guest()),
        (
            "viewer",
            Actor {
                teams: Vec::new(),
                ..shop.owner().clone()
            },
        ),
        ("owner", shop.owner().clone()),
        (
            "read-only",
            Actor {
                read_only: true,
                ..shop.owner().clone()
            },
        ),
        ("consumer", shop.team("finance").clone()),
        ("platform", shop.team("platform").clone()),
        ("governance", shop.team("privacy").clone()),
        ("admin", admin()),
    ];
    let mut passed = Vec::new();
    for (name, actor) in actors {
        match call(&actor).await {
            Err(Error::Unauthenticated(_)) => assert!(!actor.is_signed_in(), "{name}"),
            Err(Error::Forbidden(_)) => assert!(actor.is_signed_in(), "{name}"),
            Ok(_) | Err(Error::Conflict(_) | Error::Blocked(_)) => passed.push(name),
            Err(other) => panic!("{name}: {other}"),
        }
    }
    assert_eq!(passed.join(" "), allowed);
}

async fn a_public_catalog_shows_contracts_and_nothing_internal(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    let (c, all, public) = (&shop.catalog, &everything(), &format!("guest {SIGNED_IN}"));
    only(&shop, public, async |a| c.contract(a, "orders").await).await;
    only(&shop, public, async |a| {
        c.source(a, "orders", &VersionRef::default()).await
    })
    .await;
    only(&shop, public, async |a| c.proposal(a, 1).await).await;
    only(&shop, public, async |a| {
        c.search(a, &Search::new("orders"), all).await
    })
    .await;
    only(&shop, SIGNED_IN, async |a| c.inbox(a, all).await).await;
    only(&shop, SIGNED_IN, async |a| c.people(a, None, all).await).await;
    only(&shop, SIGNED_IN, async |a| {
        c.events(a, &EventFilter::default(), all).await
    })
    .await;
    only(&shop, SIGNED_IN, async |a| {
        c.pii_reviews(a, &ReviewFilter::default(), all).await
    })
    .await;
}

async fn each_step_of_the_workflow_has_its_own_circle(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    let (c, text) = (&shop.catalog, &document(without_total()));
    only(&shop, "owner read-only platform", async |a| {
        c.gate(a, text).await
    })
    .await;
    only(&shop, "owner platform", async |a| c.publish(a, text).await).await;
    only(&shop, "owner platform", async |a| c.propose(a, text).await).await;
    only(&shop, "owner platform", async |a| {
        c.revise(a, 1, text).await
    })
    .await;
    only(&shop, "owner platform admin", async |a| {
        c.release(a, 1).await
    })
    .await;
    only(&shop, "owner platform admin", async |a| {
        c.clear_release_time(a, 1).await
    })
    .await;
    only(&shop, "consumer", async |a| {
        c.answer(a, 1, &Answer::Ack.into()).await
    })
    .await;
    only(
        &shop,
        "owner consumer platform governance admin",
        async |a| c.comment_on_proposal(a, 1, "Why?").await,
    )
    .await;
    only(&shop, "admin", async |a| {
        c.waive(a, 1, "finance", "Gone").await
    })
    .await;
    only(&shop, "owner platform admin", async |a| {
        c.withdraw(a, 1).await
    })
    .await;
    only(&shop, "admin", async |a| {
        c.release_in_emergency(a, 1, "A leak").await
    })
    .await;
    only(&shop, "owner", async |a| {
        c.undo(a, "orders", "Wrong", None).await
    })
    .await;
    only(&shop, "owner admin", async |a| {
        c.offer_ownership(a, "orders", "finance").await
    })
    .await;
    let of_finance = SubscriptionKey {
        team: Some("finance"),
        ..REPORT
    };
    only(&shop, "consumer admin", async |a| {
        c.subscribe(a, of_finance, &reading(&[])).await
    })
    .await;
    let run = crate::health::run(&shop, &[("rows", Some(true))]);
    only(&shop, "owner platform", async |a| {
        c.report_run(a, "orders", &run).await
    })
    .await;
}

async fn a_team_manages_itself_and_an_admin_everything_else(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let (c, analyst) = (&shop.catalog, crate::accounts::analyst());
    let team = NewTeam {
        slug: "growth".to_owned(),
        name: "Growth".to_owned(),
        ..NewTeam::default()
    };
    let token = NewToken {
        name: "job".to_owned(),
        read_only: false,
    };
    only(&shop, "admin", async |a| c.create_team(a, &team).await).await;
    only(&shop, "admin", async |a| c.invite(a, &analyst).await).await;
    only(&shop, "admin", async |a| c.invite_again(a, 1).await).await;
    only(&shop, "owner admin", async |a| {
        c.add_member(a, "payments", &analyst.email).await
    })
    .await;
    only(&shop, "owner admin", async |a| {
        c.remove_member(a, "payments", 1).await
    })
    .await;
    only(&shop, "owner admin", async |a| {
        c.create_token(a, "payments", &token).await
    })
    .await;
    only(&shop, "owner admin", async |a| {
        c.tokens(a, "payments", &everything()).await
    })
    .await;
    only(&shop, "owner admin", async |a| {
        c.revoke_token(a, "payments", 1).await
    })
    .await;
}

async fn a_stranger_does_not_learn_which_contracts_exist(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let (c, stranger) = (&shop.catalog, &Actor::stranger());
    for outcome in [
        c.offer_ownership(stranger, "orders", "finance").await,
        c.accept_ownership(stranger, "orders").await,
        c.cancel_ownership_offer(stranger, "orders").await,
        c.unsubscribe(stranger, REPORT).await,
        c.withdraw(stranger, 1).await,
        c.contract(stranger, "orders").await.map(drop),
    ] {
        assert_refused(outcome, "unauthenticated", "Sign in");
    }
}
