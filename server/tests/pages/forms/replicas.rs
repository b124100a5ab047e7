//! The guard of the forms on both databases, and across two servers.

use catalog::accounts::TeamChange;
use catalog::audit::EventFilter;
use catalog::{Actor, Paging};
use testing::{Company, TestDatabase};

use crate::client::{Visitor, start};

testing::on_both_databases!(
    a_double_click_that_reaches_two_servers_makes_one_token,
    a_form_stays_bound_to_its_first_page_until_it_is_told_what_changed,
    the_audit_log_of_a_team_has_what_an_admin_did_to_it,
);

async fn a_double_click_that_reaches_two_servers_makes_one_token(database: TestDatabase) {
    let server = start(&database, &[]);
    let mut first = Visitor::set_up(&server).await;
    let catalog = database.open(1, &catalog::Clock::system()).await;
    let mut second = Visitor::of_catalog(&catalog).await;
    second.cookie.clone_from(&first.cookie);
    let (action, typed) = ("/teams/data/tokens", [("name", "deploy")]);
    let hidden = first.hidden("/teams/data", action).await;
    let (one, other) = tokio::join!(
        first.post_with(action, &hidden, &typed),
        second.post_with(action, &hidden, &typed)
    );
    assert_eq!((one.status, one.text()), (200, other.text()));
    let (admin, all) = (Actor::operator(), Paging::default());
    let tokens = catalog
        .accounts()
        .tokens(&admin, "data", &all)
        .await
        .unwrap();
    assert_eq!(tokens.items.len(), 1);

    first.post("/sign-out", &[]).await;
    let again = first.post_with(action, &hidden, &typed).await;
    again.shows(401, "Sign in");
}

async fn a_form_stays_bound_to_its_first_page_until_it_is_told_what_changed(
    database: TestDatabase,
) {
    let company = Company::new(database).await;
    let mut admin = Visitor::member(&company, "admin").await;
    let action = "/teams/fraud/settings";
    let hidden = admin.hidden(action, action).await;
    let change = TeamChange {
        platform: Some(true),
        ..TeamChange::default()
    };
    let (catalog, colleague) = (&company.catalog, &Actor::operator());
    catalog
        .accounts()
        .change_team(colleague, "fraud", &change)
        .await
        .unwrap();
    let again = |page: String| {
        let mut forms = super::html::forms(&page).into_iter();
        forms.find(|form| form.action == action).unwrap().hidden
    };

    let wrong = admin.post_with(action, &hidden, &[("name", "")]).await;
    assert_eq!(wrong.status, 422);
    let typed = [("name", "Risk"), ("governance", "on")];
    let stale = admin.post_with(action, &again(wrong.text()), &typed).await;
    stale.shows(409, "gave fraud the platform role");
    stale.shows(409, "value=\"Risk\"");
    assert_eq!(
        catalog
            .accounts()
            .team(colleague, "fraud")
            .await
            .unwrap()
            .name,
        "fraud"
    );

    let knowing = admin.post_with(action, &again(stale.text()), &typed).await;
    assert_eq!(knowing.location(), "/teams/fraud");
}

async fn the_audit_log_of_a_team_has_what_an_admin_did_to_it(database: TestDatabase) {
    let company = Company::new(database).await;
    company.person("fraud").await;
    let filter = EventFilter {
        team: Some("fraud".to_owned()),
        ..EventFilter::default()
    };
    let (admin, all) = (Actor::operator(), Paging::default());
    let events = company
        .catalog
        .audit()
        .events(&admin, &filter, &all)
        .await
        .unwrap();
    let kinds = Vec::from_iter(events.items.iter().map(|event| event.kind.as_str()));
    for kind in ["team.created", "token.created", "team.joined"] {
        assert_eq!(
            kinds.iter().filter(|own| **own == kind).count(),
            1,
            "{kinds:?}"
        );
    }
}
