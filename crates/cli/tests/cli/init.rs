use crate::support::{Folder, Run};

#[test]
fn the_starter_passes_strict_lint_whatever_its_name() {
    for name in ["orders", "no", "2024", "a: b # c", "../up/größe", "<table>"] {
        let folder = Folder::with(&[]);
        Run::of(folder.command(&["init", name]), "").exits(0);
        folder
            .run("lint . --strict")
            .exits(0)
            .prints("No problems in 1 file");
        assert_eq!(
            folder
                .run(&format!("import {}", folder.list(".")[0]))
                .contract()
                .id,
            name
        );
    }
}

#[test]
fn an_existing_file_is_kept() {
    let folder = Folder::with(&[("orders.odcs.yaml", "mine")]);
    folder.run("init").cannot_tell("already exists");
    assert_eq!(folder.run("init --out -").exits(0).contract().id, "orders");
    assert_eq!(folder.read("orders.odcs.yaml"), "mine");
    folder.run("init --force").exits(0);
    assert!(
        folder
            .read("orders.odcs.yaml")
            .contains("kind: DataContract")
    );
}
