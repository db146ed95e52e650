// Forwards to LLVM's linker, printer and symbol utilities. No decision is made here.
// The files of `src/llvm/` that use these functions declare them.

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/IPO/FunctionImport.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

struct CallbackStream : raw_ostream {
  void (*Write)(void *, const char *, size_t);
  void *State;
  uint64_t Written = 0;
  void write_impl(const char *Bytes, size_t Size) override { Write(State, Bytes, Size), Written += Size; }
  uint64_t current_pos() const override { return Written; }
};

// Declares, in another module, the symbols that copied code names.
struct Declarer final : ValueMaterializer {
  Module &Into;
  Declarer(Module &Into) : Into(Into) {}

  GlobalObject *declare(GlobalValue *G) {
    if (auto *F = dyn_cast<Function>(G)) {
      Function *New = Function::Create(F->getFunctionType(), F->getLinkage(), F->getAddressSpace(), F->getName(), &Into);
      New->copyAttributesFrom(F);
      New->setPersonalityFn(nullptr);
      New->setMetadata(LLVMContext::MD_callback, F->getMetadata(LLVMContext::MD_callback));
      return New;
    }
    auto *V = cast<GlobalVariable>(G);
    auto *New = new GlobalVariable(Into, V->getValueType(), V->isConstant(), V->getLinkage(), nullptr, V->getName(),
                                   nullptr, V->getThreadLocalMode(), V->getAddressSpace());
    New->copyAttributesFrom(V);
    return New;
  }

  Value *materialize(Value *V) override {
    auto *G = dyn_cast<GlobalValue>(V);
    if (!G)
      return nullptr;
    if (G->isDiscardableIfUnused() || !isa<Function, GlobalVariable>(G))
      return Constant::getNullValue(G->getType());
    GlobalObject *New = declare(G);
    if (!G->isDeclaration())
      New->setLinkage(GlobalValue::ExternalLinkage);
    return New;
  }
};

