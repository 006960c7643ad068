#pragma once

#include "core/ir/ids.h"

#include <QFrame>

class QHBoxLayout;

namespace graphloupe {

class Document;
class Model;

/// The way from the dump and the entry graph to the graph being shown, with a choice at each of those two.
class Breadcrumb : public QFrame {
    Q_OBJECT

public:
    explicit Breadcrumb(Document& document, QWidget* parent = nullptr);

Q_SIGNALS:
    void dumpChoiceRequested();

private:
    void rebuild();

    Document& document_;
    QHBoxLayout* row_;
};

/// The graph that holds this one, or that calls it. None at the top.
GraphId graphAbove(const Model& model, GraphId graph);
/// Goes there, to the node that holds or calls the graph being shown.
void goUp(Document& document);
/// Asks which function or method to show.
void chooseGraph(Document& document, QWidget* parent);

} // namespace graphloupe
