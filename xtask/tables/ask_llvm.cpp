// Prints what the installed LLVM knows, a fact to a line with tabs between its parts, for `cargo xtask tables`.

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/RuntimeLibcalls.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/ModRef.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/ARMTargetParser.h"

#include <map>
#include <set>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using Descriptor = Intrinsic::IITDescriptor;

static LLVMContext Context;

// One type of a signature, in the notation of ir-core/src/spec/intrinsics/signature.rs.
static void printType(ArrayRef<Descriptor> &Rest) {
  Descriptor Type = Rest.front();
  Rest = Rest.drop_front();
  auto derived = [&](const char *Word) { outs() << Word << ':' << Type.getArgumentNumber(); };
  unsigned Children = 0;
  switch (Type.Kind) {
  case Descriptor::Void: outs() << "void"; break;
  case Descriptor::VarArg: outs() << "..."; break;
  case Descriptor::MMX: outs() << "v:1 i:64"; break;
  case Descriptor::Token: outs() << "token"; break;
  case Descriptor::Metadata: outs() << "metadata"; break;
  case Descriptor::Half: outs() << "half"; break;
  case Descriptor::BFloat: outs() << "bfloat"; break;
  case Descriptor::Float: outs() << "float"; break;
  case Descriptor::Double: outs() << "double"; break;
  case Descriptor::Quad: outs() << "fp128"; break;
  case Descriptor::PPCQuad: outs() << "ppc_fp128"; break;
  case Descriptor::AMX: outs() << "x86_amx"; break;
  case Descriptor::AArch64Svcount: outs() << "aarch64.svcount"; break;
  case Descriptor::Integer: outs() << "i:" << Type.Integer_Width; break;
  case Descriptor::Pointer: outs() << "p:" << Type.Pointer_AddressSpace; break;
  case Descriptor::Vector:
    outs() << (Type.Vector_Width.isScalable() ? "nxv:" : "v:") << Type.Vector_Width.getKnownMinValue();
    Children = 1;
    break;
  case Descriptor::Struct: outs() << "struct:" << (Children = Type.Struct_NumElements); break;
  case Descriptor::Argument:
    switch (Type.getArgumentKind()) {
    case Descriptor::AK_Any: derived("any"); break;
    case Descriptor::AK_AnyInteger: derived("anyint"); break;
    case Descriptor::AK_AnyFloat: derived("anyfloat"); break;
    case Descriptor::AK_AnyVector: derived("anyvector"); break;
    case Descriptor::AK_AnyPointer: derived("anyptr"); break;
    case Descriptor::AK_MatchType: derived("same"); break;
    }
    break;
  case Descriptor::ExtendArgument: derived("extended"); break;
  case Descriptor::TruncArgument: derived("truncated"); break;
  case Descriptor::SameVecWidthArgument: derived("lanes"), Children = 1; break;
  case Descriptor::VecElementArgument: derived("element"); break;
  case Descriptor::Subdivide2Argument: derived("subdivided"), outs() << ":2"; break;
  case Descriptor::Subdivide4Argument: derived("subdivided"), outs() << ":4"; break;
  case Descriptor::VecOfBitcastsToInt: derived("bits"); break;
  case Descriptor::OneNthEltsVecArgument:
    outs() << "part:" << Type.getRefArgNumber() << ':' << Type.getVectorDivisor();
    break;
  case Descriptor::VecOfAnyPtrsToElt:
    outs() << "anyptrs:" << Type.getOverloadArgNumber() << ':' << Type.getRefArgNumber();
    break;
  }
  while (Children--)
    outs() << ' ', printType(Rest);
}

static void printAttributes(AttributeSet Set) {
  ListSeparator Space(" ");
  for (Attribute Attr : Set) {
    outs() << Space << Attribute::getNameFromAttrKind(Attr.getKindAsEnum());
    if (Attr.hasAttribute(Attribute::Memory)) {
      for (IRMemLocation Location : MemoryEffects::locations())
        outs() << ':' << unsigned(Attr.getMemoryEffects().getModRef(Location));
    } else if (Attr.isConstantRangeAttribute()) {
      outs() << ':' << Attr.getRange().getLower() << ':' << Attr.getRange().getUpper();
    } else if (Attr.isIntAttribute()) {
      outs() << ':' << Attr.getValueAsInt();
    }
  }
}

