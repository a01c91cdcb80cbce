;; unreachable-code-may-use-anything
define i32 @f() {
  ret i32 0
dead:
  %a = add i32 %a, %b
  %b = add i32 %a, 1
  br label %dead
}

;; loop-with-two-edges-to-one-phi
define i32 @f(i32 %x) {
entry:
  switch i32 %x, label %loop [ i32 1, label %loop ]
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ], [ 0, %entry ]
  %next = add i32 %i, 1
  br label %loop
}

;; definition-on-one-arm
;! error dominance: %a is not computed
;! error dominance: %a is not computed
define i32 @f(i1 %c) {
entry:
  br i1 %c, label %arm, label %join
arm:
  %a = add i32 1, 2
  br label %join
join:
  %p = phi i32 [ %a, %arm ], [ %a, %entry ]
  ret i32 %a
}

;; result-of-invoke-while-unwinding
;! error dominance: %r is not computed
declare i32 @g()
define i32 @f() personality ptr @g {
entry:
  %r = invoke i32 @g() to label %ok unwind label %pad
ok:
  %fine = phi i32 [ %r, %entry ]
  ret i32 %r
pad:
  %e = landingpad i8 cleanup
  ret i32 %r
}

;; phis
;! error control-flow: no entry for an edge from %b
;! error control-flow: entry for %j that no edge matches
;! error control-flow: two different values for %a
;! error control-flow: must come first
define void @f(i32 %x) {
a:
  switch i32 %x, label %b [ i32 0, label %j  i32 1, label %j ]
b:
  br label %j
j:
  %few = phi i32 [ 1, %a ], [ 1, %a ]
  %many = phi i32 [ 1, %a ], [ 1, %a ], [ 1, %b ], [ 1, %j ]
  %torn = phi i32 [ 1, %a ], [ 2, %a ], [ 1, %b ]
  %sum = add i32 1, 1
  %late = phi i32 [ 1, %a ], [ 1, %a ], [ 1, %b ]
  ret void
}

;; branch-to-the-entry
;! error control-flow: entry block cannot have predecessors
define void @f() {
a:
  br label %a
}

;; address-of-the-entry
;! error constants: entry block has no address
@p = global ptr blockaddress(@f, %a)
define void @f() {
a:
  ret void
}

;; atomics
;! error types: power of two of bytes
;! error types: does not work on `{ i8 }`
define void @f(ptr %p) {
  %a = load atomic i24, ptr %p acquire, align 4
  store atomic { i8 } zeroinitializer, ptr %p release, align 1
  ret void
}

;; linkage
;! error globals: must start as zero
;! error globals: only an array
;! error globals: cannot be in a comdat
;! error globals: a definition cannot be `dllimport`
;! error globals: intrinsic cannot be defined
$c = comdat any
@a = common global i32 1
@b = appending global i32 0
@c = external global i32, comdat
@d = dllimport global i32 0
define void @llvm.mine() {
  ret void
}

;; aliases
;! error globals: form a cycle
;! error globals: @outside is not defined here
;! error globals: the linker may replace
@inside = global i32 0
@outside = external global i32
@a = alias i32, ptr @b
@b = alias i32, ptr @a
@c = alias i32, ptr @outside
@d = weak alias i32, ptr @inside
@e = alias i32, ptr @d
@f = alias i8, getelementptr (i8, ptr @inside, i64 1)

;; ifunc-without-a-resolver
;! error globals: resolver must be defined here
@f = ifunc void (), ptr @resolve
declare ptr @resolve()

;; reserved-lists
;! error globals: `null` is no global with a name
;! error globals: must have `appending` linkage
@g = global i8 0
@llvm.used = appending global [2 x ptr] [ptr @g, ptr null]
@llvm.global_ctors = global [0 x { i32, ptr, ptr }] zeroinitializer

;; noext-excludes-nothing
declare noext i8 @a(i8 noext signext, i8 noext zeroext, float noext)

;; attributes
;! error attributes: `signext` and `zeroext` on parameter 0
;! error attributes: more than one parameter is `returned`
;! error attributes: first or the second parameter
;! error attributes: `optnone` needs `noinline`
;! error attributes: `immarg` is for intrinsics
;! warning attributes: `nonnull` on parameter 0 does not fit its type `i32`
declare void @a(i8 zeroext signext)
declare i8 @b(i8 returned, i8 returned)
declare void @c(i8, i8, ptr sret(i8))
declare void @d() optnone
declare void @e(i8 immarg)
declare void @f(i32 nonnull)

