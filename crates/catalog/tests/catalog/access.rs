//! Who may do what. Each call is tried by everyone, and only those named get past the check.

use api::Answer;
use catalog::accounts::{NewTeam, NewToken};
use catalog::audit::EventFilter;
use catalog::contracts::VersionRef;
use catalog::personal_data::ReviewFilter;
use catalog::subscriptions::SubscriptionKey;
use catalog::{Actor, Error};
use search::Search;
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
    only(&shop, public, async |a| {
        c.contracts().get(a, "orders").await
    })
    .await;
    only(&shop, public, async |a| {
        c.contracts()
            .source(a, "orders", &VersionRef::default())
            .await
    })
    .await;
    only(&shop, public, async |a| c.proposals().get(a, 1).await).await;
    only(&shop, public, async |a| {
        c.search().find(a, &Search::new("orders"), all).await
    })
    .await;
    only(&shop, SIGNED_IN, async |a| {
        c.notifications().inbox(a, all).await
    })
    .await;
    only(&shop, SIGNED_IN, async |a| {
        c.accounts().people(a, None, all).await
    })
    .await;
    only(&shop, SIGNED_IN, async |a| {
        c.audit().events(a, &EventFilter::default(), all).await
    })
    .await;
    only(&shop, SIGNED_IN, async |a| {
        c.personal_data()
            .pii_reviews(a, &ReviewFilter::default(), all)
            .await
    })
    .await;
}

async fn each_step_of_the_workflow_has_its_own_circle(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    let (c, text) = (&shop.catalog, &document(without_total()));
    only(&shop, "owner read-only platform", async |a| {
        c.publishing().gate(a, text).await
    })
    .await;
    only(&shop, "owner platform", async |a| {
        c.publishing().publish(a, text).await
    })
    .await;
    only(&shop, "owner platform", async |a| {
        c.publishing().propose(a, text).await
    })
    .await;
    only(&shop, "owner platform", async |a| {
        c.publishing().revise(a, 1, text).await
    })
    .await;
    only(&shop, "owner platform admin", async |a| {
        c.releases().release(a, 1).await
    })
    .await;
    only(&shop, "owner platform admin", async |a| {
        c.proposals().clear_release_time(a, 1).await
    })
    .await;
    only(&shop, "consumer", async |a| {
        c.proposals().answer(a, 1, &Answer::Ack.into()).await
    })
    .await;
    only(
        &shop,
        "owner consumer platform governance admin",
        async |a| c.proposals().comment(a, 1, "Why?").await,
    )
    .await;
    only(&shop, "admin", async |a| {
        c.proposals().waive(a, 1, "finance", "Gone").await
    })
    .await;
    only(&shop, "owner platform admin", async |a| {
        c.proposals().withdraw(a, 1).await
    })
    .await;
    only(&shop, "admin", async |a| {
        c.releases().release_in_emergency(a, 1, "A leak").await
    })
    .await;
    only(&shop, "owner", async |a| {
        c.publishing().undo(a, "orders", "Wrong", None).await
    })
    .await;
    only(&shop, "owner admin", async |a| {
        c.ownership().offer(a, "orders", "finance").await
    })
    .await;
    let of_finance = SubscriptionKey {
        team: Some("finance"),
        ..REPORT
    };
    only(&shop, "consumer admin", async |a| {
        c.subscribing()
            .subscribe(a, of_finance, &reading(&[]))
            .await
    })
    .await;
    let run = crate::health::run(&shop, &[("rows", Some(true))]);
    only(&shop, "owner platform", async |a| {
        c.health().report_run(a, "orders", &run).await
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
    only(&shop, "admin", async |a| {
        c.accounts().create_team(a, &team).await
    })
    .await;
    only(&shop, "admin", async |a| {
        c.accounts().invite(a, &analyst).await
    })
    .await;
    only(&shop, "admin", async |a| {
        c.accounts().invite_again(a, 1).await
    })
    .await;
    only(&shop, "owner admin", async |a| {
        c.accounts().add_member(a, "payments", &analyst.email).await
    })
    .await;
    only(&shop, "owner admin", async |a| {
        c.accounts().remove_member(a, "payments", 1).await
    })
    .await;
    only(&shop, "owner admin", async |a| {
        c.accounts().create_token(a, "payments", &token, None).await
    })
    .await;
    only(&shop, "owner admin", async |a| {
        c.accounts().tokens(a, "payments", &everything()).await
    })
    .await;
    only(&shop, "owner admin", async |a| {
        c.accounts().revoke_token(a, "payments", 1).await
    })
    .await;
}

async fn a_stranger_does_not_learn_which_contracts_exist(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let (c, stranger) = (&shop.catalog, &Actor::stranger());
    for outcome in [
        c.ownership().offer(stranger, "orders", "finance").await,
        c.ownership().accept(stranger, "orders").await,
        c.ownership().cancel_offer(stranger, "orders").await,
        c.subscribing().unsubscribe(stranger, REPORT).await,
        c.proposals().withdraw(stranger, 1).await,
        c.contracts().get(stranger, "orders").await.map(drop),
    ] {
        assert_refused(outcome, "unauthenticated", "Sign in");
    }
}
