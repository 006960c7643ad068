#include "widgets/editing/node_clipboard.h"

#include "core/edit/edits.h"
#include "core/ir/lookup.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"
#include "widgets/document/document.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QMimeData>

namespace graphloupe {
namespace {

/// Holds the whole snapshot, so that copying costs nothing and weights stay in their files.
struct CopiedNodes : QMimeData {
    Snapshot source;
    std::vector<NodeId> nodes;
};

} // namespace

void copyNodes(const Document& document) {
    auto* copied = new CopiedNodes;
    copied->source = document.snapshot();
    copied->nodes = document.navigation().selection().nodes;
    QStringList names;
    for (const NodeId node : copied->nodes) {
        names.append(displayText(nodeLabel(document.model(), node)));
    }
    copied->setText(names.join('\n'));
    QGuiApplication::clipboard()->setMimeData(copied);
}

bool pasteNodes(Document& document) {
    const auto* copied = dynamic_cast<const CopiedNodes*>(QGuiApplication::clipboard()->mimeData());
    if (copied) {
        document.edit("Paste " + counted(copied->nodes.size(), "node").toStdString(),
                      [graph = document.navigation().shownGraph(), source = copied->source, nodes = copied->nodes](
                          const Model& model) { return edits::paste(model, graph, *source, nodes); });
    }
    return copied != nullptr;
}

} // namespace graphloupe
