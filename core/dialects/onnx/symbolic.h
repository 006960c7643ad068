#pragma once

#include "core/ir/type.h"

#include <map>
#include <memory>
#include <unordered_map>

namespace graphloupe {

/// A whole number in terms of named sizes, or an unknown one: a polynomial whose factors are names, floors of
/// quotients, minima and maxima. It is kept in a normal form, so equal expressions mostly have equal text. A named
/// size is taken to be at least `lowest`. What overflows, or grows too long to read, becomes unknown.
class Symbolic {
public:
    Symbolic() = default;
    Symbolic(std::int64_t number) : known_(true), constant_(number) {}
    static Symbolic named(const std::string& name, std::int64_t lowest = 1);

    bool isKnown() const { return known_; }
    std::optional<std::int64_t> number() const { return known_ && !terms_ ? std::optional(constant_) : std::nullopt; }
    /// `2*batch`, `floor((height+1)/2)`, `min(512,sequence)`.
    std::string text() const;

    friend Symbolic operator+(const Symbolic& a, const Symbolic& b);
    friend Symbolic operator*(const Symbolic& a, const Symbolic& b);
    friend Symbolic operator-(const Symbolic& a, const Symbolic& b) { return a + b * -1; }
    friend Symbolic floorDivide(const Symbolic& a, const Symbolic& b);
    friend Symbolic ceilDivide(const Symbolic& a, const Symbolic& b) { return floorDivide(a + b - 1, b); }
    friend Symbolic minimum(const Symbolic& a, const Symbolic& b);
    friend Symbolic maximum(const Symbolic& a, const Symbolic& b);

    // False where it cannot be shown.
    bool isSurely(const Symbolic& other) const { return (*this - other).number() == 0; }
    bool isSurelyAtLeast(const Symbolic& other) const;

private:
    struct Factor;
    struct Term {
        std::int64_t coefficient = 0;
        /// Ordered by their text.
        std::vector<std::shared_ptr<const Factor>> factors;
    };
    /// By the text of the factors.
    using Terms = std::map<std::string, Term>;

    static Symbolic of(Factor factor);
    static Symbolic of(Term term);
    Symbolic dividedByNumber(std::int64_t divisor) const;
    /// Unknown unless each term is a multiple.
    Symbolic dividedByTerm(const Term& divisor) const;
    std::vector<Term> allTerms() const;
    std::optional<std::int64_t> lowerBound() const;
    std::string operandText() const;

    bool known_ = false;
    std::int64_t constant_ = 0;
    std::shared_ptr<const Terms> terms_;
};

using SymbolicShape = std::vector<Symbolic>;

Symbolic minimum(const Symbolic& a, const Symbolic& b);
Symbolic maximum(const Symbolic& a, const Symbolic& b);
Symbolic product(std::span<const Symbolic> factors);

/// Lets expressions travel as the symbols of dimensions, through code that only compares and copies those.
class DimSymbols {
public:
    Dim toDim(const Symbolic& size);
    Symbolic fromDim(const Dim& dim);

    /// A name for a size that nothing is known of, so that it can at least be recognised again.
    Dim placeholder() { return {.symbol = "?" + std::to_string(placeholders_++)}; }
    /// Whether the dimension is a number, or in terms of real names alone.
    static bool isTelling(const Dim& dim) {
        return dim.isFixed() || (!dim.symbol.empty() && dim.symbol.find('?') == std::string::npos);
    }

private:
    std::unordered_map<std::string, Symbolic> expressions_;
    std::size_t placeholders_ = 0;
};

} // namespace graphloupe
