//! The numbers of the blocks and records that hold IR, and their names.
//!
//! A name ends in `_OLD` when later releases write another record for the same thing.

macro_rules! codes {
    ($(#[$doc:meta])* $group:ident { $($name:ident = $number:literal,)* }) => {
        $(#[$doc])*
        pub mod $group {
            $(
                #[doc = concat!("Number ", $number, ".")]
                pub const $name: u32 = $number;
            )*

            /// The name of a number, if it is known.
            pub fn name(number: u32) -> Option<&'static str> {
                match number {
                    $($number => Some(stringify!($name)),)*
                    _ => None,
                }
            }
        }
    };
}

/// The name of a record within a kind of block, if both are known.
pub fn record_name(block: u32, code: u32) -> Option<&'static str> {
    match block {
        block::BLOCKINFO => block_info::name(code),
        block::MODULE => module::name(code),
        block::ATTRIBUTE_LISTS => attribute_list::name(code),
        block::ATTRIBUTE_GROUPS => attribute_group::name(code),
        block::CONSTANTS => constant::name(code),
        block::FUNCTION => function::name(code),
        block::IDENTIFICATION => identification::name(code),
        block::VALUE_NAMES => value_name::name(code),
        block::METADATA | block::METADATA_ATTACHMENTS | block::METADATA_KINDS => {
            metadata::name(code)
        }
        block::TYPES => types::name(code),
        block::USE_LISTS => use_list::name(code),
        block::MODULE_PATHS => module_path::name(code),
        block::THIN_LTO_SUMMARY | block::FULL_LTO_SUMMARY => summary::name(code),
        block::BUNDLE_TAGS | block::SYNC_SCOPES => name_list::name(code),
        block::STRTAB | block::SYMTAB => table::name(code),
        _ => None,
    }
}

/// For a record that ends in text, the number of operands before the text.
pub fn text_start(block: u32, code: u32) -> Option<usize> {
    use module::*;
    Some(match (block, code) {
        (block::IDENTIFICATION, identification::PRODUCER)
        | (
            block::MODULE,
            TRIPLE | DATA_LAYOUT | ASM | ASM_PROPERTY | SECTION_NAME | GC_NAME | SOURCE_FILENAME,
        )
        | (block::TYPES, types::STRUCT_NAME)
        | (block::CONSTANTS, constant::STRING | constant::C_STRING)
        | (block::METADATA, metadata::STRING_OLD | metadata::NAME)
        | (block::BUNDLE_TAGS | block::SYNC_SCOPES, name_list::NAME) => 0,
        (block::METADATA | block::METADATA_KINDS, metadata::KIND)
        | (block::VALUE_NAMES, value_name::VALUE | value_name::BLOCK)
        | (block::MODULE_PATHS, module_path::PATH) => 1,
        (block::VALUE_NAMES, value_name::FUNCTION) => 2,
        _ => return None,
    })
}

codes! {
    /// The kinds of block.
    block {
        BLOCKINFO = 0, MODULE = 8, ATTRIBUTE_LISTS = 9, ATTRIBUTE_GROUPS = 10,
        CONSTANTS = 11, FUNCTION = 12, IDENTIFICATION = 13, VALUE_NAMES = 14, METADATA = 15,
        METADATA_ATTACHMENTS = 16, TYPES = 17, USE_LISTS = 18, MODULE_PATHS = 19,
        THIN_LTO_SUMMARY = 20, BUNDLE_TAGS = 21, METADATA_KINDS = 22, STRTAB = 23,
        FULL_LTO_SUMMARY = 24, SYMTAB = 25, SYNC_SCOPES = 26,
    }
}

codes! {
    /// The records of BLOCKINFO.
    block_info {
        SET_BLOCK = 1, BLOCK_NAME = 2, RECORD_NAME = 3,
    }
}

codes! {
    /// The records of IDENTIFICATION.
    identification {
        PRODUCER = 1, EPOCH = 2,
    }
}

codes! {
    /// The records of MODULE itself.
    module {
        VERSION = 1, TRIPLE = 2, DATA_LAYOUT = 3, ASM = 4, SECTION_NAME = 5,
        DEPENDENT_LIBRARY = 6, VARIABLE = 7, FUNCTION = 8, ALIAS_OLD = 9, PURGE_VALUES = 10,
        GC_NAME = 11, COMDAT = 12, VST_OFFSET = 13, ALIAS = 14, METADATA_COUNT = 15,
        SOURCE_FILENAME = 16, HASH = 17, IFUNC = 18, ASM_PROPERTY = 19, GUID_LIST = 20,
    }
}

