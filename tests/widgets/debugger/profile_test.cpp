#include "core/ir/lookup.h"
#include "tests/widgets/debugger/bench.h"

#include <QTest>
#include <QtWidgets>

namespace graphloupe::test {
namespace {

constexpr auto twoScopes = R"(g (float[64, 64] x) => (float y) {
    ["/encoder/tile"] wide = Concat <axis = 0> (x, x)
    ["/encoder/product"] product = MatMul(wide, x)
    ["/encoder/relu"] positive = Relu(product)
    ["/head/tanh"] small = Tanh(positive)
    ["/head/abs"] absolute = Abs(small)
    ["/head/sum"] y = ReduceSum <keepdims = 0> (absolute) })";

/// A Profile panel in a window as small as a laptop leaves it.
struct SmallProfile {
    SmallProfile() {
        panel->resize(300, 250);
        panel->show();
        bench.trigger(Debugger::Action::Continue);
    }

    /// By the keyboard, as the nth of the list.
    void chooseView(int index, const QString& firstTitle) {
        auto* views = panel->findChild<QComboBox*>();
        QTest::keyClick(views, Qt::Key_Home);
        for (int step = 0; step < index; ++step) {
            QTest::keyClick(views, Qt::Key_Down);
        }
        REQUIRE(QTest::qWaitFor(
            [&] { return list->headerItem()->text(0) == firstTitle && list->topLevelItemCount() > 0; }));
    }

    QStringList names() const {
        QStringList found;
        for (QTreeWidgetItem* item = list->topLevelItem(0); item; item = list->itemBelow(item)) {
            found << item->text(0);
        }
        return found;
    }

    QRect rectOf(const QString& name) const {
        return list->visualItemRect(list->findItems(name, Qt::MatchExactly | Qt::MatchRecursive).at(0));
    }

    Bench bench{twoScopes};
    std::unique_ptr<QWidget> panel{bench.debugger.createPanel(Debugger::Panel::Profile)};
    QTreeWidget* list = panel->findChild<QTreeWidget*>();
};

} // namespace

TEST_CASE("every view of the profile fits a small panel", "[debugger][profile]") {
    SmallProfile profile;
    const QTreeWidget& list = *profile.list;
    int view = 0;
    for (const char* title : {"Node", "Operator", "Group", "Value", "Node"}) {
        profile.chooseView(view++, title);
        INFO(title);
        QCoreApplication::processEvents();
        CHECK(profile.panel->size() == QSize(300, 250));
        for (const QWidget* control : profile.panel->findChildren<QWidget*>()) {
            if (qobject_cast<const QComboBox*>(control) || qobject_cast<const QToolButton*>(control)) {
                CHECK(control->width() >= control->sizeHint().width());
            }
        }
        const auto* summary = profile.panel->findChild<QLabel*>("profileSummary");
        CHECK(summary->height() >= summary->heightForWidth(summary->width()));
        CHECK(list.header()->length() <= list.viewport()->width());
        CHECK(list.header()->count() - list.header()->hiddenSectionCount() >= 2);
        CHECK(list.viewport()->height() >= 5 * list.sizeHintForRow(0));
        for (int column = 0; column < list.columnCount(); ++column) {
            if (!list.isColumnHidden(column)) {
                CHECK(list.columnWidth(column) >= list.header()->sectionSizeHint(column));
                CHECK(list.columnWidth(column) >=
                      static_cast<const QAbstractItemView&>(list).sizeHintForColumn(column));
            }
        }
    }
    profile.chooseView(1, "Operator");
    profile.panel->resize(1200, 250);
    CHECK(QTest::qWaitFor([&] { return list.header()->hiddenSectionCount() == 0; }));
}

TEST_CASE("a group of the profile opens to its nodes, and stays open", "[debugger][profile]") {
    SmallProfile profile;
    profile.chooseView(2, "Group");
    QStringList names = profile.names();
    names.sort();
    CHECK(names == QStringList{"encoder", "head"});

    const QRect group = profile.rectOf("encoder");
    QTest::mouseClick(profile.list->viewport(), Qt::LeftButton, {}, {group.left() - 5, group.center().y()});
    REQUIRE(profile.names().size() == 5);
    QTest::mouseClick(profile.list->viewport(), Qt::LeftButton, {}, profile.rectOf("/encoder/product").center());
    const Document& document = profile.bench.document;
    CHECK(profile.bench.document.navigation().selection() == Selection::of(findNode(document.model(), "product")));

    profile.bench.trigger(Debugger::Action::StepBack);
    CHECK(QTest::qWaitFor([&] {
        const QList<QTreeWidgetItem*> head = profile.list->findItems("head", Qt::MatchExactly);
        return !head.isEmpty() && head[0]->text(1) == "2 nodes";
    }));
    CHECK(profile.names().contains("/encoder/product"));
}

TEST_CASE("the profile lists the values that are alive at the peak", "[debugger][profile]") {
    SmallProfile profile;
    profile.chooseView(3, "Value");
    // MatMul reads 32 and 16 KiB, and makes 32.
    CHECK(profile.panel->findChild<QLabel*>("profileSummary")->text().startsWith("80.0 KiB at the peak"));
    CHECK(profile.names().size() == 3);
    CHECK(profile.names().last() == "x");
    QTest::mouseClick(profile.list->viewport(), Qt::LeftButton, {}, profile.rectOf("wide").center());
    Document& document = profile.bench.document;
    CHECK(document.navigation().selection() == Selection::of(findValue(document.model(), "wide")));
}

} // namespace graphloupe::test
