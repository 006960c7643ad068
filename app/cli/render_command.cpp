#include "app/cli/commands.h"
#include "app/cli/model_source.h"
#include "core/base/error.h"
#include "core/ir/lookup.h"
#include "widgets/canvas/picture_export.h"

namespace graphloupe {
namespace {

void declareRenderOptions(Arguments& arguments) {
    declareModelSource(arguments);
    arguments.addOption({"o", "output"}, "OUT", "The picture to write: .svg, .png, .pdf or .dot.");
    arguments.addOption({"format"}, "svg|png|pdf|dot", "Overrides OUT's extension.");
    arguments.addOption({"graph"}, "NAME", "Draw this nested graph or function, and not the entry.");
    arguments.addFlag("expand-all", "Unfold every group.");
    arguments.addOption({"expand"}, "NODE", "Unfold the groups around this node. May be repeated.");
    arguments.addFlag("horizontal", "Let data flow from left to right.");
    arguments.addFlag("dark", "Use the dark theme.");
    arguments.addFlag("attributes", "Show the attributes of nodes.");
    arguments.addFlag("names", "Show the names of nodes.");
    arguments.addFlag("show-constants", "Draw constants as nodes of their own.");
    arguments.addFlag("fold-shapes", "Fold shape arithmetic into the nodes that use it.");
    arguments.addOption({"scale"}, "FACTOR", "A PNG's pixels to one pixel of the canvas (default 2).");
}

ViewOptions viewOptions(const Arguments& arguments) {
    return {.grouping = {.absorbConstants = !arguments.has("show-constants"),
                         .absorbShapeArithmetic = arguments.has("fold-shapes")},
            .attributes = arguments.has("attributes"),
            .names = arguments.has("names"),
            .horizontal = arguments.has("horizontal")};
}

std::shared_ptr<const Scene> sceneFor(const Snapshot& model, const Arguments& arguments) {
    const std::optional<std::string> graph = arguments.text("graph");
    SceneRequest request{.model = model,
                         .graph = graph ? findGraph(*model, *graph) : model->entry,
                         .shapes = std::make_shared<const InferredShapes>(inferShapes(*model)),
                         .options = viewOptions(arguments),
                         .metrics = pictureMetrics(),
                         .unfoldAll = arguments.has("expand-all")};
    if (!model->contains(request.graph)) {
        fail("the model has no graph to draw");
    }
    layout::LayoutCache cache;
    std::shared_ptr<const Scene> scene = buildScene(request, cache);
    for (const std::string& name : arguments.all("expand")) {
        request.previous = scene;
        request.open = scene->open;
        request.unfoldTo = findNode(*model, name, request.graph);
        scene = buildScene(request, cache);
    }
    return scene;
}

} // namespace

ExitStatus renderCommand(Arguments& arguments) {
    declareRenderOptions(arguments);
    arguments.parse();
    const std::filesystem::path output = arguments.required("output");
    const PictureFormat format = parsePictureFormat(arguments.text("format").value_or(output.extension().string()));
    PictureExport picture{.style = arguments.has("dark") ? PictureStyle::dark() : PictureStyle::light(),
                          .scale = arguments.number("scale").value_or(2)};
    if (!(picture.scale > 0)) {
        fail("--scale must be above 0");
    }
    const auto model = std::make_shared<const Model>(openModelSource(arguments));
    printDiagnostics(*model, model->diagnostics);
    picture.scene = sceneFor(model, arguments);
    if (const double scale = writePicture(picture, output, format); scale < std::min(1.0, picture.scale)) {
        fmt::print(stderr,
                   "graphloupe: the picture is too large for a PNG, and was scaled to {:.2g}; SVG has no limit\n",
                   scale);
    }
    return ExitStatus::Fine;
}

} // namespace graphloupe