static void printIntrinsics() {
  // Only `range` looks at the type, for its width.
  Type *Wide = Type::getInt64Ty(Context);
  FunctionType *Signature = FunctionType::get(Wide, SmallVector<Type *>(256, Wide), false);
  for (Intrinsic::ID Id = 1; Id < Intrinsic::num_intrinsics; Id++) {
    outs() << "intrinsic\t" << Intrinsic::getBaseName(Id) << '\t' << Intrinsic::isTargetIntrinsic(Id) << '\t';
    SmallVector<Descriptor> Types;
    Intrinsic::getIntrinsicInfoTableEntries(Id, Types);
    ListSeparator Space(" "), Comma(",");
    for (ArrayRef<Descriptor> Rest = Types; !Rest.empty();)
      outs() << Space, printType(Rest);
    outs() << '\t';
    AttributeList Attrs = Intrinsic::getAttributes(Context, Id, Signature);
    for (unsigned Index : Attrs.indexes())
      outs() << Comma, printAttributes(Attrs.getAttributes(Index));
    outs() << '\n';
  }
}

static void printLibcalls() {
  for (RTLIB::LibcallImpl Call : RTLIB::libcall_impls())
    outs() << "libcall\t" << RTLIB::RuntimeLibcallsInfo::getLibcallImplName(Call) << '\n';
  for (unsigned Func = LibFunc::Begin_LibFunc; Func < LibFunc::End_LibFunc; Func++)
    outs() << "libcall\t" << TargetLibraryInfo::getStandardName(LibFunc(Func)) << '\n';
}

static std::set<std::string> architectures() {
  // LLVM has no list of the other spellings that it takes.
  std::set<std::string> Names = {
      "amd64", "arm64", "arm64_32", "arm64e", "arm64ec", "bpf", "i486", "i586", "i686", "i786", "i886", "i986",
      "mipseb", "mips64eb", "mipsallegrex", "mipsallegrexel", "mipsisa32r6", "mipsisa32r6el", "mipsisa64r6",
      "mipsisa64r6el", "mipsn32", "mipsn32el", "mipsn32r6", "mipsn32r6el", "mipsr6", "mipsr6el", "mips64r6",
      "mips64r6el", "powerpcspe", "ppc", "ppc32", "ppc32le", "ppc64", "ppc64le", "ppcle", "ppu", "sparc64", "systemz",
      "x86_64h", "xscale", "xscaleeb"};
  for (int Arch = Triple::UnknownArch + 1; Arch <= Triple::LastArchType; Arch++)
    for (int Sub = Triple::NoSubArch; Sub <= Triple::LatestDXILSubArch; Sub++)
      if (Arch != Triple::dxil || Sub == Triple::NoSubArch || Sub >= Triple::DXILSubArch_v1_0)
        Names.insert(Triple::getArchName(Triple::ArchType(Arch), Triple::SubArchType(Sub)).str());
  std::vector<std::string> Versions = {"v5", "v5e", "v5tel", "v6l", "v6m", "v7", "v7hl", "v7l", "v8", "v8l", "v9"};
  for (const ARM::ArchNames &Arch : ARM::ARMArchNames) {
    std::string Version = Arch.Name.str();
    erase(Version, '-');
    if (StringRef(Version).starts_with("armv"))
      Versions.push_back(Version.substr(3));
  }
  for (const std::string &Version : Versions)
    for (const char *Mode : {"arm", "thumb"})
      Names.insert({Mode + Version, Mode + ("eb" + Version), Mode + Version + "eb"});
  return Names;
}

static void printLayouts(const std::string &Arch) {
  std::set<std::string> Systems = {"macos", "none", "win32"}, Environments = {"androideabi", "coff", "elf", "macho"};
  for (int System = 0; System <= Triple::LastOSType; System++)
    Systems.insert(Triple::getOSTypeName(Triple::OSType(System)).str());
  for (int Environment = 0; Environment <= Triple::LastEnvironmentType; Environment++)
    Environments.insert(Triple::getEnvironmentTypeName(Triple::EnvironmentType(Environment)).str());
  static std::map<std::string, size_t> Numbers;
  if (Numbers.empty())
    outs() << "environments\t" << join(Environments, " ") << '\n';
  for (const std::string &System : Systems) {
    std::vector<std::string> Row;
    for (const std::string &Environment : Environments) {
      Triple Target(Arch + (System == "amdhsa" ? "-amd-" : "-unknown-") + System + "-" + Environment);
      auto [Layout, IsNew] = Numbers.insert({Target.computeDataLayout(), Numbers.size()});
      if (IsNew)
        outs() << "layout\t" << Layout->first << '\n';
      Row.push_back(utostr(Layout->second));
    }
    outs() << "layouts\t" << Arch << '\t' << System << '\t' << join(Row, " ") << '\n';
  }
}

// A back end aborts on features that it cannot have together, so each question is asked in a process of its own.
static int inChild(function_ref<int()> Ask) {
  outs().flush();
  if (fork() == 0) {
    close(STDERR_FILENO);
    int Answer = Ask();
    outs().flush();
    _exit(Answer);
  }
  int Status;
  wait(&Status);
  return WIFEXITED(Status) ? WEXITSTATUS(Status) : 1;
}

