//! Audits pages with axe-core, in light and dark, and for what sticks out of a narrow window.

use std::collections::BTreeSet;

use playwright_rs::{ColorScheme, EmulateMediaOptions};
use serde_json::json;

use crate::support::Person;

const CRAWL: &str = include_str!("crawl.js");

/// A fold is opened, since axe passes over what is hidden.
const OPEN_FOLDS: &str =
    "document.querySelectorAll('details.fold').forEach(fold => fold.open = true)";

pub const OVERFLOW: &str = r#"(() => {
    const width = document.documentElement.clientWidth;
    if (document.documentElement.scrollWidth <= width) return null;
    const sticksOut = element => element.getBoundingClientRect().left + element.scrollWidth > width + 1;
    const culprit = [...document.querySelectorAll("body *")].findLast(sticksOut);
    return `${document.documentElement.scrollWidth}px wide: ${culprit?.outerHTML.slice(0, 160)}`;
})()"#;

pub struct Auditor {
    axe: String,
    /// Of the pages that have been audited.
    traits: BTreeSet<String>,
    findings: BTreeSet<String>,
    audited: usize,
}

impl Auditor {
    pub fn new() -> Option<Self> {
        let Ok(path) = std::env::var("COUNTERSIGN_TEST_AXE") else {
            testing::skip("COUNTERSIGN_TEST_AXE is not set; scripts/test sets it");
            return None;
        };
        Some(Self {
            axe: std::fs::read_to_string(path).unwrap(),
            traits: BTreeSet::new(),
            findings: BTreeSet::new(),
            audited: 0,
        })
    }

    /// `rules` are all of them if empty.
    async fn run_axe(&mut self, person: &Person, setting: &str, rules: &[&str]) {
        let mut options = json!({"resultTypes": ["violations"]});
        if !rules.is_empty() {
            options["runOnly"] = json!(rules);
        }
        let script = format!(
            "axe.run({options}).then(found => found.violations.map(rule =>
                `${{rule.id}} (${{rule.nodes.length}}): ${{rule.nodes[0].html.slice(0, 160)}}`))"
        );
        for violation in person.read(&script).await.as_array().unwrap() {
            self.note(person, setting, violation.as_str().unwrap());
        }
    }

    fn note(&mut self, person: &Person, setting: &str, finding: &str) {
        let address = person.page.url();
        self.findings
            .insert(format!("{address} {setting}: {finding}"));
    }

    async fn check_width(&mut self, person: &Person, setting: &str) {
        if let Some(overflow) = person.read(OVERFLOW).await.as_str() {
            self.note(person, setting, overflow);
        }
    }

    /// Audits the page that the person is on.
    pub async fn audit(&mut self, person: &Person) {
        let page = &person.page;
        let scheme = |scheme| EmulateMediaOptions::builder().color_scheme(scheme).build();
        person.wait_for_islands().await;
        page.evaluate_expression(OPEN_FOLDS).await.unwrap();
        page.evaluate_expression(&format!("{};0", self.axe))
            .await
            .unwrap();
        self.run_axe(person, "in light", &[]).await;
        self.check_width(person, "on a desk").await;

        page.emulate_media(scheme(ColorScheme::Dark)).await.unwrap();
        self.run_axe(person, "in dark", &["color-contrast", "link-in-text-block"])
            .await;
        page.emulate_media(scheme(ColorScheme::Light))
            .await
            .unwrap();

        person.resize(375).await;
        self.run_axe(person, "on a phone", &["scrollable-region-focusable"])
            .await;
        self.check_width(person, "on a phone").await;
        person.resize(1280).await;
        self.audited += 1;
    }

    /// Follows the person's links, and audits each page that shows something not yet audited.
    pub async fn crawl(&mut self, person: &Person, seeds: &[&str]) {
        let pages = person.read(&format!("(\n{CRAWL})({})", json!(seeds))).await;
        for page in pages.as_array().unwrap() {
            let address = page["address"].as_str().unwrap();
            if page["status"] != 200 {
                self.findings.insert(format!(
                    "{address} is linked, and answers {}",
                    page["status"]
                ));
                continue;
            }
            let known = self.traits.len();
            let traits = page["traits"].as_array().unwrap().iter();
            self.traits.extend(traits.map(ToString::to_string));
            if self.traits.len() > known {
                person.open(address).await;
                self.audit(person).await;
            }
        }
    }

    pub fn findings(&self) -> String {
        Vec::from_iter(self.findings.iter().map(String::as_str)).join("\n")
    }

    /// `least` pages must have been audited, or the crawl has lost its way.
    #[track_caller]
    pub fn finish(self, least: usize) {
        println!("{} pages audited", self.audited);
        assert!(self.findings.is_empty(), "{}", self.findings());
        assert!(self.audited >= least, "only {} pages", self.audited);
    }
}
