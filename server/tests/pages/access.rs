use reqwest::Method;
use testing::{Orders, PASSWORD, TestDatabase};

use crate::client::{Visitor, start};

testing::on_both_databases!(
    a_stranger_sees_only_what_the_operator_made_public,
    signing_in_and_out,
    bad_addresses_and_forms_get_a_page,
);

const PUBLIC: [&str; 5] = [
    "/",
    "/contracts/orders",
    "/proposals",
    "/incidents",
    "/teams/data",
];
const INTERNAL: [&str; 6] = [
    "/inbox",
    "/governance",
    "/governance?tab=audit",
    "/people",
    "/publish",
    "/contracts/orders/subscribe",
];

async fn a_stranger_sees_only_what_the_operator_made_public(database: TestDatabase) {
    let server = start(&database, &[]);
    let text = Orders::new("1.0.0", &["id"]).to_string();
    Visitor::set_up(&server)
        .await
        .upload(text.as_bytes())
        .await
        .location();
    let mut stranger = Visitor::of(&server);
    for page in PUBLIC
        .into_iter()
        .chain(INTERNAL)
        .chain(["/contracts/orders/download"])
    {
        assert!(
            stranger
                .get(page)
                .await
                .location()
                .starts_with("/sign-in?next="),
            "{page}"
        );
    }
    for probe in ["/healthz", "/readyz", "/metrics"] {
        assert_eq!(stranger.get(probe).await.status, 200);
    }
    assert_eq!(
        stranger
            .post("/demo/sign-in", &[("role", "admin")])
            .await
            .status,
        404
    );
    drop(server);

    let server = start(&database, &["--public-read"]);
    let mut stranger = Visitor::of(&server);
    for page in PUBLIC {
        let answer = stranger.get(page).await;
        answer.shows(200, "Sign in");
        assert!(!answer.text().contains("admin@example.com"), "{page}");
    }
    for page in INTERNAL {
        assert!(
            stranger
                .get(page)
                .await
                .location()
                .starts_with("/sign-in?next="),
            "{page}"
        );
    }
    stranger
        .upload(text.replace("1.0.0", "1.1.0").as_bytes())
        .await
        .shows(401, "version: 1.1.0");
    stranger
        .get("/contracts/orders/download")
        .await
        .shows(200, "version: 1.0.0");
}

async fn signing_in_and_out(database: TestDatabase) {
    let server = start(&database, &[]);
    Visitor::set_up(&server).await;
    let mut person = Visitor::of(&server);
    let used_link = server
        .set_up_link
        .as_deref()
        .unwrap()
        .strip_prefix(&server.url)
        .unwrap();
    person.get(used_link).await.shows(404, "has been used");

    let wrong = person
        .post(
            "/sign-in?next=%2F",
            &[
                ("email", "admin@example.com"),
                ("password", "not-the-password"),
            ],
        )
        .await;
    wrong.shows(422, "value=\"admin@example.com\"");
    assert!(!wrong.text().contains("not-the-password"));

    let right = [("email", " Admin@Example.com"), ("password", PASSWORD)];
    for (next, landing) in [
        ("%2Finbox", "/inbox"),
        ("%2F%2Fexample.com", "/home"),
        ("%2F%5Cexample.com", "/home"),
        ("https:%2F%2Fexample.com", "/home"),
    ] {
        let before = person.cookie.clone();
        let answer = person.post(&format!("/sign-in?next={next}"), &right).await;
        assert_eq!(answer.location(), landing);
        assert!(
            answer.headers["set-cookie"]
                .to_str()
                .unwrap()
                .contains("HttpOnly; SameSite=Lax")
        );
        assert_ne!(person.cookie, before);
    }

    let from_elsewhere = person
        .request(Method::POST, "/teams")
        .header("sec-fetch-site", "cross-site")
        .body("slug=x&name=x");
    person
        .send(from_elsewhere)
        .await
        .shows(403, "from another site");
    assert_eq!(person.get("/teams/x").await.status, 404);

    let cookie = person.cookie.clone();
    person.post("/sign-out", &[]).await.location();
    person.cookie = cookie;
    assert!(
        person
            .get("/inbox")
            .await
            .location()
            .starts_with("/sign-in")
    );
}

async fn bad_addresses_and_forms_get_a_page(database: TestDatabase) {
    let server = start(&database, &[]);
    let mut admin = Visitor::set_up(&server).await;
    let text = Orders::new("1.0.0", &["id"])
        .to_string()
        .replace("id: orders", "id: \"urn:shop/orders 100%?\"");
    let page = admin.upload(text.as_bytes()).await.location().to_owned();
    let shown = admin.get(&page).await;
    shown.shows(200, "urn:shop/orders 100%?");
    assert!(
        shown.headers["content-security-policy"]
            .to_str()
            .unwrap()
            .starts_with("default-src 'none'")
    );

    for address in [
        "/nowhere",
        "/contracts/none",
        "/contracts/a%00b",
        "/contracts/%ff",
        "/proposals/x",
        "/proposals/9",
        "/teams/none",
    ] {
        admin.get(address).await.shows(404, "Search the catalog");
    }
    admin
        .get(&format!("{page}?version=9"))
        .await
        .shows(404, "no version 9");
    admin
        .get(&format!("{page}?from=4294967295"))
        .await
        .shows(200, "Get the data");
    admin.get("/?cursor=%21").await.shows(422, "cursor");
    admin
        .get("/?q=%22%28%00+AND+owner%3A%00&health=%00")
        .await
        .shows(200, "0 contracts");

    let subscribe = format!("{page}/subscribe");
    let unknown = admin
        .post(
            &subscribe,
            &[
                ("name", "Report"),
                ("purpose", "Kept <text>"),
                ("paths", "orders.idd"),
            ],
        )
        .await;
    unknown.shows(422, "Did you mean");
    unknown.shows(422, "Kept &lt;text>");
    unknown.shows(422, "<details open class=\"fold\"><summary>Name other");
    let hidden = admin.hidden(&subscribe, &subscribe).await;
    for _click in 0..2 {
        let typed = [("name", "Report"), ("purpose", "One")];
        let answer = admin.post_with(&subscribe, &hidden, &typed).await;
        answer.location();
    }
    admin
        .post(&subscribe, &[("name", "Report"), ("purpose", "Another")])
        .await
        .shows(422, "has a subscription of this name");

    admin
        .upload(&vec![b'#'; contract::MAX_DOCUMENT_BYTES + 1])
        .await
        .shows(413, "8 MiB");
    admin.upload(b"").await.shows(422, "empty");
    admin
        .upload(b"\xff\xd8\xff\x00")
        .await
        .shows(422, "id=\"problem\"");
}
