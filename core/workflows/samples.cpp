#include "core/workflows/samples.h"

#include "core/analysis/signature.h"
#include "core/base/text.h"
#include "core/compare/sample_totals.h"
#include "core/formats/tensor_files/plain_files.h"

#include <fmt/format.h>

namespace graphloupe {
namespace {

bool holdsOneTensor(const std::filesystem::path& file) {
    const std::string extension = lowerCaseExtension(file);
    return isAmong(extension, ".npy .pb") || isNamedAsRaw(file) || (isNamedAsText(file) && extension != ".json");
}

bool isOnnxDataSet(const std::filesystem::path& folder) {
    std::error_code ignored;
    return std::filesystem::exists(folder / "input_0.pb", ignored) ||
           std::filesystem::exists(folder / "input_0.PB", ignored);
}

void bindSample(ComparedModel& a, ComparedModel& b, const std::filesystem::path& file, const Samples& samples) {
    GivenInputs given{.settings = {.dims = a.setup.dims}};
    if (const bool isImage = samples.isImage(file); isImage || holdsOneTensor(file)) {
        std::vector<ValueId> open = dataInputs(*a.model);
        if (open.size() > 1) {
            std::erase_if(open, [&](ValueId input) { return givenInput(*a.model, input, a.setup); });
        }
        if (open.size() != 1) {
            fail("it holds one input, and the model takes {}; give each sample as an .npz", signatureText(*a.model));
        }
        const auto source = isImage ? ValueChoice::Source::Image : ValueChoice::Source::File;
        given.single.push_back({(*a.model)[open[0]].name, {.source = source, .file = file, .image = samples.image}});
    } else {
        given.collections.push_back(file);
    }
    BoundInputs bound = bindInputs(std::array{a.model.get(), b.model.get()}, given, samples.readImage);
    // The sample outranks what the sides had, by either name.
    for (ComparedModel* side : {&a, &b}) {
        for (const RunSetup& setup : bound.setups) {
            std::erase_if(side->setup.inputs, [&](const auto& input) { return setup.inputs.contains(input.first); });
        }
    }
    a.setup.inputs.merge(bound.setups[0].inputs);
    b.setup.inputs.merge(bound.setups[1].inputs);
}

} // namespace

std::vector<std::filesystem::path> samplesIn(const std::filesystem::path& folder,
                                             bool (*isImage)(const std::filesystem::path&)) {
    std::vector<std::filesystem::path> files;
    if (std::error_code ignored; !std::filesystem::is_directory(folder, ignored) || isOnnxDataSet(folder)) {
        return files;
    }
    std::error_code unreadable;
    const std::filesystem::directory_iterator entries(folder, unreadable);
    if (unreadable) {
        fail("{} cannot be read: {}", folder.string(), unreadable.message());
    }
    std::vector<std::filesystem::path> plainFiles;
    for (const std::filesystem::path& path : entries) {
        // File managers leave hidden files with the extensions of the real ones.
        if (path.filename().string().starts_with('.')) {
            continue;
        }
        if (isNamedAsRaw(path) || isNamedAsText(path)) {
            plainFiles.push_back(path);
        } else if (isOnnxDataSet(path) || isAmong(lowerCaseExtension(path), ".npy .pb .npz .safetensors") ||
                   isImage(path)) {
            files.push_back(path);
        }
    }
    // Beside other samples, text files are labels and lists.
    if (std::ranges::any_of(plainFiles, isNamedAsRaw)) {
        std::erase_if(plainFiles, isNamedAsText);
    }
    files = files.empty() ? plainFiles : files;
    // Shorter names first, so that 2 comes before 10.
    std::ranges::sort(files, {},
                      [](const std::filesystem::path& path) { return std::pair(path.native().size(), path); });
    return files;
}

std::vector<RunSetup> sampleSetups(const Snapshot& model, const RunSetup& base, const Samples& samples) {
    std::vector<RunSetup> setups;
    const std::size_t count =
        samples.files.empty() ? samples.count : std::min<std::size_t>(samples.count, samples.files.size());
    for (std::size_t index = 0; index < count; ++index) {
        ComparedModel side{model, base};
        if (samples.files.empty()) {
            side.setup.seed += index;
        } else {
            try {
                ComparedModel twin = side;
                bindSample(side, twin, samples.files[index], samples);
            } catch (const Error& error) {
                fail("{}: {}", samples.files[index].string(), error.what());
            }
        }
        setups.push_back(std::move(side.setup));
    }
    return setups;
}

SharedRun compareOnSamples(const ComparedModel& a, const ComparedModel& b, const InputMapping& mapping,
                           const Matching& matching, NumericOptions options, const Samples& samples,
                           Progress& progress) {
    const bool areFiles = !samples.files.empty();
    options.samples = areFiles ? std::min<std::size_t>(samples.count, samples.files.size()) : samples.count;
    SampleTotals totals;
    std::optional<SharedRun> kept;
    for (options.sample = 0; options.sample < options.samples; ++options.sample) {
        ComparedModel ofA = a;
        ComparedModel ofB = b;
        std::string name;
        if (areFiles) {
            name = samples.files[options.sample].filename().string();
            try {
                bindSample(ofA, ofB, samples.files[options.sample], samples);
            } catch (const Error& error) {
                fail("the sample {}: {}", samples.files[options.sample].string(), error.what());
            }
        } else {
            ofA.setup.seed = ofB.setup.seed = a.setup.seed + options.sample;
            name = fmt::format("seed {}", ofA.setup.seed);
        }
        SharedRun run = compareOnSharedInputs(ofA, ofB, mapping, matching, options, progress);
        if (options.samples == 1) {
            return run;
        }
        if (!areFiles && run.generatedInputs.empty()) {
            fail("all inputs are given, so the {} samples would be the same; give a folder of samples",
                 options.samples);
        }
        const bool hasFailed = !run.numbers.a.finished || !run.numbers.b.finished;
        if (totals.add(std::move(name), run.numbers) || hasFailed) {
            kept = std::move(run);
        }
        if (hasFailed) {
            break;
        }
    }
    SharedRun result = std::move(kept).value();
    result.numbers = std::move(totals).result();
    return result;
}

} // namespace graphloupe
