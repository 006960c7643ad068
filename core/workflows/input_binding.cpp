#include "core/workflows/input_binding.h"

#include "core/analysis/signature.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/tensor_files/plain_files.h"
#include "core/formats/tensor_files/tensor_files.h"
#include "core/ir/lookup.h"
#include "core/run/input_sizes.h"
#include "core/run/open_sizes.h"
#include "core/workflows/wrapper_names.h"

#include <fmt/ranges.h>

#include <set>

namespace graphloupe {
namespace {

namespace fs = std::filesystem;

/// Fixes the open dimensions that have been given a size.
Type withDims(const Value& input, const std::map<std::string, std::int64_t>& dims) {
    Type type = input.type;
    for (std::size_t axis = 0; type.shape && axis < type.shape->size(); ++axis) {
        Dim& dim = (*type.shape)[axis];
        if (const auto size = dims.find(dimensionKey(input, axis, dim)); !dim.isFixed() && size != dims.end()) {
            dim = {size->second};
        }
    }
    return type;
}

void giveValue(RunSetup& setup, const Model& model, ValueId input, const Datum& value) {
    Datum narrowed = narrowedTo(model[input].type, value);
    checkInput(model, input, narrowed);
    setup.inputs[model[input].name] = std::move(narrowed);
}

/// `key` picks the value from a file of several.
void bindChoice(RunSetup& setup, const Model& model, ValueId input, const ValueChoice& choice, const std::string& key,
                ImageReader readImage) {
    const Value& declared = model[input];
    if (choice.source == ValueChoice::Source::Generator) {
        setup.generators[declared.name] = choice.generator;
    } else if (choice.source != ValueChoice::Source::Automatic) {
        giveValue(setup, model, input, makeValue(choice, key, withDims(declared, setup.dims), readImage));
    }
}

/// The `input_N.pb` files, by their numbers.
std::map<std::int64_t, fs::path> numberedInputFiles(const fs::path& folder) {
    constexpr std::string_view prefix = "input_";
    std::map<std::int64_t, fs::path> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        const std::string stem = entry.path().stem().string();
        const auto number = stem.starts_with(prefix) ? parseInt(stem.substr(prefix.size())) : std::nullopt;
        if (number && *number >= 0 && lowerCaseExtension(entry.path()) == ".pb" &&
            !files.emplace(*number, entry.path()).second) {
            fail("{} holds two files for input {}", folder.string(), *number);
        }
    }
    return files;
}

/// As in ONNX's tests, files without a name follow the inputs that have no default.
RunSetup withFolder(RunSetup setup, const Model& model, const fs::path& folder) {
    std::vector<ValueId> inputs = model[model.entry].inputs;
    std::ranges::stable_partition(inputs, [&](ValueId input) { return !model[input].constant; });
    std::set<ValueId> bound;
    for (const auto& [index, file] : numberedInputFiles(folder)) {
        if (index >= std::ssize(inputs)) {
            fail("{} matches no input: the model has {}", file.string(), inputs.size());
        }
        const NamedDatum given = readTensorFile(file, model[inputs[index]].type).at(0);
        const ValueId named = findInput(model, given.name);
        const ValueId input = named ? named : inputs[index];
        if (!bound.insert(input).second) {
            fail("{} is the second file for the input '{}'", file.string(), printable(model[input].name));
        }
        giveValue(setup, model, input, given.value);
    }
    if (bound.empty() && !inputs.empty()) {
        fail("{} holds no input_0.pb", folder.string());
    }
    return setup;
}

/// Throws unless the model has as many inputs as the file has values.
void requireOneForEach(const Model& model, std::size_t count, const fs::path& file) {
    if (const std::vector<ValueId> inputs = dataInputs(model); count != inputs.size()) {
        std::vector<std::string> names;
        std::ranges::transform(inputs, back_inserter(names), [&](ValueId input) { return model[input].name; });
        fail("{} holds {} without a name, but the model's inputs are {}; give each with --input NAME=FILE",
             file.string(), count == 1 ? "one value" : fmt::format("{} values", count), namesText(names));
    }
}

/// A file that names nothing holds one value for each input: a tensor, or a tuple of them as for a call.
RunSetup withPositional(RunSetup setup, const Model& model, const Datum& given, const fs::path& file) {
    const std::vector<ValueId> inputs = dataInputs(model);
    const bool isForOnlyInput = inputs.size() == 1 && !model[inputs[0]].type.isTensor() && given.is(Datum::Kind::List);
    const std::vector<Datum> values = given.hasItems() && !isForOnlyInput ? given.items() : std::vector{given};
    requireOneForEach(model, values.size(), file);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        giveValue(setup, model, inputs[i], values[i]);
    }
    return setup;
}

