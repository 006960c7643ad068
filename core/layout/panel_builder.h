#pragma once

#include "core/layout/box_maker.h"

#include <unordered_set>

namespace graphloupe {

/// Makes the panel of one open group, in two steps, between which the panels of its open members are made.
class PanelBuilder {
public:
    using Values = std::unordered_set<ValueId>;

    /// `stubbed` are those of the group's inputs that come through no edge.
    PanelBuilder(const Scene& scene, const BoxMaker& maker, GroupId group, Values stubbed);

    Values stubbedIn(GroupId member) const;
    std::shared_ptr<const Panel> build(layout::LayoutCache& cache);

private:
    struct Source {
        std::uint32_t box = 0;
        std::uint32_t port = 0;
    };

    template <typename Visit>
    void forEachInput(const Member& member, Visit visit) const;
    const std::vector<ValueId>& outputsOf(const Member& member) const;
    void findHubs();
    bool isStubbed(ValueId value, const Member& user) const;

    void addSources();
    void addMember(const Member& member);
    void addOpenGroup(GroupId group);
    void addSinks();
    std::uint32_t addBox(Box box, std::span<const ValueId> outputs);
    std::uint32_t addPoint(layout::Piece::Ports ports);
    void addOutlets(Box& box, std::span<const ValueId> outputs, layout::Piece::Box& room);
    Source addStub(ValueId value);
    void addWire(Wire wire, std::uint32_t to, std::uint32_t toPort = 0, std::optional<Source> from = {});
    void connect();

    QMarginsF marginsFor(const layout::PieceLayout& placed) const;
    void place(const layout::PieceLayout& placed);
    QPointF turned(QPointF point) const { return horizontal_ ? point.transposed() : point; }

    const Scene& scene_;
    const Model& model_;
    const GroupTree& tree_;
    const BoxMaker& maker_;
    const Group& group_;
    bool horizontal_;
    Values stubbed_;

    /// A value that is used all over this group. One user keeps its edge where it would otherwise hang loose.
    struct Hub {
        std::uint32_t users = 0;
        Member keeper;
    };
    std::unordered_map<ValueId, Hub> hubs_;

    Panel panel_;
    layout::Piece piece_;
    /// By box of the piece: its index in the panel, or Wire::border.
    std::vector<std::uint32_t> boxes_;
    std::unordered_map<ValueId, Source> sources_;
    /// By wire, where it is not its value's own source.
    std::vector<std::optional<Source>> origins_;
    /// By outlet.
    std::vector<Source> outletPorts_;
};

} // namespace graphloupe
