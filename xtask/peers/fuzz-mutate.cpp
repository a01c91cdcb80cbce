// LLVM's FuzzMutate doing the work of the `throughput` example: fuzz-mutate FILE COUNT
#include <llvm/FuzzMutate/IRMutator.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/MemoryBuffer.h>

#include <cstdlib>
#include <vector>

using namespace llvm;

int main(int count, char **arguments) {
    if (count != 3)
        return 2;
    auto file = MemoryBuffer::getFile(arguments[1]);
    if (!file)
        return 1;
    const auto *input = reinterpret_cast<const uint8_t *>((*file)->getBufferStart());

    std::vector<std::unique_ptr<IRMutationStrategy>> strategies;
    strategies.push_back(std::make_unique<InjectorIRStrategy>(InjectorIRStrategy::getDefaultOps()));
    strategies.push_back(std::make_unique<InstDeleterIRStrategy>());
    strategies.push_back(std::make_unique<InstModificationIRStrategy>());
    IRMutator mutator({Type::getInt1Ty, Type::getInt8Ty, Type::getInt32Ty, Type::getInt64Ty,
                       Type::getFloatTy, Type::getDoubleTy},
                      std::move(strategies));

    std::vector<uint8_t> output(1 << 20);
    for (int seed = 0; seed < std::atoi(arguments[2]); seed++) {
        LLVMContext context;
        auto module = parseModule(input, (*file)->getBufferSize(), context);
        if (!module)
            return 1;
        mutator.mutateModule(*module, seed, output.size());
        writeModule(*module, output.data(), output.size());
    }
}
