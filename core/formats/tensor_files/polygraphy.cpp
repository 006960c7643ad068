#include "core/formats/tensor_files/polygraphy.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/tensor_files/readers.h"
#include "core/formats/tensor_files/torch_save.h"

#include <QByteArray>
#include <QRegularExpression>

#include <nlohmann/json.hpp>

namespace graphloupe {
namespace {

using OrderedJson = nlohmann::ordered_json;

/// An array is a whole .npy file in base64, and a PyTorch tensor what `torch.save` writes. Outputs wrap either.
Datum polygraphyArray(const OrderedJson& wrapped) {
    const OrderedJson& array = wrapped.contains("values") ? wrapped.at("values") : wrapped;
    const bool isTorch = array.contains("tensor");
    const auto& text = array.at(isTorch ? "tensor" : "array").get_ref<const std::string&>();
    const auto decoded = QByteArray::fromBase64Encoding(QByteArray::fromRawData(text.data(), std::ssize(text)),
                                                        QByteArray::AbortOnBase64DecodingErrors);
    if (!decoded) {
        fail("its data is not base64");
    }
    const Bytes bytes = Bytes::fromString(decoded.decoded.toStdString());
    return isTorch ? readTorchSave(bytes) : Datum::ofTensor(parseNpy(bytes));
}

PolygraphyRunner polygraphyRunner(std::string name, std::size_t iterationCount, const OrderedJson& arrays) {
    PolygraphyRunner runner{std::move(name), iterationCount};
    for (const auto& [key, array] : arrays.items()) {
        try {
            runner.firstIteration.push_back({key, polygraphyArray(array)});
        } catch (const Error& error) {
            fail("{}: {}", printable(key), error.what());
        }
    }
    return runner;
}

} // namespace

bool isPolygraphyFile(const ByteSource& source) {
    static const QRegularExpression start(
        R"regex(^\x{FEFF}?\s*(\{\s*"lst"\s*:|\[\s*\{\s*"([^"\\]|\\.)*"\s*:\s*\{\s*"(array|tensor)"\s*:))regex");
    return QString::fromUtf8(source.read(0, 4096).view()).contains(start);
}

std::vector<PolygraphyRunner> readPolygraphyFile(const ByteSource& source) {
    constexpr int deepest = 16;
    const auto limitDepth = [](int depth, auto, auto&) {
        if (depth > deepest) {
            fail("it nests deeper than a file of Polygraphy does");
        }
        return true;
    };
    try {
        const OrderedJson saved = OrderedJson::parse(source.read(0, source.size()).view(), limitDepth);
        if (saved.is_array()) {
            return {polygraphyRunner("", saved.size(), saved.at(0))};
        }
        std::vector<PolygraphyRunner> runners;
        for (const OrderedJson& runner : saved.at("lst")) {
            const OrderedJson& iterations = runner.at(1);
            runners.push_back(polygraphyRunner(runner.at(0), iterations.size(), iterations.at(0).at("outputs")));
        }
        if (runners.empty()) {
            fail("it holds the outputs of no runner");
        }
        return runners;
    } catch (const OrderedJson::exception& error) {
        // A parser's message quotes the string in which the file ends, which may be megabytes long.
        fail("it begins like a file of Polygraphy, but is cut short or damaged: {}",
             printable(std::string_view(error.what()).substr(0, 160)));
    }
}

} // namespace graphloupe
