//! The graph is opened, moved and zoomed, and a term's new meaning reaches its readers.

use serde_json::json;
use testing::Orders;

use crate::support::{Person, Site, in_browser};

/// `orders` feeds `daily`, which feeds `monthly` and, in a cycle, `yearly`.
async fn publish(site: &Site) {
    let total = "total, authoritativeDefinitions: [{type: businessDefinition, url: 'glossary:net-revenue'}]";
    site.company
        .publish(Orders::new("1.0.0", &["id", total]))
        .await;
    site.company.subscribe("finance", &["total"]).await;
    for (id, upstream) in [
        ("daily", "[orders]"),
        ("monthly", "[daily, yearly]"),
        ("yearly", "[monthly, daily]"),
    ] {
        let text = Orders::new("1.0.0", &["sum"])
            .with("upstream", upstream)
            .to_string();
        site.company
            .publish(text.replace("id: orders\nname: Orders", &format!("id: {id}")))
            .await;
    }
}

async fn open_the_step_after_daily(person: &Person) {
    person.open("/contracts/orders/lineage?depth=1").await;
    person.sees_count(".node", 3).await;
    person
        .sees_count("#node-daily:has-text('No evidence')", 1)
        .await;
    person
        .page
        .locator("#node-daily .handle")
        .click(None)
        .await
        .unwrap();
    person.sees_count(".node", 5).await;
    assert!(person.page.url().contains("open=daily"));
}

/// The left edge and the width of the middle node on the screen.
async fn middle(person: &Person) -> (f64, f64) {
    let script = "JSON.stringify((({x, width}) => [x, width])(document.querySelector('.middle').getBoundingClientRect()))";
    serde_json::from_str(&person.page.evaluate_value(script).await.unwrap()).unwrap()
}

#[test]
fn the_graph_is_opened_moved_and_zoomed() {
    in_browser(async |site| {
        publish(site).await;
        let person = site.member("finance").await;
        let page = &person.page;
        open_the_step_after_daily(&person).await;
        person.sees_count(".lineage.movable", 1).await;

        let (left, width) = middle(&person).await;
        page.locator("#node-daily .box").hover(None).await.unwrap();
        page.mouse().down(None).await.unwrap();
        page.mouse().move_to(300.0, 450.0, None).await.unwrap();
        page.mouse().up(None).await.unwrap();
        let (dragged, _) = middle(&person).await;
        assert!(dragged < left - 50.0, "{left} to {dragged}");
        page.locator(".canvas")
            .press("ArrowLeft", None)
            .await
            .unwrap();
        assert!((middle(&person).await.0 - dragged - 80.0).abs() < 1.0);
        page.locator("[data-zoom=in]").click(None).await.unwrap();
        let zoomed = middle(&person).await;
        assert!(
            (zoomed.1 / width - 1.25).abs() < 0.02,
            "{width} to {zoomed:?}"
        );

        page.evaluate_value("new Promise(done => setTimeout(() => done(''), 400))")
            .await
            .unwrap();
        page.reload(None).await.unwrap();
        person.sees_count(".lineage.movable", 1).await;
        assert!((middle(&person).await.0 - zoomed.0).abs() < 5.0);

        person.open("/contracts/orders/lineage?depth=10").await;
        person.sees_count(".edge", 6).await;
        let overlaps = "String([...document.querySelectorAll('.box rect')].map(own => own.getBoundingClientRect())
            .filter((a, _, all) => all.some(b => a != b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)).length)";
        assert_eq!(page.evaluate_value(overlaps).await.unwrap(), "0");
    });
}

#[test]
fn on_a_phone_the_graph_opens_readable_at_its_contract() {
    in_browser(async |site| {
        publish(site).await;
        let person = site.member("finance").await;
        person.resize(375).await;
        person.open("/contracts/orders/lineage?depth=10").await;
        person.sees_count(".lineage.movable", 1).await;
        let scale = "document.querySelector('.lineage svg').getScreenCTM().a";
        let letters = 13.0 * person.read(scale).await.as_f64().unwrap();
        assert!(letters >= 11.0, "a name is {letters} px high");
        let (left, width) = middle(&person).await;
        assert!(left >= 0.0 && left + width <= 375.0, "{left} + {width}");
    });
}

