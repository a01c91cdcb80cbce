; Phis, switches, computed gotos, and blocks in awkward orders.
@format = private constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)

define internal void @show(i64 %number) {
  call i32 (ptr, ...) @printf(ptr @format, i64 %number)
  ret void
}

@handlers = constant [3 x ptr] [ptr blockaddress(@interpret, %double), ptr blockaddress(@interpret, %increment), ptr blockaddress(@interpret, %halt)]
@distance = constant i32 trunc (i64 sub (i64 ptrtoint (ptr blockaddress(@interpret, %increment) to i64), i64 ptrtoint (ptr blockaddress(@interpret, %double) to i64)) to i32)
@program = constant [6 x i8] c"\01\00\00\01\00\02"

define i64 @interpret() {
entry:
  %distance = load i32, ptr @distance
  %first = getelementptr i8, ptr blockaddress(@interpret, %double), i32 %distance
  indirectbr ptr %first, [label %increment, label %double]
double:
  %a = phi i64 [ 5, %entry ], [ %value, %dispatch ]
  %a.at = phi ptr [ @program, %entry ], [ %next, %dispatch ]
  %doubled = shl i64 %a, 1
  br label %dispatch
increment:
  %b = phi i64 [ 7, %entry ], [ %value, %dispatch ]
  %b.at = phi ptr [ @program, %entry ], [ %next, %dispatch ]
  %incremented = add i64 %b, 1
  br label %dispatch
dispatch:
  %value = phi i64 [ %doubled, %double ], [ %incremented, %increment ]
  %at = phi ptr [ %a.at, %double ], [ %b.at, %increment ]
  %next = getelementptr i8, ptr %at, i64 1
  %opcode = load i8, ptr %at
  %entry.at = getelementptr ptr, ptr @handlers, i8 %opcode
  %handler = load ptr, ptr %entry.at
  indirectbr ptr %handler, [label %double, label %increment, label %halt]
halt:
  ret i64 %value
}

define i64 @classify(i64 %number) {
entry:
  %byte = trunc i64 %number to i8
  switch i8 %byte, label %sparse [
    i8 1, label %done  i8 2, label %two  i8 3, label %done  i8 5, label %two  i8 6, label %done  i8 -1, label %two
  ]
sparse:
  switch i64 %number, label %wide [
    i64 -4, label %two  i64 10, label %done  i64 1000, label %two  i64 9000000000, label %done  i64 12, label %two
  ]
wide:
  %extended = sext i64 %number to i128
  switch i128 %extended, label %done [ i128 -3, label %two  i128 18446744073709551623, label %two ]
two:
  br label %done
done:
  %class = phi i64 [ 1, %entry ], [ 1, %entry ], [ 1, %entry ], [ 2, %two ], [ 3, %sparse ], [ 3, %sparse ], [ 4, %wide ]
  ret i64 %class
}

; A loop with two entries, whose blocks come before their dominators and whose phis rotate.
define i64 @tangle(i64 %seed, i1 %which) {
entry:
  br label %start
left:
  %x = phi i64 [ %base, %start ], [ %v, %right ]
  %y = phi i64 [ 3, %start ], [ %u, %right ]
  %p = phi double [ 1.0, %start ], [ %s, %right ]
  %q = phi double [ 2.0, %start ], [ %r, %right ]
  %sum = add i64 %x, %base
  call void @show(i64 %sum)
  %enough = icmp ugt i64 %sum, 200
  br i1 %enough, label %done, label %right
done:
  %whole = fptosi double %p to i64
  %result = add i64 %whole, %y
  ret i64 %result
dead:
  %itself = add i64 %itself, 1
  br label %dead
right:
  %u = phi i64 [ 1, %start ], [ %sum, %left ]
  %v = phi i64 [ 2, %start ], [ %y, %left ]
  %r = phi double [ 30.0, %start ], [ %p, %left ]
  %s = phi double [ 40.0, %start ], [ %q, %left ]
  br label %left
start:
  %base = mul i64 %seed, 9
  br i1 %which, label %left, label %right
}

define i32 @main() {
entry:
  %interpreted = call i64 @interpret()
  call void @show(i64 %interpreted)
  %one = call i64 @tangle(i64 5, i1 true)
  %other = call i64 @tangle(i64 7, i1 false)
  call void @show(i64 %one)
  call void @show(i64 %other)
  br label %loop
loop:
  %number = phi i64 [ -5, %entry ], [ %next, %loop ]
  %a = phi i64 [ 10, %entry ], [ %b, %loop ]
  %b = phi i64 [ 20, %entry ], [ %c, %loop ]
  %c = phi i64 [ 30, %entry ], [ %a, %loop ]
  %class = call i64 @classify(i64 %number)
  %shown = add i64 %class, %a
  call void @show(i64 %shown)
  %next = add i64 %number, 1
  %more = icmp slt i64 %next, 14
  br i1 %more, label %loop, label %done
done:
  call void @show(i64 %b)
  ret i32 0
}
