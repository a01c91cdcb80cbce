//! The rules of TBAA that depend on the release.

use bitsmith_bitcode::analysis::tbaa::TbaaChecker;
use bitsmith_bitcode::ir::*;

use crate::support::*;

#[test]
fn the_new_format_is_valid_only_where_the_release_knows_it() {
    for (fixture, is_valid) in [("typed-5", false), ("tour-9", true)] {
        let mut file = open(fixture);
        let module = &mut file.modules_mut()[0];
        let word = module.types().unwrap().integer(64);
        let numbers = [0, 4].map(|number| module.add_constant(word, ConstantKind::Integer(number)));
        let items = &mut module.metadata_mut().unwrap().items;
        let [offset, size] = numbers.map(|number| items.push(Metadata::Value(number.unwrap())));
        let name = items.push(Metadata::String("name".into()));
        let root = items.push(Metadata::tuple([name]));
        let ty = items.push(Metadata::tuple([root, size, name]));
        let tag = items.push(Metadata::tuple([ty, ty, offset, size]));

        let verdict = TbaaChecker::default().check_access(module.view().unwrap(), tag, true);
        assert_eq!(verdict.is_ok(), is_valid, "{verdict:?}");
    }
}
