use catalog::contracts::VersionRef;
use testing::Orders;

use crate::support::in_browser;

#[test]
fn the_forms_work_without_javascript() {
    in_browser(async |site| {
        let file = site.company.database.folder().join("orders.yaml");
        let text = format!(
            "\u{feff}# Saved on Windows\n{}",
            Orders::new("1.0.0", &["id", "coupon"])
        )
        .replace('\n', "\r\n");
        std::fs::write(&file, &text).unwrap();
        let producer = site.visitor(false).await;
        producer
            .sign_in(&site.company.person("payments").await)
            .await;
        producer.open("/publish").await;
        producer
            .input("Or upload a file")
            .set_input_files(&file, None)
            .await
            .unwrap();
        producer.click("Publish").await;
        producer.sees("#version", "1.0.0").await;
        let (catalog, finance) = (&site.company.catalog, site.company.team("finance"));
        assert_eq!(
            catalog
                .contracts()
                .source(finance, "orders", &VersionRef::default())
                .await
                .unwrap(),
            text.as_bytes()
        );

        let consumer = site.visitor(false).await;
        consumer
            .sign_in(&site.company.person("finance").await)
            .await;
        let search = consumer.page.locator("input[type=search]");
        search.fill("coupon", None).await.unwrap();
        search.press("Enter", None).await.unwrap();
        consumer.sees(".hit mark", "coupon").await;
        consumer.click("Orders").await;
        consumer.click("Subscribe").await;
        consumer.fill("What reads it", "Coupons").await;
        consumer.click("Take the fields from a query").await;
        consumer
            .fill("SQL query", "select o.coupon from shop.orders o")
            .await;
        consumer.click("Tick the fields it reads").await;
        consumer.sees(".ticks", "The query reads 1 field").await;
        consumer.fill("Purpose", "Counts coupons").await;
        consumer.click("Subscribe").await;
        consumer.sees(".rows", "Reads orders.coupon, built").await;

        site.company.publish(Orders::new("2.0.0", &["id"])).await;
        consumer.open("/").await;
        consumer.click("Review").await;
        consumer.click("We have already migrated").await;
        consumer.sees("#title", "Ready to release").await;
    });
}

#[test]
fn broken_yaml_gets_its_place_and_the_form_keeps_the_text() {
    in_browser(async |site| {
        let text = "\nid: orders # </textarea> &amp; <b>\nschema:\n  - name: [orders\nversion: 1";
        let producer = site.visitor(false).await;
        producer
            .sign_in(&site.company.person("payments").await)
            .await;
        producer.open("/publish").await;
        producer.fill("Contract", text).await;
        producer.fill("Reason", "A <first> try").await;
        producer.click("Publish").await;
        producer.sees("#problem", "Line 5, column").await;
        site.expect_refusal(422).await;
        assert_eq!(producer.value("Contract").await, text);
        assert_eq!(producer.value("Reason").await, "A <first> try");
    });
}

#[test]
fn no_page_of_the_main_path_overflows_a_phone() {
    in_browser(async |site| {
        let long = "a_very_long_field_name_that_goes_on_and_on_and_on_without_a_space";
        site.company
            .publish(Orders::new("1.0.0", &["id", long]))
            .await;
        site.company.subscribe("finance", &[long]).await;
        site.company.publish(Orders::new("2.0.0", &["id"])).await;
        let person = site.member("finance").await;
        person
            .page
            .set_viewport_size(playwright_rs::Viewport {
                width: 375,
                height: 700,
            })
            .await
            .unwrap();
        let tabs = [
            "fields",
            "health",
            "consumers",
            "lineage",
            "terms",
            "history",
            "requests",
            "source",
        ];
        let tabs = tabs.map(|tab| format!("/contracts/orders?tab={tab}"));
        let others = [
            "/",
            "/contracts/orders/subscribe",
            "/proposals",
            "/proposals/1?diff=text",
            "/inbox",
            "/publish",
            "/teams/finance",
        ];
        for page in tabs.iter().map(String::as_str).chain(others) {
            person.open(page).await;
            let overflow = person
                .page
                .evaluate_value("document.documentElement.scrollWidth - innerWidth")
                .await;
            assert_eq!(overflow.unwrap(), "0", "{page}");
        }
    });
}