codes! {
    /// The records of ATTRIBUTE_LISTS.
    attribute_list {
        LIST_OLD = 1, LIST = 2,
    }
}

codes! {
    /// The records of ATTRIBUTE_GROUPS.
    attribute_group {
        GROUP = 3,
    }
}

codes! {
    /// The records of TYPES.
    types {
        COUNT = 1, VOID = 2, FLOAT = 3, DOUBLE = 4, LABEL = 5, OPAQUE_STRUCT = 6,
        INTEGER = 7, TYPED_POINTER = 8, FUNCTION_OLD = 9, HALF = 10, ARRAY = 11,
        VECTOR = 12, X86_FP80 = 13, FP128 = 14, PPC_FP128 = 15, METADATA = 16, X86_MMX = 17,
        STRUCT = 18, STRUCT_NAME = 19, NAMED_STRUCT = 20, FUNCTION = 21, TOKEN = 22,
        BFLOAT = 23, X86_AMX = 24, POINTER = 25, TARGET = 26, BYTE = 27,
    }
}

codes! {
    /// The records of CONSTANTS.
    constant {
        SET_TYPE = 1, NULL = 2, UNDEF = 3, INTEGER = 4, WIDE_INTEGER = 5, FLOAT = 6,
        AGGREGATE = 7, STRING = 8, C_STRING = 9, BINARY = 10, CAST = 11, GEP_OLD = 12,
        SELECT = 13, EXTRACT_ELEMENT = 14, INSERT_ELEMENT = 15, SHUFFLE_VECTOR = 16,
        COMPARE = 17, INLINE_ASM_OLD = 18, SHUFFLE_VECTOR_RESIZED = 19,
        INBOUNDS_GEP_OLD = 20, BLOCK_ADDRESS = 21, DATA = 22, INLINE_ASM_OLD2 = 23,
        GEP_WITH_INRANGE_INDEX = 24, UNARY = 25, POISON = 26, DSO_LOCAL_EQUIVALENT = 27,
        INLINE_ASM_OLD3 = 28, NO_CFI = 29, INLINE_ASM = 30, GEP_WITH_INRANGE = 31, GEP = 32,
        PTRAUTH = 33, PTRAUTH2 = 34, BYTE = 35, WIDE_BYTE = 36,
    }
}

codes! {
    /// The records of FUNCTION.
    function {
        DECLARE_BLOCKS = 1, BINARY = 2, CAST = 3, GEP_OLD = 4, SELECT_OLD = 5,
        EXTRACT_ELEMENT = 6, INSERT_ELEMENT = 7, SHUFFLE_VECTOR = 8, COMPARE_OLD = 9,
        RETURN = 10, BRANCH = 11, SWITCH = 12, INVOKE = 13, UNREACHABLE = 15, PHI = 16,
        ALLOCA = 19, LOAD = 20, VA_ARG = 23, STORE_OLD = 24, EXTRACT_VALUE = 26,
        INSERT_VALUE = 27, COMPARE = 28, SELECT = 29, INBOUNDS_GEP_OLD = 30,
        INDIRECT_BRANCH = 31, DEBUG_LOC_AGAIN = 33, CALL = 34, DEBUG_LOC = 35, FENCE = 36,
        CMPXCHG_OLD = 37, ATOMIC_RMW_OLD = 38, RESUME = 39, LANDING_PAD_OLD = 40,
        LOAD_ATOMIC = 41, STORE_ATOMIC_OLD = 42, GEP = 43, STORE = 44, STORE_ATOMIC = 45,
        CMPXCHG = 46, LANDING_PAD = 47, CLEANUP_RETURN = 48, CATCH_RETURN = 49,
        CATCH_PAD = 50, CLEANUP_PAD = 51, CATCH_SWITCH = 52, OPERAND_BUNDLE = 55,
        UNARY = 56, CALL_BRANCH = 57, FREEZE = 58, ATOMIC_RMW = 59,
        BLOCK_ADDRESS_USERS = 60, DEBUG_VALUE = 61, DEBUG_DECLARE = 62, DEBUG_ASSIGN = 63,
        DEBUG_VALUE_SIMPLE = 64, DEBUG_LABEL = 65, DEBUG_DECLARE_VALUE = 66,
    }
}

