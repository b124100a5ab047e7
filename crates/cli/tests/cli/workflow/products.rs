//! A data product in a folder of contracts.

use super::Office;

const FILE: &str = "contracts/checkout.yaml";
const PRODUCT: &str = "apiVersion: v1.0.0
kind: DataProduct
id: checkout
status: active
inputPorts: [{name: carts, version: 1.0.0, contractId: carts}]
outputPorts: [{name: orders, version: 1.0.0, contractId: orders}]
";

#[test]
fn it_is_linted_and_published_and_the_gate_passes_over_it() {
    let office = Office::open();
    office
        .folder
        .write(FILE, PRODUCT.replace("outputPorts", "outputPort"));
    office
        .run("lint contracts --strict")
        .exits(1)
        .prints("did you mean `outputPorts`?");
    office.folder.write(FILE, PRODUCT);
    office.run(&format!("lint {FILE} --strict")).exits(0);

    let before = office.last_event();
    for command in [
        "gate contracts",
        "propose contracts",
        &format!("gate {FILE}"),
        &format!("propose {FILE}"),
    ] {
        office.run(command).exits(0);
    }
    assert_eq!(office.last_event(), before);
    office
        .run("publish contracts")
        .exits(0)
        .prints("Published the data product checkout")
        .tells("`carts`");
    office
        .run("publish contracts")
        .exits(0)
        .prints("Unchanged: the data product checkout");
    office
        .run_as("fraud", &format!("publish {FILE}"))
        .exits(1)
        .tells("belongs to payments");

    office.folder.write(FILE, "kind: DataProduct\nid: [");
    office
        .run("publish contracts")
        .exits(1)
        .prints("Unchanged: orders")
        .tells("checkout.yaml:2:");
}
