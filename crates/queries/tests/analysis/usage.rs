//! The fields of one contract, for a subscription.

use crate::shop::{check, contract};

#[test]
#[rustfmt::skip]
fn no_field_is_dropped_without_a_word() {
    let trips = contract("trips", "schema: [{name: trips, properties: [{name: id}, {name: km}, {name: fee}]}]");
    let used = |text: &str| match queries::fields_used(&trips, text.as_bytes()) {
        Ok(usage) => usage.fields.join(" ").replace("trips.", "") + if usage.notes.is_empty() { "" } else { ", noted" },
        Err(why) => why,
    };
    check(&[
        ("select id, identifier('km') from trips", "id km"),
        ("select km from identifier('trips')", "km"),
        ("create materialized view t as select km from trips with no data", "km"),
        ("merge `p.d.r` r using `p.d.trips` s on r.id = s.id when not matched then insert row", "id km fee, noted"),
        ("select id from trips;\ncopy trips to stdout", "id km fee, noted"),
        ("select id from trips;\nunload ('select km from trips') to 'x'", "id km"),
        ("select id from trips; execute immediate 'select km from trips'", "id km"),
        ("select id from trips; create function f() returns int as $$ select km from trips $$", "id km"),
        ("select id from trips union all select km from `p.d.trips*` where _table_suffix > '1'", "id km"),
        ("select id from trips; select ) from trips", "id km fee, noted"),
        ("select id from trips; select ) from users", "id, noted"),
        ("update trips set fee = km where id = 1", "id km"),
    ], used);
}
