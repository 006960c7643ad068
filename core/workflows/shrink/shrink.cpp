#include "core/workflows/shrink/shrink.h"

#include "core/analysis/signature.h"
#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compare/fewest.h"
#include "core/edit/constants.h"
#include "core/edit/extract.h"
#include "core/edit/graph_copy.h"
#include "core/formats/read.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "core/lower/weights.h"
#include "core/workflows/input_binding.h"
#include "core/workflows/shrink/case_cutter.h"

#include <numeric>

namespace graphloupe {
namespace {

std::vector<std::string> workingNodes(const Model& model) {
    std::vector<std::string> nodes;
    for (const GraphId top : edits::reachableGraphs(model, {model.entry})) {
        for (const GraphId graph : graphTree(model, top)) {
            for (const NodeId id : model[graph].nodes) {
                if (const Node& node = model[id]; node.outputs.size() != 1 || !edits::isFixed(model, node.outputs[0])) {
                    nodes.push_back(printable(fmt::format("{} ({})", nodeLabel(model, id), node.op)));
                }
            }
        }
    }
    return nodes;
}

/// By the number of edges between them, in either direction: a fault of several nodes mostly lies close together.
void sortByDistance(const Model& model, const std::vector<NodeId>& nodes, std::size_t start,
                    SubsetSearch::Items& items) {
    std::vector<std::vector<NodeId>> neighbours(model.nodeLimit());
    for (const NodeId node : nodes) {
        for (const ValueId value : dependencies(model, node)) {
            if (isComputed(model, value)) {
                neighbours[node.index].push_back(model[value].producer);
                neighbours[model[value].producer.index].push_back(node);
            }
        }
    }
    std::vector<std::size_t> rank(model.nodeLimit(), SIZE_MAX);
    std::vector<NodeId> reached{nodes[start]};
    rank[nodes[start].index] = 0;
    for (std::size_t next = 0; next < reached.size(); ++next) {
        for (const NodeId node : neighbours[reached[next].index]) {
            if (rank[node.index] == SIZE_MAX) {
                rank[node.index] = reached.size();
                reached.push_back(node);
            }
        }
    }
    std::ranges::stable_sort(items, {}, [&](std::size_t item) { return rank[nodes[item].index]; });
}

/// So that saving it keeps what was run: with the weights that were given, and a function as the main graph.
Model standingAlone(const Model& source, const RunSetup& setup) {
    std::vector<std::string> taken;
    Model model = formatInfo(source.format).holdsWeights ? withGivenWeights(source, setup, taken) : source;
    if (const GraphId main = model.dialect().mainGraph(model); main && main != model.entry) {
        const Graph function = model[model.entry];
        for (const ValueId input : function.inputs) {
            if (const Datum* given = givenInput(model, input, setup)) {
                model.edit(input).type = given->type();
            }
        }
        model.annex = {};
        edits::keepOnlyBetween(model, function.inputs, function.outputs);
    }
    return model;
}

void requireFitFolder(const ShrinkRequest& request) {
    const Model& model = *request.test.model;
    const std::filesystem::path target = casePaths(request.folder, caseFormat(model)).model;
    std::error_code error;
    if (std::filesystem::equivalent(model.path, target, error)) {
        fail("the result would replace {} itself; choose another folder", model.path.string());
    }
    // A folder that cannot be written should not cost a whole search.
    std::filesystem::path existing = std::filesystem::absolute(target);
    while (!std::filesystem::exists(existing.parent_path(), error) && existing.has_relative_path()) {
        existing = existing.parent_path();
    }
    const AtomicFile trial(existing);
}

class Shrinking {
public:
    Shrinking(const ShrinkRequest& request, Progress& progress)
        : request_(request), progress_(progress), test_(request.symptom, *request.test.model) {}

