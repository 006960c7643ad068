// Converts many models to other opsets in one process, unverified, for the sweeps that judge them by ONNX's tests.
//
// Each line of standard input is `[source, opset, target]` in JSON. It answers with a line of JSON: null, or the reason
// for the refusal.

#include "core/base/error.h"
#include "core/edit/edits.h"
#include "core/formats/read.h"
#include "core/formats/save.h"

#include <nlohmann/json.hpp>

#include <iostream>

using namespace graphloupe;
using nlohmann::json;

namespace {

json conversionRefusal(const std::string& source, std::int64_t opset, const std::string& target) try {
    const Model model = applyEdits(readModel(source), std::array{edits::convertOpset(opset)});
    saveModel(model, target, model.format);
    return nullptr;
} catch (const Error& error) {
    return error.what();
}

} // namespace

int main() try {
    for (std::string line; std::getline(std::cin, line);) {
        const json request = json::parse(line);
        std::cout << conversionRefusal(request.at(0), request.at(1), request.at(2)).dump() << '\n' << std::flush;
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
