use crate::*;

#[test]
fn a_removal_is_breaking_and_names_the_version_to_take() {
    let session = &mut editing(ORDERS);
    let removed = edit(session, ORDERS, json!([{"what": "remove", "at": field(2)}]));
    let verdict = judge(session, text(&removed));
    assert_eq!(verdict["changes"][0]["level"], "breaking");
    assert_eq!(verdict["renumber"]["to"], "2.0.0");
    let renumbered = text(&verdict["renumber"]);
    assert!(renumbered.contains("version: 2.0.0 # Raise me."));
    let verdict = judge(session, renumbered);
    assert_eq!(
        (&verdict["renumber"], &verdict["version"]),
        (&Value::Null, &json!("2.0.0"))
    );
}

#[test]
fn broken_yaml_has_its_line_and_no_form() {
    let (session, broken) = (&mut editing(ORDERS), ORDERS.replace("active", "a: b"));
    let verdict = judge(session, &broken);
    assert_eq!(
        (&verdict["id"], &verdict["problems"][0]["line"]),
        (&Value::Null, &json!(6))
    );
    assert_eq!(edit(session, &broken, json!([]))["is_yaml"], false);
}

#[test]
fn other_dialects_stay_text_until_they_are_converted() {
    let json = contract::yaml::to_json(&contract::yaml::parse_value(ORDERS).unwrap());
    let specification = "dataContractSpecification: 1.2.0\nid: orders\ninfo:\n  title: Orders\n  \
        version: 1.0.0\nmodels:\n  orders:\n    fields:\n      coupon: {type: string}\n";
    let short = "name: orders\nversion: 1.0.0\nowner: a\nschema:\n- name: coupon\n  type: string\n";
    let loose = ORDERS.replace("apiVersion: v3.1.0\nkind: DataContract\n", "");
    for document in [&json, specification, short, &loose] {
        let session = &mut editing(document);
        assert_eq!(edit(session, document, json!([]))["form"], Value::Null);
        let verdict = judge(session, &document.replace("string", "boolean"));
        assert!(verdict["dialect"].is_string(), "{document}");
        assert_eq!(read(&verdict["renumber"]).version.as_deref(), Some("2.0.0"));

        let converted = ask(session, json!({"ask": "convert", "text": document}));
        assert!(edit(session, text(&converted), json!([]))["form"].is_object());
        assert_eq!(judge(session, text(&converted))["changes"], json!([]));
    }
}

fn merge(mine: &str, theirs: &str) -> Value {
    let request = json!({"ask": "merge", "base": ORDERS, "mine": mine, "theirs": theirs});
    ask(&mut Session::default(), request)
}

#[test]
fn a_merge_takes_both_sides_and_the_higher_version() {
    let side =
        |version, name| ORDERS.replace("1.0.0", version) + &format!("      - name: {name}\n");
    let mine = side("2.0.0", "mine").replace("Never reused", "Mine");
    let merged = merge(&mine, &side("1.1.0", "theirs"));
    let expected = side("2.0.0", "theirs").replace("Never reused", "Mine") + "      - name: mine\n";
    assert_eq!(
        (text(&merged), &merged["conflicts"]),
        (&*expected, &json!(0))
    );
    assert_eq!(text(&merge(&expected, &expected)), expected);
    assert_eq!(text(&merge(ORDERS, &expected)), expected);
}

#[test]
fn a_line_that_both_changed_is_left_to_the_author() {
    let merged = merge(
        &ORDERS.replace("(9)", "(20)"),
        &ORDERS.replace("(9)", "(12)"),
    );
    assert_eq!(merged["conflicts"], 1);
    assert!(text(&merged).contains("(20)\n=======\n        physicalType: varchar(12)"));
    assert!(contract::read(text(&merged).as_bytes()).is_err());
}
