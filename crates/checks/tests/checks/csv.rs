//! CSV as people and spreadsheets write it.

use std::io::Write;

use checks::Options;
use sources::{DateOrder, DecimalMark, Error};

use crate::support::*;

const CLEAN: &str = "id,unit_price,day,note\n1,1234.5,2026-03-14,Größe\n2,0.25,2026-03-02,\n2,-3,2026-01-05,\"a, \"\"b\"\"\nc\"\n";

/// Each SQL rule passes only on the right values.
fn exact() -> contract::Contract {
    contract(
        r#"schema:
  - name: t
    properties:
      - {name: id, logicalType: integer, unique: true}
      - {name: unit_price, logicalType: number, logicalTypeOptions: {minimum: 0}}
      - {name: day, logicalType: date, required: true}
      - {name: note, logicalType: string}
    quality:
      - {type: sql, query: "SELECT SUM(unit_price) FROM t", mustBe: 1231.75}
      - {type: sql, query: "SELECT SUM(EXTRACT(MONTH FROM day) * 100 + EXTRACT(DAY FROM day)) FROM t", mustBe: 721}
      - {type: sql, query: "SELECT COUNT(*) FROM t WHERE note = 'Größe' OR note LIKE 'a, \"b\"%c'", mustBe: 2}"#,
    )
}

