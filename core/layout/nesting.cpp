#include "core/layout/nesting.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>
#include <unordered_map>

namespace graphloupe::grouping {
namespace {

/// A group may have this many members before it is cut, and once it is, about `mostStretches`.
constexpr std::size_t mostMembers = 160;
constexpr std::size_t mostStretches = 64;
/// A longer outline of a model does not fit on a screen, unless the model is too small to need one.
constexpr std::size_t mostInOutline = 14;
constexpr std::size_t fewestNodesForOutline = 50;

using Draft = Nesting::Draft;
using Kind = Group::Kind;

bool isDigit(char c) {
    return std::isdigit(static_cast<unsigned char>(c)) != 0;
}

/// `layers.0 … 31`.
std::string rangeLabel(std::string_view first, std::string_view last) {
    constexpr std::string_view dots = " … ";
    first = first.substr(0, first.find(dots));
    if (const std::size_t at = last.find(dots); at != std::string_view::npos) {
        return fmt::format("{}{}{}", first, dots, last.substr(at + dots.size()));
    }
    auto shared = static_cast<std::size_t>(std::ranges::mismatch(first, last).in1 - first.begin());
    while (shared > 0 && isDigit(last[shared - 1])) {
        --shared;
    }
    const bool isNumbered = shared < last.size() && isDigit(last[shared]);
    return first == last ? std::string(first)
                         : fmt::format("{}{}{}", first, dots, last.substr(isNumbered ? shared : 0));
}

/// `outer/inner`, unless the inner name repeats the outer one.
std::string joinedLabel(const std::string& outer, const std::string& inner) {
    return outer.empty() || inner.starts_with(outer + ".") ? inner : outer + "/" + inner;
}

/// The recursion here goes no deeper than scopes nest, plus the logarithm of the node count.
class Nester {
public:
    Nester(const Model& model, const Flow& flow, const Scopes& scopes, bool findsRepeats, Progress& progress)
        : model_(model), scopes_(scopes), findsRepeats_(findsRepeats), progress_(progress),
          sequence_{flow, {}, std::vector<Index>(flow.size(), none)}, scratch_(flow.size(), none) {
        result_.ownScope.resize(flow.size());
    }

    Nesting run() {
        std::vector<Index> nodes(sequence_.flow.size());
        std::iota(nodes.begin(), nodes.end(), 0);
        Draft root;
        if (!nodes.empty()) {
            root.items = outlined(condensed(itemsOf(nodes, commonScope(nodes))));
        }
        result_.groups.push_back(std::move(root));
        result_.order = std::move(sequence_.nodes);
        return std::move(result_);
    }

private:
    Index commonScope(std::span<const Index> nodes) const {
        Index scope = scopes_.ofNode[nodes.front()];
        for (const Index node : nodes) {
            scope = scopes_.common(scope, scopes_.ofNode[node]);
        }
        return scope;
    }

    std::vector<Item> itemsOf(std::span<const Index> nodes, Index scope) {
        progress_.throwIfCancelled();
        std::vector<Index> labels;
        std::unordered_map<Index, Index> labelOfScope;
        Index labelCount = 0;
        for (const Index node : nodes) {
            const Index inner = scopes_.below(scope, scopes_.ofNode[node]);
            labels.push_back(inner == none ? labelCount : labelOfScope.try_emplace(inner, labelCount).first->second);
            labelCount += labels.back() == labelCount ? 1 : 0;
        }
        std::vector<Item> items;
        if (labelCount == nodes.size()) {
            for (const Index node : nodes) {
                items.push_back(nodeItem(node, scope));
            }
            return items;
        }
        std::unordered_map<std::string, int> namesakes;
        for (const std::vector<Index>& part : orderedParts(sequence_.flow, nodes, labels, scratch_)) {
            items.push_back(part.size() == 1 ? nodeItem(part.front(), scope) : scopeItem(part, scope, namesakes));
        }
        return items;
    }

    Item nodeItem(Index node, Index scope) {
        const auto position = static_cast<Index>(sequence_.nodes.size());
        sequence_.nodes.push_back(node);
        sequence_.positions[node] = position;
        result_.ownScope[node] = scopes_.ofNode[node] == scope ? 0 : scopes_.ofNode[node];
        return {position, position + 1, none, sequence_.flow.signatures[node]};
    }

    Item scopeItem(std::span<const Index> nodes, Index outer, std::unordered_map<std::string, int>& namesakes) {
        const Index scope = commonScope(nodes);
        Draft draft{Kind::Scope};
        for (Index level = outer; level != scope;) {
            level = scopes_.below(level, scope);
            draft.label = scopes_.all[level].isShapes ? draft.label : joinedLabel(draft.label, scopes_.all[level].name);
        }
        if (draft.label.empty()) {
            draft = {Kind::Shapes, "shapes"};
        } else {
            draft.key = fmt::format("{}#{}", draft.label, namesakes[draft.label]++);
        }
        std::string stem = draft.label;
        std::erase_if(stem, isDigit);

        draft.items = condensed(itemsOf(nodes, scope));
        if (nodes.size() > sequence_.flow.size() * 3 / 5) {
            draft.items = outlined(std::move(draft.items));
        }
        if (draft.items.size() == 1) {
            // Nothing but a repeat, which takes the scope's place.
            Draft& repeat = result_.groups[draft.items.front().group];
            repeat.label = joinedLabel(draft.label, repeat.label);
            repeat.key = draft.key.empty() ? repeat.key : draft.key;
        }
        Item item = draft.items.size() == 1 ? draft.items.front() : add(std::move(draft));
        item.signature = mixed(item.signature, std::hash<std::string>{}(stem));
        item.isNamed = !scopes_.all[scope].isShapes;
        return item;
    }

