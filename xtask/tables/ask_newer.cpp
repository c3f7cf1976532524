// Prints what a later LLVM knows, as ask_llvm.cpp does for the installed one. Such a release is often to be had only as
// a clang and its library, so the few functions that are called are declared here, as LLVM 23 has them.
//
// With `intrinsics` it prints those. With `words` it prints its other names, trying those on standard input for the
// ones that it cannot be asked to list.

#include <cstdint>
#include <iostream>
#include <regex>
#include <string>
#include <vector>

extern "C" {
void *LLVMContextCreate();
void *LLVMInt64TypeInContext(void *Context);
void *LLVMFunctionType(void *Result, void **Params, unsigned Count, int IsVariadic);
unsigned LLVMGetLastEnumAttributeKind();
unsigned LLVMGetEnumAttributeKind(void *Attribute);
uint64_t LLVMGetEnumAttributeValue(void *Attribute);
unsigned LLVMLookupIntrinsicID(const char *Name, size_t Length);
void *LLVMCreateMemoryBufferWithMemoryRangeCopy(const char *Data, size_t Length, const char *Name);
int LLVMParseIRInContext(void *Context, void *Buffer, void **Module, char **Message);
char *LLVMPrintModuleToString(void *Module);
void LLVMDisposeModule(void *Module);
void LLVMDisposeMessage(char *Message);
void LLVMGetVersion(unsigned *Major, unsigned *Minor, unsigned *Patch);
}

namespace llvm {
class LLVMContext;
class FunctionType;

struct StringRef {
  const char *Data;
  size_t Length;
  std::string str() const { return Length ? std::string(Data, Length) : ""; }
};

// With room enough that LLVM never grows it.
template <class T> struct SmallVectorImpl {
  T *Data = Room;
  unsigned Size = 0, Capacity = 1024;
  T Room[1024];
};

class LLVMContext {
public:
  void getMDKindNames(SmallVectorImpl<StringRef> &) const;
  void getOperandBundleTags(SmallVectorImpl<StringRef> &) const;
};

struct Attribute {
  enum AttrKind : unsigned {};
  static StringRef getNameFromAttrKind(AttrKind);
  std::string getAsString(bool InGroup) const;
  bool isIntAttribute() const;
  void *Impl;
};

struct AttributeSet {
  const Attribute *begin() const;
  const Attribute *end() const;
  void *Impl;
};

struct AttributeList {
  unsigned getNumAttrSets() const;
  AttributeSet getAttributes(unsigned Index) const;
  void *Impl;
};

struct Instruction {
  static const char *getOpcodeName(unsigned);
};

namespace Intrinsic {
struct IITDescriptor {
  unsigned Kind, Info;
  bool IsScalable;
};
struct Unused {
  uint64_t Words[8];
};
StringRef getBaseName(unsigned);
bool isTargetIntrinsic(unsigned);
Unused getIntrinsicInfoTableEntries(unsigned, SmallVectorImpl<IITDescriptor> &);
AttributeList getAttributes(LLVMContext &, unsigned, FunctionType *);
} // namespace Intrinsic

namespace dwarf {
StringRef TagString(unsigned), OperationEncodingString(unsigned), LanguageString(unsigned);
StringRef AttributeEncodingString(unsigned), ConventionString(unsigned);
} // namespace dwarf
} // namespace llvm

using namespace llvm;
using std::cout;

static auto &Context = *static_cast<LLVMContext *>(LLVMContextCreate());

[[noreturn]] static void fail(const std::string &Message) {
  std::cerr << Message << '\n';
  exit(1);
}

// One type of a signature, in the notation of ir-core/src/spec/intrinsics/signature.rs.
static void printType(const Intrinsic::IITDescriptor *&Rest) {
  static const std::vector<std::string> Kinds = {
      "void", "...", "v:1 i:64", "token", "metadata", "half", "bfloat", "float", "double", "fp128", "i:", "v:", "p:",
      "struct:", "x86_amx", "ppc_fp128", "aarch64.svcount", "wasm.externref", "wasm.funcref", "any", "same:",
      "extended:", "truncated:", "part", "lanes:", "element:", "subdivided:2", "subdivided:4", "bits:", "anyptrs"};
  auto [Number, Info, IsScalable] = *Rest++;
  const std::string &Kind = Kinds.at(Number);
  if (Kind == "any") {
    static const std::vector<std::string> Elements = {"any", "anyint", "anyfloat", "anyptr"};
    cout << (Info >> 12 == 1 ? "anyvector" : Elements.at(Info >> 8 & 15)) << ':' << (Info & 255);
  } else if (Kind == "part" || Kind == "anyptrs") {
    cout << Kind << ':' << (Info & 0xffff) << ':' << (Info >> 16);
  } else if (Kind.starts_with("subdivided")) {
    cout << "subdivided:" << Info << ':' << Kind.back();
  } else if (Kind.ends_with(':')) {
    cout << (Kind == "v:" && IsScalable ? "nx" : "") << Kind << Info;
  } else {
    cout << Kind;
  }
  for (unsigned Children = Kind == "struct:" ? Info : Kind == "v:" || Kind == "lanes:"; Children--;)
    cout << ' ', printType(Rest);
}

static void printAttribute(Attribute Attr) {
  std::string Name = Attribute::getNameFromAttrKind(Attribute::AttrKind(LLVMGetEnumAttributeKind(Attr.Impl))).str();
  cout << Name;
  if (Name == "memory") {
    for (unsigned Location = 0; Location < 6; Location++)
      cout << ':' << (LLVMGetEnumAttributeValue(Attr.Impl) >> 2 * Location & 3);
  } else if (Name == "range") {
    cout << std::regex_replace(Attr.getAsString(false), std::regex(R"(range\(\w+ (.*), (.*)\))"), ":$1:$2");
  } else if (Attr.isIntAttribute()) {
    cout << ':' << LLVMGetEnumAttributeValue(Attr.Impl);
  }
}

