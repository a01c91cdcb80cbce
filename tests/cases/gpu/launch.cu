// Kernels of each linkage, and a host function that launches them. It needs no header, and
// compiles as CUDA and as HIP.

#define __global__ __attribute__((global))

struct dim3 {
  unsigned x, y, z;
  dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};

// Which of these a launch calls depends on the language and the release.
extern "C" {
int cudaConfigureCall(dim3, dim3, unsigned long = 0, void * = 0);
int cudaSetupArgument(const void *, unsigned long, unsigned long);
int cudaLaunch(const void *);
int __cudaPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = 0);
int cudaLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
int __hipPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = 0);
int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
}

extern "C" __global__ void plain(int *cell) { *cell = 1; }
static __global__ void local(int *cell) { *cell = 2; }
template <typename T> __global__ void generic(T *cell) { *cell = 3; }

void launch(int *cell) {
  plain<<<1, 1>>>(cell);
  local<<<1, 1>>>(cell);
  generic<<<1, 1>>>(cell);
}