static void printBits(const MCSubtargetInfo &Info, const FeatureBitset &Bits) {
  ListSeparator Space(" ");
  for (const SubtargetFeatureKV &Feature : Info.getAllProcessorFeatures())
    if (Bits.test(Feature.Value))
      outs() << Space << Feature.Key;
}

static Function *functionWith(Module &Home, StringRef Features, StringRef Cpu = "", StringRef Tune = "") {
  auto *Result = Function::Create(FunctionType::get(Type::getVoidTy(Context), false), Function::ExternalLinkage, "", Home);
  ReturnInst::Create(Context, BasicBlock::Create(Context, "", Result));
  if (!Features.empty())
    Result->addFnAttr("target-features", Features);
  if (!Cpu.empty())
    Result->addFnAttr("target-cpu", Cpu);
  if (!Tune.empty())
    Result->addFnAttr("tune-cpu", Tune);
  return Result;
}

static void printFeatures(StringRef BackEnd, TargetMachine &Machine, Module &Home) {
  const MCSubtargetInfo &Info = *Machine.getMCSubtargetInfo();
  for (const SubtargetSubTypeKV &Cpu : Info.getAllProcessorDescriptions()) {
    outs() << "cpu\t" << BackEnd << '\t' << Cpu.Key << '\t';
    printBits(Info, Cpu.Implies.getAsBitset()), outs() << '\t';
    printBits(Info, Cpu.TuneImplies.getAsBitset()), outs() << '\n';
  }
  for (const SubtargetFeatureKV &Feature : Info.getAllProcessorFeatures()) {
    // Both have what the feature implies, and nothing that implies it, so the two differ in it alone.
    int Verdicts = inChild([&] {
      std::string On = std::string("+") + Feature.Key, Off = On + ",-" + Feature.Key;
      Function *With = functionWith(Home, Off + "," + On), *Without = functionWith(Home, Off);
      auto bits = [&](Function *Of) { return Machine.getSubtargetImpl(*Of)->getFeatureBits(); };
      auto takes = [&](Function *Caller, Function *Callee) {
        return Machine.getTargetTransformInfo(*Caller).areInlineCompatible(Caller, Callee);
      };
      return bits(With) == bits(Without) ? 1 : 4 + 2 * takes(Without, With) + takes(With, Without);
    });
    const char *Rules[] = {"equal", "subset", "superset", "ignored"};
    outs() << "feature\t" << BackEnd << '\t' << Feature.Key << '\t' << (Verdicts < 4 ? "unknown" : Rules[Verdicts - 4]) << '\t';
    printBits(Info, Feature.Implies.getAsBitset()), outs() << '\n';
  }
}

static void printTargets() {
  // The first of each back end stands for it. On x86-64, `64bit` cannot be turned off to ask about it.
  std::vector<std::string> Archs = {"i386", "aarch64", "armv7", "riscv64", "powerpc64le", "loongarch64", "mips"};
  append_range(Archs, architectures());
  std::set<std::string> Seen;
  for (const std::string &Arch : Archs) {
    Triple Target(Arch + (Arch == "amdgcn" ? "-amd-amdhsa" : "-unknown-unknown"));
    if (Target.getArch() == Triple::UnknownArch || !Seen.insert(Arch).second)
      continue;
    printLayouts(Arch);
    std::string Error;
    const llvm::Target *Found = TargetRegistry::lookupTarget(Target, Error);
    if (!Found)
      continue;
    std::string BackEnd = Arch == "r600" ? "R600" : Found->getBackendName();
    bool IsFirst = Seen.insert("back end " + BackEnd).second;
    inChild([&] {
      TargetMachine *Machine = Found->createTargetMachine(Target, "", "", TargetOptions(), std::nullopt);
      Module Home("", Context);
      Home.setTargetTriple(Target);
      if (IsFirst)
        printFeatures(BackEnd, *Machine, Home);
      // With a processor that does not exist, only the features of the triple are left.
      for (auto [Fact, Cpu, Tune] : {std::tuple("default", "", ""), {"untuned", "", "none"}, {"triple", "none", ""}}) {
        outs().flush();
        StringRef Needed = Target.getArch() == Triple::x86_64 ? "+64bit" : "";
        const TargetSubtargetInfo &Info = *Machine->getSubtargetImpl(*functionWith(Home, Needed, Cpu, Tune));
        outs() << Fact << '\t' << Arch << '\t' << BackEnd << '\t';
        printBits(Info, Info.getFeatureBits()), outs() << '\n';
      }
      return 0;
    });
  }
}

int main() {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  printIntrinsics();
  printLibcalls();
  printTargets();
}
