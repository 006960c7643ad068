#pragma once

#include <QSet>
#include <QTreeView>

namespace graphloupe {

class Canvas;
class Document;
class OutlineModel;

/// The graph on the canvas as a tree, with the same selection.
class Outline : public QTreeView {
    Q_OBJECT

public:
    Outline(Document& document, Canvas& canvas, QWidget* parent = nullptr);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void rebuild();
    void reopen();
    void followSelection();
    void pick(const QModelIndex& index, bool enterGraphs);
    bool isCurrent() const;

    Document& document_;
    Canvas& canvas_;
    OutlineModel* model_;
    std::shared_ptr<const class GroupTree> groups_;
    QSet<QString> open_;
    bool picking_ = false;
};

} // namespace graphloupe
