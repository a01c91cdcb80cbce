// What C++ and its extensions ask of a code generator: exceptions of every kind, thunks,
// variable-length arrays, computed gotos, vectors, complex numbers and wide integers.
#include <atomic>
#include <complex>
#include <csetjmp>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct Noisy {
  const char *name;
  ~Noisy() { std::printf("leaving %s\n", name); }
};

struct Left {
  virtual ~Left() {}
  long padding = 1;
};
struct Right {
  virtual ~Right() {}
  virtual int log(const char *format, ...) = 0;
};
// Reached through Right, `log` needs a thunk that forwards its further arguments.
struct Both : Left, Right {
  int log(const char *format, ...) override {
    va_list list;
    va_start(list, format);
    int length = std::vprintf(format, list);
    va_end(list);
    return length + padding;
  }
};

__attribute__((noinline)) static void fail(int kind) {
  Noisy noisy{"fail"};
  if (kind == 0) throw 7;
  if (kind == 1) throw std::out_of_range("range");
  if (kind == 2) throw Both();
  if (kind == 3) throw 2.5;
}

static void promise(int kind) throw(int, std::exception, Right) { fail(kind); }

static void exceptions() {
  std::set_unexpected([] { throw 99; });
  for (int kind = 0; kind < 5; kind++) {
    try {
      Noisy noisy{"try"};
      try {
        promise(kind);
      } catch (const std::logic_error &error) {
        std::printf("again %s\n", error.what());
        throw;
      }
    } catch (int number) {
      std::printf("number %d\n", number);
    } catch (Right &right) {
      std::printf("%d\n", right.log("%s %.1f %d\n", "thunk", 1.5, kind));
    } catch (...) {
      std::puts("anything");
    }
  }
}

__attribute__((noinline)) static long triangle(int size) {
  long total = 0;
  for (int row = 1; row <= size; row++) {
    alignas(64) volatile int cells[row];
    for (int column = 0; column < row; column++) cells[column] = column;
    total += cells[row - 1] + (long)cells % 64;
  }
  return total;
}

__attribute__((noinline)) static int interpret(const char *code) {
  static void *const handlers[] = {&&halt, &&increment, &&square};
  int value = 1;
  goto *handlers[*code++ - '0'];
increment:
  value++;
  goto *handlers[*code++ - '0'];
square:
  value *= value;
  goto *handlers[*code++ - '0'];
halt:
  return value;
}

typedef int Lanes __attribute__((vector_size(32)));
static volatile int three = 3;
static std::jmp_buf landing;

int main() {
  exceptions();
  std::printf("%ld %d\n", triangle(100), interpret("121120"));

  Lanes lanes = {1, 2, 3, 4, 5, 6, 7, 8};
  lanes = (lanes * three > 10 ? lanes << 2 : -lanes) / 2;
  std::printf("%d %d %d\n", lanes[0], lanes[three], lanes[7]);

  std::complex<long double> turned = std::complex<long double>(1, three) * std::polar(2.0L, 0.5L);
  unsigned __int128 wide = ~(unsigned __int128)0 / three;
  std::printf("%.15Lf %.15Lf %lx %.0f\n", turned.real(), turned.imag(), (long)(wide >> 70), (double)wide);

  std::map<std::string, std::shared_ptr<std::vector<float>>> table;
  std::atomic<int> count{0};
  for (int key = 0; key < 20; key++)
    table[std::to_string(key * 7 % 20)] = std::make_shared<std::vector<float>>(key + 1, count++ * 0.5f);
  for (auto &entry : table) {
    float sum = 0;
    for (float number : *entry.second) sum += number;
    std::printf("%s=%.1f ", entry.first.c_str(), sum);
  }

  volatile int turns = 0;
  if (setjmp(landing) < 3) std::longjmp(landing, ++turns);
  std::printf("\n%d\n", turns);
}