extern "C" {

// Replaces each definition with its copy.
Module *hetlinkCopyOut(Module *M, GlobalValue **Definitions, size_t Count, const char **Lists, size_t ListCount) {
  auto *Copy = new Module("", M->getContext());
  Copy->setTargetTriple(M->getTargetTriple());
  Copy->setDataLayout(M->getDataLayout());
  Declarer Symbols(*Copy);
  ValueToValueMapTy Map;
  for (GlobalValue *G : ArrayRef(Definitions, Count))
    Map[G] = Symbols.declare(G);
  for (GlobalValue *G : ArrayRef(Definitions, Count)) {
    if (auto *V = dyn_cast<GlobalVariable>(G)) {
      cast<GlobalVariable>(Map[V])->setInitializer(MapValue(V->getInitializer(), Map, RF_None, nullptr, &Symbols));
      continue;
    }
    auto *F = cast<Function>(G), *New = cast<Function>(Map[G]);
    for (Argument &A : F->args())
      Map[&A] = New->getArg(A.getArgNo());
    SmallVector<ReturnInst *> Returns;
    New->clearMetadata();
    CloneFunctionInto(New, F, Map, CloneFunctionChangeType::DifferentModule, Returns, "", nullptr, nullptr, &Symbols);
  }
  for (const char *Name : ArrayRef(Lists, ListCount))
    if (NamedMDNode *List = M->getNamedMetadata(Name))
      for (MDNode *Node : List->operands())
        Copy->getOrInsertNamedMetadata(Name)->addOperand(MapMetadata(Node, Map, RF_None, nullptr, &Symbols));
  for (StructType *Type : Copy->getIdentifiedStructTypes())
    Type->setName("");
  for (GlobalValue *&G : MutableArrayRef(Definitions, Count))
    G = cast<GlobalValue>(Map[G]);
  return Copy;
}

void hetlinkPrint(Module *M, void (*Write)(void *, const char *, size_t), void *State) {
  CallbackStream Out;
  Out.Write = Write, Out.State = State;
  M->print(Out, nullptr);
  Out.flush();
}

Module *hetlinkReadOutline(LLVMContext *Context, const char *Bytes, size_t Size) {
  auto M = getLazyBitcodeModule(MemoryBufferRef(StringRef(Bytes, Size), ""), *Context,
                                /*ShouldLazyLoadMetadata=*/true, /*IsImporting=*/true);
  if (Error E = M ? (*M)->materializeMetadata() : M.takeError())
    return Context->emitError(toString(std::move(E))), nullptr;
  return M->release();
}

Linker *hetlinkCreateLinker(Module *M) {
  M->getContext().enableDebugTypeODRUniquing();
  return new Linker(*M);
}

bool hetlinkLinkIn(Linker *L, Module *M) { return !L->linkInModule(std::unique_ptr<Module>(M)); }

void hetlinkDisposeLinker(Linker *L) { delete L; }

bool hetlinkMoveGlobal(Module *Into, GlobalValue *G) {
  if (Error E = IRMover(*Into).move(std::unique_ptr<Module>(G->getParent()), G, [](auto &, auto) {}, false))
    return Into->getContext().emitError(toString(std::move(E))), false;
  return true;
}

GlobalValue *hetlinkFindSymbol(Module *M, const char *Name, size_t Size) {
  return M->getNamedValue(StringRef(Name, Size));
}

void hetlinkMakeDeclaration(GlobalValue *G) {
  if (!convertToDeclaration(*G))
    G->eraseFromParent();
}

void hetlinkReplaceGlobal(GlobalValue *Old, GlobalValue *New) {
  Old->replaceAllUsesWith(ConstantExpr::getPointerBitCastOrAddrSpaceCast(New, Old->getType()));
  Old->eraseFromParent();
}

void hetlinkEraseSymbols(Module *M, GlobalValue **Symbols, size_t Count) {
  SmallPtrSet<Constant *, 32> Erased(Symbols, Symbols + Count);
  if (any_of(Erased, [](Constant *C) { return C->isConstantUsed(); }))
    removeFromUsedLists(*M, [&](Constant *C) { return Erased.contains(C); });
  for (GlobalValue *G : ArrayRef(Symbols, Count))
    isa<Function>(G) ? cast<Function>(G)->dropAllReferences() : G->dropAllReferences();
  for (GlobalValue *G : ArrayRef(Symbols, Count)) {
    G->removeDeadConstantUsers();
    if (!G->use_empty())
      G->replaceAllUsesWith(PoisonValue::get(G->getType()));
    G->eraseFromParent();
  }
}

void hetlinkKeepAlive(Module *M, GlobalValue **Symbols, size_t Count) {
  appendToCompilerUsed(*M, ArrayRef(Symbols, Count));
}

Instruction *hetlinkAsInstruction(ConstantExpr *Expression) { return Expression->getAsInstruction(); }

void hetlinkAddConstructor(Function *F, int Priority) { appendToGlobalCtors(*F->getParent(), F, Priority); }

bool hetlinkIsLive(GlobalValue *G) { return !G->hasZeroLiveUses(); }

void hetlinkClearNamedMetadata(NamedMDNode *N) { N->clearOperands(); }

void hetlinkEmbed(Module *M, const char *Bytes, size_t Size, const char *Section, uint64_t Alignment) {
  embedBufferInModule(*M, MemoryBufferRef(StringRef(Bytes, Size), ""), Section, Align(Alignment));
}

CallBase *hetlinkCopyWithBundles(CallBase *Call, OperandBundleDef **Bundles, size_t Count) {
  SmallVector<OperandBundleDef> List(make_pointee_range(ArrayRef(Bundles, Count)));
  CallBase *New = CallBase::Create(Call, List, Call->getIterator());
  New->copyMetadata(*Call);
  New->takeName(Call);
  return New;
}
}