codes! {
    /// The records of METADATA, METADATA_KINDS and METADATA_ATTACHMENTS.
    metadata {
        STRING_OLD = 1, VALUE = 2, NODE = 3, NAME = 4, DISTINCT_NODE = 5, KIND = 6,
        LOCATION = 7, NODE_OLD = 8, FUNCTION_NODE_OLD = 9, NAMED_NODE = 10, ATTACHMENT = 11,
        GENERIC_DEBUG = 12, SUBRANGE = 13, ENUMERATOR = 14, BASIC_TYPE = 15, FILE = 16,
        DERIVED_TYPE = 17, COMPOSITE_TYPE = 18, SUBROUTINE_TYPE = 19, COMPILE_UNIT = 20,
        SUBPROGRAM = 21, LEXICAL_BLOCK = 22, LEXICAL_BLOCK_FILE = 23, NAMESPACE = 24,
        TEMPLATE_TYPE = 25, TEMPLATE_VALUE = 26, GLOBAL_VARIABLE = 27, LOCAL_VARIABLE = 28,
        EXPRESSION = 29, OBJC_PROPERTY = 30, IMPORTED_ENTITY = 31, MODULE = 32, MACRO = 33,
        MACRO_FILE = 34, STRINGS = 35, GLOBAL_ATTACHMENT = 36,
        GLOBAL_VARIABLE_EXPRESSION = 37, INDEX_OFFSET = 38, INDEX = 39, LABEL = 40,
        STRING_TYPE = 41, COMMON_BLOCK = 44, GENERIC_SUBRANGE = 45, ARGUMENT_LIST = 46,
        ASSIGN_ID = 47, SUBRANGE_TYPE = 48, FIXED_POINT_TYPE = 49,
    }
}

codes! {
    /// The records of VALUE_NAMES.
    value_name {
        VALUE = 1, BLOCK = 2, FUNCTION = 3, COMBINED = 5,
    }
}

codes! {
    /// The records of USE_LISTS.
    use_list {
        VALUE = 1, BLOCK = 2,
    }
}

codes! {
    /// The records of MODULE_PATHS.
    module_path {
        PATH = 1, HASH = 2,
    }
}

codes! {
    /// The records of THIN_LTO_SUMMARY and FULL_LTO_SUMMARY.
    summary {
        FUNCTION = 1, FUNCTION_WITH_HOTNESS = 2, VARIABLE = 3, COMBINED_FUNCTION = 4,
        COMBINED_FUNCTION_WITH_HOTNESS = 5, COMBINED_VARIABLE = 6, ALIAS = 7,
        COMBINED_ALIAS = 8, COMBINED_ORIGINAL_NAME = 9, VERSION = 10, TYPE_TESTS = 11,
        TYPE_TEST_ASSUME_VCALLS = 12, TYPE_CHECKED_LOAD_VCALLS = 13,
        TYPE_TEST_ASSUME_CONST_VCALL = 14, TYPE_CHECKED_LOAD_CONST_VCALL = 15,
        VALUE_GUID = 16, CFI_FUNCTION_DEFS = 17, CFI_FUNCTION_DECLS = 18,
        FUNCTION_WITH_FREQUENCY = 19, FLAGS = 20, TYPE_ID = 21, TYPE_ID_VTABLES = 22,
        VTABLE = 23, BLOCK_COUNT = 24, PARAMETER_ACCESS = 25, CALLSITE = 26,
        ALLOCATION = 27, COMBINED_CALLSITE = 28, COMBINED_ALLOCATION = 29, STACK_IDS = 30,
        ALLOCATION_CONTEXT_IDS = 31, CONTEXT_RADIX_TREE = 32,
        COMBINED_ALLOCATION_NO_CONTEXT = 33,
    }
}

codes! {
    /// The records of BUNDLE_TAGS and SYNC_SCOPES.
    name_list {
        NAME = 1,
    }
}

codes! {
    /// The records of STRTAB and SYMTAB.
    table {
        BLOB = 1,
    }
}
