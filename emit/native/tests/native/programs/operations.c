// Reads records of an operation's number and its operands, and writes each result.
#include <stdio.h>

#define ROOM 128

extern void (*const operations[])(const void *operands, void *result);

int main(void) {
  _Alignas(ROOM) unsigned char operands[3 * ROOM];
  unsigned number;
  while (fread(&number, sizeof number, 1, stdin) && fread(operands, sizeof operands, 1, stdin)) {
    _Alignas(ROOM) unsigned char result[ROOM] = {0};
    operations[number](operands, result);
    fwrite(result, sizeof result, 1, stdout);
  }
}
