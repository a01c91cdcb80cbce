; A host module that names a kernel in each way that `rename-kernel-refs` follows.
target triple = "x86_64-unknown-linux-gnu"

@name = private constant [7 x i8] c"kernel\00"
@wrapped = private constant { [9 x i8] } { [9 x i8] c"a kernel\00" }
@entry = weak constant { ptr, ptr, i64 } { ptr @stub, ptr @name, i64 0 }, section "cuda_offloading_entries"

declare i32 @__cudaRegisterFunction(ptr, ptr, ptr, ptr)
declare ptr @clCreateKernel(ptr, ptr, ptr)

define void @stub(ptr %program, ptr %unknown) {
  call i32 @__cudaRegisterFunction(ptr %program, ptr @stub, ptr @name, ptr @name)
  call ptr @clCreateKernel(ptr %program, ptr getelementptr (i8, ptr @wrapped, i64 2), ptr null)
  call ptr @clCreateKernel(ptr %program, ptr %unknown, ptr null)
  ret void
}
