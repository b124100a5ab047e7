//! Incidents on their own pages, and wherever a contract's health is shown.

use api::{CheckOutcome, NewRun};
use catalog::glossary::TermDraft;
use testing::{Company, HOUR, Orders, TestDatabase};

use crate::client::Visitor;

testing::on_both_databases!(
    no_page_says_healthy_while_an_incident_is_open,
    the_figures_the_chart_and_the_export_follow_the_filters,
    a_form_changes_only_what_was_edited,
    a_merged_incident_says_where_it_went_and_keeps_what_was_typed,
);

async fn with_orders(database: TestDatabase) -> Company {
    let company = Company::new(database).await;
    let total =
        "total, authoritativeDefinitions: [{type: businessDefinition, url: 'glossary:revenue'}]";
    let orders = Orders::new("1.0.0", &["id", total]);
    company
        .publish(format!("{orders}domain: Sales\ndataProduct: Checkout\n"))
        .await;
    company.subscribe("finance", &[]).await;
    company
}

async fn report(visitor: &mut Visitor, summary: &str, more: &[(&str, &str)]) {
    let form = [&[("contract", "orders"), ("summary", summary)], more].concat();
    let answer = visitor.post("/incidents", &form).await;
    assert!(answer.location().starts_with("/incidents/"));
}

async fn no_page_says_healthy_while_an_incident_is_open(database: TestDatabase) {
    const PAGES: [&str; 16] = [
        "/",
        "/?q=orders",
        "/home",
        "/teams/payments",
        "/teams/finance",
        "/products",
        "/products/Checkout",
        "/domains",
        "/domains/sales",
        "/glossary/revenue",
        "/contracts/order",
        "/contracts/orders",
        "/contracts/orders/lineage",
        "/contracts/orders/lineage?view=list",
        "/contracts/report/lineage",
        "/contracts/report/lineage?view=list",
    ];
    let company = with_orders(database).await;
    let (catalog, owner) = (&company.catalog, company.team("payments"));
    let downstream = Orders::new("1.0.0", &["id"])
        .with("upstream", "[orders]")
        .to_string();
    company
        .publish(downstream.replace("id: orders\nname: Orders", "id: report"))
        .await;
    let term = TermDraft {
        name: "Revenue".to_owned(),
        definition: "What we take in.".to_owned(),
        ..TermDraft::default()
    };
    catalog.glossary().define_term(owner, &term).await.unwrap();
    let passing = NewRun {
        checked_at: company.clock.now(),
        checks: vec![CheckOutcome {
            name: "key".to_owned(),
            passed: Some(true),
            ..CheckOutcome::default()
        }],
        ..NewRun::default()
    };
    catalog
        .health()
        .report_run(owner, "orders", &passing)
        .await
        .unwrap();
    let mut finance = Visitor::member(&company, "finance").await;

    report(&mut finance, "Totals are in cents", &[]).await;
    for path in PAGES {
        let page = finance.read(path).await;
        assert!(
            page.contains("! Open incident") && !page.contains("✓ Healthy"),
            "{path}: {page}"
        );
    }
    assert!(finance.read("/?q=incident:open").await.contains("Orders"));
    finance
        .get("/contracts/orders/badge.svg")
        .await
        .shows(200, ">degraded<");

    finance
        .post_and_follow("/incidents/1/assessment", &[("resolve", "true")])
        .await;
    for path in PAGES {
        let page = finance.read(path).await;
        assert!(
            page.contains("✓ Healthy") && !page.contains("Open incident"),
            "{path}: {page}"
        );
    }
    finance
        .get("/contracts/orders/badge.svg")
        .await
        .shows(200, ">healthy<");
}

