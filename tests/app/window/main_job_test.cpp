#include "core/analysis/statistics.h"
#include "core/ir/elements.h"
#include "tests/app/window/driver.h"
#include "widgets/debugger/debugger.h"

#include <QLabel>

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

using namespace graphloupe;
using test::eventually;

namespace {

constexpr std::size_t frames = 16;
constexpr std::size_t width = 24;

std::vector<float> runInOnnxRuntime(const std::filesystem::path& file, const char* output) {
    static const Ort::Env environment(ORT_LOGGING_LEVEL_ERROR);
    Ort::Session session(environment, file.c_str(), Ort::SessionOptions());
    const std::array<std::int64_t, 3> sizes{1, 12, 20};
    std::vector<float> numbers(240);
    std::ranges::generate(numbers, [angle = 0.0F]() mutable { return std::sin(angle += 0.7F); });
    const Ort::Value input = Ort::Value::CreateTensor(Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault),
                                                      numbers.data(), numbers.size(), sizes.data(), sizes.size());
    const char* inputName = "spectrogram";
    const std::vector<Ort::Value> results = session.Run({}, &inputName, &input, 1, &output, 1);
    const auto* first = results[0].GetTensorData<float>();
    return {first, first + results[0].GetTensorTypeAndShapeInfo().GetElementCount()};
}

std::int64_t nanCount(test::Driver& app, std::string_view name) {
    const ValueId value = findValue(app.model(), name);
    REQUIRE(eventually([&] { return app.view().debugger().hasValue(value); }));
    std::optional<Datum> data;
    app.view().debugger().fetch(value, &app.window, [&](Datum fetched) { data = std::move(fetched); });
    REQUIRE(eventually([&] { return data.has_value(); }));
    return computeStatistics(*data).nanCount;
}

} // namespace

TEST_CASE("A model is opened, searched, run to a breakpoint, inspected, fixed and saved", "[window]") {
    test::Driver app;
    const std::filesystem::path file = app.copyOfExample();
    REQUIRE(std::isnan(runInOnnxRuntime(file, "keyword")[0]));
    app.drop(file);
    const NodeId norm = findNode(app.model(), "normed");

    app.goTo("op:Transpose");
    REQUIRE(app.document().navigation().selection().node() == findNode(app.model(), "keys"));
    app.press("F9");
    app.press("F5");
    CHECK(nanCount(app, "normed") == 4 * width);
    CHECK(nanCount(app, "padded") == 0);
    CHECK_FALSE(app.view().debugger().hasValue(findValue(app.model(), "keys")));

    // The inspector's link from the input leads to the node that made it.
    app.press("Ctrl+Return");
    app.click("normed");
    REQUIRE(app.document().navigation().selection().node() == norm);
    CHECK(eventually([&] { return app.shows("LayerNormalization") && app.shows("Kernel"); }));

    const auto epsilon = [&] { return app.model()[norm].attribute("epsilon")->asFloat(); };
    app.fill("epsilon", "0.25");
    CHECK(epsilon() == 0.25);
    app.press("Esc");
    app.canvas().setFocus();
    app.press("Ctrl+Z");
    CHECK(epsilon() == 0);
    CHECK_FALSE(app.window.isWindowModified());
    app.press("Ctrl+Shift+Z");
    CHECK(epsilon() == 0.25);
    CHECK(app.window.isWindowModified());

    app.press("Ctrl+Shift+F5");
    CHECK(eventually([&] { return app.view().debugger().action(Debugger::Action::Continue)->isEnabled(); }));
    app.press("F5");
    CHECK(nanCount(app, "normed") == 0);

    for (const char* value : {"name:^normed$", "name:^padded$"}) {
        app.goTo(value);
        app.press("Ctrl+Shift+O");
        app.settle();
    }
    app.press("Ctrl+S");
    REQUIRE(eventually([&] { return !app.document().storage().isModified(); }));

    const std::vector<float> padded = runInOnnxRuntime(file, "padded");
    const std::vector<float> normed = runInOnnxRuntime(file, "normed");
    const std::vector<double> scale =
        toDoubles(constantOf(app.model(), findValue(app.model(), "attention.scale"))->tensor());
    REQUIRE(normed.size() == frames * width);
    for (std::size_t frame = 0; frame < frames; ++frame) {
        const std::span row = std::span(padded).subspan(frame * width, width);
        const double mean = std::reduce(row.begin(), row.end(), 0.0) / width;
        const double variance = std::inner_product(row.begin(), row.end(), row.begin(), 0.0) / width - mean * mean;
        CHECK(std::abs(normed[frame * width] - (row[0] - mean) / std::sqrt(variance + 0.25) * scale[0]) < 1e-5);
    }
}

TEST_CASE("The empty window leads to the example's NaN in two clicks", "[window]") {
    test::Driver app;
    app.click("Open the Example");
    app.settle();
    app.click("Find First NaN (F8)");
    CHECK(nanCount(app, "normed") > 0);
    CHECK(app.window.minimumSizeHint().width() <= 1366);
    CHECK(app.window.size() == QSize(1366, 768));
}
