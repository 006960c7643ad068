#include "core/formats/onnx/text/syntax_values.h"

#include <onnx/defs/parser.h>

namespace graphloupe::onnx_format {
namespace {

int parseElementType(Lexer& lexer) {
    const int dtype = onnx::PrimitiveTypeNameMap::Lookup(std::string(lexer.peekWord()));
    if (dtype == 0) {
        lexer.next();
        lexer.failExpecting("an element type");
    }
    lexer.word();
    return dtype;
}

/// `float` is a scalar, and `float[]` has an unknown rank.
template <typename TensorType>
void parseTensorType(Lexer& lexer, TensorType& type) {
    type.set_elem_type(parseElementType(lexer));
    const bool hasBrackets = parseList(lexer, '[', ']', [&] {
        auto& dim = *type.mutable_shape()->add_dim();
        if (isDigit(lexer.next()) || lexer.peek() == '-') {
            dim.set_dim_value(lexer.number<std::int64_t>());
        } else if (!lexer.take('?')) {
            dim.set_dim_param(parseName(lexer));
        }
    });
    if (!hasBrackets) {
        type.mutable_shape();
    }
}

void parseElement(Lexer& lexer, onnx::TensorProto& tensor) {
    using Proto = onnx::TensorProto;
    switch (tensor.data_type()) {
    case Proto::FLOAT:
    case Proto::COMPLEX64: tensor.add_float_data(lexer.number<float>()); break;
    case Proto::DOUBLE:
    case Proto::COMPLEX128: tensor.add_double_data(lexer.number<double>()); break;
    case Proto::INT64: tensor.add_int64_data(lexer.number<std::int64_t>()); break;
    case Proto::UINT32:
    case Proto::UINT64: tensor.add_uint64_data(lexer.number<std::uint64_t>()); break;
    case Proto::STRING: tensor.add_string_data(parseString(lexer)); break;
    default: tensor.add_int32_data(lexer.number<std::int32_t>()); break;
    }
}

} // namespace

std::string parseString(Lexer& lexer) {
    const std::string_view text = lexer.quoted(true);
    std::string bytes(text);
    if (text.find('\\') != text.npos) {
        // A backslash only keeps the next character from meaning anything.
        bytes.clear();
        for (std::size_t i = 0; i < text.size(); ++i) {
            bytes += text[text[i] == '\\' ? ++i : i];
        }
    }
    return bytes;
}

std::string parseOptionalName(Lexer& lexer) {
    return lexer.next() == '"' ? parseString(lexer) : std::string(lexer.word());
}

std::string parseName(Lexer& lexer) {
    return lexer.next() == '"' ? parseString(lexer) : std::string(lexer.requireWord("a name"));
}

void parseEntry(Lexer& lexer, onnx::StringStringEntryProto& entry) {
    entry.set_key(parseString(lexer));
    lexer.require(':');
    entry.set_value(parseString(lexer));
}

bool isTypeName(std::string_view word) {
    return word == "seq" || word == "map" || word == "optional" || word == "sparse_tensor" ||
           onnx::PrimitiveTypeNameMap::IsTypeName(std::string(word));
}

void parseType(Lexer& lexer, onnx::TypeProto& type) {
    const Scanner::Nesting nesting(lexer);
    const auto opens = [&](std::string_view keyword) {
        const bool found = lexer.acceptWord(keyword);
        if (found) {
            lexer.require('(');
        }
        return found;
    };
    lexer.next();
    if (opens("seq")) {
        parseType(lexer, *type.mutable_sequence_type()->mutable_elem_type());
    } else if (opens("optional")) {
        parseType(lexer, *type.mutable_optional_type()->mutable_elem_type());
    } else if (opens("sparse_tensor")) {
        parseTensorType(lexer, *type.mutable_sparse_tensor_type());
    } else if (opens("map")) {
        type.mutable_map_type()->set_key_type(parseElementType(lexer));
        lexer.require(',');
        parseType(lexer, *type.mutable_map_type()->mutable_value_type());
    } else {
        parseTensorType(lexer, *type.mutable_tensor_type());
        return;
    }
    lexer.require(')');
}

void parseTensorData(Lexer& lexer, const onnx::TypeProto& type, onnx::TensorProto& tensor) {
    const auto& dims = type.tensor_type().shape().dim();
    if (!type.tensor_type().has_shape() ||
        !std::ranges::all_of(dims, [](const auto& dim) { return dim.has_dim_value(); })) {
        lexer.fail("a tensor with data needs a type whose dimensions are numbers");
    }
    tensor.set_data_type(type.tensor_type().elem_type());
    for (const auto& dim : dims) {
        tensor.add_dims(dim.dim_value());
    }
    if (parseList(lexer, '[', ']', [&] { parseEntry(lexer, *tensor.add_external_data()); })) {
        tensor.set_data_location(onnx::TensorProto::EXTERNAL);
    } else if (!parseList(lexer, '{', '}', [&] { parseElement(lexer, tensor); })) {
        lexer.failExpecting("the tensor's elements");
    }
}

} // namespace graphloupe::onnx_format
