#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/tensor_files/readers.h"
#include "core/ir/elements.h"
#include "core/ir/packed_bits.h"
#include "core/ir/slice_reader.h"

#include <QRegularExpression>
#include <QString>

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

namespace graphloupe {
namespace {

constexpr std::array<std::pair<DType, std::string_view>, 14> typeCodes{{
    {DType::Bool, "b1"},
    {DType::Int8, "i1"},
    {DType::Int16, "i2"},
    {DType::Int32, "i4"},
    {DType::Int64, "i8"},
    {DType::UInt8, "u1"},
    {DType::UInt16, "u2"},
    {DType::UInt32, "u4"},
    {DType::UInt64, "u8"},
    {DType::Float16, "f2"},
    {DType::Float32, "f4"},
    {DType::Float64, "f8"},
    {DType::Complex64, "c8"},
    {DType::Complex128, "c16"},
}};

struct Header {
    bool bigEndian = false;
    /// `f4`, `U12`.
    std::string code;
    bool fortranOrder = false;
    Sizes sizes;
};

/// The header is a Python dict.
Header parseHeader(std::string_view text) {
    const auto field = [&](const char* key, const char* pattern) {
        const QRegularExpression expression(QStringLiteral(R"(['"]%1['"]\s*:\s*%2)").arg(key, pattern));
        const QRegularExpressionMatch match = expression.match(QString::fromUtf8(text));
        if (!match.hasMatch()) {
            fail("the .npy header has no plain '{}'", key);
        }
        return match.captured(1);
    };
    const QString description = field("descr", R"(['"]([<>|=][^'"]+))");
    Header header{description[0] == '>', description.mid(1).toStdString(),
                  field("fortran_order", "(True|False)") == "True"};
    for (const QString& size : field("shape", R"(\(([^)]*))").remove(' ').remove('L').split(',', Qt::SkipEmptyParts)) {
        header.sizes.push_back(parseInt(size.toStdString()).value_or(-1));
    }
    return header;
}

Bytes exactly(const Bytes& data, std::uint64_t size) {
    if (data.size() < size) {
        fail("the array is cut short: it needs {} bytes and has {}", size, data.size());
    }
    return data.slice(0, size);
}

Bytes byteSwapped(const Bytes& data, std::size_t width) {
    return Bytes::build(data.size(), [&](std::span<std::byte> out) {
        for (std::size_t i = 0; i < out.size(); i += width) {
            std::ranges::reverse_copy(data.span.subspan(i, width), &out[i]);
        }
    });
}

Tensor parseStrings(const Header& header, const Bytes& stored) {
    const bool unicode = header.code[0] == 'U';
    const std::int64_t length = parseInt(header.code.substr(1)).value_or(0);
    if (length < 1) {
        fail("the NumPy dtype '{}' has no width", printable(header.code));
    }
    const std::int64_t width = elementCount(Sizes{length, unicode ? 4 : 1});
    Bytes data = exactly(stored, elementCount(Sizes{elementCount(header.sizes), width}));
    if (unicode && header.bigEndian) {
        data = byteSwapped(data, 4);
    }
    std::vector<std::string> strings;
    for (std::size_t offset = 0; offset < data.size(); offset += width) {
        std::string text(data.view().substr(offset, width));
        if (unicode) {
            std::u32string points(length, 0);
            std::memcpy(points.data(), text.data(), width);
            text = QString::fromStdU32String(points).toStdString();
        }
        text.erase(text.find_last_not_of('\0') + 1);
        strings.push_back(std::move(text));
    }
    return Tensor::fromStrings(header.sizes, std::move(strings));
}

Tensor parseElements(const Header& header, const Bytes& stored) {
    if (header.code[0] == 'U' || header.code[0] == 'S') {
        return parseStrings(header, stored);
    }
    if (header.code[0] == 'O') {
        fail("the array holds pickled Python objects, which are never loaded");
    }
    const auto found = std::ranges::find(typeCodes, header.code, &decltype(typeCodes)::value_type::second);
    if (found == typeCodes.end()) {
        fail("the NumPy dtype '{}' is not supported", printable(header.code));
    }
    const DType dtype = found->first;
    const Bytes data = exactly(stored, byteCount(dtype, elementCount(header.sizes)));
    const int width = bitsPerElement(dtype) / (isComplex(dtype) ? 16 : 8);
    return Tensor::fromBytes(dtype, header.sizes, header.bigEndian ? byteSwapped(data, width) : data).loaded();
}

Tensor arrayOf(const Header& header, const Bytes& stored) {
    Tensor tensor = parseElements(header, stored);
    if (!header.fortranOrder) {
        return tensor;
    }
    std::ranges::reverse(tensor.sizes);
    TensorSlice transposed = TensorSlice::whole(tensor.sizes);
    std::ranges::reverse(transposed.axes);
    return gatherSlice(tensor, transposed);
}

std::string headerBytes(std::string_view description, const Sizes& sizes) {
    std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", description,
                                   fmt::join(sizes, ", "), sizes.size() == 1 ? "," : "");
    // The elements start at a multiple of 64, after a newline.
    text.append(63 - (10 + text.size()) % 64, ' ').push_back('\n');
    return std::string(npyMagic) + '\1' + '\0' + static_cast<char>(text.size() % 256) +
           static_cast<char>(text.size() / 256) + text;
}

void streamStrings(const Tensor& tensor, const std::function<void(std::string_view)>& write) {
    const Tensor loaded = tensor.loaded();
    const bool unicode = std::ranges::all_of(
        loaded.strings(), [](const std::string& text) { return QByteArrayView(text).isValidUtf8(); });
    std::vector<std::string> encoded = loaded.strings();
    std::size_t width = unicode ? 4 : 1;
    for (std::string& text : encoded) {
        if (unicode) {
            const std::u32string points = QString::fromStdString(text).toStdU32String();
            text.assign(reinterpret_cast<const char*>(points.data()), points.size() * 4);
        }
        width = std::max(width, text.size());
    }
    write(headerBytes(unicode ? fmt::format("<U{}", width / 4) : fmt::format("|S{}", width), tensor.sizes));
    for (std::string& text : encoded) {
        text.resize(width);
        write(std::exchange(text, {}));
    }
}

auto findCode(DType dtype) {
    return std::ranges::find(typeCodes, dtype, &decltype(typeCodes)::value_type::first);
}

DType numpyDType(DType dtype) {
    if (findCode(dtype) != typeCodes.end()) {
        return dtype;
    }
    return isFloat(dtype) ? DType::Float32 : isSignedInteger(dtype) ? DType::Int8 : DType::UInt8;
}

/// The header, and where the elements begin.
std::pair<Header, std::size_t> readNpyStart(const Bytes& bytes) {
    if (!bytes.view().starts_with(npyMagic) || bytes.size() < 12) {
        fail("the array has no .npy header");
    }
    const int lengthBytes = bytes.view()[6] == 1 ? 2 : 4;
    const std::size_t length = readBits(bytes.data() + 8, lengthBytes * 8, 0);
    const std::size_t dataStart = exactly(bytes, 8 + lengthBytes + length).size();
    return {parseHeader(bytes.view().substr(8 + lengthBytes, length)), dataStart};
}

} // namespace

Tensor parseNpy(const Bytes& bytes) {
    const auto [header, dataStart] = readNpyStart(bytes);
    return arrayOf(header, bytes.slice(dataStart, bytes.size() - dataStart));
}

std::optional<Tensor> npyInPlace(const ByteRange& npy) {
    // Far more than the header of any array of numbers.
    const auto [header, dataStart] = readNpyStart(npy.read(0, 1 << 20));
    const auto found = std::ranges::find(typeCodes, header.code, &decltype(typeCodes)::value_type::second);
    const ByteRange elements = npy.part(dataStart, npy.size() - dataStart);
    if (found == typeCodes.end() || header.bigEndian || header.fortranOrder ||
        elements.size() < byteCount(found->first, elementCount(header.sizes))) {
        return std::nullopt;
    }
    return elements.tensor(found->first, header.sizes);
}

Tensor numpyArray(std::string_view dtype, bool fortranOrder, const Sizes& sizes, const Bytes& elements) {
    const std::string code(dtype.substr(std::min<std::size_t>(1, dtype.size())));
    return arrayOf({dtype.starts_with('>'), code, fortranOrder, sizes}, elements);
}

void streamNpy(const Tensor& tensor, const std::function<void(std::string_view)>& write, Progress& progress) {
    if (tensor.dtype == DType::String) {
        streamStrings(tensor, write);
        return;
    }
    const DType dtype = numpyDType(tensor.dtype);
    write(headerBytes(fmt::format("{}{}", bitsPerElement(dtype) == 8 ? '|' : '<', findCode(dtype)->second),
                      tensor.sizes));
    constexpr std::int64_t piece = 1 << 20;
    const std::int64_t count = tensor.elementCount();
    for (std::int64_t first = 0; first < count; first += piece) {
        progress.report(static_cast<double>(first), static_cast<double>(count));
        write(castTensor(tensor.loadedRange(first, std::min(piece, count - first)), dtype).bytes().view());
    }
}

} // namespace graphloupe
