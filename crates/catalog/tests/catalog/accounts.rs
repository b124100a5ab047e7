//! The set-up link, invitations, passwords, sessions and tokens.

use catalog::accounts::{Invitation, NewPerson, NewTeam, NewToken, SetUp};
use testing::{DAY, HOUR, PASSWORD, TestDatabase};

use crate::raw;
use crate::support::*;

testing::on_both_databases!(
    the_set_up_link_works_once_and_ends_every_other,
    an_invitation_works_once_and_makes_no_admin,
    an_invitation_ends_after_seven_days_or_with_the_next,
    five_wrong_passwords_make_the_account_wait_a_minute,
    a_session_has_todays_teams_and_ends_with_a_new_password,
    a_token_acts_for_its_team_until_it_is_revoked,
    the_admin_token_is_an_admin_only_where_one_is_set,
    no_event_and_no_other_row_holds_a_secret,
    a_bad_slug_name_or_address_is_refused,
);

pub fn analyst() -> NewPerson {
    NewPerson {
        email: "Analyst@Example.com".to_owned(),
        name: "Finance analyst".to_owned(),
        admin: false,
        teams: vec!["finance".to_owned()],
    }
}

fn first_admin() -> SetUp {
    SetUp {
        name: "Catalog admin".to_owned(),
        email: "admin@example.com".to_owned(),
        password: PASSWORD.to_owned(),
        team: "data".to_owned(),
    }
}

async fn invite(shop: &Shop) -> Invitation {
    shop.catalog
        .accounts()
        .invite(&admin(), &analyst())
        .await
        .unwrap()
}

async fn the_set_up_link_works_once_and_ends_every_other(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let catalog = &shop.catalog;
    let earlier = catalog.accounts().set_up_link().await.unwrap().unwrap();
    let link = catalog.accounts().set_up_link().await.unwrap().unwrap();
    let weak = SetUp {
        password: "short".to_owned(),
        ..first_admin()
    };
    assert_refused(
        catalog.accounts().set_up(&link, &weak).await,
        "invalid password",
        "10",
    );
    assert_refused(
        catalog.accounts().set_up("guess", &first_admin()).await,
        "not found",
        "link",
    );

    let session = catalog
        .accounts()
        .set_up(&link, &first_admin())
        .await
        .unwrap();
    let actor = catalog
        .accounts()
        .actor_for_session(session)
        .await
        .unwrap()
        .unwrap();
    assert!(actor.admin && actor.is_member("data"));
    let second = SetUp {
        email: "second@example.com".to_owned(),
        ..first_admin()
    };
    for used in [link, earlier] {
        assert_refused(
            catalog.accounts().set_up(&used, &second).await,
            "not found",
            "has been used",
        );
    }
    assert_eq!(catalog.accounts().set_up_link().await.unwrap(), None);
}

async fn an_invitation_works_once_and_makes_no_admin(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let (catalog, invitation) = (&shop.catalog, invite(&shop).await);
    assert_refused(
        catalog.accounts().sign_in("analyst@example.com", "").await,
        "invalid password",
        "wrong",
    );
    assert_refused(
        catalog
            .accounts()
            .set_up(&invitation.secret, &first_admin())
            .await,
        "not found",
        "link",
    );
    catalog
        .accounts()
        .accept_invitation(&invitation.secret, PASSWORD)
        .await
        .unwrap();
    assert_refused(
        catalog
            .accounts()
            .accept_invitation(&invitation.secret, "another password")
            .await,
        "not found",
        "has been used",
    );

    let session = catalog
        .accounts()
        .sign_in(" ANALYST@example.com", PASSWORD)
        .await
        .unwrap();
    let actor = catalog
        .accounts()
        .actor_for_session(session)
        .await
        .unwrap()
        .unwrap();
    assert!(!actor.admin && actor.is_member("finance"));
}

async fn an_invitation_ends_after_seven_days_or_with_the_next(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let (catalog, old) = (&shop.catalog, invite(&shop).await);
    let new = catalog
        .accounts()
        .invite_again(&admin(), old.person.id)
        .await
        .unwrap();
    assert_refused(
        catalog.accounts().invited_person(&old.secret).await,
        "not found",
        "link",
    );
    shop.wait(7 * DAY - INSTANT).await;
    assert_eq!(
        catalog
            .accounts()
            .invited_person(&new.secret)
            .await
            .unwrap()
            .unwrap()
            .id,
        old.person.id
    );
    shop.wait(INSTANT).await;
    assert_refused(
        catalog
            .accounts()
            .accept_invitation(&new.secret, PASSWORD)
            .await,
        "not found",
        "expired",
    );
}

