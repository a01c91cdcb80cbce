// A consumer of bitcode with planted faults, each set off by the name of a global.
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char module[1 << 20];
static size_t size;

static int mentions(const char *name) { return memmem(module, size, name, strlen(name)) != NULL; }

int main(int count, char **arguments) {
    FILE *input = count > 1 ? fopen(arguments[1], "rb") : stdin;
    if (!input)
        return 1;
    size = fread(module, 1, sizeof module, input);
    if (mentions("mutant.")) {
        fprintf(stderr, "cannot handle a module of %zu bytes\n", size);
        abort();
    }
    if (mentions("spliced."))
        raise(SIGSEGV);
    if (mentions("endless"))
        for (;;)
            pause();
    return 0;
}
