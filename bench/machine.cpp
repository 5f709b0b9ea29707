// Measures the two rates that floors are made of, on every core, and prints them as JSON.
// Usage: machine THREADS BYTES, where BYTES is how much one copy reads and writes in all.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

using Vector = float __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));
using Clock = std::chrono::steady_clock;

// How often per millisecond `step` runs on the calling thread.
template <typename Step>
double rate_of(Step step) {
    const auto start = Clock::now();
    for (long count = 1;; count++) {
        step();
        const double ms = std::chrono::duration<double, std::milli>(Clock::now() - start).count();
        if (ms > 100) return count / ms;
    }
}

// The best of five sums of `rate` over threads that run at once.
template <typename Rate>
double on_threads(int count, Rate rate) {
    double best = 0;
    for (int round = 0; round < 5; round++) {
        std::vector<double> rates(count);
        std::vector<std::thread> threads;
        for (double &each : rates) threads.emplace_back([&each, &rate] { each = rate(); });
        double total = 0;
        for (int i = 0; i < count; i++) threads[i].join(), total += rates[i];
        best = std::max(best, total);
    }
    return best;
}

double copy_rate(size_t bytes) {
    std::vector<char> from(bytes / 2, 1), to(bytes / 2, 2);
    return bytes * rate_of([&] {
        std::memcpy(to.data(), from.data(), from.size());
        asm volatile("" : : "r"(to.data()) : "memory");
    });
}

double multiply_add_rate() {
    constexpr int CHAINS = 12, STEPS = 10000;
    static volatile float unknown = 0.5f;
    return CHAINS * STEPS * rate_of([] {
        const Vector half = Vector{} + unknown;
        Vector chains[CHAINS], total{};
        for (Vector &chain : chains) chain = half * unknown;
        for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 12
            for (Vector &chain : chains) chain = chain * half + half;
        }
        for (const Vector &chain : chains) total += chain;
        asm volatile("" : : "m"(total));
    });
}

int main(int, char **arguments) {
    const int threads = std::atoi(arguments[1]);
    const size_t share = std::atof(arguments[2]) / threads;
    std::printf("{\"vectorBytes\": %zu, \"bytesPerMs\": %.0f, \"instructionsPerMs\": %.0f}\n", sizeof(Vector),
                on_threads(threads, [share] { return copy_rate(share); }), on_threads(threads, multiply_add_rate));
}
