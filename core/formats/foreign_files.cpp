#include "core/formats/foreign_files.h"

#include "core/base/text_file.h"
#include "core/ir/format.h"

#include <fmt/format.h>

namespace graphloupe {
namespace {

struct Signature {
    std::size_t offset;
    std::string_view bytes;
    std::string_view explanation;
};

constexpr Signature signatures[] = {
    {0, "version https://git-lfs", "it is a Git LFS pointer, not the model itself; fetch that with 'git lfs pull'"},
    {0, "<!DOCTYPE html", "it is a web page, not a model; a download may have gone wrong"},
    {0, "<!doctype html", "it is a web page, not a model; a download may have gone wrong"},
    {0, "\x89PNG", "it is a PNG image, not a model"},
    {0, "\xFF\xD8\xFF", "it is a JPEG image, not a model"},
    {0, "%PDF", "it is a PDF document, not a model"},
    {0, "\177ELF", "it is a program, not a model"},
    {0, "\x1F\x8B", "it is compressed with gzip; unpack it first"},
    {257, "ustar", "it is a tar archive; unpack it first"},
    {0, "\x93NUMPY", "it is a NumPy array, not a model"},
    {0, "\x80\x02", "it is a Python pickle that torch.save did not write, and holds no graph"},
    {0, "\x80\x04", "it is a Python pickle, which holds no graph"},
    {0, "GGUF", "it is a GGUF file, which holds weights but no graph"},
    {0, "\x89HDF", "it is an HDF5 file, such as a Keras model, which Graphloupe does not read"},
    {4, "TFL3", "it is a TensorFlow Lite model, which Graphloupe does not read"},
    {4, "ORTM", "it is in ONNX Runtime's own .ort format, which Graphloupe does not read"},
    {4, "MSL", "it is a MindSpore Lite model, which Graphloupe does not read"},
};

} // namespace

bool mayBeText(const ByteSource& source) {
    const Bytes start = source.read(0, 4096);
    const std::string text = decodeText(start.view());
    // Logs have the odd control character, and one that was cut short may have a stray null.
    const auto controls =
        std::ranges::count_if(text, [](unsigned char c) { return c < '\b' || (c > '\r' && c < ' ' && c != '\x1B'); });
    return static_cast<std::size_t>(controls) * 50 <= start.size() &&
           std::ranges::count(text.substr(0, 1024), '\0') <= 2;
}

std::string holdsOnlyWeights(std::string_view what) {
    return fmt::format(
        "it is {}, which holds only weights and no graph; give it to a graph with --weights, or list its "
        "tensors with 'graphloupe info FILE'",
        what);
}

std::string whyNoModel(const ByteSource& source) {
    if (source.size() == 0) {
        return "it is empty";
    }
    for (const Signature& signature : signatures) {
        if (source.read(signature.offset, signature.bytes.size()).view() == signature.bytes) {
            return std::string(signature.explanation);
        }
    }
    if (source.read(8, 2).view() == "{\"") {
        return holdsOnlyWeights("a safetensors file");
    }
    return fmt::format("it is {} in no known format: not {}",
                       mayBeText(source) ? "text with no graph, or one" : "binary data", dialectNames());
}

} // namespace graphloupe
