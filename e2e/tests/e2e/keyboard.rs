//! The main story without a mouse.

use serde_json::json;
use testing::{Orders, PASSWORD};

use crate::audit::OVERFLOW;
use crate::support::{Person, Site, in_browser};

/// What the focused control is called, and whether it is marked as focused and within the window.
const FOCUS: &str = r#"(() => {
    const control = document.activeElement, box = control.getBoundingClientRect();
    const has = (element, style) => element != null && getComputedStyle(element)[style] != "none";
    const isMarked = has(control, "outlineStyle") || has(control.closest("form"), "outlineStyle")
        || has(control.closest(".source"), "boxShadow");
    return {
        name: control == document.body ? "" : (control.ariaLabel ?? (control.labels?.[0] ?? control).innerText).trim(),
        isShown: isMarked && box.width > 0 && box.left >= 0 && box.right <= innerWidth,
    };
})()"#;

struct Typist(Person);

impl Typist {
    async fn press(&self, key: &str) {
        self.0.page.keyboard().press(key, None).await.unwrap();
    }

    async fn tab_to(&self, name: &str) {
        self.0.wait_for_islands().await;
        assert_eq!(
            self.0.read(OVERFLOW).await,
            json!(null),
            "{}",
            self.0.page.url()
        );
        for _ in 0..200 {
            self.press("Tab").await;
            let focus = self.0.read(FOCUS).await;
            if focus["name"].as_str().unwrap().starts_with(name) {
                return assert_eq!(focus["isShown"], true, "{name}");
            }
        }
        panic!("Tab does not reach {name:?} on {}", self.0.page.url());
    }

    async fn choose(&self, name: &str) {
        self.tab_to(name).await;
        self.press("Enter").await;
    }

    async fn write(&self, name: &str, text: &str) {
        self.tab_to(name).await;
        self.press("Control+a").await;
        self.0.page.keyboard().insert_text(text).await.unwrap();
    }

    async fn sign_in(site: &Site, team: &str, width: u32) -> Self {
        let typist = Self(site.visitor(true).await);
        typist.0.resize(width).await;
        typist.0.open("/").await;
        typist
            .write("Email", &site.company.person(team).await)
            .await;
        typist.write("Password", PASSWORD).await;
        typist.press("Enter").await;
        typist.0.sees("h1", "Home").await;
        typist
    }

    async fn publish(&self, document: Orders) {
        self.0.wait_for_islands().await;
        // A narrow window shows either the form or the text.
        let switch = self.0.page.locator("button[data-view=yaml]");
        if switch.is_visible().await.unwrap() {
            self.choose("YAML").await;
        }
        self.write("Contract", &document.to_string()).await;
        self.choose("Publish").await;
    }
}

async fn play(site: &Site, width: u32) {
    let producer = Typist::sign_in(site, "payments", width).await;
    producer.choose("Publish").await;
    producer.0.sees_count("textarea[name=document]", 1).await;
    producer
        .publish(Orders::new("1.0.0", &["id", "coupon"]))
        .await;
    producer.0.sees("#version", "1.0.0").await;

    let consumer = Typist::sign_in(site, "finance", width).await;
    consumer.write("Search the catalog", "coupon").await;
    consumer.press("Enter").await;
    consumer.0.sees(".hit mark", "coupon").await;
    consumer.choose("Orders").await;
    consumer.0.sees("#version", "1.0.0").await;
    consumer.choose("Subscribe").await;
    consumer.0.sees("h1", "Subscribe to").await;
    consumer.write("What reads it", "Coupon report").await;
    consumer.write("Purpose", "Counts coupons").await;
    consumer.tab_to("orders.coupon").await;
    consumer.press("Space").await;
    consumer.press("Enter").await;
    consumer.0.sees(".rows", "Reads orders.coupon").await;

    producer.choose("Publish a change").await;
    producer.0.sees_count("textarea[name=document]", 1).await;
    producer.publish(Orders::new("2.0.0", &["id"])).await;
    producer
        .0
        .sees("#substance h2", "Waiting for finance")
        .await;

    consumer.choose("Home").await;
    consumer
        .0
        .sees("#waiting", "Orders 2.0.0 needs the answer")
        .await;
    consumer.choose("Review").await;
    consumer.0.sees(".urgent", "orders.coupon").await;
    consumer.choose("We have already migrated").await;
    consumer.0.sees("#title", "Ready to release").await;

    producer.0.sees("#title", "Ready to release").await;
    producer.choose("Release 2.0.0").await;
    producer.0.sees("[role=status]", "2.0.0 is released").await;
}

#[test]
fn the_story_is_played_by_keyboard() {
    in_browser(async |site| play(site, 1280).await);
}

#[test]
fn the_story_is_played_by_keyboard_at_375_px() {
    in_browser(async |site| play(site, 375).await);
}

#[test]
fn a_menu_closes_on_escape_and_when_the_focus_leaves() {
    in_browser(async |site| {
        let typist = Typist::sign_in(site, "finance", 1280).await;
        typist.choose("More").await;
        typist.tab_to("Registry").await;
        typist.press("Escape").await;
        typist
            .0
            .sees_count(".menu:not([open]) > summary:focus", 1)
            .await;
        typist.press("Enter").await;
        typist.0.sees_count(".menu[open]", 1).await;
        typist.tab_to("Publish").await;
        typist.0.sees_count(".menu[open]", 0).await;
    });
}
