/* A fuzz target that blind search would need about 2^48 inputs to crash. With coverage, libFuzzer
 * finds one byte after another. */
#include <stddef.h>
#include <stdlib.h>

/* The calls keep the optimiser from joining the comparisons into one. */
__attribute__((noinline)) static int matches(char found, char wanted) {
  return found == wanted;
}

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  if (size >= 6 && matches(data[0], 'e') && matches(data[1], 'd') && matches(data[2], 'g') &&
      matches(data[3], 'e') && matches(data[4], 's') && matches(data[5], '!'))
    abort();
  return 0;
}
