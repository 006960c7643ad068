#include "core/compare/recording_account.h"

#include <nlohmann/json.hpp>

namespace graphloupe {

void RecordingAccount::addTo(nlohmann::json& report, const Model& model) const {
    nlohmann::json tensors = nlohmann::json::array();
    for (const Entry& entry : entries) {
        nlohmann::json tensor{
            {"name", entry.name}, {"value", nullptr}, {"paired_by", nullptr}, {"assumed", entry.assumed}};
        if (entry.value) {
            tensor["value"] = model[entry.value].name;
            tensor["paired_by"] = evidenceName(entry.evidence);
        }
        tensors.push_back(std::move(tensor));
    }
    report["recorded"] = {{"side", isOfB ? "b" : "a"}, {"tensors", std::move(tensors)}, {"notes", notes}};
}

} // namespace graphloupe
