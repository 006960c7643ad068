#pragma once

#include <QObject>

#include <functional>

namespace graphloupe {

/// Brings a widget up to date once for a burst of changes, and not before it can be seen.
class Refresher : public QObject {
public:
    /// The first refresh is due from the start.
    Refresher(QWidget* widget, std::function<void()> refresh);

    void request();

    template <typename Sender, typename... Signal>
    void follow(Sender* sender, Signal... signal) {
        (connect(sender, signal, this, &Refresher::request), ...);
    }

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void flush();

    std::function<void()> refresh_;
    bool due_ = true;
};

} // namespace graphloupe
