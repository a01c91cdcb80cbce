//! Static constructors and destructors.
//!
//! The C API leaves `UseInitArray` off. On ELF that gives `.ctors`, which lld never runs. On every
//! format it also writes the list backwards, since `.ctors` is run from its end.

use std::ffi::CStr;

use super::triple::{Arch, ObjectFormat, Triple};
use crate::llvm::api::{self, Module, TargetMachine, Tuning, Value};

const CONSTRUCTORS: &CStr = c"llvm.global_ctors";
const DESTRUCTORS: &CStr = c"llvm.global_dtors";
const DEFAULT_PRIORITY: u64 = 65535;
const FIRST_WITH_DESTRUCTOR_PASS: u32 = 15;
const FIRST_WITH_AMDGPU_ARRAYS: u32 = 17;

/// An element of one of the two lists.
struct Structor<'m> {
    element: Value<'m>,
    priority: u64,
    function: Value<'m>,
    /// The function is only to run if this global is linked in.
    key: Option<Value<'m>>,
}

pub fn lower(
    module: &mut Module<'_>,
    machine: &TargetMachine,
    triple: &Triple,
) -> Result<(), String> {
    let calls_directly = triple.arch == Arch::Amdgpu && api::release() < FIRST_WITH_AMDGPU_ARRAYS;
    if calls_directly || uses_ctors_section(triple) {
        return Ok(());
    }
    let format = triple.object_format();

    if let Some(pass) = back_end_pass(module, triple) {
        machine.run_passes(module, pass, Tuning::default())?;
    }

    for (list, section) in [(CONSTRUCTORS, ".init_array"), (DESTRUCTORS, ".fini_array")] {
        match format {
            ObjectFormat::Elf if has_init_array(triple) => {
                reverse(module, list, Structor::unchanged);
            }
            ObjectFormat::Elf => move_to_section(module, list, section),
            ObjectFormat::Coff | ObjectFormat::Wasm => reverse(module, list, Structor::unchanged),
            // All priorities share one section, so LLVM must not sort the reversed list again.
            ObjectFormat::MachO => reverse(module, list, Structor::without_priority),
            ObjectFormat::Goff | ObjectFormat::Xcoff | ObjectFormat::None => {}
        }
    }
    Ok(())
}

/// A pass of the back end that reads the lists, and so has to run before they are changed.
fn back_end_pass(module: &Module<'_>, triple: &Triple) -> Option<&'static str> {
    let has = |list| module.variable(list).is_some();
    match triple.object_format() {
        // It registers the destructors from new constructors.
        ObjectFormat::MachO | ObjectFormat::Wasm
            if has(DESTRUCTORS) && api::release() >= FIRST_WITH_DESTRUCTOR_PASS =>
        {
            Some("lower-global-dtors")
        }
        // It adds the kernels that walk the arrays.
        _ if triple.arch == Arch::Amdgpu && (has(CONSTRUCTORS) || has(DESTRUCTORS)) => {
            Some("amdgpu-lower-ctor-dtor")
        }
        _ => None,
    }
}

/// Where clang too leaves `UseInitArray` off.
fn uses_ctors_section(triple: &Triple) -> bool {
    matches!(triple.arch, Arch::Avr | Arch::XCore)
        || (triple.arch == Arch::Hexagon && !triple.environment_is(&["musl"]))
        || triple.system_is(&["ps4"])
        || (triple.system_is(&["windows"]) && triple.environment_is(&["gnu", "cygnus"]))
}

/// Arm's back end takes `.init_array`, and a special relocation for it, from the ABI.
fn has_init_array(triple: &Triple) -> bool {
    triple.arch == Arch::Arm && triple.environment_is(&["eabi", "gnueabi", "musleabi", "android"])
}

impl<'m> Structor<'m> {
    fn read(element: Value<'m>) -> Option<Self> {
        let mut fields = element.operands();
        let priority = fields.next()?.as_integer()?.min(DEFAULT_PRIORITY);
        let function = fields.next().filter(|function| !function.is_null())?;
        Some(Self { element, priority, function, key: fields.next() })
    }

    fn unchanged(&self) -> Value<'m> {
        self.element
    }

    fn without_priority(&self) -> Value<'m> {
        self.element.with_first_field(DEFAULT_PRIORITY)
    }
}

fn elements<'m>(module: &'m Module<'_>, list: &CStr) -> Vec<Value<'m>> {
    let array = module.variable(list).and_then(|list| list.initializer());
    array.into_iter().flat_map(Value::operands).collect()
}

/// The structors in order of priority. A null function ends the list.
fn in_order<'m>(elements: &[Value<'m>]) -> Vec<Structor<'m>> {
    let mut structors: Vec<_> = elements.iter().copied().map_while(Structor::read).collect();
    structors.sort_by_key(|structor| structor.priority);
    structors
}

/// Reverses a list, so that LLVM's own reversal puts it right.
fn reverse<'m>(module: &'m Module<'_>, list: &CStr, element: fn(&Structor<'m>) -> Value<'m>) {
    let Some(variable) = module.variable(list).filter(|list| list.is_defined()) else { return };
    let mut elements = elements(module, list);
    let structors = in_order(&elements);
    elements.splice(..structors.len(), structors.iter().rev().map(element));
    variable.set_elements(&elements);
}

/// Replaces a list with one pointer variable for each structor.
fn move_to_section(module: &mut Module<'_>, list: &CStr, section: &str) {
    for structor in in_order(&elements(module, list)) {
        let key = structor.key.and_then(Value::as_global);
        if key.is_some_and(|key| !key.is_defined()) {
            continue; // Whoever defines the key also initialises it.
        }
        let slot = module.add_variable(c"structor", structor.function);
        slot.set_alignment(module.pointer_size().unwrap_or_default());
        slot.set_section(match structor.priority {
            DEFAULT_PRIORITY => section.to_owned(),
            priority => format!("{section}.{priority}"),
        });
        if let Some(key) = key {
            slot.set_comdat(key.comdat().unwrap_or_else(|| module.comdat(&key.name())));
        }
    }
    module.delete_variable(list);
}
