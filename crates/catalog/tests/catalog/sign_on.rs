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
    whoever_loses_the_last_allowed_group_loses_everything,
    groups_that_were_withheld_are_never_taken_for_none,
    a_member_from_a_group_is_known_as_one,
    an_invitations_link_proves_the_address,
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
        groups: Some(texts(groups)),
    }
}

async fn enter(shop: &Shop, profile: &Profile, rules: &GroupRules) -> Result<Actor> {
    let session = shop.catalog.accounts().sign_on(profile, rules).await?;
    Ok(shop
        .catalog
        .accounts()
        .actor_for_session(session)
        .await?
        .unwrap())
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
            .accounts()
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
        .accounts()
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
    let link = shop
        .catalog
        .accounts()
        .set_up_link()
        .await
        .unwrap()
        .unwrap();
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
        shop.catalog.accounts().invited_person(&link).await,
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
            shop.catalog
                .accounts()
                .own_account(&actor)
                .await
                .unwrap()
                .email,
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
    let account = shop.catalog.accounts().own_account(&first).await.unwrap();
    shop.catalog
        .accounts()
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
    let by_password = shop
        .catalog
        .accounts()
        .sign_in(&email, PASSWORD)
        .await
        .unwrap();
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
        shop.catalog
            .accounts()
            .actor_for_session(by_password)
            .await
            .unwrap(),
        None
    );
    assert_refused(
        shop.catalog.accounts().sign_in(&email, PASSWORD).await,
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
        shop.catalog
            .accounts()
            .person(&admin(), "guest@example.com")
            .await,
        "not found",
        "",
    );

    let staff = profile("analyst", &["staff"]);
    let actor = enter(&shop, &staff, &rules).await.unwrap();
    let id = shop
        .catalog
        .accounts()
        .own_account(&actor)
        .await
        .unwrap()
        .id;
    let off = PersonChange {
        active: Some(false),
        ..PersonChange::default()
    };
    shop.catalog
        .accounts()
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
        .accounts()
        .sign_on(&profile("analyst", &[]), &rules())
        .await
        .unwrap();
    shop.wait(12 * HOUR - INSTANT).await;
    assert!(
        shop.catalog
            .accounts()
            .actor_for_session(session)
            .await
            .unwrap()
            .is_some()
    );
    shop.wait(INSTANT).await;
    assert_eq!(
        shop.catalog
            .accounts()
            .actor_for_session(session)
            .await
            .unwrap(),
        None
    );
}

async fn with_a_provider_passwords_are_for_admins(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let catalog = &shop.catalog;
    let (member, boss) = (shop.person("finance").await, shop.person("admin").await);
    let session = catalog.accounts().sign_in(&member, PASSWORD).await.unwrap();
    let id = catalog
        .accounts()
        .person(&admin(), &member)
        .await
        .unwrap()
        .id;
    let link = catalog
        .accounts()
        .invite_again(&admin(), id)
        .await
        .unwrap()
        .secret;

    catalog.accounts().set_sign_on(true).await.unwrap();
    assert_eq!(
        catalog.accounts().actor_for_session(session).await.unwrap(),
        None
    );
    assert_refused(
        catalog.accounts().sign_in(&member, PASSWORD).await,
        "conflict",
        "single sign-on",
    );
    assert_refused(
        catalog.accounts().accept_invitation(&link, PASSWORD).await,
        "conflict",
        "single sign-on",
    );
    catalog.accounts().sign_in(&boss, PASSWORD).await.unwrap();

    catalog.accounts().set_sign_on(false).await.unwrap();
    catalog.accounts().sign_in(&member, PASSWORD).await.unwrap();
}

async fn map(shop: &Shop, team: &str, groups: &[&str]) {
    let change = TeamChange {
        groups: Some(texts(groups)),
        ..TeamChange::default()
    };
    shop.catalog
        .accounts()
        .change_team(&admin(), team, &change)
        .await
        .unwrap();
}

fn staff_only() -> GroupRules {
    GroupRules {
        allowed: texts(&["staff"]),
        admins: texts(&["it"]),
        ..rules()
    }
}

async fn whoever_loses_the_last_allowed_group_loses_everything(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let (catalog, rules, email) = (&shop.catalog, staff_only(), "analyst@example.com");
    map(&shop, "finance", &["money"]).await;
    let inside = profile("analyst", &["staff", "it", "money"]);
    let session = catalog.accounts().sign_on(&inside, &rules).await.unwrap();
    catalog
        .accounts()
        .add_member(&admin(), "fraud", email)
        .await
        .unwrap();
    let id = catalog.accounts().person(&admin(), email).await.unwrap().id;
    let link = catalog
        .accounts()
        .invite_again(&admin(), id)
        .await
        .unwrap()
        .secret;
    let by_password = catalog
        .accounts()
        .accept_invitation(&link, PASSWORD)
        .await
        .unwrap();
    let by_provider = catalog.accounts().sign_on(&inside, &rules).await.unwrap();

    assert_refused(
        enter(&shop, &profile("analyst", &["money"]), &rules).await,
        "forbidden",
        "groups",
    );
    for session in [session, by_password, by_provider] {
        assert_eq!(
            catalog.accounts().actor_for_session(session).await.unwrap(),
            None
        );
    }
    let person = catalog.accounts().person(&admin(), email).await.unwrap();
    assert_eq!(
        (person.admin, person.has_password, person.teams),
        (false, false, vec![])
    );
    assert_says(
        &shop.events("person.shut_out").await[0].summary,
        "admin role",
    );

    let back = enter(&shop, &inside, &rules).await.unwrap();
    assert!(back.admin && back.is_member("finance") && !back.is_member("fraud"));
}

