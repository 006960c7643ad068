#include "core/formats/onnx/text/differences.h"

#include "core/formats/onnx/tensor_codec.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <bit>

namespace graphloupe::onnx_format {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

/// How many messages of each kind differ in each field.
using Tally = std::map<std::pair<std::string_view, std::string_view>, std::size_t>;

constexpr std::string_view unknownFields = "fields unknown to ONNX";

/// `index` is -1 for a field that is not repeated.
bool isSameScalar(const Message& a, const Message& b, const FieldDescriptor* field, int index) {
    using Reflection = google::protobuf::Reflection;
    const auto same = [&](auto get, auto getRepeated) {
        const auto of = [&](const Message& message) {
            const Reflection* reflection = message.GetReflection();
            return index < 0 ? (reflection->*get)(message, field) : (reflection->*getRepeated)(message, field, index);
        };
        if constexpr (std::is_floating_point_v<decltype(of(a))>) {
            return std::bit_cast<std::uint64_t>(double(of(a))) == std::bit_cast<std::uint64_t>(double(of(b)));
        } else {
            return of(a) == of(b);
        }
    };
    switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING: return same(&Reflection::GetString, &Reflection::GetRepeatedString);
    case FieldDescriptor::CPPTYPE_INT32: return same(&Reflection::GetInt32, &Reflection::GetRepeatedInt32);
    case FieldDescriptor::CPPTYPE_INT64: return same(&Reflection::GetInt64, &Reflection::GetRepeatedInt64);
    case FieldDescriptor::CPPTYPE_UINT64: return same(&Reflection::GetUInt64, &Reflection::GetRepeatedUInt64);
    case FieldDescriptor::CPPTYPE_FLOAT: return same(&Reflection::GetFloat, &Reflection::GetRepeatedFloat);
    case FieldDescriptor::CPPTYPE_DOUBLE: return same(&Reflection::GetDouble, &Reflection::GetRepeatedDouble);
    default: return same(&Reflection::GetEnumValue, &Reflection::GetRepeatedEnumValue);
    }
}

void compare(const Message& a, const Message& b, Tally& tally);

/// Differences within nested messages go to the tally instead.
bool isSameField(const Message& a, const Message& b, const FieldDescriptor* field, Tally& tally) {
    const auto* reflection = a.GetReflection();
    if (!field->is_repeated()) {
        if (!field->message_type()) {
            return isSameScalar(a, b, field, -1);
        }
        if (reflection->HasField(a, field) && reflection->HasField(b, field)) {
            compare(reflection->GetMessage(a, field), reflection->GetMessage(b, field), tally);
            return true;
        }
        return reflection->GetMessage(a, field).ByteSizeLong() == reflection->GetMessage(b, field).ByteSizeLong();
    }
    const int count = reflection->FieldSize(a, field);
    bool same = count == reflection->FieldSize(b, field);
    for (int i = 0; same && i < count; ++i) {
        if (field->message_type()) {
            compare(reflection->GetRepeatedMessage(a, field, i), reflection->GetRepeatedMessage(b, field, i), tally);
        } else {
            same = isSameScalar(a, b, field, i);
        }
    }
    return same;
}

void compare(const Message& a, const Message& b, Tally& tally) {
    const Descriptor* type = a.GetDescriptor();
    const auto* raw = google::protobuf::DynamicCastMessage<onnx::TensorProto>(&a);
    if (raw && raw->has_raw_data() && !static_cast<const onnx::TensorProto&>(b).has_raw_data()) {
        if (onnx::TensorProto typed = *raw; moveRawToTyped(typed)) {
            compare(typed, b, tally);
            return;
        }
    }
    if (!a.GetReflection()->GetUnknownFields(a).empty()) {
        ++tally[{type->name(), unknownFields}];
    }
    for (int i = 0; i < type->field_count(); ++i) {
        if (!isSameField(a, b, type->field(i), tally)) {
            ++tally[{type->name(), type->field(i)->name()}];
        }
    }
}

} // namespace

std::vector<std::string> describeDifferences(const onnx::ModelProto& before, const onnx::ModelProto& after,
                                             Format format) {
    Tally tally;
    compare(before, after, tally);
    std::vector<std::string> sentences;
    for (const auto& [place, count] : tally) {
        const auto [type, field] = place;
        sentences.push_back(fmt::format("{} cannot hold the {} of {} {}{} exactly.", formatInfo(format).title, field,
                                        count, type, count == 1 ? "" : "s"));
    }
    return sentences;
}

} // namespace graphloupe::onnx_format
