#pragma once

#include "core/lower/builder.h"

#include <deque>
#include <map>
#include <set>

namespace graphloupe::aten {

/// PyTorch's tensors, lists and dictionaries change in place, also through their aliases; ONNX's values never do. So
/// the walk holds references to such objects, and this keeps the operand that each has come to by now.
///
/// Two objects either are known to share memory, and then each sees the other's changes, or they may share it: they
/// have a common origin. A change to one then puts the other in doubt, and to read what is in doubt stops the export.
class Storage {
public:
    using Operand = lower::Operand;
    using Id = std::size_t;
    using Ids = std::set<Id>;

    enum class Kind : std::uint8_t {
        // What the walk refers to.
        Tensor,    ///< Its content refers to its elements.
        Container, ///< Its content is a list or a dictionary, or refers to the memory of a list of unknown length.
        Unknown,   ///< Always in doubt. Its content is what a message may show of it.
        Undefined, ///< Not initialised: no run reads it.
        // Elements.
        Memory,
        View,   ///< Of its base.
        Choice, ///< Its first base where a condition holds at run time, and otherwise its second.
    };
    /// Whose it is after the run. What is `State`, the caller gets as a further output if the run changes it.
    enum class Owner : std::uint8_t { Nobody, Caller, Model, State };
    /// Whether several elements may lie in one place: as after `expand`, which PyTorch notices, or after `unfold`.
    enum class Overlap : std::uint8_t { None, Repeats, Windows };

    struct Layout {
        /// False where it is not known.
        bool isContiguous = false;
        Overlap overlap = Overlap::None;

        bool operator==(const Layout&) const = default;
    };

    /// What is known of new objects beside their contents.
    struct Provenance {
        /// The origins of the tensors that they may be, and of the memory that they may share.
        Ids objects;
        Ids memories;
        Layout layout;
        Owner owner = Owner::Nobody;
        std::string name;
    };

    struct State {
        /// For a view or a choice, what it held at `version`.
        Operand content;
        /// Why the content is not known, if it is not.
        std::string doubt;
        std::size_t version = 0;
    };
    using States = std::map<Id, State>;

    /// How a view is taken.
    struct ViewStep {
        std::string op;
        /// The tensor that it is taken of, and the operator's other operands.
        Operand source;
        lower::Operands arguments;
        /// The way from the operator's result to this tensor in it.
        std::vector<std::size_t> path;
        /// Takes the same view of another tensor.
        std::function<Operand(const Operand&)> derive;
    };

    struct Entry {
        Kind kind = Kind::Undefined;
        State state;
        Ids origins;
        /// The later entries that have this one among their origins.
        std::vector<Id> sharers;
        Owner owner = Owner::Nobody;
        std::string name;
        // The rest is for elements.
        /// What they were at first. Their dtype and shape never change.
        Operand original;
        Layout layout;
        std::vector<Id> bases;
        /// Those that it lies in.
        Ids memories;
        /// How many views and choices a read or a write may pass.
        std::size_t steps = 0;
        ViewStep step;
        /// Whether a view is all of the nearest memory or choice, in order.
        bool isWhole = true;
        std::function<Operand()> condition;
    };

    explicit Storage(lower::Builder& builder) : builder_(builder) {}

    const Entry& operator[](Id id) const { return entries_[id]; }
    /// The id that the next entry gets.
    Id size() const { return entries_.size(); }
    bool holds(const Operand& held, Kind kind) const { return held.object() && entries_[*held.object()].kind == kind; }

    /// The operand with a new object for each tensor, list and dictionary in it.
    Operand add(const Operand& operand, const Type& declared, const Provenance& provenance);
    Operand addObject(Kind kind, State state, Ids origins = {});
    Operand addTensor(Id elements, Ids origins = {});
    Id addMemory(const Operand& operand, Layout layout, Ids origins = {});
    /// Where they would be too intricate to follow, these two give memory that may be shared.
    Id addView(const Operand& operand, Layout layout, Id base, bool keepsAll, ViewStep step);
    Id addChoice(const Operand& operand, Layout layout, std::array<Id, 2> bases, std::function<Operand()> condition);

    /// With the present contents in place of all references.
    Operand read(const Operand& held) { return resolve(held, true, 0); }
    /// The same for one who asks only for dtypes and shapes, so that the elements may be out of date.
    Operand peek(const Operand& held) { return resolve(held, false, 0); }
    /// An object's content, with the references in it.
    const Operand& contentOf(Id object) const;
    Id elementsOf(const Operand& tensor) const;
    /// Empty unless one of the memories that they lie in is in doubt.
    std::string doubtOf(Id elements) const;
    /// Whether anything has been written to them, or may have been.
    bool haveChanged(Id elements) const;
    /// The memory or choice at the start of a chain of views.
    Id anchorOf(Id elements) const;
    /// Where each element lies in the flattened anchor.
    Operand positionsInAnchor(Id elements);
    /// For what may be, or share memory with, any tensor in these.
    Provenance provenanceOf(const lower::Operands& held) const;
    bool mayBeSame(Id first, Id second) const;
    bool mayBelongTo(Id entry, Owner owner) const;

    // Changes by the program. `writer` is the node, as messages name it.
    /// New elements, which all views see.
    void write(Id elements, const Operand& operand, const std::string& writer);
    /// New items for a container, or other elements for a tensor.
    void change(Id entry, const Operand& content, const std::string& writer);
    /// For a write whose result the export does not compute.
    void putInDoubt(Id elements, const std::string& doubt);

    /// Gives an entry what a branch or a loop has left in it. No other entry is affected.
    void restore(Id entry, const Operand& content);
    void restoreInDoubt(Id entry, const std::string& doubt);

    /// Takes back all changes when it ends: what a branch or a loop's body computes is not visible after it.
    class Region {
    public:
        /// Begins with the `changes` of an earlier region.
        explicit Region(Storage& storage, const States& changes = {});
        Region(const Region&) = delete;
        Region& operator=(const Region&) = delete;
        ~Region();

        States changes() const;

    private:
        Storage& storage_;
        std::size_t start_;
    };

private:
    Id addEntry(Entry entry);
    Operand resolve(const Operand& held, bool needsElements, int depth);
    Operand currentElements(Id elements);
    void collectProvenance(const Operand& held, Provenance& provenance, int depth) const;
    void doubtSharers(Id entry, const std::string& doubt);
    void assign(Id entry, State state);

    lower::Builder& builder_;
    std::deque<Entry> entries_;
    std::size_t version_ = 0;
    /// The former states, while a region is open.
    std::vector<std::pair<Id, State>> journal_;
    std::size_t openRegions_ = 0;
    std::set<std::string> changedInputs_;
};

/// Objects lie no deeper in each other, unless a broken graph puts a list into itself.
void checkContainerDepth(int depth);
/// A list or a tuple as `like` is.
lower::Operand withItems(const lower::Operand& like, lower::Operands items);
/// The same value, where `type` is known to hold for it.
lower::Operand retyped(const lower::Operand& operand, const Type& type);

} // namespace graphloupe::aten
