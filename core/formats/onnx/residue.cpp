#include "core/formats/onnx/residue.h"

#include "core/formats/protobuf_blobs.h"

#include <cstring>

namespace graphloupe::onnx_format {
namespace {

constexpr char familyMark = '\x0E';
constexpr std::size_t digestOffset = 2;

std::size_t headerSize(Tag tag) {
    return digestOffset + (tag == Tag::Model || tag == Tag::Value ? sizeof(std::uint64_t) : 0);
}

std::string header(Tag tag) {
    std::string text{familyMark, static_cast<char>(tag)};
    text.resize(headerSize(tag));
    return text;
}

std::uint64_t digestIn(std::string_view residue) {
    std::uint64_t digest = 0;
    std::memcpy(&digest, residue.data() + digestOffset, sizeof digest);
    return digest;
}

void setDigest(std::string& residue, std::uint64_t digest) {
    std::memcpy(residue.data() + digestOffset, &digest, sizeof digest);
}

std::uint64_t typeDigest(const Value& value) {
    const Type type = declaredType(value);
    return type.isKnown() ? std::hash<std::string>()(typeText(type)) : 0;
}

} // namespace

Tag tagOf(std::string_view residue) {
    const bool ours = residue.size() >= digestOffset && residue[0] == familyMark &&
                      residue.size() >= headerSize(static_cast<Tag>(residue[1]));
    return ours ? static_cast<Tag>(residue[1]) : Tag::Foreign;
}

std::string makeResidue(Tag tag, const google::protobuf::MessageLite& rest) {
    return header(tag) + serializeMessage(rest);
}

bool restore(std::string_view residue, Tag tag, google::protobuf::MessageLite& message) {
    return tagOf(residue) == tag && parseMessage(residue.substr(headerSize(tag)), message);
}

std::string valueResidue(const Value& value) {
    std::string residue = header(Tag::Value) + value.name;
    setDigest(residue, typeDigest(value));
    return residue;
}

std::optional<std::string_view> originalName(const Value& value) {
    if (tagOf(value.residue) != Tag::Value) {
        return std::nullopt;
    }
    return std::string_view(value.residue).substr(headerSize(Tag::Value));
}

Type declaredType(const Value& value) {
    return value.role == Value::Role::Constant ? value.constant->type() : value.type;
}

bool hasOriginalType(const Value& value) {
    return tagOf(value.residue) == Tag::Value && digestIn(value.residue) == typeDigest(value);
}

std::uint64_t unsortedDigest(const Model& model) {
    return tagOf(model.residue) == Tag::Model ? digestIn(model.residue) : 0;
}

void setUnsortedDigest(Model& model, std::uint64_t digest) {
    setDigest(model.residue, digest);
}

} // namespace graphloupe::onnx_format
