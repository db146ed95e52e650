// Forwards to LLVM's loop analyses and utilities, which its C API hides. No decision is made here.
// `src/llvm/native.rs` declares these functions, with LLVM's C handles in place of the pointers.

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"

using namespace llvm;

struct FunctionAnalyses {
  TargetLibraryInfoImpl LibraryImpl;
  TargetLibraryInfo Library;
  AssumptionCache Assumptions;
  DominatorTree Dominators;
  LoopInfo Loops;
  ScalarEvolution Evolution;

  explicit FunctionAnalyses(Function &F)
      : LibraryImpl(F.getParent()->getTargetTriple()), Library(LibraryImpl), Assumptions(F), Dominators(F),
        Loops(Dominators), Evolution(F, Library, Assumptions, Dominators, Loops) {}
};

extern "C" {

FunctionAnalyses *hetlinkAnalyse(Function *F) { return new FunctionAnalyses(*F); }

void hetlinkDisposeAnalyses(FunctionAnalyses *A) { delete A; }

bool hetlinkDominates(FunctionAnalyses *A, Instruction *First, Instruction *Second) {
  return A->Dominators.dominates(First, Second);
}

bool hetlinkIsNonNegative(FunctionAnalyses *A, Value *V) {
  return A->Evolution.isKnownNonNegative(A->Evolution.getSCEV(V));
}

bool hetlinkSignedRange(FunctionAnalyses *A, Value *V, Value *Origin, int64_t *Ends) {
  const SCEV *S = A->Evolution.getSCEV(V);
  if (Origin)
    S = A->Evolution.getMinusSCEV(S, A->Evolution.getSCEV(Origin));
  if (isa<SCEVCouldNotCompute>(S) || A->Evolution.getTypeSizeInBits(S->getType()) > 64)
    return false;
  Ends[0] = A->Evolution.getSignedRangeMin(S).getSExtValue();
  Ends[1] = A->Evolution.getSignedRangeMax(S).getSExtValue();
  return true;
}

Loop *hetlinkLoopOf(FunctionAnalyses *A, BasicBlock *B) { return A->Loops.getLoopFor(B); }

Loop *hetlinkLoopParent(Loop *L) { return L->getParentLoop(); }

BasicBlock *const *hetlinkLoopBlocks(Loop *L, size_t *Count) {
  *Count = L->getNumBlocks();
  return L->getBlocks().data();
}

BasicBlock *hetlinkLoopPreheader(FunctionAnalyses *A, Loop *L) {
  BasicBlock *Existing = L->getLoopPreheader();
  return Existing ? Existing : InsertPreheaderForLoop(L, &A->Dominators, &A->Loops, nullptr, false);
}

const SCEV *hetlinkEvolutionOf(FunctionAnalyses *A, Value *V) { return A->Evolution.getSCEV(V); }

const SCEV *hetlinkMaxBackedges(FunctionAnalyses *A, Loop *L) {
  const SCEV *Count = A->Evolution.getSymbolicMaxBackedgeTakenCount(L);
  return isa<SCEVCouldNotCompute>(Count) || Count->getType()->getScalarSizeInBits() > 64 ? nullptr : Count;
}

static_assert(scTruncate == 2 && scZeroExtend == 3 && scSignExtend == 4 && scAddExpr == 5 && scMulExpr == 6 &&
              scUDivExpr == 7);

unsigned hetlinkEvolutionKind(const SCEV *S) { return S->getSCEVType(); }

unsigned hetlinkEvolutionBits(FunctionAnalyses *A, const SCEV *S) {
  return A->Evolution.getTypeSizeInBits(S->getType());
}

const SCEV *const *hetlinkEvolutionOperands(const SCEV *S, size_t *Count) {
  *Count = S->operands().size();
  return S->operands().data();
}

Value *hetlinkEvolutionValue(const SCEV *S) {
  if (auto *C = dyn_cast<SCEVConstant>(S))
    return C->getValue();
  auto *U = dyn_cast<SCEVUnknown>(S);
  return U ? U->getValue() : nullptr;
}

const Loop *hetlinkEvolutionLoop(const SCEV *S) {
  auto *R = dyn_cast<SCEVAddRecExpr>(S);
  return R ? R->getLoop() : nullptr;
}

bool hetlinkIsKnownBefore(FunctionAnalyses *A, const SCEV *S, Loop *L, Instruction *At) {
  return A->Evolution.isLoopInvariant(S, L) && SCEVExpander(A->Evolution, "").isSafeToExpandAt(S, At);
}

Value *hetlinkExpandEvolution(FunctionAnalyses *A, const SCEV *S, Instruction *At) {
  return SCEVExpander(A->Evolution, "", /*PreserveLCSSA=*/false).expandCodeFor(S, nullptr, At);
}

bool hetlinkLoopIsInnermost(Loop *L) { return L->isInnermost(); }

unsigned hetlinkLoopTripCount(FunctionAnalyses *A, Loop *L) { return A->Evolution.getSmallConstantTripCount(L); }

bool hetlinkLoopHasUnrollHint(Loop *L) { return hasUnrollTransformation(L) != TM_Unspecified; }

bool hetlinkUnroll(BasicBlock *Header, unsigned Count) {
  FunctionAnalyses A(*Header->getParent());
  Loop *L = A.Loops.getLoopFor(Header);
  if (!L)
    return false;
  simplifyLoop(L->getOutermostLoop(), &A.Dominators, &A.Loops, &A.Evolution, &A.Assumptions, nullptr, false);
  for (Loop *Outer : A.Loops)
    formLCSSARecursively(*Outer, A.Dominators, &A.Loops, &A.Evolution);
  unsigned Multiple = A.Evolution.getSmallConstantTripMultiple(L);
  UnrollLoopOptions Options{Count, false, Multiple % Count != 0, true, false, false, nullptr, 4};
  TargetTransformInfo Costs(Header->getDataLayout());
  auto Result = UnrollLoop(L, Options, &A.Loops, &A.Evolution, &A.Dominators, &A.Assumptions, &Costs, nullptr, true);
  if (Result == LoopUnrollResult::PartiallyUnrolled)
    L->setLoopAlreadyUnrolled();
  return Result != LoopUnrollResult::Unmodified;
}

bool hetlinkLoopIsCounted(FunctionAnalyses *A, Loop *L) {
  const SCEV *Count = A->Evolution.getBackedgeTakenCount(L);
  return !isa<SCEVCouldNotCompute>(Count) && Count->getType()->getScalarSizeInBits() <= 64 && L->getLoopPreheader() &&
         SCEVExpander(A->Evolution, "").isSafeToExpandAt(Count, L->getLoopPreheader()->getTerminator());
}

Value *hetlinkLoopBuildRepeats(FunctionAnalyses *A, Loop *L) {
  const SCEV *Count = A->Evolution.getBackedgeTakenCount(L);
  return SCEVExpander(A->Evolution, "").expandCodeFor(Count, nullptr, L->getLoopPreheader()->getTerminator());
}

bool hetlinkLoopHasVectorHint(Loop *L) { return hasVectorizeTransformation(L) != TM_Unspecified; }
}
