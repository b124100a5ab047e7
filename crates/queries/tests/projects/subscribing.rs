//! A dbt model that is given for a subscription.

const TRIPS: &str = "name: trips\nversion: 1.0.0\nowner: prod\nschema:
  - {name: id, type: integer}\n  - {name: km, type: integer}\n  - {name: fee, type: integer}\n";

#[rustfmt::skip]
const MODELS: &[(&str, &str, bool)] = &[
    ("{{ config(pre_hook=\"{{ warm_up() }}\") }}\nselect id, km from {{ ref('trips') }}", "id km", false),
    ("select id, {{ extra() }} km, fee from {{ ref('trips') }} t", "id km fee", true),
    ("select id from {{ ref('trips') }} {% if is_incremental() %} where km > 0 {% else %} where fee > 0 {% endif %}", "id km fee", false),
    ("select id, sum(km) from {{ ref('trips') }} where fee > 0 {{ dbt_utils.group_by(1) }}", "id km fee", false),
    ("select id from {{ ref('trips') }} where fee > 0 {{ ordering('km') }}", "id km fee", true),
    ("{{ dbt_utils.union_relations([ref('trips'), ref('other')]) }}", "id km fee", true),
    ("{{ our_union([ref('trips'), ref('other')]) }}", "id km fee", true),
    ("select id from {{ ref('trips') }} {% for t in ['trips'] %} union all select km from {{ ref(t) }} {% endfor %}", "id km", false),
    ("select id from trips {% endif %}", "id km fee", true),
    (r#"{"nodes": {
        "model.a.trips": {"name": "trips"},
        "model.a.b": {"name": "b", "raw_code": "select {{ far() }} from {{ ref('trips') }}", "depends_on": {"nodes": ["model.a.trips"]}}
      }, "macros": {"far": {"name": "far", "package_name": "a", "macro_sql": "{% macro far() %}km{% endmacro %}"}}}"#, "km", false),
];

#[test]
fn a_model_gives_its_fields_and_a_note_on_what_is_hidden() {
    let contract = contract::read(TRIPS.as_bytes()).unwrap().contract;
    for (model, fields, has_notes) in MODELS {
        let usage = queries::fields_used(&contract, model.as_bytes());
        let usage = usage.unwrap_or_else(|cause| panic!("{model}: {cause}"));
        let found = usage.fields.join(" ").replace("trips.", "");
        assert_eq!(
            (found.as_str(), !usage.notes.is_empty()),
            (*fields, *has_notes),
            "{model}"
        );
    }
}