// No function says how many there are. The last target's sort last, so the end is after the last of them that is found.
static unsigned lastIntrinsic() {
  std::string Name = "llvm.xcore.zext";
  unsigned Last = LLVMLookupIntrinsicID(Name.data(), Name.size());
  return Last ? Last : (fail("it has no " + Name + ", which was the last intrinsic"), 0);
}

static void printIntrinsics(unsigned Release) {
  if (Release != 23)
    fail("ask_newer.cpp describes the signatures of LLVM 23; hold printType against this release's Intrinsics.h");
  // Only `range` looks at the type, for its width.
  std::vector<void *> Wide(256, LLVMInt64TypeInContext(&Context));
  auto *Signature = static_cast<FunctionType *>(LLVMFunctionType(Wide[0], Wide.data(), Wide.size(), false));
  for (unsigned Id = 1, Last = lastIntrinsic(); Id <= Last; Id++) {
    cout << "intrinsic\t" << Intrinsic::getBaseName(Id).str() << '\t' << Intrinsic::isTargetIntrinsic(Id) << '\t';
    SmallVectorImpl<Intrinsic::IITDescriptor> Types;
    Intrinsic::getIntrinsicInfoTableEntries(Id, Types);
    for (const Intrinsic::IITDescriptor *Rest = Types.Data; Rest < Types.Data + Types.Size;)
      cout << (Rest == Types.Data ? "" : " "), printType(Rest);
    cout << '\t';
    AttributeList Attrs = Intrinsic::getAttributes(Context, Id, Signature);
    for (unsigned Set = 0; Set < Attrs.getNumAttrSets(); Set++) {
      const char *Space = "";
      cout << (Set ? "," : "");
      for (Attribute Attr : Attrs.getAttributes(Set - 1))
        cout << Space, printAttribute(Attr), Space = " ";
    }
    cout << '\n';
  }
}

// The text as LLVM prints it again, or its complaint.
static std::string reprint(const std::string &Text) {
  void *Module;
  char *Result;
  if (!LLVMParseIRInContext(&Context, LLVMCreateMemoryBufferWithMemoryRangeCopy(Text.data(), Text.size(), ""), &Module,
                            &Result))
    Result = LLVMPrintModuleToString(Module), LLVMDisposeModule(Module);
  std::string Copy = Result;
  LLVMDisposeMessage(Result);
  return Copy;
}

static void printWords() {
  for (unsigned Id = 1, Last = lastIntrinsic(); Id <= Last; Id++)
    cout << "intrinsic\t" << Intrinsic::getBaseName(Id).str() << '\n';
  for (unsigned Kind = 1; Kind < LLVMGetLastEnumAttributeKind(); Kind++)
    cout << "attribute\t" << Attribute::getNameFromAttrKind(Attribute::AttrKind(Kind)).str() << '\n';
  for (unsigned Opcode = 1; Opcode < 256; Opcode++)
    if (std::string Name = Instruction::getOpcodeName(Opcode); Name[0] != '<')
      cout << "instruction\t" << Name << '\n';
  SmallVectorImpl<StringRef> Attachments, Bundles;
  Context.getMDKindNames(Attachments), Context.getOperandBundleTags(Bundles);
  for (auto [Kind, Names] : {std::pair("attachment", &Attachments), std::pair("bundle", &Bundles)})
    for (unsigned Index = 0; Index < Names->Size; Index++)
      cout << Kind << '\t' << Names->Data[Index].str() << '\n';
  for (unsigned Number = 1; Number < 1024; Number++) {
    std::smatch Found;
    std::string Text = reprint("declare cc" + std::to_string(Number) + " void @f()");
    if (std::regex_search(Text, Found, std::regex(R"(declare ([a-z_]\w*[a-z_]\w*) +void)")) && !Found.str(1).starts_with("cc"))
      cout << "convention\t" << Found[1] << '\n';
  }
  using namespace dwarf;
  for (auto Spell : {TagString, OperationEncodingString, LanguageString, AttributeEncodingString, ConventionString})
    for (unsigned Number = 0; Number <= 0xffff; Number++)
      if (Spell(Number).Length)
        cout << "keyword\t" << Spell(Number).str() << '\n';

  std::vector<std::string> Words, Nodes;
  for (std::string Word; std::cin >> Word;)
    (isupper(Word[0]) ? Nodes : Words).push_back(Word);
  auto lacks = [](const std::string &Text, const char *Complaint) { return reprint(Text).contains(Complaint); };
  std::erase_if(Nodes, [&](auto &Node) { return lacks("!0 = distinct !" + Node + "(?", "expected metadata type"); });
  for (const std::string &Node : Nodes)
    cout << "node\t" << Node << '\n';
  std::erase_if(Nodes, [&](auto &Node) { return !lacks("!0 = distinct !" + Node + "(no_such_field: ?", "invalid field"); });
  for (const std::string &Word : Words) {
    if (!lacks("define void @f() { atomicrmw " + Word + " ?", "expected binary operation") && Word != "volatile" &&
        Word != "elementwise")
      cout << "atomicrmw\t" << Word << '\n';
    for (const std::string &Node : Nodes)
      if (!lacks("!0 = distinct !" + Node + "(" + Word + ": ?", "invalid field"))
        cout << "field\t" << Node << ' ' << Word << '\n';
  }
}

int main(int Count, char **Arguments) {
  unsigned Release;
  LLVMGetVersion(&Release, nullptr, nullptr);
  Count > 1 && Arguments[1] == std::string("words") ? printWords() : printIntrinsics(Release);
}
