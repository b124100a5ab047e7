//! Work grows in step with the number of fields. It is counted in allocations, not timed.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use contract::{diff, lint};

use crate::support::{HEAD, contract};

thread_local! {
    /// This thread's allocations: how many, and how many bytes.
    static ALLOCATED: Cell<[usize; 2]> = const { Cell::new([0, 0]) };
}

struct Counting;

// SAFETY: each call goes to the system allocator unchanged, and counting does not allocate.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let [count, bytes] = ALLOCATED.get();
        ALLOCATED.set([count + 1, bytes + layout.size()]);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn cost_of_renaming_every_field(count: usize) -> [usize; 2] {
    let document = |prefix: &str| {
        let fields =
            (0..count).map(|n| format!("  - {{name: {prefix}_{n}, logicalType: string}}\n"));
        format!(
            "{HEAD}schema:\n- name: t\n  properties:\n{}",
            fields.collect::<String>()
        )
    };
    let (old, new) = (document("old"), document("new"));
    ALLOCATED.set([0, 0]);
    assert_eq!(lint(new.as_bytes()).len(), 3);
    let changes = diff(&contract(&old), &contract(&new)).changes;
    assert_eq!(
        changes
            .iter()
            .filter(|change| change.rule.as_str() == "field-renamed")
            .count(),
        count
    );
    ALLOCATED.get()
}

#[test]
fn ten_times_the_fields_cost_at_most_fifteen_times_as_much() {
    let (small, large) = (
        cost_of_renaming_every_field(1_000),
        cost_of_renaming_every_field(10_000),
    );
    assert!(
        large[0] <= 15 * small[0] && large[1] <= 15 * small[1],
        "{small:?} grew to {large:?}"
    );
}

#[test]
fn a_chain_of_declared_renames_costs_in_step_with_its_length() {
    let cost = |count: usize| {
        let fields = (0..count).map(|n| format!("  - {{name: f{n}}}\n"));
        let old = contract(&format!(
            "{HEAD}schema:\n- name: t\n  properties:\n{}",
            fields.collect::<String>()
        ));
        let mut new = old.clone();
        for (n, field) in new.objects[0].fields.iter_mut().enumerate() {
            let former = std::mem::replace(&mut field.name, format!("f{}", n + 1));
            field.former_names.push(former);
        }
        ALLOCATED.set([0, 0]);
        assert_eq!(diff(&old, &new).breaking().count(), count);
        ALLOCATED.get()
    };
    let (small, large) = (cost(1_000), cost(10_000));
    assert!(
        large[0] <= 15 * small[0] && large[1] <= 15 * small[1],
        "{small:?} grew to {large:?}"
    );
}
