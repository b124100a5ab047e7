//! The server remembers what a repository has published, so a deletion is seen whatever the ref.

use super::{FILE, Office, first_version, without_note};
use crate::support::Run;

const CARTS: &str = "contracts/carts.yaml";
/// A second repository, where the first one's git does not look.
const OTHER: &str = ".git/other";

fn carts() -> String {
    first_version().to_string().replace("orders", "carts")
}

/// `orders` and `carts` are published from `main`.
fn published() -> Office {
    let office = Office::open();
    office.git("remote add origin https://ci:secret@git.example.com/acme/shop.git");
    office.folder.write(CARTS, carts());
    office.commit_all();
    office.run("publish contracts").exits(0);
    office
}

impl Office {
    fn delete(&self, file: &str) {
        self.git(&format!("rm {file}"));
        self.commit_all();
    }

    fn run_in(&self, folder: &str, arguments: &str) -> Run {
        let mut command = self.command(arguments);
        self.sign(&mut command, "payments");
        command.current_dir(self.folder.path(folder));
        Run::of(command, "")
    }

    /// Into `OTHER`, with the same `origin`.
    fn clone_with(&self, options: &str) {
        let (top, other) = (self.folder.path(""), self.folder.path(OTHER));
        if other.exists() {
            std::fs::remove_dir_all(other).unwrap();
        }
        self.git(&format!("clone {options} file://{} {OTHER}", top.display()));
        let origin = self.git("remote get-url origin");
        self.git(&format!("-C {OTHER} remote set-url origin {origin}"));
        self.git(&format!(
            "-C {OTHER} config {} {origin}",
            self.way_to_origin()
        ));
    }

    fn way_to_origin(&self) -> String {
        format!("url.file://{}.insteadOf", self.folder.path("").display())
    }

    /// As a job whose checkout has kept no credentials.
    fn cut_other_off(&self) {
        self.git(&format!(
            "-C {OTHER} config --unset {}",
            self.way_to_origin()
        ));
    }

    fn commit_in_other(&self, file: &str, text: impl ToString) {
        self.folder
            .write(&format!("{OTHER}/{file}"), text.to_string());
        self.git(&format!("-C {OTHER} init --initial-branch=main"));
        self.git(&format!("-C {OTHER} add --all"));
        self.git(&format!("-C {OTHER} commit --message=Other"));
    }
}

#[test]
fn a_deletion_in_a_run_that_was_cancelled_holds_every_later_one() {
    let office = published();
    office.delete(FILE);
    for push in ["second", "third"] {
        office.folder.write("README.md", push);
        office.commit_all();
        for since in [" --since HEAD~1", ""] {
            let gate = office.run(&format!("gate contracts{since}"));
            gate.exits(1).prints("`orders` is gone");
            let publish = office.run(&format!("publish contracts{since}"));
            publish
                .exits(1)
                .prints("Held the retirement of orders as proposal 1");
        }
    }
    office.run_in("contracts", "gate .").exits(1);
    office.run(&format!("gate {CARTS}")).exits(0);
    let propose = office.run("propose contracts --since HEAD --ref unrelated");
    assert!(!propose.exits(0).stdout.contains("retiring"));

    for team in ["finance", "fraud"] {
        office.run_as(team, "answer 1 ready").exits(0);
    }
    office
        .run("publish contracts")
        .exits(0)
        .prints("Retired orders");
    office
        .run("gate contracts")
        .exits(0)
        .prints("1 contract checked");
}

#[test]
fn a_moved_file_is_missed_at_its_new_place() {
    let office = published();
    office.git("mv contracts specs");
    office.commit_all();
    office.run("publish specs").exits(0);
    assert_eq!(office.current(), "1.0.0 active");
    office.delete("specs/orders.odcs.yaml");
    office
        .run("gate specs")
        .exits(1)
        .prints("`orders` is gone from `specs/orders.odcs.yaml`");
}

#[test]
fn a_changed_id_is_missed_too() {
    let office = published();
    office.commit(
        first_version()
            .to_string()
            .replace("id: orders", "id: sales"),
    );
    office
        .run("gate contracts")
        .exits(1)
        .prints("`orders` is gone");
}

#[test]
fn another_repository_of_the_team_misses_nothing() {
    let office = published();
    office.commit_in_other(
        "contracts/refunds.yaml",
        carts().replace("carts", "refunds"),
    );
    office.run_in(OTHER, "publish contracts").exits(0);
    office
        .run_in(OTHER, "gate contracts")
        .exits(0)
        .prints("1 contract checked");
    office
        .run("gate contracts")
        .exits(0)
        .prints("2 contracts checked");
}

