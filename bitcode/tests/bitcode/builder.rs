//! Inserting, replacing, moving and removing instructions.

use bitsmith_bitcode::ir::*;

use crate::support::*;

#[test]
fn one_edit_suits_typed_and_opaque_pointers() {
    for fixture in TOURS {
        let changed = validly_edited(&open(fixture), |module| {
            let (counter, types) = (find(module, "counter"), module.types()?);
            let (byte, pointer) = (types.integer(8), types.byte_pointer());
            let observe = declare(module, "observe", &[pointer]);
            let edited = module.edit_body(find(module, "twice"), |editor| {
                let mut builder = editor.at(Position::Start(editor.body().entry().unwrap()));
                let low_byte = builder.load(byte, counter.into())?;
                builder.store(low_byte, counter.into())?;
                builder.call(observe, &[counter.into()])
            });
            edited.map(drop)
        });
        let argument = match first(&changed).types().unwrap().has_typed_pointers() {
            true => "@observe(i8* bitcast (i32* @counter to i8*))",
            false => "@observe(ptr @counter)",
        };
        assert_lists(&changed, "twice", argument);
    }
}

#[test]
fn a_call_takes_its_callees_convention() {
    let changed = with_edited_body(&open("instructions-22"), "floats", |editor| {
        let fast = editor.module().globals().iter().find(|(_, global)| global.name() == "fast");
        let first = Position::Before(instruction(editor, "fneg"));
        editor.at(first).call(fast.unwrap().0, &[Value::Argument(1)]).map(drop)
    });
    assert!(listing(&changed, "floats")[0].contains("call fastcc float @fast(float %b)"));
}

#[test]
fn a_call_through_an_alias_states_its_targets_attributes() {
    let file = open("tour-22");
    let [alias, target] = ["twice_alias", "twice"].map(|name| find(first(&file), name));
    with_edited_body(&file, "spare_function", |editor| {
        let start = Position::Start(editor.body().entry().unwrap());
        let call = editor.at(start).call(alias, &[Value::Argument(0)])?;
        let stated = editor.body()[call].op.as_call().unwrap().attributes;
        assert_eq!(stated, Some(editor.module()[target].attributes.unwrap()));
        Ok(())
    });
}

#[test]
fn a_call_has_a_location_in_a_function_with_debug_info() {
    for fixture in TOURS {
        let file = open(fixture);
        let callee = find(first(&file), "replaceable");
        let changed = with_edited_body(&file, "main", |editor| {
            editor.at(Position::Start(editor.body().entry().unwrap())).call(callee, &[]).map(drop)
        });
        let main = first(&changed).body(find(first(&changed), "main")).unwrap().unwrap();
        assert!(main.body.locations.get(main.body.instructions().next().unwrap()).is_some());
    }
}

#[test]
fn a_call_names_its_funclet_even_if_its_block_is_connected_later() {
    let file = open("instructions-22");
    let callee = find(first(&file), "landing_pads");
    let changed = with_edited_body(&file, "funclets", |editor| {
        let (handler, exit) = (block(editor, "handler"), instruction(editor, "catchret"));
        let (detour, tail) = (editor.add_block(None), editor.split_block(exit)?);
        let mut builder = editor.at(Position::End(detour));
        builder.call(callee, &[])?;
        builder.branch(tail)?;
        editor
            .replace(editor.body().terminator(handler).unwrap(), Op::Branch { target: detour })?;
        editor.at(Position::Start(block(editor, "done"))).call(callee, &[]).map(drop)
    });
    assert_lists(&changed, "funclets", r#"@landing_pads() [ "funclet"(token %catch) ]"#);
    assert!(listing(&changed, "funclets").contains(&"call void @landing_pads()".to_owned()));
}

#[test]
fn misplaced_instructions_are_refused() {
    let file = open("instructions-22");
    let callee = find(first(&file), "may_throw");
    let changed = with_edited_body(&file, "branches", |editor| {
        let (define, late) = (block(editor, "define"), instruction(editor, "%late ="));
        let ty = editor.type_of(late.into())?;
        assert_refused(editor.at(Position::Start(define)).call(callee, &[]), "in front of a phi");
        assert_refused(editor.at(Position::End(define)).call(callee, &[]), "behind its block's");
        assert_refused(editor.at(Position::Before(late)).branch(define), "in the middle");
        assert_refused(editor.at(Position::After(late)).phi(ty, &[]), "behind another kind");
        assert_refused(
            editor.replace(editor.body().terminator(define).unwrap(), call(first(&file), callee)),
            "belongs elsewhere",
        );
        Ok(())
    });
    assert!(listing(&changed, "branches") == listing(&file, "branches"));
}

#[test]
fn nothing_comes_between_a_required_tail_call_and_its_return() {
    let file = open("instructions-22");
    let callee = find(first(&file), "may_throw");
    with_edited_body(&file, "calls", |editor| {
        let exit = instruction(editor, "ret i32");
        assert_refused(editor.at(Position::Before(exit)).call(callee, &[]), "musttail");
        assert_refused(editor.split_block(exit), "musttail");
        Ok(())
    });
}

#[test]
fn operands_of_the_wrong_type_are_refused() {
    let file = open("instructions-22");
    let callee = find(first(&file), "spare_function");
    with_edited_body(&file, "integers", |editor| {
        let (add, wide) = (instruction(editor, "%add ="), editor.integer(64, 1));
        let ty = editor.type_of(wide)?;
        assert_refused(editor.replace_all_uses([(add.into(), wide)]), "another type");
        assert_refused(editor.replace(add, Op::Freeze { operand: wide }), "another type");
        let mut builder = editor.at(Position::After(add));
        assert_refused(builder.binary(BinaryOp::Add, add.into(), wide), "another type");
        assert_refused(builder.call(callee, &[wide]), "another type");
        assert_refused(builder.call(callee, &[]), "with 0 arguments");
        assert_refused(builder.load(ty, wide), "no pointer");
        Ok(())
    });
}

#[test]
fn uses_follow_a_replacement() {
    let changed = with_edited_body(&open("instructions-22"), "integers", |editor| {
        let add = instruction(editor, "%add =");
        editor.replace_all_uses([(add.into(), Value::Argument(1))])?;
        editor.remove(&[add]);
        Ok(())
    });
    assert_eq!(listing(&changed, "integers")[0], "%sub = sub nsw i32 %b, 1");
}

#[test]
fn instructions_moved_to_their_own_place_keep_their_order() {
    let file = open("instructions-22");
    let changed = with_edited_body(&file, "integers", |editor| {
        let moved = [instruction(editor, "%add ="), instruction(editor, "%sub =")];
        editor.move_to(&moved, Position::Start(editor.body().entry().unwrap()));
        Ok(())
    });
    assert_eq!(listing(&changed, "integers"), listing(&file, "integers"));
}
