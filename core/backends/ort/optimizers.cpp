#include "core/backends/ort/optimizers.h"

namespace graphloupe {

// ONNX Runtime has no call that lists them. A test holds these against the names in its log and its library.
std::vector<std::string> ortOptimizers(OrtLevel level) {
    std::vector<std::string> names;
    if (level >= OrtLevel::Basic) {
        // Rules, which its log shows only as one group for each level.
        names.insert(names.end(), {"EliminateIdentity", "EliminateSlice", "UnsqueezeElimination", "EliminateDropout",
                                   "ExpandElimination", "CastElimination", "PreShapeNodeElimination", "NoopElimination",
                                   "DivMulFusion", "FuseReluClip", "GemmSumFusion", "GemmTransposeFusion",
                                   "NotWhereFusion", "ConvAddFusion", "ConvMulFusion", "ConvBNFusion", "Pad_Fusion",
                                   "MatMul_BatchNormalization_Fusion", "LabelEncoderFusion"});
        names.insert(names.end(),
                     {"DoubleQDQPairsRemover", "ConstantSharing", "CommonSubexpressionElimination", "ConstantFolding",
                      "MatMulAddFusion", "ReshapeFusion", "FreeDimensionOverrideTransformer", "GeluFusionL1",
                      "LayerNormFusionL1", "QDQPropagationTransformer", "WeightBiasQuantization", "WhereDummyDq",
                      "TransposeOptimizer"});
    }
    if (level >= OrtLevel::Extended) {
        names.insert(names.end(), {"ClipQuantRewrite", "ReluQuantRewrite"});
        names.insert(names.end(), {"TransposeOptimizer_CPUExecutionProvider",
                                   "QDQS8ToU8Transformer",
                                   "QDQSelectorActionTransformer",
                                   "GemmActivationFusion",
                                   "MatMulIntegerToFloatFusion",
                                   "DynamicQuantizeMatMulFusion",
                                   "ConvActivationFusion",
                                   "GeluFusionL2",
                                   "LayerNormFusionL2",
                                   "SimplifiedLayerNormFusion",
                                   "AttentionFusion",
                                   "EmbedLayerNormFusion",
                                   "GatherSliceToSplitFusion",
                                   "GatherToSliceFusion",
                                   "MatmulTransposeFusion",
                                   "BiasGeluFusion",
                                   "GroupQueryAttentionFusion",
                                   "SkipLayerNormFusion",
                                   "FastGeluFusion",
                                   "QuickGeluFusion",
                                   "BiasSoftmaxFusion",
                                   "BiasDropoutFusion",
                                   "MatMulScaleFusion",
                                   "MatMulActivationFusion",
                                   "MatMulNBitsFusion",
                                   "QDQFinalCleanupTransformer"});
    }
    if (level == OrtLevel::All) {
        names.insert(names.end(), {"NchwcTransformer", "NhwcTransformer", "ConvAddActivationFusion",
                                   "FuseFp16InitializerToFp32NodeTransformer"});
    }
    return names;
}

} // namespace graphloupe
