//! Open pages follow a contract's health, and people handle incidents.

use api::{CheckOutcome, NewRun};
use catalog::Paging;
use catalog::outbox::NoticeKind;
use testing::{HOUR, Orders};

use crate::support::{Person, Site, in_browser};

/// Fresh within an hour. `finance` reads `total`, and `fraud` reads `note`.
async fn publish(site: &Site) {
    let orders = Orders::new("1.0.0", &["id", "note", "total"]);
    site.company
        .publish(format!(
            "{orders}slaProperties: [{{property: latency, value: 1, unit: h}}]\n"
        ))
        .await;
    site.company.subscribe("finance", &["total"]).await;
    site.company.subscribe("fraud", &["note"]).await;
}

async fn report(site: &Site, checks: &[(&str, bool)]) {
    let company = &site.company;
    let check = |(name, passed): &(&str, bool)| CheckOutcome {
        name: (*name).to_owned(),
        passed: Some(*passed),
        path: Some("orders.total".to_owned()),
        ..CheckOutcome::default()
    };
    let run = NewRun {
        checked_at: company.clock.now(),
        data_updated_at: Some(company.clock.now()),
        checks: checks.iter().map(check).collect(),
        ..NewRun::default()
    };
    company
        .catalog
        .health()
        .report_run(company.team("payments"), "orders", &run)
        .await
        .unwrap();
}

async fn watching(site: &Site, team: &str, path: &str) -> Person {
    let person = site.member(team).await;
    person.open(path).await;
    person.wait_for_islands().await;
    person
}

#[test]
fn open_pages_go_stale_by_the_clock_alone_and_recover() {
    in_browser(async |site| {
        publish(site).await;
        report(site, &[("Not null", true)]).await;
        let contract = watching(site, "finance", "/contracts/orders").await;
        let list = watching(site, "fraud", "/").await;
        let incidents = watching(site, "marketing", "/incidents").await;
        contract.sees("#title", "Healthy").await;
        incidents.sees("#incidents", "No incidents").await;

        // Only the clock moves. The server's own timer has to notice.
        site.company.clock.advance(2 * HOUR);
        contract.sees("#title", "Stale").await;
        contract
            .sees("#banners", "older than the promised 1 hour")
            .await;
        list.sees(".hit", "Stale").await;
        incidents.sees("#incidents .rows", "Open").await;

        site.company.clock.advance(HOUR);
        report(site, &[("Not null", true)]).await;
        contract.sees("#title", "Healthy").await;
        contract.sees_count("#banners .banner", 0).await;
        list.sees(".hit", "Healthy").await;
        incidents.sees("#incidents .rows", "Resolved").await;
        incidents.sees_count("#incidents .rows > li", 1).await;

        for (team, times) in [
            ("payments", 1),
            ("finance", 1),
            ("fraud", 1),
            ("marketing", 0),
        ] {
            let inbox = site
                .company
                .catalog
                .notifications()
                .inbox(site.company.team(team), &Paging::default())
                .await
                .unwrap();
            for kind in [NoticeKind::Incident, NoticeKind::Recovered] {
                assert_eq!(
                    inbox
                        .items
                        .iter()
                        .filter(|notice| notice.kind == kind)
                        .count(),
                    times,
                    "{team}"
                );
            }
        }
    });
}

#[test]
fn a_hidden_tab_lets_go_of_its_stream_and_catches_up_when_shown() {
    in_browser(async |site| {
        publish(site).await;
        let person = watching(site, "finance", "/contracts/orders").await;
        // A browser without a screen hides no tab by itself.
        let set_hidden = async |is_hidden: bool| {
            let script = format!(
                "(() => {{
                    const close = EventSource.prototype.close;
                    let closed = 0;
                    EventSource.prototype.close = function () {{ closed += 1; close.call(this); }};
                    Object.defineProperty(document, 'hidden', {{value: {is_hidden}, configurable: true}});
                    document.dispatchEvent(new Event('visibilitychange'));
                    return `closed ${{closed}}`;
                }})()"
            );
            person.page.evaluate_value(&script).await.unwrap()
        };
        assert_eq!(set_hidden(true).await, "closed 1");
        report(site, &[("Not null", false)]).await;
        assert_eq!(set_hidden(false).await, "closed 0");
        person.sees("#title", "Failing").await;
        site.company.clock.advance(HOUR / 60);
        report(site, &[("Not null", true)]).await;
        person.sees("#title", "Healthy").await;
    });
}

#[test]
fn a_failing_field_is_marked_until_the_owner_retires_its_check() {
    in_browser(async |site| {
        publish(site).await;
        let owner = watching(site, "payments", "/contracts/orders").await;
        report(site, &[("Not null", true), ("<b>Old</b> rule", false)]).await;
        owner.sees("tr[id='orders.total']", "failing").await;
        owner.sees_count(".fields .chip.bad", 1).await;
        owner.click("✕ failing").await;
        owner.sees("#tab .card > .rows", "<b>Old</b> rule").await;
        owner.click("Retire").await;
        owner.click("Yes, retire").await;
        owner.sees("#title", "Healthy").await;
    });
}

#[test]
fn the_page_names_the_server_that_is_unwell_until_the_owner_retires_it() {
    in_browser(async |site| {
        publish(site).await;
        let company = &site.company;
        let owner = watching(site, "payments", "/contracts/orders?tab=health").await;
        for (server, error) in [("eu", None), ("us", Some("refused"))] {
            let run = NewRun {
                checked_at: company.clock.now(),
                data_updated_at: error.is_none().then(|| company.clock.now()),
                server: Some(server.to_owned()),
                error: error.map(str::to_owned),
                ..NewRun::default()
            };
            let catalog = &company.catalog;
            let reported = catalog
                .health()
                .report_run(company.team("payments"), "orders", &run);
            reported.await.unwrap();
        }
        owner.sees("#banners", "orders on us: The last run").await;
        owner.sees_count(".objects li", 2).await;
        let eu = ".objects li:last-child";
        owner.sees(eu, "promised at most 1 hour").await;
        owner.click("Retire this row").await;
        owner.click("Yes, retire them").await;
        owner.sees("#title", "Healthy").await;
        owner.sees(".objects li:last-child", "Retired").await;
    });
}

#[test]
fn a_consumer_reports_an_incident_and_resolves_it() {
    in_browser(async |site| {
        publish(site).await;
        let person = watching(site, "finance", "/incidents").await;
        person.click("Report an incident").await;
        person.fill("What is wrong", "Totals are in cents").await;
        person.fill("Contract", "order").await;
        // Past the suggestions, which would cover the button.
        person.page.keyboard().press("Tab", None).await.unwrap();
        person.click("Open the incident").await;
        site.expect_refusal(422).await;
        person.sees("#problem", "no contract with the id").await;
        assert_eq!(person.value("What is wrong").await, "Totals are in cents");
        person.fill("Contract", "orders").await;
        person.click("Open the incident").await;
        person.sees("#standing", "finance, fraud").await;
        person.fill("Hours lost", "6.5").await;
        person.click("Resolve").await;
        person.sees("#title", "Resolved").await;
        person.sees("#standing", "6.5").await;
    });
}
