#pragma once

#include <QCommandLineParser>

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace graphloupe {

/// Ends a subcommand that was only asked for its help.
struct HelpShown : std::exception {};

/// A subcommand's arguments: declare them, parse, then ask. Every mistake in them is an Error.
class Arguments {
public:
    Arguments(std::string_view summary, std::span<char*> words);

    /// Required, in the order of declaration.
    void addPositional(const QString& name, const QString& help);
    void makeLastPositionalOptional() { optionalCount_ = 1; }
    /// Any number of them, after the required ones.
    void addRest(const QString& name, const QString& help);
    void addFlag(const QString& name, const QString& help);
    /// `names` are without dashes: `{"o", "output"}`.
    void addOption(const QStringList& names, const QString& valueName, const QString& help);
    /// A paragraph for the end of `--help`.
    void addHelp(const std::string& text) { closingHelp_ += '\n' + text; }
    void parse();

    qsizetype positionalCount() const { return parser_.positionalArguments().size(); }
    std::string positional(int index) const;
    std::vector<std::string> allPositionals() const;
    bool has(const QString& name) const;
    std::optional<std::string> text(const QString& name) const;
    std::string required(const QString& name) const;
    /// Of an option that may be repeated.
    std::vector<std::string> all(const QString& name) const;
    std::optional<std::int64_t> integer(const QString& name, std::int64_t minimum) const;
    std::optional<double> number(const QString& name) const;

private:
    QCommandLineParser parser_;
    QStringList words_;
    QStringList positionalNames_;
    std::string closingHelp_;
    qsizetype optionalCount_ = 0;
    bool takesRest_ = false;
};

} // namespace graphloupe
