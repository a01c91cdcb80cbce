//! The linker symbol of a global under each mangling mode, and the way back.

use bitsmith_bitcode::Module;
use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::target::{Mangler, guid_name};

use crate::support::*;

/// A triple and its data layout.
type Target = (&'static str, &'static str);

const NVPTX: Target = ("nvptx64-nvidia-cuda", "e-i64:64");
const ELF: Target = ("x86_64-unknown-linux-gnu", "e-m:e-i64:64");
const GOFF: Target = ("s390x-ibm-zos", "E-m:l-i64:64");
const MIPS: Target = ("mips-unknown-linux-gnu", "E-m:m-p:32:32");
const MACH_O: Target = ("arm64-apple-macosx", "e-m:o-i64:64");
const WIN32: Target = ("i686-pc-windows-msvc", "e-m:x-p:32:32-i64:64");
const WIN64: Target = ("x86_64-pc-windows-msvc", "e-m:w-i64:64");
const XCOFF: Target = ("powerpc64-ibm-aix", "E-m:a-i64:64");

/// A function that takes an `i8` and an `i64`, in a module for some target.
struct Subject {
    module: Module,
    id: GlobalId,
}

impl Subject {
    fn new(target: Target, name: &str) -> Self {
        Self::written_by("instructions-22", target, name)
    }

    fn written_by(fixture: &str, (triple, layout): Target, name: &str) -> Self {
        let mut module = first(&open(fixture)).clone();
        let header = module.header_mut();
        (header.triple, header.data_layout) = (triple.into(), layout.into());
        let parameters = [8, 64].map(|bits| module.types().unwrap().integer(bits));
        Self { id: declare(&mut module, name, &parameters), module }
    }

    fn private(mut self) -> Self {
        self.module.global_mut(self.id).linkage = Linkage::Private;
        self
    }

    fn called(mut self, convention: CallingConvention) -> Self {
        self.module.global_mut(self.id).as_function_mut().unwrap().convention = convention;
        self
    }

    fn symbol(&self) -> String {
        String::from_utf8(Mangler::new(&self.module).symbol(self.id).unwrap().to_vec()).unwrap()
    }

    fn name_for(&self, symbol: &str) -> String {
        let name = Mangler::new(&self.module).name_for(self.id, &symbol.into()).unwrap();
        String::from_utf8(name.to_vec()).unwrap()
    }
}

#[test]
fn prefixes() {
    for (target, external, private) in [
        (NVPTX, "f", "f"),
        (ELF, "f", ".Lf"),
        (GOFF, "f", "L#f"),
        (MIPS, "f", "$f"),
        (MACH_O, "_f", "L_f"),
        (WIN32, "_f", "L_f"),
        (WIN64, "f", ".Lf"),
        (XCOFF, "f", "L..f"),
    ] {
        assert_eq!(Subject::new(target, "f").symbol(), external);
        assert_eq!(Subject::new(target, "f").private().symbol(), private);
        assert_eq!(Subject::new(target, "\x01f").private().symbol(), "f");
        // Without a data layout, the triple decides.
        assert_eq!(Subject::new((target.0, ""), "f").private().symbol(), private);
    }
}

#[test]
fn calling_conventions() {
    for (target, convention, symbol) in [
        (WIN32, CallingConvention::X86_STDCALL, "_f@12"),
        (WIN32, CallingConvention::X86_FASTCALL, "@f@12"),
        (WIN32, CallingConvention::X86_VECTORCALL, "f@@12"),
        (WIN64, CallingConvention::X86_STDCALL, "f"),
        (WIN64, CallingConvention::X86_VECTORCALL, "f@@16"),
        (MACH_O, CallingConvention::X86_VECTORCALL, "f@@16"),
    ] {
        let subject = Subject::new(target, "f").called(convention);
        assert_eq!(subject.symbol(), symbol);
        assert_eq!(subject.name_for(symbol), "f");
    }
}

#[test]
fn a_question_mark_means_mangled_from_llvm_7() {
    let symbol = |fixture| {
        Subject::written_by(fixture, WIN32, "?f").called(CallingConvention::X86_STDCALL).symbol()
    };
    assert_eq!(symbol("typed-5"), "_?f@12");
    assert_eq!(symbol("tour-9"), "?f");
}

#[test]
fn aliases_are_decorated_from_llvm_14() {
    let symbol = |fixture| {
        let mut subject =
            Subject::written_by(fixture, WIN32, "f").called(CallingConvention::X86_STDCALL);
        let ty = subject.module.globals()[subject.id].value_type;
        let alias = Global::new("alias", ty, GlobalKind::Alias(subject.id.into()));
        subject.id = subject.module.add_global(alias);
        subject.symbol()
    };
    assert_eq!(symbol("tour-9"), "_alias");
    assert_eq!(symbol("tour-14"), "_alias@12");
}

#[test]
fn unnamed_globals_are_counted() {
    assert_eq!(Subject::new(MACH_O, "").symbol(), "___unnamed_1");
    assert_eq!(Subject::written_by("constants-22", ELF, "").symbol(), "__unnamed_2");
}

#[test]
fn a_name_is_escaped_only_where_no_plain_one_gives_the_symbol() {
    for (target, symbol, name) in [
        (ELF, "f", "f"),
        (ELF, "llvm.f", "\x01llvm.f"),
        (MACH_O, "_f", "f"),
        (MACH_O, "f", "\x01f"),
        (MACH_O, "_", "\x01_"),
        (WIN32, "?f", "?f"),
        (WIN32, "_?f", "\x01_?f"),
        (("arm64ec-pc-windows-msvc", WIN64.1), "f", "\x01f"),
    ] {
        assert_eq!(Subject::new(target, "old").name_for(symbol), name);
        assert_eq!(Subject::new(target, name).symbol(), symbol);
    }
}

#[test]
fn a_guid_name_only_loses_the_escape() {
    assert_eq!(guid_name(b"\x01_f"), b"_f");
    assert_eq!(guid_name(b"f"), b"f");
}
