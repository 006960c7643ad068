#include "core/dialects/aten/rules/composites/evaluator.h"

#include "core/dialects/aten/rules/rule_support.h"

#include <algorithm>
#include <set>

namespace graphloupe::aten::composites {
namespace {

void collectTargets(const std::vector<Statement>& statements, std::set<std::string>& targets) {
    for (const Statement& statement : statements) {
        targets.insert(statement.targets.begin(), statement.targets.end());
        collectTargets(statement.body, targets);
        collectTargets(statement.otherwise, targets);
    }
}

class Evaluator {
public:
    Evaluator(Variables variables, Builder& builder, const Model& source, const Library& library)
        : variables_(std::move(variables)), builder_(builder), source_(source), library_(library) {}

    /// Gives what a `return` among them gives.
    std::optional<Operand> run(const std::vector<Statement>& statements) {
        for (const Statement& statement : statements) {
            if (std::optional<Operand> result = run(statement)) {
                return result;
            }
        }
        return std::nullopt;
    }

private:
    using Kind = Expression::Kind;

    std::optional<Operand> run(const Statement& statement) {
        switch (statement.kind) {
        case Statement::Kind::Assign: assign(statement.targets, valueOf(statement.value)); break;
        case Statement::Kind::Return: return valueOf(statement.value);
        case Statement::Kind::Refuse: fail("{}", valueOf(statement.value).constant().text());
        case Statement::Kind::If: return runIf(statement);
        case Statement::Kind::For: return runFor(statement);
        case Statement::Kind::While: runWhile(statement); break;
        }
        return std::nullopt;
    }

    void assign(const std::vector<std::string>& targets, const Operand& value) {
        const Operands items = targets.size() == 1 ? Operands{value} : value.items();
        if (items.size() != targets.size()) {
            fail("expected {} items, but found {}", targets.size(), items.size());
        }
        for (std::size_t index = 0; index < items.size(); ++index) {
            variables_[targets[index]] = items[index];
        }
    }

    std::optional<Operand> runIf(const Statement& statement) {
        const Operand condition = valueOf(statement.value);
        if (!condition.isConstant()) {
            fail("`{}` must be known at export time", statement.text);
        }
        return run(condition.asBool() ? statement.body : statement.otherwise);
    }

    std::optional<Operand> runFor(const Statement& statement) {
        if (statement.value.kind == Kind::Call && statement.value.name == "loop") {
            addLoop(statement, valueOf(statement.value.parts.at(0)), boolean(true));
            return std::nullopt;
        }
        for (const Operand& item : valueOf(statement.value).items()) {
            assign(statement.targets, item);
            if (std::optional<Operand> result = run(statement.body)) {
                return result;
            }
        }
        return std::nullopt;
    }

    void runWhile(const Statement& statement) {
        Operand condition = valueOf(statement.value);
        for (; condition.isConstant() && condition.asBool(); condition = valueOf(statement.value)) {
            run(statement.body);
        }
        if (!condition.isConstant()) {
            addLoop(statement, {}, condition);
        }
    }

    /// An ONNX Loop, which carries the earlier variables that its body assigns.
    void addLoop(const Statement& statement, const Operand& tripCount, const Operand& condition) {
        std::set<std::string> carried;
        collectTargets(statement.body, carried);
        std::erase_if(carried, [&](const std::string& name) { return !variables_.contains(name); });
        const auto read = [&](Operands values) {
            for (const std::string& name : carried) {
                values.push_back(variables_[name]);
            }
            return values;
        };
        const auto write = [&](const Operands& values) {
            auto value = values.begin();
            for (const std::string& name : carried) {
                variables_[name] = *value++;
            }
        };
        const auto iteration = [&](const Operand& counter, const Operands& values) {
            write(values);
            if (statement.kind == Statement::Kind::For) {
                assign(statement.targets, counter);
            }
            run(statement.body);
            return read({statement.kind == Statement::Kind::For ? condition : valueOf(statement.value)});
        };
        Variables outside = variables_;
        const Operands results = builder_.loop(tripCount, condition, read({}), iteration);
        variables_ = std::move(outside);
        write(results);
    }

