; One global of each kind. `dead` refers to a symbol that nothing defines, and has a jump table.
@number = global i32 40
@zeros = global [4 x i32] zeroinitializer
@table = constant [3 x i32] [i32 1, i32 2, i32 3]
@pointer = constant ptr @number
@local = thread_local global i32 2
@local.zero = thread_local global i32 0
@placed = global i32 1, section "chosen"
@shared = common global i32 0
@0 = private constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)
declare i32 @missing(i32)

define i32 @dead(i32 %x) {
  switch i32 %x, label %a [i32 1, label %b  i32 2, label %c  i32 3, label %d  i32 4, label %e]
a:
  ret i32 0
b:
  call i32 @missing(i32 %x)
  br label %c
c:
  call i32 @missing(i32 7)
  br label %d
d:
  call i32 @missing(i32 9)
  br label %e
e:
  ret i32 5
}

define i32 @main() {
  %address = load volatile ptr, ptr @pointer
  %number = load i32, ptr %address
  %local = load i32, ptr @local
  %sum = add i32 %number, %local
  call i32 (ptr, ...) @printf(ptr @0, i32 %sum)
  ret i32 0
}