#[test]
fn a_contract_moves_to_another_repository_which_then_answers_for_it() {
    let office = published();
    office.commit_in_other(FILE, first_version());
    office.run_in(OTHER, "publish contracts").exits(0);
    office.run("publish contracts").exits(0);
    office.delete(FILE);
    office
        .run("publish contracts --since HEAD~1")
        .exits(0)
        .tells("publishes it, so it is not retired");
    office.run("publish contracts").exits(0);
    assert_eq!(office.current(), "1.0.0 active");

    office.git(&format!("-C {OTHER} rm {FILE}"));
    office
        .run_in(OTHER, "gate contracts")
        .exits(1)
        .prints("`orders` is gone");
}

#[test]
fn the_former_name_of_a_repository_excuses_no_deletion() {
    let office = published();
    office.git("remote set-url origin git@git.example.com:acme/store.git");
    office.run("publish contracts").exits(0);
    office.delete(FILE);
    office
        .run("gate contracts")
        .exits(1)
        .prints("`orders` is gone");
}

#[test]
fn a_branch_that_never_had_the_contract_has_not_deleted_it() {
    let office = published();
    office.git("switch --create old HEAD~1");
    office
        .run("publish contracts")
        .exits(0)
        .tells("this checkout has never had");

    office.git("switch main");
    office.git("sparse-checkout set --no-cone /contracts/carts.yaml");
    office
        .run("gate contracts")
        .exits(0)
        .prints("1 contract checked");
}

#[test]
fn a_shallow_clone_that_cannot_fetch_or_a_rewritten_history_cannot_tell() {
    let office = published();
    office.delete(CARTS);
    office.clone_with("--depth=1");
    office.cut_other_off();
    let shallow = office.run_in(OTHER, "publish contracts");
    shallow.cannot_tell("git fetch --unshallow");

    office.git("reset --hard HEAD~2");
    office.git("commit --allow-empty --message=Rewritten");
    office
        .run("publish contracts")
        .cannot_tell("in git.example.com/acme/shop and is not there");
    office.run("retire carts").exits(0);
    office.run("publish contracts").exits(0);
}

#[test]
fn a_file_that_git_does_not_track_is_not_remembered() {
    let office = published();
    let sketch = "contracts/sketch.yaml";
    office
        .folder
        .write(sketch, carts().replace("carts", "sketch"));
    office.run("publish contracts").exits(0);
    std::fs::remove_file(office.folder.path(sketch)).unwrap();
    office
        .run("gate contracts")
        .exits(0)
        .prints("2 contracts checked");
}

#[test]
fn a_branch_that_is_behind_passes_in_any_clone() {
    let office = published();
    office.git("switch --create old HEAD~1");
    office.git("commit --allow-empty --message=Later");
    for depth in ["--depth=1", "--single-branch"] {
        office.clone_with(&format!("{depth} --branch=old"));
        for command in ["gate", "propose", "publish"] {
            let run = office.run_in(OTHER, &format!("{command} contracts"));
            run.exits(0).tells("so it is not retired");
        }
        office.git(&format!("-C {OTHER} switch --detach"));
        office.git(&format!("-C {OTHER} commit --allow-empty --message=Merge"));
        office.run_in(OTHER, "gate contracts").exits(0);
    }
}

#[test]
fn an_earlier_commit_of_the_publishing_branch_deploys_again() {
    let office = published();
    office.git("reset --hard HEAD~1");
    let mut amend = std::process::Command::new("git");
    office.isolate(&mut amend);
    amend.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
    amend.args(["commit", "--amend", "--message=Earlier"]);
    amend.env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
    assert!(amend.output().unwrap().status.success());
    office.clone_with("--depth=1");
    office.cut_other_off();
    office.run_in(OTHER, "publish contracts").exits(0);
}

#[test]
fn a_shallow_clone_finds_a_deletion_of_what_only_another_branch_has_published() {
    let office = published();
    office.git("switch --create release-2");
    office.delete(FILE);
    office.git("commit --allow-empty --message=Later");
    let first_push = format!("publish contracts --since {}", "0".repeat(40));
    for command in ["gate contracts", "publish contracts", &first_push] {
        office.clone_with("--depth=1");
        office.cut_other_off();
        office
            .run_in(OTHER, command)
            .cannot_tell("git fetch --unshallow");
    }
    office.clone_with("--depth=1");
    office.git(&format!("-C {OTHER} switch --detach"));
    office.git(&format!("-C {OTHER} commit --allow-empty --message=Merge"));
    let refs = || office.git(&format!("-C {OTHER} show-ref --head"));
    let before = refs();
    for _ in 0..2 {
        let gate = office.run_in(OTHER, "gate contracts");
        gate.exits(1).prints("`orders` is gone");
    }
    assert_eq!(refs(), before);
}

