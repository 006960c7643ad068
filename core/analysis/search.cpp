#include "core/analysis/search.h"

#include "core/base/error.h"
#include "core/ir/lookup.h"

#include <QRegularExpression>

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <unordered_map>

namespace graphloupe {
namespace {

enum class Field : std::uint8_t { Name, Op, Attribute, DType, Shape, Scope, Any };
enum class Match : std::uint8_t { Untried, None, Part, Whole };

constexpr std::array<std::string_view, 5> fieldPrefixes{"name:", "op:", "attr:", "dtype:", "shape:"};

struct Text {
    Field field;
    QString folded;
};

class Term {
public:
    explicit Term(QString word) {
        for (std::size_t index = 0; index < fieldPrefixes.size(); ++index) {
            const QLatin1StringView prefix(fieldPrefixes[index]);
            if (word.startsWith(prefix, Qt::CaseInsensitive)) {
                field_ = static_cast<Field>(index);
                word.remove(0, prefix.size());
                break;
            }
        }
        plain_ = word.toCaseFolded();
        const bool special =
            std::ranges::any_of(word, [](QChar c) { return QStringView(u"^$*+?[](){}|\\").contains(c); });
        // `[1,3]` is how shapes and lists are written; as a character class it would match nearly all of them.
        const bool isList = (field_ == Field::Shape || field_ == Field::Attribute) && word.contains(',') &&
                            !word.contains('*') && !word.contains('\\');
        if (special && !isList) {
            pattern_.emplace(word, QRegularExpression::CaseInsensitiveOption);
        }
    }

    bool isBroken() const { return pattern_ && !pattern_->isValid(); }
    std::string fault() const {
        return fmt::format("'{}' is not a regular expression: {}", pattern_->pattern().toStdString(),
                           pattern_->errorString().toStdString());
    }

    Match match(const Text& text) const {
        const bool general = text.field == Field::Name || text.field == Field::Op || text.field == Field::Scope;
        if (field_ == Field::Any ? !general : field_ != text.field) {
            return Match::None;
        }
        if (text.folded == plain_) {
            return Match::Whole;
        }
        const bool found =
            occursIn(text) || (pattern_ && pattern_->isValid() && pattern_->matchView(text.folded).hasMatch());
        return found ? Match::Part : Match::None;
    }

private:
    /// `int8` is not in `uint8`, nor `3x2` in `13x224`.
    bool occursIn(const Text& text) const {
        const QString& within = text.folded;
        if (field_ == Field::DType) {
            return within.startsWith(plain_);
        }
        if (field_ != Field::Shape || plain_.isEmpty()) {
            return within.contains(plain_);
        }
        const auto splitsNumber = [&](qsizetype at) {
            return at > 0 && at < within.size() && within[at - 1].isDigit() && within[at].isDigit();
        };
        for (qsizetype at = within.indexOf(plain_); at >= 0; at = within.indexOf(plain_, at + 1)) {
            if (!splitsNumber(at) && !splitsNumber(at + plain_.size())) {
                return true;
            }
        }
        return false;
    }

    Field field_ = Field::Any;
    QString plain_;
    std::optional<QRegularExpression> pattern_;
};

} // namespace

/// Texts that many entries share, such as operators and shapes, are stored and matched once.
struct SearchIndex::Tables {
    struct Entry {
        SearchHit hit;
        std::size_t firstText = 0;
    };

    std::vector<Text> texts;
    std::vector<std::uint32_t> textsOfEntries;
    std::vector<Entry> entries;
    std::array<std::unordered_map<std::string, std::uint32_t>, static_cast<std::size_t>(Field::Any)> known;

    void begin(SearchHit hit) { entries.push_back({hit, textsOfEntries.size()}); }

    void add(Field field, const std::string& text) {
        const auto next = static_cast<std::uint32_t>(texts.size());
        const std::uint32_t index =
            field == Field::Name ? next : known[static_cast<std::size_t>(field)].try_emplace(text, next).first->second;
        if (index == next) {
            texts.push_back({field, QString::fromStdString(text).toCaseFolded()});
        }
        textsOfEntries.push_back(index);
    }

