//! Records sorted one by one.

use std::io::{self, Read};

use checks::filter::{Filter, MAX_RECORD_BYTES, Tally};
use serde_json::{Value, json};

use crate::planted::{ORDERS, shop};
use crate::support::{assert_has, check_file, named, table};

fn run(filter: &Filter, input: impl Read) -> (Vec<u8>, Vec<Value>, Tally) {
    let (mut output, mut dead) = (Vec::new(), Vec::new());
    let tally = filter.run(input, &mut output, &mut dead, |_| {}).unwrap();
    let entries = serde_json::Deserializer::from_slice(&dead).into_iter();
    (output, entries.map(Result::unwrap).collect(), tally)
}

/// Gives its bytes a few at a time, as a pipe may.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(&mut buffer[..3])
    }
}

#[test]
fn valid_records_pass_byte_for_byte_and_the_rest_say_why() {
    let filter = Filter::new(&table("{name: id, logicalType: integer, required: true}, {name: n, logicalTypeOptions: {maxLength: 1}}"), None).unwrap();
    let input = b"{ \"\\u0069d\" : 1.0, \"x\": [1e2] }\r\n{\"n\":\"ab\"}\n\n{\"id\":1} {}\n\xff\n[]\n{\"n\":\"\\u00e4\",\"id\":2}";
    for (output, dead, tally) in [run(&filter, &input[..]), run(&filter, Trickle(input))] {
        assert_eq!(
            output,
            b"{ \"\\u0069d\" : 1.0, \"x\": [1e2] }\r\n{\"n\":\"\\u00e4\",\"id\":2}"
        );
        assert_eq!((tally.passed, tally.rejected), (2, 4));
        let first = json!({
            "line": 2,
            "reason": "t.id is null; t.n is longer than 1 character",
            "checks": ["t.id: required", "t.n: maximum length"],
            "record": "{\"n\":\"ab\"}",
        });
        assert_eq!(dead[0], first);
        assert_eq!(
            dead[1]["reason"],
            "not JSON: trailing characters at column 10"
        );
        assert_eq!(
            (&dead[2]["reason"], &dead[2]["record_base64"]),
            (&json!("not UTF-8"), &json!("/w=="))
        );
        assert_eq!(
            (&dead[3]["reason"], &dead[3]["line"]),
            (&json!("not a JSON object"), &json!(6))
        );
    }
}

#[test]
fn it_finds_what_a_check_of_the_same_records_finds() {
    let filter = Filter::new(&shop(), Some("orders")).unwrap();
    let (_, _, tally) = run(&filter, ORDERS.as_bytes());
    let outcome = check_file(&shop(), "orders.jsonl", ORDERS).unwrap();
    assert_eq!(
        tally.failures.iter().filter(|count| **count > 0).count(),
        19
    );
    for (check, count) in filter.checks().iter().zip(tally.failures) {
        let expected = match check.name.as_str() {
            // Both bad items are in one record.
            "orders.items[].count: minimum" => 1,
            "orders.gone: required" => 10,
            name => named(&outcome, name).failed_rows.unwrap_or(0),
        };
        assert_eq!(count, expected, "{}", check.name);
    }
}

#[test]
fn an_endless_or_deep_line_is_set_aside_and_the_next_one_passes() {
    let filter = Filter::new(&table("{name: id}"), None).unwrap();
    let long = io::repeat(b' ').take(MAX_RECORD_BYTES as u64);
    let rest = format!("{{}}\n{{\"id\":{}\n{{}}\n", "[".repeat(100_000));
    let (output, dead, tally) = run(&filter, long.chain(rest.as_bytes()));
    assert_eq!((output.as_slice(), tally.rejected), (&b"{}\n"[..], 2));
    assert_has(dead[0]["reason"].as_str().unwrap(), "longer than 16 MiB");
    assert_eq!(
        (&dead[1]["line"], &dead[1]["record"]),
        (&json!(1), &json!("{}"))
    );
}

#[test]
fn it_needs_one_object_and_patterns_that_it_can_run() {
    assert_has(
        &Filter::new(&shop(), None).err().unwrap().to_string(),
        "several objects",
    );
    let refused = Filter::new(
        &table("{name: id, logicalTypeOptions: {pattern: '(?=a)'}}"),
        None,
    );
    assert_has(
        &refused.err().unwrap().to_string(),
        "t.id: the pattern `(?=a)` cannot be used",
    );
}

#[test]
fn only_the_start_of_the_input_may_have_a_mark_and_only_that_of_utf_8() {
    let filter = Filter::new(&table("{name: id}"), None).unwrap();
    let record = "\u{feff}{\"id\":1}\n";
    let (output, dead, _) = run(&filter, record.repeat(2).as_bytes());
    assert_eq!(output, record.as_bytes());
    assert_eq!(dead[0]["line"], 2);

    let wide = Vec::from_iter(record.encode_utf16().flat_map(u16::to_le_bytes));
    let refused = filter.run(&wide[..], io::sink(), io::sink(), |_| ());
    assert_has(&refused.unwrap_err().to_string(), "the input is UTF-16LE");
}
