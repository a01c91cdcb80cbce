//! Phis follow the edits of blocks and edges.

use bitsmith_bitcode::analysis::ControlFlow;
use bitsmith_bitcode::ir::*;

use crate::support::*;

#[test]
fn the_tail_of_a_split_block_takes_its_place_in_phis() {
    let changed = with_edited_body(&open("instructions-22"), "branches", |editor| {
        editor.split_block(instruction(editor, "%again =")).map(drop)
    });
    assert_lists(&changed, "branches", "%carried = phi i32 [ 0, %use ], [ %early, %0 ]");
}

#[test]
fn parallel_edges_are_split_together() {
    let changed = with_edited_body(&open("instructions-22"), "branches", |editor| {
        let (from, to) = (block(editor, "backwards"), block(editor, "define"));
        let condition = instruction(editor, "%again =").into();
        let exit = editor.body().terminator(from).unwrap();
        editor.replace(exit, Op::BranchIf { condition, if_true: to, if_false: to })?;
        for phi in [instruction(editor, "%carried ="), instruction(editor, "%scale =")] {
            let Op::Phi { incoming, .. } = &mut editor.body_mut()[phi].op else { unreachable!() };
            incoming.push(incoming[1]);
        }
        editor.split_edge(from, to).map(drop)
    });
    assert_lists(&changed, "branches", "br i1 %again, label %0, label %0");
}

#[test]
fn edges_that_cannot_be_split_are_refused() {
    let cases = [
        ("branches", "jump", "done", "follows an address"),
        ("branches", "assembly", "never", "follows an address"),
        ("branches", "use", "done", "does not exist"),
        ("funclets", "clean", "dispatch", "unwinds"),
    ];
    for (function, from, to, reason) in cases {
        with_edited_body(&open("instructions-22"), function, |editor| {
            assert_refused(editor.split_edge(block(editor, from), block(editor, to)), reason);
            Ok(())
        });
    }
}

#[test]
fn no_critical_edge_is_left() {
    let count_critical = |body: &Body| {
        let flow = ControlFlow::new(body);
        let forks = body.blocks().map(|block| flow.successors(block)).filter(|all| all.len() > 1);
        forks.flatten().filter(|&&target| flow.predecessors(target).len() > 1).count()
    };
    for fixture in TOURS {
        with_edited_body(&open(fixture), "_Z5weighPK6Packet", |editor| {
            let critical = count_critical(editor.body());
            assert_ne!(critical, 0);
            assert_eq!(editor.split_critical_edges()?.len(), critical);
            assert_eq!(count_critical(editor.body()), 0);
            Ok(())
        });
    }
}

#[test]
fn a_replaced_terminator_leaves_the_phis_of_its_lost_targets() {
    let changed = with_edited_body(&open("instructions-22"), "branches", |editor| {
        let target = block(editor, "done");
        editor.replace(instruction(editor, "br i1 %again"), Op::Branch { target })
    });
    assert!(listing(&changed, "branches").contains(&"%carried = phi i32 [ 0, %use ]".to_owned()));
}

#[test]
fn a_removed_block_leaves_the_phis_of_its_successors() {
    let changed = with_edited_body(&open("instructions-22"), "branches", |editor| {
        let target = block(editor, "done");
        editor.replace(instruction(editor, "br label %backwards"), Op::Branch { target })?;
        editor.remove_block(block(editor, "backwards"));
        Ok(())
    });
    assert!(listing(&changed, "branches").contains(&"%carried = phi i32 [ 0, %use ]".to_owned()));
}
