#!/bin/sh -e
# A linker for rustc that has $BITSMITH compile the bitcode first. Reports land beside it.
here=$(dirname "$0")
for argument; do
  shift
  case $argument in
    *.rcgu.o | */deps/*.rlib)
      compiled=$here/$(basename "$argument")
      "$BITSMITH" emit "$argument" -O0 --debug-info lines --report "$compiled.json" -o "$compiled"
      set -- "$@" "$compiled" ;;
    -Wl,-plugin*) ;;
    *) set -- "$@" "$argument" ;;
  esac
done
exec cc "$@"