/// A weight that the file holds is never replaced, which someone who gives a whole checkpoint may not expect.
std::vector<std::string> heldWeights(const Model& model, const RunSetup& setup) {
    std::set<std::string> held;
    for (ValueId id{0}; !setup.weights.empty() && id.index < model.valueLimit(); ++id.index) {
        const Datum* stored = model.contains(id) ? constantOf(model, id) : nullptr;
        if (stored && stored->isTensor() && !stored->tensor().isMissing()) {
            const std::string name = weightName(model, id, setup);
            held.insert(name.starts_with("self.") ? name.substr(name.find('.') + 1) : name);
        }
    }
    std::erase_if(held, [&](const std::string& name) { return !setup.weights.contains(name); });
    return {held.begin(), held.end()};
}

class InputBinder {
public:
    InputBinder(std::span<const Model* const> models, ImageReader readImage) : models_(models), readImage_(readImage) {}

    BoundInputs bind(const GivenInputs& given) && {
        RunSetup common = given.settings;
        for (const fs::path& file : given.weights) {
            bindWeights(common, *models_[0], file);
        }
        result_.setups.assign(models_.size(), common);
        requireKnownDimensions(common);
        if (const std::vector<std::string> held = heldWeights(*models_[0], common); !held.empty()) {
            result_.notes.push_back(fmt::format("--weights only supplies missing weights, so the model keeps its own "
                                                "{}; the edit set-weight replaces one",
                                                namesText(held)));
        }
        std::vector<std::pair<std::string, ValueChoice>> named;
        for (const fs::path& collection : given.collections) {
            if (fs::is_directory(collection)) {
                withFirstThatFits(0, [&](std::size_t side) {
                    result_.setups[side] = withFolder(result_.setups[side], *models_[side], collection);
                });
            } else {
                listArchive(collection, named);
            }
        }
        named.insert(named.end(), given.single.begin(), given.single.end());
        bindNamed(named);
        requireNoStandIns();
        for (std::size_t side = 0; side < models_.size(); ++side) {
            requireAllowedSizes(*models_[side], result_.setups[side]);
            if (side > 0 && models_[side] == models_[0]) {
                result_.setups[side].dims = result_.setups[0].dims;
            } else {
                addForcedSizes(*models_[side], result_.setups[side]);
            }
        }
        return std::move(result_);
    }

private:
    /// As findInput, but a file may name thousands.
    ValueId inputNamed(const Model& model, const std::string& name) const {
        const auto [entry, isNew] = inputsByName_.try_emplace(&model);
        for (const ValueId input : isNew ? model[model.entry].inputs : std::vector<ValueId>()) {
            entry->second.try_emplace(model[input].name, input);
        }
        const auto found = entry->second.find(name);
        return found != entry->second.end() ? found->second : findInput(model, name);
    }

    bool isInput(const std::string& name) const {
        return std::ranges::any_of(models_, [&](const Model* model) { return bool(inputNamed(*model, name)); });
    }

    [[noreturn]] void failForInput(std::string_view name) const {
        std::vector<std::string> names;
        for (const Model* model : models_) {
            for (const ValueId input : (*model)[model->entry].inputs) {
                if (std::ranges::count(names, (*model)[input].name) == 0) {
                    names.push_back((*model)[input].name);
                }
            }
        }
        fail("the model has no input named '{}'; it has {}", printable(name), namesText(names));
    }

