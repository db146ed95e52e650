// A pass plugin that saves each GPU module as it is handed to the code generator, in `device_module_<hash>.ll`.
// It also defines a variable of that name, so the binary that is finally embedded says which file it came from.

#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace {

struct ExportDeviceIR : PassInfoMixin<ExportDeviceIR> {
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
    if (!module.getTargetTriple().isGPU()) return PreservedAnalyses::all();

    std::string text;
    raw_string_ostream(text) << module;
    std::string name = formatv("device_module_{0:x-16}", xxh3_64bits(text));
    cantFail(writeToOutput(name + ".ll", [&](raw_ostream &file) {
      file << text;
      return Error::success();
    }));

    constexpr unsigned global_address_space = 1;
    Constant *zero = ConstantInt::get(Type::getInt8Ty(module.getContext()), 0);
    new GlobalVariable(module, zero->getType(), false, GlobalValue::WeakAnyLinkage, zero, name, nullptr,
                       GlobalValue::NotThreadLocal, global_address_space);
    return PreservedAnalyses::none();
  }
};

void add_to_pipelines(PassBuilder &builder) {
  builder.registerOptimizerLastEPCallback([](ModulePassManager &passes, OptimizationLevel, ThinOrFullLTOPhase phase) {
    if (phase == ThinOrFullLTOPhase::None) passes.addPass(ExportDeviceIR());
  });
  builder.registerFullLinkTimeOptimizationLastEPCallback(
      [](ModulePassManager &passes, OptimizationLevel) { passes.addPass(ExportDeviceIR()); });
}

}  // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "export-device-ir", "1", add_to_pipelines};
}
