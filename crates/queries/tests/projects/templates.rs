use api::{Discovery, ReaderKind, SourceKind};
use queries::templates::{Filled, dataform, jinja, jinja_with, metabase};
use queries::{Reader, Sql};

use crate::{reads, survey};

fn found(filled: &Filled) -> Discovery {
    survey(|survey| {
        let source = survey.source(SourceKind::Files, "reports");
        let reader = survey.reader(source, Reader::named(ReaderKind::File, "report"));
        filled.add_to(survey, source, reader, &Sql::default());
    })
}

fn check(cases: &[(&str, &str)], answer: impl Fn(&str) -> String) {
    let answers = cases
        .iter()
        .map(|(text, right)| (text, right, answer(text)));
    let wrong = answers.filter(|(_, right, got)| got != *right);
    let wrong = Vec::from_iter(
        wrong.map(|(text, right, got)| format!("{text}\n  gives {got}\n    not {right}")),
    );
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[rustfmt::skip]
const OUTPUTS: &[(&str, &str)] = &[
    ("{% set a = [] %}{% for x in 'pq' %}{% do a.append(x | upper) %}{% endfor %}{{ a | join('+') }}", "P+Q"),
    ("{% set d = {'z': 1} %}{% do d.update({'a': 2}, m=3) %}{% for k, v in d.items() %}{{ k }}{{ v }}{% endfor %}", "z1a2m3"),
    ("{% macro m(a, b=a ~ '!') %}x{{ return([a, b] + varargs | list) }}{% endmacro %}{{ m('p')[-1] }} {{ m(1, 2, 3)[2] }}", "p! 3"),
    ("{% macro m() %}({{ caller('in') }}){% endmacro %}{% set o = 'out' %}{% call(i) m() %}{{ i }} {{ o }}{% endcall %}", "(in out)"),
    ("{% set n = namespace(t=0) %}{% for i in range(9) if i is odd %}{% if i > 5 %}{% break %}{% endif %}{% set n.t = n.t + i %}{% endfor %}{{ n.t }}", "9"),
    ("{% set x = 1 %}{% for i in [2] %}{% set x = i %}{% endfor %}{{ x }}", "1"),
    ("{{ 'a_b'.split('_')[::-1] | join }} {{ 'abcd'[1:-1] }} {{ '%s-%s' % (7 // 2, 2 ** 3) }} {{ '{}'.format(1 < 2 < 3) }}", "ba bc 3-8 True"),
    ("{% set s | upper %}a{% endset %}{% filter replace('A', 'b') %}{{ s }}{% endfilter %}", "b"),
    ("{% set l = [3, 1] %}{% do l.extend([2]) %}{% do l.sort() %}{{ l.pop() }}{{ l.index(2) }}", "31"),
    // One question has one answer in a run.
    ("{% if is_incremental() %}({% endif %}a{% if is_incremental() %}){% endif %}", "(a) | a"),
    ("{% if target.type == 'a' %}A{% endif %}{% if target.type in ('b', 'a') %}B{% endif %}.", "AB. | B. | ."),
    ("{% if x %}{{ exceptions.raise_compiler_error('no') }}{% endif %}a", "a"),
    ("{% for x in unknown %}a{% else %}b{% endfor %}", "a | b"),
];

#[test]
fn a_template_gives_the_text_of_each_branch() {
    check(OUTPUTS, |text| {
        let filled = jinja(text);
        filled.fault.unwrap_or(filled.branches.join(" | "))
    });
}

#[rustfmt::skip]
const READS: &[(&str, &str)] = &[
    ("{{ config(pre_hook=\"{{ warm_up() }}\") }}\nselect id, km from {{ ref('trips') }}", "trips.id, trips.km"),
    ("select id from {{ ref('trips') }} {% if is_incremental() %} where km > 0 {% else %} where fee > 0 {% endif %}", "trips.fee, trips.id, trips.km"),
    ("select id, sum(km) from {{ ref('trips') }} where fee > 0 {{ dbt_utils.group_by(1) }}", "trips.fee, trips.id, trips.km"),
    ("select id from {{ ref('trips') }} {% for t in ['trips'] %} union all select km from {{ ref(t) }} {% endfor %}", "trips.id, trips.km"),
    ("{{ dbt_utils.union_relations([ref('trips'), ref('other')]) }}", "trips"),
    ("with t as (select {{ dbt_utils.star(ref('trips')) }} from trips) select id from t", "trips"),
    ("select 1, {% if run_query('select 1') %} km {% endif %}, fee from trips", "trips.fee, trips.km"),
    ("with trips as (select 1 as id) select km from {{ ref('trips') }}", "trips.km"),
    ("select {{ dbt.datediff('km', 'fee', 'day') }} from trips", "trips.fee, trips.km"),
    ("select id from trips where true {% for c in params.all %}{% if not loop.first %} and km > 0 {% endif %}{% endfor %}", "trips.id, trips.km"),
    ("select {% for c in params.all %}{% if loop.first %} id {% elif loop.last %}, km {% else %}, fee {% endif %}{% endfor %} from trips", "trips.fee, trips.id, trips.km"),
    ("{{ dbt_utils.union_relations(dbt_utils.get_relations_by_pattern('fleet', '%'), include=['id']) }}", "drivers.id, trips.id"),
    ("{% for t in dbt_utils.get_relations_by_prefix('fleet', 'tri') %} select km from {{ t }} {% endfor %}", "trips.km"),
    // It may be no template at all.
    ("select id from trips where km ~ '{#' and fee > 1 and km ~ '#}'", "trips.fee, trips.id, trips.km"),
    ("-- {# old\nselect km from trips; -- #}", "trips.km"),
    ("select km from trips where id ~ '{#'", "trips.id, trips.km"),
    ("{# it's #} select km {# , fee #} from trips", "trips.km"),
    // An unknown macro may write anything.
    ("select id, {{ extra() }} km from {{ ref('trips') }} t", "trips (dynamic)"),
    ("select id from trips where km = {{ extra() }}", "trips (dynamic)"),
    ("{% do audit(ref('drivers')) %}select id from trips", "drivers (dynamic), trips.id"),
    ("select id from trips {% include 'filters.sql' %}", "trips (dynamic)"),
    // An unknown value hides only what could stand in its place.
    ("select id from trips where km > {{ params.km }} and fee::text = '{{ macros.ds_add(ds, 7) }}' limit {{ n }}", "trips.fee, trips.id, trips.km"),
    ("select id from trips where km in {{ filter_values('km') | where_in }} {% if from_dttm %} and fee > {{ from_dttm }} {% endif %}", "trips.fee, trips.id, trips.km"),
    ("select id from {{ params.schema }}.trips", "trips.id"),
    ("select id from tri{{ ds_nodash }}", "trips.id"),
    ("select fee_{{ currency }} from trips", "trips.fee_eur"),
    ("select {{ params.column }} from trips", "trips (dynamic)"),
    ("select {% for c in adapter.get_columns_in_relation(ref('trips')) %}{{ c.name | lower }}{% endfor %} from trips", "trips (dynamic)"),
    ("select {% for c in dbt_utils.get_column_values(ref('drivers'), 'city') %} sum(km) as {{ c }}, {% endfor %} 1 from trips", "drivers.city, trips.km"),
    ("select id from trips where {% if broken km > 0", "trips (unparsed)"),
    ("select id from {{ ref('trips') }} {% endif %}", "trips (dynamic)"),
];

#[test]
fn what_a_template_may_read_counts() {
    check(READS, |text| reads(&found(&jinja(text)), "report"));
}

#[test]
fn a_table_that_only_the_caller_knows_is_asked_for_or_counted_as_unread() {
    let text = "select km from {{ dataset(42) }} t";
    assert_eq!(found(&jinja(text)).unread, 1);
    assert_eq!(found(&jinja("{{ whole_query() }}")).unread, 1);
    let datasets = |name: &str, ids: &[String]| {
        (name == "dataset" && ids == ["42"]).then(|| "trips".to_owned())
    };
    assert_eq!(
        reads(&found(&jinja_with(text, &datasets)), "report"),
        "trips.km"
    );
}

#[test]
fn with_too_many_branches_every_table_counts_whole() {
    let options =
        String::from_iter((0..12).map(|n| format!("{{% if p{n} %}} and km > {n} {{% endif %}}")));
    let text = format!(
        "select id from {{% if p %}} trips {{% else %}} drivers {{% endif %}} where true {options}"
    );
    assert_eq!(
        reads(&found(&jinja(&text)), "report"),
        "drivers (dynamic), trips (dynamic)"
    );
}

#[test]
fn an_endless_template_is_stopped() {
    for endless in [
        "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
        "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
        "{% set n = namespace(s='ab') %}{% for a in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
        "{% set n = namespace(l=[]) %}{% for a in range(30) %}{% set n.l = [n.l, n.l] %}{% endfor %}{{ n.l }}",
        "{% set l = [] %}{% do l.append(l) %}{{ l }}",
        "{% set l = [] %}{% do l.append(l) %}{{ {}.get(l) }}{{ {l: 1} }}",
        "{{ 'ab' * 10 ** 12 }}",
        "{% set l = [] %}{% do l.append(l) %}{{ unknown[l] }}",
        "{% set l = [] %}{% do l.append(l) %}{{ l is lower }}",
        "{{ '{:99999999}'.format(1) }}",
        "{{ '%99999999s' % 1 }}",
        "{{ ('a' * 9999).join(['b'] * 99999) }}",
        &format!("{{{{ 1{} }}}}", "+1".repeat(100_000)),
        &format!("{{{{ {} }}}}", "(".repeat(100_000)),
    ] {
        let filled = jinja(&format!("select id from trips {endless}"));
        assert!(filled.fault.is_some(), "{endless:.80}");
        assert_eq!(
            reads(&found(&filled), "report"),
            "trips (unparsed)",
            "{endless:.80}"
        );
    }
}

#[test]
fn metabase_tags_are_filled_in_and_optional_clauses_count() {
    let tag = |name: &str| {
        let sql = match name {
            "least" => "0",
            "snippet: far" => "km > {{least}}",
            "snippet: itself" => "{{snippet: itself}}",
            _ => return None,
        };
        Some(sql.to_owned())
    };
    let cases = [
        (
            "select id from trips where true [[and fee > {{ least }}]] [[and {{snippet: far}}]]",
            "trips.fee, trips.id, trips.km",
        ),
        (
            "select id from trips where id = [[ {{least}} --]] fee\n",
            "trips.fee, trips.id",
        ),
        (
            "select array[[1, 2], [km, 4]], '{{1,2},{3,4}}' from trips",
            "trips.km",
        ),
        (
            "select id from trips where km = {{other}}",
            "trips.id, trips.km",
        ),
        ("select id from trips where {{other}}", "trips (dynamic)"),
        (
            "select id from trips where km = {{snippet: itself}}",
            "trips (dynamic)",
        ),
    ];
    check(&cases, |text| {
        reads(&found(&metabase(text, &tag)), "report")
    });
}

#[test]
fn a_reader_with_an_unread_statement_is_marked_and_so_are_those_behind_it() {
    let files = [
        (
            "builds",
            "create table stg as select km from {{ source_table }}",
        ),
        ("builds_more", "create view mart as select km from stg"),
        ("far", "select km from mart"),
        ("garbled", "selct km frm ((("),
        ("hidden", "select km from {{ source_table }}"),
        ("plain", "select km from trips"),
    ];
    let found = |has_stray| {
        survey(|survey| {
            let source = survey.source(SourceKind::Files, "reports");
            survey.set_complete(source, true);
            for (name, text) in files {
                let reader = survey.reader(source, Reader::named(ReaderKind::File, name));
                jinja(text).add_to(survey, source, reader, &Sql::default());
            }
            if has_stray {
                survey.unread(source, "a question", "its query has an unknown form");
            }
        })
    };
    let whole = found(false);
    let unread = whole.readers.iter().filter(|own| own.unread);
    let unread = Vec::from_iter(unread.map(|own| &own.key));
    assert_eq!(
        unread,
        ["builds", "builds_more", "far", "garbled", "hidden"]
    );
    assert!(whole.complete && !found(true).complete);
}

#[test]
#[rustfmt::skip]
fn dataform_is_read_without_its_javascript() {
    check(&[
        ("config {\n  type: \"view\", // it's\n  columns: {fee: \"}\"}\n}\nselect km from ${ref(\"trips\")}", "trips.km"),
        ("select id from ${ref({schema: 'fleet', name: 'trips'})} ${when(incremental(), `where km > (select 1 from ${self()})`)}", "trips.id, trips.km"),
        ("pre_operations {\n select city from ${ref('fleet', 'drivers')}\n}\nselect 1", "drivers.city"),
        ("select ${helpers.columns()} from ${ref('trips')}", "trips (dynamic)"),
        ("config {type: 'declaration', name: 'trips'}", ""),
    ], |text| reads(&found(&dataform(text)), "report"));
}
