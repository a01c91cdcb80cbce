; Every atomic operation on one thread, and counting on two.
@format = private constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)

define internal void @show(i64 %number) {
  call i32 (ptr, ...) @printf(ptr @format, i64 %number)
  ret void
}

@word = global i64 0
@byte = global i8 100
@real = global double 1.5
@wide = global i128 0, align 16

declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)

define ptr @count(ptr %unused) "target-features"="+cx16" {
entry:
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
  atomicrmw add ptr @word, i64 3 monotonic
  atomicrmw sub ptr @word, i64 1 acq_rel
  atomicrmw fadd ptr @real, double 1.0 seq_cst
  atomicrmw add ptr @wide, i128 9223372036854775809 seq_cst
  %next = add i32 %turn, 1
  %more = icmp ult i32 %next, 100000
  br i1 %more, label %loop, label %done
done:
  ret ptr null
}

define void @show_byte(i8 %byte) {
  %wide = sext i8 %byte to i64
  call void @show(i64 %wide)
  ret void
}

define i32 @main() "target-features"="+cx16" {
  %handle = alloca i64
  call i32 @pthread_create(ptr %handle, ptr null, ptr @count, ptr null)
  call ptr @count(ptr null)
  %thread = load i64, ptr %handle
  call i32 @pthread_join(i64 %thread, ptr null)
  fence seq_cst
  fence syncscope("singlethread") seq_cst
  %word = load atomic i64, ptr @word acquire, align 8
  call void @show(i64 %word)
  %real = load atomic double, ptr @real seq_cst, align 8
  %whole = fptosi double %real to i64
  call void @show(i64 %whole)
  %wide = load atomic i128, ptr @wide seq_cst, align 16
  %middle = lshr i128 %wide, 16
  %narrow = trunc i128 %middle to i64
  call void @show(i64 %narrow)

  %xchg = atomicrmw xchg ptr @byte, i8 -7 seq_cst
  call void @show_byte(i8 %xchg)
  %nand = atomicrmw nand ptr @byte, i8 12 seq_cst
  call void @show_byte(i8 %nand)
  %or = atomicrmw or ptr @byte, i8 3 seq_cst
  call void @show_byte(i8 %or)
  %xor = atomicrmw xor ptr @byte, i8 90 seq_cst
  call void @show_byte(i8 %xor)
  %and = atomicrmw and ptr @byte, i8 63 seq_cst
  call void @show_byte(i8 %and)
  %max = atomicrmw max ptr @byte, i8 -5 seq_cst
  call void @show_byte(i8 %max)
  %min = atomicrmw min ptr @byte, i8 -5 seq_cst
  call void @show_byte(i8 %min)
  %umin = atomicrmw umin ptr @byte, i8 17 seq_cst
  call void @show_byte(i8 %umin)
  %umax = atomicrmw umax ptr @byte, i8 -2 seq_cst
  call void @show_byte(i8 %umax)
  %add = atomicrmw add ptr @byte, i8 0 seq_cst
  call void @show_byte(i8 %add)

  store atomic i8 5, ptr @byte seq_cst, align 1
  %missed = cmpxchg ptr @byte, i8 4, i8 9 seq_cst monotonic
  %hit = cmpxchg weak ptr @byte, i8 5, i8 9 seq_cst monotonic
  %found = extractvalue { i8, i1 } %missed, 0
  %first = extractvalue { i8, i1 } %missed, 1
  %second = extractvalue { i8, i1 } %hit, 1
  %now = load i8, ptr @byte
  %if.first = select i1 %first, i8 0, i8 %found
  %if.second = select i1 %second, i8 %now, i8 0
  call void @show_byte(i8 %if.first)
  call void @show_byte(i8 %if.second)
  ret i32 0
}
