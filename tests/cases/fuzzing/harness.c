// A fuzz target that has LLVM verify each input, and aborts on one that is invalid.
#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <stdint.h>
#include <stdlib.h>

static volatile unsigned seen;

// Only this file is instrumented, so these branches are what makes the engine keep a mutant.
static void count(LLVMValueRef instruction) {
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMFence: seen += 1; break;
    case LLVMFreeze: seen *= 3; break;
    case LLVMFRem: seen ^= 5; break;
    case LLVMShuffleVector: seen -= 7; break;
    case LLVMSwitch: seen |= 9; break;
    case LLVMURem: seen >>= 1; break;
    default: break;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    // Engines start with a few bytes of their own.
    if (size < 64)
        return 0;
    LLVMContextRef context = LLVMContextCreate();
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRangeCopy((const char *)data, size, "input");
    LLVMModuleRef module;
    if (LLVMParseBitcodeInContext(context, buffer, &module, NULL) ||
        LLVMVerifyModule(module, LLVMPrintMessageAction, NULL))
        abort();
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
             block = LLVMGetNextBasicBlock(block))
            for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;
                 instruction = LLVMGetNextInstruction(instruction))
                count(instruction);
    LLVMDisposeMemoryBuffer(buffer);
    LLVMContextDispose(context);
    return 0;
}
