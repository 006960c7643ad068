#pragma once

#include "core/formats/byte_range.h"
#include "core/ir/datum.h"

/// The files of `torch.save`, read without running their code.
namespace graphloupe {

/// A zip archive with a pickle and no TorchScript, or the format before PyTorch 1.6. Throws for a damaged archive.
bool isTorchSave(const ByteRange& bytes);

/// What was saved. Contiguous tensors stay in their file, unless it is compressed. NumPy's arrays become tensors too,
/// and dtypes and devices symbols. A tensor on the meta device, or of a dtype that we lack, is missing with a reason.
///
/// Instances of other classes are objects (see Pickle::value). So is a tensor whose numbers are not simply its stored
/// elements, with its parts as fields: a quantized one, most sparse ones, and a subclass that wraps others.
Datum readTorchSave(const ByteRange& bytes);

} // namespace graphloupe