    void addType(const Type& type) {
        add(Field::DType, type.isTensor() ? dtypeName(type.dtype) : typeText(type));
        if (!type.shape) {
            return;
        }
        std::vector<std::string> dims;
        for (const Dim& dim : *type.shape) {
            dims.push_back(dim.isFixed() ? std::to_string(dim.size) : dim.symbol.empty() ? "?" : dim.symbol);
        }
        add(Field::Shape, shapeText(*type.shape));
        add(Field::Shape, fmt::format("{}", fmt::join(dims, "x")));
        add(Field::Shape, fmt::format("[{}]", fmt::join(dims, ",")));
    }

    void addAttribute(const Attribute& attribute) {
        std::string text = attribute.name + "=" + datumText(attribute.value);
        std::erase_if(text, [](char c) { return c == ' ' || c == '"'; });
        add(Field::Attribute, text);
    }

    std::span<const std::uint32_t> textsOf(std::size_t entry) const {
        const std::size_t end = entry + 1 < entries.size() ? entries[entry + 1].firstText : textsOfEntries.size();
        return std::span(textsOfEntries).subspan(entries[entry].firstText, end - entries[entry].firstText);
    }
};

SearchIndex::SearchIndex(const Model& model, const InferredShapes* shapes, Progress& progress)
    : tables_(std::make_unique<Tables>()) {
    Tables& tables = *tables_;
    const auto typeOf = [&](ValueId value) -> const Type& {
        return shapes && shapes->typeOf(value).isKnown() ? shapes->typeOf(value) : model[value].type;
    };
    for (const GraphId graph : model.graphs()) {
        for (const NodeId id : model[graph].nodes) {
            progress.throwIfCancelled();
            const Node& node = model[id];
            tables.begin({.node = id});
            tables.add(Field::Name, nodeLabel(model, id));
            tables.add(Field::Op, node.op);
            tables.add(Field::Scope, node.scope);
            std::ranges::for_each(node.attributes, [&](const Attribute& attribute) { tables.addAttribute(attribute); });
            for (const ValueId output : node.outputs) {
                if (output) {
                    tables.addType(typeOf(output));
                }
            }
        }
    }
    for (ValueId value{0}; value.index < model.valueLimit(); ++value.index) {
        if (model.contains(value) && !model[value].name.empty()) {
            tables.begin({.value = value});
            tables.add(Field::Name, model[value].name);
            tables.addType(typeOf(value));
        }
    }
    for (const GraphId graph : model.topLevelGraphs()) {
        tables.begin({.graph = graph});
        tables.add(Field::Name, graphLabel(model, graph));
    }
    tables.known = {};
}

SearchIndex::~SearchIndex() = default;

std::vector<SearchHit> SearchIndex::find(std::string_view query, Progress& progress) const {
    const Tables& tables = *tables_;
    std::vector<Term> terms;
    for (const QString& word : QString::fromUtf8(query).simplified().split(' ', Qt::SkipEmptyParts)) {
        terms.emplace_back(word);
    }
    if (terms.empty()) {
        return {};
    }
    std::vector<std::vector<Match>> tried(terms.size(), std::vector(tables.texts.size(), Match::Untried));
    const auto bestMatch = [&](std::size_t term, std::size_t entry) {
        Match best = Match::None;
        for (const std::uint32_t text : tables.textsOf(entry)) {
            Match& match = tried[term][text];
            match = match == Match::Untried ? terms[term].match(tables.texts[text]) : match;
            best = std::max(best, match);
        }
        return best;
    };
    std::vector<SearchHit> exact;
    std::vector<SearchHit> partial;
    for (std::size_t entry = 0; entry < tables.entries.size(); ++entry) {
        progress.throwIfCancelled();
        Match worst = Match::Whole;
        for (std::size_t term = 0; term < terms.size() && worst != Match::None; ++term) {
            worst = std::min(worst, bestMatch(term, entry));
        }
        if (worst != Match::None) {
            (worst == Match::Whole ? exact : partial).push_back(tables.entries[entry].hit);
        }
    }
    exact.insert(exact.end(), partial.begin(), partial.end());
    if (const auto broken = std::ranges::find_if(terms, &Term::isBroken); exact.empty() && broken != terms.end()) {
        throw Error(broken->fault());
    }
    return exact;
}

} // namespace graphloupe
