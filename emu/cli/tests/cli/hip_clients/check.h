// What the client programs share. Each prints "all agree" only if it reaches its end.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#define REQUIRE(condition)                                                     \
    do {                                                                       \
        if (!(condition)) {                                                    \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);    \
            exit(1);                                                           \
        }                                                                      \
    } while (0)

// Success is 0 in HIP and in its libraries.
#define OK(call) REQUIRE((call) == 0)

template <typename T> struct OnDevice {
    T *data;
    size_t size;

    explicit OnDevice(const std::vector<T> &values) : size(values.size()) {
        OK(hipMalloc((void **)&data, size * sizeof(T)));
        OK(hipMemcpy(data, values.data(), size * sizeof(T), hipMemcpyHostToDevice));
    }
    explicit OnDevice(size_t count) : OnDevice(std::vector<T>(count)) {}
    OnDevice(const OnDevice &) = delete;
    ~OnDevice() { OK(hipFree(data)); }

    std::vector<T> read() const {
        std::vector<T> values(size);
        OK(hipGetLastError());
        OK(hipMemcpy(values.data(), data, size * sizeof(T), hipMemcpyDeviceToHost));
        return values;
    }
};

template <typename T> void same(const char *what, const OnDevice<T> &device, const std::vector<T> &expected) {
    const std::vector<T> got = device.read();
    REQUIRE(got.size() == expected.size());
    for (size_t i = 0; i < got.size(); i++)
        if (got[i] != expected[i]) {
            fprintf(stderr, "%s: [%zu] is %.17g, not %.17g\n", what, i, double(got[i]), double(expected[i]));
            exit(1);
        }
    printf("%s agrees\n", what);
}

// Seeded whole numbers from `least` to `least + span - 1`.
template <typename T> std::vector<T> numbers(size_t count, long least, unsigned long span) {
    static unsigned long long state = 1;
    std::vector<T> values(count);
    for (T &value : values) {
        state = state * 6364136223846793005 + 1442695040888963407;
        value = T(least + long((state >> 32) % span));
    }
    return values;
}
