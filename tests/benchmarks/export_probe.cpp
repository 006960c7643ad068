// Exports many graphs in one process, unverified, for the sweeps that judge them by PyTorch.
//
// For each line NAME.EXT of standard input it exports that file, with the weights in NAME.npz if any, to NAME.onnx.
// It answers with a line of JSON: null, or the reason for the refusal.

#include "core/base/error.h"
#include "core/formats/read.h"
#include "core/formats/save.h"
#include "core/formats/tensor_files/tensor_files.h"
#include "core/lower/export.h"

#include <nlohmann/json.hpp>

#include <iostream>

using namespace graphloupe;
using nlohmann::json;

namespace {

json refusalOf(const std::filesystem::path& path) try {
    const std::string name = path.parent_path() / path.stem();
    ExportOptions options;
    if (std::filesystem::exists(name + ".npz")) {
        for (const NamedDatum& weight : readTensorFile(name + ".npz")) {
            options.setup.weights[weight.name] = weight.value;
        }
    }
    const Model exported = exportToOnnx(readModel(path), options);
    saveModel(exported, name + ".onnx", saveFormatFor(exported, name + ".onnx").value());
    return nullptr;
} catch (const Error& error) {
    return error.what();
}

} // namespace

int main() try {
    for (std::string name; std::getline(std::cin, name);) {
        std::cout << refusalOf(name).dump() << '\n' << std::flush;
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
