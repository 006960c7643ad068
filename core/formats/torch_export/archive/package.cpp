#include "core/formats/torch_export/archive/package.h"

#include "core/formats/literal.h"
#include "core/formats/paste/scanner.h"

#include <QRegularExpression>

#include <nlohmann/json.hpp>

namespace graphloupe::fx {
namespace {

constexpr std::string_view oldProgramRecord = "serialized_exported_program.json";
constexpr std::string_view usualProgram = "model";

/// Python used to write these as bare words, which JSON does not have.
std::string withQuotedInfinities(std::string_view text) {
    std::string quoted;
    for (Scanner in(text); !in.atEnd();) {
        const std::size_t begin = in.position();
        if (in.accept("Infinity") || in.accept("-Infinity") || in.accept("NaN")) {
            quoted += fmt::format("\"{}\"", in.since(begin));
            continue;
        }
        if (in.peek() == '"') {
            in.takeQuoted();
        } else {
            in.advance();
        }
        in.takeWhile([](char c) { return c != '"' && c != '-' && c != 'I' && c != 'N'; });
        quoted += in.since(begin);
    }
    return quoted;
}

/// PyTorch 2.1 wrote all members of a union, the others as null, and each module as `key:(path,class)`. 2.2 wrote a
/// union as `$type` and `$value`.
void respellAsToday(nlohmann::json& element) {
    if (!element.is_structured()) {
        return;
    }
    if (element.contains("$type")) {
        element = nlohmann::json::object({{element.at("$type"), element.at("$value")}});
    }
    // A size's hint was no union at first.
    if (element.contains("hint") && element["hint"].is_number_integer()) {
        element["hint"] = nlohmann::json::object({{"as_int", element["hint"]}});
    }
    if (element.contains("nn_module_stack")) {
        static const QRegularExpression oldEntry(R"(:\(([^;]*)\)(;|$))");
        const QString stack = QString::fromStdString(element["nn_module_stack"]);
        element["nn_module_stack"] = QString(stack).replace(oldEntry, R"(,\1\2)").toStdString();
    }
    if (element.is_object() && !element.empty()) {
        auto& members = element.get_ref<nlohmann::json::object_t&>();
        if (members.begin()->first.starts_with("as_")) {
            std::erase_if(members, [](const auto& member) { return member.second.is_null(); });
        }
    }
    std::ranges::for_each(element, respellAsToday);
}

} // namespace

Package::Package(ZipDirectory zip, std::string root, std::uint64_t byteCount)
    : zip_(std::move(zip)), root_(std::move(root)), byteCount_(byteCount) {}

std::optional<Package> Package::open(const ByteSource& source) {
    if (!beginsLikeZip(source)) {
        return std::nullopt;
    }
    ZipDirectory zip(source);
    if (zip.find(oldProgramRecord)) {
        return Package(std::move(zip), "", source.size());
    }
    for (const ZipDirectory::Entry& entry : zip.entries()) {
        const std::size_t slash = entry.name.find('/');
        if (slash != std::string::npos && entry.name.substr(slash) == "/archive_format") {
            std::string root = entry.name.substr(0, slash + 1);
            return Package(std::move(zip), std::move(root), source.size());
        }
    }
    return std::nullopt;
}

std::vector<std::string> Package::records() const {
    std::vector<std::string> paths;
    for (const ZipDirectory::Entry& entry : zip_.entries()) {
        if (entry.name.starts_with(root_) && !entry.name.ends_with('/')) {
            paths.push_back(entry.name.substr(root_.size()));
        }
    }
    return paths;
}

std::optional<ByteRange> Package::find(std::string_view record) const {
    const ZipDirectory::Entry* entry = zip_.find(root_ + std::string(record));
    return entry ? std::optional(zip_.contents(*entry)) : std::nullopt;
}

ByteRange Package::contents(std::string_view record) const {
    return zip_.contents(root_ + std::string(record));
}

std::vector<std::string> Package::programNames() const {
    if (hasOldLayout()) {
        return {std::string(usualProgram)};
    }
    std::vector<std::string> names;
    bool isCompiled = false;
    for (const std::string& record : records()) {
        const std::string name = std::filesystem::path(record).stem().string();
        if (record == programRecord(name)) {
            names.insert(name == usualProgram ? names.begin() : names.end(), name);
        }
        isCompiled = isCompiled || record.starts_with("data/aotinductor/") || record.starts_with("data/executorch/");
    }
    if (names.empty() && isCompiled) {
        fail("this .pt2 archive holds only compiled code (from AOTInductor or ExecuTorch) and no graph; save the "
             "program that it was compiled from with torch.export.save");
    }
    if (names.empty()) {
        fail("this .pt2 archive holds no exported program");
    }
    return names;
}

nlohmann::json Package::program(const std::string& name) const {
    const Bytes text = contents(hasOldLayout() ? std::string(oldProgramRecord) : programRecord(name)).readAll();
    nlohmann::json program = parseJson(withQuotedInfinities(text.view()));
    if (hasOldLayout()) {
        respellAsToday(program);
    }
    return program;
}

std::optional<ByteRange> Package::sampleInputs(const std::string& name) const {
    return find(hasOldLayout() ? "serialized_example_inputs.pt" : samplesRecord(name));
}

std::string programRecord(std::string_view name) {
    return fmt::format("models/{}.json", name);
}

std::string samplesRecord(std::string_view name) {
    return fmt::format("data/sample_inputs/{}.pt", name);
}

} // namespace graphloupe::fx
