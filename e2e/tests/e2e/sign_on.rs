//! Signing in through a real OpenID Connect provider.

use std::sync::Arc;

use catalog::Actor;
use catalog::accounts::TeamChange;
use clap::Parser;
use serde_json::json;
use server::Settings;
use testing::{IdentityProvider, Orders};

use crate::support::{Person, Site, in_browser_with};

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    sign_on: server::SignOnFlags,
}

async fn sign_on(site: &Site, page: &str, groups: &[&str]) -> Person {
    let claims = json!({
        "sub": "u1", "name": "An analyst", "groups": groups,
        "email": "analyst@example.com", "email_verified": true,
    });
    let person = site.visitor(true).await;
    person.open(page).await;
    person.click("Continue with Shop ID").await;
    person.fill("Claims", &claims.to_string()).await;
    person.click("Continue").await;
    person.sees("nav[aria-label=Main]", "Inbox").await;
    assert_eq!(person.page.url(), format!("{}{page}", site.url));
    person
}

#[test]
fn a_person_signs_in_at_the_provider_and_lands_in_their_team() {
    let Some(provider) = IdentityProvider::start() else {
        return;
    };
    let flags = Flags::parse_from(
        ["serve", "--sign-on-name=Shop ID"]
            .into_iter()
            .chain(provider.flags()),
    );
    let settings = Settings {
        sign_on: flags.sign_on.provider().unwrap().map(Arc::new),
        ..Settings::default()
    };
    in_browser_with(settings, async |site| {
        let company = &site.company;
        company
            .publish(Orders::new("1.0.0", &["id", "total"]))
            .await;
        company.subscribe("finance", &["total"]).await;
        company.publish(Orders::new("2.0.0", &["id"])).await;
        let admin = site.visitor(true).await;
        admin.open("/sign-in?next=%2Fteams%2Ffinance").await;
        admin.click("use a password").await;
        admin.fill("Email", &company.person("admin").await).await;
        admin.fill("Password", testing::PASSWORD).await;
        admin.click("Sign in").await;
        admin.click("Settings").await;
        admin.fill("Groups", "controlling").await;
        admin.click("Save").await;
        admin.sees(".banner", "The settings are saved").await;
        let risk = TeamChange {
            groups: Some(vec!["risk".to_owned()]),
            ..TeamChange::default()
        };
        company
            .catalog
            .accounts()
            .change_team(&Actor::operator(), "fraud", &risk)
            .await
            .unwrap();

        let analyst = sign_on(site, "/proposals/1", &["everyone", "controlling"]).await;
        analyst.sees(".account summary", "finance").await;
        analyst.click("We have already migrated").await;
        analyst.sees("#title", "Ready to release").await;

        let moved = sign_on(site, "/account", &["risk"]).await;
        moved.sees(".account summary", "fraud").await;
        moved.sees_count("main a[href^='/teams/']", 1).await;

        admin.open("/people").await;
        admin.click("An analyst").await;
        admin.click("Deactivate this account").await;
        admin.click("Deactivate now").await;
        admin.sees(".banner", "its sessions have ended").await;
        moved.open("/account").await;
        moved.sees("h1", "Sign in").await;
    });
}
