; Empty assembly, the builtin setjmp, questions to the machine, and what LTO bitcode leaves undecided.
@format = private constant [5 x i8] c"%ld\0A\00"
@buffer = internal global [5 x ptr] zeroinitializer
declare i32 @printf(ptr, ...)
declare i32 @fesetround(i32)
declare i64 @pthread_self()
declare void @defined_nowhere()

define internal void @show(i64 %number) {
  call i32 (ptr, ...) @printf(ptr @format, i64 %number)
  ret void
}

define internal void @assembly(i64 %number) {
  %home = alloca i64
  store i64 0, ptr %home
  call void asm "", "=*imr,0"(ptr elementtype(i64) %home, i64 %number)
  %stored = load i64, ptr %home
  call void @show(i64 %stored)
  %both = call { i64, i64 } asm "", "=r,=*m,=r,2,r,0"(ptr elementtype(i64) %home, i64 2, i64 3, i64 4)
  %first = extractvalue { i64, i64 } %both, 0
  %second = extractvalue { i64, i64 } %both, 1
  call void @show(i64 %first)
  call void @show(i64 %second)
  ret void
}

; Overwrites the registers that a call preserves, and never gives them back.
define internal void @jump() {
  %a = call i64 @pthread_self()
  %b = call i64 @pthread_self()
  %c = call i64 @pthread_self()
  %d = call i64 @pthread_self()
  %ab = sub i64 %a, %b
  %cd = sub i64 %c, %d
  call void @show(i64 %ab)
  call void @show(i64 %cd)
  call void @llvm.eh.sjlj.longjmp(ptr @buffer)
  unreachable
}

define internal i64 @catch_jump(i64 %number) "frame-pointer"="all" {
  call void @llvm.eh.unwind.init()
  %frame = call ptr @llvm.frameaddress.p0(i32 0)
  store ptr %frame, ptr @buffer
  %stack = call ptr @llvm.stacksave()
  store ptr %stack, ptr getelementptr (ptr, ptr @buffer, i64 2)
  %code = call i32 @llvm.eh.sjlj.setjmp(ptr @buffer)
  %has.jumped = icmp ne i32 %code, 0
  br i1 %has.jumped, label %back, label %away
back:
  %above = call ptr @llvm.eh.dwarf.cfa(i32 0)
  %high = ptrtoint ptr %above to i64
  %low = ptrtoint ptr %frame to i64
  %distance = sub i64 %high, %low
  %sum = add i64 %number, %distance
  ret i64 %sum
away:
  call void @jump()
  unreachable
}

define internal void @rounding(i32 %mode) {
  call i32 @fesetround(i32 %mode)
  %found = call i32 @llvm.get.rounding()
  %wide = zext i32 %found to i64
  call void @show(i64 %wide)
  ret void
}

define internal void @undecided(i64 %number) {
entry:
  %is.constant = call i1 @llvm.is.constant.i64(i64 %number)
  %is.large = icmp ugt i64 %number, 100
  %is.wrong = select i1 %is.constant, i1 %is.large, i1 false
  br i1 %is.wrong, label %complain, label %done
complain:
  call void @defined_nowhere()
  br label %done
done:
  %outcome = phi i64 [ 0, %complain ], [ %number, %entry ]
  call void @show(i64 %outcome)
  ret void
}

define internal fastcc <3 x i1> @odd_vector(<3 x i1> %flags) {
  %turned = shufflevector <3 x i1> %flags, <3 x i1> poison, <3 x i32> <i32 2, i32 0, i32 1>
  ret <3 x i1> %turned
}

define i32 @main(i32 %count) {
  %kept = zext i32 %count to i64
  call void @assembly(i64 41)
  %caught = call i64 @catch_jump(i64 100)
  call void @show(i64 %caught)
  call void @show(i64 %kept)
  call void @rounding(i32 1024)
  call void @rounding(i32 2048)
  call void @rounding(i32 3072)
  call void @rounding(i32 0)
  call void @undecided(i64 500)
  %turned = call fastcc <3 x i1> @odd_vector(<3 x i1> <i1 true, i1 false, i1 true>)
  %bits = bitcast <3 x i1> %turned to i3
  %wide = zext i3 %bits to i64
  call void @show(i64 %wide)
  %thread = call ptr @llvm.thread.pointer()
  %address = ptrtoint ptr %thread to i64
  %self = call i64 @pthread_self()
  %offset = sub i64 %address, %self
  call void @show(i64 %offset)
  ret i32 0
}
