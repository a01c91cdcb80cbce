//! Names, linkage, comdats, variables, aliases, ifuncs and the lists that LLVM reserves.

use foldhash::{HashMap, HashSet};

use super::Topic;
use super::checker::{Checker, Verdict, fail, require};
use super::types::{is_pointer, is_storable};
use crate::ir::*;
use crate::target::Triple;

const USED_LISTS: [&str; 2] = ["llvm.used", "llvm.compiler.used"];
const STRUCTOR_LISTS: [&str; 2] = ["llvm.global_ctors", "llvm.global_dtors"];

/// For each alias and expression that has been entered, whether it has been left again.
type AliasWalk = HashMap<Value, bool>;

impl Checker<'_> {
    pub(super) fn check_globals(&self) {
        let mut names = HashMap::with_capacity_and_hasher(self.globals().len(), Default::default());
        let (mut aliases, mut zeros) = (AliasWalk::default(), HashSet::default());
        for (id, global) in self.globals().iter() {
            let is_unique =
                global.name().is_empty() || names.insert(&global.name()[..], id).is_none();
            self.note(Topic::Globals, id, check_name(global, is_unique));
            self.note(Topic::Globals, id, self.check_linkage(global));
            let verdict = match global.kind {
                GlobalKind::Variable(ref variable) => {
                    self.check_variable(global, variable, &mut zeros)
                }
                GlobalKind::Function(ref function) => {
                    self.note(Topic::Attributes, id, self.check_function_attributes(global));
                    self.check_function(global, function)
                }
                GlobalKind::Alias(target) => self.check_alias(id, target, &mut aliases),
                GlobalKind::Ifunc(resolver) => self.check_ifunc(global, resolver),
            };
            self.note(Topic::Globals, id, verdict);
            self.check_global_attachments(id, global);
        }
        self.check_comdats(&names);
    }

    fn check_linkage(&self, global: &Global) -> Verdict {
        let linkage = global.linkage;
        match global.is_declaration() {
            true => {
                require!(
                    matches!(linkage, Linkage::External | Linkage::ExternalWeak),
                    "a declaration cannot have `{linkage}` linkage"
                );
            }
            false => {
                require!(linkage != Linkage::ExternalWeak, "a definition cannot be `extern_weak`");
            }
        }
        require!(
            linkage != Linkage::Appending
                || (global.as_variable().is_some()
                    && matches!(self[global.value_type], Type::Array { .. })),
            "only an array can have `appending` linkage"
        );
        require!(
            global.comdat.is_none() || !is_defined_elsewhere(global),
            "what another module defines cannot be in a comdat"
        );
        // LLVM's reader ignores the visibility and the DLL storage of a local symbol.
        match global.dll_storage {
            _ if linkage.is_local() => {}
            DllStorage::Import => {
                let is_old_alias =
                    matches!(global.kind, GlobalKind::Alias(_)) && !self.release.is_from(7);
                require!(
                    is_defined_elsewhere(global) || is_old_alias,
                    "a definition cannot be `dllimport`"
                );
                require!(
                    !self.release.is_from(7)
                        || (!global.dso_local && global.visibility == Visibility::Default),
                    "what is `dllimport` cannot be `dso_local`, hidden or protected"
                );
            }
            DllStorage::Export => {
                require!(
                    !self.release.is_from(16) || global.visibility != Visibility::Hidden,
                    "what is `dllexport` cannot be hidden"
                );
            }
            DllStorage::Default => {}
        }
        Ok(())
    }

    fn check_variable(
        &self,
        global: &Global,
        variable: &Variable,
        zeros: &mut HashSet<Value>,
    ) -> Verdict {
        let ty = global.value_type;
        require!(is_storable(&self[ty]), "a variable cannot have type `{}`", self.show(ty));
        require!(!self.is_scalable(ty), "a variable cannot hold a scalable vector");
        let Some(initializer) = variable.initializer else { return Ok(()) };
        require!(!self.is_inline_asm(initializer), "assembly can only be called");
        self.expect_type("the initializer", initializer, ty)?;
        if self.release.is_from(21) {
            self.expect_sized("the type", ty)?;
        }
        if global.linkage == Linkage::Common {
            require!(self.is_zero(initializer, zeros), "a common variable must start as zero");
            require!(!variable.constant, "a common variable cannot be constant");
            require!(global.comdat.is_none(), "a common variable cannot be in a comdat");
        }
        match global.is_reserved() {
            true => self.check_reserved_list(global, initializer),
            false => Ok(()),
        }
    }

    /// LLVM folds any spelling of zero into `zeroinitializer` as it reads.
    ///
    /// Constants that were `seen` for another variable pass, since that one has taken any blame.
    fn is_zero(&self, value: Value, seen: &mut HashSet<Value>) -> bool {
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            if !seen.insert(value) {
                continue;
            }
            let is_zero = self.as_constant(value).is_some_and(|constant| match &constant.kind {
                ConstantKind::Null | ConstantKind::Integer(0) | ConstantKind::Byte(0) => true,
                ConstantKind::Float(bits) => bits.low == 0 && bits.high == 0,
                ConstantKind::WideInteger(words) => words.iter().all(|&word| word == 0),
                ConstantKind::Data(elements) => elements.iter().all(|&element| element == 0),
                ConstantKind::String(bytes) | ConstantKind::CString(bytes) => {
                    bytes.iter().all(|&byte| byte == 0)
                }
                ConstantKind::Aggregate(members) => {
                    pending.extend(members);
                    true
                }
                _ => false,
            });
            if !is_zero {
                return false;
            }
        }
        true
    }

    fn check_reserved_list(&self, global: &Global, initializer: Value) -> Verdict {
        let is_among = |names: [&str; 2]| names.iter().any(|name| global.name() == name);
        if !is_among(USED_LISTS) && !is_among(STRUCTOR_LISTS) {
            return Ok(());
        }
        require!(global.linkage == Linkage::Appending, "this list must have `appending` linkage");
        let Type::Array { length, element } = self[global.value_type] else { return Ok(()) };
        if is_among(STRUCTOR_LISTS) {
            // The reader adds the third field where it is missing.
            let fits = matches!(self[element].fields(), Some([priority, pointers @ ..])
                if self[*priority] == Type::Integer { bits: 32 }
                    && matches!(pointers.len(), 1 | 2)
                    && pointers.iter().all(|&ty| is_pointer(&self[ty])));
            require!(fits, "each entry must hold an `i32`, a function and a pointer to data");
            return Ok(());
        }
        require!(is_pointer(&self[element]), "this list must hold pointers");
        match self.as_constant(initializer).map(|constant| &constant.kind) {
            Some(ConstantKind::Aggregate(members)) => members.iter().try_for_each(|&member| {
                let is_named =
                    self.base_global(member).is_some_and(|id| !self[id].name().is_empty());
                require!(is_named, "the member `{}` is no global with a name", self.name(member));
                Ok(())
            }),
            _ if length == 0 && !self.release.is_from(22) => Ok(()),
            _ => fail!("this list must name globals"),
        }
    }

    fn check_alias(&self, id: GlobalId, target: Value, walk: &mut AliasWalk) -> Verdict {
        let linkage = self[id].linkage;
        require!(
            linkage != Linkage::Common
                && (linkage != Linkage::AvailableExternally || !self.release.is_before(16)),
            "an alias cannot have `{linkage}` linkage"
        );
        self.expect_type("the target", target, self.ty(id.into()))?;
        require!(
            self.as_constant(target).is_none_or(|constant| is_expression(&constant.kind)),
            "the target must be a global or an expression"
        );
        if linkage == Linkage::AvailableExternally {
            require!(
                matches!(target, Value::Global(target) if self[target].linkage == linkage),
                "an `available_externally` alias needs a target of that linkage"
            );
            return Ok(());
        }
        let mut pending = vec![(target, false)];
        let verdict = self.check_alias_targets(&mut pending, walk);
        // Other aliases are not blamed for what this one has been blamed for.
        walk.extend(pending.into_iter().filter(|&(_, is_leaving)| is_leaving));
        verdict
    }

    fn check_alias_targets(
        &self,
        pending: &mut Vec<(Value, bool)>,
        walk: &mut AliasWalk,
    ) -> Verdict {
        while let Some((value, is_leaving)) = pending.pop() {
            if let Value::Global(id) = value {
                let global = &self[id];
                require!(
                    !is_defined_elsewhere(global),
                    "the target {} is not defined here",
                    self.name(id)
                );
                let GlobalKind::Alias(_) = global.kind else { continue };
                require!(
                    !matches!(global.linkage, Linkage::Weak | Linkage::LinkOnce),
                    "the target {} is an alias that the linker may replace",
                    self.name(id)
                );
            }
            match walk.insert(value, is_leaving || walk.get(&value) == Some(&true)) {
                Some(false) if !is_leaving => fail!("the aliases form a cycle"),
                Some(_) => continue,
                None => pending.push((value, true)),
            }
            let enter = |operand| pending.push((operand, false));
            match value {
                Value::Global(id) => self[id].for_each_value(enter),
                Value::Constant(id) => self[id].kind.for_each_value(enter),
                _ => {}
            }
        }
        Ok(())
    }

    fn check_ifunc(&self, global: &Global, resolver: Value) -> Verdict {
        if !self.release.is_from(14) {
            return Ok(());
        }
        require!(
            !matches!(global.linkage, Linkage::Common | Linkage::AvailableExternally),
            "an ifunc cannot have `{}` linkage",
            global.linkage
        );
        let object = self.base_global(resolver).and_then(|id| self.aliasee_object(id));
        let Some(function) = object.and_then(|id| self.as_function(id.into())) else {
            fail!("the resolver must be a function");
        };
        if self.release.is_from(16) {
            require!(!is_defined_elsewhere(function), "the resolver must be defined here");
            let signature = self.types.signature(function.value_type);
            require!(
                signature.is_some_and(|signature| is_pointer(&self[signature.result])),
                "the resolver must return a pointer"
            );
        }
        Ok(())
    }

    fn check_comdats(&self, globals: &HashMap<&[u8], GlobalId>) {
        let comdats = self.module.comdats();
        // COFF finds a comdat by the symbol of its name, and a private global has none.
        // Early releases hold every target to that.
        let needs_leader =
            self.release.is_before(10) || Triple(&self.header().triple).mangling().is_coff();
        let mut names = HashSet::with_capacity_and_hasher(comdats.len(), Default::default());
        let mut check = |comdat: &'_ Comdat| {
            let name = &comdat.name;
            require!(names.insert(name.clone()), "two comdats are called `{name}`");
            require!(
                !needs_leader
                    || globals
                        .get(&name[..])
                        .is_none_or(|&id| self[id].linkage != Linkage::Private),
                "the global that leads the comdat `{name}` cannot be private"
            );
            Ok(())
        };
        comdats.values().for_each(|comdat| self.note(Topic::Globals, None, check(comdat)));
    }
}

fn check_name(global: &Global, is_unique: bool) -> Verdict {
    require!(is_unique, "another global has this name");
    require!(!global.name().contains(&0), "a name cannot hold a zero byte");
    Ok(())
}

/// Whether the linker must find the definition in another module.
fn is_defined_elsewhere(global: &Global) -> bool {
    global.is_declaration() || global.linkage == Linkage::AvailableExternally
}

fn is_expression(kind: &ConstantKind) -> bool {
    use ConstantKind::*;
    matches!(
        kind,
        Cast { .. } | GetElementPtr(_) | Select { .. } | ExtractElement { .. } | Unknown(_)
    )
}
