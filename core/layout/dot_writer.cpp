#include "core/layout/dot_writer.h"

#include <QTextStream>

#include <unordered_map>

namespace graphloupe {
namespace {

/// Graphviz reads entities and backslashes even in plain labels.
QString escaped(QString text) {
    return text.replace(u'&', QLatin1StringView("&amp;"))
        .replace(u'\\', QLatin1StringView("\\\\"))
        .replace(u'"', QLatin1StringView("\\\""));
}

QString labelOf(const Box& box) {
    QString label = escaped(box.caption.isEmpty() ? box.title : box.title + u' ' + box.caption);
    for (const Box::Row& row : box.rows) {
        label += QLatin1StringView("\\n") + escaped(row.name + u' ' + row.text);
    }
    return label;
}

class DotWriter {
public:
    DotWriter(const Scene& scene, const QRectF& area, const std::function<QString(const Box&)>& fillOf)
        : scene_(scene), area_(area), fillOf_(fillOf), out_(&text_) {
        out_.setRealNumberPrecision(10);
    }

    std::string write() {
        out_
            << "digraph model {\n  rankdir=" << (scene_.options.horizontal ? "LR" : "TB") << ";\n"
            << "  fontname=Helvetica;\n  node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=11];\n"
            << "  edge [fontname=Helvetica, fontsize=9];\n";
        writePanel(scene_.root(), {}, QStringLiteral("  "));
        for (const auto& [wire, to] : edges_) {
            if (const auto from = sources_.find(wire->value); from != sources_.end()) {
                out_ << "  n" << from->second << " -> n" << to << " [label=\""
                     << escaped(edgeText(scene_.typeOf(wire->value))) << (wire->captured ? "\", style=dashed" : "\"")
                     << "];\n";
            }
        }
        out_ << "}\n";
        return text_.toStdString();
    }

private:
    void writePanel(const Panel& panel, QPointF origin, const QString& indent) {
        std::vector<int> ids(panel.boxes.size());
        for (std::size_t i = 0; i < panel.boxes.size(); ++i) {
            const Box& box = panel.boxes[i];
            const QRectF rect = box.rect.translated(origin);
            if (box.kind == Box::Kind::Stub || !rect.intersects(area_)) {
                continue;
            }
            if (box.panel) {
                out_ << indent << "subgraph cluster" << box.group.index << " {\n"
                     << indent << "  label=\"" << labelOf(box) << "\";\n";
                writePanel(*box.panel, rect.topLeft(), indent + QLatin1StringView("  "));
                out_ << indent << "}\n";
                continue;
            }
            ids[i] = ++boxCount_;
            out_ << indent << 'n' << ids[i] << " [label=\"" << labelOf(box) << "\", fillcolor=\"" << fillOf_(box)
                 << "\", pos=\"" << rect.center().x() << ',' << scene_.bounds().height() - rect.center().y()
                 << "\"];\n";
        }
        for (const Outlet& outlet : panel.outlets) {
            if (ids[outlet.box] != 0) {
                sources_[outlet.value] = ids[outlet.box];
            }
        }
        for (const Wire& wire : panel.wires) {
            if (wire.to != Wire::border && ids[wire.to] != 0) {
                edges_.emplace_back(&wire, ids[wire.to]);
            }
        }
    }

    const Scene& scene_;
    QRectF area_;
    const std::function<QString(const Box&)>& fillOf_;
    QString text_;
    QTextStream out_;
    int boxCount_ = 0;
    std::unordered_map<ValueId, int> sources_;
    std::vector<std::pair<const Wire*, int>> edges_;
};

} // namespace

std::string writeDot(const Scene& scene, const QRectF& area, const std::function<QString(const Box&)>& fillOf) {
    return DotWriter(scene, area, fillOf).write();
}

} // namespace graphloupe
