// Runs Lua with closures, coroutines, errors, patterns, sorting and the collector.
#include <stdio.h>

#include "lauxlib.h"
#include "lualib.h"

static const char script[] =
    "local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end\n"
    "print(fib(24), 7 // -2, 7 % -2.5, 2^0.5, math.maxinteger + 1, 1 << 62, 0x7p-3)\n"
    "local words = {}\n"
    "for i = 1, 20000 do words[i] = ('%x:%5.2f'):format(i * 2654435761 % 65536, i / 7) end\n"
    "table.sort(words, function(a, b) return a:reverse() < b:reverse() end)\n"
    "print(words[1], words[#words], table.concat(words, ' '):gsub('(%a)(%d)', '%2%1'):sub(-60))\n"
    "local squares = coroutine.wrap(function() for i = 1, 3 do coroutine.yield(i * i) end error{} end)\n"
    "print(squares(), squares(), squares(), (pcall(squares)), pcall(string.rep))\n"
    "local vector = setmetatable({}, {__add = function(_, n) return n + 1 end, __close = load 'print(1)'})\n"
    "do local held <close> = vector; print(vector + 1, string.unpack('>i3d', string.pack('>i3d', -5, 0.1))) end\n"
    "local weak = setmetatable({}, {__mode = 'k'}); weak[{}] = 1; collectgarbage(); print(next(weak))\n"
    "print(load(string.dump(load 'return utf8.char(228, 8364), ...'))(1, 2))\n";

int main(void) {
  lua_State *state = luaL_newstate();
  luaL_openlibs(state);
  if (!luaL_dostring(state, script)) return 0;
  fputs(lua_tostring(state, -1), stderr);
  return 1;
}
