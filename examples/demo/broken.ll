; The half of the demo that LLVM rejects: the load's tag gives an offset that `int` does not have.

define void @add_square(ptr %total, i32 %number) {
  %square = mul i32 %number, %number
  %old = load i32, ptr %total, !tbaa !3
  %new = add i32 %old, %square
  store i32 %new, ptr %total, !tbaa !2
  ret void
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!1, !1, i64 0}
!3 = !{!1, !1, i64 4}
