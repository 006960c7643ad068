#include "core/formats/stored_tensors.h"

#include <set>

namespace graphloupe {
namespace {

void visitDatum(const Datum& datum, NodeId node, ValueId value, const TensorVisitor& visit) {
    if (datum.isTensor()) {
        visit(datum.tensor(), node, value);
        if (const auto* sparse = std::get_if<SparseData>(&datum.tensor().storage)) {
            visit(*sparse->values, node, value);
            visit(*sparse->indices, node, value);
        }
    } else if (datum.hasItems()) {
        for (const Datum& item : datum.items()) {
            visitDatum(item, node, value, visit);
        }
    }
}

} // namespace

void forEachTensor(const Model& model, const TensorVisitor& visit) {
    for (const Tensor& tensor : model.annex.tensors) {
        visit(tensor, {}, {});
    }
    for (const GraphId graph : model.graphs()) {
        for (const Attribute& attribute : model[graph].attributes) {
            visitDatum(attribute.value, {}, {}, visit);
        }
        for (const ValueId value : model[graph].constants) {
            visitDatum(*model[value].constant, {}, value, visit);
        }
        for (const NodeId node : model[graph].nodes) {
            for (const Attribute& attribute : model[node].attributes) {
                visitDatum(attribute.value, node, {}, visit);
            }
        }
    }
}

std::vector<std::shared_ptr<const SourceFile>> dataFilesOf(const Model& model) {
    std::set<std::shared_ptr<const SourceFile>> files;
    forEachTensor(model, [&](const Tensor& tensor, NodeId, ValueId) {
        if (const auto* stored = std::get_if<FileData>(&tensor.storage); stored && stored->file != model.file) {
            files.insert(stored->file);
        }
    });
    return {files.begin(), files.end()};
}

bool hasMissingTensor(const Model& model) {
    bool any = false;
    forEachTensor(model, [&](const Tensor& tensor, NodeId, ValueId) { any = any || tensor.isMissing(); });
    return any;
}

} // namespace graphloupe
