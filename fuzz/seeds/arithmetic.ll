; Arithmetic that the native engine expands by rules of its own, on the types that need them.
target triple = "x86_64-unknown-linux-gnu"

define i128 @wide(i128 %a, i128 %b, i200 %c, double %x) {
  %product = mul i128 %a, %b
  %quotient = sdiv i128 %product, %b
  %shifted = ashr i128 %quotient, %a
  %longer = shl i200 %c, %c
  %rest = urem i200 %longer, %c
  %converted = fptosi double %x to i128
  %back = uitofp i128 %converted to float
  %is_less = icmp slt i200 %rest, %c
  %chosen = select i1 %is_less, i128 %shifted, i128 %converted
  ret i128 %chosen
}

define double @floats(half %h, bfloat %b, x86_fp80 %e, fp128 %q, double %x, i64 %n) {
  %halves = fadd half %h, %h
  %brain = fpext bfloat %b to float
  %extended = fdiv x86_fp80 %e, %e
  %quad = fmul fp128 %q, %q
  %negated = fneg fp128 %quad
  %is_equal = fcmp ueq fp128 %negated, %q
  %is_less = fcmp olt x86_fp80 %extended, %e
  %narrow = fptrunc x86_fp80 %extended to half
  %unsigned = fptoui x86_fp80 %e to i64
  %counted = uitofp i64 %n to double
  %rest = frem double %x, %counted
  %root = call double @llvm.sqrt.f64(double %rest)
  %signed = call double @llvm.copysign.f64(double %root, double %x)
  %least = call double @llvm.minimum.f64(double %signed, double %x)
  %fused = call double @llvm.fmuladd.f64(double %least, double %x, double %x)
  %power = call double @llvm.powi.f64.i32(double %fused, i32 3)
  %parts = call { double, i32 } @llvm.frexp.f64.i32(double %power)
  %class = call i1 @llvm.is.fpclass.f64(double %x, i32 519)
  %clamped = call i32 @llvm.fptosi.sat.i32.f64(double %x)
  %rounded = call i64 @llvm.lround.i64.f64(double %x)
  ret double %power
}

define i32 @bits(i32 %a, i32 %b, i128 %wide) {
  %ones = call i32 @llvm.ctpop.i32(i32 %a)
  %leading = call i128 @llvm.ctlz.i128(i128 %wide, i1 false)
  %trailing = call i32 @llvm.cttz.i32(i32 %ones, i1 true)
  %swapped = call i128 @llvm.bswap.i128(i128 %leading)
  %reversed = call i32 @llvm.bitreverse.i32(i32 %trailing)
  %rotated = call i32 @llvm.fshl.i32(i32 %reversed, i32 %a, i32 %b)
  %size = call i32 @llvm.abs.i32(i32 %rotated, i1 false)
  %sum = call i32 @llvm.sadd.sat.i32(i32 %size, i32 %b)
  %doubled = call i32 @llvm.ushl.sat.i32(i32 %sum, i32 %b)
  %checked = call { i128, i1 } @llvm.smul.with.overflow.i128(i128 %swapped, i128 %wide)
  %order = call i32 @llvm.scmp.i32.i32(i32 %doubled, i32 %a)
  ret i32 %order
}

define <4 x i32> @vectors(<4 x i32> %v, <4 x float> %f, <4 x i1> %mask, <4 x ptr> %places, ptr %p) {
  %total = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %v)
  %sum = call float @llvm.vector.reduce.fadd.v4f32(float 0.0, <4 x float> %f)
  %reversed = call <4 x i32> @llvm.vector.reverse.v4i32(<4 x i32> %v)
  %half = call <2 x i32> @llvm.vector.extract.v2i32.v4i32(<4 x i32> %v, i64 2)
  %loaded = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %p, i32 4, <4 x i1> %mask, <4 x i32> %v)
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %loaded, <4 x ptr> %places, i32 4, <4 x i1> %mask)
  %least = call <4 x float> @llvm.x86.sse.min.ps(<4 x float> %f, <4 x float> %f)
  %signs = call i32 @llvm.x86.sse.movmsk.ps(<4 x float> %least)
  %is_less = call i32 @llvm.x86.sse.comilt.ss(<4 x float> %f, <4 x float> %least)
  %carried = call { i8, i32 } @llvm.x86.addcarry.32(i8 1, i32 %signs, i32 %total)
  %shifted = call <4 x i32> @llvm.x86.sse2.pslli.d(<4 x i32> %reversed, i32 %is_less)
  ret <4 x i32> %shifted
}
