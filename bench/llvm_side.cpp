// LLVM's side of the benchmark: `llvm-side ROW FILE RUNS [POSITION]...` does one row. It mirrors src/our_side.rs.
// The positions are those of the functions or call sites that our side refused, which are left out here too.
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/IPO/Internalize.h>
#include <llvm/Transforms/Scalar/Reg2Mem.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/CodeExtractor.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/LowerSwitch.h>
#include <llvm/Transforms/Utils/Mem2Reg.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

#include <malloc.h>
#include <set>
#include <time.h>

using namespace llvm;

namespace {

constexpr unsigned MaxCalleeSize = 200;
constexpr unsigned UnrollCount = 3;

using Positions = std::set<size_t>;

struct Sample {
  uint64_t Amount;
  std::string Work;
};

uint64_t cpuNanoseconds() {
  timespec Now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &Now);
  return Now.tv_sec * 1000000000ull + Now.tv_nsec;
}

uint64_t heapBytes() {
  struct mallinfo2 Info = mallinfo2();
  return Info.uordblks + Info.hblkhd;
}

template <typename Work> uint64_t timed(Work Do) {
  uint64_t Start = cpuNanoseconds();
  Do();
  return cpuNanoseconds() - Start;
}

[[noreturn]] void fail(const Twine &Message) {
  errs() << Message << '\n';
  exit(1);
}

template <typename T> std::vector<T> without(const Positions &Refused, const std::vector<T> &All) {
  std::vector<T> Kept;
  for (size_t Position = 0; Position < All.size(); ++Position)
    if (!Refused.count(Position))
      Kept.push_back(All[Position]);
  return Kept;
}

std::vector<Function *> definitions(Module &M) {
  std::vector<Function *> Found;
  for (Function &F : M)
    if (!F.isDeclaration())
      Found.push_back(&F);
  return Found;
}

std::string describe(const std::vector<Function *> &Functions) {
  size_t Instructions = 0;
  bool HasDebugInfo = false;
  for (Function *F : Functions) {
    Instructions += std::distance(inst_begin(F), inst_end(F));
    HasDebugInfo |= F->getSubprogram() != nullptr;
  }
  return formatv("{0} functions, {1} instructions{2}", Functions.size(), Instructions,
                 HasDebugInfo ? ", debug info" : "");
}

// The context owns the module and its copies, so results stay alive until the run ends.
Module &parse(SourceMgr &Sources, LLVMContext &Context) {
  auto *M = new Module("", Context);
  SMDiagnostic Error;
  StringRef Text = Sources.getMemoryBuffer(Sources.getMainFileID())->getBuffer();
  if (LLParser(Text, Sources, Error, M, nullptr, M->getContext()).Run(/*UpgradeDebugInfo=*/false))
    fail(Error.getMessage());
  return *M;
}

Module &readBitcode(SourceMgr &Sources, LLVMContext &Context) {
  auto M = parseBitcodeFile(Sources.getMemoryBuffer(Sources.getMainFileID())->getMemBufferRef(), Context);
  if (!M)
    fail(toString(M.takeError()));
  return *M->release();
}

Sample cloneFunctions(Module &M, const Positions &Refused) {
  std::vector<Function *> Sources = without(Refused, definitions(M)), Copies;
  uint64_t Time = timed([&] {
    for (Function *Source : Sources) {
      ValueToValueMapTy Map;
      Copies.push_back(CloneFunction(Source, Map));
    }
  });
  return {Time, describe(Copies)};
}

Value *firstResult(Function &F) {
  for (Instruction &I : instructions(F))
    if (!I.getType()->isVoidTy() && !I.getType()->isTokenTy())
      return &I;
  return nullptr;
}

Value *firstParam(Function &F) { return F.arg_empty() ? nullptr : F.getArg(0); }

Sample cloneAndReplace(Module &M, const Positions &Refused, Value *Pick(Function &)) {
  std::vector<std::pair<Function *, Value *>> Sources;
  size_t Uses = 0;
  for (Function *F : without(Refused, definitions(M))) {
    Value *Old = Pick(*F);
    Sources.emplace_back(F, Old);
    Uses += Old ? Old->getNumUses() : 0;
  }
  std::vector<Function *> Copies;
  uint64_t Time = timed([&] {
    for (auto [Source, Old] : Sources) {
      ValueToValueMapTy Map;
      Copies.push_back(CloneFunction(Source, Map));
      if (Old)
        Map[Old]->replaceAllUsesWith(PoisonValue::get(Old->getType()));
    }
  });
  return {Time, formatv("{0}, {1} uses", describe(Copies), Uses)};
}