    Operand valueOf(const Expression& expression) {
        const std::vector<Expression>& parts = expression.parts;
        switch (expression.kind) {
        case Kind::Constant: return expression.constant;
        case Kind::Variable: return variable(expression.name);
        case Kind::Call: return call(expression.name, argumentsOf(parts));
        case Kind::List: return Operand::list(argumentsOf(parts).positional);
        case Kind::Tuple: return Operand::tuple(argumentsOf(parts).positional);
        case Kind::Index: return indexed(valueOf(parts[0]), std::span(parts).subspan(1));
        case Kind::Comprehension: return comprehension(expression);
        case Kind::Conditional:
            return choose(
                builder_, valueOf(parts[0]), [&] { return valueOf(parts[1]); }, [&] { return valueOf(parts[2]); });
        default: fail("a definition has a misplaced `*`, `=`, `:` or `...`");
        }
    }

    Operand variable(const std::string& name) const {
        const auto found = variables_.find(name);
        if (found == variables_.end()) {
            fail("a definition reads '{}', which it has not assigned", name);
        }
        return found->second;
    }

    Arguments argumentsOf(const std::vector<Expression>& expressions) {
        Arguments arguments;
        for (const Expression& each : expressions) {
            if (each.kind == Kind::Keyword) {
                arguments.named.emplace_back(each.name, valueOf(each.parts[0]));
            } else if (each.kind == Kind::Spread) {
                std::ranges::copy(valueOf(each.parts[0]).items(), std::back_inserter(arguments.positional));
            } else {
                arguments.positional.push_back(valueOf(each));
            }
        }
        return arguments;
    }

    Operand call(const std::string& name, Arguments arguments) {
        if (name != "apply") {
            return library_.call(builder_, source_, name, arguments);
        }
        const Operand function = arguments.positional.at(0);
        arguments.positional.erase(arguments.positional.begin());
        return call(function.constant().text(), std::move(arguments));
    }

    Operand comprehension(const Expression& expression) {
        Evaluator inner = *this;
        Operands items;
        for (const Operand& item : valueOf(expression.parts[1]).items()) {
            inner.assign(expression.targets, item);
            if (inner.valueOf(expression.parts[2]).asBool()) {
                items.push_back(inner.valueOf(expression.parts[0]));
            }
        }
        return Operand::list(std::move(items));
    }

    Operand indexed(Operand value, std::span<const Expression> indices) {
        if (value.hasItems() && indices[0].kind == Kind::Slice) {
            const Operands bounds = argumentsOf(indices[0].parts).positional;
            return sliceList(builder_, Operand::list(value.items()), bounds[0], bounds[1], bounds[2]);
        }
        if (value.hasItems()) {
            return itemOf(builder_, value, valueOf(indices[0]));
        }
        // Each side of the ellipsis is done from the inside out, so that what is done moves no axis that is still to
        // do.
        const auto ellipsis = std::ranges::find(indices, Kind::Ellipsis, &Expression::kind);
        const auto axesIn = [](auto first, auto last) {
            return std::count_if(first, last, [](const Expression& index) { return !isNewAxis(index); });
        };
        for (auto index = ellipsis; index != indices.begin();) {
            --index;
            value = indexedAt(value, *index, axesIn(indices.begin(), index));
        }
        for (auto index = ellipsis; index != indices.end() && ++index != indices.end();) {
            value = indexedAt(value, *index, -1 - axesIn(index + 1, indices.end()));
        }
        return value;
    }

    static bool isNewAxis(const Expression& index) { return index.kind == Kind::Constant && index.constant.isNone(); }

    Operand indexedAt(const Operand& tensor, const Expression& index, std::int64_t axis) {
        if (isNewAxis(index)) {
            return unsqueeze(builder_, tensor, integer(axis));
        }
        if (index.kind != Kind::Slice) {
            return builder_.op("Gather", {tensor, valueOf(index)}, {{"axis", axis}});
        }
        const Operands bounds = argumentsOf(index.parts).positional;
        return call("slice", {{tensor, integer(axis), bounds[0], bounds[1], bounds[2]}});
    }

    Variables variables_;
    Builder& builder_;
    const Model& source_;
    const Library& library_;
};

} // namespace

Operand evaluate(const std::vector<Statement>& body, Variables variables, Builder& builder, const Model& source,
                 const Library& library) {
    const std::optional<Operand> result = Evaluator(std::move(variables), builder, source, library).run(body);
    if (!result) {
        fail("these arguments have no rule");
    }
    return *result;
}

} // namespace graphloupe::aten::composites
