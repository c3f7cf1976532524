//! The kinds of node. `KIND = "keyword": category, ownership, first release { fields }`, and for each field, in the
//! order that LLVM prints them, `KEY: type, if absent, when printed, first release`.
//!
//! A field whose name is new declares it in its row, as `KEY = "name"`. A new kind goes last.

use super::field::Absent::*;
use super::field::FieldType::{self, *};
use super::field::Printed::*;
use super::{Category, FieldSpec, Kinds, NodeSpec, Ownership};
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
const LOCAL_SCOPE: FieldType = Node(Kinds::of(&[MdKind::Subprogram, MdKind::LexicalBlock, MdKind::LexicalBlockFile]));
const BOUND: FieldType = Bound(Kinds::of(&[MdKind::LocalVariable, MdKind::GlobalVariable, MdKind::Expression]));
const RETAINED: Kinds = Kinds::TYPES.and(&[MdKind::LocalVariable, MdKind::Label, MdKind::ImportedEntity]);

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

    Tuple = "tuple": Other, Owned, 14 {}
    AssignId = "DIAssignID": Other, Owned, 16 {}
    BasicType = "DIBasicType": Type, Shared, 14 {
        Tag: TAG, Number(dwarf::TAG_BASE_TYPE), NonDefault, 14;
        Name: Text, Zero, NonDefault, 14;
        Scope: SCOPE, Zero, NonDefault, 23;
        File: FILE, Zero, NonDefault, 23;
        Line: U32, Zero, NonDefault, 23;
        Size: Size, Zero, NonDefault, 14;
        Align: U32, Zero, NonDefault, 14;
        DataSize: U32, Zero, NonDefault, 22;
        Encoding: Word(Vocabulary::Encoding), Zero, NonDefault, 14;
        NumExtraInhabitants: U32, Zero, NonDefault, 20;
        Flags: FLAGS, Zero, NonDefault, 14;
    }
    CommonBlock = "DICommonBlock": Scope, Shared, 14 {
        Scope: SCOPE, Required, Always, 14;
        Declaration: Metadata, Zero, Always, 14;
        Name: Text, Zero, NonDefault, 14;
        File: Metadata, Zero, NonDefault, 14;
        Line: U32, Zero, NonDefault, 14;
    }
    CompileUnit = "DICompileUnit": Scope, Shared, 14 {
        Language: LANGUAGE, Unless(MdKey::SourceLanguageName), NonDefault, 14;
        SourceLanguageName: Word(Vocabulary::LanguageName), Unless(MdKey::Language), NonDefault, 22;
        SourceLanguageVersion: U32, Beside(MdKey::SourceLanguageName), NonDefault, 22;
        File: FILE, NonNull, Always, 14;
        Producer: Text, Zero, NonDefault, 14;
        IsOptimized: Bool, Zero, Always, 14;
        Flags: Text, Zero, NonDefault, 14;
        RuntimeVersion: U32, Zero, Always, 14;
        SplitDebugFilename: Text, Zero, NonDefault, 14;
        EmissionKind: Word(Vocabulary::Emission), Zero, Always, 14;
        Enums: List(Kinds::of(&[MdKind::CompositeType])), Zero, NonDefault, 14;
        RetainedTypes: List(Kinds::TYPES.and(&[MdKind::Subprogram])), Zero, NonDefault, 14;
        Globals: List(Kinds::of(&[MdKind::GlobalVariableExpression])), Zero, NonDefault, 14;
        Imports: List(Kinds::of(&[MdKind::ImportedEntity])), Zero, NonDefault, 14;
        Macros: List(Kinds::ALL), Zero, NonDefault, 14;
        DwoId: U64, Zero, NonDefault, 14;
        SplitDebugInlining: Bool, Number(1), NonDefault, 14;
        DebugInfoForProfiling: Bool, Zero, NonDefault, 14;
        NameTableKind: Word(Vocabulary::NameTable), Zero, NonDefault, 14;
        RangesBaseAddress: Bool, Zero, NonDefault, 14;
        Sysroot: Text, Zero, NonDefault, 14;
        Sdk: Text, Zero, NonDefault, 14;
        Dialect = "dialect": Word(Vocabulary::Dialect), Zero, NonDefault, 23;
    }
    CompositeType = "DICompositeType": Type, Shared, 14 {
        Tag: TAG, Required, Always, 14;
        Name: Text, Zero, NonDefault, 14;
        Scope: SCOPE, Zero, NonDefault, 14;
        File: FILE, Zero, NonDefault, 14;
        Line: U32, Zero, NonDefault, 14;
        BaseType: TYPE, Zero, NonDefault, 14;
        Size: Size, Zero, NonDefault, 14;
        Align: U32, Zero, NonDefault, 14;
        Offset: Size, Zero, NonDefault, 14;
        NumExtraInhabitants: U32, Zero, NonDefault, 20;
        Flags: FLAGS, Zero, NonDefault, 14;
        Elements: TUPLE, Zero, NonDefault, 14;
        RuntimeLang: LANGUAGE, Zero, NonDefault, 14;
        VtableHolder: TYPE, Zero, NonDefault, 14;
        TemplateParams: TUPLE, Zero, NonDefault, 14;
        Identifier: Text, Zero, NonDefault, 14;
        Discriminator: Metadata, Zero, NonDefault, 14;
        DataLocation: Metadata, Zero, NonDefault, 14;
        Associated: Metadata, Zero, NonDefault, 14;
        Allocated: Metadata, Zero, NonDefault, 14;
        Rank: Bound(Kinds::ALL), Unset, NonDefault, 14;
        Annotations: Metadata, Zero, NonDefault, 14;
        Specification: Metadata, Zero, NonDefault, 20;
        EnumKind: Word(Vocabulary::EnumKind), Unset, NonDefault, 21;
        BitStride: Metadata, Zero, NonDefault, 21;
    }
    DerivedType = "DIDerivedType": Type, Shared, 14 {
        Tag: TAG, Required, Always, 14;
        Name: Text, Zero, NonDefault, 14;
        Scope: SCOPE, Zero, NonDefault, 14;
        File: FILE, Zero, NonDefault, 14;
        Line: U32, Zero, NonDefault, 14;
        BaseType: TYPE, Required, Always, 14;
        Size: Size, Zero, NonDefault, 14;
        Align: U32, Zero, NonDefault, 14;
        Offset: Size, Zero, NonDefault, 14;
        Flags: FLAGS, Zero, NonDefault, 14;
        ExtraData: Metadata, Zero, NonDefault, 14;
        DwarfAddressSpace: U32, Unset, NonDefault, 14;
        Annotations: Metadata, Zero, NonDefault, 14;
        PtrAuthKey: Unsigned(7), Zero, NonDefault, 19;
        PtrAuthIsAddressDiscriminated: Bool, Zero, IfPtrAuth, 19;
        PtrAuthExtraDiscriminator: U16, Zero, NonDefault, 19;
        PtrAuthIsaPointer: Bool, Zero, IfPtrAuth, 19;
        PtrAuthAuthenticatesNullValues: Bool, Zero, IfPtrAuth, 19;
    }
    Enumerator = "DIEnumerator": Other, Shared, 14 {
        Name: Text, Required, Always, 14;
        Value: AnyInteger, Required, Always, 14;
        IsUnsigned: Bool, Zero, NonDefault, 14;
    }
    Expression = "DIExpression": Other, Shared, 14 {}
    File = "DIFile": Scope, Shared, 14 {
        Filename: Text, Required, Always, 14;
        Directory: Text, Required, Always, 14;
        ChecksumKind: Word(Vocabulary::Checksum), Beside(MdKey::Checksum), NonDefault, 14;
        Checksum: Text, Beside(MdKey::ChecksumKind), NonDefault, 14;
        Source: Text, Unset, NonDefault, 14;
    }
    FixedPointType = "DIFixedPointType": Type, Shared, 21 {
        Tag: TAG, Number(dwarf::TAG_BASE_TYPE), NonDefault, 21;
        Name: Text, Zero, NonDefault, 21;
        Scope: SCOPE, Zero, NonDefault, 23;
        File: FILE, Zero, NonDefault, 23;
        Line: U32, Zero, NonDefault, 23;
        Size: Size, Zero, NonDefault, 21;
        Align: U32, Zero, NonDefault, 21;
        Encoding: Word(Vocabulary::Encoding), Zero, NonDefault, 21;
        Flags: FLAGS, Zero, NonDefault, 21;
        Kind: Word(Vocabulary::FixedPointKind), Zero, Always, 21;
        Factor: I64, Zero, NonDefault, 21;
        Numerator: AnyInteger, Zero, IfRational, 21;
        Denominator: AnyInteger, Zero, IfRational, 21;
    }
    GenericSubrange = "DIGenericSubrange": Other, Shared, 14 {
        Count: BOUND, Unset, NonDefault, 14;
        LowerBound: BOUND, Unset, NonDefault, 14;
        UpperBound: BOUND, Unset, NonDefault, 14;
        Stride: BOUND, Unset, NonDefault, 14;
    }
    GlobalVariable = "DIGlobalVariable": Other, Shared, 14 {
        Name: Text, Zero, NonDefault, 14;
        LinkageName: Text, Zero, NonDefault, 14;
        Scope: Metadata, Zero, Always, 14;
        File: FILE, Zero, NonDefault, 14;
        Line: U32, Zero, NonDefault, 14;
        Type: TYPE, Zero, NonDefault, 14;
        IsLocal: Bool, Zero, Always, 14;
        IsDefinition: Bool, Number(1), Always, 14;
        Declaration: Metadata, Zero, NonDefault, 14;
        TemplateParams: TUPLE, Zero, NonDefault, 14;
        Align: U32, Zero, NonDefault, 14;
        Annotations: Metadata, Zero, NonDefault, 14;
    }
    GlobalVariableExpression = "DIGlobalVariableExpression": Other, Shared, 14 {
        Var: Node(Kinds::of(&[MdKind::GlobalVariable])), Required, NonDefault, 14;
        Expr: Node(Kinds::of(&[MdKind::Expression])), Required, NonDefault, 14;
    }
    ImportedEntity = "DIImportedEntity": Other, WithScope, 14 {
        Tag: TAG, Required, Always, 14;
        Name: Text, Zero, NonDefault, 14;
        Scope: SCOPE, Required, Always, 14;
        Entity: Metadata, Zero, NonDefault, 14;
        File: Metadata, Zero, NonDefault, 14;
        Line: U32, Zero, NonDefault, 14;
        Elements: TUPLE, Zero, NonDefault, 14;
    }
    Label = "DILabel": Other, WithScope, 14 {
        Scope: SCOPE, NonNull, Always, 14;
        Name: Text, Required, NonDefault, 14;
        File: FILE, Required, NonDefault, 14;
        Line: U32, Required, AlwaysFrom(23), 14;
        Column: U16, Zero, NonDefault, 21;
        IsArtificial: Bool, Zero, NonDefault, 21;
        CoroSuspendIdx: U64, Unset, NonDefault, 21;
    }
    LexicalBlock = "DILexicalBlock": Scope, WithScope, 14 {
        Scope: SCOPE, NonNull, Always, 14;
        File: FILE, Zero, NonDefault, 14;
        Line: U32, Zero, NonDefault, 14;
        Column: U16, Zero, NonDefault, 14;
    }
    LexicalBlockFile = "DILexicalBlockFile": Scope, WithScope, 14 {
        Scope: SCOPE, NonNull, Always, 14;
        File: FILE, Zero, NonDefault, 14;
        Discriminator: U32, Required, Always, 14;
    }
    LocalVariable = "DILocalVariable": Other, WithScope, 14 {
        Name: Text, Zero, NonDefault, 14;
        Arg: U16, Zero, NonDefault, 14;
        Scope: SCOPE, NonNull, Always, 14;
        File: FILE, Zero, NonDefault, 14;
        Line: U32, Zero, NonDefault, 14;
        Type: TYPE, Zero, NonDefault, 14;
        Flags: FLAGS, Zero, NonDefault, 14;
        Align: U32, Zero, NonDefault, 14;
        Annotations: Metadata, Zero, NonDefault, 14;
    }
    Location = "DILocation": Other, Owned, 14 {
        Line: U32, Zero, Always, 14;
        Column: U16, Zero, NonDefault, 14;
        Scope: LOCAL_SCOPE, NonNull, Always, 14;
        InlinedAt: Node(Kinds::of(&[MdKind::Location])), Zero, NonDefault, 14;
        IsImplicitCode: Bool, Zero, NonDefault, 14;
        AtomGroup: U64, Zero, NonDefault, 21;
        AtomRank: Unsigned(0xff), Zero, NonDefault, 21;
    }
    Macro = "DIMacro": Other, Shared, 14 {
        Type: Word(Vocabulary::Macinfo), Required, Always, 14;
        Line: U32, Zero, NonDefault, 14;
        Name: Text, Required, NonDefault, 14;
        Value: Text, Zero, NonDefault, 14;
    }
    MacroFile = "DIMacroFile": Other, Shared, 14 {
        Type: Word(Vocabulary::Macinfo), Number(dwarf::MACINFO_START_FILE), Never, 14;
        Line: U32, Zero, NonDefault, 14;
        File: FILE, Required, Always, 14;
        Nodes: Metadata, Zero, NonDefault, 14;
    }
    Module = "DIModule": Scope, Shared, 14 {
        Scope: Metadata, Required, Always, 14;
        Name: Text, Required, NonDefault, 14;
        ConfigMacros: Text, Zero, NonDefault, 14;
        IncludePath: Text, Zero, NonDefault, 14;
        ApiNotes: Text, Zero, NonDefault, 14;
        File: Metadata, Zero, NonDefault, 14;
        Line: U32, Zero, NonDefault, 14;
        IsDecl: Bool, Zero, NonDefault, 14;
    }
    Namespace = "DINamespace": Scope, Shared, 14 {
        Name: Text, Zero, NonDefault, 14;
        Scope: SCOPE, Required, Always, 14;
        ExportSymbols: Bool, Zero, NonDefault, 14;
    }
    ObjCProperty = "DIObjCProperty": Other, Shared, 14 {
        Name: Text, Zero, NonDefault, 14;
        File: FILE, Zero, NonDefault, 14;
        Line: U32, Zero, NonDefault, 14;
        Setter: Text, Zero, NonDefault, 14;
        Getter: Text, Zero, NonDefault, 14;
        Attributes: U32, Zero, NonDefault, 14;
        Type: TYPE, Zero, NonDefault, 14;
    }
    StringType = "DIStringType": Type, Shared, 14 {
        Tag: TAG, Number(dwarf::TAG_STRING_TYPE), NonDefault, 14;
        Name: Text, Zero, NonDefault, 14;
        StringLength: Metadata, Zero, NonDefault, 14;
        StringLengthExpression: Metadata, Zero, NonDefault, 14;
        StringLocationExpression: Metadata, Zero, NonDefault, 14;
        Size: Size, Zero, NonDefault, 14;
        Align: U32, Zero, NonDefault, 14;
        Encoding: Word(Vocabulary::Encoding), Zero, NonDefault, 14;
    }
    Subprogram = "DISubprogram": Scope, IfCopied, 14 {
        Name: Text, Zero, NonDefault, 14;
        LinkageName: Text, Zero, NonDefault, 14;
        Scope: SCOPE, Zero, Always, 14;
        File: FILE, Zero, NonDefault, 14;
        Line: U32, Zero, NonDefault, 14;
        Type: Node(Kinds::of(&[MdKind::SubroutineType])), NonNullFrom(23), NonDefault, 14;
        IsLocal: Bool, Zero, Never, 14;
        IsDefinition: Bool, Number(1), Never, 14;
        ScopeLine: U32, Zero, NonDefault, 14;
        ContainingType: TYPE, Zero, NonDefault, 14;
        Virtuality: Word(Vocabulary::Virtuality), Zero, Never, 14;
        VirtualIndex: U32, Zero, IfVirtual, 14;
        ThisAdjustment: I32, Zero, NonDefault, 14;
        Flags: FLAGS, Zero, NonDefault, 14;
        SpFlags: Flags(Vocabulary::SubprogramFlag), Unset, Always, 14;
        IsOptimized: Bool, Zero, Never, 14;
        Unit: Node(Kinds::of(&[MdKind::CompileUnit])), Zero, NonDefault, 14;
        TemplateParams: TUPLE, Zero, NonDefault, 14;
        Declaration: Node(Kinds::of(&[MdKind::Subprogram])), Zero, NonDefault, 14;
        RetainedNodes: List(RETAINED), Zero, NonDefault, 14;
        ThrownTypes: TUPLE, Zero, NonDefault, 14;
        Annotations: Metadata, Zero, NonDefault, 14;
        TargetFuncName: Text, Zero, NonDefault, 15;
        KeyInstructions: Bool, Zero, NonDefault, 21;
    }
    Subrange = "DISubrange": Other, Shared, 14 {
        Count: BOUND, Unset, NonDefault, 14;
        LowerBound: BOUND, Unset, NonDefault, 14;
        UpperBound: BOUND, Unset, NonDefault, 14;
        Stride: BOUND, Unset, NonDefault, 14;
    }
    SubrangeType = "DISubrangeType": Type, Shared, 21 {
        Name: Text, Zero, NonDefault, 21;
        Scope: SCOPE, Zero, NonDefault, 21;
        File: FILE, Zero, NonDefault, 21;
        Line: U32, Zero, NonDefault, 21;
        Size: Size, Zero, NonDefault, 21;
        Align: U32, Zero, NonDefault, 21;
        Flags: FLAGS, Zero, NonDefault, 21;
        BaseType: TYPE, Zero, Always, 21;
        LowerBound: Bound(Kinds::ALL), Unset, NonDefault, 21;
        UpperBound: Bound(Kinds::ALL), Unset, NonDefault, 21;
        Stride: Bound(Kinds::ALL), Unset, NonDefault, 21;
        Bias: Bound(Kinds::ALL), Unset, NonDefault, 21;
    }
    SubroutineType = "DISubroutineType": Type, Shared, 14 {
        Flags: FLAGS, Zero, NonDefault, 14;
        Cc: Word(Vocabulary::Convention), Zero, NonDefault, 14;
        Types: List(Kinds::TYPES), Required, Always, 14;
    }
    TemplateTypeParameter = "DITemplateTypeParameter": Other, Shared, 14 {
        Name: Text, Zero, NonDefault, 14;
        Type: TYPE, Required, Always, 14;
        Defaulted: Bool, Zero, NonDefault, 14;
    }
    TemplateValueParameter = "DITemplateValueParameter": Other, Shared, 14 {
        Tag: TAG, Number(dwarf::TAG_TEMPLATE_VALUE_PARAMETER), NonDefault, 14;
        Name: Text, Zero, NonDefault, 14;
        Type: TYPE, Zero, NonDefault, 14;
        Defaulted: Bool, Zero, NonDefault, 14;
        Value: Metadata, Required, Always, 14;
    }
    GenericDINode = "GenericDINode": Other, Owned, 14 {
        Tag: TAG, Required, Always, 14;
        Header: Text, Zero, NonDefault, 14;
        Operands: Operands, Zero, NonDefault, 14;
    }
}
