//! The kinds of node. `KIND = "keyword": category, ownership, first release, record(code, version, lengths), tags
//! => { fields }`, and for each field, in the order that LLVM prints them, `KEY: type, if absent, when printed, first
//! release, slot in the record`.
//!
//! A field whose name is new declares it in its row, as `KEY = "name"`. A new kind goes last.
//! `cargo xtask regen` then gives it a setter and a getter in `debug_info`.

use super::field::Absent::*;
use super::field::FieldType::{self, *};
use super::field::Printed::*;
use super::record::Slot::*;
use super::{Category, FieldSpec, Kinds, NodeSpec, Ownership, Tags};
use crate::spec::dwarf::{self, Vocabulary};

const U16: FieldType = Unsigned(u16::MAX as u64);
const U32: FieldType = Unsigned(u32::MAX as u64);
const U64: FieldType = Unsigned(u64::MAX);
const I32: FieldType = Signed(32);
const I64: FieldType = Signed(64);
const TAG: FieldType = Word(Vocabulary::Tag);
const LANGUAGE: FieldType = Word(Vocabulary::Language);
const FLAGS: FieldType = Flags(Vocabulary::Flag);
const FILE: FieldType = Node(Kinds::of(&[MdKind::File]));
const TUPLE: FieldType = Node(Kinds::of(&[MdKind::Tuple]));
const TYPE: FieldType = Node(Kinds::TYPES);
const SCOPE: FieldType = Node(Kinds::SCOPES);
pub(super) const LOCAL_SCOPES: Kinds = Kinds::of(&[MdKind::Subprogram, MdKind::LexicalBlock, MdKind::LexicalBlockFile]);
const LOCAL_SCOPE: FieldType = Node(LOCAL_SCOPES);
const BOUND: FieldType = Bound(Kinds::of(&[MdKind::LocalVariable, MdKind::GlobalVariable, MdKind::Expression]));
const RETAINED: Kinds =
    Kinds::TYPES.and(&[MdKind::LocalVariable, MdKind::Label, MdKind::ImportedEntity, MdKind::GlobalVariableExpression]);

