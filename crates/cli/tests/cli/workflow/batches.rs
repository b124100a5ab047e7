//! A folder that takes several calls.

use super::*;

#[test]
fn a_large_folder_is_published_in_order_past_a_refusal_and_a_hold() {
    let office = Office::open();
    let table = |id: &str| {
        first_version()
            .to_string()
            .replace("id: orders", &format!("id: {id}"))
    };
    for number in 0..230 {
        let file = format!("contracts/t{number:03}.odcs.yaml");
        office.folder.write(&file, table(&format!("t{number:03}")));
    }
    office.folder.write(FILE, without_note().to_string());
    office
        .folder
        .write("contracts/t120.odcs.yaml", table("T005"));
    // A batch is JSON, which cannot carry this file byte for byte.
    let wide = format!("\u{feff}{}", table("t220"));
    let wide = Vec::from_iter(wide.encode_utf16().flat_map(u16::to_le_bytes));
    office.folder.write("contracts/t220.odcs.yaml", wide);

    let run = office.run("publish contracts").exits(1);
    let run = run.prints(&format!("Held orders 2.0.0 as proposal 1: {PROPOSAL_URL}"));
    let run = run.tells("t120.odcs.yaml").tells("differs only in case");
    let published = run
        .stdout
        .lines()
        .filter(|line| line.starts_with("Published"));
    let expected = (0..230).filter(|number| *number != 120);
    assert_eq!(
        Vec::from_iter(published),
        Vec::from_iter(expected.map(|number| format!("Published t{number:03} 1.0.0")))
    );

    let events = office.last_event();
    let again = office.run("publish contracts").exits(1);
    assert_eq!(again.stdout.matches("Unchanged: t").count(), 229);
    assert_eq!(office.last_event(), events);
}
