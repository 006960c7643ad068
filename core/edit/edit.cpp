#include "core/edit/edit.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/bulk_operations.h"
#include "core/edit/command_text.h"
#include "core/edit/editor.h"
#include "core/edit/operations.h"
#include "core/edit/pass.h"
#include "core/edit/pasted_script.h"
#include "core/edit/rewriter.h"
#include "core/formats/literal.h"

#include <nlohmann/json.hpp>

namespace graphloupe {
namespace {

using nlohmann::json;
using namespace edits;

constexpr int scriptVersion = 1;

struct Operation {
    std::string_view name;
    /// Besides `op` and `graph`.
    std::vector<std::string_view> keys;
    std::function<void(Entry&)> apply;
    /// Null for a single edit.
    const Pass* pass = nullptr;

    /// Whether it works on the model as a whole, and not through the Editor.
    bool rewritesAll() const { return pass || name == "extract" || name == "merge"; }
};

void applyAnyRename(Entry& entry) {
    (renamesByPattern(entry) ? applyPatternRename : applyRename)(entry);
}

const std::vector<Operation>& singleEdits() {
    static const std::vector<Operation> operations{
        {"rename", {"value", "node", "from", "to"}, applyAnyRename},
        {"set-attribute", {"node", "name", "to"}, applySetAttribute},
        {"remove-attribute", {"node", "name"}, applyRemoveAttribute},
        {"set-argument", {"node", "input", "to"}, applySetArgument},
        {"set-operator", {"node", "to", "domain"}, applySetOperator},
        {"add-node", {"operator", "domain", "name", "inputs", "outputs", "attributes"}, applyAddNode},
        {"insert-node",
         {"operator", "domain", "name", "attributes", "value", "node", "input", "output"},
         applyInsertNode},
        {"rewire", {"node", "input", "output", "to"}, applyRewire},
        {"bypass", {"node", "input"}, applyBypass},
        {"delete", {"node", "nodes", "dependents", "constants"}, applyDelete},
        {"paste", {"family", "opsets", "functions", "weights", "nodes"}, applyPaste},
        {"add-input", {"name", "dtype", "shape", "type"}, applyAddInput},
        {"remove-input", {"value"}, applyRemoveInput},
        {"reorder-inputs", {"to"}, applyReorderInputs},
        {"make-input", {"value"}, applyMakeInput},
        {"add-output", {"value"}, applyAddOutput},
        {"remove-output", {"value"}, applyRemoveOutput},
        {"reorder-outputs", {"to"}, applyReorderOutputs},
        {"set-shape", {"value", "to"}, applySetShape},
        {"set-dtype", {"value", "to"}, applySetDType},
        {"update-shapes", {}, applyUpdateShapes},
        {"set-weight", {"value", "to"}, applySetWeight},
        {"add-weight", {"name", "to"}, applyAddWeight},
        {"freeze", {"value", "to"}, applyFreeze},
        {"set-metadata", {"key", "to"}, applySetMetadata},
        {"set-property", {"key", "to"}, applySetProperty},
        {"extract", {"inputs", "outputs"}, applyExtract},
        {"merge", {"file", "connect", "at"}, applyMerge},
    };
    return operations;
}

std::string operationName(const json& fields) {
    if (!fields.is_object() || !fields.contains("op") || !fields["op"].is_string()) {
        fail("an edit must be an object with an \"op\"");
    }
    return fields["op"];
}

Operation operationNamed(const std::string& name) {
    if (const auto found = std::ranges::find(singleEdits(), name, &Operation::name); found != singleEdits().end()) {
        return *found;
    }
    const Pass& pass = passNamed(name);
    Operation operation{pass.name, {}, [&pass](Entry& entry) { applyPass(pass, entry); }, &pass};
    std::ranges::transform(pass.options, std::back_inserter(operation.keys), &PassOption::key);
    return operation;
}

Operation operationOf(const json& fields) {
    Operation operation = operationNamed(operationName(fields));
    operation.keys.insert(operation.keys.begin(), {"op", "graph"});
    if (!operation.pass && std::ranges::count(operation.keys, "node") > 0) {
        operation.keys.emplace_back("select");
        // A rename takes all its matches at once.
        if (fields.contains("select") && operation.name != "rename") {
            operation.apply = [&fields, toOne = operation.apply](Entry& entry) {
                applyToEachMatch(entry, fields, toOne);
            };
        }
    }
    requireKnownKeys(fields, operation.keys);
    return operation;
}

void forgetRemovedElements(Model& model) {
    std::erase_if(model.diagnostics, [&](const Diagnostic& diagnostic) {
        return (diagnostic.node && !model.contains(diagnostic.node)) ||
               (diagnostic.value && !model.contains(diagnostic.value));
    });
    if (!model.contains(model.focus)) {
        model.focus = {};
    }
}

/// A weight must stay one, since training may write to it.
void requireAnnexIntact(const Model& before, const Model& after) {
    for (const ValueId id : after.annex.values) {
        if (!after.contains(id) || after[id].role == Value::Role::Undefined ||
            (before[id].constant && !after[id].constant)) {
            fail("the model's {} needs '{}'", after.annex.name, printable(before[id].name));
        }
    }
}

void dropRenumbered(std::vector<ValueId>& values, const Model& before, const Model& after) {
    std::erase_if(values,
                  [&](ValueId value) { return !after.contains(value) || after[value].name != before[value].name; });
}

/// As it would be if the script ended here.
Snapshot finishedCopy(Model model, DeclaredTypes types, Progress& progress) {
    types.finish(model, progress);
    return std::make_shared<const Model>(std::move(model));
}

} // namespace

Edit editFromFields(const json& fields) {
    return {std::string(operationOf(fields).name), std::make_shared<const std::string>(jsonText(fields, -1))};
}

bool isPass(const Edit& edit) {
    return operationOf(parseJson(*edit.json)).pass != nullptr;
}

Model applyEdits(const Model& model, std::span<const Edit> edits, const EditContext& context, Progress& progress) {
    return applyEditsWithEffects(model, edits, context, progress).model;
}

EditResult applyEditsWithEffects(const Model& model, std::span<const Edit> edits, const EditContext& context,
                                 Progress& progress) {
    if (edits.empty()) {
        return {model};
    }
    Model edited = model;
    Editor editor(edited, progress);
    ScriptState script{context, progress, DeclaredTypes(edited), editor};
    // What the edits so far have led to, where that is at hand.
    Snapshot finished = std::make_shared<const Model>(model);
    for (std::size_t index = 0; index < edits.size(); ++index) {
        progress.throwIfCancelled();
        const auto refuse = [&](std::string_view reason) {
            if (edits.size() > 1) {
                fail("edit {} ({}): {}", index + 1, edits[index].description, reason);
            }
            fail("{}", reason);
        };
        try {
            const json fields = parseJson(*edits[index].json);
            const Operation operation = operationOf(fields);
            Entry entry(edited, fields, script);

            const Model before = edited.annex.values.empty() ? Model() : edited;
            if (operation.rewritesAll()) {
                forgetRemovedElements(edited);
            }
            if (operation.pass) {
                script.passes.push_back(
                    {operation.pass, index, finished ? finished : finishedCopy(edited, script.types, progress)});
            }
            finished.reset();
            script.position = index;
            operation.apply(entry);
            script.effects.usesIds |= entry.usesIds();
            script.effects.renumbers |= entry.hasRenumbered;
            if (entry.hasRenumbered) {
                dropRenumbered(script.leftOperands, *script.passes.back().before, edited);
            } else {
                requireAnnexIntact(before, edited);
            }
            editor.types.finishEdit();
            if (operation.rewritesAll()) {
                editor.forget();
                forgetRemovedElements(edited);
            }
            if (operation.pass && index + 1 < edits.size()) {
                finished = script.passes.back().after = finishedCopy(edited, script.types, progress);
            }
        } catch (const Error& error) {
            refuse(error.what());
        } catch (const json::exception& error) {
            refuse(fmt::format("the entry is malformed: {}", printable(error.what())));
        }
    }
    // Only now, since a script may go on to use or delete these constants itself.
    removeLeftConstants(edited, script);
    forgetRemovedElements(edited);
    script.types.finish(edited, progress);
    if (!script.passes.empty() && !script.passes.back().after) {
        script.passes.back().after = std::make_shared<const Model>(edited);
    }
    return {std::move(edited), script.effects, std::move(script.passes)};
}

std::string editScriptText(std::span<const Edit> edits) {
    std::string text = fmt::format("{{\"version\": {}, \"edits\": [", scriptVersion);
    for (const Edit& edit : edits) {
        text += (&edit == edits.data() ? "\n  " : ",\n  ") + *edit.json;
    }
    return text + "\n]}\n";
}

std::vector<Edit> parseEditScript(std::string_view text) {
    const json script = parsePastedJson(text);
    if (!script.is_object() || !script.contains("version") || !script.contains("edits") ||
        !script["edits"].is_array()) {
        fail("an edit script has the form {{\"version\": {}, \"edits\": [...]}}", scriptVersion);
    }
    if (script["version"] != scriptVersion) {
        fail("the edit script has version {}, and this program reads version {}", jsonText(script["version"], -1),
             scriptVersion);
    }
    std::vector<Edit> edits;
    for (const json& fields : script["edits"]) {
        try {
            edits.push_back(editFromFields(fields));
        } catch (const Error& error) {
            fail("edit {}: {}", edits.size() + 1, error.what());
        }
    }
    return edits;
}

} // namespace graphloupe