    void requireKnownDimensions(const RunSetup& setup) const {
        std::vector<std::string> symbols;
        for (const Model* model : models_) {
            std::ranges::move(symbolicDimensions(*model), std::back_inserter(symbols));
        }
        for (const auto& [name, size] : setup.dims) {
            const auto derives = [&](const Model* model) {
                return model->inputRules.ranges.empty() && OpenSizes(*model).isDerived(name);
            };
            if (std::ranges::count(symbols, name) == 0 && std::ranges::none_of(models_, derives)) {
                fail("the model's inputs have no symbolic dimension '{}'; they have {}", name, namesText(symbols));
            }
        }
    }

    /// `numpy.savez` calls arrays without names `arr_0`, `arr_1` and so on.
    std::optional<Datum> unnamedValue(const std::vector<NamedDatum>& values, const fs::path& path) const {
        std::vector<Datum> items;
        for (const NamedDatum& entry : values) {
            const bool isUnnamed =
                entry.name == fmt::format("arr_{}", items.size()) || (values.size() == 1 && entry.name.empty());
            if (!isUnnamed || (!entry.name.empty() && isInput(entry.name))) {
                return std::nullopt;
            }
            items.push_back(pickTensorValue({&entry, 1}, entry.name, path));
        }
        return items.empty() ? std::nullopt : std::optional(items.size() == 1 ? items[0] : Datum::ofTuple(items));
    }

    void listArchive(const fs::path& path, std::vector<std::pair<std::string, ValueChoice>>& named) {
        std::set<std::string> keys;
        const std::optional<std::vector<NamedDatum>> listed = listTensorFile(path);
        if (!listed || (isNamedAsText(path) && listed->size() == 1 && listed->front().name.empty())) {
            requireOneForEach(*models_[0], 1, path);
            const ValueId input = dataInputs(*models_[0])[0];
            return named.push_back({(*models_[0])[input].name, {.source = ValueChoice::Source::File, .file = path}});
        }
        const std::vector<NamedDatum>& values = *listed;
        if (const std::optional<Datum> unnamed = unnamedValue(values, path)) {
            return withFirstThatFits(0, [&](std::size_t side) {
                result_.setups[side] = withPositional(result_.setups[side], *models_[side], *unnamed, path);
            });
        }
        // Otherwise the whole archive would be unpacked again for each input. Text is read by each input's type.
        if (values.size() > 1 && !isNamedAsText(path)) {
            std::ranges::stable_sort(archives_[path] = values, {}, &NamedDatum::name);
        }
        for (const NamedDatum& entry : values) {
            // The items of a sequence are NAME.0, NAME.1.
            const std::string key = isInput(entry.name) ? entry.name : entry.name.substr(0, entry.name.rfind('.'));
            if (!isInput(key)) {
                strays_.push_back(
                    fmt::format("'{}' in {} is not an input of the model", printable(entry.name), path.string()));
            } else if (keys.insert(key).second) {
                named.push_back({key, {.source = ValueChoice::Source::File, .file = path}});
            }
        }
        if (values.empty()) {
            strays_.push_back(fmt::format("{} holds no array", path.string()));
        } else if (keys.empty()) {
            failForInput(values[0].name);
        }
    }

    /// Calls `bind` for one model after another, starting at `first`, until it does not throw.
    void withFirstThatFits(std::size_t first, const auto& bind) {
        std::exception_ptr firstError;
        for (std::size_t count = 0; count < models_.size(); ++count) {
            const std::size_t side = (first + count) % models_.size();
            try {
                return bind(side);
            } catch (const Error&) {
                firstError = firstError ? firstError : std::current_exception();
            }
        }
        std::rethrow_exception(firstError);
    }

