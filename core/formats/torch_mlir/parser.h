#pragma once

#include "core/formats/paste/text_format.h"
#include "core/formats/ssa/value_scopes.h"
#include "core/formats/torch_mlir/syntax.h"

/// The parts of the MLIR reader.
namespace graphloupe::mlir {

/// An input of a function or a block.
struct Argument {
    std::string_view name;
    Type type;
    std::size_t offset = 0;
    /// Its attributes and location, as written.
    std::string_view suffix;
};

/// The state of reading a dump, and the grammar of regions.
class Parser {
public:
    Parser(Model& target, const Dump& dump, Progress& progress);

    /// Skips what it cannot read, with a diagnostic.
    void readStatement(GraphId graph);
    /// From `{` to `}`, or to the end of a dump that is cut off.
    void readRegion(GraphId graph, std::vector<Argument> arguments);
    /// `(%a: T {attributes} loc(...), ...)`. Those of a function without a body have no names.
    std::vector<Argument> parseArguments();
    /// A dump repeats a few types at every use, so each spelling is parsed and held once.
    const Type& parseSharedType();
    /// `loc(...)` if it is next on the line.
    std::string_view parseLocation();
    ValueId declare(GraphId graph, std::string_view name, Type type, std::size_t offset);

    void report(Severity severity, std::string message, std::size_t offset,
                Diagnostic::Kind kind = Diagnostic::Kind::General);
    /// Reports the statement that begins at `begin`, and goes to the end of the line.
    void skipUnread(std::size_t begin, const Error& error);
    void reportCutOff();

    Model& model;
    Scanner in;
    LineIndex lines;
    Definitions definitions;
    /// Those of the module, or of the function that is being read.
    ValueScopes* scopes = nullptr;
    /// Where the last tensor literal of an operation was.
    std::string_view lastLiteral;

private:
    void defineArguments(GraphId graph, std::vector<Argument> arguments);
    void readLabel(GraphId graph);
    void readRegionsOfUnread(GraphId graph, std::size_t begin);

    Progress& progress_;
    FlatMap<std::string_view, std::optional<Type>> types_;
    std::size_t unreadCount_ = 0;
    bool isCutOff_ = false;
};

/// Adds a node to the graph, or for a terminator gives the graph its outputs.
void readOperation(Parser& parser, GraphId graph);

/// A statement at the level of the module.
struct Declaration {
    /// None for a function without a body.
    NodeId node;
    std::string_view text;
    /// The part of `text` that is its initial value.
    std::string_view literal;
};

/// Whether a statement of the module stays a node: a constant or an object, as opposed to a declaration.
bool definesValue(const Node& node);

/// Ties the functions to what the module declares: callees, globals, objects, locations. Gives the declarations that
/// the graphs do not now hold themselves.
std::vector<Declaration> linkModule(Parser& parser, std::vector<Declaration> declarations);

void readDump(Model& model, const Dump& dump, Progress& progress);

} // namespace graphloupe::mlir
