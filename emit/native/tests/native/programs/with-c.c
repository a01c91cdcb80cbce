// The other half of with-c.ll.
#include <stdio.h>

struct triple { long first, second, third; };

struct triple relay(signed char, unsigned char, struct triple, __int128, long double, float);
void print(const char *format, ...);
double sum(int pairs, ...);

struct triple receive(signed char negative, unsigned char large, struct triple copied, __int128 wide,
                      long double extended, float single) {
  printf("%d %d %ld %ld %ld %d %.1Lf %.1f\n", negative, large, copied.first, copied.second,
         copied.third, (int)(wide >> 100), extended, single);
  return (struct triple){10, 20, 30};
}

int main(void) {
  struct triple back = relay(-3, 200, (struct triple){7, 8, 9}, (__int128)5 << 100, 1.5L, 2.5f);
  printf("%ld %ld %ld\n", back.first, back.second, back.third);
  print("%d %.1f %s %.1Lf %d %d %d %d %.1f\n", 1, 2.5, "three", 4.5L, 5, 6, 7, 8, 9.5);
  printf("%.1f\n", sum(10, 1L, 1., 2L, 2., 3L, 3., 4L, 4., 5L, 5., 6L, 6., 7L, 7., 8L, 8., 9L, 9., 10L, 19.5));
}
