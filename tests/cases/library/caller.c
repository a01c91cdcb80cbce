// Compiled once for each copy of the library, with the header of that copy's names.

#include "library.h"

int printf(const char *, ...);

void CALLER(int new_step) {
  step = new_step;
  int counted = count();
  printf("%d %d\n", counted, measure(2 + new_step));
}
