//! Support for the tests against outside oracles, and for the benchmarks.
