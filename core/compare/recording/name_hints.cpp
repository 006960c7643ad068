#include "core/compare/recording/name_hints.h"

#include "core/analysis/signature.h"
#include "core/base/text.h"
#include "core/compare/data_flow.h"
#include "core/compare/module_edges.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "core/run/inputs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <unordered_map>
#include <unordered_set>

namespace graphloupe {
namespace {

using Words = std::vector<std::string>;
using Strength = NameHint::Strength;

constexpr std::size_t mostAddedWords = 5;

/// Its runs of letters and digits, in lower case.
Words wordsOfName(std::string_view name) {
    Words words(1);
    for (const unsigned char letter : name) {
        if (std::isalnum(letter) || letter >= 0x80) {
            words.back() += static_cast<char>(std::tolower(letter));
        } else {
            words.emplace_back();
        }
    }
    std::erase(words, "");
    return words;
}

/// How many words a tool has put before and after each name.
struct Mangling {
    std::size_t front = 0;
    std::size_t back = 0;

    std::string coreOf(const Words& words) const {
        return front + back >= words.size()
                   ? ""
                   : fmt::to_string(fmt::join(std::span(words).subspan(front, words.size() - front - back), "_"));
    }
};

std::string plainKey(std::string_view name) {
    return Mangling().coreOf(wordsOfName(name));
}

bool isOnlyNumbers(std::string_view key) {
    return key.find_first_not_of("0123456789_") == std::string_view::npos;
}

class NameIndex {
public:
    explicit NameIndex(const Model& model) : model_(model) {
        for (ValueId value{0}; value.index < model.valueLimit(); ++value.index) {
            if (model.contains(value)) {
                values_[plainKey(model[value].name)].push_back(value);
            }
        }
        for (const ValueId input : model[model.entry].inputs) {
            values_.try_emplace(plainKey(sourceName(model, input)), std::vector{input});
        }
        for (const NodeId node : executionOrder(model, model.entry).sorted) {
            std::vector<ValueId> results = model[node].outputs;
            std::erase(results, ValueId());
            values_.try_emplace(plainKey(model[node].name), results);
            addModules(modulePath(model[node]), results);
        }
        addPositions("input", dataInputs(model));
        addPositions("output", outputTensors(model));
        values_.erase("");
    }

    /// Empty where no value or node has that name.
    const std::vector<ValueId>& named(const std::string& key) const { return lookUp(values_, key); }

    NameHint hintFor(const std::string& name, const std::vector<Mangling>& manglings, bool isFirstSure) const {
        const Words words = wordsOfName(name);
        for (const Mangling& mangling : manglings) {
            const std::string key = mangling.coreOf(words);
            const bool isWhole = mangling.front + mangling.back == 0;
            if (isWhole && !key.empty() && !lookUp(modules_, key).empty() && named(key).empty()) {
                return {lookUp(modules_, key)};
            }
            if (named(key).empty()) {
                continue;
            }
            const bool isSure = !isOnlyNumbers(key) && (isFirstSure ? &mangling == manglings.data() : isWhole);
            std::vector<ValueId> exact = named(key);
            std::erase_if(exact, [&](ValueId value) { return model_[value].name != name; });
            return {exact.empty() ? named(key) : exact, !isSure         ? Strength::Guess
                                                        : exact.empty() ? Strength::Mangled
                                                                        : Strength::Exact};
        }
        return {};
    }

private:
    using Table = std::unordered_map<std::string, std::vector<ValueId>>;

    static const std::vector<ValueId>& lookUp(const Table& table, const std::string& key) {
        static const std::vector<ValueId> none;
        const auto found = table.find(key);
        return found == table.end() ? none : found->second;
    }

    /// A forward hook names what it sees after its module, whose last node computes that.
    void addModules(std::string_view path, const std::vector<ValueId>& results) {
        for (std::size_t end = 1; !results.empty() && end <= path.size(); ++end) {
            if (end == path.size() || path[end] == '.') {
                modules_[plainKey(path.substr(0, end))] = results;
            }
        }
    }

    /// `input_0`, as in ONNX's test data, and `input` for an only one.
    void addPositions(const std::string& word, const std::vector<ValueId>& values) {
        for (std::size_t index = 0; index < values.size(); ++index) {
            values_.try_emplace(fmt::format("{}_{}", word, index), std::vector{values[index]});
            values_.try_emplace(fmt::format("{}{}", word, index), std::vector{values[index]});
        }
        if (values.size() == 1) {
            values_.try_emplace(word, values);
        }
    }

    const Model& model_;
    Table values_;
    Table modules_;
};

} // namespace

std::vector<ValueId> outputTensors(const Model& model) {
    const DataFlow flow = dataFlowOf(model, model.entry, false);
    std::vector<ValueId> values;
    for (const DataFlow::Index output : flow.outputs) {
        values.push_back(flow.steps[output].operands[0].value);
    }
    return values;
}

std::vector<NameHint> nameHints(const Model& model, const Recording& recording) {
    const std::vector<RecordedTensor>& tensors = recording.tensors;
    const NameIndex index(model);
    std::vector<Words> names;
    for (const RecordedTensor& tensor : tensors) {
        if (!isModuleTensorName(tensor.name)) {
            names.push_back(wordsOfName(tensor.name));
        }
    }
    // From the fewest words on.
    std::vector<Mangling> manglings;
    std::vector<std::size_t> counts;
    for (std::size_t added = 0; added <= 2 * mostAddedWords; ++added) {
        for (std::size_t front = added - std::min(added, mostAddedWords); front <= std::min(added, mostAddedWords);
             ++front) {
            const Mangling& mangling = manglings.emplace_back(Mangling{front, added - front});
            std::unordered_set<std::string> found;
            for (const Words& words : names) {
                if (std::string key = mangling.coreOf(words); !index.named(key).empty()) {
                    found.insert(std::move(key));
                }
            }
            counts.push_back(found.size());
        }
    }
    const auto best = std::ranges::max_element(counts);
    const bool isSure = 2 * *best >= names.size();
    if (isSure) {
        const auto chosen = manglings.begin() + (best - counts.begin());
        std::rotate(manglings.begin(), chosen, chosen + 1);
    }
    std::vector<NameHint> hints;
    std::optional<ModuleEdges> modules;
    for (const RecordedTensor& tensor : tensors) {
        const auto partner = recording.partners.find(tensor.name);
        const bool isOfModule = isModuleTensorName(tensor.name);
        if (partner != recording.partners.end() && !partner->second.empty()) {
            hints.push_back({{findValue(model, partner->second)}, Strength::Given, isOfModule});
        } else if (isOfModule) {
            const ModuleEdges& edges = modules ? *modules : modules.emplace(model);
            hints.push_back({edges.candidatesFor(tensor.name), Strength::Guess, true});
        } else {
            hints.push_back(index.hintFor(tensor.name, manglings, isSure));
        }
    }
    return hints;
}

} // namespace graphloupe
