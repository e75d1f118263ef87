// What the host programs share. Each names its cases, and runs the one that its argument gives.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#define SAME(got, wanted) same((long long)(got), (long long)(wanted), #got, __LINE__)
#define OK(call) SAME(call, hipSuccess)

static void same(long long got, long long wanted, const char *what, int line) {
    if (got == wanted) return;
    fprintf(stderr, "line %d: %s is %lld, not %lld\n", line, what, got, wanted);
    _Exit(99);
}

static std::map<std::string, void (*)()> cases;

#define CASE(name) \
    static void name(); \
    static bool has_##name = (cases[#name] = name); \
    static void name()

template <typename T> static T *on_device(size_t count) {
    T *pointer;
    OK(hipMalloc(&pointer, count * sizeof(T)));
    return pointer;
}

template <typename T> static T *pinned(size_t count) {
    T *pointer;
    OK(hipHostMalloc(&pointer, count * sizeof(T)));
    return (T *)memset(pointer, 0, count * sizeof(T));
}

template <typename T> static T fetched(const T *pointer) {
    T value;
    OK(hipMemcpy(&value, pointer, sizeof value, hipMemcpyDeviceToHost));
    return value;
}

int main(int, char **arguments) {
    cases.at(arguments[1])();
    puts("reached the end");
}
