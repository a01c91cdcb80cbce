; expect: tags=2 invalid=1
; An access type that contains itself: LLVM verifies it, then opt -O2 overflows its stack.

define void @subject(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store i32 2, ptr %q, !tbaa !4
  ret void
}

!0 = !{!"root"}
!1 = !{!0, i64 4, !"int"}
!2 = !{!0, i64 4, !"struct", !2, i64 0, i64 4}
!3 = !{!2, !2, i64 0, i64 4}
!4 = !{!1, !1, i64 0, i64 4}
