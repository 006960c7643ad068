#include "core/compare/recording/recording.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/byte_range.h"
#include "core/formats/read.h"
#include "core/formats/tensor_files/plain_files.h"
#include "core/formats/tensor_files/polygraphy.h"
#include "core/formats/tensor_files/tensor_files.h"
#include "core/formats/tensor_files/torch_save.h"
#include "core/ir/traversal.h"

#include <algorithm>

namespace graphloupe {
namespace {

namespace fs = std::filesystem;

// A larger file stays open and is read on demand, and a process may open only so many.
constexpr std::uint64_t largestReadAtOnce = 1 << 20;
constexpr std::size_t mostRecordedFiles = 100'000;

/// Numbers are padded, so that `layer_2` comes before `layer_10`.
std::string countingKey(std::string_view name) {
    constexpr std::string_view digits = "0123456789";
    std::string key;
    while (!name.empty()) {
        const std::size_t length = std::min(name.find_first_not_of(digits), name.size());
        key += length > 0 ? fmt::format("{:0>20}", name.substr(0, length)) : std::string(1, name[0]);
        name.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return key;
}

class RecordingReader {
public:
    RecordingReader(std::size_t runner, Progress& progress) : runner_(runner), progress_(progress) {}

    Recording read(const fs::path& path) && {
        if (fs::is_directory(path)) {
            readFolder(path);
        } else {
            readFile(path, path.stem().string());
        }
        if (recording_.tensors.empty()) {
            fail("{} holds no tensors: no .npy, .npz, .safetensors, .pt, .pb, .raw or .bin file with any, and no "
                 "outputs of Polygraphy",
                 path.string());
        }
        if (runner_ > 0 && !hasRunners_) {
            fail("there is no dump {}: {} holds one recording", runner_ + 1, path.string());
        }
        return std::move(recording_);
    }

private:
    void readFolder(const fs::path& folder) {
        std::vector<std::pair<std::string, fs::path>> files;
        for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
            progress_.throwIfCancelled();
            const fs::path& path = entry->path();
            if (path.filename().string().starts_with('.')) {
                entry.disable_recursion_pending();
            } else if (entry->is_regular_file() && holdsTensors(path)) {
                files.emplace_back(countingKey(path.generic_string()), path);
            }
            if (files.size() > mostRecordedFiles) {
                fail("{} holds more than {} files of tensors", folder.string(), mostRecordedFiles);
            }
        }
        std::ranges::sort(files);
        for (std::size_t index = 0; index < files.size(); ++index) {
            progress_.report(static_cast<double>(index), static_cast<double>(files.size()));
            const fs::path& path = files[index].second;
            readFile(path, path.lexically_relative(folder).replace_extension().generic_string());
        }
    }

    /// Logs, settings and the model itself may lie beside the tensors.
    static bool holdsTensors(const fs::path& path) {
        const std::string extension = lowerCaseExtension(path);
        return !extension.empty() && (isAmong(extension, ".npy .npz .safetensors .pb .raw .bin") ||
                                      (isAmong(extension, ".json .pt .pth") && isRecording(path)));
    }

    void readFile(const fs::path& path, const std::string& name) {
        const ByteSource source{SourceFile::open(path)};
        if (isPolygraphyFile(source)) {
            return readRunners(path, source);
        }
        if (isNamedAsRaw(path) && !hasHeader(source)) {
            const Tensor bytes = ByteRange(source).tensor(DType::UInt8, {static_cast<std::int64_t>(source.size())});
            return recording_.tensors.push_back(
                {name, source.size() > largestReadAtOnce ? bytes : bytes.loaded(), true});
        }
        for (const NamedDatum& value : readTensorFile(path)) {
            add(value.name.empty() ? name : value.name, value.value);
        }
    }

    static bool hasHeader(const ByteSource& source) {
        return source.read(0, 6).view() == "\x93NUMPY" || isTorchSave(source);
    }

    void readRunners(const fs::path& path, const ByteSource& source) {
        std::vector<PolygraphyRunner> runners;
        try {
            runners = readPolygraphyFile(source);
        } catch (const Error& error) {
            fail("cannot read {}: {}", path.string(), error.what());
        }
        const bool holdsInputs = runners[0].name.empty();
        hasRunners_ |= !holdsInputs;
        if (!holdsInputs && runner_ >= runners.size()) {
            fail("there is no dump {}: {} holds the outputs of {}", runner_ + 1, path.string(),
                 runners.size() == 1 ? "one runner" : fmt::format("{} runners", runners.size()));
        }
        const PolygraphyRunner& runner = runners[holdsInputs ? 0 : runner_];
        if (runners.size() > 1) {
            recording_.notes.push_back(fmt::format("the recording is that of '{}', runner {} of {}",
                                                   printable(runner.name), runner_ + 1, runners.size()));
        }
        if (runner.iterationCount > 1 && !holdsInputs) {
            recording_.notes.push_back(
                fmt::format("only the first of {} recorded iterations is compared", runner.iterationCount));
        }
        for (const NamedDatum& value : runner.firstIteration) {
            add(value.name, value.value);
        }
    }

    void add(const std::string& name, const Datum& value) {
        if (const std::optional<Tensor> tensor = asTensor(value)) {
            recording_.tensors.push_back({name, *tensor});
        }
        for (std::size_t index = 0; value.hasItems() && index < value.items().size(); ++index) {
            const bool hasKey = value.is(Datum::Kind::Dict) && value.keys()[index].is(Datum::Kind::String);
            add(name + '.' + (hasKey ? value.keys()[index].text() : std::to_string(index)), value.items()[index]);
        }
    }

    std::size_t runner_;
    Progress& progress_;
    bool hasRunners_ = false;
    Recording recording_;
};

} // namespace

bool isRecording(const fs::path& path) {
    std::error_code ignored;
    const std::string extension = lowerCaseExtension(path);
    if (!fs::is_regular_file(path, ignored) || extension.empty()) {
        return fs::is_directory(path, ignored);
    }
    if (isAmong(extension, ".npy .npz .safetensors .raw")) {
        return true;
    }
    const ByteSource source{SourceFile::open(path)};
    if (isPolygraphyFile(source) || (isAmong(extension, ".pt .pth") && isTorchSave(source))) {
        return true;
    }
    try {
        // Models go by these two as well.
        return isAmong(extension, ".pb .bin") && nodeCount(readModel(path)) == 0;
    } catch (const Error&) {
        return true;
    }
}

Recording readRecording(const fs::path& path, std::size_t runner, Progress& progress) {
    try {
        return RecordingReader(runner, progress).read(path);
    } catch (const fs::filesystem_error& error) {
        fail("cannot read {}: {}", error.path1().empty() ? path.string() : error.path1().string(),
             error.code().message());
    }
}

} // namespace graphloupe
