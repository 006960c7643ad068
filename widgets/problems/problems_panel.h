#pragma once

#include "core/ir/diagnostic.h"

#include <QWidget>

namespace graphloupe {

class Document;
class RowList;

/// What is wrong with the model. Each problem leads to its node, its value or its line.
class ProblemsPanel : public QWidget {
    Q_OBJECT

public:
    explicit ProblemsPanel(Document& document, QWidget* parent = nullptr);

Q_SIGNALS:
    void sourceRequested(graphloupe::SourceSpan span);

private:
    void refresh();
    void goTo(const Diagnostic& problem);

    Document& document_;
    RowList* list_;
    QWidget* offer_;
    std::vector<Diagnostic> problems_;
};

} // namespace graphloupe