#[test]
fn a_branch_may_have_the_name_of_an_earlier_one() {
    let office = published();
    office.git("switch --create fix");
    let trial = carts().replace("carts", "trial");
    office.folder.write("contracts/trial.yaml", trial);
    office.commit_all();
    office.run("publish contracts").exits(0);
    office.git("switch --force-create fix main");
    office.git("commit --allow-empty --message=Other");
    office.clone_with("--depth=1 --branch=fix");
    office.git(&format!(
        "-C {OTHER} update-ref -d --no-deref refs/remotes/origin/HEAD"
    ));
    for folder in ["", OTHER] {
        for command in ["gate contracts", "publish contracts"] {
            let run = office.run_in(folder, command);
            run.exits(0).tells("so it is not retired");
        }
    }
}

#[test]
fn a_forced_push_hides_nothing_on_the_only_branch_that_publishes() {
    let office = Office::open();
    office.git("switch --create production");
    office.folder.write(CARTS, carts());
    office.commit_all();
    office.run("publish contracts").exits(0);
    office.git("reset --hard HEAD~1");
    office.git("commit --allow-empty --message=Rewritten");
    office.run("publish contracts").cannot_tell("`carts`");
}

#[test]
fn a_branch_that_published_once_neither_holds_main_nor_hides_its_deletions() {
    let office = published();
    office.git("switch --create trial");
    office
        .folder
        .write("contracts/trial.yaml", carts().replace("carts", "trial"));
    office.commit_all();
    office.run("publish contracts").exits(0);
    office.git("switch main");
    office.git("branch -D trial");
    office.git("commit --allow-empty --message=Later");
    office.run("gate contracts").exits(0);
    office.clone_with("--depth=1");
    office.run_in(OTHER, "publish contracts").exits(0);

    office.delete(FILE);
    office.clone_with("--depth=1");
    office.cut_other_off();
    office
        .run_in(OTHER, "gate contracts")
        .cannot_tell("`orders`");
    office.git(&format!("-C {OTHER} switch --detach"));
    office
        .run_in(OTHER, "gate contracts")
        .cannot_tell("`orders`");
    office.git(&format!(
        "-C {OTHER} update-ref -d refs/remotes/origin/main"
    ));
    office
        .run_in(OTHER, "publish contracts")
        .cannot_tell("`orders`");
}

#[test]
fn a_contract_that_goes_while_its_folder_moves_is_missed() {
    let office = published();
    office.git("mv contracts specs");
    office.delete("--force specs/orders.odcs.yaml");
    let unknown = "gate specs --since HEAD~1 --repository never-published";
    for command in ["gate specs", "gate specs --since HEAD~1", unknown] {
        office
            .run(command)
            .exits(1)
            .prints("`orders` is gone from `contracts/orders");
    }
    office
        .run("propose specs --since HEAD~1")
        .exits(0)
        .prints("retiring orders");
    for _ in 0..2 {
        office
            .run("publish specs")
            .exits(1)
            .prints("Held the retirement of orders");
    }
}

#[test]
fn no_way_out_of_the_paths_passes_the_gate() {
    let (same, broken) = (first_version().to_string(), without_note().to_string());
    let retired = first_version().status("retired").to_string();
    for (place, text, is_tracked) in [
        ("archive/orders.odcs.yaml", &broken, true),
        ("archive/orders.odcs.yaml", &retired, true),
        ("build/orders.odcs.yaml", &same, false),
        ("tests/fixtures/sample.yaml", &broken, true),
        ("contracts/orders.odcs.yaml.bak", &same, true),
        ("contracts/.old/orders.odcs.yaml", &same, true),
    ] {
        let office = published();
        office.git(&format!("rm {FILE}"));
        office.folder.write(place, text);
        if is_tracked {
            office.git("add --all");
        }
        office.git("commit --message=Move");
        assert_orders_are_held(&office);
    }
}

#[test]
fn a_folder_that_is_renamed_under_the_gate_does_not_pass_it() {
    for keeps_readme in [false, true] {
        let office = published();
        office.git("mv contracts specs");
        let broken = without_note().to_string();
        office.folder.write("specs/orders.odcs.yaml", broken);
        if keeps_readme {
            office.folder.write("contracts/README.md", "See specs.");
        }
        office.commit_all();
        assert_orders_are_held(&office);
    }
}

