#include "widgets/source/source_map.h"

#include <algorithm>
#include <cctype>

namespace graphloupe {

SourceMap::SourceMap(const Model& model)
    : text_(model.sourceText ? model.sourceText : std::make_shared<const std::string>()), lineStarts_{0} {
    for (std::size_t end = text_->find('\n'); end != std::string::npos; end = text_->find('\n', end + 1)) {
        lineStarts_.push_back(end + 1);
    }
    lineStarts_.push_back(text_->size() + 1);

    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        const Value& value = model[id];
        const bool declared = value.role == Value::Role::Input || (value.constant && !value.name.empty());
        if (model.contains(id) && declared && value.span.line > 0) {
            statements_.push_back({offsetOf(value.span), value.span, {}, id});
        }
    }
    for (NodeId node{0}; node.index < model.nodeLimit(); ++node.index) {
        if (model.contains(node) && model[node].span.line > 0) {
            statements_.push_back({offsetOf(model[node].span), model[node].span, node, {}});
        }
    }
    std::ranges::stable_sort(statements_, {}, &Statement::offset);
}

SourceMap::Range SourceMap::line(std::size_t index) const {
    index = std::min(index, lineCount() - 1);
    Range range{lineStarts_[index], lineStarts_[index + 1] - 1};
    if (text(range).ends_with('\r')) {
        --range.end;
    }
    return range;
}

std::string_view SourceMap::text(Range range) const {
    return std::string_view(*text_).substr(range.begin, range.end - range.begin);
}

std::size_t SourceMap::offsetOf(SourceSpan span) const {
    const Range whole = line(span.line - 1);
    return std::min(whole.begin + std::max(span.column, 1U) - 1, whole.end);
}

SourceMap::Range SourceMap::rangeOf(SourceSpan span) const {
    if (span.line == 0) {
        return {};
    }
    const Range last = line(std::max(span.line, span.lastLine) - 1);
    const std::size_t begin = offsetOf(span);
    const auto next = std::ranges::upper_bound(statements_, std::max(begin, last.begin), {}, &Statement::offset);
    return {begin, next == statements_.end() ? last.end : std::min(last.end, next->offset)};
}

const SourceMap::Statement* SourceMap::statementAt(std::size_t offset) const {
    const auto lineNumber =
        static_cast<std::size_t>(std::ranges::upper_bound(lineStarts_, offset) - lineStarts_.begin());
    const auto next = std::ranges::upper_bound(statements_, offset, {}, &Statement::offset);
    const bool oneBeforeOnLine = next != statements_.begin() && std::prev(next)->span.line == lineNumber;
    if (!oneBeforeOnLine && next != statements_.end() && next->span.line == lineNumber) {
        return &*next;
    }
    const auto around = std::find_if(std::make_reverse_iterator(next), statements_.rend(), [&](const Statement& one) {
        return std::max(one.span.line, one.span.lastLine) >= lineNumber;
    });
    return around == statements_.rend() ? nullptr : &*around;
}

bool SourceMap::isNamedAt(std::string_view name, std::size_t offset) const {
    const auto continuesName = [&](std::size_t at) {
        return at < text_->size() && (std::isalnum(static_cast<unsigned char>((*text_)[at])) != 0 ||
                                      (*text_)[at] == '_' || (*text_)[at] == '.');
    };
    // One further, for a sign such as `%` before the name.
    for (std::size_t start = offset + 1 - std::min(name.size(), offset + 1);
         start <= std::min(offset + 1, text_->size()); ++start) {
        if (text_->compare(start, name.size(), name) == 0 && !continuesName(start - 1) &&
            !continuesName(start + name.size())) {
            return !name.empty();
        }
    }
    return false;
}

ValueId SourceMap::valueAt(const Model& model, std::size_t offset) const {
    const Statement* statement = statementAt(offset);
    if (!statement || !statement->node) {
        return statement ? statement->value : ValueId();
    }
    const Node& node = model[statement->node];
    for (const std::vector<ValueId>* values : {&node.outputs, &node.inputs}) {
        for (const ValueId value : *values) {
            if (value && isNamedAt(model[value].name, offset)) {
                return value;
            }
        }
    }
    return node.outputs.empty() ? ValueId() : node.outputs.front();
}

} // namespace graphloupe