async fn five_wrong_passwords_make_the_account_wait_a_minute(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let (catalog, email) = (&shop.catalog, analyst().email);
    catalog
        .accounts()
        .accept_invitation(&invite(&shop).await.secret, PASSWORD)
        .await
        .unwrap();
    let of_nobody = refusal(
        catalog
            .accounts()
            .sign_in("nobody@example.com", "wrong")
            .await,
    );
    for _ in 0..5 {
        assert_eq!(
            refusal(catalog.accounts().sign_in(&email, "wrong").await),
            of_nobody
        );
    }
    assert_refused(
        catalog.accounts().sign_in(&email, PASSWORD).await,
        "too many",
        "a minute",
    );
    shop.wait(HOUR / 60).await;
    catalog.accounts().sign_in(&email, PASSWORD).await.unwrap();
    // The count starts again.
    assert_eq!(
        refusal(catalog.accounts().sign_in(&email, "wrong").await),
        of_nobody
    );
    catalog.accounts().sign_in(&email, PASSWORD).await.unwrap();
}

async fn a_session_has_todays_teams_and_ends_with_a_new_password(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let (catalog, invitation) = (&shop.catalog, invite(&shop).await);
    let session = catalog
        .accounts()
        .accept_invitation(&invitation.secret, PASSWORD)
        .await
        .unwrap();
    catalog
        .accounts()
        .remove_member(&admin(), "finance", invitation.person.id)
        .await
        .unwrap();
    assert_eq!(
        catalog
            .accounts()
            .actor_for_session(session)
            .await
            .unwrap()
            .unwrap()
            .teams,
        []
    );

    let again = catalog
        .accounts()
        .invite_again(&admin(), invitation.person.id)
        .await
        .unwrap();
    catalog
        .accounts()
        .accept_invitation(&again.secret, "another password")
        .await
        .unwrap();
    assert_eq!(
        catalog.accounts().actor_for_session(session).await.unwrap(),
        None
    );
}

async fn a_token_acts_for_its_team_until_it_is_revoked(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let (catalog, finance) = (&shop.catalog, shop.team("finance"));
    let new = NewToken {
        name: "dashboard".to_owned(),
        read_only: true,
    };
    let issued = catalog
        .accounts()
        .create_token(finance, "finance", &new, None)
        .await
        .unwrap();
    let bearer = catalog
        .accounts()
        .actor_for_token(&issued.token, None)
        .await
        .unwrap();
    assert!(bearer.read_only && !bearer.admin && bearer.team() == Some("finance"));

    assert_refused(
        catalog
            .accounts()
            .revoke_token(shop.team("fraud"), "fraud", issued.id)
            .await,
        "not found",
        "no token",
    );
    catalog
        .accounts()
        .revoke_token(finance, "finance", issued.id)
        .await
        .unwrap();
    assert_refused(
        catalog
            .accounts()
            .actor_for_token(&issued.token, None)
            .await,
        "unauthenticated",
        "revoked",
    );
    assert_eq!(
        catalog
            .accounts()
            .tokens(finance, "finance", &everything())
            .await
            .unwrap()
            .items
            .len(),
        1
    );
}

async fn the_admin_token_is_an_admin_only_where_one_is_set(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    assert!(
        shop.catalog
            .accounts()
            .actor_for_token("s3cret", Some("s3cret"))
            .await
            .unwrap()
            .admin
    );
    for (sent, set) in [("s3cret", None), ("s3cre", Some("s3cret")), ("", Some(""))] {
        assert_refused(
            shop.catalog.accounts().actor_for_token(sent, set).await,
            "unauthenticated",
            "unknown",
        );
    }
}

async fn no_event_and_no_other_row_holds_a_secret(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let catalog = &shop.catalog;
    let link = catalog.accounts().set_up_link().await.unwrap().unwrap();
    let invitation = invite(&shop).await;
    let mut stored = raw::dump(&shop.database).await;
    catalog
        .accounts()
        .set_up(&link, &first_admin())
        .await
        .unwrap();
    catalog
        .accounts()
        .sign_in("admin@example.com", PASSWORD)
        .await
        .unwrap();
    catalog
        .accounts()
        .save_session(
            "the-cookie",
            "state",
            "2200-01-01T00:00:00Z".parse().unwrap(),
        )
        .await
        .unwrap();
    stored.extend(raw::dump(&shop.database).await);

    let stored = stored.join("\n");
    for kind in [
        "person.password_set",
        "person.signed_in",
        "token.created",
        "$argon2id$",
    ] {
        assert_says(&stored, kind);
    }
    for secret in [
        &link,
        &invitation.secret,
        PASSWORD,
        shop.token("finance"),
        "the-cookie",
    ] {
        assert!(!stored.contains(secret), "{secret}");
    }
}

async fn a_bad_slug_name_or_address_is_refused(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    for (slug, name, kind) in [
        ("Data Team", "Data", "invalid slug"),
        ("@admins", "Data", "invalid slug"),
        ("data", "Data\r\nBcc: x", "invalid name"),
        ("finance", "Again", "conflict"),
    ] {
        let team = NewTeam {
            slug: slug.to_owned(),
            name: name.to_owned(),
            ..NewTeam::default()
        };
        assert_refused(
            shop.catalog.accounts().create_team(&admin(), &team).await,
            kind,
            "",
        );
    }
    let person = NewPerson {
        email: "analyst".to_owned(),
        ..analyst()
    };
    assert_refused(
        shop.catalog.accounts().invite(&admin(), &person).await,
        "invalid email",
        "`analyst`",
    );
}
