//! Changing and ending accounts, teams and tokens.

use api::Answer;
use catalog::accounts::{NewTeam, NewToken, Person, PersonChange, TeamChange};
use catalog::outbox::NoticeKind;
use catalog::subscriptions::SubscriptionKey;
use catalog::{Actor, Result};
use testing::{DAY, HOUR, PASSWORD, TestDatabase};

use crate::accounts::analyst;
use crate::raw;
use crate::support::*;

testing::on_both_databases!(
    deactivation_ends_sessions_links_and_memberships_for_good,
    the_last_admin_cannot_be_removed,
    a_password_change_needs_the_old_one_and_ends_other_sessions,
    a_revoked_invitation_does_not_work,
    recovery_makes_an_admin_of_anybody,
    people_are_found_by_name_or_address,
    a_teams_roles_change_at_once,
    a_team_is_deleted_only_when_it_owns_and_reads_nothing,
    a_token_expires_and_cannot_make_one_that_outlives_it,
    the_last_use_of_a_token_is_noted_without_a_write_for_each_call,
    a_team_is_told_when_an_outsider_lets_somebody_act_for_it,
    what_only_an_admin_may_do_is_credited_to_no_team,
);

async fn change(
    shop: &Shop,
    email: &str,
    admin_role: Option<bool>,
    active: Option<bool>,
) -> Result<Person> {
    let id = shop.catalog.accounts().person(&admin(), email).await?.id;
    let change = PersonChange {
        admin: admin_role,
        active,
        ..PersonChange::default()
    };
    shop.catalog
        .accounts()
        .change_person(&admin(), id, &change)
        .await
}

async fn signed_in(shop: &Shop, email: &str) -> Actor {
    let session = shop
        .catalog
        .accounts()
        .sign_in(email, PASSWORD)
        .await
        .unwrap();
    shop.catalog
        .accounts()
        .actor_for_session(session)
        .await
        .unwrap()
        .unwrap()
}

fn token(name: &str) -> NewToken {
    NewToken {
        name: name.to_owned(),
        ..NewToken::default()
    }
}

async fn deactivation_ends_sessions_links_and_memberships_for_good(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let (catalog, email) = (&shop.catalog, shop.person("finance").await);
    let session = catalog.accounts().sign_in(&email, PASSWORD).await.unwrap();
    let id = catalog
        .accounts()
        .person(&admin(), &email)
        .await
        .unwrap()
        .id;
    let link = catalog
        .accounts()
        .invite_again(&admin(), id)
        .await
        .unwrap()
        .secret;

    let person = change(&shop, &email, None, Some(false)).await.unwrap();
    assert!(!person.active && person.teams.is_empty());
    assert_eq!(
        catalog.accounts().actor_for_session(session).await.unwrap(),
        None
    );
    assert_refused(
        catalog.accounts().sign_in(&email, PASSWORD).await,
        "conflict",
        "deactivated",
    );
    assert_refused(
        catalog.accounts().invite_again(&admin(), id).await,
        "conflict",
        "deactivated",
    );
    assert_refused(
        catalog
            .accounts()
            .add_member(&admin(), "fraud", &email)
            .await,
        "conflict",
        "deactivated",
    );
    assert_refused(
        change(&shop, &email, Some(true), None).await,
        "invalid admin",
        "deactivated",
    );

    change(&shop, &email, None, Some(true)).await.unwrap();
    assert_eq!(
        catalog.accounts().actor_for_session(session).await.unwrap(),
        None
    );
    assert_refused(
        catalog.accounts().invited_person(&link).await,
        "not found",
        "link",
    );
    assert_eq!(signed_in(&shop, &email).await.teams, []);
    for kind in ["person.deactivated", "team.left", "person.reactivated"] {
        assert_eq!(shop.events(kind).await.len(), 1, "{kind}");
    }
}

