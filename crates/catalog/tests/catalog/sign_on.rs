//! Accounts, teams and roles that follow an identity provider.

use catalog::accounts::{GroupRules, NewPerson, PersonChange, Profile, TeamChange};
use catalog::{Actor, Result};
use testing::{HOUR, PASSWORD, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    teams_follow_the_groups_at_every_sign_in,
    the_admin_role_follows_the_groups_but_the_last_admin_stays,
    an_account_is_found_by_issuer_and_subject,
    only_a_verified_address_gets_a_prepared_account,
    only_allowed_groups_and_active_people_come_in,
    a_session_ends_when_the_provider_is_due_to_be_asked_again,
    with_a_provider_passwords_are_for_admins,
);

fn rules() -> GroupRules {
    GroupRules {
        session: 12 * HOUR,
        ..GroupRules::default()
    }
}

fn texts(list: &[&str]) -> Vec<String> {
    list.iter().map(|text| (*text).to_owned()).collect()
}

fn profile(subject: &str, groups: &[&str]) -> Profile {
    Profile {
        issuer: "https://id.example.com".to_owned(),
        subject: subject.to_owned(),
        name: Some(format!("The\r\n{subject}")),
        email: Some(format!("{subject}@example.com")),
        email_verified: true,
        groups: texts(groups),
    }
}

async fn enter(shop: &Shop, profile: &Profile, rules: &GroupRules) -> Result<Actor> {
    let session = shop.catalog.sign_on(profile, rules).await?;
    Ok(shop.catalog.actor_for_session(session).await?.unwrap())
}

async fn teams_follow_the_groups_at_every_sign_in(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    for (team, groups) in [
        ("finance", ["cn=money,dc=x", "audit"]),
        ("privacy", ["legal", "audit"]),
    ] {
        let change = TeamChange {
            groups: Some(texts(&groups)),
            ..TeamChange::default()
        };
        shop.catalog
            .change_team(&admin(), team, &change)
            .await
            .unwrap();
    }
    let teams = async |groups: &[&str]| {
        let actor = enter(&shop, &profile("analyst", groups), &rules())
            .await
            .unwrap();
        assert_eq!(actor.name, "The analyst");
        Vec::from_iter(actor.teams.into_iter().map(|team| team.slug))
    };
    // A group that is only named like a team counts for nothing.
    assert_eq!(teams(&["cn=money,dc=x", "payments"]).await, ["finance"]);
    assert_eq!(teams(&["audit"]).await, ["finance", "privacy"]);
    shop.catalog
        .add_member(&admin(), "fraud", "analyst@example.com")
        .await
        .unwrap();
    assert_eq!(teams(&["legal"]).await, ["fraud", "privacy"]);
    assert_eq!(teams(&[]).await, ["fraud"]);
    let left = shop.events("team.left").await;
    assert_eq!((left.len(), left[0].actor.as_str()), (2, "single sign-on"));
}

async fn the_admin_role_follows_the_groups_but_the_last_admin_stays(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let link = shop.catalog.set_up_link().await.unwrap().unwrap();
    let strict = GroupRules {
        admins: texts(&["it"]),
        ..rules()
    };
    let is_admin = async |who, groups: &[&str], rules| {
        enter(&shop, &profile(who, groups), rules)
            .await
            .unwrap()
            .admin
    };
    let lax = rules();
    assert!(!is_admin("first", &["it"], &lax).await);
    assert!(is_admin("first", &["it"], &strict).await);
    assert_refused(
        shop.catalog.invited_person(&link).await,
        "not found",
        "link",
    );
    assert!(is_admin("first", &[], &strict).await);
    assert!(is_admin("second", &["it"], &strict).await);
    assert!(is_admin("first", &[], &lax).await);
    assert!(!is_admin("first", &[], &strict).await);
}

async fn an_account_is_found_by_issuer_and_subject(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let (known, rules) = (profile("analyst", &[]), rules());
    let first = enter(&shop, &known, &rules).await.unwrap();
    for (email, email_verified) in [("new@example.com", true), ("claimed@example.com", false)] {
        let moved = Profile {
            email: Some(email.to_owned()),
            email_verified,
            ..known.clone()
        };
        let actor = enter(&shop, &moved, &rules).await.unwrap();
        assert_eq!(actor.identity, first.identity);
        assert_eq!(
            shop.catalog.own_account(&actor).await.unwrap().email,
            "new@example.com"
        );
    }

    let same_address = profile("new", &[]);
    let other_issuer = Profile {
        issuer: "https://other.example.com".to_owned(),
        subject: known.subject.clone(),
        ..same_address.clone()
    };
    for other in [&same_address, &other_issuer] {
        assert_refused(
            enter(&shop, other, &rules).await,
            "forbidden",
            "another identity",
        );
    }
    let account = shop.catalog.own_account(&first).await.unwrap();
    shop.catalog
        .unlink_person(&admin(), account.id)
        .await
        .unwrap();
    assert_eq!(
        enter(&shop, &other_issuer, &rules).await.unwrap().identity,
        first.identity
    );
}

