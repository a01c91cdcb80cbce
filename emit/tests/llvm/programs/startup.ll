; Each function prints its name. The entry keyed on a declaration must not run.
$guard = comdat any

@guard = linkonce_odr global i8 0, comdat
@elsewhere = external global i8

@llvm.global_ctors = appending global [5 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @first, ptr null },
  { i32, ptr, ptr } { i32 65535, ptr @second, ptr null },
  { i32, ptr, ptr } { i32 300, ptr @keyed, ptr @guard },
  { i32, ptr, ptr } { i32 65535, ptr @last, ptr @elsewhere },
  { i32, ptr, ptr } { i32 200, ptr @early, ptr null }]
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @last, ptr null }]

@text.early = private constant [6 x i8] c"early\00"
@text.keyed = private constant [6 x i8] c"keyed\00"
@text.first = private constant [6 x i8] c"first\00"
@text.second = private constant [7 x i8] c"second\00"
@text.main = private constant [5 x i8] c"main\00"
@text.last = private constant [5 x i8] c"last\00"

declare i32 @puts(ptr)

define internal void @early() {
  call i32 @puts(ptr @text.early)
  ret void
}

define internal void @keyed() comdat($guard) {
  call i32 @puts(ptr @text.keyed)
  ret void
}

define internal void @first() {
  call i32 @puts(ptr @text.first)
  ret void
}

define internal void @second() {
  call i32 @puts(ptr @text.second)
  ret void
}

define internal void @last() {
  call i32 @puts(ptr @text.last)
  ret void
}

define weak i32 @main() {
  call i32 @puts(ptr @text.main)
  ret i32 0
}
