; A program for any host, with a constructor, an invalid alias-analysis tag and a foldable call.
; It prints "answer 42".

@format = private constant [11 x i8] c"answer %d\0A\00"
@half = internal global i32 0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @start, ptr null }]

declare i32 @printf(ptr, ...)

define internal void @start() {
  store volatile i32 21, ptr @half
  ret void
}

define internal i32 @doubled(i32 %value) {
  %sum = add i32 %value, %value
  ret i32 %sum
}

define i32 @main() {
  %half = load volatile i32, ptr @half, !tbaa !0
  %answer = call i32 @doubled(i32 %half)
  call i32 (ptr, ...) @printf(ptr @format, i32 %answer)
  ret i32 0
}

!llvm.module.flags = !{!2}

!0 = !{!1, !1, i64 0}
!1 = !{!"root"}
!2 = !{i32 8, !"PIC Level", i32 2}
