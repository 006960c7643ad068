#include "core/dialects/onnx/symbolic.h"

#include <fmt/format.h>

namespace graphloupe {
namespace {

constexpr std::size_t longestFactor = 100;
constexpr std::size_t mostTerms = 8;
// Sizes are far smaller, and sums and negations of such numbers cannot overflow.
constexpr std::int64_t largestCoefficient = std::int64_t(1) << 60;

std::int64_t floorQuotient(std::int64_t a, std::int64_t b) {
    return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

bool isModest(std::int64_t number) {
    return number > -largestCoefficient && number < largestCoefficient;
}

} // namespace

struct Symbolic::Factor {
    enum class Kind : std::uint8_t { Name, Floor, Minimum, Maximum };

    Kind kind;
    std::string text;
    std::int64_t lowerBound;
    std::vector<Symbolic> operands;
};

Symbolic Symbolic::named(const std::string& name, std::int64_t lowest) {
    const bool isCompound = name.find_first_of("+-*/ ") != std::string::npos;
    return of(Factor{Factor::Kind::Name, isCompound ? "(" + name + ")" : name, lowest});
}

Symbolic Symbolic::of(Factor factor) {
    return of(Term{1, {std::make_shared<const Factor>(std::move(factor))}});
}

Symbolic Symbolic::of(Term term) {
    if (term.factors.empty() || term.coefficient == 0) {
        return term.coefficient;
    }
    std::ranges::sort(term.factors, {}, &Factor::text);
    std::string key;
    for (const auto& factor : term.factors) {
        key += key.empty() ? factor->text : "*" + factor->text;
    }
    if (key.size() > longestFactor || !isModest(term.coefficient)) {
        return {};
    }
    Symbolic result = 0;
    result.terms_ = std::make_shared<const Terms>(Terms{{std::move(key), std::move(term)}});
    return result;
}

std::vector<Symbolic::Term> Symbolic::allTerms() const {
    std::vector<Term> terms;
    if (terms_) {
        std::ranges::copy(*terms_ | std::views::values, std::back_inserter(terms));
    }
    if (constant_ != 0) {
        terms.push_back({constant_});
    }
    return terms;
}

std::string Symbolic::text() const {
    if (!terms_) {
        return known_ ? std::to_string(constant_) : "?";
    }
    std::string added;
    std::string subtracted;
    for (const auto& [factors, term] : *terms_) {
        const std::int64_t magnitude = std::abs(term.coefficient);
        (term.coefficient > 0 ? added += '+' : subtracted += '-') +=
            magnitude == 1 ? factors : fmt::format("{}*{}", magnitude, factors);
    }
    const std::string all = added + subtracted + (constant_ == 0 ? "" : fmt::format("{:+}", constant_));
    return added.empty() ? all : all.substr(1);
}

std::string Symbolic::operandText() const {
    const std::vector<Term> terms = allTerms();
    const bool isSimple = !terms_ || (terms.size() == 1 && terms[0].coefficient == 1 && terms[0].factors.size() == 1);
    return isSimple ? text() : "(" + text() + ")";
}

Symbolic operator+(const Symbolic& a, const Symbolic& b) {
    Symbolic sum = 0;
    if (!a.known_ || !b.known_ || __builtin_add_overflow(a.constant_, b.constant_, &sum.constant_)) {
        return {};
    }
    if (!a.terms_ || !b.terms_) {
        sum.terms_ = a.terms_ ? a.terms_ : b.terms_;
        return !sum.terms_ || isModest(sum.constant_) ? sum : Symbolic();
    }
    Symbolic::Terms terms = *a.terms_;
    for (const auto& [key, term] : *b.terms_) {
        const auto [entry, isNew] = terms.try_emplace(key, term);
        if (!isNew && (entry->second.coefficient += term.coefficient) == 0) {
            terms.erase(entry);
        } else if (!isModest(entry->second.coefficient) || terms.size() > mostTerms) {
            return {};
        }
    }
    if (!terms.empty()) {
        sum.terms_ = std::make_shared<const Symbolic::Terms>(std::move(terms));
    }
    return sum;
}

Symbolic operator*(const Symbolic& a, const Symbolic& b) {
    if (!a.known_ || !b.known_) {
        return {};
    }
    if (std::int64_t number = 0; !a.terms_ && !b.terms_) {
        return __builtin_mul_overflow(a.constant_, b.constant_, &number) ? Symbolic() : number;
    }
    if (a.number() == 1 || b.number() == 1) {
        return a.terms_ ? a : b;
    }
    Symbolic total = 0;
    for (const Symbolic::Term& left : a.allTerms()) {
        for (Symbolic::Term term : b.allTerms()) {
            if (__builtin_mul_overflow(left.coefficient, term.coefficient, &term.coefficient)) {
                return {};
            }
            term.factors.insert(term.factors.end(), left.factors.begin(), left.factors.end());
            total = total + Symbolic::of(std::move(term));
        }
    }
    return total;
}

Symbolic Symbolic::dividedByNumber(std::int64_t divisor) const {
    Symbolic whole = floorQuotient(constant_, divisor);
    std::vector<Term> rest;
    std::int64_t common = divisor;
    for (const auto& [key, term] : *terms_) {
        if (term.coefficient % divisor == 0) {
            whole = whole + of(Term{term.coefficient / divisor, term.factors});
        } else {
            rest.push_back(term);
            common = std::gcd(common, term.coefficient);
        }
    }
    if (rest.empty()) {
        return whole;
    }
    Symbolic numerator = (constant_ - floorQuotient(constant_, divisor) * divisor) / common;
    divisor /= common;
    for (Term& term : rest) {
        term.coefficient /= common;
        numerator = numerator + of(term);
    }
    if (rest[0].coefficient < 0) {
        return whole - ceilDivide(0 - numerator, divisor);
    }
    const Factor& first = *rest[0].factors[0];
    if (rest.size() == 1 && rest[0].coefficient == 1 && rest[0].factors.size() == 1 &&
        first.kind == Factor::Kind::Floor && first.operands[1].number()) {
        return whole +
               floorDivide(first.operands[0] + first.operands[1] * numerator.constant_, first.operands[1] * divisor);
    }
    return whole + of(Factor{Factor::Kind::Floor,
                             fmt::format("floor({}/{})", numerator.operandText(), divisor),
                             numerator.lowerBound().value_or(0) / divisor,
                             {numerator, divisor}});
}

Symbolic Symbolic::dividedByTerm(const Term& divisor) const {
    Symbolic quotient = 0;
    for (Term term : allTerms()) {
        for (const auto& factor : divisor.factors) {
            const auto found = std::ranges::find(term.factors, factor->text, &Factor::text);
            if (found == term.factors.end()) {
                return {};
            }
            term.factors.erase(found);
        }
        quotient = quotient + of(std::move(term));
    }
    return floorDivide(quotient, divisor.coefficient);
}

Symbolic floorDivide(const Symbolic& a, const Symbolic& b) {
    if (!a.known_ || !b.known_ || b.number() == 0 || !isModest(a.constant_) || !isModest(b.constant_)) {
        return {};
    }
    if (const auto divisor = b.number()) {
        return a.number()     ? floorQuotient(a.constant_, *divisor)
               : *divisor > 0 ? a.dividedByNumber(*divisor)
                              : floorDivide(0 - a, -*divisor);
    }
    if (a.terms_) {
        const std::int64_t ratio = a.terms_->begin()->second.coefficient / b.terms_->begin()->second.coefficient;
        if (a.isSurely(b * ratio)) {
            return ratio;
        }
    }
    if (const auto terms = b.allTerms(); terms.size() == 1) {
        if (Symbolic quotient = a.dividedByTerm(terms[0]); quotient.known_) {
            return quotient;
        }
    }
    using Factor = Symbolic::Factor;
    return Symbolic::of(
        Factor{Factor::Kind::Floor, fmt::format("floor({}/{})", a.operandText(), b.operandText()), 0, {a, b}});
}

Symbolic minimum(const Symbolic& a, const Symbolic& b) {
    if (a.isSurelyAtLeast(b) || b.isSurelyAtLeast(a)) {
        return a.isSurelyAtLeast(b) ? b : a;
    }
    const auto lowest = std::min(a.lowerBound(), b.lowerBound());
    if (!lowest) {
        return {};
    }
    const std::set<std::string> texts{a.text(), b.text()};
    using Factor = Symbolic::Factor;
    return Symbolic::of(Factor{Factor::Kind::Minimum, fmt::format("min({})", fmt::join(texts, ",")), *lowest, {a, b}});
}

Symbolic maximum(const Symbolic& a, const Symbolic& b) {
    if (a.isSurelyAtLeast(b) || b.isSurelyAtLeast(a)) {
        return a.isSurelyAtLeast(b) ? a : b;
    }
    const auto lowest = std::max(a.lowerBound(), b.lowerBound());
    if (!a.known_ || !b.known_ || !lowest) {
        return {};
    }
    const std::set<std::string> texts{a.text(), b.text()};
    using Factor = Symbolic::Factor;
    return Symbolic::of(Factor{Factor::Kind::Maximum, fmt::format("max({})", fmt::join(texts, ",")), *lowest, {a, b}});
}

std::optional<std::int64_t> Symbolic::lowerBound() const {
    if (!terms_) {
        return number();
    }
    Symbolic bound = constant_;
    for (const auto& [key, term] : *terms_) {
        Symbolic least = term.coefficient;
        for (const auto& factor : term.factors) {
            if (term.coefficient < 0 || (factor->lowerBound < 0 && term.factors.size() > 1)) {
                return std::nullopt;
            }
            least = least * factor->lowerBound;
        }
        bound = bound + least;
    }
    return bound.number();
}

bool Symbolic::isSurelyAtLeast(const Symbolic& other) const {
    if (number() && other.number()) {
        return constant_ >= other.constant_;
    }
    const Symbolic difference = *this - other;
    if (difference.lowerBound() >= 0 || !difference.terms_) {
        return difference.lowerBound() >= 0;
    }
    // Puts something no better in the place of one factor: an operand for a minimum that is subtracted, and so on.
    for (const auto& [key, term] : *difference.terms_) {
        const Factor& factor = *term.factors[0];
        const bool isBounded = term.coefficient > 0
                                   ? factor.kind == Factor::Kind::Maximum
                                   : factor.kind == Factor::Kind::Minimum || factor.kind == Factor::Kind::Floor;
        if (term.factors.size() == 1 && isBounded) {
            const Symbolic rest = difference - of(term);
            const auto suffices = [&](const Symbolic& bound) {
                return (rest + bound * term.coefficient).isSurelyAtLeast(0);
            };
            return suffices(factor.operands[0]) || (factor.kind != Factor::Kind::Floor && suffices(factor.operands[1]));
        }
    }
    return false;
}

Symbolic product(std::span<const Symbolic> factors) {
    return std::accumulate(factors.begin(), factors.end(), Symbolic(1), std::multiplies());
}

Dim DimSymbols::toDim(const Symbolic& size) {
    if (!size.isKnown() || size.number()) {
        return {std::max<std::int64_t>(size.number().value_or(-1), -1)};
    }
    std::string text = size.text();
    // A compound name, which has brackets only as a factor.
    if (text.starts_with('(') && expressions_.contains(text.substr(1, text.size() - 2))) {
        return {.symbol = text.substr(1, text.size() - 2)};
    }
    expressions_.try_emplace(text, size);
    return {.symbol = std::move(text)};
}

Symbolic DimSymbols::fromDim(const Dim& dim) {
    if (dim.isFixed() || dim.symbol.empty()) {
        return dim.isFixed() ? dim.size : Symbolic();
    }
    const auto [entry, isNew] = expressions_.try_emplace(dim.symbol);
    return isNew ? entry->second = Symbolic::named(dim.symbol) : entry->second;
}

} // namespace graphloupe
