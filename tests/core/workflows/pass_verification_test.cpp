// Each result here is spoilt in one way, which verification must find, or is sound in a way that could mislead it.
#include "core/edit/edits.h"
#include "core/formats/read.h"
#include "core/ir/lookup.h"
#include "core/workflows/rewrite/pass_verification.h"
#include "core/workflows/rewrite/rewrite.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

using namespace graphloupe;

namespace {

Snapshot versionFromText(const std::string& graph) {
    return std::make_shared<const Model>(readModelFromMemory(R"(<ir_version: 9, opset_import: ["" : 20]> g )" + graph));
}

/// `differs: `, `matches: ` or `unknown: `, and the text.
std::string verdictOnVersions(const std::string& before, const std::string& after, double allowedError = 0) {
    const Verification result =
        verifyPass({.before = versionFromText(before), .after = versionFromText(after), .allowedError = allowedError},
                   std::vector<RunSetup>(1), Progress::unwatched());
    return (result.verdict == Verification::Verdict::Differs   ? "differs: "
            : result.verdict == Verification::Verdict::Matches ? "matches: "
                                                               : "unknown: ") +
           result.text;
}

} // namespace

TEST_CASE("A pass that changes the numbers is found, with its node") {
    using namespace Catch::Matchers;
    const std::string head = "(float[n,4] x) => (float[n,4] y) ";
    const std::string before = head + "{ a = Tanh(x) [second] b = Relu(a) y = Exp(b) }";
    CHECK_THAT(verdictOnVersions(before, before), StartsWith("matches") && ContainsSubstring("x 1×4 and with x 2×4"));
    CHECK_THAT(verdictOnVersions(before, head + "{ a = Tanh(x) [second] b = Abs(a) y = Exp(b) }"),
               StartsWith("differs") && ContainsSubstring("first node that differs is 'second'"));
    CHECK_THAT(
        verdictOnVersions(
            before, "(float[n,4] x) => (double[n,4] y) { a = Tanh(x) b = Relu(a) c = Exp(b) y = Cast<to=11>(c) }"),
        StartsWith("differs") && ContainsSubstring("float64"));
}

TEST_CASE("A pass that is right at one size only is found") {
    using namespace Catch::Matchers;
    const std::string rows = "(float[n,4] x) => (float[n,4] y) ";
    CHECK_THAT(
        verdictOnVersions(rows + "{ y = Neg(x) }", rows + "<int64[2] s = {1, 4}> { r = Reshape(x, s) y = Neg(r) }"),
        StartsWith("differs") && ContainsSubstring("with x 2×4"));
    const std::string square = "(float[n,m] x) => (int64[1] y) ";
    CHECK_THAT(verdictOnVersions(square + "{ y = Shape<end=1>(x) }", square + "{ y = Shape<start=1>(x) }"),
               StartsWith("differs"));
}

TEST_CASE("A pass that is wrong for one value of a flag is found") {
    const std::string head = "(float[4] x, bool c) => (float[4] y) { n = Neg(x) ";
    for (const char* oneSide : {"y = Identity(x) }", "y = Identity(n) }"}) {
        CHECK(verdictOnVersions(head + "y = Where(c, x, n) }", head + oneSide).starts_with("differs"));
    }
}

TEST_CASE("A dimension that a pass opens or fixes is compared where both take it") {
    using namespace Catch::Matchers;
    const auto flattened = [](const std::string& size, const std::string& target) {
        return "(float[" + size + ",4] x) => (float[?] y) <int64[1] s = {" + target + "}> { y = Reshape(x, s) }";
    };
    CHECK_THAT(verdictOnVersions(flattened("3", "12"), flattened("n", "-1")),
               StartsWith("matches") && ContainsSubstring("also runs"));
    CHECK_THAT(verdictOnVersions(flattened("3", "12"), flattened("n", "12")),
               StartsWith("differs") && ContainsSubstring("does not run"));
    CHECK_THAT(verdictOnVersions(flattened("n", "-1"), flattened("5", "20")), StartsWith("matches"));
    CHECK_THAT(verdictOnVersions(flattened("3", "12"), flattened("5", "20")), StartsWith("unknown"));
    CHECK_THAT(verdictOnVersions(flattened("3", "12"), flattened("5", "12")), StartsWith("differs"));
}

TEST_CASE("A pass that rounds is held to its allowance, with true rounding") {
    using namespace Catch::Matchers;
    const auto scaled = [](const std::string& factor) {
        return "(float[8] x) => (float[8] y) <float k = {" + factor + "}> { y = Mul(x, k) }";
    };
    CHECK_THAT(verdictOnVersions(scaled("1"), scaled("1.01"), 0.02), StartsWith("matches"));
    CHECK_THAT(verdictOnVersions(scaled("1"), scaled("1.03"), 0.02), StartsWith("differs"));
    // 300 squared overflows float16, which a run of the whole model would hide.
    const std::string head = "(float[8] x) => (float[8] y) <float k = {300}> { a = Add(x, k) ";
    CHECK_THAT(verdictOnVersions(head + "s = Mul(a, a) y = Sqrt(s) }",
                                 head + "h = Cast<to=10>(a) s = Mul(h, h) r = Sqrt(s) y = Cast<to=1>(r) }", 0.02),
               StartsWith("differs"));
}

TEST_CASE("A pass among other edits is judged by itself") {
    const Snapshot model = versionFromText(
        "(float[2] x) => (float[2] y) <float[2] w = {1, 2}> { s = Mul(w, w) a = Add(x, s) y = Abs(a) }");
    const std::vector script{edits::setOperator(*model, findNode(*model, "a"), "Sub"), edits::foldConstants(),
                             edits::setOperator(*model, findNode(*model, "y"), "Neg"), edits::inlineFunctions()};
    const EditContext context = runningContext({}, std::vector<RunSetup>(1));
    const std::vector<PassReport> reports =
        reportPasses(applyEditsWithEffects(*model, script, context).passes, context, true);
    REQUIRE(reports.size() == 2);
    CHECK(reports[0].position == 1);
    CHECK(reports[0].changes.at(0) == "Nodes: 3 → 2");
    CHECK(reports[0].verification.value_or(Verification()).text.starts_with("The result matches"));
    CHECK_FALSE(reports[1].breaksPromise());
}
