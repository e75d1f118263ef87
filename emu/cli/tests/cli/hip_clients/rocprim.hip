// rocPRIM's device-wide algorithms on a million elements, against the C++ library's.
#include <iostream> // rocPRIM needs it, and does not include it.

#include "check.h"

#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_reduce.hpp>
#include <rocprim/device/device_scan.hpp>

#include <algorithm>
#include <numeric>

// The first call only asks how much storage the second needs.
template <typename Algorithm> void with_storage(Algorithm algorithm) {
    size_t bytes = 0;
    OK(algorithm(nullptr, bytes));
    OnDevice<char> storage(bytes);
    OK(algorithm(storage.data, bytes));
    OK(hipDeviceSynchronize());
}

int main() {
    // Up to 2^20 elements, rocPRIM would sort by merging.
    const size_t n = (1 << 20) + 3;
    const auto values = numbers<unsigned>(n, 0, 1ul << 32);
    OnDevice<unsigned> in(values), out(n), total(1);
    const rocprim::plus<unsigned> plus;

    auto expected = values;
    std::sort(expected.begin(), expected.end());
    with_storage([&](void *storage, size_t &bytes) { return rocprim::radix_sort_keys(storage, bytes, in.data, out.data, n); });
    same("radix sort", out, expected);

    std::partial_sum(values.begin(), values.end(), expected.begin());
    with_storage([&](void *storage, size_t &bytes) { return rocprim::inclusive_scan(storage, bytes, in.data, out.data, n, plus); });
    same("scan", out, expected);

    with_storage([&](void *storage, size_t &bytes) { return rocprim::reduce(storage, bytes, in.data, total.data, 0u, n, plus); });
    same("reduce", total, {expected.back()});
    puts("all agree");
}
