//! The number of threads shows in no output.

use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::{Bitcode, Error};

use crate::support::*;

/// Small modules are not split among threads, so this one has many copies of a function.
fn large_file() -> Bitcode {
    let file = edited(&open("instructions-22"), |module| {
        let original = find(module, "memory");
        let body = module.body(original).unwrap().unwrap().body.clone();
        for index in 0..1500 {
            let mut copy = module.globals()[original].clone();
            copy.set_name(&*format!("copy{index}"));
            let copy = module.add_global(copy);
            module.set_body(copy, Some(body.clone()));
        }
    });
    assert!(file.original().len() > 256 << 10);
    file
}

/// Has each function add types, which threads do in no fixed order.
fn add_types(file: &Bitcode) -> Bitcode {
    edited(file, |module| {
        add_variable(module, "added");
        let edits = module.edit_bodies(
            |_| true,
            |editor| {
                let view = editor.view();
                let length = view.global().name().iter().map(|&byte| u64::from(byte)).sum();
                let element = view.types.integer(100 + length as u32 % 7);
                let ty = view.types.intern(Type::Array { length, element });
                editor.body_mut().constants.push(Constant { ty, kind: ConstantKind::Undef });
                Ok::<_, Error>(())
            },
        );
        edits.unwrap();
    })
}

#[test]
fn outputs_are_the_same_for_any_number_of_threads() {
    let bytes = large_file().original().to_vec();
    let [single, several @ ..] = [1, 2, 7].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            [reencoded, add_types].map(|rewrite| rewrite(&parse(bytes.clone())).original().clone())
        })
    });
    assert!(several.iter().all(|outputs| *outputs == single));
}
