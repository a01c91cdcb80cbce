; Allocas that are large, dynamic or over-aligned, with probes and a protector.
@format = private constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)

define internal void @show(i64 %number) {
  call i32 (ptr, ...) @printf(ptr @format, i64 %number)
  ret void
}

declare ptr @llvm.stacksave()
declare void @llvm.stackrestore(ptr)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)

define void @inspect(ptr %at, i64 %mask, i64, i64, i64, i64, i64 %on.stack, i64 %also) {
  %address = ptrtoint ptr %at to i64
  %misalignment = and i64 %address, %mask
  %contents = load i64, ptr %at
  %sum = add i64 %on.stack, %also
  call void @show(i64 %misalignment)
  call void @show(i64 %contents)
  call void @show(i64 %sum)
  ret void
}

define i32 @main(i32 %count) sspstrong "probe-stack"="inline-asm" {
entry:
  %large = alloca [100000 x i8], align 256
  %small = alloca [23 x i8]
  call void @llvm.memset.p0.i64(ptr %large, i8 1, i64 100000, i1 false)
  call void @llvm.memset.p0.i64(ptr %small, i8 2, i64 23, i1 false)
  store i8 9, ptr %small
  %inside = getelementptr i8, ptr %small, i64 3
  call void @llvm.memmove.p0.p0.i64(ptr %inside, ptr %small, i64 19, i1 false)
  br label %loop
loop:
  ; Without restoring, this would take far more stack than there is.
  %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
  %saved = call ptr @llvm.stacksave()
  %size = mul i32 %count, 500003
  %scratch = alloca i8, i32 %size
  store i32 %turn, ptr %scratch, align 1
  call void @llvm.stackrestore(ptr %saved)
  %next = add i32 %turn, 1
  %more = icmp ult i32 %next, 1000
  br i1 %more, label %loop, label %done
done:
  %one = alloca i64, i32 %count, align 128
  %other = alloca i64, i32 %count
  store i64 3, ptr %one
  store i64 4, ptr %other
  call void @inspect(ptr %large, i64 255, i64 0, i64 0, i64 0, i64 0, i64 10, i64 20)
  call void @inspect(ptr %small, i64 0, i64 0, i64 0, i64 0, i64 0, i64 10, i64 20)
  call void @inspect(ptr %one, i64 127, i64 0, i64 0, i64 0, i64 0, i64 30, i64 40)
  call void @inspect(ptr %other, i64 7, i64 0, i64 0, i64 0, i64 0, i64 50, i64 60)
  ret i32 0
}
