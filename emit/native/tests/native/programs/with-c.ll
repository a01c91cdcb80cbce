; Calls from and to with-c.c, as clang would write them.
%triple = type { i64, i64, i64 }

declare void @receive(ptr sret(%triple), i8 signext, i8 zeroext, ptr byval(%triple) align 8, i128, x86_fp80, float)
declare i32 @vprintf(ptr, ptr)

define void @relay(ptr sret(%triple) %out, i8 signext %a, i8 zeroext %b, ptr byval(%triple) align 8 %c, i128 %d, x86_fp80 %e, float %f) {
  call void @receive(ptr sret(%triple) %out, i8 signext %a, i8 zeroext %b, ptr byval(%triple) align 8 %c, i128 %d, x86_fp80 %e, float %f)
  ret void
}

define void @print(ptr %format, ...) {
  %list = alloca [24 x i8], align 16
  %copy = alloca [24 x i8], align 16
  call void @llvm.va_start(ptr %list)
  call void @llvm.va_copy(ptr %copy, ptr %list)
  call i32 @vprintf(ptr %format, ptr %copy)
  call void @llvm.va_end(ptr %copy)
  ret void
}

define double @sum(i32 %pairs, ...) {
entry:
  %list = alloca [24 x i8], align 16
  call void @llvm.va_start(ptr %list)
  br label %loop
loop:
  %left = phi i32 [ %pairs, %entry ], [ %fewer, %loop ]
  %so.far = phi double [ 0.0, %entry ], [ %total, %loop ]
  %integer = va_arg ptr %list, i64
  %real = va_arg ptr %list, double
  %converted = sitofp i64 %integer to double
  %pair = fadd double %converted, %real
  %total = fadd double %so.far, %pair
  %fewer = sub i32 %left, 1
  %more = icmp ne i32 %fewer, 0
  br i1 %more, label %loop, label %done
done:
  ret double %total
}

declare void @llvm.va_start(ptr)
declare void @llvm.va_copy(ptr, ptr)
declare void @llvm.va_end(ptr)