    /// A name that both models have is taken in the terms of the one that knows more of the names.
    void bindNamed(const std::vector<std::pair<std::string, ValueChoice>>& named) {
        const auto knownTo = [&](const Model* model) {
            return std::ranges::count_if(named,
                                         [&](const auto& entry) { return bool(inputNamed(*model, entry.first)); });
        };
        const std::size_t preferred = std::ranges::max_element(models_, {}, knownTo) - models_.begin();
        for (const auto& entry : named) {
            const std::string& name = entry.first;
            const std::size_t first =
                inputNamed(*models_[preferred], name) ? preferred : (preferred + 1) % models_.size();
            withFirstThatFits(first, [&](std::size_t side) {
                const ValueId input = inputNamed(*models_[side], name);
                if (!input) {
                    failForInput(name);
                }
                try {
                    const auto archive = archives_.find(entry.second.file);
                    if (archive != archives_.end() && (*models_[side])[input].type.kind != Type::Kind::Dict) {
                        const std::span<const NamedDatum> all = archive->second;
                        const std::span<const NamedDatum> same =
                            std::ranges::equal_range(all, name, {}, &NamedDatum::name);
                        giveValue(result_.setups[side], *models_[side], input,
                                  pickTensorValue(same.empty() ? all : same, name, archive->first));
                    } else {
                        bindChoice(result_.setups[side], *models_[side], input, entry.second, name, readImage_);
                    }
                } catch (const Error& error) {
                    fail("--input {}: {}", printable(name), error.what());
                }
            });
        }
    }

    /// An array that fits no input may well have been meant for one that would now be generated.
    void requireNoStandIns() {
        const Model& model = *models_[0];
        std::vector<std::string> open;
        for (const ValueId input : dataInputs(model)) {
            if (!givenInput(model, input, result_.setups[0])) {
                open.push_back(model[input].name);
            }
        }
        const std::size_t givenForPartners = models_.size() > 1 ? result_.setups[1].inputs.size() : 0;
        if (!strays_.empty() && open.size() > givenForPartners) {
            fail("{}, while nothing is given for {}; rename it, or give each input with --input", strays_.front(),
                 namesText(open));
        }
        result_.notes.insert(result_.notes.end(), strays_.begin(), strays_.end());
    }

    mutable std::map<const Model*, std::unordered_map<std::string, ValueId>> inputsByName_;
    std::span<const Model* const> models_;
    ImageReader readImage_;
    BoundInputs result_;
    std::vector<std::string> strays_;
    /// Each is sorted by name.
    std::map<fs::path, std::vector<NamedDatum>> archives_;
};

} // namespace

void bindInput(RunSetup& setup, const Model& model, ValueId input, const ValueChoice& choice, ImageReader readImage) {
    bindChoice(setup, model, input, choice, model[input].name, readImage);
}

void bindWeights(RunSetup& setup, const Model& model, const fs::path& file) {
    std::vector<NamedDatum> weights = readWeights(file);
    dropWrapperNames(weights, model);
    for (NamedDatum& weight : weights) {
        setup.weights[weight.name] = std::move(weight.value);
    }
}

ValueId findInput(const Model& model, std::string_view name) {
    if (!model.contains(model.entry)) {
        return {};
    }
    const std::vector<ValueId>& inputs = model[model.entry].inputs;
    auto found = std::ranges::find(inputs, name, [&](ValueId input) { return model[input].name; });
    if (found == inputs.end()) {
        found = std::ranges::find(inputs, name, [&](ValueId input) { return sourceName(model, input); });
    }
    return found == inputs.end() ? ValueId() : *found;
}

BoundInputs bindInputs(std::span<const Model* const> models, const GivenInputs& given, ImageReader readImage) {
    if (std::ranges::any_of(models, [](const Model* model) { return !model->contains(model->entry); })) {
        fail("the model has no graph to run");
    }
    return InputBinder(models, readImage).bind(given);
}

std::string namesText(const std::vector<std::string>& names) {
    constexpr std::size_t mostShown = 8;
    std::vector<std::string> shown;
    for (const std::string& name : std::span(names).first(std::min(names.size(), mostShown))) {
        shown.push_back(name.empty() ? "one without a name" : fmt::format("'{}'", printable(name)));
    }
    const std::string others = names.size() > mostShown ? fmt::format(" and {} more", names.size() - mostShown) : "";
    return names.empty() ? "none" : fmt::format("{}{}", fmt::join(shown, ", "), others);
}

} // namespace graphloupe
