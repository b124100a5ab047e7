//! A change policy that is misspelt or out of place.

use contract::{ChangePolicy, Severity, lint, read};

const ODCS: &str = "apiVersion: v3.2.0\nkind: DataContract\nid: staff\nversion: 1.0.0\n";
const ODCS_2: &str = "kind: DataContract\nuuid: staff\ndataset: [{table: staff}]\n";
const DCS: &str = "dataContractSpecification: 1.1.0\nid: staff\n";
const SHORT: &str = "name: staff\nschema: {id: string}\n";

#[test]
fn it_is_an_error_with_its_place_and_the_name_meant_and_is_still_read() {
    // `@` stands before the name.
    for (head, line, meant) in [
        (
            ODCS,
            "customProperties: [{property: @noticePeriode, value: soon}]",
            "noticePeriod",
        ),
        (
            ODCS,
            "customProperties: [{property: @noticePeriodDays, value: 60}]",
            "noticePeriod",
        ),
        (
            ODCS,
            "customProperties: [{property: @onSilent, value: proceed}]",
            "onSilence",
        ),
        (
            ODCS,
            "customProperties: {@migrationWindows: 90d}",
            "migrationWindow",
        ),
        (
            ODCS,
            "customProperties: [{@noticePeriod: 60d}]",
            "noticePeriod",
        ),
        (
            ODCS,
            "customProperties: [{name: @noticePeriod, value: 60d}]",
            "noticePeriod",
        ),
        (ODCS, "@notice_period: 60d", "noticePeriod"),
        (ODCS, "change_policy: {@notice_period: 60d}", "noticePeriod"),
        (
            ODCS,
            "description: {customProperties: [{property: @onSilence, value: block}]}",
            "onSilence",
        ),
        (
            ODCS,
            "slaProperties: [{property: @noticePeriod, value: 60, unit: d}]",
            "noticePeriod",
        ),
        (
            ODCS,
            "schema: [{name: a, customProperties: [{property: @noticePeriod, value: 60d}]}]",
            "noticePeriod",
        ),
        (ODCS_2, "@noticePeroid: 60d", "noticePeriod"),
        (DCS, "terms: {@noticPeriod: P3M}", "noticePeriod"),
        (DCS, "models: {a: {@noticePeriod: P3M}}", "noticePeriod"),
        (
            SHORT,
            "change_policy: {@notice_periode: 60 days}",
            "noticePeriod",
        ),
        (SHORT, "change_policy: {@notice_days: 60}", "noticePeriod"),
        (
            SHORT,
            "change_policy: [{@on_silence: proceed}]",
            "onSilence",
        ),
        (
            SHORT,
            "change_polcy: {@migration_window: 90 days}",
            "migrationWindow",
        ),
        (
            "",
            "staff: {id: string, @notice_period: 60 days}",
            "noticePeriod",
        ),
    ] {
        let text = format!("{head}{}", line.replace('@', ""));
        let document = read(text.as_bytes()).unwrap();
        assert_eq!(document.contract.policy, ChangePolicy::default(), "{line}");
        let refusal = document.refusal.unwrap_or_else(|| panic!("{line}"));
        let place = refusal.position.unwrap();
        let expected = (head.lines().count() + 1, line.find('@').unwrap() + 1);
        assert_eq!((place.line, place.column), expected, "{line}");
        assert!(
            refusal.message.ends_with(&format!("`{meant}`")),
            "{refusal}"
        );
        assert_eq!(refusal.severity, Severity::Error);
        let problems = lint(text.as_bytes());
        assert!(problems.contains(&refusal), "{line}");
        let is_repeat = |other: &contract::Problem| {
            other.rule == "unknown-key" && other.position == Some(place)
        };
        assert!(!problems.iter().any(is_repeat), "{line}");
    }
}

#[test]
fn policies_that_apply_and_other_names_pass() {
    let others = "invoicePeriod retentionPeriod gracePeriod notificationPeriod notice mitigationWindow \
        vibrationWindow maintenanceWindow onLicence noticePeriodReason";
    let others = others
        .split(' ')
        .map(|name| format!("{ODCS}customProperties: [{{property: {name}, value: 30 days}}]"));
    let texts = [
        format!("{ODCS}noticePeriod: 60d"),
        format!("{ODCS}customProperties: [{{property: notice_period, value: 60d}}]"),
        format!("{ODCS}customProperties: {{onSilence: proceed}}"),
        format!(
            "{ODCS}schema: [{{name: a, properties: [{{name: notice_period, logicalType: string, examples: [{{notice_period: 30d}}]}}]}}]"
        ),
        format!("{ODCS}customProperties: [{{property: numbers, value: {{NOTICE_PERIOD: 3}}}}]"),
        format!(
            "{DCS}terms: {{noticePeriod: P3M}}\nexamples: [{{data: [{{notice_period: 30d}}]}}]"
        ),
        format!("{SHORT}change_policy: {{notice: 60d, on_silence: block, review_cycle: 90d}}"),
        "staff: {notice_period: interval, migration_window: {type: string}}".to_owned(),
    ];
    for text in others.chain(texts) {
        assert_eq!(read(text.as_bytes()).unwrap().refusal, None, "{text}");
    }
}
