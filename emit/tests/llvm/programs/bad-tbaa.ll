; The load's tag has a string where its offset belongs. With debug info present, LLVM's parser
; would normally run the verifier.
define i32 @read(ptr %p) !dbg !4 {
  %value = load i32, ptr %p, !tbaa !10
  ret i32 %value
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!3}

!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "read.c", directory: "/")
!2 = !DISubroutineType(types: !{null})
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DISubprogram(name: "read", file: !1, type: !2, unit: !0, spFlags: DISPFlagDefinition)

!10 = !{!11, !11, !"broken offset"}
!11 = !{!"int", !12, i64 0}
!12 = !{!"root"}
