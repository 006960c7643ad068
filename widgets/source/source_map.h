#pragma once

#include "core/ir/model.h"

namespace graphloupe {

/// Between a model's elements and byte offsets in its source text.
class SourceMap {
public:
    struct Range {
        std::size_t begin = 0;
        std::size_t end = 0;

        bool contains(std::size_t offset) const { return offset >= begin && offset < end; }
    };

    /// A node, or an input or weight that is declared in the text.
    struct Statement {
        std::size_t offset = 0;
        SourceSpan span;
        NodeId node;
        ValueId value;
    };

    explicit SourceMap(const Model& model);

    std::size_t lineCount() const { return lineStarts_.size() - 1; }
    /// From 0, without its line break.
    Range line(std::size_t index) const;
    std::string_view text(Range range) const;

    /// Up to the end of the span's last line, or to the next statement on that line.
    Range rangeOf(SourceSpan span) const;
    /// The innermost one at the offset, or else the first on its line. Null where the line has none.
    const Statement* statementAt(std::size_t offset) const;
    /// The value that the statement there names at the offset, or else the one that it defines.
    ValueId valueAt(const Model& model, std::size_t offset) const;

private:
    std::size_t offsetOf(SourceSpan span) const;
    bool isNamedAt(std::string_view name, std::size_t offset) const;

    std::shared_ptr<const std::string> text_;
    /// With one more, past the last line's break.
    std::vector<std::size_t> lineStarts_;
    std::vector<Statement> statements_;
};

} // namespace graphloupe
