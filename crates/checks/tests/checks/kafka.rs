//! Messages without a broker. `scripts/interop kafka` reads them from one.

use checks::{Outcome, Verdict};
use contract::Contract;
use formats::registry::{Referenced, Schema, SchemaType};
use proptest::prelude::*;
use prost_reflect::DynamicMessage;
use prost_reflect::prost::Message as _;
use sources::platforms::kafka::{Framing, Message, Messages, Topic};
use sources::{Error, Registered, SchemaId};

use crate::support::{assert_has, check_messages, contract, findings, named, samples, table};

const MONEY: &str = r#"{"type": "record", "name": "Money", "namespace": "shop", "fields": [
    {"name": "amount", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}}]}"#;
const AVRO: &str = r#"{"type": "record", "name": "Order", "namespace": "shop", "fields": [
    {"name": "total", "type": "Money"},
    {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
    {"name": "day", "type": {"type": "int", "logicalType": "date"}},
    {"name": "clock", "type": {"type": "int", "logicalType": "time-millis"}},
    {"name": "size", "type": {"type": "enum", "name": "Size", "symbols": ["S", "L"]}},
    {"name": "paid", "type": ["null", "long", "Money"], "default": null},
    {"name": "tags", "type": {"type": "map", "values": ["null", "string"]}}]}"#;
const PROTOBUF: &str = r#"syntax = "proto3"; package shop;
    import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";
    message Other { string name = 1; }
    message Order {
        enum Size { S = 0; L = 1; }
        int64 order_id = 1; google.protobuf.Timestamp at = 2; Size size = 3; optional string note = 4;
        google.protobuf.Int64Value count = 5; map<int32, double> prices = 6; repeated bytes blobs = 7;
    }"#;

const ODD_NAMES: &str = r#"{"type": "record", "name": "Größe", "namespace": "db-server.shop", "fields": [
    {"name": "größe", "type": {"type": "enum", "name": "Maß", "symbols": ["groß"]}},
    {"name": "again", "type": "db-server.shop.Maß"}]}"#;

fn registered(id: i32) -> Option<Registered> {
    let (kind, text, subject) = match id {
        1 => (SchemaType::Avro, AVRO, "t-value"),
        2 => (SchemaType::Protobuf, PROTOBUF, "t-value"),
        3 => (SchemaType::Json, "{}", "t-value"),
        4 => (SchemaType::Json, "{}", "other-value"),
        5 => (SchemaType::Avro, ODD_NAMES, "t-value"),
        _ => return None,
    };
    let money = Referenced {
        name: "shop.Money".into(),
        text: MONEY.into(),
    };
    Some(Registered {
        kind,
        text: text.into(),
        references: Vec::from_iter((id == 1).then_some(money)),
        subjects: vec![subject.into()],
    })
}

fn parsed(id: i32) -> Schema {
    let Registered {
        kind,
        text,
        references,
        ..
    } = registered(id).unwrap();
    Schema::parse(kind, &text, &references).unwrap()
}

fn framed(id: i32, data: impl AsRef<[u8]>) -> Option<Vec<u8>> {
    Some([&[0], &id.to_be_bytes()[..], data.as_ref()].concat())
}

fn long(number: i64) -> Vec<u8> {
    let mut bytes = Vec::new();
    prost_reflect::prost::encoding::encode_varint(
        ((number << 1) ^ (number >> 63)) as u64,
        &mut bytes,
    );
    bytes
}

fn avro_order(cents: i16, at: i64) -> Vec<u8> {
    let money = [long(2), cents.to_be_bytes().to_vec()].concat();
    let tags = [
        long(1),
        long(1),
        b"k".to_vec(),
        long(1),
        long(1),
        b"v".to_vec(),
        long(0),
    ]
    .concat();
    [
        money.clone(),
        long(at),
        long(20_516),
        long(34_200_500),
        long(1),
        long(2),
        money,
        tags,
    ]
    .concat()
}

fn protobuf_order(json: &str) -> Vec<u8> {
    let pool = parsed(2).descriptor().unwrap().parent_pool().clone();
    let order = pool.get_message_by_name("shop.Order").unwrap();
    let message = DynamicMessage::deserialize(order, &mut serde_json::Deserializer::from_str(json));
    [long(1), long(1), message.unwrap().encode_to_vec()].concat()
}