async fn the_figures_the_chart_and_the_export_follow_the_filters(database: TestDatabase) {
    let company = with_orders(database).await;
    let mut finance = Visitor::member(&company, "finance").await;
    let january = [
        ("cause", "outage"),
        ("opened_at", "2027-01-10T06:00"),
        ("resolved_at", "2027-01-10T08:00"),
        ("hours_lost", "7.5"),
    ];
    report(&mut finance, "Gone in January", &january).await;
    report(&mut finance, "Wrong today", &[]).await;
    report(
        &mut finance,
        "Wrong for years",
        &[("opened_at", "2025-01-01T00:00")],
    )
    .await;

    for (query, expected) in [
        ("", vec!["Wrong today", "Gone in January"]),
        ("?cause=outage", vec!["Gone in January"]),
        ("?months=1", vec!["Wrong today"]),
        (
            "?state=open&months=0",
            vec!["Wrong for years", "Wrong today"],
        ),
        ("?owner=marketing", vec![]),
    ] {
        let csv = finance.get(&format!("/incidents.csv{query}")).await.text();
        let exported = csv
            .lines()
            .skip(1)
            .map(|line| line.rsplit(',').next().unwrap());
        assert_eq!(Vec::from_iter(exported), expected, "{query}");
        let page = finance.get(&format!("/incidents{query}")).await;
        page.shows(
            200,
            &format!("href=\"/incidents.csv{}\"", query.replace('&', "&amp;")),
        );
        for summary in ["Gone in January", "Wrong today", "Wrong for years"] {
            assert_eq!(
                page.text().contains(summary),
                expected.contains(&summary),
                "{query}"
            );
        }
        let is_drawn = page
            .text()
            .contains("Hours lost, as stated: highest in January 2027, with 7.5");
        assert_eq!(is_drawn, expected.contains(&"Gone in January"), "{query}");
    }
    let page = finance.read("/incidents").await;
    for words in [
        "Hours lost, stated for 1 of 2",
        "lasted 2 hours · 7.5 h lost",
        "hours lost not stated",
        "1 open incident began before this period",
    ] {
        assert!(page.contains(words), "{words}: {page}");
    }
}

async fn a_form_changes_only_what_was_edited(database: TestDatabase) {
    let company = with_orders(database).await;
    company.wait(HOUR / 120).await;
    let mut finance = Visitor::member(&company, "finance").await;
    report(&mut finance, "Totals are in cents", &[("hours_lost", "2")]).await;
    let (catalog, owner) = (&company.catalog, company.team("payments"));
    let before = catalog.incidents().get(owner, 1).await.unwrap();
    company.wait(5 * HOUR).await;
    let action = "/incidents/1/assessment";
    let hidden = finance.hidden("/incidents/1", action).await;
    let typed = [
        ("hours_lost", ""),
        ("opened_at", "2027-03-01T09:00"),
        ("resolved_at", "2027-03-01T11:00"),
        ("resolve", "true"),
    ];
    finance.post_with(action, &hidden, &typed).await.location();
    let after = catalog.incidents().get(owner, 1).await.unwrap();
    assert!(before.hours_lost_stated && !after.hours_lost_stated);
    assert_eq!(after.opened_at, before.opened_at);
    assert_eq!(after.resolved_at, "2027-03-01T11:00:00Z".parse().ok());

    for (name, message) in [("opened_at", "its start"), ("resolved_at", "its end")] {
        let hidden = finance.hidden("/incidents/1", action).await;
        let answer = finance.post_with(action, &hidden, &[(name, "")]).await;
        answer.shows(422, message);
    }
}

async fn a_merged_incident_says_where_it_went_and_keeps_what_was_typed(database: TestDatabase) {
    let company = with_orders(database).await;
    let mut owner = Visitor::member(&company, "payments").await;
    report(&mut owner, "Totals are in cents", &[]).await;
    report(&mut owner, "Revenue is too high", &[]).await;
    owner
        .get("/incidents/2")
        .await
        .shows(200, "Incident 1, 1 March, open: Totals are in cents");
    owner
        .post("/incidents/2/merge", &[("with", "")])
        .await
        .shows(422, "Choose the other incident.");
    assert_eq!(
        owner
            .post("/incidents/2/merge", &[("with", "1")])
            .await
            .location(),
        "/incidents/1"
    );

    assert!(
        owner
            .read("/incidents/1")
            .await
            .contains("Revenue is too high")
    );
    assert!(
        owner
            .read("/incidents/2")
            .await
            .contains("This was merged into incident 1.")
    );
    assert!(
        !owner
            .read("/incidents")
            .await
            .contains("Revenue is too high")
    );
    for (action, input) in [("comments", "comment"), ("assessment", "finding")] {
        let late = owner
            .post(
                &format!("/incidents/2/{action}"),
                &[(input, "Typed too late")],
            )
            .await;
        late.shows(409, "merged into incident 1");
        late.shows(409, "Typed too late");
    }
}