#[test]
fn every_spelling_gives_the_result_of_the_clean_file() {
    let european = "ID;Unit Price;DAY;Note\r\n1;1.234,5;14.03.2026;Größe\r\n\r\n2;0,25;2.3.2026;\r\n;;;\r\n2;-3;05.01.26;\"a, \"\"b\"\"\r\nc\"\r\n";
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(CLEAN.as_bytes()).unwrap();
    let dated = |dates: [&str; 3]| {
        let text = CLEAN
            .replace("2026-03-14", dates[0])
            .replace("2026-03-02", dates[1]);
        text.replace("2026-01-05", dates[2]).into_bytes()
    };
    let spellings: [(&str, Vec<u8>); 15] = [
        ("clean", CLEAN.into()),
        (
            "space after each semicolon",
            european.replace(';', "; ").into(),
        ),
        ("minus in brackets", CLEAN.replace("-3,", "(3),").into()),
        ("minus behind", european.replace(";-3;", ";3,00-;").into()),
        ("European", european.into()),
        ("byte-order mark", format!("\u{feff}{CLEAN}").into()),
        (
            "UTF-16",
            format!("\u{feff}{CLEAN}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect(),
        ),
        ("gzip", gzip.finish().unwrap()),
        (
            "title",
            format!("sep=;\nPrices, March\n\n{european}").into(),
        ),
        ("tabs", european.replace(';', "\t").into()),
        (
            "carriage returns",
            CLEAN.replace('\n', "\r").trim_end().into(),
        ),
        (
            "grouped and padded",
            CLEAN.replace("1,1234.5", " 1.0 ,\"1,234.50\"").into(),
        ),
        ("day first", dated(["14/03/2026", "02/03/2026", "5/1/2026"])),
        (
            "month first",
            dated(["3/14/2026", "3/2/2026 1:05 PM", "1/5/2026"]),
        ),
        (
            "month names",
            dated(["14-Mar-26", "\"March 2, 2026\"", "2026/01/05"]),
        ),
    ];
    for (name, bytes) in spellings {
        let outcome = check_file(&exact(), "t.csv", bytes).unwrap();
        assert_eq!(
            findings(&outcome),
            [
                "t.id: unique = failed 1",
                "t.unit_price: minimum = failed 1"
            ],
            "{name}"
        );
        assert_eq!(outcome.rows, 3, "{name}");
    }
}

#[test]
fn only_the_truly_ambiguous_asks_for_an_option() {
    let contract = table(
        "{name: day, logicalType: date, logicalTypeOptions: {maximum: '2026-03-31'}},
         {name: price, logicalType: number, logicalTypeOptions: {maximum: 2}}",
    );
    let folder = Folder::new();
    let source = folder.write("t.csv", "day;price\n01/01/2026;1\n03/04/2026;1,234\n");
    let mut options = options();
    let doubt = |options: &Options| match check(&contract, &source, options) {
        Err(Error::Unclear { message, hint }) => format!("{message}: {hint}"),
        other => panic!("{other:?}"),
    };
    assert_has(&doubt(&options), "t.csv, line 3: `03/04/2026` in `day`");
    assert_has(&doubt(&options), "--date-order dmy");
    options.source.date_order = Some(DateOrder::MonthFirst);
    assert_has(&doubt(&options), "--decimal comma");
    options.source.decimal_mark = Some(DecimalMark::Comma);
    assert_eq!(
        check(&contract, &source, &options).unwrap().passed(),
        Some(true)
    );
    (options.source.date_order, options.source.decimal_mark) =
        (Some(DateOrder::DayFirst), Some(DecimalMark::Point));
    let outcome = check(&contract, &source, &options).unwrap();
    assert_eq!(
        findings(&outcome),
        ["t.day: maximum = failed 1", "t.price: maximum = failed 1"]
    );
}

#[test]
fn a_date_far_down_the_file_settles_the_order() {
    let contract = table(
        "{name: day, logicalType: date, logicalTypeOptions: {minimum: '2026-04-01'}}, {name: pad}",
    );
    let row = format!("03/04/2026,{}\n", "x".repeat(1000));
    let outcome = check_file(
        &contract,
        "t.csv",
        format!("day,pad\n{}13/04/2026,\n", row.repeat(2500)),
    )
    .unwrap();
    assert_eq!((outcome.passed(), outcome.rows), (Some(true), 2501));
}

#[test]
fn a_bad_value_or_row_fails_one_check() {
    let contract = table(
        "{name: id, logicalType: integer, required: true, logicalTypeOptions: {minimum: 1}},
         {name: at, logicalType: timestamp}, {name: ok, logicalType: boolean}",
    );
    let text = "id,at,ok\nseven,2026-02-30,maybe\n1.5,2026-03-01 24:00,yes\n3\n4,,,extra\nNULL,,\n5,,\"open\n6,,\n";
    let outcome = check_file(&contract, "t.csv", text).unwrap();
    let expected = [
        "t: readable = failed 3",
        "t.id: type = failed 2",
        "t.id: required = failed 1",
        "t.at: type = failed 2",
        "t.ok: type = failed 1",
    ];
    assert_eq!(findings(&outcome), expected);
    assert_eq!(samples(&outcome, "t.id: type"), ["id=1.5", "id=seven"]);
    let places = samples(&outcome, "t: readable");
    assert_has(&places[0], "t.csv, line 4: 1 cell, and the header has 3");
    assert_has(&places[2], "t.csv, line 7: a quote is never closed");
}

#[test]
fn quotes_and_line_breaks_survive_the_cuts_of_a_large_file() {
    let contract = table(
        "{name: id, logicalType: integer, unique: true}, {name: size}, {name: note, logicalTypeOptions: {minLength: 600, maxLength: 600}}",
    );
    let note = "a,\"\"\n".repeat(150);
    let rows: String = (0..4000)
        .map(|id| format!("{id},5\" nail,\"{note}\"\n"))
        .collect();
    let outcome = check_file(
        &contract,
        "t.csv",
        format!("id,size,note\n{rows}17,,\n1,2,3,4\n"),
    )
    .unwrap();
    assert_eq!(
        findings(&outcome),
        ["t: readable = failed 1", "t.id: unique = failed 1"]
    );
    assert_has(&samples(&outcome, "t: readable")[0], "line 604003: 4 cells");
}

#[test]
fn what_is_no_table_is_refused() {
    let contract = table("{name: id}");
    for (bytes, why) in [
        (&b"PK\x03\x04sheet"[..], "it is not text"),
        (b"id,id\n1,2\n", "has `id` twice"),
    ] {
        assert_has(
            &check_file(&contract, "t.csv", bytes)
                .unwrap_err()
                .to_string(),
            why,
        );
    }
}

#[test]
fn a_format_in_the_contract_settles_the_order_only_if_it_has_one() {
    let passed = |format: &str| {
        let options = format!("{{format: '{format}', maximum: '2026-03-31'}}");
        let contract = table(&format!(
            "{{name: day, logicalType: date, logicalTypeOptions: {options}}}"
        ));
        check_file(&contract, "t.csv", "day\n03/04/2026\n")
            .ok()?
            .passed()
    };
    let formats = ["dd/MM/yyyy", "%m/%d/%Y", "date"];
    assert_eq!(formats.map(passed), [Some(false), Some(true), None]);
}
