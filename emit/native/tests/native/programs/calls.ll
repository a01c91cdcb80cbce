; Tail calls, forwarded variadic arguments, setjmp, and values that live across calls.
@format = private constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)

define internal void @show(i64 %number) {
  call i32 (ptr, ...) @printf(ptr @format, i64 %number)
  ret void
}

%pair = type { i64, i64 }

@many = private constant [22 x i8] c"%d %d %d %d %d %d %f\0A\00"
@jump_buffer = global [64 x i64] zeroinitializer
@indirect = global ptr @countdown

declare i32 @_setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32) noreturn

; Too deep for any stack, and with arguments that trade places in registers and in memory.
define i64 @countdown(i64 %left, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g) {
  %done = icmp eq i64 %left, 0
  br i1 %done, label %finish, label %again
again:
  %fewer = sub i64 %left, 1
  %sum = add i64 %a, %g
  %self = load ptr, ptr @indirect
  %result = musttail call i64 %self(i64 %fewer, i64 %b, i64 %c, i64 %d, i64 %e, i64 %sum, i64 %g, i64 %f)
  ret i64 %result
finish:
  ret i64 %a
}

define i32 @forward(ptr %ignored, ...) {
  %result = musttail call i32 (ptr, ...) @printf(ptr @many, ...)
  ret i32 %result
}

define internal coldcc i64 @scribble(ptr byval(%pair) align 8 %copy) {
  %old = load i64, ptr %copy
  store i64 0, ptr %copy
  ret i64 %old
}

define void @escape() {
  call void @longjmp(ptr @jump_buffer, i32 7)
  unreachable
}

define i32 @main(i32 %count) {
  %pair = alloca %pair
  %deep = call i64 @countdown(i64 10000001, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7)
  call i32 (ptr, ...) @forward(ptr null, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, double 7.5)
  store %pair { i64 41, i64 42 }, ptr %pair
  %copied = call coldcc i64 @scribble(ptr byval(%pair) align 8 %pair)
  %kept = load i64, ptr %pair
  %laundered = call i64 asm "", "=r,0"(i64 %kept)
  call void asm sideeffect "", "~{memory}"()
  %code = call i32 @_setjmp(ptr @jump_buffer)
  %is.first = icmp eq i32 %code, 0
  br i1 %is.first, label %first, label %second
first:
  call void @escape()
  unreachable
second:
  %wide = zext i32 %code to i64
  call void @show(i64 %wide)
  call void @show(i64 %deep)
  call void @show(i64 %copied)
  call void @show(i64 %laundered)
  ret i32 0
}