async fn groups_that_were_withheld_are_never_taken_for_none(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let withheld = Profile {
        groups: None,
        ..profile("analyst", &[])
    };
    enter(&shop, &withheld, &rules()).await.unwrap();
    map(&shop, "finance", &["money"]).await;
    let inside = profile("analyst", &["it", "money"]);
    let session = shop
        .catalog
        .accounts()
        .sign_on(&inside, &staff_only())
        .await
        .unwrap();
    for rules in [rules(), staff_only()] {
        assert_refused(
            enter(&shop, &withheld, &rules).await,
            "forbidden",
            "more groups",
        );
    }
    let actor = shop
        .catalog
        .accounts()
        .actor_for_session(session)
        .await
        .unwrap()
        .unwrap();
    assert!(actor.admin && actor.is_member("finance"));
}

async fn a_member_from_a_group_is_known_as_one(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let (catalog, email) = (&shop.catalog, "analyst@example.com");
    let teams = async || {
        let person = catalog.accounts().person(&admin(), email).await.unwrap();
        (person.teams.join(" "), person.teams_from_groups.join(" "))
    };
    for team in ["finance", "fraud", "marketing"] {
        map(&shop, team, &["money"]).await;
    }
    enter(&shop, &profile("analyst", &["money"]), &rules())
        .await
        .unwrap();
    catalog
        .accounts()
        .add_member(&admin(), "fraud", email)
        .await
        .unwrap();
    enter(&shop, &profile("analyst", &["money"]), &rules())
        .await
        .unwrap();
    assert_eq!(
        teams().await,
        ("finance fraud marketing".into(), "finance marketing".into())
    );
    for (team, groups) in [
        ("finance", &["money", "audit"][..]),
        ("fraud", &[]),
        ("marketing", &["ads"]),
    ] {
        map(&shop, team, groups).await;
    }
    assert_eq!(teams().await, ("finance fraud".into(), "finance".into()));
}

async fn an_invitations_link_proves_the_address(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let (catalog, rules) = (&shop.catalog, staff_only());
    catalog.accounts().set_sign_on(true).await.unwrap();
    let new = NewPerson {
        email: "new@example.com".to_owned(),
        name: "Newcomer".to_owned(),
        teams: texts(&["finance"]),
        admin: false,
    };
    let lost = catalog.accounts().invite(&admin(), &new).await.unwrap();
    let id = lost.person.id;
    let link = catalog
        .accounts()
        .invite_again(&admin(), id)
        .await
        .unwrap()
        .secret;
    let unverified = |subject, groups| Profile {
        email_verified: false,
        ..profile(subject, groups)
    };
    let by_link = async |profile: &Profile, secret: &str| {
        catalog
            .accounts()
            .sign_on_invited(profile, &rules, Some(secret))
            .await
    };
    let (newcomer, colleague) = (
        unverified("new", &["staff"]),
        profile("colleague", &["staff"]),
    );
    enter(&shop, &colleague, &rules).await.unwrap();
    assert_refused(
        enter(&shop, &newcomer, &rules).await,
        "forbidden",
        "invitation",
    );
    assert_refused(
        by_link(&newcomer, &lost.secret).await,
        "forbidden",
        "has expired",
    );
    assert_refused(
        by_link(&colleague, &link).await,
        "forbidden",
        "an account already",
    );
    assert_refused(
        by_link(&unverified("new", &[]), &link).await,
        "forbidden",
        "groups",
    );

    let renamed = Profile {
        email: Some("colleague@example.com".to_owned()),
        ..newcomer
    };
    for _ in 0..2 {
        let session = by_link(&renamed, &link).await.unwrap();
        let actor = catalog
            .accounts()
            .actor_for_session(session)
            .await
            .unwrap()
            .unwrap();
        let account = catalog.accounts().own_account(&actor).await.unwrap();
        assert_eq!((&account.email, &account.teams), (&new.email, &new.teams));
    }
    assert_refused(
        by_link(&unverified("late", &["staff"]), &link).await,
        "forbidden",
        "has been used",
    );
    assert_refused(
        catalog.accounts().invite_again(&admin(), id).await,
        "conflict",
        "single sign-on",
    );
}