    ShrinkResult run() {
        requireFitFolder(request_);
        begin();
        try {
            while (shrinkEntryGraph() && enterInnerGraph()) {
            }
        } catch (const Cancelled&) {
            result_.isFinished = false;
        } catch (const Error& error) {
            result_.isFinished = false;
            // Ctrl-C also ends the workers.
            if (!progress_.cancelled()) {
                result_.notes.push_back(fmt::format("the search ended early: {}", error.what()));
            }
        }
        save();
        return std::move(result_);
    }

private:
    void begin() {
        const Model& model = *request_.test.model;
        best_.test = request_.test;
        for (const ValueId input : dataInputs(model)) {
            if (!givenInput(model, input, request_.test.setup)) {
                best_.test.setup.inputs[model[input].name] = generateInput(model, input, request_.test.setup);
                result_.generatedInputs.push_back(input);
            }
        }
        best_.test.model = std::make_shared<const Model>(standingAlone(model, best_.test.setup));
        result_.nodes = workingNodes(model);
        result_.nodesBefore = result_.nodes.size();
        ++result_.tries;
        const std::optional<Failure> failure = test_.examine(best_.test, progress_);
        progress_.throwIfCancelled();
        if (!failure) {
            fail("{}, so there is nothing to shrink", test_.absenceText());
        }
        original_ = result_.failure = *failure;
        if (request_.onSmaller) {
            request_.onSmaller(result_.nodesBefore);
        }
    }

    bool stillFails(const CasePart& part) {
        ++result_.tries;
        const std::optional<Failure> failure = test_.repeat(original_, part.test, progress_);
        progress_.throwIfCancelled();
        std::vector<std::string> nodes = workingNodes(*part.test.model);
        if (failure && nodes.size() <= result_.nodes.size()) {
            if (request_.onSmaller && nodes.size() < result_.nodes.size()) {
                request_.onSmaller(nodes.size());
            }
            best_ = part;
            result_.nodes = std::move(nodes);
            result_.failure = *failure;
        }
        return failure.has_value();
    }

    /// False where cutting itself loses the failure.
    bool shrinkEntryGraph() {
        const Snapshot model = best_.test.model;
        CaseCutter cutter(best_, progress_);
        const std::vector<NodeId>& nodes = cutter.nodes();
        std::map<std::set<NodeId>, bool> answers;
        SubsetSearch search{.isEnough =
                                [&](const SubsetSearch::Items& items) {
                                    std::vector<NodeId> chosen;
                                    std::ranges::transform(items, std::back_inserter(chosen),
                                                           [&](std::size_t item) { return nodes[item]; });
                                    const auto [answer, isNew] =
                                        answers.try_emplace(cutter.withNeeded(std::move(chosen)));
                                    return answer->second =
                                               isNew ? stillFails(cutter.cut(answer->first)) : answer->second;
                                },
                            .sortByPromise = std::bind_front(sortByDistance, std::cref(*model), std::cref(nodes))};
        SubsetSearch::Items all(nodes.size());
        std::iota(all.begin(), all.end(), 0);
        if (const auto suspect = std::ranges::find(nodes, original_.suspect);
            suspect != nodes.end() && search.isEnough({static_cast<std::size_t>(suspect - nodes.begin())})) {
            return true;
        }
        if (all.empty() || !search.isEnough(all)) {
            result_.notes.emplace_back("the failure does not come from the nodes alone, or does not come every time, "
                                       "so no node could be left out");
            return false;
        }
        // Bisection ends at the first node also where the verdict is always the same.
        if (fewestItems(all, search) == SubsetSearch::Items{0} && request_.symptom.command) {
            const auto other =
                std::ranges::find_if(nodes, [&](NodeId node) { return (*model)[node].op != (*model)[nodes[0]].op; });
            if (other != nodes.end() && isCommandFailing(cutter.cut(cutter.withNeeded({*other})))) {
                result_.notes.emplace_back("the command fails in the same way on another operator too, so it may "
                                           "fail on any model; try it by hand");
            }
        }
        return true;
    }

    bool isCommandFailing(const CasePart& part) {
        ++result_.tries;
        return test_.repeat(original_, part.test, progress_).has_value();
    }