;; intrinsics
;! error attributes: argument 1 is `immarg`
;! error calls: `@llvm.ctlz.i32` has no address
declare i32 @llvm.ctlz.i32(i32, i1)
define ptr @f(i1 %b) {
  %n = call i32 @llvm.ctlz.i32(i32 1, i1 %b)
  ret ptr @llvm.ctlz.i32
}

;; intrinsics-with-rules-of-their-own
;! error calls: only an `alloca` has a lifetime
;! error calls: only a variadic function
;! error calls: a thread-local global
@plain = global i8 0
define void @f(ptr %p) {
  call void @llvm.lifetime.start.p0(ptr %p)
  call void @llvm.va_start.p0(ptr %p)
  %own = call ptr @llvm.threadlocal.address.p0(ptr @plain)
  ret void
}

;; variadic-arguments
;! error attributes: a variadic argument cannot be `sret`
declare void @g(...)
define void @f(ptr %p) {
  call void (...) @g(ptr byval(i8) %p)
  call void (...) @g(ptr sret(i8) %p)
  ret void
}

;; musttail
;! error calls: must be followed by `ret`
;! error calls: their parameters
;! error calls: how they pass argument 0
declare void @g(i32)
define void @fine(i32 %x) {
  musttail call void @g(i32 %x)
  ret void
}
define void @a(i32 %x) {
  musttail call void @g(i32 %x)
  unreachable
}
define void @b() {
  musttail call void @g(i32 0)
  ret void
}
define void @c(i32 inreg %x) {
  musttail call void @g(i32 %x)
  ret void
}

;; assembly-and-bundles
;! error calls: `elementtype` exactly if
;! error calls: only one `deopt` bundle
define void @f(ptr %p) {
  call void asm "", "*m"(ptr %p)
  call void %p() [ "deopt"(), "deopt"() ]
  ret void
}

;; swifterror
;! error attributes: can only be loaded
define ptr @f(ptr swifterror %e) {
  store ptr null, ptr %e
  ret ptr %e
}

;; pads
;! error exceptions: needs a personality
;! error exceptions: must unwind to a pad
;! error exceptions: cannot be entered by the edge from %ok
;! error exceptions: raised within it
declare void @g()
define void @a() {
  resume i8 0
}
define void @b() personality ptr @g {
  invoke void @g() to label %ok unwind label %ok
ok:
  br label %pad
pad:
  %e = landingpad i8 cleanup
  ret void
}
define void @c() personality ptr @g {
  ret void
again:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind label %again
}

;; attachments
;! error metadata: integers of the result's type
;! error metadata: it is for loads of pointers
;! warning metadata: 1 weights for 2 ways
define void @f(ptr %p, i1 %c) {
  %a = load i32, ptr %p, !range !{i8 0, i8 2}
  %b = load i32, ptr %p, !nonnull !{}
  %s = select i1 %c, i32 %a, i32 %b, !prof !{!"branch_weights", i32 1}
  ret void
}

;; module-flags
;! error metadata: the flag `twice` is set twice
!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"twice", i32 1}
!1 = !{i32 1, !"twice", i32 2}

;; invalid-tag
;! warning tbaa: only loads, stores
define void @f() {
  fence acquire, !tbaa !2
  ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!1, !1, i64 0}

;; debug-locations
;! warning debug-info: outside the function's subprogram
;! warning debug-info: a call that can be inlined needs a location
define void @a() !dbg !3 {
  ret void, !dbg !DILocation(line: 1, scope: !4)
}
define void @b() !dbg !4 {
  call void @a()
  ret void, !dbg !DILocation(line: 1, scope: !3, inlinedAt: !DILocation(line: 2, scope: !4))
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "a", unit: !0, spFlags: DISPFlagDefinition)
!4 = distinct !DISubprogram(name: "b", unit: !0, spFlags: DISPFlagDefinition)

;; location-in-a-declaration
;! warning debug-info: the declaration of a subprogram
define void @a() !dbg !1 {
  ret void, !dbg !DILocation(line: 1, scope: !1)
}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DISubprogram(name: "a", spFlags: 0)

;; repairs
;! warning repair: `repair` makes it undef
;! warning repair: `repair<nonzero=drop>` discards it
;! warning repair: renames it to `plain`
target triple = "nvptx64-nvidia-cuda"
@zero = addrspace(3) global i32 0
@data = addrspace(3) global i32 1
@"\01plain" = global i32 0
