#include "app/cli/model_target.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/save.h"

#include <fmt/ranges.h>

#include <ranges>

namespace graphloupe {
namespace {

std::string namesOf(const std::vector<Format>& formats) {
    return fmt::to_string(
        fmt::join(formats | std::views::transform([](Format format) { return formatInfo(format).name; }), ", "));
}

std::string allNames() {
    return fmt::to_string(fmt::join(allFormats() | std::views::transform(&FormatInfo::name), ", "));
}

} // namespace

void declareModelTarget(Arguments& arguments) {
    arguments.addOption({"o", "output"}, "OUT", "The file to write. It may be FILE itself.");
    arguments.addOption({"format"}, "NAME", "Overrides OUT's extension: " + QString::fromStdString(allNames()) + ".");
    arguments.addFlag("prune", "Move to the trash the data files that OUT used before, and no longer does.");
}

Format targetFormat(const Arguments& arguments, const Model& model) {
    const std::filesystem::path path = arguments.required("output");
    const std::optional<std::string> name = arguments.text("format");
    if (const auto format = parseFormat(name.value_or(""))) {
        return *format;
    }
    // An extension serves as a name too.
    const std::string extension = name ? "." + *name : path.extension().string();
    if (const auto format = saveFormatFor(model, "model" + extension)) {
        return *format;
    }
    const auto other = std::ranges::find(allFormats(), extension, &FormatInfo::extension);
    if (name && other == allFormats().end()) {
        fail("there is no format '{}', only {}", *name, allNames());
    }
    return other != allFormats().end() && extension != ".txt" ? other->format : saveFormats(model).at(0);
}

void requireSavable(const Model& model, Format format) {
    const std::vector<Format> formats = saveFormats(model);
    if (std::ranges::find(formats, format) == formats.end()) {
        fail("{} cannot be saved as {}, only as {}", formatInfo(model.format).title, formatInfo(format).name,
             namesOf(formats));
    }
}

void printLosses(const std::vector<std::string>& losses) {
    for (const std::string& loss : losses) {
        fmt::print(stderr, "warning: {}\n", loss);
    }
}

void reportUnusedData(const Arguments& arguments, const Model& model, const std::vector<UnusedDataFile>& files) {
    const std::string output = arguments.required("output");
    for (const UnusedDataFile& file : files) {
        const std::string unused =
            fmt::format("{} no longer uses {} ({})", output, file.path.string(), byteCountText(file.size));
        if (file.isUsedBySource) {
            fmt::print(stderr, "note: {}, which stays, since {} does\n", unused, model.path.string());
        } else if (!arguments.has("prune")) {
            fmt::print(stderr,
                       "note: {}, which stays, since another model may; --prune moves such a file to the trash\n",
                       unused);
        } else {
            try {
                moveToTrash(file, output);
            } catch (const Error& error) {
                fail("{} was saved, but: {}", output, error.what());
            }
            fmt::print(stderr, "note: {}, which is now in the trash\n", unused);
        }
    }
}

} // namespace graphloupe
