//! Adding globals and attributes in the form that the module's own release expects.

use super::Module;
use crate::ir::*;
use crate::target::{Mangler, Triple};
use crate::{Error, FunctionEditor, Name, Release, Result};

/// Something to say of a function or a parameter, whose attribute has changed between releases.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Promise {
    /// The function touches no memory.
    TouchesNoMemory,
    /// The function writes no memory.
    OnlyReadsMemory,
    /// The function returns or unwinds in the end. Releases before 9 cannot say so.
    WillReturn,
    /// The pointer is not kept after the call.
    NotCaptured,
    /// The value is fully defined. Releases before 11 cannot say so.
    NotUndefined,
    /// The callee gets its own copy of the pointee, which has this type.
    ByValue(TypeId),
    /// The pointer is where the result goes, which has this type.
    StructReturn(TypeId),
}

/// `memory(read)`: each of three kinds of memory has a bit for reading and one for writing.
const READS_ALL_MEMORY: u64 = 0b01_01_01;

impl Module {
    /// The attribute by which this module's release makes a promise, if it can. For a producer that
    /// states no release, this is the oldest spelling, which every later one upgrades.
    pub fn attribute_for(&self, promise: Promise) -> Option<Attribute> {
        use AttributeKind as Kind;
        let Release(release) = Release::of(self);
        let attribute = match (promise, release) {
            (Promise::TouchesNoMemory, 16..) => Attribute::Integer(Kind::MEMORY, 0),
            (Promise::TouchesNoMemory, _) => Attribute::Flag(Kind::READ_NONE),
            (Promise::OnlyReadsMemory, 16..) => Attribute::Integer(Kind::MEMORY, READS_ALL_MEMORY),
            (Promise::OnlyReadsMemory, _) => Attribute::Flag(Kind::READ_ONLY),
            (Promise::NotCaptured, 21..) => Attribute::Integer(Kind::CAPTURES, 0),
            (Promise::NotCaptured, _) => Attribute::Flag(Kind::NO_CAPTURE),
            (Promise::ByValue(ty), 9..) => Attribute::Type(Kind::BY_VAL, Some(ty)),
            (Promise::ByValue(_), _) => Attribute::Flag(Kind::BY_VAL),
            (Promise::StructReturn(ty), 12..) => Attribute::Type(Kind::STRUCT_RETURN, Some(ty)),
            (Promise::StructReturn(_), _) => Attribute::Flag(Kind::STRUCT_RETURN),
            (Promise::WillReturn, _) => Attribute::Flag(Kind::WILL_RETURN),
            (Promise::NotUndefined, _) => Attribute::Flag(Kind::NO_UNDEF),
        };
        Release(release).knows_attribute(attribute.kind()?).then_some(attribute)
    }

    /// Gives a global an attribute, in place of any other of that kind or key.
    pub fn set_attribute(&mut self, id: GlobalId, slot: Slot, attribute: Attribute) -> Result<()> {
        let list = self.globals[id].attributes;
        self.global_mut(id).attributes = self.attributes_mut()?.edited(list, slot, |attributes| {
            attributes.retain(|other| !other.has_same_key(&attribute));
            attributes.push(attribute);
        });
        Ok(())
    }

