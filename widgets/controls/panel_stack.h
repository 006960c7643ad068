#pragma once

#include <QFrame>

#include <functional>
#include <vector>

class QStackedWidget;
class QTabBar;
class QToolButton;

namespace graphloupe {

/// Panels behind tabs. Each is built when it is first seen, so hidden ones cost nothing at start-up.
class PanelStack : public QFrame {
    Q_OBJECT

public:
    explicit PanelStack(const QString& accessibleName, QWidget* parent = nullptr);

    void add(const QString& name, std::function<QWidget*()> build);
    QStringList names() const;
    QString currentName() const;
    /// Leaves the stack as hidden or shown as it is.
    void setCurrent(const QString& name);
    /// Shows the stack too. Null where it has no such panel.
    QWidget* bringUp(const QString& name);
    /// After the panel's name in its tab; 0 for none.
    void setCount(const QString& name, std::size_t count);

    /// For a stack of one panel that says what it is.
    void hideTabs();
    /// Offers a button that shrinks the stack to its tabs.
    void setFoldable(bool foldable);
    void setFolded(bool folded);
    bool isFolded() const;

Q_SIGNALS:
    void visibilityChanged();
    void foldChanged();

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    struct Panel {
        QString name;
        std::function<QWidget*()> build;
        QWidget* widget = nullptr;
    };

    QWidget* showCurrent();

    std::vector<Panel> panels_;
    QTabBar* tabs_;
    QStackedWidget* pages_;
    QFrame* bar_;
    QToolButton* fold_;
};

} // namespace graphloupe
