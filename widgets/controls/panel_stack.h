#pragma once

#include <QFrame>

#include <functional>
#include <vector>

class QStackedWidget;
class QTabBar;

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

Q_SIGNALS:
    void visibilityChanged();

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
};

} // namespace graphloupe
