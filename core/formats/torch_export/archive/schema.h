#pragma once

#include "core/formats/size_expression.h"
#include "core/ir/datum.h"

#include <nlohmann/json_fwd.hpp>

#include <functional>
#include <unordered_map>

/// The small parts of PyTorch's schema for exported programs (`torch/_export/serde/schema.py`). Where the JSON does not
/// fit it, these throw the JSON library's exception.
namespace graphloupe::fx {

using Json = nlohmann::json;

inline constexpr std::int64_t positionalArgumentKind = 1;
inline constexpr std::int64_t keywordArgumentKind = 2;

/// A union is an object with one member.
struct Choice {
    explicit Choice(const Json& object);

    const std::string& kind;
    const Json& value;
};

/// An empty array or object for a member that older versions lack.
const Json& optionalMember(const Json& object, const char* name);
/// The name of the one value that an argument stands for. Empty for a literal or a list.
std::string nameInArgument(const Json& argument);
/// Nothing for an argument that is or may hold a value, or a graph.
std::optional<Datum> literalInArgument(const Json& argument);
/// Calls `visit` for the graph and then for those within it.
void forEachGraph(const Json& graph, const std::function<void(const Json&)>& visit);

/// Reads declared types, and notes the symbolic sizes that it meets.
class TypeReader {
public:
    /// Unknown where the graph does not declare the name.
    Type typeOf(const Json& graph, const std::string& name);
    Type tensorType(const Json& meta);
    /// As formulas. None for what is no tensor.
    std::vector<std::string> stridesOf(const Json& graph, const std::string& name);

    /// By formula, as the file has them.
    const std::map<std::string, const Json*>& expressions() const { return expressions_; }
    /// The sizes that the symbols had in the export.
    SymbolSizes hints() const;

private:
    std::string formulaIn(const Json& symbolic);

    std::unordered_map<std::string, std::string> formulas_;
    std::map<std::string, const Json*> expressions_;
};

} // namespace graphloupe::fx
