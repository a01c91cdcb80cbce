#include "shape.h"

struct Square : Shape {
  int corners() const override;
};
int Square::corners() const { return 4; }

namespace {
struct Triangle : Shape {
  int corners() const override { return 3; }
};
} // namespace

static Square square;
static Triangle triangle;

Shape *find_shape(int corners) {
  Tally<int>();
  return corners == 4 ? static_cast<Shape *>(&square) : &triangle;
}