    /// Goes on in a branch, body or function that fails by itself.
    bool enterInnerGraph() {
        const CasePart outer = best_;
        const Model& model = *outer.test.model;
        for (const NodeId node : model[model.entry].nodes) {
            std::vector<GraphId> graphs = subgraphs(model, node);
            if (model[node].callee && model[node].callee != model.entry) {
                graphs.push_back(model[node].callee);
            }
            if (std::ranges::any_of(graphs, [&](GraphId graph) { return failsByItself(outer, graph); })) {
                original_ = result_.failure;
                return true;
            }
        }
        return false;
    }

    bool failsByItself(const CasePart& outer, GraphId graph) {
        const std::optional<CasePart> inner = innerCase(outer, graph, test_.stops(), progress_);
        if (!inner) {
            return false;
        }
        CaseCutter cutter(*inner, progress_);
        const std::size_t before = result_.nodes.size();
        const CasePart part = cutter.cut(cutter.withNeeded(cutter.nodes()));
        return !cutter.nodes().empty() && workingNodes(*part.test.model).size() < before && stillFails(part);
    }

    void save() {
        const Model& model = *best_.test.model;
        std::vector<Datum> expected;
        unlessCancelled([&] { expected = test_.expectedOutputs(best_.test, progress_); });
        result_.saved = saveTestCase(best_.test, expected, request_.folder, caseFormat(model));
        std::ranges::copy(result_.saved.notes, std::back_inserter(result_.notes));
        for (const ValueId input : dataInputs(model)) {
            result_.inputs.push_back(model[input].name);
        }
        if (formatInfo(caseFormat(model)).holdsModule) {
            result_.notes.emplace_back("the saved file still holds the code and all the weights of the module");
        }
        if (!best_.generatedInputs.empty()) {
            result_.notes.push_back(
                fmt::format("these inputs were generated, since a run does not get that far: {}",
                            namesText({best_.generatedInputs.begin(), best_.generatedInputs.end()})));
        }
        // A command has already judged saved files.
        if (!request_.symptom.command) {
            unlessCancelled([&] { examineSaved(); });
        }
    }

    void unlessCancelled(const std::function<void()>& work) {
        try {
            progress_.throwIfCancelled();
            work();
        } catch (const Cancelled&) {
            result_.isFinished = false;
        }
    }

    void examineSaved() {
        try {
            const auto model = std::make_shared<const Model>(readModel(result_.saved.model));
            GivenInputs given{.settings = best_.test.setup};
            given.settings.inputs.clear();
            given.settings.weights.clear();
            given.settings.dims.clear();
            if (!std::filesystem::is_empty(result_.saved.data) && !result_.inputs.empty()) {
                given.collections = {result_.saved.data};
            }
            const RunSetup setup = bindInputs(std::array{model.get()}, given, nullptr).setups.front();
            // Some formats name their nodes anew.
            Failure anywhere = result_.failure;
            anywhere.place.clear();
            const bool repeats = test_.repeat(anywhere, {model, setup}, progress_).has_value();
            progress_.throwIfCancelled();
            if (!repeats) {
                result_.notes.emplace_back("the saved files do not show the same failure");
            }
        } catch (const Error& error) {
            result_.notes.push_back(fmt::format("the saved files could not be tried: {}", error.what()));
        }
    }

    const ShrinkRequest& request_;
    Progress& progress_;
    FailureTest test_;
    /// What every smaller model must repeat.
    Failure original_;
    CasePart best_;
    ShrinkResult result_;
};

} // namespace

std::string ShrinkResult::summary() const {
    return fmt::format("{}{} of {} nodes still {}: {}{}{}", isFinished ? "" : "so far, ", nodes.size(), nodesBefore,
                       nodes.size() == 1 ? "fails" : "fail", failure.text, failure.cures.empty() ? "" : "; ",
                       curesText(failure.cures));
}

ShrinkResult shrinkModel(const ShrinkRequest& request, Progress& progress) {
    return Shrinking(request, progress).run();
}

} // namespace graphloupe
