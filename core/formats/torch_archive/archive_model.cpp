#include "core/formats/torch_archive/archive_model.h"

#include "core/base/source_file.h"
#include "core/ir/traversal.h"
#include "core/ir/wire.h"

#include <QCryptographicHash>

namespace graphloupe {
namespace {

constexpr std::string_view noteMark("\0note", 5);

/// The wire's own form of a file names the process that holds it.
void describe(WireWriter& wire, const Datum& datum) {
    const auto* stored = datum.isTensor() ? std::get_if<FileData>(&datum.tensor().storage) : nullptr;
    if (stored) {
        wire(datum.tensor().dtype, datum.tensor().sizes, stored->offset, stored->file->stamp());
    } else if (datum.hasItems()) {
        wire(datum.kind(), datum.items().size(), datum.is(Datum::Kind::Dict) ? datum.keys() : std::vector<Datum>());
        for (const Datum& item : datum.items()) {
            describe(wire, item);
        }
    } else {
        wire(datum);
    }
}

void describe(WireWriter& wire, const Model& model, GraphId id) {
    const Graph& graph = model[id];
    wire(id, graph.name, graph.inputs, graph.outputs);
    for (const ValueId input : graph.inputs) {
        // A method's signature holds no dtypes or shapes.
        wire(graph.owner ? "" : model[input].name, model[input].type.kind, model[input].constant.has_value());
    }
    for (const ValueId constant : graph.constants) {
        if (!model[constant].residue.starts_with(rootPath) || model[constant].role == Value::Role::Input) {
            describe(wire, *model[constant].constant);
        }
    }
    for (const NodeId node : graph.nodes) {
        wire(model[node].op, model[node].attributes, model[node].inputs, model[node].outputs);
    }
}

std::string digest(const Model& model, GraphId method) {
    WireWriter wire;
    for (const GraphId graph : graphTree(model, method)) {
        describe(wire, model, graph);
    }
    return QCryptographicHash::hash(wire.take(), QCryptographicHash::Sha256).toStdString();
}

} // namespace

void addWeightNote(Value& constant, const WeightNote& note) {
    if (note != WeightNote()) {
        WireWriter wire;
        wire(note);
        constant.residue.append(noteMark).append(wire.take());
    }
}

WeightNote weightNoteOf(const Value& value) {
    const std::string_view residue = value.residue;
    const std::size_t mark = residue.find(noteMark);
    return mark == std::string_view::npos ? WeightNote()
                                          : WireReader(residue.substr(mark + noteMark.size())).next<WeightNote>();
}

std::string attributePathOf(const Value& constant) {
    return constant.residue.starts_with(rootPath) ? constant.residue.substr(0, constant.residue.find(noteMark)) : "";
}

void markAsUnedited(Model& model) {
    for (const GraphId method : model.topLevelGraphs()) {
        model.edit(method).residue = digest(model, method);
    }
}

bool isEditedMethod(const Model& model, GraphId method) {
    return model[method].residue != digest(model, method);
}

} // namespace graphloupe