async fn only_a_verified_address_gets_a_prepared_account(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let email = shop.person("finance").await;
    let by_password = shop.catalog.sign_in(&email, PASSWORD).await.unwrap();
    let unverified = |subject| Profile {
        email_verified: false,
        ..profile(subject, &[])
    };
    let trusting = GroupRules {
        allow_unverified_email: true,
        ..rules()
    };
    for (subject, rules) in [
        ("finance", &rules()),
        ("finance", &trusting),
        ("newcomer", &rules()),
    ] {
        assert_refused(
            enter(&shop, &unverified(subject), rules).await,
            "forbidden",
            "not verified",
        );
    }
    let newcomer = enter(&shop, &unverified("newcomer"), &trusting)
        .await
        .unwrap();
    assert_eq!(newcomer.teams, []);
    let nameless = Profile {
        email: None,
        ..profile("nameless", &[])
    };
    assert_refused(
        enter(&shop, &nameless, &trusting).await,
        "forbidden",
        "no email",
    );

    let owner = enter(&shop, &profile("finance", &[]), &rules())
        .await
        .unwrap();
    assert!(owner.is_member("finance"));
    assert_eq!(
        shop.catalog.actor_for_session(by_password).await.unwrap(),
        None
    );
    assert_refused(
        shop.catalog.sign_in(&email, PASSWORD).await,
        "invalid",
        "wrong",
    );
}

async fn only_allowed_groups_and_active_people_come_in(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let rules = GroupRules {
        allowed: texts(&["staff"]),
        ..rules()
    };
    assert_refused(
        enter(&shop, &profile("guest", &["guests"]), &rules).await,
        "forbidden",
        "groups",
    );
    assert_refused(
        shop.catalog.person(&admin(), "guest@example.com").await,
        "not found",
        "",
    );

    let staff = profile("analyst", &["staff"]);
    let actor = enter(&shop, &staff, &rules).await.unwrap();
    let id = shop.catalog.own_account(&actor).await.unwrap().id;
    let off = PersonChange {
        active: Some(false),
        ..PersonChange::default()
    };
    shop.catalog
        .change_person(&admin(), id, &off)
        .await
        .unwrap();
    assert_refused(
        enter(&shop, &staff, &rules).await,
        "conflict",
        "deactivated",
    );
}

async fn a_session_ends_when_the_provider_is_due_to_be_asked_again(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let session = shop
        .catalog
        .sign_on(&profile("analyst", &[]), &rules())
        .await
        .unwrap();
    shop.wait(12 * HOUR - INSTANT).await;
    assert!(
        shop.catalog
            .actor_for_session(session)
            .await
            .unwrap()
            .is_some()
    );
    shop.wait(INSTANT).await;
    assert_eq!(shop.catalog.actor_for_session(session).await.unwrap(), None);
}

async fn with_a_provider_passwords_are_for_admins(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let catalog = &shop.catalog;
    let (member, boss) = (shop.person("finance").await, shop.person("admin").await);
    let session = catalog.sign_in(&member, PASSWORD).await.unwrap();
    let id = catalog.person(&admin(), &member).await.unwrap().id;
    let link = catalog.invite_again(&admin(), id).await.unwrap().secret;

    catalog.set_sign_on(true).await.unwrap();
    assert_eq!(catalog.actor_for_session(session).await.unwrap(), None);
    assert_refused(
        catalog.sign_in(&member, PASSWORD).await,
        "conflict",
        "single sign-on",
    );
    assert_refused(
        catalog.accept_invitation(&link, PASSWORD).await,
        "conflict",
        "single sign-on",
    );
    assert_refused(
        catalog.invite_again(&admin(), id).await,
        "conflict",
        "single sign-on",
    );
    catalog.sign_in(&boss, PASSWORD).await.unwrap();
    let new = NewPerson {
        email: "new@example.com".to_owned(),
        name: "Newcomer".to_owned(),
        ..NewPerson::default()
    };
    assert_eq!(
        catalog.invite(&admin(), &new).await.unwrap().link(),
        "/sign-in"
    );

    catalog.set_sign_on(false).await.unwrap();
    catalog.sign_in(&member, PASSWORD).await.unwrap();
}
