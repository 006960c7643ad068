#include "tests/core/run/models.h"

#include "core/base/error.h"
#include "core/catalog/worker/worker_catalog.h"
#include "core/formats/onnx/proto.h"
#include "core/ir/elements.h"

#include <onnx/defs/parser.h>

namespace graphloupe::test {

Snapshot modelFromSyntax(std::string_view text) {
    const std::string whole = fmt::format(R"(<ir_version: 9, opset_import: ["" : 18, "local" : 1]> {})", text);
    onnx::ModelProto proto;
    if (const auto status = onnx::OnnxParser::Parse(proto, whole.c_str()); !status.IsOK()) {
        fail("{}", status.ErrorMessage());
    }
    return std::make_shared<const Model>(modelFromProto(std::move(proto)));
}

Datum floats(const std::vector<double>& numbers) {
    return Datum::ofTensor(tensorFromDoubles(DType::Float32, {std::ssize(numbers)}, numbers));
}

std::string placeText(const Model& model, const RunState& state) {
    constexpr std::array words{"idle", "running", "paused", "finished", "failed"};
    if (!state.node || state.status == RunStatus::Running) {
        return words[static_cast<int>(state.status)];
    }
    return (state.status == RunStatus::Failed ? "failed at "
            : state.isAfterNode               ? "after "
                                              : "") +
           nodeLabel(model, state.node);
}

Debugged::Debugged(std::string_view text, RunSetup setup) : model(modelFromSyntax(text)), session(makeProvider) {
    // Spinning threads would only slow a test down.
    setup.threads = 1;
    session.setSetup(std::move(setup));
    session.setModel(model);
}

std::string Debugged::where() const {
    return placeText(*model, session.state());
}

std::vector<double> Debugged::numbers(std::string_view name, std::int64_t ordinal) {
    return toDoubles(session.fetch({value(name), ordinal}).tensor());
}

} // namespace graphloupe::test
