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
fn a_padded_title_changes_nothing() {
    let clean = Folder::with(&[("t.csv", "id,total\n1,2\n2,3\n")]);
    let clean = clean.run("import t.csv").exits(0).stdout;
    for text in [
        "Customer report,\nid,total\n1,2\n2,3\n",
        "Customer report,,,,\n,,,,\nid,total,,,\n1,2,,,\n2,3,,,\n",
        "Sales, by day;\nid;total\n1;2\n2;3\n",
    ] {
        let folder = Folder::with(&[("t.csv", text)]);
        assert_eq!(folder.run("import t.csv").exits(0).stdout, clean, "{text}");
    }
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

#[test]
fn a_line_that_may_be_a_title_or_a_row_gives_no_names() {
    for (text, cause) in [
        (
            "Report for,Alice Smith\nid,total\n1,2\n2,3\n",
            "line 1 or line 2",
        ),
        (
            "\r\n\"For\",Alice\r\nYear,2026\r\nwho,total\r\nx,2\r\ny,3\r\n",
            "line 2 or line 4",
        ),
        ("Customer,Alice\nname,city\nx,Ulm\n", "line 1 or line 2"),
        ("Report for,Alice Smith\n1,2\n2,3\n", "may be a title"),
        ("Sales,March,\n1,2,3\n2,3,4\n", "cell 3 is empty"),
        ("Customer,Date,\nwer,wo,was\nx,y,z\n", "cell 3 is empty"),
        (",First quarter\n1,2\n2,3\n", "cell 1 is empty"),
        ("Totals,,\nid,total,city\n", "cell 2 is empty"),
        ("Sales report,March\n1,2\n2,3\n", "cell 1 reads like one"),
        ("Customer report\n1\n2\n", "cell 1 reads like one"),
        ("Sales, by day;;\n;;\n1;2,5;3\n2;3,5;4\n", "line 3"),
        (
            "Alice Smith,221B Baker Street,diabetes\nBob Jones,1 Elm Street,asthma\n",
            "may be a row",
        ),
        (
            "Alice Smith,Baker Street,cancer\nBob Jones,Elm Street,asthma\n",
            "may be a row",
        ),
        ("alice,london\nbob,paris\ncy,rome\n", "may be a row"),
        ("Alice,n/a\nBob,3\nCy,4\n", "may be a row"),
        ("Alice,1985\nBob,1990\n", "cell 2 is a value"),
        ("Alice,01234\nBob,04321\n", "cell 2 is a value"),
    ] {
        let folder = Folder::with(&[("t.csv", text)]);
        let refusal = folder
            .run("import t.csv")
            .cannot_tell(cause)
            .tells("--header-line");
        assert!(!refusal.stderr.contains("lice"), "{}", refusal.stderr);
    }
}

#[test]
fn a_header_is_known_by_its_words_its_rows_or_its_line() {
    for (text, flag, names) in [
        (
            "Name,Home Town\nAlice Smith,Ulm\n",
            "",
            ["Name", "Home Town"],
        ),
        ("wer,wo\nAlice,Ulm\nBob,Jena\n", "", ["wer", "wo"]),
        ("Land,2026\nx,1\ny,2\n", "", ["Land", "2026"]),
        ("Gross Margin,Cost\n1,2\n", "", ["Gross Margin", "Cost"]),
        (
            "For;Alice\n\nid;total\n1;2\n",
            " --header-line 3",
            ["id", "total"],
        ),
        ("Wer,Wo\nAlice,Ulm\n", " --header-line 1", ["Wer", "Wo"]),
    ] {
        let folder = Folder::with(&[("t.csv", text)]);
        let draft = folder
            .run(&format!("import t.csv{flag}"))
            .exits(0)
            .contract();
        let found = draft.objects[0].fields.iter().map(|own| own.name.as_str());
        assert_eq!(Vec::from_iter(found), names);
        folder
            .run("import t.csv --header-line 9")
            .cannot_tell("line 9");
    }
}

#[test]
fn a_row_that_turns_a_column_into_text_is_told() {
    let many = "1,2\n".repeat(10_001);
    for (rows, column) in [
        ("1,2\n2,3\nTotal,5\n".to_owned(), "`t.id` is text"),
        (",kg\n1,2\n2,3\n".to_owned(), "`t.weight` is text"),
        (format!("{many}Total,5\n"), "`t.id` is text"),
    ] {
        let folder = Folder::with(&[("t.csv", &format!("id,weight\n{rows}"))]);
        folder
            .run("import t.csv")
            .exits(0)
            .tells(column)
            .tells("at least 1 cell;");
    }
}

#[test]
fn values_are_listed_only_under_a_name_that_is_known_to_be_harmless() {
    let offers = |table: &str, name: &str, value: &str| {
        let rows = format!("1,{value}\n2,other\n").repeat(10);
        let file = format!("{table}.csv");
        let folder = Folder::with(&[(&file, &format!("id,{name}\n{rows}"))]);
        let draft = folder.run(&format!("import {file}")).exits(0);
        draft.stdout.contains("validValues")
    };
    for name in [
        "religion_type",
        "ethnicityType",
        "gender_type",
        "visa_status",
        "owner_type",
        "glaube_type",
    ] {
        assert!(!offers("t", name, "x"), "{name}");
    }
    for (name, value) in [
        ("type", "Alice"),
        ("status", "Alice Smith"),
        ("category", "muslim"),
    ] {
        assert!(!offers("t", name, value), "{value}");
    }
    assert!(!offers("hiv_tests", "result", "positive"));
    assert!(offers("orders", "payment_method", "card"));
    assert!(offers("orders", "OrderStatus", "Open"));

    let folder = Folder::with(&[("t.csv", "id,salary_at_entry\n1,41000\n2,52000\n")]);
    let draft = folder.run("import t.csv").exits(0);
    assert!(!draft.stdout.contains("maximum"), "{}", draft.stdout);
}

#[test]
fn a_glob_of_files_with_the_same_columns_is_one_table() {
    let folder = Folder::with(&[
        ("o/east.csv", "id,total\n1,2\n"),
        ("o/west.csv", "id,total,n\n2,3,4\n"),
        ("shop/orders.csv", "id,total\n1,2\n"),
        ("shop/parcels.csv", "id,weight\n1,2\n"),
    ]);
    let draft = folder
        .run("import o/*.csv")
        .exits(0)
        .tells("one table")
        .contract();
    assert_eq!((draft.objects.len(), draft.objects[0].fields.len()), (1, 3));
    folder.run("import o").exits(0).tells("'o/*.csv'");
    let several = folder.run("import shop/*.csv").exits(0);
    assert_eq!(
        several.tells("after the folder").contract().objects.len(),
        2
    );
}
