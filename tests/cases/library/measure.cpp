#include "library.h"
#include "shape.h"

int measure(int corners) {
  int found = find_shape(corners)->corners();
  return 10 * found + Tally<int>().number;
}
