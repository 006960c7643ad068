#include "app/window/menus.h"
#include "app/window/tab.h"
#include "widgets/document/breadcrumb.h"
#include "widgets/weights/weight_browser.h"

namespace graphloupe {
namespace {

bool isInside(DocumentView& view) {
    return view.document().navigation().shownGraph() != view.document().model().entry;
}

void goBackOrUp(DocumentView& view) {
    if (view.document().navigation().canGoBack()) {
        view.document().navigation().goBack();
    } else {
        goUp(view.document());
    }
}

void runFromShownGraph(DocumentView& view) {
    Origin origin = view.document().storage().origin();
    origin.options.entry = view.document().model()[view.document().navigation().shownGraph()].name;
    view.reload(std::move(origin));
}

} // namespace

GoMenu::GoMenu(Workspace& workspace, QWidget* window) : Menu(tr("&Go"), workspace, window) {
    findAction = add({tr("&Find…"),
                      "Ctrl+F",
                      [](DocumentView& view) { view.focusPanel(panels::search); },
                      {},
                      "search",
                      [](Tab& tab) { tab.weights()->startFiltering(); }});
    addSeparator();
    backAction =
        add({tr("&Back"), "Alt+Left; Backspace; Back", goBackOrUp,
             [](DocumentView& view) { return view.document().navigation().canGoBack() || isInside(view); }, "back"});
    forwardAction =
        add({tr("For&ward"), "Alt+Right; Forward", [](DocumentView& view) { view.document().navigation().goForward(); },
             [](DocumentView& view) { return view.document().navigation().canGoForward(); }, "forward"});
    add({tr("&Up to the Outer Graph"), "Alt+Up", [](DocumentView& view) { goUp(view.document()); }, isInside, "up"});
    addSeparator();
    add({tr("Function or &Method…"), "Ctrl+G", [](DocumentView& view) { chooseGraph(view.document(), &view); }});
    add({tr("Make This Graph the &Entry"), {}, runFromShownGraph, [](DocumentView& view) {
             const Graph& graph = view.document().model()[view.document().navigation().shownGraph()];
             return isInside(view) && !graph.owner && !graph.name.empty();
         }});
    add({tr("&Dump…"), "Ctrl+Shift+G", &DocumentView::chooseDump,
         [](DocumentView& view) { return view.document().model().dumps.size() > 1; }});
    addSeparator();
    addGeneral(tr("&Next Tab"), "Ctrl+Tab; Ctrl+PgDown", [this] { workspace_.cycle(1); });
    addGeneral(tr("&Previous Tab"), "Ctrl+Shift+Tab; Ctrl+PgUp", [this] { workspace_.cycle(-1); });
}

} // namespace graphloupe
