// The streams of librocrand's generators, against the engines of its headers run on the host.
#include "check.h"

#include <rocrand/rocrand.h>

#define FQUALIFIERS inline
#include <rocrand/rocrand_philox4x32_10.h>
#include <rocrand/rocrand_xorwow.h>

const unsigned long long SEED = 0x123456789abcdef;

void compare(const char *name, rocrand_rng_type type, const std::vector<unsigned> &expected) {
    rocrand_generator generator;
    OnDevice<unsigned> out(expected.size());
    OK(rocrand_create_generator(&generator, type));
    OK(rocrand_set_seed(generator, SEED));
    OK(rocrand_generate(generator, out.data, out.size));
    same(name, out, expected);
    OK(rocrand_destroy_generator(generator));
}

int main() {
    std::vector<unsigned> expected(1000003);
    rocrand_device::philox4x32_10_engine philox(SEED, 0, 0);
    for (unsigned &value : expected) value = philox();
    compare("Philox", ROCRAND_RNG_PSEUDO_PHILOX4_32_10, expected);

    // The generator interleaves one subsequence for each of its work-items.
    const size_t engines = 512 * 256;
    rocrand_device::xorwow_engine start(SEED, 0, 0);
    for (size_t first = 0; first < engines; first++, start.discard_subsequence(1)) {
        auto engine = start;
        for (size_t i = first; i < expected.size(); i += engines) expected[i] = engine();
    }
    compare("XORWOW", ROCRAND_RNG_PSEUDO_XORWOW, expected);
    puts("all agree");
}
