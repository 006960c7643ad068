#include "app/cli/arguments.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <QCoreApplication>

#include <cmath>

namespace graphloupe {

Arguments::Arguments(std::string_view summary, std::span<char*> words) : words_{QCoreApplication::applicationName()} {
    parser_.setApplicationDescription(QString::fromUtf8(summary));
    parser_.addOption({{"h", "help"}, "Show this help."});
    for (const char* word : words) {
        words_.append(QString::fromLocal8Bit(word));
    }
}

void Arguments::addPositional(const QString& name, const QString& help) {
    parser_.addPositionalArgument(name, help);
    positionalNames_.append(name);
}

void Arguments::addRest(const QString& name, const QString& help) {
    parser_.addPositionalArgument(name, help, '[' + name + "...]");
    takesRest_ = true;
}

void Arguments::addFlag(const QString& name, const QString& help) {
    parser_.addOption({name, help});
}

void Arguments::addOption(const QStringList& names, const QString& valueName, const QString& help) {
    parser_.addOption({names, help, valueName});
}

void Arguments::parse() {
    const bool parsed = parser_.parse(words_);
    if (parser_.isSet("help")) {
        // Qt begins its usage line with the program's path, which lacks the subcommand.
        const QString help = parser_.helpText();
        fmt::print("Usage: {} {}{}", words_[0].toStdString(), help.mid(help.indexOf("[options]")).toStdString(),
                   closingHelp_);
        throw HelpShown();
    }
    const QStringList given = parser_.positionalArguments();
    const qsizetype wanted = positionalNames_.size();
    const QString mistake = !parsed                                  ? parser_.errorText()
                            : given.size() < wanted - optionalCount_ ? positionalNames_[given.size()] + " is missing."
                            : given.size() > wanted && !takesRest_   ? "Unexpected argument '" + given[wanted] + "'."
                                                                     : QString();
    if (!mistake.isEmpty()) {
        fail("{} See `{} --help`.", mistake.toStdString(), words_[0].toStdString());
    }
}

std::string Arguments::positional(int index) const {
    return parser_.positionalArguments().at(index).toStdString();
}

std::vector<std::string> Arguments::allPositionals() const {
    std::vector<std::string> values;
    for (const QString& value : parser_.positionalArguments().mid(positionalNames_.size())) {
        values.push_back(value.toStdString());
    }
    return values;
}

bool Arguments::has(const QString& name) const {
    return parser_.isSet(name);
}

std::optional<std::string> Arguments::text(const QString& name) const {
    return has(name) ? std::optional(parser_.value(name).toStdString()) : std::nullopt;
}

std::string Arguments::required(const QString& name) const {
    if (!has(name)) {
        fail("--{} is missing. See `{} --help`.", name.toStdString(), words_[0].toStdString());
    }
    return *text(name);
}

std::vector<std::string> Arguments::all(const QString& name) const {
    std::vector<std::string> values;
    for (const QString& value : parser_.values(name)) {
        values.push_back(value.toStdString());
    }
    return values;
}

std::optional<std::int64_t> Arguments::integer(const QString& name, std::int64_t minimum) const {
    if (!has(name)) {
        return std::nullopt;
    }
    const auto parsed = parseInt(*text(name));
    if (!parsed || *parsed < minimum) {
        fail("--{} takes a whole number from {}, not '{}'", name.toStdString(), minimum, *text(name));
    }
    return parsed;
}

std::optional<double> Arguments::number(const QString& name) const {
    if (!has(name)) {
        return std::nullopt;
    }
    const auto parsed = parseDouble(*text(name));
    if (!parsed || std::isnan(*parsed) || *parsed < 0) {
        fail("--{} takes a number from 0, not '{}'", name.toStdString(), *text(name));
    }
    return parsed;
}

} // namespace graphloupe
