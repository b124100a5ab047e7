//! What a contract sees of the schema that is laid over it.

use contract::{Contract, Level, diff};
use formats::registry::SchemaType::{self, Avro, Json, Protobuf};
use formats::registry::binding::{Shape, lay};

use super::{json, parsed, parsed_with};

const BARE: &str = "id: vans\nversion: 1.0.0\nowner: fleet\nregistry_subject: s\n";

/// The contract after each of these schemas, by way of what the server stores.
fn history(document: &str, kind: SchemaType, texts: &[&str]) -> Vec<Contract> {
    let mut shape = Shape::default();
    let step = |text: &&str| {
        let text = if kind == Protobuf {
            (*text).to_owned()
        } else {
            json(text)
        };
        let next = Shape::of(&parsed(kind, &text), &shape).unwrap();
        shape = Shape::read(&next.to_text(), Some(&next.parts_to_text())).unwrap();
        let mut contract = contract::read(document.as_bytes()).unwrap().contract;
        lay(&mut contract, &[("s", shape.clone())]);
        contract
    };
    texts.iter().map(step).collect()
}

fn breaks(old: &Contract, new: &Contract) -> String {
    let found = diff(old, new);
    let lines = found
        .breaking()
        .map(|change| format!("{} {}", change.rule, change.path));
    lines.collect::<Vec<_>>().join(", ")
}

