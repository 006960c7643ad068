#pragma once

#include "core/ir/model.h"

namespace google::protobuf {
class MessageLite;
}

/// An element's residue is its own message, less the fields that the model holds, behind a tag. A field that was
/// present but empty stays in it, so the writer only ever sets fields that have content.
namespace graphloupe::onnx_format {

enum class Tag : char {
    Foreign = 0, ///< None, or another family's.
    Model = 'm',
    Graph = 'g',
    AbsentGraph = 'z', ///< Stands in for the main graph of a file that has only functions.
    Function = 'f',
    Node = 'n',
    Attribute = 'a',
    Value = 'v',
    RawTensor = 'r',
    TypedTensor = 't',
    ExternalTensor = 'x',
    SparseTensor = 's',
};

Tag tagOf(std::string_view residue);
std::string makeResidue(Tag tag, const google::protobuf::MessageLite& rest);
/// Leaves `message` alone, and gives false, where the residue has another tag.
bool restore(std::string_view residue, Tag tag, google::protobuf::MessageLite& message);

/// Messages in residues name values as the file did. A value's residue is that name, and a digest of its type then.
std::string valueResidue(const Value& value);
/// Nothing for a value that no ONNX file had.
std::optional<std::string_view> originalName(const Value& value);
/// For a weight, that of its data.
Type declaredType(const Value& value);
bool hasOriginalType(const Value& value);

/// Put before the names of `value_info` entries, to tell one whose value was deleted from one that never had a value.
inline constexpr char namesAValue = '+';
inline constexpr char namesNothing = '-';

/// A digest of the model as it was read, where its nodes were in no valid order; otherwise 0.
std::uint64_t unsortedDigest(const Model& model);
void setUnsortedDigest(Model& model, std::uint64_t digest);

} // namespace graphloupe::onnx_format
