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
        (SHORT, "change_policy: @60 days", "noticePeriod"),
        (ODCS, "@deprecationNotice: 60d", "noticePeriod"),
        (
            ODCS,
            "customProperties: [{property: @notice, value: 60 days}]",
            "noticePeriod",
        ),
        (
            ODCS,
            "customProperties: {@minNoticePeriod: 60d}",
            "noticePeriod",
        ),
        (
            ODCS,
            "customProperties: {@changeNoticePeriod: 60d}",
            "noticePeriod",
        ),
        (
            ODCS,
            "customProperties: {@breakingChangeNotice: P3M}",
            "noticePeriod",
        ),
        (
            ODCS,
            "customProperties: {noticePeriod: 14d, @migrationPeriod: 90d}",
            "migrationWindow",
        ),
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
fn a_capital_m_is_refused_and_still_read_as_minutes() {
    for text in [
        format!("{ODCS}customProperties: [{{property: noticePeriod, value: 3M}}]"),
        format!("{ODCS}noticePeriod: 3 M"),
        format!("{DCS}terms: {{noticePeriod: 3M}}"),
        format!("{SHORT}change_policy: {{notice: 3m, migration_window: 1Y6M}}"),
    ] {
        let document = read(text.as_bytes()).unwrap();
        assert_eq!(document.contract.policy.notice_period.as_secs(), 180);
        let refusal = document.refusal.expect(&text);
        assert_eq!(refusal.rule, "ambiguous-policy");
        assert!(lint(text.as_bytes()).contains(&refusal), "{text}");
    }
}

#[test]
fn the_warning_about_a_policy_at_the_top_level_says_that_it_applies() {
    let document = read(format!("{ODCS}noticePeriod: 1h").as_bytes()).unwrap();
    assert_eq!(document.contract.policy.notice_period.as_secs(), 3600);
    let warning = document.warnings.last().unwrap();
    assert!(
        warning.message.starts_with("`noticePeriod` applies"),
        "{warning}"
    );
}

#[test]
fn policies_that_apply_and_other_names_pass() {
    let others = "invoicePeriod retentionPeriod gracePeriod notificationPeriod mitigationWindow \
        vibrationWindow maintenanceWindow onLicence noticePeriodReason";
    let others = others
        .split(' ')
        .map(|name| format!("{ODCS}customProperties: [{{property: {name}, value: 30 days}}]"));
    let texts = [
        format!("{ODCS}noticePeriod: 60d"),
        format!("{ODCS}customProperties: {{notice: 30d}}\nnoticePeriod: 60d"),
        format!("{ODCS}customProperties: {{migrationPeriod: 30d, migrationWindow: 3m}}"),
        format!("{ODCS}customProperties: {{notice: Draft, noticePeriod: 3 Months}}"),
        format!("{SHORT}change_policy: Ask us first"),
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