Sample cloneModule(Module &M) {
  Module *Copy;
  uint64_t Time = timed([&] { Copy = CloneModule(M).release(); });
  return {Time, describe(definitions(*Copy))};
}

Function *definedCallee(Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && !Callee->isDeclaration() ? Callee : nullptr;
}

Sample inlineLeaves(Module &M, const Positions &Refused) {
  DenseSet<Function *> Leaves;
  for (Function *F : definitions(M))
    if (F->getInstructionCount() <= MaxCalleeSize && none_of(instructions(F), definedCallee))
      Leaves.insert(F);
  std::vector<CallBase *> Sites;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (Leaves.contains(definedCallee(I)))
        Sites.push_back(cast<CallBase>(&I));
  Sites = without(Refused, Sites);
  size_t Inlined = 0, Instructions = 0;
  for (CallBase *Site : Sites)
    Instructions += Site->getCalledFunction()->getInstructionCount();
  uint64_t Time = timed([&] {
    for (CallBase *Site : Sites) {
      InlineFunctionInfo Info;
      Inlined += InlineFunction(*Site, Info).isSuccess();
    }
  });
  return {Time, formatv("{0} sites, {1} instructions in their callees", Inlined, Instructions)};
}

Sample verify(Module &M) {
  uint64_t Time = timed([&] {
    if (verifyModule(M, &errs()))
      fail("the module is not valid");
  });
  return {Time, describe(definitions(M))};
}

// A pass that gives no count of its work.
Sample wholeModule(Module &M, function_ref<void()> Pass) {
  std::string Work = describe(definitions(M));
  return {timed(Pass), Work};
}

// The time includes the analyses that the pass asks for.
template <typename Pass> Sample eachFunction(Module &M, Pass P) {
  std::vector<Function *> Functions = definitions(M);
  FunctionAnalysisManager Analyses;
  PassBuilder Builder;
  Builder.registerFunctionAnalyses(Analyses);
  return wholeModule(M, [&] {
    for (Function *F : Functions)
      P.run(*F, Analyses);
  });
}

// Unlike `loop-extract`, this takes the loops that ours does, and looks through each function only once.
struct OutlineLoops {
  void run(Function &F, FunctionAnalysisManager &Analyses) {
    LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
    if (Loops.empty())
      return;
    CodeExtractorAnalysisCache Cache(F);
    for (Loop *L : Loops)
      CodeExtractor(L->getBlocks(), &Analyses.getResult<DominatorTreeAnalysis>(F)).extractCodeRegion(Cache);
  }
};

// With no cost model, and no loop for the remainder.
struct UnrollLoops {
  void run(Function &F, FunctionAnalysisManager &Analyses) {
    LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
    for (Loop *L : Loops.getLoopsInPreorder()) {
      if (!L->isInnermost() || hasUnrollTransformation(L) & TM_Disable)
        continue;
      auto &Tree = Analyses.getResult<DominatorTreeAnalysis>(F);
      auto &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
      auto &Assumptions = Analyses.getResult<AssumptionAnalysis>(F);
      simplifyLoop(L, &Tree, &Loops, &Evolution, &Assumptions, nullptr, /*PreserveLCSSA=*/false);
      formLCSSA(*L, Tree, &Loops, &Evolution);
      UnrollLoopOptions Options = {};
      Options.Count = UnrollCount;
      Options.Force = true;
      UnrollLoop(L, Options, &Loops, &Evolution, &Tree, &Assumptions, &Analyses.getResult<TargetIRAnalysis>(F), nullptr,
                 /*PreserveLCSSA=*/false);
    }
  }
};

Sample postDominators(Module &M) {
  std::vector<Function *> Functions = definitions(M);
  return wholeModule(M, [&] {
    for (Function *F : Functions)
      PostDominatorTree Tree(*F);
  });
}

Sample print(Module &M) {
  std::string Text;
  uint64_t Time = timed([&] {
    raw_string_ostream Stream(Text);
    Stream.SetBufferSize(1 << 16); // Faster than the default, which appends each token to the string.
    M.print(Stream, nullptr);
  });
  return {Time, describe(definitions(M))};
}

