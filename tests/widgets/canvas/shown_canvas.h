#pragma once

#include "core/ir/lookup.h"
#include "widgets/canvas/canvas.h"

#include <QAction>
#include <QTest>

#include <catch2/catch_test_macros.hpp>

namespace graphloupe::test {

/// A canvas on screen, with its first layout done.
struct ShownCanvas {
    explicit ShownCanvas(Snapshot model) {
        canvas.resize(900, 700);
        canvas.show();
        canvas.setModel(std::move(model));
        waitForLayout();
    }

    void waitForLayout() const {
        REQUIRE(QTest::qWaitFor([&] { return !canvas.isBusy(); }, 60'000));
    }
    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
        QTest::keyClick(&canvas, key, modifiers);
        waitForLayout();
    }
    NodeId node(std::string_view name) const { return findNode(*canvas.model(), name); }
    QRectF rectOf(std::string_view name) const { return canvas.rectOf(node(name)); }
    bool isInSight(std::string_view name) const { return QRectF(canvas.rect()).contains(rectOf(name)); }

    Canvas canvas;
};

} // namespace graphloupe::test
