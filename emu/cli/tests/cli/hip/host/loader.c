// A program with no device code of its own, which loads loaded.hip and touches its managed variable.
#include <hip/hip_runtime_api.h>
#include <stdio.h>

#define OK(call) \
    if ((call) != hipSuccess) return fprintf(stderr, "line %d: %s\n", __LINE__, #call), 99

int main(int count, char **arguments) {
    hipModule_t module;
    hipFunction_t twice;
    hipDeviceProp_t about;
    int *value;
    size_t size;
    OK(hipInit(0));
    OK(hipModuleLoad(&module, arguments[1]));
    OK(hipModuleGetFunction(&twice, module, "twice"));
    OK(hipModuleGetGlobal((void **)&value, &size, module, "value"));
    ++*value;
    OK(hipModuleLaunchKernel(twice, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    OK(hipDeviceSynchronize());
    OK(hipGetDeviceProperties(&about, 0));
    printf("%s: %d\n", about.gcnArchName, *value);
    OK(hipModuleUnload(module));
}
