//! LLVM's block IDs and record codes. The codes of attributes and debug nodes are columns of their tables, and those of
//! regular instructions are in their annotations.

/// What follows the LLVM releases in the producer string of a file that this library wrote.
pub const OUR_PRODUCER: &str = "by ir-core";
pub const MAGIC: &[u8; 4] = b"BC\xC0\xDE";
/// The magic number of Darwin's wrapper header, which gives the offset of the bitcode.
pub const WRAPPER_MAGIC: &[u8; 4] = b"\xDE\xC0\x17\x0B";

macro_rules! codes {
    ($($group:ident { $($name:ident = $code:literal),* $(,)? })*) => {$(
        pub mod $group { $(pub const $name: u32 = $code;)* }
    )*};
}

codes! {
    block {
        MODULE = 8, ATTRIBUTE_LISTS = 9, ATTRIBUTE_GROUPS = 10, CONSTANTS = 11, FUNCTION = 12, IDENTIFICATION = 13,
        VALUE_NAMES = 14, METADATA = 15, ATTACHMENTS = 16, TYPES = 17, USE_LISTS = 18, THIN_LTO_SUMMARY = 20,
        BUNDLE_TAGS = 21, METADATA_KINDS = 22, STRING_TABLE = 23, FULL_LTO_SUMMARY = 24, SYMBOL_TABLE = 25,
        SYNC_SCOPES = 26,
    }
    identification { PRODUCER = 1, EPOCH = 2 }
    module {
        VERSION = 1, TRIPLE = 2, DATA_LAYOUT = 3, ASM = 4, SECTION_NAME = 5, VARIABLE = 7, FUNCTION = 8, GC_NAME = 11,
        COMDAT = 12, NAMES_OFFSET = 13, ALIAS = 14, SOURCE_FILENAME = 16, HASH = 17, IFUNC = 18, ASM_PROPERTY = 19, GUID_LIST = 20,
    }
    attributes { LIST = 2, GROUP = 3 }
    types {
        COUNT = 1, VOID = 2, LABEL = 5, OPAQUE = 6, INTEGER = 7, TYPED_POINTER = 8, ARRAY = 11, VECTOR = 12,
        METADATA = 16, X86_MMX = 17, LITERAL_STRUCT = 18, NAME = 19, IDENTIFIED_STRUCT = 20, FUNCTION = 21, TOKEN = 22,
        X86_AMX = 24, POINTER = 25, TARGET = 26, BYTE = 27,
    }
    constant {
        SET_TYPE = 1, NULL = 2, UNDEF = 3, INTEGER = 4, WIDE_INTEGER = 5, FLOAT = 6, AGGREGATE = 7, STRING = 8,
        C_STRING = 9, BINARY = 10, CAST = 11, PLAIN_GEP = 12, SELECT = 13, EXTRACT_ELEMENT = 14, INSERT_ELEMENT = 15,
        SHUFFLE = 16, COMPARE = 17, RESIZING_SHUFFLE = 19, INBOUNDS_GEP = 20, BLOCK_ADDRESS = 21, DATA = 22,
        GEP_IN_RANGE_INDEX = 24, UNARY = 25, POISON = 26, DSO_LOCAL_EQUIVALENT = 27, NO_CFI = 29, INLINE_ASM = 30,
        GEP_IN_RANGE = 31, GEP = 32, PTRAUTH = 33, PTRAUTH_WITH_SYMBOL = 34, BYTE = 35, WIDE_BYTE = 36,
    }
    metadata {
        VALUE = 2, NAME = 4, DISTINCT_TUPLE = 5, KIND = 6, NAMED = 10, ATTACHMENT = 11, STRINGS = 35,
        GLOBAL_ATTACHMENT = 36, INDEX_OFFSET = 38, INDEX = 39, ARG_LIST = 46,
    }
    function {
        BLOCK_COUNT = 1, BINARY = 2, CAST = 3, INSERT_ELEMENT = 7, SHUFFLE = 8, RET = 10, BR = 11, SWITCH = 12,
        INVOKE = 13, PHI = 16, ALLOCA = 19, LOAD = 20, VA_ARG = 23, EXTRACT_VALUE = 26, INSERT_VALUE = 27, COMPARE = 28,
        SELECT = 29, INDIRECT_BR = 31, SAME_LOCATION = 33, CALL = 34, LOCATION = 35, FENCE = 36, ATOMIC_LOAD = 41,
        GEP = 43, STORE = 44, ATOMIC_STORE = 45, CMP_XCHG = 46, LANDING_PAD = 47, CLEANUP_RET = 48, CATCH_RET = 49,
        CATCH_PAD = 50, CLEANUP_PAD = 51, CATCH_SWITCH = 52, BUNDLE = 55, UNARY = 56, CALL_BR = 57, ATOMIC_RMW = 59,
        BLOCK_ADDRESS_USERS = 60, DBG_ASSIGN = 63, DBG_DIRECT_VALUE = 64, DBG_LABEL = 65,
    }
    summary {
        FUNCTION = 2, VARIABLE = 3, ALIAS = 7, VERSION = 10, TYPE_TESTS = 11, ASSUMED_CALLS = 12, CHECKED_CALLS = 13,
        ASSUMED_CONSTANT_CALL = 14, CHECKED_CONSTANT_CALL = 15, FOREIGN_GLOBAL = 16, FLAGS = 20, TYPE_MEMBERS = 22,
        VTABLE = 23, BLOCK_COUNT = 24,
    }
    names { VALUE = 1, BLOCK = 2 }
}

