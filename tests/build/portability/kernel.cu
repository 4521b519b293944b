#include "core.hpp"

// The library is host code, and may share a file with kernels.
__global__ void sample(int* token) { *token = 2; }

int main() { return core_works<int>() ? 0 : 1; }
