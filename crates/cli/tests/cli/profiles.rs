//! `import` of data, with its offers. Tables that others wrote are in scripts/interop.d/lake.sh.

use contract::LogicalType;

use crate::support::Folder;

/// The last row is two hours old, and the others are ten minutes apart.
fn orders(rows: i64) -> String {
    let now = jiff::Timestamp::now().as_second();
    let row = |id: i64| {
        let at = jiff::Timestamp::from_second(now - 2 * 3600 - (rows - id) * 600).unwrap();
        let status = ["open", "paid"][id as usize % 2];
        let seller = ["Wendeline", "Quirin"][id as usize % 2];
        let salary = 71_234 + id;
        format!(
            "{id};{status};{seller};buyer{id}@example.com;{salary};{},50;0{id};{at};\n",
            id % 70
        )
    };
    let header = "order_id;status;sold_by;c4;salary;total;shelf;loaded_at;remark\n";
    header.to_owned() + &String::from_iter((1..=rows).map(row))
}

fn accepted(text: &str) -> String {
    let offers = text.lines().skip(1).map(|line| line.replacen("# ", "", 1));
    Vec::from_iter(offers).join("\n")
}

#[test]
fn the_offers_of_a_profile_hold_once_they_are_accepted() {
    let folder = Folder::with(&[("orders-2026.csv", &orders(200))]);
    folder.run("import orders-2026.csv --out c").exits(0);
    let text = folder.read("c/orders.odcs.yaml");
    for offer in [
        "# logicalTypeOptions: {minimum: 0, maximum: 100}",
        "#   - {metric: duplicateValues, mustBe: 0}",
        r#"{validValues: ["open", "paid"]}"#,
        "{metric: rowCount, mustBeGreaterOrEqualTo: 100}",
        r#"{property: latency, value: 6, unit: h, element: "orders.loaded_at"}"#,
    ] {
        assert!(text.contains(offer), "{offer} is not in {text}");
    }
    let draft = contract::read(text.as_bytes()).unwrap().contract;
    assert!(draft.objects[0].quality.is_empty());

    folder.write("accepted.yaml", accepted(&text));
    let check = "check accepted.yaml --data orders-2026.csv";
    folder.run(check).exits(0);
    folder.write("orders-2026.csv", orders(200).replacen("paid", "lost", 1));
    folder.run(check).exits(1).prints("lost");
    folder.write("orders-2026.csv", orders(99));
    folder.run(check).exits(1).prints("99");
}

#[test]
fn nothing_is_taken_from_a_field_that_looks_personal() {
    let kinds = "kind\n".to_owned() + &"a@example.com\nnone\n".repeat(20);
    let folder = Folder::with(&[("d/orders.csv", &orders(200)), ("d/mail.csv", &kinds)]);
    folder.run("import d --out c").exits(0);
    let text = folder.read("c/orders.odcs.yaml") + &folder.read("c/mail.odcs.yaml");
    for value in ["example.com", "Wendeline", "none\""] {
        assert!(!text.contains(value), "{value} is in {text}");
    }
    for name in ["c4", "salary", "kind"] {
        let (_, rest) = text.split_once(&format!("- name: {name}\n")).unwrap();
        let own = rest.split("- name:").next().unwrap();
        assert!(own.contains("It looks personal"), "{own}");
        assert!(!own.contains("logicalTypeOptions"), "{own}");
    }

    folder.write(
        "bare.csv",
        "Wendeline,w@example.com\nQuirin,q@example.com\n",
    );
    let refusal = folder.run("import bare.csv");
    refusal.cannot_tell("does not name its columns");
}

#[test]
fn a_type_is_one_that_every_cell_has() {
    let early = "1,1,2026-03-02,03/04/2026,yes,007,09:30\n".repeat(10_001);
    let rows = format!("a,b,c,d,e,f,g\n{early}1.5,n/a,2026-03-02T10:00:00Z,,no,8,17:00\n");
    let folder = Folder::with(&[("t.csv", &rows)]);
    let draft = folder.run("import t.csv --no-profile").exits(0).contract();
    let kinds = draft.objects[0].fields.iter();
    use LogicalType::*;
    assert_eq!(
        Vec::from_iter(kinds.filter_map(|own| own.logical_type)),
        [Number, String, Timestamp, Date, Boolean, String, Time]
    );
}

#[test]
fn a_title_is_no_header() {
    let folder = Folder::with(&[("t.csv", "sep=;\nSales, by day\n\na;b;\n1,5;x;\n2,25;y;\n")]);
    let draft = folder.run("import t.csv").exits(0).contract();
    let names = draft.objects[0].fields.iter().map(|own| own.name.as_str());
    assert_eq!(Vec::from_iter(names), ["a", "b"]);
}

#[test]
fn a_guess_is_no_source_to_keep_in_step_with() {
    let folder = Folder::with(&[("t.csv", "a\n1\n"), ("p/seeds.csv", "a\n1\n")]);
    folder.run("import t.csv --out c").exits(0);
    let sync = folder.run("sync c --against t.csv");
    sync.cannot_tell("states no types");
    folder.write("p/V1__a.sql", "CREATE TABLE stated (id int);");
    folder.run("import p").exits(0).prints("name: stated");
    folder
        .run("import p --profile")
        .cannot_tell("--profile needs");
}