async fn the_last_admin_cannot_be_removed(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let first = shop.person("admin").await;
    let invited = shop
        .catalog
        .accounts()
        .invite(&admin(), &analyst())
        .await
        .unwrap();
    let second = &invited.person.email;
    change(&shop, second, Some(true), None).await.unwrap();
    // The second has never signed in.
    assert_refused(
        change(&shop, &first, Some(false), None).await,
        "conflict",
        "last admin",
    );
    assert_refused(
        change(&shop, &first, None, Some(false)).await,
        "conflict",
        "last admin",
    );

    shop.catalog
        .accounts()
        .accept_invitation(&invited.secret, PASSWORD)
        .await
        .unwrap();
    let (one, other) = tokio::join!(
        change(&shop, &first, Some(false), None),
        change(&shop, second, None, Some(false))
    );
    assert_ne!(one.is_ok(), other.is_ok());
}

async fn a_password_change_needs_the_old_one_and_ends_other_sessions(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let (catalog, email) = (&shop.catalog, shop.person("finance").await);
    let elsewhere = catalog.accounts().sign_in(&email, PASSWORD).await.unwrap();
    let actor = signed_in(&shop, &email).await;
    const NEW: &str = "another long password";
    assert_refused(
        catalog
            .accounts()
            .change_password(&actor, PASSWORD, "short")
            .await,
        "invalid password",
        "10",
    );
    assert_refused(
        catalog
            .accounts()
            .change_password(shop.owner(), PASSWORD, NEW)
            .await,
        "forbidden",
        "person",
    );
    for _ in 0..5 {
        assert_refused(
            catalog
                .accounts()
                .change_password(&actor, "guess", NEW)
                .await,
            "invalid current_password",
            "",
        );
    }
    assert_refused(
        catalog
            .accounts()
            .change_password(&actor, PASSWORD, NEW)
            .await,
        "too many",
        "",
    );
    shop.wait(HOUR).await;

    let session = catalog
        .accounts()
        .change_password(&actor, PASSWORD, NEW)
        .await
        .unwrap();
    assert_eq!(
        catalog.accounts().actor_for_session(session).await.unwrap(),
        Some(actor)
    );
    assert_eq!(
        catalog
            .accounts()
            .actor_for_session(elsewhere)
            .await
            .unwrap(),
        None
    );
    assert_refused(
        catalog.accounts().sign_in(&email, PASSWORD).await,
        "invalid",
        "wrong",
    );
    catalog.accounts().sign_in(&email, NEW).await.unwrap();
}

async fn a_revoked_invitation_does_not_work(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let invited = shop
        .catalog
        .accounts()
        .invite(&admin(), &analyst())
        .await
        .unwrap();
    assert_eq!(invited.person.invited_until, Some(shop.after(7 * DAY)));
    for _ in 0..2 {
        shop.catalog
            .accounts()
            .revoke_invitation(&admin(), invited.person.id)
            .await
            .unwrap();
    }
    assert_refused(
        shop.catalog
            .accounts()
            .invited_person(&invited.secret)
            .await,
        "not found",
        "link",
    );
    assert_eq!(shop.events("person.invitation_revoked").await.len(), 1);
}

async fn recovery_makes_an_admin_of_anybody(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let (catalog, known) = (&shop.catalog, shop.person("finance").await);
    change(&shop, &known, None, Some(false)).await.unwrap();
    catalog.accounts().set_sign_on(true).await.unwrap();
    for email in [known.as_str(), "New@example.com"] {
        let link = catalog
            .accounts()
            .recover_admin(email)
            .await
            .unwrap()
            .secret;
        catalog
            .accounts()
            .accept_invitation(&link, PASSWORD)
            .await
            .unwrap();
        assert!(signed_in(&shop, email).await.admin);
    }
    assert_eq!(
        shop.events("person.promoted").await[0].actor,
        "the recover-admin command"
    );
}

