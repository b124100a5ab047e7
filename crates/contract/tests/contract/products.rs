//! Reading and writing the Open Data Product Standard.

use contract::odps;

const PRODUCT: &str = "apiVersion: v1.0.0
kind: DataProduct
id: checkout
version: 1.10
status: Active
outputPorts:
  - name: orders
    version: 1
    contractId: orders
    inputContracts: [{id: carts, version: 2.0.0}]
";

#[test]
fn a_product_reads_the_same_however_it_was_saved() {
    let (product, warnings) = odps::read(PRODUCT.as_bytes()).unwrap();
    assert_eq!(warnings, []);
    assert_eq!(
        (product.version.as_deref(), product.status.as_str()),
        (Some("1.10"), "active")
    );
    assert_eq!(
        product.outputs[0].made_from,
        [("carts".to_owned(), Some("2.0.0".to_owned()))]
    );
    let utf16 = format!("\u{feff}{PRODUCT}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let json = contract::yaml::to_json(&contract::yaml::parse_value(PRODUCT).unwrap());
    for bytes in [
        utf16,
        json.into_bytes(),
        format!("\u{feff}---\n{PRODUCT}")
            .replace('\n', "\r\n")
            .into_bytes(),
    ] {
        assert!(odps::is_product(&bytes));
        assert_eq!(odps::read(&bytes).unwrap().0, product);
    }
}

#[test]
fn a_product_is_told_from_a_contract_even_when_it_is_broken() {
    assert!(odps::is_product(b"kind: DataProduct\noutputPorts: ["));
    assert!(!odps::is_product(
        b"# not kind: DataProduct\nkind: DataContract\ndataProduct: x"
    ));
    assert_eq!(
        odps::read(b"kind: DataContract\nid: a").unwrap_err().rule,
        "not-a-product"
    );
    assert_eq!(
        odps::read(b"kind: DataProduct").unwrap_err().rule,
        "missing-id"
    );
}

#[test]
fn lint_names_the_place_of_a_slip() {
    let problems = odps::lint(
        format!(
            "{}  - refunds\n",
            PRODUCT.replace("contractId", "contractID")
        )
        .as_bytes(),
    );
    let said = problems
        .iter()
        .map(|problem| (problem.to_string(), problem.hint.as_deref()));
    assert_eq!(
        Vec::from_iter(said),
        [
            (
                "line 9, column 5: an output port has no key `contractID`".to_owned(),
                Some("did you mean `contractId`?")
            ),
            (
                "line 11, column 5: an output port is a map of keys, not `refunds`".to_owned(),
                None
            ),
        ]
    );
}

#[test]
fn every_public_product_is_read_and_written_back_as_the_standard_wants() {
    let Some(corpus) = crate::shared::corpus("") else {
        return;
    };
    let files = std::fs::read_dir(corpus.join("odps")).unwrap();
    let schema = std::fs::read(corpus.join("standards/odps-1.0.0.schema.json")).unwrap();
    let schema = jsonschema::validator_for(&serde_json::from_slice(&schema).unwrap()).unwrap();
    let mut validated = 0;
    for file in files.map(|entry| entry.unwrap().path()) {
        let (product, warnings) = odps::read(&std::fs::read(&file).unwrap()).unwrap();
        assert_eq!(warnings, [], "{}", file.display());
        assert!(product.purpose.is_some() && product.outputs[0].contract.is_some());
        let written = odps::write(&product);
        assert_eq!(odps::read(written.as_bytes()).unwrap(), (product, vec![]));
        if written.contains("apiVersion: v1.0.0") {
            let json = contract::yaml::to_json(&contract::yaml::parse_value(&written).unwrap());
            schema
                .validate(&serde_json::from_str(&json).unwrap())
                .unwrap();
            validated += 1;
        }
    }
    assert!(validated >= 3);
}
