#pragma once

#include "core/run/inputs.h"
#include "core/run/value_store.h"

#include <map>
#include <set>

namespace graphloupe {

/// All that lasts from run to run and across edits: the providers with their caches, and the store of values.
class Engine : public Host {
public:
    Engine(ProviderFactory factory, RunSetup setup, bool keepsDigests = true);

    const ProviderFactory& factory() const { return factory_; }
    const RunSetup& setup() const { return setup_; }
    /// Whether the kernels and weights that it has prepared hold for `setup` too, so that `setSetup` may be called.
    bool canServe(const RunSetup& setup) const;
    void setSetup(RunSetup setup);

    Provider& provider(const Dialect& dialect);
    ValueStore& store() { return store_; }
    std::uint64_t budget() const;
    const std::set<std::string>& madeUpWeights() const { return madeUpWeights_; }
    void forgetMadeUpWeight(const std::string& name) { madeUpWeights_.erase(name); }
    /// Mapped weights change along with their file, and then nothing that a run shows can be trusted.
    std::shared_ptr<const SourceFile> changedFile() const;
    void requireIntactFiles() const;
    /// Mapped from its file, where it is large and aligned.
    Tensor loaded(const Tensor& tensor, bool mayBeMisaligned = false);

    std::shared_ptr<Kernel> loweredKernel(const Model& model, const Node& node, std::int64_t opset) override;
    std::shared_ptr<Kernel> fragmentKernel(Model fragment) override;
    RunValue loadWeight(const Datum& stored, std::string_view name) override;
    const std::map<std::string, Datum>& givenWeights() const override { return setup_.weights; }
    int threads() const override;
    bool widens() const override { return setup_.widen; }

private:
    void applyBudget();

    ProviderFactory factory_;
    RunSetup setup_;
    ValueStore store_;
    std::set<std::string> madeUpWeights_;
    std::vector<std::weak_ptr<const SourceFile>> mappedFiles_;
    std::map<const Dialect*, std::unique_ptr<Provider>> providers_;
};

} // namespace graphloupe
