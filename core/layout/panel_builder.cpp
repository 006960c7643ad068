#include "core/layout/panel_builder.h"

#include "core/ir/dialect.h"

#include <cmath>
#include <numeric>

namespace graphloupe {
namespace {

using layout::Piece;
using Index = std::uint32_t;

constexpr double groupPadding = 14;
constexpr double labelHeight = 13;
constexpr double labelOffset = 5;
/// A box with more outputs than this leaves their types to the tooltips.
constexpr std::size_t mostLabels = 8;
constexpr double widestForPorts = 640;

} // namespace

PanelBuilder::PanelBuilder(const Scene& scene, const BoxMaker& maker, GroupId group, Values stubbed)
    : scene_(scene), model_(*scene.model), tree_(*scene.tree), maker_(maker), group_(tree_[group]),
      horizontal_(scene.options.horizontal), stubbed_(std::move(stubbed)) {
    panel_.group = group;
    findHubs();
}

template <typename Visit>
void PanelBuilder::forEachInput(const Member& member, Visit visit) const {
    if (member.node) {
        std::ranges::for_each(tree_.operandsOf(member.node), visit, &GroupTree::Operand::value);
    } else {
        std::ranges::for_each(tree_[member.group].inputs, visit);
    }
}

const std::vector<ValueId>& PanelBuilder::outputsOf(const Member& member) const {
    return member.node ? model_[member.node].outputs : tree_[member.group].outputs;
}

void PanelBuilder::findHubs() {
    constexpr Index fewestLevels = 6;
    constexpr std::size_t mostHubs = 8;
    struct Reach {
        Index level = 0;
        Index users = 0;
        Index levels = 0;
        Index deepest = 0;
    };
    std::unordered_map<ValueId, Reach> reaches;
    for (const Member& member : group_.members) {
        Index level = 1;
        forEachInput(member, [&](ValueId value) { level = std::max(level, reaches[value].level + 1); });
        forEachInput(member, [&](ValueId value) {
            Reach& reach = reaches[value];
            ++reach.users;
            reach.levels += level > reach.deepest ? 1 : 0;
            reach.deepest = std::max(reach.deepest, level);
            if (reach.levels >= fewestLevels && !stubbed_.contains(value)) {
                hubs_[value].users = reach.users;
            }
        });
        for (const ValueId output : outputsOf(member)) {
            reaches[output].level = level;
        }
    }
    // Where many values are used all over, as in a DenseNet, that is the structure, and stubs would hide it.
    if (hubs_.size() > mostHubs) {
        hubs_.clear();
    }
    for (const Member& member : group_.members) {
        bool isFed = false;
        forEachInput(member, [&](ValueId value) { isFed |= !hubs_.contains(value); });
        forEachInput(member, [&](ValueId value) {
            if (const auto hub = hubs_.find(value); !isFed && hub != hubs_.end() && hub->second.keeper == Member{}) {
                hub->second.keeper = member;
                --hub->second.users;
            }
        });
    }
}

bool PanelBuilder::isStubbed(ValueId value, const Member& user) const {
    const auto hub = hubs_.find(value);
    return hub != hubs_.end() ? hub->second.keeper != user : stubbed_.contains(value);
}

PanelBuilder::Values PanelBuilder::stubbedIn(GroupId member) const {
    Values values;
    for (const ValueId value : tree_[member].inputs) {
        if (isStubbed(value, {{}, member})) {
            values.insert(value);
        }
    }
    return values;
}

std::shared_ptr<const Panel> PanelBuilder::build(layout::LayoutCache& cache) {
    addSources();
    for (const Member& member : group_.members) {
        addMember(member);
    }
    addSinks();
    connect();
    place(*cache.layOut(piece_));
    return std::make_shared<const Panel>(std::move(panel_));
}

void PanelBuilder::addSources() {
    if (group_.parent) {
        for (const ValueId value : group_.inputs) {
            if (!stubbed_.contains(value)) {
                sources_[value] = {addPoint(Piece::Ports::Entry), 0};
                panel_.entries.push_back({value});
            }
        }
        return;
    }
    const auto addInput = [&](ValueId value) {
        if (!sources_.contains(value)) {
            addBox(maker_.input(value), std::span(&value, 1));
        }
    };
    const Graph& graph = model_[tree_.graph()];
    const Values read(group_.inputs.begin(), group_.inputs.end());
    const bool isWhole = scene_.options.grouping.only.empty();
    for (const ValueId value : graph.inputs) {
        // An input that only absorbed nodes read is a weight or a module, and shows in their rows.
        if (read.contains(value) || (isWhole && model_[value].uses.empty() && !model_[value].constant)) {
            addInput(value);
        }
    }
    std::ranges::for_each(group_.inputs, addInput);
    for (const ValueId value : graph.outputs) {
        if (isWhole && value && !model_[value].constant && !tree_.hostOf(model_[value].producer)) {
            addInput(value);
        }
    }
}

void PanelBuilder::addMember(const Member& member) {
    if (member.group && scene_.open[member.group.index]) {
        addOpenGroup(member.group);
        return;
    }
    std::vector<std::pair<Wire, std::optional<Source>>> wires;
    const auto addOperand = [&](Wire wire) {
        const ValueId value = wire.value;
        wires.emplace_back(std::move(wire), isStubbed(value, member) ? std::optional(addStub(value)) : std::nullopt);
    };
    if (member.node) {
        const std::span<const GroupTree::Operand> operands = tree_.operandsOf(member.node);
        const bool numbered =
            operands.size() > 1 && operands.size() <= 10 && !traitsOf(model_, model_[member.node]).isCommutative;
        for (const auto& [value, slot] : operands) {
            const bool captured = slot == GroupTree::Operand::captured;
            addOperand({.value = value,
                        .use = captured ? Use{} : Use{member.node, tree_.graph(), slot},
                        .captured = captured,
                        .numbered = numbered && !captured && operands[1].slot != GroupTree::Operand::captured});
        }
    } else {
        forEachInput(member, [&](ValueId value) { addOperand({.value = value}); });
    }
    Box box = member.node ? maker_.node(member.node) : maker_.folded(member.group);
    const double forPorts = std::min(widestForPorts, 6 + 14 * static_cast<double>(wires.size()));
    box.rect.setSize(box.rect.size().expandedTo(horizontal_ ? QSizeF(0, forPorts) : QSizeF(forPorts, 0)));
    std::vector<ValueId> outputs = outputsOf(member);
    std::erase(outputs, ValueId{});
    const Index index = addBox(std::move(box), outputs);
    for (auto& [wire, origin] : wires) {
        addWire(std::move(wire), index, 0, origin);
    }
}

void PanelBuilder::addOpenGroup(GroupId group) {
    Box box = maker_.open(group);
    box.panel = scene_.panels[group.index];
    const Panel& inner = *box.panel;
    box.rect.setSize(inner.size);
    const Index index = addBox(std::move(box), {});
    Piece::Box& room = piece_.boxes[index];
    room.ports = Piece::Ports::Fixed;
    for (const Panel::Port& port : inner.entries) {
        addWire({.value = port.value}, index, static_cast<Index>(room.inputs.size()));
        room.inputs.push_back(port.offset);
    }
    for (const Panel::Port& port : inner.exits) {
        sources_[port.value] = {index, static_cast<Index>(room.outputs.size())};
        room.outputs.push_back(port.offset);
    }
}

void PanelBuilder::addSinks() {
    std::vector<std::pair<ValueId, Hub>> hubs(hubs_.begin(), hubs_.end());
    std::ranges::sort(hubs, {}, [](const auto& hub) { return hub.first; });
    for (const auto& [value, hub] : hubs) {
        if (group_.parent || model_[value].producer || hub.keeper == Member{}) {
            addWire({.value = value}, addBox(maker_.stub(value, QStringLiteral("  ·  %1 uses").arg(hub.users)), {}));
        }
    }
    const std::vector<ValueId>& outputs = model_[tree_.graph()].outputs;
    if (!group_.parent && scene_.options.grouping.only.empty()) {
        for (Index slot = 0; slot < outputs.size(); ++slot) {
            const Index box = outputs[slot] ? addBox(maker_.output(outputs[slot], slot), {}) : 0;
            if (sources_.contains(outputs[slot])) {
                addWire({.value = outputs[slot], .use = {{}, tree_.graph(), slot}}, box);
            }
        }
        return;
    }
    for (const ValueId value : group_.outputs) {
        addWire({.value = value}, group_.parent ? addPoint(Piece::Ports::Exit) : addBox(maker_.stub(value), {}));
        if (group_.parent) {
            panel_.exits.push_back({value});
        }
    }
}

Index PanelBuilder::addPoint(Piece::Ports ports) {
    piece_.boxes.push_back({.ports = ports, .outputs = std::vector<float>(ports == Piece::Ports::Entry ? 1 : 0)});
    boxes_.push_back(Wire::border);
    return static_cast<Index>(boxes_.size() - 1);
}

Index PanelBuilder::addBox(Box box, std::span<const ValueId> outputs) {
    Piece::Box room{.isStub = box.kind == Box::Kind::Stub};
    addOutlets(box, outputs, room);
    const QPointF extent = turned({box.rect.width(), box.rect.height()});
    room.width = static_cast<float>(extent.x());
    room.height = static_cast<float>(extent.y());
    piece_.boxes.push_back(std::move(room));
    boxes_.push_back(static_cast<Index>(panel_.boxes.size()));
    panel_.boxes.push_back(std::move(box));
    return static_cast<Index>(boxes_.size() - 1);
}

/// Several outputs make their box wide enough for their labels to stand side by side.
void PanelBuilder::addOutlets(Box& box, std::span<const ValueId> outputs, Piece::Box& room) {
    const bool isLabelled = scene_.options.shapes && outputs.size() <= mostLabels;
    const double tightest = std::min(10.0, widestForPorts / static_cast<double>(outputs.size() + 1));
    for (const ValueId value : outputs) {
        Outlet outlet{.value = value, .box = static_cast<Index>(panel_.boxes.size())};
        QPointF extent(tightest, 0);
        if (isLabelled) {
            outlet.text = edgeText(scene_.typeOf(value));
            // Some room is kept even without a text, for the type that a run will tell.
            const double width = std::ceil(maker_.metrics().width(outlet.text, TextStyle::Label) / 8) * 8 + 8;
            const double spare = outputs.size() == 1 && !horizontal_ ? box.rect.width() : 40;
            outlet.rect.setSize({std::max(width, spare), labelHeight});
            extent = turned({outlet.rect.width(), labelHeight + (horizontal_ ? 2 : 0)}) + QPointF(0, labelOffset);
        }
        const Source source{static_cast<Index>(piece_.boxes.size()), static_cast<Index>(room.outputs.size())};
        sources_[value] = source;
        outletPorts_.push_back(source);
        panel_.outlets.push_back(std::move(outlet));
        room.outputs.push_back(static_cast<float>(extent.x()));
        room.tail = std::max(room.tail, static_cast<float>(extent.y()));
    }
    if (outputs.size() > 1) {
        const double needed = std::accumulate(room.outputs.begin(), room.outputs.end(), 0.0);
        box.rect.setSize(box.rect.size().expandedTo(horizontal_ ? QSizeF(0, needed) : QSizeF(needed, 0)));
    }
}

PanelBuilder::Source PanelBuilder::addStub(ValueId value) {
    const Index box = addBox(maker_.stub(value), {});
    piece_.boxes[box].outputs.push_back(0);
    return {box, 0};
}

void PanelBuilder::addWire(Wire wire, Index to, Index toPort, std::optional<Source> from) {
    piece_.links.push_back({.to = to, .toPort = toPort});
    panel_.wires.push_back(std::move(wire));
    origins_.push_back(from);
}

/// Only now are all sources known, since on a cycle one comes after its user.
void PanelBuilder::connect() {
    const auto isStub = [&](Index box) { return box != Wire::border && panel_.boxes[box].kind == Box::Kind::Stub; };
    for (std::size_t i = 0; i < panel_.wires.size(); ++i) {
        Wire& wire = panel_.wires[i];
        Piece::Link& link = piece_.links[i];
        const Source source = origins_[i] ? *origins_[i] : sources_.at(wire.value);
        link.from = source.box;
        link.fromPort = source.port;
        wire.from = boxes_[link.from];
        wire.to = boxes_[link.to];
        // The activations make the spine, and sizes and stubs hang off its side.
        const Type& type = scene_.typeOf(wire.value);
        const bool isAside =
            isStub(wire.from) || isStub(wire.to) || isInteger(type.dtype) || type.kind == Type::Kind::Int;
        link.weight = isAside ? 1 : 8;
    }
}

QMarginsF PanelBuilder::marginsFor(const layout::PieceLayout& placed) const {
    if (!group_.parent) {
        return {};
    }
    const double title = maker_.open(panel_.group).rect.width();
    const QPointF extent = turned({placed.size.width(), placed.size.height()});
    const double spare = std::max(0.0, title - extent.x() - 2 * groupPadding) / 2;
    if (horizontal_) {
        return {(panel_.entries.empty() ? groupPadding : 0) + spare, Box::headerHeight + 2,
                (panel_.exits.empty() ? groupPadding : 0) + spare, groupPadding};
    }
    // Edges come in through the header, and must pass to the right of the title.
    double left = groupPadding + spare;
    for (const Panel::Port& entry : panel_.entries) {
        left = std::max(left, title - placed.positions[sources_.at(entry.value).box].x());
    }
    const double right = std::min(left, groupPadding + 24 + spare);
    return {std::ceil(left), panel_.entries.empty() ? Box::headerHeight + 4 : Box::headerHeight - 14, std::ceil(right),
            panel_.exits.empty() ? groupPadding : -8};
}

void PanelBuilder::place(const layout::PieceLayout& placed) {
    const QMarginsF margins = marginsFor(placed);
    const auto moved = [&](QPointF point) { return turned(point) + QPointF(margins.left(), margins.top()); };
    panel_.byGraphviz = placed.byGraphviz;
    panel_.size = (horizontal_ ? placed.size.transposed() : placed.size).grownBy(margins);
    for (Index box = 0; box < boxes_.size(); ++box) {
        if (boxes_[box] != Wire::border) {
            panel_.boxes[boxes_[box]].rect.moveTopLeft(moved(placed.positions[box]));
        }
    }
    for (std::size_t i = 0; i < panel_.outlets.size(); ++i) {
        Outlet& outlet = panel_.outlets[i];
        const auto [box, port] = outletPorts_[i];
        outlet.port = moved({placed.outputs[box][port], placed.positions[box].y() + piece_.boxes[box].height});
        const double depth = horizontal_ ? outlet.rect.width() : outlet.rect.height();
        outlet.rect.moveCenter(outlet.port + turned({0, labelOffset + depth / 2}));
    }
    auto exit = panel_.exits.begin();
    for (std::size_t i = 0; i < panel_.wires.size(); ++i) {
        Wire& wire = panel_.wires[i];
        wire.route = placed.routes[i];
        std::vector<QPointF>& points = wire.route.points;
        std::ranges::transform(points, points.begin(), moved);
        if (wire.from == Wire::border && !horizontal_) {
            points.insert(points.begin(), {points.front().x(), 0});
            wire.route.branch += wire.route.branch > 0 ? 1 : 0;
        } else if (wire.from == Wire::border) {
            points.front().setX(0);
        }
        if (wire.to == Wire::border) {
            (horizontal_ ? points.back().rx() : points.back().ry()) =
                horizontal_ ? panel_.size.width() : panel_.size.height();
            (exit++)->offset = static_cast<float>(turned(points.back()).x());
        }
        const auto [left, right] = std::ranges::minmax(points, {}, &QPointF::x);
        const auto [top, bottom] = std::ranges::minmax(points, {}, &QPointF::y);
        wire.bounds = QRectF(QPointF(left.x(), top.y()), QPointF(right.x(), bottom.y())).adjusted(-10, -10, 10, 10);
    }
    for (Panel::Port& entry : panel_.entries) {
        entry.offset = static_cast<float>(turned(moved(placed.positions[sources_.at(entry.value).box])).x());
    }
}

} // namespace graphloupe
