//! `strip-invalid-tbaa` and `strip-tbaa`

use std::sync::Mutex;

use bitsmith_bitcode::analysis::tbaa::{TbaaChecker, Violation};
use bitsmith_bitcode::ir::{Attachment, KindId, MetadataId, View};
use bitsmith_bitcode::{FunctionEditor, Module};

use crate::{Change, Error, OptionInfo, Pass, PassInfo, PassReport, Place, Reach, Result};

pub(super) const SCOPE: OptionInfo = OptionInfo {
    name: "scope",
    value: "tag|module",
    help: "Remove each invalid tag (default), or every tag once one is invalid, \
           as LLVM's reader does",
};

pub(super) const STRIP_INVALID: PassInfo = PassInfo {
    name: "strip-invalid-tbaa",
    summary: "Remove the alias-analysis tags that break LLVM's rules",
    options: &[SCOPE],
    add: |options, pipeline| {
        let choices = [("tag", TbaaScope::Tag), ("module", TbaaScope::Module)];
        pipeline.push(StripInvalidTbaa { scope: options.choice(SCOPE.name, &choices)? });
        Ok(())
    },
};

pub(super) const STRIP: PassInfo = PassInfo {
    name: "strip-tbaa",
    summary: "Remove every alias-analysis tag",
    options: &[],
    add: |_, pipeline| {
        pipeline.push(StripTbaa);
        Ok(())
    },
};

const ACCESS_KIND: &str = "tbaa";
const STRUCT_COPY_KIND: &str = "tbaa.struct";
/// The tags by which `errno` is accessed. LLVM's reader never strips them; its verifier rejects.
const ERRNO_LIST: &str = "llvm.errno.tbaa";

/// Removes the tags of type-based alias analysis that break LLVM's rules.
#[derive(Debug, Clone, Copy, Default)]
pub struct StripInvalidTbaa {
    /// What an invalid tag takes with it.
    pub scope: TbaaScope,
}

/// What an invalid tag takes with it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum TbaaScope {
    /// Nothing. An access without a tag may alias anything, so the others stay true.
    #[default]
    Tag,
    /// Every `!tbaa` on an instruction of the module.
    Module,
}

/// Removes every tag of type-based alias analysis.
#[derive(Debug, Clone, Copy, Default)]
pub struct StripTbaa;

impl Pass for StripInvalidTbaa {
    fn name(&self) -> &str {
        STRIP_INVALID.name
    }

    fn reach(&self) -> Reach<'_> {
        Reach::Bitcode
    }

    fn run(&self, module: &mut Module, report: &mut PassReport) -> Result<()> {
        let access_kind = module.header().kinds.find(ACCESS_KIND);
        let kinds = kinds(module, &[ACCESS_KIND, STRUCT_COPY_KIND]);
        let check = |checker: &mut TbaaChecker,
                     view: View<'_>,
                     attachment: Attachment,
                     on_memory_access: bool| {
            match Some(attachment.kind) == access_kind {
                true => checker.check_access(view, attachment.node, on_memory_access),
                false => checker.check_struct_copy(view, attachment.node),
            }
        };
        let faulty =
            module.find_by_attachments(&kinds, |checker: &mut TbaaChecker, view, uses| {
                checker.start_function();
                uses.iter().any(|found| {
                    check(checker, view, found.attachment, found.on_memory_access).is_err()
                })
            })?;

        // Each thread takes over what an earlier function's checker has learnt of the types.
        let idle = Mutex::new(Vec::<TbaaChecker>::new());
        let idle = || idle.lock().expect("nothing panics while it is held");
        let removals = module.edit_bodies(
            |function| faulty.binary_search(&function).is_ok(),
            |function| {
                let mut checker = idle().pop().unwrap_or_default();
                checker.start_function();
                let removed =
                    remove_invalid(function, &kinds, |view, attachment, on_memory_access| {
                        check(&mut checker, view, attachment, on_memory_access)
                    });
                idle().push(checker);
                Ok::<_, Error>(removed)
            },
        )?;
        let mut had_invalid_access = false;
        for (kind, change) in removals.into_iter().flatten() {
            had_invalid_access |= Some(kind) == access_kind;
            report.changes.push(change);
        }
        if had_invalid_access && self.scope == TbaaScope::Module {
            remove_all(module, access_kind.as_slice(), report)?;
        }
        let mut checker = TbaaChecker::default();
        retain_errno_tags(module, report, |view, tag| {
            checker.check_tag(view, Some(tag)).map_err(|violation| violation.to_string())
        })
    }
}

