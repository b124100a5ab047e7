//! A description costs a page no more than its length warrants.

use serde_json::json;
use testing::{Company, Engine};

use crate::client::Visitor;

#[test]
fn what_is_too_deep_or_too_wide_is_shown_as_plain_text() {
    testing::run_on(Engine::Sqlite, async |database| {
        let company = Company::new(database).await;
        let mut reader = Visitor::member(&company, "finance").await;
        let mut page = async |text: &str| {
            let object =
                json!({"name": "orders", "description": text, "properties": [{"name": "id"}]});
            let document = json!({"apiVersion": "v3.1.0", "kind": "DataContract", "id": "orders", "status": "active", "schema": [object]});
            company.publish(document).await;
            reader.get("/contracts/orders").await.text()
        };
        let usual = page("> - **deep**\n\n| a | b |\n|---|---|\n| 1 |\n\n[one][r] [two][r]\n\n[r]: https://example.com").await;
        for markup in ["<strong>deep</strong>", "<td>1</td>", ">two</a>"] {
            assert!(usual.contains(markup), "{markup}");
        }
        assert!(!usual.contains("verbatim"));

        let sparse = |margin: &str, end: &str| {
            let rows = format!("{margin}x{end}").repeat(500);
            format!(
                "{margin}{}{end}{margin}{}{end}{rows}\n",
                "|a".repeat(500),
                "|-".repeat(500)
            )
        };
        for costly in [
            ">".repeat(40_000),
            format!("{}x", ">".repeat(60)),
            format!("{}x{}", "1. ".repeat(5000), "\n".repeat(5000)),
            format!("{0}x{0}", "*".repeat(10_000)),
            format!("{}x{}", "![".repeat(5000), "](a)".repeat(5000)),
            format!(
                "[a]: https://example.com/{}\n\n{}",
                "x".repeat(2000),
                "[a] ".repeat(500)
            ),
            sparse("", "\n").repeat(20),
            sparse("> ", "\r\n"),
        ] {
            let html = page(&format!("**Before**\n\n{costly}\n\n<script>after")).await;
            let start = &costly[..20];
            assert!(
                html.len() < usual.len() + 6 * costly.len(),
                "{start}: {}",
                html.len()
            );
            assert!(html.contains("<strong>Before</strong>"), "{start}");
            assert!(html.contains("&lt;script&gt;after"), "{start}");
            assert!(html.matches("<blockquote>").count() < 30, "{start}");
        }
    });
}

#[test]
fn a_line_reads_the_same_with_or_without_markup_beside_it() {
    testing::run_on(Engine::Sqlite, async |database| {
        let company = Company::new(database).await;
        let mut reader = Visitor::member(&company, "finance").await;
        let signs = (b' '..=b'~')
            .map(char::from)
            .filter(|sign| !sign.is_alphanumeric());
        let lines =
            Vec::from_iter(signs.map(|sign| format!("Één{sign} {sign}b{sign}amp; c{sign}")));
        let mut paragraphs = async |end: &str| {
            let field = |(at, line): (usize, &String)| json!({"name": format!("f{at}"), "description": format!("{line}{end}")});
            let object = json!({"name": "orders", "properties": Vec::from_iter(lines.iter().enumerate().map(field))});
            let document = json!({"apiVersion": "v3.1.0", "kind": "DataContract", "id": "orders", "status": "draft", "schema": [object]});
            company.publish(document).await;
            let page = reader.get("/contracts/orders").await.text();
            let starts = page.split("<p>Één").skip(1);
            Vec::from_iter(
                starts.map(|rest| rest.split("</p>").next().unwrap().replace("&quot;", "\"")),
            )
        };
        let alone = paragraphs("").await;
        assert_eq!(alone.len(), lines.len());
        assert_eq!(alone, paragraphs("\n\n*more*").await);
    });
}
