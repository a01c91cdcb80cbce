// The ways in which C names a symbol.

#include "library.h"

int step = 1;
static int total;

__attribute__((weak)) int start(void) { return 100; }

// Its address is taken, so control-flow integrity lists it by name.
static int advance(int by) { return total += by; }
int (*volatile advancer)(int) = advance;

#ifdef __ELF__
extern int stride __attribute__((alias("step")));

// ThinLTO loses an ifunc's resolver in LLVM 14.
#if __clang_major__ > 14
static int zero(void) { return 0; }
static int (*choose(void))(void) { return zero; }
int chosen(void) __attribute__((ifunc("choose")));
#else
int chosen(void) { return 0; }
#endif

__attribute__((used, visibility("hidden"))) int thousand = 1000;
int from_assembly(void);
__asm__(".text\n"
        ".globl from_assembly\n"
        ".type from_assembly, @function\n"
        "from_assembly: movl thousand(%rip), %eax\n"
        "ret");

static int offset(void) {
  int value;
  __asm__("movl thousand(%%rip), %0" : "=r"(value));
  return from_assembly() - value + chosen() + stride - step;
}
#else
static int offset(void) { return 0; }
#endif

#ifdef _WIN32
__declspec(dllexport) int __stdcall exported(int corners) { return count() + measure(corners); }
#endif

int count(void) { return start() + offset() + advancer(step); }
