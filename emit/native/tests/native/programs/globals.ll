; Initializers, aliases, ifuncs, sections, constructors and thread-local storage.
@format = private constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)

define internal void @show(i64 %number) {
  call i32 (ptr, ...) @printf(ptr @format, i64 %number)
  ret void
}

$shared = comdat any

%mixed = type <{ i8, i24, ptr, <4 x i4>, [2 x i16], x86_fp80, i128 }>

@numbers = global [4 x i64] [i64 10, i64 20, i64 30, i64 40]
@third = alias i64, getelementptr (i64, ptr @numbers, i64 2)
@mixed = constant %mixed <{ i8 -2, i24 -3, ptr getelementptr (i8, ptr @third, i64 8), <4 x i4> <i4 1, i4 2, i4 -1, i4 4>, [2 x i16] [i16 5, i16 -6], x86_fp80 0xK4002A800000000000000, i128 -55340232221128654849 }>
@private = private constant i64 77
@relative = constant [2 x i32] [i32 0, i32 trunc (i64 sub (i64 ptrtoint (ptr @private to i64), i64 ptrtoint (ptr @relative to i64)) to i32)]
@tentative = common global i64 0
@shared = linkonce_odr global i64 88, comdat
@aligned = internal global i8 0, align 4096
@absent = extern_weak global i64
@first.entry = internal constant i64 1, section "entries"
@second.entry = internal constant i64 2, section "entries"
@__start_entries = external hidden global i64
@__stop_entries = external hidden global i64
@general = thread_local global i64 5
@initial = thread_local(initialexec) global i64 0
@hidden = private thread_local(localdynamic) global [2 x i64] [i64 6, i64 7]

@llvm.used = appending global [2 x ptr] [ptr @first.entry, ptr @second.entry], section "llvm.metadata"
@llvm.global_ctors = appending global [3 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @last, ptr @shared },
  { i32, ptr, ptr } { i32 1000, ptr @later, ptr null },
  { i32, ptr, ptr } { i32 200, ptr @earlier, ptr null }
]
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 300, ptr @later, ptr null }]

@chosen = ifunc void (), ptr @choose

declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)
declare ptr @llvm.load.relative.i32(ptr, i32)

define internal void @earlier() {
  call void @show(i64 200)
  ret void
}

define internal void @later() {
  call void @show(i64 1000)
  ret void
}

define linkonce_odr void @last() comdat($shared) {
  call void @show(i64 65535)
  ret void
}

define internal ptr @choose() {
  ret ptr @earlier
}

define internal void @show_at(ptr %at) {
  %number = load i64, ptr %at, align 1
  call void @show(i64 %number)
  ret void
}

define ptr @use_thread_locals(ptr %unused) {
  call void @show_at(ptr @general)
  call void @show_at(ptr @initial)
  call void @show_at(ptr getelementptr (i64, ptr @hidden, i64 1))
  store i64 -1, ptr @general
  store i64 -2, ptr @initial
  store i64 -3, ptr getelementptr (i64, ptr @hidden, i64 1)
  ret ptr null
}

define i32 @main() {
  %handle = alloca i64
  call void @chosen()
  call void @show_at(ptr @third)
  call void @show_at(ptr @tentative)
  call void @show_at(ptr @shared)
  %whole = load %mixed, ptr @mixed
  %odd = extractvalue %mixed %whole, 1
  %odd.wide = sext i24 %odd to i64
  call void @show(i64 %odd.wide)
  %pointer = extractvalue %mixed %whole, 2
  call void @show_at(ptr %pointer)
  call void @show_at(ptr getelementptr (%mixed, ptr @mixed, i64 0, i32 3))
  %extended = extractvalue %mixed %whole, 5
  %truncated = fptosi x86_fp80 %extended to i64
  call void @show(i64 %truncated)
  call void @show_at(ptr getelementptr (i8, ptr getelementptr (%mixed, ptr @mixed, i64 0, i32 6), i64 4))
  %found = call ptr @llvm.load.relative.i32(ptr @relative, i32 4)
  call void @show_at(ptr %found)
  %misalignment = and i64 ptrtoint (ptr @aligned to i64), 4095
  call void @show(i64 %misalignment)
  call void @show(i64 ptrtoint (ptr @absent to i64))
  call void @show(i64 sub (i64 ptrtoint (ptr @__stop_entries to i64), i64 ptrtoint (ptr @__start_entries to i64)))

  call ptr @use_thread_locals(ptr null)
  call i32 @pthread_create(ptr %handle, ptr null, ptr @use_thread_locals, ptr null)
  %thread = load i64, ptr %handle
  call i32 @pthread_join(i64 %thread, ptr null)
  call ptr @use_thread_locals(ptr null)
  ret i32 0
}