nodes! {
    keys {
        Align = "align", Allocated = "allocated", Annotations = "annotations", ApiNotes = "apinotes", Arg = "arg",
        Associated = "associated", AtomGroup = "atomGroup", AtomRank = "atomRank", Attributes = "attributes",
        BaseType = "baseType", Bias = "bias", BitStride = "bitStride", Cc = "cc", Checksum = "checksum",
        ChecksumKind = "checksumkind", Column = "column", ConfigMacros = "configMacros",
        ContainingType = "containingType", CoroSuspendIdx = "coroSuspendIdx", Count = "count",
        DataLocation = "dataLocation", DataSize = "dataSize", DebugInfoForProfiling = "debugInfoForProfiling",
        Declaration = "declaration", Defaulted = "defaulted", Denominator = "denominator", Directory = "directory",
        Discriminator = "discriminator", DwarfAddressSpace = "dwarfAddressSpace", DwoId = "dwoId",
        Elements = "elements", EmissionKind = "emissionKind", Encoding = "encoding", Entity = "entity",
        EnumKind = "enumKind", Enums = "enums", ExportSymbols = "exportSymbols", Expr = "expr", ExtraData = "extraData",
        Factor = "factor", File = "file", Filename = "filename", Flags = "flags", Getter = "getter",
        Globals = "globals", Header = "header", Identifier = "identifier", Imports = "imports",
        IncludePath = "includePath", InlinedAt = "inlinedAt", IsArtificial = "isArtificial", IsDecl = "isDecl",
        IsDefinition = "isDefinition", IsImplicitCode = "isImplicitCode", IsLocal = "isLocal",
        IsOptimized = "isOptimized", IsUnsigned = "isUnsigned", KeyInstructions = "keyInstructions", Kind = "kind",
        Language = "language", Line = "line", LinkageName = "linkageName", LowerBound = "lowerBound", Macros = "macros",
        Name = "name", NameTableKind = "nameTableKind", Nodes = "nodes", NumExtraInhabitants = "num_extra_inhabitants",
        Numerator = "numerator", Offset = "offset", Operands = "operands", Producer = "producer",
        PtrAuthAuthenticatesNullValues = "ptrAuthAuthenticatesNullValues",
        PtrAuthExtraDiscriminator = "ptrAuthExtraDiscriminator",
        PtrAuthIsAddressDiscriminated = "ptrAuthIsAddressDiscriminated", PtrAuthIsaPointer = "ptrAuthIsaPointer",
        PtrAuthKey = "ptrAuthKey", RangesBaseAddress = "rangesBaseAddress", Rank = "rank",
        RetainedNodes = "retainedNodes", RetainedTypes = "retainedTypes", RuntimeLang = "runtimeLang",
        RuntimeVersion = "runtimeVersion", Scope = "scope", ScopeLine = "scopeLine", Sdk = "sdk", Setter = "setter",
        Size = "size", Source = "source", SourceLanguageName = "sourceLanguageName",
        SourceLanguageVersion = "sourceLanguageVersion", SpFlags = "spFlags", Specification = "specification",
        SplitDebugFilename = "splitDebugFilename", SplitDebugInlining = "splitDebugInlining", Stride = "stride",
        StringLength = "stringLength", StringLengthExpression = "stringLengthExpression",
        StringLocationExpression = "stringLocationExpression", Sysroot = "sysroot", Tag = "tag",
        TargetFuncName = "targetFuncName", TemplateParams = "templateParams", ThisAdjustment = "thisAdjustment",
        ThrownTypes = "thrownTypes", Type = "type", Types = "types", Unit = "unit", UpperBound = "upperBound",
        Value = "value", Var = "var", VirtualIndex = "virtualIndex", Virtuality = "virtuality",
        VtableHolder = "vtableHolder",
    }

    Tuple = "tuple": Other, Owned, 14, record(3, 0, [0]), Tags::Implied => {}
    AssignId = "DIAssignID": Other, Owned, 16, record(47, 0, [1]), Tags::Implied => {}
    BasicType = "DIBasicType": Type, Shared, 14, record(15, 0, [6, 7, 8, 9, 12]),
    tags![base_type, unspecified_type, string_type] => {
        Tag: TAG, Number(dwarf::TAG_BASE_TYPE), NonDefault, 14, At(1);
        Name: Text, Zero, NonDefault, 14, At(2);
        Scope: SCOPE, Zero, NonDefault, 23, At(11);
        File: FILE, Zero, NonDefault, 23, At(9);
        Line: U32, Zero, NonDefault, 23, At(10);
        Size: Size, Zero, NonDefault, 14, At(3);
        Align: U32, Zero, NonDefault, 14, At(4);
        DataSize: U32, Zero, NonDefault, 22, At(8);
        Encoding: Word(Vocabulary::Encoding), Zero, NonDefault, 14, At(5);
        NumExtraInhabitants: U32, Zero, NonDefault, 20, At(7);
        Flags: FLAGS, Zero, NonDefault, 14, At(6);
    }
    CommonBlock = "DICommonBlock": Scope, Shared, 14, record(44, 0, [6]), Tags::Implied => {
        Scope: SCOPE, Required, Always, 14, At(1);
        Declaration: Metadata, Zero, Always, 14, At(2);
        Name: Text, Zero, NonDefault, 14, At(3);
        File: Metadata, Zero, NonDefault, 14, At(4);
        Line: U32, Zero, NonDefault, 14, At(5);
    }
    CompileUnit = "DICompileUnit": Scope, Shared, 14, record(20, 0, [22, 23, 24]), Tags::Implied => {
        Language: LANGUAGE, Unless(MdKey::SourceLanguageName), NonDefault, 14, Unmarked(1);
        SourceLanguageName: Word(Vocabulary::LanguageName), Unless(MdKey::Language), NonDefault, 22, Marked(1);
        SourceLanguageVersion: U32, Beside(MdKey::SourceLanguageName), NonDefault, 22, At(22);
        File: FILE, NonNull, Always, 14, At(2);
        Producer: Text, Zero, NonDefault, 14, At(3);
        IsOptimized: Bool, Zero, Always, 14, At(4);
        Flags: Text, Zero, NonDefault, 14, At(5);
        RuntimeVersion: U32, Zero, Always, 14, At(6);
        SplitDebugFilename: Text, Zero, NonDefault, 14, At(7);
        EmissionKind: Word(Vocabulary::Emission), Zero, Always, 14, At(8);
        Enums: List(Kinds::of(&[MdKind::CompositeType])), Zero, NonDefault, 14, At(9);
        RetainedTypes: List(Kinds::TYPES.and(&[MdKind::Subprogram])), Zero, NonDefault, 14, At(10);
        Globals: List(Kinds::of(&[MdKind::GlobalVariableExpression])), Zero, NonDefault, 14, At(12);
        Imports: List(Kinds::of(&[MdKind::ImportedEntity])), Zero, NonDefault, 14, At(13);
        Macros: List(Kinds::MACROS), Zero, NonDefault, 14, At(15);
        DwoId: U64, Zero, NonDefault, 14, At(14);
        SplitDebugInlining: Bool, Number(1), NonDefault, 14, At(16);
        DebugInfoForProfiling: Bool, Zero, NonDefault, 14, At(17);
        NameTableKind: Word(Vocabulary::NameTable), Zero, NonDefault, 14, At(18);
        RangesBaseAddress: Bool, Zero, NonDefault, 14, At(19);
        Sysroot: Text, Zero, NonDefault, 14, At(20);
        Sdk: Text, Zero, NonDefault, 14, At(21);
        Dialect = "dialect": Word(Vocabulary::Dialect), Zero, NonDefault, 23, At(23);
    }
    CompositeType = "DICompositeType": Type, Shared, 14, record(18, 2, [16, 17, 18, 20, 21, 22, 23, 24, 25, 26]), tags![
        array_type, structure_type, union_type, enumeration_type, class_type, variant_part, variant since 21, namelist
    ] => {
        Tag: TAG, Required, Always, 14, At(1);
        Name: Text, Zero, NonDefault, 14, At(2);
        Scope: SCOPE, Zero, NonDefault, 14, At(5);
        File: FILE, Zero, NonDefault, 14, At(3);
        Line: U32, Zero, NonDefault, 14, At(4);
        BaseType: TYPE, Zero, NonDefault, 14, At(6);
        Size: Size, Zero, NonDefault, 14, At(7);
        Align: U32, Zero, NonDefault, 14, At(8);
        Offset: Size, Zero, NonDefault, 14, At(9);
        NumExtraInhabitants: U32, Zero, NonDefault, 20, At(22);
        Flags: FLAGS, Zero, NonDefault, 14, At(10);
        Elements: TUPLE, Zero, NonDefault, 14, At(11);
        RuntimeLang: LANGUAGE, Zero, NonDefault, 14, At(12);
        VtableHolder: TYPE, Zero, NonDefault, 14, At(13);
        TemplateParams: TUPLE, Zero, NonDefault, 14, At(14);
        Identifier: Text, Zero, NonDefault, 14, At(15);
        Discriminator: Metadata, Zero, NonDefault, 14, At(16);
        DataLocation: Metadata, Zero, NonDefault, 14, At(17);
        Associated: Metadata, Zero, NonDefault, 14, At(18);
        Allocated: Metadata, Zero, NonDefault, 14, At(19);
        Rank: Bound(Kinds::ALL), Unset, NonDefault, 14, At(20);
        Annotations: Metadata, Zero, NonDefault, 14, At(21);
        Specification: Metadata, Zero, NonDefault, 20, At(23);
        EnumKind: Word(Vocabulary::EnumKind), Unset, NonDefault, 21, OrOnes(24, 32);
        BitStride: Metadata, Zero, NonDefault, 21, At(25);
    }
    DerivedType = "DIDerivedType": Type, Shared, 14, record(17, 0, [12, 13, 14, 15]), tags![
        typedef, pointer_type, ptr_to_member_type, reference_type, rvalue_reference_type, const_type, immutable_type,
        volatile_type, restrict_type, atomic_type, LLVM_ptrauth_type, member, variable, inheritance, friend, set_type,
        template_alias since 19
    ] => {
        Tag: TAG, Required, Always, 14, At(1);
        Name: Text, Zero, NonDefault, 14, At(2);
        Scope: SCOPE, Zero, NonDefault, 14, At(5);
        File: FILE, Zero, NonDefault, 14, At(3);
        Line: U32, Zero, NonDefault, 14, At(4);
        BaseType: TYPE, Required, Always, 14, At(6);
        Size: Size, Zero, NonDefault, 14, At(7);
        Align: U32, Zero, NonDefault, 14, At(8);
        Offset: Size, Zero, NonDefault, 14, At(9);
        Flags: FLAGS, Zero, NonDefault, 14, At(10);
        ExtraData: Metadata, Zero, NonDefault, 14, At(11);
        DwarfAddressSpace: U32, Unset, NonDefault, 14, PlusOne(12);
        Annotations: Metadata, Zero, NonDefault, 14, At(13);
        PtrAuthKey: Unsigned(7), Zero, NonDefault, 19, Bits(14, 0, 4);
        PtrAuthIsAddressDiscriminated: Bool, Zero, IfPtrAuth, 19, Bits(14, 4, 1);
        PtrAuthExtraDiscriminator: U16, Zero, NonDefault, 19, Bits(14, 5, 16);
        PtrAuthIsaPointer: Bool, Zero, IfPtrAuth, 19, Bits(14, 21, 1);
        PtrAuthAuthenticatesNullValues: Bool, Zero, IfPtrAuth, 19, Bits(14, 22, 1);
    }
    Enumerator = "DIEnumerator": Other, Shared, 14, record(14, 4, [3]), Tags::Implied => {
        Name: Text, Required, Always, 14, At(2);
        Value: AnyInteger, Required, Always, 14, At(1);
        IsUnsigned: Bool, Zero, NonDefault, 14, Bits(0, 1, 1);
    }
    Expression = "DIExpression": Other, Shared, 14, record(29, 6, [1]), Tags::Implied => {}
    File = "DIFile": Scope, Shared, 14, record(16, 0, [3, 5, 6]), Tags::Implied => {
        Filename: Text, Required, Always, 14, At(1);
        Directory: Text, Required, Always, 14, At(2);
        ChecksumKind: Word(Vocabulary::Checksum), Beside(MdKey::Checksum), NonDefault, 14, At(3);
        Checksum: Text, Beside(MdKey::ChecksumKind), NonDefault, 14, At(4);
        Source: Text, Unset, NonDefault, 14, At(5);
    }
    FixedPointType = "DIFixedPointType": Type, Shared, 21, record(49, 0, [11, 14]), tags![base_type] => {
        Tag: TAG, Number(dwarf::TAG_BASE_TYPE), NonDefault, 21, At(1);
        Name: Text, Zero, NonDefault, 21, At(2);
        Scope: SCOPE, Zero, NonDefault, 23, At(13);
        File: FILE, Zero, NonDefault, 23, At(11);
        Line: U32, Zero, NonDefault, 23, At(12);
        Size: Size, Zero, NonDefault, 21, At(3);
        Align: U32, Zero, NonDefault, 21, At(4);
        Encoding: Word(Vocabulary::Encoding), Zero, NonDefault, 21, At(5);
        Flags: FLAGS, Zero, NonDefault, 21, At(6);
        Kind: Word(Vocabulary::FixedPointKind), Zero, Always, 21, At(7);
        Factor: I64, Zero, NonDefault, 21, At(8);
        Numerator: AnyInteger, Zero, IfRational, 21, At(9);
        Denominator: AnyInteger, Zero, IfRational, 21, At(10);
    }
    GenericSubrange = "DIGenericSubrange": Other, Shared, 14, record(45, 0, [5]), Tags::Implied => {
        Count: BOUND, Unset, NonDefault, 14, At(1);
        LowerBound: BOUND, Unset, NonDefault, 14, At(2);
        UpperBound: BOUND, Unset, NonDefault, 14, At(3);
        Stride: BOUND, Unset, NonDefault, 14, At(4);
    }
    GlobalVariable = "DIGlobalVariable": Other, Shared, 14, record(27, 4, [12, 13]), Tags::Implied => {
        Name: Text, Zero, NonDefault, 14, At(2);
        LinkageName: Text, Zero, NonDefault, 14, At(3);
        Scope: Metadata, Zero, Always, 14, At(1);
        File: FILE, Zero, NonDefault, 14, At(4);
        Line: U32, Zero, NonDefault, 14, At(5);
        Type: TYPE, Zero, NonDefault, 14, At(6);
        IsLocal: Bool, Zero, Always, 14, At(7);
        IsDefinition: Bool, Number(1), Always, 14, At(8);
        Declaration: Metadata, Zero, NonDefault, 14, At(9);
        TemplateParams: TUPLE, Zero, NonDefault, 14, At(10);
        Align: U32, Zero, NonDefault, 14, At(11);
        Annotations: Metadata, Zero, NonDefault, 14, At(12);
    }
    GlobalVariableExpression = "DIGlobalVariableExpression": Other, Shared, 14, record(37, 0, [3]), Tags::Implied => {
        Var: Node(Kinds::of(&[MdKind::GlobalVariable])), Required, NonDefault, 14, At(1);
        Expr: Node(Kinds::of(&[MdKind::Expression])), Required, NonDefault, 14, At(2);
    }
    ImportedEntity = "DIImportedEntity": Other, WithScope, 14, record(31, 0, [7, 8]),
    tags![imported_module, imported_declaration] => {
        Tag: TAG, Required, Always, 14, At(1);
        Name: Text, Zero, NonDefault, 14, At(5);
        Scope: SCOPE, Required, Always, 14, At(2);
        Entity: Metadata, Zero, NonDefault, 14, At(3);
        File: Metadata, Zero, NonDefault, 14, At(6);
        Line: U32, Zero, NonDefault, 14, At(4);
        Elements: TUPLE, Zero, NonDefault, 14, At(7);
    }
    Label = "DILabel": Other, WithScope, 14, record(40, 0, [5, 7]), Tags::Implied => {
        Scope: LOCAL_SCOPE, NonNull, Always, 14, At(1);
        Name: Text, Required, NonDefault, 14, At(2);
        File: FILE, Required, NonDefault, 14, At(3);
        Line: U32, Required, AlwaysFrom(23), 14, At(4);
        Column: U16, Zero, NonDefault, 21, At(5);
        IsArtificial: Bool, Zero, NonDefault, 21, Bits(0, 1, 1);
        CoroSuspendIdx: U64, Unset, NonDefault, 21, OrOnes(6, 64);
    }
    LexicalBlock = "DILexicalBlock": Scope, WithScope, 14, record(22, 0, [5]), Tags::Implied => {
        Scope: LOCAL_SCOPE, NonNull, Always, 14, At(1);
        File: FILE, Zero, NonDefault, 14, At(2);
        Line: U32, Zero, NonDefault, 14, At(3);
        Column: U16, Zero, NonDefault, 14, At(4);
    }
    LexicalBlockFile = "DILexicalBlockFile": Scope, WithScope, 14, record(23, 0, [4]), Tags::Implied => {
        Scope: LOCAL_SCOPE, NonNull, Always, 14, At(1);
        File: FILE, Zero, NonDefault, 14, At(2);
        Discriminator: U32, Required, Always, 14, At(3);
    }
    LocalVariable = "DILocalVariable": Other, WithScope, 14, record(28, 2, [9, 10]), Tags::Implied => {
        Name: Text, Zero, NonDefault, 14, At(2);
        Arg: U16, Zero, NonDefault, 14, At(6);
        Scope: LOCAL_SCOPE, NonNull, Always, 14, At(1);
        File: FILE, Zero, NonDefault, 14, At(3);
        Line: U32, Zero, NonDefault, 14, At(4);
        Type: TYPE, Zero, NonDefault, 14, At(5);
        Flags: FLAGS, Zero, NonDefault, 14, At(7);
        Align: U32, Zero, NonDefault, 14, At(8);
        Annotations: Metadata, Zero, NonDefault, 14, At(9);
    }
    Location = "DILocation": Other, Owned, 14, record(7, 0, [5, 6, 8]), Tags::Implied => {
        Line: U32, Zero, Always, 14, At(1);
        Column: U16, Zero, NonDefault, 14, At(2);
        Scope: LOCAL_SCOPE, NonNull, Always, 14, NeverNull(3);
        InlinedAt: Node(Kinds::of(&[MdKind::Location])), Zero, NonDefault, 14, At(4);
        IsImplicitCode: Bool, Zero, NonDefault, 14, At(5);
        AtomGroup: U64, Zero, NonDefault, 21, At(6);
        AtomRank: Unsigned(0xff), Zero, NonDefault, 21, At(7);
    }
    Macro = "DIMacro": Other, Shared, 14, record(33, 0, [5]), Tags::Implied => {
        Type: Word(Vocabulary::Macinfo), Required, Always, 14, At(1);
        Line: U32, Zero, NonDefault, 14, At(2);
        Name: Text, Required, NonDefault, 14, At(3);
        Value: Text, Zero, NonDefault, 14, At(4);
    }
    MacroFile = "DIMacroFile": Other, Shared, 14, record(34, 0, [5]), Tags::Implied => {
        Type: Word(Vocabulary::Macinfo), Number(dwarf::MACINFO_START_FILE), Never, 14, At(1);
        Line: U32, Zero, NonDefault, 14, At(2);
        File: FILE, Required, Always, 14, At(3);
        Nodes: Metadata, Zero, NonDefault, 14, At(4);
    }
    Module = "DIModule": Scope, Shared, 14, record(32, 0, [9]), Tags::Implied => {
        Scope: Metadata, Required, Always, 14, At(2);
        Name: Text, Required, NonDefault, 14, At(3);
        ConfigMacros: Text, Zero, NonDefault, 14, At(4);
        IncludePath: Text, Zero, NonDefault, 14, At(5);
        ApiNotes: Text, Zero, NonDefault, 14, At(6);
        File: Metadata, Zero, NonDefault, 14, At(1);
        Line: U32, Zero, NonDefault, 14, At(7);
        IsDecl: Bool, Zero, NonDefault, 14, At(8);
    }
    Namespace = "DINamespace": Scope, Shared, 14, record(24, 0, [3]), Tags::Implied => {
        Name: Text, Zero, NonDefault, 14, At(2);
        Scope: SCOPE, Required, Always, 14, At(1);
        ExportSymbols: Bool, Zero, NonDefault, 14, Bits(0, 1, 1);
    }
    ObjCProperty = "DIObjCProperty": Other, Shared, 14, record(30, 0, [8]), Tags::Implied => {
        Name: Text, Zero, NonDefault, 14, At(1);
        File: FILE, Zero, NonDefault, 14, At(2);
        Line: U32, Zero, NonDefault, 14, At(3);
        Setter: Text, Zero, NonDefault, 14, At(4);
        Getter: Text, Zero, NonDefault, 14, At(5);
        Attributes: U32, Zero, NonDefault, 14, At(6);
        Type: TYPE, Zero, NonDefault, 14, At(7);
    }
    StringType = "DIStringType": Type, Shared, 14, record(41, 0, [9]), tags![string_type] => {
        Tag: TAG, Number(dwarf::TAG_STRING_TYPE), NonDefault, 14, At(1);
        Name: Text, Zero, NonDefault, 14, At(2);
        StringLength: Metadata, Zero, NonDefault, 14, At(3);
        StringLengthExpression: Metadata, Zero, NonDefault, 14, At(4);
        StringLocationExpression: Metadata, Zero, NonDefault, 14, At(5);
        Size: Size, Zero, NonDefault, 14, At(6);
        Align: U32, Zero, NonDefault, 14, At(7);
        Encoding: Word(Vocabulary::Encoding), Zero, NonDefault, 14, At(8);
    }
    Subprogram = "DISubprogram": Scope, IfCopied, 14, record(21, 6, [18, 19, 20, 21]), Tags::Implied => {
        Name: Text, Zero, NonDefault, 14, At(2);
        LinkageName: Text, Zero, NonDefault, 14, At(3);
        Scope: SCOPE, Zero, Always, 14, At(1);
        File: FILE, Zero, NonDefault, 14, At(4);
        Line: U32, Zero, NonDefault, 14, At(5);
        Type: Node(Kinds::of(&[MdKind::SubroutineType])), NonNullFrom(23), NonDefault, 14, At(6);
        IsLocal: Bool, Zero, Never, 14, Bits(9, 2, 1);
        IsDefinition: Bool, Number(1), Never, 14, Bits(9, 3, 1);
        ScopeLine: U32, Zero, NonDefault, 14, At(7);
        ContainingType: TYPE, Zero, NonDefault, 14, At(8);
        Virtuality: Word(Vocabulary::Virtuality), Zero, Never, 14, Bits(9, 0, 2);
        VirtualIndex: U32, Zero, IfVirtual, 14, At(10);
        ThisAdjustment: I32, Zero, NonDefault, 14, At(16);
        Flags: FLAGS, Zero, NonDefault, 14, At(11);
        SpFlags: Flags(Vocabulary::SubprogramFlag), Unset, Always, 14, At(9);
        IsOptimized: Bool, Zero, Never, 14, Bits(9, 4, 1);
        Unit: Node(Kinds::of(&[MdKind::CompileUnit])), Zero, NonDefault, 14, At(12);
        TemplateParams: TUPLE, Zero, NonDefault, 14, At(13);
        Declaration: Node(Kinds::of(&[MdKind::Subprogram])), Zero, NonDefault, 14, At(14);
        RetainedNodes: List(RETAINED), Zero, NonDefault, 14, At(15);
        ThrownTypes: TUPLE, Zero, NonDefault, 14, At(17);
        Annotations: Metadata, Zero, NonDefault, 14, At(18);
        TargetFuncName: Text, Zero, NonDefault, 15, At(19);
        KeyInstructions: Bool, Zero, NonDefault, 21, At(20);
    }
    Subrange = "DISubrange": Other, Shared, 14, record(13, 4, [5]), Tags::Implied => {
        Count: BOUND, Unset, NonDefault, 14, At(1);
        LowerBound: BOUND, Unset, NonDefault, 14, At(2);
        UpperBound: BOUND, Unset, NonDefault, 14, At(3);
        Stride: BOUND, Unset, NonDefault, 14, At(4);
    }
    SubrangeType = "DISubrangeType": Type, Shared, 21, record(48, 0, [13]), Tags::Implied => {
        Name: Text, Zero, NonDefault, 21, At(1);
        Scope: SCOPE, Zero, NonDefault, 21, At(4);
        File: FILE, Zero, NonDefault, 21, At(2);
        Line: U32, Zero, NonDefault, 21, At(3);
        Size: Size, Zero, NonDefault, 21, At(5);
        Align: U32, Zero, NonDefault, 21, At(6);
        Flags: FLAGS, Zero, NonDefault, 21, At(7);
        BaseType: TYPE, Zero, Always, 21, At(8);
        LowerBound: Bound(Kinds::ALL), Unset, NonDefault, 21, At(9);
        UpperBound: Bound(Kinds::ALL), Unset, NonDefault, 21, At(10);
        Stride: Bound(Kinds::ALL), Unset, NonDefault, 21, At(11);
        Bias: Bound(Kinds::ALL), Unset, NonDefault, 21, At(12);
    }
    SubroutineType = "DISubroutineType": Type, Shared, 14, record(19, 2, [3, 4]), Tags::Implied => {
        Flags: FLAGS, Zero, NonDefault, 14, At(1);
        Cc: Word(Vocabulary::Convention), Zero, NonDefault, 14, At(3);
        Types: List(Kinds::TYPES), Required, Always, 14, At(2);
    }
    TemplateTypeParameter = "DITemplateTypeParameter": Other, Shared, 14, record(25, 0, [3, 4]), Tags::Implied => {
        Name: Text, Zero, NonDefault, 14, At(1);
        Type: TYPE, Required, Always, 14, At(2);
        Defaulted: Bool, Zero, NonDefault, 14, At(3);
    }
    TemplateValueParameter = "DITemplateValueParameter": Other, Shared, 14, record(26, 0, [6]), tags![
        template_value_parameter, GNU_template_template_param, GNU_template_parameter_pack
    ] => {
        Tag: TAG, Number(dwarf::TAG_TEMPLATE_VALUE_PARAMETER), NonDefault, 14, At(1);
        Name: Text, Zero, NonDefault, 14, At(2);
        Type: TYPE, Zero, NonDefault, 14, At(3);
        Defaulted: Bool, Zero, NonDefault, 14, At(4);
        Value: Metadata, Required, Always, 14, At(5);
    }
    GenericDINode = "GenericDINode": Other, Owned, 14, record(12, 0, [4]), Tags::Any => {
        Tag: TAG, Required, Always, 14, At(1);
        Header: Text, Zero, NonDefault, 14, At(3);
        Operands: Operands, Zero, NonDefault, 14, At(4);
    }
}