impl Pass for StripTbaa {
    fn name(&self) -> &str {
        STRIP.name
    }

    fn reach(&self) -> Reach<'_> {
        Reach::Bitcode
    }

    fn run(&self, module: &mut Module, report: &mut PassReport) -> Result<()> {
        remove_all(module, &kinds(module, &[ACCESS_KIND, STRUCT_COPY_KIND]), report)?;
        retain_errno_tags(module, report, |_, _| Err("every tag is removed".to_owned()))
    }
}

fn kinds(module: &Module, names: &[&str]) -> Vec<KindId> {
    names.iter().filter_map(|name| module.header().kinds.find(name)).collect()
}

/// Removes the attachments of some kinds that fail a check, and says which kind each one was.
fn remove_invalid(
    function: &mut FunctionEditor<'_>,
    kinds: &[KindId],
    mut check: impl FnMut(View<'_>, Attachment, bool) -> Result<(), Violation>,
) -> Vec<(KindId, Change)> {
    let view = function.view();
    let mut invalid = Vec::new();
    for (index, id) in view.body.instructions().enumerate() {
        let op = &view[id].op;
        for &attachment in
            view.body.attachments.get(id).iter().filter(|found| kinds.contains(&found.kind))
        {
            if let Err(violation) = check(*view, attachment, op.is_memory_access()) {
                let kind =
                    view.header().kinds.get(attachment.kind).expect("the kinds were found by name");
                let change = Change::of(view.global().name(), "removed-invalid-tag")
                    .detail(format!("!{kind}: {violation}"));
                invalid.push((
                    id,
                    attachment,
                    Change { instruction: Some(Place { index, opcode: op.mnemonic() }), ..change },
                ));
            }
        }
    }
    let remove = |(id, attachment, change): (_, Attachment, _)| {
        function.body_mut().attachments.retain(id, |other| *other != attachment);
        (attachment.kind, change)
    };
    invalid.into_iter().map(remove).collect()
}

fn remove_all(module: &mut Module, kinds: &[KindId], report: &mut PassReport) -> Result<()> {
    let is_tag = |attachment: &Attachment| kinds.contains(&attachment.kind);
    let remove = |function: &mut FunctionEditor<'_>| {
        let count = function.body().attachments.values().filter(|each| is_tag(each)).count();
        if count == 0 {
            return Ok::<_, Error>(None);
        }
        function.body_mut().attachments.retain_all(|attachment| !is_tag(attachment));
        let change = Change::of(function.view().global().name(), "removed-tags");
        Ok(Some(change.detail(format!("{count} in all"))))
    };
    let changes = module.edit_bodies(|_| !kinds.is_empty(), remove)?;
    report.changes.extend(changes.into_iter().flatten());
    Ok(())
}

fn retain_errno_tags(
    module: &mut Module,
    report: &mut PassReport,
    mut check: impl FnMut(View<'_>, MetadataId) -> Result<(), String>,
) -> Result<()> {
    if !module.has_named_metadata(&[ERRNO_LIST])? {
        return Ok(());
    }
    let view = module.view()?;
    let (mut kept, known) = (Vec::new(), report.changes.len());
    for tag in view.metadata.named(ERRNO_LIST) {
        match check(view, tag) {
            Ok(()) => kept.push(tag),
            Err(reason) => report.changes.push(Change::new("removed-errno-tag").detail(reason)),
        }
    }
    if report.changes.len() > known {
        module.metadata_mut()?.set_named(ERRNO_LIST, kept);
    }
    Ok(())
}
