// One kernel calls another, for which newer releases of clang emit a callable twin.

kernel void inner(global int *cell) { *cell = 1; }
kernel void outer(global int *cell) { inner(cell + 1); }
