; Valid IR in which each instruction is spelled exactly as it is printed.

%pair = type { i32, ptr }
%"odd name" = type <{ i8, [2 x i16] }>

@0 = global i32 0
@"two\0Awords" = global %pair zeroinitializer

declare i32 @personality(...)
declare i32 @printf(ptr, ...)
declare fastcc void @sink(i32)

define i32 @arithmetic(i32 %0, float %x, <2 x i32> %v, i128 %"1st") {
  %2 = add nuw nsw i32 %0, -1
  %3 = sdiv exact i32 %2, 4
  %4 = or disjoint i32 %3, 0
  %5 = fdiv fast float %x, 1.500000e+00
  %6 = fneg nnan nsz float %5
  %7 = fcmp olt float %6, 0x3FB99999A0000000
  %8 = icmp samesign ult i32 %4, 7
  %9 = select i1 %7, i1 true, i1 %8
  %10 = zext nneg i1 %9 to i32
  %11 = mul i128 %"1st", -18446744073709551617
  %12 = shufflevector <2 x i32> %v, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  %13 = insertelement <2 x i32> %12, i32 %10, i64 1
  %14 = extractelement <2 x i32> %13, i32 0
  %15 = freeze i32 %14
  %16 = insertvalue %pair { i32 1, ptr @0 }, i32 %15, 0
  %17 = extractvalue %pair %16, 0
  %18 = fadd x86_fp80 0xK3FFF8000000000000000, undef
  ret i32 %17
}

define void @memory(ptr %p, ptr addrspace(3) %shared, i64 %n) {
entry:
  %slot = alloca %"odd name", align 4
  %many = alloca <vscale x 4 x i32>, i64 %n, align 16
  %field = getelementptr inbounds nuw %"odd name", ptr %slot, i64 0, i32 1, i64 %n
  store volatile [3 x i8] c"a\22\00", ptr %field, align 1
  store ptr getelementptr inbounds (i8, ptr @"two\0Awords", i64 8), ptr %p, align 8
  store i64 ptrtoint (ptr @0 to i64), ptr addrspace(3) %shared, align 8
  %seen = load atomic i32, ptr %p syncscope("singlethread") acquire, align 4
  %swap = cmpxchg weak ptr %p, i32 %seen, i32 1 acq_rel monotonic, align 4
  %old = atomicrmw volatile umax ptr %p, i32 2 seq_cst, align 4
  fence release
  %next = va_arg ptr %p, double
  ret void
}

define i32 @control(i32 %x, ptr %address) personality ptr @personality {
entry:
  %0 = tail call i32 (ptr, ...) @printf(ptr null, i32 %x) [ "deopt"(i32 1) ]
  %1 = call i32 asm sideeffect "nop", "=r,r"(i32 %0)
  switch i32 %1, label %call [ i32 0, label %join i32 1, label %jump ]
jump:
  indirectbr ptr %address, [label %join, label %call]
call:
  invoke fastcc void @sink(i32 %x) to label %join unwind label %pad
join:
  %result = phi i32 [ 0, %entry ], [ %x, %jump ], [ %1, %call ]
  ret i32 %result
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr null
  resume { ptr, i32 } %caught
}

define void @funclets(i1 %flag) personality ptr @personality {
entry:
  invoke fastcc void @sink(i32 0) to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %catch = catchpad within %switch [ptr null]
  call fastcc void @sink(i32 1) [ "funclet"(token %catch) ]
  catchret from %catch to label %done
cleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller
done:
  br i1 %flag, label %done, label %end
end:
  unreachable
}
