//! Comparing decoded files.

use bitsmith_bitcode::Bitcode;
use bitsmith_bitcode::collections::Id;
use bitsmith_bitcode::ir::*;

/// Asserts that two files decode to the same IR, field for field and id for id.
#[track_caller]
pub fn assert_same_ir(left: &Bitcode, right: &Bitcode) {
    assert_eq!(left.modules().len(), right.modules().len());
    for (left, right) in left.modules().iter().zip(right.modules()) {
        assert_eq!(left.producer(), right.producer());
        assert_eq!(left.header(), right.header());
        assert_same_items(left.comdats().values(), right.comdats().values());
        assert_same_items(left.globals().values(), right.globals().values());
        assert_eq!(left.summary().unwrap(), right.summary().unwrap());

        let views = [left, right].map(|module| module.view().unwrap());
        let [types, other_types] = views.map(|view| types_of(view.types));
        // Encoding may spell out a type that the left file only implies.
        assert_same_items(types, other_types.take(views[0].types.count()));
        let [lists, other_lists] = views.map(|View { attributes, .. }| {
            attributes.ids().map(|list| attributes.groups(Some(list)).collect::<Vec<_>>())
        });
        assert_same_items(lists, other_lists);
        assert_same_items(views[0].constants.values(), views[1].constants.values());
        assert_same_items(views[0].metadata.items.values(), views[1].metadata.items.values());
        assert_eq!(views[0].metadata, views[1].metadata);
        let [bodies, other_bodies] = [left, right].map(|module| {
            module.defined_functions().map(|id| module.body(id).unwrap().unwrap().body)
        });
        assert_same_items(bodies, other_bodies);
    }
}

/// Every type, in the order of their ids.
pub fn types_of(types: &Types) -> impl Iterator<Item = &Type> {
    (0..types.count()).map(|index| &types[TypeId::from_index(index)])
}

/// Like `assert_eq!` on two lists, but shows only the first difference.
#[track_caller]
pub fn assert_same_items<T: PartialEq + std::fmt::Debug>(
    left: impl IntoIterator<Item = T>,
    right: impl IntoIterator<Item = T>,
) {
    let mut right = right.into_iter();
    left.into_iter().for_each(|item| assert_eq!(Some(item), right.next()));
    assert_eq!(None, right.next());
}