#[test]
fn the_graph_the_list_and_the_impact_work_without_script() {
    in_browser(async |site| {
        publish(site).await;
        let person = site.visitor(false).await;
        person.sign_in(&site.company.person("payments").await).await;
        open_the_step_after_daily(&person).await;
        person.click("List").await;
        person.sees("main", "2 steps away, through daily").await;
        person.click("Impact").await;
        person.fill("What if", "total").await;
        person.click("Show the impact").await;
        person
            .sees("#verdict", "orders.total would ask 1 team")
            .await;
        person.sees(".reach", "finance").await;
        person.sees(".reach", "yearly").await;
    });
}

#[test]
fn a_field_is_traced_by_keyboard_and_the_address_shows_the_same() {
    in_browser(async |site| {
        site.company.publish(Orders::new("1.0.0", &["total"])).await;
        let daily = Orders::new("1.0.0", &["day", "sum"]).to_string();
        site.company.publish(daily.replace("orders", "daily")).await;
        let jobs = [
            ("orders", "total", "staged", "amount"),
            ("staged", "amount", "daily", "sum"),
        ];
        for (from, field, to, column) in jobs {
            let fields = json!({column: {"inputFields": [{"name": from, "field": field}]}});
            let event = json!({"eventTime": "2027-03-01T09:00:00Z", "job": {"name": to}, "inputs": [{"name": from}],
                "outputs": [{"name": to, "facets": {"columnLineage": {"fields": fields}}}]});
            let request = testing::http_client().post(format!("{}/api/v1/lineage", site.url));
            let request = request
                .bearer_auth(site.company.token("payments"))
                .json(&event);
            assert_eq!(request.send().await.unwrap().status(), 200);
        }
        let person = site.member("finance").await;
        let press = async |selector: &str| {
            person
                .page
                .locator(selector)
                .press("Enter", None)
                .await
                .unwrap();
        };
        person.open("/contracts/orders/lineage").await;
        press("#node-daily [aria-label^='Show fields']").await;
        person
            .sees_count("#node-daily [aria-label^='Hide fields']", 1)
            .await;
        press("#node-daily [aria-label^='Trace sum']").await;
        person.sees_count(".tracing .edge", 2).await;
        person.sees(".reach", "through staged.amount").await;

        person.resize(375).await;
        person
            .open("/contracts/daily/lineage?field=daily.sum")
            .await;
        person.sees_count(".tracing.movable .field.traced", 3).await;
        let (left, width) = middle(&person).await;
        assert!(left >= 0.0 && left + width <= 375.0, "{left} + {width}");
        person.fill("Trace a field", "summ").await;
        person.page.keyboard().press("Enter", None).await.unwrap();
        person.sees("#problem", "It has daily.sum").await;
        site.expect_refusal(422).await;
    });
}

#[test]
fn a_term_is_defined_and_its_change_reaches_a_reader() {
    in_browser(async |site| {
        publish(site).await;
        let owner = site.member("marketing").await;
        owner.open("/contracts/orders").await;
        owner.click("net-revenue (not defined)").await;
        owner.click("Define it").await;
        owner.fill("Name", "Net revenue").await;
        owner.fill("Definition", "Less **refunds**.").await;
        owner.fill("Formula", "a - b").await;
        owner.click("Add to the glossary").await;
        owner.sees("#problem", "Only a metric").await;
        site.expect_refusal(422).await;
        assert_eq!(owner.value("Definition").await, "Less **refunds**.");
        owner.fill("Formula", "").await;
        owner.click("Add to the glossary").await;
        owner.sees(".prose strong", "refunds").await;
        owner.click("Edit").await;
        owner.fill("Definition", "Less refunds and fees.").await;
        owner.click("Save").await;
        owner.sees("[role=status]", "finance and payments").await;

        let reader = site.member("finance").await;
        reader.open("/inbox").await;
        reader.click("The meaning of").await;
        reader.sees(".diff .added", "Less refunds and fees.").await;
    });
}