    /// The global with this linker symbol.
    pub fn find_symbol(&self, symbol: &[u8]) -> Result<Option<GlobalId>> {
        let mangler = Mangler::new(self);
        for id in self.globals.ids() {
            if *mangler.symbol(id)? == *symbol {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }

    /// The function with this name in the IR, which is declared if it is new.
    pub fn declare_function(
        &mut self,
        name: impl AsRef<[u8]>,
        signature: TypeId,
    ) -> Result<GlobalId> {
        let name = Name::new(name);
        if self.types()?.signature(signature).is_none() {
            return Err(Error::invalid_edit(format_args!(
                "the type given for `{name}` is no function type"
            )));
        }
        if let Some(id) = self.find_global(&name) {
            let is_fitting = self.globals[id].value_type == signature;
            return is_fitting.then_some(id).ok_or_else(|| {
                Error::invalid_edit(format_args!("`{name}` exists with another type"))
            });
        }
        let mut function = Function::default();
        // A call by any other convention than its definition's would be undefined.
        if Triple(&self.header.triple).is_spir() && !name.starts_with(b"llvm.") {
            function.convention = CallingConvention::SPIR_FUNCTION;
        }
        Ok(self.add_global(Global {
            address_space: self.data_layout().program_address_space,
            ..Global::new(name, signature, GlobalKind::Function(function))
        }))
    }

    /// Adds a function that only this module sees, and has `build` fill its one empty block. Its
    /// name is `stem` and a number that no other has.
    pub fn add_internal_function<E: From<Error>>(
        &mut self,
        stem: &str,
        signature: TypeId,
        build: impl FnOnce(&mut FunctionEditor<'_>, BlockId) -> Result<(), E>,
    ) -> Result<GlobalId, E> {
        let name = self.fresh_name(stem);
        let function = self.declare_function(name, signature)?;
        let global = self.global_mut(function);
        (global.linkage, global.dso_local) = (Linkage::Internal, true);
        self.define_function(function, build).map(|()| function)
    }

    /// Gives a function a new body of one empty block, for `build` to fill.
    pub fn define_function<R, E: From<Error>>(
        &mut self,
        function: GlobalId,
        build: impl FnOnce(&mut FunctionEditor<'_>, BlockId) -> Result<R, E>,
    ) -> Result<R, E> {
        if self.globals[function].as_function().is_none() {
            let name = self.globals[function].name();
            return Err(Error::invalid_edit(format_args!("`{name}` is no function")).into());
        }
        // They describe the declaration. A definition keeps its own in its body.
        if !self.metadata()?.attachments.get(function).is_empty() {
            self.metadata_mut()?.attachments.remove(function);
        }
        let mut body = Body::new(self.globals[function].value_type);
        let entry = body.insert_block(None);
        self.set_body(function, Some(body));
        Ok(self
            .edit_body(function, |editor| build(editor, entry))?
            .expect("the body has just been set"))
    }

    /// Adds a variable that only this module sees. It is named `stem` and a free number.
    pub fn add_private_variable(
        &mut self,
        stem: &str,
        ty: TypeId,
        initializer: ConstantKind,
    ) -> Result<GlobalId> {
        let variable = Variable {
            initializer: Some(self.add_constant(ty, initializer)?),
            ..Variable::default()
        };
        let name = self.fresh_name(stem);
        let address_space = self.data_layout().global_address_space;
        let global = Global::new(name, ty, GlobalKind::Variable(variable));
        Ok(self.add_global(Global {
            linkage: Linkage::Private,
            dso_local: true,
            address_space,
            ..global
        }))
    }

    /// Adds a private constant that holds these bytes and a final zero.
    pub fn add_c_string(&mut self, stem: &str, text: &[u8]) -> Result<GlobalId> {
        let types = self.types()?;
        let ty = types.array(types.integer(8), text.len() as u64 + 1);
        let contents = if text.is_empty() {
            ConstantKind::Null
        } else {
            ConstantKind::CString(Name::new(text))
        };
        let id = self.add_private_variable(stem, ty, contents)?;
        let global = self.global_mut(id);
        (global.unnamed_address, global.align) = (UnnamedAddress::Everywhere, Align::from_bytes(1));
        global.as_variable_mut().expect("it has just been added").constant = true;
        Ok(id)
    }

    /// A name that no global has: `stem`, a dot and a number.
    pub fn fresh_name(&mut self, stem: &str) -> Name {
        let number_of = |global: &Global| {
            let digits = global.name.strip_prefix(stem.as_bytes())?.strip_prefix(b".")?;
            str::from_utf8(digits).ok()?.parse::<u64>().ok()
        };
        let next = self.fresh_numbers.entry(stem.to_owned()).or_insert_with(|| {
            self.globals
                .values()
                .filter_map(number_of)
                .max()
                .map_or(0, |last| last.saturating_add(1))
        });
        *next = next.saturating_add(1);
        format!("{stem}.{}", *next - 1).into_bytes().into()
    }

    /// Has a `void()` function run before `main`. Lower priorities run first; 65535 is the usual.
    pub fn add_constructor(&mut self, function: GlobalId, priority: u16) -> Result<()> {
        const LIST: &str = "llvm.global_ctors";
        let types = self.types()?;
        let entry_type = self.list_element_type(LIST)?.unwrap_or_else(|| {
            let callback = types.pointer_to(
                types.function(types.void(), &[]),
                self.data_layout().program_address_space,
            );
            types.intern(Type::Struct {
                packed: false,
                fields: vec![types.integer(32), callback, types.byte_pointer()],
            })
        });
        let Some([priority_type, callback, rest @ ..]) = types[entry_type].fields() else {
            return Err(Error::malformed(format_args!("`{LIST}` is no list of constructors")));
        };
        let (priority_type, callback, key) = (*priority_type, *callback, rest.first().copied());
        let mut fields = vec![
            self.add_constant(priority_type, ConstantKind::integer(32, priority.into()))?,
            self.pointer_cast(function.into(), callback)?,
        ];
        fields.extend(key.map(|key| self.add_constant(key, ConstantKind::Null)).transpose()?);
        let entry = self.add_constant(entry_type, ConstantKind::Aggregate(fields))?;
        self.append_to_list(LIST, entry_type, vec![entry]).map(drop)
    }

    /// Keeps the optimiser from removing or renaming globals, through `llvm.compiler.used`.
    pub fn keep_alive(&mut self, globals: &[GlobalId]) -> Result<()> {
        const LIST: &str = "llvm.compiler.used";
        let pointer = self.list_element_type(LIST)?.unwrap_or(self.types()?.byte_pointer());
        let members = globals
            .iter()
            .map(|&id| self.pointer_cast(id.into(), pointer))
            .collect::<Result<Vec<_>>>()?;
        if !members.is_empty() {
            let list = self.append_to_list(LIST, pointer, members)?;
            self.globals[list].section = Some(self.header_mut().sections.intern("llvm.metadata"));
        }
        Ok(())
    }

    fn list_element_type(&self, name: &str) -> Result<Option<TypeId>> {
        let Some(list) = self.find_global(name) else { return Ok(None) };
        match self.types()?[self.globals[list].value_type] {
            Type::Array { element, .. } => Ok(Some(element)),
            _ => Err(Error::malformed(format_args!("`{name}` is no array"))),
        }
    }

    /// Extends one of LLVM's own arrays, which nothing refers to.
    fn append_to_list(
        &mut self,
        name: &str,
        element: TypeId,
        mut members: Vec<Value>,
    ) -> Result<GlobalId> {
        let existing = self.find_global(name);
        if let Some(Value::Constant(id)) = existing.and_then(|list| self.globals[list].operand())
            && let ConstantKind::Aggregate(earlier) = &self.constants()?[id].kind
        {
            members.splice(..0, earlier.iter().copied());
        }
        let ty = self.types()?.array(element, members.len() as u64);
        let initializer = Some(self.add_constant(ty, ConstantKind::Aggregate(members))?);
        let kind = GlobalKind::Variable(Variable { initializer, ..Variable::default() });
        let address_space = self.data_layout().global_address_space;
        let list = existing.unwrap_or_else(|| {
            self.add_global(Global { address_space, ..Global::new(name, ty, kind.clone()) })
        });
        let global = self.global_mut(list);
        (global.value_type, global.linkage, global.kind) = (ty, Linkage::Appending, kind);
        Ok(list)
    }

    /// A digest of the module as it is now, edits included.
    pub fn fingerprint(&mut self) -> Result<[u8; 32]> {
        let mut hasher = blake3::Hasher::new();
        if self.is_edited() {
            self.settle()?;
            let mut strings = Default::default();
            let module =
                crate::codec::write::write_module(self, None, &mut strings, &mut Vec::new())?;
            module.into_iter().chain(strings.finish()).for_each(|piece| _ = hasher.update(&piece));
        } else {
            hasher
                .update(&self.source.bytes[self.source.module.contents.clone()])
                .update(&self.source.strings);
        }
        Ok(hasher.finalize().into())
    }
}
