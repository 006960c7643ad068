#include "widgets/debugger/edge_literals.h"

#include "core/ir/elements.h"
#include "widgets/tensor_view/number_text.h"

#include <QWidget>

#include <ranges>
#include <span>

namespace graphloupe {

namespace {

constexpr std::int64_t mostOnEdge = 4;

bool isNumberKind(const Type& type) {
    return type.kind == Type::Kind::Int || type.kind == Type::Kind::Float || type.kind == Type::Kind::Bool;
}

bool mayFitOnEdge(const Type& type) {
    if (const std::optional<Sizes> sizes = type.isTensor() ? type.fixedSizes() : std::nullopt) {
        return type.dtype != DType::String && elementCount(*sizes) <= (sizes->size() > 1 ? 1 : mostOnEdge);
    }
    return isNumberKind(type) ||
           (type.kind == Type::Kind::List && type.items.size() == 1 && isNumberKind(type.items[0]));
}

QString edgeLiteral(const Datum& datum) {
    constexpr qsizetype longest = 28;
    QStringList elements;
    const auto add = [&](const Datum& part) {
        if (const std::optional<Tensor> tensor = asTensor(part); tensor && tensor->isSmallAndWhole(mostOnEdge)) {
            for (std::int64_t index = 0; index < tensor->elementCount(); ++index) {
                elements << cellText(*tensor, index);
            }
        }
    };
    for (const Datum& part :
         (datum.hasItems() ? std::span(datum.items()) : std::span(&datum, 1)) | std::views::take(mostOnEdge + 1)) {
        add(part);
    }
    const std::size_t depth = datum.isTensor() ? datum.tensor().sizes.size() : std::size_t{datum.hasItems()};
    const auto brackets = static_cast<qsizetype>(depth);
    const QString text = "= " + QString(brackets, '[') + elements.join(", ") + QString(brackets, ']');
    return elements.empty() || elements.size() > mostOnEdge || text.size() > longest ? QString() : text;
}

} // namespace

EdgeLiterals::EdgeLiterals(DebugSession& session, QWidget& canvas) : session_(session), canvas_(canvas) {
    due_.setSingleShot(true);
    connect(&due_, &QTimer::timeout, this, &EdgeLiterals::fetchWanted);
    connect(&session, &DebugSession::changed, this, [this] {
        asked_.clear();
        wanted_.clear();
        std::erase_if(texts_,
                      [&](const auto& entry) { return !session_.isRunning() && !session_.hasValue(entry.first); });
    });
}

QString EdgeLiterals::textOf(ValueId value, const Type& type) {
    if (!mayFitOnEdge(type)) {
        return {};
    }
    if (session_.hasValue(value) && asked_.insert(value).second) {
        wanted_.push_back(value);
        due_.start();
    }
    return texts_.contains(value) ? texts_.at(value) : QString();
}

void EdgeLiterals::fetchWanted() {
    for (const ValueId value : std::exchange(wanted_, {})) {
        session_.client().fetch(session_.refer(value), this, [this, value](const Reply<Datum>& reply) {
            const QString text = reply.error.empty() ? edgeLiteral(reply.value) : QString();
            if (std::exchange(texts_[value], text) != text) {
                canvas_.update();
            }
        });
    }
}

} // namespace graphloupe