#[test]
fn a_copy_that_moves_hides_no_deletion() {
    let office = published();
    let copy = first_version().to_string();
    office.folder.write("samples/orders.odcs.yaml", copy);
    office.commit_all();
    office.git("mv samples examples");
    office.delete(FILE);
    assert_orders_are_held(&office);
}

#[track_caller]
fn assert_orders_are_held(office: &Office) {
    for command in ["gate contracts", "gate contracts --since HEAD~1"] {
        let run = office.run(command);
        run.exits(1).prints("`orders` is gone from");
    }
}

#[test]
fn a_split_folder_is_told_what_to_run() {
    let office = published();
    let third = carts().replace("carts", "lists");
    office.folder.write("contracts/lists.yaml", third);
    office.commit_all();
    office.run("publish contracts").exits(0);
    for (folder, file) in [
        ("a", "orders.odcs.yaml"),
        ("b", "carts.yaml"),
        ("c", "lists.yaml"),
    ] {
        std::fs::create_dir(office.folder.path(folder)).unwrap();
        office.git(&format!("mv contracts/{file} {folder}"));
    }
    office.commit_all();
    let commands = ["gate a b c", "publish a b c"];
    for command in commands {
        let run = office.run("gate a --since HEAD~1");
        run.cannot_tell("has moved")
            .tells(&format!("`countersign {command}`"));
    }
    for command in commands.into_iter().chain(["gate a", "publish b"]) {
        let run = office.run(command).exits(0);
        assert!(!run.stdout.contains("etir"), "{}", run.stdout);
    }
}

#[test]
fn a_contract_that_is_left_behind_by_its_folder_stops_the_run_and_is_not_retired() {
    let office = published();
    office.git("mv contracts specs");
    office.folder.write("other/carts.yaml", carts());
    office.delete("--force specs/carts.yaml");
    let unknown = "gate specs --since HEAD~1 --repository never-published";
    for text in ["schema: [".to_owned(), carts()] {
        office.folder.write("other/carts.yaml", text);
        for command in ["gate specs", "publish specs --since HEAD~1", unknown] {
            let moved = "`carts` has moved from `contracts/carts.yaml` to `other/carts.yaml`";
            office.run(command).cannot_tell(moved);
        }
    }
    let unrelated = carts().replace("carts", "trial");
    office.folder.write("unrelated/trial.yaml", unrelated);
    let run = office.run("gate unrelated");
    run.exits(0).tells("`carts` has moved");

    office.run("publish specs other").exits(0);
    for command in ["publish specs --since HEAD~1", "publish other"] {
        let run = office.run(command).exits(0);
        assert!(!run.stdout.contains("etir"), "{}", run.stdout);
    }
}

#[test]
fn squashing_the_history_hides_no_deletion_with_or_without_an_address() {
    for origin in ["https://git.example.com/acme/shop.git", "/nowhere/shop.git"] {
        let office = Office::open();
        office.git(&format!("remote add origin {origin}"));
        office.folder.write(CARTS, carts());
        office.commit_all();
        office.run("publish contracts").exits(0);
        office.git("checkout --orphan squashed");
        office.delete(&format!("--force {CARTS}"));
        office.git("branch -M main");
        office.clone_with("--single-branch");
        for _ in 0..2 {
            for folder in ["", OTHER] {
                let run = office.run_in(folder, "gate contracts");
                run.cannot_tell("`carts` was published from `contracts/carts.yaml`");
            }
            office.run(&format!("publish {FILE}")).exits(0);
        }
        office.run("retire carts").exits(0);
        office.run("publish contracts").exits(0);
    }
}

#[test]
fn a_deletion_is_missed_under_a_new_name_until_the_old_one_proves_to_live_on() {
    let office = published();
    office.clone_with("--single-branch");
    office.delete(FILE);
    office.git("remote set-url origin git@git.example.com:acme/store.git");
    for _ in 0..2 {
        office
            .run("publish contracts")
            .cannot_tell("countersign retire orders");
        office.run(&format!("publish {CARTS}")).exits(0);
    }
    office.run("gate contracts --since HEAD~1").exits(1);
    office
        .run("publish contracts --repository git.example.com/acme/store")
        .exits(0);

    office.run_in(OTHER, "publish contracts").exits(0);
    office.run("publish contracts").exits(0);
    assert_eq!(office.current(), "1.0.0 active");
}
