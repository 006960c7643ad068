#pragma once

#include "core/workflows/profile/profile_rows.h"

#include <QCoreApplication>

namespace graphloupe {

/// One view of a profile as the Profile panel words it. It never changes, and may be made on any thread.
class ProfileTable {
    Q_DECLARE_TR_FUNCTIONS(ProfileTable)

public:
    enum class View : std::uint8_t { Nodes, Operators, Groups, Memory, Ranges };
    enum class Column : std::uint8_t { Name, Detail, Time, Size, Share, Runs, Range, Kernel };
    static constexpr int columnCount = 8;
    /// One of the two, and good for as long as the table.
    struct Row {
        const ProfileRow* timed = nullptr;
        const AliveValue* alive = nullptr;
    };

    /// Without rows.
    explicit ProfileTable(View view = View::Nodes) : view_(view) {}
    ProfileTable(View view, Snapshot model, RunProfile profile, Progress& progress);

    View view() const { return view_; }
    /// One short line, and what it means.
    QString summary() const;
    QString explanation() const;

    /// Those after the name, with the most important first.
    std::vector<Column> columns() const;
    QString title(Column column) const;
    static Qt::Alignment alignmentOf(Column column);
    /// About the widest that it will hold.
    static QString widestText(Column column);

    std::vector<Row> rows() const;
    static std::vector<Row> partsOf(Row row);
    QString text(Row row, Column column) const;
    /// All columns, a line for each.
    QString description(Row row) const;
    static bool hasNonFinite(Row row);
    bool isLess(Row a, Row b, Column column) const;

private:
    double number(Row row, Column column) const;
    QString detail(Row row) const;

    View view_;
    Snapshot model_;
    RunProfile profile_;
    std::vector<ProfileRow> timed_;
};

} // namespace graphloupe
