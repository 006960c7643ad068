#pragma once

#include "core/base/error.h"
#include "core/dialects/onnx/kernels/ort_values.h"
#include "core/run/kernel.h"

#include <map>
#include <set>

struct OrtSession;

namespace onnx {
class ModelProto;
}

namespace graphloupe {

/// What ONNX Runtime has objected to. It names the node only where a kernel failed.
class OrtError : public Error {
public:
    OrtError(const std::string& message, std::string failedOp, std::string failedNode)
        : Error(message), op(std::move(failedOp)), nodeName(std::move(failedNode)) {}

    std::string op;
    std::string nodeName;
};

/// For a session that runs a user's model as it is.
struct WholeModelOptions {
    /// A GraphOptimizationLevel.
    int level = 0;
    std::vector<std::string> disabledOptimizers;
    /// Inputs that `run` is not given.
    std::set<std::string> inputsAtDefault;
};

/// ONNX Runtime on one model. All sessions share one pool of threads.
class SingleSession {
public:
    /// Throws an Error where ONNX Runtime refuses the model. The first session decides the size of the pool.
    /// `constants` are the data of the model's external initializers, and must outlive the session.
    SingleSession(const onnx::ModelProto& model, int threads, const std::map<std::string, Datum>& constants = {},
                  const std::optional<WholeModelOptions>& whole = {});
    SingleSession(const SingleSession&) = delete;
    SingleSession& operator=(const SingleSession&) = delete;
    ~SingleSession();

    /// Those of `inputs` that are not None are the model's inputs. Gives its outputs.
    RunValues run(std::span<const RunValue> inputs) const;

private:
    OrtSession* session_ = nullptr;
    std::vector<OrtValuePtr> constants_;
    std::vector<std::string> names_;
    /// Of the inputs, and then of the outputs.
    std::vector<const char*> namePointers_;
    std::size_t inputCount_ = 0;
};

} // namespace graphloupe
