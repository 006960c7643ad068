#include "core/catalog/worker/worker_catalog.h"
#include "core/formats/tensor_files/tensor_files.h"
#include "core/ir/elements.h"
#include "core/run/warm_up.h"
#include "tests/core/run/models.h"
#include "tests/support/files.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include <fstream>
#include <random>
#include <thread>

namespace graphloupe::test {

TEST_CASE("lists that are appended to in any order keep their own items", "[run]") {
    std::mt19937 random(1);
    std::vector<std::pair<Datum, Sizes>> lists{{Datum::ofInts({}), {}}};
    for (std::int64_t number = 0; number < 500; ++number) {
        auto [list, numbers] = random() % 8 == 0 ? lists[random() % lists.size()] : lists.back();
        numbers.push_back(number);
        lists.emplace_back(list.appended(Datum::ofInt(number)), numbers);
    }
    CHECK(std::ranges::all_of(lists, [](const auto& each) {
        return each.first == Datum::ofInts(each.second) && each.first.asInts() == each.second;
    }));
}

TEST_CASE("each version of a growing sequence is right, and they are stored once", "[run]") {
    const std::uint64_t memory = GENERATE(0, 1);
    Debugged run(R"(g (float[2] x) => (all) <int64 n = {2000}> {
        empty = SequenceEmpty()
        all = Loop(n, , empty) <body = b (int64 i, bool go, seq(float) items) => (bool go, seq(float) longer) {
            item = Cast <to = 1> (i)  longer = SequenceInsert(items, item) }> })",
                 {.memory = memory});
    run.session.resume();
    CHECK(run.session.state().keptBytes < 2000 * 200);
    for (const std::int64_t last : {1999, 0, 62, 63, 64, 1000}) {
        const ValueSummary summary = run.session.summarize({run.value("longer"), last});
        CHECK((summary.statistics.count == last + 1 && summary.statistics.max == double(last)));
        CHECK(summary.bytes == 4 * std::uint64_t(last + 1));
        const Datum list = run.session.fetch({run.value("longer"), last});
        REQUIRE(std::ssize(list.items()) == last + 1);
        CHECK(toInts(list.items().back().tensor()) == Sizes{last});
    }
}

TEST_CASE("an input file that is written to during a run fails it", "[run]") {
    const TemporaryFolder folder;
    const std::filesystem::path path = folder / "x.npy";
    writeNpy(path, filledTensor(DType::Float32, {5 << 20}, 1));
    Debugged run("g (float[N] x) => (y) { a = ReduceMax(x)  b = ReduceMin(x)  y = Sub(a, b) }",
                 {.inputs = {{"x", readTensorValue(path)}}});
    run.session.setStandIns([&](const OperandRead& read, const Datum&) -> std::optional<Datum> {
        if (read.node == run.node("b")) {
            std::fstream(path, std::ios::in | std::ios::out | std::ios::binary).seekp(4096).write("\0\0\0\0", 4);
            std::filesystem::last_write_time(path, std::filesystem::last_write_time(path) + std::chrono::seconds(1));
        }
        return std::nullopt;
    });
    run.session.resume();
    CHECK(run.where() == "failed");
    CHECK_THAT(run.session.state().message, Catch::Matchers::ContainsSubstring("x.npy has changed on disk"));
    CHECK_FALSE(run.exists("y"));
}

TEST_CASE("the profile leaves out what a kernel does only the first time", "[run]") {
    /// Neg is slow once without saying so. Abs says so, since as it writes it cannot be run again.
    struct SlowStarters : Provider {
        std::shared_ptr<Kernel> prepare(const Model&, const Node& node) override {
            const bool tells = node.op == "Abs";
            auto kernel = makeKernel("slow", [tells, calls = 0](const KernelCall& call) mutable {
                const auto warmUp = tells ? std::make_unique<WarmUp>() : nullptr;
                REQUIRE((++calls == 1 || !tells));
                std::this_thread::sleep_for(std::chrono::milliseconds(calls == 1 ? 100 : 0));
                return RunValues{call.inputs[0]};
            });
            kernel->mutates = tells;
            return kernel;
        }
    };
    Session session([](const Dialect&, Host&) { return std::make_unique<SlowStarters>(); });
    session.setModel(modelFromSyntax("g (float[2] x) => (y) { a = Neg(x)  y = Abs(a) }"));
    session.resume();
    REQUIRE(session.timeColdSteps(std::chrono::minutes(1)));
    const RunProfile profile = session.measure({});
    CHECK(profile.nodes.size() == 2);
    CHECK(profile.seconds < profile.warmUpSeconds / 3);
}

} // namespace graphloupe::test