async fn people_are_found_by_name_or_address(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.catalog
        .accounts()
        .invite(&admin(), &analyst())
        .await
        .unwrap();
    for (text, count) in [
        ("", 1),
        ("FINANCE an", 1),
        ("t@ex", 1),
        ("%", 0),
        ("_", 0),
        ("!", 0),
        ("\0", 0),
    ] {
        let found = shop
            .catalog
            .accounts()
            .find_people(&admin(), text, &everything())
            .await
            .unwrap();
        assert_eq!(found.items.len(), count, "{text:?}");
        assert!(found.items.iter().all(|person| person.teams == ["finance"]));
    }
}

async fn a_teams_roles_change_at_once(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let change = TeamChange {
        name: Some("Legal".to_owned()),
        governance: Some(false),
        ..TeamChange::default()
    };
    for _ in 0..2 {
        let team = shop
            .catalog
            .accounts()
            .change_team(&admin(), "privacy", &change)
            .await
            .unwrap();
        assert_eq!((team.name.as_str(), team.platform), ("Legal", false));
    }
    let bearer = shop
        .catalog
        .accounts()
        .actor_for_token(shop.token("privacy"), None)
        .await
        .unwrap();
    assert!(!bearer.teams[0].governance);
    assert_eq!(shop.events("team.changed").await.len(), 2);
}

async fn a_team_is_deleted_only_when_it_owns_and_reads_nothing(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    let (catalog, admin) = (&shop.catalog, &admin());
    let email = shop.person("finance").await;
    shop.answer("finance", 1, Answer::Ack).await;
    assert_refused(
        catalog.accounts().delete_team(admin, "payments").await,
        "conflict",
        "owns `orders`",
    );
    assert_refused(
        catalog.accounts().delete_team(admin, "finance").await,
        "conflict",
        "subscribes to `orders`",
    );

    let key = SubscriptionKey {
        contract: "orders",
        name: "report",
        team: None,
    };
    catalog
        .subscribing()
        .unsubscribe(shop.team("finance"), key)
        .await
        .unwrap();
    catalog
        .accounts()
        .delete_team(admin, "finance")
        .await
        .unwrap();
    assert_refused(
        catalog.accounts().team(admin, "finance").await,
        "not found",
        "finance",
    );
    assert_refused(
        catalog
            .accounts()
            .create_token(admin, "finance", &token("ci"), None)
            .await,
        "not found",
        "finance",
    );
    assert_refused(
        catalog
            .accounts()
            .actor_for_token(shop.token("finance"), None)
            .await,
        "unauthenticated",
        "",
    );
    assert_eq!(signed_in(&shop, &email).await.teams, []);
    assert_eq!(
        catalog
            .accounts()
            .teams(admin, &everything())
            .await
            .unwrap()
            .items
            .len(),
        5
    );
    assert_eq!(shop.events("proposal.answered").await.len(), 1);
    let again = NewTeam {
        slug: "finance".to_owned(),
        name: "Finance".to_owned(),
        ..NewTeam::default()
    };
    assert_refused(
        catalog.accounts().create_team(admin, &again).await,
        "conflict",
        "deleted team",
    );
}

async fn a_token_expires_and_cannot_make_one_that_outlives_it(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let (catalog, end) = (&shop.catalog, Some(shop.after(DAY)));
    let make = async |actor, end| {
        catalog
            .accounts()
            .create_token(actor, "finance", &token("job"), end)
            .await
    };
    let finance = shop.team("finance");
    assert_refused(
        make(finance, Some(shop.clock.now())).await,
        "invalid expires_at",
        "past",
    );
    let issued = make(finance, end).await.unwrap();
    let bearer = catalog
        .accounts()
        .actor_for_token(&issued.token, None)
        .await
        .unwrap();
    for asked in [None, Some(shop.after(2 * DAY))] {
        assert_eq!(make(&bearer, asked).await.unwrap().expires_at, end);
    }
    shop.wait(DAY - INSTANT).await;
    catalog
        .accounts()
        .actor_for_token(&issued.token, None)
        .await
        .unwrap();
    shop.wait(INSTANT).await;
    assert_refused(
        catalog
            .accounts()
            .actor_for_token(&issued.token, None)
            .await,
        "unauthenticated",
        "expired on 2 March",
    );
}