Sample writeBitcode(Module &M) {
  SmallVector<char, 0> Bytes;
  uint64_t Time = timed([&] {
    raw_svector_ostream Stream(Bytes);
    WriteBitcodeToFile(M, Stream);
  });
  return {Time, describe(definitions(M))};
}

template <typename Visitor> void visitOperands(Module &M, Visitor Visit) {
  for (Function &F : M)
    for (BasicBlock &Block : F)
      for (Instruction &I : Block)
        for (Value *Operand : I.operands())
          Visit(Operand);
}

Sample operands(Module &M) {
  uint64_t Time = timed([&] { visitOperands(M, [](Value *Operand) { asm volatile("" : : "r"(Operand)); }); });
  size_t Locals = 0;
  visitOperands(M, [&](Value *Operand) { Locals += isa<Instruction, Argument, BasicBlock>(Operand); });
  return {Time, formatv("{0}, {1} local operands", describe(definitions(M)), Locals)};
}

Sample measure(StringRef Row, SourceMgr &Sources, const Positions &Refused) {
  uint64_t HeapBefore = heapBytes();
  std::unique_ptr<LLVMContext> Context;
  Module *M;
  uint64_t ParseTime = timed([&] {
    Context = std::make_unique<LLVMContext>();
    M = Row == "read-bitcode" ? &readBitcode(Sources, *Context) : &parse(Sources, *Context);
  });
  if (Row == "heap")
    return {heapBytes() - HeapBefore, describe(definitions(*M))};
  if (Row == "parse" || Row == "read-bitcode")
    return {ParseTime, describe(definitions(*M))};
  if (Row == "clone")
    return cloneFunctions(*M, Refused);
  if (Row == "clone-replace")
    return cloneAndReplace(*M, Refused, firstResult);
  if (Row == "clone-index")
    return cloneAndReplace(*M, Refused, firstParam);
  if (Row == "clone-module")
    return cloneModule(*M);
  if (Row == "inline")
    return inlineLeaves(*M, Refused);
  if (Row == "outline")
    return eachFunction(*M, OutlineLoops());
  if (Row == "unroll")
    return eachFunction(*M, UnrollLoops());
  if (Row == "sroa")
    return eachFunction(*M, SROAPass(SROAOptions::PreserveCFG));
  if (Row == "mem2reg")
    return eachFunction(*M, PromotePass());
  if (Row == "reg2mem")
    return eachFunction(*M, RegToMemPass());
  if (Row == "lower-switch")
    return eachFunction(*M, LowerSwitchPass());
  if (Row == "strip-debug")
    return wholeModule(*M, [&] { StripDebugInfo(*M); });
  if (Row == "strip-to-lines")
    return wholeModule(*M, [&] { stripNonLineTableDebugInfo(*M); });
  if (Row == "internalize")
    return wholeModule(*M, [&] { internalizeModule(*M, [](const GlobalValue &G) { return G.getName() == "main"; }); });
  if (Row == "post-dominators")
    return postDominators(*M);
  if (Row == "verify")
    return verify(*M);
  if (Row == "print")
    return print(*M);
  if (Row == "write-bitcode")
    return writeBitcode(*M);
  if (Row == "operands")
    return operands(*M);
  fail("there is no row " + Row);
}

} // namespace

int main(int Count, char **Args) {
  if (Count < 4)
    fail("usage: llvm-side ROW FILE RUNS [POSITION]...");
  // Upgrading debug info would verify a module that is read from bitcode.
  const char *Options[] = {Args[0], "-disable-auto-upgrade-debug-info"};
  cl::ParseCommandLineOptions(2, Options);
  // As volatile, the file is read now and not mapped, so no page of it is first touched under the clock.
  auto File = MemoryBuffer::getFile(Args[2], /*IsText=*/false, /*RequiresNullTerminator=*/true, /*IsVolatile=*/true);
  if (!File)
    fail(Twine(Args[2]) + ": " + File.getError().message());
  SourceMgr Sources;
  Sources.AddNewSourceBuffer(std::move(*File), SMLoc());
  Positions Refused;
  for (int Index = 4; Index < Count; ++Index)
    Refused.insert(strtoull(Args[Index], nullptr, 10));
  for (int Runs = atoi(Args[3]); Runs > 0; --Runs) {
    Sample Result = measure(Args[1], Sources, Refused);
    outs() << Result.Amount << '\t' << Result.Work << "\t\n";
  }
}