fn topic(values: impl IntoIterator<Item = Option<Vec<u8>>>) -> Messages {
    let message = |(offset, value)| Message {
        partition: 0,
        offset,
        time: "2026-03-04T09:30:00Z".parse().ok(),
        value,
        schema_header: None,
    };
    Messages {
        topic: "t".into(),
        newest: (0..).zip(values).map(message).collect(),
        is_whole: true,
    }
}

fn try_check(contract: &Contract, messages: &Messages) -> Result<Outcome, Error> {
    let framing = Framing::Registry(&|id| match id {
        SchemaId::Number(number) => Ok(registered(number)),
        SchemaId::Guid(guid) => Ok(registered(guid as i32)),
    });
    check_messages(contract, messages, framing)
}

fn check(contract: &Contract, messages: &Messages) -> Outcome {
    try_check(contract, messages).unwrap()
}

#[test]
fn each_kind_of_bypass_is_counted_and_the_rules_run_on_the_rest() {
    let mut contract =
        table("{name: id, logicalType: integer, required: true, logicalTypeOptions: {minimum: 1}}");
    contract.registry_subject = Some("t-value".into());
    let glue = [&[3, 0][..], &[7; 20]].concat();
    let mut messages = topic([
        framed(3, "{\n\"id\": 1}"),
        framed(3, r#"{"id": 0}"#),
        None,
        Some(br#"{"id": "secret"}"#.to_vec()),
        Some(glue),
        Some(vec![0, 0]),
        framed(99, "{}"),
        framed(4, r#"{"id": -5}"#),
        framed(3, "[1]"),
        framed(1, [1]),
        Some(br#"{"id": 2}"#.to_vec()),
    ]);
    messages.newest[10].schema_header = framed(3, "");
    let outcome = check(&contract, &messages);
    assert_eq!(
        findings(&outcome),
        [
            "t: wire header = failed 3",
            "t: known schema id = failed 1",
            "t: subject = failed 1",
            "t: decodes = failed 2",
            "t.id: minimum = failed 1",
        ]
    );
    assert_eq!(outcome.rows, 10);
    assert_has(&named(&outcome, "t.id: minimum").message, "1 of 3 rows");
    assert_eq!(
        samples(&outcome, "t: wire header"),
        [
            "partition=0 offset=3 found=plain JSON",
            "partition=0 offset=4 found=AWS Glue's header",
            "partition=0 offset=5 found=other bytes"
        ]
    );
    assert_eq!(
        samples(&outcome, "t: subject"),
        ["partition=0 offset=7 found=id 4 of other-value"]
    );
}

#[test]
fn a_guid_in_the_header_finds_the_schema() {
    let data = protobuf_order(r#"{"orderId": "-4"}"#);
    let (indexes, data) = data.split_at(2);
    let mut messages = topic([Some(data.to_vec()), Some(data.to_vec())]);
    for (message, guid) in messages.newest.iter_mut().zip([2, 0xab_u128 << 120]) {
        message.schema_header = Some([&[1], &guid.to_be_bytes()[..], indexes].concat());
    }
    let contract =
        table("{name: order_id, logicalType: integer, logicalTypeOptions: {minimum: 1}}");
    let outcome = check(&contract, &messages);
    assert_eq!(
        findings(&outcome),
        [
            "t: known schema id = failed 1",
            "t.order_id: minimum = failed 1"
        ]
    );
    assert_eq!(
        samples(&outcome, "t: known schema id"),
        ["partition=0 offset=1 found=id ab000000-0000-0000-0000-000000000000"]
    );
}

#[test]
fn messages_keep_the_contract_that_their_schema_imports_as() {
    let full = r#"{"orderId": "9007199254740993", "at": "2026-03-04T09:00:00Z", "size": "L", "note": "",
        "count": "0", "prices": {"1": 2.5}, "blobs": ["AA=="]}"#;
    let avro = [avro_order(1250, 1_772_614_800_000), avro_order(-1, -1)];
    for (id, values) in [(1, avro), (2, [protobuf_order(full), protobuf_order("{}")])] {
        let mut imported = parsed(id).import("t").unwrap();
        imported.select(|name| name == "Order");
        let outcome = check(
            &imported.into_contract(),
            &topic(values.map(|value| framed(id, value))),
        );
        assert_eq!(findings(&outcome), [""; 0]);
        assert!(
            outcome.checks.len() > 20 && outcome.rows == 2,
            "{outcome:?}"
        );
    }
}

#[test]
fn avro_values_have_their_logical_types() {
    let never = "quality: [{metric: invalidValues, mustBe: 0, arguments: {validValues: [none]}}]";
    let contract = table(&format!(
        "{{name: total, logicalType: object, properties: [{{name: amount, logicalType: number, logicalTypeOptions: {{minimum: 0}}}}]}},
         {{name: at, {never}}}, {{name: day, {never}}}, {{name: clock, {never}}}, {{name: size, {never}}},
         {{name: paid, {never}, properties: [{{name: Money, properties: [{{name: amount, logicalType: number, logicalTypeOptions: {{minimum: 0}}}}]}}]}}"
    ));
    let outcome = check(
        &contract,
        &topic([framed(1, avro_order(-350, 1_772_614_800_250))]),
    );
    let shown = |name: &str| samples(&outcome, name).concat();
    assert_eq!(shown("t.total.amount: minimum"), "total.amount=-3.50");
    let values = ["at", "day", "clock", "size", "paid"]
        .map(|name| shown(&format!("t.{name}: allowed values")));
    assert_eq!(
        values,
        [
            "at=2026-03-04T09:00:00.25Z",
            "day=2026-03-04",
            "clock=09:30:00.5",
            "size=L",
            "paid=***"
        ]
    );
    assert_eq!(
        shown("t.paid.Money.amount: minimum"),
        "paid.Money.amount=-3.50"
    );
    let longer = [avro_order(1, 0), vec![0]].concat();
    assert_has(
        &samples(&check(&contract, &topic([framed(1, longer)])), "t: decodes")[0],
        "goes on after",
    );
}

#[test]
fn every_name_that_the_registry_takes_is_decoded() {
    let imported = parsed(5).import("t").unwrap().into_contract();
    let outcome = check(&imported, &topic([framed(5, [0, 0])]));
    assert_eq!((findings(&outcome), outcome.rows), (vec![], 1));
    let checks = outcome.checks.iter();
    assert!(
        checks
            .filter(|check| check.path.ends_with(".größe"))
            .count()
            > 2
    );
}

#[test]
fn protobuf_indexes_choose_the_message() {
    let contract = table("{name: name, logicalType: string, required: true}");
    let other = [10, 1, b'x'];
    let values = [
        [&[0][..], &other].concat(),
        [&[2, 0][..], &other].concat(),
        protobuf_order("{}"),
        vec![2, 18],
        vec![1],
    ];
    let outcome = check(&contract, &topic(values.map(|value| framed(2, value))));
    assert_eq!(
        findings(&outcome),
        ["t: decodes = failed 2", "t.name: required = failed 1"]
    );
}

#[test]
fn a_sample_answers_no_question_about_the_whole() {
    let contract = contract(
        "schema: [{name: t, quality: [
           {metric: rowCount, mustBeGreaterThan: 100},
           {name: total, type: sql, query: 'SELECT SUM(id) FROM {object}', mustBeGreaterThan: 100},
           {name: large, type: sql, query: 'SELECT COUNT(*) FROM {object} WHERE id > 1', mustBe: 0}],
         properties: [{name: id, logicalType: integer, unique: true, quality: [
           {name: few, metric: nullValues, mustBeLessThan: 5},
           {name: share, metric: nullValues, mustBeLessThan: 10, unit: percent}]}]}]\n\
         slaProperties: [{property: volume, value: 1000, unit: rows}]",
    );
    let mut messages = topic([r#"{"id": 2}"#, r#"{"id": 2}"#, "{}"].map(|json| framed(3, json)));
    let verdicts = |messages: &Messages| {
        let outcome = check(&contract, messages);
        assert_eq!(outcome.is_sample, !messages.is_whole);
        assert_eq!(outcome.objects[0].rows, messages.is_whole.then_some(3));
        assert_eq!(outcome.objects[0].is_partial, !messages.is_whole);
        let names = [
            "t: row count",
            "t: total",
            "t: volume",
            "t.id: few",
            "t: large",
            "t.id: unique",
            "t.id: share",
        ];
        names.map(|name| named(&outcome, name).verdict)
    };
    use Verdict::*;
    assert_eq!(
        verdicts(&messages),
        [Failed, Failed, Failed, Passed, Failed, Failed, Failed]
    );
    messages.is_whole = false;
    assert_eq!(
        verdicts(&messages),
        [Skipped, Skipped, Skipped, Skipped, Failed, Failed, Failed]
    );
}

#[test]
fn freshness_without_a_field_goes_by_the_messages_and_an_empty_topic_has_none() {
    let within = |promise: &str| {
        contract(&format!(
            "schema: [{{name: t, properties: [{{name: at, logicalType: timestamp}}]}}]\nslaProperties: [{{property: latency, {promise}}}]"
        ))
    };
    let messages = topic([framed(3, r#"{"at": "2026-03-01T00:00:00Z"}"#)]);
    let outcome = check(&within("value: 1, unit: h"), &messages);
    assert_eq!(outcome.passed(), Some(true));
    assert_eq!(outcome.data_updated_at, messages.newest[0].time);
    assert_eq!(outcome.objects[0].arrived_at, messages.newest[0].time);
    for late in [
        "value: 10, unit: minutes",
        "value: 1, unit: h, element: t.at",
    ] {
        assert_eq!(check(&within(late), &messages).passed(), Some(false));
    }
    for promise in ["value: 1, unit: h", "value: 1, unit: h, element: t.at"] {
        let outcome = check(&within(promise), &topic([None]));
        assert_eq!(
            (outcome.passed(), outcome.data_updated_at),
            (Some(false), None)
        );
    }
}

#[test]
fn the_topic_chooses_among_objects_and_a_registry_that_is_away_decides_nothing() {
    let two = |name: &str| {
        contract(&format!(
            "schema: [{{name: a, properties: [{{name: x, required: true}}]}}, {{name: {name}, properties: [{{name: id}}]}}]"
        ))
    };
    let messages = topic([framed(3, r#"{"id": 1}"#)]);
    assert_eq!(check(&two("t"), &messages).passed(), Some(true));
    assert_has(
        &try_check(&two("b"), &messages).unwrap_err().to_string(),
        "several objects",
    );
    let away = Framing::Registry(&|_| Err(Error::Unreachable("away".into())));
    assert!(check_messages(&two("t"), &messages, away).is_err());
}

#[test]
fn damaged_messages_are_counted_and_never_fatal() {
    let good = [
        (1, avro_order(5, 0)),
        (
            2,
            protobuf_order(r#"{"at": "2026-03-04T09:00:00Z", "prices": {"1": 2}}"#),
        ),
        (3, br#"{"id": [1]}"#.to_vec()),
    ];
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let damage = proptest::collection::vec((0..3_usize, any::<usize>(), any::<[u8; 3]>()), 600);
    let damage = proptest::strategy::ValueTree::current(&damage.new_tree(&mut runner).unwrap());
    let values = damage.into_iter().map(|(which, place, bytes)| {
        let (id, mut data) = good[which].clone();
        let place = place % data.len();
        data.splice(place..=place, bytes.into_iter().take(place % 4));
        framed(id, data)
    });
    let outcome = check(&table("{name: id}"), &topic(values));
    assert_eq!(outcome.rows, 600);
    assert!((100..600).contains(&named(&outcome, "t: decodes").failed_rows.unwrap()));
}

#[test]
fn an_address_keeps_its_password_to_itself() {
    let parse = |url: &str| Topic::parse(url, &|_| None);
    let topic = parse("kafka://me:hunter2@one,[::1]:9093/orders.v1?sasl=SCRAM-SHA-512").unwrap();
    assert_eq!(topic.to_string(), "kafka://one:9092,[::1]:9093/orders.v1");
    assert!(topic.uses_tls() && !parse("kafka://one/t").unwrap().uses_tls());
    assert!(
        !parse("kafka://me:hunter2@one/t?tls=false")
            .unwrap()
            .uses_tls()
    );
    for wrong in [
        "me:hunter2/x@one/t",
        "me:12/hunter2@one/t",
        "me:12?hunter2@one/t",
        "one/t?hunter2",
        "one/t?password=hunter2",
        "me:x@one/t?sasl=hunter2",
        "one/t?ca=hunter2",
        "/t",
        "one:hunter2/t",
    ] {
        let error = parse(&format!("kafka://{wrong}"))
            .err()
            .unwrap_or_else(|| panic!("{wrong}"));
        assert!(!format!("{error:?}").contains("hunter2"), "{error:?}");
    }
}