/// The only record of a string table, and of a list of bundle tags or sync scopes.
pub const ENTRY: u32 = 1;
/// The version of a module whose names are in the string table, and whose operands are relative.
pub const MODULE_VERSION: u64 = 2;
/// The version of a summary in LLVM 14. Later releases read it too, and their versions add nothing that is written
/// here.
pub const SUMMARY_VERSION: u64 = 9;

/// The first operand of an attribute in a group record, which says how the attribute is encoded.
pub mod attribute_form {
    pub const FLAG: u64 = 0;
    pub const NUMBER: u64 = 1;
    pub const KEY: u64 = 3;
    pub const KEY_AND_VALUE: u64 = 4;
    pub const TYPE: u64 = 6;
    pub const RANGE: u64 = 7;
    pub const RANGES: u64 = 8;
}

/// The flag bits in the calling-convention operand of a call.
pub mod call {
    pub const TAIL: u64 = 1;
    pub const CONVENTION_SHIFT: u32 = 1;
    pub const MAX_CONVENTION: u64 = 1023;
    pub const MUST_TAIL: u64 = 1 << 14;
    pub const HAS_TYPE: u64 = 1 << 15;
    pub const NO_TAIL: u64 = 1 << 16;
    pub const HAS_FLAGS: u64 = 1 << 17;
    /// An `invoke` has no other bit, and does not shift its convention.
    pub const INVOKE_HAS_TYPE: u64 = 1 << 13;
    /// Before an operand of a bundle that is metadata.
    pub const METADATA_MARK: u64 = 1 << 31;
}

/// The bits of the last fixed operand of an `alloca`. The alignment is split in two around the flags.
pub mod alloca {
    pub const LOW_ALIGN_BITS: u32 = 5;
    pub const IN_ALLOCA: u64 = 1 << 5;
    pub const HAS_TYPE: u64 = 1 << 6;
    pub const SWIFT_ERROR: u64 = 1 << 7;
    pub const HIGH_ALIGN_SHIFT: u32 = 8;
}

/// The bits of the operand of a variable that holds its address space.
pub mod variable {
    pub const CONSTANT: u64 = 1;
    pub const HAS_TYPE: u64 = 2;
    pub const SPACE_SHIFT: u32 = 2;
}

/// A flag in the operand that holds the operation of an `atomicrmw`.
pub const ELEMENTWISE: u64 = 1 << 5;
/// The value of an attribute whose optional size is absent.
pub const NO_SIZE: u64 = u64::MAX;
/// The keys of the properties of module assembly.
pub const ASM_FEATURES: &[u8] = b"target_features";
pub const ASM_CPU: &[u8] = b"target_cpu";
/// A variable's code model is encoded as its index here, plus one.
pub const CODE_MODELS: [&str; 5] = ["tiny", "small", "kernel", "medium", "large"];
/// The sync scopes that every module has. The second is the whole system.
pub const SYNC_SCOPES: [&str; 2] = ["singlethread", ""];

/// The name of a block in error messages.
pub fn block_name(id: u32) -> &'static str {
    match id {
        block::MODULE => "the module",
        block::ATTRIBUTE_LISTS | block::ATTRIBUTE_GROUPS => "the attributes",
        block::CONSTANTS => "the constants",
        block::FUNCTION => "the instructions",
        block::VALUE_NAMES => "the names of values",
        block::METADATA | block::ATTACHMENTS | block::METADATA_KINDS => "the metadata",
        block::TYPES => "the types",
        _ => "the bitcode",
    }
}