async fn the_last_use_of_a_token_is_noted_without_a_write_for_each_call(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let catalog = &shop.catalog;
    let issued = catalog
        .accounts()
        .create_token(&admin(), "finance", &token("job"), None)
        .await
        .unwrap();
    let last_use = async || {
        catalog
            .accounts()
            .tokens(&admin(), "finance", &everything())
            .await
            .unwrap()
            .items[1]
            .last_used_at
    };
    let call_after = async |period| {
        shop.clock.advance(period);
        catalog
            .accounts()
            .actor_for_token(&issued.token, None)
            .await
            .unwrap();
    };
    assert_eq!(last_use().await, None);
    call_after(HOUR).await;
    assert_eq!(last_use().await, Some(shop.clock.now()));
    let stored = raw::dump(&shop.database).await;
    call_after(HOUR / 15).await;
    assert_eq!(raw::dump(&shop.database).await, stored);
    call_after(HOUR / 60).await;
    assert_eq!(last_use().await, Some(shop.clock.now()));
}

async fn a_team_is_told_when_an_outsider_lets_somebody_act_for_it(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    let catalog = &shop.catalog;
    let member = shop.person("finance").await;
    let email = shop.person("admin").await;
    let boss = &signed_in(&shop, &email).await;
    catalog
        .accounts()
        .create_token(shop.team("finance"), "finance", &token("own"), None)
        .await
        .unwrap();
    assert_eq!(
        shop.times_told("finance", NoticeKind::AccessChanged).await,
        0
    );

    catalog
        .accounts()
        .create_token(boss, "finance", &token("borrowed"), None)
        .await
        .unwrap();
    let id = catalog.accounts().person(boss, &member).await.unwrap().id;
    catalog.accounts().invite_again(boss, id).await.unwrap();
    let groups = TeamChange {
        groups: Some(vec!["it".to_owned()]),
        ..TeamChange::default()
    };
    catalog
        .accounts()
        .change_team(boss, "finance", &groups)
        .await
        .unwrap();
    catalog.accounts().invite(boss, &analyst()).await.unwrap();
    catalog
        .accounts()
        .add_member(boss, "finance", &email)
        .await
        .unwrap();

    let mut notices = shop.inbox("finance").await;
    notices.retain(|notice| notice.kind == NoticeKind::AccessChanged);
    notices.sort_by_key(|notice| notice.id);
    let deeds = notices.iter().map(|notice| {
        notice
            .title
            .replace("From outside the team, admin member ", "")
    });
    assert_eq!(
        Vec::from_iter(deeds),
        [
            "created the token `borrowed` for finance",
            "made a password link for finance@example.com",
            "set the groups of finance to `it`",
            "added analyst@example.com to finance",
            "added admin@example.com to finance",
        ]
    );
    assert_eq!(notices[0].link(), "/teams/finance");
}

async fn what_only_an_admin_may_do_is_credited_to_no_team(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    let (catalog, accounts) = (&shop.catalog, shop.catalog.accounts());
    let boss = &Actor {
        admin: true,
        ..shop.team("finance").clone()
    };
    let credited = async |kind: &str| shop.events(kind).await.remove(0).team;
    accounts.invite(boss, &analyst()).await.unwrap();
    let product = "{kind: DataProduct, id: till}";
    let products = catalog.products();
    products.publish(boss, product.into(), None).await.unwrap();
    products.hand_over(boss, "till", "fraud").await.unwrap();
    catalog.proposals().withdraw(boss, 1).await.unwrap();
    for kind in [
        "person.created",
        "product.handed_over",
        "proposal.withdrawn",
    ] {
        assert_eq!(credited(kind).await, None, "{kind}");
    }
    assert_eq!(credited("product.published").await.unwrap(), "finance");
    for (team, expected) in [("finance", Some("finance")), ("fraud", None)] {
        let new = token("nightly");
        accounts.create_token(boss, team, &new, None).await.unwrap();
        assert_eq!(credited("token.created").await.as_deref(), expected);
    }
}