    Item add(Draft draft) {
        Item item{draft.items.front().first, draft.items.back().last, static_cast<Index>(result_.groups.size())};
        for (const Item& member : draft.items) {
            item.signature = mixed(item.signature, member.signature);
        }
        if (draft.key.empty()) {
            draft.key = fmt::format("@{}", sequence_.flow.nodes[sequence_.nodes[item.first]].index);
        }
        result_.groups.push_back(std::move(draft));
        return item;
    }

    std::string nameOf(const Item& item) const {
        if (item.group != none) {
            return result_.groups[item.group].label;
        }
        return scopes_.all[result_.ownScope[sequence_.nodes[item.first]]].name;
    }

    /// By the names of the first and the last, or empty where they have none.
    std::string nameOf(std::span<const Item> items) const {
        const auto isNamed = [&](const Item& item) {
            return item.group == none ? !nameOf(item).empty()
                                      : item.isNamed || result_.groups[item.group].kind == Kind::Block;
        };
        const bool named = isNamed(items.front()) && isNamed(items.back());
        return named ? rangeLabel(nameOf(items.front()), nameOf(items.back())) : "";
    }

    std::vector<Item> condensed(std::vector<Item> items) {
        if (!findsRepeats_) {
            return cut(std::move(items));
        }
        std::vector<Item> result;
        auto next = items.begin();
        for (const Repeat& repeat : findRepeats(sequence_, items)) {
            result.insert(result.end(), next, items.begin() + repeat.first);
            const auto run = std::span(items).subspan(repeat.first, std::size_t{repeat.period} * repeat.count);
            result.push_back(repeatItem(run, repeat));
            next = items.begin() + repeat.first + static_cast<std::ptrdiff_t>(run.size());
        }
        result.insert(result.end(), next, items.end());
        return cut(std::move(result));
    }

    Item repeatItem(std::span<const Item> run, const Repeat& repeat) {
        Draft draft{Kind::Repeat, {}, {}, repeat.count};
        for (Index i = 0; i < repeat.count; ++i) {
            const std::span<const Item> block = run.subspan(std::size_t{i} * repeat.period, repeat.period);
            if (repeat.period == 1) {
                draft.items.push_back(block.front());
                continue;
            }
            const bool isScopes = std::ranges::all_of(block, &Item::isNamed);
            const std::string name = isScopes ? nameOf(block) : "";
            draft.items.push_back(add({Kind::Block,
                                       name.empty() ? fmt::format("block {}", i) : name,
                                       {},
                                       1,
                                       condensed({block.begin(), block.end()})}));
        }
        draft.label = nameOf(draft.items);
        if (draft.label.empty()) {
            draft.label = model_[sequence_.flow.nodes[sequence_.nodes[run.front().first]]].op;
        }
        draft.items = cut(std::move(draft.items));
        return add(std::move(draft));
    }

    std::vector<Item> cut(std::vector<Item> items) {
        for (std::size_t limit = mostMembers; items.size() > limit; limit = mostStretches) {
            // The same fan-out at each level, in steps so coarse that an edit seldom changes it.
            const auto count = static_cast<double>(items.size());
            const double levels = std::ceil(std::log(count) / std::log(56.0));
            const auto size = static_cast<Index>(std::ceil(std::pow(count, 1 / levels) / 8) * 8);
            std::vector<Item> stretches;
            addStretches(items, std::max<Index>(size, 32), stretches);
            items = std::move(stretches);
        }
        return items;
    }

    /// Gathers the small items between the large ones, so that the whole model can be seen at once.
    std::vector<Item> outlined(std::vector<Item> items) {
        if (items.size() <= mostInOutline || sequence_.flow.size() <= fewestNodesForOutline) {
            return items;
        }
        constexpr Index step = 4;
        const auto size = static_cast<Index>(items.size() / (2 * mostInOutline) + 1) * step;
        const Index largeCount = (items.back().last - items.front().first) / 6;
        const auto isLarge = [&](const Item& item) { return item.last - item.first > largeCount; };
        std::vector<Item> outline;
        for (auto from = items.begin(); from != items.end();) {
            const auto to = isLarge(*from) ? from + 1 : std::find_if(from, items.end(), isLarge);
            if (to - from < 3) {
                outline.insert(outline.end(), from, to);
            } else {
                addStretches({from, to}, size, outline);
            }
            from = to;
        }
        return outline;
    }

    void addStretches(std::span<const Item> items, Index size, std::vector<Item>& stretches) {
        Index from = 0;
        for (const Index to : findCuts(sequence_, items, size)) {
            Draft draft{Kind::Stretch, {}, {}, 1, {items.begin() + from, items.begin() + to}};
            draft.label = nameOf(draft.items);
            if (draft.label.empty()) {
                draft.label = fmt::format("nodes {} … {}", draft.items.front().first + 1, draft.items.back().last);
            }
            stretches.push_back(add(std::move(draft)));
            from = to;
        }
    }

    const Model& model_;
    const Scopes& scopes_;
    bool findsRepeats_;
    Progress& progress_;
    Sequence sequence_;
    std::vector<Index> scratch_;
    Nesting result_;
};

} // namespace

Nesting nest(const Model& model, const Flow& flow, const Scopes& scopes, bool findsRepeats, Progress& progress) {
    return Nester(model, flow, scopes, findsRepeats, progress).run();
}

} // namespace graphloupe::grouping
