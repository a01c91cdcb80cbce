//! Edits through the library that make the writer renumber or refresh what no pass does.

use anyhow::{Context, Result};
use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::{Bitcode, Module};

use crate::lab::Lab;

pub type Edit = fn(&mut Module) -> Result<()>;

/// The variable that [`add_variable`] defines.
pub const ADDED: &str = "added_variable";

impl Lab {
    /// Applies an edit to each module of a file.
    pub fn edit(&self, input: &str, edit: Edit, output: &str) -> Result<()> {
        let mut file = Bitcode::parse(self.read(input)?)?;
        file.modules_mut().iter_mut().try_for_each(edit)?;
        self.write(output, file.write()?.bytes.to_vec())
    }
}

pub fn reencode(module: &mut Module) -> Result<()> {
    Ok(module.reencode()?)
}

/// Adds a constant and metadata that nothing uses: ids move, and the disassembly stays.
pub fn shift_ids(module: &mut Module) -> Result<()> {
    module.add_constant(module.types()?.integer(77), ConstantKind::Integer(5))?;
    let items = &mut module.metadata_mut()?.items;
    let text = items.push(Metadata::String("unused".into()));
    items.push(Metadata::tuple([text]));
    Ok(())
}

/// Defines [`ADDED`], which moves every constant and local value.
pub fn add_variable(module: &mut Module) -> Result<()> {
    let ty = module.types()?.integer(32);
    let initializer = Some(module.add_constant(ty, ConstantKind::Integer(42))?);
    let kind = GlobalKind::Variable(Variable { initializer, ..Variable::default() });
    let mut variable = Global::new(ADDED, ty, kind);
    // Both modules of a split unit get one.
    variable.linkage = Linkage::Weak;
    module.add_global(variable);
    Ok(())
}

/// Removes `spare_variable`, which moves the globals after it.
pub fn remove_variable(module: &mut Module) -> Result<()> {
    if let Some(spare) = module.find_global("spare_variable") {
        module.remove_global(spare)?;
    }
    Ok(())
}

/// Renames every definition but `main` and those of C++, which the other module of a split unit
/// may refer to.
pub fn rename_definitions(module: &mut Module) -> Result<()> {
    let is_plain = |global: &Global| {
        !global.is_declaration() && !global.is_reserved() && !global.name().starts_with(b"_Z")
    };
    let plain = module.globals().iter().filter(|(_, global)| is_plain(global));
    for id in plain.map(|(id, _)| id).collect::<Vec<_>>() {
        let global = module.global_mut(id);
        if *global.name() != "main" {
            global.set_name(format!("renamed.{}", global.name()).into_bytes());
        }
    }
    Ok(())
}

/// Has the tour call `replacement`, from another module, in place of `replaceable`. A summary
/// without the new edges would let the linker discard that function.
pub fn redirect_calls(module: &mut Module) -> Result<()> {
    let old = module.find_global("replaceable").context("the module is not the tour")?;
    let signature = module.globals()[old].value_type;
    let declaration = GlobalKind::Function(Function::default());
    let new = module.add_global(Global::new("replacement", signature, declaration));
    module.replace_all_uses([(old.into(), new.into())])?;
    module.remove_global(old)?;
    Ok(())
}

/// Starts the tour's `counter` at zero, and changes no name and no edge of the summary.
pub fn reset_counter(module: &mut Module) -> Result<()> {
    let counter = module.find_global("counter").context("the module is not the tour")?;
    let zero = module.add_constant(module.globals()[counter].value_type, ConstantKind::Null)?;
    module.global_mut(counter).as_variable_mut().context("not a variable")?.initializer =
        Some(zero);
    Ok(())
}
