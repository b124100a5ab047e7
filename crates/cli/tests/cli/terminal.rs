use crate::support::{Folder, ORDERS, Run};

#[test]
fn a_closed_pipe_changes_nothing_but_the_output() {
    let folder = Folder::with(&[("a.yaml", ORDERS), ("bad.yaml", "schema: [")]);
    let commands: [(&[&str], i32); 6] = [
        (&["export", "a.yaml", "--to", "sql"], 0),
        (&["lint", "bad.yaml"], 1),
        (&["diff", "a.yaml", "a.yaml"], 0),
        (&["import", "gone"], 2),
        (&["completions", "zsh"], 0),
        (&["--help"], 0),
    ];
    for (arguments, status) in commands {
        let (_, closed) = std::io::pipe().unwrap();
        let found = folder
            .command(arguments)
            .stdout(closed.try_clone().unwrap())
            .stderr(closed)
            .status()
            .unwrap();
        assert_eq!(found.code(), Some(status), "{arguments:?}");
    }
}

#[test]
fn colour_is_only_for_those_who_can_see_it() {
    let folder = Folder::with(&[("bad.yaml", "schema: [")]);
    assert!(!folder.run("lint bad.yaml").stdout.contains('\x1b'));
    assert!(!folder.run("import bad.yaml").stderr.contains('\x1b'));
    let mut forced = folder.command(&["lint", "bad.yaml"]);
    forced.env("CLICOLOR_FORCE", "1");
    Run::of(forced, "").prints("\x1b[");
}

#[test]
fn help_and_completions_know_the_flags() {
    let folder = Folder::with(&[]);
    folder.run("--help").exits(0).prints("Exit status");
    folder.run("diff --help").exits(0).prints("Examples:");
    for shell in ["bash", "zsh", "fish", "powershell"] {
        folder
            .run(&format!("completions {shell}"))
            .exits(0)
            .prints("meaning-changed");
    }
}