/// Each case is a schema with `@` in it, what stands there before and after, and the breaks.
fn check(kind: SchemaType, cases: &[(&str, &str, &str, &str)]) {
    let wrong = cases.iter().filter_map(|(schema, old, new, expected)| {
        let [old, new] = [old, new].map(|part| schema.replace('@', part));
        let laid = history(BARE, kind, &[&old, &new, &new]);
        assert_eq!(diff(&laid[1], &laid[2]).level(), Level::None, "{new}");
        let found = breaks(&laid[0], &laid[1]);
        (found != *expected).then(|| format!("{old}\n{new}\n  gives {found:?}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn all_of_a_protobuf_file_counts() {
    let fuel = "syntax = 'proto3'; enum F { NONE = 0; @ } message Van { F f = 1; }";
    let listed = "syntax = 'proto3'; enum F { NONE = 0; @ } message Van { map<string, F> f = 1; }";
    let second = "syntax = 'proto3'; message Van { int32 a = 1; } @";
    let inside = "syntax = 'proto2'; message Van { @ }";
    let held = "syntax = 'proto3'; message Van { Spot at = 1; } message Spot { int32 x = 1; @ }";
    let trip = "message Trip { int32 km = 1; int32 stops = 2; }";
    let option = "syntax = 'proto3'; import 'confluent/meta.proto';
        message Van { bytes a = 1 [(confluent.field_meta) = { @ }]; }";
    check(
        Protobuf,
        &[
            (
                fuel,
                "A = 1; B = 2;",
                "A = 2; B = 1;",
                "field-number-changed vans.f",
            ),
            (
                fuel,
                "A = 1; B = 2;",
                "B = 1; A = 2;",
                "field-number-changed vans.f",
            ),
            (listed, "A = 1;", "A = 2;", "field-number-changed vans.f[]"),
            (fuel, "A = 1; B = 2;", "B = 2; A = 1; C = 3;", ""),
            (
                fuel,
                "A = 1; B = 2;",
                "A = 1;",
                "allowed-value-removed vans.f",
            ),
            (
                second,
                trip,
                "message Trip { int32 km = 1; }",
                "field-removed Trip.stops",
            ),
            (second, trip, "", "object-removed Trip"),
            (second, "", trip, ""),
            (
                second,
                "message A { B b = 1; } message B { A a = 1; int32 x = 2; }",
                "message A { B b = 1; } message B { A a = 1; }",
                "field-removed A.b.x",
            ),
            (held, "int32 y = 2;", "", "field-removed vans.at.y"),
            (
                "syntax = 'proto3'; message Van { @ } message Trip { int32 km = 1; }",
                "",
                "Trip t = 1;",
                "",
            ),
            (
                inside,
                "message Sent { optional int32 a = 1; }",
                "message Sent {}",
                "type-changed vans",
            ),
            (
                inside,
                "message Sent {}",
                "message Sent { optional int32 a = 1; }",
                "",
            ),
            (
                inside,
                "optional int32 a = 1 [default = 5];",
                "optional int32 a = 1 [default = 6];",
                "type-changed vans.a",
            ),
            (
                inside,
                "oneof o { int32 a = 1; int32 b = 2; }",
                "oneof o { int32 a = 1; } optional int32 b = 2;",
                "type-changed vans.b",
            ),
            (
                "message Van { extensions 9 to 10; } @",
                "extend Van { optional int32 a = 9; }",
                "",
                "type-changed vans",
            ),
            ("package @; message Van {}", "a", "b", "type-changed vans"),
            (
                option,
                "params: { key: 'scale' value: '2' }",
                "params: { key: 'scale' value: '3' }",
                "type-changed vans.a",
            ),
            (option, "doc: 'One'", "doc: 'Two'", ""),
        ],
    );
}

#[test]
fn all_of_an_avro_schema_counts() {
    let union = "[{type: record, name: Van, fields: [{name: a, type: int}]}, @]";
    let trip = "{type: record, name: Trip, fields: [{name: km, type: int}, {name: a, type: int}]}";
    let field = "{type: record, name: Van, fields: [{name: a, type: @}]}";
    let van = "{type: record, name: Van, fields: [{name: a, type: int}]}";
    check(
        Avro,
        &[
            (
                union,
                trip,
                "{type: record, name: Trip, fields: [{name: km, type: int}]}",
                "field-removed Trip.a",
            ),
            (union, trip, "'null'", "object-removed Trip"),
            (union, "string", "long", "type-changed vans"),
            ("@", van, &union.replace('@', trip), ""),
            (
                "@",
                van,
                &format!("{{type: array, items: {van}}}"),
                "type-changed vans",
            ),
            ("{type: @}", "string", "long", "type-changed vans"),
            (
                "{type: enum, name: E, symbols: [@]}",
                "A, B",
                "A",
                "type-changed vans",
            ),
            ("{type: enum, name: E, symbols: [@]}", "A", "A, B", ""),
            ("{type: map, values: @}", trip, van, "type-changed vans"),
            (
                field,
                "{type: long, connect.name: io.debezium.time.MicroTimestamp}",
                "{type: long, connect.name: io.debezium.time.Timestamp}",
                "type-changed vans.a",
            ),
            (
                field,
                "{type: long, logicalType: cents}",
                "long",
                "type-changed vans.a",
            ),
            (
                field,
                "string",
                "{type: string, avro.java.string: String}, doc: Words, default: x",
                "",
            ),
            (
                field,
                "{type: enum, name: E, symbols: [A]}",
                "{type: enum, name: F, aliases: [E], symbols: [A]}",
                "type-changed vans.a",
            ),
        ],
    );
}

#[test]
fn all_of_a_json_schema_counts() {
    let either = "{oneOf: [{title: Van, properties: {id: {type: string}}}, {title: Trip, properties: {km: {type: integer}, @}}]}";
    let mixed = "{oneOf: [{type: string}, {properties: {km: {type: integer}, @}}]}";
    let id = "id: {type: string}";
    let field = "{properties: {a: @}}";
    let referring = "{properties: {a: {type: string, not: {$ref: '#/definitions/bad'}}}, definitions: {bad: @}}";
    let [van, trip] = ["Van", "Trip"]
        .map(|name| format!("{{properties: {{kind: {{const: {name}}}, id: {{type: string}}}}}}"));
    check(
        Json,
        &[
            (either, id, "", "type-changed vans.id"),
            (either, "", id, ""),
            (
                either,
                "id: {type: string, maxLength: 3}",
                id,
                "type-changed vans.id",
            ),
            (
                either,
                "stops: {type: integer}",
                "",
                "field-removed vans.stops",
            ),
            (mixed, id, "", "type-changed vans"),
            (
                "{oneOf: [@]}",
                &format!("{van}, {trip}"),
                &format!("{trip}, {van}"),
                "",
            ),
            ("{oneOf: [@]}", &van, &format!("{van}, {trip}"), ""),
            ("{type: @}", "string", "integer", "type-changed vans"),
            (
                "{properties: {a: {}, b: {}}, @}",
                "dependentRequired: {a: [b]}",
                "",
                "type-changed vans",
            ),
            (
                "{properties: {a: {}}, @}",
                "additionalProperties: false",
                "description: Words",
                "",
            ),
            (
                field,
                "{type: array, items: [{type: string}, {type: integer}]}",
                "{type: array, items: [{type: integer}, {type: string}]}",
                "type-changed vans.a",
            ),
            (
                field,
                "{type: [string, integer], maximum: 5}",
                "{type: [string, integer]}",
                "type-changed vans.a",
            ),
            (
                field,
                "{type: string, allOf: [{pattern: a}, {pattern: b}]}",
                "{type: string, pattern: a}",
                "type-changed vans.a",
            ),
            (
                field,
                "{type: string, contentEncoding: base64}",
                "{type: string, contentEncoding: base32}",
                "type-changed vans.a",
            ),
            (
                field,
                "{oneOf: [{const: A}, {const: B}]}",
                "{enum: [B, A]}",
                "",
            ),
            (referring, "{const: x}", "{const: y}", "type-changed vans.a"),
            (
                referring,
                "{const: x}",
                "{const: x, description: Words}",
                "",
            ),
            (
                referring,
                "{properties: {description: {const: x}}}",
                "{properties: {description: {const: y}}}",
                "type-changed vans.a",
            ),
            ("{properties: {next: {$ref: '#'}, @}}", "", id, ""),
        ],
    );
}

#[test]
fn what_is_nested_too_deep_to_list_counts_as_everything() {
    let chain: String = (0..40)
        .map(|at| format!("message M{at} {{ optional M{} m = 1; }}", at + 1))
        .collect();
    let [old, new] =
        ["int32", "int64"].map(|kind| format!("{chain} message M40 {{ optional {kind} a = 1; }}"));
    let laid = history(BARE, Protobuf, &[&old, &new]);
    assert!(breaks(&laid[0], &laid[1]).starts_with("type-changed vans.m.m.m"));
}

#[test]
fn a_part_that_is_added_is_told_and_shows_no_value() {
    let [old, new] = ["", ", not: {const: K-4711}"]
        .map(|more| format!("{{properties: {{a: {{type: string{more}}}}}}}"));
    let laid = history(BARE, Json, &[&old, &new]);
    let found = diff(&laid[0], &laid[1]);
    assert_eq!(found.level(), Level::Risky);
    assert_eq!(
        found.changes[0].message,
        "The schema of `vans.a` adds `not`"
    );
    assert!(!format!("{found:?}").contains("4711"));
}

fn record(fields: &[(&str, &str)]) -> String {
    let field = |(name, alias): &(&str, &str)| {
        format!("{{name: {name}, type: double, aliases: [{alias}]}}")
    };
    let fields: Vec<String> = fields.iter().map(field).collect();
    format!(
        "{{type: record, name: Van, fields: [{}]}}",
        fields.join(", ")
    )
}

#[test]
fn aliases_that_swap_names_are_renames_each_time_they_are_declared() {
    let plain = record(&[("lat", ""), ("lon", "")]);
    let swapped = record(&[("lon", "lat"), ("lat", "lon")]);
    let wider = record(&[("lon", "lat"), ("lat", "lon"), ("alt", "")]);
    let tidied = record(&[("lon", ""), ("lat", ""), ("alt", "")]);
    let laid = history(BARE, Avro, &[&plain, &swapped, &wider, &tidied, &wider]);
    let found: Vec<String> = laid
        .windows(2)
        .map(|pair| breaks(&pair[0], &pair[1]))
        .collect();
    let [first, second] = [
        "field-renamed vans.lat, field-renamed vans.lon",
        "field-renamed vans.lon, field-renamed vans.lat",
    ];
    assert_eq!(found, [first, "", "", second]);
}

#[test]
fn aliases_that_pass_a_name_on_are_renames_and_the_words_follow() {
    let old = record(&[("total", ""), ("net", "")]);
    let new = record(&[("gross", "total"), ("total", "net")]);
    let tidied = record(&[("gross", ""), ("total", "")]);
    let words = |contract: &Contract| {
        Vec::from_iter(
            contract.objects[0]
                .fields
                .iter()
                .map(|field| field.description.clone().unwrap()),
        )
    };
    let before = format!("{BARE}semantics: {{total: With tax, net: Without}}\n");
    let laid = history(&before, Avro, &[&old, &new, &tidied]);
    assert_eq!(
        breaks(&laid[0], &laid[1]),
        "field-renamed vans.total, field-renamed vans.net"
    );
    assert_eq!(diff(&laid[1], &laid[2]).level(), Level::None);
    assert_eq!(words(&laid[2]), ["With tax", "Without"]);
    let after = format!("{BARE}semantics: {{gross: With tax, total: Without}}\n");
    let rewritten = history(&after, Avro, &[&old, &new]);
    assert_eq!(diff(&laid[1], &rewritten[1]).level(), Level::None);
}

#[test]
fn a_schema_file_is_held_against_the_further_records_too() {
    let file = |more: &str| {
        format!(
            "syntax = 'proto3'; message Van {{ int32 a = 1; int32 b = 2; }} message Trip {{ int32 km = 1; {more} }}"
        )
    };
    let promised = history(BARE, Protobuf, &[&file("int32 stops = 2;")]).remove(0);
    let schema = parsed(Protobuf, &file("").replace("int32 b = 2;", ""))
        .import("van")
        .unwrap();
    let (promised, schema) =
        formats::import::pair_with_message(&promised, &schema.into_contract()).unwrap();
    let found = breaks(&promised, &schema);
    assert!(
        found.starts_with("field-removed vans.b, field-removed Trip.stops"),
        "{found}"
    );
}

#[test]
fn two_files_are_compared_whole_too() {
    use formats::import::{Source, compare, import};
    let fuel = "syntax = 'proto3'; enum F { NONE = 0; @ } message Van { F f = 1; }";
    let outside = r#"{"title": "Van", "properties": {"a": {"$ref": "@.json"}}}"#;
    let named = r#"{"type": "record", "name": "@", "fields": [{"name": "a", "type": "int"}]}"#;
    let option = "syntax = 'proto3'; import 'units.proto'; package fleet;
        message Van { int32 load = 1 [(units.of) = { name: '@' }]; }";
    let extended = "syntax = 'proto2'; package fleet; message Van { extensions 9; }
        message Depot { extend Van { optional @ load = 9; } }";
    for (file, schema, parts, expected) in [
        ("van.proto", option, ["kg", "t"], "type-changed Van.load"),
        (
            "van.proto",
            extended,
            ["int32", "string"],
            "type-changed Van",
        ),
        (
            "van.proto",
            fuel,
            ["A = 1; B = 2;", "A = 2; B = 1;"],
            "field-number-changed Van.f",
        ),
        ("van.json", outside, ["place", "time"], "type-changed Van.a"),
        ("van.avsc", named, ["Van", "Lorry"], "object-renamed Van"),
    ] {
        let source = Source {
            keeps_schema_parts: true,
            ..Source::named(file)
        };
        let [old, new] =
            parts.map(|part| import(schema.replace('@', part).as_bytes(), &source).unwrap());
        let found = compare(old, new, Vec::new()).unwrap();
        let lines = found
            .breaking()
            .map(|change| format!("{} {}", change.rule, change.path));
        assert_eq!(Vec::from_iter(lines), [expected]);
    }
}

#[test]
fn an_avro_namespace_is_part_of_a_name() {
    let top = "{type: record, @, fields: [{name: a, type: int}]}";
    let inner = "{type: record, name: Van, fields: [{name: a, type: {type: enum, name: F, namespace: @, symbols: [A]}}]}";
    let shop = "name: Van, namespace: com.shop";
    check(
        Avro,
        &[
            (
                top,
                shop,
                "name: Van, namespace: com.store",
                "type-changed vans",
            ),
            (top, "name: Van", shop, "type-changed vans"),
            (top, shop, "name: com.shop.Van", ""),
            (inner, "shop", "store", "type-changed vans.a"),
        ],
    );
}

const OPTIONS: &str = "syntax = 'proto2'; import 'google/protobuf/descriptor.proto';
    extend google.protobuf.FileOptions { optional int32 of_file = 5000; }
    extend google.protobuf.MessageOptions { optional int32 of_message = 5000; }
    extend google.protobuf.OneofOptions { optional int32 of_oneof = 5000; }
    extend google.protobuf.EnumOptions { optional int32 of_enum = 5000; }
    extend google.protobuf.EnumValueOptions { optional int32 of_value = 5000; }";

/// Each `11` is one part, but for the first.
const WITH_OPTIONS: &str = "syntax = 'proto2'; import 'options.proto';
    option java_package = 'v11'; option (of_file) = 11;
    message Van { option (of_message) = 11; oneof o { option (of_oneof) = 11; F f = 1; } extensions 9 to 11; }
    enum F { option (of_enum) = 11; NONE = 0 [(of_value) = 11]; }";

/// Of two Protobuf files whose imports are missing.
fn level_as_written(old: &str, new: &str) -> Level {
    use formats::import::{Source, compare, import};
    let source = Source {
        keeps_schema_parts: true,
        ..Source::named("van.proto")
    };
    let [old, new] = [old, new].map(|text| import(text.as_bytes(), &source).unwrap());
    compare(old, new, Vec::new()).unwrap().level()
}

/// The bound contract, after `stored` has changed the text of the parts.
fn with_options(text: &str, stored: impl Fn(&str) -> String) -> Contract {
    let schema = parsed_with(Protobuf, text, &[("options.proto", OPTIONS)]);
    let shape = Shape::of(&schema, &Shape::default()).unwrap();
    let shape = Shape::read(&shape.to_text(), Some(&stored(&shape.parts_to_text()))).unwrap();
    let mut contract = contract::read(BARE.as_bytes()).unwrap().contract;
    lay(&mut contract, &[("s", shape)]);
    contract
}

#[test]
fn every_custom_option_and_range_of_extensions_counts() {
    let old = with_options(WITH_OPTIONS, str::to_owned);
    for (number, (at, _)) in WITH_OPTIONS.match_indices("11").enumerate() {
        let new = format!("{}10{}", &WITH_OPTIONS[..at], &WITH_OPTIONS[at + 2..]);
        let expected = if number == 0 {
            Level::None
        } else {
            Level::Risky
        };
        let bound = diff(&old, &with_options(&new, str::to_owned)).level();
        assert_eq!(
            [bound, level_as_written(WITH_OPTIONS, &new)],
            [expected; 2],
            "{new}"
        );
    }
}

#[test]
fn parts_that_were_stored_without_those_options_show_no_change() {
    let earlier = with_options(WITH_OPTIONS, |_| {
        let field = r#"{"parts": [["its `oneof`", "o"], ["the number of `NONE`", "0"]]}"#;
        format!(r#"[{{"parts": [["the name of its type", "Van"]], "within": {{".f": {field}}}}}]"#)
    });
    let now = with_options(WITH_OPTIONS, str::to_owned);
    assert_eq!(diff(&earlier, &now).level(), Level::None);
    assert_eq!(diff(&now, &earlier).level(), Level::None);
}

#[test]
fn the_spelling_of_an_option_does_not_count_without_its_import() {
    let van = |options: &str| {
        format!("syntax = 'proto3'; import 'r.proto'; message Van {{ int32 a = 1 [{options}]; }}")
    };
    for (old, new, is_same) in [
        (
            "(r) = {min:1 /* low */ max:10}",
            "(r) = { max: 10, min: 1; }",
            true,
        ),
        (
            "(r).a.min = -3, (r).b = 5",
            "(r) = {b: 5.0 a <min: -3>}",
            true,
        ),
        (r#"(r).a = 'x" y\n'"#, r#"(r) = {a: "x\" " 'y\n'}"#, true),
        (
            "(r) = {a: [{x: 1}, {x: 2}] b: 3}",
            "(r) = {a {x: 1} b: 3 a {x: 2}}",
            true,
        ),
        ("(r).(p.q) = ON", "(r) = {[p.q]: ON doc: 'Words'}", true),
        ("(r) = {min: 1 max: 10}", "(r) = {min: 10 max: 1}", false),
        ("(r) = {a: [1, 2]}", "(r) = {a: [2, 1]}", false),
        ("(r) = {a: 1}", "(r) = {a: -1}", false),
        ("(r) = {a: 'x, y'}", "(r) = {a: 'x y'}", false),
        (
            "(r) = {a {x: 1} a {y: 2}}",
            "(r) = {a {x: 1 y: 2} a {}}",
            false,
        ),
    ] {
        let expected = if is_same {
            Level::None
        } else {
            Level::Breaking
        };
        assert_eq!(level_as_written(&van(old), &van(new)), expected, "{new}");
    }
}
